//! Finds the JSON documents in an input: one, or several in a row.

use std::sync::Arc;

use anyhow::bail;

use super::json::syntax::{syntax_error, value_length};
use super::json::{self, JsonError};
use super::lines::LineReader;
use super::{Loaded, other};
use crate::model::attributes::RawJson;
use crate::model::{Attributes, Document, InputId};

/// How far into a document its first keys are looked for.
const OPENING_BYTES: usize = 256;

/// Whether an input opens as a JSON document does. JSON lines are streamed instead, and a CI
/// system's `[12:00:00]` or `[Pipeline]` is no array.
pub fn opens_json(bytes: &[u8]) -> bool {
    let bytes = bytes.trim_ascii_start();
    let second = bytes.get(1..).and_then(|rest| rest.trim_ascii_start().first());
    let first_line = bytes[..bytes.len().min(OPENING_BYTES)].split(|byte| *byte == b'\n').next();
    match (bytes.first(), second) {
        (Some(b'{'), _) => first_line.is_none_or(|line| memchr::memmem::find(line, b"\"@level\"").is_none()),
        (Some(b'['), Some(b'{' | b'[' | b']' | b'"')) => true,
        _ => false,
    }
}

/// Reads an input that opens as JSON. One document, the usual case, is parsed once.
pub fn read(input: InputId, text: String) -> anyhow::Result<Loaded> {
    let buffer = Arc::new(text);
    let mut document = match json::read(input, &buffer, 0..buffer.len()) {
        Ok(document) => document,
        Err(JsonError::Foreign) => other::read_json(input, &buffer)?,
        Err(JsonError::Refused(cause)) => bail!(cause),
        Err(JsonError::Syntax(_)) => return read_several(input, &buffer),
    };
    if let Document::Plan(plan) = &mut document {
        let changes = plan.changes.iter_mut().chain(&mut plan.drift);
        let objects = plan.data_sources.iter_mut().chain(&mut plan.refreshed).chain(&mut plan.left_out);
        let attributes = changes
            .flat_map(|change| [&mut change.before, &mut change.after])
            .chain(objects.map(|object| &mut object.attributes));
        RawJson::pack(buffer, attributes.flat_map(Attributes::raw_parts).collect());
    }
    Ok(Loaded { documents: vec![document], ..Loaded::default() })
}

fn read_several(input: InputId, buffer: &Arc<String>) -> anyhow::Result<Loaded> {
    let mut lines = LineReader::new(input, b"");
    let mut documents = Vec::new();
    let mut start = 0;
    while buffer[start..].trim_start().starts_with(['{', '['])
        && (start == 0 || opens_json(&buffer.as_bytes()[start..]))
    {
        let end = start + value_length(&buffer[start..], lines.next_number())?;
        let value = &buffer[start..end];
        match json::read(input, buffer, start..end) {
            Ok(document) => documents.push(document),
            // A stream or a log that went through `jq`.
            Err(JsonError::Foreign) if value.contains("\"@level\"") => {
                lines.offer(&value.lines().map(str::trim).collect::<String>())?;
            }
            Err(JsonError::Foreign) => documents.push(other::read_json(input, value)?),
            Err(JsonError::Refused(cause)) => bail!(cause),
            Err(JsonError::Syntax(error)) => return Err(syntax_error(&error, lines.next_number())),
        }
        lines.skip(value);
        start = end;
    }
    let rest = &buffer[start..];
    if rest.trim_start().starts_with([',', '}', ']', '"', ':']) {
        bail!(
            "it is not valid JSON: the document ends on line {}, and more of it follows",
            lines.next_number()
        );
    }
    lines.feed(rest)?;
    let mut loaded = lines.finish()?;
    loaded.documents.splice(..0, documents);
    if loaded.documents.is_empty() { Err(other::unrecognised("")) } else { Ok(loaded) }
}
