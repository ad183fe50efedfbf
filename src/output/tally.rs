//! The words for how the objects stand against the configuration.

use crate::report::{Report, Tally};
use crate::support::english::agree;
use crate::support::english::counted;

fn tallies(report: &Report) -> impl Iterator<Item = &Tally> {
    report.workspaces.iter().filter_map(|workspace| workspace.compared.as_ref())
}

fn total(report: &Report, count: fn(&Tally) -> usize) -> usize {
    tallies(report).map(count).sum()
}

/// The last line of `compare`.
pub fn verdict(report: &Report) -> String {
    let (matching, differing, uncompared) = (
        total(report, |it| it.matching),
        total(report, |it| it.differing),
        total(report, |it| it.uncompared),
    );
    let mut parts = vec![
        format!("{} {}", counted(matching, "object"), agree(matching, "matches", "match")),
        format!("{differing} {}", agree(differing, "differs", "differ")),
    ];
    let others = [
        (total(report, |it| it.only_flags), "only in settings that steer the provider"),
        (total(report, |it| it.not_created), "still to be created"),
    ];
    parts.extend(
        others.iter().filter(|(count, _)| *count > 0).map(|(count, words)| format!("{count} {words}")),
    );
    let mut text = parts.join(", ") + ".";
    if uncompared > 0 {
        let how = if reasons(report).next().is_none() { "; --all says why" } else { "" };
        text += &format!(" {} could not be compared{how}.", counted(uncompared, "argument"));
    }
    if tallies(report).any(|tally| tally.predicted) {
        text += " This is predicted from the state: a plan has the last word.";
    }
    text
}

pub fn reasons(report: &Report) -> impl Iterator<Item = String> {
    tallies(report).flat_map(|tally| &tally.reasons).map(|entry| {
        format!(
            "{}{}: {}",
            entry.address,
            entry.path.as_ref().map(|path| format!(" `{path}`")).unwrap_or_default(),
            entry.reason
        )
    })
}

/// What `explain` and `check` add where objects differ.
pub fn aside(report: &Report) -> Option<String> {
    let differing = Some(total(report, |it| it.differing)).filter(|count| *count > 0)?;
    let noun = if tallies(report).any(|tally| tally.predicted) { "object" } else { "imported object" };
    Some(format!(
        "{} {} from the configuration: `tfsleuth compare` lists how.",
        counted(differing, noun),
        agree(differing, "differs", "differ")
    ))
}

/// Whether every object was compared in full, and none differs.
pub fn is_clean(report: &Report) -> bool {
    report.workspaces.iter().all(|workspace| match &workspace.compared {
        Some(tally) => tally.differing + tally.uncompared == 0,
        None => workspace.plan.is_some(),
    })
}
