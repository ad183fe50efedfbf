//! Where the API's description of an object differs from the state.
//!
//! A value that only one side has is no difference: providers leave out much of what an API says,
//! and work out much that it does not.

use super::names::{counterpart, words};
use super::project::{Projection, retype};
use super::values::{is_mask, names_the_same, number, pairs_as_map, text, texts, truth, typed_like};
use super::{ApiView, Reading};
use crate::knowledge::api::ApiMapping;
use crate::model::{Address, AttrPath, Value};

/// Names that end in one of these hold what changes by itself, or mean something else in each API.
const UNSETTLED: [&str; 19] = [
    "status",
    "state",
    "etag",
    "fingerprint",
    "at",
    "time",
    "timestamp",
    "date",
    "created",
    "updated",
    "modified",
    "revision",
    "generation",
    "serial",
    "progress",
    "token",
    "password",
    "secret",
    "hash",
];
const AMBIGUOUS: [&str; 6] = ["id", "type", "kind", "version", "source", "url"];

/// Names that end in one of these hold the user's own keys, so that a new key is a change.
const FREE_MAPS: [&str; 4] = ["tags", "labels", "metadata", "annotations"];

pub struct Difference<'v, 'a> {
    pub path: AttrPath,
    pub state: Value,
    pub api: Value,
    pub reading: &'v Reading<'a>,
    /// A pack says that the two are the same thing. Otherwise only their names do.
    pub mapped: bool,
}

impl<'a> ApiView<'a> {
    /// What the last trustworthy description in each input says otherwise than the state.
    pub fn differences(&self, address: &Address) -> Vec<Difference<'_, 'a>> {
        let mut found: Vec<Difference> = Vec::new();
        let mut inputs = Vec::new();
        let mut readings: Vec<&Reading> = self.readings(address).iter().collect();
        readings.retain(|reading| reading.verbatim && reading.tie.sure && reading.tie.full);
        readings.sort_by_key(|reading| reading.tie.mapping.is_none());
        for reading in readings {
            if !inputs.contains(&reading.place.input) {
                inputs.push(reading.place.input);
                let mut new = Comparer::run(reading);
                new.retain(|new| !found.iter().any(|old| old.path.overlaps(&new.path)));
                found.extend(new);
            }
        }
        found.sort_by(|left, right| left.path.cmp(&right.path));
        found
    }
}

struct Comparer<'v, 'a> {
    reading: &'v Reading<'a>,
    /// The mapping that made the API's side, while that side is being compared.
    mapping: Option<&'a ApiMapping>,
    found: Vec<Difference<'v, 'a>>,
}

impl<'v, 'a> Comparer<'v, 'a> {
    fn run(reading: &'v Reading<'a>) -> Vec<Difference<'v, 'a>> {
        let (state, node, mapping) = (reading.state, &reading.tie.node, reading.tie.mapping);
        let mut comparer = Self { reading, mapping, found: Vec::new() };
        if let Some(mapping) = mapping {
            let projected = Projection { mapping, state, only_compared: true }.of(node);
            comparer.members(&AttrPath::default(), state, &projected);
        }
        comparer.mapping = None;
        for (name, stored) in state.members() {
            if mapping.is_none_or(|mapping| mapping.by_name && !mapping.covers(name))
                && let Some(value) = counterpart(node, name)
            {
                comparer.compare(&AttrPath::attr(name), stored, value);
            }
        }
        comparer.found
    }

    fn note(&mut self, path: &AttrPath, state: &Value, api: Value) {
        let (reading, mapped) = (self.reading, self.mapping.is_some());
        self.found.push(Difference { path: path.clone(), state: state.clone(), api, reading, mapped });
    }

    fn compare(&mut self, path: &AttrPath, stored: &Value, value: &Value) {
        let last_word = words(path.last_name()).pop().unwrap_or_default();
        let pairs = pairs_as_map(value);
        match (stored, pairs.as_ref().unwrap_or(value)) {
            (Value::Object(_) | Value::Null, map @ Value::Object(_))
                if FREE_MAPS.contains(&last_word.as_str()) =>
            {
                // A null may be a map that the provider never reads, unless a pack maps it.
                if !stored.is_null() || self.mapping.is_some() {
                    self.free_map(path, stored, map);
                }
            }
            (Value::Object(_), object @ Value::Object(_)) => self.members(path, stored, object),
            (Value::List(stored), Value::List(elements)) => self.lists(path, stored, elements),
            (Value::List(stored), Value::Object(_)) if stored.len() == 1 => {
                self.members(&path.element(0), &stored[0], value);
            }
            _ => {
                let Some((ours, theirs)) = stored.scalar_text().zip(text(value)) else { return };
                let is_unsettled =
                    UNSETTLED.contains(&last_word.as_str()) || AMBIGUOUS.contains(&path.last_name());
                let is_comparable = self.mapping.is_some() || (!is_unsettled && alike(stored, ours, theirs));
                if is_comparable && !is_mask(ours) && !is_mask(theirs) && !equivalent(ours, theirs) {
                    self.note(path, stored, typed_like(stored, theirs));
                }
            }
        }
    }

