//! Follows an expression back through locals, variables, module outputs and `each`, to the
//! resources, calls and constants that it is made from.

use super::Workspace;
use super::evaluate::Evaluator;
use crate::model::address::{Key, ModuleStep};
use crate::model::config::{Body, Configuration, Meta};
use crate::model::expr::{Expr, ExprKind};
use crate::model::{Address, AttrPath, Mode, Set, Step};

/// Where an expression stands: the module instance, and the block instance that gives `each`.
#[derive(Clone, Debug, Default)]
pub struct Scope<'c> {
    pub module: Vec<ModuleStep>,
    pub meta: Option<&'c Meta>,
    pub key: Option<Key>,
}

/// A resource or data source that a value comes from.
#[derive(Clone, Debug)]
pub struct Origin {
    /// A key that the expression does not fix is missing, at any level.
    pub address: Address,
    /// Empty where the whole object is passed on.
    pub attribute: AttrPath,
}

#[derive(Debug, Default)]
pub struct Trace<'c> {
    pub origins: Vec<Origin>,
    /// Each function call on the way, by name.
    pub calls: Vec<(&'c str, &'c Expr)>,
    pub literals: Vec<&'c Expr>,
    pub root_variables: Vec<String>,

    /// It led somewhere that the configuration does not show, such as a local in an outline.
    pub has_dead_end: bool,
}

/// What one reference leads to: an expression, and the steps that remain to be taken in its value.
pub struct Lead<'c> {
    pub scope: Scope<'c>,
    pub expr: &'c Expr,
    pub rest: Vec<Step>,
}

/// What a reference names.
pub enum Target<'c> {
    Leads(Vec<Lead<'c>>),
    Resource(Origin),
    RootVariable {
        name: String,
        rest: Vec<Step>,
    },
    /// `count.index` or `each.key`.
    OwnKey,
    /// `path.module`, a loop's variable and the like.
    Other,
    DeadEnd,
}

impl<'c> Scope<'c> {
    /// The scope of a resource's own arguments.
    pub fn of(config: &'c Configuration, address: &Address) -> Self {
        let meta = config.resource(address).map(|resource| &resource.meta);
        Self { module: address.module().to_vec(), meta, key: address.key().cloned() }
    }

    pub fn module_level(module: &[ModuleStep]) -> Self {
        Self { module: module.to_vec(), ..Self::default() }
    }
}

impl Origin {
    /// The instances that it can mean.
    pub fn instances<'w>(&self, workspace: &'w Workspace) -> impl Iterator<Item = &'w Address> {
        let all = workspace.instances(&self.address.block());
        let exact = all.binary_search(&self.address).ok().map(|position| &all[position..=position]);
        let allows = |wanted: Option<&Key>, key: Option<&Key>| wanted.is_none() || wanted == key;
        exact.unwrap_or(all).iter().filter(move |instance| {
            let mut steps = self.address.module().iter().zip(instance.module());
            allows(self.address.key(), instance.key())
                && steps.all(|(wanted, step)| allows(wanted.key.as_ref(), step.key.as_ref()))
        })
    }
}

/// Everything that goes into `path` of a resource instance.
pub fn trace_path<'w>(workspace: &'w Workspace, address: &Address, path: &AttrPath) -> Trace<'w> {
    let Some(config) = workspace.configuration_of(address) else {
        return Trace { has_dead_end: true, ..Trace::default() };
    };
    let mut leads = Vec::new();
    if let Some(resource) = config.resource(address) {
        leads_in(&resource.block.body, path.steps(), &Scope::of(config, address), &mut leads);
    }
    follow(workspace, config, leads)
}

/// Everything that goes into one expression.
pub fn trace_expr<'c>(
    workspace: &Workspace,
    config: &'c Configuration,
    scope: Scope<'c>,
    expr: &'c Expr,
) -> Trace<'c> {
    follow(workspace, config, vec![Lead { scope, expr, rest: Vec::new() }])
}

