//! The remedy that makes the configuration describe an object as it is.

use crate::diagnose::wrong_object::is_identity;
use crate::diagnose::{Context, units};
use crate::model::finding::{Blame, Comparison, View};
use crate::model::{AttrPath, Cause, Finding, Remedy, RemedyKind, Severity, Value};
use crate::support::english::listed;

pub fn offer(context: &Context, finding: &mut Finding) {
    let is_gap = matches!(finding.cause, Cause::ImportGap | Cause::MissingInState | Cause::LostByProvider);
    let has_real_values = matches!(
        finding.cause,
        Cause::ConfigChange
            | Cause::OmittedInConfig
            | Cause::EquivalentValue
            | Cause::Reordered
            | Cause::OutsideChange
            | Cause::ProviderUpgrade
            | Cause::DestructiveUpdate
            | Cause::RiskyUpdate
    );
    let Some(address) =
        finding.address.clone().filter(|_| (is_gap || has_real_values) && finding.severity > Severity::Note)
    else {
        return;
    };
    // A rule that withheld the edit knows that the state's value must not be copied.
    let offers_edit = |remedy: &Remedy| matches!(remedy.kind, RemedyKind::SetArguments(_));
    if finding.comparisons.is_empty()
        || (matches!(finding.cause, Cause::OmittedInConfig | Cause::OutsideChange | Cause::EquivalentValue)
            && !finding.remedies.iter().any(offers_edit))
    {
        return;
    }
    if finding.comparisons.iter().any(|comparison| units::may_differ(context, &address, comparison)) {
        return;
    }
    let is_unreadable = |comparison: &&Comparison| {
        let stored = comparison.view(View::State).unwrap_or(&Value::Null);
        // Where a provider has read an attribute and found nothing, it stores an empty value and not null.
        let was_never_read = is_gap
            && (stored.is_null() || context.is_required(&address, &comparison.path))
            && comparison.path.len() == 1
            && finding.cause == Cause::ImportGap;
        finding.cause == Cause::LostByProvider
            || was_never_read
            || context.is_unreadable(&address, &comparison.path, stored)
    };
    let (ignore, set): (Vec<&Comparison>, Vec<&Comparison>) =
        finding.comparisons.iter().partition(is_unreadable);
    let [ignore, set]: [Vec<AttrPath>; 2] = [ignore, set]
        .map(|comparisons| comparisons.into_iter().map(|comparison| comparison.path.clone()).collect());
    let changes_identity =
        set.iter().any(|path| is_identity(context, &address, path) && finding.cause == Cause::ConfigChange);
    let steps = [
        (!set.is_empty()).then(|| "write the object's real values into the configuration".to_owned()),
        (!ignore.is_empty()).then(|| format!("add {} to lifecycle.ignore_changes", listed(&ignore))),
    ];
    let advice = format!(
        "to keep the object as it is, {}: `tfsleuth fix --adopt` does that",
        steps.into_iter().flatten().collect::<Vec<_>>().join(", and ")
    );
    let hides = (!ignore.is_empty()).then(|| "later edits of what is ignored will have no effect".to_owned());
    let kind = RemedyKind::Adopt { ignore, sets_values: !set.is_empty(), changes_identity };
    let is_replaced = |remedy: &Remedy| {
        matches!(
            remedy.kind,
            RemedyKind::SetArguments(_) | RemedyKind::IgnoreChanges(_) | RemedyKind::Adopt { .. }
        )
    };
    finding.remedies.retain(|remedy| !is_replaced(remedy));
    if finding.blame.as_ref().is_none_or(|blame| *blame == Blame::NotThisChange) {
        finding.remedies.insert(0, Remedy { hides, ..Remedy::new(kind, advice) });
    }
}
