//! Reads state files: version 4 (0.12 and later), and the flat versions before it.

use std::collections::BTreeMap;

use base64::Engine;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::shown_state::{OutputJson, key, mode, outputs};
use super::source::Source;
use super::{JsonError, misshapen, plan};
use crate::input::flatmap::unflatten;
use crate::model::address::{Key, ModuleStep, module_steps};
use crate::model::state::provider_source;
use crate::model::tool::{Program, Tool};
use crate::model::{Address, AttrPath, Attributes, Object, State, Value, Version};

#[derive(Deserialize)]
struct StateJson<'j> {
    terraform_version: Option<String>,
    serial: Option<u64>,
    lineage: Option<String>,
    outputs: Option<BTreeMap<String, OutputJson>>,
    #[serde(borrow)]
    resources: Option<Vec<ResourceJson<'j>>>,
    modules: Option<Vec<FlatModule<'j>>>,
    backend: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct ResourceJson<'j> {
    module: Option<String>,
    #[serde(default)]
    mode: String,
    #[serde(rename = "type")]
    type_name: String,
    name: String,
    provider: Option<String>,
    #[serde(borrow)]
    instances: Option<Vec<Instance<'j>>>,
}

#[derive(Deserialize)]
struct Instance<'j> {
    index_key: Option<Value>,
    status: Option<String>,
    deposed: Option<String>,
    provider: Option<String>,
    #[serde(borrow)]
    attributes: Option<&'j RawValue>,
    attributes_flat: Option<BTreeMap<String, Value>>,
    identity: Option<&'j RawValue>,
    sensitive_attributes: Option<Vec<Value>>,
    private: Option<String>,
}

#[derive(Deserialize)]
struct FlatModule<'j> {
    #[serde(default)]
    path: Vec<String>,
    outputs: Option<BTreeMap<String, Value>>,
    #[serde(borrow)]
    resources: Option<BTreeMap<String, &'j RawValue>>,
}

#[derive(Deserialize)]
struct FlatResource {
    provider: Option<String>,
    primary: Option<FlatInstance>,
    deposed: Option<Vec<FlatInstance>>,
}

#[derive(Deserialize)]
struct FlatInstance {
    id: Option<String>,
    attributes: Option<BTreeMap<String, Value>>,
    #[serde(default)]
    tainted: bool,
}

pub fn read(source: &Source, text: &str, version: &str) -> Result<State, JsonError> {
    if !matches!(version, "1" | "2" | "3" | "4") {
        return Err(JsonError::Refused(format!(
            "it is a state of version {version}, and this tfsleuth reads up to 4; \
             upgrade tfsleuth, or give the output of `terraform show -json`"
        )));
    }
    let json: StateJson = serde_json::from_str(text).map_err(|error| misshapen("a state", &error))?;
    let outputs = outputs(json.outputs);
    let providers = json.resources.iter().flatten().filter_map(|resource| resource.provider.as_deref());
    let program = providers.map(Program::by_registry).max().unwrap_or_default();
    let mut state = State {
        input: source.input,
        tool: Tool { program, version: json.terraform_version.as_deref().and_then(Version::parse) },
        serial: json.serial,
        lineage: json.lineage,
        outputs,
        ..State::default()
    };
    for mut resource in json.resources.into_iter().flatten() {
        for instance in resource.instances.take().into_iter().flatten() {
            state.objects.push(instance.read(source, &resource)?);
        }
    }
    for module in json.modules.into_iter().flatten() {
        module.read(source, &mut state)?;
    }
    if json.backend.is_some() && state.objects.is_empty() {
        return Err(JsonError::Refused(
            "it is a working directory's record of its backend, not a state; get the state with `terraform state pull`"
                .into(),
        ));
    }
    Ok(state)
}

