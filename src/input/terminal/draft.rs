//! A plan while its entries come in, and the check of what was read against its `Plan:` line.

use std::fmt;

use crate::model::plan::PlanForm;
use crate::model::tool::Feature;
use crate::model::{Action, Address, Change, InputId, Plan, Set};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub add: usize,
    pub change: usize,
    pub destroy: usize,
}

impl Counts {
    /// Reads `Plan: 1 to import, 2 to add, 0 to change, 2 to destroy.`
    pub fn parse(line: &str) -> Option<Self> {
        let list = line.trim_start_matches('*').strip_prefix("Plan:")?;
        let count = |verb: &str| list.split_once(verb)?.0.rsplit(' ').next()?.parse().ok();
        Some(Self { add: count(" to add")?, change: count(" to change")?, destroy: count(" to destroy")? })
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} to add, {} to change, {} to destroy", self.add, self.change, self.destroy)
    }
}

pub struct Draft {
    pub plan: Plan,
    /// Entries now tell of changes made outside Terraform.
    pub is_in_drift: bool,
    pub has_legend: bool,
    /// Its list of actions has begun.
    pub is_listing: bool,
    /// An entry was in the form of 0.12 and later.
    pub is_modern: bool,
    /// What its `Plan:` line counts.
    pub stated: Option<Counts>,
    /// It takes no more entries. A comment on a pull request may put the `Plan:` line before them.
    pub is_closed: bool,
    listed: Set<(Address, Option<String>)>,
}

impl Draft {
    pub fn new(input: InputId, form: PlanForm) -> Self {
        let plan = Plan { input, form, ..Plan::default() };
        Self {
            plan,
            is_in_drift: false,
            has_legend: false,
            is_listing: false,
            is_modern: false,
            stated: None,
            is_closed: false,
            listed: Set::default(),
        }
    }

    /// An object appears once in a plan, so a second entry belongs to another.
    pub fn lists(&self, change: &Change) -> bool {
        self.listed.contains(&(change.address.clone(), change.deposed.clone()))
    }

    pub fn add(&mut self, change: Change) {
        self.listed.insert((change.address.clone(), change.deposed.clone()));
        self.is_listing = true;
        self.plan.changes.push(change);
    }

    pub fn counts(&self) -> Counts {
        Counts {
            add: self.count(&[Action::Create, Action::Replace]),
            change: self.count(&[Action::Update]),
            destroy: self.count(&[Action::Delete, Action::Replace]),
        }
    }

    fn count(&self, actions: &[Action]) -> usize {
        self.plan
            .changes
            .iter()
            .filter(|change| change.address.is_managed() && actions.contains(&change.action))
            .count()
    }

    /// Terraform's stream calls a create-then-forget a replacement, and leaves it out of its counts.
    fn find_forgotten(&mut self) {
        let uncounted = Counts {
            add: self.count(&[Action::Create]),
            destroy: self.count(&[Action::Delete]),
            ..self.counts()
        };
        if self.plan.form == PlanForm::Stream
            && self.stated == Some(uncounted)
            && self.plan.tool.supports(Feature::CreateThenForget) == Some(true)
        {
            let replaced = self.plan.changes.iter_mut().filter(|change| change.action == Action::Replace);
            replaced.for_each(|change| change.action = Action::Forget);
        }
    }

    pub fn finish(mut self) -> Plan {
        self.find_forgotten();
        let read = self.counts();
        // An object that is forgotten may get a successor, which counts as added.
        let adds = read.add..=read.add + self.count(&[Action::Forget]);
        let excerpt = match self.stated {
            None => Some("it has no closing `Plan:` line".to_owned()),
            Some(stated) if adds.contains(&stated.add) && (Counts { add: read.add, ..stated }) == read => {
                None
            }
            Some(stated) => Some(format!("its `Plan:` line says {stated}, but it shows {read}")),
        };
        Plan { excerpt: self.plan.excerpt.take().or(excerpt), ..self.plan }
    }
}

/// Whether one plan was printed twice, as by `plan` and then `show` or `apply`.
pub fn is_reprint(earlier: &Plan, later: &Plan) -> bool {
    let same = |(one, other): (&Change, &Change)| {
        (&one.address, &one.deposed, one.action, one.reason)
            == (&other.address, &other.deposed, other.action, other.reason)
            && (&one.replace_paths, &one.previous_address) == (&other.replace_paths, &other.previous_address)
            && (one.before.value(), one.after.value()) == (other.before.value(), other.after.value())
    };
    let same_list =
        |one: &[Change], other: &[Change]| one.len() == other.len() && one.iter().zip(other).all(same);
    // Streams have no values by which to tell two workspaces with the same addresses apart.
    later.form == PlanForm::Text
        && (earlier.form, &earlier.excerpt) == (later.form, &later.excerpt)
        && (earlier.errored == Some(true)) == (later.errored == Some(true))
        && (later.complete != Some(false) || earlier.complete == Some(false))
        && same_list(&earlier.changes, &later.changes)
        && (later.drift.is_empty() || same_list(&earlier.drift, &later.drift))
}
