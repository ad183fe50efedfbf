//! Reads a plan's `configuration`: constants and references, but no locals, lifecycle or lines.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;

use crate::model::config::{
    Argument, Block, Body, Configuration, Meta, Module, ModuleCall, OutputBlock, ProviderBlock,
    RequiredProvider, Resource, Variable,
};
use crate::model::expr::{Expr, ExprKind};
use crate::model::state::provider_source;
use crate::model::{AttrPath, InputId, Value};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct OutlineJson {
    provider_config: BTreeMap<String, ProviderJson>,
    root_module: ModuleJson,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ProviderJson {
    name: String,
    full_name: Option<String>,
    alias: Option<String>,
    version_constraint: Option<String>,
    expressions: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ModuleJson {
    resources: Vec<BlockJson>,
    module_calls: BTreeMap<String, BlockJson>,
    variables: BTreeMap<String, VariableJson>,
    outputs: BTreeMap<String, OutputJson>,
}

/// A resource, a provisioner or a module call.
#[derive(Default, Deserialize)]
#[serde(default)]
struct BlockJson {
    address: String,
    provider_config_key: Option<String>,
    provisioners: Vec<BlockJson>,
    source: String,
    module: Option<Box<ModuleJson>>,
    expressions: Value,
    count_expression: Option<Value>,
    for_each_expression: Option<Value>,
    depends_on: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct VariableJson {
    default: Option<Value>,
    sensitive: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct OutputJson {
    expression: Value,
    sensitive: bool,
}

impl OutlineJson {
    pub fn read(self, input: InputId) -> Configuration {
        let mut root = self.root_module.read();
        for provider in self.provider_config.into_values() {
            let required: &mut RequiredProvider =
                root.required_providers.entry(provider.name.clone()).or_default();
            required.source = required.source.take().or(provider.full_name.as_deref().map(provider_source));
            required.constraint = required.constraint.take().or(provider.version_constraint);
            root.providers.push(ProviderBlock {
                block: block(provider.name, provider.expressions),
                alias: provider.alias,
            });
        }
        Configuration { input, root: Arc::new(root), ..Configuration::default() }
    }
}

impl ModuleJson {
    fn read(self) -> Module {
        let mut module = Module::default();
        for mut json in self.resources {
            let provisioner = |json: BlockJson| block("provisioner".into(), json.expressions);
            let resource = Resource {
                meta: json.meta(),
                block: block("resource".into(), json.expressions),
                provisioners: json.provisioners.into_iter().map(provisioner).collect(),
                // In a child module the key is `MODULE:NAME`.
                provider: json.provider_config_key.and_then(|key| key.rsplit(':').next().map(str::to_owned)),
                ..Resource::default()
            };
            module.resources.insert(json.address, resource);
        }
        for (name, mut json) in self.module_calls {
            let call = ModuleCall {
                meta: json.meta(),
                block: block("module".into(), json.expressions),
                source: json.source,
                module: json.module.map(|child| Arc::new(child.read())),
            };
            module.calls.insert(name, call);
        }
        for (name, json) in self.variables {
            let default = json.default.map(|value| argument("default", ExprKind::Literal(value)));
            module.variables.insert(name, Variable { default, sensitive: json.sensitive });
        }
        for (name, json) in self.outputs {
            let value = argument("value", expression(json.expression));
            module.outputs.insert(name, OutputBlock { value, sensitive: json.sensitive });
        }
        module
    }
}

impl BlockJson {
    fn meta(&mut self) -> Meta {
        let depends_on = references(self.depends_on.iter().map(String::as_str));
        Meta {
            count: self.count_expression.take().map(|json| argument("count", expression(json))),
            for_each: self.for_each_expression.take().map(|json| argument("for_each", expression(json))),
            depends_on: (!depends_on.is_empty()).then(|| argument("depends_on", ExprKind::List(depends_on))),
        }
    }
}

fn argument(name: impl Into<String>, kind: ExprKind) -> Argument {
    Argument { name: name.into(), name_span: None, value: Expr::unplaced(kind) }
}

fn block(name: String, expressions: Value) -> Block {
    let mut body = Body::default();
    let Value::Object(members) = expressions else { return Block { name, ..Block::default() } };
    for (name, json) in members {
        match json {
            Value::List(blocks) => {
                body.blocks.extend(blocks.into_iter().map(|inner| block(name.clone(), inner)))
            }
            json if is_expression(&json) => body.arguments.push(argument(name, expression(json))),
            single => body.blocks.push(block(name, single)),
        }
    }
    Block { name, body, ..Block::default() }
}

fn is_expression(json: &Value) -> bool {
    json.members().all(|(name, value)| {
        name == "constant_value" || (name == "references" && matches!(value, Value::List(_)))
    })
}

fn expression(mut json: Value) -> ExprKind {
    if let Value::Object(members) = &mut json
        && let Some(constant) = members.remove("constant_value")
    {
        return ExprKind::Literal(constant);
    }
    let listed = json.member("references").map_or(&[][..], Value::elements);
    ExprKind::Other(references(listed.iter().filter_map(Value::as_str)))
}

/// Each reference is followed by its own prefixes, which say nothing more.
fn references<'t>(listed: impl Iterator<Item = &'t str>) -> Vec<Expr> {
    let mut found = Vec::new();
    let mut previous = "";
    for text in listed {
        if !previous.strip_prefix(text).is_some_and(|rest| rest.starts_with(['.', '['])) {
            found.extend(text.parse::<AttrPath>().ok().map(|path| Expr::unplaced(ExprKind::Reference(path))));
        }
        previous = text;
    }
    found
}
