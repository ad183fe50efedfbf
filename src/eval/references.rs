//! Who reads what, in every branch and for every instance, with nothing evaluated. A constant in
//! a branch that is not taken is still a secret, and a read there still needs its value.

use std::rc::Rc;

use super::functions::{Trait, has_trait};
use crate::model::address::ModuleStep;
use crate::model::config::{Block, Configuration, Meta};
use crate::model::expr::{Expr, ExprKind, LoopResult, SPLAT_ELEMENT};
use crate::model::variables::Assignment;
use crate::model::{Address, AttrPath, Key, Mode, Set, Step};

const DEEPEST: usize = 200;
/// Locals that refer to each other can lengthen the steps that remain without end.
const MOST_STEPS: usize = 16;

/// An attribute of a resource or a data source that something reads.
#[derive(Clone, Debug)]
pub struct Read {
    /// A key that is not fixed is missing, at any level.
    pub address: Address,
    /// Empty where the whole object is passed on.
    pub attribute: AttrPath,
}

/// How much a reader depends on there being a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Reliance {
    /// It only chooses among values: a condition or a key.
    Chooses,
    /// Under `try`, a condition or the like.
    Guarded,
    /// In an operator or an outline, where a guard would not show.
    Unclear,
    Firm,
}

pub enum Found<'c> {
    Constant(&'c Expr),
    /// With the reference that reads it.
    Attribute(Read, &'c Expr),
    RootVariable(&'c str),
}

/// Where an expression stands. Module keys are left out.
#[derive(Clone, Default)]
pub struct Standing<'c> {
    module: Vec<ModuleStep>,
    meta: Option<&'c Meta>,
    /// What `self` is.
    own: Option<Address>,
    loops: Option<Rc<Bound<'c>>>,
}

/// A loop's variable, which stands for any element of its collection.
struct Bound<'c> {
    name: &'c str,
    /// A `dynamic` block's iterator has the element as its `value`.
    is_iterator: bool,
    collection: &'c Expr,
    outer: Standing<'c>,
}

/// `None` is any element.
type Steps = Vec<Option<Step>>;

/// Follows expressions back to what they read. Each named value is followed once.
pub struct References<'c, V> {
    config: &'c Configuration,
    visit: V,
    seen: Set<(Vec<ModuleStep>, Steps, Reliance)>,
    depth: usize,
}

impl<'c> Standing<'c> {
    pub fn in_module(module: &[ModuleStep]) -> Self {
        Self {
            module: module.iter().map(|step| ModuleStep { name: step.name.clone(), key: None }).collect(),
            ..Self::default()
        }
    }

    pub fn in_resource(config: &'c Configuration, address: &Address) -> Self {
        let meta = config.resource(address).map(|resource| &resource.meta);
        Self { meta, own: Some(address.clone()), ..Self::in_module(address.module()) }
    }

    fn binding(&self, name: &'c str, is_iterator: bool, collection: &'c Expr) -> Self {
        Self {
            loops: Some(Rc::new(Bound { name, is_iterator, collection, outer: self.clone() })),
            ..self.clone()
        }
    }

    /// Where the body of `block` stands.
    pub fn inside(&self, block: &'c Block) -> Self {
        block
            .dynamic
            .as_ref()
            .map_or_else(|| self.clone(), |dynamic| self.binding(&dynamic.iterator, true, &dynamic.for_each))
    }
}

fn fixed(path: &AttrPath, rest: &[Option<Step>]) -> Steps {
    path.steps().iter().cloned().map(Some).chain(rest.iter().cloned()).collect()
}

fn any_then(rest: &[Option<Step>]) -> Steps {
    [&[None], rest].concat()
}

