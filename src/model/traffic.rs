//! What a debug log shows of the provider's talk with its API.

use super::place::{InputId, Place};
use super::transcript::Transcript;
use super::version::Version;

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
    /// The last thing that each provider said.
    pub last_words: Vec<Remark>,
    /// Plugins that ended with an error, which is the remark's text: `signal: killed`.
    pub bad_exits: Vec<Remark>,
    pub denials: Vec<Denial>,
    /// Where Terraform says that planning failed.
    pub plan_failed: Option<Place>,
    /// No provider speaks after the last plugin exits, so the log is not cut off in the middle of a run.
    pub ended: bool,
    /// What was left out to bound memory, in sentences for the user.
    pub notices: Vec<String>,
}

/// One line by or about a provider.
#[derive(Clone, Debug)]
pub struct Remark {
    pub place: Place,
    /// The provider's short name.
    pub provider: String,
    pub text: String,
    /// How long the log goes on after it.
    pub seconds_to_end: u64,
}

/// A line in which a provider says that it was not allowed to do something.
#[derive(Clone, Debug)]
pub struct Denial {
    pub place: Place,
    /// The provider's short name.
    pub provider: String,
    /// The resource type, where the line is marked as part of a refresh.
    pub refreshed_type: Option<String>,
    pub text: String,
}

/// One HTTP call. Either half is missing where it was not logged or cannot be paired with certainty.
#[derive(Clone, Debug, Default)]
pub struct Exchange {
    /// The provider's short name.
    pub provider: Option<String>,
    pub resource_type: Option<String>,
    /// Where the dialect logs the host apart from the URL.
    pub host: Option<String>,
    /// The API's name for the call, where one URL serves many: `EC2/DescribeInstances`.
    pub operation: Option<String>,
    pub request: Option<Request>,
    pub response: Option<Response>,
    /// How many earlier calls with the same request and status were folded into this one.
    pub repeats: usize,
}

impl Exchange {
    /// The request's line, or else the response's.
    pub fn place(&self) -> Option<Place> {
        self.request.as_ref().map(|request| request.place).or(self.response.as_ref().map(|reply| reply.place))
    }

    pub fn status(&self) -> Option<u16> {
        self.response.as_ref()?.status
    }
}

impl Request {
    /// The URL without its scheme, host and query.
    pub fn path(&self) -> &str {
        url_path(&self.url)
    }
}

impl Response {
    pub fn is_html(&self) -> bool {
        let opens_page = |body: &str| {
            let start = body.trim_start().as_bytes();
            ["<!doctype html", "<html"].iter().any(|tag| {
                start.get(..tag.len()).is_some_and(|text| text.eq_ignore_ascii_case(tag.as_bytes()))
            })
        };
        // Some servers label everything as HTML, so the label counts only where the body is not shown.
        match self.body.as_deref() {
            Some(body) if opens_page(body) => true,
            Some(body) if !body.trim_start().starts_with('<') || body.trim_start().starts_with("<?xml") => {
                false
            }
            _ => self.content_type.as_deref().is_some_and(|kind| kind.starts_with("text/html")),
        }
    }
}

/// A URL without its scheme, host and query.
pub fn url_path(url: &str) -> &str {
    let url = &url[..memchr::memchr2(b'?', b'#', url.as_bytes()).unwrap_or(url.len())];
    let slash = |text: &str| memchr::memchr(b'/', text.as_bytes());
    match slash(url).filter(|at| url[..*at].ends_with(':')).and_then(|at| url[at..].strip_prefix("//")) {
        Some(rest) => slash(rest).map_or("", |at| &rest[at..]),
        None => url,
    }
}

/// The short name and the version in a plugin's file name, `terraform-provider-NAME_v1.2.3_x5.exe`.
pub fn plugin_name(file: &str) -> Option<(&str, Option<Version>)> {
    let (_, rest) = file.rsplit_once("terraform-provider-")?;
    let rest = rest.trim_end_matches(".exe");
    Some(match rest.split_once('_') {
        Some((name, version)) => (name, Version::parse(version)),
        None => (rest, None),
    })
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
