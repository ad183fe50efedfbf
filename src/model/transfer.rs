//! An object that passes from one workspace to another.

#[derive(Clone, Debug, PartialEq)]
pub struct Transfer {
    /// The id that imports it, and whether a pack vouches for its form.
    pub import_id: Option<(String, bool)>,
    /// It has the same name in both, and both use one account.
    pub is_proven: bool,
}
