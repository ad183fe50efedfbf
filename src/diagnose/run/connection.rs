//! `connection-failure`: a call that was reset, refused or timed out, or failed TLS or DNS.

use super::errors::RunError;
use super::subject::{Caution, arguments, point_at};
use crate::diagnose::Context;
use crate::diagnose::destruction::deferral;
use crate::eval::references::{Standing, reads};
use crate::join::Workspace;
use crate::model::config::Argument;
use crate::model::{Action, Address, Cause, Confidence, Finding, Remedy, RemedyKind};
use crate::support::english::listed;

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Fault {
    /// Go's words for it, in lower case.
    signs: &'static [&'static str],
    why: &'static str,
    /// `None` where the endpoint is right, and the fault may pass.
    advice: Option<&'static str>,
}

const RETRY: &str = "run it again; if it recurs, turn on the provider's retries or lower -parallelism, and look at any proxy or firewall on the way";

/// The more specific wording comes first.
const FAULTS: &[Fault] = &[
    Fault {
        signs: &["certificate has expired", "certificate is not yet valid"],
        why: "the server's TLS certificate is not valid at this time",
        advice: Some("renew the server's certificate, or correct this machine's clock"),
    },
    Fault {
        signs: &["certificate is valid for", "doesn't contain any ip sans", "not valid for any names"],
        why: "the server's TLS certificate is for another name",
        advice: Some("use the name in the certificate as the endpoint, or issue one for this name"),
    },
    Fault {
        signs: &["x509: certificate", "failed to verify certificate", "certificate is not trusted"],
        why: "this machine does not trust the server's TLS certificate",
        advice: Some("add the issuing CA to this machine's trust store or to the provider's CA setting"),
    },
    Fault {
        signs: &["http response to https client", "does not look like a tls handshake"],
        why: "the provider speaks TLS to a port that does not",
        advice: Some("correct the scheme or the port of the endpoint"),
    },
    Fault {
        signs: &["remote error: tls:", "tls: handshake failure", "tls: protocol version", "tls: bad"],
        why: "the TLS handshake failed",
        advice: Some(
            "check the client certificate, and the TLS versions that the server and any proxy allow",
        ),
    },
    Fault {
        signs: &["no such host", "server misbehaving", "failure in name resolution", "dial tcp: lookup"],
        why: "the host's name could not be resolved",
        advice: Some("check the spelling of the endpoint and region, and this machine's DNS or VPN"),
    },
    Fault {
        signs: &["connection refused", "actively refused it"],
        why: "the connection was refused, so nothing listens at that address",
        advice: Some("check the endpoint's host and port, and that the service is running"),
    },
    Fault {
        signs: &["no route to host", "network is unreachable", "host is down", "unreachable network"],
        why: "this machine has no route to the host",
        advice: Some("check the endpoint, and the VPN or route that leads to it"),
    },
    Fault {
        signs: &["connection reset", "forcibly closed", "broken pipe"],
        why: "the connection was reset",
        advice: None,
    },
    Fault {
        signs: &[
            "\": eof",
            "\": unexpected eof",
            "server closed idle connection",
            "server sent goaway",
            "client connection lost",
            "stream error: stream id",
            "transport connection broken",
        ],
        why: "the connection was closed before the answer came",
        advice: None,
    },
    Fault {
        signs: &[
            "i/o timeout",
            "handshake timeout",
            "client.timeout",
            "connection timed out",
            "operation timed out",
            "timeout awaiting response",
            "context deadline exceeded",
            "did not properly respond",
        ],
        why: "no answer came in time",
        advice: Some(
            "check that this machine reaches the endpoint (firewall, VPN, proxy); if the API is only slow, raise the provider's or the resource's timeout",
        ),
    },
    Fault {
        signs: &["dial tcp", "dial unix", "proxyconnect"],
        why: "the connection could not be opened",
        advice: Some("check the endpoint, the proxy settings and the right to connect to it"),
    },
];

