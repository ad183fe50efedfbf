//! Writes new source text, in native or JSON syntax. Lines end in LF and start at the left margin.

use crate::model::Value;
use crate::model::address::{identifier, quote};

/// A longer list gets a line for each element.
const LONGEST_INLINE_LIST: usize = 80;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Item {
    /// An argument of a block, or a member of an object.
    Argument(String, Written),
    Block(String, Vec<Item>),
    Element(Written),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Written {
    Value(Value),
    /// An address or path in a meta-argument, which JSON writes as a plain string.
    Reference(String),
    /// Source text that is already in the file's syntax.
    Source(String),
    List(Vec<Written>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Native,
    Json,
    /// JSON where strings are not templates: a variable file, a variable's default.
    PlainJson,
}

impl Syntax {
    pub fn item(self, item: &Item) -> String {
        match (item, self) {
            (Item::Element(value), _) => self.written(value),
            (Item::Argument(name, value), _) => self.member(name, &self.written(value)),
            (Item::Block(name, items), Syntax::Native) => {
                let mut lines = Vec::new();
                for item in items {
                    let apart = matches!(item, Item::Block(..)) && !lines.is_empty();
                    lines.push(format!("{}{}", if apart { "\n" } else { "" }, self.item(item)));
                }
                format!("{name} {}", enclose('{', &lines.join("\n"), '}'))
            }
            (Item::Block(name, items), _) => {
                let members: Vec<String> = items.iter().map(|item| self.item(item)).collect();
                self.member(name, &enclose('{', &members.join(",\n"), '}'))
            }
        }
    }

    /// For a native list or object that is written on one line.
    pub fn item_on_one_line(item: &Item) -> Option<String> {
        fn inline(value: &Value) -> String {
            match value {
                Value::List(elements) => {
                    format!("[{}]", elements.iter().map(inline).collect::<Vec<_>>().join(", "))
                }
                Value::Object(members) if !members.is_empty() => {
                    let members = members.iter().map(|(name, it)| Syntax::Native.member(name, &inline(it)));
                    format!("{{ {} }}", members.collect::<Vec<_>>().join(", "))
                }
                other => Syntax::Native.value(other),
            }
        }
        let line = match item {
            Item::Element(Written::Value(value)) => inline(value),
            Item::Argument(name, Written::Value(value)) => Syntax::Native.member(name, &inline(value)),
            _ => return None,
        };
        (line.len() <= LONGEST_INLINE_LIST).then_some(line)
    }

    pub fn written(self, written: &Written) -> String {
        match written {
            Written::Value(value) => self.value(value),
            Written::Reference(path) if self != Syntax::Native => json_string(path),
            Written::Reference(text) | Written::Source(text) => text.clone(),
            Written::List(elements) => {
                self.list(elements.iter().map(|element| self.written(element)).collect())
            }
        }
    }

    pub fn value(self, value: &Value) -> String {
        match value {
            Value::String(text) => self.string(text),
            Value::List(elements) => self.list(elements.iter().map(|element| self.value(element)).collect()),
            Value::Object(members) => {
                let members: Vec<_> =
                    members.iter().map(|(name, it)| self.member(name, &self.value(it))).collect();
                enclose('{', &members.join(if self == Syntax::Native { "\n" } else { ",\n" }), '}')
            }
            scalar => scalar.scalar_text().unwrap_or("null").to_owned(),
        }
    }

    /// A native expression where a whole value stands.
    pub fn expression(self, native: &str) -> String {
        if self == Syntax::Native { native.to_owned() } else { json_string(&format!("${{{native}}}")) }
    }

    fn string(self, text: &str) -> String {
        match self {
            Syntax::Native => quote(text),
            Syntax::Json => json_string(&text.replace("${", "$${").replace("%{", "%%{")),
            Syntax::PlainJson => json_string(text),
        }
    }

    fn member(self, name: &str, value: &str) -> String {
        let bare = matches!(identifier(name), Some((_, "")))
            && name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && !matches!(name, "for" | "null");
        match self {
            Syntax::Native if bare => format!("{name} = {value}"),
            Syntax::Native => format!("{} = {value}", quote(name)),
            _ => format!("{}: {value}", self.string(name)),
        }
    }

    fn list(self, elements: Vec<String>) -> String {
        let inline = elements.join(", ");
        if inline.len() <= LONGEST_INLINE_LIST && !inline.contains('\n') {
            return format!("[{inline}]");
        }
        enclose('[', &(elements.join(",\n") + if self == Syntax::Native { "," } else { "" }), ']')
    }
}

fn json_string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn enclose(open: char, inside: &str, close: char) -> String {
    if inside.is_empty() {
        format!("{open}{close}")
    } else {
        format!("{open}\n  {}\n{close}", indent(inside, "  "))
    }
}

/// Indents every line but the first, and leaves empty lines empty.
pub fn indent(text: &str, margin: &str) -> String {
    let mut lines = text.split('\n');
    let first = lines.next().unwrap_or_default().to_owned();
    lines.fold(first, |done, line| done + "\n" + if line.is_empty() { "" } else { margin } + line)
}

/// The white space that starts the line which holds `at`.
pub fn margin_at(text: &str, at: usize) -> &str {
    let line = &text[line_start(text, at)..];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

pub fn line_start(text: &str, at: usize) -> usize {
    text[..at].rfind('\n').map_or(0, |end| end + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_never_becomes_a_template() {
        let value = Value::string("${a} %{b} \"\n");
        assert_eq!(Syntax::Native.value(&value), r#""$${a} %%{b} \"\n""#);
        assert_eq!(Syntax::Json.value(&value), r#""$${a} %%{b} \"\n""#);
        assert_eq!(Syntax::PlainJson.value(&value), r#""${a} %{b} \"\n""#);
    }

    #[test]
    fn a_short_object_can_stand_on_one_line() {
        let item =
            |json: &str| Item::Argument("tags".into(), Written::Value(Value::from_json(json).unwrap()));
        let line = Syntax::item_on_one_line(&item(r#"{"a": [1, {"b": 2}], "c d": {}}"#));
        assert_eq!(line.as_deref(), Some(r#"tags = { a = [1, { b = 2 }], "c d" = {} }"#));
        assert_eq!(Syntax::item_on_one_line(&item(&format!(r#"{{"a": "{}"}}"#, "x".repeat(80)))), None);
    }

    #[test]
    fn keys_are_quoted_where_they_must_be() {
        let value = Value::from_json(r#"{"1a": 1, "a.b": [true], "for": null, "ok": {}}"#).unwrap();
        let expected = "{\n  \"1a\" = 1\n  \"a.b\" = [true]\n  \"for\" = null\n  ok = {}\n}";
        assert_eq!(Syntax::Native.value(&value), expected);
    }
}
