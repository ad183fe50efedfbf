//! Which differences force a replacement. Most of a replacement's diff is effect, not cause:
//! `after` is planned afresh, so computed values turn unknown and ignored arguments come back.

use crate::compare::{Difference, DifferenceKind, differences};
use crate::diagnose::Context;
use crate::diagnose::gap::is_configured;
use crate::knowledge::FactKind;
use crate::model::{AttrPath, Change, Step, Value};

pub struct Forcing<'c> {
    pub differences: Vec<Difference<'c>>,
    /// The plan names no forcing paths, and these are only the changes that could be the reason.
    pub is_guess: bool,
}

/// `is_fed` says whether the old value of an unknown came from something that is changing.
pub fn find<'c>(context: &Context, change: &'c Change, is_fed: &dyn Fn(&Difference) -> bool) -> Forcing<'c> {
    if change.replace_paths.is_empty() {
        return inferred(context, change, is_fed);
    }
    let mut paths: Vec<AttrPath> = change.replace_paths.iter().map(|path| widened(change, path)).collect();
    paths.sort();
    // Text marks a block and the lines in it; the inner marks are the sharper ones.
    let sharper = |path: &AttrPath| {
        paths.iter().any(|inner| inner.len() > path.len() && inner.starts_with(path))
            && matches!(path.steps().last(), Some(Step::Index(_)))
            && change.before.value().get(path).is_some()
            && change.after.value().get(path).is_some()
    };
    let mut paths: Vec<AttrPath> = paths.iter().filter(|path| !sharper(path)).cloned().collect();
    paths.dedup_by(|inner, outer| inner.starts_with(outer));
    let mut found = reorderings(change, &mut paths);
    // Text marks each removed and each added element of a set, whose positions mean nothing.
    for path in &mut paths {
        if change.partial && matches!(path.steps().last(), Some(Step::Index(_))) {
            path.0.pop();
        }
    }
    paths.sort();
    paths.dedup_by(|inner, outer| inner.starts_with(outer));
    found.extend(paths.iter().flat_map(|path| within(context, change, path, is_fed)));
    // A computed attribute that forces replacement turns unknown along with the real cause.
    let is_effect = |difference: &Difference| {
        difference.kind == DifferenceKind::Unknown
            && is_configured(context, &change.address, &difference.path) == Some(false)
    };
    if !found.iter().all(is_effect) {
        found.retain(|difference| !is_effect(difference));
    }
    Forcing { differences: found, is_guess: false }
}

/// The path up to the first block that one side lacks: that block is the difference.
fn widened(change: &Change, path: &AttrPath) -> AttrPath {
    let parts = |prefix: &AttrPath| {
        let (before, after) = (change.before.at(prefix), change.after.at(prefix));
        let lacking =
            |value: &Value| value.is_null() || (value.is_empty() && !change.inexact.contains(prefix));
        lacking(before) || lacking(after) || *after == Value::Unknown
    };
    let prefix = (1..path.len()).map(|len| path.prefix(len)).find(parts).unwrap_or_else(|| path.clone());
    let is_element = matches!(prefix.steps().last(), Some(Step::Index(_)));
    if is_element && prefix.len() < path.len() { prefix.prefix(prefix.len() - 1) } else { prefix }
}

/// Takes out the paths whose values only trade places within a list, and returns those lists.
fn reorderings<'c>(change: &'c Change, paths: &mut Vec<AttrPath>) -> Vec<Difference<'c>> {
    let list_of =
        |path: &AttrPath| Some(path.prefix(path.steps().iter().rposition(|step| step.name().is_none())?));
    let mut lists: Vec<AttrPath> = paths.iter().filter_map(list_of).collect();
    lists.dedup();
    let mut found = Vec::new();
    for list in lists {
        let inside = paths.iter().filter(|path| path.len() > list.len() && path.starts_with(&list));
        let mut members: Vec<AttrPath> =
            inside.map(|path| AttrPath(path.steps()[list.len() + 1..].to_vec())).collect();
        members.sort();
        members.dedup();
        let (before, after) = (change.before.at(&list), change.after.at(&list));
        let forcing_values = |list: &'c Value| -> Vec<Vec<&'c Value>> {
            list.elements()
                .iter()
                .map(|element| members.iter().map(|member| element.at(member)).collect())
                .collect()
        };
        let (mut old, mut new) = (forcing_values(before), forcing_values(after));
        let differed = old != new;
        old.sort();
        new.sort();
        if differed && old == new {
            paths.retain(|path| !path.starts_with(&list));
            found.push(Difference { path: list, before, after, kind: DifferenceKind::Reordered });
        }
    }
    found
}

