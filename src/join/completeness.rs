//! Whether a workspace's plan covers its whole configuration, and if not, why.

use super::Workspace;
use crate::model::plan::PlanForm;
use crate::model::tool::Feature;
use crate::model::transcript::{CommandKind, Diagnostic, Failure};
use crate::model::{Action, Address, Place, Plan};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shortfall {
    /// Planning stopped on an error.
    Failed,
    /// An old plan lacks a declared resource, and does not say whether it failed or was targeted.
    Unaccounted,
    /// It succeeded, and leaves resources out: `-target`, `-exclude` or a deferral.
    Partial,
}

impl Workspace {
    /// `None` where nothing shows that the plan is incomplete.
    pub fn shortfall(&self) -> Option<Shortfall> {
        let verdict =
            self.plan.as_ref().filter(|plan| plan.form == PlanForm::Json).and_then(|plan| plan.errored);
        let failed = || {
            self.plan_forms().any(|plan| plan.errored == Some(true))
                || self.planning_errors().next().is_some()
                || self.logged_plan_failure().is_some()
        };
        // Where plan JSON says that it did not fail, any errors are those of another run.
        if verdict.unwrap_or_else(failed) {
            return Some(Shortfall::Failed);
        }
        let partial = |plan: &Plan| plan.complete == Some(false) || !plan.deferred.is_empty();
        if self.plan_forms().any(partial) || self.targeting_warning().is_some() {
            return Some(Shortfall::Partial);
        }
        let shortfall = if verdict.is_none() { Shortfall::Unaccounted } else { Shortfall::Partial };
        (!self.unplanned().is_empty()).then_some(shortfall)
    }

    /// Whether planning failed, or may have. A plan that is partial on purpose has not.
    pub fn plan_failed(&self) -> bool {
        self.shortfall().is_some_and(|shortfall| shortfall != Shortfall::Partial)
    }

    pub fn plan_forms(&self) -> impl Iterator<Item = &Plan> {
        self.plan.iter().chain(&self.other_forms)
    }

    pub fn planning_errors(&self) -> impl Iterator<Item = &Diagnostic> {
        let diagnostics = self.transcripts().flat_map(|transcript| &transcript.diagnostics);
        diagnostics.filter(|error| {
            error.is_error && error.during == Some(CommandKind::Plan) && !self.was_rerun(error.place)
        })
    }

    pub fn logged_plan_failure(&self) -> Option<Place> {
        let logged = self.logs.iter().filter_map(|log| log.plan_failed).find(|place| !self.was_rerun(*place));
        logged.or_else(|| self.failure(Failure::PlanningFailed))
    }

    /// Whether the command at this place of a log was run again later, and then succeeded.
    /// `TF_LOG_PATH` appends, so one file often holds several attempts.
    pub fn was_rerun(&self, place: Place) -> bool {
        self.logs.iter().filter(|log| log.input == place.input).any(|log| {
            let commands = &log.transcript.commands;
            let (earlier, later) =
                commands.split_at(commands.partition_point(|command| command.place <= place));
            // A later import may be of another object.
            let kind = earlier.last().map(|command| command.kind).filter(|kind| *kind != CommandKind::Import);
            later.iter().any(|command| command.finished && Some(command.kind) == kind)
        })
    }

    pub fn targeting_warning(&self) -> Option<&Diagnostic> {
        let mut diagnostics = self.transcripts().flat_map(|transcript| &transcript.diagnostics);
        diagnostics.find(|warning| warning.summary.starts_with("Resource targeting is in effect"))
    }

    /// The objects of plan JSON's own state that it has no entry for, and the resources that it declares
    /// and has none for.
    pub fn unplanned(&self) -> Vec<Address> {
        let mut unplanned = self.declared_and_unplanned();
        unplanned.extend(self.left_out().iter().map(|object| object.address.clone()));
        unplanned.sort();
        unplanned.dedup();
        unplanned
    }

    /// Resources under `count`, `for_each` or OpenTofu's `enabled` may rightly have no entry, and so may
    /// any in a refresh-only or destroy plan.
    fn declared_and_unplanned(&self) -> Vec<Address> {
        let (Some(plan), Some(outline)) = (&self.plan, self.outline()) else { return Vec::new() };
        if plan.complete.is_some() || (plan.errored == Some(false) && !plan.tool.lacks(Feature::Enabled)) {
            return Vec::new();
        }
        let managed = || plan.changes.iter().filter(|change| change.address.is_managed());
        let destroys_all = managed().all(|change| matches!(change.action, Action::Delete | Action::Forget))
            && managed().any(|change| change.reason.is_none() && outline.resource(&change.address).is_some());
        if plan.refresh_only || destroys_all {
            return Vec::new();
        }
        let mut unplanned = Vec::new();
        for (path, module) in outline.modules() {
            if (1..=path.len()).any(|end| outline.call(&path[..end]).is_some_and(|call| call.meta.repeats()))
            {
                continue;
            }
            let prefix = crate::model::address::module_prefix(&path);
            let single = module.resources.iter().filter(|(_, resource)| !resource.meta.repeats());
            let addresses = single.filter_map(|(name, _)| format!("{prefix}{name}").parse::<Address>().ok());
            // The outline leaves out a `for_each` that has no references, so any instance will do.
            let is_planned = |address: &Address| {
                self.instances(address.block()).iter().any(|at| self.change(at).is_some())
            };
            unplanned.extend(addresses.filter(|address| address.is_managed() && !is_planned(address)));
        }
        unplanned
    }
}
