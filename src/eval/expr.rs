//! Evaluates one expression.

use super::Evaluator;
use super::limits::{DEEPEST_VALUE, LARGEST_VALUE, too_large};
use super::origin::{Choice, Operation, Origin, OriginId};
use super::scope::Scope;
use super::types::{Type, unify};
use super::value::{Data, Evaluated, Gap, ListKind, Marks, Member, NoValue, ObjectKind};
use crate::model::expr::{Expr, ExprKind};
use crate::model::files::{Notation, Span};

impl Evaluator<'_> {
    pub(super) fn expr(&self, scope: &Scope, expr: &Expr) -> Evaluated {
        match self.nested(|| self.evaluate(scope, expr)) {
            Ok(value) if value.size() > LARGEST_VALUE || value.depth() > DEEPEST_VALUE => {
                self.dead_end(too_large())
            }
            Ok(value) => value,
            Err(why) => self.dead_end(why),
        }
    }

    fn evaluate(&self, scope: &Scope, expr: &Expr) -> Evaluated {
        let span = expr.span.as_ref();
        let each = |parts: &[Expr]| parts.iter().map(|part| self.expr(scope, part)).collect::<Vec<_>>();
        let constant = |notation| self.placed(span, |span| Origin::Constant(span, notation));
        match &expr.kind {
            ExprKind::Literal(value) => Data::of(value, false).from(constant(scope.notation)),
            ExprKind::Text(text) => Data::string(&**text).from(constant(Notation::Template)),
            ExprKind::Reference(path) | ExprKind::Bound(path) => {
                self.read_at(span, self.reference(scope, path.steps()))
            }
            ExprKind::Select { collection, key, rest } => {
                let collection = self.expr(scope, collection);
                let picked = match key {
                    Some(key) => self.index(&collection, self.expr(scope, key)),
                    None => collection,
                };
                self.read_at(span, self.steps(picked, rest.steps()))
            }
            ExprKind::List(parts) => {
                let elements = each(parts);
                self.first_error(&elements)
                    .unwrap_or_else(|| self.written_out(scope, span, Data::list(ListKind::Tuple, elements)))
            }
            ExprKind::Object(members) => {
                let pairs =
                    members.iter().map(|(key, value)| (self.expr(scope, key), self.expr(scope, value)));
                let pairs: Vec<_> = pairs.collect();
                match self.members_from(&pairs) {
                    Ok((members, marks)) => {
                        self.written_out(scope, span, Data::object(ObjectKind::Object, members)).marked(marks)
                    }
                    Err(failed) => failed,
                }
            }
            ExprKind::Call { name, arguments, .. } if name == "convert" && arguments.len() == 2 => {
                let value = self.expr(scope, &arguments[0]);
                let to = self
                    .constraint(scope, &arguments[1])
                    .ok_or_else(|| NoValue::error("`convert` is given no type"));
                to.and_then(|to| self.convert(&value, &to)).unwrap_or_else(|why| self.lost_in(&value, &why))
            }
            ExprKind::Call { name, arguments, spreads_last } => {
                self.call(scope, span, name, each(arguments), *spreads_last)
            }
            ExprKind::Template(parts) => self.apply(span, Operation::Template, each(parts)),
            ExprKind::Conditional(parts) => {
                self.conditional(span, parts.each_ref().map(|part| self.expr(scope, part)))
            }
            ExprKind::Splat { collection, each } => {
                let splat = || self.splat(scope, span, self.expr(scope, collection), each);
                match (scope.module, &collection.kind, &each.kind) {
                    // Each instance of one block often takes its own element from `other[*].id`.
                    (Some(module), ExprKind::Reference(block), ExprKind::Bound(taken))
                        if self.is_block(module, block) =>
                    {
                        self.remembered(&self.module(module).splats, &format!("{block}{taken}"), splat)
                    }
                    _ => splat(),
                }
            }
            ExprKind::Not(operand) => self.apply(span, Operation::Not, vec![self.expr(scope, operand)]),
            ExprKind::Negate(operand) => self.apply(span, Operation::Negate, vec![self.expr(scope, operand)]),
            ExprKind::Binary(first, rest) => {
                rest.iter().fold(self.expr(scope, first), |left, (operator, right)| {
                    // Only the last step is the whole expression, with any brackets around it.
                    let is_last = rest.last().is_some_and(|(_, last)| std::ptr::eq(last, right));
                    self.apply(
                        span.filter(|_| is_last),
                        Operation::Binary(*operator),
                        vec![left, self.expr(scope, right)],
                    )
                })
            }
            ExprKind::For(repeat) => self.repeat(scope, span, repeat),
            ExprKind::Opaque(references) => {
                let why = NoValue::unresolved("a plan shows only what an expression refers to");
                self.computed(span, Operation::Other, each(references), Data::Missing(why))
            }
        }
    }

    fn read_at(&self, span: Option<&Span>, value: Evaluated) -> Evaluated {
        let origin =
            span.map_or(value.origin, |span| self.record(Origin::Reference(span.clone(), value.origin)));
        Evaluated { origin, ..value }
    }

    fn written_out(&self, scope: &Scope, span: Option<&Span>, data: Data) -> Evaluated {
        data.from(self.placed(span, |span| Origin::Collection(span, scope.notation)))
    }

    pub(super) fn first_error<'e>(
        &self,
        values: impl IntoIterator<Item = &'e Evaluated>,
    ) -> Option<Evaluated> {
        values.into_iter().find(|value| value.error().is_some()).cloned()
    }

    /// The members that these keys and values make, and the marks of the keys. The error stands for the whole object.
    pub(super) fn members_from(
        &self,
        pairs: &[(Evaluated, Evaluated)],
    ) -> Result<(Vec<Member>, Marks), Evaluated> {
        let all = || pairs.iter().flat_map(|(key, value)| [key, value]);
        if let Some(error) = self.first_error(all()) {
            return Err(error);
        }
        let member = |(key, value): &(Evaluated, Evaluated)| {
            let name = self.text_of(key)?;
            Ok(Member { value: value.clone().named(&name), name_origin: key.origin, name })
        };
        match pairs.iter().map(member).collect::<Result<_, _>>() {
            Ok(members) => {
                Ok((members, pairs.iter().fold(Marks::default(), |marks, (key, _)| marks | key.marks)))
            }
            Err(why) => {
                Err(self.computed(None, Operation::Other, all().cloned().collect(), Data::Missing(why)))
            }
        }
    }

    /// Both results are evaluated, since the other one has a say in the type.
    fn conditional(&self, span: Option<&Span>, [condition, then, otherwise]: [Evaluated; 3]) -> Evaluated {
        let (taken, other) = match self.truth_of(&condition) {
            Ok(true) => (then, otherwise),
            Ok(false) => (otherwise, then),
            Err(why) => {
                return self.computed(
                    span,
                    Operation::Other,
                    vec![condition, then, otherwise],
                    Data::Missing(why),
                );
            }
        };
        let types = [&taken, &other].map(Type::of);
        let taken = match unify(types.to_vec()) {
            Some(shared) => self.unified(taken.clone(), &shared).unwrap_or(taken),
            None if types.iter().any(Type::is_primitive) => taken.with_data(Data::Missing(NoValue::new(
                Gap::Error,
                "the two results of a conditional have different types",
            ))),
            // What came from a provider has a guessed type, so a mismatch inside a collection proves nothing.
            None => taken,
        };
        self.chosen(Choice::Condition { by: condition, other: Some(other), span: span.cloned() }, taken)
    }

    /// A collection whose parts keep their own origins.
    pub(super) fn rearranged(
        &self,
        span: Option<&Span>,
        operation: Operation,
        inputs: Vec<Evaluated>,
    ) -> OriginId {
        let computation =
            super::origin::Computation { span: span.cloned(), operation, inputs, reads_shape: true };
        self.record(Origin::Computed(Box::new(computation)))
    }
}
