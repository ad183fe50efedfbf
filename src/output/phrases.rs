//! The parts of a finding as plain text, so that every format words them alike.

use super::entries::Entry;
use crate::model::Confidence;
use crate::report::{Comparison, Finding, Masked, PlannedAction, Standing};

const MOST_INDENT: usize = 6;

pub fn name(finding: &Finding) -> String {
    let address = finding.address.as_deref().unwrap_or("the run");
    finding.to.as_ref().map_or_else(|| address.to_owned(), |to| format!("{address} -> {to}"))
}

pub fn why(finding: &Finding) -> String {
    let doubt = if finding.confidence == Confidence::Possible { " (possible, not proven)" } else { "" };
    format!("{}{doubt}", finding.why)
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
    let mut rows: Vec<(&str, String)> =
        comparison.views.iter().map(|view| (view.view.as_str(), view.value.to_string())).collect();
    rows.extend(way(comparison).map(|way| ("written at", way)));
    let width = rows.iter().map(|(name, _)| name.len()).max().unwrap_or_default();
    let effect = match comparison.effect {
        Some(crate::model::finding::Effect::Replace) => " (forces replacement)",
        Some(crate::model::finding::Effect::Update) => " (changed in place)",
        Some(_) => " (effect unknown: the provider may take the two as equal, or decides case by case)",
        None => "",
    };
    rows.iter().fold(format!("{}{effect}", comparison.path), |text, (name, value)| {
        format!("{text}\n  {name:width$}  {value}")
    })
}

/// `prod.tfvars:5 → var.db → local.size → instance_class`.
pub fn way(comparison: &Comparison) -> Option<String> {
    const MOST_STEPS: usize = 5;
    let mut names: Vec<&str> = comparison.way.iter().map(|step| step.name.as_str()).collect();
    names.dedup();
    if names.len() > MOST_STEPS {
        names.splice(2..names.len() - 2, ["…"]);
    }
    // Where the argument itself is the source, its name says nothing new.
    let is_direct = names.iter().all(|name| !name.contains('.'));
    let steps = names.into_iter().filter(|_| !is_direct);
    Some(steps.fold(comparison.sources.first()?.to_string(), |way, name| format!("{way} → {name}")))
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
        let loss = super::loss::mark(finding);
        format!("{}{} ({how}{doubt}){loss}{apart}", "  ".repeat(effect.depth.min(MOST_INDENT)), name(finding))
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

/// A heading and its lines.
pub struct Section {
    pub heading: String,
    pub lines: Vec<String>,
}
