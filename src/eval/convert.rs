//! Converts values between types, fills in `optional()` defaults, and orders and compares them.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::rc::Rc;

use super::Evaluator;
use super::number::Number;
use super::origin::Choice;
use super::types::{Attribute, Type, unify};
use super::value::{Data, Evaluated, Gap, ListKind, Member, NoValue, ObjectKind};

fn mismatch() -> NoValue {
    NoValue::error("a value is not of the type that is needed")
}

impl Evaluator<'_> {
    /// What has no value stays as it is, unless it is an error.
    pub(super) fn convert(&self, value: &Evaluated, to: &Type) -> Result<Evaluated, NoValue> {
        self.spend(1)?;
        let each = |element: &Type| -> Result<Vec<Evaluated>, NoValue> {
            self.alike(
                value.parts().map(|part| self.convert(part, element)).collect::<Result<_, _>>()?,
                element,
            )
        };
        let data = match (&value.data, to) {
            (Data::Missing(why), _) if why.gap == Gap::Error => return Err(why.clone()),
            (Data::Missing(_), _)
            | (_, Type::Any)
            | (Data::String(_), Type::String)
            | (Data::Number(_), Type::Number)
            | (Data::Bool(_), Type::Bool) => return Ok(value.clone()),
            (Data::Null(_), _) => Data::Null(to.clone()),
            (Data::Number(number), Type::String) => number.text().map_or_else(Data::Missing, Data::string),
            (Data::Bool(flag), Type::String) => Data::string(flag.to_string()),
            (Data::String(text), Type::Number) => Data::Number(Number::parse(text)?),
            (Data::String(text), Type::Bool) if matches!(&**text, "true" | "1") => Data::Bool(true),
            (Data::String(text), Type::Bool) if matches!(&**text, "false" | "0") => Data::Bool(false),
            (Data::List(_), Type::List(element)) => {
                let elements = each(element)?;
                Data::list(ListKind::List(element_type(&elements, element)), elements)
            }
            (Data::List(_), Type::Set(element)) => {
                let elements: Vec<_> =
                    each(element)?.into_iter().map(|element| self.force(element)).collect();
                match NoValue::worst(elements.iter().filter_map(Evaluated::gap)) {
                    Some(why) => return Ok(self.lost_in(value, why)),
                    None => set(element_type(&elements, element), elements),
                }
            }
            (Data::List(list), Type::Tuple(types)) if list.elements.len() == types.len() => {
                let elements = list.elements.iter().zip(&**types).map(|(part, to)| self.convert(part, to));
                Data::list(ListKind::Tuple, elements.collect::<Result<_, _>>()?)
            }
            (Data::Object(object), Type::Map(element)) => {
                let values = each(element)?;
                let kind = ObjectKind::Map(element_type(&values, element));
                let members = object
                    .members
                    .iter()
                    .zip(values)
                    .map(|(member, value)| Member { value, ..member.clone() });
                Data::object(kind, members.collect())
            }
            (Data::Resource(_) | Data::Module(_), Type::Map(_)) => {
                return self.convert(&self.open(value.clone()), to);
            }
            (Data::Object(_) | Data::Resource(_) | Data::Module(_), Type::Object(attributes)) => {
                self.to_object(value, attributes)?
            }
            _ => return Err(mismatch()),
        };
        Ok(value.with_data(data))
    }

    fn to_object(
        &self,
        value: &Evaluated,
        attributes: &BTreeMap<Rc<str>, Attribute>,
    ) -> Result<Data, NoValue> {
        let member = |(name, attribute): (&Rc<str>, &Attribute)| {
            let given = match &value.data {
                Data::Object(object) if !matches!(object.kind, ObjectKind::Block) => {
                    object.get(name).cloned()
                }
                _ => {
                    Some(Member::new(name, self.member(value, name))).filter(|it| it.value.error().is_none())
                }
            };
            let given = match given {
                Some(given) => given,
                None if attribute.is_optional => Member::new(name, self.absent(value, name)),
                None => return Err(NoValue::error(format!("an object lacks the attribute `{name}`"))),
            };
            let value = match &attribute.default {
                Some(default) if given.value.is_null() => {
                    self.chosen(Choice::Default(given.value), default.clone()).named(name)
                }
                _ => self.convert(&given.value, &attribute.of_type)?,
            };
            Ok(Member { value, ..given })
        };
        Ok(Data::object(ObjectKind::Object, attributes.iter().map(member).collect::<Result<_, _>>()?))
    }

    /// The elements of a `list(any)` must still have one type.
    pub(super) fn alike(&self, parts: Vec<Evaluated>, declared: &Type) -> Result<Vec<Evaluated>, NoValue> {
        if !declared.has_any() {
            return Ok(parts);
        }
        let shared = unify(parts.iter().map(Type::of).collect()).ok_or_else(mismatch)?;
        parts.into_iter().map(|part| self.unified(part, &shared)).collect()
    }

    pub(super) fn unified(&self, value: Evaluated, shared: &Type) -> Result<Evaluated, NoValue> {
        if Type::of(&value) == *shared || value.has_instances() {
            Ok(value)
        } else {
            self.convert(&value, shared)
        }
    }

    /// As a string, which it must convert to.
    pub(super) fn text_of(&self, value: &Evaluated) -> Result<Rc<str>, NoValue> {
        match self.convert(value, &Type::String)?.data {
            Data::String(text) => Ok(text),
            Data::Missing(why) => Err(why),
            _ => Err(NoValue::error("a string is needed, and the value is null")),
        }
    }

    pub(super) fn truth_of(&self, value: &Evaluated) -> Result<bool, NoValue> {
        match self.convert(value, &Type::Bool)?.data {
            Data::Bool(flag) => Ok(flag),
            Data::Missing(why) => Err(why),
            _ => Err(NoValue::error("a condition is null")),
        }
    }

    pub(super) fn number_of(&self, value: &Evaluated) -> Result<Number, NoValue> {
        match self.convert(value, &Type::Number)?.data {
            Data::Number(number) => Ok(number),
            Data::Missing(why) => Err(why),
            _ => Err(NoValue::error("a number is needed, and the value is null")),
        }
    }
}

