//! Follows one terminal from command to command, and gathers its plans, state and transcript.

use super::command::{self, CommandLine};
use super::draft::{self, Counts, Draft};
use super::progress::{self, ProgressLine};
use super::sides::Sides;
use crate::input::Loaded;
use crate::model::plan::PlanForm;
use crate::model::state::Output;
use crate::model::transcript::{
    Command, CommandKind, Diagnostic, Event, Operation, Panic, Progress, Transcript,
};
use crate::model::{
    Address, AttrPath, Change, Document, InputId, Map, Object, Place, Plan, Set, State, Value, Version,
};

const TARGETING: &str = "Resource targeting is in effect";

/// A line that means something by itself.
pub enum Statement {
    Command(CommandLine),
    Progress(ProgressLine),
    ProviderVersion(String, Version),
    ToolVersion(Version),
    Summary(Counts),
    Remark(Remark),
}

#[derive(Clone, Copy)]
pub enum Remark {
    Refreshing,
    Drift,
    Legend,
    Actions,
    ActionsThenError,
    PlanningFailed,
    NoChanges,
    RefreshOnly,
    Partial,
    /// The next line is a command to run, and not one that ran.
    Advice,
    AsksToApply,
    AsksToDestroy,
    Finished(CommandKind),
    Destroyed,
    EmptyState,
}

/// How each remark starts, after the tool's name where that comes first. Prose is wrapped, so these are short.
const REMARKS: [(&str, Remark); 23] = [
    ("Refreshing Terraform state in-memory", Remark::Refreshing),
    ("Note: Objects have changed outside of", Remark::Drift),
    ("detected the following changes made outside", Remark::Drift),
    ("used the selected providers to generate", Remark::Legend),
    ("An execution plan has been generated", Remark::Legend),
    ("will perform the following actions:", Remark::Actions),
    ("The Terraform execution plan has been generated", Remark::Actions),
    ("planned the following actions, but then", Remark::ActionsThenError),
    ("Planning failed.", Remark::PlanningFailed),
    ("No changes. Your infrastructure still matches", Remark::RefreshOnly),
    ("No changes. ", Remark::NoChanges),
    ("This plan does nothing.", Remark::NoChanges),
    ("This is a refresh-only plan", Remark::RefreshOnly),
    ("Note: This is a partial plan", Remark::Partial),
    ("- Resource targeting is in effect", Remark::Partial),
    ("To perform exactly these actions, run", Remark::Advice),
    ("Do you want to perform these actions", Remark::AsksToApply),
    ("Do you really want to destroy", Remark::AsksToDestroy),
    ("Apply complete!", Remark::Finished(CommandKind::Apply)),
    ("Import successful!", Remark::Finished(CommandKind::Import)),
    ("Destroy complete!", Remark::Destroyed),
    ("The state file is empty.", Remark::EmptyState),
    ("No state.", Remark::EmptyState),
];

impl Statement {
    pub fn is_progress(&self) -> bool {
        matches!(self, Statement::Progress(_))
    }
}

pub struct Run {
    transcript: Transcript,
    plans: Vec<Plan>,
    draft: Option<Draft>,
    state: Option<State>,
    pub form: PlanForm,
    tool_version: Option<Version>,
    /// A command line whose output has not begun.
    announced: Option<CommandLine>,
    /// What Terraform is doing now. `apply` starts by planning.
    phase: Option<CommandKind>,
    /// The last command was guessed from its first lines, and later ones may tell better.
    is_guess: bool,
    is_targeted: bool,
    follows_advice: bool,
    /// Data sources read since the last plan.
    reads: Vec<Object>,
    /// Where each operation's latest `Still ...` event is.
    running: Map<(Address, Operation), usize>,
    seen_diagnostics: Set<(String, Option<Address>, Option<(String, usize)>, String)>,
}

impl Run {
    pub fn new(input: InputId, unit: Option<String>) -> Self {
        Self {
            transcript: Transcript { input, unit, ..Transcript::default() },
            plans: Vec::new(),
            draft: None,
            state: None,
            form: PlanForm::Text,
            tool_version: None,
            announced: None,
            phase: None,
            is_guess: false,
            is_targeted: false,
            follows_advice: false,
            reads: Vec::new(),
            running: Map::default(),
            seen_diagnostics: Set::default(),
        }
    }

