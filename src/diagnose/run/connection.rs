//! `connection-failure`: a call that was reset, refused or timed out, or failed TLS or DNS.

use super::errors::RunError;
use super::subject::{arguments, point_at};
use crate::diagnose::Context;
use crate::eval::references::{Standing, reads};
use crate::join::Workspace;
use crate::model::config::Argument;
use crate::model::{Action, Address, Cause, Confidence, Finding, Remedy, RemedyKind};
use crate::support::english::listed;

#[derive(Debug, PartialEq, Eq)]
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
    if let Some(finding) = unconfigured(context, error) {
        return finding;
    }
    let mut finding =
        Finding { confidence: Confidence::Certain, ..error.finding(Cause::ConnectionFailure, fault.why) };
    if let Some(argument) = error.subject.url_setting(context, &error.text).filter(|_| fault.advice.is_some())
    {
        point_at(&mut finding, argument, "the call went here");
    }
    let advised = error.subject.advise(
        context,
        finding,
        &error.text,
        Remedy::new(RemedyKind::Advice, fault.advice.unwrap_or(RETRY)),
    );
    // A connection that never opened created nothing.
    let opened = ["dial ", "x509", "handshake", "HTTPS client"].iter().all(|sign| !error.text.contains(sign));
    if opened { error.subject.warn_of_orphan(advised) } else { advised }
}

/// A provider whose endpoint is empty, or not known until apply, calls its default: localhost.
fn unconfigured(context: &Context, error: &RunError) -> Option<Finding> {
    let workspace = context.workspace;
    let defaults = ["http://localhost/", "127.0.0.1:80:", "[::1]:80:"];
    let fell_back = defaults.iter().any(|default| error.text.contains(default));
    if !fell_back || error.subject.url_setting(context, &error.text).is_some() {
        return None;
    }
    let apart = "or keep the two in separate root modules";
    let (why, advice, argument) = match pending_setting(workspace, error) {
        Some((argument, source)) => (
            format!(
                "the provider's `{}` comes from {source}, which this plan creates or replaces, so it is unknown and the provider fell back to localhost; the network is not at fault",
                argument.name
            ),
            format!(
                "if {source} should stay, undo what replaces it; otherwise apply it first with -target, {apart}"
            ),
            Some(argument),
        ),
        None => {
            let replaced = workspace.changes().iter().filter(|change| change.action == Action::Replace);
            let suspects = listed(replaced.map(|change| &change.address));
            let hint =
                if suspects.is_empty() { suspects } else { format!(" (this plan replaces {suspects})") };
            (
                format!(
                    "the call went to localhost, where a provider goes if its endpoint is not set, or comes from a resource that is yet to be created or replaced{hint}"
                ),
                format!(
                    "set the provider's endpoint; if it comes from another resource, stop that replacement or apply it first with -target, {apart}"
                ),
                None,
            )
        }
    };
    let mut finding = error.finding(Cause::ConnectionFailure, why);
    argument.into_iter().for_each(|argument| point_at(&mut finding, argument, "not known until apply"));
    finding.remedies.push(Remedy::new(RemedyKind::EditConfig, advice));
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