    fn members(&mut self, path: &AttrPath, stored: &Value, object: &Value) {
        for (name, stored) in stored.members() {
            let value = if self.mapping.is_some() { object.member(name) } else { counterpart(object, name) };
            if let Some(value) = value {
                self.compare(&path.child(name), stored, value);
            }
        }
    }

    fn free_map(&mut self, path: &AttrPath, stored: &Value, map: &Value) {
        for (key, value) in map.members() {
            let Some(theirs) = value.scalar_text() else { continue };
            let differs = match stored.member(key) {
                Some(ours) => ours.scalar_text().is_some_and(|ours| ours != theirs),
                None => !self.is_not_the_users(key, value),
            };
            if differs {
                self.note(
                    &path.child(key),
                    stored.member(key).unwrap_or(&Value::Null),
                    Value::string(theirs),
                );
            }
        }
        for (key, ours) in stored.members().filter(|(key, _)| self.reading.whole && map.member(key).is_none())
        {
            self.note(&path.child(key), ours, Value::Null);
        }
    }

    /// A key that the platform sets, or that the state keeps in another map, as with a provider's defaults.
    fn is_not_the_users(&self, key: &str, value: &Value) -> bool {
        key.contains([':', '/'])
            || self.reading.state.members().any(|(_, map)| map.member(key) == Some(value))
    }

    fn lists(&mut self, path: &AttrPath, stored: &[Value], elements: &[Value]) {
        let are_scalars = |list: &[Value]| list.iter().all(|element| element.scalar_text().is_some());
        if are_scalars(stored) && are_scalars(elements) && !elements.is_empty() {
            return self.sets(path, stored, elements);
        }
        let Some(mapping) = self.mapping else {
            // Without a key, only two lists of one block each are sure to pair.
            if let ([stored], [element]) = (stored, elements) {
                self.members(&path.element(0), stored, element);
            }
            return;
        };
        let is_complete = self.reading.whole
            && !stored.is_empty()
            && mapping.blocks.iter().any(|blocks| blocks.complete && blocks.to == path.to_string());
        for index in 0..stored.len().max(elements.len()) {
            match (stored.get(index), elements.get(index).filter(|element| !element.is_null())) {
                (Some(stored), Some(element)) => self.compare(&path.element(index), stored, element),
                (stored, element) if is_complete => {
                    let stored = stored.unwrap_or(&Value::Null);
                    self.note(&path.element(index), stored, element.cloned().unwrap_or_default());
                }
                _ => {}
            }
        }
    }

    /// Lists of scalars, whose order no API promises.
    fn sets(&mut self, path: &AttrPath, stored: &[Value], elements: &[Value]) {
        let (stored, mut api) = (Value::List(stored.into()), Value::List(elements.into()));
        let (ours, theirs) = (texts(&stored), texts(&api));
        // The cost grows with the square of the length, and a list this long is no setting.
        if ours.is_empty() || !self.reading.whole || ours.len().max(theirs.len()) > 500 {
            return;
        }
        let is_in = |list: &[&str], text: &str| list.iter().any(|other| names_the_same(text, other));
        let shared = ours.iter().filter(|text| is_in(&theirs, text)).count();
        let is_same = shared == ours.len() && theirs.iter().all(|text| is_in(&ours, text));
        // With nothing in common, one list may hold names and the other ids.
        if !is_same && (shared > 0 || self.mapping.is_some()) {
            retype(&mut api, &stored);
            self.note(path, &stored, api);
        }
    }
}

fn equivalent(ours: &str, theirs: &str) -> bool {
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    names_the_same(&squeezed(ours), &squeezed(theirs))
}

/// Whether two scalars under one name are the same kind of thing, so that their difference is one
/// of value, and not of unit, encoding or meaning.
fn alike(stored: &Value, ours: &str, theirs: &str) -> bool {
    if matches!(stored, Value::Bool(_)) {
        return truth(theirs).is_some();
    }
    if let (Some(ours), Some(theirs)) = (number(ours), number(theirs)) {
        let ratio = ours.max(theirs) / ours.min(theirs);
        let is_unit = [1000_f64, 1024.0].iter().any(|base| (1..=4).any(|power| ratio == base.powi(power)));
        return ours > 0.0 && theirs >= 0.0 && !is_unit;
    }
    let form = |text: &str| {
        let is_digest = text.len() >= 32 && text.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
        (number(text).is_some(), is_digest, text.contains('/'), text.contains(':'))
    };
    // Documents and scripts are stored encoded, hashed or laid out anew.
    let is_document = |text: &str| text.len() > 256 || text.contains(['{', '\n', '%']) || text.ends_with('=');
    form(ours) == form(theirs) && !is_document(ours) && !is_document(theirs)
}
