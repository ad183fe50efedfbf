//! `stalled-operation`: a start with no end, and a provider that has gone silent.
//!
//! `Still creating...` lines also come from healthy runs, so an unfinished operation that is young,
//! or whose provider is still polling, only gets a notice.

use super::calls::{self, Calls};
use super::classify::is_cancellation;
use super::errors::{RunError, quoted, unfinished};
use super::subject::{Caution, Subject};
use crate::diagnose::Context;
use crate::join::Workspace;
use crate::model::traffic::{Exchange, Remark};
use crate::model::transcript::{Event, Progress};
use crate::model::{Address, Cause, Confidence, Evidence, Finding, Map, Remedy, RemedyKind, Set};

/// Seconds without a word from the provider, or without an answer to its call.
const LONG_SILENCE: u64 = 30;
/// Seconds after which an operation is suspect even if no log shows what its provider does.
const LONG_RUN: u64 = 120;

pub fn explain_timeout(context: &Context, error: &RunError) -> Finding {
    let why = "the object did not reach the state that the provider waited for, and the provider gave up";
    let advice =
        "look at the object's status on the platform; if it is only slow, raise the resource's `timeouts`";
    let finding = error.finding(Cause::StalledOperation, why);
    error.subject.advise(context, finding, &error.text, Remedy::new(RemedyKind::Advice, advice))
}

pub fn find(
    context: &Context,
    calls: &Calls,
    errors: &[RunError],
    notices: &mut Vec<String>,
) -> Vec<Finding> {
    let workspace = context.workspace;
    let mut activities: Map<Option<String>, Activity> = Map::default();
    let mut findings = Vec::new();
    let mut in_progress = Vec::new();
    for (event, seconds) in running(workspace, errors) {
        let subject = Subject {
            operation: Some(event.operation),
            ..Subject::new(workspace, Some(event.address.clone()), None, None)
        };
        let activity = activities
            .entry(subject.provider.clone())
            .or_insert_with(|| Activity::of(workspace, calls, &subject));
        match activity.suspicion(seconds) {
            Some(confidence) => {
                findings.push(Finding { confidence, ..stalled(context, &subject, event, seconds, activity) })
            }
            None => in_progress.push(&event.address),
        }
    }
    if !in_progress.is_empty() {
        let names = crate::support::english::listed(in_progress);
        notices.push(format!("the output ends before {names} finished; nothing shows a stall so far"));
    }
    if findings.is_empty() && errors.is_empty() && workspace.terminal.is_empty() {
        notices.extend(cut_short(workspace, calls));
    }
    findings
}

/// At debug level a log just goes quiet, and does not show for how long.
fn cut_short(workspace: &Workspace, calls: &Calls) -> Option<String> {
    let mut speakers = workspace.logs.iter().filter(|log| !log.ended).flat_map(|log| &log.last_words);
    let call = speakers.find_map(|last| calls.unanswered(Some(&last.provider)).pop())?;
    Some(format!(
        "the log ends before {} is answered; the terminal output would show whether the run stalled there",
        calls::name(call)
    ))
}

/// The operations that were still running when their output ended, each with its longest time.
fn running<'w>(workspace: &'w Workspace, errors: &[RunError]) -> Vec<(&'w Event, u64)> {
    let failed = errors.iter().filter(|error| !is_cancellation(&error.text));
    let failed: Set<&Address> = failed.filter_map(|error| error.subject.address.as_ref()).collect();
    let mut longest: Map<&Address, (&Event, u64)> = Map::default();
    for transcript in workspace.transcripts().filter(|transcript| transcript.panics.is_empty()) {
        // An error box, even without an address, shows that the run came to its end.
        let ended = |event: &Event| {
            transcript
                .commands
                .iter()
                .rfind(|command| command.place <= event.place)
                .is_some_and(|command| command.finished)
                || transcript.diagnostics.last().is_some_and(|last| {
                    last.is_error && last.place > event.place && !is_cancellation(&last.summary)
                })
        };
        for event in unfinished(transcript) {
            let Progress::Running { seconds } = event.progress else { continue };
            let finished =
                |other: &Event| other.operation == event.operation && other.progress == Progress::Finished;
            if !ended(event)
                && !failed.contains(&event.address)
                && !workspace.events(&event.address).any(finished)
            {
                let entry = longest.entry(&event.address).or_insert((event, seconds));
                if seconds > entry.1 {
                    *entry = (event, seconds);
                }
            }
        }
    }
    let mut running: Vec<_> = longest.into_values().collect();
    running.sort_by_key(|(event, _)| &event.address);
    running
}

