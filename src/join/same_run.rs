//! Whether two plans are forms of one run. They are only where nothing in them disagrees.

use crate::model::plan::PlanForm;
use crate::model::{Action, Address, AttrPath, Change, Map, Plan, Set, Value};

/// `fuller` is of a form that tells at least as much as that of `other`.
pub fn same_run(fuller: &Plan, other: &Plan) -> bool {
    // A debug log often holds the text that was saved beside it, and a saved plan has its JSON.
    let is_second_copy =
        fuller.input != other.input && (other.form == PlanForm::Text || repeats(fuller, other));
    (fuller.form != other.form || is_second_copy)
        && !differ(fuller.unit.as_ref(), other.unit.as_ref())
        && !differ(fuller.tool.version, other.tool.version)
        && has_same_actions(fuller, other)
        && entries_agree(&fuller.changes, &other.changes, fuller.form)
        && entries_agree(&fuller.drift, &other.drift, fuller.form)
}

fn differ<T: PartialEq>(one: Option<T>, other: Option<T>) -> bool {
    one.zip(other).is_some_and(|(one, other)| one != other)
}

fn has_same_actions(fuller: &Plan, other: &Plan) -> bool {
    fn actions(plan: &Plan) -> Set<(&Address, bool, Action)> {
        let acting =
            plan.changes.iter().filter(|change| !matches!(change.action, Action::NoOp | Action::Read));
        acting.map(|change| (&change.address, change.deposed.is_some(), change.action)).collect()
    }
    let (all, shown) = (actions(fuller), actions(other));
    let failed = other.errored == Some(true);
    // An excerpt that shows no entry could be of any plan.
    let is_excerpt = other.excerpt.is_some();
    (all == shown && !(is_excerpt && shown.is_empty()))
        || (shown.is_subset(&all) && (failed || (is_excerpt && !shown.is_empty())))
        || (failed && all.is_subset(&shown))
}

/// Whether both hold the same objects, to the byte. Plans that only create can be alike by chance.
fn repeats(one: &Plan, other: &Plan) -> bool {
    fn texts(change: &Change) -> (&Address, Option<&str>, Option<&str>) {
        (&change.address, change.before.raw_text(), change.after.raw_text())
    }
    one.changes.iter().any(|change| change.before.raw_text().is_some())
        && one.changes.iter().map(texts).eq(other.changes.iter().map(texts))
        && one.drift.iter().map(texts).eq(other.drift.iter().map(texts))
}

fn entries_agree(fuller: &[Change], other: &[Change], form: PlanForm) -> bool {
    let by_address: Map<_, _> =
        fuller.iter().map(|change| ((&change.address, &change.deposed), change)).collect();
    other.iter().all(|shown| {
        by_address.get(&(&shown.address, &shown.deposed)).is_none_or(|full| entry_agrees(full, shown, form))
    })
}

fn entry_agrees(full: &Change, shown: &Change, form: PlanForm) -> bool {
    let forces_too =
        |path: &AttrPath| full.replace_paths.iter().any(|other| other.first_name() == path.first_name());
    let sides = [(&full.before, &shown.before), (&full.after, &shown.after)];
    let values = Values { shown, full_hides: form != PlanForm::Json };
    !differ(full.reason, shown.reason)
        && !differ(full.previous_address.as_ref(), shown.previous_address.as_ref())
        && (full.replace_paths.is_empty() || shown.replace_paths.iter().all(forces_too))
        && sides.iter().all(|(full, shown)| {
            shown.repeats(full)
                || shown.value().is_null()
                || values.agree(&full.peek(), shown.value(), &AttrPath::default())
        })
}

struct Values<'c> {
    shown: &'c Change,
    /// The fuller form is text too, and leaves out what does not change.
    full_hides: bool,
}

impl Values<'_> {
    /// Whether all that the poorer form shows is also in the fuller.
    fn agree(&self, full: &Value, shown: &Value, path: &AttrPath) -> bool {
        match (full, shown) {
            (_, Value::Withheld) | (Value::Withheld, _) => true,
            // Text does not tell null from empty, and gives a removed zero as null.
            _ if shown.is_zero() && (full.is_zero() || shown.is_empty()) => true,
            (Value::Null, _) => self.full_hides || matches!(shown, Value::Unknown),
            (Value::Unknown, _) | (_, Value::Unknown) => full.has_unknown() && shown.has_unknown(),
            (Value::Object(_), Value::Object(_)) => shown.members().all(|(name, member)| {
                self.agree(full.member(name).unwrap_or(&Value::Null), member, &path.child(name))
            }),
            (Value::List(all), Value::List(some)) => some.iter().enumerate().all(|(at, element)| {
                let mut from_its_place = all.iter().skip(at).chain(all.iter().take(at));
                from_its_place.any(|other| self.agree(other, element, &path.element(at)))
            }),
            // Text prints a block that cannot repeat as it prints any other.
            (Value::Object(_), Value::List(blocks)) => {
                blocks.iter().all(|block| self.agree(full, block, path))
            }
            _ => match (full.embedded_json(), shown.embedded_json()) {
                (Some(full), Some(shown)) => self.agree(&full, &shown, path),
                _ => self.shown.inexact.contains(path) || same_words(full, shown),
            },
        }
    }
}

/// Text lays out a string of several lines in its own way.
fn same_words(one: &Value, other: &Value) -> bool {
    let texts = one.scalar_text().zip(other.scalar_text());
    texts.is_some_and(|(one, other)| {
        let same_number = one.parse::<f64>().is_ok_and(|number| other.parse() == Ok(number));
        same_number || one.split_whitespace().eq(other.split_whitespace())
    })
}
