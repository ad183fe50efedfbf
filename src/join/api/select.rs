//! The selectors of a pack's mappings: `devices.disk[device=disk]`, `scsi#|sata#`, `addresses.*`.

use super::names::{member, same_name};
use super::values::text;
use crate::model::Value;

/// A value, and the name of the member that it is or lies in.
pub type Found<'v> = (&'v str, &'v Value);

/// What each alternative finds, in order. Lists on the way are searched element by element.
pub fn select<'v>(from: Found<'v>, selector: &str) -> Vec<Found<'v>> {
    let follow = |path: &str| path.split('.').fold(vec![from], |found, step| descend(found, step));
    selector.split('|').flat_map(follow).collect()
}

/// The same things, with each list replaced by its elements.
pub fn spread(found: Vec<Found<'_>>) -> Vec<Found<'_>> {
    let each = found.into_iter().flat_map(|(name, value)| match value {
        Value::List(elements) => elements.iter().map(|element| (name, element)).collect(),
        _ => vec![(name, value)],
    });
    each.collect()
}

fn descend<'v>(found: Vec<Found<'v>>, step: &str) -> Vec<Found<'v>> {
    let (wanted, filter) = step.strip_suffix(']').and_then(|step| step.split_once('[')).unwrap_or((step, ""));
    let mut members = if wanted == "$value" {
        found
    } else {
        let members = spread(found).into_iter().flat_map(|(_, value)| value.members());
        members.filter(|(name, _)| fits(wanted, name)).collect()
    };
    if wanted.ends_with('#') {
        // `net10` comes after `net9`.
        members.sort_by_key(|(name, _)| name.len());
    }
    let Some((name, expected)) = filter.split_once('=') else { return members };
    let passes = |(_, value): &Found| member(value, name).and_then(text) == Some(expected);
    spread(members).into_iter().filter(passes).collect()
}

fn fits(wanted: &str, name: &str) -> bool {
    match wanted.strip_suffix('#') {
        Some(stem) => name.strip_prefix(stem).is_some_and(|number| number.parse::<u32>().is_ok()),
        None => wanted == "*" || same_name(wanted, name),
    }
}
