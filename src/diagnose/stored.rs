//! Each object as the provider last stored it, from whichever input shows that best.

use crate::join::Workspace;
use crate::model::{Action, Address, Attributes, Change, Place, Set};

#[derive(Clone, Copy)]
pub struct Stored<'w> {
    pub address: &'w Address,
    pub attributes: &'w Attributes,
    pub place: Place,
    /// The source leaves attributes out, so one that is missing may have a value.
    pub partial: bool,
}

/// A plan's `before` is newer than a state, but plan text shows only a part of it.
pub fn of<'w>(workspace: &'w Workspace, address: &Address) -> Option<Stored<'w>> {
    let side = |change: &'w Change, attributes| Stored {
        address: &change.address,
        attributes,
        place: change.place,
        partial: change.partial,
    };
    let change =
        workspace.change(address).filter(|change| !matches!(change.action, Action::Create | Action::Read));
    let refreshed = workspace.drift_of(address).map(|drift| match drift.action {
        Action::Delete => side(drift, &drift.before),
        _ => side(drift, &drift.after),
    });
    let planned = change.map(|change| side(change, &change.before)).or(refreshed);
    let in_state = || {
        let object = workspace.data_source(address).or_else(|| workspace.object(address))?;
        Some(Stored {
            address: &object.address,
            attributes: &object.attributes,
            place: object.place,
            partial: false,
        })
    };
    planned.filter(|planned| !planned.partial).or_else(in_state).or(planned)
}

/// Every managed object that exists, once.
pub fn all(workspace: &Workspace) -> Vec<Stored<'_>> {
    let changes = workspace.changes().iter().chain(workspace.drift());
    // The state still has a moved object under its old address.
    let mut seen: Set<&Address> =
        changes.clone().filter_map(|change| change.previous_address.as_ref()).collect();
    seen.retain(|address| workspace.change(address).is_none());
    let in_states = workspace
        .states
        .iter()
        .flat_map(|state| &state.objects)
        .chain(workspace.left_out())
        .map(|object| &object.address);
    let addresses = changes.map(|change| &change.address).chain(in_states);
    let managed = addresses.filter(|address| address.is_managed() && seen.insert(address));
    managed.filter_map(|address| of(workspace, address)).collect()
}