impl<'c, V: FnMut(Found<'c>, Reliance)> References<'c, V> {
    pub fn new(config: &'c Configuration, visit: V) -> Self {
        Self { config, visit, seen: Set::default(), depth: 0 }
    }

    pub fn follow(&mut self, standing: &Standing<'c>, expr: &'c Expr, reliance: Reliance) {
        self.expr(standing, expr, &[], reliance);
    }

    /// Every expression of a block and of those inside it.
    pub fn follow_block(&mut self, standing: &Standing<'c>, block: &'c Block, reliance: Reliance) {
        self.follow_path(standing, block, &[], reliance);
    }

    /// What can give the value at `steps` of a block. A set's elements are not in the order of its
    /// blocks, so every block of the name counts.
    pub fn follow_path(
        &mut self,
        standing: &Standing<'c>,
        block: &'c Block,
        steps: &[Step],
        reliance: Reliance,
    ) {
        let (standing, name) = (&standing.inside(block), steps.first().and_then(Step::name));
        let reliance = if block.dynamic.is_some() { reliance.min(Reliance::Guarded) } else { reliance };
        let rest = steps.get(1..).unwrap_or_default();
        for argument in block.body.arguments.iter().filter(|it| name.is_none_or(|name| name == it.name)) {
            let rest: Steps = rest.iter().map(|step| step.name().map(|_| step.clone())).collect();
            self.expr(standing, &argument.value, &rest, reliance);
        }
        for nested in block.body.blocks.iter().filter(|it| name.is_none_or(|name| name == it.name)) {
            self.follow_path(
                standing,
                nested,
                if let [Step::Index(_), inner @ ..] = rest { inner } else { rest },
                reliance,
            );
        }
    }

    /// `rest` are the steps that the reader takes in the expression's value.
    fn expr(&mut self, at: &Standing<'c>, expr: &'c Expr, rest: &[Option<Step>], reliance: Reliance) {
        if self.depth >= DEEPEST || rest.len() > MOST_STEPS {
            return;
        }
        self.depth += 1;
        let (first, inner) =
            rest.split_first().map_or((None, rest), |(first, inner)| (first.as_ref(), inner));
        let guarded = reliance.min(Reliance::Guarded);
        match &expr.kind {
            ExprKind::Literal(_) | ExprKind::Text(_) => (self.visit)(Found::Constant(expr), reliance),
            ExprKind::Reference(path) | ExprKind::Bound(path) => {
                self.reference(at, expr, &fixed(path, rest), reliance)
            }
            ExprKind::Select { collection, key, rest: after } => {
                let steps = fixed(after, rest);
                self.expr(at, collection, &if key.is_some() { any_then(&steps) } else { steps }, reliance);
                key.iter().for_each(|key| self.expr(at, key, &[], Reliance::Chooses));
            }
            ExprKind::Splat { collection, each } => {
                self.expr(&at.binding(SPLAT_ELEMENT, false, collection), each, inner, reliance)
            }
            ExprKind::For(repeat) => {
                let within = at.binding(&repeat.value_name, false, &repeat.collection);
                let reliance = if repeat.condition.is_some() { guarded } else { reliance };
                self.expr(
                    &within,
                    &repeat.value,
                    if matches!(repeat.makes, LoopResult::Text) { &[] } else { inner },
                    reliance,
                );
                repeat
                    .condition
                    .iter()
                    .for_each(|condition| self.expr(&within, condition, &[], Reliance::Chooses));
            }
            ExprKind::Conditional(parts) => {
                self.expr(at, &parts[0], &[], Reliance::Chooses);
                parts[1..].iter().for_each(|result| self.expr(at, result, rest, guarded));
            }
            ExprKind::List(elements) => {
                elements.iter().for_each(|element| self.expr(at, element, inner, reliance))
            }
            ExprKind::Object(members) => {
                let may_be_it = |key: &Expr| {
                    first.and_then(Step::name).zip(key.text()).is_none_or(|(wanted, name)| wanted == name)
                };
                members
                    .iter()
                    .filter(|(key, _)| may_be_it(key))
                    .for_each(|(_, value)| self.expr(at, value, inner, reliance));
            }
            kind => {
                let reliance = match kind {
                    ExprKind::Call { name, .. } if has_trait(name, Trait::Guards) => guarded,
                    ExprKind::Call { .. } | ExprKind::Template(_) => reliance,
                    _ => reliance.min(Reliance::Unclear),
                };
                expr.parts().into_iter().for_each(|part| self.expr(at, part, &[], reliance));
            }
        }
        self.depth -= 1;
    }

    fn reference(&mut self, at: &Standing<'c>, expr: &'c Expr, steps: &[Option<Step>], reliance: Reliance) {
        let name =
            |position: usize| steps.get(position).and_then(|step| step.as_ref()?.name()).unwrap_or_default();
        let after = |count: usize| steps.get(count..).unwrap_or_default();
        let mut loops = std::iter::successors(at.loops.as_deref(), |bound| bound.outer.loops.as_deref());
        if let Some(bound) = loops.find(|bound| bound.name == name(0)) {
            if !bound.is_iterator || name(1) != "key" {
                self.expr(
                    &bound.outer,
                    bound.collection,
                    &any_then(after(1 + usize::from(bound.is_iterator))),
                    reliance,
                );
            }
            return;
        }
        let (config, here) = (self.config, || Standing::in_module(&at.module));
        let Some(module) = config.module(&at.module) else { return };
        let is_named = matches!(name(0), "local" | "var" | "module");
        if is_named && !self.seen.insert((at.module.clone(), steps.to_vec(), reliance)) {
            return;
        }
        match (name(0), &at.own) {
            ("local", _) => module
                .locals
                .get(name(1))
                .iter()
                .for_each(|local| self.expr(&here(), &local.value, after(2), reliance)),
            ("var", _) => {
                let Some((name, variable)) = module.variables.get_key_value(name(1)) else { return };
                let mut given: Vec<_> = variable.default.iter().collect();
                let mut caller = Standing::default();
                match at.module.split_last().zip(config.call(&at.module)) {
                    Some(((_, parent), call)) => {
                        caller = Standing { meta: Some(&call.meta), ..Standing::in_module(parent) };
                        given = call.block.body.argument(name).map_or(given, |argument| vec![argument]);
                    }
                    None => {
                        (self.visit)(Found::RootVariable(name), reliance);
                        given.extend(
                            config
                                .assignments
                                .get(name)
                                .into_iter()
                                .flatten()
                                .filter_map(Assignment::written),
                        );
                    }
                }
                given
                    .into_iter()
                    .for_each(|argument| self.expr(&caller, &argument.value, after(2), reliance));
            }
            ("each", _) if name(1) == "value" => {
                let for_each = at.meta.and_then(|meta| meta.for_each.as_ref());
                for_each
                    .iter()
                    .for_each(|for_each| self.expr(&here(), &for_each.value, &any_then(after(2)), reliance));
            }
            ("module", _) => {
                let Some((call, child)) =
                    module.calls.get(name(1)).and_then(|call| Some((call, call.module.as_deref()?)))
                else {
                    return;
                };
                let inside = Standing::in_module(
                    &[&at.module[..], &[ModuleStep { name: name(1).into(), key: None }]].concat(),
                );
                let (_, rest) = instance_key(&call.meta, after(2));
                match rest.first().and_then(|step| child.outputs.get(step.as_ref()?.name()?)) {
                    Some(output) => self.expr(&inside, &output.value.value, &rest[1..], reliance),
                    // A whole module that is passed on has many outputs that nobody reads.
                    None => child.outputs.values().for_each(|it| {
                        self.expr(&inside, &it.value.value, &[], reliance.min(Reliance::Guarded))
                    }),
                }
            }
            ("self", Some(own)) => (self.visit)(
                Found::Attribute(Read { address: own.clone(), attribute: attribute(after(1)) }, expr),
                reliance,
            ),
            (first, _) => {
                let mode = [Mode::Data, Mode::Ephemeral]
                    .into_iter()
                    .find(|mode| mode.prefix().strip_suffix('.') == Some(first));
                let start = usize::from(mode.is_some());
                let (mode, type_name, label) = (mode.unwrap_or(Mode::Managed), name(start), name(start + 1));
                if let Some(resource) = module.resources.get(&[mode.prefix(), type_name, ".", label].concat())
                {
                    let (key, rest) = instance_key(&resource.meta, after(start + 2));
                    let address = Address::new(at.module.clone(), mode, type_name, label, key);
                    (self.visit)(
                        Found::Attribute(Read { address, attribute: attribute(rest) }, expr),
                        reliance,
                    );
                }
            }
        }
    }
}

