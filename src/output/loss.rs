//! What an apply loses, in words that every format shares.

use super::phrases::name;
use crate::model::Set;
use crate::report::{Finding, LossKind, Report};

const MOST_NAMED: usize = 6;

/// The words after "loses".
pub fn loss_line(finding: &Finding) -> Option<&str> {
    finding.loss.as_ref().map(|loss| loss.summary.as_str())
}

/// ` [loses data, no final snapshot]`, for an object that has only a line. Empty where nothing goes for good.
pub fn mark(finding: &Finding) -> String {
    let Some(loss) = &finding.loss else { return String::new() };
    let lasting = loss.kinds.iter().filter_map(|kind| match kind {
        LossKind::Data => Some("data"),
        LossKind::Key => Some("a key"),
        LossKind::Secret => Some("a secret"),
        LossKind::Address => Some("its address"),
        LossKind::Service => None,
    });
    let lasting = lasting.collect::<Vec<_>>().join(" and ");
    let snapshot = match loss.final_snapshot {
        Some(true) => ", with a final snapshot",
        Some(false) => ", no final snapshot",
        None => "",
    };
    let protected = if loss.protected == Some(true) { ", protected" } else { "" };
    if lasting.is_empty() { lasting } else { format!(" [loses {lasting}{snapshot}{protected}]") }
}

pub fn marked_name(finding: &Finding) -> String {
    name(finding) + &mark(finding)
}

/// The line above the verdict that names the objects whose data the plan loses. `spelled` escapes a name.
pub fn data_line(report: &Report, spelled: impl Fn(&str) -> String) -> Option<String> {
    let mut seen = Set::default();
    let losing = report.findings.iter().filter(|finding| finding.loses_data());
    let mut objects: Vec<&Finding> = losing
        .filter(|finding| seen.insert((&finding.workspace, &finding.address, &finding.deposed)))
        .collect();
    // What nothing saves comes first, since the list may be cut.
    objects.sort_by_key(|finding| {
        let is_guarded =
            |loss: &crate::report::Loss| loss.protected == Some(true) || loss.final_snapshot == Some(true);
        (!finding.destroys(), finding.loss.as_ref().is_some_and(is_guarded))
    });
    let named = |finding: &&Finding| {
        let mut text = spelled(finding.address.as_deref().unwrap_or_default());
        text.extend(finding.deposed.iter().map(|_| " (deposed)"));
        text.extend(finding.workspace.iter().map(|workspace| format!(" in {}", spelled(workspace))));
        text
    };
    let names: Vec<String> = objects.iter().take(MOST_NAMED).map(named).collect();
    let more = (objects.len() > MOST_NAMED).then(|| format!(" and {} more", objects.len() - MOST_NAMED));
    (!names.is_empty()).then(|| format!("Data at stake: {}{}", names.join(", "), more.unwrap_or_default()))
}
