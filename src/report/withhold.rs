//! `--no-values`: takes out of a report all that could show a value or a line of source.

use super::{Finding, Masked, Report};

const WITHHELD: &str = "(not shown)";
const QUOTES_THE_RUN: &str = "the details quote the run's own output, and are not shown";

pub fn withhold_values(report: &mut Report) {
    report.values_withheld = true;
    let earlier = report
        .baseline
        .iter_mut()
        .flat_map(|baseline| baseline.resolved.iter_mut().chain(&mut baseline.unchecked));
    report.findings.iter_mut().chain(earlier).for_each(withhold);
    for error in report.workspaces.iter_mut().filter_map(|workspace| workspace.error.as_mut()) {
        *error = Masked::fixed(QUOTES_THE_RUN);
    }
    if report.run_failed {
        report.notices =
            vec![Masked::fixed("a run ended in an error; the notices quote it, and are not shown")];
    }
}

fn withhold(finding: &mut Finding) {
    for view in finding.values.iter_mut().flat_map(|comparison| &mut comparison.views) {
        view.value = Masked::fixed(WITHHELD);
    }
    if let Some(location) = &mut finding.location {
        location.source = Default::default();
    }
    for edit in finding.blame.iter_mut().flat_map(|blame| &mut blame.edits) {
        (edit.removed, edit.added) = Default::default();
    }
    for fix in &mut finding.fixes {
        (fix.patch, fix.patch_name, fix.edit) = (None, None, None);
        fix.block = None;
    }
    // Evidence may quote an error, a URL or a reply.
    for evidence in &mut finding.evidence {
        evidence.text = Masked::fixed(WITHHELD);
    }
    finding.evidence.dedup();
    if finding.cause.is_run_fault() {
        finding.why = Masked::fixed(QUOTES_THE_RUN);
        finding.fixes.clear();
    }
}
