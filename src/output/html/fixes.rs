//! A finding's fixes, and the patches that carry them out. Only a patch is offered to copy: the edits
//! of two fixes in one file would not apply one after the other.

use askama::Template;
use askama::filters::HtmlSafe;

use super::inline::{Name, Prose};
use crate::model::Map;
use crate::output::patches::{Offer, offers};
use crate::report::{Command, Fix, Report};
use crate::support::english::counted;

/// A longer edit starts folded.
const MOST_UNFOLDED_LINES: usize = 10;

#[derive(Template)]
#[template(path = "patches.html")]
pub struct Patches<'r> {
    /// The command that makes them.
    maker: &'static str,
    offers: Vec<Offer<'r>>,
    /// Each fix's position among them. Fixes of different findings can be equal, so it goes by address.
    positions: Map<*const Fix, usize>,
}

impl HtmlSafe for Patches<'_> {}

impl<'r> Patches<'r> {
    pub fn new(report: &'r Report) -> Self {
        let offers = offers(report);
        let positions = offers.iter().enumerate().flat_map(|(position, offer)| {
            offer.fixes.iter().map(move |&(_, fix)| (std::ptr::from_ref(fix), position))
        });
        let maker = if report.command == Command::Compare { "tfsleuth fix --adopt" } else { "tfsleuth fix" };
        Self { maker, positions: positions.collect(), offers }
    }

    pub fn remedy(&'r self, fix: &'r Fix) -> Remedy<'r> {
        let patch = self.positions.get(&std::ptr::from_ref(fix)).map(|&at| (at + 1, &self.offers[at]));
        Remedy { fix, maker: self.maker, patch }
    }
}

#[derive(Template)]
#[template(path = "fix.html")]
pub struct Remedy<'r> {
    fix: &'r Fix,
    maker: &'static str,
    /// With its number on the page.
    patch: Option<(usize, &'r Offer<'r>)>,
}

impl HtmlSafe for Remedy<'_> {}

impl<'r> Remedy<'r> {
    /// The lines that it adds and removes, under the name of each file.
    fn edit(&self) -> Vec<(&'static str, &'r str)> {
        let lines = coloured(self.fix.own_edit().unwrap_or_default()).into_iter();
        let shown = lines.filter_map(|(class, line)| match class {
            "added" | "removed" => Some((class, line.trim_end())).filter(|(_, line)| line.len() > 1),
            "quiet" => {
                Some((class, line.strip_prefix("+++ ")?.trim_end().trim_matches('"').strip_prefix("b/")?))
            }
            _ => None,
        });
        shown.collect()
    }
}

/// The lines of a patch, each with the class that colours it.
fn coloured(patch: &str) -> Vec<(&'static str, &str)> {
    let lines: Vec<&str> = patch.split_inclusive('\n').collect();
    let starts_file = |at: usize| matches!(lines[at..], [old, new, hunk, ..] if old.starts_with("--- ") && new.starts_with("+++ ") && hunk.starts_with("@@ "));
    let class = |at: usize| match lines[at].chars().next() {
        _ if starts_file(at) || starts_file(at.saturating_sub(1)) => "quiet",
        Some('+') => "added",
        Some('-') => "removed",
        Some(' ') => "kept",
        _ => "quiet",
    };
    (0..lines.len()).map(|at| (class(at), lines[at])).collect()
}
