//! The kind of an error, from the wording of Go's libraries, of HTTP and of Terraform itself.

use std::sync::LazyLock;

use regex::Regex;

use super::connection::{self, Fault};
use super::errors::{RunError, mentions};
use super::exists;
use super::stored_state::{self, Mismatch};
use crate::model::transcript::{Diagnostic, Operation};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Inconsistent,
    PluginGone,
    Connection(&'static Fault),
    /// With the status that the error states or implies.
    Refusal(Option<u16>),
    NotTheApi,
    Undecodable,
    GaveUpWaiting,
    /// The name of the object to create.
    Taken,
    UnreadableState(Mismatch),
    /// A change in place of what cannot change.
    Immutable,
}

/// How the summaries of errors begin that no provider's API has a part in. They can quote anything.
const TERRAFORMS_OWN: &[&str] = &[
    "Invalid index",
    "Invalid value for",
    "Invalid function argument",
    "Invalid count argument",
    "Invalid for_each argument",
    "Invalid reference",
    "Invalid template",
    "Error in function call",
    "Unsupported ",
    "Missing required",
    "Reference to undeclared",
    "Incorrect attribute value type",
    "Instance cannot be destroyed",
    "Resource precondition failed",
    "Resource postcondition failed",
    "Module output value precondition failed",
    "Check block assertion failed",
    "Error acquiring the state lock",
    "Error locking state",
    "Error running command",
    "External Program Execution Failed",
    "Cycle:",
];

const PLUGIN_GONE: &[&str] = &[
    "plugin did not respond",
    "plugin crashed",
    "plugin failed to respond",
    "code = unavailable desc = transport is closing",
    "connection is shut down",
    "plugin exited before we could connect",
];

const NOT_THE_API: &[&str] = &[
    "invalid character '<' looking for beginning of value",
    "but have <html>",
    "404 page not found",
    "unsupported protocol scheme",
    "text/html",
];

const IMMUTABLE: &[&str] = &[
    "is immutable",
    "are immutable",
    "immutable field",
    "cannot be changed",
    "can't be changed",
    "cannot be updated after",
    "cannot be modified after",
];

/// The names of statuses, and the usual words for them, for errors that give no number.
const REFUSALS: &[(&str, Option<u16>)] = &[
    ("unauthorized", Some(401)),
    ("unauthenticated", Some(401)),
    ("authentication fail", Some(401)),
    ("invalid credentials", Some(401)),
    ("bad credentials", Some(401)),
    ("forbidden", Some(403)),
    ("access denied", Some(403)),
    ("accessdenied", Some(403)),
    ("permissiondenied", Some(403)),
    ("not authorized", Some(403)),
    ("too many requests", Some(429)),
    ("rate limit", Some(429)),
    ("rate exceeded", Some(429)),
    ("throttling", Some(429)),
    ("internal server error", Some(500)),
    ("bad gateway", Some(502)),
    ("service unavailable", Some(503)),
    ("gateway timeout", Some(504)),
    ("gateway time-out", Some(504)),
    ("bad request", Some(400)),
    ("alreadyexists", Some(409)),
    ("quota exceeded", None),
    ("api error", None),
];

/// Errors of Go's decoders that can only be about a reply, or that say so.
const UNDECODABLE: &[&str] = &["cannot unmarshal", "got unconvertible type", "deserialization failed"];
const MALFORMED: &[&str] = &[
    "invalid character '",
    "unexpected end of json input",
    "xml syntax error",
    "parsing time \"",
    "strconv.parse",
];
const ABOUT_A_REPLY: &[&str] = &["respons", "decod", "unmarshal", "body", "reading", "retrieving", "getting"];

static STATUS: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let lead = r"(?:status|code|http(?:/[0-9.]+)?|error|response|got|received|returned|://[^ ]+:? )[ :=(\[\x22']{0,4}";
    let name = "bad request|unauthorized|forbidden|not found|method not allowed|conflict|unprocessable|too many|\
                internal server|not implemented|bad gateway|service (?:temporarily )?unavailable|gateway time";
    Regex::new(&format!(r"{lead}([45][0-9][0-9])(?:$|[ ,:;)\]}}\x22']|\.(?:$| ))|(?:^|[ (\[>\x22])([45][0-9][0-9])[ :(-]+(?:{name})")).ok()
});

pub fn is_terraforms_own(diagnostic: &Diagnostic) -> bool {
    TERRAFORMS_OWN.iter().any(|start| diagnostic.summary.starts_with(start))
        || diagnostic.summary.ends_with("provisioner error")
}

/// Whether Terraform itself broke the call off, after an interrupt or another call's crash.
pub fn is_cancellation(text: &str) -> bool {
    mentions(
        &text.to_lowercase(),
        &["request cancelled", "context canceled", "execution halted", "operation canceled"],
    )
}

