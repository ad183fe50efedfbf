//! The sentences that close a report of drift: noise, the baseline, and what was not looked at.

use std::collections::BTreeMap;

use super::inventory;
use super::phrases::Section;
use crate::model::drift::Coverage;
use crate::model::{Cause, Set, Severity};
use crate::report::{Finding, Masked, Noise, NoisyObject, Report, WorkspaceSummary};
use crate::support::english::counted;

/// The noise that `--all` lists, by kind.
pub fn listed_noise(report: &Report) -> impl Iterator<Item = Section> {
    report.noise.iter().filter(|noise| !noise.objects.is_empty()).map(|noise| Section {
        heading: format!("Not counted as drift ({})", noise.kind.label()),
        lines: noise.objects.iter().map(noisy_object).collect(),
    })
}

/// The baseline, and the workspaces that were not fully checked. A report of another command has nothing of this.
pub fn sections(report: &Report) -> Vec<Section> {
    since_baseline(report).into_iter().chain(gaps(report)).collect()
}

pub fn since_baseline(report: &Report) -> Vec<Section> {
    let mut sections = Vec::new();
    if let Some(baseline) = &report.baseline {
        let unchanged = report.findings.iter().filter(|finding| finding.is_unchanged());
        let mut add = |heading: &str, lines| {
            sections.push(Section { heading: format!("{heading} {}", baseline.input), lines })
        };
        add("Unchanged since", unchanged.map(brief).collect());
        add("Resolved since", baseline.resolved.iter().map(brief).collect());
        add("Not checked again since", baseline.unchecked.iter().map(brief).collect());
    }
    sections.retain(|section| !section.lines.is_empty());
    sections
}

/// What the listings covered, and the workspaces that were not seen in full.
pub fn gaps(report: &Report) -> Vec<Section> {
    let mut sections = inventory::sections(report);
    sections.push(broken(report));
    sections.push(limited(report, Coverage::Partial, "Checked only in part"));
    sections.push(limited(report, Coverage::None, "Not checked"));
    sections.retain(|section| !section.lines.is_empty());
    sections
}

/// An error that a finding above already gives is not repeated.
fn broken(report: &Report) -> Section {
    let told: Set<_> = report.findings.iter().map(|finding| (&finding.workspace, &finding.why)).collect();
    let line = |workspace: &WorkspaceSummary| match (&workspace.name, workspace.error.as_ref()?) {
        (Some(name), error) if told.contains(&(&workspace.name, error)) => Some(name.to_string()),
        (name, error) => Some(within(name, error)),
    };
    Section {
        heading: "Broken workspaces".into(),
        lines: report.workspaces.iter().filter_map(line).collect(),
    }
}

fn within(workspace: &Option<Masked>, text: &str) -> String {
    workspace.as_ref().map_or_else(|| text.to_owned(), |name| format!("{name}: {text}"))
}

fn with_paths(text: &str, paths: &[Masked]) -> String {
    let paths: Vec<&str> = paths.iter().map(Masked::as_str).collect();
    if paths.is_empty() { text.to_owned() } else { format!("{text} ({})", paths.join(", ")) }
}

fn noisy_object(object: &NoisyObject) -> String {
    within(&object.workspace, &with_paths(&object.address, &object.paths))
}

fn brief(finding: &Finding) -> String {
    within(&finding.workspace, &with_paths(&finding.summary, &finding.paths))
}

/// One line for each reason, since hundreds of workspaces can share one.
fn limited(report: &Report, coverage: Coverage, heading: &str) -> Section {
    const MOST_NAMES: usize = 8;
    let mut by_limit: BTreeMap<&Masked, Vec<&str>> = BTreeMap::new();
    for workspace in report
        .workspaces
        .iter()
        .filter(|workspace| workspace.error.is_none() && workspace.coverage() == coverage)
    {
        if let Some(limit) = workspace.drift.as_ref().and_then(|search| search.limit.as_ref()) {
            by_limit.entry(limit).or_default().extend(workspace.name.as_deref());
        }
    }
    let line = |(limit, names): (&Masked, Vec<&str>)| match names.split_at(names.len().min(MOST_NAMES)) {
        ([], _) => limit.to_string(),
        (shown, []) => format!("{}: {limit}", shown.join(", ")),
        (shown, rest) => format!("{} and {} more: {limit}", shown.join(", "), rest.len()),
    };
    Section { heading: heading.into(), lines: by_limit.into_iter().map(line).collect() }
}

