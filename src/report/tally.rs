//! The count that ends a comparison of the configuration with the objects.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Masked;
use crate::diagnose::compare::{self, Fit};
use crate::redact::Redactor;

/// How the objects stand against the configuration. Under `explain` and `check` with a plan, only imported objects that differ are counted.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Tally {
    /// It was worked out from a state, with no plan.
    pub predicted: bool,
    /// Objects in which no difference was found.
    pub matching: usize,
    pub differing: usize,
    /// Objects for which the next apply only records settings that steer the provider.
    pub only_flags: usize,
    /// Instances that have no object yet.
    pub not_created: usize,
    /// Arguments, and whole blocks, that could not be compared.
    pub uncompared: usize,
    /// Each of those, with `--all`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reasons: Vec<Uncompared>,
}

/// Something that could not be compared.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Uncompared {
    pub address: Masked,
    /// Null where it is all of the object.
    pub path: Option<Masked>,
    pub reason: Masked,
}

impl Tally {
    pub(super) fn of(tally: &compare::Tally, lists_reasons: bool, redactor: &Redactor) -> Self {
        let count = |wanted| tally.objects.iter().filter(|(_, fit)| *fit == wanted).count();
        let reason = |entry: &compare::Uncompared| Uncompared {
            address: redactor.text(&entry.subject),
            path: entry.path.as_ref().map(|path| redactor.path(entry.address.as_ref(), path)),
            reason: redactor.text(&entry.reason),
        };
        Self {
            predicted: tally.is_predicted,
            matching: count(Fit::Matches),
            differing: count(Fit::Differs),
            only_flags: count(Fit::OnlyFlags),
            not_created: count(Fit::NotCreated),
            uncompared: tally.uncompared.len(),
            reasons: tally.uncompared.iter().filter(|_| lists_reasons).map(reason).collect(),
        }
    }
}
