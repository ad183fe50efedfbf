//! Gives each difference the places where its value is written, and the way from there to the argument.

use super::Context;
use crate::eval::provenance::{Link, LinkKind, Provenance};
use crate::eval::solve::{Rewrite, Wish};
use crate::eval::{Evaluated, Evaluator};
use crate::model::files::Span;
use crate::model::finding::{Comparison, Effect, View, Waypoint};
use crate::model::{Action, Address, AttrPath, Finding, Step, Value};

const MOST_SOURCES: usize = 8;

pub fn locate(context: &Context, findings: &mut [Finding]) {
    for finding in findings {
        let Some(address) = &finding.address else { continue };
        let is_forcing = finding.action == Some(Action::Replace) && !finding.cause.is_run_fault();
        for comparison in finding.comparisons.iter_mut().filter(|_| !finding.cause.is_run_fault()) {
            comparison.effect = comparison.effect.or((is_forcing
                && comparison
                    .view(View::EarlierState)
                    .is_none_or(|_| comparison.view(View::Plan).is_some()))
            .then_some(Effect::Replace));
            let Some(evaluator) = &context.evaluators.sources else { continue };
            locate_one(context, evaluator, address, comparison);
        }
    }
}

/// What the configuration would have to come to for an object that has `real` where it asks for `asked`,
/// and at which path: an element that comes or goes is a wish for its collection.
pub fn wish_for(path: &AttrPath, real: &Value, asked: &Value) -> (AttrPath, Wish) {
    let collection = || path.prefix(path.len() - 1);
    match path.steps().last() {
        Some(Step::Index(_)) if asked.is_null() && !real.is_null() => {
            (collection(), Wish::Gain(real.clone()))
        }
        Some(Step::Index(_)) if real.is_null() && !asked.is_null() => {
            (collection(), Wish::Lose(asked.clone()))
        }
        _ if crate::compare::is_reordered(real, asked) => (path.clone(), Wish::Order(real.clone())),
        _ => (path.clone(), Wish::Be(real.clone())),
    }
}

fn locate_one(context: &Context, evaluator: &Evaluator, address: &Address, comparison: &mut Comparison) {
    let first_of =
        |views: &[View]| views.iter().find_map(|view| comparison.view(*view)).unwrap_or(&Value::Null);
    let (real, asked) = (
        first_of(&[View::Api, View::State]),
        first_of(&[View::Plan, View::Configuration, View::EarlierState]),
    );
    let (path, wish) = wish_for(&comparison.path, real, asked);
    let Some(value) = evaluator.argument(address, &path, context.workspace.planned(address)) else { return };
    let provenance = evaluator.provenance(&value);
    let answer = evaluator.solve(&value, &wish);
    // The line that gains or loses an entry is the first of its collection.
    let shown = |rewrite: &Rewrite| match rewrite {
        Rewrite::Drop(within, _, entry) if matches!(wish, Wish::Lose(_)) => {
            vec![entry.clone(), within.clone()]
        }
        other => vec![other.span().clone()],
    };
    let mut sources: Vec<Span> = match value.gap().filter(|_| *asked == Value::Unknown) {
        // No constant is to blame for a value that is known only after apply.
        Some(_) => provenance
            .links
            .iter()
            .rev()
            .filter(|link| {
                link.way.is_in_gap && !link.way.is_beyond_read && !matches!(link.kind, LinkKind::Read(_))
            })
            .filter_map(|link| link.span.clone())
            .take(1)
            .collect(),
        None => answer.solutions.iter().flatten().flat_map(shown).collect(),
    };
    if sources.is_empty() {
        sources.extend(provenance.constants().chain(provenance.absences()).cloned());
        sources.sort_by_key(|span| evaluator.distance(span));
    }
    let is_own = |span: &Span| !evaluator.config.files[span.file].is_installed;
    // No line of the user's would do for a value that an installed module takes from no variable.
    let is_variable =
        |link: &Link| matches!(&link.kind, LinkKind::Named { name, .. } if name.contains("var."));
    if sources.iter().any(is_own) || provenance.links.iter().any(is_variable) {
        sources.retain(is_own);
    }
    // A value from `-var` or an unread variable file is in no file, so the line where it comes in stands for it.
    let given =
        provenance.links.iter().position(|link| matches!(link.kind, LinkKind::Given(_)) && !link.way.chooses);
    if let Some(given) = given.filter(|_| sources.is_empty()) {
        sources.extend(provenance.ancestry(given).filter_map(|link| link.span.clone()).find(is_own));
    }
    if sources.is_empty() {
        sources.extend(nearest_own_line(evaluator, address, &provenance));
    }
    let mut lines = crate::model::Set::default();
    sources.retain(|span| {
        lines.insert((span.file, evaluator.config.files[span.file].line_at(span.range.start).0))
    });
    sources.truncate(MOST_SOURCES);
    let exact = evaluator.provenance_with_every_way(&value).unwrap_or(provenance);
    comparison.sources = sources
        .into_iter()
        .map(|span| crate::model::finding::Source { way: way(&exact, &span), span })
        .collect();
    comparison.is_secret |= is_secret(&value, &wish);
}

/// One secret member of a map does not make the others' difference a secret.
fn is_secret(value: &Evaluated, wish: &Wish) -> bool {
    value.is_secret()
        && matches!(wish, Wish::Be(real) if !matches!(real, Value::List(_) | Value::Object(_)) || value.partial().scalar_text().is_some())
}

/// The last line of the user's own that the value passes, or else the module call or the resource.
fn nearest_own_line(evaluator: &Evaluator, address: &Address, provenance: &Provenance) -> Option<Span> {
    let named = provenance
        .links
        .iter()
        .filter(|link| matches!(link.kind, LinkKind::Named { .. }) && !link.way.is_beyond_read);
    let mut own = named
        .filter_map(|link| link.span.as_ref())
        .filter(|span| !evaluator.config.files[span.file].is_installed);
    own.next().or_else(|| evaluator.config.own_header(address)).cloned()
}

/// The named values between `source` and the argument, the argument last.
fn way(provenance: &Provenance, source: &Span) -> Vec<Waypoint> {
    let is_at_source = |position: &usize| {
        provenance.links[*position].span.as_ref().is_some_and(|span| source.contains(span))
    };
    let Some(start) = (0..provenance.links.len()).find(is_at_source) else { return Vec::new() };
    let waypoint = |link: &Link| match &link.kind {
        LinkKind::Named { name, .. } if !matches!(name.as_str(), "for_each" | "count") => {
            Some(Waypoint { name: name.clone(), span: link.span.clone() })
        }
        LinkKind::Read(read) => Some(Waypoint { name: read.address.to_string(), span: link.span.clone() }),
        _ => None,
    };
    let mut way: Vec<Waypoint> = provenance.ancestry(start).filter_map(waypoint).collect();
    // The arguments of the blocks around it are in the path already.
    let last = way.len().saturating_sub(1);
    way = way
        .into_iter()
        .enumerate()
        .filter(|(at, step)| *at == last || step.name.contains('.'))
        .map(|(_, step)| step)
        .collect();
    way.dedup_by(|next, kept| next.name == kept.name && next.span == kept.span);
    way
}
