//! Gives each published fix its edit, and the patch that `tfsleuth fix` would make of its files.
//!
//! Two edits of one file, each as a diff of its own, seldom apply one after the other. So a file is
//! in one patch at most, which has the edits of every fix that goes with it.

use std::path::Path;

use super::Finding;
use crate::fix::text::{Claims, Edit, apply, diff};
use crate::fix::{Fix, Proposals};
use crate::model::config::Configuration;
use crate::model::{self, Map, Remedy, RemedyKind, Set};
use crate::redact::{Masked, Redactor};
use crate::support::paths::from_here;

/// Each diff costs a pass over its files, so a report stops making them after this many bytes.
const SOURCE_BUDGET: usize = 2 << 20;
/// The time that a diff takes grows with the square of its changes.
const MOST_FIXES_IN_PATCH: usize = 500;
/// A longer diff is given once, with the first finding that it settles.
const LONGEST_REPEATED: usize = 4096;

/// `published` holds the `findings` that `proposals` were made for, in the same order.
pub fn attach_patches(
    published: &mut [Finding],
    findings: &[model::Finding],
    proposals: &Proposals,
    config: &Configuration,
    redactor: &Redactor,
) {
    let mut differ = Differ { config, redactor, spent: 0 };
    let mut offered = Vec::new();
    for fix in &proposals.fixes {
        let is_tried = differ.spent < SOURCE_BUDGET;
        let edit = differ.diff(fix.edits());
        let is_editable = fix.is_editable(config);
        for (position, &(finding, remedy)) in proposals.led_by(fix).enumerate() {
            let published = &mut published[finding].fixes[remedy];
            if let Some(advice) = advice_as_patched(&findings[finding].remedies[remedy], fix) {
                published.advice = redactor.text(&advice);
            }
            if published.hides.is_none() {
                published.hides = fix.edit_doubt().map(|doubt| redactor.text(doubt));
            }
            published.safe = is_editable && fix.doubt.is_none() && !fix.forgets;
            published.edit = given_at(position, &edit);
        }
        // An edit that cannot be shown would take its file's whole patch with it.
        if is_editable && (edit.is_some() || !is_tried) && proposals.led_by(fix).next().is_some() {
            offered.push(fix);
        }
    }

    differ.spent = 0;
    for group in patch_groups(offered, config).iter().filter(|group| group.len() <= MOST_FIXES_IN_PATCH) {
        let Some(&(finding, remedy)) = proposals.led_by(group[0]).next() else { continue };
        let alone = published[finding].fixes[remedy].edit.clone().filter(|_| group.len() == 1);
        let patch = alone.or_else(|| differ.diff(group.iter().flat_map(|fix| fix.edits())));
        let first_file = group.iter().flat_map(|fix| files_of(fix, config)).min().filter(|_| patch.is_some());
        let name = first_file.map(|path| redactor.text(&from_here(path)));
        for (position, &(finding, remedy)) in group.iter().flat_map(|fix| proposals.led_by(fix)).enumerate() {
            let published = &mut published[finding].fixes[remedy];
            published.patch = given_at(position, &patch);
            published.patch_name.clone_from(&name);
            published.edit.take_if(|edit| published.patch.as_ref() == Some(edit));
        }
    }
}

fn given_at(position: usize, diff: &Option<Masked>) -> Option<Masked> {
    diff.as_ref().filter(|diff| position == 0 || diff.len() <= LONGEST_REPEATED).cloned()
}

/// Terraform skips some paths in `ignore_changes`, so the words must name those that the patch has.
fn advice_as_patched(remedy: &Remedy, fix: &Fix) -> Option<String> {
    let RemedyKind::IgnoreChanges(ignoring) = &remedy.kind else { return None };
    Some(ignoring.advice_naming(fix.ignored()))
}

fn files_of<'f>(fix: &'f Fix, config: &'f Configuration) -> impl Iterator<Item = &'f Path> {
    fix.edits().filter_map(|edit| edit.path(config))
}

/// The fixes of each patch. A file goes to the safest kind of fix that edits it, so that nobody
/// takes a guess along with a safe edit.
fn patch_groups<'f>(fixes: Vec<&'f Fix>, config: &'f Configuration) -> Vec<Vec<&'f Fix>> {
    let mut groups = Vec::new();
    let mut taken: Set<&Path> = Set::default();
    for kind in [(false, false), (false, true), (true, false), (true, true)] {
        let mut claims = Claims::default();
        let chosen: Vec<&Fix> = fixes
            .iter()
            .copied()
            .filter(|fix| (fix.forgets, fix.doubt.is_some()) == kind)
            .filter(|fix| !files_of(fix, config).any(|file| taken.contains(file)) && claims.take(fix.edits()))
            .collect();
        taken.extend(chosen.iter().flat_map(|fix| files_of(fix, config)));
        groups.extend(sharing_files(&chosen, config));
    }
    groups
}

/// Fixes that share a file go together. A fix is never split: half of one can destroy more than none.
fn sharing_files<'f>(fixes: &[&'f Fix], config: &'f Configuration) -> Vec<Vec<&'f Fix>> {
    let mut editors: Map<&Path, Vec<usize>> = Map::default();
    for (position, fix) in fixes.iter().enumerate() {
        files_of(fix, config).for_each(|file| editors.entry(file).or_default().push(position));
    }
    let mut is_placed = vec![false; fixes.len()];
    let mut groups = Vec::new();
    for first in 0..fixes.len() {
        let (mut members, mut pending) = (Vec::new(), vec![first]);
        while let Some(next) = pending.pop() {
            if !std::mem::replace(&mut is_placed[next], true) {
                members.push(next);
                pending
                    .extend(files_of(fixes[next], config).filter_map(|file| editors.remove(file)).flatten());
            }
        }
        // Their order is the order of what they add to one place.
        members.sort_unstable();
        groups.extend((!members.is_empty()).then(|| members.iter().map(|&at| fixes[at]).collect()));
    }
    groups
}

struct Differ<'c> {
    config: &'c Configuration,
    redactor: &'c Redactor,
    spent: usize,
}

impl Differ<'_> {
    /// `None` past the budget, and where the diff would not apply once it is masked.
    fn diff<'e>(&mut self, edits: impl Iterator<Item = &'e Edit>) -> Option<Masked> {
        if self.spent >= SOURCE_BUDGET {
            return None;
        }
        let files = apply(self.config, edits)?;
        self.spent += files.iter().map(|file| file.text.len()).sum::<usize>();
        let diffs = files.iter().map(|file| {
            let name = from_here(&file.path);
            diff::unified(file, &name, self.redactor).filter(|_| *self.redactor.text(&name) == name)
        });
        let text = diffs.collect::<Option<String>>()?;
        Some(Redactor::patch(text.clone())).filter(|masked| **masked == text)
    }
}
