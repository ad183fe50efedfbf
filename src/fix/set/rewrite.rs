//! The ways to give one site another value, from those that keep the most of what is written.

use std::collections::BTreeMap;

use super::trail::{Site, Spot};
use super::values::{RESPELLINGS, apply, call_of_one, object_of, origin_of, same, value_of};
use crate::fix::context::FixContext;
use crate::fix::text::syntax::{Item, Syntax, Written, indent, margin_at};
use crate::fix::text::{Container, Edit, align};
use crate::model::Value;
use crate::model::expr::{Expr, ExprKind};

/// Edits that lose no logic: a constant for a constant, a new order, a call taken off, another
/// attribute of the same object. `planned` is the value that the site has now.
pub fn exact<'w>(
    context: &FixContext<'w>,
    site: &Site<'w>,
    real: &Value,
    planned: &Value,
) -> Option<Vec<Edit>> {
    let expr = match &site.spot {
        Spot::Written(_, Some(entry)) if real.is_null() => return Some(vec![Edit::Remove(entry.clone())]),
        Spot::Written(expr, _) if site.frame.is_some() && expr.constant().is_none() => return None,
        Spot::Written(expr, _) => expr,
        Spot::Absent(..) | Spot::Text(_) => return constant(context, site, real),
    };
    elements(context, site, expr, real, planned)
        .or_else(|| expr.constant().and_then(|_| constant(context, site, real)))
        .or_else(|| without_call(context, site, expr, real))
        .or_else(|| other_attribute(context, site, expr, real))
}

pub fn constant(context: &FixContext, site: &Site, real: &Value) -> Option<Vec<Edit>> {
    put(context, site, site.syntax.value(real))
}

/// Wraps the expression in a function that gives each reader its real value: (now, real).
pub fn respelled(context: &FixContext, site: &Site, readers: &[(&Value, &Value)]) -> Option<Vec<Edit>> {
    let fits =
        |function: &&&str| readers.iter().all(|(now, real)| apply(function, now).as_ref() == Some(real));
    let function = RESPELLINGS.iter().find(fits)?;
    put(context, site, site.syntax.expression(&format!("{function}({})", as_native(context, site)?)))
}

/// Gives some instances a value of their own, and leaves the others what they have.
pub fn by_key(context: &FixContext, site: &Site, values: BTreeMap<String, Value>) -> Option<Vec<Edit>> {
    let key = if site.scope.meta?.count.is_some() { "count.index" } else { "each.key" };
    let table = Syntax::Native.value(&Value::Object(values));
    let lookup = format!("lookup({}, {key}, {})", align(&table), as_native(context, site)?);
    put(context, site, site.syntax.expression(&lookup))
}

pub fn put(context: &FixContext, site: &Site, text: String) -> Option<Vec<Edit>> {
    Some(vec![match &site.spot {
        Spot::Absent(into, name) => {
            Edit::Insert(into.clone(), Item::Argument(name.clone(), Written::Source(text)))
        }
        // A sign at the end would join the interpolation that follows.
        Spot::Text(expr) => Edit::Replace(
            expr.span.clone()?,
            text.strip_prefix('"')?.strip_suffix('"').filter(|it| !it.ends_with(['$', '%']))?.into(),
        ),
        Spot::Written(expr, _) => {
            let span = expr.span.clone()?;
            let margin = margin_at(&context.config.files[span.file].text, span.range.start);
            Edit::Replace(span, indent(&text, margin))
        }
    }])
}

/// What the site has now, as an operand on one line.
fn as_native(context: &FixContext, site: &Site) -> Option<String> {
    let Spot::Written(expr, _) = site.spot else { return Some("null".into()) };
    let source = context.config.source(expr.span.as_ref()?);
    let text = match (site.syntax, expr.constant()) {
        (Syntax::Native, _) if !source.contains('\n') => source.to_owned(),
        (Syntax::Native | Syntax::Json, Some(value)) => Syntax::Native.value(&value),
        (Syntax::Json, None) => {
            let template: String = serde_json::from_str(source).ok()?;
            match expr.kind {
                ExprKind::Template(_) => {
                    (!template.contains(['"', '\\'])).then(|| format!("\"{template}\""))?
                }
                _ => template.strip_prefix("${")?.strip_suffix('}')?.to_owned(),
            }
        }
        _ => return None,
    };
    (!text.contains('\n')).then_some(text)
}

