//! The format of a provider pack.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::api::ApiMapping;
use super::failures::Failure;
use super::identity::IdentityRules;
use super::listings::Listing;
use crate::model::pattern::wildcard_match;
use crate::model::{AttrPath, Value, Version};

/// Facts about one provider. Several packs for one provider add up.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Pack {
    /// Always 1.
    pub format_version: u32,
    /// The provider's sources without a registry host, in lower case: `bpg/proxmox`.
    pub sources: Vec<String>,
    /// How its type names begin, for inputs that name no provider: `proxmox_virtual_environment_`.
    pub type_prefixes: Vec<String>,
    /// By type name. `*` stands for any text.
    #[serde(default)]
    pub resources: BTreeMap<String, ResourceType>,
    #[serde(default)]
    pub api: Vec<ApiMapping>,
    #[serde(default)]
    pub failures: Vec<Failure>,
    #[serde(default)]
    pub quirks: Vec<super::quirks::Quirk>,
    #[serde(default)]
    pub import_ids: Vec<super::import_ids::ImportId>,
    pub identity: Option<IdentityRules>,
    #[serde(default)]
    pub listings: Vec<Listing>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ResourceType {
    /// What destroying one costs.
    pub worth: Option<Worth>,
    /// What goes with it, where that is not plain data.
    pub loses: Option<Loses>,
    /// Where `worth` and `loses` come from.
    pub source: Option<String>,
    #[serde(default)]
    pub facts: Vec<Fact>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Worth {
    /// Its contents do not come back when it is created again.
    HoldsData,
    /// It exists to be replaced.
    Disposable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Loses {
    /// A key that other data is encrypted with.
    Key,
    /// A secret that others hold a copy of.
    Secret,
    /// An address that the platform chose, and that a new object does not get.
    Address,
}

/// One thing that is true of some attributes of a type.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Fact {
    pub kind: FactKind,
    /// Names joined by dots, without indexes. A path covers everything below it.
    pub paths: Vec<String>,
    /// The first provider version of which this is true.
    pub since: Option<String>,
    /// The first provider version of which this is no longer true.
    pub fixed_in: Option<String>,
    /// As text: the default, the value that an import makes up, the one new value that does harm, or
    /// the value with which a safeguard is on.
    pub value: Option<String>,
    /// For a fact about a change: which changes. By default, any.
    pub when: Option<When>,
    /// For `lowered`: the values, as text, that mean no limit.
    #[serde(default)]
    pub forever: Vec<String>,
    /// For `major-version`: how many of a version's numbers make the major version. By default, 1.
    pub parts: Option<usize>,
    /// For a fact about a change: the member that tells the elements of a list apart.
    pub key: Option<String>,
    /// Values, by path, that the object must all have for the fact to hold.
    #[serde(default)]
    pub only_if: BTreeMap<String, String>,
    /// Values, by path, any of which rules the fact out.
    #[serde(default)]
    pub unless: BTreeMap<String, String>,
    /// For `inline-members`: the resource that declares one member by itself.
    pub declared_by: Option<Declarer>,
    /// For `filled-by-sibling`: by path, the resource type that sets that block and spells its values another way.
    #[serde(default)]
    pub set_by: BTreeMap<String, String>,
    /// The reason, as a clause that starts in lower case and has no full stop.
    pub why: Option<String>,
    /// What the user should do, in the same form.
    pub remedy: Option<String>,
    /// An argument that cures it, and the value to set it to.
    pub set: Option<Cure>,
    /// For `often-empty`: values, by path, under which its first path should be filled even if nothing reads it.
    #[serde(default)]
    pub expected_when: BTreeMap<String, String>,
    /// For `often-empty`: values, by path, under which it is rightly empty.
    #[serde(default)]
    pub normal_when: BTreeMap<String, String>,
    /// The file, page or report that shows it.
    pub source: String,
}

/// The changes that a fact is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum When {
    /// Any change.
    Changed,
    /// Any change that leaves it with a value.
    Set,
    /// To a smaller number, size or duration.
    Lowered,
    /// From a value to false, 0 or nothing.
    SwitchedOff,
    /// To a later major version.
    MajorVersion,
    /// To an earlier version.
    OlderVersion,
    /// An element leaves a list, or a list in a JSON document.
    MemberRemoved,
}

