//! Expressions of Terraform's language, with nothing lost that bears on their value.

use super::files::Span;
use super::path::{AttrPath, Step};
use super::value::Value;

/// The name by which the `each` of a [`ExprKind::Splat`] reads its element.
pub const SPLAT_ELEMENT: &str = "*";

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Option<Span>,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    /// A scalar, heredocs without interpolation included. In an outline, any constant.
    Literal(Value),
    /// A name and its constant steps: `var.a`, `aws_subnet.b["x"].id`, `count.index`.
    Reference(AttrPath),
    /// The same, where the name is the variable of a `for` around it.
    Bound(AttrPath),
    List(Vec<Expr>),
    /// A bare key is a `Literal` string.
    Object(Vec<(Expr, Expr)>),
    Call {
        name: String,
        arguments: Vec<Expr>,
        /// The last argument is followed by `...`.
        spreads_last: bool,
    },
    /// The parts of a string with interpolation. `"${x}"` alone is read as `x`, and `%{ if }` as a conditional.
    Template(Vec<Expr>),
    /// Plain text inside a template, up to the end of its line.
    Text(String),
    /// The condition, then the two results.
    Conditional(Box<[Expr; 3]>),
    /// `collection[key].rest`, or with no key the constant steps after a call or the like.
    Select {
        collection: Box<Expr>,
        key: Option<Box<Expr>>,
        rest: AttrPath,
    },
    /// `collection[*].name`, where `each` is what is taken from [`SPLAT_ELEMENT`].
    Splat {
        collection: Box<Expr>,
        each: Box<Expr>,
    },
    Not(Box<Expr>),
    Negate(Box<Expr>),
    /// Operators of one precedence, which apply from left to right.
    Binary(Box<Expr>, Vec<(Operator, Expr)>),
    For(Box<Loop>),
    /// Something of which only the references are known. In an outline, that is all but the constants.
    Opaque(Vec<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Or,
    And,
    Equal,
    NotEqual,
    LessOrEqual,
    Less,
    GreaterOrEqual,
    Greater,
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
}

/// A `for` expression or directive.
#[derive(Clone, Debug)]
pub struct Loop {
    pub key_name: Option<String>,
    pub value_name: String,
    pub collection: Expr,
    pub makes: LoopResult,
    pub value: Expr,
    pub condition: Option<Expr>,
}

#[derive(Clone, Debug)]
pub enum LoopResult {
    List,
    /// `%{ for }` joins its results.
    Text,
    Object {
        key: Expr,
        /// With `...`, the values of one key make a list.
        groups: bool,
    },
}

impl Operator {
    pub fn symbol(self) -> &'static str {
        match self {
            Operator::Or => "||",
            Operator::And => "&&",
            Operator::Equal => "==",
            Operator::NotEqual => "!=",
            Operator::LessOrEqual => "<=",
            Operator::Less => "<",
            Operator::GreaterOrEqual => ">=",
            Operator::Greater => ">",
            Operator::Add => "+",
            Operator::Subtract => "-",
            Operator::Multiply => "*",
            Operator::Divide => "/",
            Operator::Modulo => "%",
        }
    }
}

impl Loop {
    /// The expressions that can read its variables.
    pub fn inside(&self) -> impl Iterator<Item = &Expr> {
        let key = if let LoopResult::Object { key, .. } = &self.makes { Some(key) } else { None };
        key.into_iter().chain([&self.value]).chain(&self.condition)
    }
}

impl Expr {
    pub fn unplaced(kind: ExprKind) -> Self {
        Self { kind, span: None }
    }

    /// The expressions directly inside this one.
    pub fn parts(&self) -> Vec<&Expr> {
        match &self.kind {
            ExprKind::Literal(_) | ExprKind::Text(_) | ExprKind::Reference(_) | ExprKind::Bound(_) => {
                Vec::new()
            }
            ExprKind::List(parts)
            | ExprKind::Template(parts)
            | ExprKind::Opaque(parts)
            | ExprKind::Call { arguments: parts, .. } => parts.iter().collect(),
            ExprKind::Object(members) => members.iter().flat_map(|(key, value)| [key, value]).collect(),
            ExprKind::Conditional(parts) => parts.iter().collect(),
            ExprKind::Select { collection, key, .. } => {
                [Some(&**collection), key.as_deref()].into_iter().flatten().collect()
            }
            ExprKind::Splat { collection, each } => vec![collection, each],
            ExprKind::Not(operand) | ExprKind::Negate(operand) => vec![operand],
            ExprKind::Binary(first, rest) => {
                [&**first].into_iter().chain(rest.iter().map(|(_, operand)| operand)).collect()
            }
            ExprKind::For(repeat) => [&repeat.collection].into_iter().chain(repeat.inside()).collect(),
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
            ExprKind::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The value, where it is written out in full.
    pub fn constant(&self) -> Option<Value> {
        match &self.kind {
            ExprKind::Literal(value) => Some(value.clone()),
            ExprKind::Text(text) => Some(Value::string(text)),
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
            ExprKind::Select { collection, .. } | ExprKind::Splat { collection, .. } => {
                collection.listed_paths()
            }
            _ => self.parts().into_iter().flat_map(Expr::listed_paths).collect(),
        }
    }
}
