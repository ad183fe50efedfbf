//! `provider-crash`: a panic, or a plugin that went away without one.

use super::errors::{RunError, quoted, unfinished};
use super::repeats::{Sighting, Sign};
use super::subject::{Caution, Subject};
use crate::diagnose::Context;
use crate::join::Workspace;
use crate::model::traffic::plugin_name;
use crate::model::transcript::{Frame, Operation, Panic};
use crate::model::{Cause, Confidence, Evidence, Finding, Remedy, RemedyKind};

fn panics(workspace: &Workspace) -> impl Iterator<Item = &Panic> {
    workspace.transcripts().flat_map(|transcript| &transcript.panics)
}

/// The provider's own code, as against its SDK, its API client and Go's runtime.
fn own_frame(panic: &Panic) -> Option<&Frame> {
    panic.frames.iter().find(|frame| frame.function.contains("terraform-provider-"))
}

fn provider_of(panic: &Panic) -> Option<&str> {
    let from_frames =
        || own_frame(panic)?.function.split_once("terraform-provider-")?.1.split(['/', '.']).next();
    panic.plugin.as_deref().and_then(plugin_name).map(|(name, _)| name).or_else(from_frames)
}

pub fn explain(context: &Context, error: &RunError) -> Finding {
    let (workspace, subject) = (context.workspace, &error.subject);
    let is_own =
        |name: Option<&str>| name.zip(subject.provider.as_deref()).is_none_or(|(a, b)| a.starts_with(b));
    if let Some(panic) = panics(workspace).find(|panic| is_own(provider_of(panic))) {
        return of_panic(context, subject, panic);
    }
    let why = "the provider's process ended in the middle of a call, and no input holds a panic: it may have been killed, as for lack of memory";
    let mut finding = error.finding(Cause::ProviderCrash, why);
    let mut exits = workspace.logs.iter().flat_map(|log| &log.bad_exits);
    let exit = exits.find(|exit| is_own(Some(&exit.provider)));
    finding
        .evidence
        .extend(exit.map(|exit| Evidence::new(exit.place, format!("the plugin ended with `{}`", exit.text))));
    let advice = "look for a stack trace at the end of the output or in a TF_LOG=DEBUG log; if there is none, give the machine more memory or lower -parallelism";
    subject.advise_with(
        context,
        finding,
        &error.text,
        Remedy::new(RemedyKind::Advice, advice),
        Some(Caution::Orphan),
    )
}

/// Panics that no error box goes with.
pub fn unclaimed_panics(context: &Context, sightings: &[Sighting]) -> Vec<Sighting> {
    let workspace = context.workspace;
    if sightings.iter().any(|(finding, _)| finding.cause == Cause::ProviderCrash) {
        return Vec::new();
    }
    let mut found = Vec::new();
    for transcript in workspace.transcripts() {
        for panic in &transcript.panics {
            let mut open = unfinished(transcript);
            open.retain(|event| event.place < panic.place && event.operation != Operation::Refresh);
            let address = if let [only] = open[..] { Some(only.address.clone()) } else { None };
            let subject = Subject::new(workspace, address, provider_of(panic), None);
            found.push((of_panic(context, &subject, panic), Sign::Quote(panic.message.clone())));
        }
    }
    found
}

fn of_panic(context: &Context, subject: &Subject, panic: &Panic) -> Finding {
    let provider = provider_of(panic).map(str::to_owned).or(subject.provider.clone());
    let subject = Subject { provider, address: subject.address.clone(), ..*subject };
    let version = panic.plugin.as_deref().and_then(plugin_name).and_then(|(_, version)| version);
    let version = version.or(subject.version(context.workspace)).map(|version| format!(" {version}"));
    let who = subject
        .provider
        .as_ref()
        .map_or("a Go program".into(), |name| format!("the {name} provider{}", version.unwrap_or_default()));
    let describe = |frame: &Frame| {
        let last = |path: &'_ str| path.rsplit('/').next().unwrap_or_default().to_owned();
        format!("{} ({})", last(&frame.function), last(&frame.source))
    };
    let innermost = panic
        .frames
        .iter()
        .find(|frame| frame.function.contains('/') && !frame.function.starts_with("runtime"));
    let own = own_frame(panic);
    let location = own.or(innermost).map(|frame| format!(" in {}", describe(frame))).unwrap_or_default();
    let mut finding = subject.finding(Cause::ProviderCrash, format!("{who} panicked{location}"));
    let deeper = innermost.filter(|frame| own.is_some_and(|own| own.function != frame.function));
    let deeper = deeper.map(|frame| format!(", raised in {}", describe(frame))).unwrap_or_default();
    finding.evidence.push(Evidence::new(panic.place, format!("panic: {}{deeper}", quoted(&panic.message))));
    finding.confidence = Confidence::Certain;
    let functions = panic.frames.iter().map(|frame| frame.function.as_str());
    let text = std::iter::once(panic.message.as_str()).chain(functions).collect::<Vec<_>>().join("\n");
    let advice = "a panic is a bug in the provider: upgrade it, and if the newest release crashes too, report this trace to its maintainers";
    subject.advise_with(
        context,
        finding,
        &text,
        Remedy::new(RemedyKind::UpgradeProvider, advice),
        Some(Caution::Orphan),
    )
}
