//! Works out the value of an expression where that takes no more than looking things up.

use super::Workspace;
use super::trace::{Scope, Target, part_at, resolve};
use crate::model::address::Key;
use crate::model::config::Configuration;
use crate::model::expr::{Expr, ExprKind};
use crate::model::{AttrPath, Step, Value};

const MAX_DEPTH: usize = 48;
/// Expressions looked at for one answer. Locals that double at each level would never end.
const MAX_WORK: usize = 20_000;

/// Root variables come from the plan, or else from variable files and defaults, which a `-var`
/// flag or the environment may have overridden.
pub struct Evaluator<'w> {
    workspace: &'w Workspace,
    config: &'w Configuration,
    depth: usize,
    work: usize,
}

impl<'w> Evaluator<'w> {
    pub fn new(workspace: &'w Workspace, config: &'w Configuration) -> Self {
        Self { workspace, config, depth: 0, work: 0 }
    }

    /// `None` where the value depends on a resource, an operator or most functions.
    pub fn value(&mut self, scope: &Scope<'w>, expr: &'w Expr) -> Option<Value> {
        self.value_at(scope, expr, &[])
    }

    /// The value of a computed key, as a step.
    pub fn step(&mut self, scope: &Scope<'w>, key: &'w Expr) -> Option<Step> {
        match self.value(scope, key)? {
            Value::String(name) => Some(Step::Key(name)),
            number => number.scalar_text()?.parse().ok().map(Step::Index),
        }
    }

    fn value_at(&mut self, scope: &Scope<'w>, expr: &'w Expr, rest: &[Step]) -> Option<Value> {
        self.work += 1;
        if self.depth >= MAX_DEPTH || self.work > MAX_WORK {
            return None;
        }
        self.depth += 1;
        let value = self.compute(scope, expr, rest);
        self.depth -= 1;
        value
    }

    fn compute(&mut self, scope: &Scope<'w>, expr: &'w Expr, rest: &[Step]) -> Option<Value> {
        if let Some(part) = rest.first().and_then(|step| part_at(expr, step)) {
            return self.value_at(scope, part, &rest[1..]);
        }
        let whole = match &expr.kind {
            ExprKind::Literal(value) => return pick(value, rest),
            ExprKind::Reference(path) => return self.reference(scope, &[path.steps(), rest].concat()),
            ExprKind::Select { collection, key, rest: after } => {
                let key = self.step(scope, key.as_ref()?)?;
                return self.value_at(scope, collection, &[&[key], after.steps(), rest].concat());
            }
            ExprKind::Conditional(parts) => {
                let Value::Bool(holds) = self.value(scope, &parts[0])? else { return None };
                return self.value_at(scope, &parts[if holds { 1 } else { 2 }], rest);
            }
            ExprKind::List(parts) => match rest {
                [Step::Index(index), rest @ ..] => return self.value_at(scope, parts.get(*index)?, rest),
                _ => Value::List(parts.iter().map(|part| self.value(scope, part)).collect::<Option<_>>()?),
            },
            ExprKind::Object(members) => {
                let mut member = |(key, value): &'w (Expr, Expr)| {
                    Some((self.value(scope, key)?.scalar_text()?.to_owned(), self.value(scope, value)?))
                };
                Value::Object(members.iter().map(&mut member).collect::<Option<_>>()?)
            }
            ExprKind::Template(parts) => {
                let texts = parts.iter().map(|part| Some(self.value(scope, part)?.scalar_text()?.to_owned()));
                Value::String(texts.collect::<Option<_>>()?)
            }
            ExprKind::Call { name, arguments, .. } => match (name.as_str(), &arguments[..]) {
                ("tolist" | "tomap" | "sensitive" | "nonsensitive", [only]) => {
                    return self.value_at(scope, only, rest);
                }
                // As a `for_each`, a set's keys are its values.
                ("toset", [only]) => match rest {
                    [Step::Key(name)] => return Some(Value::string(name)),
                    [] => self.value(scope, only)?,
                    _ => return None,
                },
                _ => return None,
            },
            ExprKind::Text(text) => Value::string(text),
            _ => return None,
        };
        pick(&whole, rest)
    }

    fn reference(&mut self, scope: &Scope<'w>, steps: &[Step]) -> Option<Value> {
        match resolve(self.config, scope, steps) {
            Target::Leads(leads) if leads.len() == 1 => {
                self.value_at(&leads[0].scope, leads[0].expr, &leads[0].rest)
            }
            Target::RootVariable { name, rest } => {
                let mut planned = self.workspace.plan.iter().flat_map(|plan| &plan.variables);
                if let Some((_, value)) = planned.find(|(given, _)| *given == name) {
                    return pick(value, &rest);
                }
                let default = || self.config.root.variables.get(&name)?.default.as_ref();
                let written = self.config.variable_values.get(&name).or_else(default)?;
                self.value_at(&Scope::default(), &written.value, &rest)
            }
            Target::OwnKey => Some(match scope.key.as_ref()? {
                Key::Index(index) => Value::Number(index.to_string()),
                Key::Name(name) => Value::string(name),
            }),
            _ => None,
        }
    }
}

fn pick(value: &Value, steps: &[Step]) -> Option<Value> {
    value.get(&AttrPath(steps.to_vec())).cloned()
}
