//! Follows one value from a resource's argument to every place where it could be written instead.

use std::ptr;

use super::locate::{Location, Turn, turn_of};
use super::values::{agrees, value_of};
use crate::fix::context::FixContext;
use crate::fix::text::Container;
use crate::fix::text::syntax::Syntax;
use crate::join::evaluate::Evaluator;
use crate::join::trace::{Scope, Target, resolve};
use crate::model::config::{Meta, Module, Span};
use crate::model::expr::{Expr, ExprKind};
use crate::model::{Address, AttrPath, Step, Value};

/// Locals that refer to each other would never end.
const MOST_HOPS: usize = 64;

/// A place whose value is the one that is followed, or a piece of that string.
#[derive(Clone)]
pub struct Site<'w> {
    pub spot: Spot<'w>,
    pub scope: Scope<'w>,
    pub syntax: Syntax,
    /// The references between the resource and here.
    pub references: Vec<Reference<'w>>,
    /// For a piece of a string, the text that stands before and after it.
    pub frame: Option<(String, String)>,
    /// A piece that is secret, or not what the plan used. It can be read, but not edited.
    pub fixed: bool,
}

#[derive(Clone)]
pub enum Spot<'w> {
    /// An expression, and the argument or member that could be taken out with it.
    Written(&'w Expr, Option<Span>),
    /// The plain text between the interpolations of a quoted template.
    Text(&'w Expr),
    /// An argument or member that is left out.
    Absent(Container, String),
}

/// A reference that the trail goes through, with all the steps taken into what it names.
#[derive(Clone)]
pub struct Reference<'w> {
    pub expr: &'w Expr,
    pub module: &'w Module,
    pub owner: Option<&'w Meta>,
    pub steps: Vec<Step>,
}

#[derive(Default)]
pub struct Trail<'w> {
    /// The nearest to the resource first.
    pub sites: Vec<Site<'w>>,
    /// The root variable that it ends in, where no file that was read gave the plan's value.
    pub given_elsewhere: Option<String>,
    pub sensitive: bool,
}

impl Site<'_> {
    /// What has to stand here for the argument to come out as `whole`.
    pub fn share_of(&self, whole: &Value) -> Option<Value> {
        let Some((before, after)) = &self.frame else { return Some(whole.clone()) };
        Some(Value::string(whole.as_str()?.strip_prefix(before)?.strip_suffix(after)?))
    }
}

impl Spot<'_> {
    pub fn span(&self) -> Option<&Span> {
        match self {
            Spot::Written(expr, _) | Spot::Text(expr) => expr.span.as_ref(),
            Spot::Absent(container, _) => Some(container.span()),
        }
    }

    pub fn identity(&self) -> (Option<Span>, Option<String>) {
        (self.span().cloned(), if let Spot::Absent(_, name) = self { Some(name.clone()) } else { None })
    }
}

struct Walker<'s, 'w> {
    context: &'s FixContext<'w>,
    trail: Trail<'w>,
    references: Vec<Reference<'w>>,
    frame: Option<(String, String)>,
    scope: Scope<'w>,
    rest: Vec<Step>,
    /// The `dynamic` blocks whose every turn shares the present expression.
    turns: Vec<Turn<'w>>,
    /// The member that the last hop went into.
    entry: Option<Span>,
    /// Strings here are not templates, and no expression may be written.
    plain: bool,
}

pub fn follow<'w>(context: &FixContext<'w>, address: &Address, location: &Location<'w>) -> Trail<'w> {
    let argument = location.block.body.argument(&location.name);
    let mut walker = Walker {
        context,
        trail: Trail::default(),
        references: Vec::new(),
        frame: None,
        scope: Scope::of(context.config, address),
        rest: location.rest.clone(),
        turns: location.turns.clone(),
        entry: argument.and_then(|argument| argument.span()),
        plain: false,
    };
    match argument {
        Some(argument) => walker.walk(&argument.value),
        None => _ = walker.absent(Container::body(context.config, location.block), &location.name),
    }
    walker.trail
}

