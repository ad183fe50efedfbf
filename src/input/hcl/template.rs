//! Quoted strings, heredocs and template files.

use std::iter::Peekable;
use std::ops::Range;

use super::Parsed;
use super::expression::LoopHead;
use super::scanner::Parser;
use crate::model::Value;
use crate::model::address::escape;
use crate::model::expr::{Expr, ExprKind, LoopResult};

/// What ends a template.
#[derive(Clone, Copy, PartialEq)]
enum End<'t> {
    Quote,
    /// A line that holds only this marker.
    Marker(&'t str),
    Input,
}

/// A template is first read as a flat list, since `~` and `<<-` work across its directives.
enum Piece<'t> {
    /// Up to the end of a line.
    Text(String),
    Value(Expr),
    If(Expr),
    For(LoopHead<'t>),
    Else,
    EndIf,
    EndFor,
}

type Placed<'t> = (Piece<'t>, Range<usize>);

impl<'t> Parser<'t> {
    pub fn whole_template(mut self) -> Parsed<Expr> {
        let start = self.at;
        let pieces = self.pieces(End::Input)?;
        self.assembled(start, pieces)
    }

    pub fn quoted(&mut self) -> Parsed<Expr> {
        let start = self.start();
        self.expect("\"")?;
        let pieces = self.pieces(End::Quote)?;
        self.assembled(start, pieces)
    }

    pub fn heredoc(&mut self) -> Parsed<Expr> {
        let start = self.start();
        self.expect("<<")?;
        let is_indented = self.take("-");
        let marker = self.expect_name()?;
        self.skipping_lines(false, |parser| match parser.take("\n") {
            true => Ok(()),
            false => parser.fail("expected a new line after the marker of a heredoc"),
        })?;
        let mut pieces = self.pieces(End::Marker(marker))?;
        if is_indented {
            unindent(&mut pieces);
        }
        self.assembled(start, pieces)
    }

    fn pieces(&mut self, end: End<'t>) -> Parsed<Vec<Placed<'t>>> {
        let mut pieces: Vec<Placed> = Vec::new();
        let (mut strips_next, mut outer_loops) = (false, Vec::new());
        while !self.takes_end(end)? {
            let start = self.at;
            if !matches!(self.rest().as_bytes(), [b'$' | b'%', b'{', ..]) {
                let mut text = self.plain_text(end)?;
                if std::mem::take(&mut strips_next) {
                    text = text.trim_start().into();
                }
                pieces.push((Piece::Text(text), start..self.at));
                continue;
            }
            let is_directive = self.rest().starts_with('%');
            self.at += 2;
            if self.rest().starts_with('~') {
                self.at += 1;
                if let Some((Piece::Text(before), _)) = pieces.last_mut() {
                    before.truncate(before.trim_end().len());
                }
            }
            let piece = self.skipping_lines(true, |parser| {
                let piece = match is_directive {
                    true => parser.directive(&mut outer_loops)?,
                    false => Piece::Value(parser.expression()?),
                };
                strips_next = parser.take("~");
                parser.expect("}").map(|()| piece)
            })?;
            pieces.push((piece, start..self.at));
        }
        Ok(pieces)
    }

    fn takes_end(&mut self, end: End) -> Parsed<bool> {
        let rest = self.rest();
        let closing = match end {
            End::Input => return Ok(rest.is_empty()),
            End::Quote if rest.is_empty() || rest.starts_with('\n') => {
                return self
                    .skipping_lines(false, |parser| parser.fail("a string is not closed on its line"));
            }
            End::Quote => rest.starts_with('"').then_some(1),
            End::Marker(_) if rest.is_empty() => return self.fail("a heredoc has no closing marker"),
            End::Marker(_) if !self.text[..self.at].ends_with('\n') => None,
            End::Marker(marker) => {
                let line = rest.lines().next().unwrap_or_default().trim_end();
                (line.trim_start() == marker).then_some(line.len())
            }
        };
        self.at += closing.unwrap_or_default();
        Ok(closing.is_some())
    }

    fn plain_text(&mut self, end: End) -> Parsed<String> {
        let is_quoted = end == End::Quote;
        let mut text = String::new();
        loop {
            let rest = self.rest();
            let plain = rest.find(['$', '%', '\n', '"', '\\']).unwrap_or(rest.len());
            text.push_str(&rest[..plain]);
            self.at += plain;
            match self.rest().as_bytes() {
                [] | [b'$' | b'%', b'{', ..] => return Ok(text),
                [b'"' | b'\n', ..] if is_quoted => return Ok(text),
                [b'\n', ..] => {
                    self.at += 1;
                    return Ok(text + "\n");
                }
                [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..] => {
                    text.push_str(&self.rest()[1..3]);
                    self.at += 3;
                }
                [b'\\', ..] if is_quoted => {
                    let Some((c, after)) = escape(&self.rest()[1..]) else {
                        return self.fail("a string has an unknown escape sequence");
                    };
                    text.push(c);
                    self.at = self.text.len() - after.len();
                }
                [byte, ..] => {
                    text.push(char::from(*byte));
                    self.at += 1;
                }
            }
        }
    }

    /// `outer_loops` holds how many names were bound before each `for` that is open.
    fn directive(&mut self, outer_loops: &mut Vec<usize>) -> Parsed<Piece<'t>> {
        Ok(match self.name() {
            Some("if") => Piece::If(self.expression()?),
            Some("else") => Piece::Else,
            Some("endif") => Piece::EndIf,
            Some("for") => {
                outer_loops.push(self.bound.len());
                Piece::For(self.loop_head()?)
            }
            Some("endfor") => {
                self.bound.truncate(outer_loops.pop().unwrap_or(usize::MAX));
                Piece::EndFor
            }
            _ => return self.fail("expected `if`, `else`, `endif`, `for` or `endfor`"),
        })
    }

