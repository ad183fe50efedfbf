//! The packs inside the binary, and which of them a type or provider needs.

use std::sync::{LazyLock, OnceLock};

use serde::Deserialize;

use super::format::Pack;
use super::provider::Provider;
use super::{api, failures};

/// The packs that hold facts about resource types.
const FACTS: &[&str] = &[
    include_str!("packs/archive.toml"),
    include_str!("packs/aws.toml"),
    include_str!("packs/azurerm.toml"),
    include_str!("packs/confluent.toml"),
    include_str!("packs/confluentcloud.toml"),
    include_str!("packs/digitalocean.toml"),
    include_str!("packs/docker.toml"),
    include_str!("packs/google.toml"),
    include_str!("packs/hcloud.toml"),
    include_str!("packs/kubernetes.toml"),
    include_str!("packs/libvirt.toml"),
    include_str!("packs/local.toml"),
    include_str!("packs/null.toml"),
    include_str!("packs/oci.toml"),
    include_str!("packs/opennebula.toml"),
    include_str!("packs/openstack.toml"),
    include_str!("packs/ovh.toml"),
    include_str!("packs/postgresql.toml"),
    include_str!("packs/proxmox-bpg.toml"),
    include_str!("packs/proxmox-telmate.toml"),
    include_str!("packs/random.toml"),
    include_str!("packs/sendgrid.toml"),
    include_str!("packs/tencentcloud.toml"),
    include_str!("packs/terraform.toml"),
    include_str!("packs/time.toml"),
    include_str!("packs/tls.toml"),
    include_str!("packs/vsphere.toml"),
    include_str!("packs/vultr.toml"),
    include_str!("packs/xenorchestra.toml"),
];

/// The packs that say what a change in place or a destroy costs.
const COSTS: &[&str] = &[
    include_str!("packs/costs/aws.toml"),
    include_str!("packs/costs/azurerm.toml"),
    include_str!("packs/costs/confluent.toml"),
    include_str!("packs/costs/digitalocean.toml"),
    include_str!("packs/costs/google.toml"),
    include_str!("packs/costs/hcloud.toml"),
    include_str!("packs/costs/libvirt.toml"),
    include_str!("packs/costs/oci.toml"),
    include_str!("packs/costs/opennebula.toml"),
    include_str!("packs/costs/openstack.toml"),
    include_str!("packs/costs/ovh.toml"),
    include_str!("packs/costs/proxmox-bpg.toml"),
    include_str!("packs/costs/proxmox-telmate.toml"),
    include_str!("packs/costs/vsphere.toml"),
];

/// Only each pack's first lines are read here. A test parses and checks all of every pack.
static PACKS: LazyLock<Vec<LazyPack>> = LazyLock::new(|| texts().filter_map(LazyPack::new).collect());

struct LazyPack {
    scope: Scope,
    text: &'static str,
    parsed: OnceLock<Option<Pack>>,
}

/// What a pack is about.
#[derive(Deserialize)]
struct Scope {
    sources: Vec<String>,
    type_prefixes: Vec<String>,
}

impl LazyPack {
    fn new(text: &'static str) -> Option<Self> {
        let before_first_table = text.split_once("\n[").map_or(text, |(head, _)| head);
        Some(Self { scope: toml::from_str(before_first_table).ok()?, text, parsed: OnceLock::new() })
    }

    fn pack(&self) -> Option<&Pack> {
        self.parsed.get_or_init(|| toml::from_str(self.text).ok()).as_ref()
    }

    /// The length of its longest prefix of `type_name`.
    fn prefix_length(&self, type_name: &str) -> Option<usize> {
        let prefixes = self.scope.type_prefixes.iter();
        prefixes.filter(|prefix| type_name.starts_with(*prefix)).map(String::len).max()
    }
}

fn texts() -> impl Iterator<Item = &'static str> {
    [FACTS, COSTS, api::EMBEDDED, failures::EMBEDDED, super::quirks::EMBEDDED].into_iter().flatten().copied()
}

/// The packs of a known source. Failing that, those whose prefix fits the type best, since two
/// providers can share a name.
pub(super) fn for_type(type_name: &str, provider: Option<&Provider>) -> Vec<&'static Pack> {
    let exact = provider.map(with_source).unwrap_or_default();
    if !exact.is_empty() {
        return with_relatives(&exact);
    }
    let candidates =
        PACKS.iter().filter(|pack| provider.is_none_or(|given| given.may_be_among(&pack.scope.sources)));
    let Some(longest) = candidates.clone().filter_map(|pack| pack.prefix_length(type_name)).max() else {
        return Vec::new();
    };
    let best: Vec<_> = candidates.filter(|pack| pack.prefix_length(type_name) == Some(longest)).collect();
    with_relatives(&best)
}

/// The packs of a known source. Failing that, those of every provider of that name.
pub(super) fn for_provider(provider: &Provider) -> Vec<&'static Pack> {
    let mut found = with_source(provider);
    if found.is_empty() {
        found.extend(PACKS.iter().filter(|pack| provider.shares_name_with(&pack.scope.sources)));
    }
    with_relatives(&found)
}

fn with_source(provider: &Provider) -> Vec<&'static LazyPack> {
    PACKS.iter().filter(|pack| provider.is_among(&pack.scope.sources)).collect()
}

/// Every pack that shares a source with one of `found`, parsed.
fn with_relatives(found: &[&LazyPack]) -> Vec<&'static Pack> {
    let is_found = |source| found.iter().any(|pack| pack.scope.sources.contains(source));
    PACKS.iter().filter(|pack| pack.scope.sources.iter().any(is_found)).filter_map(LazyPack::pack).collect()
}

#[cfg(test)]
mod tests {
    use super::super::load;
    use super::*;

    #[test]
    fn every_pack_passes_the_checks_for_a_users_pack_and_is_read_alike_lazily() {
        for text in texts() {
            let name = text.lines().next().unwrap();
            let pack = load::parse(name, text).unwrap();
            let lazy = LazyPack::new(text).expect(name);
            assert_eq!(lazy.scope.sources, pack.sources, "{name}: sources are in lower case");
            assert_eq!(lazy.scope.type_prefixes, pack.type_prefixes, "{name}");
        }
    }

    #[test]
    fn reasons_and_remedies_are_clauses() {
        let entries = PACKS.iter().flat_map(|pack| pack.pack().unwrap().resources.values());
        for fact in entries.flat_map(|entry| &entry.facts) {
            for clause in fact.why.iter().chain(&fact.remedy) {
                assert!(!clause.is_empty() && !clause.ends_with('.') && !clause.contains('\n'), "{clause}");
            }
        }
    }

    #[test]
    fn every_file_of_facts_is_embedded() {
        let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("src/knowledge/packs");
        for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            if path.extension().is_some_and(|extension| extension == "toml") {
                assert!(FACTS.contains(&std::fs::read_to_string(&path).unwrap().as_str()), "{path:?}");
            }
        }
    }
}
