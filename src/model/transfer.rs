//! An object that passes from one workspace to another.

use super::address::Address;

#[derive(Clone, Debug, PartialEq)]
pub struct Transfer {
    /// The position of the old workspace among those of the run.
    pub old_workspace: usize,
    pub from: Address,
    pub to: Address,
    /// The id that imports it, and whether a pack vouches for its form.
    pub import_id: Option<(String, bool)>,
    /// It has the same name in both, and both use one account.
    pub is_proven: bool,
    /// Its old block has other instances, which no workspace takes over.
    pub leaves_others: bool,
}

impl Transfer {
    /// Why its two edits are a matter of judgement.
    pub fn doubt(&self) -> Option<&'static str> {
        match self.import_id {
            _ if !self.is_proven => Some("no name and account show that both workspaces mean one object"),
            Some((_, true)) => None,
            _ => Some("no pack says that this type is imported by its `id`"),
        }
    }
}
