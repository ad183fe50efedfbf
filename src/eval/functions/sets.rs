//! Functions on sets.

use super::collections::uniform;
use super::{Call, Outcome};
use crate::eval::convert::{element_type, set, sort_key};
use crate::eval::types::{Type, unify};
use crate::eval::value::{Data, Evaluated, ListKind, NoValue};
use crate::model::Set;

/// The elements of each argument, all of one type, and that type.
fn alike(call: &Call) -> Result<(Vec<Vec<Evaluated>>, Type), NoValue> {
    let all: Vec<Vec<Evaluated>> =
        (0..call.arguments.len()).map(|position| uniform(call, position)).collect::<Result<_, _>>()?;
    let declared = call.arguments.iter().map(|argument| match Type::of(argument) {
        Type::List(element) | Type::Set(element) => (*element).clone(),
        _ => Type::Any,
    });
    let types = declared.chain(all.iter().map(|elements| element_type(elements, &Type::Any)));
    let shared = unify(types.collect()).ok_or_else(|| NoValue::error("the sets are of different types"))?;
    let convert = |elements: Vec<Evaluated>| {
        elements.into_iter().map(|it| call.evaluator.unified(it, &shared)).collect()
    };
    Ok((all.into_iter().map(convert).collect::<Result<_, _>>()?, shared))
}

pub fn toset(call: &Call) -> Outcome {
    if call.arguments[0].is_null() { Ok(Data::Null(Type::Set(Type::Any.into()))) } else { union(call) }
}

pub fn union(call: &Call) -> Outcome {
    alike(call).map(|(all, element)| set(element, all.concat()))
}

/// The elements of the first set that are, or are not, in each of the others.
fn filtered(call: &Call, is_wanted_there: bool) -> Outcome {
    let (mut all, element) = alike(call)?;
    let mut kept = all.remove(0);
    for other in all {
        let keys: Set<String> = other.iter().map(sort_key).collect();
        kept.retain(|element| keys.contains(&sort_key(element)) == is_wanted_there);
    }
    Ok(set(element, kept))
}

pub fn intersection(call: &Call) -> Outcome {
    filtered(call, true)
}

pub fn subtract(call: &Call) -> Outcome {
    filtered(call, false)
}

pub fn product(call: &Call) -> Outcome {
    let mut rows: Vec<Vec<Evaluated>> = vec![Vec::new()];
    for position in 0..call.arguments.len() {
        let elements = uniform(call, position)?;
        call.afford(rows.len().saturating_mul(elements.len()).saturating_mul(position + 1))?;
        rows = rows
            .iter()
            .flat_map(|row| elements.iter().map(move |last| [&row[..], std::slice::from_ref(last)].concat()))
            .collect();
    }
    let rows: Vec<Evaluated> =
        rows.into_iter().map(|row| Data::list(ListKind::Tuple, row).inherited()).collect();
    let element = element_type(&rows, &Type::Any);
    if !call.arguments.iter().any(|argument| matches!(Type::of(argument), Type::Set(_))) {
        return Ok(Data::list(ListKind::List(element), rows));
    }
    let rows: Vec<Evaluated> = rows.into_iter().map(|row| call.evaluator.force(row)).collect();
    NoValue::worst(rows.iter().filter_map(Evaluated::gap))
        .cloned()
        .map_or_else(|| Ok(set(element, rows)), Err)
}
