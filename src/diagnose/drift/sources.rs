//! Finds the objects that two views disagree on: in a plan's drift, in two states, or in a state
//! and a plan.

use std::borrow::Cow;

use super::message::{changed_unseen, deleted};
use super::siblings::Siblings;
use super::versions::{Source, Versions};
use super::{count, lists_all_actions, lists_all_drift, noise, report, text_view};
use crate::diagnose::{Context, Diagnosis};
use crate::join::Workspace;
use crate::model::drift::NoiseKind;
use crate::model::plan::PlanForm;
use crate::model::transcript::Operation;
use crate::model::{
    Action, Address, Attributes, Change, Confidence, Evidence, Key, Object, Place, Plan, Set,
};

struct Search<'a, 'w> {
    context: &'a Context<'w>,
    workspace: &'w Workspace,
    diagnosis: &'a mut Diagnosis,
    siblings: &'a Siblings<'w>,
    /// The first source that speaks of an object stands for it.
    settled: Set<&'w Address>,
}

/// Reports each object as it is found, so that only one is held parsed at a time.
pub fn compare_all<'w>(context: &Context<'w>, diagnosis: &mut Diagnosis, siblings: &Siblings<'w>) {
    let workspace = context.workspace;
    let mut search = Search { context, workspace, diagnosis, siblings, settled: Set::default() };
    if let Some(plan) = &workspace.plan {
        search.listed(plan);
        // A plan that lists its drift has said all; a state that disagrees is from another moment.
        if !lists_all_drift(plan) {
            search.created_again(plan);
            search.state_against(plan);
        }
    }
    if workspace.states.len() > 1 {
        search.states();
    }
}

fn is_current(address: &Address, deposed: &Option<String>) -> bool {
    address.is_managed() && deposed.is_none()
}

