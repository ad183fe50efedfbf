//! The same object under a new name, module, key or index.

use std::collections::BTreeMap;

use super::action_reason;
use super::matching::{self, Pair};
use crate::diagnose::Context;
use crate::join::identity::Identity;
use crate::model::plan::Reason;
use crate::model::{
    Action, Address, Cause, Change, Confidence, Evidence, Finding, Map, Proof, Remedy, RemedyKind, Set, Value,
};

/// By the address that is destroyed.
pub fn find(context: &Context) -> Map<Address, Finding> {
    let mut found = Map::default();
    for changes in by_type(context).into_values() {
        let deletes = changes.iter().any(|change| change.action == Action::Delete);
        let creates = changes.iter().any(|change| change.action == Action::Create);
        // Values can shift only where a block has several instances that change.
        let mut changing: Map<&str, usize> = Map::default();
        changes.iter().for_each(|change| *changing.entry(change.address.block()).or_default() += 1);
        let may_shift = |change: &Change| {
            changing[change.address.block()] > 1
                && !matches!(change.reason, Some(Reason::Tainted | Reason::Requested | Reason::Triggered))
        };
        let side = |wanted: &dyn Fn(&Change) -> bool| {
            changes.iter().copied().filter(|change| wanted(change)).collect::<Vec<_>>()
        };
        let olds = side(&|change| match change.action {
            Action::Delete => creates || may_shift(change),
            action => action == Action::Replace && may_shift(change) && has_known_cause(change),
        });
        let news = side(&|change| match change.action {
            Action::Create => true,
            Action::Replace => may_shift(change) && has_known_cause(change),
            action => action == Action::Update && deletes && may_shift(change),
        });
        let pairs = if olds.is_empty() { Vec::new() } else { matching::pairs(context, &olds, &news) };
        let moving: Set<&Address> = pairs.iter().map(|pair| &pair.old.address).collect();
        for pair in &pairs {
            found.insert(pair.old.address.clone(), moved(context, pair));
            if pair.new.action == Action::Replace && !moving.contains(&pair.new.address) {
                found.insert(pair.new.address.clone(), pushed_out(context, pair));
            }
        }
    }
    found.extend(imported_again(context));
    found
}

/// A value that is unknown cannot be seen to have come from a neighbour.
fn has_known_cause(change: &Change) -> bool {
    change.replace_paths.is_empty()
        || change.replace_paths.iter().any(|path| *change.after.at(path) != Value::Unknown)
}

fn by_type<'w>(context: &Context<'w>) -> BTreeMap<&'w str, Vec<&'w Change>> {
    let mut by_type: BTreeMap<&str, Vec<&Change>> = BTreeMap::new();
    for change in context.workspace.changes().iter().filter(|change| change.deposed.is_none()) {
        if matches!(change.action, Action::Create | Action::Update | Action::Replace | Action::Delete) {
            by_type.entry(change.address.type_name()).or_default().push(change);
        }
    }
    by_type
}

fn moved(context: &Context, pair: &Pair) -> Finding {
    let Pair { old, new, confidence, proof, .. } = pair;
    let is_shift = old.action != Action::Delete || new.action != Action::Create;
    let (why, remedy) = if is_shift {
        let advice = "key the instances by name with for_each, and add a moved block for each; Terraform refuses a move \
                      between indexes that are still in use. Or add and remove items only at the end of the list";
        (
            "its count index shifted, as when an item joins or leaves the middle of a list",
            Remedy::new(RemedyKind::ShiftIndex, advice),
        )
    } else {
        let advice = "add a moved block from the old address to the new one";
        (
            "the same object is declared under a new address, and Terraform takes that for another",
            Remedy::new(RemedyKind::Move, advice),
        )
    };
    let declaration = context.workspace.sources.as_deref().and_then(|config| config.resource(&new.address));
    let repetition =
        declaration.and_then(|resource| resource.meta.count.as_ref()?.name_span.clone()).filter(|_| is_shift);
    Finding {
        confidence: *confidence,
        proof: *proof,
        to: Some(new.address.clone()),
        span: repetition.or_else(|| declaration?.block.header.clone()),
        label: Some(
            if is_shift { "instances are told apart by position only" } else { "its new address" }.into(),
        ),
        evidence: vec![Evidence::new(new.place, pair.sameness())],
        remedies: vec![remedy],
        ..Finding::about(old, Cause::AddressChange, why)
    }
    .with_paths(old.replace_paths.clone())
}

/// The object at an index that a neighbour takes over, and whose own values are wanted nowhere.
fn pushed_out(context: &Context, pair: &Pair) -> Finding {
    let why = "no instance has its values any more: its item has left the list, and a neighbour slides into its index";
    let evidence =
        vec![Evidence::new(pair.new.place, format!("its new values are those of {}", pair.old.address))];
    Finding {
        confidence: pair.confidence.min(Confidence::Likely),
        evidence,
        ..action_reason::removed(context, pair.new, why)
    }
    .with_paths(pair.new.replace_paths.clone())
}

/// An import to a new address does not stop the old address from destroying the same real object.
fn imported_again(context: &Context) -> Vec<(Address, Finding)> {
    let changes = context.workspace.changes().iter();
    let identity = |change: &Change| {
        Identity::of(&context.knowledge.identity_of(change.address.type_name()), &change.before)
    };
    let mut imports: Map<u64, Vec<(Identity, &Change)>> = Map::default();
    for new in changes.clone().filter(|change| change.importing.is_some()) {
        if let Some(identity) = identity(new) {
            imports.entry(identity.key).or_default().push((identity, new));
        }
    }
    let deletes = changes
        .filter(|change| change.action == Action::Delete && change.deposed.is_none() && !imports.is_empty());
    let twice = deletes.filter_map(|old| {
        let own = identity(old)?;
        let (_, new) = imports.get(&own.key)?.iter().find(|(other, _)| own.likeness(other).is_some())?;
        Some((old, *new))
    });
    let finding = |(old, new): (&Change, &Change)| {
        let why = "the same object is imported to a new address, and the old address still destroys it";
        let finding = Finding {
            confidence: Confidence::Certain,
            proof: Some(Proof::SameObject),
            to: Some(new.address.clone()),
            evidence: vec![Evidence::new(new.place, format!("{} is imported with the same id", new.address))],
            remedies: vec![Remedy::new(
                RemedyKind::Move,
                "add a moved block from the old address to the new one; the import is then not needed",
            )],
            ..Finding::about(old, Cause::AddressChange, why)
        };
        (old.address.clone(), finding)
    };
    twice.map(finding).collect()
}
