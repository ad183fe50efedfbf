//! YAML as Terraform's `yamldecode` reads it, which is version 1.1 for booleans and dates.

use std::ops::Range;

use saphyr_parser::{Event, Parser, ScalarStyle, StrInput, Tag};

use crate::input::hcl::{SyntaxError, plain_number};
use crate::model::expr::{Expr, ExprKind};
use crate::model::files::{FileId, Span};
use crate::model::{Map, Value};

const DEEPEST: usize = 200;
/// Aliases of aliases can make a small file stand for a huge value.
const MOST_COPIED_NODES: usize = 500_000;

struct Reader<'t> {
    text: &'t str,
    file: FileId,
    events: Parser<'t, StrInput<'t>>,
    /// The parser counts characters. This has the byte at which each starts, unless all are ASCII.
    offsets: Vec<usize>,
    anchors: Map<usize, (Expr, usize)>,
    copied: usize,
    line: usize,
}

pub fn parse(text: &str, file: FileId) -> Result<Expr, SyntaxError> {
    let body = text.trim_start_matches('\u{feff}');
    let starts = body.char_indices().map(|(at, _)| at + text.len() - body.len());
    let offsets = if text.is_ascii() { Vec::new() } else { starts.collect() };
    let events = Parser::new_from_str(body);
    let mut reader = Reader { text, file, events, offsets, anchors: Map::default(), copied: 0, line: 1 };
    reader.next()?;
    if !matches!(reader.next()?.0, Event::DocumentStart(_)) {
        return reader.fail("it holds no document");
    }
    let first = reader.next()?;
    let document = reader.node(first, 0)?;
    reader.next()?;
    if reader.next()?.0 == Event::StreamEnd {
        Ok(document)
    } else {
        reader.fail("it holds a second document")
    }
}

impl<'t> Reader<'t> {
    fn fail<T>(&self, cause: &str) -> Result<T, SyntaxError> {
        Err(SyntaxError { line: self.line, cause: cause.into() })
    }

    fn next(&mut self) -> Result<(Event<'t>, Range<usize>), SyntaxError> {
        let (event, span) = match self.events.next() {
            Some(Ok(next)) => next,
            Some(Err(error)) => {
                return Err(SyntaxError {
                    line: error.marker().line(),
                    cause: "it is not valid YAML".into(),
                });
            }
            None => return self.fail("it ends too early"),
        };
        self.line = span.start.line();
        let byte = |index: usize| match self.offsets.is_empty() {
            true => index.min(self.text.len()),
            false => self.offsets.get(index).copied().unwrap_or(self.text.len()),
        };
        Ok((event, byte(span.start.index())..byte(span.end.index().max(span.start.index()))))
    }

