//! Reads a plan's `configuration`: constants and references, but no locals, lifecycle or lines.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::JsonError;
use crate::model::config::{
    Argument, Block, Body, Configuration, Meta, Module, ModuleCall, OutputBlock, ProviderBlock,
    RequiredProvider, Resource, Variable,
};
use crate::model::expr::{Expr, ExprKind};
use crate::model::state::provider_source;
use crate::model::{AttrPath, InputId, Map, Value};

#[derive(Deserialize)]
pub struct OutlineJson<'j> {
    #[serde(borrow)]
    provider_config: Option<&'j RawValue>,
    root_module: Option<&'j RawValue>,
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
struct ModuleJson<'j> {
    #[serde(borrow)]
    resources: Vec<BlockJson<'j>>,
    module_calls: BTreeMap<String, BlockJson<'j>>,
    variables: BTreeMap<String, VariableJson>,
    outputs: BTreeMap<String, OutputJson>,
}

/// A resource, a provisioner or a module call.
#[derive(Default, Deserialize)]
#[serde(default)]
struct BlockJson<'j> {
    address: String,
    provider_config_key: Option<String>,
    provisioners: Vec<BlockJson<'j>>,
    source: String,
    #[serde(borrow)]
    module: Option<&'j RawValue>,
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

/// Modules by their JSON text. A module is written out again for each call of it, and read once.
type Modules<'j> = Map<&'j str, Arc<Module>>;

/// Deeper than anyone nests modules. Each level is parsed by itself, so serde_json's limit does not apply.
const MAX_DEPTH: usize = 40;

fn parsed<'j, T: Deserialize<'j> + Default>(json: Option<&'j RawValue>) -> Result<T, JsonError> {
    json.map_or_else(|| Ok(T::default()), |json| serde_json::from_str(json.get()))
        .map_err(|_| refused("has a value of the wrong type, or is nested too deep"))
}

fn refused(fault: &str) -> JsonError {
    JsonError::Refused(format!("the plan's `configuration` {fault}; give the file as Terraform wrote it"))
}

impl OutlineJson<'_> {
    pub fn read(&self, input: InputId) -> Result<Configuration, JsonError> {
        let mut root = parsed::<ModuleJson>(self.root_module)?.read(&mut Modules::default(), 0)?;
        for provider in parsed::<BTreeMap<String, ProviderJson>>(self.provider_config)?.into_values() {
            let required: &mut RequiredProvider =
                root.required_providers.entry(provider.name.clone()).or_default();
            required.source = required.source.take().or(provider.full_name.as_deref().map(provider_source));
            required.constraint = required.constraint.take().or(provider.version_constraint);
            root.providers.push(ProviderBlock {
                block: block(provider.name, provider.expressions),
                alias: provider.alias,
            });
        }
        Ok(Configuration { input, root: Arc::new(root), ..Configuration::default() })
    }
}

fn called<'j>(json: &'j RawValue, known: &mut Modules<'j>, depth: usize) -> Result<Arc<Module>, JsonError> {
    if depth > MAX_DEPTH {
        return Err(refused(&format!("nests modules more than {MAX_DEPTH} deep")));
    }
    if let Some(module) = known.get(json.get()) {
        return Ok(Arc::clone(module));
    }
    let module = Arc::new(parsed::<ModuleJson>(Some(json))?.read(known, depth)?);
    known.insert(json.get(), Arc::clone(&module));
    Ok(module)
}

impl<'j> ModuleJson<'j> {
    fn read(self, known: &mut Modules<'j>, depth: usize) -> Result<Module, JsonError> {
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
                choice: Vec::new(),
                module: json.module.map(|child| called(child, known, depth + 1)).transpose()?,
            };
            module.calls.insert(name, call);
        }
        for (name, json) in self.variables {
            let default = json.default.map(|value| argument("default", ExprKind::Literal(value)));
            module
                .variables
                .insert(name, Variable { default, sensitive: json.sensitive, ..Variable::default() });
        }
        for (name, json) in self.outputs {
            let value = argument("value", expression(json.expression));
            module.outputs.insert(name, OutputBlock { value, sensitive: json.sensitive });
        }
        Ok(module)
    }
}

impl BlockJson<'_> {
    fn meta(&mut self) -> Meta {
        let depends_on = references(self.depends_on.iter().map(String::as_str));
        Meta {
            count: self.count_expression.take().map(|json| argument("count", expression(json))),
            for_each: self.for_each_expression.take().map(|json| argument("for_each", expression(json))),
            depends_on: (!depends_on.is_empty()).then(|| argument("depends_on", ExprKind::List(depends_on))),
            ..Meta::default()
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
                body.blocks.extend(blocks.into_iter().map(|inner| block(name.to_string(), inner)))
            }
            json if is_expression(&json) => body.arguments.push(argument(name, expression(json))),
            single => body.blocks.push(block(name.into(), single)),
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
    // A template from a `.tf.json` file has both: its source text as a constant, and its references.
    if let Value::Object(members) = &mut json
        && members.get("references").is_none()
        && let Some(constant) = members.remove("constant_value")
    {
        return ExprKind::Literal(constant);
    }
    let listed = json.member("references").map_or(&[][..], Value::elements);
    ExprKind::Opaque(references(listed.iter().filter_map(Value::as_str)))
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