impl Instance<'_> {
    fn read(self, source: &Source, resource: &ResourceJson) -> Result<Object, JsonError> {
        let steps = module_steps(resource.module.as_deref().unwrap_or_default()).0;
        let key = key(self.index_key.as_ref());
        let address = Address::new(steps, mode(&resource.mode), &resource.type_name, &resource.name, key);
        let attributes = match (source.keep(self.attributes)?, self.attributes_flat) {
            (Some(raw), _) if raw.text().contains("\"value\"") && raw.text().contains("\"type\"") => {
                without_type_wrappers(raw.parse()).into()
            }
            (None, Some(flat)) => unflatten(flat).into(),
            (raw, _) => Attributes::lazy(raw, None, None),
        };
        let attributes = attributes
            .with_sensitive_paths(self.sensitive_attributes.iter().flatten().map(marked_path).collect())
            .with_resource_identity(source.keep(self.identity)?);
        let configuration = self.provider.or_else(|| resource.provider.clone());
        let private = self.private.and_then(|text| base64::prelude::BASE64_STANDARD.decode(text).ok());
        let place = self.attributes.map_or(source.input.whole(), |raw| source.place(raw));
        Ok(Object {
            deposed: self.deposed,
            provider: configuration.as_deref().and_then(provider),
            provider_configuration: configuration,
            tainted: self.status.as_deref() == Some("tainted"),
            private: private.and_then(|bytes| serde_json::from_slice(&bytes).ok()),
            ..Object::new(address, attributes, place)
        })
    }
}

impl FlatModule<'_> {
    fn read(self, source: &Source, state: &mut State) -> Result<(), JsonError> {
        let steps: Vec<_> =
            self.path.into_iter().skip(1).map(|name| ModuleStep { name: name.into(), key: None }).collect();
        for (name, output) in self.outputs.into_iter().flatten().filter(|_| steps.is_empty()) {
            let sensitive = output.member("sensitive") == Some(&Value::Bool(true));
            let value = output.member("value").unwrap_or(&output).clone();
            state.outputs.push(crate::model::state::Output { name, value, sensitive });
        }
        for (name, raw) in self.resources.into_iter().flatten() {
            let (local, index) = Address::parse_prefix(&name)
                .ok_or_else(|| source.refuse(raw, "a key of `resources` is not a resource address"))?;
            let key = index.strip_prefix('.').and_then(|index| index.parse().ok()).map(Key::Index);
            let address = Address::new(steps.clone(), local.mode(), local.type_name(), local.name(), key);
            let resource: FlatResource = serde_json::from_str(raw.get())
                .map_err(|_| source.refuse(raw, "a resource has a value of the wrong type"))?;
            let deposed =
                resource.deposed.into_iter().flatten().zip(0..).map(|(old, n)| (old, Some(n.to_string())));
            for (instance, deposed) in
                resource.primary.map(|primary| (primary, None)).into_iter().chain(deposed)
            {
                let mut flat = instance.attributes.unwrap_or_default();
                flat.extend(instance.id.map(|id| ("id".to_owned(), Value::String(id))));
                state.objects.push(Object {
                    deposed,
                    provider: resource.provider.as_deref().and_then(provider),
                    provider_configuration: resource.provider.clone(),
                    tainted: instance.tainted,
                    ..Object::new(address.clone(), unflatten(flat).into(), source.place(raw))
                });
            }
        }
        Ok(())
    }
}

/// `module.a.provider["host/ns/aws"].alias`, or `provider.aws.alias` before 0.13.
fn provider(written: &str) -> Option<String> {
    match written.split_once("provider[\"") {
        Some((_, rest)) => rest.split('"').next().map(provider_source),
        None => written.rsplit_once("provider.")?.1.split('.').next().map(str::to_owned),
    }
}

/// `[{"type": "get_attr", "value": "a"}, {"type": "index", "value": {"value": 0, "type": "number"}}]`
fn marked_path(steps: &Value) -> AttrPath {
    let values = steps.elements().iter().filter_map(|step| step.member("value"));
    plan::path(&Value::List(values.map(|value| value.member("value").unwrap_or(value).clone()).collect()))
}

/// A state wraps an attribute of dynamic type as `{"value": ..., "type": ...}`; a plan does not.
fn without_type_wrappers(mut attributes: Value) -> Value {
    let is_type = |written: &Value| {
        matches!(written.as_str(), Some("string" | "number" | "bool" | "dynamic"))
            || matches!(
                written.elements().first().and_then(Value::as_str),
                Some("object" | "tuple" | "list" | "set" | "map")
            )
    };
    if let Value::Object(members) = &mut attributes {
        for (_, member) in members.iter_mut() {
            if let Value::Object(wrapper) = member
                && wrapper.iter().count() == 2
                && wrapper.get("type").is_some_and(is_type)
                && let Some(value) = wrapper.remove("value")
            {
                *member = value;
            }
        }
    }
    attributes
}