fn attribute(steps: &[Option<Step>]) -> AttrPath {
    AttrPath(steps.iter().flatten().cloned().collect())
}

/// Splits the instance key off the steps after a block's name.
fn instance_key<'s>(meta: &Meta, steps: &'s [Option<Step>]) -> (Option<Key>, &'s [Option<Step>]) {
    match steps {
        [None, rest @ ..] => (None, rest),
        [Some(Step::Index(index)), rest @ ..] => {
            (meta.count.is_some().then_some(Key::Index(*index as u64)), rest)
        }
        [Some(Step::Key(name) | Step::Attr(name)), rest @ ..] if meta.for_each.is_some() => {
            (Some(Key::Name(name.to_string())), rest)
        }
        _ => (None, steps),
    }
}

/// The attributes that one expression reads, through locals, variables and outputs.
pub fn reads<'c>(config: &'c Configuration, standing: &Standing<'c>, expr: &'c Expr) -> Vec<Read> {
    let mut reads = Vec::new();
    let note = |found, _| reads.extend(if let Found::Attribute(read, _) = found { Some(read) } else { None });
    References::new(config, note).follow(standing, expr, Reliance::Firm);
    reads
}

/// Each argument of a `dynamic` block's content that reads its iterator's value, with the path that
/// it reads there. Of several reads the first counts, as in `try(rule.value.port, 443)`.
pub(super) fn iterator_reads(content: &Block, iterator: &str) -> Vec<(String, AttrPath)> {
    fn first_read(expr: &Expr, iterator: &str) -> Option<AttrPath> {
        match &expr.kind {
            ExprKind::Reference(path) if path.names().take(2).eq([iterator, "value"]) => {
                Some(AttrPath(path.steps()[2..].to_vec()))
            }
            ExprKind::Call { name, arguments, .. } if name == "lookup" => {
                Some(first_read(arguments.first()?, iterator)?.child(arguments.get(1)?.text()?))
            }
            _ => expr.parts().into_iter().find_map(|part| first_read(part, iterator)),
        }
    }
    content
        .body
        .arguments
        .iter()
        .filter_map(|it| Some((it.name.clone(), first_read(&it.value, iterator)?)))
        .collect()
}
