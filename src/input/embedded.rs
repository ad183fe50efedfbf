//! JSON documents among lines of text.

use std::sync::Arc;

use anyhow::bail;

use super::json::syntax::{syntax_error, value_length};
use super::json::{self, JsonError};
use crate::model::{Document, InputId};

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
