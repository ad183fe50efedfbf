//! JSON, YAML and CSV documents, as constant expressions that know their place in the text.

mod yaml;

pub use self::yaml::plain as plain_yaml;
use super::config::json;
use super::hcl::SyntaxError;
use crate::model::Value;
use crate::model::expr::{Expr, ExprKind};
use crate::model::files::{FileId, Notation, Span};

/// Spans are ranges of `text`, under the name of `file`.
pub fn parse(notation: Notation, text: &str, file: FileId) -> Result<Expr, SyntaxError> {
    match notation {
        Notation::Yaml => yaml::parse(text, file),
        Notation::Csv => table(text, file),
        _ => json::document(text, file),
    }
}

/// One object for each row below the header.
fn table(text: &str, file: FileId) -> Result<Expr, SyntaxError> {
    let fail = |line: u64, cause: &str| SyntaxError { line: line as usize, cause: cause.into() };
    let placed = |kind, range| Expr { kind, span: Some(Span { file, range }) };
    let mut rows = Vec::new();
    for record in csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes()).into_records() {
        let record = record.map_err(|error| {
            fail(error.position().map_or(1, csv::Position::line), "a row has another number of fields")
        })?;
        let start = record.position().map_or(0, |position| position.byte() as usize);
        let start = text.len() - text[start..].trim_start_matches(['\r', '\n']).len();
        let mut at = start;
        let field = |value: &str| {
            let is_quoted = text.get(at..).is_some_and(|rest| rest.starts_with('"'));
            let width = value.len() + if is_quoted { 2 + value.matches('"').count() } else { 0 };
            let range = at.min(text.len())..(at + width).min(text.len());
            at += width + 1;
            placed(ExprKind::Literal(Value::string(value)), range)
        };
        let fields: Vec<Expr> = record.iter().map(field).collect();
        rows.push((start..(at - 1).min(text.len()), fields));
    }
    let mut rows = rows.into_iter();
    let (_, header) = rows.next().ok_or_else(|| fail(1, "the header is missing"))?;
    if header.iter().map(Expr::text).collect::<crate::model::Set<_>>().len() < header.len() {
        return Err(fail(1, "two columns have one name"));
    }
    let object =
        |(range, fields)| placed(ExprKind::Object(header.iter().cloned().zip(fields).collect()), range);
    Ok(placed(ExprKind::List(rows.map(object).collect()), 0..text.len()))
}