/// `text` is in lower case.
pub fn fault_in(text: &str) -> Option<&'static Fault> {
    // A provider's own wait ends with the same words as a call's.
    let text = if text.contains("waiting for") && !text.contains("://") {
        &text.replace("context deadline", "")
    } else {
        text
    };
    FAULTS.iter().find(|fault| fault.signs.iter().any(|sign| text.contains(sign)))
}

pub fn explain(context: &Context, error: &RunError, fault: &Fault) -> Finding {
    let mut finding =
        Finding { confidence: Confidence::Certain, ..error.finding(Cause::ConnectionFailure, fault.why) };
    if let Some(argument) = error.subject.url_setting(context, &error.text).filter(|_| fault.advice.is_some())
    {
        point_at(&mut finding, argument, "the call went here");
    }
    // A connection that never opened created nothing.
    let opened = ["dial ", "x509", "handshake", "HTTPS client"].iter().all(|sign| !error.text.contains(sign));
    let remedy = Remedy::new(RemedyKind::Advice, fault.advice.unwrap_or(RETRY));
    error.subject.advise_with(context, finding, &error.text, remedy, opened.then_some(Caution::Orphan))
}

/// A provider whose endpoint is empty, or not known until apply, and that a pack knows the words of.
pub fn unconfigured(context: &Context, error: &RunError) -> Option<Finding> {
    let workspace = context.workspace;
    let known = error.subject.known_failure(context, &error.text, |known| known.no_endpoint)?;
    if error.subject.url_setting(context, &error.text).is_some() {
        return None;
    }
    let effect = known.why.as_deref().unwrap_or_default();
    let apart = "or keep the two in separate root modules";
    let edit = |advice| Remedy::new(RemedyKind::EditConfig, advice);
    let setting = pending_setting(workspace, error);
    let (why, remedy) = match &setting {
        Some((argument, source)) => {
            let (reason, remedy) = if source.is_managed() {
                let advice = format!(
                    "if {source} should stay, undo what replaces it; otherwise apply it first with -target, {apart}"
                );
                ("which this plan creates or replaces".to_owned(), edit(advice))
            } else {
                let (reason, remedy) = deferral::explain(context, source);
                (format!("which cannot be read until apply: {reason}"), remedy)
            };
            let name = &argument.name;
            let why = format!(
                "the provider's `{name}` comes from {source}, {reason}. So {effect}; the network is not at fault"
            );
            (why, remedy)
        }
        None => {
            let having = |action| {
                listed(workspace.changes().iter().filter(|it| it.action == action).map(|it| &it.address))
            };
            let suspects =
                [("replaces", having(Action::Replace)), ("reads only at apply", having(Action::Read))];
            let hints = suspects.iter().filter(|(_, names)| !names.is_empty());
            let hint: String = hints.map(|(verb, names)| format!(". This plan {verb} {names}")).collect();
            let why = format!(
                "{effect}. Either it is not set, or it comes from a resource or data source that is not known until apply{hint}"
            );
            let advice = format!(
                "{}. If it comes from a data source, take it straight from the resource; if from a resource, stop \
                 that replacement or apply it first with -target, {apart}",
                known.remedy
            );
            (why, edit(advice))
        }
    };
    let mut finding = error.finding(Cause::ConnectionFailure, why);
    setting.into_iter().for_each(|(argument, _)| point_at(&mut finding, argument, "not known until apply"));
    finding.remedies.push(remedy);
    Some(finding)
}

/// The provider's first argument that comes from an object which does not exist until apply.
fn pending_setting<'w>(workspace: &'w Workspace, error: &RunError) -> Option<(&'w Argument, Address)> {
    let is_pending = |address: &&Address| {
        workspace
            .change(address)
            .is_some_and(|change| matches!(change.action, Action::Create | Action::Replace | Action::Read))
    };
    error.subject.provider_blocks(workspace).into_iter().find_map(|(config, block)| {
        arguments(&block.body).into_iter().find_map(|argument| {
            let read = reads(config, &Standing::default(), &argument.value);
            let source =
                read.iter().find_map(|read| workspace.instances_read(read).find(is_pending).cloned())?;
            Some((argument, source))
        })
    })
}
