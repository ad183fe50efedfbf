//! Finds the places where two values really differ, looking inside lists, sets and blocks.

use std::collections::BTreeSet;

use super::relations::{compatible, member, same_scalar};
use crate::model::{AttrPath, Map, Step, Value};

/// One place where two values part. A side that lacks it is null.
#[derive(Clone, Debug)]
pub struct Difference<'v> {
    /// An element's index is the one that it has in `after`, or in `before` where it is removed.
    pub path: AttrPath,
    pub before: &'v Value,
    pub after: &'v Value,
    pub kind: DifferenceKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DifferenceKind {
    /// From nothing or empty to a value.
    Added,
    /// From a value to nothing or empty.
    Removed,
    /// An element that joins, or leaves, a collection that has elements on both sides.
    ElementAdded,
    ElementRemoved,
    Changed,
    /// To a value that is known only after apply.
    Unknown,
    /// The same elements in another order.
    Reordered,
    /// Null against empty.
    Emptiness,
}

/// The differences between `before` and `after`, which both stand at `path`.
pub fn differences<'v>(path: &AttrPath, before: &'v Value, after: &'v Value) -> Vec<Difference<'v>> {
    let mut found = Vec::new();
    compare(&mut path.clone(), before, after, &mut found);
    found
}

/// Whether both are lists of the same elements, in another order.
pub fn is_reordered(before: &Value, after: &Value) -> bool {
    let is_whole = |found: &Difference| found.kind == DifferenceKind::Reordered && found.path.is_empty();
    !before.elements().is_empty() && differences(&AttrPath::default(), before, after).iter().any(is_whole)
}

fn compare<'v>(path: &mut AttrPath, before: &'v Value, after: &'v Value, found: &mut Vec<Difference<'v>>) {
    if same_scalar(before, after) {
        return;
    }
    let kind = match (before, after) {
        (_, Value::Unknown) => DifferenceKind::Unknown,
        _ if before.is_empty() && after.is_empty() => DifferenceKind::Emptiness,
        _ if before.is_empty() => DifferenceKind::Added,
        _ if after.is_empty() => DifferenceKind::Removed,
        (Value::Object(old), Value::Object(new)) => {
            for (name, sides) in old.beside(new) {
                let [old, new] = sides.map(|side| side.unwrap_or(&Value::Null));
                if old != new {
                    path.push_name(name);
                    compare(path, old, new, found);
                    path.0.pop();
                }
            }
            return;
        }
        (Value::List(old), Value::List(new)) => {
            let partners = pair(old, new);
            let moved = partners.iter().enumerate().any(|(index, partner)| *partner != Some(index));
            let all_kept = old.len() == new.len()
                && partners
                    .iter()
                    .zip(new)
                    .all(|(partner, new)| partner.is_some_and(|at| keeps(&old[at], new)));
            if !(moved && all_kept) {
                return compare_elements(path, old, new, &partners, found);
            }
            DifferenceKind::Reordered
        }
        _ => DifferenceKind::Changed,
    };
    found.push(Difference { path: path.clone(), before, after, kind });
}

/// Whether `new` is visibly the element `old`. An element that is wholly unknown is not.
fn keeps(old: &Value, new: &Value) -> bool {
    *new != Value::Unknown && compatible(old, new)
}

fn compare_elements<'v>(
    path: &mut AttrPath,
    old: &'v [Value],
    new: &'v [Value],
    partners: &[Option<usize>],
    found: &mut Vec<Difference<'v>>,
) {
    let mut kept = vec![false; old.len()];
    for (index, (partner, after)) in partners.iter().zip(new).enumerate() {
        path.0.push(Step::Index(index));
        match *partner {
            Some(at) => {
                kept[at] = true;
                compare(path, &old[at], after, found);
            }
            None => {
                let kind = if *after == Value::Unknown {
                    DifferenceKind::Unknown
                } else {
                    DifferenceKind::ElementAdded
                };
                found.push(Difference { path: path.clone(), before: &Value::Null, after, kind });
            }
        }
        path.0.pop();
    }
    for (index, before) in old.iter().enumerate().filter(|(index, _)| !kept[*index]) {
        let kind = DifferenceKind::ElementRemoved;
        found.push(Difference { path: path.element(index), before, after: &Value::Null, kind });
    }
}

