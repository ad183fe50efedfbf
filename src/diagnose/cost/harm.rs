//! Finds the changes of a value that a pack's facts are about.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use super::conditions::{allow, in_force, is, is_on};
use super::measure::{compare_amounts, compare_versions};
use crate::compare::{DifferenceKind, differences, pair};
use crate::diagnose::Context;
use crate::diagnose::gap::is_configured;
use crate::knowledge::{Fact, FactKind, When, step_matches};
use crate::model::{Address, AttrPath, Change, Set, Step, Value};
use crate::support::english::listed;

/// One change that a fact is about.
pub struct Harm<'w> {
    pub fact: &'w Fact,
    pub path: AttrPath,
    pub before: Value,
    pub after: Value,
}

impl Harm<'_> {
    /// A value that is known only after apply may turn out harmless.
    pub fn is_sure(&self) -> bool {
        self.after != Value::Unknown
    }
}

fn is_harmful(fact: &Fact) -> bool {
    (fact.kind.is_about_a_change() || fact.kind.is_safeguard()) && fact.kind != FactKind::SometimesReplaces
}

/// The harm of an update in place, the worst first.
pub fn of_update<'w>(context: &Context<'w>, change: &Change) -> Vec<Harm<'w>> {
    let address = &change.address;
    let facts = in_force(context, address, is_harmful);
    if facts.is_empty() {
        return Vec::new();
    }
    let mut harms = matching(&facts, &AttrPath::default(), &change.before.peek(), &change.after.peek());
    for path in &change.changed_unseen {
        let about_any = facts.iter().filter(|fact| fact.when() == When::Changed && fact.value.is_none());
        harms.extend(about_any.filter(|fact| fact.covers(path)).map(|fact| Harm {
            fact,
            path: path.clone(),
            before: Value::Withheld,
            after: Value::Withheld,
        }));
    }
    // Some providers plan every computed value as unknown in any update.
    harms.retain(|harm| harm.is_sure() || is_configured(context, address, &harm.path) != Some(false));
    settled(context, address, harms)
}

/// The harm of setting one path in place, the worst first.
pub fn of_setting<'w>(
    context: &Context<'w>,
    address: &Address,
    path: &AttrPath,
    before: &Value,
    after: &Value,
) -> Vec<Harm<'w>> {
    settled(context, address, matching(&in_force(context, address, is_harmful), path, before, after))
}

/// Whether this change is one of those that replace the object, although others of the path do not.
pub fn replaces(
    context: &Context,
    address: &Address,
    path: &AttrPath,
    before: &Value,
    after: &Value,
) -> bool {
    let facts = in_force(context, address, |fact| fact.kind == FactKind::SometimesReplaces);
    !settled(context, address, matching(&facts, path, before, after)).is_empty()
}

/// Drops what a condition or a user's pack rules out, and keeps the worst harm at each path.
fn settled<'w>(context: &Context, address: &Address, mut harms: Vec<Harm<'w>>) -> Vec<Harm<'w>> {
    let known = context.known(address);
    harms.retain(|harm| !known.is_hidden(harm.fact, &harm.path) && allow(context, address, harm.fact));
    harms.sort_by_key(|harm| match harm.fact.kind {
        FactKind::RefusedChange => 1,
        FactKind::Interrupts => 3,
        kind if kind.loses_data() => 0,
        _ => 2,
    });
    let mut seen = Set::default();
    harms.retain(|harm| seen.insert((harm.path.clone(), harm.before.clone())));
    harms
}

