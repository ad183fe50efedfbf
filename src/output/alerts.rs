//! A report as a flat list of located messages, which is what CI systems take.

use std::path::Path;

use super::phrases::{ruling_line, side_by_side, why};
use super::repository::Repository;
use super::summary::evidence_place;
use crate::model::{Cause, Map, Severity};
use crate::report::{Finding, Location, Masked, Report, Standing};

/// What kind of thing an alert tells of.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rule {
    /// It fails the gate, and is no finding.
    Gate,
    /// A workspace could not be read or refreshed.
    Unchecked,
    Cause(Cause),
}

impl Rule {
    pub fn id(self) -> &'static str {
        match self {
            Rule::Gate => "gate",
            Rule::Unchecked => "unchecked",
            Rule::Cause(cause) => cause.id(),
        }
    }
}

pub struct Alert<'r> {
    pub rule: Rule,
    pub finding: Option<&'r Finding>,
    pub level: Severity,
    pub title: String,
    /// From the repository's root.
    pub file: String,
    /// `None` where `file` only stands in.
    pub location: Option<&'r Location>,
    pub fingerprint: String,
}

impl Alert<'_> {
    pub fn line(&self) -> usize {
        self.location.map_or(1, |location| location.line)
    }

    /// The title, and below it everything that is known.
    pub fn message(&self) -> String {
        let lines = [self.title.clone()].into_iter().chain(self.finding.into_iter().flat_map(details));
        lines.collect::<Vec<_>>().join("\n")
    }
}

/// Under `check`, the ruling outranks the severity.
pub fn level(finding: &Finding) -> Severity {
    match finding.standing() {
        Some(Standing::Fails) => Severity::Error,
        Some(Standing::Approved) => Severity::Note,
        _ => finding.severity,
    }
}

/// What fails the run as a whole, then each finding.
pub fn alerts<'r>(report: &'r Report, repository: &Repository) -> Vec<Alert<'r>> {
    let stand_in = repository.stand_in(report);
    let mut fingerprints = Fingerprints { folder: repository.folder(), seen: Map::default() };
    let blockers = report.verdict.iter().flat_map(|verdict| &verdict.blockers);
    let broken = report.workspaces.iter().filter_map(|workspace| {
        let name = workspace.name.as_deref().unwrap_or("the workspace");
        Some((Rule::Unchecked, format!("{name} could not be checked: {}", workspace.error.as_ref()?)))
    });
    let mut alerts = Vec::new();
    for (rule, title) in blockers.map(|blocker| (Rule::Gate, blocker.to_string())).chain(broken) {
        let (file, fingerprint) = (stand_in.clone(), fingerprints.next(&[rule.id(), &title]));
        alerts.push(Alert {
            rule,
            finding: None,
            level: Severity::Error,
            title,
            file,
            location: None,
            fingerprint,
        });
    }
    for finding in &report.findings {
        // Of several plans, each workspace is named after its file.
        let own_plan =
            || repository.inside(finding.workspace.as_deref().filter(|name| Path::new(name).is_file())?);
        let location = finding.location.as_ref().map(|place| place.module_call.as_deref().unwrap_or(place));
        let file = location.and_then(|location| repository.inside(&location.file));
        alerts.push(Alert {
            rule: Rule::Cause(finding.cause),
            finding: Some(finding),
            level: level(finding),
            title: title(finding),
            location: file.as_ref().and(location),
            file: file.or_else(own_plan).unwrap_or_else(|| stand_in.clone()),
            fingerprint: fingerprints.of(finding),
        });
    }
    alerts
}

fn title(finding: &Finding) -> String {
    finding
        .workspace
        .as_ref()
        .map_or_else(|| finding.summary.to_string(), |name| format!("{name}: {}", finding.summary))
}

fn details(finding: &Finding) -> Vec<String> {
    let mut lines = vec![format!("why: {}", why(finding))];
    lines.extend(super::blame::sentence(finding).map(|sentence| format!("change: {sentence}")));
    lines.extend(super::loss::loss_line(finding).map(|line| format!("loses: {line}")));
    lines.extend(ruling_line(finding).map(|line| format!("gate: {line}")));
    lines.extend(finding.root.iter().map(|root| format!("root: {root}")));
    for (position, fix) in finding.fixes.iter().enumerate() {
        lines.push(format!("{}: {}", if position == 0 { "fix" } else { "or" }, fix.advice));
        lines.extend(fix.hides.iter().map(|caveat| format!("caveat: {caveat}")));
        lines.extend(fix.command.iter().map(|command| format!("  {command}")));
        lines.extend(fix.block.iter().map(ToString::to_string));
    }
    lines.extend(finding.values.iter().map(|values| format!("values: {}", side_by_side(values))));
    lines.extend(
        finding.evidence.iter().map(|seen| format!("evidence: {} ({})", seen.text, evidence_place(seen))),
    );
    lines
}

struct Fingerprints {
    folder: String,
    seen: Map<u64, usize>,
}

impl Fingerprints {
    /// No line and no cause goes into it, so it outlasts an edit above it and a sharper diagnosis.
    fn of(&mut self, finding: &Finding) -> String {
        let path = finding.paths.iter().map(Masked::as_str).min();
        let [workspace, address, deposed] =
            [&finding.workspace, &finding.address, &finding.deposed].map(Option::as_deref);
        let object = finding.object.as_ref().map(|object| format!("{} {}", object.type_name, object.id));
        let subject = address.or(object.as_deref()).unwrap_or(finding.cause.id());
        self.next(&[workspace, Some(subject), deposed, path].map(Option::unwrap_or_default))
    }

    /// A code host merges equal fingerprints, so repeats are numbered.
    fn next(&mut self, parts: &[&str]) -> String {
        let bytes = [self.folder.as_str()]
            .into_iter()
            .chain(parts.iter().copied())
            .flat_map(|part| part.bytes().chain([0]));
        // FNV-1a, because the standard hashers may change between releases.
        let hash = bytes.fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
        });
        let count = self.seen.entry(hash).or_default();
        *count += 1;
        format!("{hash:016x}:{count}")
    }
}
