//! Whether a plan shows everything that an apply would do.

use crate::join::Workspace;
use crate::model::transcript::CommandKind;
use crate::model::{Cause, Finding};

/// Why a plan does not show everything.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shortfall<'w> {
    Failed,
    NoPlan,
    /// Resources are missing, and the plan's format cannot say whether that is by error or by request.
    FailedOrTargeted,
    Deferred,
    /// With the sign that it is one.
    Excerpt(&'w str),
    Targeted,
}

/// Whether the inputs hold a plan, or a run that failed to make one.
pub fn shows_planning(workspace: &Workspace, findings: &[Finding]) -> bool {
    workspace.plan.is_some() || shortfall(workspace, findings) == Some(Shortfall::Failed)
}

/// The plan's own flags are read beside the findings, so that a pass rests on no single rule.
pub fn shortfall<'w>(workspace: &'w Workspace, findings: &[Finding]) -> Option<Shortfall<'w>> {
    let diagnosed = findings.iter().any(|finding| finding.cause == Cause::IncompletePlan);
    let mut diagnostics = workspace.transcripts().flat_map(|transcript| &transcript.diagnostics);
    let stopped = diagnostics.any(|said| said.is_error && said.during == Some(CommandKind::Plan));
    let Some(plan) = &workspace.plan else {
        return Some(if stopped || diagnosed { Shortfall::Failed } else { Shortfall::NoPlan });
    };
    if stopped || plan.errored == Some(true) {
        Some(Shortfall::Failed)
    } else if let Some(sign) = &plan.excerpt {
        Some(Shortfall::Excerpt(sign))
    } else if !plan.deferred.is_empty() {
        Some(Shortfall::Deferred)
    } else if diagnosed || plan.complete == Some(false) {
        Some(if plan.errored.is_some() { Shortfall::Targeted } else { Shortfall::FailedOrTargeted })
    } else {
        None
    }
}

impl Shortfall<'_> {
    /// What is wrong, and what to do.
    pub fn sentence(self) -> String {
        match self {
            Shortfall::Failed => {
                "planning failed, so the plan is incomplete; fix the error and plan again".into()
            }
            Shortfall::NoPlan => "there is no plan, so nothing shows what would be destroyed".into(),
            Shortfall::FailedOrTargeted => {
                "the plan is incomplete, and does not record whether planning failed; if it was made with \
                 `-target`, add what `plan` printed as an input, and `--allow-partial`"
                    .into()
            }
            Shortfall::Deferred => "the plan is incomplete: it defers changes to a later run".into(),
            Shortfall::Excerpt(sign) => format!("this is only a part of a plan ({sign}); give all of it"),
            Shortfall::Targeted => {
                "the plan leaves resources out; if it was made with `-target`, `--allow-partial` accepts it"
                    .into()
            }
        }
    }
}