/// One clause for each reason: "lowering `a` loses data: …".
pub fn clauses<'h, 'w: 'h>(harms: impl IntoIterator<Item = &'h Harm<'w>>) -> Vec<String> {
    let harms: Vec<&Harm> = harms.into_iter().collect();
    let alike =
        |one: &&Harm, other: &&Harm| std::ptr::eq(one.fact, other.fact) && one.is_sure() == other.is_sure();
    let clause = |group: &[&Harm]| {
        let fact = group[0].fact;
        let paths = listed(group.iter().map(|harm| &harm.path));
        let (may, does) = match fact.kind {
            kind if kind.loses_data() => ("lose data", "loses data"),
            FactKind::Interrupts => ("interrupt service", "interrupts service"),
            FactKind::RefusedChange => ("be refused", "will be refused"),
            FactKind::Protection | FactKind::KeptOnDestroy => {
                ("switch a protection off", "switches a protection off")
            }
            FactKind::FinalSnapshot => ("give up the final snapshot", "gives up the final snapshot"),
            _ if fact.when() == When::MajorVersion => ("be a major upgrade", "is a major upgrade"),
            _ => ("be risky", "is risky"),
        };
        let said = match fact.when() {
            _ if !group[0].is_sure() => {
                format!("the new value of {paths} is known only after apply, and may {may}")
            }
            When::Lowered => format!("lowering {paths} {does}"),
            When::MemberRemoved => format!("removing {} {does}", removed(group, &paths)),
            _ => format!("this change of {paths} {does}"),
        };
        let why = match fact.kind {
            FactKind::Protection | FactKind::KeptOnDestroy => {
                Some("a later plan can then destroy the object")
            }
            FactKind::FinalSnapshot => Some("a later destroy leaves nothing to restore from"),
            _ => fact.why.as_deref(),
        };
        why.map_or_else(|| said.clone(), |why| format!("{said}: {why}"))
    };
    harms.chunk_by(alike).map(clause).collect()
}

fn removed(group: &[&Harm], paths: &str) -> String {
    let is_part = group.iter().all(|harm| !harm.after.is_empty());
    if is_part { format!("a member of {paths}") } else { paths.to_owned() }
}

/// The changes between `before` and `after`, which stand at `path`, that one of `facts` is about.
fn matching<'w>(facts: &[&'w Fact], path: &AttrPath, before: &Value, after: &Value) -> Vec<Harm<'w>> {
    let mut found = Vec::new();
    for fact in facts {
        for listed in &fact.paths {
            let steps: Vec<&str> = listed.split('.').collect();
            if steps.iter().zip(path.names()).all(|(step, name)| step_matches(step, name)) {
                let rest = steps.get(path.names().count()..).unwrap_or_default();
                Search { fact, found: &mut found }.descend(path, rest, before, after);
            }
        }
    }
    found
}

struct Search<'s, 'w> {
    fact: &'w Fact,
    found: &'s mut Vec<Harm<'w>>,
}

impl Search<'_, '_> {
    /// Follows the rest of a fact's path on both sides, also into a block that one side lacks.
    fn descend(&mut self, path: &AttrPath, steps: &[&str], before: &Value, after: &Value) {
        if before == after {
            return;
        }
        let Some((step, rest)) = steps.split_first() else { return self.judge(path, before, after) };
        let lacking = if *after == Value::Unknown { &Value::Unknown } else { &Value::Null };
        match (before.elements(), after.elements()) {
            ([], []) => {
                let names: BTreeSet<&str> =
                    before.members().chain(after.members()).map(|(name, _)| name).collect();
                for name in names.into_iter().filter(|name| step_matches(step, name)) {
                    let (old, new) =
                        (before.member(name).unwrap_or(&Value::Null), after.member(name).unwrap_or(lacking));
                    self.descend(&path.child(name), rest, old, new);
                }
            }
            ([old], []) => self.descend(&path.element(0), steps, old, lacking),
            ([], [new]) => self.descend(&path.element(0), steps, &Value::Null, new),
            (old, new) => {
                for (index, partner) in pair(old, new).into_iter().enumerate() {
                    let by_key = self
                        .key(&new[index])
                        .map(|key| old.iter().position(|it| self.key(it).as_ref() == Some(&key)));
                    if let Some(at) = by_key.unwrap_or(partner) {
                        self.descend(&path.element(index), steps, &old[at], &new[index]);
                    }
                }
            }
        }
    }

