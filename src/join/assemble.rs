//! Decides which documents belong to one workspace, and which are plainly from another.

use std::sync::Arc;

use super::{Workspace, placement};
use crate::model::config::Configuration;
use crate::model::plan::PlanForm;
use crate::model::schema::Schemas;
use crate::model::transcript::Transcript;
use crate::model::{Action, Address, Change, Document, InputId, Map, Plan, Set, State};

/// What a command read.
#[derive(Debug, Default)]
pub struct Inputs {
    /// As reports show them, by [`InputId`].
    pub names: Vec<String>,
    pub documents: Vec<Document>,
    pub notices: Vec<String>,
    /// The names of the inputs that are from another workspace.
    pub set_aside: Vec<String>,
}

/// One workspace for each different plan, or one in all where there is no plan.
///
/// `nearby` reads the current folder's configuration, which is asked for only where none was given,
/// and used only where it matches.
pub fn assemble(
    inputs: &mut Inputs,
    nearby: impl FnOnce(&mut Inputs) -> Option<Configuration>,
) -> Vec<Workspace> {
    let (mut plans, mut rest) = (Vec::new(), Vec::new());
    for document in std::mem::take(&mut inputs.documents) {
        match document {
            Document::Plan(plan) => plans.push(*plan),
            other => rest.push(other),
        }
    }
    let mut workspaces = one_for_each_run(plans, &inputs.names);
    let mut schemas = Schemas::default();
    let mut configurations = Vec::new();
    for document in rest {
        match document {
            Document::State(state) => place_state(&mut workspaces, state, inputs),
            Document::Transcript(transcript) => {
                if let Some(home) = home_of(&mut workspaces, &transcript, inputs) {
                    home.terminal.push(transcript);
                }
            }
            Document::Log(log) => {
                if let Some(home) = home_of(&mut workspaces, &log.transcript, inputs) {
                    home.logs.push(*log);
                }
            }
            Document::Reply(reply) => workspaces[0].replies.push(reply),
            Document::Schemas(more) => schemas.extend(more),
            Document::Configuration(config) => configurations.push(Arc::from(config)),
            Document::Plan(_) | Document::Report(..) => {}
        }
    }
    let schemas = Arc::new(schemas);
    for workspace in &mut workspaces {
        order_states(&mut workspace.states, inputs);
        workspace.schemas = Arc::clone(&schemas);
        workspace.build_index();
    }
    match configurations.is_empty() {
        true => placement::use_nearby(&mut workspaces, inputs, nearby),
        false => placement::place(&mut workspaces, &configurations, inputs),
    }
    workspaces
}

fn one_for_each_run(mut plans: Vec<Plan>, names: &[String]) -> Vec<Workspace> {
    plans.sort_by_key(|plan| std::cmp::Reverse(plan.form));
    let mut workspaces: Vec<Workspace> = Vec::new();
    for plan in plans {
        let joins = |workspace: &&mut Workspace| {
            workspace.plan.as_ref().is_some_and(|fuller| same_run(fuller, &plan))
                && workspace
                    .other_forms
                    .iter()
                    .all(|other| other.form != plan.form || other.input != plan.input)
        };
        match workspaces.iter_mut().find(joins) {
            Some(workspace) => {
                if let Some(fuller) = &mut workspace.plan {
                    absorb(fuller, &plan);
                }
                workspace.other_forms.push(plan);
            }
            None => workspaces.push(with_plan(plan)),
        }
    }
    if workspaces.len() > 1 {
        name_workspaces(&mut workspaces, names);
    }
    if workspaces.is_empty() {
        workspaces.push(Workspace::default());
    }
    workspaces
}

fn with_plan(plan: Plan) -> Workspace {
    let mut workspace = Workspace::default();
    workspace.plan = Some(plan);
    workspace
}

fn actions(plan: &Plan) -> Set<(&Address, Action)> {
    let acting = plan.changes.iter().filter(|change| !matches!(change.action, Action::NoOp | Action::Read));
    acting.map(|change| (&change.address, change.action)).collect()
}

