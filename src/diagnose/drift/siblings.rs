//! Whether another resource of the workspace accounts for a difference: a rule that is declared by
//! itself also turns up in its group, one refresh later.

use std::cell::OnceCell;
use std::hash::BuildHasher;

use super::versions::Versions;
use crate::compare::{Difference, DifferenceKind};
use crate::join::Workspace;
use crate::knowledge::Fact;
use crate::model::plan::PlanForm;
use crate::model::{Action, Address, Attributes, Map, Set, Step, Value};

/// A shorter text is shared by chance too often to name an object.
const SHORTEST_NAME: usize = 2;
/// Where no pack says that siblings fill an attribute, one value alone must be this long to count.
const DISTINCT: usize = 8;

pub struct Siblings<'w> {
    workspace: &'w Workspace,
    index: OnceCell<Index<'w>>,
}

#[derive(Clone, Copy)]
enum Reach {
    Module,
    Workspace,
}

struct Index<'w> {
    /// Those of one module stand together.
    all: Vec<Sibling<'w>>,
    /// Positions in `all`, by a text that they hold.
    referring: Map<&'w str, Vec<usize>>,
}

/// A managed object as Terraform recorded it before the refresh, so that two objects that were
/// both changed outside cannot vouch for each other.
struct Sibling<'w> {
    address: &'w Address,
    module: u64,
    attributes: &'w Attributes,
    is_gone: bool,
    values: OnceCell<Set<Value>>,
}

impl<'w> Siblings<'w> {
    pub fn new(workspace: &'w Workspace) -> Self {
        Self { workspace, index: OnceCell::new() }
    }

    /// Whether an input shows the objects that did not change.
    pub fn are_visible(&self) -> bool {
        self.workspace.states.iter().any(|state| !state.partial)
            || self.workspace.plan.as_ref().is_some_and(|plan| plan.form == PlanForm::Json)
    }

    /// Whether resources that refer to the object hold what came, or held what went and are gone.
    /// `fact` is the pack's word that siblings fill the attribute.
    pub fn account_for(&self, versions: &Versions, difference: &Difference, fact: Option<&Fact>) -> bool {
        // They are nearly always in the same module, and a common name has holders in all of them.
        [Reach::Module, Reach::Workspace]
            .into_iter()
            .any(|reach| self.account_within(reach, versions, difference, fact))
    }

    fn account_within(
        &self,
        reach: Reach,
        versions: &Versions,
        difference: &Difference,
        fact: Option<&Fact>,
    ) -> bool {
        let (steps, is_known) = (difference.path.steps(), fact.is_some());
        let is_removal = matches!(difference.kind, DifferenceKind::Removed | DifferenceKind::ElementRemoved);
        let only_fills = matches!(difference.kind, DifferenceKind::Added | DifferenceKind::ElementAdded);
        if !is_known && (!only_fills || steps.iter().any(|step| matches!(step, Step::Key(_)))) {
            return false;
        }
        // Something that goes from inside an element is no whole element of a sibling's.
        let object = if is_removal && steps.len() <= 2 { &versions.before } else { &versions.after };
        let is_gone = is_removal && steps.len() <= 2;
        let whole = object.at(&difference.path.prefix(2));
        let referrers = self.referring_to(versions, is_gone, reach);
        if referrers.is_empty() {
            return false;
        }
        let claims = claims(whole);
        let are_held = |claim: &Vec<Value>| {
            let is_distinct = |value: &Value| value.as_str().is_none_or(|text| text.len() >= DISTINCT);
            // One rule for traffic out does not also account for the same rule for traffic in.
            let needed = elements_holding(object, claim).max(1);
            (is_known || claim.len() > 1 || claim.iter().all(is_distinct))
                && referrers.iter().filter(|sibling| sibling.holds(claim)).nth(needed - 1).is_some()
        };
        if claims.iter().all(are_held) && !claims.is_empty() {
            return true;
        }
        // A sibling may name a third object whose details are copied here, or spell a setting its own way.
        let name = difference.path.first_name();
        let mut links = whole.members().filter(|(name, value)| name.ends_with("_id") && !value.is_zero());
        let is_only_one = object.member(name).is_some_and(|attribute| attribute.elements().len() == 1);
        let setter = fact.and_then(|fact| fact.set_by.get(name)).filter(|_| is_only_one);
        (is_known && links.any(|(_, link)| are_held(&canonical(link).into_iter().collect())))
            || setter
                .is_some_and(|setter| referrers.iter().any(|sibling| sibling.address.type_name() == setter))
    }

    fn referring_to(&self, versions: &Versions, is_gone: bool, reach: Reach) -> Vec<&Sibling<'w>> {
        let index = self.index.get_or_init(|| self.build());
        let module = module_hash(versions.address);
        let mut positions = Vec::new();
        for holders in names_of(&versions.after).filter_map(|name| index.referring.get(name)) {
            positions.extend_from_slice(match reach {
                Reach::Workspace => holders,
                Reach::Module => {
                    let start = holders.partition_point(|&at| index.all[at].module < module);
                    &holders[start..holders.partition_point(|&at| index.all[at].module <= module)]
                }
            });
        }
        positions.sort();
        positions.dedup();
        let is_other = |sibling: &&Sibling| {
            sibling.is_gone == is_gone && sibling.address.type_name() != versions.address.type_name()
        };
        positions.into_iter().map(|position| &index.all[position]).filter(is_other).collect()
    }

    fn build(&self) -> Index<'w> {
        let mut all = recorded(self.workspace);
        all.sort_by_key(|sibling| sibling.module);
        let mut referring: Map<&str, Vec<usize>> = Map::default();
        for (position, sibling) in all.iter().enumerate() {
            let mut note = |text: &'w str| {
                if text.len() >= SHORTEST_NAME {
                    referring.entry(text).or_default().push(position);
                }
            };
            match sibling.attributes.raw_text() {
                Some(json) => string_values(json).for_each(note),
                None => sibling
                    .attributes
                    .value()
                    .for_each_leaf(&mut |_, leaf| leaf.as_str().into_iter().for_each(&mut note)),
            }
        }
        Index { all, referring }
    }
}