    fn key(&self, element: &Value) -> Option<String> {
        element.member(self.fact.key.as_deref()?)?.scalar_text().map(str::to_lowercase)
    }

    fn judge(&mut self, path: &AttrPath, before: &Value, after: &Value) {
        let fact = self.fact;
        let order = |compare: &dyn Fn(&str, &str) -> Option<Ordering>| {
            compare(after.scalar_text()?, before.scalar_text()?)
        };
        let is_met = match fact.when() {
            When::Changed | When::Set => return self.changes(path, before, after),
            When::SwitchedOff => {
                let was_on = !before.is_null() && *before != Value::Withheld && is_on(fact, before);
                was_on && (*after == Value::Unknown || (*after != Value::Withheld && !is_on(fact, after)))
            }
            _ if *after == Value::Unknown => !before.is_empty(),
            // What a map leaves out gets the platform's default, which is not known.
            When::Lowered if after.is_null() && matches!(path.steps().last(), Some(Step::Key(_))) => false,
            When::Lowered => is_lowered(fact, before, after),
            When::MajorVersion => {
                order(&|new, old| compare_versions(new, old, fact.parts.unwrap_or(1)))
                    == Some(Ordering::Greater)
            }
            When::OlderVersion => {
                order(&|new, old| compare_versions(new, old, usize::MAX)) == Some(Ordering::Less)
            }
            When::MemberRemoved => return self.removals(path, before, after),
        };
        if is_met {
            self.add(path.clone(), before, after);
        }
    }

    fn changes(&mut self, path: &AttrPath, before: &Value, after: &Value) {
        if self.fact.when() == When::Set && after.is_zero() {
            return;
        }
        for difference in differences(path, before, after) {
            let is_noise = matches!(difference.kind, DifferenceKind::Emptiness | DifferenceKind::Reordered)
                || (difference.before.is_zero() && difference.after.is_zero());
            if !is_noise && self.fact.admits(difference.after) {
                self.add(difference.path, difference.before, difference.after);
            }
        }
    }

    fn removals(&mut self, path: &AttrPath, before: &Value, after: &Value) {
        if self.fact.key.is_some() {
            let documents = (before.embedded_json(), after.embedded_json());
            let (old, new) = (documents.0.as_ref().unwrap_or(before), documents.1.as_ref().unwrap_or(after));
            let kept: Set<String> = new.elements().iter().filter_map(|element| self.key(element)).collect();
            let is_gone = |element: &Value| self.key(element).is_some_and(|key| !kept.contains(&key));
            if *new != Value::Withheld && old.elements().iter().any(is_gone) {
                self.add(path.clone(), before, after);
            }
            return;
        }
        for difference in differences(path, before, after) {
            // The fact is about a whole element, not about an argument inside one.
            let is_whole = difference.path.names().count() == path.names().count();
            let is_removal =
                matches!(difference.kind, DifferenceKind::Removed | DifferenceKind::ElementRemoved);
            if is_whole && is_removal && !difference.before.is_zero() {
                self.add(difference.path, difference.before, difference.after);
            }
        }
    }

    fn add(&mut self, path: AttrPath, before: &Value, after: &Value) {
        self.found.push(Harm { fact: self.fact, path, before: before.clone(), after: after.clone() });
    }
}

fn is_lowered(fact: &Fact, before: &Value, after: &Value) -> bool {
    let is_forever = |value| fact.forever.iter().any(|text| is(value, text));
    // A retention that is taken away keeps nothing, and a size that is taken away stays.
    let new = after.scalar_text().filter(|text| !text.is_empty());
    let Some(new) = new.or((after.is_empty() && fact.kind.loses_data()).then_some("0")) else { return false };
    !is_forever(after)
        && (is_forever(before)
            || before.scalar_text().and_then(|old| compare_amounts(new, old)) == Some(Ordering::Less))
}
