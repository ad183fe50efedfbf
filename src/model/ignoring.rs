//! The advice to add paths to `ignore_changes`.

use super::{AttrPath, Remedy, RemedyKind};
use crate::support::english::listed;

/// Its words are kept in parts, since `fix` widens each path to what Terraform really honours, and
/// the advice must then name those.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ignoring {
    pub paths: Vec<AttrPath>,
    /// When to do it, as in "only if it was imported".
    pub condition: Option<&'static str>,
    pub reason: Option<String>,
}

impl Ignoring {
    pub fn of(paths: &[AttrPath]) -> Self {
        Self { paths: paths.to_vec(), ..Self::default() }
    }

    pub fn advice_naming<'p>(&self, paths: impl IntoIterator<Item = &'p AttrPath>) -> String {
        let condition = self.condition.map(|condition| format!("{condition}, ")).unwrap_or_default();
        let reason = self.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
        format!("{condition}add {} to lifecycle.ignore_changes{reason}", listed(paths))
    }

    pub fn remedy(self) -> Remedy {
        let advice = self.advice_naming(&self.paths);
        Remedy::new(RemedyKind::IgnoreChanges(self), advice)
    }
}
