//! With `--base`: whether the change under review causes a finding, and the lines by which it does.

use askama::Template;
use askama::filters::HtmlSafe;

use super::difference::{Piece, compared};
use super::inline::Prose;
use crate::output::blame::{place, sentence};
use crate::report::{BlameVerdict, Edit, Finding};

#[derive(Template)]
#[template(path = "change.html")]
pub struct Change<'r> {
    sentence: String,
    edits: &'r [Edit],
}

impl HtmlSafe for Change<'_> {}

impl<'r> Change<'r> {
    pub fn of(finding: &'r Finding) -> Option<Self> {
        Some(Self { sentence: sentence(finding)?, edits: &finding.blame.as_ref()?.edits })
    }
}

/// Each line with its class and sign. Where the lines pair up, the part that was edited is marked.
fn lines(edit: &Edit) -> Vec<(&'static str, char, Vec<Piece<'_>>)> {
    let pair = |at: usize| compared(&[&edit.removed[at], &edit.added[at]]);
    let sides = [("removed", '-', &edit.removed), ("added", '+', &edit.added)];
    let mut lines = Vec::new();
    for (side, (class, sign, texts)) in sides.into_iter().enumerate() {
        lines.extend(texts.iter().enumerate().map(|(at, text)| {
            match edit.removed.len() == edit.added.len() {
                true => (class, sign, pair(at).swap_remove(side)),
                false => (class, sign, vec![Piece { text, differs: false }]),
            }
        }));
    }
    lines
}

/// The name of its filter, the class that colours it, and its words.
pub fn verdict_words(verdict: BlameVerdict) -> (&'static str, &'static str, &'static str) {
    match verdict {
        BlameVerdict::ThisChange => ("this-change", "error", "caused by this change"),
        BlameVerdict::NotThisChange => ("not-this-change", "plain", "not from this change"),
        BlameVerdict::Unknown => ("unknown", "warning", "may be from this change"),
    }
}
