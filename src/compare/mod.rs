//! Every way in which two values are compared.

mod differences;
mod relations;
mod spelling;

pub use self::differences::{Difference, DifferenceKind, differences, is_reordered, pair};
pub use self::relations::{agrees, compatible, grants, same};
pub use self::spelling::{Spelling, is_same_policy, spelling};
