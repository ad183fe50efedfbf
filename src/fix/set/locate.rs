//! Finds the argument or the nested blocks of a resource that give one path of an instance.

use super::values::{agrees, value_of};
use crate::fix::context::FixContext;
use crate::join::evaluate::Evaluator;
use crate::join::trace::Scope;
use crate::model::config::Block;
use crate::model::expr::Expr;
use crate::model::{Address, AttrPath, Step, Value};

/// One turn of a `dynamic` block.
#[derive(Clone)]
pub struct Turn<'w> {
    pub iterator: &'w str,
    pub collection: &'w Expr,
    pub key: Step,
}

/// The innermost written block on the way to a path.
#[derive(Clone)]
pub struct Location<'w> {
    pub block: &'w Block,
    pub turns: Vec<Turn<'w>>,
    /// The argument or block type inside it, whether or not that is written.
    pub name: String,
    /// The steps after `name`.
    pub rest: Vec<Step>,
}

/// Equal for two locations that are the same source text with the same steps into it.
pub type Identity = (*const Block, String, Vec<Step>);

impl Location<'_> {
    pub fn identity(&self) -> Identity {
        let turns = self.turns.iter().map(|turn| turn.key.clone());
        (self.block, self.name.clone(), turns.chain(self.rest.iter().cloned()).collect())
    }
}

pub fn locate<'w>(context: &FixContext<'w>, address: &Address, path: &AttrPath) -> Option<Location<'w>> {
    let (mut block, mut turns) = (&context.config.resource(address)?.block, Vec::new());
    let mut taken = 0;
    loop {
        let (name, rest) = path.steps()[taken..].split_first()?;
        let (index, width) = if let Some(Step::Index(index)) = rest.first() { (*index, 2) } else { (0, 1) };
        let here = Location { block, turns, name: name.name()?.into(), rest: rest.to_vec() };
        if rest.len() < width || block.body.blocks_named(&here.name).next().is_none() {
            return Some(here);
        }
        taken += width;
        let element = context.after(address).at(&path.prefix(taken));
        (block, turns) = block_giving(context, address, &here, element, index)?;
    }
}

/// The written block that gives `element`. A set's elements are not in the order of its blocks, so
/// values decide, and position only breaks a tie.
pub fn block_giving<'w>(
    context: &FixContext<'w>,
    address: &Address,
    within: &Location<'w>,
    element: &Value,
    index: usize,
) -> Option<(&'w Block, Vec<Turn<'w>>)> {
    let scope = Scope::of(context.config, address);
    let mut candidates = Vec::new();
    for block in within.block.body.blocks_named(&within.name) {
        let Some(dynamic) = &block.dynamic else {
            candidates.push((block, within.turns.clone()));
            continue;
        };
        let keys: Vec<Step> =
            match Evaluator::new(context.workspace, context.config).value(&scope, &dynamic.for_each)? {
                Value::Object(members) => members.into_keys().map(Step::Key).collect(),
                list => (0..list.elements().len()).map(Step::Index).collect(),
            };
        let turn = |key| Turn { iterator: &dynamic.iterator, collection: &dynamic.for_each, key };
        candidates.extend(keys.into_iter().map(|key| (block, [&within.turns[..], &[turn(key)]].concat())));
    }
    let distance = |(position, (block, turns)): &(usize, (&'w Block, Vec<Turn<'w>>))| {
        (mismatches(context, &scope, block, turns, element), position.abs_diff(index))
    };
    candidates.into_iter().enumerate().min_by_key(distance).map(|(_, found)| found)
}

/// How many arguments of the block visibly differ from the element's members.
pub fn mismatches<'w>(
    context: &FixContext<'w>,
    scope: &Scope<'w>,
    block: &'w Block,
    turns: &[Turn<'w>],
    element: &Value,
) -> usize {
    let value = |expr: &'w Expr| {
        let in_turn = expr.reference().and_then(|path| Some((turn_of(turns, path.steps())?, path.steps())));
        match in_turn {
            Some((turn, [_, part])) if part.name() == Some("key") => turn.key.name().map(Value::string),
            Some((turn, steps)) => {
                let member = AttrPath(steps.get(2..)?.to_vec());
                value_of(context, scope, turn.collection)?.step(&turn.key)?.get(&member).cloned()
            }
            None => value_of(context, scope, expr),
        }
    };
    let differs =
        |name: &str, expr| value(expr).zip(element.member(name)).is_some_and(|(it, to)| !agrees(&it, to));
    block.body.arguments.iter().filter(|argument| differs(&argument.name, &argument.value)).count()
}

/// The turn whose iterator a reference starts with.
pub fn turn_of<'t, 'w>(turns: &'t [Turn<'w>], steps: &[Step]) -> Option<&'t Turn<'w>> {
    turns.iter().rfind(|turn| steps.first().and_then(Step::name) == Some(turn.iterator))
}
