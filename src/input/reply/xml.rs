//! XML in the terms of JSON.
//!
//! An element's attributes and children are its members, and children of one name form a list.
//! The document is an object with the root element as its only member.

use std::collections::BTreeMap;

use roxmltree::{Document, Node};

use crate::model::Value;

/// The member that holds the text of an element which also has attributes.
pub const TEXT: &str = "#text";

/// Elements that only wrap one entry of a list.
const ENTRIES: [&str; 2] = ["item", "member"];

const MAX_DEPTH: usize = 100;

pub fn starts(text: &str) -> bool {
    text.strip_prefix('<').is_some_and(|rest| {
        rest.starts_with("?xml") || rest.starts_with("!--") || rest.starts_with(char::is_alphabetic)
    })
}

/// The error gives a position only: the parser's own message quotes the input.
pub fn read(text: &str) -> Result<Value, String> {
    let document = Document::parse(text).map_err(|error| match error {
        roxmltree::Error::DtdDetected => "XML with a DTD is not read".to_owned(),
        roxmltree::Error::UnclosedRootNode | roxmltree::Error::UnexpectedEndOfStream => {
            "the XML is cut short".to_owned()
        }
        _ => format!("the XML is not well formed at line {}, column {}", error.pos().row, error.pos().col),
    })?;
    let root = document.root_element();
    let value = element(root, 0).ok_or(format!("the XML is nested more than {MAX_DEPTH} levels deep"))?;
    Ok(Value::object([(root.tag_name().name(), value)]))
}

fn element(node: Node, depth: usize) -> Option<Value> {
    if depth > MAX_DEPTH {
        return None;
    }
    let mut groups: BTreeMap<&str, Vec<Value>> = BTreeMap::new();
    for child in node.children().filter(Node::is_element) {
        groups.entry(child.tag_name().name()).or_default().push(element(child, depth + 1)?);
    }
    if groups.len() == 1
        && let Some(entries) = ENTRIES.iter().find_map(|name| groups.remove(name))
    {
        return Some(Value::List(entries));
    }
    let text: String = node.children().filter(Node::is_text).filter_map(|child| child.text()).collect();
    let text = text.trim();
    for attribute in node.attributes() {
        groups.entry(attribute.name()).or_insert_with(|| vec![Value::string(attribute.value())]);
    }
    if groups.is_empty() {
        return Some(Value::string(text));
    }
    if !text.is_empty() {
        groups.insert(TEXT, vec![Value::string(text)]);
    }
    let members = groups.into_iter().map(|(name, mut values)| {
        (name.to_owned(), if values.len() == 1 { values.remove(0) } else { Value::List(values) })
    });
    Some(Value::Object(members.collect()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn attributes_repeats_and_entries() {
        let value = read("<d><m unit='KiB'>8</m><k a='1'/><k a='2'/><s><item>x</item></s></d>").unwrap();
        let json = r##"{"d":{"m":{"unit":"KiB","#text":"8"},"k":[{"a":"1"},{"a":"2"}],"s":["x"]}}"##;
        assert_eq!(value, Value::from_json(json).unwrap());
    }

    #[test]
    fn deep_nesting_is_refused() {
        let text = "<a>".repeat(200) + &"</a>".repeat(200);
        assert!(read(&text).unwrap_err().contains("nested"));
    }
}
