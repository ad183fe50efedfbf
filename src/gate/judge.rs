//! Rules on each finding, and on the run as a whole.

use jiff::civil::Date;

use super::approvals::{Answer, Approvals};
use super::chains::Chains;
use super::settings::{FailOn, Settings};
use super::suggest::Suggestions;
use super::trust::{Doubt, doubt};
use crate::diagnose::Diagnosis;
use crate::join::Workspace;
use crate::model::pattern::AddressPattern;
use crate::model::plan::PlanForm;
use crate::model::transcript::Failure;
use crate::model::{Address, Cause, Change, Finding, Place, Set, Severity};
use crate::redact::Redactor;
use crate::report::{self, Masked, Report, Ruling, Standing, Verdict};

const ALLOW_PARTIAL: &str = "--allow-partial";

/// What one run of the gate was asked.
pub struct Request<'a> {
    pub settings: &'a Settings,
    pub settings_file: &'a str,
    pub fail_on: FailOn,
    pub allow: &'a [AddressPattern],
    pub allow_partial: bool,
    /// The patterns of `--address`, by which the findings have been narrowed.
    pub only: &'a [AddressPattern],
    pub today: Date,
    /// By [`InputId`](crate::model::InputId).
    pub input_names: &'a [Masked],
}

pub struct Gate<'a> {
    request: &'a Request<'a>,
    workspaces: &'a [Workspace],
    redactor: &'a Redactor,
    approvals: Approvals<'a>,
    suggestions: Suggestions<'a>,
    blockers: Vec<String>,
    remarks: Vec<String>,
    /// Destructions that `--address` leaves out.
    unjudged: usize,
}

fn destructions(workspace: &Workspace) -> impl Iterator<Item = &Change> {
    workspace.changes().iter().filter(|change| change.address.is_managed() && change.action.destroys())
}

/// A sentence about one workspace, which names it where there are several.
fn about(workspace: &Workspace, sentence: &str) -> String {
    workspace.name.as_ref().map_or_else(|| sentence.to_owned(), |name| format!("in `{name}`, {sentence}"))
}

impl<'a> Gate<'a> {
    pub fn new(request: &'a Request, workspaces: &'a [Workspace], redactor: &'a Redactor) -> Self {
        let waivers = request.settings.waivers();
        Self {
            request,
            workspaces,
            redactor,
            approvals: Approvals::new(
                workspaces,
                request.allow,
                waivers,
                request.settings_file,
                request.today,
            ),
            suggestions: Suggestions::new(redactor),
            blockers: Vec::new(),
            remarks: Vec::new(),
            unjudged: 0,
        }
    }

    /// Fails the run for a reason that only the caller knows.
    pub fn block(&mut self, reason: String) {
        self.blockers.push(reason);
    }

    /// A root module of a tree that has no plan, which `--allow-partial` accepts.
    pub fn lack_plan(&mut self, folder: &str) {
        if self.request.allow_partial {
            self.remarks.push(format!("`{folder}` has no plan, and was not checked"));
        } else {
            self.suggestions.flag(&[ALLOW_PARTIAL]);
            self.block(format!(
                "`{folder}` has no plan; save one there, or accept that with `{ALLOW_PARTIAL}`"
            ));
        }
    }

    /// Writes the verdict into `report`, whose findings are those of `diagnoses` in the same order,
    /// and returns whether it is a pass.
    pub fn judge(mut self, diagnoses: &[Diagnosis], report: &mut Report) -> bool {
        let mut rulings = Vec::new();
        for (workspace, diagnosis) in self.workspaces.iter().zip(diagnoses) {
            let published = &report.findings[rulings.len()..][..diagnosis.findings.len()];
            rulings.extend(self.judge_workspace(workspace, &diagnosis.findings, published));
        }
        // An error of a known kind is a finding that fails, and an unknown one is no better.
        if report.run_failed && self.blockers.is_empty() {
            self.block("a run in the inputs ended in an error, which a notice quotes".into());
        }
        for (workspace, diagnosis) in self.workspaces.iter().zip(diagnoses) {
            self.check_runs(workspace, &diagnosis.findings);
        }
        self.check_cap();
        self.check_scope();
        self.check_protected_patterns();
        self.remarks.extend(self.approvals.remarks(!self.request.only.is_empty()));

        let passed =
            self.blockers.is_empty() && rulings.iter().all(|ruling| ruling.standing != Standing::Fails);
        report.findings.iter_mut().zip(rulings).for_each(|(finding, ruling)| finding.ruling = Some(ruling));
        let masked = |lines: &[String]| lines.iter().map(|line| self.redactor.text(line)).collect();
        report.verdict = Some(Verdict {
            passed,
            fail_on: self.request.fail_on.into(),
            blockers: masked(&self.blockers),
            remarks: masked(&self.remarks),
            allow: self.suggestions.flags,
            waivers: self.suggestions.waivers,
            also_approved: self.suggestions.reach,
        });
        passed
    }

