//! The errors of a log. Terraform's line says who failed, and the provider's says more of why.

use super::store::ProviderError;
use crate::model::traffic::Log;
use crate::model::transcript::{CommandKind, Diagnostic};
use crate::model::{Address, Map, Place, Set};

/// The most text that is kept of errors, each counted with its struct.
const BUDGET: usize = 8 << 20;

#[derive(Default)]
pub struct Errors {
    diagnostics: Vec<Diagnostic>,
    /// Each error is repeated for the vertices above the one that failed.
    seen: Set<(String, String)>,
    failed: Set<Address>,
    size: usize,
    /// The current command has had one.
    pub in_command: bool,
}

impl Errors {
    pub fn read(&mut self, place: Place, during: Option<CommandKind>, text: &str) {
        let Some((vertex, message)) = vertex_error(text).or_else(|| evaluation_error(text)) else { return };
        let address = resource_address(vertex.strip_prefix("import ").unwrap_or(&vertex));
        let message = message.trim();
        self.in_command = true;
        let is_parent = text.contains(" (expand)\" error: ") || address.is_none();
        let block = address.as_ref().map(Address::block).unwrap_or_default().to_owned();
        let own = address.as_ref().map(Address::to_string).unwrap_or_default();
        if self.size > BUDGET
            || self.seen.contains(&(if is_parent { &block } else { &own }.clone(), message.into()))
        {
            return;
        }
        self.size += 4 * message.len() + 1000;
        self.seen.extend([own, block, String::new()].map(|name| (name, message.to_owned())));
        self.failed.extend(address.clone());
        let (summary, detail) = message.split_once('\n').unwrap_or((message, ""));
        self.diagnostics.push(Diagnostic { address, ..error(place, during, summary, detail) });
    }

    /// The same error in another command is another failure.
    pub fn start_command(&mut self) {
        self.seen.clear();
        self.in_command = false;
    }

    /// A log that starts midway shows only afterwards what was running.
    pub fn were_during_plan(&mut self) {
        let unplaced = self.diagnostics.iter_mut().rev().take_while(|error| error.during.is_none());
        unplaced.for_each(|error| error.during = Some(CommandKind::Plan));
    }

    pub fn names(&self, address: &Address) -> bool {
        self.failed.contains(address)
    }

    pub fn finish(mut self, provider_errors: Vec<ProviderError>, log: &mut Log) {
        let mut by_summary: Map<&str, Vec<&ProviderError>> = Map::default();
        for error in &provider_errors {
            by_summary.entry(error.summary.lines().next().unwrap_or_default()).or_default().push(error);
        }
        let mut claimed = Set::default();
        for diagnostic in &mut self.diagnostics {
            let Some((summary, errors)) = by_summary.get_key_value(diagnostic.summary.as_str()) else {
                continue;
            };
            claimed.insert(*summary);
            let type_name = diagnostic.address.as_ref().map(Address::type_name);
            let of_type = |error: &&&ProviderError| {
                type_name.zip(error.resource_type.as_deref()).is_none_or(|(ours, theirs)| ours == theirs)
            };
            let details: Vec<&str> =
                errors.iter().filter(of_type).take(20).map(|error| &*error.detail).collect();
            if diagnostic.detail.is_empty() {
                diagnostic.detail = common_words(&details);
            }
        }
        for unclaimed in &provider_errors {
            if !claimed.contains(unclaimed.summary.lines().next().unwrap_or_default()) {
                let during = match unclaimed.rpc.as_deref() {
                    Some("ApplyResourceChange") => Some(CommandKind::Apply),
                    Some("PlanResourceChange") => Some(CommandKind::Plan),
                    Some("ImportResourceState") => Some(CommandKind::Import),
                    _ => None,
                };
                self.diagnostics.push(error(unclaimed.place, during, &unclaimed.summary, &unclaimed.detail));
            }
        }
        if self.size > BUDGET {
            log.notices
                .push(format!("only the first {} errors of the log were kept", self.diagnostics.len()));
        }
        self.diagnostics.sort_by_key(|diagnostic| diagnostic.place);
        log.transcript.diagnostics = self.diagnostics;
    }
}

fn error(place: Place, during: Option<CommandKind>, summary: &str, detail: &str) -> Diagnostic {
    let (summary, detail) = (summary.to_owned(), detail.trim().to_owned());
    Diagnostic { place, is_error: true, during, summary, detail, address: None, excerpt: None }
}

/// `vertex "NAME" error: MESSAGE`, from Terraform 0.15 on.
fn vertex_error(text: &str) -> Option<(String, &str)> {
    let (vertex, message) = text.strip_prefix("vertex \"")?.split_once("\" error: ")?;
    Some((vertex_name(vertex), message))
}

/// `root: eval: *terraform.EvalApplyPost, err: [* ADDRESS: ]MESSAGE`, up to Terraform 0.14.
fn evaluation_error(text: &str) -> Option<(String, &str)> {
    let (_, message) = text.split_once("eval: *terraform.")?.1.split_once(", err: ")?;
    let message = message
        .split_once("occurred:")
        .map_or(message, |(_, list)| list)
        .trim_start_matches(['\n', '\t', ' ', '*']);
    Some(match Address::parse_prefix(message) {
        Some((address, rest)) if rest.starts_with(": ") => (address.to_string(), &rest[2..]),
        _ => (String::new(), message),
    })
}

/// Outputs, variables and locals are vertices too, and their names look like addresses.
fn resource_address(vertex: &str) -> Option<Address> {
    let (address, _) = Address::parse_prefix(vertex)?;
    (!matches!(address.type_name(), "output" | "var" | "local" | "provider" | "check" | "meta"))
        .then_some(address)
}

/// Nothing says which of several details under one summary is whose, so only what they share is used.
fn common_words(details: &[&str]) -> String {
    let [first, others @ ..] = details else { return String::new() };
    if others.is_empty() {
        return first.trim().to_owned();
    }
    let others: Vec<Set<&str>> = others.iter().map(|detail| detail.split_whitespace().collect()).collect();
    let shared = |word| if others.iter().all(|other| other.contains(word)) { word } else { "…" };
    let mut words: Vec<&str> = first.split_whitespace().map(shared).collect();
    words.dedup_by(|a, b| *a == "…" && *b == "…");
    words.join(" ")
}

/// A vertex's name without its escapes and without a suffix such as ` (destroy)`.
pub fn vertex_name(vertex: &str) -> String {
    let plain = vertex.replace("\\\"", "\"");
    match Address::parse_prefix(&plain) {
        Some((address, rest)) if rest.starts_with(" (") => address.to_string(),
        _ => plain,
    }
}
