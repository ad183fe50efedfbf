//! Functions on lists and maps.

use std::collections::BTreeMap;
use std::rc::Rc;

use unicode_segmentation::UnicodeSegmentation;

use super::{Call, Outcome, invalid, string_list};
use crate::eval::convert::{element_type, equal, sort_key};
use crate::eval::number::Number;
use crate::eval::origin::Choice;
use crate::eval::types::{Type, unify};
use crate::eval::value::{Data, Evaluated, ListKind, Member, NoValue, ObjectKind};
use crate::model::Set;

fn kind_of(list: &Evaluated) -> &ListKind {
    if let Data::List(list) = &list.data { &list.kind } else { &ListKind::Tuple }
}

fn list_of(elements: Vec<Evaluated>, declared: &Type) -> Data {
    Data::list(ListKind::List(element_type(&elements, declared)), elements)
}

/// A tuple stays one, and anything else becomes a list.
fn like(original: &Evaluated, elements: Vec<Evaluated>) -> Data {
    match kind_of(original) {
        ListKind::Tuple => Data::list(ListKind::Tuple, elements),
        ListKind::List(element) | ListKind::Set(element) => list_of(elements, element),
        ListKind::Provider => list_of(elements, &Type::Any),
    }
}

/// The elements of an argument, converted to one type.
pub(super) fn uniform(call: &Call, position: usize) -> Result<Vec<Evaluated>, NoValue> {
    if !matches!(call.arguments[position].data, Data::List(_)) {
        return invalid("an argument is no list");
    }
    call.evaluator.alike(call.elements(position), &Type::Any)
}

fn declared(list: &Evaluated) -> Type {
    match kind_of(list) {
        ListKind::List(element) | ListKind::Set(element) => element.clone(),
        _ => Type::Any,
    }
}

/// `anytrue`, and with `false` the opposite of `alltrue`.
pub fn any_is(call: &Call, decisive: bool) -> Outcome {
    let truth =
        |element: &Evaluated| if element.is_null() { Ok(false) } else { call.evaluator.truth_of(element) };
    let truths: Vec<_> = call.arguments[0].elements().iter().map(truth).collect();
    match NoValue::worst(truths.iter().filter_map(|truth| truth.as_ref().err())) {
        _ if truths.iter().flatten().any(|flag| *flag == decisive) => Ok(Data::Bool(decisive)),
        Some(why) => Err(why.clone()),
        None => Ok(Data::Bool(!decisive)),
    }
}

pub fn chunklist(call: &Call) -> Outcome {
    let (elements, Ok(size)) = (uniform(call, 0)?, usize::try_from(call.integer(1)?)) else {
        return invalid("the size is negative");
    };
    let size = if size == 0 { elements.len().max(1) } else { size };
    Ok(list_of(
        elements.chunks(size).map(|chunk| list_of(chunk.to_vec(), &Type::Any).inherited()).collect(),
        &Type::Any,
    ))
}

pub fn compact(call: &Call) -> Outcome {
    Ok(list_of(
        call.elements(0).into_iter().filter(|it| it.as_str().is_some_and(|text| !text.is_empty())).collect(),
        &Type::String,
    ))
}

pub fn concat(call: &Call) -> Outcome {
    let kinds = || call.arguments.iter().map(kind_of);
    if kinds().any(|kind| matches!(kind, ListKind::Set(_))) {
        return invalid("an argument is a set");
    }
    let elements = (0..call.arguments.len()).flat_map(|position| call.elements(position));
    let are_lists = !kinds().any(|kind| matches!(kind, ListKind::Tuple));
    match are_lists.then(|| unify(call.arguments.iter().map(Type::of).collect())).flatten() {
        Some(Type::List(shared)) => Ok(list_of(
            elements.map(|it| call.evaluator.unified(it, &shared)).collect::<Result<_, _>>()?,
            &shared,
        )),
        _ => Ok(Data::list(ListKind::Tuple, elements.collect())),
    }
}

fn position_of(call: &Call) -> Result<Option<usize>, NoValue> {
    for (position, element) in call.arguments[0].elements().iter().enumerate() {
        if equal(&call.evaluator.force(element.clone()), &call.arguments[1])? {
            return Ok(Some(position));
        }
    }
    Ok(None)
}

pub fn contains(call: &Call) -> Outcome {
    if call.arguments[1].is_null() {
        invalid("the value is null")
    } else {
        Ok(Data::Bool(position_of(call)?.is_some()))
    }
}

pub fn index(call: &Call) -> Outcome {
    match position_of(call)?.filter(|_| !matches!(kind_of(&call.arguments[0]), ListKind::Set(_))) {
        Some(position) => Ok(Data::Number(Number::whole(position))),
        None => invalid("the list lacks the value"),
    }
}

pub fn distinct(call: &Call) -> Outcome {
    let (mut elements, mut seen) = (uniform(call, 0)?, Set::default());
    elements.retain(|element| seen.insert(sort_key(element)));
    Ok(list_of(elements, &declared(&call.arguments[0])))
}

pub fn flatten(call: &Call) -> Outcome {
    let (mut flat, mut pending) = (Vec::new(), vec![call.arguments[0].clone()]);
    while let Some(next) = pending.pop() {
        call.afford(1)?;
        match &next.data {
            Data::List(_) => pending.extend(call.evaluator.elements_of(&next).into_iter().rev()),
            // It may turn out to be a list.
            Data::Missing(why) => return Err(why.clone()),
            Data::Null(Type::List(_) | Type::Set(_) | Type::Tuple(_)) => {
                return invalid("a list inside it is null");
            }
            _ => flat.push(next),
        }
    }
    Ok(Data::list(ListKind::Tuple, flat))
}