    /// Blocks a run that failed or never ended, where no finding or blocker stands for it yet.
    fn check_runs(&mut self, workspace: &Workspace, findings: &[Finding]) {
        let line = |place: Place| {
            format!("`{}`, line {}", self.request.input_names[place.input.0], place.line.unwrap_or(1))
        };
        if let Some(place) = workspace.failure(Failure::Unfinished) {
            self.blockers.push(format!(
                "a run starts in {}, and ends in no plan; give all that it printed",
                line(place)
            ));
        }
        let mut errors =
            workspace.terminal.iter().flat_map(|run| &run.diagnostics).filter(|error| error.is_error);
        let failure = workspace
            .failure(Failure::PlanningFailed)
            .or(errors.next().map(|error| error.place))
            .or(workspace.failure(Failure::Reported));
        let is_ruled_on = findings
            .iter()
            .any(|finding| finding.cause.is_run_fault() && finding.cause != Cause::IncompletePlan);
        if let Some(place) = failure.filter(|_| !is_ruled_on && self.blockers.is_empty()) {
            self.blockers.push(format!("{} shows that a run failed; fix that and plan again", line(place)));
        }
    }

    fn judge_workspace(
        &mut self,
        workspace: &Workspace,
        findings: &[Finding],
        published: &[report::Finding],
    ) -> Vec<Ruling> {
        let accepts_partial = self.check_whole(workspace);
        self.check_destructions(workspace, findings);
        let chains = Chains::new(workspace, findings);
        let (mut rulings, mut approvable) = (Vec::new(), Vec::new());
        for (finding, published) in findings.iter().zip(published) {
            let loses_data = published.holds_data && finding.destroys();
            // Asked first, so that an approval which cannot help is not also reported as idle.
            let answer = self.approvals.answer(&chains, finding, loses_data);
            let (standing, reason) = if finding.cause == Cause::IncompletePlan {
                let accepted =
                    accepts_partial.then(|| (Standing::Approved, Some(format!("`{ALLOW_PARTIAL}`"))));
                accepted.unwrap_or((Standing::Fails, None))
            } else if self.harms_protected(workspace, finding) {
                (Standing::Fails, Some(format!("it is protected in {}", self.request.settings_file)))
            } else {
                let ruling = self.weigh(finding, answer);
                approvable.extend((ruling.0 == Standing::Fails).then_some((finding, loses_data)));
                ruling
            };
            rulings.push(Ruling { standing, reason: reason.map(|reason| self.redactor.text(&reason)) });
        }
        self.suggestions.approve(workspace.name.as_deref(), &chains, &approvable);
        rulings
    }

    /// The standing of a finding that can be approved, and the reason where it is not plain.
    fn weigh(&self, finding: &Finding, answer: Answer) -> (Standing, Option<String>) {
        let is_error = finding.severity == Severity::Error;
        let is_warning = finding.severity == Severity::Warning || finding.destroys();
        match answer {
            _ if !(is_error || (is_warning && self.request.fail_on == FailOn::Warning)) => {
                (Standing::Passes, None)
            }
            Answer::Approved(by) => (Standing::Approved, Some(by)),
            Answer::Lapsed(why) => (Standing::Fails, Some(why)),
            Answer::Unapproved if is_error => (Standing::Fails, None),
            Answer::Unapproved => (Standing::Fails, Some("this run fails on warnings too".into())),
        }
    }

