//! An object's attributes, kept as a range of the input until a rule asks for them.
//! Most of a plan is no-ops that nobody looks at.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::path::AttrPath;
use super::value::Value;

/// JSON text whose syntax has been checked, inside the buffer of its input.
#[derive(Clone)]
pub struct RawJson {
    buffer: Arc<String>,
    range: Range<usize>,
}

impl RawJson {
    /// `part` must be a slice of `buffer`.
    pub fn within(buffer: &Arc<String>, part: &str) -> Self {
        let start = part.as_ptr().addr() - buffer.as_ptr().addr();
        Self { buffer: Arc::clone(buffer), range: start..start + part.len() }
    }

    pub fn text(&self) -> &str {
        &self.buffer[self.range.clone()]
    }

    /// Moves `parts` together within `buffer`, and frees the rest of it. Most of a plan is never
    /// looked at again. Nothing changes where something else holds the buffer too.
    pub fn pack(buffer: Arc<String>, mut parts: Vec<&mut RawJson>) {
        parts.sort_by_key(|part| part.range.start);
        let are_apart = parts.windows(2).all(|pair| pair[0].range.end <= pair[1].range.start);
        let are_all = parts.iter().all(|part| Arc::ptr_eq(&part.buffer, &buffer))
            && Arc::strong_count(&buffer) == parts.len() + 1;
        if !are_apart || !are_all {
            return;
        }
        let nothing = Arc::<String>::default();
        parts.iter_mut().for_each(|part| part.buffer = Arc::clone(&nothing));
        let mut bytes = Arc::unwrap_or_clone(buffer).into_bytes();
        let mut last = 0..0;
        for part in &mut parts {
            // The two sides of a no-op are one text.
            if bytes[last.clone()] != bytes[part.range.clone()] {
                bytes.copy_within(part.range.clone(), last.end);
                last = last.end..last.end + part.range.len();
            }
            part.range = last.clone();
        }
        bytes.truncate(last.end);
        bytes.shrink_to_fit();
        let packed = Arc::new(String::from_utf8(bytes).expect("each part is a whole string"));
        parts.into_iter().for_each(|part| part.buffer = Arc::clone(&packed));
    }

    /// Readers refuse deeper nesting than the parser takes, so the fallback only keeps a value
    /// that could not be read from passing for null.
    pub fn parse(&self) -> Value {
        Value::from_json(self.text()).unwrap_or(Value::Withheld)
    }
}

#[derive(Clone, Default)]
pub struct Attributes {
    parsed: OnceLock<Value>,
    raw: Option<RawJson>,
    /// Plan JSON's `after_unknown` and `*_sensitive` trees, kept only where they mark something.
    unknown_mask: Option<RawJson>,
    sensitive_mask: Option<RawJson>,
    sensitive_paths: Vec<AttrPath>,
    resource_identity: Option<RawJson>,
}

impl Attributes {
    pub fn with_resource_identity(self, resource_identity: Option<RawJson>) -> Self {
        Self { resource_identity, ..self }
    }

    /// What Terraform 1.12 and later store beside the attributes, or null.
    pub fn resource_identity(&self) -> Value {
        self.resource_identity.as_ref().map(RawJson::parse).unwrap_or_default()
    }

    pub fn new(value: Value, sensitive_paths: Vec<AttrPath>) -> Self {
        Self { parsed: OnceLock::from(value), sensitive_paths, ..Self::default() }
    }

    pub fn lazy(raw: Option<RawJson>, unknown: Option<RawJson>, sensitive: Option<RawJson>) -> Self {
        let marking = |mask: Option<RawJson>| mask.filter(|mask| mask.text().contains("true"));
        Self { raw, unknown_mask: marking(unknown), sensitive_mask: marking(sensitive), ..Self::default() }
    }

    pub fn with_sensitive_paths(self, sensitive_paths: Vec<AttrPath>) -> Self {
        Self { sensitive_paths, ..self }
    }

    /// The whole object, with its unknown parts as [`Value::Unknown`]. Parsed once, then kept.
    pub fn value(&self) -> &Value {
        self.parsed.get_or_init(|| self.parse())
    }

    /// The same without keeping it, for a pass over every object.
    pub fn peek(&self) -> Cow<'_, Value> {
        self.parsed.get().map_or_else(|| Cow::Owned(self.parse()), Cow::Borrowed)
    }

    pub fn at(&self, path: &AttrPath) -> &Value {
        self.value().at(path)
    }

    pub fn id(&self) -> Option<&str> {
        self.value().member("id")?.as_str().filter(|id| !id.is_empty())
    }

    /// The JSON text, where that is the source, so that a search can rule an object out unparsed.
    pub fn raw_text(&self) -> Option<&str> {
        self.raw.as_ref().map(RawJson::text)
    }

    pub fn raw_parts(&mut self) -> impl Iterator<Item = &mut RawJson> {
        [&mut self.raw, &mut self.unknown_mask, &mut self.sensitive_mask, &mut self.resource_identity]
            .into_iter()
            .flatten()
    }

    /// False rules it out without parsing.
    pub fn may_have_unknown(&self) -> bool {
        self.raw.is_none() || self.unknown_mask.is_some()
    }

    /// Whether both are the same JSON text with the same marks, as the two sides of a no-op are.
    pub fn repeats(&self, other: &Self) -> bool {
        fn texts(side: &Attributes) -> [Option<&str>; 2] {
            [&side.raw, &side.sensitive_mask].map(|json| json.as_ref().map(RawJson::text))
        }
        self.raw.is_some() && texts(self) == texts(other)
    }

    /// The paths that the source marks as sensitive. The empty path marks everything.
    pub fn sensitive_paths(&self) -> Vec<AttrPath> {
        let mut paths = self.sensitive_paths.clone();
        if let Some(mask) = &self.sensitive_mask {
            mask.parse().for_each_leaf(&mut |path, mark| {
                if *mark == Value::Bool(true) {
                    paths.push(path.clone());
                }
            });
        }
        paths
    }

    fn parse(&self) -> Value {
        let mut value = self.raw.as_ref().map(RawJson::parse).unwrap_or_default();
        if let Some(mask) = &self.unknown_mask {
            mark_unknown(&mut value, mask.parse());
        }
        value
    }
}

/// Plan JSON leaves an unknown member out, and writes an unknown element as null.
fn mark_unknown(value: &mut Value, mask: Value) {
    match (value, mask) {
        (value, Value::Bool(true)) => *value = Value::Unknown,
        (Value::List(elements), Value::List(marks)) => {
            elements.iter_mut().zip(marks).for_each(|(element, mark)| mark_unknown(element, mark));
        }
        (Value::Object(members), Value::Object(marks)) => {
            let mut left_out = Vec::new();
            for (name, mark) in marks {
                match members.get_mut(&name) {
                    Some(member) => mark_unknown(member, mark),
                    None if mark == Value::Bool(true) => left_out.push((name, Value::Unknown)),
                    None => {}
                }
            }
            // One at a time, each would shift all the members after it.
            if !left_out.is_empty() {
                *members = std::mem::take(members).into_iter().chain(left_out).collect();
            }
        }
        _ => {}
    }
}

impl From<Value> for Attributes {
    fn from(value: Value) -> Self {
        Self::new(value, Vec::new())
    }
}

impl fmt::Debug for Attributes {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.peek().fmt(f)
    }
}

impl fmt::Debug for RawJson {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.text())
    }
}
