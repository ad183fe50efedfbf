//! Takes the tree of a printed diff apart into the value before and the value after.

use std::collections::BTreeMap;

use super::syntax::{Bracket, Item, Mark, Name, Node, Term};
use crate::model::{AttrPath, Members, Set, Value};

/// Hidden elements get a stand-in each, so that the others keep their indexes. A longer run gets one.
const MAX_STAND_INS: usize = 64;

#[derive(Debug, Default)]
pub struct Sides {
    pub before: Value,
    pub after: Value,
    pub forcing: Vec<AttrPath>,
    pub sensitive: Vec<AttrPath>,
    pub unindexed: Vec<AttrPath>,
    pub inexact: Vec<AttrPath>,
    pub changed_unseen: Vec<AttrPath>,
    pub is_partial: bool,
    /// A line end was added to one side of a string, in place of white space that is not shown.
    pub guesses_spacing: bool,
}

/// A side is `None` where the thing does not exist on it.
type Pair = (Option<Value>, Option<Value>);

pub fn split(items: Vec<Item>) -> Sides {
    let mut sides = Sides::default();
    (sides.before, sides.after) = sides.object(items, &AttrPath::default());
    sides.inexact.retain(|path| !path.is_empty());
    sides.drop_repeats();
    sides
}

impl Sides {
    pub fn drop_repeats(&mut self) {
        for paths in [&mut self.forcing, &mut self.sensitive, &mut self.unindexed, &mut self.inexact] {
            let mut seen = Set::default();
            paths.retain(|path| seen.insert(path.clone()));
        }
    }

    fn object(&mut self, items: Vec<Item>, path: &AttrPath) -> (Value, Value) {
        let (mut before, mut after) = (BTreeMap::new(), BTreeMap::new());
        let hides_blocks = items.iter().any(|item| matches!(item, Item::HiddenBlocks));
        for item in items {
            let mut node = match item {
                Item::Node(node) => node,
                Item::SensitiveContent => {
                    self.sensitive.push(path.clone());
                    return (Value::Withheld, Value::Withheld);
                }
                Item::Hidden(_) | Item::HiddenBlocks => {
                    self.is_partial = true;
                    self.inexact.push(path.clone());
                    continue;
                }
            };
            match std::mem::take(&mut node.name) {
                Name::Element => {}
                Name::Attribute(name) => {
                    let path = path.child(&name);
                    let (old, new) = self.node(node, &path, &path);
                    before.extend(old.map(|old| (name.clone(), old)));
                    after.extend(new.map(|new| (name, new)));
                }
                Name::Block { name, label } => {
                    let run = path.child(&name);
                    let side = if node.mark == Mark::Remove { &before } else { &after };
                    let index = side.get(&name).map_or(0, |blocks| blocks.elements().len());
                    let own = label.as_deref().map_or_else(|| run.element(index), |label| run.child(label));
                    // `NAME (known after apply)` stands for the new blocks, and says nothing of the old.
                    if matches!(node.terms[..], [Term::Plain(Value::Unknown)]) {
                        node.mark = Mark::Add;
                    }
                    let (old, new) = self.node(node, &own, &run);
                    add_block(&mut before, &name, label.as_deref(), old);
                    add_block(&mut after, &name, label.as_deref(), new);
                    if hides_blocks && label.is_none() {
                        self.unindexed.push(run);
                    }
                }
            }
        }
        (Value::object(before), Value::object(after))
    }

    fn list(&mut self, items: Vec<Item>, path: &AttrPath) -> (Value, Value) {
        let (mut before, mut after) = (Vec::new(), Vec::new());
        // A list of values shows the neighbours of a change. Sets and lists of nested attributes
        // show none, and count all hidden elements at their end.
        let shows_neighbours =
            items.iter().any(|item| matches!(item, Item::Node(node) if node.mark == Mark::Keep));
        if !shows_neighbours && matches!(items[..], [_, .., Item::Hidden(_)]) {
            self.unindexed.push(path.clone());
        }
        for item in items {
            match item {
                Item::Node(node) => {
                    let own =
                        path.element(if node.mark == Mark::Remove { before.len() } else { after.len() });
                    // The marker on an element that comes or goes is its set's.
                    let forced = if node.mark == Mark::Update { &own } else { path };
                    let (old, new) = self.node(node, &own, forced);
                    before.extend(old);
                    after.extend(new);
                }
                Item::Hidden(count) => {
                    self.is_partial = true;
                    if count > MAX_STAND_INS {
                        self.unindexed.push(path.clone());
                    }
                    let stand_ins = if count > MAX_STAND_INS { 1 } else { count };
                    before.resize(before.len() + stand_ins, Value::Withheld);
                    after.resize(after.len() + stand_ins, Value::Withheld);
                }
                Item::HiddenBlocks | Item::SensitiveContent => {}
            }
        }
        (Value::List(before), Value::List(after))
    }

