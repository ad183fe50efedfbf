//! The `import` blocks that reports print.

use crate::model::address::quote;
use crate::model::transfer::Transfer;
use crate::model::{AttrPath, Value};
use crate::redact::{MASK, Masked, Redactor};

/// `None` where a part of it would be masked, since such a block imports nothing.
pub fn block(to: &str, id: &str, redactor: &Redactor) -> Option<Masked> {
    let block = redactor.text(&format!("import {{\n  to = {to}\n  id = {}\n}}", quote(id)));
    (*redactor.text(id) == *id && !block.contains(MASK)).then_some(block)
}

/// For the workspace that takes an object over.
pub fn block_of_move(transfer: &Transfer, redactor: &Redactor) -> Option<Masked> {
    let (id, _) = transfer.import_id.as_ref()?;
    let is_secret = redactor.is_secret(&transfer.from, &AttrPath::attr("id"), &Value::string(id));
    block(transfer.to.as_str(), id, redactor).filter(|_| !is_secret)
}
