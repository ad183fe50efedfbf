//! Reads a saved reply as a listing, by what the packs say of it.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::join::api::select::{select, spread};
use crate::join::identity::{filled, spelling, texts_at};
use crate::knowledge::identity::TypeIdentity;
use crate::knowledge::listings::{Conditions, ListedType, Listing};
use crate::knowledge::template::Template;
use crate::knowledge::{Knowledge, Pack};
use crate::model::pattern::wildcard_match;
use crate::model::reply::{ReplyContent, SavedReply};
use crate::model::unmanaged::Unmanaged;
use crate::model::{Place, Set, Value};

/// The members by which APIs say that a list goes on, in any case style.
const NEXT_PAGE: &str = "NextToken|NextMarker|Marker|PaginationToken|NextPageToken|NextLink|ContinuationToken|LastEvaluatedTableName";
const TAGS: &str = "Tags|TagList|TagSet|Labels";

pub struct Reading<'w> {
    /// Two providers can serve one platform. The one that the states use comes first.
    listings: Vec<(&'w Listing, Vec<Entry<'w>>)>,
    pub items: Vec<&'w Value>,
    pub has_more: bool,
    place: Place,
}

struct Entry<'w> {
    listed: &'w ListedType,
    /// In lower case.
    when: Option<String>,
    rules: Rc<TypeIdentity<'w>>,
}

/// One item of a listing, as an object of one type.
pub struct Listed<'w> {
    item: &'w Value,
    listing: &'w Listing,
    pub entry: &'w ListedType,
    pub rules: Rc<TypeIdentity<'w>>,
    id: String,
    lookup: Option<String>,
    pub global: Option<String>,
    place: Place,
}

fn one(template: Option<&Template>, item: &Value) -> Option<String> {
    filled(template?, item).into_iter().next()
}

/// `None` where the reply is not this listing.
fn items<'w>(listing: &Listing, reply: &'w Value) -> Option<Vec<&'w Value>> {
    let found = |from, selector: &str| select(("", from), selector);
    let outermost = match listing.items.as_deref().and_then(|items| items.split('.').next()) {
        Some(name) if reply.elements().is_empty() => found(reply, name).first()?.1,
        Some(_) => return None,
        None => reply,
    };
    let items = spread(found(reply, listing.items.as_deref().unwrap_or("$value")));
    let items: Vec<&Value> = items.into_iter().map(|(_, item)| item).collect();
    let fits = match items.first() {
        Some(first) => listing.has.iter().all(|mark| !found(first, mark).is_empty()),
        None => listing.items.is_some() && outermost.is_empty(),
    };
    fits.then_some(items)
}

fn any_holds(conditions: &Conditions, item: &Value) -> bool {
    conditions.iter().any(|(selector, patterns)| {
        texts_at(item, selector)
            .iter()
            .any(|text| patterns.iter().any(|pattern| wildcard_match(pattern, text)))
    })
}

