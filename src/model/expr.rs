//! Expressions, reduced to what rules and fixes ask: what one refers to, calls, or plainly is.

use super::config::Span;
use super::path::{AttrPath, Step};
use super::value::Value;

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Option<Span>,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    /// A scalar, heredocs without interpolation included. In an outline, any constant.
    Literal(Value),
    /// A name and its static steps: `var.a`, `aws_subnet.b["x"].id`, `count.index`.
    Reference(AttrPath),
    List(Vec<Expr>),
    /// A bare key is a `Literal` string.
    Object(Vec<(Expr, Expr)>),
    Call {
        name: String,
        arguments: Vec<Expr>,
    },
    /// The parts of a string with interpolation. `"${x}"` alone is read as `x`.
    Template(Vec<Expr>),
    /// The condition, then the two results.
    Conditional(Box<[Expr; 3]>),
    /// `collection[key].rest` with a computed key, or with no key: a splat, or steps after a call.
    Select {
        collection: Box<Expr>,
        key: Option<Box<Expr>>,
        rest: AttrPath,
    },
    /// Operators and `for`, with the expressions inside them. In an outline, anything that is not
    /// a constant, with its references; a call without references has no parts there.
    Other(Vec<Expr>),
}

impl Expr {
    pub fn unplaced(kind: ExprKind) -> Self {
        Self { kind, span: None }
    }

    /// The expressions directly inside this one.
    pub fn parts(&self) -> Vec<&Expr> {
        match &self.kind {
            ExprKind::Literal(_) | ExprKind::Reference(_) => Vec::new(),
            ExprKind::List(parts)
            | ExprKind::Template(parts)
            | ExprKind::Other(parts)
            | ExprKind::Call { arguments: parts, .. } => parts.iter().collect(),
            ExprKind::Object(members) => members.iter().flat_map(|(key, value)| [key, value]).collect(),
            ExprKind::Conditional(parts) => parts.iter().collect(),
            ExprKind::Select { collection, key, .. } => {
                [Some(&**collection), key.as_deref()].into_iter().flatten().collect()
            }
        }
    }

    /// This expression and all inside it, outer ones first.
    pub fn descendants(&self) -> Vec<&Expr> {
        let mut found = vec![self];
        let mut next = 0;
        while let Some(&expr) = found.get(next) {
            found.extend(expr.parts());
            next += 1;
        }
        found
    }

    pub fn reference(&self) -> Option<&AttrPath> {
        match &self.kind {
            ExprKind::Reference(path) => Some(path),
            _ => None,
        }
    }

    /// Follows `steps` into written-out lists and objects, and returns the steps that are left. An
    /// object is its own first element, because that is how JSON syntax writes a single block.
    pub fn descend<'s>(&self, steps: &'s [Step]) -> (&Expr, &'s [Step]) {
        let inner = match (&self.kind, steps.first()) {
            (ExprKind::List(elements), Some(Step::Index(index))) => elements.get(*index),
            (ExprKind::Object(_), Some(Step::Index(0))) => Some(self),
            (ExprKind::Object(members), Some(Step::Attr(name) | Step::Key(name))) => {
                members.iter().rfind(|(key, _)| key.text() == Some(name)).map(|(_, value)| value)
            }
            _ => None,
        };
        inner.map_or((self, steps), |inner| inner.descend(&steps[1..]))
    }

    /// A literal string, number or boolean as text.
    pub fn text(&self) -> Option<&str> {
        match &self.kind {
            ExprKind::Literal(value) => value.scalar_text(),
            _ => None,
        }
    }

    /// The value, where it is written out in full.
    pub fn constant(&self) -> Option<Value> {
        match &self.kind {
            ExprKind::Literal(value) => Some(value.clone()),
            ExprKind::List(parts) => parts.iter().map(Expr::constant).collect::<Option<_>>().map(Value::List),
            ExprKind::Object(members) => members
                .iter()
                .map(|(key, value)| Some((key.text()?.to_owned(), value.constant()?)))
                .collect::<Option<_>>()
                .map(Value::Object),
            _ => None,
        }
    }

    /// The entries of an `ignore_changes` or `depends_on` list, bare or quoted as before 0.12.
    pub fn listed_paths(&self) -> Vec<AttrPath> {
        match &self.kind {
            ExprKind::Reference(path) => vec![path.clone()],
            ExprKind::Literal(Value::String(text)) => {
                vec![text.parse().unwrap_or_else(|_| AttrPath::attr(text))]
            }
            ExprKind::Select { collection, .. } => collection.listed_paths(),
            _ => self.parts().into_iter().flat_map(Expr::listed_paths).collect(),
        }
    }
}
