//! Reads `terraform providers schema -json`.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{JsonError, misshapen};
use crate::model::Value;
use crate::model::schema::{Field, Schemas, Shape};

#[derive(Deserialize)]
struct SchemasJson {
    provider_schemas: BTreeMap<String, ProviderJson>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ProviderJson {
    provider: Option<BlockType>,
    resource_schemas: BTreeMap<String, BlockType>,
    data_source_schemas: BTreeMap<String, BlockType>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct BlockType {
    nesting_mode: String,
    min_items: u64,
    block: BlockJson,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct BlockJson {
    /// Only on an attribute's `nested_type`.
    nesting_mode: String,
    attributes: BTreeMap<String, AttributeJson>,
    block_types: BTreeMap<String, BlockType>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct AttributeJson {
    #[serde(rename = "type")]
    value_type: Value,
    nested_type: Option<BlockJson>,
    required: bool,
    optional: bool,
    computed: bool,
    sensitive: bool,
    write_only: bool,
}

pub fn read(text: &str) -> Result<Schemas, JsonError> {
    let json: SchemasJson =
        serde_json::from_str(text).map_err(|error| misshapen("provider schemas", &error))?;
    let mut schemas = Schemas::default();
    for (source, provider) in json.provider_schemas {
        let name = source.rsplit('/').next().unwrap_or_default().to_owned();
        schemas.providers.extend(provider.provider.map(|block| (name, block.field())));
        schemas
            .resources
            .extend(provider.resource_schemas.into_iter().map(|(name, block)| (name, block.field())));
        schemas
            .data_sources
            .extend(provider.data_source_schemas.into_iter().map(|(name, block)| (name, block.field())));
    }
    Ok(schemas)
}

fn shape(name: &str) -> Shape {
    match name {
        "list" | "tuple" => Shape::List,
        "set" => Shape::Set,
        "map" => Shape::Map,
        _ => Shape::Single,
    }
}

impl BlockType {
    fn field(self) -> Field {
        let required = self.min_items > 0;
        let shape = shape(&self.nesting_mode);
        Field {
            shape,
            is_block: true,
            required,
            optional: !required,
            fields: self.block.fields(),
            ..Field::default()
        }
    }
}

impl BlockJson {
    fn fields(self) -> BTreeMap<String, Field> {
        let attributes = self.attributes.into_iter().map(|(name, attribute)| (name, attribute.field()));
        attributes.chain(self.block_types.into_iter().map(|(name, block)| (name, block.field()))).collect()
    }
}

impl AttributeJson {
    fn field(self) -> Field {
        let collection = self.value_type.elements().first().and_then(Value::as_str).unwrap_or_default();
        Field {
            shape: shape(self.nested_type.as_ref().map_or(collection, |nested| &nested.nesting_mode)),
            is_block: false,
            required: self.required,
            optional: self.optional,
            computed: self.computed,
            sensitive: self.sensitive,
            write_only: self.write_only,
            fields: self.nested_type.map(BlockJson::fields).unwrap_or_default(),
        }
    }
}
