//! The value of an expression, through the functions that only respell or reorder their argument.

use crate::diagnose::diff::compatible;
use crate::fix::context::FixContext;
use crate::join::evaluate::Evaluator;
use crate::join::trace::{Origin, Scope, Target, resolve};
use crate::model::expr::{Expr, ExprKind};
use crate::model::{Set, Value};

/// Functions that turn one spelling of a string into another.
pub const RESPELLINGS: [&str; 4] = ["lower", "upper", "chomp", "trimspace"];

pub fn value_of<'w>(context: &FixContext<'w>, scope: &Scope<'w>, expr: &'w Expr) -> Option<Value> {
    if let Some(value) = Evaluator::new(context.workspace, context.config).value(scope, expr) {
        return Some(value);
    }
    if let Some((function, argument)) = call_of_one(expr) {
        return apply(function, &value_of(context, scope, argument)?);
    }
    let origin = origin_of(context, scope, expr)?;
    object_of(context, &origin).get(&origin.attribute).filter(|value| !value.has_unknown()).cloned()
}

pub fn call_of_one(expr: &Expr) -> Option<(&str, &Expr)> {
    match &expr.kind {
        ExprKind::Call { name, arguments, .. } if arguments.len() == 1 => Some((name, &arguments[0])),
        _ => None,
    }
}

pub fn origin_of<'w>(context: &FixContext<'w>, scope: &Scope<'w>, expr: &Expr) -> Option<Origin> {
    match resolve(context.config, scope, expr.reference()?.steps()) {
        Target::Resource(origin) => Some(origin),
        _ => None,
    }
}

pub fn object_of<'w>(context: &FixContext<'w>, origin: &Origin) -> &'w Value {
    let read = context.workspace.data_source(&origin.address);
    read.map_or_else(|| context.after(&origin.address), |object| object.attributes.value())
}

pub fn apply(function: &str, argument: &Value) -> Option<Value> {
    Some(match (function, argument.clone()) {
        ("lower", Value::String(text)) => Value::String(text.to_lowercase()),
        ("upper", Value::String(text)) => Value::String(text.to_uppercase()),
        ("chomp", Value::String(text)) => Value::string(text.trim_end_matches(['\r', '\n'])),
        ("trimspace", Value::String(text)) => Value::string(text.trim()),
        ("reverse", Value::List(list)) => Value::List(list.into_iter().rev().collect()),
        ("sort", Value::List(mut list)) => {
            list.sort_by(|one, other| one.scalar_text().cmp(&other.scalar_text()));
            Value::List(list)
        }
        ("distinct", Value::List(mut list)) => {
            let mut seen = Set::default();
            list.retain(|element| seen.insert(element.clone()));
            Value::List(list)
        }
        _ => return None,
    })
}

/// Whether a written value can be what Terraform shows as `planned`, after converting its type
/// and filling in what was left out.
pub fn agrees(written: &Value, planned: &Value) -> bool {
    match (written, planned) {
        (Value::Null, _) | (_, Value::Unknown | Value::Withheld) => true,
        (Value::Object(_), Value::Object(_)) => {
            written.members().all(|(name, it)| agrees(it, planned.member(name).unwrap_or(&Value::Null)))
        }
        // It may be a set, which Terraform sorts.
        (Value::List(written), Value::List(planned)) => {
            written.iter().all(|element| planned.iter().any(|other| agrees(element, other)))
        }
        _ => compatible(written, planned),
    }
}

/// Equal, but for the spelling of a number or boolean as a string.
pub fn same(one: &Value, other: &Value) -> bool {
    one.is_null() == other.is_null() && !other.has_unknown() && compatible(one, other)
}
