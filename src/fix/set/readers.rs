//! Who else reads a local, a variable or `each.value`, and would be changed along with it.

use std::ptr;

use super::trail::Reference;
use super::values::call_of_one;
use crate::model::config::{Configuration, Meta, Module};
use crate::model::expr::{Expr, ExprKind};
use crate::model::{Map, Set, Step};

/// A reference in the source, and what it reads. `None` stands for any key.
struct Reading<'w> {
    expr: &'w Expr,
    owner: Option<&'w Meta>,
    steps: Vec<Option<Step>>,
}

/// By the first two names of a reference.
type Readings<'w> = Map<Vec<Option<Step>>, Vec<Reading<'w>>>;

#[derive(Default)]
pub struct Readers<'w> {
    modules: Map<*const Module, Readings<'w>>,
}

impl<'w> Readers<'w> {
    /// Whether nothing but these references reads what they read.
    pub fn are_alone(&mut self, config: &'w Configuration, references: &[&Reference<'w>]) -> bool {
        let known: Set<*const Expr> = references.iter().map(|it| ptr::from_ref(it.expr)).collect();
        let mut checked = Set::default();
        references.iter().filter(|it| checked.insert((ptr::from_ref(it.expr), &it.steps))).all(|reference| {
            let module = reference.module;
            let readings = self
                .modules
                .entry(module)
                .or_insert_with(|| readings(module, ptr::eq(module, &*config.root)));
            let name: Vec<_> = reference.steps.iter().take(2).cloned().map(Some).collect();
            let is_global = matches!(reference.steps[0].name(), Some("local" | "var"));
            let competes = |other: &Reading| {
                let same_block = other.owner.map(ptr::from_ref) == reference.owner.map(ptr::from_ref);
                let mut pairs = other.steps.iter().zip(&reference.steps);
                (is_global || same_block)
                    && !known.contains(&ptr::from_ref(other.expr))
                    && pairs.all(|(theirs, ours)| theirs.as_ref().is_none_or(|theirs| theirs == ours))
            };
            !module.incomplete && !readings.get(&name).is_some_and(|others| others.iter().any(competes))
        })
    }
}

fn readings(module: &Module, is_root: bool) -> Readings<'_> {
    let mut all = Vec::new();
    // A root output feeds no resource here.
    let outputs = module.outputs.values().filter(|_| !is_root).map(|output| (None, &output.value.value));
    for (owner, expr) in module.expressions().into_iter().chain(outputs) {
        gather(expr, owner, Vec::new(), &mut all);
    }
    let mut readings = Readings::default();
    for reading in through_each(all) {
        readings.entry(reading.steps.iter().take(2).cloned().collect()).or_default().push(reading);
    }
    readings
}

/// A `for_each` reads of its elements only what its block takes from `each.value`.
fn through_each<'w>(all: Vec<Reading<'w>>) -> Vec<Reading<'w>> {
    let each_value = ["each", "value"].map(|name| Some(Step::Attr(name.into())));
    let mut taken: Map<_, Vec<Vec<_>>> = Map::default();
    for reading in &all {
        let members = reading.steps.strip_prefix(&each_value).map(<[_]>::to_vec);
        taken.entry(reading.owner.map(ptr::from_ref)).or_default().extend(members);
    }
    let narrow = |reading: Reading<'w>| {
        let for_each = reading.owner.and_then(|owner| owner.for_each.as_ref());
        if !for_each.is_some_and(|for_each| ptr::eq(&for_each.value, reading.expr)) {
            return vec![reading];
        }
        let members = taken.get(&reading.owner.map(ptr::from_ref)).into_iter().flatten();
        let suffixes = members.map(|member| [&[None], &member[..]].concat()).chain([only_keys()]);
        suffixes
            .map(|suffix| Reading { steps: [reading.steps.clone(), suffix].concat(), ..reading })
            .collect()
    };
    all.into_iter().flat_map(narrow).collect()
}

/// The steps of a reading of a collection but of none of its elements: no step has the empty name.
fn only_keys() -> Vec<Option<Step>> {
    vec![Some(Step::Attr(String::new()))]
}

fn gather<'w>(expr: &'w Expr, owner: Option<&'w Meta>, after: Vec<Option<Step>>, all: &mut Vec<Reading<'w>>) {
    let fixed = |steps: &[Step]| steps.iter().cloned().map(Some).collect::<Vec<_>>();
    match (&expr.kind, call_of_one(expr)) {
        (ExprKind::Reference(path), _) => {
            all.push(Reading { expr, owner, steps: [fixed(path.steps()), after].concat() })
        }
        (ExprKind::Select { collection, key, rest }, _) => {
            gather(collection, owner, [vec![None], fixed(rest.steps()), after].concat(), all);
            key.iter().for_each(|key| gather(key, owner, Vec::new(), all));
        }
        (ExprKind::Splat { collection, each }, _) => gather(
            collection,
            owner,
            [vec![None], fixed(crate::join::trace::splat_steps(each)), after].concat(),
            all,
        ),
        (_, Some(("length" | "keys", collection))) => {
            gather(collection, owner, only_keys(), all);
        }
        (ExprKind::Call { name, arguments, .. }, _) if name == "lookup" && arguments.len() > 1 => {
            let key = arguments[1].text().map(|key| Step::Key(key.into()));
            gather(&arguments[0], owner, [vec![key], after].concat(), all);
            arguments[1..].iter().for_each(|other| gather(other, owner, Vec::new(), all));
        }
        _ => expr.parts().into_iter().for_each(|part| gather(part, owner, Vec::new(), all)),
    }
}
