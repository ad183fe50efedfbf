//! Decides which documents belong to one workspace, and which are plainly from another.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::same_run::same_run;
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
    /// Where the inputs of one folder of a tree start. Those of two folders are never joined.
    pub folder_starts: Vec<InputId>,
}

/// One workspace for each different plan, or one in all where there is no plan.
///
/// `nearby` reads the current folder's configuration, which is asked for only where none was given,
/// and used only where it matches.
pub fn assemble(
    inputs: &mut Inputs,
    nearby: impl FnOnce(&mut Inputs) -> Option<Configuration>,
) -> Vec<Workspace> {
    let has_configuration =
        inputs.documents.iter().any(|document| matches!(document, Document::Configuration(_)));
    let mut folders: BTreeMap<usize, Vec<Document>> = BTreeMap::new();
    for document in std::mem::take(&mut inputs.documents) {
        let folder = inputs.folder_starts.partition_point(|start| *start <= document.input());
        folders.entry(folder).or_default().push(document);
    }
    if folders.is_empty() {
        folders.insert(0, Vec::new());
    }
    let mut workspaces: Vec<Workspace> =
        folders.into_values().flat_map(|documents| join(documents, inputs)).collect();
    name_workspaces(&mut workspaces, &inputs.names);
    if !has_configuration {
        placement::use_nearby(&mut workspaces, inputs, nearby);
    }
    workspaces
}

fn join(documents: Vec<Document>, inputs: &mut Inputs) -> Vec<Workspace> {
    let (mut plans, mut rest) = (Vec::new(), Vec::new());
    for document in documents {
        match document {
            Document::Plan(plan) => plans.push(*plan),
            other => rest.push(other),
        }
    }
    let mut workspaces = one_for_each_run(plans);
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
            Document::Schemas(_, more) => schemas.extend(more),
            Document::Configuration(config) => configurations.push(Arc::from(config)),
            Document::Plan(_) | Document::Variables(..) | Document::Report(..) => {}
        }
    }
    let schemas = Arc::new(schemas);
    for workspace in &mut workspaces {
        order_states(&mut workspace.states, inputs);
        workspace.schemas = Arc::clone(&schemas);
        workspace.build_index();
    }
    placement::place(&mut workspaces, &configurations, inputs);
    workspaces
}

fn one_for_each_run(mut plans: Vec<Plan>) -> Vec<Workspace> {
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
            None => workspaces.push(Workspace { plan: Some(plan), ..Workspace::default() }),
        }
    }

    if workspaces.is_empty() {
        workspaces.push(Workspace::default());
    }
    workspaces
}

/// Takes from a poorer form what only it shows.
fn absorb(fuller: &mut Plan, other: &Plan) {
    fuller.unit = fuller.unit.take().or(other.unit.clone());
    fuller.tool = fuller.tool.or(other.tool);
    fuller.errored = fuller.errored.max(other.errored);
    fuller.complete = [fuller.complete, other.complete].into_iter().flatten().min();
    let known: Set<&Address> = fuller.changes.iter().map(|change| &change.address).collect();
    let only_there =
        other.changes.iter().filter(|change| change.action.destroys() && !known.contains(&change.address));
    let only_there: Vec<Change> = only_there.cloned().collect();
    fuller.changes.extend(only_there);
}

/// Each is called by its unit, or else by its plan's file. Reports show that only where there are several.
fn name_workspaces(workspaces: &mut [Workspace], names: &[String]) {
    let given = |workspace: &Workspace| {
        let by_file = || names.get(workspace.plan.as_ref()?.input.0).map(String::as_str);
        workspace.unit().or_else(by_file).unwrap_or_default().to_owned()
    };
    let given: Vec<String> = workspaces.iter().map(given).collect();
    let (mut uses, mut seen) = (Map::<&String, usize>::default(), Map::<&String, usize>::default());
    given.iter().for_each(|name| *uses.entry(name).or_default() += 1);
    for (workspace, name) in workspaces.iter_mut().zip(&given) {
        let number = seen.entry(name).and_modify(|count| *count += 1).or_insert(1);
        workspace.title = if uses[name] == 1 { name.clone() } else { format!("{name} #{number}") };
        workspace.name = (given.len() > 1).then(|| workspace.title.clone());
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
    if let Some(unit) = transcript.unit.as_deref() {
        if let Some(position) = workspaces.iter().position(|workspace| workspace.unit() == Some(unit)) {
            return workspaces.get_mut(position);
        }
        if workspaces.iter().all(|workspace| workspace.unit().is_some()) {
            workspaces.push(Workspace::default());
            return workspaces.last_mut();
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
    if lists_all
        && !named.is_empty()
        && score(home) == (false, 0)
        && transcript.diagnostics.is_empty()
        && transcript.failures.is_empty()
    {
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