    /// Blocks a plan that does not show everything. True where `--allow-partial` accepts it instead.
    fn check_whole(&mut self, workspace: &Workspace) -> bool {
        let mut remark = |sentence| self.remarks.push(about(workspace, sentence));
        match doubt(workspace) {
            Some(Doubt::Targeted) if self.request.allow_partial => {
                remark("the plan is partial: what it leaves out was not checked");
                return true;
            }
            Some(Doubt::Targeted) => {
                self.suggestions.flag(&[ALLOW_PARTIAL]);
                let sentence =
                    format!("the plan was made with `-target` or `-exclude`; `{ALLOW_PARTIAL}` accepts that");
                self.blockers.push(about(workspace, &sentence));
            }
            Some(Doubt::Fatal(sentence)) => self.blockers.push(about(workspace, &sentence)),
            None if workspace.plan.as_ref().is_some_and(|plan| plan.refresh_only) => {
                remark("the plan is refresh-only, and does not show what a normal plan would destroy");
            }
            None => {}
        }
        false
    }

    /// An object keeps its protection in the plan that moves it.
    fn is_protected(&self, workspace: &Workspace, address: &Address) -> bool {
        let earlier = workspace.change(address).and_then(|change| change.previous_address.as_ref());
        earlier.into_iter().chain([address]).any(|address| self.request.settings.protected.covers(address))
    }

    fn harms_protected(&self, workspace: &Workspace, finding: &Finding) -> bool {
        (finding.destroys() || finding.cause == Cause::DestructiveUpdate)
            && finding.address.as_ref().is_some_and(|address| self.is_protected(workspace, address))
    }

    /// Goes by the plan and not by the findings, which `--address` may have narrowed.
    fn check_destructions(&mut self, workspace: &Workspace, findings: &[Finding]) {
        let explained = findings.iter().filter(|finding| finding.destroys());
        let explained: Set<_> =
            explained.map(|finding| (finding.address.as_ref(), &finding.deposed)).collect();
        let (only, file) = (self.request.only, self.request.settings_file);
        for Change { address, deposed, .. } in destructions(workspace) {
            let fault = if self.is_protected(workspace, address) {
                format!("`{address}` is protected in {file}, and would be destroyed")
            } else if explained.contains(&(Some(address), deposed)) {
                continue;
            } else if only.is_empty() || only.iter().any(|pattern| pattern.matches(address)) {
                format!("`{address}` would be destroyed, and no finding accounts for it")
            } else {
                self.unjudged += 1;
                continue;
            };
            self.blockers.push(about(workspace, &fault));
        }
    }

    fn check_cap(&mut self) {
        let destroyed = self.workspaces.iter().flat_map(destructions).count();
        if let Some(cap) = self.request.settings.max_destroyed.filter(|&cap| destroyed > cap) {
            let file = self.request.settings_file;
            self.blockers
                .push(format!("the plan destroys {destroyed}, and `max_destroyed` in {file} is {cap}"));
        }
    }

    fn matches_nothing(&self, pattern: &AddressPattern) -> bool {
        let changes = self.workspaces.iter().flat_map(Workspace::changes);
        let earlier = changes.filter_map(|change| change.previous_address.as_ref());
        !self
            .workspaces
            .iter()
            .flat_map(Workspace::addresses)
            .chain(earlier)
            .any(|known| pattern.matches(known))
    }

    /// A mistyped `--address` would otherwise pass every plan.
    fn check_scope(&mut self) {
        if self.unjudged == 0 {
            return;
        }
        self.remarks
            .push(format!("`--address` leaves {} of the plan's destructions unchecked", self.unjudged));
        for pattern in self.request.only {
            if self.matches_nothing(pattern) {
                self.blockers
                    .push(format!("`--address {pattern}` matches nothing, and the plan destroys others"));
            }
        }
    }

    /// A mistyped pattern protects nothing. Only plan JSON lists enough to tell.
    fn check_protected_patterns(&mut self) {
        let lists_all =
            |workspace: &Workspace| workspace.plan.as_ref().is_some_and(|plan| plan.form == PlanForm::Json);
        if !self.workspaces.iter().all(lists_all) {
            return;
        }
        for pattern in &self.request.settings.protected.addresses {
            if self.matches_nothing(pattern) {
                self.remarks.push(format!("the protected address `{pattern}` matches nothing in this plan"));
            }
        }
    }
}
