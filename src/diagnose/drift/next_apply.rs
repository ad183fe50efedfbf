//! What the next apply does about a changed value: read from the plan, or else foreseen from the
//! configuration.

use std::cell::OnceCell;

use super::lists_all_actions;
use crate::compare::{DifferenceKind, compatible, differences};
use crate::diagnose::Context;
use crate::diagnose::cost::{self, Harm};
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
    /// The same, if the configuration's value, which is not known, is another.
    MayReplace,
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
            Next::MayReplace => Some(Effect::Unknown),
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
            _ => self.foreseen(path, &whole, now),
        }
    }

    /// With no plan, for an argument that the configuration sets.
    fn foreseen(&self, path: &AttrPath, whole: &AttrPath, now: &Value) -> Next {
        let wanted = self.configured(whole);
        let after = wanted.as_ref().filter(|_| path == whole).unwrap_or(&Value::Unknown);
        let is_forcing =
            self.is_forcing(path) || cost::replaces(self.context, self.address, path, now, after);
        match wanted {
            _ if !is_forcing => Next::WouldOverwrite,
            Some(_) => Next::WouldReplace,
            None => Next::MayReplace,
        }
    }

    /// The harm that the next apply does when it sets `path`, which is now `now`, in place.
    pub fn harms(&self, next: Next, path: &AttrPath, now: &Value) -> Vec<Harm<'w>> {
        let mut harms = match (next, self.change) {
            (Next::Reverts | Next::Overwrites, Some(change)) => cost::of_update(self.context, change),
            (Next::WouldOverwrite, _) => self
                .configured(path)
                .map(|wanted| cost::of_setting(self.context, self.address, path, now, &wanted))
                .unwrap_or_default(),
            _ => Vec::new(),
        };
        harms.retain(|harm| harm.is_sure() && harm.path.shares_names(path));
        harms
    }

    fn forces(&self, change: &Change, path: &AttrPath) -> bool {
        match &change.replace_paths[..] {
            [] => {
                let (before, after) = (change.before.at(path), change.after.at(path));
                change.reason.is_none()
                    && (self.is_forcing(path)
                        || cost::replaces(self.context, self.address, path, before, after))
            }
            // Text loses the indexes of blocks.
            forcing if change.partial => forcing.iter().any(|forcing| forcing.shares_names(path)),
            forcing => forcing.iter().any(|forcing| forcing.overlaps(path)),
        }
    }

    fn is_forcing(&self, path: &AttrPath) -> bool {
        self.context.may_force_replacement(self.address, path)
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
