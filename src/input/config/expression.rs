//! Reduces hcl-edit's expressions to the model's. Both syntaxes use it: JSON strings are templates.

use std::ops::Range;

use hcl_edit::expr::{Expression, ObjectKey, Traversal, TraversalOperator, UnaryOperator};
use hcl_edit::template::{Directive, Element};
use hcl_edit::{Decorated, Ident, Span as _};

use crate::model::address::unquote;
use crate::model::config::{Block, Dynamic, Span};
use crate::model::expr::{Expr, ExprKind};
use crate::model::{AttrPath, Step, Value};

pub struct Lowering<'s> {
    source: &'s str,
    file: usize,
    /// From an offset in `source` to one in the file.
    place: &'s dyn Fn(usize) -> usize,
    /// The variables of the enclosing `for` expressions.
    bound: Vec<String>,
}

impl<'s> Lowering<'s> {
    pub fn new(source: &'s str, file: usize, place: &'s dyn Fn(usize) -> usize) -> Self {
        Self { source, file, place, bound: Vec::new() }
    }

    pub fn span(&self, range: Option<Range<usize>>) -> Option<Span> {
        range.map(|range| Span { file: self.file, range: (self.place)(range.start)..(self.place)(range.end) })
    }

    fn written(&self, range: Option<Range<usize>>) -> &'s str {
        range.and_then(|range| self.source.get(range)).unwrap_or_default()
    }

    pub fn expression(&mut self, expression: &Expression) -> Expr {
        let kind = match expression {
            Expression::Null(_) => ExprKind::Literal(Value::Null),
            Expression::Bool(flag) => ExprKind::Literal(Value::Bool(*flag.value())),
            Expression::Number(parsed) => number(self.written(expression.span()))
                .unwrap_or_else(|| ExprKind::Literal(Value::Number(parsed.value().to_string()))),
            Expression::String(text) => ExprKind::Literal(Value::string(text.as_str())),
            Expression::Array(elements) => ExprKind::List(self.all(elements.iter())),
            Expression::Object(members) => ExprKind::Object(
                members.iter().map(|(key, value)| (self.key(key), self.expression(value.expr()))).collect(),
            ),
            Expression::StringTemplate(template) => self.template(template.iter()),
            Expression::HeredocTemplate(heredoc) => self.template(heredoc.template.iter()),
            Expression::Parenthesis(inner) => self.expression(inner.inner()).kind,
            // A loop's own variable refers to nothing outside the loop.
            Expression::Variable(name) if self.bound.iter().any(|bound| bound == name.as_str()) => {
                ExprKind::Other(Vec::new())
            }
            Expression::Variable(name) => ExprKind::Reference(AttrPath::attr(name.as_str())),
            Expression::Conditional(it) => ExprKind::Conditional(Box::new(
                [&it.cond_expr, &it.true_expr, &it.false_expr].map(|part| self.expression(part)),
            )),
            Expression::FuncCall(call) => {
                let name: Vec<&str> =
                    call.name.namespace.iter().chain([&call.name.name]).map(|part| part.as_str()).collect();
                ExprKind::Call { name: name.join("::"), arguments: self.all(call.args.iter()) }
            }
            Expression::Traversal(traversal) => self.traversal(traversal),
            Expression::UnaryOp(unary) => {
                let negated = *unary.operator.value() == UnaryOperator::Neg;
                let literal = negated.then(|| number(self.written(expression.span()))).flatten();
                literal.unwrap_or_else(|| ExprKind::Other(self.all([&unary.expr])))
            }
            Expression::BinaryOp(binary) => ExprKind::Other(self.all([&binary.lhs_expr, &binary.rhs_expr])),
            Expression::ForExpr(it) => {
                let intro = &it.intro;
                self.repetition(&intro.collection_expr, intro.key_var.as_ref(), &intro.value_var, |inside| {
                    let condition = it.cond.iter().map(|condition| &condition.expr);
                    inside.all(it.key_expr.iter().chain([&it.value_expr]).chain(condition))
                })
            }
        };
        Expr { kind, span: self.span(expression.span()) }
    }

    fn all<'e>(&mut self, expressions: impl IntoIterator<Item = &'e Expression>) -> Vec<Expr> {
        expressions.into_iter().map(|expression| self.expression(expression)).collect()
    }

    fn key(&mut self, key: &ObjectKey) -> Expr {
        let written = self.written(key.span());
        let name = match key {
            ObjectKey::Ident(_) => written.to_owned(),
            ObjectKey::Expression(Expression::String(parsed)) => {
                unquote(written).map_or_else(|| parsed.as_str().to_owned(), |(name, _)| name)
            }
            ObjectKey::Expression(computed) => return self.expression(computed),
        };
        Expr { kind: ExprKind::Literal(Value::String(name)), span: self.span(key.span()) }
    }

    fn repetition(
        &mut self,
        collection: &Expression,
        key: Option<&Decorated<Ident>>,
        value: &Decorated<Ident>,
        inside: impl FnOnce(&mut Self) -> Vec<Expr>,
    ) -> ExprKind {
        let mut parts = self.all([collection]);
        let outer = self.bound.len();
        self.bound.extend(key.into_iter().chain([value]).map(|name| name.as_str().to_owned()));
        parts.extend(inside(self));
        self.bound.truncate(outer);
        ExprKind::Other(parts)
    }

    pub fn template<'e>(&mut self, elements: impl Iterator<Item = &'e Element>) -> ExprKind {
        let mut parts = self.template_parts(elements);
        match parts.len() {
            0 => ExprKind::Literal(Value::string("")),
            1 => parts.remove(0).kind,
            _ => ExprKind::Template(parts),
        }
    }

    fn template_parts<'e>(&mut self, elements: impl Iterator<Item = &'e Element>) -> Vec<Expr> {
        let part = |element: &Element| {
            let kind = match element {
                Element::Interpolation(interpolation) => return self.expression(&interpolation.expr),
                Element::Literal(text) => ExprKind::Literal(Value::string(text.as_str())),
                Element::Directive(directive) => self.directive(directive),
            };
            Expr { kind, span: self.span(element.span()) }
        };
        elements.map(part).collect()
    }

    fn directive(&mut self, directive: &Directive) -> ExprKind {
        match directive {
            Directive::If(it) => {
                let otherwise = it.else_expr.iter().flat_map(|otherwise| otherwise.template.iter());
                let mut parts = self.all([&it.if_expr.cond_expr]);
                parts.extend(self.template_parts(it.if_expr.template.iter().chain(otherwise)));
                ExprKind::Other(parts)
            }
            Directive::For(it) => {
                let it = &it.for_expr;
                self.repetition(&it.collection_expr, it.key_var.as_ref(), &it.value_var, |inside| {
                    inside.template_parts(it.template.iter())
                })
            }
        }
    }

    fn traversal(&mut self, traversal: &Traversal) -> ExprKind {
        let mut current = self.expression(&traversal.expr);
        for operator in &traversal.operators {
            let (step, key) = match operator.value() {
                TraversalOperator::GetAttr(name) => (Some(Step::Attr(name.as_str().into())), None),
                TraversalOperator::LegacyIndex(index) => {
                    (usize::try_from(*index.value()).ok().map(Step::Index), None)
                }
                TraversalOperator::AttrSplat(_) | TraversalOperator::FullSplat(_) => (None, None),
                TraversalOperator::Index(key) => {
                    let key = self.expression(key);
                    static_step(&key).map_or((None, Some(Box::new(key))), |step| (Some(step), None))
                }
            };
            match (&mut current.kind, step) {
                (ExprKind::Reference(path) | ExprKind::Select { rest: path, .. }, Some(step)) => {
                    path.0.push(step)
                }
                (_, step) => {
                    let span = current.span.clone();
                    let rest = AttrPath(step.into_iter().collect());
                    current =
                        Expr { kind: ExprKind::Select { collection: Box::new(current), key, rest }, span };
                }
            }
            if let (Some(span), Some(last)) = (&mut current.span, self.span(operator.span())) {
                span.range.end = last.range.end;
            }
        }
        current.kind
    }
}

