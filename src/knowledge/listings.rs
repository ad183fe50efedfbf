//! How what a platform's list command prints maps to resource types and import ids.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anyhow::ensure;
use schemars::JsonSchema;
use serde::Deserialize;

use super::template::Template;
use super::{Knowledge, Pack};

/// They are kept apart from the other packs, since only `drift --unmanaged` reads them.
const EMBEDDED: &[&str] = &[
    include_str!("packs/listings/aws.toml"),
    include_str!("packs/listings/azurerm.toml"),
    include_str!("packs/listings/google.toml"),
    include_str!("packs/listings/openstack.toml"),
    include_str!("packs/listings/proxmox-bpg.toml"),
    include_str!("packs/listings/proxmox-telmate.toml"),
    // Last, since the columns of virsh are among those of other listings.
    include_str!("packs/listings/libvirt.toml"),
];

static PACKS: LazyLock<Vec<Pack>> =
    LazyLock::new(|| EMBEDDED.iter().filter_map(|text| toml::from_str(text).ok()).collect());

/// By selector, the values that it may find. `*` stands for any text.
pub type Conditions = BTreeMap<String, Vec<String>>;

/// What one list command prints.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Listing {
    /// As a user types it.
    pub command: String,
    /// The selector of the list of objects. Without it, the reply is that list.
    pub items: Option<String>,
    /// Selectors that all find something in such an object, and tell this listing from any other.
    #[serde(default)]
    pub has: Vec<String>,
    /// An object's ARN or the like, which tells it from a namesake in another account or region.
    pub global: Option<Template>,
    /// What a person calls an object that has no `Name` tag.
    pub name: Option<Template>,
    /// In a listing of several types, the text that their `when` is tested against.
    pub by: Option<Template>,
    /// What to call the kind of an object that no type fits. By default, `by`.
    pub kind: Option<Template>,
    /// An object of any type is left out where one of these holds.
    #[serde(default)]
    pub unless: Conditions,
    /// The first that fits an object counts.
    pub types: Vec<ListedType>,
    /// The file, page or run that shows it.
    pub source: String,
}

/// The objects of one resource type in a listing.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListedType {
    #[serde(rename = "type")]
    pub type_name: String,
    /// What the listing's `by` must be, in any letter case. `*` stands for any text.
    pub when: Option<String>,
    /// The id that an import takes.
    pub id: Template,
    /// The command that prints the id, for a listing that lacks it.
    pub lookup: Option<Template>,
    /// By attribute, what a state holds there for this object. One match is enough. By default, `id` is the import id.
    #[serde(default)]
    pub held_by: BTreeMap<String, Template>,
    /// An object is left out where one of these holds: it comes with the account, or is terminated.
    #[serde(default)]
    pub unless: Conditions,
    /// The ids of the objects that come with this one.
    #[serde(default)]
    pub parts: Vec<Template>,
    /// What another object's `parts` call this one, beside its id.
    pub as_part: Option<Template>,
    /// The id of the object that this one comes with.
    pub part_of: Option<Template>,
    /// What to check before importing, as a clause that starts in lower case and has no full stop.
    pub caveat: Option<String>,
}

impl Listing {
    pub(super) fn check(&self) -> anyhow::Result<()> {
        ensure!(
            !self.source.trim().is_empty(),
            "`source` is empty: name the file, page or run that shows it"
        );
        ensure!(!self.types.is_empty(), "`types` is empty");
        ensure!(
            self.items.is_some() || !self.has.is_empty(),
            "with no `items` and no `has`, it would fit every list"
        );
        ensure!(
            self.types.iter().all(|listed| listed.when.is_some() == self.by.is_some()),
            "`by` and a `when` for each of `types` go together"
        );
        Ok(())
    }
}

impl Knowledge {
    /// Every known listing with its pack, the user's own first.
    pub fn listings(&self) -> impl Iterator<Item = (&Pack, &Listing)> {
        let packs = self.user_packs.iter().chain(&*PACKS);
        packs.flat_map(|pack| pack.listings.iter().map(move |listing| (pack, listing)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::knowledge::{identity, load};

    #[test]
    fn every_embedded_pack_of_listings_or_identity_is_sound() {
        for text in EMBEDDED.iter().chain(identity::EMBEDDED) {
            let pack = load::parse(text.lines().next().unwrap(), text).unwrap();
            for listed in pack.listings.iter().flat_map(|listing| &listing.types) {
                let name = &listed.type_name;
                assert!(pack.type_prefixes.iter().any(|prefix| name.starts_with(prefix)), "{name}");
            }
        }
    }
}
