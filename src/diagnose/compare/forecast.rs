//! What a provider would plan for an instance, given what is written and what is stored.

use super::says_something;
use crate::compare::{agrees, compatible, pair, spelling};
use crate::diagnose::Context;
use crate::eval::Evaluator;
use crate::knowledge::tables::Table;
use crate::model::config::Resource;
use crate::model::schema::Shape;
use crate::model::{Address, AttrPath, Set, Value};
use std::collections::BTreeSet;

/// Fills in what a provider would, for one instance.
pub struct Forecast<'f, 'w> {
    pub context: &'f Context<'w>,
    pub address: &'f Address,
    pub resource: &'f Resource,
    pub table: Option<&'f Table>,
}

impl Forecast<'_, '_> {
    pub fn block(&self, path: &AttrPath, written: &Value, stored: &Value) -> Value {
        let names: BTreeSet<&str> = written.members().chain(stored.members()).map(|(name, _)| name).collect();
        let member = |name: &str| {
            let [written, stored] = [written, stored].map(|side| side.member(name).unwrap_or(&Value::Null));
            (name.to_owned(), self.value(&path.child(name), written, stored))
        };
        Value::Object(names.into_iter().map(member).collect())
    }

    fn value(&self, path: &AttrPath, written: &Value, stored: &Value) -> Value {
        let argument = self.table.and_then(|table| table.at(path));
        let is_block_run = matches!(written, Value::List(_))
            && !matches!(
                self.resource.block.body.setting(path),
                Some(crate::model::config::Setting::Argument(_))
            );
        let is_unseen = *stored == Value::Withheld
            || is_digest_of(stored, written)
            || self.context.is_write_only(self.address, path);
        match (written, stored) {
            _ if path.first_name() == "timeouts" || self.resource.ignores(path) || is_unseen => {
                stored.clone()
            }
            _ if written.is_null()
                || (written.is_empty() && (is_block_run || written.as_str().is_some())) =>
            {
                match argument {
                    Some(argument) if argument.may_suppress && self.holds_only_defaults(path, stored) => {
                        stored.clone()
                    }
                    Some(argument) if !argument.is_filled_in && !argument.is_output && !stored.is_null() => {
                        let default = argument
                            .default
                            .clone()
                            .filter(|_| written.as_str().is_none())
                            .unwrap_or_default();
                        if compatible(stored, &default) || (default.is_null() && !says_something(stored)) {
                            stored.clone()
                        } else {
                            default
                        }
                    }
                    _ => stored.clone(),
                }
            }
            (Value::List(one), Value::Object(_)) if one.len() == 1 => self.block(path, &one[0], stored),
            (Value::Object(_), Value::List(_)) if !written.is_empty() => {
                self.list(path, std::slice::from_ref(written), stored.elements())
            }
            (Value::List(elements), _)
                if !elements.is_empty() && (says_something(written) || !stored.is_empty()) =>
            {
                self.list(path, elements, stored.elements())
            }
            (Value::Object(_), Value::Object(_))
                if argument.is_some_and(|argument| argument.nesting == Some(Shape::Single))
                    || self.table.is_none() && !is_map_of_strings(stored) =>
            {
                self.block(path, written, stored)
            }
            (Value::Object(_), _) => self.map(path, written, stored),
            _ if written.has_unknown()
                || compatible(stored, written)
                || !says_something(written) && stored.is_empty() =>
            {
                stored.clone()
            }
            _ if spelling(stored, written).is_some_and(|spelling| {
                spelling.is_exact
                    || stored.embedded_json().is_some()
                    || argument.is_some_and(|it| it.may_suppress)
            }) =>
            {
                stored.clone()
            }
            _ => written.clone(),
        }
    }

    /// Whether these are blocks as an empty one would give them. An API returns such a block where none
    /// was asked for, and the provider then takes the two for equal.
    fn holds_only_defaults(&self, path: &AttrPath, stored: &Value) -> bool {
        matches!(stored.elements(), [block @ Value::Object(_)] if self.block(&path.element(0), &Value::Null, block) == *block)
    }

