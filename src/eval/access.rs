//! Takes parts out of values: by name, by index, or all of them.

use super::Evaluator;
use super::convert::sort_key;
use super::number::Number;
use super::origin::{Choice, Operation, Origin};
use super::types::Type;
use super::value::{Data, Evaluated, ListKind, Marks, Member, NoValue, ObjectKind};
use crate::model::{Name, Step};

impl Evaluator<'_> {
    /// `inner`, as it is after being taken out of `of`.
    pub(super) fn part(&self, of: &Evaluated, step: Option<Step>, inner: &Evaluated) -> Evaluated {
        let origin =
            self.record(Origin::Part { of: of.clone(), step: step.map(Box::new), own: inner.origin });
        Evaluated { data: inner.data.clone(), origin, marks: of.marks | inner.marks }
    }

    fn no_part(&self, of: &Evaluated, step: Option<Step>, why: NoValue) -> Evaluated {
        self.part(of, step, &Data::Missing(why).inherited())
    }

    pub(super) fn member(&self, of: &Evaluated, name: &str) -> Evaluated {
        let step = Some(Step::Attr(name.into()));
        match &of.data {
            Data::Object(object) => match (object.get(name), &object.kind) {
                (Some(member), _) => self.part(of, step, &member.value),
                (None, kind) => self.absent(of, name).with_data(Data::Missing(match kind {
                    ObjectKind::Block => NoValue::unresolved("the provider decides what a block leaves out"),
                    _ => NoValue::error("an object lacks the attribute that is read"),
                })),
            },
            Data::Resource(resource) => self.part(of, step, &self.attribute(*resource, name)),
            Data::Module(module) => self.part(of, step, &self.output(*module, name)),
            Data::Missing(why) => self.no_part(of, step, why.clone()),
            Data::Null(_) => self.no_part(of, step, NoValue::error("an attribute is read from null")),
            _ => self.no_part(of, step, NoValue::error("an attribute is read from something that has none")),
        }
    }

    pub(super) fn element(&self, of: &Evaluated, index: usize) -> Evaluated {
        let step = Some(Step::Index(index));
        match &of.data {
            Data::List(list) if matches!(list.kind, ListKind::Set(_)) => {
                self.no_part(of, step, NoValue::error("the elements of a set have no index"))
            }
            Data::List(list) => match list.elements.get(index) {
                Some(element) => self.part(of, step, element),
                None => self.no_part(of, step, NoValue::error("an index is past the end of a list")),
            },
            Data::Missing(why) => self.no_part(of, step, why.clone()),
            _ => self.member(of, &index.to_string()),
        }
    }

    pub(super) fn step(&self, of: &Evaluated, step: &Step) -> Evaluated {
        match (step, &of.data) {
            (Step::Index(index), _) => self.element(of, *index),
            (Step::Key(text), Data::List(_)) if let Ok(index) = text.parse() => self.element(of, index),
            (Step::Attr(name) | Step::Key(name), _) => self.member(of, name),
        }
    }

    pub(super) fn steps(&self, of: Evaluated, steps: &[Step]) -> Evaluated {
        steps.iter().fold(of, |value, step| self.step(&value, step))
    }

    /// `of[key]`.
    pub(super) fn index(&self, of: &Evaluated, key: Evaluated) -> Evaluated {
        let step = self.text_of(&key).map(|text| match (&key.data, text.parse()) {
            (Data::Number(_), Ok(index)) => Step::Index(index),
            _ => Step::Key(Name::new(text)),
        });
        match step {
            Ok(step) => self.chosen(Choice::Key(key), self.step(of, &step)),
            Err(why) => {
                let why = NoValue::worst(of.missing().into_iter().chain([&why])).unwrap_or(&why).clone();
                self.computed(None, Operation::Other, vec![of.clone(), key], Data::Missing(why))
            }
        }
    }

    /// Each element, with its way out of the list.
    pub(super) fn elements_of(&self, of: &Evaluated) -> Vec<Evaluated> {
        of.elements()
            .iter()
            .enumerate()
            .map(|(index, element)| self.part(of, Some(Step::Index(index)), element))
            .collect()
    }

    pub(super) fn members_of(&self, of: &Evaluated) -> Vec<Member> {
        let member = |member: &Member| Member {
            name: member.name.clone(),
            name_origin: self.key_of(of, member).origin,
            value: self.part(of, Some(Step::Key(Name::new(&member.name))), &member.value),
        };
        of.members().iter().map(member).collect()
    }

    /// The keys of a map called `secrets` are names, which every plan prints.
    pub(super) fn key_of(&self, of: &Evaluated, member: &Member) -> Evaluated {
        let key = self.part(of, None, &Data::String(member.name.clone()).from(member.name_origin));
        Evaluated { marks: key.marks.without(Marks::CREDENTIAL), ..key }
    }

    /// The key and the value of each turn of a `for` or a `dynamic` block.
    pub(super) fn turns(&self, of: &Evaluated) -> Result<Vec<(Evaluated, Evaluated)>, NoValue> {
        let of = &self.open(of.clone());
        self.spend(of.elements().len() + of.members().len())?;
        match &of.data {
            Data::List(list) => {
                let is_sorted = || list.elements.is_sorted_by_key(sort_key);
                let is_unclear = matches!(list.kind, ListKind::Provider) && is_sorted();
                let key = |index: usize, element: &Evaluated| match list.kind {
                    ListKind::Set(_) => element.clone(),
                    _ if is_unclear => self.dead_end(NoValue::unresolved(
                        "only the provider knows whether a value is a list or a set",
                    )),
                    _ => Data::Number(Number::whole(index)).inherited(),
                };
                Ok(self
                    .elements_of(of)
                    .into_iter()
                    .enumerate()
                    .map(|(index, it)| (key(index, &it), it))
                    .collect())
            }
            Data::Object(object) => Ok(object
                .members
                .iter()
                .map(|member| (self.key_of(of, member), self.member(of, &member.name)))
                .collect()),
            Data::Missing(why) => Err(why.clone()),
            _ => Err(NoValue::error("a loop is over something that is no collection")),
        }
    }

    /// A turn that stands for all of a collection that has no value, so that what the body reads is still seen.
    pub(super) fn any_turn(&self, of: &Evaluated, why: &NoValue) -> (Evaluated, Evaluated) {
        let part = self.no_part(of, None, why.clone());
        (part.clone(), part)
    }

    /// An instance of a resource or a module as a plain object, and anything else as it is.
    pub(super) fn open(&self, value: Evaluated) -> Evaluated {
        let names = match value.data {
            Data::Resource(resource) => self.attribute_names(resource),
            Data::Module(module) => self.output_names(module),
            _ => return value,
        };
        value.with_data(names.map_or_else(Data::Missing, |names| {
            let members = names.iter().map(|name| Member::new(name, self.member(&value, name)));
            Data::object(ObjectKind::Object, members.collect())
        }))
    }

    /// With every instance in it opened.
    pub(super) fn force(&self, value: Evaluated) -> Evaluated {
        if !value.has_instances() {
            return value;
        }
        let value = self.open(value);
        let forced = self.nested(|| match &value.data {
            Data::List(list) => {
                Data::list(list.kind.clone(), list.elements.iter().map(|it| self.force(it.clone())).collect())
            }
            Data::Object(object) => {
                let members = object
                    .members
                    .iter()
                    .map(|it| Member { value: self.force(it.value.clone()), ..it.clone() });
                Data::object(object.kind.clone(), members.collect())
            }
            other => other.clone(),
        });
        value.with_data(forced.unwrap_or_else(Data::Missing))
    }

    pub(super) fn null() -> Evaluated {
        Data::Null(Type::Any).inherited()
    }
}
