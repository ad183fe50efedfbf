//! The words for what the change under review has to do with a finding.

use crate::model::Cause;
use crate::model::finding::Side;
use crate::report::{BlameVerdict, Edit, Finding};

const MOST_EDITS: usize = 4;

/// `main.tf:3`, `main.tf:3-5`, or `main.tf:3 (deleted)`.
pub fn place(edit: &Edit) -> String {
    let end = if edit.end_line > edit.line { format!("-{}", edit.end_line) } else { String::new() };
    format!("{}:{}{end}{}", edit.file, edit.line, if edit.side == Side::Base { " (deleted)" } else { "" })
}

/// One sentence, with each place in backticks.
pub fn sentence(finding: &Finding) -> Option<String> {
    let blame = finding.blame.as_ref()?;
    Some(match blame.verdict {
        BlameVerdict::ThisChange => format!(
            "caused by this change, at {}",
            crate::support::english::listed(blame.edits.iter().map(place))
        ),
        BlameVerdict::NotThisChange => {
            format!("no line of this change causes it: {}", instead(finding.cause))
        }
        BlameVerdict::Unknown => format!(
            "whether this change causes it is not known: {}",
            blame.reason.as_deref().unwrap_or_default()
        ),
    })
}

fn instead(cause: Cause) -> &'static str {
    match cause {
        Cause::OutsideChange => "the object was changed outside Terraform",
        Cause::DataChange => "a data source now returns something else",
        Cause::ImportGap | Cause::LostByProvider | Cause::MissingInState => {
            "the state lacks an argument that was there before"
        }
        Cause::Tainted => "the object is tainted",
        Cause::Requested => "the plan was asked to destroy it",
        Cause::Deposed => "an earlier replacement left the object behind",
        Cause::UpstreamChange | Cause::Triggered => "it follows from another object",
        _ => "the base asks for the same",
    }
}

/// The guilty lines as a small diff. Empty where none may be shown.
pub fn diff(finding: &Finding) -> String {
    let edits = finding.blame.iter().flat_map(|blame| &blame.edits).take(MOST_EDITS);
    let lines = edits.flat_map(|edit| {
        edit.removed
            .iter()
            .map(|line| format!("-{line}"))
            .chain(edit.added.iter().map(|line| format!("+{line}")))
    });
    lines.collect::<Vec<_>>().join("\n")
}
