//! Looking up the facts about what a change costs, of which several can hold for one path.

use super::{Fact, TypeKnowledge};
use crate::model::AttrPath;

impl<'k> TypeKnowledge<'k> {
    /// Every fact in order of rank, whatever versions it is true of.
    pub fn all_facts(&self) -> impl Iterator<Item = &'k Fact> {
        self.user_facts.iter().chain(self.embedded_facts.iter()).copied()
    }

    /// Whether `fact` is an embedded one, and a user's fact of its kind takes its place at `path`.
    pub fn is_hidden(&self, fact: &Fact, path: &AttrPath) -> bool {
        self.user_facts.iter().any(|own| own.kind == fact.kind && own.covers(path))
            && !self.user_facts.iter().any(|own| std::ptr::eq(*own, fact))
    }
}