fn same_run(fuller: &Plan, other: &Plan) -> bool {
    // A debug log often holds the text that was saved beside it, and a saved plan has its JSON.
    let is_second_copy =
        fuller.input != other.input && (other.form == PlanForm::Text || repeats(fuller, other));
    if (fuller.form == other.form && !is_second_copy)
        || has_other_ids(fuller, other)
        || (fuller.unit.is_some() && other.unit.is_some() && fuller.unit != other.unit)
    {
        return false;
    }
    let (all, shown) = (actions(fuller), actions(other));
    let failed = other.errored == Some(true);
    all == shown
        || (shown.is_subset(&all) && (failed || other.excerpt.is_some()))
        || (failed && all.is_subset(&shown))
}

/// Whether both hold the same objects, to the byte. Plans that only create can be alike by chance.
fn repeats(one: &Plan, other: &Plan) -> bool {
    fn texts(change: &Change) -> (&Address, Option<&str>, Option<&str>) {
        (&change.address, change.before.raw_text(), change.after.raw_text())
    }
    one.changes.iter().any(|change| change.before.raw_text().is_some())
        && one.changes.iter().map(texts).eq(other.changes.iter().map(texts))
        && one.drift.iter().map(texts).eq(other.drift.iter().map(texts))
}

/// Two environments made from one module have the same addresses.
fn has_other_ids(fuller: &Plan, other: &Plan) -> bool {
    let ids: Map<&Address, &str> =
        recorded(other).filter_map(|(at, change)| Some((at, change.before.id()?))).collect();
    let mut both = recorded(fuller)
        .filter(|(_, change)| change.deposed.is_none())
        .filter_map(|(at, change)| Some((*ids.get(at)?, change.before.id()?)))
        .peekable();
    both.peek().is_some() && both.all(|(one, other)| one != other)
}

/// Takes from a poorer form what only it shows.
fn absorb(fuller: &mut Plan, other: &Plan) {
    fuller.unit = fuller.unit.take().or(other.unit.clone());
    fuller.errored = fuller.errored.max(other.errored);
    fuller.complete = [fuller.complete, other.complete].into_iter().flatten().min();
    let known: Set<&Address> = fuller.changes.iter().map(|change| &change.address).collect();
    let only_there =
        other.changes.iter().filter(|change| change.action.destroys() && !known.contains(&change.address));
    let only_there: Vec<Change> = only_there.cloned().collect();
    fuller.changes.extend(only_there);
}

fn name_workspaces(workspaces: &mut [Workspace], names: &[String]) {
    let given = |workspace: &Workspace| {
        let plan = workspace.plan.as_ref()?;
        plan.unit.clone().or_else(|| names.get(plan.input.0).cloned())
    };
    let given: Vec<String> =
        workspaces.iter().map(|workspace| given(workspace).unwrap_or_default()).collect();
    for (position, (workspace, name)) in workspaces.iter_mut().zip(&given).enumerate() {
        let alike = |names: &[String]| names.iter().filter(|other| *other == name).count();
        workspace.name = Some(match alike(&given) {
            1 => name.clone(),
            _ => format!("{name} #{}", alike(&given[..=position])),
        });
    }
}

/// The objects that a plan shows to have been in its state, each with its id where that is shown.
fn recorded(plan: &Plan) -> impl Iterator<Item = (&Address, &Change)> {
    let existed = |change: &&Change| {
        change.address.is_managed() && change.action != Action::Create && change.importing.is_none()
    };
    let changes = plan.changes.iter().chain(&plan.drift).filter(existed);
    changes.map(|change| (change.previous_address.as_ref().unwrap_or(&change.address), change))
}