/// `null against empty in 11 objects, counter or time stamp in 1`.
pub fn noise_line(report: &Report) -> Option<String> {
    let part = |(position, noise): (usize, &Noise)| {
        let count = if position == 0 { counted(noise.count, "object") } else { noise.count.to_string() };
        format!("{} in {count}", noise.kind.label())
    };
    let parts: Vec<String> = report.noise.iter().enumerate().map(part).collect();
    let hint =
        if report.noise.iter().any(|noise| noise.objects.is_empty()) { " (--all lists them)" } else { "" };
    (!parts.is_empty()).then(|| parts.join(", ") + hint)
}

/// Where things stand. It says "No drift" only where the inputs would have shown any.
pub fn verdict(report: &Report) -> String {
    let has_changes = report.workspaces.iter().any(|workspace| workspace.inventory().is_none());
    let sentences = has_changes.then(|| of_changes(report)).into_iter().chain(inventory::verdict(report));
    let counting = || report.findings.iter().filter(|finding| finding.is_drift() || finding.is_unmanaged());
    let since = report.baseline.as_ref().map(|baseline| {
        let new = counting().filter(|finding| !finding.is_unchanged()).count();
        format!("{new} new, {} unchanged, {} resolved.", counting().count() - new, baseline.resolved.len())
    });
    sentences.chain(since).chain(of_the_rest(report)).collect::<Vec<_>>().join(" ")
}

/// The workspaces that were searched for changes.
fn searched(report: &Report) -> impl Iterator<Item = &WorkspaceSummary> {
    report.workspaces.iter().filter(|workspace| workspace.inventory().is_none())
}

fn covered(report: &Report, coverage: Coverage) -> usize {
    searched(report).filter(|workspace| workspace.coverage() == coverage).count()
}

/// The problems that are no drift, but for those of a broken workspace.
fn others(report: &Report) -> impl Iterator<Item = &Finding> {
    let broken = report.workspaces.iter().filter(|workspace| workspace.error.is_some());
    let broken: Set<_> = broken.map(|workspace| &workspace.name).collect();
    report.findings.iter().filter(move |finding| {
        !finding.is_drift()
            && !finding.is_unmanaged()
            && finding.severity > Severity::Note
            && !broken.contains(&finding.workspace)
    })
}

fn of_the_rest(report: &Report) -> impl Iterator<Item = String> {
    let (others, unseen) = (others(report).count(), covered(report, Coverage::None));
    let found = (others > 0).then(|| format!("{} found.", counted(others, "other problem")));
    let unchecked = (unseen > 0 && searched(report).count() > 1)
        .then(|| format!("{} could not be checked.", counted(unseen, "workspace")));
    found.into_iter().chain(unchecked)
}

fn of_changes(report: &Report) -> String {
    let drift: Vec<&Finding> = report.findings.iter().filter(|finding| finding.is_drift()).collect();
    let total = searched(report).count();
    let is_whole = covered(report, Coverage::Full) == total
        && !others(report).any(|finding| finding.cause.is_run_fault());
    let mut sentences = vec![match (&drift[..], total) {
        ([], _) if covered(report, Coverage::None) == total => {
            "These inputs cannot show whether anything has drifted.".into()
        }
        ([], _) if !is_whole => "No drift in what could be checked.".into(),
        ([], 1) => "No drift.".into(),
        ([], _) => format!("No drift in {total} workspaces."),
        (_, 1) => format!("{} outside Terraform.", tally(&drift)),
        _ => {
            let affected: Set<_> = drift.iter().map(|finding| &finding.workspace).collect();
            format!("{} outside Terraform, in {} of {total} workspaces.", tally(&drift), affected.len())
        }
    }];
    let replaced = drift.iter().filter(|finding| finding.destroys()).count();
    sentences.extend(
        (replaced > 0).then(|| format!("The next apply destroys {}.", counted(replaced, "drifted object"))),
    );
    sentences.join(" ")
}

/// `3 objects changed and 1 deleted`.
fn tally(drift: &[&Finding]) -> String {
    let deleted = drift.iter().filter(|finding| finding.cause == Cause::OutsideDelete).count();
    match (drift.len() - deleted, deleted) {
        (changed, 0) => format!("{} changed", counted(changed, "object")),
        (0, deleted) => format!("{} deleted", counted(deleted, "object")),
        (changed, deleted) => format!("{} changed and {deleted} deleted", counted(changed, "object")),
    }
}
