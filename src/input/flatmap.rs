//! Rebuilds nested values from the flat keys of Terraform 0.11 and older: `disk.0.size`, `tags.%`.

use std::collections::BTreeMap;

use crate::model::Value;

/// What 0.11 stores for a value that is not known yet.
const UNKNOWN: &str = "74D93920-ED26-11E3-AC10-0800200C9A66";

/// Deeper than any schema. The rest of a longer key stays one name.
const MAX_DEPTH: usize = 32;

/// The object that these flat keys describe.
pub fn unflatten(entries: impl IntoIterator<Item = (String, Value)>) -> Value {
    let known = |value: Value| if value.as_str() == Some(UNKNOWN) { Value::Unknown } else { value };
    let entries: Vec<_> = entries.into_iter().map(|(key, value)| (key, known(value))).collect();
    object(entries.iter().map(|(key, value)| (key.as_str(), value)).collect(), 0)
}

type Entries<'e> = Vec<(&'e str, &'e Value)>;

/// The entries by the first part of their keys. An entry with no further part has an empty key.
fn group(entries: Entries<'_>) -> BTreeMap<&str, Entries<'_>> {
    let mut groups: BTreeMap<&str, Entries> = BTreeMap::new();
    for (key, value) in entries {
        let (first, rest) = key.split_once('.').unwrap_or((key, ""));
        groups.entry(first).or_default().push((rest, value));
    }
    groups
}

fn object(entries: Entries, depth: usize) -> Value {
    Value::object(group(entries).into_iter().map(|(name, inner)| (name, nested(inner, depth + 1))))
}

fn nested(mut entries: Entries, depth: usize) -> Value {
    if let [("", value)] = entries[..] {
        return value.clone();
    }
    let count =
        entries.iter().position(|(key, _)| matches!(*key, "#" | "%")).map(|at| entries.swap_remove(at));
    if entries.is_empty() && count.is_some_and(|(_, count)| *count == Value::Unknown) {
        return Value::Unknown;
    }
    // A set element's number is a hash, with `~` before it while the element has unknown parts.
    let position = |key: &str| key.split('.').next()?.trim_start_matches('~').parse::<i64>().ok();
    let numbered = entries.iter().all(|(key, _)| position(key).is_some());
    let counter = count.map(|(key, _)| key);
    if depth >= MAX_DEPTH || counter == Some("%") || (counter == Some("#") && !numbered) {
        // A map key is the whole rest, dots included. Before 0.7, maps were counted with `#` too.
        return Value::object(entries.into_iter().map(|(key, value)| (key, value.clone())));
    }
    if !numbered {
        return object(entries, depth);
    }
    let mut elements: Vec<_> = group(entries).into_iter().collect();
    elements.sort_by_key(|(key, _)| position(key));
    Value::List(elements.into_iter().map(|(_, inner)| nested(inner, depth + 1)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_sets_and_maps_come_back() {
        let flat = [
            ("id", "i-1"),
            ("tags.%", "1"),
            ("tags.a.b", "c"),
            ("none.#", "0"),
            ("disk.#", "2"),
            ("disk.10.size", "2"),
            ("disk.9.size", "1"),
        ];
        let nested = r#"{"id":"i-1","tags":{"a.b":"c"},"none":[],"disk":[{"size":"1"},{"size":"2"}]}"#;
        let value = unflatten(flat.map(|(key, value)| (key.to_owned(), Value::string(value))));
        assert_eq!(value, Value::from_json(nested).unwrap());
    }

    #[test]
    fn an_unknown_count_makes_the_collection_unknown() {
        let value = unflatten([("ips.#".to_owned(), Value::string(UNKNOWN))]);
        assert_eq!(value.member("ips"), Some(&Value::Unknown));
    }
}
