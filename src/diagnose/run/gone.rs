//! Objects that only seem to be gone, and objects that are gone and stop every plan.

use super::calls::{self, Calls};
use super::classify::is_gateways_refusal;
use super::errors::{RunError, mentions, quoted};
use super::subject::{Subject, id_of};
use crate::diagnose::Context;
use crate::join::Workspace;
use crate::model::transcript::{CommandKind, Operation};
use crate::model::{Action, Address, Cause, Confidence, Evidence, Finding, Remedy, RemedyKind};

/// Turns each `outside-delete` whose read was refused into an `api-error`.
pub fn doubt_deletions(context: &Context, calls: &Calls, findings: &mut [Finding]) {
    let workspace = context.workspace;
    for finding in findings.iter_mut().filter(|finding| finding.cause == Cause::OutsideDelete) {
        let Some(address) = finding.address.clone() else { continue };
        let subject = Subject::new(workspace, Some(address.clone()), None, None);
        let Some((confidence, refusal)) = refused_read(workspace, calls, &subject, &address) else {
            let caution = subject.known_failure(context, "", |known| known.cause == Cause::OutsideDelete);
            let caution = caution.map(|known| Remedy::new(RemedyKind::Advice, &known.remedy));
            finding.remedies.splice(..0, caution);
            continue;
        };
        let headline = match workspace.change(&address).map(|change| change.action) {
            Some(Action::Create) => "will be created a second time: its refresh was refused",
            _ => "only seems to be gone: its refresh was refused",
        };
        let why =
            "the provider took a refused read to mean that the object was deleted, though it may well exist";
        let advice = "do not apply this plan, or a refresh, which would drop the object from the state: \
                      fix what the refusal names, such as a missing permission, and plan again";
        *finding = Finding {
            confidence,
            headline: Some(headline.into()),
            evidence: [refusal].into_iter().chain(finding.evidence.drain(..)).collect(),
            remedies: vec![Remedy::new(RemedyKind::Advice, advice)],
            ..Finding::new(Some(&address), Cause::ApiError, why)
        };
    }
}

fn refused_read(
    workspace: &Workspace,
    calls: &Calls,
    subject: &Subject,
    address: &Address,
) -> Option<(Confidence, Evidence)> {
    let name = id_of(workspace, address).and_then(|id| id.rsplit('/').next()).filter(|name| !name.is_empty());
    let is_own = |provider: Option<&str>| provider.is_none() || provider == subject.provider.as_deref();
    // The last answer about the object is the one that the provider went by.
    let about_it = name.into_iter().flat_map(|name| calls.ending_in(name));
    let answered = about_it.filter(|call| call.response.is_some() && is_own(call.provider.as_deref()));
    if let Some(call) = answered.max_by_key(|call| call.place()) {
        let is_refusal = is_gateways_refusal(call.status());
        return Some((Confidence::Likely, calls::evidence(call).filter(|_| is_refusal)?));
    }
    let names_it = |text: &str| words(text).any(|word| Some(word) == name);
    let denials = workspace.logs.iter().flat_map(|log| &log.denials);
    let weighed = denials.filter(|denial| is_own(Some(&denial.provider))).filter_map(|denial| {
        let confidence = match (denial.refreshed_type.as_deref(), names_it(&denial.text)) {
            (Some(other), _) if other != address.type_name() => return None,
            (Some(_), true) => Confidence::Likely,
            (None, false) => return None,
            _ => Confidence::Possible,
        };
        Some((confidence, denial))
    });
    let (confidence, denial) = weighed.max_by_key(|(confidence, _)| *confidence)?;
    Some((confidence, Evidence::new(denial.place, format!("the provider logged: {}", quoted(&denial.text)))))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !(c.is_alphanumeric() || "-_.@".contains(c))).filter(|word| !word.is_empty())
}

/// A refresh that fails on "not found", where the provider should have dropped the object.
pub fn stops_planning(context: &Context, error: &RunError, status: Option<u16>) -> Option<Finding> {
    let address = error.subject.address.as_ref().filter(|address| address.is_managed())?;
    let text = error.text.to_lowercase();
    let says_gone = || mentions(&text, &["not found", "notfound", "does not exist", "could not be found"]);
    if error.is_at_argument() || !status.map_or_else(says_gone, |it| matches!(it, 404 | 410)) {
        return None;
    }
    let says_read = words(&text)
        .any(|word| ["read", "retriev", "refresh"].iter().any(|it| word.starts_with(it) && word != "ready"));
    let noun = address.type_name().rsplit('_').next().unwrap_or_default();
    let names_type = words(&text).any(|word| word == noun);
    let id = id_of(context.workspace, address).unwrap_or_default();
    let names_it = words(id).any(|part| part.len() >= 3 && words(&error.text).any(|word| word == part));
    // While planning, a provider also looks up what the configuration names, such as an image.
    let is_about_it = match (error.subject.operation, error.diagnostic.during) {
        (Some(Operation::Refresh), _) => names_it || names_type || (says_read && status.is_some()),
        (None, Some(CommandKind::Plan | CommandKind::Refresh)) => names_it || names_type,
        (None, None) => says_read && names_type,
        _ => false,
    };
    if !is_about_it || context.workspace.change(address).is_some_and(|it| it.action == Action::Create) {
        return None;
    }
    let why = "the API no longer knows the object, or the one that it belongs to. The provider fails on that \
               instead of dropping it from the state, so every plan stops here";
    let check = "first check that it is really gone: the wrong account, region or endpoint, and with some APIs \
                 a missing permission, get the same answer";
    let forget = RemedyKind::Command(vec!["state".into(), "rm".into(), address.to_string()]);
    let remedies = vec![
        Remedy::new(forget, format!("{check}. If it is, take it out of the state"))
            .hiding("the next plan creates it again, unless you remove it from the configuration too"),
        Remedy::new(RemedyKind::UpgradeProvider, "upgrade the provider: a newer one may drop it by itself"),
    ];
    Some(Finding {
        confidence: if names_it { Confidence::Likely } else { Confidence::Possible },
        headline: Some("could not be refreshed: it seems to have been deleted outside Terraform".into()),
        remedies,
        ..error.finding(Cause::OutsideDelete, why)
    })
}
