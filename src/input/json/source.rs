//! The buffer that a JSON document lies in: ranges into it, line numbers and the nesting limit.

use std::borrow::Cow;
use std::cell::Cell;
use std::sync::Arc;

use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::JsonError;
use crate::model::attributes::RawJson;
use crate::model::{Address, InputId, Place};

/// Below serde_json's own limit of 128, so that whatever is kept unparsed will parse later.
const MAX_NESTING: usize = 100;

pub struct Source<'b> {
    pub input: InputId,
    buffer: &'b Arc<String>,
    one_line: bool,
    /// An offset and its line. Parts are asked for in order, so counting goes on from the last.
    counted: Cell<(usize, usize)>,
}

/// An address, parsed as soon as it is met: by the time of a second pass, its text has left the processor's cache.
pub struct AddressJson<'j> {
    pub json: &'j RawValue,
    parsed: Option<Address>,
}

impl<'j> From<&'j RawValue> for AddressJson<'j> {
    fn from(json: &'j RawValue) -> Self {
        let text = serde_json::from_str::<Text>(json.get());
        Self { json, parsed: text.ok().and_then(|text| text.0.parse().ok()) }
    }
}

impl<'de: 'j, 'j> Deserialize<'de> for AddressJson<'j> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&RawValue>::deserialize(deserializer).map(Self::from)
    }
}

/// A string that is borrowed from the buffer unless it has escapes.
#[derive(Deserialize)]
pub struct Text<'j>(#[serde(borrow)] pub Cow<'j, str>);

impl<'b> Source<'b> {
    pub fn new(input: InputId, buffer: &'b Arc<String>) -> Self {
        let one_line = memchr::memchr(b'\n', buffer.trim_end().as_bytes()).is_none();
        Self { input, buffer, one_line, counted: Cell::new((0, 1)) }
    }

    /// Makes copies that count lines by themselves.
    pub fn for_another_thread(&self) -> impl Fn() -> Source<'b> + Sync + use<'b> {
        let Self { input, buffer, one_line, .. } = *self;
        move || Self { input, buffer, one_line, counted: Cell::new((0, 1)) }
    }

    fn offset(&self, part: &RawValue) -> usize {
        part.get().as_ptr().addr() - self.buffer.as_ptr().addr()
    }

    pub fn place(&self, part: &RawValue) -> Place {
        if self.one_line {
            return self.input.whole();
        }
        let (offset, (last, line)) = (self.offset(part), self.counted.get());
        let lines =
            |from: usize, to: usize| memchr::memchr_iter(b'\n', &self.buffer.as_bytes()[from..to]).count();
        let line = if offset >= last { line + lines(last, offset) } else { line - lines(offset, last) };
        self.counted.set((offset, line));
        self.input.line(line)
    }

    pub fn keep(&self, part: Option<&RawValue>) -> Result<Option<RawJson>, JsonError> {
        let Some(part) = part else { return Ok(None) };
        if nests_too_deep(part.get()) {
            return Err(self.refuse(part, &format!("a value is nested more than {MAX_NESTING} levels deep")));
        }
        Ok(Some(RawJson::within(self.buffer, part.get())))
    }

    pub fn address(&self, written: &AddressJson) -> Result<Address, JsonError> {
        written
            .parsed
            .clone()
            .ok_or_else(|| self.refuse(written.json, "an `address` is not a resource address"))
    }

    pub fn refuse(&self, part: &RawValue, fault: &str) -> JsonError {
        let position = match self.place(part).line {
            Some(line) => format!("line {line}"),
            None => format!("byte {}", self.offset(part)),
        };
        JsonError::Refused(format!("{fault} at {position}; give the file as Terraform wrote it"))
    }
}

fn nests_too_deep(json: &str) -> bool {
    // Counted in bytes, a chunk at a time, the compiler does this many at once.
    let openings = |chunk: &[u8]| chunk.iter().map(|byte| u8::from(matches!(byte, b'[' | b'{'))).sum::<u8>();
    if json.as_bytes().chunks(128).map(|chunk| usize::from(openings(chunk))).sum::<usize>() <= MAX_NESTING {
        return false;
    }
    let (mut depth, mut in_string) = (0_usize, false);
    let mut bytes = json.bytes();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            b'"' => in_string = !in_string,
            b'[' | b'{' if !in_string => depth += 1,
            b']' | b'}' if !in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > MAX_NESTING {
            return true;
        }
    }
    false
}
