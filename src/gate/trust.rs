//! Whether a plan shows everything that an apply would do.

use crate::join::{Shortfall, Workspace};
use crate::model::plan::PlanForm;

/// Why a plan cannot pass, whatever it holds.
pub enum Doubt {
    /// It was made with `-target`, which `--allow-partial` accepts.
    Targeted,
    /// What is wrong, and what to do.
    Fatal(String),
}

/// Whether the inputs hold a plan, or a run that failed to make one.
pub fn shows_planning(workspace: &Workspace) -> bool {
    workspace.plan.is_some() || workspace.shortfall() == Some(Shortfall::Failed)
}

/// Reads the plan and not its findings, which settings and `--address` can change.
pub fn doubt(workspace: &Workspace) -> Option<Doubt> {
    let fatal = |sentence: &str| Some(Doubt::Fatal(sentence.into()));
    let shortfall = workspace.shortfall();
    if shortfall == Some(Shortfall::Failed) {
        return fatal("planning failed, so the plan is incomplete; fix the error and plan again");
    }
    let Some(plan) = &workspace.plan else {
        return fatal("there is no plan, so nothing shows what would be destroyed");
    };
    if workspace.planning_errors().next().is_some() || workspace.logged_plan_failure().is_some() {
        return fatal("another input shows that planning failed, so this plan may be that of an earlier run");
    }
    if let Some(sign) = &plan.excerpt {
        return fatal(&format!("this is only a part of a plan ({sign}); give all of it"));
    }
    if workspace.plan_forms().any(|form| !form.deferred.is_empty()) {
        return fatal("the plan is incomplete: it defers changes to a later run");
    }
    // Before Terraform 1.6, a plan that failed at its first resource looks like a refresh-only one.
    let is_blank = plan.refresh_only && plan.form == PlanForm::Json && plan.errored.is_none();
    if is_blank || shortfall == Some(Shortfall::Unaccounted) {
        return fatal(
            "the plan leaves resources out, and its version does not record whether planning failed; \
             add what `plan` printed as an input",
        );
    }
    shortfall.map(|_| Doubt::Targeted)
}
