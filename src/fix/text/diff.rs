//! Unified diffs that `git apply` takes, and that show no secret.

use std::ops::Range;
use std::path::PathBuf;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::Patched;
use crate::model::files::SourceFile;
use crate::redact::Redactor;

const CONTEXT: usize = 3;

/// The lines of one side, and which of them show a secret.
struct Side<'t> {
    lines: Vec<&'t str>,
    secret: Vec<bool>,
}

/// Lines of the old text, and those that take their place.
type Change = (Range<usize>, Range<usize>);

/// The diff of one file, which it calls `name`. `None` where it cannot be shown without a secret.
pub fn unified(patched: &Patched, name: &str, redactor: &Redactor) -> Option<String> {
    let secret = patched.source.map(|source| redactor.secret_ranges(source)).unwrap_or_default();
    let old = Side::new(patched.before(), &secret);
    // Secrets that are known by their place in the old text are found on that side.
    let unplaced = SourceFile::new(PathBuf::new(), patched.text.clone());
    let new = Side::new(&patched.text, &redactor.secret_ranges(&unplaced));
    let operations = capture_diff_slices(Algorithm::Myers, &old.lines, &new.lines);
    let changed = operations.iter().filter(|operation| operation.tag() != DiffTag::Equal);
    let changes: Vec<Change> =
        changed.map(|operation| (operation.old_range(), operation.new_range())).collect();

    let from = if patched.source.is_some() { header_path("a", name) } else { "/dev/null".into() };
    let mut diff = format!("--- {from}\n+++ {}\n", header_path("b", name));
    let near = |above: &Change, below: &Change| {
        below.0.start.saturating_sub(above.0.end) <= 2 * CONTEXT && !old.hides(above.0.end..below.0.start)
    };
    for hunk in changes.chunk_by(near) {
        write_hunk(&mut diff, hunk, &old, &new)?;
    }
    Some(diff)
}

fn write_hunk(diff: &mut String, changes: &[Change], old: &Side, new: &Side) -> Option<()> {
    let (first, last) = (changes.first()?, changes.last()?);
    let above = old.secret[..first.0.start].iter().rev().take(CONTEXT).take_while(|secret| !**secret).count();
    let below = old.secret[last.0.end..].iter().take(CONTEXT).take_while(|secret| !**secret).count();
    // git reads a hunk with no line below it as the end of the file.
    let unanchored = below == 0 && last.0.end < old.lines.len();
    if unanchored || changes.iter().any(|(from, to)| old.hides(from.clone()) || new.hides(to.clone())) {
        return None;
    }
    let extent = |start: usize, end: usize| {
        let count = end + below + above - start;
        format!("{},{count}", start - above + usize::from(count > 0))
    };
    *diff +=
        &format!("@@ -{} +{} @@\n", extent(first.0.start, last.0.end), extent(first.1.start, last.1.end));
    let mut done = first.0.start - above;
    for (from, to) in changes {
        old.write(diff, ' ', done..from.start);
        old.write(diff, '-', from.clone());
        new.write(diff, '+', to.clone());
        done = from.end;
    }
    old.write(diff, ' ', done..done + below);
    Some(())
}

/// A name with odd characters is quoted, and one with a space ends in a tab, as git does it.
fn header_path(side: &str, name: &str) -> String {
    if !name.contains(|c: char| c.is_control() || c == '"' || c == '\\') {
        return format!("{side}/{name}{}", if name.contains(' ') { "\t" } else { "" });
    }
    let escaped = name.bytes().map(|byte| match byte {
        b'"' | b'\\' | ..b' ' | 0x7f.. => format!("\\{byte:03o}"),
        _ => char::from(byte).to_string(),
    });
    format!("\"{side}/{}\"", escaped.collect::<String>())
}

impl<'t> Side<'t> {
    /// `secret` is in order.
    fn new(text: &'t str, secret: &[Range<usize>]) -> Self {
        let lines: Vec<&str> = text.split_inclusive('\n').collect();
        let mut end = 0;
        let shows_secret = |line: &&str| {
            let next = secret.get(secret.partition_point(|range| range.end <= end));
            end += line.len();
            next.is_some_and(|range| range.start < end)
        };
        Self { secret: lines.iter().map(shows_secret).collect(), lines }
    }

    fn hides(&self, lines: Range<usize>) -> bool {
        self.secret.get(lines).is_some_and(|lines| lines.contains(&true))
    }

    fn write(&self, diff: &mut String, sign: char, lines: Range<usize>) {
        for line in &self.lines[lines] {
            diff.push(sign);
            diff.push_str(line);
            if !line.ends_with('\n') {
                diff.push_str("\n\\ No newline at end of file\n");
            }
        }
    }
}
