//! Applies a pack's mapping: from an object in a reply to a value in the shape of the state.

use std::collections::BTreeMap;

use super::select::{Found, select, spread};
use super::values::{number, pairs_as_map, same, text, texts, typed_like};
use crate::knowledge::api::{ApiMapping, Blocks, Conversion, Field, Unit};
use crate::model::{AttrPath, Members, Step, Value};

#[derive(Clone, Copy)]
pub struct Projection<'a> {
    pub mapping: &'a ApiMapping,
    /// It gives the order of blocks, and the types of scalars.
    pub state: &'a Value,
    /// Leave out what the mapping marks as `uncompared`.
    pub only_compared: bool,
}

impl Projection<'_> {
    pub fn of(self, node: &Value) -> Value {
        let mut result = self.attributes(&self.mapping.attributes, ("", node));
        for blocks in &self.mapping.blocks {
            let Ok(path) = blocks.to.parse() else { continue };
            let elements = self.in_state_order(blocks, self.elements(blocks, node), self.state.at(&path));
            put(&mut result, path.steps(), Value::List(elements));
        }
        retype(&mut result, self.state);
        result
    }

    fn attributes(self, fields: &BTreeMap<String, Field>, from: Found) -> Value {
        let mut result = Value::Object(Members::default());
        for (path, field) in fields {
            if let (Ok(path), Some(value)) = (path.parse::<AttrPath>(), self.field(field, from)) {
                put(&mut result, path.steps(), value);
            }
        }
        result
    }

    fn field(self, field: &Field, from: Found) -> Option<Value> {
        let name = Value::string(from.0);
        let found =
            if field.selector() == "$name" { vec![("", &name)] } else { select(from, field.selector()) };
        match field.conversion() {
            Some(conversion) if conversion.uncompared && self.only_compared => None,
            Some(conversion) => convert(conversion, found),
            None => found.first().map(|(_, value)| as_attribute(value)),
        }
    }

    fn elements(self, blocks: &Blocks, node: &Value) -> Vec<Value> {
        let is_left_out = |value: &Value| {
            blocks
                .unless
                .as_ref()
                .is_some_and(|unless| texts(value).iter().any(|text| unless.find(text).is_some()))
        };
        let found =
            spread(select(("", node), &blocks.from)).into_iter().filter(|(_, value)| !is_left_out(value));
        let element = |found| match &blocks.value {
            Some(field) => self.field(field, found).unwrap_or_default(),
            None => self.attributes(&blocks.attributes, found),
        };
        found.map(element).collect()
    }

    /// Each element at the index of the state's element with its key, null where the API has none
    /// for it, and then the elements that the state lacks.
    fn in_state_order(self, blocks: &Blocks, mut elements: Vec<Value>, state: &Value) -> Vec<Value> {
        let Some(key) = blocks.key.as_ref().filter(|_| !self.state.is_null()) else { return elements };
        let key_of = |element: &'_ Value| element.member(key).and_then(text).map(str::to_owned);
        let mut ordered = Vec::new();
        for stored in state.elements().iter().map(key_of) {
            let is_it =
                |element: &Value| stored.as_ref().zip(key_of(element)).is_some_and(|(a, b)| same(a, &b));
            ordered.push(elements.iter().position(is_it).map(|at| elements.remove(at)).unwrap_or_default());
        }
        // A guest also reports devices of its own, so there only the key pairs anything.
        if self.mapping.observed {
            return ordered;
        }
        if ordered.iter().filter(|slot| slot.is_null()).count() == elements.len() {
            let free = ordered.iter_mut().filter(|slot| slot.is_null());
            free.zip(elements.drain(..)).for_each(|(slot, element)| *slot = element);
        }
        ordered.extend(elements);
        ordered
    }
}

fn as_attribute(value: &Value) -> Value {
    let element_text = || text(value).filter(|_| value.scalar_text().is_none()).map(Value::string);
    pairs_as_map(value).or_else(element_text).unwrap_or_else(|| value.clone())
}

