//! Attribute values. They have no `Display`: the only way to printable text is through `redact`.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

use super::path::{AttrPath, Step};
use super::{Members, Name};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    /// Kept as written: Terraform's numbers have arbitrary precision.
    Number(String),
    String(String),
    /// A list, tuple, set or run of nested blocks. Only a schema tells them apart.
    List(Vec<Value>),
    /// An object or a map.
    Object(Members),
    /// Known only after apply.
    Unknown,
    /// There is a value, but the source does not show it: `(sensitive value)`, an elided element.
    Withheld,
}

impl Value {
    pub fn string(text: impl Into<String>) -> Self {
        Value::String(text.into())
    }

    pub fn object<N: Into<Name>>(members: impl IntoIterator<Item = (N, Value)>) -> Self {
        Value::Object(members.into_iter().collect())
    }

    pub fn from_json(text: &str) -> serde_json::Result<Self> {
        serde_json::from_str(text)
    }

    /// The document inside a string that holds a JSON object or array.
    pub fn embedded_json(&self) -> Option<Value> {
        let text = self.as_str()?.trim_start();
        text.starts_with(['{', '[']).then(|| Self::from_json(text).ok()).flatten()
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Value::String(text) => Some(text),
            _ => None,
        }
    }

    /// A string, number or boolean as text, which is all that a version 3 state keeps of it.
    pub fn scalar_text(&self) -> Option<&str> {
        match self {
            Value::String(text) | Value::Number(text) => Some(text),
            Value::Bool(true) => Some("true"),
            Value::Bool(false) => Some("false"),
            _ => None,
        }
    }

    /// The elements of a list, and none for any other value.
    pub fn elements(&self) -> &[Value] {
        match self {
            Value::List(elements) => elements,
            _ => &[],
        }
    }

    /// The members of an object, and none for any other value.
    pub fn members(&self) -> impl Iterator<Item = (&str, &Value)> {
        let members = if let Value::Object(members) = self { Some(members) } else { None };
        members.into_iter().flat_map(Members::iter)
    }

    pub fn member(&self, name: &str) -> Option<&Value> {
        match self {
            Value::Object(members) => members.get(name),
            _ => None,
        }
    }

    /// Everything inside an unknown or withheld value is unknown or withheld too.
    pub fn step(&self, step: &Step) -> Option<&Value> {
        match (self, step) {
            (Value::Unknown | Value::Withheld, _) => Some(self),
            (_, Step::Index(index)) => self.elements().get(*index),
            (_, Step::Attr(name) | Step::Key(name)) => self.member(name),
        }
    }

    pub fn get(&self, path: &AttrPath) -> Option<&Value> {
        path.steps().iter().try_fold(self, Value::step)
    }

    /// The value at `path`, or null where the path leads nowhere.
    pub fn at(&self, path: &AttrPath) -> &Value {
        self.get(path).unwrap_or(&Value::Null)
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Value::Null)
    }

    /// Null, `""`, `[]` or `{}`. The legacy provider SDK does not keep these apart.
    pub fn is_empty(&self) -> bool {
        match self {
            Value::Null => true,
            Value::String(text) => text.is_empty(),
            Value::List(elements) => elements.is_empty(),
            Value::Object(members) => members.is_empty(),
            _ => false,
        }
    }

    /// Empty, `false` or `0`: what the legacy SDK stores for a value that it never read.
    pub fn is_zero(&self) -> bool {
        self.is_empty() || matches!(self.scalar_text(), Some("false" | "0"))
    }

    /// Whether this value, or any inside it, satisfies `test`.
    pub fn any(&self, test: &impl Fn(&Value) -> bool) -> bool {
        test(self)
            || self.elements().iter().any(|element| element.any(test))
            || self.members().any(|(_, member)| member.any(test))
    }

    pub fn has_unknown(&self) -> bool {
        self.any(&|value| matches!(value, Value::Unknown))
    }

    /// Calls `visit` with each value that is neither a list nor an object.
    pub fn for_each_leaf<'v>(&'v self, visit: &mut impl FnMut(&AttrPath, &'v Value)) {
        self.walk(&mut AttrPath::default(), visit);
    }

    fn walk<'v>(&'v self, path: &mut AttrPath, visit: &mut impl FnMut(&AttrPath, &'v Value)) {
        match self {
            Value::List(elements) => {
                for (index, element) in elements.iter().enumerate() {
                    path.0.push(Step::Index(index));
                    element.walk(path, visit);
                    path.0.pop();
                }
            }
            Value::Object(members) => {
                for (name, member) in members.iter() {
                    path.push_name(name);
                    member.walk(path, visit);
                    path.0.pop();
                }
            }
            leaf => visit(path, leaf),
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ValueVisitor)
    }
}

/// serde_json hands over a number that fits no integer as a map with this one key.
const EXACT_NUMBER: &str = "$serde_json::private::Number";

struct ValueVisitor;

impl<'de> Visitor<'de> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(Value::Bool(flag))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(Value::Number(number.to_string()))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
        Ok(Value::Number(number.to_string()))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        Ok(Value::Number(number.to_string()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(Value::string(text))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<Value, A::Error> {
        let mut elements = Vec::new();
        while let Some(element) = sequence.next_element()? {
            elements.push(element);
        }
        Ok(Value::List(elements))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut members = Vec::new();
        while let Some(name) = map.next_key::<Name>()? {
            if name == EXACT_NUMBER {
                return map.next_value().map(Value::Number);
            }
            members.push((name, map.next_value()?));
        }
        Ok(Value::Object(members.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_their_text() {
        let value = Value::from_json("[123456789012345678901234567890, 0.10, 7]").unwrap();
        let texts: Vec<_> = value.elements().iter().filter_map(Value::scalar_text).collect();
        assert_eq!(texts, ["123456789012345678901234567890", "0.10", "7"]);
    }
}
