//! The remedy that makes the configuration describe an object as it is.

use crate::diagnose::origin::is_known_import;
use crate::diagnose::wrong_object::is_identity;
use crate::diagnose::{Context, units};
use crate::model::finding::{Blame, Comparison, Effect, View};
use crate::model::{AttrPath, Cause, Finding, Ignoring, Remedy, RemedyKind, Severity, Value};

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
        let was_never_read = finding.cause == Cause::ImportGap
            && comparison.path.len() == 1
            && (stored.is_null() || context.is_required(&address, &comparison.path));
        finding.cause == Cause::LostByProvider
            || was_never_read
            || context.is_unreadable(&address, &comparison.path, stored)
    };
    let (ignore, set): (Vec<&Comparison>, Vec<&Comparison>) =
        finding.comparisons.iter().partition(is_unreadable);
    // A name that the object lacks, such as a `Name` tag, is no sign of another object.
    let changes_identity = finding.cause == Cause::ConfigChange
        && set.iter().any(|it| {
            is_identity(context, &address, &it.path)
                && it.view(View::State).is_some_and(|real| !real.is_empty())
        });
    let [ignore, set]: [Vec<AttrPath>; 2] = [ignore, set]
        .map(|comparisons| comparisons.into_iter().map(|comparison| comparison.path.clone()).collect());
    let steps = [
        (!set.is_empty()).then(|| "write the object's real values into the configuration".to_owned()),
        (!ignore.is_empty()).then(|| Ignoring::default().advice_naming(&ignore)),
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
    if finding.cause == Cause::ConfigChange && finding.blame.is_none() {
        let other_id = (is_known_import(context, &address) && !changes_identity)
            .then_some("if it is not the object that you meant to import, correct the import id");
        let apply = match finding.comparisons.iter().any(|it| it.effect == Some(Effect::Replace)) {
            true => {
                "if the configuration's value is meant, save what the object holds, and let it be replaced"
            }
            false => "if the configuration's value is meant, apply it",
        };
        let others = other_id.into_iter().chain([apply]);
        finding.remedies = others.map(|advice| Remedy::new(RemedyKind::Advice, advice)).collect();
    }
    if finding.blame.as_ref().is_none_or(|blame| *blame == Blame::NotThisChange) {
        finding.remedies.insert(0, Remedy { hides, ..Remedy::new(kind, advice) });
    }
}
