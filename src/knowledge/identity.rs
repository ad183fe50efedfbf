//! What tells one of a provider's objects from every other, and the id that imports it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anyhow::ensure;
use schemars::JsonSchema;
use serde::Deserialize;

use super::template::Template;
use super::{Knowledge, Pack};
use crate::model::pattern::wildcard_match;
use crate::model::{AttrPath, Value};

/// They are kept apart from the other packs, which a plan that destroys nothing never needs.
pub(super) const EMBEDDED: &[&str] = &[
    include_str!("packs/identity/aws.toml"),
    include_str!("packs/identity/azurerm.toml"),
    include_str!("packs/identity/google.toml"),
    include_str!("packs/identity/kubernetes.toml"),
    include_str!("packs/identity/libvirt.toml"),
    include_str!("packs/identity/no-object.toml"),
    include_str!("packs/identity/openstack.toml"),
    include_str!("packs/identity/proxmox-bpg.toml"),
    include_str!("packs/identity/proxmox-telmate.toml"),
    include_str!("packs/identity/restapi.toml"),
];

/// The attributes in which many providers name an object for all accounts and regions.
pub const USUAL_GLOBALS: [&str; 2] = ["arn", "self_link"];

static PACKS: LazyLock<Vec<Pack>> =
    LazyLock::new(|| EMBEDDED.iter().filter_map(|text| toml::from_str(text).ok()).collect());

/// How a provider's objects are told apart. In a type's name, `*` stands for any text.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct IdentityRules {
    /// The types that live only in the state.
    #[serde(default)]
    pub no_object: Vec<String>,
    /// Groups of types that manage the same kind of object.
    #[serde(default)]
    pub same_kind: Vec<Vec<String>>,
    /// Selectors of attributes that no other object anywhere has, beside `arn` and `self_link`.
    #[serde(default)]
    pub global: Vec<String>,
    /// The types in which such an attribute names some other object.
    #[serde(default)]
    pub not_global: Vec<String>,
    /// Whether letter case means nothing in an id.
    #[serde(default)]
    pub ignore_case: bool,
    /// The account, subscription or project of an object, from its attributes.
    pub account: Option<Template>,
    /// By type, the ids of the objects that come with one and need no resource of their own.
    #[serde(default)]
    pub parts: BTreeMap<String, Vec<Template>>,
    /// The file, page or run that shows it.
    pub source: String,
}

impl IdentityRules {
    pub(super) fn check(&self) -> anyhow::Result<()> {
        ensure!(
            !self.source.trim().is_empty(),
            "`source` is empty: name the file, page or run that shows it"
        );
        ensure!(self.same_kind.iter().all(|group| group.len() > 1), "a group of `same_kind` needs two types");
        Ok(())
    }
}

/// What all packs say of one type's identity.
#[derive(Clone, Debug)]
pub struct TypeIdentity<'k> {
    /// One name for all the types that manage such an object.
    pub kind: &'k str,
    pub has_object: bool,
    pub global: Vec<&'k str>,
    pub ignores_case: bool,
    pub account: Option<&'k Template>,
    pub parts: Vec<&'k Template>,
}

impl Knowledge {
    fn identity_packs<'k>(&'k self, type_name: &'k str) -> impl Iterator<Item = &'k Pack> {
        let packs = self.user_packs.iter().chain(&*PACKS);
        packs.filter(move |pack| pack.type_prefixes.iter().any(|prefix| type_name.starts_with(prefix)))
    }

    /// The import id of an object that a state holds, where a pack knows its form.
    pub fn import_id_of(
        &self,
        type_name: &str,
        provider: Option<&str>,
        attributes: &Value,
    ) -> Option<String> {
        let packs = self.identity_packs(type_name).chain(self.packs_for_type(type_name, provider));
        let value_of = |path: &AttrPath| {
            attributes.at(path).scalar_text().filter(|text| !text.is_empty()).map(Into::into)
        };
        packs
            .flat_map(|pack| &pack.import_ids)
            .filter(|form| form.is_about(type_name))
            .find_map(|form| form.fill(value_of))
    }

    pub fn identity_of<'k>(&'k self, type_name: &'k str) -> TypeIdentity<'k> {
        let all: Vec<&IdentityRules> =
            self.identity_packs(type_name).filter_map(|pack| pack.identity.as_ref()).collect();
        let rules = || all.iter().copied();
        let is_among = |types: &[String]| types.iter().any(|listed| wildcard_match(listed, type_name));
        let group = rules().flat_map(|rules| &rules.same_kind).find(|group| is_among(group));
        let global = rules().flat_map(|rules| &rules.global).map(String::as_str).chain(USUAL_GLOBALS);
        let is_own = !rules().any(|rules| is_among(&rules.not_global));
        TypeIdentity {
            kind: group.map_or(type_name, |group| &group[0]),
            has_object: !rules().any(|rules| is_among(&rules.no_object)),
            global: global.filter(|_| is_own).collect(),
            ignores_case: rules().any(|rules| rules.ignore_case),
            account: rules().find_map(|rules| rules.account.as_ref()),
            parts: rules().filter_map(|rules| rules.parts.get(type_name)).flatten().collect(),
        }
    }
}
