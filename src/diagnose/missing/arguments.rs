//! Arguments and blocks that the configuration sets and the state lacks, where no plan says so.
//!
//! Only a value that cannot be empty counts.

use crate::diagnose::Context;
use crate::diagnose::gap::{self, Gap};
use crate::eval::provenance::LinkKind;
use crate::eval::{Evaluated, Evaluator};
use crate::knowledge::FactKind;
use crate::model::config::{Block, Body, Resource};
use crate::model::schema::Shape;
use crate::model::transcript::Operation;
use crate::model::{Address, AttrPath, Finding, Object, Value};

/// `is_told` says that a path already has its finding.
pub fn find(context: &Context, is_told: impl Fn(&Address, &AttrPath) -> bool) -> Vec<Finding> {
    let workspace = context.workspace;
    let plans_everything = workspace.plan.as_ref().is_some_and(|plan| !plan.refresh_only);
    let objects = match workspace.states.last() {
        // A failed plan says nothing of the objects that it left out.
        _ if plans_everything => workspace.left_out(),
        Some(state) if workspace.sources.is_some() => &state.objects,
        _ => return Vec::new(),
    };
    // A tainted object was left half made.
    let is_settled =
        |object: &&Object| object.address.is_managed() && object.deposed.is_none() && !object.tainted;
    let mut findings = Vec::new();
    for object in objects.iter().filter(is_settled) {
        let address = &object.address;
        let Some(evaluator) = context.evaluators.of(address) else { continue };
        let Some(resource) = workspace.declaration(address) else { continue };
        let stored = object.attributes.peek();
        let mut search =
            Search { context, evaluator, address, resource, firm: Vec::new(), doubtful: Vec::new() };
        search.body(&resource.block.body, &AttrPath::default(), &stored, &[]);
        let mut gaps = search.gaps();
        gaps.retain(|gap| !is_told(address, &gap.path) && !was_there_earlier(context, address, &gap.path));
        gaps.retain(|gap| !is_filled_in_place(context, address, gap));
        if !gaps.is_empty() {
            findings.extend(gap::explain(context, address, &stored, gaps));
        }
    }
    findings
}

/// The next apply stores it without harm, as far as a pack can tell: it is a setting with a default,
/// or a map on a type whose forcing arguments are known.
fn is_filled_in_place(context: &Context, address: &Address, gap: &Gap) -> bool {
    let has = |kind| context.fact(address, kind, &gap.path).is_some();
    let version = context.workspace.provider_version(address);
    let knows_forcing = context.any_table(address).is_some()
        || context
            .known(address)
            .facts(FactKind::ForcesReplacement)
            .any(|fact| fact.holds_for(version) != Some(false));
    // An attribute that holds an object looks like a map.
    let is_map = matches!(gap.wanted, Value::Object(_))
        && gap.wanted.members().all(|(_, entry)| !matches!(entry, Value::Object(_) | Value::List(_)));
    let is_harmless = has(FactKind::Default) || (knows_forcing && is_map);
    is_harmless && !context.may_force_replacement(address, &gap.path)
}

/// What an older state had was removed since, which is drift.
fn was_there_earlier(context: &Context, address: &Address, path: &AttrPath) -> bool {
    let mut objects =
        (0..context.workspace.states.len()).filter_map(|state| context.workspace.object_in(state, address));
    objects.any(|object| !object.attributes.at(path).is_empty())
}

struct Search<'s, 'w> {
    context: &'s Context<'w>,
    evaluator: &'s Evaluator<'w>,
    address: &'w Address,
    resource: &'w Resource,
    firm: Vec<Gap>,
    /// A root variable switches these on, and the last apply may have been given another value.
    doubtful: Vec<Gap>,
}

