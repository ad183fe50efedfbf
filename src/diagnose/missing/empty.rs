//! Decides which empty computed values matter: those that something needs, or that a pack expects.

use std::collections::BTreeMap;

use super::errors;
use super::message::{Emptiness, tell};
use super::needs::{self, Need, Reader};
use super::paths::{Hole, beside, empty_at, holes};
use crate::diagnose::Context;
use crate::diagnose::stored::{self, Stored};
use crate::eval::references::Reliance;
use crate::join::api::Answer;
use crate::join::api::values::same;
use crate::knowledge::{Fact, FactKind};
use crate::model::{Action, Address, AttrPath, Finding, Map, Value};

/// Words in the name of a value that says where an object can be reached. No reader has a use for a blank one.
const REACH: [&str; 10] =
    ["ip", "ips", "ipv4", "address", "addresses", "host", "hostname", "fqdn", "endpoint", "url"];

type Found<'w> = BTreeMap<Address, Emptiness<'w>>;

pub fn find(context: &Context) -> Vec<Finding> {
    let mut found = Found::new();
    for failure in errors::find(context) {
        if !is_configured(context, &failure.address, &failure.path) {
            let emptiness = found.entry(failure.address).or_default();
            emptiness.add(failure.path);
            emptiness.error = emptiness.error.or(Some(failure.diagnostic));
            emptiness.is_guess = failure.is_guess;
        }
    }
    expected_by_packs(context, &mut found);
    needs::for_each(context, &mut |need| needed(context, &need, &mut found));
    found.into_iter().map(|(address, emptiness)| tell(context, &address, emptiness)).collect()
}

fn expected_by_packs(context: &Context, found: &mut Found) {
    let mut is_listed = Map::default();
    for stored in stored::all(context.workspace) {
        let address = stored.address;
        let has_facts = || context.known(address).facts(FactKind::OftenEmpty).next().is_some();
        if !*is_listed.entry(address.type_name()).or_insert_with(has_facts) {
            continue;
        }
        // A successor gets values of its own.
        if planned(context, address).is_some_and(Action::destroys) || !is_readable(context, &stored) {
            continue;
        }
        for fact in context.known(address).facts(FactKind::OftenEmpty) {
            let attributes = stored.attributes.value();
            for path in fact.paths.iter().take(1).flat_map(|listed| empty_at(attributes, listed)) {
                let is_expected =
                    !fact.expected_when.is_empty() && all_hold(&fact.expected_when, attributes, &path);
                if (is_expected || api_had(context, address, &path))
                    && context.fact(address, FactKind::OftenEmpty, &path).is_some()
                {
                    found.entry(address.clone()).or_default().add(path);
                }
            }
        }
    }
}

fn needed<'w>(context: &Context<'w>, need: &Need<'w>, found: &mut Found<'w>) {
    let attribute = &need.read.attribute;
    let has_index = attribute.steps().iter().any(|step| step.name().is_none());
    let is_telling = has_index || is_reach(attribute) || need.reader == Reader::Provisioner;
    // Most reads are of an id, and parsing every object that is read would cost more than the rest.
    let has_no_replies = context.workspace.logs.is_empty() && context.workspace.replies.is_empty();
    let is_plain_id = attribute.first_name() == "id"
        && context.fact(&need.read.address, FactKind::OftenEmpty, attribute).is_none();
    if !is_telling && has_no_replies && is_plain_id {
        return;
    }
    for address in context.workspace.instances_read(&need.read) {
        let is_packed = || context.fact(address, FactKind::OftenEmpty, attribute).is_some();
        if !is_telling && context.api.readings(address).is_empty() && !is_packed() {
            continue;
        }
        let Some(stored) = stored::of(context.workspace, address).filter(|it| is_readable(context, it))
        else {
            // Only an error shows that it is empty, and this says who reads it.
            let is_read = |known: &&mut Emptiness| known.paths.iter().any(|path| attribute.starts_with(path));
            if let Some(emptiness) = found.get_mut(address).filter(is_read) {
                emptiness.reader.get_or_insert_with(|| (need.reader.clone(), need.span));
            }
            continue;
        };
        for hole in holes(stored.attributes.value(), attribute.steps(), AttrPath::default()) {
            let is_known = found.get(address).is_some_and(|known| known.paths.contains(&hole.path));
            if is_known || matters(context, need, &stored, &hole) {
                let emptiness = found.entry(address.clone()).or_default();
                emptiness.add(hole.path);
                emptiness.reader.get_or_insert_with(|| (need.reader.clone(), need.span));
                emptiness.is_indexed |= hole.is_indexed && need.reliance == Reliance::Firm;
            }
        }
    }
}

