//! Small plans for the tests of the gate, its settings and its formats.

use serde_json::{Value, json};

use crate::support::{Run, folder_with, run_in};

pub fn change(address: &str, actions: &[&str], before: Value, after: Value) -> Value {
    json!({"address": address, "change": {"actions": actions, "before": before, "after": after}})
}

/// Replaced because its `size` changes.
pub fn replaced(address: &str) -> Value {
    let (before, after) = (json!({"id": address, "size": 1}), json!({"size": 2}));
    let mut entry = change(address, &["delete", "create"], before, after);
    entry["change"]["replace_paths"] = json!([["size"]]);
    entry["change"]["after_unknown"] = json!({"id": true});
    entry["action_reason"] = json!("replace_because_cannot_update");
    entry
}

pub fn unchanged(address: &str) -> Value {
    change(address, &["no-op"], json!({"id": address}), json!({"id": address}))
}

pub fn plan(changes: &[Value]) -> Value {
    json!({
        "format_version": "1.2",
        "terraform_version": "1.15.5",
        "errored": false,
        "complete": true,
        "resource_changes": changes,
    })
}

/// Runs `tfsleuth check plan.json ARGUMENTS` beside these settings.
pub fn check(plan: &Value, settings: &str, arguments: &[&str]) -> Run {
    let folder = folder_with(&[("plan.json", plan.to_string()), ("tfsleuth.toml", settings.into())]);
    run_in(folder.path(), &[&["check", "plan.json"], arguments].concat())
}