impl<'w> Search<'_, 'w> {
    fn gaps(mut self) -> Vec<Gap> {
        if self.context.workspace.events(self.address).any(|event| event.operation == Operation::Import) {
            self.firm.append(&mut self.doubtful);
        }
        self.firm
    }

    /// `peers` are the stored blocks that this one may be, where their order is not known.
    fn body(&mut self, body: &'w Body, path: &AttrPath, stored: &Value, peers: &[Value]) {
        let is_empty = |name| {
            [stored].into_iter().chain(peers).all(|block| block.member(name).is_none_or(Value::is_empty))
        };
        for argument in body.arguments.iter().filter(|argument| is_empty(&argument.name)) {
            let path = path.child(&argument.name);
            if let Some(value) = self.value(&path)
                && let Some(wanted) = self.wanted(&value, &path)
            {
                self.add(Gap { path, wanted }, self.is_switched(&value));
            }
        }
        let mut names: Vec<&str> = body.blocks.iter().map(|block| block.name.as_str()).collect();
        names.sort_unstable();
        names.dedup();
        for name in names {
            let path = path.child(name);
            let blocks: Vec<&Block> = body.blocks_named(name).collect();
            match stored.member(name) {
                _ if self.is_exempt(&path) => {}
                _ if is_empty(name) => self.absent_blocks(&blocks, path),
                Some(stored) if peers.is_empty() => self.present_blocks(&blocks, &path, stored),
                _ => {}
            }
        }
    }

    fn absent_blocks(&mut self, blocks: &[&'w Block], path: AttrPath) {
        let Some(value) = self.value(&path) else { return };
        let wanted = value.partial();
        // Providers leave out a block that only says that something is off.
        if self.holds_something(&value, &path)
            || (!wanted.elements().is_empty() && self.is_lost_on_import(&path))
        {
            let is_generated = blocks.iter().all(|block| block.dynamic.is_some());
            self.add(
                Gap { path, wanted },
                is_generated && self.evaluator.provenance(&value).root_variables().next().is_some(),
            );
        }
    }

    fn present_blocks(&mut self, blocks: &[&'w Block], path: &AttrPath, stored: &Value) {
        if blocks.iter().any(|block| block.dynamic.is_some()) {
            return;
        }
        if let ([block], Value::Object(_)) = (blocks, stored) {
            return self.body(&block.body, path, stored, &[]);
        }
        let elements = stored.elements();
        let is_ordered =
            self.context.field(self.address, path).is_some_and(|field| field.shape == Shape::List);
        let peers = if is_ordered || elements.len() == 1 { &[] } else { elements };
        if blocks.len() == elements.len() {
            for (index, (block, element)) in blocks.iter().zip(elements).enumerate() {
                self.body(&block.body, &path.element(index), element, peers);
            }
        } else if blocks.len() > elements.len() && !elements.is_empty() {
            let values =
                (0..blocks.len()).filter_map(|index| Some((index, self.value(&path.element(index))?)));
            let values = values
                .filter(|(_, value)| self.holds_something(value, path))
                .map(|(index, value)| (index, value.partial()));
            let mut unstored: Vec<_> =
                values.filter(|(_, wanted)| !elements.iter().any(|it| may_be(wanted, it))).collect();
            // A stored block that was edited since matches none either, and new ones tend to come last.
            let edited = unstored.len().saturating_sub(blocks.len() - elements.len());
            for (index, wanted) in unstored.drain(edited..) {
                self.add(Gap { path: path.element(index), wanted }, false);
            }
        }
    }

    fn add(&mut self, gap: Gap, is_doubtful: bool) {
        if is_doubtful { &mut self.doubtful } else { &mut self.firm }.push(gap);
    }

    /// What a healthy state lacks too, and what the user has already dealt with.
    fn is_exempt(&self, path: &AttrPath) -> bool {
        path.first_name() == "timeouts"
            || path.last_name().ends_with("_wo")
            || self.context.field(self.address, path).is_some_and(|field| field.write_only)
            || self.resource.ignores(path)
    }

    fn value(&self, path: &AttrPath) -> Option<Evaluated> {
        (!self.is_exempt(path)).then(|| self.evaluator.argument(self.address, path, &Value::Null))?
    }

    /// The value where it is sure to hold something, with unknown for the parts of which only that is sure.
    fn wanted(&self, value: &Evaluated, path: &AttrPath) -> Option<Value> {
        if self.evaluator.is_never_empty(value) {
            return Some(value.partial());
        }
        // A variable that no input gives a value is one that the user must set.
        let is_asked_for = || {
            let provenance = self.evaluator.provenance(value);
            provenance.constants().next().is_none()
                && provenance.reads().next().is_none()
                && provenance.root_variables().count() == 1
        };
        let is_null = self
            .context
            .workspace
            .object(self.address)
            .is_some_and(|object| object.attributes.at(path).is_null());
        let is_set = || self.is_required(path) || (self.is_lost_on_import(path) && is_asked_for());
        (value.gap().is_some() && is_null && is_set()).then_some(Value::Unknown)
    }

    /// Whether blocks say more than that something is off.
    fn holds_something(&self, blocks: &Evaluated, path: &AttrPath) -> bool {
        let mut has_required = false;
        blocks.partial().for_each_leaf(&mut |inner, leaf| {
            has_required |= *leaf == Value::Unknown
                && !inner.is_empty()
                && self.is_required(&AttrPath([path.steps(), inner.steps()].concat()));
        });
        has_required || self.evaluator.is_never_empty(blocks)
    }

    fn is_required(&self, path: &AttrPath) -> bool {
        self.context.field(self.address, path).is_some_and(|field| field.required)
            || self.context.fact(self.address, FactKind::Required, path).is_some_and(|fact| fact.lists(path))
    }

    fn is_lost_on_import(&self, path: &AttrPath) -> bool {
        [FactKind::Unreadable, FactKind::Dropped]
            .into_iter()
            .any(|kind| self.context.fact(self.address, kind, path).is_some())
    }

    /// Whether a root variable that no file sets decides that there is a value at all.
    fn is_switched(&self, value: &Evaluated) -> bool {
        self.evaluator.provenance(value).links.iter().any(|link| {
            link.way.chooses
                && link.span.is_none()
                && matches!(link.kind, LinkKind::Named { is_root_variable: true, .. })
        })
    }
}

/// Whether a stored block has each scalar that a configured one is known to have.
fn may_be(wanted: &Value, stored: &Value) -> bool {
    wanted.members().all(|(name, value)| {
        let texts = value.scalar_text().zip(stored.member(name).and_then(Value::scalar_text));
        texts.is_none_or(|(wanted, stored)| wanted.eq_ignore_ascii_case(stored))
    })
}
