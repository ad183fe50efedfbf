//! Provider schemas: which attributes exist, and how each may be set.

use std::collections::BTreeMap;

use super::Map;
use super::address::{Address, Mode};
use super::path::AttrPath;

#[derive(Debug, Default)]
pub struct Schemas {
    pub resources: Map<String, Field>,
    pub data_sources: Map<String, Field>,
    /// The arguments of each `provider` block, by the provider's short name.
    pub providers: Map<String, Field>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Shape {
    #[default]
    Single,
    List,
    Set,
    Map,
}

/// An attribute, a nested block, or a whole resource type.
#[derive(Debug, Default)]
pub struct Field {
    pub shape: Shape,
    pub is_block: bool,
    pub required: bool,
    pub optional: bool,
    pub computed: bool,
    pub sensitive: bool,
    pub write_only: bool,
    pub fields: BTreeMap<String, Field>,
}

impl Schemas {
    pub fn of(&self, address: &Address) -> Option<&Field> {
        let types = if address.mode() == Mode::Data { &self.data_sources } else { &self.resources };
        types.get(address.type_name())
    }

    pub fn extend(&mut self, other: Schemas) {
        self.resources.extend(other.resources);
        self.data_sources.extend(other.data_sources);
        self.providers.extend(other.providers);
    }
}

impl Field {
    /// The field that `path` lies in. A key of a map belongs to the map's field.
    pub fn at(&self, path: &AttrPath) -> Option<&Field> {
        let mut field = self;
        let mut names = path.names();
        while let Some(name) = names.next() {
            field = field.fields.get(name)?;
            if field.fields.is_empty() {
                break;
            }
            if field.shape == Shape::Map {
                names.next();
            }
        }
        Some(field)
    }

    /// Only the provider sets it.
    pub fn is_read_only(&self) -> bool {
        self.computed && !self.optional && !self.required
    }
}
