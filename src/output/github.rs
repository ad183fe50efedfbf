//! Workflow commands, which GitHub Actions shows as annotations: one for each problem, the worst first.

use std::io::{self, Write};

use super::alerts::{Alert, alerts, level};
use super::entries::{Entry, entries};
use super::phrases::clipped;
use super::repository::Repository;
use super::summary::{gate_line, verdict};
use super::text::inert;
use crate::model::{Map, Severity};
use crate::report::{Finding, Report};
use crate::support::english::counted;

/// GitHub shows this many of each level for a step, and drops the rest without a word.
const MOST_OF_A_LEVEL: usize = 10;
/// GitHub cuts a message at 4,096.
const MOST_CHARACTERS: usize = 4000;
const MOST_NAMED: usize = 8;

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let alerts = alerts(report, &Repository::around_current_folder());
    let entries = entries(&report.findings);
    let key = |finding: &Finding| {
        (
            finding.workspace.clone(),
            finding.summary.clone(),
            finding.deposed.clone(),
            finding.cause,
            finding.why.clone(),
        )
    };
    let by_finding: Map<_, &Alert> =
        alerts.iter().filter_map(|alert| Some((key(alert.finding?), alert))).collect();
    let blockers =
        alerts.iter().filter(|alert| alert.finding.is_none()).map(|alert| (alert.level, alert, None));
    let problems = entries.iter().filter_map(|entry| {
        let lead = by_finding.get(&key(entry.leads()[0]))?;
        Some((entry.findings().map(level).max()?, *lead, Some(entry)))
    });
    let all: Vec<_> = blockers.chain(problems).collect();

    let mut text = String::new();
    for (severity, command) in
        [(Severity::Error, "error"), (Severity::Warning, "warning"), (Severity::Note, "notice")]
    {
        let of_level: Vec<_> = all.iter().filter(|(level, ..)| *level == severity).collect();
        let shown = if of_level.len() > MOST_OF_A_LEVEL { MOST_OF_A_LEVEL - 1 } else { of_level.len() };
        text.extend(of_level[..shown].iter().map(|(_, alert, entry)| annotation(command, alert, *entry)));
        if shown < of_level.len() {
            let more = of_level.len() - shown;
            text += &format!(
                "::{command} title=tfsleuth::{more} more do not fit here; the text report has them all\n"
            );
        }
    }
    text.extend(super::loss::data_line(report, data).map(|line| line + "\n"));
    text += &format!("{}\n", verdict(report, &entries));
    text.extend(gate_line(report, &entries).map(|line| line + "\n"));
    out.write_all(text.as_bytes())
}

fn annotation(command: &str, alert: &Alert, entry: Option<&Entry>) -> String {
    let place = alert.location.map(|place| {
        let (file, line) = (property(&alert.file), place.line);
        format!("file={file},line={line},endLine={line},col={},endColumn={},", place.column, place.end_column)
    });
    let whole = alert.message();
    let (title, details) = whole.split_once('\n').unwrap_or((&whole, ""));
    let lines =
        [title.to_owned()].into_iter().chain(entry.into_iter().flat_map(rest_of)).chain([details.to_owned()]);
    let message = lines.collect::<Vec<_>>().join("\n");
    let message = data(&clipped(message.trim_end(), MOST_CHARACTERS));
    format!("::{command} {}title=tfsleuth {}::{message}\n", place.unwrap_or_default(), alert.rule.id())
}

/// What an entry holds beside its first finding.
fn rest_of(entry: &Entry) -> Vec<String> {
    let listed = |label: &str, findings: Vec<&Finding>| {
        let names: Vec<&str> =
            findings.iter().take(MOST_NAMED).filter_map(|found| found.address.as_deref()).collect();
        let more = if findings.len() > MOST_NAMED { ", …" } else { "" };
        let count = counted(findings.len(), "more object");
        (!findings.is_empty()).then(|| format!("{label} ({count}): {}{more}", names.join(", ")))
    };
    let causes = entry.leads()[1..].iter().map(|other| format!("also {}: {}", other.cause, other.why));
    causes
        .chain(listed("likewise", entry.objects[1..].iter().map(|causes| causes[0]).collect()))
        .chain(listed("chain", entry.effects.iter().map(|effect| effect.finding).collect()))
        .collect()
}

fn data(text: &str) -> String {
    inert(text).replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