    fn map(&self, path: &AttrPath, written: &Value, stored: &Value) -> Value {
        // The provider adds keys of its own to a map that it computes.
        let keeps_others =
            self.table.and_then(|table| table.at(path)).is_some_and(|argument| argument.is_filled_in);
        let names: BTreeSet<&str> = written.members().chain(stored.members()).map(|(name, _)| name).collect();
        let member = |name: &str| {
            let [wanted, had] = [written, stored].map(|side| side.member(name).unwrap_or(&Value::Null));
            let stays = wanted.has_unknown()
                || compatible(had, wanted)
                || self.resource.ignores(&path.child(name))
                || (keeps_others && wanted.is_null());
            Some((name.to_owned(), if stays { had } else { wanted }.clone()))
                .filter(|(_, value)| !value.is_null())
        };
        Value::Object(names.into_iter().filter_map(member).collect())
    }

    /// In the order in which they are written.
    fn list(&self, path: &AttrPath, written: &[Value], stored: &[Value]) -> Value {
        if written.contains(&Value::Unknown) {
            return Value::List(stored.to_vec());
        }
        let mut seen = Set::default();
        let is_ordered = self.context.shape(self.address, path) == Some(Shape::List);
        let written: Vec<&Value> = written
            .iter()
            .filter(|element| is_ordered || element.has_unknown() || seen.insert(*element))
            .collect();
        let as_stored =
            |element: &&Value| stored.iter().find(|other| agrees(element, other)).unwrap_or(element).clone();
        let partners = pair(stored, &written.iter().map(as_stored).collect::<Vec<_>>());
        let element = |(index, (element, partner)): (usize, (&&Value, Option<usize>))| match partner {
            Some(at) if matches!(element, Value::Object(_)) => {
                self.block(&path.element(index), element, &stored[at])
            }
            Some(at) => self.value(&path.element(index), element, &stored[at]),
            None => (*element).clone(),
        };
        Value::List(written.iter().zip(partners).enumerate().map(element).collect())
    }

    /// Lays the provider's default tags under the resource's own, on both sides.
    pub fn add_provider_defaults(
        &self,
        evaluator: &Evaluator,
        before: &mut Value,
        after: &mut Value,
    ) -> Option<()> {
        let names = self.table?.provider_defaults?;
        let provider = evaluator.config.provider_of(self.address)?;
        let setting = names.setting.split('.').fold(AttrPath::default(), |path, name| path.child(name));
        let crate::model::config::Setting::Argument(argument) = provider.block?.body.setting(&setting)?
        else {
            return None;
        };
        let defaults = evaluator.in_module(provider.module, &argument.value)?.known()?;
        let merged = before
            .member(names.merged)
            .filter(|merged| !merged.is_null() && !self.resource.ignores(&AttrPath::attr(names.merged)))?
            .clone();
        for (name, default) in defaults.members() {
            if after.member(names.argument).is_some_and(|own| own.member(name).is_some()) {
                continue;
            }
            for (side, value) in [(&mut *before, merged.member(name)), (&mut *after, Some(default))] {
                let (Value::Object(object), Some(value)) = (side, value) else { continue };
                let own = object.entry(names.argument);
                *own = Value::Object(
                    own.members().chain([(name, value)]).map(|(name, value)| (name, value.clone())).collect(),
                );
            }
        }
        Some(())
    }
}

fn is_map_of_strings(value: &Value) -> bool {
    value.members().all(|(_, member)| member.as_str().is_some())
}

pub fn is_digest_of(stored: &Value, written: &Value) -> bool {
    let is_digest = |value: &Value| {
        value.as_str().is_some_and(|text| {
            matches!(text.len(), 32 | 40 | 64 | 128) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
        })
    };
    let is_starred =
        stored.as_str().is_some_and(|text| text.len() > 3 && text.bytes().all(|byte| byte == b'*'));
    (is_starred || (is_digest(stored) && !is_digest(written))) && !written.is_empty()
}
