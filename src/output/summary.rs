//! The sentences that sum a report up, shared by the formats that people read.

use super::entries::Entry;
use crate::model::{Cause, Severity};
use crate::report::{Command, Evidence, Masked, PlanSummary, Report, Standing};
use crate::support::english::counted;

pub fn severity_name(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "note",
    }
}

/// `plan.json` or `debug.log:12`.
pub fn evidence_place(evidence: &Evidence) -> String {
    evidence.line.map_or_else(|| evidence.input.to_string(), |line| format!("{}:{line}", evidence.input))
}

/// `plan.json (plan JSON), config (configuration)`, with the settings file.
pub fn inputs_line(report: &Report) -> String {
    const MOST: usize = 12;
    let kinds = |kinds: &[_]| kinds.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
    let inputs =
        report.inputs.iter().take(MOST).map(|input| format!("{} ({})", input.name, kinds(&input.kinds)));
    let more = (report.inputs.len() > MOST).then(|| format!("{} more", report.inputs.len() - MOST));
    let settings = report.settings.iter().map(|file| format!("{file} (settings)"));
    let narrowed = report.narrowed_to.iter().map(|pattern| format!("--address {pattern}"));
    inputs.chain(more).chain(settings).chain(narrowed).collect::<Vec<_>>().join(", ")
}

fn plans(report: &Report) -> impl Iterator<Item = &PlanSummary> {
    report.workspaces.iter().filter_map(|workspace| workspace.plan.as_ref())
}

/// `2 to create, 1 to replace`, over all workspaces. `None` where no input is a plan, and for drift.
pub fn plan_line(report: &Report) -> Option<String> {
    // A refresh-only plan lists no changes, which says nothing of what an apply would do.
    plans(report).next().filter(|_| report.command != Command::Drift)?;
    let total = |count: fn(&PlanSummary) -> usize, verb: &str| {
        let total: usize = plans(report).map(count).sum();
        (total > 0).then(|| format!("{total} to {verb}"))
    };
    let parts = [
        total(|plan| plan.import, "import"),
        total(|plan| plan.moved, "move"),
        total(|plan| plan.create, "create"),
        total(|plan| plan.update, "change in place"),
        total(|plan| plan.replace, "replace"),
        total(|plan| plan.delete, "destroy"),
        total(|plan| plan.forget, "forget"),
    ];
    let parts: Vec<String> = parts.into_iter().flatten().collect();
    let counts = if parts.is_empty() { "no changes listed".into() } else { parts.join(", ") };
    let is_excerpt = plans(report).any(|plan| plan.excerpt.is_some());
    Some(if is_excerpt { format!("{counts} in the part that was given") } else { counts })
}

/// One line that says where things stand, and no more than the inputs show.
pub fn verdict(report: &Report, entries: &[Entry]) -> String {
    let problems = entries.iter().filter(|entry| entry.severity() > Severity::Note).count();
    let destroyed: usize = plans(report).map(PlanSummary::destroyed).sum();
    let fault = |wanted: fn(Cause) -> bool| {
        report.findings.iter().any(|finding| wanted(finding.cause) && finding.severity > Severity::Note)
    };
    let standing = if report.command == Command::Drift {
        return super::drift::verdict(report);
    } else if report.command == Command::Compare {
        return super::tally::verdict(report);
    } else if fault(|cause| cause == Cause::IncompletePlan) {
        match destroyed {
            0 => "The plan is incomplete, so it does not show what would be destroyed.".into(),
            _ => format!("The plan is incomplete, and destroys at least {}.", counted(destroyed, "object")),
        }
    } else if destroyed > 0 {
        format!("{} will be destroyed.", counted(destroyed, "object"))
    } else if fault(|cause| cause == Cause::DestructiveUpdate) {
        "No object is replaced, but a change in place loses data.".into()
    } else if fault(Cause::is_run_fault) {
        "This run cannot be trusted.".into()
    } else if plans(report).any(|plan| plan.excerpt.is_some()) {
        "This part of the plan destroys nothing; the rest was not seen.".into()
    } else if plans(report).next().is_some() {
        "Nothing is destroyed.".into()
    } else {
        "No plan was given, so this does not show what would be destroyed.".into()
    };
    let standing = if report.narrowed_to.is_empty() {
        standing
    } else {
        format!("{standing} This report is narrowed by --address, and leaves other findings out.")
    };
    let standing =
        super::tally::aside(report).map_or_else(|| standing.clone(), |aside| format!("{standing} {aside}"));
    match problems {
        0 if report.run_failed => format!("The run failed, on an error of no known kind. {standing}"),
        0 if destroyed > 0 || !super::tally::is_clean(report) => standing,
        0 => format!("No problems found. {standing}"),
        _ => format!("{} found. {standing}", counted(problems, "problem")),
    }
}

/// The gate's verdict with its grounds, in a report of `check`.
pub fn gate_line(report: &Report, entries: &[Entry]) -> Option<String> {
    let word = if report.verdict.as_ref()?.passed { "passed" } else { "FAILED" };
    Some(format!("Check {word}. {}", gate_grounds(report, entries)?))
}

pub fn gate_grounds(report: &Report, entries: &[Entry]) -> Option<String> {
    let verdict = report.verdict.as_ref()?;
    let count = |standing| entries.iter().filter(|entry| entry.standing() == Some(standing)).count();
    let parts = [
        (count(Standing::Fails) > 0)
            .then(|| format!("{} failing", counted(count(Standing::Fails), "problem"))),
        (count(Standing::Approved) > 0)
            .then(|| format!("{} approved", counted(count(Standing::Approved), "problem"))),
        (!verdict.blockers.is_empty()).then(|| counted(verdict.blockers.len(), "blocker")),
    ];
    let parts: Vec<String> = parts.into_iter().flatten().collect();
    let nothing = || format!("Nothing is as severe as `{}`.", severity_name(verdict.fail_on));
    Some(if parts.is_empty() { nothing() } else { parts.join(", ") + "." })
}

/// The gate's remarks, then the limits of the answer.
pub fn remarks(report: &Report) -> impl Iterator<Item = &Masked> {
    report.verdict.iter().flat_map(|verdict| &verdict.remarks).chain(&report.notices)
}
