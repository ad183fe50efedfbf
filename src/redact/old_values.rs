//! Where one view of a path shows a secret, the other views show an earlier or later version of it.

use super::Redactor;
use super::matcher::MIN_LENGTH;
use crate::model::finding::Comparison;
use crate::model::{Address, AttrPath, Set, Value};

impl Redactor {
    /// Marks each path at which a secret gives way to something that is not known to be one.
    pub(super) fn mask_counterparts(&mut self, address: &Address, comparison: &Comparison) {
        if comparison.is_secret {
            self.secrets.mark(address, comparison.path.clone());
        }
        let mut found: Vec<(AttrPath, String)> = Vec::new();
        for (_, known) in &comparison.views {
            for (_, other) in comparison.views.iter().filter(|(_, other)| other != known) {
                self.counterparts(&comparison.path, known, other, &mut found);
            }
        }
        for (path, secret) in found {
            self.secrets.mark(address, path);
            if secret.len() >= MIN_LENGTH && !secret.contains(char::is_whitespace) {
                self.matcher.add(&secret);
            }
        }
    }

    fn counterparts(
        &self,
        path: &AttrPath,
        known: &Value,
        other: &Value,
        found: &mut Vec<(AttrPath, String)>,
    ) {
        match (known, other) {
            (Value::Object(_), Value::Object(_)) => {
                for (name, member) in known.members() {
                    let twin = other.member(name).filter(|twin| *twin != member);
                    twin.inspect(|twin| self.counterparts(&path.child(name), member, twin, found));
                }
            }
            (Value::List(ours), Value::List(theirs)) => {
                let (in_ours, in_theirs): (Set<_>, Set<_>) = (ours.iter().collect(), theirs.iter().collect());
                let differing = ours.iter().filter(|element| !in_theirs.contains(element));
                for (element, twin) in differing.zip(theirs.iter().filter(|twin| !in_ours.contains(twin))) {
                    self.counterparts(path, element, twin, found);
                }
            }
            (Value::String(known), Value::String(other))
                if self.secrets_only_in(known, other) > self.secrets_only_in(other, known) =>
            {
                found.push((path.clone(), differing_part(other, known, &self.matcher.find(known)).into()));
            }
            _ => {}
        }
    }

    /// How many masks the lines of `text` get that `other` does not have.
    fn secrets_only_in(&self, text: &str, other: &str) -> usize {
        let shared: Set<&str> = other.lines().collect();
        let own: String =
            text.lines().filter(|line| !shared.contains(line)).flat_map(|line| [line, "\n"]).collect();
        self.string(&own).matches(super::MASK).count() + usize::from(self.secrets.short.contains(text))
    }
}

/// What stands in `text` where `known` has its secret.
fn differing_part<'t>(text: &'t str, known: &str, secrets: &[std::ops::Range<usize>]) -> &'t str {
    let around = secrets.first().zip(secrets.last());
    let inner = around
        .and_then(|(first, last)| text.strip_prefix(&known[..first.start])?.strip_suffix(&known[last.end..]));
    inner.unwrap_or_default()
}
