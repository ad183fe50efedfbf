//! The arguments and nested blocks that one resource instance sets, with `dynamic` blocks expanded.

use super::Evaluator;
use super::instances::ResourceId;
use super::origin::{BlockRun, Choice, Generator, Operation, Origin, Role};
use super::references::iterator_reads;
use super::scope::Scope;
use super::value::{Data, Evaluated, ListKind, Member, NoValue, ObjectKind};
use crate::compare::agrees;
use crate::model::config::{Block, Body};
use crate::model::{Address, AttrPath, Step, Value};

/// Each argument and each type of block, once.
fn names_in(body: &Body) -> Vec<&str> {
    let mut names: Vec<&str> =
        body.arguments.iter().map(|it| &*it.name).chain(body.blocks.iter().map(|it| &*it.name)).collect();
    names.sort_unstable();
    names.dedup();
    names
}

impl Evaluator<'_> {
    /// Each top-level argument or type of block that the instance sets, by name.
    pub fn settings(&self, address: &Address) -> Vec<(&str, Evaluated)> {
        let Some(id) = self.resource_at(address) else { return Vec::new() };
        let names = names_in(&self.instance(id).1.block.body).into_iter();
        names.filter_map(|name| Some((name, self.query(|| self.setting(id, name))?))).collect()
    }

    /// What the configuration asks for at `path`, which is null where it leaves that out.
    /// `planned` is the whole object, whose sets are not in the order in which they are written.
    pub fn argument(&self, address: &Address, path: &AttrPath, planned: &Value) -> Option<Evaluated> {
        let id = self.resource_at(address)?;
        let (first, rest) = match path.steps().split_first() {
            Some((first, rest)) => (first.name()?, rest),
            None => return Some(self.query(|| self.block(&self.scope_of(id), &self.instance(id).1.block))),
        };
        let top = self.query(|| self.setting(id, first)).unwrap_or_else(|| {
            self.absent(
                &Self::null().at(self.placed(self.instance(id).1.block.header.as_ref(), Origin::Body)),
                first,
            )
        });
        let (mut value, mut planned) = (top, planned.member(first).unwrap_or(&Value::Null));
        for step in rest {
            planned = planned.step(step).unwrap_or(&Value::Null);
            value = self.inside(value, step, planned);
        }
        Some(value)
    }

    /// The part of `value` that the provider shows as `planned`, at `step`.
    pub(super) fn inside(&self, value: Evaluated, step: &Step, planned: &Value) -> Evaluated {
        match (&value.data, step) {
            (Data::List(list), Step::Index(index)) if !list.elements.is_empty() => {
                let misfit = |element: &Evaluated| match element.partial() {
                    written @ Value::Object(_) => written
                        .members()
                        .filter(|(name, it)| !agrees(it, planned.member(name).unwrap_or(&Value::Null)))
                        .count(),
                    written => usize::from(!agrees(&written, planned)),
                };
                let is_in_place =
                    list.elements.get(*index).is_some_and(|it| planned.is_null() || misfit(it) == 0);
                let best = || {
                    (0..list.elements.len())
                        .min_by_key(|&at| (misfit(&list.elements[at]), at.abs_diff(*index)))
                };
                let at = if is_in_place { *index } else { best().unwrap_or_default() };
                self.part(&value, Some(Step::Index(at)), &list.elements[at])
            }
            // JSON syntax writes one block as an object, and a provider may show one as an object.
            (Data::Object(_), Step::Index(_)) => value,
            (Data::List(list), _) if list.elements.len() == 1 => {
                self.inside(self.inside(value, &Step::Index(0), &Value::Null), step, planned)
            }
            (Data::Object(object), Step::Attr(name) | Step::Key(name)) if object.get(name).is_none() => {
                self.absent(&value, name)
            }
            (Data::Object(_) | Data::Missing(_), _) => self.step(&value, step),
            (_, Step::Attr(name) | Step::Key(name)) => self.absent(&value, name),
            (_, Step::Index(_)) => self.part(&value, None, &Self::null()),
        }
    }

    pub(super) fn setting(&self, id: ResourceId, name: &str) -> Option<Evaluated> {
        let (instance, resource) = self.instance(id);
        let body = &resource.block.body;
        (body.argument(name).is_some() || body.blocks_named(name).next().is_some()).then(|| {
            self.remembered(&instance.settings, name, || {
                self.set_in(&self.scope_of(id), &resource.block, name)
            })
        })
    }

    fn set_in(&self, scope: &Scope, block: &Block, name: &str) -> Evaluated {
        if let Some(argument) = block.body.argument(name) {
            let value = self.force(self.expr(scope, &argument.value));
            return self.name(name.into(), Role::Argument, Some(argument), value);
        }
        let (mut made, mut generators, mut gap) = (Vec::new(), Vec::new(), None::<NoValue>);
        for nested in block.body.blocks_named(name) {
            let Some(dynamic) = &nested.dynamic else {
                made.push(self.block(scope, nested));
                continue;
            };
            let collection = self.expr(scope, &dynamic.for_each);
            let turns = self
                .turns(&collection)
                .unwrap_or_else(|why| vec![self.any_turn(&collection, gap.insert(why))]);
            for (key, element) in turns {
                let members = vec![Member::new("key", key), Member::new("value", element.clone())];
                let inner =
                    scope.binding(&dynamic.iterator, Data::object(ObjectKind::Object, members).inherited());
                made.push(self.chosen(Choice::Turn(element), self.block(&inner, nested)));
                if let Err(why) = self.spend(1) {
                    return self.dead_end(why);
                }
            }
            generators.push(Generator { collection, reads: iterator_reads(nested, &dynamic.iterator) });
        }
        let value = match gap {
            Some(why) => {
                made.extend(generators.into_iter().map(|generator| generator.collection));
                self.computed(None, Operation::Other, made, Data::Missing(why))
            }
            None => {
                let run = BlockRun { parent: block.header.clone(), name: name.into(), generators };
                Data::list(ListKind::Provider, made).from(self.record(Origin::Blocks(Box::new(run))))
            }
        };
        self.name(name.into(), Role::Argument, None, value)
    }

    pub(super) fn block(&self, scope: &Scope, block: &Block) -> Evaluated {
        let members =
            names_in(&block.body).into_iter().map(|name| Member::new(name, self.set_in(scope, block, name)));
        Data::object(ObjectKind::Block, members.collect())
            .from(self.placed(block.header.as_ref(), Origin::Body))
    }
}
