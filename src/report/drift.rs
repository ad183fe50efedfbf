//! The fields that a report of drift adds: noise, coverage, and the comparison with a baseline.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Finding, Masked, WorkspaceSummary};
use crate::model::drift::{Coverage, NoiseKind};
use crate::model::{Cause, Severity};

/// The differences of one kind that are not reported as drift.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Noise {
    pub kind: NoiseKind,
    /// How many objects have such a difference.
    pub count: usize,
    /// Those objects, with `--all`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub objects: Vec<NoisyObject>,
}

/// An object with noise of one kind.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct NoisyObject {
    pub workspace: Option<Masked>,
    pub address: Masked,
    /// Empty where it concerns the whole object.
    pub paths: Vec<Masked>,
}

/// How far a workspace was searched for drift.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct DriftSearch {
    /// Only with `full` does a lack of findings mean that there is no drift.
    pub coverage: Coverage,
    /// Why the coverage is not full.
    pub limit: Option<Masked>,
    /// With `--unmanaged`: the search was for objects with no owner, and not for changes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inventory: Option<Inventory>,
}

/// What the listings had.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Inventory {
    /// The types that were covered. Nothing is known of any other.
    pub types: Vec<ListedType>,
    /// How many listed objects are of each kind that no pack maps to a type.
    #[schemars(with = "BTreeMap<String, usize>")]
    pub not_covered: BTreeMap<Masked, usize>,
}

/// The listed objects of one resource type.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ListedType {
    #[serde(rename = "type")]
    pub type_name: Masked,
    pub managed: usize,
    pub unmanaged: usize,
    /// They come with the account or with another object, or are terminated.
    pub left_out: usize,
    /// By the settings.
    pub ignored: usize,
}

/// A real object that has no address.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Object {
    /// The resource type that would manage it.
    #[serde(rename = "type")]
    pub type_name: Masked,
    /// The id that an import takes; or its name, where the listing has no id.
    pub id: Masked,
}

/// The comparison with an earlier report.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Baseline {
    /// The earlier report's file.
    pub input: Masked,
    /// Its findings that this run looked for, and did not find.
    pub resolved: Vec<Finding>,
    /// Its findings that this run could not look for: their workspace is broken, absent or only partly seen.
    pub unchecked: Vec<Finding>,
}

/// How a finding stands against the baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Novelty {
    /// The baseline lacks it, or has it with other values or a lower severity.
    New,
    Unchanged,
}

/// Adds `more` to a list that has one entry for each kind, in the order of the kinds.
pub fn add_noise(all: &mut Vec<Noise>, more: Noise) {
    match all.binary_search_by_key(&more.kind, |noise| noise.kind) {
        Ok(at) => {
            all[at].count += more.count;
            all[at].objects.extend(more.objects);
        }
        Err(at) => all.insert(at, more),
    }
}

impl Finding {
    /// Whether it is an outside change or deletion that counts.
    pub fn is_drift(&self) -> bool {
        matches!(self.cause, Cause::OutsideChange | Cause::OutsideDelete) && self.severity > Severity::Note
    }

    /// Whether it is an object with no owner that counts.
    pub fn is_unmanaged(&self) -> bool {
        self.cause == Cause::Unmanaged && self.severity > Severity::Note
    }

    /// Its address, or the id of an object that has none.
    pub(crate) fn subject(&self) -> &str {
        self.address.as_deref().or(self.object.as_ref().map(|object| object.id.as_str())).unwrap_or("the run")
    }

    /// Whether the baseline already had it.
    pub(crate) fn is_unchanged(&self) -> bool {
        self.novelty == Some(Novelty::Unchanged)
    }

    /// Whether it is a fault that kept a run from seeing everything.
    pub(crate) fn spoils_run(&self) -> bool {
        self.cause.is_run_fault() && self.severity == Severity::Error
    }
}

impl WorkspaceSummary {
    /// What the listings had, in a report of `drift --unmanaged`.
    pub fn inventory(&self) -> Option<&Inventory> {
        self.drift.as_ref()?.inventory.as_ref()
    }

    /// How much of its drift was looked for.
    pub fn coverage(&self) -> Coverage {
        self.drift.as_ref().filter(|_| self.error.is_none()).map_or(Coverage::None, |search| search.coverage)
    }
}
