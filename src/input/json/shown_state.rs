//! Reads `terraform show -json` of a state, which is also the shape of a plan's `prior_state`.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::source::Source;
use super::{JsonError, misshapen};
use crate::model::address::{Key, module_steps};
use crate::model::state::{Output, provider_source};
use crate::model::tool::{Program, Tool};
use crate::model::{Address, Attributes, Mode, Object, Set, State, Value, Version};

/// All that such a document holds. With no state, it has only the first.
pub const FIELDS: &[&str] = &["format_version", "terraform_version", "values", "checks"];

#[derive(Deserialize)]
pub struct ShownState<'j> {
    terraform_version: Option<String>,
    #[serde(borrow)]
    values: Option<Values<'j>>,
}

#[derive(Deserialize)]
struct Values<'j> {
    outputs: Option<BTreeMap<String, OutputJson>>,
    #[serde(borrow)]
    root_module: Option<ModuleJson<'j>>,
}

#[derive(Deserialize)]
pub struct OutputJson {
    #[serde(default)]
    value: Value,
    #[serde(default)]
    sensitive: bool,
}

#[derive(Deserialize)]
struct ModuleJson<'j> {
    address: Option<String>,
    #[serde(borrow)]
    resources: Option<Vec<ResourceJson<'j>>>,
    child_modules: Option<Vec<ModuleJson<'j>>>,
}

#[derive(Deserialize)]
struct ResourceJson<'j> {
    #[serde(borrow)]
    address: &'j RawValue,
    #[serde(borrow, default)]
    mode: Cow<'j, str>,
    index: Option<Value>,
    #[serde(borrow, default)]
    provider_name: Cow<'j, str>,
    deposed_key: Option<String>,
    #[serde(default)]
    tainted: bool,
    values: Option<&'j RawValue>,
    sensitive_values: Option<&'j RawValue>,
    identity: Option<&'j RawValue>,
}

pub fn read(source: &Source, text: &str) -> Result<State, JsonError> {
    let shown: ShownState = serde_json::from_str(text).map_err(|error| misshapen("a state", &error))?;
    let objects = shown.objects(source, |_| true)?;
    let programs = shown.resources().map(|(_, resource)| Program::by_registry(&resource.provider_name));
    let version = shown.terraform_version.as_deref().and_then(Version::parse);
    let tool = Tool { program: programs.max().unwrap_or_default(), version };
    let outputs = outputs(shown.values.and_then(|values| values.outputs));
    Ok(State { input: source.input, tool, objects, outputs, ..State::default() })
}

pub fn outputs(listed: Option<BTreeMap<String, OutputJson>>) -> Vec<Output> {
    let output = |(name, OutputJson { value, sensitive })| Output { name, value, sensitive };
    listed.into_iter().flatten().map(output).collect()
}

pub fn mode(name: &str) -> Mode {
    match name {
        "data" => Mode::Data,
        "ephemeral" => Mode::Ephemeral,
        _ => Mode::Managed,
    }
}

pub fn key(index: Option<&Value>) -> Option<Key> {
    match index? {
        Value::String(name) => Some(Key::Name(name.clone())),
        number => number.scalar_text()?.parse().ok().map(Key::Index),
    }
}

impl<'j> ShownState<'j> {
    fn resources(&self) -> impl Iterator<Item = (&ModuleJson<'j>, &ResourceJson<'j>)> {
        let mut pending: Vec<_> =
            self.values.iter().filter_map(|values| values.root_module.as_ref()).collect();
        let modules = std::iter::from_fn(move || {
            let module = pending.pop()?;
            pending.extend(module.child_modules.iter().flatten().rev());
            Some(module)
        });
        modules.flat_map(|module| module.resources.iter().flatten().map(move |resource| (module, resource)))
    }

    pub fn has_managed(&self) -> bool {
        self.resources().any(|(_, resource)| mode(&resource.mode) == Mode::Managed)
    }

    /// The managed objects whose address, as JSON, and deposed key are not `listed`.
    pub fn managed_without(
        &self,
        source: &Source,
        listed: &Set<(&str, Option<&str>)>,
    ) -> Result<Vec<Object>, JsonError> {
        let resources = self.resources().filter(|(_, resource)| {
            mode(&resource.mode) == Mode::Managed
                && !listed.contains(&(resource.address.get(), resource.deposed_key.as_deref()))
        });
        resources.map(|(module, resource)| resource.read(source, module)).collect()
    }

    pub fn objects(&self, source: &Source, wanted: impl Fn(Mode) -> bool) -> Result<Vec<Object>, JsonError> {
        let resources = self.resources().filter(|(_, resource)| wanted(mode(&resource.mode)));
        resources.map(|(module, resource)| resource.read(source, module)).collect()
    }
}

impl ResourceJson<'_> {
    fn read(&self, source: &Source, module: &ModuleJson) -> Result<Object, JsonError> {
        // Terraform 0.12 leaves the module and the key out of `address`.
        let written = source.address(&self.address.into())?;
        let steps = match (written.module(), &module.address) {
            ([], Some(module)) => module_steps(module).0,
            (steps, _) => steps.to_vec(),
        };
        let key = written.key().cloned().or_else(|| key(self.index.as_ref()));
        let address = Address::new(steps, mode(&self.mode), written.type_name(), written.name(), key);
        let attributes =
            Attributes::lazy(source.keep(self.values)?, None, source.keep(self.sensitive_values)?)
                .with_resource_identity(source.keep(self.identity)?);
        Ok(Object {
            deposed: self.deposed_key.clone(),
            provider: Some(provider_source(&self.provider_name)).filter(|name| !name.is_empty()),
            tainted: self.tainted,
            ..Object::new(address, attributes, source.place(self.address))
        })
    }
}
