//! Indexes from a value to the object that has it, for where references run out: plan text has
//! none, and plan JSON's end at a local. Each is built when a rule first needs it.

use std::cell::OnceCell;

use crate::diagnose::Context;
use crate::knowledge::FactKind;
use crate::model::transcript::Operation;
use crate::model::{Action, Address, AttrPath, Change, Map, Set, Value};

/// A shorter value, such as `1` or `none`, is had by too many things.
const MIN_LENGTH: usize = 5;
/// Holders that are looked at for one value, which keeps a common value from costing much.
const MOST_HOLDERS: usize = 16;

#[derive(Clone)]
pub struct Holder<'w> {
    pub address: &'w Address,
    /// The top-level attribute.
    pub attribute: &'w str,
}

type Holders<'w> = Map<&'w str, Vec<Holder<'w>>>;

/// The objects that each name stands for, each with a number: one address can have held two.
type Names<'w> = Map<String, Vec<(usize, &'w Address)>>;

pub struct Values<'w> {
    context: &'w Context<'w>,
    lost: OnceCell<Holders<'w>>,
    read: OnceCell<Holders<'w>>,
    names: OnceCell<Names<'w>>,
    /// The attributes that the plan says feed a change.
    relevant: OnceCell<Set<(&'w Address, &'w str)>>,
}

impl<'w> Values<'w> {
    pub fn new(context: &'w Context<'w>) -> Self {
        Self {
            context,
            lost: OnceCell::new(),
            read: OnceCell::new(),
            names: OnceCell::new(),
            relevant: OnceCell::new(),
        }
    }

