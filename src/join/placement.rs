//! Decides which configuration belongs to which workspace.

use std::path::Path;
use std::sync::Arc;

use super::{Inputs, Workspace};
use crate::model::address::is_identifier_char;
use crate::model::config::Configuration;
use crate::model::plan::Reason;
use crate::model::{Action, Address, Change, InputId, Set};

/// Of the resources that the other inputs say must be declared, how many are, and how many are not.
fn declared(workspace: &Workspace, config: &Configuration) -> (usize, usize) {
    let kept = |change: &&Change| !matches!(change.action, Action::Delete | Action::Forget);
    let planned = workspace.changes().iter().filter(kept).map(|change| &change.address);
    let mut addresses: Vec<&Address> = planned.collect();
    if workspace.plan.is_none() {
        addresses
            .extend(workspace.states.iter().flat_map(|state| &state.objects).map(|object| &object.address));
    }
    let found = addresses.iter().filter(|address| may_declare(config, address)).count();
    (found, addresses.len() - found)
}

/// A module that is not installed, or has a file that did not parse, may declare anything.
fn may_declare(config: &Configuration, address: &Address) -> bool {
    let mut module = &*config.root;
    for step in address.module() {
        match module.calls.get(step.name.as_str()).map(|call| call.module.as_deref()) {
            Some(Some(child)) => module = child,
            Some(None) => return true,
            None => return module.incomplete,
        }
    }
    module.incomplete || module.resources.contains_key(address.local_name())
}

/// Gives each workspace the configuration that fits it best. Of equals, the first stands.
pub fn place(workspaces: &mut [Workspace], configurations: &[Arc<Configuration>], inputs: &mut Inputs) {
    let of_plans: Set<InputId> = workspaces.iter().flat_map(plan_inputs).collect();
    let mut fitting = Set::default();
    for workspace in workspaces.iter_mut() {
        // What a saved plan brings is for that plan alone.
        let is_open = |config: &&Arc<Configuration>| {
            !of_plans.contains(&config.input) || plan_inputs(workspace).any(|input| input == config.input)
        };
        let ranked = configurations.iter().filter(is_open).filter_map(|config| {
            let fit = fit(workspace, config, &inputs.names)?;
            fitting.insert(config.input);
            Some((fit, config))
        });
        workspace.sources = ranked.rev().max_by_key(|(fit, _)| *fit).map(|(_, config)| Arc::clone(config));
    }
    for config in configurations.iter().filter(|config| !of_plans.contains(&config.input)) {
        // A saved plan brings the folder that it was made in, which may have been given as well.
        let mut chosen = workspaces.iter().filter_map(|workspace| workspace.sources.as_ref());
        if config.folder.is_some() && !chosen.any(|chosen| has_same_sources(chosen, config)) {
            let sign = match fitting.contains(&config.input) {
                true => "another configuration among the inputs fits as well or better",
                false => "it does not declare the resources of the other inputs",
            };
            inputs.foreign(config.input, sign);
        }
    }
}

/// How well a configuration fits a workspace, with what counts most first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    declared: usize,
    /// A root module that a block was moved to declares what the plan deletes for want of a block.
    lacks_the_removed: bool,
    /// The copy inside a saved plan cannot be edited.
    is_folder: bool,
    /// Environments made from one module declare the same resources.
    holds_plan: bool,
}

fn fit(workspace: &Workspace, config: &Configuration, names: &[String]) -> Option<Fit> {
    let (found, missing) = declared(workspace, config);
    // Before its moves are applied, a state has only the old addresses.
    let was_moved = workspace.plan.is_none()
        && config.root.moved.iter().any(|moved| {
            let from = moved.from.to_string();
            let mut rests = workspace.addresses().filter_map(|address| address.as_str().strip_prefix(&from));
            rests.any(|rest| !rest.starts_with(is_identifier_char))
        });
    let path = |input: InputId| names.get(input.0).map(Path::new);
    let holds = |plan| path(plan).zip(path(config.input)).is_some_and(|(plan, own)| plan.starts_with(own));
    (found > 0 || missing == 0 || was_moved).then(|| Fit {
        declared: found,
        lacks_the_removed: !workspace.changes().iter().any(|change| {
            matches!(change.reason, Some(Reason::NoResourceConfig | Reason::NoModule))
                && config.resource(&change.address).is_some()
        }),
        is_folder: config.folder.is_some(),
        holds_plan: plan_inputs(workspace).any(holds),
    })
}

fn plan_inputs(workspace: &Workspace) -> impl Iterator<Item = InputId> {
    workspace.plan_forms().map(|plan| plan.input)
}

fn has_same_sources(one: &Configuration, other: &Configuration) -> bool {
    one.files.iter().map(|(_, file)| &file.text).eq(other.files.iter().map(|(_, file)| &file.text))
}

pub fn use_nearby(
    workspaces: &mut [Workspace],
    inputs: &mut Inputs,
    nearby: impl FnOnce(&mut Inputs) -> Option<Configuration>,
) {
    if workspaces.iter().all(|workspace| workspace.plan.is_none()) {
        return;
    }
    let before = (inputs.names.len(), inputs.notices.len());
    let Some(config) = nearby(inputs).map(Arc::new) else { return };
    let mut used = false;
    for workspace in workspaces.iter_mut().filter(|workspace| workspace.plan.is_some()) {
        let named = workspace.changes().iter().chain(workspace.drift()).map(|change| &change.address);
        let surely_declares = |address: &Address| {
            config.resource(address).is_some()
                || address
                    .module()
                    .first()
                    .is_some_and(|step| config.root.calls.contains_key(step.name.as_str()))
        };
        if declared(workspace, &config).1 == 0 && named.clone().any(surely_declares) {
            workspace.sources = Some(Arc::clone(&config));
            used = true;
        }
    }
    if used {
        inputs.notices.push(
            "using the configuration in the current folder, which declares the plan's resources".into(),
        );
    } else {
        inputs.names.truncate(before.0);
        inputs.notices.truncate(before.1);
    }
}
