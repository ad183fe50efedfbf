//! Which attributes the configuration reads, and whether it could do without each.

use crate::diagnose::Context;
use crate::join::evaluate::Evaluator;
use crate::join::trace::{Origin, Scope, Target, part_at, resolve};
use crate::model::address::{ModuleStep, module_prefix};
use crate::model::config::{Configuration, Module, Span};
use crate::model::expr::{Expr, ExprKind};
use crate::model::{Address, AttrPath, Set, Step};

/// Functions by which an author provides for an empty value.
const GUARDS: [&str; 11] = [
    "try",
    "can",
    "coalesce",
    "coalescelist",
    "compact",
    "concat",
    "length",
    "lookup",
    "one",
    "contains",
    "merge",
];

/// Names that start a reference and are no loop's variable.
const KEYWORDS: [&str; 6] = ["each", "count", "path", "terraform", "var", "self"];

const MAX_DEPTH: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Reliance {
    /// Under `try`, a condition or the like.
    Guarded,
    /// In a `for`, an operator or an outline, where a guard would not show.
    Unclear,
    Firm,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reader {
    Output(String),
    Provisioner,
    /// The address of its block.
    Resource(String),
}

pub struct Need<'w> {
    pub origin: Origin,
    pub reader: Reader,
    pub reliance: Reliance,
    pub span: Option<&'w Span>,
}

/// Calls `visit` with each read by a root output, a provisioner or another resource.
pub fn for_each<'w>(context: &Context<'w>, visit: &mut dyn FnMut(Need<'w>)) {
    let Some(config) = context.workspace.configuration() else { return };
    let mut walk = Walk {
        context,
        config,
        visit,
        reader: Reader::Provisioner,
        own: None,
        seen: Set::default(),
        depth: 0,
    };
    for (name, output) in &config.root.outputs {
        walk.reader = Reader::Output(name.clone());
        walk.start(&Scope::default(), &output.value.value);
    }
    for (path, module) in config.modules() {
        walk.resources(&path, module);
    }
}

struct Walk<'c, 'w> {
    context: &'c Context<'w>,
    config: &'w Configuration,
    visit: &'c mut dyn FnMut(Need<'w>),
    reader: Reader,
    /// What `self` means.
    own: Option<Address>,
    /// Each expression is followed once, for the first reader that leads to it.
    seen: Set<(*const Expr, Vec<ModuleStep>, Vec<Step>, Reliance)>,
    depth: usize,
}

