//! Which command is running, and which half of it. Where no prompt says, its output does.

use super::command::CommandLine;
use super::progress::ProgressLine;
use crate::model::Place;
use crate::model::transcript::{Command, CommandKind, Operation};

#[derive(Default)]
pub struct Phases {
    pub commands: Vec<Command>,
    /// What Terraform is doing now. `apply` starts by planning.
    pub current: Option<CommandKind>,
    /// The plan that is being made leaves resources out.
    pub is_targeted: bool,
    /// A command line whose output has not begun.
    announced: Option<CommandLine>,
    /// The last command was guessed from its first lines, and later ones may tell better.
    is_guess: bool,
}

impl Phases {
    /// A CI system echoes a whole script before it runs any of it, so only output starts a command.
    pub fn announce(&mut self, command: CommandLine) {
        if command.kind.is_some() {
            self.announced = Some(command);
        }
    }

    /// Whether the last command line is a plan that has printed nothing, and should have.
    pub fn awaits_plan(&self) -> bool {
        self.announced
            .is_some_and(|command| command.kind == Some(CommandKind::Plan) && !command.is_redirected)
    }

    pub fn start_announced(&mut self, place: Place) {
        let Some(command @ CommandLine { kind: Some(kind), .. }) = self.announced.take() else { return };
        self.commands.push(Command { kind, place, destroy: command.destroy, finished: false });
        let plans_first = kind == CommandKind::Apply && !command.has_plan_file;
        self.current = Some(if plans_first { CommandKind::Plan } else { kind });
        self.is_targeted = command.is_targeted;
    }

    /// Notes that a line of this phase was printed.
    pub fn enter(&mut self, phase: CommandKind, place: Place) {
        self.start_announced(place);
        if self.current.replace(phase) == Some(phase) {
            return;
        }
        match self.commands.last_mut().filter(|last| !last.finished) {
            Some(last) if last.kind == CommandKind::Apply && phase == CommandKind::Apply => {}
            Some(last) if self.is_guess && phase != CommandKind::Plan => last.kind = phase,
            _ => self.commands.push(Command { kind: phase, place, destroy: false, finished: false }),
        }
        self.is_guess = phase == CommandKind::Plan;
    }

    /// The phase that a progress line belongs to. Data sources are read in every one.
    pub fn of_progress(&mut self, line: &ProgressLine, place: Place) -> CommandKind {
        self.start_announced(place);
        let awaits_apply =
            self.commands.last().is_some_and(|last| last.kind == CommandKind::Apply && !last.finished);
        match (line.operation, self.current) {
            (Operation::Create | Operation::Update | Operation::Delete, _) => CommandKind::Apply,
            _ if line.is_import_command => CommandKind::Import,
            (Operation::Refresh, None | Some(CommandKind::Apply)) => CommandKind::Plan,
            (_, Some(phase)) => phase,
            (_, None) if awaits_apply => CommandKind::Apply,
            (_, None) => CommandKind::Plan,
        }
    }

    /// Notes the closing line of a phase. The end of a plan does not finish `apply`.
    pub fn finish(&mut self, phase: CommandKind) {
        if let Some(last) = self.commands.last_mut().filter(|last| last.kind == phase) {
            last.finished = true;
        }
        self.leave();
    }

    pub fn leave(&mut self) {
        (self.current, self.is_guess, self.is_targeted) = (None, false, false);
    }

    /// The running `apply` turns out to be a `destroy`, and so was the plan that led to it.
    pub fn mark_destroy(&mut self) {
        let mut latest = self.commands.iter_mut().rev();
        for command in
            [latest.next(), latest.next().filter(|plan| plan.kind == CommandKind::Plan)].into_iter().flatten()
        {
            command.destroy = true;
        }
    }
}