fn static_step(key: &Expr) -> Option<Step> {
    match &key.kind {
        ExprKind::Literal(Value::String(name)) => Some(Step::Key(name.clone())),
        ExprKind::Literal(Value::Number(index)) => index.parse().ok().map(Step::Index),
        _ => None,
    }
}

/// A plain decimal number as a state would spell it, with all its digits.
pub fn number(written: &str) -> Option<ExprKind> {
    let (sign, digits) = written.split_at(usize::from(written.starts_with('-')));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    if whole.is_empty() || !whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let (whole, fraction) = (whole.trim_start_matches('0'), fraction.trim_end_matches('0'));
    let point = if fraction.is_empty() { "" } else { "." };
    Some(ExprKind::Literal(Value::Number(format!("{sign}{whole:0>1}{point}{fraction}"))))
}

/// JSON syntax, and Terraform before 0.12, write a reference in a meta-argument as a string.
pub fn unquote_references(expr: &mut Expr) {
    match &mut expr.kind {
        ExprKind::List(entries) => entries.iter_mut().for_each(unquote_references),
        ExprKind::Literal(Value::String(text)) => {
            let (Ok(parsed), Some(span)) = (hcl_edit::parser::parse_expr(text), &expr.span) else { return };
            let kind = Lowering::new(text, span.file, &|_| span.range.start).expression(&parsed).kind;
            if matches!(kind, ExprKind::Reference(_) | ExprKind::Select { .. }) {
                expr.kind = kind;
            }
        }
        _ => {}
    }
}

/// Turns a block `dynamic "NAME"` into the block that it generates.
pub fn dynamic_block(name: &str, mut block: Block) -> Block {
    let value = |name| block.body.argument(name).map(|argument| argument.value.clone());
    let iterator = value("iterator").and_then(|it| it.listed_paths().pop());
    let dynamic = Dynamic {
        for_each: value("for_each").unwrap_or(Expr::unplaced(ExprKind::Other(Vec::new()))),
        iterator: iterator.as_ref().map_or(name, AttrPath::first_name).to_owned(),
    };
    let content = block.body.blocks.drain(..).find(|inner| inner.name == "content");
    Block { name: name.into(), dynamic: Some(dynamic), body: content.unwrap_or_default().body, ..block }
}
