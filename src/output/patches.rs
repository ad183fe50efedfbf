//! The patches that a report offers to copy. Each is offered once, and no two edit one file.

use super::markup::block;
use super::text::inert;
use crate::model::Map;
use crate::report::{Finding, Fix, FixKind, Masked, Report};
use crate::support::english::counted;

pub struct Offer<'r> {
    pub text: &'r str,
    pub files: Vec<&'r str>,
    /// What it carries out.
    pub fixes: Vec<(&'r Finding, &'r Fix)>,
}

/// The safe ones first.
pub fn offers(report: &Report) -> Vec<Offer<'_>> {
    let fixes =
        || report.findings.iter().flat_map(|finding| finding.fixes.iter().map(move |fix| (finding, fix)));
    // A long patch stands at one of its fixes, and the others only name it.
    let named: Map<_, &Masked> = fixes()
        .filter_map(|(finding, fix)| {
            Some(((&finding.workspace, fix.patch_name.as_ref()?), fix.patch.as_ref()?))
        })
        .collect();
    let mut offers: Vec<Offer> = Vec::new();
    let mut positions = Map::default();
    for (finding, fix) in fixes() {
        let by_name = || named.get(&(&finding.workspace, fix.patch_name.as_ref()?)).copied();
        let Some(text) = fix.patch.as_ref().or_else(by_name) else { continue };
        let position = *positions.entry(text).or_insert(offers.len());
        if position == offers.len() {
            offers.push(Offer { text, files: files_in(text), fixes: Vec::new() });
        }
        offers[position].fixes.push((finding, fix));
    }
    // Workspaces that share a file can ask for different edits, and one could be wrong for another.
    let mut uses: Map<&str, usize> = Map::default();
    offers.iter().flat_map(|offer| &offer.files).for_each(|file| *uses.entry(file).or_default() += 1);
    offers.retain(|offer| offer.files.iter().all(|file| uses[file] == 1));
    offers.sort_by_key(|offer| !offer.is_safe());
    offers
}

fn files_in(patch: &str) -> Vec<&str> {
    let lines: Vec<&str> = patch.lines().collect();
    let headers =
        lines.windows(3).filter(|lines| lines[0].starts_with("--- ") && lines[2].starts_with("@@ "));
    let names = headers.filter_map(|lines| lines[1].strip_prefix("+++ "));
    names.filter_map(|name| name.trim_matches(['"', '\t']).strip_prefix("b/")).collect()
}

impl Offer<'_> {
    pub fn is_safe(&self) -> bool {
        self.fixes.iter().all(|(_, fix)| fix.safe)
    }

    /// The flag without which `tfsleuth fix` leaves it out.
    pub fn flag(&self) -> Option<&'static str> {
        self.fixes.iter().find_map(|(_, fix)| flag_for(fix))
    }

    /// `git apply` takes no path outside the current folder.
    pub fn command(&self) -> &'static str {
        match self.files.iter().any(|file| file.starts_with("../")) {
            true => "git apply --unsafe-paths",
            false => "git apply",
        }
    }

    /// As a folded part of a comment. `None` where Markdown would change it, so that it would not apply.
    fn as_markdown(&self) -> Option<String> {
        if self.text.contains('\r') || inert(self.text) != self.text {
            return None;
        }
        // A block drops the space at its end, which in a patch is a blank line of context.
        let fenced = block("diff", &format!("{}.", self.text));
        let (body, fence) = fenced.rsplit_once(".\n")?;
        let caveat = if self.is_safe() { "" } else { ". Not proven safe: read their caveats first" };
        Some(format!(
            "<details><summary>A patch of {} for {}{caveat}</summary>\n\nApply it with `{}`.\n\n{body}{fence}\n\n</details>\n\n",
            super::markup::html_code(&self.files.join(", ")),
            counted(self.fixes.len(), "finding"),
            self.command(),
        ))
    }
}

pub fn flag_for(fix: &Fix) -> Option<&'static str> {
    (!fix.safe).then_some(if fix.kind == FixKind::RemovedBlock { "--keep-removed" } else { "--unsafe" })
}

/// The section of a comment that has as many whole patches as fit in `room` bytes.
pub fn markdown_section(report: &Report, room: usize) -> String {
    let offers = offers(report);
    let (mut shown, mut left_out) = (String::new(), 0);
    for offer in &offers {
        match offer.as_markdown().filter(|text| shown.len() + text.len() <= room) {
            Some(text) => shown += &text,
            None => left_out += 1,
        }
    }
    if left_out > 0 {
        let which = if left_out == 1 { "One patch".into() } else { format!("{left_out} patches") };
        shown += &format!(
            "{which} would not survive in a comment. `tfsleuth fix` and the HTML report have all.\n\n"
        );
    }
    if offers.is_empty() { shown } else { format!("#### Patches\n\n{shown}") }
}
