//! Builds the small plans that tests need: single entries, and whole plans with their folder.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use crate::support::{Run, folder_with, run_in};

/// Stands for a value that is known only after apply.
pub const UNKNOWN: &str = "(unknown)";

#[derive(Default)]
pub struct Plan {
    changes: Vec<Value>,
    drift: Vec<Value>,
    data: Vec<Value>,
    outline: Vec<Value>,
    relevant: Vec<Value>,
    files: Vec<(&'static str, String)>,
}

pub fn change(address: &str, actions: &[&str], before: Value, mut after: Value) -> Value {
    let after_unknown = take_unknown(&mut after);
    json!({"address": address, "change": {"actions": actions, "before": before, "after": after, "after_unknown": after_unknown}})
}

fn take_unknown(value: &mut Value) -> Value {
    match value {
        Value::Array(elements) => elements.iter_mut().map(take_unknown).collect(),
        Value::Object(members) => {
            let mask: Map<_, _> =
                members.iter_mut().map(|(name, member)| (name.clone(), take_unknown(member))).collect();
            members.retain(|name, _| mask[name] != true);
            mask.into()
        }
        _ if *value == UNKNOWN => {
            *value = Value::Null;
            true.into()
        }
        _ => false.into(),
    }
}

/// A replacement that the differing top-level attributes force.
pub fn forced(address: &str, before: Value, after: Value) -> Value {
    let names = [&before, &after].into_iter().filter_map(Value::as_object).flat_map(Map::keys);
    let forcing: BTreeSet<_> =
        names.filter(|name| before[name] != after[name]).map(|name| [name.clone()]).collect();
    let mut entry = change(address, &["delete", "create"], before, after);
    entry["change"]["replace_paths"] = json!(forcing);
    entry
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

impl Plan {
    pub fn change(mut self, address: &str, action: &str, before: Value, after: Value) -> Self {
        self.changes.push(change(address, &[action], before, after));
        self
    }

    pub fn create(self, address: &str, after: Value) -> Self {
        self.change(address, "create", Value::Null, after)
    }

    pub fn delete(self, address: &str, before: Value) -> Self {
        self.change(address, "delete", before, Value::Null)
            .with("/action_reason", json!("delete_because_no_resource_config"))
    }

    /// `forcing` are top-level names. With none, it is a plan from before `replace_paths`.
    pub fn replace(mut self, address: &str, forcing: &[&str], before: Value, after: Value) -> Self {
        self.changes.push(change(address, &["delete", "create"], before, after));
        self.with("/change/replace_paths", forcing.iter().map(|name| json!([name])).collect())
    }

    /// Sets a field of the last change.
    pub fn with(mut self, pointer: &str, value: Value) -> Self {
        let (parent, name) = pointer.rsplit_once('/').expect("a JSON pointer");
        self.changes.last_mut().and_then(|change| change.pointer_mut(parent)).expect("a change")[name] =
            value;
        self
    }

    pub fn imported(self) -> Self {
        self.with("/change/importing", json!({"id": "x"}))
    }

    pub fn drift(mut self, address: &str, before: Value, after: Value) -> Self {
        self.drift.push(change(address, &["update"], before, after));
        self
    }

    pub fn data(mut self, address: &str, values: Value) -> Self {
        self.data.push(json!({"address": address, "mode": "data", "values": values}));
        self
    }

    /// Adds a resource to the plan's own `configuration`.
    pub fn declared(mut self, address: &str, expressions: Value) -> Self {
        self.outline.push(json!({"address": address, "expressions": expressions}));
        self
    }

    /// Lists an object in `relevant_attributes`.
    pub fn feeding(mut self, address: &str) -> Self {
        self.relevant.push(json!({"resource": address, "attribute": []}));
        self
    }

    pub fn file(mut self, name: &'static str, text: &str) -> Self {
        self.files.push((name, text.into()));
        self
    }

    /// Runs in a folder that has `plan.json` and the files; a configuration there is picked up.
    pub fn run(&self, arguments: &[&str]) -> Run {
        let run = self.try_run(arguments);
        assert_eq!(run.code, 0, "{}", run.stderr);
        run
    }

    /// The same, whatever the exit code.
    pub fn try_run(&self, arguments: &[&str]) -> Run {
        let mut plan = plan(&self.changes);
        plan["resource_drift"] = json!(self.drift);
        plan["prior_state"] = json!({"values": {"root_module": {"resources": self.data}}});
        plan["relevant_attributes"] = json!(self.relevant);
        if !self.outline.is_empty() {
            plan["configuration"] = json!({"root_module": {"resources": self.outline}});
        }
        let files = [&self.files[..], &[("plan.json", plan.to_string())]].concat();
        run_in(folder_with(&files).path(), &[arguments, &["plan.json"]].concat())
    }

    /// Each error and warning as `ADDRESS CAUSE PATHS`, then `<- ROOT` or `-> TO` where it has one.
    pub fn findings(&self) -> Vec<String> {
        let report = self.run(&["--format", "json"]).json();
        let findings = report["findings"]
            .as_array()
            .expect("findings")
            .iter()
            .filter(|found| found["severity"] != "note");
        let line = |found: &Value| {
            let text = |value: &Value| value.as_str().map(str::to_owned);
            let mut words: Vec<String> =
                [&found["address"], &found["cause"]].into_iter().filter_map(text).collect();
            words.extend(found["paths"].as_array().into_iter().flatten().filter_map(text));
            words.extend(text(&found["root"]).map(|root| format!("<- {root}")));
            words.extend(text(&found["to"]).map(|to| format!("-> {to}")));
            words.join(" ")
        };
        findings.map(line).collect()
    }
}
