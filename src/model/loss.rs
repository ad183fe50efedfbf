//! What goes with an object that is destroyed.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One thing that goes with an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum LossKind {
    /// Its contents.
    Data,
    /// A key that other data is encrypted with.
    Key,
    /// A secret that others hold a copy of.
    Secret,
    /// An address that a new object does not get.
    Address,
    /// Whatever it serves, until the new object is up.
    Service,
}

#[derive(Clone, Debug, Default)]
pub struct Loss {
    pub kinds: Vec<LossKind>,
    /// `None` where the type has no such safeguard, or the inputs do not show it.
    pub protected: Option<bool>,
    pub final_snapshot: Option<bool>,
    /// All of that in words that follow "loses".
    pub summary: String,
}
