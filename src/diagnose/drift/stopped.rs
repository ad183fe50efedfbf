//! Drift that shows only that a machine is off.

use crate::diagnose::Context;
use crate::model::finding::{Comparison, View};
use crate::model::{Cause, Finding, Remedy, RemedyKind};

/// Such a value is wrong again once the machine runs, so it must not be written into the configuration.
pub fn keep_from_adopting(context: &Context, finding: &mut Finding) {
    let Some(address) = &finding.address else { return };
    let quirk_of = |comparison: &Comparison| {
        let sides = [comparison.view(View::State)?, comparison.view(View::EarlierState)?];
        context.quirk(address, &comparison.path, |_| sides).filter(|(it, _)| it.cause == Cause::ObjectStopped)
    };
    let (quirks, paths): (Vec<_>, Vec<_>) = finding.comparisons.iter().filter_map(quirk_of).unzip();
    let Some(quirk) = quirks.first() else { return };
    finding.remedies.retain_mut(|remedy| match &mut remedy.kind {
        RemedyKind::SetArguments(values) => {
            values.retain(|(path, _)| !paths.iter().any(|stopped| stopped.overlaps(path)));
            !values.is_empty()
        }
        _ => true,
    });
    let advice = [&quirk.why].into_iter().chain(&quirk.remedy).map(String::as_str).collect::<Vec<_>>();
    finding.remedies.insert(0, Remedy::new(RemedyKind::Advice, advice.join(": ")));
}
