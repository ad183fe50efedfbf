//! `incomplete-plan`: planning stopped on an error, or left resources out.

use super::errors::quoted;
use crate::join::{Shortfall, Workspace};
use crate::model::plan::PlanForm;
use crate::model::{Cause, Confidence, Evidence, Finding, Remedy, RemedyKind, Set};
use crate::support::english::{agree, listed};

const MOST_ERRORS: usize = 3;

/// `faults` are the run's other findings, whose errors need no second quoting.
pub fn find(workspace: &Workspace, faults: &[Finding]) -> Option<Finding> {
    let shortfall = workspace.shortfall()?;
    let deferred: Vec<_> = workspace.plan.iter().flat_map(|plan| &plan.deferred).collect();
    let terraform = workspace.command();
    let has_error_text = workspace.planning_errors().next().is_some();
    let (headline, why, advice) = match shortfall {
        Shortfall::Failed => (
            "planning failed, so this is not the whole plan",
            "Terraform stopped on an error, and a full plan may change or destroy more than this one shows",
            if has_error_text {
                "fix the error and plan again; do not judge the change by this plan".into()
            } else {
                format!(
                    "add all that `{terraform} plan` printed to the inputs, since only that holds the error; fix it and plan again"
                )
            },
        ),
        Shortfall::Unaccounted => (
            "the plan leaves out resources that the configuration declares",
            "it failed or was made with -target, and plans of this Terraform version do not record which",
            format!(
                "add what `{terraform} plan` printed to the inputs, or plan again without -target and check the exit code"
            ),
        ),
        Shortfall::Partial if !deferred.is_empty() => (
            "the plan defers some resources to a later run",
            "what happens to them is not known yet, and may be a destruction",
            "plan again after this apply, and review that plan too".into(),
        ),
        Shortfall::Partial => (
            "the plan covers only a part of the configuration",
            "it was made with -target or -exclude, so what it does to the rest shows only in the next full plan",
            "run a plan without -target or -exclude to see everything that this change leads to".into(),
        ),
    };
    let mut evidence = errors(workspace, faults);
    evidence
        .extend(workspace.targeting_warning().map(|warning| Evidence::new(warning.place, &warning.summary)));
    if let Some(plan) = &workspace.plan {
        let mut note = |text: String| evidence.push(Evidence::new(plan.input.whole(), text));
        match (plan.form, plan.errored, plan.complete) {
            // Another form of the plan may be the one that said so.
            _ if !workspace.other_forms.is_empty() => {}
            (PlanForm::Json, Some(true), _) => note("the plan has `\"errored\": true`".into()),
            (PlanForm::Json, _, Some(false)) => note("the plan has `\"complete\": false`".into()),
            _ => {}
        }
        let unplanned = workspace.unplanned();
        if !deferred.is_empty() {
            note(format!("deferred: {}", listed(&deferred)));
        } else if !unplanned.is_empty() {
            note(format!(
                "{} {} declared and not planned",
                listed(&unplanned),
                agree(unplanned.len(), "is", "are")
            ));
        }
    }
    if evidence.is_empty() {
        evidence.extend(
            workspace
                .logged_plan_failure()
                .map(|place| Evidence::new(place, "Terraform says that planning failed")),
        );
    }
    Some(Finding {
        headline: Some(headline.into()),
        confidence: if shortfall == Shortfall::Unaccounted {
            Confidence::Likely
        } else {
            Confidence::Certain
        },
        evidence,
        remedies: vec![Remedy::new(RemedyKind::Advice, advice)],
        ..Finding::new(None, Cause::IncompletePlan, why)
    })
}

fn errors(workspace: &Workspace, faults: &[Finding]) -> Vec<Evidence> {
    let explained: Set<_> = faults.iter().filter_map(|fault| fault.address.as_ref()).collect();
    let mut seen = Set::default();
    let distinct = workspace.planning_errors().filter(|error| seen.insert((&error.address, &error.summary)));
    let evidence = distinct.take(MOST_ERRORS).map(|error| {
        let text = match &error.address {
            Some(address) if explained.contains(address) => format!("it stopped at {address}"),
            Some(address) => format!("{address}: {}", quoted(&error.summary)),
            None => format!("Error: {}", quoted(&error.summary)),
        };
        Evidence::new(error.place, text)
    });
    evidence.collect()
}