impl<'w> Reading<'w> {
    /// `is_used` says whether the states hold objects of a pack, which then comes first.
    pub fn of(
        reply: &'w SavedReply,
        knowledge: &'w Knowledge,
        is_used: impl Fn(&Pack) -> bool,
    ) -> Option<Self> {
        let ReplyContent::Data(value) = &reply.content else { return None };
        let fitting =
            knowledge.listings().filter_map(|(pack, listing)| Some((pack, listing, items(listing, value)?)));
        let mut fitting: Vec<_> = fitting.collect();
        // The first that fits says which command printed it.
        let command = fitting.first().map(|(_, listing, _)| &listing.command);
        fitting.retain(|(_, listing, _)| Some(&listing.command) == command);
        fitting.sort_by_key(|(pack, ..)| !is_used(pack));
        let entry = |listed: &'w ListedType| Entry {
            listed,
            when: listed.when.as_deref().map(str::to_ascii_lowercase),
            rules: Rc::new(knowledge.identity_of(&listed.type_name)),
        };
        let listings = fitting
            .iter()
            .map(|(_, listing, _)| (*listing, listing.types.iter().map(entry).collect()))
            .collect();
        // A bare `[]` is the listing of nothing, whichever command printed it.
        let is_bare = *value == Value::List(Vec::new());
        let items = fitting.into_iter().next().map(|(.., items)| items).or(is_bare.then(Vec::new))?;
        let has_more = value.elements().is_empty() && !texts_at(value, NEXT_PAGE).is_empty();
        Some(Self { listings, items, has_more, place: reply.input.whole() })
    }

    /// The type of a listing of one type.
    pub fn only_type(&self) -> impl Iterator<Item = &'w str> {
        let first = self.listings.first().filter(|(listing, _)| listing.by.is_none());
        first.map(|(listing, _)| listing.types[0].type_name.as_str()).into_iter()
    }

    /// The item as each provider would manage it.
    pub fn views(&self, item: &'w Value) -> Vec<Listed<'w>> {
        let view = |(listing, entries): &(&'w Listing, Vec<Entry<'w>>)| {
            let by = one(listing.by.as_ref(), item).unwrap_or_default().to_ascii_lowercase();
            let fits = |entry: &&Entry| entry.when.as_ref().is_none_or(|when| wildcard_match(when, &by));
            let Entry { listed: entry, rules, .. } = entries.iter().find(fits)?;
            let (id, lookup) = match one(Some(&entry.id), item) {
                Some(id) => (id, None),
                None => (one(listing.name.as_ref(), item)?, Some(one(entry.lookup.as_ref(), item)?)),
            };
            let global = one(listing.global.as_ref(), item).map(|name| spelling(rules, &name).into_owned());
            Some(Listed {
                item,
                listing,
                entry,
                rules: Rc::clone(rules),
                id,
                lookup,
                global,
                place: self.place,
            })
        };
        self.listings.iter().filter_map(view).collect()
    }

    /// What to call an item that has no view. `None` for one that nobody would manage.
    pub fn unknown_kind(&self, item: &Value) -> Option<String> {
        let (listing, _) = self.listings.first().filter(|(listing, _)| !any_holds(&listing.unless, item))?;
        let kind = one(listing.kind.as_ref().or(listing.by.as_ref()), item);
        Some(kind.unwrap_or_else(|| format!("entries of `{}` with no id", listing.command)))
    }
}

impl<'w> Listed<'w> {
    fn spelled(&self, template: &Template) -> Vec<String> {
        filled(template, self.item).iter().map(|id| spelling(&self.rules, id).into_owned()).collect()
    }

    pub fn key(&self) -> String {
        spelling(&self.rules, &self.id).into_owned()
    }

    /// Whether a namesake with this global name can be the same object.
    pub fn may_be(&self, global: Option<&str>) -> bool {
        self.global.as_deref().zip(global).is_none_or(|(own, other)| own == other)
    }

    /// Each attribute that a state may know it by, with its value.
    pub fn stored_as(&self) -> Vec<(&'w str, String)> {
        if self.entry.held_by.is_empty() {
            return vec![("id", self.key())];
        }
        let each = self.entry.held_by.iter();
        each.flat_map(|(name, template)| {
            self.spelled(template).into_iter().map(move |value| (name.as_str(), value))
        })
        .collect()
    }

    pub fn is_left_out(&self) -> bool {
        any_holds(&self.listing.unless, self.item) || any_holds(&self.entry.unless, self.item)
    }

    pub fn parts(&self) -> impl Iterator<Item = String> {
        self.entry.parts.iter().flat_map(|template| self.spelled(template))
    }

    /// `parents` are the ids of all that is held or listed.
    pub fn comes_with_another(&self, parts: &Set<String>, parents: &Set<String>) -> bool {
        let is_among = |template: &Option<Template>, ids: &Set<String>| {
            template.iter().flat_map(|template| self.spelled(template)).any(|id| ids.contains(&id))
        };
        parts.contains(&self.key())
            || is_among(&self.entry.as_part, parts)
            || is_among(&self.entry.part_of, parents)
    }

    /// From a map, or from a list of keys and values.
    pub fn tags(&self) -> BTreeMap<String, String> {
        let mut tags = BTreeMap::new();
        for (_, all) in select(("", self.item), TAGS) {
            let of_map = all.members().filter_map(|(key, value)| Some((key, value.scalar_text()?)));
            let of_list = all.elements().iter().filter_map(|tag| {
                Some((texts_at(tag, "Key").pop()?, texts_at(tag, "Value").pop().unwrap_or_default()))
            });
            tags.extend(of_map.chain(of_list).map(|(key, value)| (key.to_owned(), value.to_owned())));
        }
        tags
    }

    pub fn unmanaged(self, tags: BTreeMap<String, String>) -> Unmanaged {
        Unmanaged {
            type_name: self.entry.type_name.clone(),
            name: tags.get("Name").cloned().or_else(|| one(self.listing.name.as_ref(), self.item)),
            id: self.id,
            lookup: self.lookup,
            tags,
            place: self.place,
            command: self.listing.command.clone(),
            caveat: self.entry.caveat.clone(),
        }
    }
}
