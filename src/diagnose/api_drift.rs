//! A state against what the API said, where no plan has done that comparison.

use super::words::listed;
use super::{Context, Focus};
use crate::join::api::{Difference, Refusal};
use crate::knowledge::FactKind;
use crate::model::finding::{Comparison, View};
use crate::model::transcript::Operation;
use crate::model::{Address, Cause, Confidence, Evidence, Finding, Object, Remedy, RemedyKind, Severity};

pub fn find(context: &Context) -> Vec<Finding> {
    let (None, Some(state)) = (&context.workspace.plan, context.workspace.states.last()) else {
        return Vec::new();
    };
    let is_current = |object: &&Object| object.address.is_managed() && object.deposed.is_none();
    let objects =
        state.objects.iter().filter(is_current).filter(|object| !was_written(context, &object.address));
    let findings = objects.filter_map(|object| match context.api.gone(&object.address) {
        Some(refusal) => Some(deleted(context, &object.address, refusal)),
        None => changed(context, &object.address),
    });
    findings.collect()
}

/// Terraform itself changed the object during a run among the inputs, and nothing says whether
/// the state is from before that or after.
fn was_written(context: &Context, address: &Address) -> bool {
    let writes = |operation| matches!(operation, Operation::Create | Operation::Update | Operation::Delete);
    context.workspace.events(address).any(|event| writes(event.operation))
}

fn deleted(context: &Context, address: &Address, refusal: &Refusal) -> Finding {
    let advice =
        "find out who deleted it; the next apply creates it again, empty, unless it leaves the configuration";
    Finding {
        severity: if context.holds_data(address) { Severity::Error } else { Severity::Warning },
        headline: Some("was deleted outside Terraform".into()),
        evidence: vec![Evidence::new(refusal.place, refusal.text.clone())],
        remedies: vec![Remedy::new(RemedyKind::Advice, advice)],
        ..Finding::new(
            Some(address),
            Cause::OutsideDelete,
            "the state has it, and the API says that it does not exist",
        )
    }
}

fn changed(context: &Context, address: &Address) -> Option<Finding> {
    let mut differences = context.api.differences(address);
    differences.retain(|difference| is_setting(context, address, difference));
    let first = differences.first()?;
    let paths: Vec<_> = differences.iter().map(|difference| difference.path.clone()).collect();
    let compare = |it: &Difference| Comparison {
        path: it.path.clone(),
        views: vec![(View::State, it.state.clone()), (View::Api, it.api.clone())],
    };
    let values = differences.iter().map(|it| (it.path.clone(), it.api.clone())).collect();
    Some(Finding {
        severity: if context.focus == Focus::Drift { Severity::Warning } else { Severity::Note },
        confidence: if first.mapped { Confidence::Likely } else { Confidence::Possible },
        headline: Some("was changed outside Terraform".into()),
        comparisons: differences.iter().map(compare).collect(),
        evidence: vec![Evidence::new(
            first.reading.place,
            format!("{} describes this object", first.reading.origin),
        )],
        remedies: vec![Remedy::new(
            RemedyKind::SetArguments(values),
            "to keep the change, set the real values",
        )],
        paths: paths.clone(),
        ..Finding::new(
            Some(address),
            Cause::OutsideChange,
            format!("the API and the state differ in {}", listed(&paths)),
        )
    })
}

/// Leaves out what only the provider sets, and what a pack says that it guesses or copies.
fn is_setting(context: &Context, address: &Address, difference: &Difference) -> bool {
    let path = &difference.path;
    let kinds = [FactKind::Mirror, FactKind::Counter, FactKind::Guessed, FactKind::Unreadable];
    !context.field(address, path).is_some_and(|field| field.is_read_only())
        && kinds.into_iter().all(|kind| context.fact(address, kind, path).is_none())
}