pub fn classify(error: &RunError) -> Option<Kind> {
    let summary = &error.diagnostic.summary;
    if summary.starts_with("Provider produced ") || summary.starts_with("Provider returned invalid") {
        return Some(Kind::Inconsistent);
    }
    let text = &error.text.to_lowercase();
    if mentions(text, PLUGIN_GONE) {
        return Some(Kind::PluginGone);
    }
    if let Some(mismatch) = stored_state::mismatch_in(text) {
        return Some(Kind::UnreadableState(mismatch));
    }
    if exists::is_taken(error) {
        return Some(Kind::Taken);
    }
    if mentions(text, IMMUTABLE) && error.subject.operation != Some(Operation::Create) {
        return Some(Kind::Immutable);
    }
    let status = stated_status(text);
    let named = REFUSALS.iter().find(|(words, _)| text.contains(words)).map(|(_, status)| *status);
    if page_start(text).is_some() || mentions(text, NOT_THE_API) {
        let status = status.or(named.flatten());
        return Some(if is_gateways_refusal(status) { Kind::Refusal(status) } else { Kind::NotTheApi });
    }
    let by_status = || status.map(|status| Kind::Refusal(Some(status)));
    let gave_up = || text.contains("timeout while waiting for").then_some(Kind::GaveUpWaiting);
    by_status()
        .or_else(|| is_undecodable(error, text).then_some(Kind::Undecodable))
        .or_else(|| connection::fault_in(text).map(Kind::Connection))
        .or(named.map(Kind::Refusal))
        .or_else(gave_up)
}

/// A proxy in front of the right API also answers with a page, when it refuses or the API is down.
pub fn is_gateways_refusal(status: Option<u16>) -> bool {
    matches!(status, Some(401 | 403 | 407 | 408 | 413 | 429 | 500 | 502..))
}

fn is_undecodable(error: &RunError, text: &str) -> bool {
    // Providers decode the JSON in a user's arguments with the same library.
    let about_input = error.is_at_argument() || mentions(text, &[" is invalid", "invalid json"]);
    !about_input
        && (mentions(text, UNDECODABLE) || (mentions(text, MALFORMED) && mentions(text, ABOUT_A_REPLY)))
}

/// `text` is in lower case.
pub fn stated_status(text: &str) -> Option<u16> {
    let found = STATUS.as_ref()?.captures(text)?;
    found.get(1).or(found.get(2))?.as_str().parse().ok()
}

pub fn page_start(text: &str) -> Option<usize> {
    let lower = text.to_ascii_lowercase();
    ["<!doctype html", "<html"].iter().filter_map(|tag| lower.find(tag)).min()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::InputId;

    fn kind(text: &str) -> Option<Kind> {
        let (summary, detail) = (text.to_owned(), String::new());
        let place = InputId(0).whole();
        let diagnostic = &Diagnostic {
            place,
            is_error: true,
            during: None,
            summary,
            detail,
            address: None,
            excerpt: None,
        };
        let subject =
            crate::diagnose::run::subject::Subject { address: None, provider: None, operation: None };
        classify(&RunError { diagnostic, subject, text: text.into() })
    }

    #[test]
    fn statuses_in_the_spellings_of_common_clients() {
        for (text, status) in [
            ("operation error EC2: RunInstances, https response error StatusCode: 403, RequestID: 1", 403),
            ("googleapi: Error 409: The resource already exists", 409),
            ("unexpected status 429 (429 Too Many Requests) with error", 429),
            ("Failure sending request: StatusCode=500 -- Original Error", 500),
            (
                "Expected HTTP response code [200] when accessing [GET https://h:443/x], but got 503 instead",
                503,
            ),
            ("POST https://api.example.com/v2/droplets: 422 Unprocessable Entity", 422),
            ("GET https://api.example.com/repos/a: 403 slow down", 403),
            ("<html><head><title>502 Bad Gateway</title></head></html>", 502),
            ("status code 400: json: cannot unmarshal string into Go value of type int", 400),
        ] {
            assert_eq!(kind(text), Some(Kind::Refusal(Some(status))), "{text}");
        }
    }

    #[test]
    fn a_port_an_id_or_a_users_json_is_no_fault_of_the_api() {
        assert!(matches!(kind("error: dial tcp 10.0.0.1:443: i/o timeout"), Some(Kind::Connection(_))));
        for text in [
            "VM 500 is locked",
            "error 404-page.html is missing",
            "container_definitions is invalid: json: cannot unmarshal string into Go value of type int",
            "\"name\" conflicts with name_prefix",
        ] {
            assert_eq!(kind(text), None, "{text}");
        }
    }
}
