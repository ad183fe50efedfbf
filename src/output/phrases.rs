//! The parts of a finding as plain text, so that every format words them alike.

use super::entries::Entry;
use crate::model::Confidence;
use crate::report::{Comparison, Finding, Fix, Masked, PlannedAction, Standing};

const MOST_INDENT: usize = 6;

pub fn name(finding: &Finding) -> String {
    let address = finding.address.as_deref().unwrap_or("the run");
    finding.to.as_ref().map_or_else(|| address.to_owned(), |to| format!("{address} -> {to}"))
}

pub fn why(finding: &Finding) -> String {
    let doubt = if finding.confidence == Confidence::Possible { " (possible, not proven)" } else { "" };
    format!("{}{doubt}", finding.why)
}

pub fn advice(fix: &Fix) -> String {
    fix.hides.as_ref().map_or_else(|| fix.advice.to_string(), |hides| format!("{} ({hides})", fix.advice))
}

/// What the gate says of a finding, where that is more than its severity says.
pub fn ruling_line(finding: &Finding) -> Option<String> {
    let ruling = finding.ruling.as_ref()?;
    let reason = ruling.reason.as_ref()?;
    Some(if ruling.standing == Standing::Approved {
        format!("approved by {reason}")
    } else {
        format!("fails: {reason}")
    })
}

pub fn side_by_side(comparison: &Comparison) -> String {
    let width = comparison.views.iter().map(|view| view.view.len()).max().unwrap_or_default();
    let views = comparison.views.iter().map(|view| format!("\n  {:width$}  {}", view.view, view.value));
    views.fold(comparison.path.to_string(), |text, line| text + &line)
}

/// An entry's effects as a tree.
pub fn chain_lines(entry: &Entry) -> impl ExactSizeIterator<Item = String> {
    let standing = entry.leads()[0].standing();
    entry.effects.iter().map(move |effect| {
        let finding = effect.finding;
        let paths: Vec<&str> = finding.paths.iter().map(Masked::as_str).collect();
        let how = match (finding.action, &paths[..]) {
            (_, []) => finding.cause.id().to_owned(),
            (Some(PlannedAction::Update), _) => format!("{}, in place", paths.join(", ")),
            _ => paths.join(", "),
        };
        let apart = match finding.standing().filter(|&own| Some(own) != standing) {
            Some(Standing::Fails) => format!(" {}", ruling_line(finding).unwrap_or("fails".into())),
            Some(Standing::Approved) => " approved".into(),
            _ => String::new(),
        };
        let doubt = if finding.confidence == Confidence::Possible { "; possible, not proven" } else { "" };
        format!("{}{} ({how}{doubt}){apart}", "  ".repeat(effect.depth.min(MOST_INDENT)), name(finding))
    })
}

/// At most `most` lines, and a count of the rest.
pub fn shortened(lines: impl ExactSizeIterator<Item = String>, most: usize) -> String {
    let more =
        lines.len().checked_sub(most).filter(|&more| more > 0).map(|more| format!("… and {more} more"));
    lines.take(most).chain(more).collect::<Vec<_>>().join("\n")
}

/// At most `most` characters, ending with a whole word where there is one.
pub fn clipped(text: &str, most: usize) -> String {
    let Some((end, _)) = text.char_indices().nth(most) else { return text.to_owned() };
    let end = text[..end].rfind(' ').filter(|&space| space > end / 2).unwrap_or(end);
    format!("{}…", &text[..end])
}
