//! Differences between a state and the configuration that a provider does not put in its plan.

use crate::compare::{Difference, DifferenceKind, differences, spelling};
use crate::diagnose::Context;
use crate::knowledge::{Fact, FactKind};
use crate::model::{Address, AttrPath, Cause, Value};

/// Whether a pack says that the provider takes the two sides for equal.
pub fn is_tolerated(context: &Context, address: &Address, difference: &Difference) -> bool {
    let Difference { path, before, after, kind } = difference;
    let is_inside = |listed: &String| listed.split('.').next() == Some(path.first_name());
    if !context.known(address).facts(FactKind::Tolerated).any(|fact| fact.paths.iter().any(is_inside)) {
        return false;
    }
    if let Some((real, asked)) = before.embedded_json().zip(after.embedded_json()) {
        let is_slight = |inner: &Difference| {
            inner.kind == DifferenceKind::Emptiness || is_tolerated(context, address, inner)
        };
        return differences(path, &real, &asked).iter().all(is_slight);
    }
    let is_listed = || own_fact(context, address, path).is_some();
    let is_synonym = || {
        let quirk = context.quirk(address, path, |_| [*before, *after]);
        quirk.is_some_and(|(quirk, _)| quirk.cause == Cause::EquivalentValue)
    };
    match kind {
        DifferenceKind::Reordered => is_listed(),
        DifferenceKind::Changed => is_listed() && (spelling(before, after).is_some() || is_synonym()),
        DifferenceKind::Removed => may_be_left_out(context, address, path, before),
        _ => false,
    }
}

/// A fact says nothing of what lies below its path: a list may be in any order, and its elements still matter.
fn own_fact<'w>(context: &Context<'w>, address: &Address, path: &AttrPath) -> Option<&'w Fact> {
    let fact = context.fact(address, FactKind::Tolerated, path)?;
    fact.paths.iter().any(|listed| listed.split('.').eq(path.names())).then_some(fact)
}

/// Each value inside `stored` needs a fact of its own. Without one, only a zero may be left out.
fn may_be_left_out(context: &Context, address: &Address, path: &AttrPath, stored: &Value) -> bool {
    let mut is_so = true;
    stored.for_each_leaf(&mut |inner, leaf| {
        let path = AttrPath([path.steps(), inner.steps()].concat());
        is_so &= own_fact(context, address, &path).map_or(leaf.is_zero(), |fact| fact.admits(leaf));
    });
    is_so
}
