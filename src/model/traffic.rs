//! What a debug log shows of the provider's talk with its API.

use super::address::Address;
use super::document::{InputId, Place};
use super::transcript::Transcript;

#[derive(Debug, Default)]
pub struct Log {
    pub input: InputId,
    /// Terraform's own lines, in the terms of its terminal output.
    pub transcript: Transcript,
    /// In the order of the log. Repeats are folded, so that a long log fits in memory.
    pub exchanges: Vec<Exchange>,
    pub dumps: Vec<Dump>,
    /// Credentials seen in headers and in lines that were not kept, to be masked wherever they occur.
    pub secrets: Vec<String>,
}

/// One HTTP call. Either half is missing where it was not logged or cannot be paired with certainty.
#[derive(Clone, Debug, Default)]
pub struct Exchange {
    /// The provider's short name.
    pub provider: Option<String>,
    pub resource_type: Option<String>,
    /// Only where the log itself names it.
    pub address: Option<Address>,
    pub request: Option<Request>,
    pub response: Option<Response>,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub place: Place,
    pub method: String,
    /// Some dialects log no host.
    pub url: String,
    pub body: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Response {
    pub place: Place,
    pub status: Option<u16>,
    /// The text after the status code, where some APIs put their error.
    pub reason: Option<String>,
    pub content_type: Option<String>,
    /// Unchunked and unquoted.
    pub body: Option<String>,
    /// The body is cut off, so what it lacks proves nothing.
    pub truncated: bool,
}

/// Something that the provider held and printed, outside any HTTP exchange.
#[derive(Clone, Debug)]
pub struct Dump {
    pub place: Place,
    pub provider: Option<String>,
    /// The words before the value, which often name the object: `Retrieved Server ID`.
    pub heading: String,
    pub syntax: DumpSyntax,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DumpSyntax {
    Json,
    Xml,
    /// `%#v`, `%+v` or spew.
    Go,
}
