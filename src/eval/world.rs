//! What the evaluator is told beside the configuration: the things that only a plan or a state knows.

use crate::model::address::ModuleStep;
use crate::model::{Address, AttrPath, Value};

/// Which values other objects are taken to have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// Those of the plan, where there is one.
    Planned,
    /// Those that they have now, as if nothing were replaced.
    Stored,
}

/// What the inputs show of one top-level attribute of one object.
pub enum Sighting<'w> {
    Shown {
        value: &'w Value,
        /// The marked paths of the whole object.
        sensitive: Vec<AttrPath>,
        /// It is what Terraform made of this very configuration.
        is_planned: bool,
    },
    /// The object is still to be created or read.
    NotYet,
    NotShown,
}

pub trait World {
    /// The value that the plan was made with.
    fn variable(&self, name: &str) -> Option<&Value>;

    fn attribute(&self, address: &Address, name: &str, moment: Moment) -> Sighting<'_>;

    /// `None` where no input shows the whole object.
    fn attribute_names(&self, address: &Address) -> Option<Vec<&str>>;

    /// The instances of this block in this instance of its module that the inputs show to be wanted.
    fn instances_of(&self, block: &Address) -> Vec<&Address>;

    /// The same, for all that lies in the instances of one call in the module instance at `module`.
    fn instances_in(&self, module: &[ModuleStep], call: &str) -> Vec<&Address>;

    /// Whether there is a plan or a state at all.
    fn shows_objects(&self) -> bool;
}

/// No plan and no state.
pub struct Nothing;

impl World for Nothing {
    fn variable(&self, _: &str) -> Option<&Value> {
        None
    }

    fn attribute(&self, _: &Address, _: &str, _: Moment) -> Sighting<'_> {
        Sighting::NotShown
    }

    fn attribute_names(&self, _: &Address) -> Option<Vec<&str>> {
        None
    }

    fn instances_of(&self, _: &Address) -> Vec<&Address> {
        Vec::new()
    }

    fn instances_in(&self, _: &[ModuleStep], _: &str) -> Vec<&Address> {
        Vec::new()
    }

    fn shows_objects(&self) -> bool {
        false
    }
}
