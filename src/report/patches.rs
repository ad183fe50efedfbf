//! Gives each published finding the patch that `tfsleuth fix` would make for it.

use super::Finding;
use crate::fix::text::{apply, diff};
use crate::fix::{Fix, Proposals};
use crate::model::config::Configuration;
use crate::model::{self, Remedy, RemedyKind};
use crate::redact::{Masked, Redactor};
use crate::support::english::listed;
use crate::support::paths::from_here;

/// Each patch costs a pass over its files, so a report stops making them after this many bytes.
const SOURCE_BUDGET: usize = 2 << 20;
/// A longer patch is given once, with the first finding that it settles.
const LONGEST_REPEATED: usize = 4096;

/// `published` holds the `findings` that `proposals` were made for, in the same order.
pub fn attach_patches(
    published: &mut [Finding],
    findings: &[model::Finding],
    proposals: &Proposals,
    config: &Configuration,
    redactor: &Redactor,
) {
    let mut spent = 0;
    for fix in &proposals.fixes {
        let patch = (spent < SOURCE_BUDGET).then(|| patch(fix, config, redactor, &mut spent)).flatten();
        let safe = fix.doubt.is_none() && !fix.forgets && fix.is_editable(config);
        for (position, &(finding, remedy)) in fix.findings.iter().enumerate() {
            let published = &mut published[finding].fixes[remedy];
            if let Some(advice) = advice_as_patched(&findings[finding].remedies[remedy], fix) {
                published.advice = redactor.text(&advice);
            }
            if published.hides.is_none() {
                published.hides = fix.edit_doubt().map(|doubt| redactor.text(doubt));
            }
            published.safe = safe;
            published.patch =
                patch.as_ref().filter(|it| position == 0 || it.len() <= LONGEST_REPEATED).cloned();
        }
    }
}

/// Terraform skips some paths in `ignore_changes`, so the words must name those that the patch has.
fn advice_as_patched(remedy: &Remedy, fix: &Fix) -> Option<String> {
    let RemedyKind::IgnoreChanges(wanted) = &remedy.kind else { return None };
    Some(remedy.advice.replacen(&listed(wanted), &listed(fix.ignored()), 1))
}

fn patch(fix: &Fix, config: &Configuration, redactor: &Redactor, spent: &mut usize) -> Option<Masked> {
    let files = apply(config, fix.edits())?;
    *spent += files.iter().map(|file| file.text.len()).sum::<usize>();
    let diffs =
        files.iter().map(|file| diff::unified(file, &redactor.text(&from_here(&file.path)), redactor));
    let text = diffs.collect::<Option<String>>()?;
    Some(Redactor::patch(text))
}
