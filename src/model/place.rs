//! Which input something is from, and where in it.

/// The position of an input in the list that the command was given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct InputId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    pub input: InputId,
    /// Counted from 1. JSON on one line has none worth giving.
    pub line: Option<usize>,
}

impl InputId {
    pub fn line(self, line: usize) -> Place {
        Place { input: self, line: Some(line) }
    }

    pub fn whole(self) -> Place {
        Place { input: self, line: None }
    }
}
