//! Why a state lacks what the configuration sets.

use super::Context;
use crate::model::{Address, AttrPath, Finding, Value};

/// An attribute that the configuration sets and the state lacks.
pub struct Gap {
    pub path: AttrPath,
    /// What the configuration asks for, or unknown.
    pub wanted: Value,
}

/// One finding for each cause among the gaps. `stored` is the object as the state has it.
pub fn explain(_context: &Context, _address: &Address, _stored: &Value, _gaps: Vec<Gap>) -> Vec<Finding> {
    Vec::new()
}
