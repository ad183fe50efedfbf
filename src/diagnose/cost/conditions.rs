//! The values that a fact's conditions ask about, from whichever input shows them.

use std::collections::BTreeMap;

use crate::diagnose::Context;
use crate::knowledge::Fact;
use crate::model::{Address, AttrPath, Set, Value};

/// The value at a pack's path, through the first of any blocks. `None` where it is absent or not shown.
pub fn shown<'v>(object: &'v Value, listed: &str) -> Option<&'v Value> {
    let found = listed
        .split('.')
        .try_fold(object, |value, name| value.elements().first().unwrap_or(value).member(name));
    found.filter(|value| !matches!(value, Value::Unknown | Value::Withheld))
}

/// What the object will have after the next apply. `None` where no input shows it.
pub fn planned(context: &Context, address: &Address, listed: &str) -> Option<Value> {
    let change = context.workspace.change(address);
    let in_plan = change.and_then(|change| shown(change.after.value(), listed)).cloned();
    if in_plan.is_some() || change.is_some_and(|change| !change.partial) {
        return in_plan;
    }
    let configured = || {
        let path: AttrPath = listed.parse().ok()?;
        context.evaluators.argument(address, &path)?.known().filter(|value| !value.is_null())
    };
    let refreshed = || shown(context.workspace.drift_of(address)?.after.value(), listed).cloned();
    let stored = || shown(context.workspace.object(address)?.attributes.value(), listed).cloned();
    configured().or_else(refreshed).or_else(stored)
}

/// Whether a value is the one that a pack writes as `text`. Providers do not keep nothing, 0 and false apart.
pub fn is(value: &Value, text: &str) -> bool {
    match text {
        "" => value.is_empty(),
        "*" => !value.is_empty(),
        "0" | "false" => value.is_zero(),
        _ => value.scalar_text().is_some_and(|own| own.eq_ignore_ascii_case(text)),
    }
}

/// Whether the switch that a fact names is on when it has this value.
pub fn is_on(fact: &Fact, value: &Value) -> bool {
    fact.value.as_deref().map_or(!value.is_zero(), |on| is(value, on))
}

pub fn has_all(context: &Context, address: &Address, values: &BTreeMap<String, String>) -> bool {
    values.iter().all(|(listed, text)| has(context, address, listed, text))
}

/// Whether `only_if` and `unless` let a fact hold. A value that no input shows meets neither.
pub fn allow(context: &Context, address: &Address, fact: &Fact) -> bool {
    has_all(context, address, &fact.only_if)
        && !fact.unless.iter().any(|(listed, text)| has(context, address, listed, text))
}

fn has(context: &Context, address: &Address, listed: &str, text: &str) -> bool {
    planned(context, address, listed).is_some_and(|value| is(&value, text))
}

/// The facts about an object's type that pass `is_wanted`, and are not known to be of other versions.
pub fn in_force<'w>(
    context: &Context<'w>,
    address: &Address,
    is_wanted: impl Fn(&Fact) -> bool,
) -> Vec<&'w Fact> {
    let mut facts: Vec<&Fact> = context.known(address).all_facts().filter(|fact| is_wanted(fact)).collect();
    // A switch has one meaning, and the entry for the very type knows it better than a pattern.
    let mut switches = Set::default();
    facts.retain(|fact| !fact.kind.is_safeguard() || switches.insert((fact.kind as u8, &fact.paths)));
    // The version takes a search to find.
    if facts.iter().any(|fact| fact.holds_for(None).is_none()) {
        let version = context.workspace.provider_version(address);
        facts.retain(|fact| fact.holds_for(version) != Some(false));
    }
    facts
}
