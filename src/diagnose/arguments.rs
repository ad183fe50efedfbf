//! What is known of a type's arguments: which can be set, which are blocks, and which force replacement.

use super::Given;
use crate::knowledge::FactKind;
use crate::model::schema::{Field, Shape};
use crate::model::{Address, AttrPath, Value};

impl Given<'_> {
    /// Only the provider sets it.
    pub fn is_read_only(&self, address: &Address, path: &AttrPath) -> bool {
        self.field(address, path).is_some_and(Field::is_read_only)
    }

    /// It is known to be something that a configuration can set.
    pub fn is_argument(&self, address: &Address, path: &AttrPath) -> bool {
        self.field(address, path).is_some_and(|field| !field.is_read_only())
    }

    pub fn is_unordered(&self, address: &Address, path: &AttrPath) -> bool {
        self.field(address, path).is_some_and(|field| field.shape == Shape::Set)
            || self.fact(address, FactKind::Unordered, path).is_some()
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
        let written = block.members().filter_map(|(name, value)| {
            let (path, like) = (path.child(name), like.and_then(|like| like.member(name)));
            let is_computed = self.is_read_only(address, &path)
                || (!self.is_argument(address, &path) && (like == Some(&Value::Unknown) || name == "id"));
            let has_other_default = like.is_some_and(|like| !like.is_zero() && *like != Value::Unknown);
            let is_needed = !value.is_zero()
                || has_other_default
                || self.field(address, &path).is_some_and(|field| field.required);
            (!is_computed && !value.is_empty() && is_needed)
                .then(|| (name.to_owned(), self.as_written(address, &path, value)))
        });
        Value::Object(written.collect())
    }
}
