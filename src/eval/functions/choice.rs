//! Functions whose result is one of their arguments, or a part of one.

use std::rc::Rc;

use super::{Call, Outcome, invalid};
use crate::eval::Evaluator;
use crate::eval::origin::{Choice, Operation};
use crate::eval::types::{Type, unify};
use crate::eval::value::{Data, Evaluated, Gap, ListKind, Marks, Member, NoValue, ObjectKind};

type Picked = Result<Evaluated, NoValue>;

/// The first argument that is `wanted`, as the fallback of those before it.
fn first(call: &Call, wanted: impl Fn(&Evaluated) -> bool, otherwise: &str) -> Picked {
    let at = call.arguments.iter().position(wanted).ok_or_else(|| NoValue::error(otherwise))?;
    let value = call.arguments[at].clone();
    Ok(if at == 0 {
        value
    } else {
        call.evaluator.chosen(Choice::Fallback(call.arguments[..at].to_vec()), value)
    })
}

/// `try`. Terraform waits for apply where any part of the value does.
pub fn first_that_works(call: &Call) -> Picked {
    let value = first(call, |argument| argument.error().is_none(), "every argument fails")?;
    Ok(match value.gap().filter(|why| why.gap == Gap::Unknown && value.missing().is_none()) {
        Some(why) => call.evaluator.lost_in(&value, why),
        None => value,
    })
}

pub fn can(call: &Call) -> Outcome {
    let argument = &call.arguments[0];
    match argument.gap() {
        Some(why) if why.gap == Gap::Error => Ok(Data::Bool(false)),
        Some(why) if why.gap == Gap::Unknown || argument.missing().is_some() => Err(why.clone()),
        _ => Ok(Data::Bool(true)),
    }
}

pub fn coalesce(call: &Call) -> Picked {
    let types: Vec<Type> = call.arguments.iter().map(Type::of).collect();
    let is_scalar = types.iter().any(Type::is_primitive);
    let value = first(
        call,
        |argument| !argument.is_null() && argument.as_str() != Some(""),
        "every argument is null or empty",
    )?;
    match unify(types) {
        Some(shared) => call.evaluator.unified(value, &shared),
        None if is_scalar => invalid("the arguments are of different types"),
        None => Ok(value),
    }
}

pub fn coalescelist(call: &Call) -> Picked {
    first(
        call,
        |argument| argument.missing().is_some() || !argument.elements().is_empty(),
        "every list is empty",
    )
}

pub fn element(call: &Call) -> Picked {
    let (list, length) = (&call.arguments[0], call.arguments[0].elements().len());
    if length == 0 {
        return invalid("the list is empty");
    }
    let index = call.integer(1)?.rem_euclid(length as i64) as usize;
    Ok(call.evaluator.chosen(Choice::Key(call.arguments[1].clone()), call.evaluator.element(list, index)))
}

pub fn lookup(call: &Call) -> Picked {
    let (evaluator, map) = (call.evaluator, &call.arguments[0]);
    if call.arguments.len() > 3
        || !matches!(map.data, Data::Object(_) | Data::Resource(_) | Data::Module(_) | Data::Missing(_))
    {
        return invalid("it needs a map, a key and a default");
    }
    let found = evaluator.index(map, call.arguments[1].clone());
    match (call.arguments.get(2).filter(|_| found.error().is_some()), &map.data) {
        (Some(default), Data::Object(object)) if let ObjectKind::Map(element) = &object.kind => {
            Ok(evaluator.chosen(Choice::Fallback(vec![found]), evaluator.convert(default, element)?))
        }
        (Some(default), _) => Ok(evaluator.chosen(Choice::Fallback(vec![found]), default.clone())),
        // Terraform waits for all of a map, even where the key's own value is known.
        (None, _) => Ok(map
            .gap()
            .filter(|why| why.gap == Gap::Unknown && found.gap().is_none())
            .map_or(found, |why| evaluator.lost_in(map, why))),
    }
}

pub fn one(call: &Call) -> Picked {
    let list = &call.arguments[0];
    match list.elements() {
        [] => Ok(call.evaluator.part(list, None, &Evaluator::null())),
        [_] => Ok(call.elements(0).remove(0)),
        _ => invalid("the list has more than one element"),
    }
}

fn converted(call: &Call, to: Type) -> Picked {
    call.evaluator.convert(&call.arguments[0], &to)
}

pub fn tobool(call: &Call) -> Picked {
    converted(call, Type::Bool)
}

pub fn tonumber(call: &Call) -> Picked {
    converted(call, Type::Number)
}

pub fn tostring(call: &Call) -> Picked {
    converted(call, Type::String)
}

pub fn tolist(call: &Call) -> Picked {
    converted(call, Type::List(Rc::new(Type::Any)))
}

pub fn tomap(call: &Call) -> Picked {
    converted(call, Type::Map(Rc::new(Type::Any)))
}

pub fn sensitive(call: &Call) -> Picked {
    Ok(call.arguments[0].clone().marked(Marks::SENSITIVE))
}

/// A credential's own text stays masked.
pub fn nonsensitive(call: &Call) -> Picked {
    // Terraform marks the result of most functions as a whole, so it takes the mark off all of that.
    fn revealed(value: &Evaluated, is_top: bool) -> Evaluated {
        let lifts = is_top || value.marks.has(Marks::SENSITIVE);
        let data = match &value.data {
            Data::List(list) if !matches!(list.kind, ListKind::Tuple) && is_top => {
                Data::list(list.kind.clone(), list.elements.iter().map(|it| revealed(it, false)).collect())
            }
            Data::Object(object) if is_top && value.marks.has(Marks::SENSITIVE) => Data::object(
                object.kind.clone(),
                object
                    .members
                    .iter()
                    .map(|it| Member { value: revealed(&it.value, false), ..it.clone() })
                    .collect(),
            ),
            other => other.clone(),
        };
        Evaluated {
            data,
            origin: value.origin,
            marks: if lifts { value.marks.without(Marks::SENSITIVE | Marks::DIGEST) } else { value.marks },
        }
    }
    Ok(revealed(&call.arguments[0], true))
}

pub fn issensitive(call: &Call) -> Picked {
    let argument = &call.arguments[0];
    let is_marked = argument.marks.has(Marks::SENSITIVE);
    let data = argument
        .missing()
        .filter(|_| !is_marked)
        .map_or(Data::Bool(is_marked), |why| Data::Missing(why.clone()));
    let answer = call.evaluator.computed(None, Operation::Other, vec![argument.clone()], data);
    Ok(Evaluated { marks: Marks::default(), ..answer })
}

pub fn ephemeralasnull(call: &Call) -> Picked {
    match call.arguments[0].all_marks().has(Marks::SENSITIVE) {
        true => Err(NoValue::unresolved("tfsleuth does not tell an ephemeral value from a sensitive one")),
        false => Ok(call.arguments[0].clone()),
    }
}
