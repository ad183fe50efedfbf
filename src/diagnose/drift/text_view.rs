//! Cuts a stored object down to what plan text shows of it, so that the two can be compared.

use std::collections::BTreeSet;

use crate::compare::{DifferenceKind, differences};
use crate::model::{AttrPath, Change, Value};

/// More pairs of elements than this are not matched up.
const MOST_PAIRS: usize = 2_500;

/// The stored object and the one that the plan starts from, without what the text hides.
pub fn comparable(stored: &Value, change: &Change) -> (Value, Value) {
    let shown = change.before.value();
    (Cut { change }.to(stored, shown, change.after.value(), &AttrPath::default()), shown.clone())
}

struct Cut<'c> {
    change: &'c Change,
}

impl Cut<'_> {
    /// `stored` in the shape of `shown`. Where the text cannot tell, it is `shown` itself.
    fn to(&self, stored: &Value, shown: &Value, planned: &Value, path: &AttrPath) -> Value {
        match (stored, shown) {
            (_, Value::Withheld | Value::Unknown) | (Value::Withheld, _) => shown.clone(),
            (_, Value::String(_)) if self.change.inexact.contains(path) => shown.clone(),
            // A heredoc always ends in a line break, and a document is printed in a layout of its own.
            (Value::String(old), Value::String(new)) if old.trim() == new.trim() => shown.clone(),
            (Value::Object(_), Value::Object(_)) => {
                // What the plan adds is shown as missing now.
                let added = planned.members().filter(|(_, value)| value.scalar_text().is_some());
                let names: BTreeSet<&str> = shown.members().chain(added).map(|(name, _)| name).collect();
                let member = |name: &str| {
                    let [stored, shown, planned] =
                        [stored, shown, planned].map(|value| value.member(name).unwrap_or(&Value::Null));
                    (name.to_owned(), self.to(stored, shown, planned, &path.child(name)))
                };
                Value::object(names.into_iter().map(member))
            }
            (Value::List(old), Value::List(new)) => self.elements(old, new, planned.elements(), path),
            (Value::List(_) | Value::Object(_), _) => shown.clone(),
            _ => stored.clone(),
        }
    }

    /// Text hides elements and loses their places, so each one that it shows stands against the
    /// stored one that is most like it. That an element is missing proves nothing.
    fn elements(&self, stored: &[Value], shown: &[Value], planned: &[Value], path: &AttrPath) -> Value {
        if let ([old], [new], [_] | []) = (stored, shown, planned) {
            let planned = planned.first().unwrap_or(&Value::Null);
            return Value::List(vec![self.to(old, new, planned, &path.element(0))]);
        }
        if stored.len() * shown.len() > MOST_PAIRS {
            return Value::List(shown.to_vec());
        }
        let likest = |(index, new): (usize, &Value)| {
            if !new.any(&|leaf| leaf.scalar_text().is_some() && !leaf.is_zero()) {
                return Some(new.clone());
            }
            let cut = stored.iter().map(|old| self.to(old, new, &Value::Null, &path.element(index)));
            let (distance, old) =
                cut.map(|old| (distance(&old, new), old)).min_by_key(|(distance, _)| *distance)?;
            (distance == 0 || stored.len() >= shown.len()).then_some(old)
        };
        Value::List(shown.iter().enumerate().filter_map(likest).collect())
    }
}

fn distance(old: &Value, new: &Value) -> usize {
    let found = differences(&AttrPath::default(), old, new);
    found.iter().filter(|difference| difference.kind != DifferenceKind::Emptiness).count()
}
