//! Errors and warnings: in a box (0.15 on), bare (`-no-color`, 0.12 to 0.14), or as the list of 0.11.

use super::{indented, legacy};
use crate::model::transcript::{CommandKind, Diagnostic, Excerpt};
use crate::model::{Address, Place};

/// An error can quote a whole web page or a script's output. Its start says what went wrong.
const MAX_LINES: usize = 2_000;

// Each is also given as Windows shows it when it takes UTF-8 for code page 437 or 1252.
const BARS: [&str; 5] = ["│", "Γöé", "â”‚", "|", "¦"];
const EDGES: [&str; 6] = ["╷", "╵", "Γò╖", "Γò╡", "â•·", "â•µ"];
const RULES: [&str; 4] = ["├", "Γö£", "â”œ", "|---"];

/// How 0.11 heads its list of errors.
const LEGACY_HEADINGS: [(&str, CommandKind); 4] = [
    ("Error applying plan:", CommandKind::Apply),
    ("Error running plan:", CommandKind::Plan),
    ("Error refreshing state:", CommandKind::Plan),
    ("Error importing:", CommandKind::Import),
];

/// What a CI system or a wrapper says after any failure.
const EXIT_REPORTS: [&str; 4] = [
    "Process completed with exit code",
    "Terraform exited with code",
    "OpenTofu exited with code",
    "The process '",
];

/// What follows an error that has no box, and is no part of it.
const AFTERWORDS: [&str; 8] = [
    "Releasing state lock",
    "exit status ",
    "```",
    "</details>",
    "───",
    "* Failed to execute",
    "Terraform does not automatically rollback",
    "Cleaning up project directory",
];

pub enum BoxPart<'a> {
    Edge,
    Inside(&'a str),
}

pub fn box_part(line: &str) -> Option<BoxPart<'_>> {
    let content = line.trim_start();
    // A row of a Markdown table has a bar at each end.
    let is_row =
        content.starts_with("| ") && content.trim_end().len() > 1 && content.trim_end().ends_with(" |");
    if is_row || (content.is_ascii() && !content.starts_with('|')) {
        return None;
    }
    if EDGES.contains(&content.trim_end()) {
        return Some(BoxPart::Edge);
    }
    let inside = BARS.iter().find_map(|bar| content.strip_prefix(bar))?;
    Some(BoxPart::Inside(inside.strip_prefix(' ').unwrap_or(inside)))
}

pub struct OpenDiagnostic {
    diagnostic: Diagnostic,
    is_boxed: bool,
    indentation: usize,
    lines: Vec<String>,
}

impl OpenDiagnostic {
    pub fn open(place: Place, line: &str, is_boxed: bool) -> Option<Self> {
        let (indentation, content) = indented(line);
        let is_legacy = LEGACY_HEADINGS.iter().any(|(heading, _)| content.starts_with(heading));
        let error = content.strip_prefix("Error: ").or(is_legacy.then_some(content));
        let summary = error.or_else(|| content.strip_prefix("Warning: "))?.trim();
        if is_boxed && indentation > 0 {
            return None;
        }
        let diagnostic = Diagnostic {
            place,
            is_error: error.is_some(),
            during: None,
            summary: summary.to_owned(),
            detail: String::new(),
            address: None,
            excerpt: None,
        };
        Some(Self { diagnostic, is_boxed, indentation, lines: Vec::new() })
    }

    pub fn is_boxed(&self) -> bool {
        self.is_boxed
    }

    /// Takes note of a bar this far in. Straight under the first line, it shows a box whose first
    /// bar was not copied.
    pub fn join_box(&mut self, indentation: usize) {
        self.is_boxed |= self.lines.is_empty() && indentation <= self.indentation;
    }

    /// Where it is only a wrapper's word that Terraform failed. Exit code 2 means that the plan has changes.
    pub fn reported_failure(&self) -> Option<Place> {
        let code = self.diagnostic.summary.split_once(" exited with code ")?.1;
        (self.is_exit_report() && code.trim_end_matches('.') == "1").then_some(self.diagnostic.place)
    }

    fn is_exit_report(&self) -> bool {
        EXIT_REPORTS.iter().any(|report| self.diagnostic.summary.starts_with(report))
    }

    /// Whether an `Error:` in a box would be a new one, and not a line of output that this one quotes.
    pub fn may_end(&self) -> bool {
        !self.is_boxed
            || self.lines.last().is_some_and(|last| last.is_empty())
                && !self.diagnostic.summary.contains("provisioner")
    }

    /// Whether a line so far in belongs to this error, whatever it looks like.
    pub fn quotes(&self, indentation: usize) -> bool {
        !self.is_boxed && indentation > self.indentation + 2 && !self.has_ended()
    }

    pub fn push(&mut self, line: &str) {
        if self.lines.len() < MAX_LINES {
            self.lines.push(line.trim().to_owned());
        }
    }

