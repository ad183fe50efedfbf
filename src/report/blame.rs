//! With `--base`: whether this change is behind a finding, and by which lines.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Masked;
use crate::join::Workspace;
use crate::model::config::Configuration;
use crate::model::files::Span;
use crate::model::finding::{self, Side};
use crate::redact::Redactor;

const MOST_LINES: usize = 6;
const LONGEST_LINE: usize = 160;

/// What the change under review has to do with a finding.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Blame {
    pub verdict: BlameVerdict,
    /// The changed lines that the cause passes through.
    pub edits: Vec<Edit>,
    /// Why the verdict is `unknown`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<Masked>,
}

/// Whether the change under review causes a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum BlameVerdict {
    ThisChange,
    /// Both revisions ask for the same thing.
    NotThisChange,
    Unknown,
}

/// A run of changed lines.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Edit {
    /// Spelled as a location's file is.
    pub file: Masked,
    pub line: usize,
    pub end_line: usize,
    pub side: Side,
    /// The first of the lines as they were and as they are. Both are empty for a secret, and under `--no-values`.
    #[serde(default)]
    pub removed: Vec<Masked>,
    #[serde(default)]
    pub added: Vec<Masked>,
}

impl Blame {
    pub(super) fn of(found: &finding::Finding, workspace: &Workspace, redactor: &Redactor) -> Option<Self> {
        let (head, base) = (workspace.sources.as_deref()?, &workspace.base.as_ref()?.config);
        // The old value of a secret may be written where nothing marks it.
        let is_secret = |comparison: &finding::Comparison| {
            let mut values = comparison.views.iter().map(|(_, value)| value);
            comparison.is_secret
                || found.address.as_ref().is_some_and(|address| {
                    values.any(|value| redactor.is_secret(address, &comparison.path, value))
                })
        };
        let shows_lines = !found.comparisons.iter().any(is_secret) && !found.follows();
        let lines = |config, span: &Option<Span>| {
            span.as_ref()
                .filter(|_| shows_lines)
                .map(|span| masked_lines(config, span, redactor))
                .unwrap_or_default()
        };
        let edit = |edit: &finding::Edit| Edit {
            file: redactor.file_name(&edit.file),
            line: *edit.lines.start(),
            end_line: *edit.lines.end(),
            side: edit.side,
            removed: lines(base, &edit.removed),
            added: lines(head, &edit.added),
        };
        Some(match found.blame.as_ref()? {
            finding::Blame::ThisChange(edits) => Self {
                verdict: BlameVerdict::ThisChange,
                edits: edits.iter().map(edit).collect(),
                reason: None,
            },
            finding::Blame::NotThisChange => {
                Self { verdict: BlameVerdict::NotThisChange, edits: Vec::new(), reason: None }
            }
            finding::Blame::Unknown(why) => {
                Self { verdict: BlameVerdict::Unknown, edits: Vec::new(), reason: Some(redactor.text(why)) }
            }
        })
    }
}

fn masked_lines(config: &Configuration, span: &Span, redactor: &Redactor) -> Vec<Masked> {
    let (file, mut start) = (&config.files[span.file], span.range.start);
    let secret = redactor.secret_ranges(file);
    let line = |text: &str| {
        let range = start..start + text.trim_end().len();
        start += text.len();
        redactor.source(file, &secret, range).head(LONGEST_LINE)
    };
    config.source(span).split_inclusive('\n').take(MOST_LINES).map(line).collect()
}
