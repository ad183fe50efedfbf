//! Reads stored reports, and makes one report of several.

use anyhow::{Result, anyhow, ensure};
use serde::Deserialize;

use super::{FORMAT_VERSION, Masked, Report, WorkspaceSummary, add_noise};
use crate::model::{Map, Set};
use crate::redact::Redactor;

/// A report, and what to call its workspace if that has no name.
pub struct Part {
    pub name: Masked,
    pub report: Report,
}

impl Part {
    pub fn new(name: Masked, report: Report) -> Self {
        Self { name, report }
    }

    /// The same, where the workspace takes the name even if it stays the only one.
    pub fn named(name: Masked, mut report: Report) -> Self {
        rename(&mut report, |own| own.clone().or_else(|| Some(name.clone())));
        Self { name, report }
    }
}

/// Errors give a position and never the text there, which need not have been masked.
pub fn parse_report(json: &str) -> Result<Report> {
    #[derive(Deserialize)]
    struct Header {
        format_version: u32,
    }
    let misshapen = |error: serde_json::Error| {
        anyhow!(
            "it is not a report that this tfsleuth can read (line {}, column {}); a newer one may have written it",
            error.line(),
            error.column()
        )
    };
    let Header { format_version } = serde_json::from_str(json).map_err(misshapen)?;
    ensure!(
        format_version <= FORMAT_VERSION,
        "it is a report of format_version {format_version}, newer than the {FORMAT_VERSION} that this tfsleuth reads; upgrade tfsleuth"
    );
    let mut report: Report = serde_json::from_str(json).map_err(misshapen)?;
    if report.workspaces.is_empty() {
        report.workspaces.push(WorkspaceSummary::default());
    }
    Ok(report)
}

/// Workspaces of different parts always stay apart: nothing shows that two of one name are the same.
pub fn merge(parts: Vec<Part>) -> Report {
    if parts.len() <= 1 {
        return parts.into_iter().next().map(|part| part.report).unwrap_or_default();
    }
    let mut uses: Map<Option<Masked>, usize> = Map::default();
    for workspace in parts.iter().flat_map(|part| &part.report.workspaces) {
        *uses.entry(workspace.name.clone()).or_default() += 1;
    }
    let mut merged =
        Report { format_version: FORMAT_VERSION, command: parts[0].report.command, ..Report::default() };
    let mut taken: Map<Masked, usize> = Map::default();
    for Part { name, mut report } in parts {
        let mut unique = |own: &Option<Masked>| {
            let wanted = match own {
                None => name.clone(),
                Some(shared) if uses[own] > 1 => Masked::concat(&[shared, &Masked::fixed(" in "), &name]),
                Some(own) => own.clone(),
            };
            match *taken.entry(wanted.clone()).and_modify(|count| *count += 1).or_insert(1) {
                1 => wanted,
                count => Masked::concat(&[&wanted, &Redactor::without_inputs().text(&format!(" #{count}"))]),
            }
        };
        let names: Map<_, _> =
            report.workspaces.iter().map(|own| (own.name.clone(), unique(&own.name))).collect();
        rename(&mut report, |own| names.get(own).or(own.as_ref()).or(Some(&name)).cloned());
        absorb(&mut merged, report);
    }
    let mut seen = Set::default();
    merged.notices.retain(|notice| seen.insert(notice.clone()));
    merged
}

pub(super) fn rename(report: &mut Report, new: impl Fn(&Option<Masked>) -> Option<Masked>) {
    let earlier = report
        .baseline
        .iter_mut()
        .flat_map(|baseline| baseline.resolved.iter_mut().chain(&mut baseline.unchecked));
    let of_findings = report.findings.iter_mut().chain(earlier).map(|finding| &mut finding.workspace);
    let of_noise =
        report.noise.iter_mut().flat_map(|noise| &mut noise.objects).map(|object| &mut object.workspace);
    for name in
        report.workspaces.iter_mut().map(|workspace| &mut workspace.name).chain(of_findings).chain(of_noise)
    {
        *name = new(name);
    }
}

fn absorb(merged: &mut Report, report: Report) {
    merged.inputs.extend(report.inputs);
    merged.settings = merged.settings.take().or(report.settings);
    let narrowed: Vec<_> =
        report.narrowed_to.into_iter().filter(|pattern| !merged.narrowed_to.contains(pattern)).collect();
    merged.narrowed_to.extend(narrowed);
    merged.workspaces.extend(report.workspaces);
    merged.findings.extend(report.findings);
    merged.notices.extend(report.notices);
    merged.run_failed |= report.run_failed;
    merged.values_withheld |= report.values_withheld;
    report.noise.into_iter().for_each(|noise| add_noise(&mut merged.noise, noise));
    match (&mut merged.baseline, report.baseline) {
        (Some(all), Some(more)) => {
            all.resolved.extend(more.resolved);
            all.unchecked.extend(more.unchecked);
        }
        (all, more) => *all = all.take().or(more),
    }
    match (&mut merged.verdict, report.verdict) {
        (Some(all), Some(more)) => {
            all.passed &= more.passed;
            all.fail_on = all.fail_on.min(more.fail_on);
            all.blockers.extend(more.blockers);
            all.remarks.extend(more.remarks);
            all.allow.extend(more.allow);
            all.waivers.extend(more.waivers);
            all.also_approved.extend(more.also_approved);
        }
        (all, more) => *all = all.take().or(more),
    }
}
