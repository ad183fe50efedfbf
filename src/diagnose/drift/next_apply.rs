//! What the next apply does about a changed value: read from the plan, or else foreseen from the
//! configuration.

use std::cell::OnceCell;

use super::lists_all_actions;
use crate::compare::{DifferenceKind, compatible, differences};
use crate::diagnose::Context;
use crate::knowledge::FactKind;
use crate::model::config::Setting;
use crate::model::finding::Effect;
use crate::model::plan::PlanForm;
use crate::model::{Action, Address, AttrPath, Change, Step, Value};

/// In order of how much it matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Next {
    Replaces,
    /// No plan shows it, but a pack says that the argument forces replacement.
    WouldReplace,
    /// It destroys the object, and not because of this.
    DestroysAnyway,
    Reverts,
    /// It sets a third value.
    Overwrites,
    /// No plan shows it, but the configuration sets the argument.
    WouldOverwrite,
    Unknown,
    /// Nothing, because the configuration has the new value.
    Matches,
    /// Nothing, because of `ignore_changes`.
    Ignores,
    /// Nothing, because only the provider sets it.
    Computed,
    Nothing,
}

impl Next {
    pub fn effect(self) -> Option<Effect> {
        match self {
            Next::Replaces | Next::WouldReplace => Some(Effect::Replace),
            Next::Reverts | Next::Overwrites | Next::WouldOverwrite => Some(Effect::Update),
            _ => None,
        }
    }
}

pub struct Outlook<'a, 'w> {
    context: &'a Context<'w>,
    address: &'a Address,
    change: Option<&'w Change>,
    /// The paths that the plan gives another value.
    planned: OnceCell<Vec<AttrPath>>,
}

impl<'a, 'w> Outlook<'a, 'w> {
    pub fn new(context: &'a Context<'w>, address: &'a Address) -> Self {
        Self { context, address, change: context.workspace.change(address), planned: OnceCell::new() }
    }

    /// The planned action. Text and streams list no object that is left as it is.
    pub fn action(&self) -> Option<Action> {
        let plan = self.context.workspace.plan.as_ref()?;
        let is_whole = plan.form != PlanForm::Json && lists_all_actions(plan);
        self.change.map(|change| change.action).or(is_whole.then_some(Action::NoOp))
    }

    /// Whether the plan sets `path` to another value.
    pub fn changes(&self, path: &AttrPath) -> bool {
        let Some(change) =
            self.change.filter(|change| matches!(change.action, Action::Update | Action::Replace))
        else {
            return false;
        };
        if change.action == Action::Replace {
            return self.forces(change, path);
        }
        let planned = self.planned.get_or_init(|| {
            let (before, after) = (change.before.peek(), change.after.peek());
            let found = differences(&AttrPath::default(), &before, &after).into_iter();
            let real = found.filter(|difference| match difference.kind {
                DifferenceKind::Emptiness => false,
                DifferenceKind::Unknown => self.is_set(&difference.path),
                _ => true,
            });
            real.map(|difference| difference.path).chain(change.changed_unseen.iter().cloned()).collect()
        });
        planned.iter().any(|planned| planned.shares_names(path))
    }

    /// Whether a plan shows that the provider sees nothing to do at `path`.
    pub fn leaves_alone(&self, path: &AttrPath) -> bool {
        matches!(self.action(), Some(Action::NoOp | Action::Update))
            && !self.changes(path)
            && !self.is_ignored(path)
    }

    pub fn is_set(&self, path: &AttrPath) -> bool {
        self.setting(path).is_some()
    }

    /// Whether the configuration can set it. With no schema, it must set it already or the plan must have
    /// a value for it; with no configuration either, nothing says that it cannot.
    pub fn is_argument(&self, path: &AttrPath) -> bool {
        if let Some(field) = self.context.field(self.address, path) {
            return !field.is_read_only();
        }
        let is_planned = || {
            self.changes(path) && self.change.is_some_and(|change| *change.after.at(path) != Value::Unknown)
        };
        self.is_set(&path.prefix(1))
            || is_planned()
            || self.context.workspace.declaration(self.address).is_none()
    }

    pub fn is_read_only(&self, path: &AttrPath) -> bool {
        self.context.field(self.address, path).is_some_and(|field| field.is_read_only())
    }

    /// `earlier` and `now` are the values at `path` before and after the outside change.
    pub fn next(&self, path: &AttrPath, earlier: &Value, now: &Value) -> Next {
        let is_element = matches!(path.steps().last(), Some(Step::Index(_)));
        let whole = path.prefix(path.len() - usize::from(is_element));
        // An element has no fixed place, so it is looked for in all of its collection.
        let asks_for = |wanted: &Value, this: &Value, other: &Value| {
            let has = |element: &Value| wanted.elements().iter().any(|listed| is_same(element, listed));
            if is_element { (this.is_null() || has(this)) && !has(other) } else { is_same(this, wanted) }
        };
        let matches = || self.configured(&whole).is_some_and(|wanted| asks_for(&wanted, now, earlier));
        match (self.action(), self.change) {
            (Some(Action::Replace), Some(change)) if self.forces(change, path) => Next::Replaces,
            (Some(action), _) if action.destroys() => Next::DestroysAnyway,
            (_, Some(change)) if self.changes(path) => {
                if asks_for(change.after.at(&whole), earlier, now) {
                    Next::Reverts
                } else {
                    Next::Overwrites
                }
            }
            _ if self.is_ignored(path) => Next::Ignores,
            _ if self.is_read_only(path) => Next::Computed,
            _ if matches() => Next::Matches,
            (Some(Action::NoOp | Action::Update | Action::Forget), _) => Next::Nothing,
            _ if !self.is_set(path) => Next::Unknown,
            _ if self.is_forcing(path) && self.configured(&whole).is_some() => Next::WouldReplace,
            _ => Next::WouldOverwrite,
        }
    }

    fn forces(&self, change: &Change, path: &AttrPath) -> bool {
        match &change.replace_paths[..] {
            [] => change.reason.is_none() && self.is_forcing(path),
            // Text loses the indexes of blocks.
            forcing if change.partial => forcing.iter().any(|forcing| forcing.shares_names(path)),
            forcing => forcing.iter().any(|forcing| forcing.overlaps(path)),
        }
    }

    fn is_forcing(&self, path: &AttrPath) -> bool {
        self.context.fact(self.address, FactKind::ForcesReplacement, path).is_some()
    }

    fn is_ignored(&self, path: &AttrPath) -> bool {
        self.context.workspace.declaration(self.address).is_some_and(|resource| resource.ignores(path))
    }

    fn setting(&self, path: &AttrPath) -> Option<Setting<'w>> {
        self.context.workspace.declaration(self.address)?.block.body.setting(path)
    }

    /// What the configuration asks for at `path`, where that can be looked up.
    fn configured(&self, path: &AttrPath) -> Option<Value> {
        let Setting::Argument(_) = self.setting(path)? else { return None };
        self.context.evaluators.argument(self.address, path)?.known()
    }
}

fn is_same(one: &Value, other: &Value) -> bool {
    !matches!(other, Value::Unknown | Value::Withheld) && compatible(one, other)
}
