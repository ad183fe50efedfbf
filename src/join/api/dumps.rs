//! Ties the values that a provider printed. One may be an object as the API describes it, or a
//! part of the state that the provider was about to store.

use super::Source;
use super::calls::Call;
use super::names::{same_name, words};
use super::project::put;
use super::subjects::{Subject, Subjects, sole_best};
use super::tie::{self, Tie};
use super::values::{is_distinctive, same};
use crate::input::reply::read_dump;
use crate::model::traffic::{Dump, DumpSyntax};
use crate::model::{AttrPath, Step, Value};

/// Words that mark a dump of what the provider sent, which only repeats the configuration.
const OUTGOING: [&str; 14] = [
    "options",
    "opts",
    "request",
    "sending",
    "creating",
    "updating",
    "generated",
    "params",
    "parameters",
    "input",
    "payload",
    "desired",
    "defining",
    "planned",
];

type Ties<'s, 'a> = Vec<(&'s Subject<'a>, Tie<'a>)>;

pub fn read<'s, 'a>(subjects: &'s Subjects<'a>, dump: &Dump) -> Option<(Ties<'s, 'a>, Source)> {
    let heading = words(&dump.heading);
    if heading.iter().any(|word| OUTGOING.contains(&word.as_str())) {
        return None;
    }
    let data = read_dump(dump.syntax, &dump.text)?;
    let call = Call { provider: dump.provider.as_deref(), ..Call::default() };
    let mut ties = tie::find(subjects, &data.value, &call);
    if ties.is_empty() {
        ties.extend(part_of_state(subjects, dump, &data.value, &call));
    }
    let origin = "what the provider logged".into();
    let verbatim = dump.syntax != DumpSyntax::Go;
    Some((ties, Source { place: dump.place, origin, logged: true, whole: data.whole, verbatim }))
}

/// Ties a dump whose heading names the object, and works out which attribute it is.
fn part_of_state<'s, 'a>(
    subjects: &'s Subjects<'a>,
    dump: &Dump,
    value: &Value,
    call: &Call,
) -> Option<(&'s Subject<'a>, Tie<'a>)> {
    let quoted = dump.heading.split(['\'', '"']).skip(1).step_by(2);
    let bare = dump.heading.split_whitespace().map(|word| word.trim_matches([':', '(', ')', ',']));
    let labels: Vec<&str> = quoted.chain(bare.filter(|word| is_distinctive(word))).collect();
    let candidates =
        subjects.holding(labels.iter().copied()).into_iter().filter(|subject| call.may_concern(subject));
    let placed = candidates.filter_map(|subject| {
        let owner = labelled(subject.attributes, &labels)?;
        let name = attribute_in(subject.attributes.at(&owner), &dump.heading, value)?;
        Some((0, (subject, owner.child(name))))
    });
    let (subject, path) = sole_best(placed)?;
    let mut node = Value::Null;
    // The blocks before the one that is meant must be there for it to have its index.
    for (depth, step) in path.steps().iter().enumerate() {
        let earlier = if let Step::Index(index) = step { *index } else { 0 };
        (0..earlier).for_each(|index| put(&mut node, path.prefix(depth).element(index).steps(), Value::Null));
    }
    put(&mut node, path.steps(), value.clone());
    Some((subject, Tie { node, mapping: None, kind: path.to_string(), sure: false, full: false }))
}

/// The object itself where a label is its id or name, or the block that holds a distinctive label.
fn labelled(attributes: &Value, labels: &[&str]) -> Option<AttrPath> {
    let mut owner = None;
    attributes.for_each_leaf(&mut |path, leaf| {
        let identifies = |text: &str| match path.len() {
            1 => matches!(path.first_name(), "id" | "name"),
            _ => is_distinctive(text),
        };
        if leaf.as_str().is_some_and(|text| identifies(text) && labels.iter().any(|label| same(label, text)))
        {
            owner.get_or_insert_with(|| path.prefix(path.len() - 1));
        }
    });
    owner
}

/// The attribute that the heading names, or the list of blocks whose fields the value has.
fn attribute_in<'v>(owner: &'v Value, heading: &str, value: &Value) -> Option<&'v str> {
    let has_its_fields = |stored: &Value| {
        let (Some(dumped), Some(stored)) = (value.elements().first(), stored.elements().first()) else {
            return false;
        };
        let shared = dumped.members().filter(|(name, _)| stored.member(name).is_some()).count();
        shared >= 3 && shared * 4 >= dumped.members().count() * 3
    };
    let is_named = |name: &str| heading.split([' ', ':']).any(|word| same_name(word, name));
    let fitting = owner.members().filter(|(name, stored)| {
        let is_collection = matches!(stored, Value::List(_) | Value::Object(_));
        has_its_fields(stored) || (is_collection && is_named(name))
    });
    sole_best(fitting.map(|(name, _)| (0, name)))
}