/// The expressions of `body` that can give the value at `steps`. A set's elements are not in the
/// order of its blocks, so every block of the name counts.
fn leads_in<'c>(body: &'c Body, steps: &[Step], scope: &Scope<'c>, leads: &mut Vec<Lead<'c>>) {
    let lead = |expr, rest: &[Step]| Lead { scope: scope.clone(), expr, rest: rest.to_vec() };
    let Some((name, rest)) = steps.split_first().and_then(|(first, rest)| Some((first.name()?, rest))) else {
        leads.extend(body.expressions().into_iter().map(|expr| lead(expr, &[])));
        return;
    };
    leads.extend(body.argument(name).map(|argument| lead(&argument.value, rest)));
    let inner = if let [Step::Index(_), inner @ ..] = rest { inner } else { rest };
    for block in body.blocks_named(name) {
        leads.extend(block.dynamic.iter().map(|dynamic| lead(&dynamic.for_each, &[])));
        leads_in(&block.body, inner, scope, leads);
    }
}

fn follow<'c>(workspace: &Workspace, config: &'c Configuration, mut pending: Vec<Lead<'c>>) -> Trace<'c> {
    /// Locals that refer to each other can lengthen the remaining steps without end.
    const MAX_STEPS: usize = 32;
    let mut trace = Trace::default();
    let mut seen = Set::default();
    while let Some(Lead { scope, expr, mut rest }) = pending.pop() {
        rest.truncate(MAX_STEPS);
        if !seen.insert((std::ptr::from_ref(expr), scope.module.clone(), rest.clone())) {
            continue;
        }
        let within = |expr, rest: &[Step]| Lead { scope: scope.clone(), expr, rest: rest.to_vec() };
        match &expr.kind {
            ExprKind::Literal(_) | ExprKind::Text(_) => trace.literals.push(expr),
            ExprKind::Splat { collection, each } => {
                pending.push(within(collection, &[splat_steps(each), &rest].concat()))
            }
            ExprKind::Reference(path) => match resolve(config, &scope, &[path.steps(), &rest].concat()) {
                Target::Leads(leads) => pending.extend(leads),
                Target::Resource(origin) => trace.origins.push(origin),
                Target::RootVariable { name, rest } => {
                    let default =
                        config.root.variables.get(&name).and_then(|variable| variable.default.as_ref());
                    let written = config.variable_values.get(&name).or(default);
                    pending.extend(written.map(|argument| Lead {
                        scope: Scope::default(),
                        expr: &argument.value,
                        rest,
                    }));
                    trace.root_variables.push(name);
                }
                Target::DeadEnd => trace.has_dead_end = true,
                Target::OwnKey | Target::Other => {}
            },
            ExprKind::Select { collection, key, rest: after } => {
                let fixed = key.as_ref().and_then(|key| Evaluator::new(workspace, config).step(&scope, key));
                let steps: Vec<Step> =
                    fixed.into_iter().chain(after.steps().iter().cloned()).chain(rest).collect();
                pending.push(within(collection, &steps));
                pending.extend(key.as_deref().map(|key| within(key, &[])));
            }
            ExprKind::Conditional(parts) => {
                pending.extend([within(&parts[0], &[]), within(&parts[1], &rest), within(&parts[2], &rest)]);
            }
            kind => match rest.first().and_then(|step| part_at(expr, step)) {
                Some(part) => pending.push(within(part, &rest[1..])),
                None => {
                    if let ExprKind::Call { name, .. } = kind {
                        trace.calls.push((name, expr));
                    }
                    pending.extend(expr.parts().into_iter().map(|part| within(part, &[])));
                }
            },
        }
    }
    trace
}

/// The constant steps that a splat takes in each element.
pub fn splat_steps(each: &Expr) -> &[Step] {
    if let ExprKind::Bound(path) = &each.kind { &path.steps()[1..] } else { &[] }
}

/// The member or element that a step picks from an object or list that is written out.
pub fn part_at<'c>(expr: &'c Expr, step: &Step) -> Option<&'c Expr> {
    match (&expr.kind, step) {
        // An index into a set says nothing of which expression gave the element.
        (ExprKind::List(parts), Step::Index(index)) if parts.len() == 1 => parts.get(*index),
        (ExprKind::Object(members), step) => {
            let named = |key: &Expr| matches!(&key.kind, ExprKind::Literal(name) if name.scalar_text() == step.name());
            members.iter().find(|(key, _)| named(key)).map(|(_, value)| value)
        }
        _ => None,
    }
}

