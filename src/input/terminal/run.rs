//! Gathers what one terminal showed into plans, a state and a transcript.

use super::draft::{self, Counts, Draft};
use super::phase::Phases;
use super::progress::{self, ProgressLine};
use super::sides::Sides;
use super::statement::{Remark, Statement};
use crate::input::Loaded;
use crate::model::plan::PlanForm;
use crate::model::state::Output;
use crate::model::tool::Program;
use crate::model::transcript::{
    CommandKind, Diagnostic, Event, Failure, Operation, Panic, Progress, Transcript,
};
use crate::model::{
    Action, Address, AttrPath, Change, Document, InputId, Map, Object, Place, Plan, Set, State, Value,
};

const TARGETING: &str = "Resource targeting is in effect";

#[derive(Default)]
pub struct Run {
    /// Of the line that is being read.
    pub form: PlanForm,
    transcript: Transcript,
    phases: Phases,
    plans: Vec<Plan>,
    draft: Option<Draft>,
    /// The counts of the latest `Plan:` line.
    last_stated: Option<Counts>,
    state: Option<State>,
    /// Where the run that is planning now began, until its plan begins.
    planning_since: Option<Place>,
    /// The objects that this run has refreshed. A run refreshes each once.
    refreshed: Set<(Address, Option<String>)>,
    /// Where the last command line stands.
    announced_at: Option<Place>,
    /// Data sources read since the last plan.
    reads: Vec<Object>,
    /// Where each operation's latest `Still ...` event is.
    running: Map<(Address, Operation), usize>,
    /// The words of each diagnostic, however they were wrapped.
    diagnostics: Set<String>,
}

impl Run {
    pub fn new(input: InputId, unit: Option<String>) -> Self {
        Self {
            form: PlanForm::Text,
            transcript: Transcript { input, unit, ..Transcript::default() },
            ..Self::default()
        }
    }

    pub fn apply(&mut self, statement: Statement, place: Place) {
        match statement {
            Statement::Command(command) => {
                self.end_command();
                self.phases.announce(command);
                self.announced_at = Some(place);
            }
            Statement::Progress(line) => self.add_progress(line, place),
            Statement::ProviderVersion(name, version) => {
                self.transcript.provider_versions.push((name, version))
            }
            Statement::ToolVersion(version) => self.transcript.tool.version = Some(version),
            Statement::Summary(counts) => self.state_counts(counts, place),
            Statement::Remark(remark) => self.remark(remark, place),
        }
    }

    /// `line` is one of the program's own sentences, many of which start with its name.
    pub fn note_program(&mut self, line: &str) {
        let names = [("Terraform ", Program::Terraform), ("OpenTofu ", Program::OpenTofu)];
        if let Some((_, program)) = names.into_iter().find(|(name, _)| line.starts_with(name)) {
            self.transcript.tool.program = program;
        }
    }

    /// Of each kind, the first is kept.
    pub fn fail(&mut self, failure: Failure, place: Place) {
        if self.transcript.failures.iter().all(|(known, _)| *known != failure) {
            self.transcript.failures.push((failure, place));
        }
    }

    /// An entry that says neither in words nor by its symbol what happens.
    pub fn add_unknown_change(&mut self) {
        if let Some(draft) = self.draft.as_mut().filter(|draft| draft.is_listing && !draft.is_closed) {
            draft.plan.excerpt = Some("an entry has an action that this tfsleuth does not know".into());
        }
    }

    /// Whether `- TYPE.NAME` would now be an entry of a 0.11 plan, and not an item of some list.
    pub fn expects_legacy_entry(&self) -> bool {
        self.is_listing() && self.draft.as_ref().is_some_and(|draft| !draft.is_modern)
    }

    pub fn is_listing(&self) -> bool {
        self.draft.as_ref().is_some_and(|draft| draft.is_listing && !draft.is_closed)
    }

