//! The field of a finding that says what goes with a destroyed object.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Finding, Masked};
use crate::diagnose::{Context, cost};
pub use crate::model::loss::LossKind;
use crate::model::{self, Cause};
use crate::redact::Redactor;

/// What goes with an object that is destroyed, and what stands in the way.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Loss {
    /// What is known to go. A type that no pack describes may hold data too.
    pub kinds: Vec<LossKind>,
    /// Whether a deletion protection is on. Null where none is known, or the inputs do not show it.
    pub protected: Option<bool>,
    /// Whether a snapshot is taken first. Null likewise.
    pub final_snapshot: Option<bool>,
    /// The same in words that follow "loses".
    pub summary: Masked,
}

impl Loss {
    pub(super) fn of(context: &Context, finding: &model::Finding, redactor: &Redactor) -> Option<Self> {
        let model::loss::Loss { kinds, protected, final_snapshot, summary } =
            cost::of_destruction(context, finding)?;
        Some(Self { kinds, protected, final_snapshot, summary: redactor.text(&summary) })
    }
}

impl Finding {
    /// Whether data goes with the object, or with a change of it in place.
    pub(crate) fn loses_data(&self) -> bool {
        match &self.loss {
            Some(loss) => loss
                .kinds
                .iter()
                .any(|kind| matches!(kind, LossKind::Data | LossKind::Key | LossKind::Secret)),
            // A stored report may be from before `loss`.
            None if self.destroys() => self.holds_data && !self.cause.is_run_fault(),
            None => self.cause == Cause::DestructiveUpdate,
        }
    }
}
