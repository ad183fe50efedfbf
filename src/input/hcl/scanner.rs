//! The parser's place in the text, and the steps over white space, comments and names.

use std::ops::Range;

use unicode_ident::{is_xid_continue, is_xid_start};

use super::{Parsed, SyntaxError};
use crate::model::expr::{Expr, ExprKind};
use crate::model::files::Span;

/// Far deeper than anything that people or generators write. It bounds every walk of the tree.
const DEEPEST: usize = 500;

pub struct Parser<'t> {
    pub text: &'t str,
    pub at: usize,
    place: &'t dyn Fn(Range<usize>) -> Span,
    /// Inside brackets, a `for` or an interpolation, the end of a line is only white space.
    skips_lines: bool,
    depth: usize,
    /// The variables of the `for` expressions around this place.
    pub bound: Vec<&'t str>,
}

impl<'t> Parser<'t> {
    pub fn new(text: &'t str, place: &'t dyn Fn(Range<usize>) -> Span) -> Self {
        let at = if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 };
        Self { text, at, place, skips_lines: false, depth: 0, bound: Vec::new() }
    }

    pub fn rest(&self) -> &'t str {
        &self.text[self.at..]
    }

    pub fn span(&self, range: Range<usize>) -> Option<Span> {
        Some((self.place)(range))
    }

    /// An expression that starts at `start` and ends here.
    pub fn since(&self, start: usize, kind: ExprKind) -> Expr {
        Expr { kind, span: self.span(start..self.at) }
    }

    pub fn fail<T>(&self, cause: impl Into<String>) -> Parsed<T> {
        let line = memchr::memchr_iter(b'\n', &self.text.as_bytes()[..self.ahead()]).count() + 1;
        Err(SyntaxError { line, cause: cause.into() })
    }

    /// Where the next token starts. A span ends at `at`, so looking ahead does not move that.
    pub fn ahead(&self) -> usize {
        let (bytes, mut at) = (self.text.as_bytes(), self.at);
        loop {
            at += match &bytes[at..] {
                [b' ' | b'\t' | b'\r', ..] => 1,
                [b'\n', ..] if self.skips_lines => 1,
                rest @ ([b'#', ..] | [b'/', b'/', ..]) => memchr::memchr(b'\n', rest).unwrap_or(rest.len()),
                [b'/', b'*', rest @ ..] => match memchr::memmem::find(rest, b"*/") {
                    Some(end) => end + 4,
                    None => return at,
                },
                _ => return at,
            };
        }
    }

    pub fn peek(&self) -> &'t str {
        &self.text[self.ahead()..]
    }

    /// Moves to the next token, and returns where that is.
    pub fn start(&mut self) -> usize {
        self.at = self.ahead();
        self.at
    }

    pub fn take(&mut self, token: &str) -> bool {
        let at = self.ahead();
        let is_next = self.text[at..].starts_with(token);
        if is_next {
            self.at = at + token.len();
        }
        is_next
    }

    pub fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.take(token) { Ok(()) } else { self.fail(format!("expected `{token}`")) }
    }

    pub fn skip_lines(&mut self) {
        while self.take("\n") {}
    }

    pub fn name(&mut self) -> Option<&'t str> {
        let name = name_at(self.peek())?;
        self.at = self.ahead() + name.len();
        Some(name)
    }

    pub fn expect_name(&mut self) -> Parsed<&'t str> {
        self.name().map_or_else(|| self.fail("expected a name"), Ok)
    }

    pub fn keyword(&mut self, word: &str) -> bool {
        name_at(self.peek()) == Some(word) && self.take(word)
    }

    /// Counts one more level of the tree, until the `nested` around it ends.
    pub fn deepen(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth > DEEPEST { self.fail("it is nested too deeply") } else { Ok(()) }
    }

    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let outer = self.depth;
        self.deepen()?;
        let inner = read(self)?;
        self.depth = outer;
        Ok(inner)
    }

    pub fn skipping_lines<T>(&mut self, skips: bool, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let outer = std::mem::replace(&mut self.skips_lines, skips);
        let inner = read(self);
        self.skips_lines = outer;
        inner
    }
}

/// The name that `text` starts with.
pub fn name_at(text: &str) -> Option<&str> {
    let end = text.find(|c| c != '-' && !is_xid_continue(c)).unwrap_or(text.len());
    text.starts_with(|c| c == '_' || is_xid_start(c)).then(|| &text[..end])
}