/// Edits a list element by element, which keeps its layout, comments and references.
fn elements<'w>(
    context: &FixContext<'w>,
    site: &Site<'w>,
    list: &'w Expr,
    real: &Value,
    planned: &Value,
) -> Option<Vec<Edit>> {
    let (ExprKind::List(parts), Value::List(real)) = (&list.kind, real) else { return None };
    let into = Container::literal(context.config, list)?;
    let known: Vec<_> = parts.iter().map(|part| value_of(context, &site.scope, part)).collect();
    // With two elements known only by position, a second run could not tell that they have moved.
    (known.iter().filter(|value| value.is_none()).count() <= 1).then_some(())?;
    let value =
        |(index, known): (usize, Option<Value>)| known.or_else(|| planned.elements().get(index).cloned());
    let values: Vec<Value> = known.into_iter().enumerate().map(value).collect::<Option<_>>()?;
    let spans: Vec<_> = parts.iter().map(|part| part.span.clone()).collect::<Option<_>>()?;
    if real.len() > values.len() && values.iter().zip(real).all(|(now, real)| same(now, real)) {
        let element = |value| Item::Element(Written::Source(site.syntax.value(value)));
        return Some(
            real[values.len()..].iter().map(|value| Edit::Insert(into.clone(), element(value))).collect(),
        );
    }
    let (kept, gone): (Vec<usize>, Vec<usize>) =
        (0..values.len()).partition(|&at| real.contains(&values[at]));
    let one_a_line =
        site.syntax == Syntax::Native && context.config.source(into.span()).lines().count() > values.len();
    if one_a_line && !gone.is_empty() && kept.iter().map(|&at| &values[at]).eq(real) {
        return Some(gone.into_iter().map(|at| Edit::Remove(spans[at].clone())).collect());
    }
    let text_for = |at: usize| match values.iter().position(|now| same(now, &real[at])) {
        Some(from) => Some(context.config.source(&spans[from]).to_owned()),
        None => parts[at].constant().map(|_| site.syntax.value(&real[at])),
    };
    let differing = (0..values.len()).filter(|&at| !same(&values[at], &real[at]));
    let replace = |at: usize| Some(Edit::Replace(spans[at].clone(), text_for(at)?));
    (real.len() == values.len())
        .then(|| differing.map(replace).collect::<Option<Vec<_>>>())?
        .filter(|it| !it.is_empty())
}

/// `sort(x)` becomes `x` where that is the real value.
fn without_call<'w>(
    context: &FixContext<'w>,
    site: &Site<'w>,
    call: &'w Expr,
    real: &Value,
) -> Option<Vec<Edit>> {
    let (_, argument) = call_of_one(call)?;
    value_of(context, &site.scope, argument).filter(|value| same(value, real))?;
    let source = context.config.source(argument.span.as_ref()?);
    let text = if site.syntax == Syntax::Native { source.to_owned() } else { format!("\"${{{source}}}\"") };
    Some(vec![Edit::Replace(call.span.clone()?, text)])
}

/// A reference to one identifier of an object becomes one to its other.
fn other_attribute<'w>(
    context: &FixContext<'w>,
    site: &Site<'w>,
    expr: &'w Expr,
    real: &Value,
) -> Option<Vec<Edit>> {
    let origin = origin_of(context, &site.scope, expr).filter(|origin| origin.attribute.len() == 1)?;
    real.as_str().filter(|text| !text.is_empty())?;
    let (name, _) = object_of(context, &origin).members().find(|(_, value)| *value == real)?;
    let path = expr.reference()?;
    put(context, site, site.syntax.expression(&format!("{}.{name}", path.prefix(path.len() - 1))))
}
