//! Arguments and blocks that the configuration sets and the state lacks, where no plan says so.
//!
//! With no plan, nothing shows what an expression came to. So only one that cannot be empty counts.

use crate::diagnose::Context;
use crate::diagnose::gap::{self, Gap};
use crate::join::evaluate::Evaluator;
use crate::join::trace::{Scope, Target, resolve, trace_expr};
use crate::knowledge::FactKind;
use crate::model::config::{Block, Body, Configuration, Resource};
use crate::model::expr::{Expr, ExprKind};
use crate::model::schema::Shape;
use crate::model::transcript::Operation;
use crate::model::{Address, AttrPath, Finding, Object, Value};

/// Functions whose result is never empty in practice.
const NEVER_EMPTY: [&str; 5] = ["file", "filebase64", "templatefile", "jsonencode", "yamlencode"];

/// `is_told` says that a path already has its finding.
pub fn find(context: &Context, is_told: impl Fn(&Address, &AttrPath) -> bool) -> Vec<Finding> {
    let workspace = context.workspace;
    let plans_everything = workspace.plan.as_ref().is_some_and(|plan| !plan.refresh_only);
    let objects = match workspace.states.last() {
        // A failed plan says nothing of the objects that it left out.
        _ if plans_everything => workspace.left_out(),
        Some(state) if workspace.sources.is_some() => &state.objects,
        _ => return Vec::new(),
    };
    // A tainted object was left half made.
    let is_settled =
        |object: &&Object| object.address.is_managed() && object.deposed.is_none() && !object.tainted;
    let mut findings = Vec::new();
    for object in objects.iter().filter(is_settled) {
        let address = &object.address;
        let Some(config) = workspace.configuration_of(address) else { continue };
        let Some(resource) = config.resource(address) else { continue };
        let stored = object.attributes.peek();
        let scope = Scope::of(config, address);
        let mut search =
            Search { context, config, address, resource, scope, firm: Vec::new(), doubtful: Vec::new() };
        search.body(&resource.block.body, &AttrPath::default(), &stored, &[]);
        let mut gaps = search.gaps();
        gaps.retain(|gap| !is_told(address, &gap.path) && !was_there_earlier(context, address, &gap.path));
        gaps.retain(|gap| !is_filled_in_place(context, address, gap));
        if !gaps.is_empty() {
            findings.extend(gap::explain(context, address, &stored, gaps));
        }
    }
    findings
}

/// The next apply stores it without harm, as far as a pack can tell: it is a setting with a default,
/// or a map on a type whose forcing arguments are known.
fn is_filled_in_place(context: &Context, address: &Address, gap: &Gap) -> bool {
    let has = |kind| context.fact(address, kind, &gap.path).is_some();
    let knows_forcing = context.known(address).facts(FactKind::ForcesReplacement).next().is_some();
    let is_harmless = has(FactKind::Default) || (knows_forcing && matches!(gap.wanted, Value::Object(_)));
    is_harmless && !has(FactKind::ForcesReplacement)
}

/// What an older state had was removed since, which is drift.
fn was_there_earlier(context: &Context, address: &Address, path: &AttrPath) -> bool {
    let mut objects =
        (0..context.workspace.states.len()).filter_map(|state| context.workspace.object_in(state, address));
    objects.any(|object| !object.attributes.at(path).is_empty())
}

struct Search<'s, 'w> {
    context: &'s Context<'w>,
    config: &'w Configuration,
    address: &'w Address,
    resource: &'w Resource,
    scope: Scope<'w>,
    firm: Vec<Gap>,
    /// A root variable switches these on, and the last apply may have been given another value.
    doubtful: Vec<Gap>,
}

