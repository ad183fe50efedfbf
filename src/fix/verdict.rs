//! What is left after a fix: as foreseen from the first plan, and as a second plan shows it.

use std::collections::BTreeSet;

use super::Fix;
use crate::compare::compatible;
use crate::join::Workspace;
use crate::model::{Action, Address, AttrPath, Change, Finding, Map, Plan, Set, Value};

/// What a second plan does with the object of one finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Kept,
    Destroyed,
    /// The plan does not know the object, so it proves nothing: the state or the targets differ.
    Unseen,
    /// The update that loses data is still planned.
    StillChanged,
}

/// A plan of the patched configuration.
pub struct Replan<'p> {
    plan: &'p Plan,
    /// By the address that each object has in the state.
    changes: Map<&'p Address, &'p Change>,
}

impl<'p> Replan<'p> {
    pub fn new(plan: &'p Plan) -> Self {
        let current = plan.changes.iter().filter(|change| change.deposed.is_none());
        let existing = current.filter(|change| change.action != Action::Create);
        Self { plan, changes: existing.map(|change| (stored_at(change), change)).collect() }
    }

    pub fn fate(&self, workspace: &Workspace, finding: &Finding) -> Fate {
        let address =
            finding.address.as_ref().map(|address| workspace.change(address).map_or(address, stored_at));
        let Some(change) = address.and_then(|address| self.changes.get(address)) else { return Fate::Unseen };
        let differs = |path: &AttrPath| !compatible(change.before.at(path), change.after.at(path));
        match change.action {
            Action::Replace | Action::Delete => Fate::Destroyed,
            Action::Update if !finding.destroys() && finding.paths.iter().any(differs) => Fate::StillChanged,
            _ => Fate::Kept,
        }
    }

    /// The objects that this plan destroys and an earlier one did not.
    pub fn newly_destroyed(&self, earlier: &[Change]) -> Vec<&'p Change> {
        let destroys = |change: &&Change| change.action.destroys();
        let earlier: Set<_> =
            earlier.iter().filter(destroys).map(|it| (stored_at(it), &it.deposed)).collect();
        self.plan
            .changes
            .iter()
            .filter(destroys)
            .filter(|it| !earlier.contains(&(stored_at(it), &it.deposed)))
            .collect()
    }

    pub fn updates(&self) -> impl Iterator<Item = &'p Change> {
        self.plan.changes.iter().filter(|change| change.action == Action::Update)
    }
}

fn stored_at(change: &Change) -> &Address {
    change.previous_address.as_ref().unwrap_or(&change.address)
}

/// The top-level attributes and blocks that get another known value.
pub fn changed_names(change: &Change) -> Vec<&str> {
    let (before, after) = (change.before.value(), change.after.value());
    let names: BTreeSet<&str> = before.members().chain(after.members()).map(|(name, _)| name).collect();
    let differs = |name: &&str| {
        let [old, new] = [before, after].map(|side| side.member(name).unwrap_or(&Value::Null));
        !compatible(old, new)
    };
    names.into_iter().filter(differs).collect()
}

/// What the object has now and may lose once it is no longer replaced. A replacement is planned
/// afresh, so a value that the provider would have kept looks the same.
pub fn left_over<'c>(change: &'c Change, findings: &[&Finding], fix: &Fix) -> Vec<&'c str> {
    let explained = findings.iter().flat_map(|finding| &finding.paths);
    let settled: Set<&str> =
        fix.ignored().chain(explained).chain(&change.replace_paths).map(AttrPath::first_name).collect();
    let mut names = changed_names(change);
    let is_set = |value: &Value| value.scalar_text().is_some() && !value.is_zero();
    names.retain(|name| !settled.contains(name) && change.before.at(&AttrPath::attr(name)).any(&is_set));
    names
}
