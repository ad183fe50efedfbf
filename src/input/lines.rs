//! Streams text line by line: each line is unwrapped, then goes to the reader that it belongs to.

use std::borrow::Cow;
use std::io::Read;

use anyhow::bail;
use memchr::{memchr, memchr_iter, memchr3, memrchr};

use super::embedded::Embedded;
use super::label::Label;
use super::log::LogReader;
use super::terminal::{Line, Terminals, stream};
use super::wrapping::{self, Unwrapped};
use super::{Loaded, colour, decode, limits, other};
use crate::model::{Document, InputId};

const CHUNK_BYTES: u64 = 256 << 10;

pub struct LineReader {
    input: InputId,
    /// Of the line that comes next.
    number: usize,
    line_end: u8,
    has_colour_remains: bool,
    label: Option<Label>,
    /// Holds a line without its colours, to spare an allocation for each.
    scratch: String,
    /// The bytes so far, until a line is recognised.
    foreign_bytes: Option<usize>,
    log: LogReader,
    embedded: Embedded,
    terminals: Terminals,
}

impl LineReader {
    /// `start` is as much of the text as is at hand.
    pub fn new(input: InputId, start: &[u8]) -> Self {
        let has_only_returns = memchr(b'\n', start).is_none() && memchr(b'\r', start).is_some();
        Self {
            input,
            number: 1,
            line_end: if has_only_returns { b'\r' } else { b'\n' },
            has_colour_remains: colour::has_remains(start),
            label: Label::learn(start),
            scratch: String::new(),
            foreign_bytes: Some(0),
            log: LogReader::new(input),
            embedded: Embedded::default(),
            terminals: Terminals::new(input),
        }
    }

    pub fn next_number(&self) -> usize {
        self.number
    }

    /// Counts the lines of text that another reader took.
    pub fn skip(&mut self, text: &str) {
        self.number += memchr_iter(b'\n', text.as_bytes()).count();
    }

    /// Reads `pending` and then all of `source`, holding little more than a line at a time.
    pub fn stream(mut self, mut pending: Vec<u8>, mut source: impl Read) -> anyhow::Result<Loaded> {
        let (mut searched, mut total, mut is_utf8) = (0, pending.len() as u64, true);
        loop {
            let added = source.by_ref().take(CHUNK_BYTES).read_to_end(&mut pending)?;
            total += added as u64;
            let last_end = memrchr(self.line_end, &pending[searched..]).map(|end| searched + end + 1);
            let whole_lines = if added == 0 { pending.len() } else { last_end.unwrap_or(0) };
            let text = decode::text(&pending[..whole_lines]);
            is_utf8 &= matches!(text, Cow::Borrowed(_));
            self.feed(&text)?;
            pending.drain(..whole_lines);
            searched = pending.len();
            if added == 0 {
                break;
            } else if pending.len() > limits::LINE_BYTES {
                bail!(limits::too_large(&format!("line {}", self.number), limits::LINE_BYTES as u64));
            } else if total > limits::STREAM_BYTES {
                bail!(limits::too_large("it", limits::STREAM_BYTES));
            }
        }
        let mut loaded = self.finish()?;
        loaded.notices.extend((!is_utf8).then(|| decode::NOT_UTF8.to_owned()));
        Ok(loaded)
    }

    /// Reads whole lines.
    pub fn feed(&mut self, text: &str) -> anyhow::Result<()> {
        let mut start = 0;
        let unended = text.as_bytes().last().is_some_and(|last| *last != self.line_end).then_some(text.len());
        for end in memchr_iter(self.line_end, text.as_bytes()).chain(unended) {
            self.offer(&text[start..end])?;
            self.number += 1;
            start = end + 1;
        }
        if let Some(bytes) = &mut self.foreign_bytes {
            *bytes += text.len();
            if *bytes > limits::FOREIGN_BYTES || self.number > limits::FOREIGN_LINES {
                bail!("gave up after {} lines: {}", self.number - 1, other::unrecognised(""));
            }
        }
        Ok(())
    }

    /// Reads one line, without counting it.
    pub fn offer(&mut self, raw: &str) -> anyhow::Result<()> {
        let line = raw.trim_end_matches('\r');
        let returns = raw.len() - line.len();
        if self.has_colour_remains {
            return self.route(&colour::strip_remains(line), returns);
        }
        if memchr3(0x1b, b'\r', b'\t', line.as_bytes()).is_none() {
            return self.route(line, returns);
        }
        // A terminal shows what follows a carriage return as a line of its own.
        let mut scratch = std::mem::take(&mut self.scratch);
        for part in wrapping::without_job_and_step(line).split('\r') {
            if part.contains('\x1b') {
                colour::strip(part, &mut scratch);
                self.route(&scratch, returns)?;
            } else {
                self.route(part, returns)?;
            }
        }
        self.scratch = scratch;
        Ok(())
    }

    fn route(&mut self, line: &str, returns: usize) -> anyhow::Result<()> {
        let line = self.label.as_ref().and_then(|label| label.strip(line)).unwrap_or(line);
        let place = self.input.line(self.number);
        let (unit, text) = match wrapping::unwrap(line) {
            Unwrapped::Output { unit, text } => (unit, text),
            own => {
                self.terminals.interrupt((own == Unwrapped::Failure).then_some(place));
                return Ok(());
            }
        };
        let text =
            wrapping::without_fence(text).filter(|_| !self.terminals.quotes(unit, text)).unwrap_or(text);
        let line = Line { place, text, returns };
        let is_known = if let Some(bytes) = self.embedded.open_bytes() {
            if bytes > limits::DOCUMENT_BYTES {
                bail!(limits::too_large("a JSON document in it", limits::DOCUMENT_BYTES as u64));
            }
            self.embedded.accept(self.input, self.number, text, unit)?
        } else if let Some(message) = stream::message(text) {
            self.terminals.accept_message(unit, line, message)?;
            true
        } else if self.terminals.claims(unit, text) {
            self.log.interrupt();
            self.terminals.accept(unit, line)?
        } else if self.log.accept(self.number, text) {
            self.terminals.pass_over();
            true
        } else {
            self.embedded.accept(self.input, self.number, text, unit)? || self.terminals.accept(unit, line)?
        };
        if is_known {
            self.foreign_bytes = None;
        }
        Ok(())
    }

    pub fn finish(mut self) -> anyhow::Result<Loaded> {
        self.embedded.close(self.input)?;
        let mut loaded = Loaded { documents: self.embedded.documents, ..Loaded::default() };
        self.terminals.finish(&mut loaded);
        loaded.documents.extend(self.log.finish().map(|log| Document::Log(Box::new(log))));
        Ok(loaded)
    }
}