impl<'w> Search<'_, 'w> {
    fn gaps(mut self) -> Vec<Gap> {
        if self.context.workspace.events(self.address).any(|event| event.operation == Operation::Import) {
            self.firm.append(&mut self.doubtful);
        }
        self.firm
    }

    /// `peers` are the stored blocks that this one may be, where their order is not known.
    fn body(&mut self, body: &'w Body, path: &AttrPath, stored: &Value, peers: &[Value]) {
        let is_empty = |name| {
            [stored].into_iter().chain(peers).all(|block| block.member(name).is_none_or(Value::is_empty))
        };
        for argument in body.arguments.iter().filter(|argument| is_empty(&argument.name)) {
            let path = path.child(&argument.name);
            if !self.is_exempt(&path)
                && let Some(wanted) = self.wanted(&argument.value, &path)
            {
                self.add(Gap { path, wanted }, self.is_switched(&argument.value));
            }
        }
        let mut names: Vec<&str> = body.blocks.iter().map(|block| block.name.as_str()).collect();
        names.sort_unstable();
        names.dedup();
        for name in names {
            let path = path.child(name);
            let blocks: Vec<&Block> = body.blocks_named(name).collect();
            match stored.member(name) {
                _ if self.is_exempt(&path) => {}
                _ if is_empty(name) => self.absent_blocks(&blocks, path),
                Some(stored) if peers.is_empty() => self.present_blocks(&blocks, &path, stored),
                _ => {}
            }
        }
    }

    fn absent_blocks(&mut self, blocks: &[&'w Block], path: AttrPath) {
        let is_made = |block: &&&'w Block| {
            block
                .dynamic
                .as_ref()
                .is_none_or(|dynamic| self.value(&dynamic.for_each).is_some_and(|over| !over.is_empty()))
        };
        let made: Vec<&Block> = blocks.iter().filter(is_made).copied().collect();
        let wanted = Value::List(made.iter().map(|block| self.block_value(&block.body, &path)).collect());
        // Providers leave out a block that only says that something is off.
        if says_something(&wanted) || (!made.is_empty() && self.is_lost_on_import(&path)) {
            let is_switched = |block: &&'w Block| {
                block.dynamic.as_ref().is_some_and(|dynamic| self.has_variable(&dynamic.for_each))
            };
            self.add(Gap { path, wanted }, made.iter().all(is_switched));
        }
    }

    fn present_blocks(&mut self, blocks: &[&'w Block], path: &AttrPath, stored: &Value) {
        if blocks.iter().any(|block| block.dynamic.is_some()) {
            return;
        }
        if let ([block], Value::Object(_)) = (blocks, stored) {
            return self.body(&block.body, path, stored, &[]);
        }
        let elements = stored.elements();
        let is_ordered =
            self.context.field(self.address, path).is_some_and(|field| field.shape == Shape::List);
        let peers = if is_ordered || elements.len() == 1 { &[] } else { elements };
        if blocks.len() == elements.len() {
            for (index, (block, element)) in blocks.iter().zip(elements).enumerate() {
                self.body(&block.body, &path.element(index), element, peers);
            }
        } else if blocks.len() > elements.len() && !elements.is_empty() {
            let values = blocks.iter().map(|block| self.block_value(&block.body, path)).enumerate();
            let mut unstored: Vec<_> = values
                .filter(|(_, wanted)| says_something(wanted) && !elements.iter().any(|it| may_be(wanted, it)))
                .collect();
            // A stored block that was edited since matches none either, and new ones tend to come last.
            let edited = unstored.len().saturating_sub(blocks.len() - elements.len());
            for (index, wanted) in unstored.drain(edited..) {
                if !self.is_exempt(&path.element(index)) {
                    self.add(Gap { path: path.element(index), wanted }, false);
                }
            }
        }
    }

    fn add(&mut self, gap: Gap, is_doubtful: bool) {
        if is_doubtful { &mut self.doubtful } else { &mut self.firm }.push(gap);
    }

    /// What a healthy state lacks too, and what the user has already dealt with.
    fn is_exempt(&self, path: &AttrPath) -> bool {
        path.first_name() == "timeouts"
            || path.last_name().ends_with("_wo")
            || self.context.field(self.address, path).is_some_and(|field| field.write_only)
            || self.resource.ignores(path)
    }

    fn value(&self, expr: &'w Expr) -> Option<Value> {
        Evaluator::new(self.context.workspace, self.config).value(&self.scope, expr)
    }

    /// The value of an expression that is sure to hold something, or unknown where only that is sure.
    fn wanted(&self, expr: &'w Expr, path: &AttrPath) -> Option<Value> {
        if let Some(value) = self.value(expr) {
            return says_something(&value).then_some(value);
        }
        // A variable that no input gives a value is one that the user must set.
        let is_asked_for = || {
            let trace = trace_expr(self.context.workspace, self.config, self.scope.clone(), expr);
            let is_plain = trace.literals.is_empty() && trace.calls.is_empty() && trace.origins.is_empty();
            expr.reference().is_some() && is_plain && trace.root_variables.len() == 1
        };
        let is_null = || {
            let object = self.context.workspace.object(self.address);
            object.is_some_and(|object| object.attributes.at(path).is_null())
        };
        self.filled(&self.scope, expr, 0).or_else(|| {
            let is_set = self.is_required(path) || (self.is_lost_on_import(path) && is_asked_for());
            (is_set && is_null()).then_some(Value::Unknown)
        })
    }

    fn is_required(&self, path: &AttrPath) -> bool {
        self.context.field(self.address, path).is_some_and(|field| field.required)
            || self.context.fact(self.address, FactKind::Required, path).is_some_and(|fact| fact.lists(path))
    }

    fn is_lost_on_import(&self, path: &AttrPath) -> bool {
        let kinds = [FactKind::Unreadable, FactKind::Dropped];
        kinds.into_iter().any(|kind| self.context.fact(self.address, kind, path).is_some())
    }

    fn filled(&self, scope: &Scope<'w>, expr: &'w Expr, depth: usize) -> Option<Value> {
        const MAX_DEPTH: usize = 12;
        let is_text = |part: &Expr| part.constant().is_some_and(|text| !text.is_empty());
        match &expr.kind {
            _ if depth > MAX_DEPTH => None,
            ExprKind::Template(parts) if parts.iter().any(is_text) => Some(Value::Unknown),
            ExprKind::Call { name, .. } if NEVER_EMPTY.contains(&name.as_str()) => Some(Value::Unknown),
            ExprKind::Call { name, arguments, .. }
                if ["base64encode", "trimspace", "chomp"].contains(&name.as_str()) =>
            {
                self.filled(scope, arguments.first()?, depth + 1).map(|_| Value::Unknown)
            }
            ExprKind::List(parts) => self.filled(scope, parts.first()?, depth + 1).map(|_| Value::Unknown),
            ExprKind::Reference(path) => match resolve(self.config, scope, path.steps()) {
                Target::Resource(origin) => {
                    let value =
                        self.context.workspace.object(&origin.address)?.attributes.at(&origin.attribute);
                    says_something(value).then(|| value.clone())
                }
                Target::Leads(leads) => match &leads[..] {
                    [lead] if lead.rest.is_empty() => self.filled(&lead.scope, lead.expr, depth + 1),
                    _ => None,
                },
                _ => None,
            },
            _ => None,
        }
    }

    /// What a block is sure to hold.
    fn block_value(&self, body: &'w Body, path: &AttrPath) -> Value {
        let arguments = body.arguments.iter().filter_map(|argument| {
            let path = path.child(&argument.name);
            let value = self.value(&argument.value).or_else(|| self.filled(&self.scope, &argument.value, 0));
            Some((
                argument.name.clone(),
                value.or_else(|| self.is_required(&path).then_some(Value::Unknown))?,
            ))
        });
        let nested = body.blocks.iter().filter(|block| block.dynamic.is_none()).map(|block| {
            (block.name.clone(), Value::List(vec![self.block_value(&block.body, &path.child(&block.name))]))
        });
        Value::Object(arguments.chain(nested).collect())
    }

    fn is_switched(&self, expr: &'w Expr) -> bool {
        // A condition on the way shows as the literal of its other result.
        let trace = trace_expr(self.context.workspace, self.config, self.scope.clone(), expr);
        let is_blank = |literal: &&Expr| literal.constant().is_some_and(|value| value.is_empty());
        let is_conditional = matches!(expr.kind, ExprKind::Conditional(_));
        let is_defaulted =
            trace.root_variables.iter().any(|name| !self.config.variable_values.contains_key(name));
        is_defaulted && (is_conditional || trace.literals.iter().any(is_blank))
    }

    fn has_variable(&self, expr: &'w Expr) -> bool {
        !trace_expr(self.context.workspace, self.config, self.scope.clone(), expr).root_variables.is_empty()
    }
}

fn says_something(value: &Value) -> bool {
    value.any(&|part| !matches!(part, Value::List(_) | Value::Object(_)) && !part.is_zero())
}

/// Whether a stored block has each scalar that a configured one is known to have.
fn may_be(wanted: &Value, stored: &Value) -> bool {
    wanted.members().all(|(name, value)| {
        let texts = value.scalar_text().zip(stored.member(name).and_then(Value::scalar_text));
        texts.is_none_or(|(wanted, stored)| wanted.eq_ignore_ascii_case(stored))
    })
}
