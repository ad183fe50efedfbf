//! `api-error`: the API answered, and refused.

use super::calls::{self, Calls};
use super::classify::{Kind, is_gateways_refusal};
use super::errors::RunError;
use super::repeats::{Sighting, Sign};
use super::subject::Subject;
use crate::diagnose::Context;
use crate::model::traffic::Exchange;
use crate::model::{Cause, Confidence, Finding, Remedy, RemedyKind, Severity};
use crate::support::english::agree;

/// What a status means, and what to do about it.
fn meaning(status: Option<u16>) -> (&'static str, &'static str) {
    match status {
        Some(401 | 407) => (
            "the API did not accept the credentials",
            "check the credentials that the provider is given: they are wrong, expired, or for another account",
        ),
        Some(403) => (
            "the API does not allow this call with these credentials",
            "grant the permission, or lift the limit, that the message names; and check which identity the provider uses",
        ),
        Some(404 | 410) => (
            "the API does not know the object, or one that it refers to",
            "check the ids in the message, and the provider's region or project",
        ),
        Some(409 | 412 | 423) => (
            "the call conflicts with an object that exists, is in use or is being changed",
            "wait for, or remove, what holds it; if it is an object of the same name, import that",
        ),
        Some(429) => (
            "the API is limiting the rate of calls",
            "lower -parallelism or raise the provider's retries, and run it again",
        ),
        Some(500..) => (
            "the server failed, or the gateway in front of it did",
            "read the server's message and look at its health, then run it again",
        ),
        _ => ("the API rejected the request", "correct what the API's message names, and run it again"),
    }
}

pub fn explain(context: &Context, error: &RunError, status: Option<u16>, call: Option<&Exchange>) -> Finding {
    let stated = super::classify::stated_status(&error.text.to_lowercase());
    let seen = call.and_then(Exchange::status).or(stated);
    let (why, advice) = meaning(seen.or(status));
    let why = seen.map_or_else(|| why.to_owned(), |status| format!("{why} (HTTP {status})"));
    let confidence = if seen.is_some() { Confidence::Certain } else { Confidence::Likely };
    let finding = Finding { confidence, ..error.finding(Cause::ApiError, why) };
    error.subject.advise(context, finding, &error.text, Remedy::new(RemedyKind::Advice, advice))
}

/// The provider plans in place what only a new object can have.
pub fn immutable(context: &Context, error: &RunError) -> Finding {
    let why = "the message names something that cannot be changed on this object, and the provider does not plan \
               a replacement for it, so the same change will fail again";
    let keep = "to keep the object, write the value that it has";
    let headline = Some(error.subject.headline("the change is refused"));
    let finding = Finding { headline, ..error.finding(Cause::ApiError, why) };
    let mut finding =
        error.subject.advise(context, finding, &error.text, Remedy::new(RemedyKind::EditConfig, keep));
    let address = error.subject.address.as_ref().map_or_else(|| "ADDRESS".into(), ToString::to_string);
    let replace = RemedyKind::Command(vec!["plan".into(), format!("-replace={address}")]);
    let replace = Remedy::new(replace, "to have the new value, replace the object");
    finding.remedies.push(replace.hiding("this destroys it, with all that it holds"));
    finding
}

/// A refusal that comes with no error text. `more` goes on after what the status means.
pub fn of_status(context: &Context, subject: &Subject, status: Option<u16>, more: &str) -> Finding {
    let (why, advice) = meaning(status);
    let code = status.map(|status| format!(" (HTTP {status})")).unwrap_or_default();
    let finding = subject.finding(Cause::ApiError, format!("{why}{code}{more}"));
    subject.advise(context, finding, "", Remedy::new(RemedyKind::Advice, advice))
}

/// Refusals that no error reports. Providers tolerate many, so they count only at the end of an excerpt.
pub fn in_traffic(context: &Context, calls: &Calls, has_errors: bool) -> Vec<Sighting> {
    let workspace = context.workspace;
    let is_excerpt = workspace.plan.is_none() && workspace.transcripts().all(|run| run.commands.is_empty());
    let last =
        calls.all.last().filter(|call| is_excerpt && !has_errors && is_gateways_refusal(call.status()));
    let at_end = last.map(|call| {
        let subject = Subject::new(workspace, None, call.provider.as_deref(), None);
        let finding = of_status(context, &subject, call.status(), ", and the log ends without another try");
        let evidence = calls::evidence(call).into_iter().collect();
        let finding = Finding { confidence: Confidence::Possible, evidence, ..finding };
        (finding, Sign::Kind(Kind::Refusal(call.status())))
    });
    at_end.into_iter().chain(recovered(calls).map(|finding| (finding, Sign::None))).collect()
}

fn recovered(calls: &Calls) -> Option<Finding> {
    let retried: Vec<_> =
        calls.recovered.iter().filter(|call| matches!(call.status(), Some(429 | 500..))).collect();
    let count = retried.len();
    (count > 0).then(|| Finding {
        severity: Severity::Note,
        confidence: Confidence::Certain,
        headline: Some(format!(
            "{count} {} refused at first, and then succeeded",
            agree(count, "call was", "calls were")
        )),
        evidence: retried.iter().take(3).filter_map(|call| calls::evidence(call)).collect(),
        ..Finding::new(None, Cause::ApiError, "the provider tried again, so the result is not affected")
    })
}
