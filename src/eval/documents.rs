//! Decodes JSON, YAML and CSV, and gives each part the place where its text is written, also
//! where a template has put that text together.

use std::ops::Range;

use super::origin::{Operation, Origin, OriginId};
use super::types::Type;
use super::value::{Data, Evaluated, Gap, ListKind, Member, NoValue, ObjectKind};
use super::{Credential, Evaluator};
use crate::input::data;
use crate::model::Value;
use crate::model::expr::{Expr, ExprKind};
use crate::model::files::{FileId, Notation, Span};

/// A run of the text that has one origin.
struct Piece {
    range: Range<usize>,
    value: Evaluated,
    /// Where it stands in a file, letter for letter.
    written: Option<Span>,
}

struct Decoder<'e, 'c> {
    evaluator: &'e Evaluator<'c>,
    notation: Notation,
    pieces: Vec<Piece>,
}

impl Evaluator<'_> {
    /// The origin that made a value, past every step that only passed it on.
    pub(super) fn maker(&self, mut id: OriginId) -> &Origin {
        loop {
            id = match self.origin(id) {
                Origin::Reference(_, from)
                | Origin::Named(_, from)
                | Origin::Chosen(_, from)
                | Origin::Part { own: from, .. } => *from,
                other => return other,
            };
        }
    }

    /// Where a string stands in a file with no escape in it.
    pub(super) fn written_as_is(&self, value: &Evaluated) -> Option<Span> {
        let (Origin::Constant(span, _), Some(text)) = (self.maker(value.origin), value.as_str()) else {
            return None;
        };
        let start = span.range.start + self.config.source(span).find(text)?;
        Some(Span { file: span.file, range: start..start + text.len() })
    }

    fn pieces(&self, value: &Evaluated, pieces: &mut Vec<Piece>) -> Result<(), NoValue> {
        if let Origin::Computed(made) = self.maker(value.origin)
            && matches!(made.operation, Operation::Template)
        {
            return self.nested(|| made.inputs.iter().try_for_each(|part| self.pieces(part, pieces)))?;
        }
        let (value, start) =
            (self.convert(value, &Type::String)?, pieces.last().map_or(0, |last| last.range.end));
        let range = start..start + value.as_str().map_or(0, str::len);
        let is_text =
            matches!(self.maker(value.origin), Origin::Constant(_, Notation::Text | Notation::Template));
        let written = self
            .written_as_is(&value)
            .filter(|_| is_text || value.as_str().is_some_and(|text| text.contains(['\n', ':', ','])));
        pieces.push(Piece { range, written, value });
        Ok(())
    }

    pub(super) fn decode(&self, text: &Evaluated, notation: Notation) -> Result<Evaluated, NoValue> {
        let source = text.as_str().unwrap_or_default();
        self.spend(source.len() / 16)?;
        let document = data::parse(notation, source, FileId::default()).map_err(|error| {
            // YAML parsers differ at the edges, and Terraform's may take what this one refuses.
            let is_sure = notation != Notation::Yaml || !source.contains('\n') || source.trim().is_empty();
            NoValue::new(
                if is_sure && !error.cause.contains("too") { Gap::Error } else { Gap::Unresolved },
                format!("a document does not parse, at its {error}"),
            )
        })?;
        let mut pieces = Vec::new();
        self.pieces(text, &mut pieces)?;
        if pieces.last().map(|last| last.range.end) != Some(source.len()) {
            pieces = vec![Piece { range: 0..source.len(), value: text.clone(), written: None }];
        }
        Ok(self.part(text, None, &Decoder { evaluator: self, notation, pieces }.node(&document, false)))
    }
}

impl Decoder<'_, '_> {
    fn node(&self, node: &Expr, is_credential: bool) -> Evaluated {
        let data = match &node.kind {
            ExprKind::List(elements) => {
                Data::list(ListKind::Tuple, elements.iter().map(|it| self.node(it, is_credential)).collect())
            }
            ExprKind::Object(members) => {
                let member = |(key, value): &(Expr, Expr)| {
                    let name = key.text().unwrap_or_default();
                    let is_credential = is_credential || crate::credentials::is_credential_name(name);
                    Member {
                        name_origin: self.origin(key, true),
                        ..Member::new(name, self.node(value, is_credential).named(name))
                    }
                };
                Data::object(ObjectKind::Object, members.iter().map(member).collect())
            }
            ExprKind::Literal(Value::Withheld) => Data::Missing(NoValue::unresolved("a number is infinite")),
            ExprKind::Literal(value) => Data::of(value, false),
            _ => Data::Null(Type::Any),
        };
        let value = data.from(self.origin(node, matches!(node.kind, ExprKind::Literal(_))));
        if let Some(text) = node.text().filter(|_| is_credential && !matches!(value.data, Data::Bool(_))) {
            let span = if let Origin::Constant(span, _) = self.evaluator.origin(value.origin) {
                Some(span.clone())
            } else {
                None
            };
            self.evaluator.caches.credentials.borrow_mut().push(Credential { text: text.into(), span });
        }
        value
    }

    fn origin(&self, node: &Expr, is_scalar: bool) -> OriginId {
        let range = node.span.as_ref().map_or(0..0, |span| span.range.clone());
        let first =
            self.pieces.partition_point(|piece| piece.range.end <= range.start).min(self.pieces.len() - 1);
        let last = self.pieces.partition_point(|piece| piece.range.start < range.end).max(first + 1);
        let clipped = |piece: &Piece| {
            let written = piece.written.as_ref()?;
            let offset = |at: usize| {
                written.range.start + at.clamp(piece.range.start, piece.range.end) - piece.range.start
            };
            Some(Span { file: written.file, range: offset(range.start)..offset(range.end) })
        };
        let evaluator = self.evaluator;
        match &self.pieces[first..last] {
            [only] if let Some(span) = clipped(only) => evaluator.record(if is_scalar {
                Origin::Constant(span, self.notation)
            } else {
                Origin::Collection(span, self.notation)
            }),
            // Its parts say where it is from.
            _ if !is_scalar => evaluator.rearranged(None, Operation::Other, Vec::new()),
            pieces => match pieces
                .iter()
                .find(|piece| piece.written.is_none() && piece.value.as_str() == node.text())
            {
                Some(interpolated) => interpolated.value.origin,
                None => {
                    let own = |piece: &Piece| {
                        clipped(piece).map_or(piece.value.origin, |span| {
                            evaluator.record(Origin::Constant(span, Notation::Template))
                        })
                    };
                    let inputs = pieces.iter().map(|piece| piece.value.clone().at(own(piece))).collect();
                    evaluator.computed(None, Operation::Other, inputs, Data::Null(Type::Any)).origin
                }
            },
        }
    }
}