/// What the logs show of a provider at their end.
struct Activity<'w> {
    last_words: Option<&'w Remark>,
    unanswered: Vec<&'w Exchange>,
    polling: bool,
}

impl<'w> Activity<'w> {
    fn of(workspace: &'w Workspace, calls: &Calls<'w>, subject: &Subject) -> Self {
        let provider = subject.provider.as_deref();
        let last_words = workspace
            .logs
            .iter()
            .flat_map(|log| &log.last_words)
            .rfind(|last| Some(&*last.provider) == provider);
        let mut own =
            calls.all.iter().filter(|call| call.provider.as_deref() == provider && call.response.is_some());
        let poll = own.next_back().filter(|call| call.repeats > 0);
        // The log may end between a poll and its answer.
        let mut unanswered = calls.unanswered(provider);
        unanswered.retain(|call| {
            poll.is_none_or(|poll| poll.place() < call.place() && calls::name(poll) != calls::name(call))
        });
        let says_so = last_words.is_some_and(|last| last.text.to_lowercase().contains("waiting"));
        Self { last_words, polling: unanswered.is_empty() && (poll.is_some() || says_so), unanswered }
    }

    fn silence(&self) -> u64 {
        self.last_words.map_or(0, |last| last.seconds_to_end)
    }

    fn suspicion(&self, seconds: u64) -> Option<Confidence> {
        if self.polling {
            return (self.silence() >= LONG_RUN).then_some(Confidence::Possible);
        }
        let is_silent = self.silence() >= LONG_SILENCE || !self.unanswered.is_empty();
        match seconds {
            LONG_SILENCE.. if is_silent => Some(Confidence::Likely),
            LONG_RUN.. => Some(Confidence::Possible),
            _ => None,
        }
    }
}

fn stalled(
    context: &Context,
    subject: &Subject,
    event: &Event,
    seconds: u64,
    activity: &Activity,
) -> Finding {
    let sign = match (&activity.unanswered[..], activity.last_words) {
        ([call], _) => format!("the API has not answered {}", calls::name(call)),
        ([_, ..], _) => {
            format!("the API has not answered {} of the provider's calls", activity.unanswered.len())
        }
        ([], Some(_)) if activity.silence() > 0 => {
            format!("the provider has said nothing for {}", duration(activity.silence()))
        }
        ([], Some(_)) => "the provider's log goes quiet".into(),
        ([], None) => "only a log (TF_LOG=DEBUG) can tell a slow operation from a stuck one".into(),
    };
    let why = format!("the call into the provider had not returned when the output ended, and {sign}");
    let mut finding = subject.finding(Cause::StalledOperation, why);
    finding.headline =
        subject.participle().map(|done| format!("is still being {done} after {}", duration(seconds)));
    finding.evidence.push(Evidence::new(event.place, "Terraform is still waiting for it"));
    finding
        .evidence
        .extend(activity.unanswered.iter().rev().take(3).filter_map(|call| calls::evidence(call)));
    let last_words = activity.last_words.filter(|_| activity.unanswered.is_empty());
    finding.evidence.extend(last_words.map(|last| {
        Evidence::new(last.place, format!("the provider's last log line: {}", quoted(&last.text)))
    }));
    let advice = "check on the platform whether the operation is making progress; if not, interrupt Terraform once, so that it saves the state, and set a timeout on the provider or the resource";
    let text = last_words.map_or("", |last| &last.text);
    subject.advise_with(
        context,
        finding,
        text,
        Remedy::new(RemedyKind::Advice, advice),
        Some(Caution::Orphan),
    )
}

fn duration(seconds: u64) -> String {
    if seconds < 60 { format!("{seconds}s") } else { format!("{}m{}s", seconds / 60, seconds % 60) }
}