    pub fn add_change(&mut self, change: Change, is_modern: bool) {
        if is_modern {
            self.end_plan_if(|draft| draft.lists(&change));
        }
        let draft = self.open_draft(change.place);
        draft.is_modern |= is_modern;
        // Drift holds moves too. Anything else is planned, even where the line that says so was left out.
        if draft.is_in_drift && change.action == Action::NoOp && change.importing.is_none() {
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
    pub fn begin_planned_outputs(&mut self, place: Place) {
        if self.draft.as_ref().is_none_or(|draft| draft.stated.is_none() && draft.plan.changes.is_empty()) {
            self.state_counts(Counts::default(), place);
        }
    }

    pub fn add_outputs(&mut self, sides: Sides, are_planned: bool) {
        let sensitive: Set<&AttrPath> = sides.sensitive.iter().collect();
        let outputs = |values: &Value| -> Vec<Output> {
            let output = |(name, value): (&str, &Value)| Output {
                name: name.to_owned(),
                value: value.clone(),
                sensitive: sensitive.contains(&AttrPath::attr(name)),
            };
            values.members().map(output).collect()
        };
        match (&mut self.draft, &mut self.state) {
            (Some(draft), _) if are_planned => {
                draft.plan.outputs = outputs(&sides.after);
                draft.plan.prior_outputs = outputs(&sides.before);
            }
            (_, Some(state)) => state.outputs = outputs(&sides.after),
            // Other programs print this heading too.
            _ if self.phases.commands.is_empty() => {}
            _ => self.transcript.outputs = outputs(&sides.after),
        }
    }

    pub fn add_diagnostic(&mut self, mut diagnostic: Diagnostic) {
        if diagnostic.is_error {
            self.phases.start_announced(diagnostic.place);
            self.planning_since = None;
        }
        if diagnostic.summary == TARGETING {
            self.mark_partial();
        }
        // Errors follow the plan that they cut short, unless that said it would be performed.
        let unsettled = self.draft.as_mut().filter(|draft| draft.plan.errored != Some(false));
        let phase = self.phases.current.or(unsettled.is_some().then_some(CommandKind::Plan));
        diagnostic.during = diagnostic.during.or(phase);
        if let Some(draft) =
            unsettled.filter(|_| diagnostic.is_error && diagnostic.during == Some(CommandKind::Plan))
        {
            (draft.plan.errored, draft.plan.complete) = (Some(true), Some(false));
        }
        let Diagnostic { summary, address, excerpt, detail, .. } = &diagnostic;
        let words = format!("{summary} {address:?} {excerpt:?} {detail}").split_whitespace().collect();
        if self.diagnostics.insert(words) {
            self.transcript.diagnostics.push(diagnostic);
        }
    }

    pub fn add_panic(&mut self, panic: Panic) {
        self.transcript.provider_versions.extend(panic.plugin.as_deref().and_then(progress::plugin_version));
        self.transcript.panics.push(panic);
    }

    /// What follows is another command's output.
    pub fn end_command(&mut self) {
        self.end_plan_if(|_| true);
        self.reads.clear();
        self.refreshed.clear();
        self.phases.leave();
        if let Some(place) = self.planning_since.take() {
            self.fail(Failure::Unfinished, place);
        }
    }

    pub fn finish(mut self, loaded: &mut Loaded) {
        self.end_command();
        if let Some(place) = self.announced_at.filter(|_| self.phases.awaits_plan() && !self.plans.is_empty())
        {
            self.fail(Failure::Unfinished, place);
        }
        let stream_notice = format!(
            "a -json stream has actions but no values; `{} show -json PLANFILE` would tell more",
            self.transcript.tool.program.command()
        );
        let has_stream = self.plans.iter().any(|plan| plan.form == PlanForm::Stream);
        if has_stream && !loaded.notices.contains(&stream_notice) {
            loaded.notices.push(stream_notice);
        }
        for plan in &self.plans {
            let name = plan
                .unit
                .as_ref()
                .map_or_else(|| "the plan".to_owned(), |unit| format!("the plan of {unit}"));
            loaded
                .notices
                .extend(plan.excerpt.as_ref().map(|why| format!("{name} may be only an excerpt: {why}")));
        }
        loaded.documents.extend(self.plans.into_iter().map(|plan| Document::Plan(Box::new(plan))));
        loaded.documents.extend(self.state.map(Document::State));
        self.transcript.commands = self.phases.commands;
        self.transcript.provider_versions.dedup();
        if !self.transcript.is_empty() {
            loaded.documents.push(Document::Transcript(self.transcript));
        }
    }

    /// A plan that is being applied did not fail. The stream of a saved plan has no summary.
    fn enter(&mut self, phase: CommandKind, place: Place) {
        self.phases.enter(phase, place);
        let awaits_plan = phase == CommandKind::Plan && self.draft.is_none();
        self.planning_since = awaits_plan.then(|| self.planning_since.unwrap_or(place));
        if let Some(draft) = self.draft.as_mut().filter(|_| phase == CommandKind::Apply) {
            draft.plan.errored.get_or_insert(false);
            draft.is_closed = true;
            if draft.plan.form == PlanForm::Stream && draft.stated.is_none() {
                draft.stated = Some(draft.counts());
            }
        }
    }

    fn add_progress(&mut self, line: ProgressLine, place: Place) {
        if line.operation == Operation::Refresh && line.progress == Progress::Started {
            let object = (line.address.clone(), line.id.clone());
            // A run refreshes before it prints any of its plan.
            if self.draft.is_some() || (self.planning_since.is_some() && self.refreshed.contains(&object)) {
                self.end_command();
            }
            self.refreshed.insert(object);
        }
        let phase = self.phases.of_progress(&line, place);
        let ProgressLine { address, operation, progress, id, .. } = line;
        self.end_plan_if(|draft| operation == Operation::Refresh && draft.is_closed);
        self.enter(phase, place);
        if let (Operation::Read, Progress::Finished, CommandKind::Plan, Some(id)) =
            (operation, progress, phase, &id)
        {
            let attributes = Value::object([("id", Value::string(id))]);
            self.reads.push(Object::new(address.clone(), attributes.into(), place));
        }
        let key = (address.clone(), operation);
        let event = Event { place, address, operation, progress, id };
        let events = &mut self.transcript.events;
        let index = match progress {
            Progress::Running { .. } => *self.running.entry(key).or_insert(events.len()),
            Progress::Started | Progress::Finished => {
                self.running.remove(&key);
                events.len()
            }
        };
        match events.get_mut(index) {
            Some(earlier) => *earlier = event,
            None => events.push(event),
        }
    }

    fn remark(&mut self, remark: Remark, place: Place) {
        match remark {
            Remark::Refreshing => {
                self.end_plan_if(|_| true);
                self.enter(CommandKind::Plan, place);
            }
            Remark::PlanningFailed => {
                self.end_plan_if(|draft| draft.is_closed);
                self.enter(CommandKind::Plan, place);
                self.planning_since = None;
                self.fail(Failure::PlanningFailed, place);
            }
            Remark::Failed => self.fail(Failure::Reported, place),
            Remark::Starts => self.end_command(),
            Remark::Drift => self.begin_plan(place).is_in_drift = true,
            Remark::Legend => {
                self.end_plan_if(|draft| draft.has_legend);
                let draft = self.begin_plan(place);
                (draft.is_in_drift, draft.has_legend) = (false, true);
            }
            Remark::Actions | Remark::ActionsThenError => {
                let errored = matches!(remark, Remark::ActionsThenError);
                let draft = self.begin_plan(place);
                (draft.is_in_drift, draft.is_listing, draft.plan.errored) = (false, true, Some(errored));
                if errored {
                    draft.plan.complete = Some(false);
                }
            }
            Remark::NoChanges | Remark::RefreshOnly => {
                self.end_plan_if(|draft| draft.has_legend && matches!(remark, Remark::NoChanges));
                let plan = &mut self.begin_plan(place).plan;
                (plan.errored, plan.refresh_only) = (Some(false), matches!(remark, Remark::RefreshOnly));
                self.state_counts(Counts::default(), place);
            }
            Remark::Partial => self.mark_partial(),
            Remark::AsksToApply => self.enter(CommandKind::Apply, place),
            Remark::AsksToDestroy => {
                self.enter(CommandKind::Apply, place);
                self.phases.mark_destroy();
            }
            Remark::Destroyed => {
                self.remark(Remark::AsksToDestroy, place);
                self.remark(Remark::Finished(CommandKind::Apply), place);
            }
            Remark::Finished(kind) => {
                self.enter(kind, place);
                self.phases.finish(kind);
                self.end_command();
            }
            Remark::EmptyState => drop(self.shown_state()),
        }
    }

    fn mark_partial(&mut self) {
        match &mut self.draft {
            Some(draft) => draft.plan.complete = Some(false),
            None => self.phases.is_targeted = true,
        }
    }

    /// `show` lists every object and `state show` one, and a paste of either may be cut.
    fn shown_state(&mut self) -> &mut State {
        let input = self.transcript.input;
        self.state.get_or_insert_with(|| State { input, partial: true, ..State::default() })
    }

    /// The plan for a line that comes before any entry.
    fn begin_plan(&mut self, place: Place) -> &mut Draft {
        self.end_plan_if(|draft| draft.is_listing);
        self.open_draft(place)
    }

    /// The plan that takes the next entry.
    fn open_draft(&mut self, place: Place) -> &mut Draft {
        self.end_plan_if(|draft| draft.is_closed);
        self.enter(CommandKind::Plan, place);
        self.planning_since = None;
        self.refreshed.clear();
        self.draft.get_or_insert_with(|| {
            let mut draft = Draft::new(self.transcript.input, self.form);
            draft.plan.data_sources = std::mem::take(&mut self.reads);
            draft.plan.complete = self.phases.is_targeted.then_some(false);
            draft
        })
    }

    fn state_counts(&mut self, counts: Counts, place: Place) {
        // Atlantis and CI steps repeat the line by itself.
        let is_repeat = self.last_stated.replace(counts) == Some(counts) && counts != Counts::default();
        if is_repeat && self.draft.as_ref().is_none_or(|draft| draft.is_closed) {
            return;
        }
        self.end_plan_if(|draft| draft.stated.is_some_and(|stated| stated != counts));
        let draft = self.open_draft(place);
        draft.stated = Some(counts);
        draft.is_closed = !draft.plan.changes.is_empty() || counts == Counts::default();
        self.phases.finish(CommandKind::Plan);
    }

    fn end_plan_if(&mut self, is_over: impl FnOnce(&mut Draft) -> bool) {
        let Some(mut draft) = self.draft.take_if(is_over) else { return };
        (draft.plan.unit, draft.plan.tool) = (self.transcript.unit.clone(), self.transcript.tool);
        let plan = draft.finish();
        if !self.plans.last().is_some_and(|earlier| draft::is_reprint(earlier, &plan)) {
            self.plans.push(plan);
        }
    }
}
