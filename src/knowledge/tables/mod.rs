//! What each argument of a resource type is: whether it forces replacement, its default, its nesting.
//! docs/arguments.md has the method and the credits.

use std::collections::BTreeMap;
use std::io::Read;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use super::provider::Provider;
use crate::model::schema::Shape;
use crate::model::{AttrPath, Map, Value, Version};

/// Gzip members, one after the other. The index has each one's table, first type and offset.
const PACKED: &[u8] = include_bytes!("arguments.tsv.gz");
const INDEX: &str = include_str!("index.tsv");
const PROVIDERS: &str = include_str!("providers.tsv");

type Cache = Map<(String, Option<String>), Option<Arc<Table>>>;
static TABLES: LazyLock<Mutex<Cache>> = LazyLock::new(Mutex::default);

/// The arguments of one resource type.
#[derive(Debug)]
pub struct Table {
    /// Of the provider that it was made from.
    version: Option<Version>,
    pub provider_defaults: Option<ProviderDefaults>,
    /// By names joined with dots.
    arguments: BTreeMap<String, Argument>,
}

/// A map in the `provider` block that is merged under one of each resource, as default tags are.
#[derive(Clone, Copy, Debug)]
pub struct ProviderDefaults {
    /// Names joined by dots.
    pub setting: &'static str,
    pub argument: &'static str,
    /// The attribute that holds both.
    pub merged: &'static str,
}

#[derive(Debug)]
pub struct Argument {
    /// `None` where the provider decides case by case, or nothing is known.
    pub forces: Option<bool>,
    pub default: Option<Value>,
    /// Left out, it keeps the state's value, or gets one that is not known here.
    pub is_filled_in: bool,
    /// For a block, or an attribute that holds objects.
    pub nesting: Option<Shape>,
    pub is_required: bool,
    pub is_output: bool,
    pub is_write_only: bool,
    /// The provider may take two different values as equal.
    pub may_suppress: bool,
}

/// `provider` is a source without its host, or a bare name.
pub fn of(type_name: &str, provider: Option<&str>) -> Option<Arc<Table>> {
    let mut tables = TABLES.lock().unwrap_or_else(PoisonError::into_inner);
    let read = || {
        let provider = provider.map(Provider::parse);
        let rows = PROVIDERS.lines().skip(1).map(|row| row.split('\t').collect::<Vec<_>>());
        let mut fitting = rows.filter(|row| {
            type_name.starts_with(row[2])
                && provider.as_ref().is_none_or(|provider| provider.may_be_edition_of(row[1]))
        });
        fitting.find_map(|row| Table::read(&row, type_name)).map(Arc::new)
    };
    tables.entry((type_name.into(), provider.map(Into::into))).or_insert_with(read).clone()
}

impl Table {
    fn read(provider: &[&'static str], type_name: &str) -> Option<Self> {
        let members = INDEX
            .lines()
            .filter_map(|row| row.strip_prefix(provider[0])?.strip_prefix('\t')?.split_once('\t'));
        let (_, offset) = members.take_while(|(first, _)| *first <= type_name).last()?;
        let mut text = String::new();
        flate2::read::GzDecoder::new(PACKED.get(offset.parse().ok()?..)?).read_to_string(&mut text).ok()?;
        let rows = text.lines().filter_map(|row| row.strip_prefix(type_name)?.strip_prefix('\t'));
        let arguments: BTreeMap<_, _> = rows.filter_map(Argument::parse).collect();
        let provider_defaults = match provider.get(4..) {
            Some(&[setting, argument, merged]) if arguments.contains_key(merged) => {
                Some(ProviderDefaults { setting, argument, merged })
            }
            _ => None,
        };
        (!arguments.is_empty()).then(|| Self {
            version: Version::parse(provider[3]),
            provider_defaults,
            arguments,
        })
    }

    /// Whether it was made from the same major version, as far as that is known. Before 1.0 that is the second number.
    pub fn is_of(&self, version: Option<Version>) -> bool {
        let major = |Version(major, minor, _)| (major, if major == 0 { minor } else { 0 });
        version.zip(self.version).is_none_or(|(one, other)| major(one) == major(other))
    }

    /// The argument that `path` lies in. A key of a map belongs to the map.
    pub fn at(&self, path: &AttrPath) -> Option<&Argument> {
        let (mut key, mut found) = (String::new(), None::<&Argument>);
        let mut names = path.names();
        while let Some(name) = names.next() {
            key.extend([if key.is_empty() { "" } else { "." }, name]);
            found = self.arguments.get(&key);
            match found?.nesting {
                None => break,
                Some(Shape::Map) => _ = names.next(),
                Some(_) => {}
            }
        }
        found
    }
}

impl Argument {
    fn parse(row: &str) -> Option<(String, Self)> {
        let [path, forces, default, computed, nesting, mode, notes] = row.split('\t').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let has = |note| notes.split(',').any(|listed| listed == note);
        let argument = Self {
            forces: (matches!(forces, "yes" | "no") && !has("conditional") && !has("in-set"))
                .then_some(forces == "yes"),
            default: Value::from_json(default).ok(),
            is_filled_in: computed == "true"
                || has("default-varies")
                || has("default-unknown")
                || mode == "?",
            nesting: [
                ("list", Shape::List),
                ("set", Shape::Set),
                ("single", Shape::Single),
                ("map", Shape::Map),
            ]
            .into_iter()
            .find_map(|(name, shape)| (name == nesting).then_some(shape)),
            is_required: mode == "required",
            is_output: mode == "output",
            is_write_only: has("write-only"),
            may_suppress: has("suppress"),
        };
        Some((path.into(), argument))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_member_of_the_index_unpacks_to_its_first_type() {
        for row in INDEX.lines() {
            let [table, first, _] = row.split('\t').collect::<Vec<_>>()[..] else { panic!("{row}") };
            let provider: Vec<_> = PROVIDERS
                .lines()
                .find(|row| row.split('\t').next() == Some(table))
                .unwrap()
                .split('\t')
                .collect();
            assert!(first.starts_with(provider[2]) && Table::read(&provider, first).is_some(), "{row}");
        }
    }

    #[test]
    fn an_argument_is_found_through_blocks_and_map_keys() {
        let table = of("aws_ecr_repository", Some("hashicorp/aws")).unwrap();
        let at = |path: &str| table.at(&path.parse().unwrap());
        assert_eq!(
            at("encryption_configuration[0].encryption_type").unwrap().default,
            Some(Value::string("AES256"))
        );
        assert_eq!(
            (at("name").unwrap().forces, at("tags[\"Name\"]").unwrap().forces),
            (Some(true), Some(false))
        );
        assert!(at("encryption_configuration[0].no_such").is_none());
        assert!(table.is_of(Some(Version(6, 0, 0))) && !table.is_of(Some(Version(5, 100, 0))));
        assert!(of("aws_ecr_repository", Some("acme/other")).is_none());
    }
}
