//! What a search for drift yields beside its findings.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::address::Address;
use super::path::AttrPath;

/// Why a difference is not reported as drift.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum NoiseKind {
    /// Null against an empty collection, an empty string, zero or false.
    Empty,
    /// The same JSON document or value, written another way.
    Layout,
    /// The same elements of a set, in another order.
    Order,
    /// A copy of another attribute.
    Mirror,
    /// A counter or a time stamp.
    Counter,
    /// Another resource of the workspace put it there.
    Sibling,
    /// An attribute that had never been read, or no longer is, as after a provider upgrade.
    Unrecorded,
    /// Terraform's own work between two states.
    Applied,
    /// A real change that the settings ignore.
    Ignored,
}

/// The differences of one kind in one object.
#[derive(Clone, Debug)]
pub struct Noise {
    pub address: Address,
    pub kind: NoiseKind,
    /// Kept only where noise is to be listed.
    pub paths: Vec<AttrPath>,
}

/// How much of a workspace's drift its inputs could have shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Coverage {
    None,
    Partial,
    Full,
}

impl NoiseKind {
    /// A few words for people.
    pub fn label(self) -> &'static str {
        match self {
            NoiseKind::Empty => "null against empty",
            NoiseKind::Layout => "JSON layout",
            NoiseKind::Order => "order of a set",
            NoiseKind::Mirror => "copy of another attribute",
            NoiseKind::Counter => "counter or time stamp",
            NoiseKind::Sibling => "set by another resource",
            NoiseKind::Unrecorded => "new or dropped attribute",
            NoiseKind::Applied => "Terraform's own work",
            NoiseKind::Ignored => "ignored by the settings",
        }
    }
}
