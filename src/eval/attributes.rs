//! What a reader gets from another object: its expression there, or what the provider made of it.

use super::Evaluator;
use super::instances::ResourceId;
use super::origin::Origin;
use super::value::{Data, Evaluated, Gap, ListKind, Marks, Member, NoValue, ObjectKind};
use super::world::Sighting;
use crate::compare::agrees;
use crate::model::{Address, AttrPath, Mode, Step, Value};

impl Evaluator<'_> {
    pub(super) fn attribute(&self, id: ResourceId, name: &str) -> Evaluated {
        let (instance, resource) = self.instance(id);
        self.remembered(&instance.attributes, name, || {
            let (address, path) = (&instance.address, AttrPath::attr(name));
            let sighting = self.world.attribute(address, name, self.moment);
            let is_ignored = resource.ignores_part_of(&path) && !self.is_new(address, &sighting);
            let set = self.setting(id, name).filter(|set| !is_ignored && !set.is_null());
            let is_blocks = resource.block.body.argument(name).is_none();
            let mut value = match (&set, &sighting) {
                (Some(set), Sighting::Shown { value, is_planned: true, .. })
                    if set.known().as_ref() != Some(value) =>
                {
                    let is_same_gap =
                        **value == Value::Unknown && set.missing().is_some_and(|why| why.gap == Gap::Unknown);
                    if is_same_gap {
                        set.clone()
                    } else {
                        Data::of(value, true).inherited().marked(set.all_marks())
                    }
                }
                (Some(set), Sighting::Shown { value, .. }) => overlaid(set, value),
                // A `dynamic` block with no turns leaves the provider to decide.
                (Some(set), _) if !is_blocks || !set.elements().is_empty() || set.missing().is_some() => {
                    set.clone()
                }
                (_, Sighting::Shown { value: Value::Unknown, .. }) => Data::Missing(NoValue::new(
                    Gap::Unknown,
                    format!("the plan changes {address}, and the provider sets its `{name}` during apply"),
                ))
                .inherited(),
                (_, Sighting::Shown { value, .. }) => Data::of(value, true).inherited(),
                (_, sighting) => Data::Missing(self.unseen(address, sighting, name)).inherited(),
            };
            if let Sighting::Shown { sensitive, .. } = &sighting {
                for marked in sensitive.iter().filter(|marked| marked.overlaps(&path)) {
                    value = mark_at(value, marked.steps().get(1..).unwrap_or_default());
                }
            }
            if address.mode() == Mode::Ephemeral {
                value = value.marked(Marks::SENSITIVE);
            }
            let origin = self.record(Origin::Attribute {
                address: address.clone(),
                name: Some(name.into()),
                from: set,
            });
            value.named(name).at(origin)
        })
    }

    /// With no plan, no state and no backend that could hold one, nothing has been created.
    fn is_new(&self, address: &Address, sighting: &Sighting) -> bool {
        match sighting {
            Sighting::Shown { .. } => false,
            Sighting::NotYet => true,
            Sighting::NotShown => {
                let may_have_state =
                    self.config.root.backend.is_some() || self.config.settings.unit.is_some();
                address.is_managed() && !may_have_state && !self.world.shows_objects()
            }
        }
    }

    fn unseen(&self, address: &Address, sighting: &Sighting, what: &str) -> NoValue {
        let block = address.block();
        match address.mode() {
            _ if self.is_new(address, sighting) => {
                let event = if address.is_managed() { "created" } else { "read" };
                NoValue::new(
                    Gap::Unknown,
                    format!("the provider sets `{what}` of {block} when that is {event}"),
                )
            }
            Mode::Managed => NoValue::unresolved(format!(
                "the provider sets `{what}` of {block}: give the plan JSON or the state"
            )),
            _ => NoValue::unresolved(format!(
                "no input shows what {block} returns: give the plan JSON or the state"
            )),
        }
    }

    pub(super) fn attribute_names(&self, id: ResourceId) -> Result<Vec<String>, NoValue> {
        let address = &self.instance(id).0.address;
        match self.world.attribute_names(address) {
            Some(names) => Ok(names.into_iter().map(Into::into).collect()),
            None => Err(self.unseen(address, &self.world.attribute(address, "id", self.moment), "id")),
        }
    }
}

/// What is set, in the types and the order that the provider gave it, with what the provider filled in.
fn overlaid(set: &Evaluated, shown: &Value) -> Evaluated {
    match (&set.data, shown) {
        (Data::Object(block), Value::Object(_)) if matches!(block.kind, ObjectKind::Block) => {
            let member = |(name, value): (&str, &Value)| match set.member(name).filter(|set| !set.is_null()) {
                Some(set) => Member::new(name, overlaid(set, value)),
                None => Member::new(name, Data::of(value, true).inherited().named(name)),
            };
            set.with_data(Data::object(ObjectKind::Provider, shown.members().map(member).collect()))
        }
        (Data::List(blocks), _)
            if matches!(blocks.kind, ListKind::Provider) && blocks.elements.len() == 1 =>
        {
            match shown {
                Value::List(one) if one.len() == 1 => set
                    .with_data(Data::list(ListKind::Provider, vec![overlaid(&blocks.elements[0], &one[0])])),
                Value::Object(_) => overlaid(&blocks.elements[0], shown),
                _ => set.clone(),
            }
        }
        _ => match set.known() {
            Some(written) if written == *shown => set.clone(),
            Some(written) if agrees(&written, shown) && !is_other_map(set, shown) => {
                Data::of(shown, true).inherited().marked(set.all_marks())
            }
            _ => set.clone(),
        },
    }
}

/// A key that the state has and the argument lacks is on its way out.
fn is_other_map(set: &Evaluated, shown: &Value) -> bool {
    shown.members().any(|(name, value)| !value.is_null() && set.member(name).is_none())
}

fn mark_at(value: Evaluated, steps: &[Step]) -> Evaluated {
    let data = match (&value.data, steps) {
        (Data::Object(object), [step, rest @ ..]) => {
            let marked = |it: &Member| match step.name() == Some(&*it.name) {
                true => Member { value: mark_at(it.value.clone(), rest), ..it.clone() },
                false => it.clone(),
            };
            Data::object(object.kind.clone(), object.members.iter().map(marked).collect())
        }
        // An index of a set means nothing, so every element is taken.
        (Data::List(list), [_, rest @ ..]) => {
            Data::list(list.kind.clone(), list.elements.iter().map(|it| mark_at(it.clone(), rest)).collect())
        }
        _ => return value.marked(Marks::SENSITIVE),
    };
    value.with_data(data)
}
