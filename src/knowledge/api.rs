//! How an API's replies map to attributes.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::model::AttrPath;
use crate::model::pattern::wildcard_match;

/// The embedded packs that hold mappings.
pub const EMBEDDED: &[&str] = &[
    include_str!("packs/api/aws.toml"),
    include_str!("packs/api/azurerm.toml"),
    include_str!("packs/api/google.toml"),
    include_str!("packs/api/libvirt.toml"),
    include_str!("packs/api/openstack.toml"),
    include_str!("packs/api/proxmox-bpg.toml"),
    include_str!("packs/api/proxmox-telmate.toml"),
];

/// How one kind of object in a reply spells the attributes of a resource type.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ApiMapping {
    /// The resource types. `*` stands for any text.
    pub types: Vec<String>,
    /// Selectors that all find something in such an object, and tell it from any other.
    pub has: Vec<String>,
    /// The path of the call that returns it. `{id}` is the last part of the resource's id.
    pub url: Option<String>,
    /// Mapped attributes that tell one object from another, as names joined by dots.
    #[serde(default)]
    pub identity: Vec<String>,
    /// Whether attributes that are not mapped are looked for under their own names.
    #[serde(default)]
    pub by_name: bool,
    /// It is a report from the running object, such as its addresses, and holds no settings.
    #[serde(default)]
    pub observed: bool,
    /// By attribute path: `memory[0].dedicated`.
    #[serde(default)]
    pub attributes: BTreeMap<String, Field>,
    #[serde(default)]
    pub blocks: Vec<Blocks>,
    /// The file, page or report that shows it.
    pub source: String,
}

/// Where a value is in the reply: a selector, or a selector with conversions.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a selector, or a table with `from` and known conversions")]
pub enum Field {
    Selector(String),
    Converted(Box<Conversion>),
}

/// The steps apply in the order in which they are listed here.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Conversion {
    /// A selector. Inside a block, `$name` and `$value` are the member that the block comes from.
    #[serde(default = "own_value")]
    pub from: String,
    /// Takes one value from a list such as `a=1,b=2`. In `a|`, the empty name is a first value with no name.
    pub option: Option<String>,
    /// Cuts the text at each of these characters, and gives a list.
    pub split: Option<String>,
    /// Keeps only text that matches, and of that the first group if there is one.
    pub pattern: Option<Pattern>,
    /// Replaces whole values.
    #[serde(default)]
    pub values: BTreeMap<String, String>,
    /// The attribute's unit, for a size that the reply gives with a unit of its own.
    pub unit: Option<Unit>,
    /// Gives a list of all that is found, not the first.
    #[serde(default)]
    pub list: bool,
    /// A difference from the state is no drift: the provider keeps its own spelling, or works it out.
    #[serde(default)]
    pub uncompared: bool,
}

/// A list with one element for each thing that a selector finds.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Blocks {
    /// The list's attribute path.
    pub to: String,
    /// A selector.
    pub from: String,
    /// Leaves out what holds text that matches.
    pub unless: Option<Pattern>,
    /// The attribute that pairs an element with the state's. Without it, they pair by position.
    pub key: Option<String>,
    /// The state lists every element, so one more or one fewer is drift.
    #[serde(default)]
    pub complete: bool,
    /// By attribute path inside one element.
    #[serde(default)]
    pub attributes: BTreeMap<String, Field>,
    /// The element itself, where it is not a block.
    pub value: Option<Field>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
pub enum Unit {
    KiB = 1,
    MiB = 2,
    GiB = 3,
}

/// A regular expression, compiled when it is first used.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Pattern {
    text: String,
    #[serde(skip)]
    compiled: OnceLock<Option<Regex>>,
}

fn own_value() -> String {
    "$value".into()
}

impl ApiMapping {
    pub fn is_for(&self, type_name: &str) -> bool {
        self.types.iter().any(|pattern| wildcard_match(pattern, type_name))
    }

    /// Whether it says where the top-level attribute or block `name` comes from.
    pub fn covers(&self, name: &str) -> bool {
        let mut paths = self.attributes.keys().chain(self.blocks.iter().map(|blocks| &blocks.to));
        paths.any(|path| path.split(['.', '[']).next() == Some(name))
    }

    /// The first fault that the format alone does not catch.
    pub fn check(&self) -> Result<(), String> {
        if self.source.trim().is_empty() {
            return Err(
                "`source` of an [[api]] entry is empty: name the file, page or run that shows it".into()
            );
        }
        if self.has.is_empty() {
            return Err("`has` of an [[api]] entry is empty, so it would fit every reply".into());
        }
        let attributes =
            || self.attributes.iter().chain(self.blocks.iter().flat_map(|blocks| &blocks.attributes));
        let mut paths = attributes().map(|(path, _)| path).chain(self.blocks.iter().map(|blocks| &blocks.to));
        if let Some(path) = paths.find(|path| path.parse::<AttrPath>().is_err()) {
            return Err(format!("`{path}` in an [[api]] entry is not an attribute path"));
        }
        let fields =
            attributes().map(|(_, field)| field).chain(self.blocks.iter().flat_map(|blocks| &blocks.value));
        let filters = self.blocks.iter().flat_map(|blocks| &blocks.unless);
        let mut patterns = fields.filter_map(|field| field.conversion()?.pattern.as_ref()).chain(filters);
        match patterns.find(|pattern| pattern.regex().is_none()) {
            Some(pattern) => {
                Err(format!("`{}` in an [[api]] entry is not a regular expression", pattern.text))
            }
            None => Ok(()),
        }
    }
}

impl Field {
    pub fn selector(&self) -> &str {
        match self {
            Field::Selector(selector) => selector,
            Field::Converted(conversion) => &conversion.from,
        }
    }

    pub fn conversion(&self) -> Option<&Conversion> {
        match self {
            Field::Selector(_) => None,
            Field::Converted(conversion) => Some(conversion),
        }
    }
}

impl Pattern {
    /// The first group of the match, or all of `text` where the pattern has no group.
    pub fn find<'t>(&self, text: &'t str) -> Option<&'t str> {
        Some(self.regex()?.captures(text)?.get(1).map_or(text, |group| group.as_str()))
    }

    fn regex(&self) -> Option<&Regex> {
        self.compiled.get_or_init(|| Regex::new(&self.text).ok()).as_ref()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::knowledge::Pack;

    #[test]
    fn the_embedded_mappings_are_sound() {
        for text in EMBEDDED {
            let pack: Pack = toml::from_str(text).unwrap();
            assert!(!pack.api.is_empty());
            pack.api.iter().for_each(|mapping| mapping.check().unwrap());
        }
    }

    #[test]
    fn a_bad_pattern_is_named() {
        let text = "types = ['t']\nhas = ['a']\nsource = 's'\nattributes.a = { from = 'a', pattern = '(' }";
        assert!(toml::from_str::<ApiMapping>(text).unwrap().check().unwrap_err().contains("`(`"));
    }
}
