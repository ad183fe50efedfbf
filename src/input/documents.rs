//! Finds the JSON documents in an input: one, several in a row, or some among lines of text.

use std::sync::Arc;

use anyhow::{anyhow, bail};
use serde::de::IgnoredAny;
use serde_json::error::Category;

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

/// The length of the JSON value that `text` opens with.
fn value_length(text: &str, first_line: usize) -> anyhow::Result<usize> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    match values.next() {
        Some(Err(error)) => Err(syntax_error(&error, first_line)),
        _ => Ok(values.byte_offset()),
    }
}

fn syntax_error(error: &serde_json::Error, first_line: usize) -> anyhow::Error {
    let position = format!("line {}, column {}", first_line + error.line().saturating_sub(1), error.column());
    let message = error.to_string();
    let cause = message.split(" at line ").next().unwrap_or_default();
    match error.classify() {
        Category::Eof => {
            anyhow!("the JSON is truncated: it ends at {position}, inside the document; save it again")
        }
        Category::Syntax if cause.starts_with("control character") => {
            anyhow!(
                "it is not valid JSON: a string is broken at {position}; it may be truncated, or wrapped by a terminal"
            )
        }
        Category::Syntax => anyhow!("it is not valid JSON: {cause} at {position}"),
        // Such a message may quote a value.
        Category::Data | Category::Io => anyhow!("the JSON has an unexpected value at {position}"),
    }
}

/// Collects the documents that `show -json` or `state pull` printed among other lines.
#[derive(Default)]
pub struct Embedded {
    /// The indentation of the line before, if that was a lone `{`.
    brace: Option<usize>,
    open: Option<OpenDocument>,
    pub documents: Vec<Document>,
}

struct OpenDocument {
    first_line: usize,
    indentation: usize,
    text: String,
    unit: Option<String>,
}

impl Embedded {
    /// The size of the document that is being collected.
    pub fn open_bytes(&self) -> Option<usize> {
        self.open.as_ref().map(|open| open.text.len())
    }

    /// Returns false where the line is no part of a document.
    pub fn accept(
        &mut self,
        input: InputId,
        number: usize,
        line: &str,
        unit: Option<&str>,
    ) -> anyhow::Result<bool> {
        let content = line.trim_start();
        let indentation = line.len() - content.len();
        let brace = std::mem::replace(&mut self.brace, (content.trim_end() == "{").then_some(indentation));
        let opened = |first_line, indentation, text| {
            Some(OpenDocument { first_line, indentation, text, unit: unit.map(str::to_owned) })
        };
        if let Some(open) = &mut self.open {
            open.text.extend(["\n", line]);
            if content.starts_with('}') && indentation <= open.indentation {
                self.close(input)?;
            }
        } else if content.strip_prefix('{').is_some_and(is_first_member) {
            self.open = opened(number, indentation, content.to_owned());
            self.close(input)?;
        } else if let Some(indentation) = brace.filter(|_| is_first_member(content)) {
            self.open = opened(number.saturating_sub(1), indentation, format!("{{\n{line}"));
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    pub fn close(&mut self, input: InputId) -> anyhow::Result<()> {
        let Some(OpenDocument { first_line, text, unit, .. }) = self.open.take() else { return Ok(()) };
        let buffer = Arc::new(text);
        let mut start = 0;
        while buffer[start..].starts_with('{') {
            let is_terraforms =
                || ["\"format_version\"", "\"terraform_version\""].iter().any(|key| buffer.contains(key));
            let end = match value_length(&buffer[start..], first_line) {
                Ok(length) => start + length,
                Err(error) if is_terraforms() => return Err(error),
                Err(_) => break,
            };
            match json::read(input, &buffer, start..end) {
                Ok(Document::Plan(mut plan)) => {
                    plan.unit.clone_from(&unit);
                    self.documents.push(Document::Plan(plan));
                }
                Ok(document) => self.documents.push(document),
                Err(JsonError::Foreign) => {}
                Err(JsonError::Refused(cause)) => bail!("line {first_line}: {cause}"),
                Err(JsonError::Syntax(error)) => return Err(syntax_error(&error, first_line)),
            }
            start = end;
        }
        Ok(())
    }
}

/// Terraform opens each of its documents with its format's version.
fn is_first_member(text: &str) -> bool {
    let text = text.trim_start();
    let state_version = text.strip_prefix("\"version\":").map(str::trim_start);
    text.starts_with("\"format_version\":")
        || state_version.is_some_and(|rest| rest.starts_with("3,") || rest.starts_with("4,"))
}