    /// Returns false where the line is no part of it.
    pub fn push_unboxed(&mut self, line: &str) -> bool {
        let content = line.trim();
        let is_location = content.starts_with("with ") || source_location(content).is_some();
        let is_part = !self.is_boxed
            && self.lines.len() < MAX_LINES
            && (is_location || !self.has_ended())
            && !AFTERWORDS.iter().any(|words| content.starts_with(words));
        if is_part {
            self.push(content);
        }
        is_part
    }

    fn has_ended(&self) -> bool {
        matches!(&self.lines[..], [.., one, other] if one.is_empty() && other.is_empty())
    }

    pub fn finish(self) -> Vec<Diagnostic> {
        if self.is_exit_report() {
            return Vec::new();
        }
        let Self { mut diagnostic, lines, .. } = self;
        if let Some((_, during)) =
            LEGACY_HEADINGS.iter().find(|(heading, _)| diagnostic.summary.starts_with(heading))
        {
            diagnostic.during = Some(*during);
            let listed = legacy_errors(&diagnostic, &lines);
            if !listed.is_empty() {
                return listed;
            }
        }
        let mut lines = lines.iter().map(String::as_str).peekable();
        while let Some(line) = lines.next() {
            let subject = line.strip_prefix("with ").and_then(|rest| rest.strip_suffix(','));
            if let Some(subject) =
                subject.filter(|subject| is_subject(subject) && diagnostic.address.is_none())
            {
                diagnostic.address = subject.parse().ok();
            } else if let Some(mut excerpt) = source_location(line).filter(|_| diagnostic.excerpt.is_none()) {
                while lines.next_if(|line| extend_excerpt(&mut excerpt, line)).is_some() {}
                diagnostic.excerpt = Some(excerpt);
            } else {
                append(&mut diagnostic.detail, line);
            }
        }
        append(&mut diagnostic.detail, "");
        vec![diagnostic]
    }
}

fn is_subject(text: &str) -> bool {
    text.contains("provider[") || text.parse::<Address>().is_ok()
}

/// Joins wrapped lines, and ends a paragraph at an empty one.
fn append(detail: &mut String, line: &str) {
    if !detail.is_empty() && !detail.ends_with('\n') {
        detail.push(if line.is_empty() { '\n' } else { ' ' });
    }
    detail.push_str(line);
}

/// `on FILE line N, in BLOCK:`
fn source_location(line: &str) -> Option<Excerpt> {
    let (file, rest) = line.strip_prefix("on ")?.strip_suffix(':')?.split_once(" line ")?;
    let (number, block) =
        rest.split_once(", in ").map_or((rest, None), |(number, block)| (number, Some(block)));
    Some(Excerpt {
        file: file.to_owned(),
        line: number.parse().ok()?,
        block: block.map(str::to_owned),
        ..Excerpt::default()
    })
}

/// Returns false where the line is no part of the excerpt.
fn extend_excerpt(excerpt: &mut Excerpt, line: &str) -> bool {
    if line == "(source code not available)" || RULES.iter().any(|rule| line.starts_with(rule)) {
        return true;
    }
    if let Some(value) = BARS.iter().find_map(|bar| line.strip_prefix(bar)).map(str::trim) {
        let verb = [" is ", " has ", " will be "].iter().filter_map(|verb| value.find(verb)).min();
        excerpt.values.extend(verb.map(|at| (value[..at].to_owned(), value[at + 1..].to_owned())));
        return true;
    }
    let Some((_, code)) = line.split_once(':').filter(|(number, _)| number.parse::<usize>().is_ok()) else {
        return false;
    };
    let separator = if excerpt.code.is_empty() { "" } else { "\n" };
    excerpt.code.extend([separator, code.strip_prefix(' ').unwrap_or(code)]);
    true
}

/// Each `* ADDRESS: message`. One that only counts errors gives the full address for those under it.
fn legacy_errors(heading: &Diagnostic, lines: &[String]) -> Vec<Diagnostic> {
    let mut errors: Vec<Diagnostic> = Vec::new();
    let mut outer: Option<Address> = None;
    for (offset, line) in lines.iter().enumerate() {
        let Some(item) = line.strip_prefix("* ") else {
            if let Some(last) = errors.last_mut() {
                append(&mut last.detail, line);
            }
            continue;
        };
        let (address, message) = match legacy::subject(item) {
            Some((address, message)) => (Some(address), message),
            None => (None, item),
        };
        if message.ends_with(" occurred:") {
            outer = address;
            continue;
        }
        let same_resource =
            |outer: &Address| address.as_ref().is_some_and(|inner| inner.local_name() == outer.local_name());
        let address = outer.clone().filter(same_resource).or(address.clone());
        // The inner line may repeat the resource's name.
        let summary = legacy::subject(message)
            .filter(|_| address.is_some())
            .map_or(message, |(_, rest)| rest)
            .to_owned();
        let place = Place { line: heading.place.line.map(|first| first + offset + 1), ..heading.place };
        errors.push(Diagnostic { place, summary, address, ..heading.clone() });
    }
    errors
}
