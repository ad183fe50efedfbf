//! What the provider's API said about one attribute.

use super::Context;
use crate::model::{Address, AttrPath, Place, Value};

pub enum ApiAnswer {
    /// A reply holds a value for it, here in the attribute's own terms.
    Has {
        value: Value,
        place: Place,
    },
    /// A whole reply about the object has nothing for it.
    Lacks {
        place: Place,
    },
    Unknown,
}

/// `wanted` is the value that the configuration asks for, where that is known.
pub fn answer(_context: &Context, _address: &Address, _path: &AttrPath, _wanted: &Value) -> ApiAnswer {
    ApiAnswer::Unknown
}