/// The differences at or below one forcing path. The plugin SDK cuts a path at a set, and not
/// everything that differs in there is a reason.
fn within<'c>(
    context: &Context,
    change: &'c Change,
    path: &AttrPath,
    is_fed: &dyn Fn(&Difference) -> bool,
) -> Vec<Difference<'c>> {
    let (before, after) = (change.before.at(path), change.after.at(path));
    let all = differences(path, before, after);
    if all.is_empty() && before.any(&|value| *value == Value::Withheld) {
        return vec![Difference { path: path.clone(), before, after, kind: DifferenceKind::Changed }];
    }
    let in_block = |difference: &Difference| {
        let below = &difference.path.steps()[path.len().saturating_sub(1)..];
        below.windows(2).any(|pair| pair[0].name().is_none() && pair[1].name().is_some())
    };
    let is_reason = |difference: &&Difference| match difference.kind {
        DifferenceKind::Emptiness => false,
        _ if !in_block(difference) => true,
        DifferenceKind::Unknown => is_input(context, change, difference, is_fed),
        DifferenceKind::Added | DifferenceKind::Removed => {
            !(difference.before.is_zero() && difference.after.is_zero())
        }
        _ => true,
    };
    let reasons: Vec<Difference> = all.iter().filter(is_reason).cloned().collect();
    // Beside a whole new or lost element, the others only lose their computed values.
    let is_element = |difference: &Difference| {
        matches!(difference.kind, DifferenceKind::ElementAdded | DifferenceKind::ElementRemoved)
    };
    let computed = |difference: &Difference| {
        in_block(difference) && difference.kind == DifferenceKind::Removed && reasons.iter().any(is_element)
    };
    let sharpest: Vec<Difference> =
        reasons.iter().filter(|difference| !computed(difference)).cloned().collect();
    if sharpest.is_empty() {
        all.into_iter().filter(|difference| difference.kind != DifferenceKind::Unknown).collect()
    } else {
        sharpest
    }
}

/// Whether an unknown value is one that the configuration passes in, not one that the provider computes.
fn is_input(
    context: &Context,
    change: &Change,
    difference: &Difference,
    is_fed: &dyn Fn(&Difference) -> bool,
) -> bool {
    is_configured(context, &change.address, &difference.path).unwrap_or_else(|| is_fed(difference))
}

/// For a plan from before 0.15.3, and for the few replacements that text leaves unmarked.
fn inferred<'c>(context: &Context, change: &'c Change, is_fed: &dyn Fn(&Difference) -> bool) -> Forcing<'c> {
    let address = &change.address;
    let (before, after) = (change.before.value(), change.after.value());
    let mut names: Vec<&str> = before.members().chain(after.members()).map(|(name, _)| name).collect();
    names.sort_unstable();
    names.dedup();
    let has = |kind, difference: &Difference| context.fact(address, kind, &difference.path).is_some();
    let declaration = context.workspace.declaration(address);
    let could_force = |difference: &Difference| {
        let is_change = match difference.kind {
            DifferenceKind::Unknown => {
                is_input(context, change, difference, is_fed)
                    || (declaration.is_none()
                        && !difference.before.is_empty()
                        && context.may_force_replacement(address, &difference.path))
            }
            _ => !(difference.before.is_zero() && difference.after.is_empty()),
        };
        is_change
            && !has(FactKind::Mirror, difference)
            && !declaration.is_some_and(|resource| resource.ignores(&difference.path))
    };
    let all = names.into_iter().flat_map(|name| within(context, change, &AttrPath::attr(name), is_fed));
    let (known, others): (Vec<_>, Vec<_>) = all
        .filter(could_force)
        .partition(|difference| context.may_force_replacement(address, &difference.path));
    if !known.is_empty() {
        return Forcing { differences: known, is_guess: false };
    }
    // An edit of a map's entry, such as a tag, is nearly always made in place.
    let (in_maps, plain): (Vec<_>, Vec<_>) = others.into_iter().partition(|difference| {
        difference.path.steps().iter().any(|step| matches!(step, Step::Key(_)))
            || matches!(difference.after, Value::Object(_))
    });
    let is_guess = in_maps.len() + plain.len() > 1;
    Forcing { differences: if plain.is_empty() { in_maps } else { plain }, is_guess }
}