    pub fn recognise(&mut self, line: &str) -> Option<Statement> {
        let content = line.trim();
        let follows_advice = std::mem::take(&mut self.follows_advice);
        let after_name = content.strip_prefix("Terraform ").or_else(|| content.strip_prefix("OpenTofu "));
        let words = after_name.unwrap_or(content);
        let remark = REMARKS.iter().find(|(start, _)| words.starts_with(start)).map(|(_, remark)| *remark);
        remark
            .map(Statement::Remark)
            .or_else(|| Counts::parse(content).map(Statement::Summary))
            .or_else(|| progress::parse(content).map(Statement::Progress))
            .or_else(|| Version::parse(after_name?).map(Statement::ToolVersion))
            .or_else(|| {
                progress::provider_version(content)
                    .map(|(name, version)| Statement::ProviderVersion(name, version))
            })
            // Errors suggest commands too, indented.
            .or_else(|| {
                command::parse(content)
                    .filter(|_| !follows_advice && !line.starts_with("  "))
                    .map(Statement::Command)
            })
    }

    pub fn apply(&mut self, statement: Statement, place: Place) {
        match statement {
            Statement::Command(command) => self.announce(command),
            Statement::Progress(line) => self.add_progress(line, place),
            Statement::ProviderVersion(name, version) => self.add_provider_version((name, version)),
            Statement::ToolVersion(version) => self.tool_version = Some(version),
            Statement::Summary(counts) => self.close_plan(counts, place),
            Statement::Remark(remark) => self.remark(remark, place),
        }
    }

    /// Whether `- TYPE.NAME` would now be an entry of a 0.11 plan, and not an item of some list.
    pub fn expects_legacy_entry(&self) -> bool {
        self.draft
            .as_ref()
            .is_some_and(|draft| draft.is_listing && !draft.is_modern && draft.stated.is_none())
    }

    pub fn add_change(&mut self, change: Change, is_modern: bool) {
        let is_repeat = |draft: &Draft| !draft.is_in_drift && draft.lists(&change);
        if is_modern && self.draft.as_ref().is_some_and(is_repeat) {
            self.end_plan();
        }
        let draft = self.open_draft(change.place);
        draft.is_modern |= is_modern;
        // Drift holds moves too. Anything else is planned, even where the line that says so was left out.
        if draft.is_in_drift && change.action == crate::model::Action::NoOp && change.importing.is_none() {
            draft.plan.drift.push(change);
        } else {
            draft.is_in_drift = false;
            draft.add(change);
        }
    }

    pub fn add_drift(&mut self, change: Change) {
        self.open_draft(change.place).plan.drift.push(change);
    }

    pub fn add_deferred(&mut self, address: Address, place: Place) {
        let plan = &mut self.open_draft(place).plan;
        plan.deferred.push(address);
        plan.complete = Some(false);
    }

    pub fn add_object(&mut self, object: Object) {
        self.shown_state().objects.push(object);
    }

    /// A plan that changes only outputs has no `Plan:` line.
    pub fn plan_outputs(&mut self, place: Place) {
        if self.draft.as_ref().is_none_or(|draft| draft.stated.is_none() && draft.plan.changes.is_empty()) {
            self.close_plan(Counts::default(), place);
        }
    }

    pub fn add_outputs(&mut self, sides: Sides, are_planned: bool) {
        let outputs = |values: &Value| -> Vec<Output> {
            let output = |(name, value): (&str, &Value)| Output {
                name: name.to_owned(),
                value: value.clone(),
                sensitive: sides.sensitive.contains(&AttrPath::attr(name)),
            };
            values.members().map(output).collect()
        };
        match (&mut self.draft, &mut self.state) {
            (Some(draft), _) if are_planned => {
                draft.plan.outputs = outputs(&sides.after);
                draft.plan.prior_outputs = outputs(&sides.before);
            }
            (_, Some(state)) => state.outputs = outputs(&sides.after),
            _ => self.transcript.outputs = outputs(&sides.after),
        }
    }

    pub fn add_diagnostic(&mut self, mut diagnostic: Diagnostic) {
        if diagnostic.is_error {
            self.start_announced(diagnostic.place);
        }
        if diagnostic.summary == TARGETING {
            self.mark_partial();
        }
        // Errors follow the plan that they cut short, unless that said it would be performed.
        let unsettled = self.draft.as_mut().filter(|draft| draft.plan.errored != Some(false));
        diagnostic.during =
            diagnostic.during.or(self.phase).or(unsettled.is_some().then_some(CommandKind::Plan));
        if let Some(draft) =
            unsettled.filter(|_| diagnostic.is_error && diagnostic.during == Some(CommandKind::Plan))
        {
            (draft.plan.errored, draft.plan.complete) = (Some(true), Some(false));
        }
        let source = diagnostic.excerpt.as_ref().map(|excerpt| (excerpt.file.clone(), excerpt.line));
        let words = diagnostic.detail.split_whitespace().collect();
        if self.seen_diagnostics.insert((
            diagnostic.summary.clone(),
            diagnostic.address.clone(),
            source,
            words,
        )) {
            self.transcript.diagnostics.push(diagnostic);
        }
    }