    /// `forced` is the path that a `# forces replacement` on this node speaks of.
    fn node(&mut self, node: Node, path: &AttrPath, forced: &AttrPath) -> Pair {
        if node.forces_replacement {
            self.forcing.push(forced.clone());
        }
        let mut terms = node.terms.into_iter();
        let (Some(first), second) = (terms.next(), terms.next_back()) else { return (None, None) };
        let hides_spacing = matches!(first, Term::Heredoc { .. } | Term::Nested(Bracket::Json, _));
        let is_plain = matches!(first, Term::Plain(_));
        let (mut old, mut new) = self.term(first, path);
        let has_arrow = second.is_some();
        if let Some(second) = second {
            new = self.term(second, path).1;
        } else if node.mark == Mark::Update && is_plain {
            // The line has lost its other value, which must not pass for the same.
            *(if new == Value::Unknown { &mut old } else { &mut new }) = Value::Withheld;
        } else if let (Mark::Update, true, Value::String(old), Value::String(new)) =
            (node.mark, hides_spacing, &mut old, &mut new)
            && old == new
        {
            // The two differ in white space that is not shown. Which side has more is not known.
            if old.ends_with('\n') {
                old.pop();
            } else {
                new.push('\n');
            }
            self.guesses_spacing = true;
            self.inexact.push(path.clone());
        }
        if node.mark == Mark::Update && old == Value::Withheld && new == Value::Withheld {
            self.changed_unseen.push(path.clone());
        }
        match node.mark {
            Mark::Add if !has_arrow => (None, Some(new)),
            Mark::Remove if !has_arrow || new.is_null() => (Some(old), None),
            _ => (Some(old), Some(new)),
        }
    }

    fn term(&mut self, term: Term, path: &AttrPath) -> (Value, Value) {
        match term {
            Term::Plain(value) => (value.clone(), value),
            Term::Sensitive => {
                self.sensitive.push(path.clone());
                (Value::Withheld, Value::Withheld)
            }
            Term::Heredoc { before, after } => {
                // Terraform trims the text, so the last line end is a guess.
                self.inexact.push(path.clone());
                (Value::String(before), Value::String(after))
            }
            Term::Nested(Bracket::Brace, items) => self.object(items, path),
            Term::Nested(Bracket::Square, items) => self.list(items, path),
            Term::Nested(Bracket::Json, items) => self.json(items, path),
        }
    }

    /// Paths end at the string, so what is marked inside it is marked on it.
    fn json(&mut self, items: Vec<Item>, path: &AttrPath) -> (Value, Value) {
        let mut inside = Sides::default();
        let (before, after) = inside.list(items, &AttrPath::default());
        self.is_partial |= inside.is_partial;
        for (paths, applies) in [
            (&mut self.forcing, !inside.forcing.is_empty()),
            (&mut self.inexact, inside.is_partial || !inside.inexact.is_empty()),
        ] {
            paths.extend(applies.then(|| path.clone()));
        }
        let encode = |side: &Value, other: &Value| match side.elements().first().or(other.elements().first())
        {
            Some(document) if document.has_unknown() => Value::Unknown,
            Some(Value::Withheld) | None => Value::Withheld,
            Some(document) => Value::String(to_json(document).to_string()),
        };
        (encode(&before, &after), encode(&after, &before))
    }
}

fn add_block(side: &mut BTreeMap<String, Value>, name: &str, label: Option<&str>, block: Option<Value>) {
    let Some(block) = block else { return };
    let empty = if label.is_some() { Value::Object(Members::default()) } else { Value::List(Vec::new()) };
    match (side.entry(name.to_owned()).or_insert(empty), label) {
        (Value::Object(blocks), Some(label)) => blocks.insert(label, block),
        (run, _) if block == Value::Unknown => *run = block,
        (Value::List(blocks), None) => blocks.push(block),
        _ => {}
    }
}

/// Hidden elements are left out, since JSON has no way to say that one is there.
fn to_json(value: &Value) -> serde_json::Value {
    match value {
        Value::Bool(flag) => (*flag).into(),
        Value::Number(text) => text.parse().map_or_else(|_| text.as_str().into(), serde_json::Value::Number),
        Value::String(text) => text.as_str().into(),
        Value::List(elements) => {
            elements.iter().filter(|element| **element != Value::Withheld).map(to_json).collect()
        }
        Value::Object(members) => members.iter().map(|(name, member)| (name, to_json(member))).collect(),
        Value::Null | Value::Unknown | Value::Withheld => serde_json::Value::Null,
    }
}
