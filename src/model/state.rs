//! A state, whichever form it came in.

use super::address::Address;
use super::attributes::Attributes;
use super::place::{InputId, Place};
use super::tool::Tool;
use super::value::Value;

#[derive(Clone, Debug, Default)]
pub struct State {
    pub input: InputId,
    pub tool: Tool,
    pub serial: Option<u64>,
    pub lineage: Option<String>,
    pub objects: Vec<Object>,
    pub outputs: Vec<Output>,
    /// It shows only some objects, as `state show` does, so a missing one proves nothing.
    pub partial: bool,
}

impl State {
    /// The same, at another position of a list of inputs.
    pub fn into_input(mut self, input: InputId) -> Self {
        self.objects.iter_mut().for_each(|object| object.place.input = input);
        Self { input, ..self }
    }
}

/// One resource instance as a state records it.
#[derive(Clone, Debug)]
pub struct Object {
    pub address: Address,
    pub deposed: Option<String>,
    pub place: Place,
    /// The provider's source without its host (`bpg/proxmox`), or a bare name in old states.
    pub provider: Option<String>,
    /// Which configuration of that provider, as a state file spells it with its module and alias.
    pub provider_configuration: Option<String>,
    pub tainted: bool,
    /// From a flat (version 3) state every scalar is a string. From text, nulls are left out.
    pub attributes: Attributes,
    /// The provider's own record, where that is JSON.
    pub private: Option<Value>,
}

impl Object {
    pub fn new(address: Address, attributes: Attributes, place: Place) -> Self {
        Self {
            address,
            deposed: None,
            place,
            provider: None,
            provider_configuration: None,
            tainted: false,
            attributes,
            private: None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Output {
    pub name: String,
    pub value: Value,
    pub sensitive: bool,
}

/// `registry.terraform.io/BPG/proxmox` as `bpg/proxmox`. Terraform and OpenTofu use different
/// hosts for the same provider.
pub fn provider_source(written: &str) -> String {
    let host_end = written.rmatch_indices('/').nth(1).map_or(0, |(slash, _)| slash + 1);
    written[host_end..].to_lowercase()
}
