//! `for` expressions and directives, and splats.

use std::collections::BTreeMap;

use super::Evaluator;
use super::convert::element_type;
use super::origin::{Choice, Operation};
use super::scope::Scope;
use super::types::Type;
use super::value::{Data, Evaluated, ListKind, Member, NoValue, ObjectKind};
use crate::model::expr::{Expr, Loop, LoopResult, SPLAT_ELEMENT};
use crate::model::files::Span;

/// What the turns of a loop have given.
#[derive(Default)]
struct Made {
    keys: Vec<Evaluated>,
    values: Vec<Evaluated>,
    conditions: Vec<Evaluated>,
    gap: Option<NoValue>,
}

impl Evaluator<'_> {
    pub(super) fn repeat(&self, scope: &Scope, span: Option<&Span>, repeat: &Loop) -> Evaluated {
        let collection = self.expr(scope, &repeat.collection);
        let mut made = Made::default();
        let turns = self
            .turns(&collection)
            .unwrap_or_else(|why| vec![self.any_turn(&collection, made.gap.insert(why))]);
        for (key, element) in turns {
            let inner = scope.binding(&repeat.value_name, element.clone());
            let inner =
                repeat.key_name.as_ref().map_or_else(|| inner.clone(), |name| inner.binding(name, key));
            self.turn(&inner, repeat, element, &mut made);
            if let Err(why) = self.spend(1) {
                return self.dead_end(why);
            }
        }
        let marks = made
            .conditions
            .iter()
            .fold(collection.marks.of_terraform(), |marks, it| marks | it.marks.of_terraform());
        let inputs: Vec<Evaluated> = [collection].into_iter().chain(made.conditions).collect();
        if let Some(why) = made.gap {
            return self.computed(
                span,
                Operation::Other,
                [inputs, made.keys, made.values].concat(),
                Data::Missing(why),
            );
        }
        if let Some(error) = self.first_error(&made.values) {
            return error;
        }
        let origin = self.rearranged(span, Operation::Loop, inputs);
        let result = match &repeat.makes {
            LoopResult::List => Data::list(ListKind::Tuple, made.values).from(origin),
            LoopResult::Text => {
                let text = self.apply(None, Operation::Template, made.values);
                self.part(&Self::null().at(origin), None, &text)
            }
            LoopResult::Object { groups, .. } => {
                match self.members_from(&made.keys.into_iter().zip(made.values).collect::<Vec<_>>()) {
                    Ok((members, marks)) => grouped(members, *groups).from(origin).marked(marks),
                    Err(failed) => failed,
                }
            }
        };
        result.marked(marks)
    }

    fn turn(&self, scope: &Scope, repeat: &Loop, element: Evaluated, made: &mut Made) {
        let condition = repeat.condition.as_ref().map(|condition| self.expr(scope, condition));
        made.conditions.extend(condition.clone());
        match condition.as_ref().map(|condition| self.truth_of(condition)) {
            Some(Ok(false)) if made.gap.is_none() => return,
            Some(Err(why)) => made.gap = NoValue::worst(made.gap.iter().chain([&why])).cloned(),
            _ => {}
        }
        if let LoopResult::Object { key, .. } = &repeat.makes {
            made.keys.push(self.expr(scope, key));
        }
        let value = self.chosen(Choice::Turn(element), self.expr(scope, &repeat.value));
        made.values.push(match condition {
            Some(by) => self.chosen(Choice::Condition { by, other: None, span: None }, value),
            None => value,
        });
    }

    pub(super) fn splat(
        &self,
        scope: &Scope,
        span: Option<&Span>,
        collection: Evaluated,
        each: &Expr,
    ) -> Evaluated {
        let take = |element: Evaluated| {
            self.chosen(
                Choice::Turn(element.clone()),
                self.expr(&scope.binding(SPLAT_ELEMENT, element), each),
            )
        };
        let (elements, is_list) = match &collection.data {
            Data::Missing(why) => {
                let taken = take(self.any_turn(&collection, why).1);
                return self.computed(span, Operation::Other, vec![taken], Data::Missing(why.clone()));
            }
            Data::Null(Type::List(_) | Type::Set(_) | Type::Tuple(_)) => {
                return self.lost_in(&collection, &NoValue::error("a splat is over a list that is null"));
            }
            Data::Null(_) => (Vec::new(), false),
            Data::List(list) => (self.elements_of(&collection), !matches!(list.kind, ListKind::Tuple)),
            _ => (vec![collection.clone()], false),
        };
        let values: Vec<Evaluated> = elements.into_iter().map(take).collect();
        self.first_error(&values).unwrap_or_else(|| {
            let kind =
                if is_list { ListKind::List(element_type(&values, &Type::Any)) } else { ListKind::Tuple };
            let marks = collection.marks.of_terraform();
            Data::list(kind, values)
                .from(self.rearranged(span, Operation::Loop, vec![collection]))
                .marked(marks)
        })
    }
}

/// With `groups`, the values of one key make a list. Without, a key that comes twice is an error.
fn grouped(members: Vec<Member>, groups: bool) -> Data {
    let count = members.len();
    let mut by_name: BTreeMap<_, Vec<Member>> = BTreeMap::new();
    for member in members {
        by_name.entry(member.name.clone()).or_default().push(member);
    }
    if !groups && by_name.len() < count {
        return Data::Missing(NoValue::error("a `for` gives one key twice"));
    }
    let member = |mut same: Vec<Member>| match groups {
        true => Member {
            value: Data::list(ListKind::Tuple, same.iter().map(|it| it.value.clone()).collect()).inherited(),
            ..same.remove(0)
        },
        false => same.remove(0),
    };
    Data::object(ObjectKind::Object, by_name.into_values().map(member).collect())
}
