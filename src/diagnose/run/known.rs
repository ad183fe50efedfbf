//! Errors that a pack recognises by themselves.

use super::errors::RunError;
use crate::diagnose::Context;
use crate::knowledge::failures::Failure;
use crate::model::finding::{Comparison, View};
use crate::model::{AttrPath, Finding, RemedyKind, Value};

/// An error that the pack has a headline for, whatever its general wording suggests.
pub fn outranking(context: &Context, error: &RunError) -> Option<Finding> {
    let known = error.subject.known_failure(context, &error.text, |known| known.headline.is_some())?;
    let mut finding = error.finding(known.cause, "");
    let mut remedy = error.subject.apply(context.workspace, known, &mut finding);
    let refused = refused_change(known, &error.text);
    finding.headline = known.headline.as_deref().map(|what| match (&refused, &error.subject.address) {
        (Some(_), Some(_)) => format!("failed: {what}"),
        _ => error.subject.headline(what),
    });
    if let Some(comparison) = refused {
        // The error names one argument, and others may have to change with it.
        remedy.kind = RemedyKind::EditConfig;
        finding.paths.push(comparison.path.clone());
        finding.comparisons.push(comparison);
    }
    finding.remedies.push(remedy);
    Some(finding)
}

/// An error that no general wording fits.
pub fn otherwise_unknown(context: &Context, error: &RunError) -> Option<Finding> {
    let known = error.subject.known_failure(context, &error.text, Failure::has_wording)?;
    let mut finding = error.finding(known.cause, "this is a known failure of the provider");
    let remedy = error.subject.apply(context.workspace, known, &mut finding);
    finding.remedies.push(remedy);
    Some(finding)
}

/// The argument and the two values that the groups of the pack's pattern pick out.
fn refused_change(known: &Failure, text: &str) -> Option<Comparison> {
    let groups = known.captures(text)?;
    let group = |name| Some(groups.name(name)?.as_str());
    let mut path = AttrPath::default();
    for step in group("block").into_iter().chain([group("argument")?]).flat_map(|flat| flat.split('.')) {
        path = step.parse().map_or_else(|_| path.child(step), |index| path.element(index));
    }
    let value = |text: &str| Value::from_json(text).unwrap_or_else(|_| Value::string(text));
    let views = [(View::State, "state"), (View::Plan, "plan")].into_iter();
    Some(Comparison::new(path, views.filter_map(|(view, name)| Some((view, value(group(name)?)))).collect()))
}