    fn node(
        &mut self,
        (event, mut range): (Event<'t>, Range<usize>),
        depth: usize,
    ) -> Result<Expr, SyntaxError> {
        if depth > DEEPEST {
            return self.fail("it is nested too deeply");
        }
        let (kind, anchor) = match event {
            Event::Alias(anchor) => {
                let Some((node, size)) = self.anchors.get(&anchor) else {
                    return self.fail("an alias stands inside what it names");
                };
                self.copied += size;
                return if self.copied > MOST_COPIED_NODES {
                    self.fail("its aliases repeat too much")
                } else {
                    Ok(node.clone())
                };
            }
            Event::Scalar(text, style, anchor, tag) => {
                let Some(value) = scalar(&text, style, tag.as_deref()) else {
                    return self.fail("it has an unknown tag");
                };
                range.end = range.start + written_length(&self.text[range.clone()], style);
                (ExprKind::Literal(value), anchor)
            }
            Event::SequenceStart(anchor, _) => (ExprKind::List(self.children(&mut range, depth)?), anchor),
            Event::MappingStart(anchor, _) => {
                let children = self.children(&mut range, depth)?;
                (ExprKind::Object(self.members(children)?), anchor)
            }
            _ => return self.fail("it is not valid YAML"),
        };
        let node = Expr { kind, span: Some(Span { file: self.file, range }) };
        if anchor != 0 {
            self.anchors.insert(anchor, (node.clone(), node.descendants().len()));
        }
        Ok(node)
    }

    /// Reads to the end of a collection, and extends `range` to there.
    fn children(&mut self, range: &mut Range<usize>, depth: usize) -> Result<Vec<Expr>, SyntaxError> {
        let is_bracketed = self.text[range.clone()].starts_with(['[', '{']);
        let mut children = Vec::new();
        loop {
            let (event, place) = self.next()?;
            match event {
                Event::SequenceEnd | Event::MappingEnd if is_bracketed => {
                    range.end = (place.start + 1).min(self.text.len())
                }
                Event::SequenceEnd | Event::MappingEnd => {}
                event => {
                    let alias_end = matches!(event, Event::Alias(_)).then_some(place.end);
                    let child = self.node((event, place), depth + 1)?;
                    range.end = range
                        .end
                        .max(alias_end.or(child.span.as_ref().map(|span| span.range.end)).unwrap_or(0));
                    children.push(child);
                    continue;
                }
            }
            return Ok(children);
        }
    }

    fn members(&self, children: Vec<Expr>) -> Result<Vec<(Expr, Expr)>, SyntaxError> {
        let (mut children, mut members) = (children.into_iter(), Vec::new());
        while let Some((key, value)) = children.next().zip(children.next()) {
            match (key.text(), value) {
                (Some("<<"), Expr { kind: ExprKind::Object(merged), .. }) => members.extend(merged),
                (Some("<<"), _) => return self.fail("`<<` is followed by something other than a mapping"),
                (Some(_), value) => members.push((key, value)),
                (None, _) => return self.fail("a key is not a string"),
            }
        }
        Ok(members)
    }
}

/// The parser's range of a scalar can take in the spaces and the comment after it.
fn written_length(written: &str, style: ScalarStyle) -> usize {
    let quote = match style {
        ScalarStyle::SingleQuoted => '\'',
        ScalarStyle::DoubleQuoted => '"',
        _ => return written.trim_end().len(),
    };
    let mut characters = written.char_indices().skip(1).peekable();
    while let Some((at, character)) = characters.next() {
        let is_escape = if quote == '"' {
            character == '\\'
        } else {
            character == quote && characters.peek().is_some_and(|next| next.1 == quote)
        };
        if is_escape {
            characters.next();
        } else if character == quote {
            return at + 1;
        }
    }
    written.len()
}

fn scalar(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Option<Value> {
    let tag = tag.map(|tag| if tag.is_yaml_core_schema() { tag.suffix.as_str() } else { "other" });
    match tag {
        Some("str" | "binary") => Some(Value::string(text)),
        None | Some("int" | "float" | "bool" | "null" | "timestamp") if style == ScalarStyle::Plain => {
            Some(plain(text))
        }
        None | Some("int" | "float" | "bool" | "null" | "timestamp") => Some(Value::string(text)),
        Some(_) => None,
    }
}

/// What a scalar with no quotes stands for.
pub fn plain(text: &str) -> Value {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
            Value::Bool(true)
        }
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => {
            Value::Bool(false)
        }
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" | "-.inf" | "-.Inf" | "-.INF" | ".nan"
        | ".NaN" | ".NAN" => Value::Withheld,
        _ => number(text)
            .map(Value::Number)
            .or_else(|| moment(text).map(Value::String))
            .unwrap_or_else(|| Value::string(text)),
    }
}

fn number(text: &str) -> Option<String> {
    for (prefix, radix) in [("0x", 16), ("0o", 8)] {
        if let Some(digits) = text.strip_prefix(prefix).filter(|digits| !digits.starts_with('+')) {
            return u64::from_str_radix(digits, radix).ok().map(|number| number.to_string());
        }
    }
    let is_decimal =
        text.bytes().all(|byte| b"0123456789+-.eE".contains(&byte)) && text.parse::<f64>().is_ok();
    is_decimal.then(|| plain_number(text.trim_start_matches('+')))
}

/// `2001-1-2` and `2001-01-02 3:04:05` come out in RFC 3339.
fn moment(text: &str) -> Option<String> {
    (text.as_bytes().get(4) == Some(&b'-') && text.starts_with(|c: char| c.is_ascii_digit())).then_some(())?;
    let forms = ["%Y-%m-%d", "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.fZ", "%Y-%m-%dT%H:%M:%S%.f%:z"];
    let text = text.replacen('t', "T", 1);
    let parsed = forms.iter().find_map(|form| jiff::fmt::strtime::parse(form, &text).ok())?;
    let time = parsed.to_datetime().ok()?.strftime("%Y-%m-%dT%H:%M:%S");
    let has_offset = parsed.offset().is_some_and(|offset| !offset.is_zero());
    Some(format!("{time}{}", if has_offset { text.get(text.len() - 6..)? } else { "Z" }))
}