/// How many of the plan's objects the state has too, counted as far as the choice needs.
/// `None` where nothing could tell.
fn agreement(workspace: &Workspace, state: &State) -> Option<usize> {
    const ENOUGH: usize = 50;
    let plan = workspace.plan.as_ref()?;
    let stored: Map<_, _> = state.objects.iter().map(|object| (&object.address, object)).collect();
    let agrees = |(address, change): &(&Address, &Change)| {
        stored.get(address).is_some_and(|object| match (object.attributes.id(), change.before.id()) {
            (Some(stored), Some(planned)) => stored == planned,
            _ => true,
        })
    };
    let count = recorded(plan).filter(agrees).take(ENOUGH).count();
    // Only JSON lists no-ops, so only there does a state with none of its objects prove anything.
    let overlaps = recorded(plan).any(|(address, _)| stored.contains_key(address));
    let could_tell = overlaps || (!state.partial && !stored.is_empty() && recorded(plan).next().is_some());
    could_tell.then_some(count)
}

fn place_state(workspaces: &mut [Workspace], state: State, inputs: &mut Inputs) {
    let scored = workspaces.iter_mut().map(|workspace| (agreement(workspace, &state), workspace));
    let fitting = scored.filter(|(agreeing, _)| *agreeing != Some(0));
    match fitting.rev().max_by_key(|(agreeing, _)| *agreeing) {
        Some((_, workspace)) => workspace.states.push(state),
        None => inputs.foreign(state.input, "it has none of the plan's objects"),
    }
}

fn order_states(states: &mut [State], inputs: &mut Inputs) {
    let lineages: Set<&String> = states.iter().filter_map(|state| state.lineage.as_ref()).collect();
    if lineages.len() > 1 {
        let names: Vec<&str> = states.iter().map(|state| inputs.names[state.input.0].as_str()).collect();
        inputs.notices.push(format!(
            "the lineages of {} differ, so they may not be states of one workspace; the first is taken as the older",
            names.join(" and ")
        ));
    } else if states.iter().all(|state| state.serial.is_some()) {
        states.sort_by_key(|state| state.serial);
    }
}

/// The workspace whose run a transcript shows. A unit that failed before it had a plan gets its own.
fn home_of<'w>(
    workspaces: &'w mut Vec<Workspace>,
    transcript: &Transcript,
    inputs: &mut Inputs,
) -> Option<&'w mut Workspace> {
    let unit_of = |workspace: &Workspace| {
        let planned = workspace.plan.as_ref().and_then(|plan| plan.unit.clone());
        planned.or_else(|| workspace.terminal.iter().find_map(|earlier| earlier.unit.clone()))
    };
    if let Some(unit) = &transcript.unit {
        if let Some(position) =
            workspaces.iter().position(|workspace| unit_of(workspace).as_ref() == Some(unit))
        {
            return workspaces.get_mut(position);
        }
        if workspaces.iter().all(|workspace| unit_of(workspace).is_some()) {
            workspaces
                .iter_mut()
                .for_each(|workspace| workspace.name = workspace.name.take().or(unit_of(workspace)));
            workspaces.push(Workspace::default());
            let added = workspaces.last_mut()?;
            added.name = Some(unit.clone());
            return Some(added);
        }
    }
    let named: Set<&Address> = transcript.events.iter().map(|event| &event.address).collect();
    let score = |workspace: &Workspace| {
        let shared = workspace.plan_forms().flat_map(|plan| plan.changes.iter().chain(&plan.drift));
        (
            workspace.plan_forms().any(|plan| plan.input == transcript.input),
            shared.filter(|change| named.contains(&change.address)).count(),
        )
    };
    let home = workspaces.iter_mut().rev().max_by_key(|workspace| score(workspace))?;
    // An error is never set aside: a failed plan leaves out the very resources that it names.
    let lists_all =
        home.plan.as_ref().is_some_and(|plan| plan.form == PlanForm::Json && !plan.changes.is_empty());
    if lists_all && !named.is_empty() && score(home) == (false, 0) && transcript.diagnostics.is_empty() {
        inputs.foreign(transcript.input, "it names none of the plan's resources");
        return None;
    }
    Some(home)
}

impl Inputs {
    pub(super) fn foreign(&mut self, input: InputId, sign: &str) {
        let name = &self.names[input.0];
        self.notices.push(format!("{name} seems to be from another workspace, and is not used: {sign}"));
        self.set_aside.push(name.clone());
    }
}