impl<'w> Walk<'_, 'w> {
    fn resources(&mut self, path: &[ModuleStep], module: &'w Module) {
        for (name, resource) in &module.resources {
            let block = format!("{}{name}", module_prefix(path));
            let instances = self.context.workspace.instances(&block);
            // A block that may have no instances may read nothing.
            if instances.is_empty() && (resource.meta.repeats() || !path.is_empty()) {
                continue;
            }
            let scope = Scope { module: path.to_vec(), meta: Some(&resource.meta), key: None };
            (self.reader, self.own) = (Reader::Provisioner, block.parse().ok());
            resource
                .provisioners
                .iter()
                .flat_map(|block| block.expressions())
                .for_each(|expr| self.start(&scope, expr));
            self.reader = Reader::Resource(block);
            resource.block.body.arguments.iter().for_each(|argument| self.start(&scope, &argument.value));
            for nested in &resource.block.body.blocks {
                let reliance = if nested.dynamic.is_some() { Reliance::Guarded } else { Reliance::Firm };
                nested.expressions().into_iter().for_each(|expr| self.expr(&scope, expr, &[], reliance));
            }
        }
    }

    fn start(&mut self, scope: &Scope<'w>, expr: &'w Expr) {
        // An outline does not show whether a reference stands in a call.
        self.expr(scope, expr, &[], if expr.span.is_some() { Reliance::Firm } else { Reliance::Unclear });
    }

    /// `rest` are the steps that the reader takes in the expression's value.
    fn expr(&mut self, scope: &Scope<'w>, expr: &'w Expr, rest: &[Step], reliance: Reliance) {
        if self.depth >= MAX_DEPTH {
            return;
        }
        self.depth += 1;
        match &expr.kind {
            ExprKind::Literal(_) => {}
            ExprKind::Reference(path) => {
                self.reference(scope, expr, &[path.steps(), rest].concat(), reliance)
            }
            ExprKind::Select { collection, key, rest: after } => {
                let mut evaluator = Evaluator::new(self.context.workspace, self.config);
                let key = key.as_ref().and_then(|key| evaluator.step(scope, key));
                self.expr(scope, collection, &[key.as_slice(), after.steps(), rest].concat(), reliance);
            }
            ExprKind::Splat { collection, each } => self.expr(
                scope,
                collection,
                &[crate::join::trace::splat_steps(each), rest].concat(),
                reliance,
            ),
            ExprKind::Opaque(_)
            | ExprKind::For(_)
            | ExprKind::Binary(..)
            | ExprKind::Not(_)
            | ExprKind::Negate(_) => {
                self.computed(scope, expr, &expr.parts(), reliance.min(Reliance::Unclear))
            }
            kind => match rest.first().and_then(|step| part_at(expr, step)) {
                Some(part) => self.expr(scope, part, &rest[1..], reliance),
                None => {
                    let reliance = if is_guard(kind) { Reliance::Guarded } else { reliance };
                    expr.parts().into_iter().for_each(|part| self.expr(scope, part, &[], reliance));
                }
            },
        }
        self.depth -= 1;
    }

    /// In `[for vm in TYPE.NAME : vm.address]`, the steps after the loop's variable are taken in the resource.
    fn computed(&mut self, scope: &Scope<'w>, whole: &'w Expr, parts: &[&'w Expr], reliance: Reliance) {
        parts.iter().for_each(|part| self.expr(scope, part, &[], reliance));
        let Some(collection) = parts.first().filter(|_| whole.span.is_some()) else { return };
        let inner = whole.descendants();
        let reliance =
            if inner.iter().any(|part| is_guard(&part.kind)) { Reliance::Guarded } else { reliance };
        for path in inner.into_iter().filter_map(Expr::reference) {
            let is_variable = !KEYWORDS.contains(&path.first_name())
                && matches!(resolve(self.config, scope, path.steps()), Target::Other);
            if is_variable && path.len() > 1 {
                self.expr(scope, collection, &path.steps()[1..], reliance);
            }
        }
    }

    fn reference(&mut self, scope: &Scope<'w>, expr: &'w Expr, steps: &[Step], reliance: Reliance) {
        let target = match (steps, &self.own) {
            ([first, rest @ ..], Some(own)) if first.name() == Some("self") => {
                Target::Resource(Origin { address: own.clone(), attribute: AttrPath(rest.to_vec()) })
            }
            _ => resolve(self.config, scope, steps),
        };
        match target {
            Target::Resource(origin) if !origin.attribute.is_empty() => {
                (self.visit)(Need {
                    origin,
                    reader: self.reader.clone(),
                    reliance,
                    span: expr.span.as_ref(),
                });
            }
            Target::Leads(leads) => {
                // A whole module that is passed on has many outputs that nobody reads.
                let reliance = if leads.len() > 1 { Reliance::Guarded } else { reliance };
                for lead in leads.into_iter().filter(|lead| lead.rest.len() < MAX_DEPTH / 4) {
                    let visit = (
                        std::ptr::from_ref(lead.expr),
                        lead.scope.module.clone(),
                        lead.rest.clone(),
                        reliance,
                    );
                    if !matches!(lead.expr.kind, ExprKind::Literal(_)) && self.seen.insert(visit) {
                        self.expr(&lead.scope, lead.expr, &lead.rest, reliance);
                    }
                }
            }
            _ => {}
        }
    }
}

fn is_guard(kind: &ExprKind) -> bool {
    match kind {
        ExprKind::Call { name, .. } => GUARDS.contains(&name.as_str()),
        other => matches!(other, ExprKind::Conditional(_)),
    }
}