impl<'w> Search<'_, 'w> {
    fn compare(&mut self, address: &'w Address, sides: [&'w Attributes; 2], source: Source<'w>) {
        if let [Some(before), Some(after)] = sides.map(Attributes::raw_text) {
            if before == after {
                return;
            }
            if !self.context.lists_noise && noise::differs_only_in_emptiness(before, after) {
                return count(self.context, self.diagnosis, address, NoiseKind::Empty, None);
            }
        }
        self.report(Versions { address, before: sides[0].peek(), after: sides[1].peek(), source });
    }

    fn report(&mut self, versions: Versions<'w>) {
        if versions.before != versions.after || !versions.changed_unseen().is_empty() {
            self.settled.insert(versions.address);
            report(self.context, self.diagnosis, &versions, self.siblings);
        }
    }

    fn gone(&mut self, address: &'w Address, confidence: Confidence, place: Place, sign: &str) {
        if self.settled.insert(address) {
            let finding = deleted(self.context, address, confidence, Evidence::new(place, sign));
            self.diagnosis.findings.push(finding);
        }
    }

    fn listed(&mut self, plan: &'w Plan) {
        for entry in plan.drift.iter().filter(|entry| is_current(&entry.address, &entry.deposed)) {
            let address = &entry.address;
            match entry.action {
                // Terraform 1.0 lists the old address as deleted where a block gains or loses `count`.
                Action::Delete if self.lives_on(entry) => {}
                Action::Delete => {
                    self.gone(address, Confidence::Certain, entry.place, "the refresh did not find it")
                }
                Action::Update if plan.form == PlanForm::Stream => {
                    self.diagnosis.findings.push(changed_unseen(self.context, entry));
                }
                Action::Update => {
                    self.compare(address, [&entry.before, &entry.after], Source::Refresh(entry))
                }
                _ => {}
            }
        }
    }

    /// Whether the plan has the same object under another key of its block.
    fn lives_on(&self, gone: &Change) -> bool {
        let twins = [None, Some(Key::Index(0))].map(|key| gone.address.with_key(key));
        let mut others =
            twins.iter().filter(|twin| **twin != gone.address).filter_map(|twin| self.workspace.change(twin));
        others.any(|twin| twin.before.id().is_some() && twin.before.id() == gone.before.id())
    }

    /// An object that was in the state, and that the plan creates.
    fn created_again(&mut self, plan: &'w Plan) {
        let moved_away: Set<&Address> =
            plan.changes.iter().filter_map(|change| change.previous_address.as_ref()).collect();
        let is_plain = |change: &&Change| {
            change.action == Action::Create
                && change.previous_address.is_none()
                && change.importing.is_none()
                && !moved_away.contains(&change.address)
        };
        let shows_refresh = self.workspace.transcripts().any(|transcript| {
            transcript.input == plan.input
                && transcript.events.iter().any(|event| event.operation == Operation::Refresh)
        });
        for change in plan.changes.iter().filter(is_plain) {
            let address = &change.address;
            if let Some(place) = refreshed_before(self.workspace, change) {
                self.gone(
                    address,
                    Confidence::Likely,
                    place,
                    "it was refreshed, and the plan then creates it",
                );
            } else if let Some(object) = self.workspace.object(address)
                && !shows_refresh
                && self.workspace.events(address).next().is_none()
            {
                self.gone(
                    address,
                    Confidence::Likely,
                    object.place,
                    "this state has it, and the plan creates it",
                );
            }
        }
    }

    fn state_against(&mut self, plan: &'w Plan) {
        for change in plan.changes.iter().filter(|change| is_current(&change.address, &change.deposed)) {
            let address = &change.address;
            let Some(stored) = self.workspace.object(change.previous_address.as_ref().unwrap_or(address))
            else {
                continue;
            };
            let is_new = matches!(change.action, Action::Create | Action::Read) || change.importing.is_some();
            if is_new
                || self.settled.contains(address)
                || self.was_written(address)
                || is_result(stored, change)
            {
                continue;
            }
            let source = Source::Planned { stored, change };
            if plan.form == PlanForm::Json {
                self.compare(address, [&stored.attributes, &change.before], source);
            } else {
                let (before, after) = text_view::comparable(stored.attributes.value(), change);
                self.report(Versions {
                    address,
                    before: Cow::Owned(before),
                    after: Cow::Owned(after),
                    source,
                });
            }
        }
    }

    /// An input shows Terraform itself changing the object, so a state may be from after that.
    fn was_written(&self, address: &Address) -> bool {
        self.workspace
            .events(address)
            .any(|event| !matches!(event.operation, Operation::Refresh | Operation::Read))
    }

    fn states(&mut self) {
        let workspace = self.workspace;
        let [older @ .., newest] = &workspace.states[..] else { return };
        let lineages: Set<_> = workspace.states.iter().filter_map(|state| state.lineage.as_ref()).collect();
        let arrivals: Set<(&str, &str)> = (newest.objects.iter())
            .filter(|object| workspace.object_in(0, &object.address).is_none())
            .filter_map(|object| Some((object.address.type_name(), object.attributes.id()?)))
            .collect();
        let mut seen = Set::default();
        for older in older.iter().flat_map(|state| &state.objects) {
            let address = &older.address;
            if !is_current(address, &older.deposed) || !seen.insert(address) || self.settled.contains(address)
            {
                continue;
            }
            let newer = workspace.object(address);
            if newer.is_some_and(|newer| is_same_text(older, newer)) {
                continue;
            }
            let id = older.attributes.id();
            let is_own_work = self.was_written(address)
                || match newer {
                    Some(newer) => id.zip(newer.attributes.id()).is_some_and(|(old, new)| old != new),
                    None => {
                        id.is_some_and(|id| arrivals.contains(&(address.type_name(), id)))
                            || self.is_undeclared(address)
                    }
                };
            match newer {
                _ if is_own_work => count(self.context, self.diagnosis, address, NoiseKind::Applied, None),
                Some(newer) => {
                    self.compare(
                        address,
                        [&older.attributes, &newer.attributes],
                        Source::States { older, newer },
                    );
                }
                None => {
                    let confidence =
                        if lineages.len() > 1 { Confidence::Possible } else { Confidence::Likely };
                    let sign = "only the older state has it; a destroy or `state rm` between them would look the same";
                    self.gone(address, confidence, older.place, sign);
                }
            }
        }
    }

    /// Nothing asks for the object any more, so Terraform had a reason to remove it.
    fn is_undeclared(&self, address: &Address) -> bool {
        let workspace = self.workspace;
        if workspace.plan.as_ref().is_some_and(|plan| plan.form == PlanForm::Json && lists_all_actions(plan))
        {
            return workspace.change(address).is_none();
        }
        let module = workspace.configuration().and_then(|config| match address.module().first() {
            Some(call) if !config.root.calls.contains_key(call.name.as_str()) => Some(&*config.root),
            _ => config.module(address.module()),
        });
        module.is_some_and(|module| !module.incomplete) && workspace.declaration(address).is_none()
    }
}

fn is_same_text(older: &Object, newer: &Object) -> bool {
    std::ptr::eq(older, newer)
        || older.attributes.raw_text().is_some_and(|text| newer.attributes.raw_text() == Some(text))
}

/// The refresh that was the last thing to happen to the object before this change was planned.
fn refreshed_before(workspace: &Workspace, change: &Change) -> Option<Place> {
    let events = || workspace.events(&change.address);
    let earlier =
        events().filter(|event| event.place.input == change.place.input && event.place < change.place);
    let last = match earlier.last() {
        Some(last) => last,
        // Another input has no order against the plan, so any other operation leaves it open.
        None if events().all(|event| event.operation == Operation::Refresh) => {
            events().find(|event| event.place.input != change.place.input)?
        }
        None => return None,
    };
    // `import` refreshes what it has just read, and the object may then have been dropped again.
    let imported = events().any(|event| event.operation == Operation::Import);
    (last.operation == Operation::Refresh && !imported).then_some(last.place)
}

/// Whether the state was written after this change was applied, or is of another object.
pub fn is_result(stored: &Object, change: &Change) -> bool {
    stored.attributes.id().zip(change.before.id()).is_some_and(|(stored, planned)| stored != planned)
}