    pub fn add_panic(&mut self, panic: Panic) {
        if let Some(version) = panic.plugin.as_deref().and_then(progress::plugin_version) {
            self.add_provider_version(version);
        }
        self.transcript.panics.push(panic);
    }

    /// What follows is another command's output.
    pub fn end_command(&mut self) {
        self.end_plan();
        self.reads.clear();
        (self.phase, self.is_guess, self.is_targeted) = (None, false, false);
    }

    pub fn finish(mut self, loaded: &mut Loaded) {
        self.end_plan();
        let notice =
            "a -json stream has actions but no values; `terraform show -json PLANFILE` would tell more";
        if self.plans.iter().any(|plan| plan.form == PlanForm::Stream)
            && !loaded.notices.iter().any(|given| given == notice)
        {
            loaded.notices.push(notice.to_owned());
        }
        loaded.documents.extend(self.plans.into_iter().map(|plan| Document::Plan(Box::new(plan))));
        loaded.documents.extend(self.state.map(Document::State));
        if !self.transcript.is_empty() {
            loaded.documents.push(Document::Transcript(self.transcript));
        }
    }

    fn announce(&mut self, command: CommandLine) {
        self.end_command();
        // A CI system echoes a whole script before it runs any of it.
        if command.kind.is_some() {
            self.announced = Some(command);
        }
    }

    fn start_announced(&mut self, place: Place) {
        let Some(command @ CommandLine { kind: Some(kind), .. }) = self.announced.take() else { return };
        self.transcript.commands.push(Command { kind, place, destroy: command.destroy, finished: false });
        self.phase =
            Some(if kind == CommandKind::Apply && !command.has_plan_file { CommandKind::Plan } else { kind });
        self.is_targeted = command.is_targeted;
    }

    /// Notes that a line of this phase was printed, and so which command is running.
    fn enter(&mut self, phase: CommandKind, place: Place) {
        self.start_announced(place);
        if self.phase == Some(phase) {
            return;
        }
        self.phase = Some(phase);
        match self.transcript.commands.last_mut().filter(|last| !last.finished) {
            Some(last) if last.kind == CommandKind::Apply && phase == CommandKind::Apply => {}
            Some(last) if self.is_guess && phase != CommandKind::Plan => last.kind = phase,
            _ => {
                self.transcript.commands.push(Command { kind: phase, place, destroy: false, finished: false })
            }
        }
        self.is_guess = phase == CommandKind::Plan;
        if phase == CommandKind::Apply {
            self.settle_plan();
        }
    }

    /// A plan that is being applied did not fail. The stream of a saved plan has no summary.
    fn settle_plan(&mut self) {
        if let Some(draft) = &mut self.draft {
            draft.plan.errored.get_or_insert(false);
            if draft.plan.form == PlanForm::Stream && draft.stated.is_none() {
                draft.stated = Some(draft.counts());
            }
        }
    }

    fn add_progress(&mut self, line: ProgressLine, place: Place) {
        let ProgressLine { address, operation, progress, id, is_import_command } = line;
        self.start_announced(place);
        let awaits_apply = self
            .transcript
            .commands
            .last()
            .is_some_and(|last| last.kind == CommandKind::Apply && !last.finished);
        let phase = match (operation, self.phase) {
            (Operation::Create | Operation::Update | Operation::Delete, _) => CommandKind::Apply,
            _ if is_import_command => CommandKind::Import,
            (Operation::Refresh, None | Some(CommandKind::Apply)) => CommandKind::Plan,
            (_, Some(phase)) => phase,
            (_, None) if awaits_apply => CommandKind::Apply,
            (_, None) => CommandKind::Plan,
        };
        if operation == Operation::Refresh && self.draft.as_ref().is_some_and(|draft| draft.stated.is_some())
        {
            self.end_plan();
        }
        self.enter(phase, place);
        if let (Operation::Read, Progress::Finished, CommandKind::Plan, Some(id)) =
            (operation, progress, phase, &id)
        {
            let attributes = Value::Object([("id".to_owned(), Value::string(id))].into());
            self.reads.push(Object::new(address.clone(), attributes.into(), place));
        }
        let key = (address.clone(), operation);
        let event = Event { place, address, operation, progress, id };
        let events = &mut self.transcript.events;
        if !matches!(progress, Progress::Running { .. }) {
            self.running.remove(&key);
        } else if let Some(earlier) = events.get_mut(*self.running.entry(key).or_insert(usize::MAX)) {
            *earlier = event;
            return;
        } else {
            self.running.insert((event.address.clone(), operation), events.len());
        }
        events.push(event);
    }