fn convert(conversion: &Conversion, found: Vec<Found>) -> Option<Value> {
    let is_list = conversion.list || (conversion.split.is_some() && !found.is_empty());
    let mut results = Vec::new();
    for (_, value) in spread(found) {
        let Some(whole) = text(value) else { continue };
        let Some(chosen) = conversion.option.as_ref().map_or(Some(whole), |names| option(whole, names))
        else {
            continue;
        };
        let separators = conversion.split.as_deref().unwrap_or_default();
        let parts = chosen.split(|c| separators.contains(c)).filter(|part| !part.is_empty());
        results.extend(parts.filter_map(|part| {
            let part = conversion.pattern.as_ref().map_or(Some(part), |pattern| pattern.find(part))?;
            let part = conversion.values.get(part).map_or(part, String::as_str);
            match conversion.unit {
                Some(unit) => size(part, value.member("unit").and_then(text), unit),
                None => Some(Value::string(part)),
            }
        }));
    }
    if is_list { Some(Value::List(results)) } else { results.into_iter().next() }
}

fn option<'t>(list: &'t str, names: &str) -> Option<&'t str> {
    names.split('|').find_map(|wanted| match wanted {
        "" => list.split(',').next().filter(|first| !first.contains('=')),
        _ => list.split(',').find_map(|item| item.strip_prefix(wanted)?.strip_prefix('=')),
    })
}

/// `50G`, or a number with the unit beside it, in `unit`. A number with no unit is in bytes.
fn size(text: &str, unit_beside: Option<&str>, unit: Unit) -> Option<Value> {
    let (amount, suffix) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let given = if suffix.is_empty() { unit_beside.unwrap_or("b") } else { suffix }.to_ascii_lowercase();
    let power = i32::try_from("bkmgt".find(given.chars().next()?)?).ok()?;
    let base: f64 = if given.len() == 2 && given.ends_with('b') { 1000.0 } else { 1024.0 };
    let converted = number(amount.trim())? * base.powi(power) / 1024_f64.powi(unit as i32);
    Some(Value::Number(converted.floor().to_string()))
}

/// Sets the value at a path, and makes what leads to it. An index can only be the next or an earlier one.
pub fn put(target: &mut Value, steps: &[Step], value: Value) {
    let Some((step, rest)) = steps.split_first() else { return *target = value };
    if target.is_null() {
        *target =
            if step.name().is_some() { Value::Object(Members::default()) } else { Value::List(Vec::new()) };
    }
    match (target, step) {
        (Value::List(elements), Step::Index(index)) => {
            if *index == elements.len() {
                elements.push(Value::Null);
            }
            if let Some(element) = elements.get_mut(*index) {
                put(element, rest, value);
            }
        }
        (Value::Object(members), Step::Attr(name) | Step::Key(name)) => {
            put(members.entry(name), rest, value);
        }
        _ => {}
    }
}

/// Gives each scalar the type that it has in `model`.
pub fn retype(value: &mut Value, model: &Value) {
    match value {
        Value::List(elements) => {
            let model = model.elements().first().unwrap_or(&Value::Null);
            elements.iter_mut().for_each(|element| retype(element, model));
        }
        Value::Object(members) => {
            for (name, member) in members.iter_mut() {
                retype(member, model.member(name).unwrap_or(&Value::Null));
            }
        }
        _ => {
            if let (Some(text), Some(_)) = (value.scalar_text(), model.scalar_text()) {
                *value = typed_like(model, text);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_in_every_spelling() {
        let gibibytes = |text, beside| size(text, beside, Unit::GiB).unwrap();
        for (text, beside) in
            [("2T", None), ("2048G", None), ("2097152", Some("MiB")), ("2199023255552", None)]
        {
            assert_eq!(gibibytes(text, beside), Value::Number("2048".into()), "{text}");
        }
        assert_eq!(gibibytes("100", Some("GB")), Value::Number("93".into()));
    }

    #[test]
    fn blocks_pair_by_key_and_take_the_types_of_the_state() {
        let mapping = "types = ['t']\nhas = ['a']\nsource = 's'\n[[blocks]]\nto = 'd'\nfrom = 'bus#'\nkey = 'slot'\n\
            unless = 'cdrom'\nattributes = { slot = '$name', ssd = { option = 'ssd' } }";
        let mapping: ApiMapping = toml::from_str(mapping).unwrap();
        let json = |text| Value::from_json(text).unwrap();
        let state = json(r#"{"d":[{"slot":"bus2","ssd":false}]}"#);
        let reply = json(r#"{"bus0":"v,ssd=0","bus1":"media=cdrom","bus2":"w,ssd=1","bushw":"x"}"#);
        let projected = Projection { mapping: &mapping, state: &state, only_compared: true }.of(&reply);
        assert_eq!(projected, json(r#"{"d":[{"slot":"bus2","ssd":true},{"slot":"bus0","ssd":false}]}"#));
    }
}