fn matters(context: &Context, need: &Need, stored: &Stored, hole: &Hole) -> bool {
    let (address, path, attributes) = (stored.address, &hole.path, stored.attributes.value());
    let fact = context.fact(address, FactKind::OftenEmpty, path);
    let is_replaced = planned(context, address) == Some(Action::Replace);
    let is_recomputed =
        context.workspace.change(address).is_some_and(|change| change.after.at(path).has_unknown());
    if fact.is_none() && (is_replaced || is_recomputed || is_configured(context, address, path)) {
        return false;
    }
    if hole.is_indexed && (need.reliance == Reliance::Firm || stopped_the_plan(context, need)) {
        return true;
    }
    if !is_replaced && api_had(context, address, path) {
        return true;
    }
    match fact {
        Some(_) => {
            let known = context.known(address);
            let mut facts = known.facts(FactKind::OftenEmpty).filter(|fact| fact.covers(path));
            !facts.any(|fact| is_normal(fact, attributes, path)) && gets_nothing(context, need)
        }
        None => {
            let value = attributes.at(path);
            let is_computed = context.field(address, path).map_or(!value.is_null(), |field| field.computed);
            let is_wanted = is_reach(path) || need.reader == Reader::Provisioner;
            need.reliance == Reliance::Firm
                && address.is_managed()
                && value.is_empty()
                && is_computed
                && is_wanted
        }
    }
}

/// Whether the reader is left with the empty value, as far as the inputs show.
fn gets_nothing(context: &Context, need: &Need) -> bool {
    let is_blank = |value: &Value| value.any(&|part| part.is_empty() && !part.is_null());
    match (&need.reader, need.span) {
        _ if need.reliance == Reliance::Guarded => false,
        (_, Some(_)) => true,
        (Reader::Output(name), None) => planned_output(context, name).is_some_and(is_blank),
        _ => false,
    }
}

/// An outline hides guards, but a plan that failed and lacks the output had none.
fn stopped_the_plan(context: &Context, need: &Need) -> bool {
    let errored = context.workspace.plan.as_ref().is_some_and(|plan| plan.errored == Some(true));
    let has_no_result = match &need.reader {
        Reader::Output(name) => {
            planned_output(context, name).is_none_or(|value| value.is_null() || value.has_unknown())
        }
        Reader::Resource(block) => {
            context.workspace.instances(block).iter().all(|reader| planned(context, reader).is_none())
        }
        Reader::Provisioner => false,
    };
    errored && need.span.is_none() && has_no_result
}

fn planned_output<'w>(context: &Context<'w>, name: &str) -> Option<&'w Value> {
    let outputs = &context.workspace.plan.as_ref()?.outputs;
    outputs.iter().find(|output| output.name == name).map(|output| &output.value)
}

fn planned(context: &Context, address: &Address) -> Option<Action> {
    context.workspace.change(address).map(|change| change.action)
}

/// The object is shown in full, and is still there.
fn is_readable(context: &Context, stored: &Stored) -> bool {
    let is_leaving =
        matches!(planned(context, stored.address), Some(Action::Create | Action::Delete | Action::Forget));
    !stored.partial && !is_leaving
}

fn is_configured(context: &Context, address: &Address, path: &AttrPath) -> bool {
    context.workspace.declaration(address).is_some_and(|resource| resource.block.body.setting(path).is_some())
}

fn api_had(context: &Context, address: &Address, path: &AttrPath) -> bool {
    matches!(context.api.answer(address, path, &Value::Unknown), Answer::Had(..))
}

/// Most networks have no IPv6, and an id or a type of address is no address.
fn is_reach(path: &AttrPath) -> bool {
    let words: Vec<&str> = path.last_name().split('_').collect();
    let is_aside = |word: &&str| word.ends_with('6') || ["id", "type", "secondary"].contains(word);
    words.iter().any(|word| REACH.contains(word)) && !words.iter().any(is_aside)
}

fn is_normal(fact: &Fact, attributes: &Value, path: &AttrPath) -> bool {
    !fact.normal_when.is_empty() && all_hold(&fact.normal_when, attributes, path)
}

fn all_hold(conditions: &BTreeMap<String, String>, attributes: &Value, path: &AttrPath) -> bool {
    conditions.iter().all(|(listed, expected)| {
        same(attributes.at(&beside(listed, path, attributes)).scalar_text().unwrap_or_default(), expected)
    })
}
