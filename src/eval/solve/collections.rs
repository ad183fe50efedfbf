//! Wishes for lists, maps and runs of blocks, granted entry by entry so that the rest stays as written.

use super::{Holder, Hop, Rewrite, Solution, Solver, Wish, is, may_be, only, together};
use crate::compare::{agrees, pair};
use crate::eval::origin::{BlockRun, Choice, Origin, OriginId};
use crate::eval::value::{Data, Evaluated, ObjectKind};
use crate::model::files::{Notation, Span};
use crate::model::{AttrPath, Value};

impl Solver<'_, '_> {
    pub(super) fn by_parts(&mut self, value: &Evaluated, wish: &Wish) -> Vec<Solution> {
        let evaluator = self.evaluator;
        match (&value.data, wish) {
            (Data::Object(object), Wish::Be(wanted))
                if matches!(wanted, Value::Object(_)) || wanted.is_empty() =>
            {
                let is_block = matches!(object.kind, ObjectKind::Block);
                let mut parts = Vec::new();
                for member in evaluator.members_of(value).iter().filter(|it| !is_block || !it.value.is_null())
                {
                    parts.push(self.value(
                        &member.value,
                        &Wish::Be(wanted.member(&member.name).cloned().unwrap_or_default()),
                    ));
                }
                for (name, added) in wanted
                    .members()
                    .filter(|(name, it)| !is_block && !it.is_empty() && object.get(name).is_none())
                {
                    parts.push(self.value(value, &Wish::Member(name.into(), added.clone())));
                }
                together(parts)
            }
            (Data::List(list), Wish::Be(wanted)) if matches!(wanted, Value::List(_)) || wanted.is_empty() => {
                let (elements, wanted) = (evaluator.elements_of(value), wanted.elements());
                // An element that is there already is paired as it is shown, with what the provider fills in.
                let as_shown = |it: &Evaluated| {
                    wanted.iter().find(|to| is(it, to)).cloned().unwrap_or_else(|| it.partial())
                };
                let partners = pair(wanted, &list.elements.iter().map(as_shown).collect::<Vec<_>>());
                let mut parts = Vec::new();
                for (element, partner) in elements.iter().zip(&partners) {
                    parts.push(match partner {
                        Some(at) => self.value(element, &Wish::Be(wanted[*at].clone())),
                        None => self.dropped(element.origin),
                    });
                }
                for at in (0..wanted.len()).filter(|at| !partners.contains(&Some(*at))) {
                    parts.push(self.value(value, &Wish::Gain(wanted[at].clone())));
                }
                together(parts)
            }
            (Data::List(_), Wish::Lose(unwanted)) => {
                let going = evaluator
                    .elements_of(value)
                    .into_iter()
                    .filter(|it| is(it, unwanted) || (it.gap().is_some() && agrees(&it.partial(), unwanted)));
                together(going.map(|element| self.dropped(element.origin)).collect())
            }
            _ => Vec::new(),
        }
    }

    /// A list or an object that is written out at `span`.
    pub(super) fn written_out(
        &mut self,
        span: &Span,
        notation: Notation,
        now: &Evaluated,
        wish: &Wish,
    ) -> Vec<Solution> {
        if notation == Notation::Expression {
            self.hop(Hop::Written(span.clone()), wish);
        }
        let holder = Holder::Collection(span.clone(), notation);
        let is_constant = || {
            now.parts().all(|part| {
                matches!(self.evaluator.origin(part.origin), Origin::Constant(..) | Origin::Collection(..))
            })
        };
        match wish {
            Wish::Gain(element) => only(Rewrite::Append(span.clone(), notation, element.clone())),
            Wish::Member(name, value) => only(Rewrite::Add(holder, name.clone(), value.clone())),
            Wish::Order(wanted) => self.reordered(&holder, now, wanted).into_iter().collect(),
            Wish::Be(wanted) if is_constant() => only(Rewrite::Set(span.clone(), notation, wanted.clone())),
            Wish::Be(_) | Wish::Lose(_) => Vec::new(),
        }
    }

