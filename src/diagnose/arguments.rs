//! What is known of a type's arguments. A given schema outranks the embedded tables.

use std::sync::Arc;

use super::Given;
use crate::knowledge::FactKind;
use crate::knowledge::tables::{self, Argument, Table};
use crate::model::finding::Effect;
use crate::model::schema::{Field, Shape};
use crate::model::{Address, AttrPath, Value};

impl Given<'_> {
    /// The table of any version of the provider, which is only a hint for another major version.
    pub fn any_table(&self, address: &Address) -> Option<Arc<Table>> {
        tables::of(address.type_name(), self.workspace.provider(address)).filter(|_| address.is_managed())
    }

    pub fn table(&self, address: &Address) -> Option<Arc<Table>> {
        self.any_table(address).filter(|table| table.is_of(self.workspace.provider_version(address)))
    }

    fn asks(
        &self,
        address: &Address,
        path: &AttrPath,
        of_field: fn(&Field) -> bool,
        of_argument: fn(&Argument) -> bool,
    ) -> Option<bool> {
        self.field(address, path).map(of_field).or_else(|| self.table(address)?.at(path).map(of_argument))
    }

    /// Only the provider sets it.
    pub fn is_read_only(&self, address: &Address, path: &AttrPath) -> bool {
        self.asks(address, path, Field::is_read_only, |argument| argument.is_output) == Some(true)
    }

    /// It is known to be something that a configuration can set.
    pub fn is_argument(&self, address: &Address, path: &AttrPath) -> bool {
        self.asks(address, path, Field::is_read_only, |argument| argument.is_output) == Some(false)
    }

    pub fn is_required(&self, address: &Address, path: &AttrPath) -> bool {
        self.asks(address, path, |field| field.required, |argument| argument.is_required) == Some(true)
    }

    pub fn is_write_only(&self, address: &Address, path: &AttrPath) -> bool {
        path.last_name().ends_with("_wo")
            || self.asks(address, path, |field| field.write_only, |argument| argument.is_write_only)
                == Some(true)
    }

    pub fn shape(&self, address: &Address, path: &AttrPath) -> Option<Shape> {
        self.field(address, path).map(|field| field.shape).or_else(|| self.table(address)?.at(path)?.nesting)
    }

    pub fn is_unordered(&self, address: &Address, path: &AttrPath) -> bool {
        self.shape(address, path) == Some(Shape::Set)
            || self.fact(address, FactKind::Unordered, path).is_some()
    }

    /// Whether a pack or the table says that a change of it always replaces the object.
    pub fn forces_replacement(&self, address: &Address, path: &AttrPath) -> bool {
        self.fact(address, FactKind::ForcesReplacement, path).is_some()
            || self
                .table(address)
                .is_some_and(|table| table.at(path).is_some_and(|argument| argument.forces == Some(true)))
    }

    /// The same, by the table of any version, for a plan that replaces an object and does not say why.
    pub fn may_force_replacement(&self, address: &Address, path: &AttrPath) -> bool {
        self.forces_replacement(address, path)
            || self
                .any_table(address)
                .is_some_and(|table| table.at(path).is_some_and(|argument| argument.forces == Some(true)))
    }

    /// What a difference at `path` will do, where no plan shows it. `block` is one that comes or goes.
    pub fn foreseen_effect(&self, address: &Address, path: &AttrPath, block: Option<&Value>) -> Effect {
        let table = self.table(address);
        let Some((table, argument)) = table.as_ref().and_then(|table| Some((table, table.at(path)?))) else {
            return if self.forces_replacement(address, path) { Effect::Replace } else { Effect::Unknown };
        };
        let mut forces = argument.forces;
        if let Some(block) = block.filter(|_| argument.nesting.is_some() && forces == Some(false)) {
            block.for_each_leaf(&mut |inner, leaf| {
                let member = table.at(&AttrPath([path.steps(), inner.steps()].concat()));
                forces = forces
                    .filter(|_| leaf.is_zero() || member.is_none_or(|member| member.forces == Some(false)));
            });
        }
        match forces {
            _ if argument.may_suppress => Effect::Unknown,
            _ if self.forces_replacement(address, path) => Effect::Replace,
            Some(false) => Effect::Update,
            _ => Effect::Unknown,
        }
    }

    /// Whether an import is known to leave `path` empty, or to fill it with a guess.
    pub fn is_unreadable(&self, address: &Address, path: &AttrPath, stored: &Value) -> bool {
        let fact = |kind| self.fact(address, kind, path);
        let is_blank = stored.is_zero() || *stored == Value::Withheld;
        fact(FactKind::Guessed).is_some_and(|fact| fact.admits(stored))
            || (is_blank && fact(FactKind::Unreadable).or(fact(FactKind::Dropped)).is_some())
            || (stored.is_null() && self.known(address).import_hint(path).is_some())
    }

    /// Without a schema, a list of objects is taken for blocks, as it nearly always is.
    pub fn is_block_type(&self, address: &Address, path: &AttrPath, value: &Value) -> bool {
        let has_objects = matches!(value.elements().first(), Some(Value::Object(_)));
        self.field(address, path).map_or(has_objects, |field| field.is_block)
    }

    /// A stored value as one would write it: blocks lose what the provider fills in.
    pub fn as_written(&self, address: &Address, path: &AttrPath, value: &Value) -> Value {
        match value {
            Value::List(blocks) => Value::List(
                blocks
                    .iter()
                    .map(|block| self.block_as_written(address, &path.element(0), block, None))
                    .collect(),
            ),
            Value::Object(_) if self.is_block_type(address, path, value) => {
                self.block_as_written(address, path, value, None)
            }
            other => other.clone(),
        }
    }

    /// `like` is a planned block of the same type, which shows what the provider fills in.
    pub fn block_as_written(
        &self,
        address: &Address,
        path: &AttrPath,
        block: &Value,
        like: Option<&Value>,
    ) -> Value {
        if !matches!(block, Value::Object(_)) {
            return block.clone();
        }
        let table = self.table(address);
        let written = block.members().filter_map(|(name, value)| {
            let (path, like) = (path.child(name), like.and_then(|like| like.member(name)));
            let is_computed = self.is_read_only(address, &path)
                || (!self.is_argument(address, &path) && (like == Some(&Value::Unknown) || name == "id"));
            let default = table
                .as_ref()
                .and_then(|table| table.at(&path))
                .map_or(like, |argument| argument.default.as_ref());
            let has_other_default =
                default.is_some_and(|default| !default.is_zero() && *default != Value::Unknown);
            let is_needed = !value.is_zero() || has_other_default || self.is_required(address, &path);
            (!is_computed && !value.is_empty() && is_needed)
                .then(|| (name.to_owned(), self.as_written(address, &path, value)))
        });
        Value::Object(written.collect())
    }
}