/// What the reference `steps` names in `scope`.
pub fn resolve<'c>(config: &'c Configuration, scope: &Scope<'c>, steps: &[Step]) -> Target<'c> {
    let name = |position: usize| steps.get(position).and_then(Step::name).unwrap_or_default();
    let after = |count: usize| steps.get(count..).unwrap_or_default();
    let one = |scope, expr, rest: &[Step]| Target::Leads(vec![Lead { scope, expr, rest: rest.to_vec() }]);
    let Some(module) = config.module(&scope.module) else { return Target::DeadEnd };
    match (name(0), name(1)) {
        ("local", local) => match module.locals.get(local) {
            Some(argument) => one(Scope::module_level(&scope.module), &argument.value, after(2)),
            None => Target::DeadEnd,
        },
        ("var", variable) => {
            let Some(((step, parent), call)) = scope.module.split_last().zip(config.call(&scope.module))
            else {
                return Target::RootVariable { name: variable.into(), rest: after(2).to_vec() };
            };
            let default = module.variables.get(variable).and_then(|variable| variable.default.as_ref());
            let caller = Scope { module: parent.to_vec(), meta: Some(&call.meta), key: step.key.clone() };
            let given = call.block.body.argument(variable).or(default);
            given.map_or(Target::Other, |argument| one(caller, &argument.value, after(2)))
        }
        ("each", "value") => match scope.meta.and_then(|meta| meta.for_each.as_ref()) {
            Some(for_each) => {
                let rest: Vec<Step> =
                    scope.key.iter().map(key_step).chain(after(2).iter().cloned()).collect();
                one(Scope::module_level(&scope.module), &for_each.value, &rest)
            }
            None => Target::DeadEnd,
        },
        ("each", "key") | ("count", "index") => Target::OwnKey,
        ("module", called) => {
            let Some((call, child)) =
                module.calls.get(called).and_then(|call| Some((call, call.module.as_deref()?)))
            else {
                return Target::DeadEnd;
            };
            let (key, rest) = instance_key(&call.meta, after(2));
            let inner = [&scope.module[..], &[ModuleStep { name: called.into(), key }]].concat();
            let lead =
                |expr, rest: &[Step]| Lead { scope: Scope::module_level(&inner), expr, rest: rest.to_vec() };
            Target::Leads(
                match rest.first().and_then(Step::name).and_then(|output| child.outputs.get(output)) {
                    Some(output) => vec![lead(&output.value.value, &rest[1..])],
                    None => child.outputs.values().map(|output| lead(&output.value.value, &[])).collect(),
                },
            )
        }
        (first, _) => {
            let mode = [Mode::Data, Mode::Ephemeral]
                .into_iter()
                .find(|mode| mode.prefix().strip_suffix('.') == Some(first));
            let start = usize::from(mode.is_some());
            let block = Address::new(
                scope.module.clone(),
                mode.unwrap_or(Mode::Managed),
                name(start),
                name(start + 1),
                None,
            );
            let Some(resource) = module.resources.get(&block.local_name()) else {
                return if module.incomplete { Target::DeadEnd } else { Target::Other };
            };
            let (key, rest) = instance_key(&resource.meta, after(start + 2));
            Target::Resource(Origin { address: block.with_key(key), attribute: AttrPath(rest.to_vec()) })
        }
    }
}

pub fn key_step(key: &Key) -> Step {
    match key {
        Key::Index(index) => Step::Index(usize::try_from(*index).unwrap_or(usize::MAX)),
        Key::Name(name) => Step::Key(name.clone()),
    }
}

/// Splits the instance key off the steps after a block's name. After a splat there is none.
fn instance_key<'s>(meta: &Meta, steps: &'s [Step]) -> (Option<Key>, &'s [Step]) {
    match steps {
        [Step::Index(index), rest @ ..] => (meta.count.is_some().then_some(Key::Index(*index as u64)), rest),
        [Step::Key(name), rest @ ..] if meta.count.is_none() && meta.for_each.is_some() => {
            (Some(Key::Name(name.clone())), rest)
        }
        _ => (None, steps),
    }
}