fn like_map(call: &Call, elements: Vec<Evaluated>, of_map: impl Fn(&Type) -> Type) -> Data {
    let kind = match &call.arguments[0].data {
        Data::Object(object) if let ObjectKind::Map(element) = &object.kind => {
            ListKind::List(of_map(element))
        }
        _ => ListKind::Tuple,
    };
    Data::list(kind, elements)
}

pub fn keys(call: &Call) -> Outcome {
    let map = &call.arguments[0];
    Ok(like_map(
        call,
        map.members().iter().map(|member| call.evaluator.key_of(map, member)).collect(),
        |_| Type::String,
    ))
}

pub fn values(call: &Call) -> Outcome {
    Ok(like_map(
        call,
        call.evaluator.members_of(&call.arguments[0]).into_iter().map(|member| member.value).collect(),
        Type::clone,
    ))
}

pub fn length(call: &Call) -> Outcome {
    Ok(Data::Number(Number::whole(match &call.arguments[0].data {
        Data::String(text) => text.graphemes(true).count(),
        Data::List(list) => list.elements.len(),
        Data::Object(object) => object.members.len(),
        _ => return invalid("the argument is no string or collection"),
    })))
}

pub fn matchkeys(call: &Call) -> Outcome {
    let (values, keys) = (uniform(call, 0)?, uniform(call, 1)?);
    if values.len() != keys.len() {
        return invalid("the lists differ in length");
    }
    let mut keys = call.evaluator.alike([keys, uniform(call, 2)?].concat(), &Type::Any)?;
    let wanted: Set<String> = keys.split_off(values.len()).iter().map(sort_key).collect();
    let matching = values.into_iter().zip(keys).filter(|(_, key)| wanted.contains(&sort_key(key)));
    Ok(list_of(
        matching.map(|(value, key)| call.evaluator.chosen(Choice::Key(key), value)).collect(),
        &declared(&call.arguments[0]),
    ))
}

pub fn merge(call: &Call) -> Outcome {
    let maps: Vec<&Evaluated> = call.arguments.iter().filter(|argument| !argument.is_null()).collect();
    if !maps.iter().all(|map| matches!(map.data, Data::Object(_))) {
        return invalid("an argument is no map");
    }
    let is_map = |map: &Evaluated| matches!(&map.data, Data::Object(object) if matches!(object.kind, ObjectKind::Map(_)));
    let kind = match maps.first().filter(|first| is_map(first)).map(|first| Type::of(first)) {
        Some(Type::Map(element))
            if call.arguments.iter().all(|it| Type::of(it) == Type::Map(element.clone())) =>
        {
            ObjectKind::Map((*element).clone())
        }
        _ => ObjectKind::Object,
    };
    Ok(Data::object(kind, maps.iter().flat_map(|map| call.evaluator.members_of(map)).collect()))
}

pub fn reverse(call: &Call) -> Outcome {
    Ok(like(&call.arguments[0], call.elements(0).into_iter().rev().collect()))
}

pub fn slice(call: &Call) -> Outcome {
    let (list, elements) = (&call.arguments[0], call.elements(0));
    let range = usize::try_from(call.integer(1)?).ok().zip(usize::try_from(call.integer(2)?).ok());
    match range
        .and_then(|(start, end)| elements.get(start..end))
        .filter(|_| !matches!(kind_of(list), ListKind::Set(_)))
    {
        Some(part) => Ok(like(list, part.to_vec())),
        None => invalid("the range is not inside the list"),
    }
}

pub fn sort(call: &Call) -> Outcome {
    let mut elements = call.elements(0);
    elements.sort_by(|one, other| one.as_str().cmp(&other.as_str()));
    if elements.iter().any(Evaluated::is_null) {
        invalid("an element is null")
    } else {
        Ok(list_of(elements, &Type::String))
    }
}

pub fn transpose(call: &Call) -> Outcome {
    let strings = Type::List(Rc::new(Type::String));
    let map = call.evaluator.convert(&call.arguments[0], &Type::Map(Rc::new(strings.clone())))?;
    let mut turned: BTreeMap<Rc<str>, Vec<Rc<str>>> = BTreeMap::new();
    for member in map.members() {
        for element in member.value.elements() {
            turned.entry(call.evaluator.text_of(element)?).or_default().push(member.name.clone());
        }
    }
    let members = turned.into_iter().map(|(name, keys)| Member::new(&name, string_list(keys).inherited()));
    Ok(Data::object(ObjectKind::Map(strings), members.collect()))
}

pub fn zipmap(call: &Call) -> Outcome {
    let (keys, values) = (call.elements(0), call.elements(1));
    if keys.len() != values.len() {
        return invalid("the lists differ in length");
    }
    let kind = match kind_of(&call.arguments[1]) {
        ListKind::Tuple => ObjectKind::Object,
        _ => ObjectKind::Map(element_type(&values, &declared(&call.arguments[1]))),
    };
    match call.evaluator.members_from(&keys.into_iter().zip(values).collect::<Vec<_>>()) {
        Ok((members, _)) => Ok(Data::object(kind, members)),
        Err(failed) => Ok(failed.data),
    }
}