    fn add_provider_version(&mut self, version: (String, Version)) {
        if self.transcript.provider_versions.last() != Some(&version) {
            self.transcript.provider_versions.push(version);
        }
    }

    fn remark(&mut self, remark: Remark, place: Place) {
        let starts_plan = matches!(
            remark,
            Remark::Refreshing | Remark::Drift | Remark::Legend | Remark::Actions | Remark::ActionsThenError
        );
        if starts_plan && self.draft.as_ref().is_some_and(|draft| !draft.plan.changes.is_empty()) {
            self.end_plan();
        }
        match remark {
            Remark::Refreshing => self.enter(CommandKind::Plan, place),
            Remark::Drift => self.open_draft(place).is_in_drift = true,
            Remark::Legend => self.open_draft(place).is_in_drift = false,
            Remark::Actions | Remark::ActionsThenError => {
                let errored = matches!(remark, Remark::ActionsThenError);
                let draft = self.open_draft(place);
                (draft.is_in_drift, draft.is_listing, draft.plan.errored) = (false, true, Some(errored));
                if errored {
                    draft.plan.complete = Some(false);
                }
            }
            Remark::PlanningFailed => self.enter(CommandKind::Plan, place),
            Remark::NoChanges | Remark::RefreshOnly => {
                let plan = &mut self.open_draft(place).plan;
                (plan.errored, plan.refresh_only) = (Some(false), matches!(remark, Remark::RefreshOnly));
                self.close_plan(Counts::default(), place);
            }
            Remark::Partial => self.mark_partial(),
            Remark::Advice => self.follows_advice = true,
            Remark::AsksToApply => self.enter(CommandKind::Apply, place),
            Remark::AsksToDestroy | Remark::Destroyed => {
                self.enter(CommandKind::Apply, place);
                let mut latest = self.transcript.commands.iter_mut().rev().take(2).enumerate();
                for (_, command) in
                    latest.by_ref().filter(|(age, command)| *age == 0 || command.kind == CommandKind::Plan)
                {
                    command.destroy = true;
                }
                if matches!(remark, Remark::Destroyed) {
                    self.finish_command(CommandKind::Apply, place);
                }
            }
            Remark::Finished(kind) => self.finish_command(kind, place),
            Remark::EmptyState => drop(self.shown_state()),
        }
    }

    fn finish_command(&mut self, kind: CommandKind, place: Place) {
        self.enter(kind, place);
        if let Some(last) = self.transcript.commands.last_mut() {
            last.finished = true;
        }
        self.end_command();
    }

    fn mark_partial(&mut self) {
        match &mut self.draft {
            Some(draft) => draft.plan.complete = Some(false),
            None => self.is_targeted = true,
        }
    }

    /// `show` lists every object and `state show` one, and a paste of either may be cut.
    fn shown_state(&mut self) -> &mut State {
        let input = self.transcript.input;
        self.state.get_or_insert_with(|| State { input, partial: true, ..State::default() })
    }

    /// The plan that takes the next entry.
    fn open_draft(&mut self, place: Place) -> &mut Draft {
        if self.draft.as_ref().is_some_and(|draft| draft.stated.is_some()) {
            self.end_plan();
        }
        self.enter(CommandKind::Plan, place);
        self.draft.get_or_insert_with(|| {
            let mut draft = Draft::new(self.transcript.input, self.form);
            draft.plan.data_sources = std::mem::take(&mut self.reads);
            draft.plan.complete = std::mem::take(&mut self.is_targeted).then_some(false);
            draft
        })
    }

    fn close_plan(&mut self, counts: Counts, place: Place) {
        // Atlantis and some CI steps repeat the closing line.
        if self.draft.as_ref().is_some_and(|draft| draft.stated == Some(counts)) {
            return;
        }
        self.open_draft(place).stated = Some(counts);
        if let Some(last) = self.transcript.commands.last_mut().filter(|last| last.kind == CommandKind::Plan)
        {
            last.finished = true;
        }
        (self.phase, self.is_guess) = (None, false);
    }

    fn end_plan(&mut self) {
        let Some(draft) = self.draft.take() else { return };
        let plan =
            Plan { unit: self.transcript.unit.clone(), tool_version: self.tool_version, ..draft.finish() };
        if !self.plans.last().is_some_and(|earlier| draft::is_reprint(earlier, &plan)) {
            self.plans.push(plan);
        }
    }
}
