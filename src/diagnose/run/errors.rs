//! Terraform's errors, each with the resource that it is about.

use super::subject::Subject;
use crate::join::Workspace;
use crate::model::transcript::{CommandKind, Diagnostic, Event, Operation, Progress, Transcript};
use crate::model::{Address, Cause, Evidence, Finding, Map};

pub struct RunError<'w> {
    pub diagnostic: &'w Diagnostic,
    pub subject: Subject,
    /// The summary and the detail, on one line.
    pub text: String,
}

impl RunError<'_> {
    /// A finding that quotes the error. Follow it with [`Subject::advise`].
    pub fn finding(&self, cause: Cause, why: impl Into<String>) -> Finding {
        let evidence = vec![Evidence::new(self.diagnostic.place, quoted(&self.text))];
        Finding { evidence, ..self.subject.finding(cause, why) }
    }

    /// Whether it points at one argument, and not at the resource.
    pub fn is_at_argument(&self) -> bool {
        self.diagnostic.excerpt.as_ref().is_some_and(|excerpt| excerpt.code.contains(" = "))
    }

    pub fn command_name(&self) -> &'static str {
        match self.diagnostic.during {
            Some(CommandKind::Plan) => "plan",
            Some(CommandKind::Apply) => "apply",
            Some(CommandKind::Import) => "import",
            Some(CommandKind::Refresh) => "refresh",
            None => "run",
        }
    }
}

pub fn gather(workspace: &Workspace) -> Vec<RunError<'_>> {
    let mut errors = Vec::new();
    for transcript in workspace.transcripts().filter(|transcript| !transcript.diagnostics.is_empty()) {
        let open = unfinished(transcript);
        for diagnostic in transcript.diagnostics.iter().filter(|diagnostic| diagnostic.is_error) {
            let words = diagnostic.summary.split_whitespace().collect::<Vec<_>>().join(" ");
            let detail = diagnostic.detail.split_whitespace().collect::<Vec<_>>().join(" ");
            let text = if detail.is_empty() { words } else { format!("{words}: {detail}") };
            let address = (diagnostic.address.clone().or_else(|| named_in(&text)))
                .or_else(|| inferred(workspace, &open, diagnostic, &text));
            let provider = block_labels(diagnostic, "provider").and_then(|labels| labels.first().copied());
            let subject = Subject::new(workspace, address, provider, diagnostic.during);
            errors.push(RunError { diagnostic, subject, text });
        }
    }
    errors
}

/// The last event of each operation that has not finished, in order.
pub fn unfinished(transcript: &Transcript) -> Vec<&Event> {
    let latest: Map<&Address, &Event> =
        transcript.events.iter().map(|event| (&event.address, event)).collect();
    let mut open: Vec<&Event> =
        latest.into_values().filter(|event| event.progress != Progress::Finished).collect();
    open.sort_by_key(|event| (event.place, &event.address));
    open
}

/// The errors about a provider's consistency name the resource in their text.
fn named_in(text: &str) -> Option<Address> {
    [
        "When applying changes to ",
        "When expanding the plan for ",
        "an invalid value for ",
        "an unknown value for ",
        "The current state of ",
        "Error decoding \"",
    ]
    .iter()
    .find_map(|lead| Some(Address::parse_prefix(text.split_once(lead)?.1)?.0))
}

/// The labels of the block that the error points at, if it is of this kind.
fn block_labels<'d>(diagnostic: &'d Diagnostic, keyword: &str) -> Option<Vec<&'d str>> {
    let labels = diagnostic.excerpt.as_ref()?.block.as_deref()?.strip_prefix(keyword)?;
    Some(labels.split('"').skip(1).step_by(2).collect())
}

/// Before Terraform 0.15, and for an import, an error has no `with` line.
fn inferred(workspace: &Workspace, open: &[&Event], diagnostic: &Diagnostic, text: &str) -> Option<Address> {
    let earlier = || open.iter().copied().filter(|event| event.place < diagnostic.place);
    let quotes_id = |event: &&Event| event.id.as_ref().is_some_and(|id| id.len() >= 6 && text.contains(id));
    if let Some(excerpt) = diagnostic.excerpt.as_ref().filter(|excerpt| excerpt.block.is_some()) {
        let name = (block_labels(diagnostic, "resource").map(|labels| labels.join(".")))
            .or_else(|| Some(format!("data.{}", block_labels(diagnostic, "data")?.join("."))))?;
        let of_block = || earlier().filter(|event| event.address.local_name() == name);
        let in_root = || {
            let is_single = !excerpt.file.contains(['/', '\\']) && workspace.instances(&name).len() <= 1;
            is_single.then(|| name.parse().ok()).flatten()
        };
        return only(of_block()).or_else(|| only(of_block().filter(quotes_id))).or_else(in_root);
    }
    // A refresh prints no closing line, so one that looks open may have ended long ago.
    let is_running = |event: &&Event| match diagnostic.during {
        Some(CommandKind::Import) => true,
        _ => event.operation != Operation::Refresh,
    };
    let last_import = || {
        let last = earlier().next_back().filter(|_| diagnostic.during == Some(CommandKind::Import))?;
        Some(last.address.clone())
    };
    only(earlier().filter(quotes_id)).or_else(last_import).or_else(|| only(earlier().filter(is_running)))
}

fn only<'e>(mut events: impl Iterator<Item = &'e Event>) -> Option<Address> {
    let first = events.next()?;
    events.next().is_none().then(|| first.address.clone())
}

/// A message as evidence: without a web page in it, and of a length that can be read. It is cut
/// between words, since a part of a secret could no longer be recognised and masked.
pub fn quoted(text: &str) -> String {
    const LONGEST: usize = 420;
    let page = super::classify::page_start(text);
    let limit = text.as_bytes().get(..LONGEST).map(|start| memchr::memrchr(b' ', start).unwrap_or(0));
    match (page, limit) {
        (Some(page), limit) if limit.is_none_or(|limit| page <= limit) => {
            format!("{}(a web page)", &text[..page])
        }
        (_, Some(limit)) => format!("{} ...", &text[..limit]),
        _ => text.to_owned(),
    }
}

pub fn mentions(text: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| text.contains(phrase))
}
