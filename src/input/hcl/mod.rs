//! Parses HCL's native syntax, in one pass and with the place of everything.

mod body;
mod expression;
mod scanner;
mod template;
#[cfg(test)]
mod tests;

pub use self::body::{LabelledBlock, Structure};
use self::scanner::Parser;
use crate::model::expr::Expr;
use crate::model::files::{FileId, Span};

/// Why a file does not parse. It never quotes the file, which may hold secrets.
#[derive(Debug, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct SyntaxError {
    pub line: usize,
    pub cause: String,
}

type Parsed<T> = Result<T, SyntaxError>;

/// A whole file, under the name of `file`.
pub fn body(text: &str, file: FileId) -> Parsed<Structure> {
    Parser::new(text, &|range| Span { file, range }).file()
}

/// A text that is one expression. `place` gives the span of a range of it.
pub fn expression(text: &str, place: &dyn Fn(std::ops::Range<usize>) -> Span) -> Parsed<Expr> {
    Parser::new(text, place).whole_expression()
}

/// A text that is a template, with no quotes around it.
pub fn template(text: &str, place: &dyn Fn(std::ops::Range<usize>) -> Span) -> Parsed<Expr> {
    Parser::new(text, place).whole_template()
}

/// A decimal number as a state would spell it, with all its digits. One with an exponent stays as it is.
pub fn plain_number(written: &str) -> String {
    if written.contains(['e', 'E']) {
        return written.into();
    }
    let (sign, digits) = written.split_at(usize::from(written.starts_with('-')));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let (whole, fraction) = (whole.trim_start_matches('0'), fraction.trim_end_matches('0'));
    let point = if fraction.is_empty() { "" } else { "." };
    format!("{sign}{whole:0>1}{point}{fraction}")
}
