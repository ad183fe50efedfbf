//! Which addresses hold each real object: two at once, or one that hands it to another workspace.

mod duplicates;
mod holders;
mod transfers;

pub use self::duplicates::duplicates;
pub use self::holders::{Holder, Holdings, contested, held};
use super::{Context, Diagnosis, Focus};
use crate::model::{Cause, Set};

/// Adds the findings that need every workspace of the run. There is one diagnosis for each context.
pub fn find(contexts: &[Context], diagnoses: &mut [Diagnosis], contested: Vec<(usize, Holdings)>) {
    if contexts.iter().any(|context| context.focus == Focus::Compare) {
        return;
    }
    transfers::find(contexts, diagnoses);
    let (homes, holdings): (Vec<usize>, Vec<Holdings>) = contested.into_iter().unzip();
    // An import beside the delete is a move that lacks its `moved` block, and is told as one.
    let mut seen = Set::default();
    for (home, diagnosis) in diagnoses.iter().enumerate().filter(|_| !holdings.is_empty()) {
        let imported_again = diagnosis.findings.iter().filter(|finding| {
            let target = finding.to.as_ref().and_then(|to| contexts[home].workspace.change(to));
            finding.cause == Cause::AddressChange && target.is_some_and(|change| change.importing.is_some())
        });
        seen.extend(imported_again.map(|finding| (home, finding.address.clone())));
    }
    for (at, finding) in duplicates(&Vec::from_iter(&holdings)) {
        if seen.insert((homes[at], finding.address.clone())) {
            diagnoses[homes[at]].findings.push(finding);
        }
    }
}