    fn assembled(&mut self, start: usize, mut pieces: Vec<Placed<'t>>) -> Parsed<Expr> {
        let texts =
            pieces.iter().map(|(piece, _)| if let Piece::Text(text) = piece { Some(&**text) } else { None });
        if let Some(whole) = texts.collect::<Option<String>>() {
            return Ok(self.since(start, ExprKind::Literal(Value::String(whole))));
        }
        if let [(Piece::Value(_), _)] = pieces[..]
            && let Some((Piece::Value(only), _)) = pieces.pop()
        {
            return Ok(self.since(start, only.kind));
        }
        let mut pieces = pieces.into_iter().peekable();
        let parts = self.parts(&mut pieces)?;
        match pieces.next() {
            Some(_) => self.fail("a template ends a directive that it did not start"),
            None => Ok(self.since(start, parts)),
        }
    }

    /// The template up to the next `else`, `endif` or `endfor`.
    fn parts(&mut self, pieces: &mut Peekable<impl Iterator<Item = Placed<'t>>>) -> Parsed<ExprKind> {
        let mut parts = Vec::new();
        while let Some((piece, range)) =
            pieces.next_if(|(piece, _)| !matches!(piece, Piece::Else | Piece::EndIf | Piece::EndFor))
        {
            let span = self.span(range);
            let mut inner = |pieces: &mut _| {
                self.nested(|parser| parser.parts(pieces)).map(|kind| Expr { kind, span: span.clone() })
            };
            let kind = match piece {
                Piece::Text(text) => Some(ExprKind::Text(text)),
                Piece::Value(expr) => {
                    parts.push(expr);
                    continue;
                }
                Piece::If(condition) => {
                    let then = inner(pieces)?;
                    // With no `else`, the next piece is `endif`, and the other result is empty.
                    pieces.next_if(|(piece, _)| matches!(piece, Piece::Else));
                    let kind = ExprKind::Conditional(Box::new([condition, then, inner(pieces)?]));
                    matches!(pieces.next(), Some((Piece::EndIf, _))).then_some(kind)
                }
                Piece::For(head) => {
                    let kind = head.making(LoopResult::Text, inner(pieces)?, None);
                    matches!(pieces.next(), Some((Piece::EndFor, _))).then_some(kind)
                }
                Piece::Else | Piece::EndIf | Piece::EndFor => None,
            };
            match kind {
                Some(kind) => parts.push(Expr { kind, span }),
                None => return self.fail("a directive of a template is not ended"),
            }
        }
        Ok(ExprKind::Template(parts))
    }
}

/// Takes from each line of a `<<-` heredoc the indentation that all of them have. Blank lines do not count.
fn unindent(pieces: &mut [Placed]) {
    let (mut starts_line, mut least, mut lines) = (true, usize::MAX, Vec::new());
    for (piece, range) in pieces {
        let Piece::Text(text) = piece else {
            if std::mem::take(&mut starts_line) {
                least = 0;
            }
            continue;
        };
        let ends_line = text.ends_with('\n');
        if std::mem::replace(&mut starts_line, ends_line) && !(ends_line && text.trim().is_empty()) {
            least = least.min(text.chars().take_while(|c| c.is_whitespace()).count());
            lines.push((text, range));
        }
    }
    for (text, range) in lines {
        let width: usize = text.chars().take(least).map(char::len_utf8).sum();
        text.drain(..width);
        range.start += width;
    }
}