pub(super) fn element_type(parts: &[Evaluated], declared: &Type) -> Type {
    let found = || parts.iter().map(Type::of).find(|of_type| *of_type != Type::Any);
    declared.has_any().then(found).flatten().unwrap_or_else(|| declared.clone())
}

/// The elements are known, and of one type.
pub(super) fn set(element: Type, elements: Vec<Evaluated>) -> Data {
    let mut keyed: Vec<(String, Evaluated)> = elements.into_iter().map(|it| (sort_key(&it), it)).collect();
    keyed.sort_by(|(key, one), (other_key, other)| match (&one.data, &other.data) {
        (Data::String(one), Data::String(other)) => one.cmp(other),
        (Data::Number(one), Data::Number(other)) => one.cmp(other),
        (Data::Null(_), Data::Null(_)) => Ordering::Equal,
        _ => key.cmp(other_key),
    });
    keyed.dedup_by(|next, kept| next.0 == kept.0);
    Data::list(ListKind::Set(element), keyed.into_iter().map(|(_, element)| element).collect())
}

/// Equal for equal values of one type. Terraform orders the objects of a set by a text of this form.
pub(super) fn sort_key(value: &Evaluated) -> String {
    fn write(value: &Evaluated, key: &mut String) {
        let brackets = match &value.data {
            Data::List(list) if matches!(list.kind, ListKind::Tuple) => ['<', '>'],
            Data::List(_) => ['[', ']'],
            Data::Object(object) if matches!(object.kind, ObjectKind::Map(_)) => ['{', '}'],
            Data::Object(_) => ['<', '>'],
            Data::String(text) => return write!(key, "{text:?}").unwrap_or_default(),
            Data::Number(number) => return write!(key, "{number}").unwrap_or_default(),
            Data::Bool(flag) => return key.push(if *flag { 'T' } else { 'F' }),
            _ => return key.push('~'),
        };
        key.push(brackets[0]);
        for (at, part) in value.parts().enumerate() {
            if brackets[0] == '{' {
                let _ = write!(key, "{:?}:", value.members()[at].name);
            }
            write(part, key);
            key.push(';');
        }
        key.push(brackets[1]);
    }
    let mut key = String::new();
    write(value, &mut key);
    key
}

/// Terraform's `==`, for which a list is never a tuple and `1` is never `"1"`.
pub(super) fn equal(one: &Evaluated, other: &Evaluated) -> Result<bool, NoValue> {
    let is_same_kind = match (&one.data, &other.data) {
        (Data::Missing(_), _) | (_, Data::Missing(_)) => {
            return NoValue::worst(one.missing().into_iter().chain(other.missing()))
                .cloned()
                .map_or(Ok(false), Err);
        }
        (Data::Null(_), _) | (_, Data::Null(_)) => return Ok(one.is_null() && other.is_null()),
        (Data::Bool(one), Data::Bool(other)) => return Ok(one == other),
        (Data::Number(one), Data::Number(other)) => return Ok(one == other),
        (Data::String(one), Data::String(other)) => return Ok(one == other),
        (Data::List(a), Data::List(b)) => match (&a.kind, &b.kind) {
            (ListKind::Provider, ListKind::Provider) | (ListKind::Tuple, ListKind::Tuple) => Some(true),
            (ListKind::Provider, _) | (_, ListKind::Provider) => None,
            _ => Some(Type::of(one) == Type::of(other)),
        },
        (Data::Object(a), Data::Object(b)) => match (&a.kind, &b.kind) {
            (ObjectKind::Provider, ObjectKind::Provider) | (ObjectKind::Object, ObjectKind::Object) => {
                Some(true)
            }
            (ObjectKind::Provider | ObjectKind::Block, _) | (_, ObjectKind::Provider | ObjectKind::Block) => {
                None
            }
            _ => Some(Type::of(one) == Type::of(other)),
        },
        _ => return Ok(false),
    };
    let names =
        |value: &Evaluated| value.members().iter().map(|member| member.name.clone()).collect::<Vec<_>>();
    if is_same_kind == Some(false)
        || one.elements().len() != other.elements().len()
        || names(one) != names(other)
    {
        return Ok(false);
    }
    for (one, other) in one.parts().zip(other.parts()) {
        if !equal(one, other)? {
            return Ok(false);
        }
    }
    is_same_kind
        .ok_or_else(|| NoValue::unresolved("a comparison depends on a type that only the provider knows"))
}
