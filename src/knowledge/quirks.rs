//! Differences that a provider is known for, and that no general rule could tell from an edit.

use std::collections::BTreeMap;

use anyhow::ensure;
use schemars::JsonSchema;
use serde::Deserialize;

use super::failures::{check_origin, is_within};
use crate::model::pattern::wildcard_match;
use crate::model::{AttrPath, Cause, Value, Version};

/// The embedded packs that hold quirks and import ids.
pub const EMBEDDED: &[&str] = &[
    include_str!("packs/quirks/aws.toml"),
    include_str!("packs/quirks/azurerm.toml"),
    include_str!("packs/quirks/datadog.toml"),
    include_str!("packs/quirks/github.toml"),
    include_str!("packs/quirks/google.toml"),
    include_str!("packs/quirks/helm.toml"),
    include_str!("packs/quirks/kubernetes.toml"),
    include_str!("packs/quirks/proxmox-bpg.toml"),
    include_str!("packs/quirks/vault.toml"),
];

const CAUSES: [Cause; 7] = [
    Cause::WrongArgument,
    Cause::ObjectStopped,
    Cause::EquivalentValue,
    Cause::OmittedInConfig,
    Cause::OutsideChange,
    Cause::ProviderUpgrade,
    Cause::UnstableValue,
];

/// Why one argument differs between the state and the plan. Of those that fit, the first is used.
/// In types, paths and values, `*` stands for any text.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Quirk {
    /// The cause that such a difference has.
    pub cause: Cause,
    /// The resource types.
    pub types: Vec<String>,
    /// Names joined by dots, without indexes. A path covers everything below it.
    pub paths: Vec<String>,
    /// Values of which the state has one there. `""` is no value. By default, any.
    #[serde(default)]
    pub state: Vec<String>,
    /// The same for the plan.
    #[serde(default)]
    pub plan: Vec<String>,
    /// Other paths of the object, each with values of which it has one.
    #[serde(default)]
    pub when: BTreeMap<String, Vec<String>>,
    /// Both values are JSON documents, and the same if a list of one counts as its element.
    #[serde(default)]
    pub same_policy: bool,
    /// The first provider version of which this is true.
    pub since: Option<String>,
    /// The first provider version of which this is no longer true.
    pub fixed_in: Option<String>,
    /// The reason, as a clause that starts in lower case and has no full stop.
    pub why: String,
    /// What else looks the same, in the same form. It makes the finding `possible`.
    pub doubt: Option<String>,
    /// What the user should do, in the same form. By default, what the cause advises.
    pub remedy: Option<String>,
    /// The top-level arguments that the remedy sets to what the state has.
    #[serde(default)]
    pub write: Vec<String>,
    /// Whether `ignore_changes` is a cure: the first one, if there is no `remedy`.
    #[serde(default)]
    pub ignore: bool,
    /// For `equivalent-value`: no one could mean another thing by the other value, so the fix is safe.
    #[serde(default)]
    pub exact: bool,
    /// The file, page or report that shows it.
    pub source: String,
}

impl Quirk {
    /// The start of `path` that it lists. A version that is not known rules nothing out.
    pub fn listed(&self, type_name: &str, path: &AttrPath, version: Option<Version>) -> Option<AttrPath> {
        let is_about_it = self.types.iter().any(|listed| wildcard_match(listed, type_name))
            && is_within(version, &self.since, &self.fixed_in);
        let is_listed = |start: &AttrPath| {
            let names = start.names().collect::<Vec<_>>().join(".");
            self.paths.iter().any(|listed| wildcard_match(listed, &names))
        };
        (1..=path.len()).filter(|_| is_about_it).map(|len| path.prefix(len)).find(is_listed)
    }

    pub(super) fn check(&self) -> anyhow::Result<()> {
        ensure!(CAUSES.contains(&self.cause), "`{}` is not a cause that a quirk can have", self.cause);
        ensure!(!self.types.is_empty() && !self.paths.is_empty(), "`types` and `paths` must not be empty");
        for path in self.when.keys().chain(&self.write) {
            ensure!(path.parse::<AttrPath>().is_ok(), "{path:?} is not a path, such as \"disk[0].size\"");
        }
        let has_advice = self.cause == Cause::EquivalentValue || self.remedy.is_some() || self.ignore;
        ensure!(has_advice, "it needs a `remedy`, or `ignore = true`");
        ensure!(self.write.is_empty() || self.remedy.is_some(), "`write` needs a `remedy`");
        check_origin(&self.source, [&self.since, &self.fixed_in])
    }
}

/// Whether `value`, or a value inside it, is one of `patterns`. An empty list takes any value.
pub fn is_among(patterns: &[String], value: &Value) -> bool {
    let fits = |text: &str| patterns.iter().any(|pattern| wildcard_match(pattern, text));
    patterns.is_empty()
        || (value.is_empty() && patterns.iter().any(String::is_empty))
        || value.any(&|part| part.scalar_text().is_some_and(|text| !text.is_empty() && fits(text)))
}