/// A type of which each object is one member of another object's list.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Declarer {
    #[serde(rename = "type")]
    pub type_name: String,
    /// Its argument that holds the other object's `id` or `name`.
    pub parent: String,
    /// For members that are blocks: by their argument, its argument with the same value.
    #[serde(default)]
    pub same: BTreeMap<String, String>,
    /// For members that are plain values: its argument that holds one.
    pub member: Option<String>,
    /// Values, by path, that it must all have.
    #[serde(default)]
    pub only_if: BTreeMap<String, String>,
    /// Its values that a member has as 0 or empty, such as `-1` for any port.
    #[serde(default)]
    pub as_zero: Vec<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Cure {
    /// Names joined by dots. It takes its indexes from the attribute that it cures.
    pub path: String,
    /// As JSON: `true`, `"text"`.
    pub value: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum FactKind {
    /// No import fills it, because the API does not return it.
    Unreadable,
    /// The API returns it and the provider does not store it.
    Dropped,
    /// An import stores a guess or a default, not the real value.
    Guessed,
    /// The provider fills it in on create, so null in a state is a sign of an import.
    Default,
    /// A default that `since` introduced, so that older objects have null.
    AddedDefault,
    /// It must be set on create, so null in a state is a sign of an import.
    Required,
    /// A change of it replaces the object. For plans that name no forcing paths.
    ForcesReplacement,
    /// A computed value that should be there, and often is not.
    OftenEmpty,
    /// A change of it replaces the object, but only as `when`, `only_if` and `unless` say.
    SometimesReplaces,
    /// A change of it in place loses data.
    DestructiveChange,
    /// Removing an element of it in place loses data.
    DestructiveRemoval,
    /// A change of it in place restarts or stops something.
    Interrupts,
    /// The plan shows a change of it in place, and the provider or the API refuses that.
    RefusedChange,
    /// A change of it in place weakens a safeguard, or cannot be undone.
    RiskyChange,
    /// While it is on, the object cannot be destroyed.
    Protection,
    /// While it is on, a snapshot is taken before the object is destroyed.
    FinalSnapshot,
    /// While it is on, a destroy only drops the object from the state.
    KeptOnDestroy,
    /// A list that is written whole, and so revokes the members that separate resources declare.
    InlineMembers,
    /// Removing it in place has an effect that users do not expect, such as a reboot.
    Disruptive,
    /// The platform changes it by itself, as with a disk that grows.
    ChangesItself,
    /// The API does not keep the order of its elements.
    Unordered,
    /// The API keeps its own spelling of it, so letter case, white space and the like mean nothing.
    Normalised,
    /// The provider plans no change where it is spelled or ordered another way, or is left out while the state has `value`.
    Tolerated,
    /// It tells one object from another, or one block of a set from another.
    Identity,
    /// Another name for the object that its `id` stands for, as an alias has for its target.
    Alias,
    /// A secret, whether or not an input marks it.
    Sensitive,
    /// A copy of another attribute, so that its drift is noise.
    Mirror,
    /// A counter or a time stamp, so that its drift is noise.
    Counter,
    /// Other resources fill it in, so that its drift is noise where they account for it.
    FilledBySibling,
}

impl FactKind {
    /// Whether its facts take `when` and the keys that go with that.
    pub fn is_about_a_change(self) -> bool {
        use FactKind::*;
        matches!(
            self,
            SometimesReplaces
                | DestructiveChange
                | DestructiveRemoval
                | Interrupts
                | RefusedChange
                | RiskyChange
        )
    }

    /// Whether its facts name a switch that softens a destroy.
    pub fn is_safeguard(self) -> bool {
        matches!(self, FactKind::Protection | FactKind::FinalSnapshot | FactKind::KeptOnDestroy)
    }

    pub fn loses_data(self) -> bool {
        matches!(self, FactKind::DestructiveChange | FactKind::DestructiveRemoval)
    }
}

impl Fact {
    /// The changes that it is about.
    pub fn when(&self) -> When {
        match self.kind {
            FactKind::DestructiveRemoval => When::MemberRemoved,
            kind if kind.is_safeguard() => When::SwitchedOff,
            _ => self.when.unwrap_or(When::Changed),
        }
    }
    /// Whether `path` is one of its paths or lies below one.
    pub fn covers(&self, path: &AttrPath) -> bool {
        self.paths.iter().any(|listed| path_covers(listed, path))
    }

    /// Whether `path` is one of its paths, and not only below one.
    pub fn lists(&self, path: &AttrPath) -> bool {
        self.paths.iter().any(|listed| listed.split('.').eq(path.names()))
    }

    /// Whether it names a value, and that is this one.
    pub fn gives(&self, value: &Value) -> bool {
        self.value.is_some() && self.value.as_deref() == value.scalar_text()
    }

    /// Whether it names this value, or holds for any.
    pub fn admits(&self, value: &Value) -> bool {
        self.value.is_none() || self.gives(value)
    }

    /// Whether it is true of `version`. `None` where that depends on a version that is not known.
    pub fn holds_for(&self, version: Option<Version>) -> Option<bool> {
        let bound = |text: &Option<String>| text.as_deref().and_then(Version::parse);
        match (bound(&self.since), bound(&self.fixed_in)) {
            (None, None) => Some(true),
            (since, fixed_in) => version.map(|version| {
                since.is_none_or(|since| version >= since) && fixed_in.is_none_or(|fixed| version < fixed)
            }),
        }
    }
}

/// Whether `path` is `listed`, which is names joined by dots, or lies below it.
pub(super) fn path_covers(listed: &str, path: &AttrPath) -> bool {
    let mut names = path.names();
    listed.split('.').all(|step| names.next().is_some_and(|name| step_matches(step, name)))
}

/// Whether one step of a pack's path stands for this name.
pub fn step_matches(step: &str, name: &str) -> bool {
    step == name || (step.contains('*') && wildcard_match(step, name))
}
