//! Which lines differ between the two revisions of a file.

use std::cell::RefCell;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::input::config::add_file;
use crate::model::Map;
use crate::model::config::Configuration;
use crate::model::files::{FileId, Span};
use crate::model::finding::{Edit, Side};

const LARGEST_FILE: u64 = 16 << 20;

/// Lines of the base, and those that take their place, counted from 0.
#[derive(Clone)]
struct Hunk {
    base: Range<usize>,
    head: Range<usize>,
}

pub struct Changes<'c> {
    head: &'c Configuration,
    base: &'c Configuration,
    hunks: RefCell<Map<PathBuf, Rc<[Hunk]>>>,
}

/// A file that only one revision's expressions read may still be there in the other.
fn file_at(config: &Configuration, path: &Path) -> Option<FileId> {
    config
        .files
        .find(path)
        .or_else(|| Some(add_file(config, path, config.tree()?.read(path, LARGEST_FILE).ok()?)))
}

fn lines_in(config: &Configuration, file: Option<FileId>) -> Vec<&str> {
    file.map_or("", |file| &config.files[file].text).split_inclusive('\n').collect()
}

fn span_of(config: &Configuration, file: Option<FileId>, lines: &Range<usize>) -> Option<Span> {
    let all = lines_in(config, file);
    let offset = |line: usize| all.iter().take(line).map(|text| text.len()).sum::<usize>();
    file.map(|file| Span { file, range: offset(lines.start)..offset(lines.end) })
}

impl<'c> Changes<'c> {
    pub fn new(head: &'c Configuration, base: &'c Configuration) -> Self {
        Self { head, base, hunks: RefCell::default() }
    }

    pub fn config(&self, side: Side) -> &'c Configuration {
        if side == Side::Head { self.head } else { self.base }
    }

    fn hunks(&self, path: &Path) -> Rc<[Hunk]> {
        let compare = || {
            let [base, head] = [self.base, self.head].map(|config| {
                let lines = lines_in(config, file_at(config, path)).into_iter();
                lines
                    .map(|line| line.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']))
                    .collect::<Vec<_>>()
            });
            let operations = capture_diff_slices(Algorithm::Patience, &base, &head)
                .into_iter()
                .filter(|operation| operation.tag() != DiffTag::Equal);
            operations
                .map(|operation| Hunk { base: operation.old_range(), head: operation.new_range() })
                .collect()
        };
        Rc::clone(self.hunks.borrow_mut().entry(path.to_owned()).or_insert_with(compare))
    }

    /// The changed lines that `span` of one side lies on.
    pub fn edits_at(&self, side: Side, span: &Span) -> Vec<Edit> {
        let file = &self.config(side).files[span.file];
        let (first, last) = file.lines_of(&span.range);
        let files = [self.base, self.head].map(|config| file_at(config, &file.path));
        let edit = |hunk: &Hunk| {
            let (own, other) =
                if side == Side::Head { (&hunk.head, &hunk.base) } else { (&hunk.base, &hunk.head) };
            let own = Some(own.start.max(first - 1)..own.end.min(last)).filter(|lines| !lines.is_empty())?;
            let other = self.counterpart(side, &own, other, files);
            let (base, head) = if side == Side::Head { (other, own) } else { (own, other) };
            let (shown, lines) = if head.is_empty() { (Side::Base, &base) } else { (Side::Head, &head) };
            Some(Edit {
                file: file.path.clone(),
                lines: lines.start + 1..=lines.end,
                side: shown,
                removed: span_of(self.base, files[0], &base),
                added: span_of(self.head, files[1], &head),
            })
        };
        self.hunks(&file.path).iter().filter_map(edit).collect()
    }

    /// Of the other side's lines in a hunk, those that are the same entry: `size = 2` for `size = 3`.
    fn counterpart(
        &self,
        side: Side,
        own: &Range<usize>,
        other: &Range<usize>,
        [base, head]: [Option<FileId>; 2],
    ) -> Range<usize> {
        let (base, head) = (lines_in(self.base, base), lines_in(self.head, head));
        let (ours, theirs) = if side == Side::Head { (head, base) } else { (base, head) };
        let lead = |line: &str| line.split(['=', ':', '"', ',']).next().unwrap_or_default().trim().to_owned();
        let twin = other.clone().find(|&line| lead(theirs[line]) == lead(ours[own.start]));
        twin.map_or(other.start..other.start, |line| line..(line + own.len()).min(other.end))
    }
}
