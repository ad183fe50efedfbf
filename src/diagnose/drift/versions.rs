//! Two versions of one object, and the inputs that they come from.

use super::message::Observation;
use crate::model::finding::View;
use crate::model::{Address, AttrPath, Change, Confidence, Evidence, Object, Value};
use std::borrow::Cow;

/// One object before and after.
pub struct Versions<'w> {
    pub address: &'w Address,
    pub before: Cow<'w, Value>,
    pub after: Cow<'w, Value>,
    pub source: Source<'w>,
}

#[derive(Clone, Copy)]
pub enum Source<'w> {
    /// An entry of the plan's own list.
    Refresh(&'w Change),
    States {
        older: &'w Object,
        newer: &'w Object,
    },
    /// A state, against what a planned change starts from.
    Planned {
        stored: &'w Object,
        change: &'w Change,
    },
}

pub const REFRESH_CHANGED: &str = "the refresh found it different from the state";

impl<'w> Versions<'w> {
    pub fn observation(&self) -> Observation<'w> {
        let (confidence, evidence) = match self.source {
            Source::Refresh(entry) => (Confidence::Certain, Evidence::new(entry.place, REFRESH_CHANGED)),
            Source::States { newer, .. } => {
                let text =
                    "the newer state differs from the older; an apply between them would look the same";
                (Confidence::Likely, Evidence::new(newer.place, text))
            }
            Source::Planned { stored, .. } => {
                let text = "the plan starts from other values than this state has";
                (Confidence::Likely, Evidence::new(stored.place, text))
            }
        };
        Observation::new(self.address, [View::EarlierState, View::State], confidence, evidence)
    }

    /// The change whose text this was read from, which may hide parts of values.
    pub fn printed(&self) -> Option<&'w Change> {
        match self.source {
            Source::Refresh(change) | Source::Planned { change, .. } => {
                change.before.raw_text().is_none().then_some(change)
            }
            Source::States { .. } => None,
        }
    }

    /// Secrets that plan text marks as changed without showing them.
    pub fn changed_unseen(&self) -> &'w [AttrPath] {
        if let Source::Refresh(entry) = self.source { &entry.changed_unseen } else { &[] }
    }

    /// Whether both sides are JSON that Terraform wrote: sets sorted, and no null left out.
    pub fn is_exact(&self) -> bool {
        let sides = match self.source {
            Source::Refresh(entry) => [&entry.before, &entry.after],
            Source::States { older, newer } => [&older.attributes, &newer.attributes],
            Source::Planned { stored, change } => [&stored.attributes, &change.before],
        };
        sides.iter().all(|side| side.raw_text().is_some())
    }
}