impl<'w> Walker<'_, 'w> {
    fn walk(&mut self, mut expr: &'w Expr) {
        for _ in 0..MOST_HOPS {
            let entry = self.entry.take().filter(|_| self.trail.sites.is_empty() && self.frame.is_none());
            self.record(Spot::Written(expr, entry));
            let Some(next) = self.hop(expr) else { return };
            expr = next;
        }
    }

    fn record(&mut self, spot: Spot<'w>) {
        let Some(span) = spot.span().filter(|_| self.rest.is_empty() && self.turns.is_empty()) else {
            return;
        };
        let syntax = match self.context.syntax(span) {
            Syntax::Json if self.plain => Syntax::PlainJson,
            syntax => syntax,
        };
        let (references, frame) = (self.references.clone(), self.frame.clone());
        self.trail.sites.push(Site {
            spot,
            scope: self.scope.clone(),
            syntax,
            references,
            frame,
            fixed: false,
        });
    }

    fn absent(&mut self, container: Option<Container>, name: &str) -> Option<&'w Expr> {
        self.record(Spot::Absent(container?, name.into()));
        None
    }

    fn step_of(&self, key: &'w Expr) -> Option<Step> {
        Evaluator::new(self.context.workspace, self.context.config).step(&self.scope, key)
    }

    fn hop(&mut self, expr: &'w Expr) -> Option<&'w Expr> {
        // Inside a JSON string the text is native syntax in JSON's escapes, which no edit writes.
        let source = expr.span.as_ref().map(|span| self.context.config.source(span))?;
        let in_string = source.starts_with('"') && self.context.syntax(expr.span.as_ref()?) == Syntax::Json;
        match &expr.kind {
            ExprKind::Reference(path) => self.reference(expr, [path.steps(), &self.rest].concat()),
            ExprKind::Select { collection, key, rest } => {
                self.rest = [&[self.step_of(key.as_ref()?)?], rest.steps(), &self.rest].concat();
                collection.reference().map(|_| &**collection)
            }
            ExprKind::Template(parts) => self.pieces(parts, source.starts_with('"') && !in_string),
            _ if in_string => None,
            ExprKind::List(_) | ExprKind::Object(_) => self.descend(expr),
            ExprKind::Conditional(parts) => match value_of(self.context, &self.scope, &parts[0])? {
                Value::Bool(holds) => Some(&parts[if holds { 1 } else { 2 }]),
                _ => None,
            },
            ExprKind::Call { name, arguments, .. } => self.call(name, arguments),
            _ => None,
        }
    }

    /// Each piece of a string has a trail of its own, where all the others are known.
    fn pieces(&mut self, parts: &'w [Expr], quoted: bool) -> Option<&'w Expr> {
        (self.rest.is_empty() && self.frame.is_none()).then_some(())?;
        let text = |part| Some(value_of(self.context, &self.scope, part)?.scalar_text()?.to_owned());
        let texts: Vec<String> = parts.iter().map(text).collect::<Option<_>>()?;
        for (position, part) in parts.iter().enumerate() {
            let mut walker = Walker {
                trail: Trail::default(),
                references: self.references.clone(),
                frame: Some((texts[..position].concat(), texts[position + 1..].concat())),
                scope: self.scope.clone(),
                rest: Vec::new(),
                turns: self.turns.clone(),
                entry: None,
                ..*self
            };
            let source = self.context.config.source(part.span.as_ref()?);
            match part.text() {
                Some(text) if quoted && text == source => walker.record(Spot::Text(part)),
                Some(_) => {}
                None => walker.walk(part),
            }
            let fixed = walker.trail.sensitive || walker.trail.given_elsewhere.is_some();
            self.trail.sites.extend(walker.trail.sites.into_iter().map(|site| Site { fixed, ..site }));
        }
        None
    }

    fn descend(&mut self, expr: &'w Expr) -> Option<&'w Expr> {
        let step = (!self.rest.is_empty()).then(|| self.rest.remove(0))?;
        let (inner, left) = expr.descend(std::slice::from_ref(&step));
        if !left.is_empty() {
            let keys_are_known =
                |members: &[(Expr, Expr)]| members.iter().all(|(key, _)| key.text().is_some());
            let open = matches!(&expr.kind, ExprKind::Object(members) if keys_are_known(members));
            return self.absent(Container::literal(self.context.config, expr).filter(|_| open), step.name()?);
        }
        if let ExprKind::Object(members) = &expr.kind {
            let member = members.iter().find(|(_, value)| ptr::eq(value, inner));
            self.entry = member.and_then(|(key, value)| key.span.as_ref()?.through(value.span.as_ref()?));
        }
        Some(inner)
    }

    fn call(&mut self, function: &str, arguments: &'w [Expr]) -> Option<&'w Expr> {
        match (function, arguments) {
            ("tolist" | "tomap", [only]) | ("try", [only, ..]) => Some(only),
            ("lookup", [map, key, ..]) => {
                self.rest
                    .insert(0, Step::Key(value_of(self.context, &self.scope, key)?.scalar_text()?.into()));
                Some(map)
            }
            ("merge", [.., last]) => {
                let name = self.rest.first()?.name()?;
                let lacks = |map: &'w Expr| match &map.kind {
                    ExprKind::Object(members) => {
                        members.iter().all(|(key, _)| key.text().is_some_and(|it| it != name))
                    }
                    _ => {
                        value_of(self.context, &self.scope, map).is_some_and(|map| map.member(name).is_none())
                    }
                };
                arguments.iter().rfind(|map| !lacks(map)).or(Some(last))
            }
            _ => None,
        }
    }

    fn reference(&mut self, expr: &'w Expr, steps: Vec<Step>) -> Option<&'w Expr> {
        let config = self.context.config;
        let module = config.module(&self.scope.module)?;
        let (kind, name) = (steps.first()?.name()?, steps.get(1)?.name()?);
        self.references.push(Reference { expr, module, owner: self.scope.meta, steps: steps.clone() });
        if let Some(turn) = turn_of(&self.turns, &steps).filter(|_| name == "value").cloned() {
            self.turns.retain(|other| other.iterator != turn.iterator);
            self.rest = [&[turn.key], &steps[2..]].concat();
            return Some(turn.collection);
        }
        if kind == "module" {
            return None;
        }
        let variable = module.variables.get(name).filter(|_| kind == "var");
        self.trail.sensitive |= variable.is_some_and(|variable| variable.sensitive);
        match resolve(config, &self.scope, &steps) {
            Target::RootVariable { name, rest } => self.root_variable(&name, rest),
            Target::Leads(mut leads) => {
                let lead = leads.pop()?;
                let call = config.call(&self.scope.module).filter(|_| kind == "var");
                (self.scope, self.rest) = (lead.scope, lead.rest);
                // A default belongs to the module: a call that needs another value passes it.
                match call.filter(|call| call.block.body.argument(name).is_none()) {
                    Some(call) => self.absent(Container::body(config, &call.block), name),
                    None => Some(lead.expr),
                }
            }
            _ => None,
        }
    }

    fn root_variable(&mut self, name: &str, rest: Vec<Step>) -> Option<&'w Expr> {
        let config = self.context.config;
        let default = || config.root.variables.get(name)?.default.as_ref();
        let written = config.variable_values.get(name).or_else(default).map(|argument| &argument.value);
        let mut planned = self.context.workspace.plan.iter().flat_map(|plan| &plan.variables);
        let planned = planned.find(|(given, _)| given == name).map(|(_, value)| value);
        let path = AttrPath(rest);
        let holds = written.is_some_and(|written| {
            let (part, left) = written.descend(path.steps());
            match (part.constant(), planned.map(|planned| planned.at(&path.prefix(path.len() - left.len()))))
            {
                (Some(Value::Null), Some(planned)) => planned.is_null(),
                (Some(constant), Some(planned)) => agrees(&constant, planned),
                (constant, _) => constant.is_some(),
            }
        });
        self.trail.given_elsewhere = (!holds).then(|| name.into());
        (self.scope, self.rest, self.plain) = (Scope::default(), path.0, true);
        written
    }
}
