//! Paths into an object's attributes, written as in HCL: `disk[0].size`, `tags["Name"]`.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;

use super::Name;
use super::address::{Key, bracketed_key, identifier, quote};

/// One step of a path. Most inputs cannot tell an attribute from a map key, so `Attr` and `Key`
/// differ only in how they are written, and compare equal.
#[derive(Clone, Debug)]
pub enum Step {
    Attr(Name),
    Key(Name),
    Index(usize),
}

#[derive(Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct AttrPath(pub Vec<Step>);

#[derive(Debug, thiserror::Error)]
#[error("not an attribute path")]
pub struct BadPath;

impl Step {
    pub fn name(&self) -> Option<&str> {
        match self {
            Step::Attr(name) | Step::Key(name) => Some(name),
            Step::Index(_) => None,
        }
    }

    /// What steps are compared by. Indexes come before names.
    fn identity(&self) -> (Option<&str>, usize) {
        (self.name(), if let Step::Index(index) = self { *index } else { 0 })
    }
}

impl AttrPath {
    pub fn attr(name: &str) -> Self {
        Self(vec![Step::Attr(name.into())])
    }

    pub fn steps(&self) -> &[Step] {
        &self.0
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Appends a name. Nested blocks nearly always have an index between their names, so a name
    /// straight after another is written as a map key, which HCL accepts for an object too.
    pub fn push_name(&mut self, name: &str) {
        let in_map = self.0.last().is_some_and(|last| last.name().is_some());
        let plain = matches!(identifier(name), Some((_, "")));
        self.0.push(if in_map || !plain { Step::Key(name.into()) } else { Step::Attr(name.into()) });
    }

    pub fn child(&self, name: &str) -> Self {
        let mut path = self.clone();
        path.push_name(name);
        path
    }

    pub fn element(&self, index: usize) -> Self {
        let mut path = self.clone();
        path.0.push(Step::Index(index));
        path
    }

    /// The first `len` steps, or all where there are fewer.
    pub fn prefix(&self, len: usize) -> Self {
        Self(self.0.iter().take(len).cloned().collect())
    }

    pub fn starts_with(&self, prefix: &AttrPath) -> bool {
        self.0.starts_with(&prefix.0)
    }

    /// Whether one path is the other or contains it.
    pub fn overlaps(&self, other: &AttrPath) -> bool {
        self.starts_with(other) || other.starts_with(self)
    }

    /// Whether one path lies in the other, whatever their indexes: a set's differ from view to view.
    pub fn shares_names(&self, other: &AttrPath) -> bool {
        self.names().zip(other.names()).all(|(one, other)| one == other)
    }

    /// The top-level attribute or block.
    pub fn first_name(&self) -> &str {
        self.0.first().and_then(Step::name).unwrap_or_default()
    }

    pub fn last_name(&self) -> &str {
        self.names().next_back().unwrap_or_default()
    }

    /// The steps without indexes, which is how schemas and packs name a path.
    pub fn names(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.iter().filter_map(Step::name)
    }

    /// Reads the path at the start of `text`, and returns what follows it.
    pub fn parse_prefix(mut text: &str) -> Option<(Self, &str)> {
        let mut steps = Vec::new();
        loop {
            let dotted = if steps.is_empty() { Some(text) } else { text.strip_prefix('.') };
            let (step, rest) = match (bracketed_key(text), dotted.and_then(identifier)) {
                (Some((Key::Index(index), rest)), _) => (Step::Index(usize::try_from(index).ok()?), rest),
                (Some((Key::Name(name), rest)), _) => (Step::Key(name.into()), rest),
                (None, Some((name, rest))) => (Step::Attr(name.into()), rest),
                (None, None) => return (!steps.is_empty()).then_some((Self(steps), text)),
            };
            steps.push(step);
            text = rest;
        }
    }
}

impl FromStr for AttrPath {
    type Err = BadPath;

    fn from_str(text: &str) -> Result<Self, BadPath> {
        match Self::parse_prefix(text) {
            Some((path, "")) => Ok(path),
            _ => Err(BadPath),
        }
    }
}

impl fmt::Display for AttrPath {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (position, step) in self.0.iter().enumerate() {
            match step {
                Step::Attr(name) if position == 0 => f.write_str(name)?,
                Step::Attr(name) => write!(f, ".{name}")?,
                Step::Key(name) => write!(f, "[{}]", quote(name))?,
                Step::Index(index) => write!(f, "[{index}]")?,
            }
        }
        Ok(())
    }
}

impl fmt::Debug for AttrPath {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl PartialEq for Step {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Step {}

impl Hash for Step {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

impl Ord for Step {
    fn cmp(&self, other: &Self) -> Ordering {
        self.identity().cmp(&other.identity())
    }
}

impl PartialOrd for Step {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
