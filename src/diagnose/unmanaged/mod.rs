//! The objects that listings have and no state holds.

mod listing;
mod states;

use std::collections::BTreeMap;

use self::listing::{Listed, Reading};
use self::states::Held;
use crate::join::Workspace;
use crate::knowledge::Knowledge;
use crate::model::unmanaged::{IgnoredObjects, Tally, Unmanaged};
use crate::model::{InputId, Map, Set};

#[derive(Default)]
pub struct Census {
    /// By type, and then in the order of the listings.
    pub unmanaged: Vec<Unmanaged>,
    /// Each type that a listing is about, even where it has none.
    pub types: BTreeMap<String, Tally>,
    /// How many objects are of each kind that no pack knows.
    pub not_covered: BTreeMap<String, usize>,
    /// The listings that say that there is more.
    pub first_pages: Vec<InputId>,
    /// The replies that are no known listing.
    pub unknown: Vec<InputId>,
}

/// One object, which several listings may have.
struct Object<'w> {
    /// As the first listing has it.
    listed: Listed<'w>,
    is_held: bool,
    is_left_out: bool,
    tags: BTreeMap<String, String>,
}

/// Lays the replies of all `workspaces` against all that they hold.
pub fn census(workspaces: &[Workspace], knowledge: &Knowledge, ignored: &[IgnoredObjects]) -> Census {
    let mut census = Census::default();
    let mut held = Held::new(workspaces, knowledge);
    let mut objects: Vec<Object> = Vec::new();
    let mut positions: Map<(&str, String), Vec<usize>> = Map::default();
    let mut parts = held.parts();
    for reply in workspaces.iter().flat_map(|workspace| &workspace.replies) {
        let Some(reading) = Reading::of(reply, knowledge, |pack| held.uses(pack)) else {
            census.unknown.push(reply.input);
            continue;
        };
        census.first_pages.extend(reading.has_more.then_some(reply.input));
        for type_name in reading.only_type() {
            census.types.entry(type_name.into()).or_default();
        }
        for item in &reading.items {
            let mut views = reading.views(item).into_iter();
            let Some(listed) = views.next() else {
                if let Some(kind) = reading.unknown_kind(item) {
                    *census.not_covered.entry(kind).or_default() += 1;
                }
                continue;
            };
            let is_held = held.holds(&listed) || views.any(|view| held.holds(&view));
            let (is_left_out, tags) =
                (listed.is_left_out(), if is_held { BTreeMap::new() } else { listed.tags() });
            parts.extend(listed.parts());
            // Two listings may spell its id in two ways, and agree on what a state holds.
            let key = listed.stored_as().into_iter().next().map_or_else(|| listed.key(), |(_, value)| value);
            let namesakes = positions.entry((listed.rules.kind, key)).or_default();
            match namesakes.iter().find(|&&at| objects[at].listed.may_be(listed.global.as_deref())) {
                Some(&at) => {
                    let known = &mut objects[at];
                    known.is_held |= is_held;
                    known.is_left_out |= is_left_out;
                    known.tags.extend(tags);
                    known.listed.global = known.listed.global.take().or(listed.global);
                }
                None => {
                    namesakes.push(objects.len());
                    objects.push(Object { listed, is_held, is_left_out, tags });
                }
            }
        }
    }
    let mut parents: Set<String> = objects.iter().map(|object| object.listed.key()).collect();
    parents.extend(held.ids());
    for Object { listed, is_held, is_left_out, tags } in objects {
        let tally = census.types.entry(listed.entry.type_name.clone()).or_default();
        if is_held {
            tally.managed += 1;
        } else if is_left_out || listed.comes_with_another(&parts, &parents) {
            tally.left_out += 1;
        } else {
            let object = listed.unmanaged(tags);
            if ignored.iter().any(|rule| rule.covers(&object)) {
                tally.ignored += 1;
            } else {
                tally.unmanaged += 1;
                census.unmanaged.push(object);
            }
        }
    }
    census.unmanaged.sort_by(|one, other| one.type_name.cmp(&other.type_name));
    census
}
