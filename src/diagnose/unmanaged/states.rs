//! All that the given states hold, indexed by the attributes that listings ask for.

use super::listing::Listed;
use crate::diagnose::owners::held;
use crate::join::Workspace;
use crate::join::identity::{filled, global_name, spelling, texts_at};
use crate::knowledge::identity::TypeIdentity;
use crate::knowledge::{Knowledge, Pack};
use crate::model::{Action, Address, Attributes, Map, Set, Value};

/// By the value of one attribute, the global name of each object that has it.
type Index = Map<String, Vec<Option<String>>>;

pub struct Held<'w> {
    types: Map<&'w str, (TypeIdentity<'w>, Vec<&'w Value>)>,
    /// By kind and attribute.
    indexes: Map<(&'w str, &'w str), Index>,
}

/// Stands for the global name, whichever attribute holds it.
const GLOBAL: &str = "";

impl<'w> Held<'w> {
    pub fn new(workspaces: &'w [Workspace], knowledge: &'w Knowledge) -> Self {
        let mut types: Map<_, (_, Vec<_>)> = Map::default();
        for (address, attributes) in workspaces.iter().flat_map(in_state) {
            let name = address.type_name();
            types
                .entry(name)
                .or_insert_with(|| (knowledge.identity_of(name), Vec::new()))
                .1
                .push(attributes.value());
        }
        Self { types, indexes: Map::default() }
    }

    pub fn uses(&self, pack: &Pack) -> bool {
        self.types.keys().any(|name| pack.type_prefixes.iter().any(|prefix| name.starts_with(prefix)))
    }

    fn objects(&self) -> impl Iterator<Item = (&TypeIdentity<'w>, &'w Value)> {
        self.types.values().flat_map(|(rules, values)| values.iter().map(move |value| (rules, *value)))
    }

    pub fn ids(&self) -> impl Iterator<Item = String> {
        self.objects().flat_map(|(rules, value)| {
            texts_at(value, "id").into_iter().map(|id| spelling(rules, id).into_owned())
        })
    }

    /// The ids of what comes with these objects.
    pub fn parts(&self) -> Set<String> {
        let mut parts = Set::default();
        for (rules, value) in self.objects() {
            let ids = rules.parts.iter().flat_map(|template| filled(template, value));
            parts.extend(ids.map(|id| spelling(rules, &id).into_owned()));
        }
        parts
    }

    pub fn holds(&mut self, listed: &Listed<'w>) -> bool {
        let by_global = listed.global.iter().map(|name| (GLOBAL, name.clone()));
        by_global.chain(listed.stored_as()).any(|(attribute, value)| {
            let namesakes = self.index(listed.rules.kind, attribute).get(&value);
            namesakes.is_some_and(|all| all.iter().any(|global| listed.may_be(global.as_deref())))
        })
    }

    /// A resource of another kind does not count: a topic's policy has the topic's id and ARN.
    fn index(&mut self, kind: &'w str, attribute: &'w str) -> &Index {
        self.indexes.entry((kind, attribute)).or_insert_with(|| {
            let mut index = Index::default();
            for (rules, values) in self.types.values().filter(|(rules, _)| rules.kind == kind) {
                for value in values {
                    let global = global_name(rules, value).map(String::from);
                    let keys = if attribute == GLOBAL {
                        global.as_deref().into_iter().collect()
                    } else {
                        texts_at(value, attribute)
                    };
                    for key in keys {
                        index.entry(spelling(rules, key).into_owned()).or_default().push(global.clone());
                    }
                }
            }
            index
        })
    }
}

/// A deposed object, and one that is yet to be forgotten, are still in the state.
fn in_state(workspace: &Workspace) -> impl Iterator<Item = (&Address, &Attributes)> {
    let current = held(workspace).into_iter().map(|stored| (stored.address, stored.attributes));
    let leaving = workspace
        .changes()
        .iter()
        .filter(|change| change.deposed.is_some() || change.action == Action::Forget);
    let deposed = workspace
        .states
        .last()
        .into_iter()
        .flat_map(|state| &state.objects)
        .filter(|object| object.deposed.is_some());
    current
        .chain(leaving.map(|change| (&change.address, &change.before)))
        .chain(deposed.map(|object| (&object.address, &object.attributes)))
}