/// For each new element, the old one that it is. Sets have no stable order, so position is the
/// last resort: first come equal elements, then blocks that share the most values.
pub fn pair(old: &[Value], new: &[Value]) -> Vec<Option<usize>> {
    if let ([_], [_]) = (old, new) {
        return vec![Some(0)];
    }
    let mut equal: Map<_, Vec<usize>> = Map::default();
    for (index, element) in old.iter().enumerate().rev() {
        equal.entry(identity(element)).or_default().push(index);
    }
    let mut partners: Vec<Option<usize>> =
        new.iter().map(|element| equal.get_mut(&identity(element))?.pop()).collect();
    let mut free = vec![true; old.len()];
    partners.iter().flatten().for_each(|&at| free[at] = false);
    for (_, _, index, at) in likenesses(old, new, &partners, &free) {
        if partners[index].is_none() && std::mem::take(&mut free[at]) {
            partners[index] = Some(at);
        }
    }
    let left: Vec<usize> = (0..old.len()).filter(|&at| free[at]).collect();
    if left.len() == partners.iter().filter(|partner| partner.is_none()).count() {
        partners
            .iter_mut()
            .filter(|partner| partner.is_none())
            .zip(left)
            .for_each(|(partner, at)| *partner = Some(at));
    }
    partners
}

/// A flat state has a number as its text.
fn identity(element: &Value) -> Result<&str, &Value> {
    element.scalar_text().ok_or(element)
}

/// Pairs of unpaired blocks that share a value, the likeliest first: (mismatch, distance, new, old).
fn likenesses(
    old: &[Value],
    new: &[Value],
    partners: &[Option<usize>],
    free: &[bool],
) -> Vec<(usize, usize, usize, usize)> {
    /// A value that more blocks than this share tells none apart, and would make the search quadratic.
    const COMMON: usize = 8;
    let mut holders: Map<(&str, &str), Vec<usize>> = Map::default();
    for (at, element) in old.iter().enumerate().filter(|(at, _)| free[*at]) {
        telling_members(element).for_each(|member| holders.entry(member).or_default().push(at));
    }
    let mut found = Vec::new();
    for (index, element) in new.iter().enumerate().filter(|(index, _)| partners[*index].is_none()) {
        let sharing = telling_members(element).filter_map(|member| holders.get(&member));
        let candidates: BTreeSet<usize> =
            sharing.filter(|all| all.len() <= COMMON).flatten().copied().collect();
        for at in candidates {
            let mismatch =
                element.members().filter(|(name, value)| !compatible(member(&old[at], name), value)).count();
            found.push((mismatch, index.abs_diff(at), index, at));
        }
    }
    found.sort_unstable();
    found
}

fn telling_members(element: &Value) -> impl Iterator<Item = (&str, &str)> {
    element
        .members()
        .filter(|(_, value)| !value.is_zero())
        .filter_map(|(name, value)| Some((name, value.scalar_text()?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn described(before: &str, after: &str) -> Vec<String> {
        let (before, after) = (Value::from_json(before).unwrap(), Value::from_json(after).unwrap());
        let found = differences(&AttrPath::attr("x"), &before, &after);
        found.iter().map(|difference| format!("{} {:?}", difference.path, difference.kind)).collect()
    }

    #[test]
    fn a_new_element_of_a_set_is_found_wherever_it_sorts() {
        let before = r#"[{"dev":"f","size":1,"id":null},{"dev":"g","size":1,"id":null}]"#;
        let after = r#"[{"dev":"h","size":1},{"dev":"g","size":1},{"dev":"f","size":1}]"#;
        assert_eq!(described(before, after), ["x[0] ElementAdded"]);
    }

    #[test]
    fn order_alone_is_one_difference() {
        assert_eq!(described(r#"["a","b"]"#, r#"["b","a"]"#), ["x Reordered"]);
    }

    #[test]
    fn a_number_equals_its_text_from_a_flat_state() {
        assert!(described(r#"{"n":"2"}"#, r#"{"n":2}"#).is_empty());
    }
}