/// What stands between the quotes of a JSON text, names aside. Finding these is far cheaper than parsing.
fn string_values(json: &str) -> impl Iterator<Item = &str> {
    let bytes = json.as_bytes();
    let is_escaped = |at: usize| bytes[..at].iter().rev().take_while(|byte| **byte == b'\\').count() % 2 == 1;
    let mut quotes = memchr::memchr_iter(b'"', bytes).filter(move |&at| !is_escaped(at));
    let strings = std::iter::from_fn(move || Some((quotes.next()?, quotes.next()?)));
    strings.filter(|&(_, end)| bytes.get(end + 1) != Some(&b':')).map(|(start, end)| &json[start + 1..end])
}

/// Every managed object once, in its earliest whole version.
fn recorded(workspace: &Workspace) -> Vec<Sibling<'_>> {
    let changes = workspace.drift().iter().chain(workspace.changes());
    let whole = changes.filter(|change| !change.partial && change.action != Action::Create);
    let refreshed = workspace.plan.iter().flat_map(|plan| &plan.refreshed);
    let stored = refreshed.chain(workspace.states.iter().flat_map(|state| &state.objects));
    let versions = (whole.map(|change| (&change.address, &change.before)))
        .chain(stored.map(|object| (&object.address, &object.attributes)));
    let is_gone = |address| match workspace.drift_of(address) {
        Some(entry) => entry.action == Action::Delete,
        None => workspace.states.len() > 1 && workspace.object(address).is_none(),
    };
    let mut seen = Set::default();
    versions
        .filter(|(address, _)| address.is_managed() && seen.insert(*address))
        .map(|(address, attributes)| Sibling {
            address,
            module: module_hash(address),
            attributes,
            is_gone: is_gone(address),
            values: OnceCell::new(),
        })
        .collect()
}

fn module_hash(address: &Address) -> u64 {
    foldhash::fast::FixedState::default().hash_one(address.module())
}

impl Sibling<'_> {
    fn holds(&self, claim: &[Value]) -> bool {
        // JSON spells such a text in one way only, so an object whose JSON lacks it need not be parsed.
        let is_plain =
            |text: &&str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.:".contains(&byte));
        let lacks = |json: &str| {
            claim.iter().filter_map(Value::as_str).filter(is_plain).any(|text| !json.contains(text))
        };
        if self.values.get().is_none() && self.attributes.raw_text().is_some_and(lacks) {
            return false;
        }
        let values = self.values.get_or_init(|| telling(&self.attributes.peek()).into_iter().collect());
        claim.iter().all(|value| values.contains(value))
    }
}

/// The id, and the longer and shorter forms of it: a URL that ends in it, the name that it ends in.
fn names_of(object: &Value) -> impl Iterator<Item = &str> {
    let id = object.member("id").and_then(Value::as_str).unwrap_or_default();
    let ends_in = |long: &str, short: &str| {
        short.len() >= SHORTEST_NAME
            && long.strip_suffix(short).is_some_and(|rest| rest.is_empty() || rest.ends_with(['/', ':']))
    };
    object
        .members()
        .filter_map(|(_, value)| value.as_str())
        .filter(move |text| ends_in(text, id) || ends_in(id, text))
}

/// A value as any resource would hold it. `None` for one that says nothing of where it came from.
fn canonical(leaf: &Value) -> Option<Value> {
    let text = leaf.scalar_text().filter(|text| !leaf.is_zero() && *text != "true")?;
    Some(leaf.embedded_json().unwrap_or_else(|| Value::string(text)))
}

fn telling(value: &Value) -> Vec<Value> {
    let inner = value.elements().iter().chain(value.members().map(|(_, member)| member));
    canonical(value).into_iter().chain(inner.flat_map(telling)).collect()
}

/// The sets of values that must each be held by one sibling. An API may merge rules that differ
/// only in one list, so each entry of a list goes with the block's own values.
fn claims(element: &Value) -> Vec<Vec<Value>> {
    let parts = || element.members().map(|(_, member)| member);
    let own: Vec<Value> = parts().chain([element]).filter_map(canonical).collect();
    let nested =
        parts().chain(element.elements()).filter(|part| part.scalar_text().is_none() || own.is_empty());
    let entries: Vec<_> = nested.flat_map(telling).map(|entry| [&own[..], &[entry]].concat()).collect();
    if entries.is_empty() && !own.is_empty() { vec![own] } else { entries }
}

/// How many blocks of the object have all these values.
fn elements_holding(object: &Value, claim: &[Value]) -> usize {
    let blocks = object.members().flat_map(|(_, attribute)| attribute.elements());
    let blocks = blocks.filter(|element| matches!(element, Value::Object(_)));
    blocks.filter(|block| claim.iter().all(|wanted| block.any(&|leaf| is_same(leaf, wanted)))).count()
}

fn is_same(leaf: &Value, wanted: &Value) -> bool {
    match wanted.as_str() {
        Some(text) => leaf.scalar_text() == Some(text),
        None => leaf.embedded_json().as_ref() == Some(wanted),
    }
}
