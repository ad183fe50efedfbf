//! Objects that a listing has, and what the given states make of them.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::pattern::wildcard_match;
use super::place::Place;

/// An object that no given state holds.
#[derive(Debug)]
pub struct Unmanaged {
    pub type_name: String,
    /// The id that an import takes; or its name, where there is a `lookup`.
    pub id: String,
    /// The command that prints the id, where the listing lacks it.
    pub lookup: Option<String>,
    pub name: Option<String>,
    pub tags: BTreeMap<String, String>,
    pub place: Place,
    /// The command whose listing has it.
    pub command: String,
    pub caveat: Option<String>,
}

/// Objects that are meant to have no resource. All that a rule gives must match, and `*` stands for any text.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct IgnoredObjects {
    /// A resource type.
    #[serde(rename = "type")]
    type_name: String,
    /// The id that an import takes.
    id: Option<String>,
    /// The object's name, or its `Name` tag.
    name: Option<String>,
    /// Tags or labels that it has.
    #[serde(default)]
    tags: BTreeMap<String, String>,
    /// Why they are not managed.
    #[expect(dead_code, reason = "it is for the readers of the settings file")]
    reason: Option<String>,
}

impl IgnoredObjects {
    pub fn covers(&self, object: &Unmanaged) -> bool {
        let fits =
            |pattern: &String, text: Option<&String>| text.is_some_and(|text| wildcard_match(pattern, text));
        wildcard_match(&self.type_name, &object.type_name)
            && self.id.iter().all(|id| fits(id, Some(&object.id)))
            && self.name.iter().all(|name| fits(name, object.name.as_ref()))
            && self.tags.iter().all(|(key, value)| fits(value, object.tags.get(key)))
    }
}

/// What became of the listed objects of one type.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub managed: usize,
    pub unmanaged: usize,
    pub left_out: usize,
    pub ignored: usize,
}
