//! How much is evaluated. A configuration may be a stranger's, so each limit ends in `unresolved`.
//! docs/trace.md states them.

use std::cell::Cell;

use super::Evaluator;
use super::value::NoValue;

/// Expressions and named values, one inside the other.
const DEEPEST: usize = 1_500;
/// For one argument, with all that it is the first to need.
const STEPS_FOR_ONE_VALUE: usize = 3_000_000;
const STEPS_IN_ALL: usize = 20_000_000;
/// Elements of one value, with 16 bytes of a string as one.
pub const LARGEST_VALUE: usize = 1_000_000;
pub const LONGEST_STRING: usize = 16 * LARGEST_VALUE;
pub const DEEPEST_VALUE: usize = 200;
pub const MOST_INSTANCES: usize = 200_000;
/// Entries that one `fileset` looks at.
pub const MOST_FILES: usize = 100_000;

#[derive(Default)]
pub struct Budget {
    depth: Cell<usize>,
    spent: Cell<usize>,
    spent_before_query: Cell<usize>,
}

pub fn too_large() -> NoValue {
    NoValue::unresolved("it is larger than tfsleuth evaluates")
}

impl Evaluator<'_> {
    /// Starts a new allowance of steps, unless this is a part of another query.
    pub(super) fn query<T>(&self, ask: impl FnOnce() -> T) -> T {
        if self.budget.depth.get() == 0 {
            self.budget.spent_before_query.set(self.budget.spent.get());
        }
        ask()
    }

    pub(super) fn spend(&self, steps: usize) -> Result<(), NoValue> {
        let spent = self.budget.spent.get();
        // What is refused is not done, so it leaves the allowance of other values whole.
        if spent > STEPS_IN_ALL || spent - self.budget.spent_before_query.get() > STEPS_FOR_ONE_VALUE {
            return Err(NoValue::unresolved("it takes more steps than tfsleuth spends on a value"));
        }
        self.budget.spent.set(spent + steps);
        Ok(())
    }

    /// One step, one level further in.
    pub(super) fn nested<T>(&self, work: impl FnOnce() -> T) -> Result<T, NoValue> {
        let depth = self.budget.depth.get();
        if depth > DEEPEST {
            return Err(NoValue::unresolved("it is nested more deeply than tfsleuth follows"));
        }
        self.spend(1)?;
        self.budget.depth.set(depth + 1);
        let done = work();
        self.budget.depth.set(depth);
        Ok(done)
    }
}
