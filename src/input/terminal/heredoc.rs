//! The lines of a `<<-EOT` string. They can look like anything, so only their column tells a mark from text.

use super::syntax::{Mark, Term};
use super::{Line, indented};

/// How far the text stands to the right of the closing `EOT`. The marks stand halfway.
const TEXT_OFFSET: usize = 4;

pub struct Heredoc {
    delimiter: String,
    /// Where the attribute's name starts, and so where the closing `EOT` does.
    column: usize,
    /// The carriage returns that end every line of the file.
    returns: usize,
    lines: Vec<String>,
}

impl Heredoc {
    pub fn new(delimiter: String, column: usize, returns: usize) -> Self {
        Self { delimiter, column, returns, lines: Vec::new() }
    }

    /// Whether its text may start in the first column, as an output's does.
    pub fn is_unindented(&self) -> bool {
        self.column < TEXT_OFFSET
    }

    /// What follows `EOT`, if this line closes the string.
    pub fn closing<'a>(&self, line: &'a str) -> Option<&'a str> {
        let (indentation, content) = indented(line);
        let rest = content.strip_prefix(&self.delimiter)?;
        let is_end = rest.is_empty() || [",", " ->", " #"].iter().any(|next| rest.starts_with(next));
        (is_end && indentation < self.column + TEXT_OFFSET).then_some(rest)
    }

    /// Whether the line stands too far left to be text, which means that the string's end was cut out.
    pub fn is_left_by(&self, line: &str) -> bool {
        let (indentation, content) = indented(line);
        self.column > TEXT_OFFSET
            && indentation + TEXT_OFFSET <= self.column
            && (content.starts_with("# ") || content.starts_with("Plan: "))
    }

    pub fn push(&mut self, line: Line) {
        let own_return = if line.returns > self.returns { "\r" } else { "" };
        self.lines.push([line.text, own_return].concat());
    }

    /// Only a string that is updated in place has marks on its lines.
    pub fn finish(self, has_marks: bool) -> Term {
        let width = self.column + TEXT_OFFSET;
        let by_column: Option<Vec<_>> =
            self.lines.iter().map(|line| split_at_column(line, width, has_marks)).collect();
        let lines = by_column
            .unwrap_or_else(|| self.lines.iter().map(|line| split_loosely(line, has_marks)).collect());
        let side = |other: Mark| {
            lines.iter().filter(|(mark, _)| *mark != other).flat_map(|(_, text)| [*text, "\n"]).collect()
        };
        Term::Heredoc { before: side(Mark::Add), after: side(Mark::Remove) }
    }
}

/// The mark may stand anywhere in the margin, since some tools move it to the first column.
fn split_at_column(line: &str, width: usize, has_marks: bool) -> Option<(Mark, &str)> {
    let (margin, text) = line.split_at(line.char_indices().nth(width).map_or(line.len(), |(at, _)| at));
    match margin.trim() {
        "" => Some((Mark::Keep, text)),
        "+" if has_marks => Some((Mark::Add, text)),
        "-" if has_marks => Some((Mark::Remove, text)),
        _ => None,
    }
}

fn split_loosely(line: &str, has_marks: bool) -> (Mark, &str) {
    let text = line.trim_start();
    match text.split_once(' ').unwrap_or((text, "")) {
        ("+", rest) if has_marks => (Mark::Add, rest),
        ("-", rest) if has_marks => (Mark::Remove, rest),
        _ => (Mark::Keep, text),
    }
}
