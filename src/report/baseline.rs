//! Compares a report with an earlier one.

use super::merge::rename;
use super::{Baseline, Finding, Masked, Novelty, Object, Report, WorkspaceSummary};
use crate::model::drift::Coverage;
use crate::model::pattern::wildcard_match;
use crate::model::{Cause, Map, Set, Severity};
use crate::redact::MASK;

type Identity<'r> = ([&'r Option<Masked>; 3], &'r Option<Object>, Cause);

/// No message is part of it, since a later release may word one otherwise.
fn identity(finding: &Finding) -> Identity<'_> {
    ([&finding.workspace, &finding.address, &finding.deposed], &finding.object, finding.cause)
}

/// Marks each finding as new or unchanged, and lists those of `earlier` that are gone.
pub fn compare(report: &mut Report, input: Masked, mut earlier: Report) {
    if let ([now], [then]) = (&report.workspaces[..], &earlier.workspaces[..])
        && (now.name.is_none() || then.name.is_none())
    {
        rename(&mut earlier, |_| now.name.clone());
    }
    // What the earlier run could not look for is still open.
    let mut open = earlier.findings;
    open.extend(earlier.baseline.into_iter().flat_map(|baseline| baseline.unchecked));
    // A run can have several faults of one cause.
    let mut known: Map<Identity, Vec<&Finding>> = Map::default();
    open.iter().for_each(|finding| known.entry(identity(finding)).or_default().push(finding));
    for finding in &mut report.findings {
        let mut alike = known.get(&identity(finding)).into_iter().flatten();
        let is_known = alike.any(|then| shows_no_more(finding, then, !earlier.values_withheld));
        finding.novelty = Some(if is_known { Novelty::Unchanged } else { Novelty::New });
    }
    // A call that a retry recovered is not the failure that the baseline has.
    let stands = |finding: &&Finding| finding.severity > Severity::Note || !finding.cause.is_run_fault();
    let present: Set<Identity> = report.findings.iter().filter(stands).map(identity).collect();
    open.retain(|finding| finding.severity > Severity::Note && !present.contains(&identity(finding)));
    open.iter_mut().for_each(|finding| finding.novelty = None);
    let searched = searched(report);
    let is_gone = |finding: &Finding| {
        searched.get(&finding.workspace).is_some_and(|workspace| looked_for(workspace, finding))
    };
    let (resolved, unchecked) = open.into_iter().partition(is_gone);
    report.baseline = Some(Baseline { input, resolved, unchecked });
}

/// An object that has drifted further is news.
fn shows_no_more(now: &Finding, then: &Finding, has_values: bool) -> bool {
    now.severity <= then.severity
        && now.paths.iter().all(|path| then.paths.contains(path))
        && (!has_values || has_no_other_values(now, then))
}

fn has_no_other_values(now: &Finding, then: &Finding) -> bool {
    let earlier = values(then);
    values(now).difference(&earlier).all(|(path, views)| {
        let is_shown_by = |longer: &[&Masked]| {
            views.len() == longer.len()
                && views.iter().zip(longer).all(|(view, longer)| may_shorten(view, longer))
        };
        earlier.iter().any(|(known, longer)| known == path && is_shown_by(longer))
    })
}

/// Whether `short` is `long` with more left out. A baseline may be from a release that printed
/// a script whole, where this one prints a part of it, its length or a mask.
fn may_shorten(short: &str, long: &str) -> bool {
    const LENGTH_ONLY: &str = "(a text of ";
    let mut pieces = short.split(LENGTH_ONLY);
    let first = pieces.next().unwrap_or_default().to_owned();
    let pattern =
        pieces.fold(first, |done, piece| done + "*" + piece.split_once(')').map_or(piece, |(_, rest)| rest));
    let pattern = ["…\"", "\"…", "…", MASK].iter().fold(pattern, |pattern, gap| pattern.replace(gap, "*"));
    short == long || (!long.contains(LENGTH_ONLY) && wildcard_match(&pattern, long))
}

/// Each changed value with its views, without the index of an element, which shifts.
fn values(finding: &Finding) -> Set<(&str, Vec<&Masked>)> {
    let each = finding.values.iter().map(|comparison| {
        let is_element = comparison.path.ends_with(']') && !comparison.path.ends_with("\"]");
        let collection =
            comparison.path.rsplit_once('[').filter(|_| is_element).map(|(collection, _)| collection);
        (collection.unwrap_or(&comparison.path), comparison.views.iter().map(|view| &view.value).collect())
    });
    each.collect()
}

/// A search for unmanaged objects sees only the types of its listings, and no change.
fn looked_for(workspace: &WorkspaceSummary, finding: &Finding) -> bool {
    match (workspace.inventory(), &finding.object) {
        (Some(inventory), Some(object)) => {
            inventory.types.iter().any(|listed| listed.type_name == object.type_name)
        }
        (inventory, object) => inventory.is_none() && object.is_none(),
    }
}

/// The workspaces that were seen in full, by name.
fn searched(report: &Report) -> Map<&Option<Masked>, &WorkspaceSummary> {
    let failed = report.findings.iter().filter(|finding| finding.spoils_run());
    let failed: Set<_> = failed.map(|finding| &finding.workspace).collect();
    let whole = report.workspaces.iter().filter(|workspace| workspace.coverage() == Coverage::Full);
    whole.map(|workspace| (&workspace.name, workspace)).filter(|(name, _)| !failed.contains(name)).collect()
}
