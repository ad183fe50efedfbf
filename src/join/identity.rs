//! Which real object a set of attributes stands for. Whatever asks "is this the same object?" asks here.

use std::borrow::Cow;
use std::hash::{BuildHasher, Hash};
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::api::select::{select, spread};
use super::api::values::text;
use crate::knowledge::identity::{TypeIdentity, USUAL_GLOBALS};
use crate::knowledge::template::Template;
use crate::knowledge::{FactKind, TypeKnowledge};
use crate::model::{AttrPath, Attributes, Confidence, Value};

/// What providers call the account that an object is in.
const ACCOUNTS: [&str; 5] = ["account_id", "owner_id", "project", "subscription_id", "tenant_id"];
/// And its place within that.
const PLACES: [&str; 4] = ["region", "location", "zone", "namespace"];

/// It holds no value in the clear, and outlives its input.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Identity {
    /// The kind and the id. Only objects that share it can be one.
    pub key: u64,
    /// Its ARN, self link or the like.
    global: Option<u64>,
    /// The resource identity that Terraform 1.12 and later store.
    declared: Leaves,
    /// The resource identity says which account it is in. That of a Kubernetes object names no cluster.
    is_declared_in_full: bool,
    /// The platform made the id up, so that no two accounts have it.
    has_unique_id: bool,
    scope: Leaves,
    /// With nothing better, all its values: any of them may name its parent.
    values: Leaves,
}

/// What shows that two objects are one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Likeness {
    GlobalName,
    ResourceIdentity,
    UniqueId,
    /// A name, which means one object only to one configuration of the provider.
    LocalId,
}

impl Likeness {
    pub fn confidence(self) -> Confidence {
        match self {
            Likeness::GlobalName | Likeness::ResourceIdentity => Confidence::Certain,
            Likeness::UniqueId | Likeness::LocalId => Confidence::Likely,
        }
    }

    /// What both have, in words.
    pub fn shared(self) -> &'static str {
        match self {
            Likeness::GlobalName => "the same id, within the same account and region",
            Likeness::ResourceIdentity => "the same resource identity",
            Likeness::UniqueId | Likeness::LocalId => "the same id, and no value that tells the two apart",
        }
    }
}

impl Identity {
    /// `None` for a type with no real object, and for an object with nothing to know it by.
    pub fn of(rules: &TypeIdentity, attributes: &Attributes) -> Option<Self> {
        let value = rules.has_object.then(|| attributes.peek())?;
        let id = id_of(&value).map(|id| spelling(rules, id));
        let global = global_name(rules, &value).map(hash);
        let stored = attributes.resource_identity();
        let declared = Leaves::of(&stored);
        let own =
            id.as_ref().map(hash).or(global).or_else(|| (!declared.0.is_empty()).then(|| hash(&declared)))?;
        let places = |(name, member): (&str, &Value)| {
            member
                .as_str()
                .is_some_and(|text| !text.is_empty() && (ACCOUNTS.contains(&name) || is_unique(text)))
        };
        Some(Self {
            key: hash((rules.kind, own)),
            global,
            declared,
            is_declared_in_full: stored.members().any(places),
            has_unique_id: id.is_some_and(|id| is_unique(&id)),
            scope: Leaves::scope(&value),
            values: if global.is_some() { Leaves::default() } else { Leaves::of(&value) },
        })
    }

    /// Whether it can be known again in another workspace.
    pub fn is_portable(&self) -> bool {
        self.global.is_some() || self.is_declared_in_full || self.has_unique_id
    }

    /// `None` where they are two objects.
    pub fn likeness(&self, other: &Self) -> Option<Likeness> {
        if self.key != other.key || !self.scope.agrees(&other.scope) || !self.declared.agrees(&other.declared)
        {
            return None;
        }
        match self.global.zip(other.global) {
            Some((one, other)) => (one == other).then_some(Likeness::GlobalName),
            None if self.is_declared_in_full && other.is_declared_in_full => Some(Likeness::ResourceIdentity),
            None if !self.values.agrees(&other.values) => None,
            None => Some(if self.has_unique_id { Likeness::UniqueId } else { Likeness::LocalId }),
        }
    }
}

/// Whether a part of an API's reply has the ARN or self link of a namesake of this object, in
/// another account or region, and not that of the object itself.
pub fn describes_a_namesake(reply: &Value, attributes: &Value) -> bool {
    /// The place, and the name within it.
    fn split(global: &str) -> Option<(&str, &str)> {
        let global = without_host(global);
        let at = match global.starts_with("arn:") {
            true => global.match_indices(':').nth(4),
            false => global.rmatch_indices('/').nth(1).filter(|_| global.starts_with("projects/")),
        };
        Some(global.split_at(at?.0))
    }
    let Some((place, name)) = USUAL_GLOBALS.iter().find_map(|name| split(attributes.member(name)?.as_str()?))
    else {
        return false;
    };
    let named = reply.members().filter_map(|(_, member)| split(text(member)?));
    let places: Vec<&str> = named.filter(|(_, other)| *other == name).map(|(place, _)| place).collect();
    !places.is_empty() && !places.contains(&place)
}