    fn reordered(&self, holder: &Holder, now: &Evaluated, wanted: &Value) -> Option<Solution> {
        let (elements, mut solution) = (now.elements(), Solution::new());
        let mut free = vec![true; elements.len()];
        for (place, wanted) in wanted.elements().iter().enumerate() {
            let fitting = |fits: fn(&Evaluated, &Value) -> bool| {
                (0..elements.len()).find(|&at| free[at] && fits(&elements[at], wanted))
            };
            let from = fitting(is).or_else(|| fitting(may_be))?;
            free[from] = false;
            if from != place {
                let [to, from] = [elements.get(place)?, &elements[from]]
                    .map(|element| self.first_span(element.origin).cloned());
                solution.push(Rewrite::Swap(holder.clone(), to?, from?));
            }
        }
        Some(solution)
    }

    pub(super) fn blocks(&mut self, run: &BlockRun, now: &Evaluated, wish: &Wish) -> Vec<Solution> {
        let Some(parent) = &run.parent else { return Vec::new() };
        match wish {
            Wish::Gain(block) => {
                let mut solutions = Vec::new();
                for generator in &run.generators {
                    if let Some(element) = element_for(&generator.reads, block) {
                        solutions.extend(self.value(&generator.collection, &Wish::Gain(element)));
                    }
                }
                solutions.push(vec![Rewrite::AddBlock(parent.clone(), run.name.clone(), block.clone())]);
                solutions
            }
            Wish::Order(wanted) => match &run.generators[..] {
                [] => self.reordered(&Holder::Body(parent.clone()), now, wanted).into_iter().collect(),
                _ => Vec::new(),
            },
            _ => Vec::new(),
        }
    }

    /// The ways to be rid of the element or the block that has this origin.
    fn dropped(&mut self, mut id: OriginId) -> Vec<Solution> {
        let mut solutions = Vec::new();
        loop {
            id = match self.evaluator.origin(id) {
                Origin::Part { of, own, .. } => match self.dropped_from(of, *own) {
                    Some(solution) => return [solutions, vec![solution]].concat(),
                    None => *own,
                },
                Origin::Chosen(choice, from) => match &**choice {
                    Choice::Turn(element) => {
                        solutions.extend(self.switched_off(element));
                        element.origin
                    }
                    Choice::Condition { by, other: None, .. } => {
                        solutions.extend(self.other(by, Value::Bool(false)));
                        *from
                    }
                    _ => *from,
                },
                Origin::Body(header) => {
                    return [solutions, only(Rewrite::DropBlock(header.clone()))].concat();
                }
                Origin::Reference(_, from) | Origin::Named(_, from) => *from,
                _ => return solutions,
            };
        }
    }

    /// `for_each = var.enabled ? [1] : []` gives no block once the condition fails.
    fn switched_off(&mut self, element: &Evaluated) -> Vec<Solution> {
        match self.evaluator.origin(element.origin) {
            Origin::Part { of, .. }
                if of.elements().len() == 1
                    && matches!(self.evaluator.origin(of.origin), Origin::Chosen(..)) =>
            {
                let mut solutions = self.origin(of.origin, of, &Wish::Be(Value::List(Vec::new())));
                solutions.retain(|solution| !matches!(&solution[..], [Rewrite::Set(_, _, Value::List(_))]));
                solutions
            }
            _ => Vec::new(),
        }
    }

    /// Takes the part with the origin `own` out of `of`, where that is written out.
    pub(super) fn dropped_from(&self, of: &Evaluated, own: OriginId) -> Option<Solution> {
        let Origin::Collection(within, notation) = self.evaluator.maker(of.origin) else { return None };
        let entry = self.first_span(own).filter(|entry| within.contains(entry))?;
        Some(vec![Rewrite::Drop(within.clone(), *notation, entry.clone())])
    }
}

/// The element of a `dynamic` block's `for_each` that would give `block`.
fn element_for(reads: &[(String, AttrPath)], block: &Value) -> Option<Value> {
    let mut members = std::collections::BTreeMap::new();
    for (argument, read) in reads {
        let Some(value) = block.member(argument).filter(|value| !value.is_empty()) else { continue };
        match read.steps() {
            [] => return Some(value.clone()),
            [step] => members.entry(step.name()?.to_owned()).or_insert_with(|| value.clone()),
            _ => return None,
        };
    }
    (!members.is_empty()).then_some(Value::object(members))
}