    /// What had `old`, or a part of it, and will not keep it. An id comes first, then the nearest module.
    pub fn losing(&self, asker: &Address, old: &Value) -> Vec<Holder<'w>> {
        let lost = self.lost.get_or_init(|| self.index_lost());
        // Copies of one module in several accounts or regions have objects with the same id.
        let id_of =
            |address: &Address| self.context.workspace.change(address).and_then(|change| change.before.id());
        let is_itself = |holder: &Holder| {
            holder.address == asker
                || (holder.address.name() == asker.name()
                    && holder.address.type_name() == asker.type_name()
                    && id_of(holder.address).is_some()
                    && id_of(holder.address) == id_of(asker))
        };
        let mut found: Vec<Holder> = Vec::new();
        old.for_each_leaf(&mut |_, leaf| {
            for piece in leaf.scalar_text().into_iter().flat_map(pieces) {
                if found.len() < MOST_HOLDERS {
                    let holders = lost.get(piece).into_iter().flatten().take(MOST_HOLDERS);
                    found.extend(holders.filter(|holder| !is_itself(holder)).cloned());
                }
            }
        });
        let relevant = self.relevant.get_or_init(|| {
            let attributes = self.context.workspace.plan.iter().flat_map(|plan| &plan.relevant_attributes);
            attributes.map(|(address, path)| (address, path.first_name())).collect()
        });
        found.sort_by_key(|holder| {
            let shared = holder.address.shared_depth(asker);
            let feeds = relevant.contains(&(holder.address, holder.attribute));
            (!feeds, holder.attribute != "id", std::cmp::Reverse(shared))
        });
        found
    }

    /// The id that the object had before this plan.
    pub fn old_id(&self, change: &'w Change) -> Option<&'w str> {
        let (workspace, address) = (self.context.workspace, &change.address);
        (change.before.id())
            .or_else(|| workspace.drift_of(address)?.before.id())
            .or_else(|| workspace.object(address)?.attributes.id())
            .or_else(|| {
                workspace.events(address).find(|event| event.operation == Operation::Refresh)?.id.as_deref()
            })
    }

    /// The data sources that have just returned `new`.
    pub fn returning(&self, new: &str) -> &[Holder<'w>] {
        let read = self.read.get_or_init(|| {
            let mut read = Holders::default();
            for source in self.context.workspace.data_sources() {
                // An argument that comes back as it went in is no result.
                let body =
                    self.context.workspace.declaration(&source.address).map(|resource| &resource.block.body);
                let results = source
                    .attributes
                    .value()
                    .members()
                    .filter(|(name, _)| body.is_none_or(|body| body.argument(name).is_none()));
                results.for_each(|(name, value)| add(&mut read, &source.address, name, value));
            }
            read
        });
        read.get(new).map_or(&[], Vec::as_slice)
    }

    /// The object that both values are names of: its id, its name, or what a pack calls another.
    pub fn named_by_both(&self, old: &str, new: &str) -> Option<&'w Address> {
        if old.len().min(new.len()) < MIN_LENGTH || old.contains(char::is_whitespace) {
            return None;
        }
        let names = self.names.get_or_init(|| self.index_names());
        let (old, new) = (names.get(old)?, names.get(new)?);
        let both = old
            .iter()
            .take(MOST_HOLDERS)
            .find(|object| new.iter().take(MOST_HOLDERS).any(|other| other.0 == object.0));
        both.map(|(_, address)| *address)
    }

    fn index_lost(&self) -> Holders<'w> {
        let workspace = self.context.workspace;
        let mut lost = Holders::default();
        for change in workspace.changes().iter().filter(|change| change.deposed.is_none()) {
            let address = &change.address;
            let old = match change.action {
                Action::Replace | Action::Delete => Some(&change.before),
                Action::Update => Some(&change.before).filter(|_| change.after.may_have_unknown()),
                Action::Create => workspace.drift_of(address).map(|drift| &drift.before),
                _ => None,
            };
            let stored = || {
                workspace.object(address).filter(|_| matches!(change.action, Action::Create | Action::Read))
            };
            let old = old.or_else(|| stored().map(|object| &object.attributes));
            let members = old.into_iter().flat_map(|old| old.value().members());
            members
                .filter(|(name, _)| turns_unknown(change, name))
                .for_each(|(name, value)| add(&mut lost, address, name, value));
            // Text shows no value of an object that is gone, but its refresh named the id.
            if matches!(change.action, Action::Create | Action::Delete) {
                let refreshes =
                    workspace.events(address).filter(|event| event.operation == Operation::Refresh);
                for id in
                    refreshes.filter_map(|event| event.id.as_deref()).filter(|id| id.len() >= MIN_LENGTH)
                {
                    lost.entry(id).or_default().push(Holder { address, attribute: "id" });
                }
            }
        }
        lost
    }

    fn index_names(&self) -> Names<'w> {
        let workspace = self.context.workspace;
        let planned = workspace.changes().iter().map(|change| (&change.address, &change.before));
        let stored = workspace.states.iter().flat_map(|state| &state.objects).chain(workspace.data_sources());
        let mut names = Names::default();
        for (number, (address, attributes)) in
            planned.chain(stored.map(|object| (&object.address, &object.attributes))).enumerate()
        {
            let object = attributes.peek();
            let id = object.member("id").and_then(Value::as_str).filter(|id| id.len() >= MIN_LENGTH);
            let known = self.context.known(address);
            for (name, text) in object.members().filter_map(|(name, value)| Some((name, value.as_str()?))) {
                let extends_id = id.is_some_and(|id| {
                    text.strip_suffix(id).is_some_and(|lead| lead.is_empty() || lead.ends_with(['/', ':']))
                });
                if extends_id
                    || name == "name"
                    || known.fact(FactKind::Alias, &AttrPath::attr(name), None).is_some()
                {
                    names.entry(text.into()).or_default().push((number, address));
                }
            }
        }
        names
    }
}

/// Whether the object makes this value anew. One that it only takes from elsewhere does not count.
fn turns_unknown(change: &Change, name: &str) -> bool {
    let taken = change.replace_paths.iter().any(|path| path.first_name() == name);
    let unknown = change.after.value().member(name).is_some_and(Value::has_unknown);
    !taken && (unknown || matches!(change.action, Action::Delete | Action::Create))
}

fn add<'w>(holders: &mut Holders<'w>, address: &'w Address, attribute: &'w str, value: &'w Value) {
    value.for_each_leaf(&mut |_, leaf| {
        if let Some(text) =
            leaf.scalar_text().filter(|text| text.len() >= MIN_LENGTH && !matches!(leaf, Value::Bool(_)))
        {
            holders.entry(text).or_default().push(Holder { address, attribute });
        }
    });
}

/// The text itself, then the parts that a template may have put it together from.
fn pieces(text: &str) -> Vec<&str> {
    const MOST: usize = 256;
    let mut found = vec![text];
    let words = text.split(|c: char| c.is_whitespace() || "\"',;=()[]{}".contains(c));
    for word in words.filter(|word| word.len() >= MIN_LENGTH).take(MOST) {
        found.push(word);
        let cuts = word.match_indices(['/', ':', '-', '.', '_', '@']).map(|(at, _)| at).take(MOST / 16);
        found.extend(cuts.flat_map(|at| [&word[..at], &word[at + 1..]]));
        found.extend(word.split(['/', ':']));
    }
    found.dedup();
    found
}
