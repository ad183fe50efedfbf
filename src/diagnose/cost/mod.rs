//! What an apply costs, by the packs: the harm of a change in place, and what goes with a destroyed object.

mod conditions;
mod harm;
mod inline;
mod loss;
mod measure;

pub use self::harm::{Harm, clauses, of_setting, of_update, replaces};
pub use self::inline::{Declarers, Revoked};
pub use self::loss::of_destruction;
