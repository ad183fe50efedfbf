//! Whether the API had a value for an attribute.

use super::names::{self, words};
use super::project::{Projection, retype};
use super::values::{has_substance, is_distinctive, is_mask, names_the_same, text, texts};
use super::{ApiView, Reading};
use crate::model::{Address, AttrPath, Step, Value};

/// Words that too many names have for two names to be related by them.
const COMMON_WORDS: [&str; 6] = ["id", "ids", "name", "type", "arn", "uuid"];

pub enum Answer<'v, 'a> {
    Had(Value, &'v Reading<'a>),
    /// The reading has the place for it, and nothing of substance there.
    Empty(&'v Reading<'a>),
    /// A whole description of the object has no place for it.
    Absent(&'v Reading<'a>),
    Unknown,
}

impl<'a> ApiView<'a> {
    /// What the latest reading that speaks of `path` says. `wanted` is what the configuration asks
    /// for there, or [`Value::Unknown`]. Without a pack, a like name counts only with a like value.
    pub fn answer(&self, address: &Address, path: &AttrPath, wanted: &Value) -> Answer<'_, 'a> {
        let readings = self.readings(address);
        for reading in readings {
            match reading.value_at(path, wanted) {
                Some(mut value) if has_substance(&value) => {
                    retype(&mut value, wanted);
                    return Answer::Had(value, reading);
                }
                Some(value) if texts(&value).iter().any(|text| !text.is_empty() && is_mask(text)) => {
                    return Answer::Unknown;
                }
                Some(_) if reading.whole || !reading.verbatim => return Answer::Empty(reading),
                _ => {}
            }
        }
        let complete = readings.iter().find(|reading| reading.whole && reading.tie.full);
        match complete {
            Some(reading) if !readings.iter().any(|reading| reading.may_hold(path, wanted)) => {
                Answer::Absent(reading)
            }
            _ => Answer::Unknown,
        }
    }
}

impl Reading<'_> {
    fn value_at(&self, path: &AttrPath, wanted: &Value) -> Option<Value> {
        match self.tie.mapping {
            Some(mapping) if mapping.covers(path.first_name()) => {
                let projected =
                    Projection { mapping, state: self.state, only_compared: false }.of(&self.tie.node);
                let value = projected.get(path).cloned().or_else(|| in_empty_list(&projected, path))?;
                // An API that says `0` for a setting that is off has not lost a setting that is on.
                let is_off = value.is_zero() && wanted.scalar_text().is_some() && !wanted.is_zero();
                Some(if is_off { Value::Null } else { value })
            }
            Some(mapping) if !mapping.by_name => None,
            _ => self.by_name(path, wanted).or_else(|| self.by_value(path, wanted)),
        }
    }

    fn by_name(&self, path: &AttrPath, wanted: &Value) -> Option<Value> {
        // The API's order of several things need not be the state's, unless this is the state's own shape.
        let by_position = |(depth, step): (usize, &Step)| {
            let several = |list: Value| list.elements().len() > 1;
            step.name().is_none() && names::find(&self.tie.node, &path.prefix(depth)).is_some_and(several)
        };
        let is_known = texts(wanted).iter().any(|text| !text.is_empty());
        if !is_known && self.tie.full && path.steps().iter().enumerate().any(by_position) {
            return None;
        }
        let value = names::find(&self.tie.node, path)?;
        let fits = if is_known { agrees(wanted, &value) } else { same_shape(self.state.at(path), &value) };
        (fits || !has_substance(&value)).then_some(value)
    }

    /// The wanted value itself, under a name that has a word in common with the attribute's.
    fn by_value(&self, path: &AttrPath, wanted: &Value) -> Option<Value> {
        let wanted_text = wanted.as_str().filter(|text| is_distinctive(text))?;
        let mut own_words = words(path.last_name());
        own_words.retain(|word| !COMMON_WORDS.contains(&word.as_str()));
        // A value that the state has elsewhere is in the reply on that attribute's account.
        let mut found = false;
        if !own_words.is_empty() && !texts(self.state).contains(&wanted_text) {
            self.tie.node.for_each_leaf(&mut |at, leaf| {
                let is_related = || words(at.last_name()).iter().any(|word| own_words.contains(word));
                found |= leaf.as_str() == Some(wanted_text) && is_related();
            });
        }
        found.then(|| wanted.clone())
    }

    /// Whether anything in it might be the attribute, under a name or in a spelling that is not known.
    fn may_hold(&self, path: &AttrPath, wanted: &Value) -> bool {
        if self.tie.mapping.is_some_and(|mapping| !mapping.by_name) && !self.tie.full {
            return false;
        }
        let has_name = self.tie.mapping.is_none_or(|mapping| mapping.by_name)
            && names::find(&self.tie.node, path).is_some();
        let held = texts(&self.tie.node);
        let is_telling = |text: &&str| text.len() >= 6 && !texts(self.state).contains(text);
        has_name || texts(wanted).into_iter().filter(is_telling).any(|wanted| held.contains(&wanted))
    }
}

/// Null, where `path` leads into a list that is there and has no elements.
fn in_empty_list(projected: &Value, path: &AttrPath) -> Option<Value> {
    let is_empty_list = |depth| projected.get(&path.prefix(depth)) == Some(&Value::List(Vec::new()));
    (1..path.len()).any(is_empty_list).then_some(Value::Null)
}

/// Whether the API's value is the wanted one or, for a block or a list, has some of it.
fn agrees(wanted: &Value, value: &Value) -> bool {
    if let Some(wanted) = wanted.scalar_text() {
        return text(value).is_some_and(|value| names_the_same(wanted, value));
    }
    let held = texts(value);
    let mut telling =
        texts(wanted).into_iter().filter(|text| !matches!(*text, "" | "0" | "1" | "true" | "false"));
    text(value).is_none() && telling.any(|wanted| held.iter().any(|value| names_the_same(wanted, value)))
}

fn same_shape(stored: &Value, value: &Value) -> bool {
    stored.is_null() || stored.scalar_text().is_some() == text(value).is_some()
}