/// The same for any two objects that can be one, and found without parsing most of them.
pub fn rough_key(attributes: &Attributes) -> u64 {
    static ID: LazyLock<Finder> = LazyLock::new(|| Finder::new("\"id\":"));
    let sole_id = |json: &str| {
        let mut found = ID.find_iter(json.as_bytes());
        let Some(at) = found.next() else { return Some(String::new()) };
        let (id, _) = json[at + ID.needle().len()..].trim_start().strip_prefix('"')?.split_once('"')?;
        (!id.contains('\\') && found.next().is_none()).then(|| id.to_ascii_lowercase())
    };
    let parsed = || id_of(&attributes.peek()).unwrap_or_default().to_ascii_lowercase();
    hash(attributes.raw_text().and_then(sole_id).unwrap_or_else(parsed))
}

/// A provider writes `none` or `-` where an object has no id.
fn id_of(value: &Value) -> Option<&str> {
    value.member("id")?.scalar_text().filter(|id| !matches!(*id, "" | "none" | "-"))
}

/// The name that no other object anywhere has, in its one [`spelling`].
pub fn global_name<'v>(rules: &TypeIdentity, value: &'v Value) -> Option<Cow<'v, str>> {
    let name = |selector: &&str| {
        texts_at(value, selector).into_iter().find(|name| *selector != "id" || is_unique(name))
    };
    rules.global.iter().find_map(name).map(|name| spelling(rules, name))
}

/// A link without its host and API version, and an ARN without a closing `:*`.
fn without_host(id: &str) -> &str {
    let path = id.find("/projects/").filter(|_| id.starts_with("https://")).map_or(id, |at| &id[at + 1..]);
    path.strip_suffix(":*").filter(|_| path.starts_with("arn:")).unwrap_or(path)
}

/// The one spelling of an id.
pub fn spelling<'t>(rules: &TypeIdentity, id: &'t str) -> Cow<'t, str> {
    let name = without_host(id);
    if rules.ignores_case { name.to_ascii_lowercase().into() } else { name.into() }
}

/// Whether nothing that both show puts them in two accounts or regions.
pub fn may_share_a_place(one: &Value, other: &Value) -> bool {
    Leaves::scope(one).agrees(&Leaves::scope(other))
}

/// The account, subscription or project, where a pack says how to find it.
pub fn account(rules: &TypeIdentity, value: &Value) -> Option<String> {
    filled(rules.account?, value).pop()
}

/// Whether the value at `path` is one by which an object that is yet to be made can be known.
pub fn is_a_name(known: &TypeKnowledge, stored: &Value, path: &AttrPath) -> bool {
    let ends_the_id = || {
        let last = id_of(stored).and_then(|id| id.rsplit(['/', ':']).next()).filter(|last| last.len() >= 3);
        let value = stored.at(path);
        last.is_some() && value.elements().iter().chain([value]).any(|part| part.scalar_text() == last)
    };
    path.len() == 1
        && (path.first_name() == "name"
            || known.fact(FactKind::Identity, path, None).is_some()
            || ends_the_id())
}

pub fn filled(template: &Template, value: &Value) -> Vec<String> {
    template.fill(|selector| texts_at(value, selector))
}

/// The scalars that a selector finds, without the empty ones.
pub fn texts_at<'v>(value: &'v Value, selector: &str) -> Vec<&'v str> {
    // The search by names in any case style is slow, and most selectors are one exact name.
    let found = match value.member(selector) {
        Some(member) => vec![("", member)],
        None => select(("", value), selector),
    };
    spread(found).into_iter().filter_map(|(_, found)| text(found)).filter(|text| !text.is_empty()).collect()
}

/// An ARN, a long path, a UUID, or a prefix and a long run of hexadecimal digits. A bare run of
/// any other length than a UUID's is a hash of the content.
fn is_unique(id: &str) -> bool {
    let is_hex = |text: &str| text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_uuid = matches!(id.len(), 32 | 36) && id.split('-').all(is_hex);
    let is_path = ["/subscriptions/", "projects/", "https://", "arn:", "ocid1."]
        .iter()
        .any(|head| id.starts_with(head));
    is_uuid || is_path || id.rsplit_once('-').is_some_and(|(_, tail)| tail.len() >= 16 && is_hex(tail))
}

pub fn hash(value: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}

/// Hashes of paths and of the values there, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Leaves(Vec<(u64, u64)>);

impl Leaves {
    /// Flags and zeros are left out: an import gives those their defaults.
    fn of(value: &Value) -> Self {
        let mut leaves = Vec::new();
        value.for_each_leaf(&mut |path, leaf| {
            if !matches!(leaf, Value::Bool(_)) && !leaf.is_zero() {
                leaves.extend(leaf.scalar_text().map(|text| (hash(path), hash(text))));
            }
        });
        leaves.sort_unstable();
        Self(leaves)
    }

    /// `West Europe` is `westeurope`.
    fn scope(value: &Value) -> Self {
        let leaf = |name: &&str| {
            let text = value.member(name)?.as_str().filter(|text| !text.is_empty())?;
            Some((hash(name), hash(text.to_ascii_lowercase().replace(' ', ""))))
        };
        let mut leaves: Vec<_> = ACCOUNTS.iter().chain(&PLACES).filter_map(leaf).collect();
        leaves.sort_unstable();
        Self(leaves)
    }

    /// Whether no path that both have holds two values.
    fn agrees(&self, other: &Self) -> bool {
        self.0.iter().all(|(path, value)| {
            other
                .0
                .binary_search_by_key(path, |(path, _)| *path)
                .ok()
                .is_none_or(|at| other.0[at].1 == *value)
        })
    }
}
