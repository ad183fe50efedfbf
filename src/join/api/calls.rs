//! Which object a call is about, and the calls that the API refused.

use percent_encoding::percent_decode_str;

use super::names::plain;
use super::subjects::{Subject, Subjects, last_part, sole_best};
use super::values::{is_distinctive, texts};
use crate::input::reply::{is_web_page, read_body};
use crate::knowledge::api::ApiMapping;
use crate::model::traffic::{Exchange, Request, Response};
use crate::model::{Place, Set, Value};

/// How APIs say that an object is not there.
const ABSENCE: [&str; 4] = ["does not exist", "not found", "not be found", "no longer exists"];

/// A call about one object that the API answered with an error.
pub struct Refusal<'a> {
    pub place: Place,
    /// The call and its answer, in words.
    pub text: String,
    /// The mapping that its answer would have gone through.
    pub mapping: Option<&'a ApiMapping>,
    /// The API itself says that the object does not exist.
    pub says_gone: bool,
}

pub fn failed(response: &Response) -> bool {
    response.status.is_some_and(|status| status >= 300)
}

/// A URL without its host, query and last slash.
pub fn path(url: &str) -> &str {
    let url = url.split(['?', '#']).next().unwrap_or(url);
    let path =
        url.split_once("://").map_or(url, |(_, rest)| rest.find('/').map_or("", |slash| &rest[slash..]));
    path.trim_end_matches('/')
}

/// The query is left out, since it may hold a signature.
pub fn describe(request: &Request) -> String {
    format!("{} {}", request.method, path(&request.url))
}

pub fn last_segment(path: &str) -> String {
    percent_decode_str(last_part(path)).decode_utf8_lossy().into_owned()
}

/// Whether a call's path ends in the object's id.
pub fn is_url_of(subject: &Subject, path: &str) -> bool {
    let path = percent_decode_str(path).decode_utf8_lossy().to_lowercase();
    let id = subject.id().map(|id| id.trim_start_matches('/').to_lowercase());
    id.is_some_and(|id| path.strip_suffix(&id).is_some_and(|rest| rest.ends_with('/')))
}

/// What stands in the place of `{id}`, where `path` ends as the mapping's URL does.
pub fn id_in<'p>(mapping: &ApiMapping, path: &'p str) -> Option<&'p str> {
    let (before, after) = mapping.url.as_ref()?.split_once("{id}")?;
    let rest = path.strip_suffix(after)?;
    let id = last_part(rest);
    rest.strip_suffix(id)?.ends_with(before).then_some(id)
}

/// The last refusal of each call, where no later try succeeded. The latest first.
pub fn refusals<'s, 'a>(
    subjects: &'s Subjects<'a>,
    exchanges: &[Exchange],
) -> Vec<(&'s Subject<'a>, Refusal<'a>)> {
    let requests = exchanges.iter().filter_map(|exchange| exchange.request.as_ref());
    let deletes = requests.filter(|request| request.method == "DELETE");
    let deleted: Set<&str> = deletes.map(|request| last_part(path(&request.url))).collect();
    let mut answered = Set::default();
    let mut found = Vec::new();
    for exchange in exchanges.iter().rev() {
        let Some(response) = &exchange.response else { continue };
        let read = exchange.request.as_ref().filter(|request| request.method == "GET");
        if read.is_none_or(|request| answered.insert(&request.url)) && failed(response) {
            let refusal = refusal(subjects, exchange, read, response);
            found.extend(
                refusal.filter(|(subject, _)| subject.id().is_none_or(|id| !deleted.contains(last_part(id)))),
            );
        }
    }
    found
}

fn refusal<'s, 'a>(
    subjects: &'s Subjects<'a>,
    exchange: &Exchange,
    read: Option<&Request>,
    response: &Response,
) -> Option<(&'s Subject<'a>, Refusal<'a>)> {
    let body = response.body.as_deref().unwrap_or_default();
    if is_web_page(body) || response.content_type.as_ref().is_some_and(|kind| kind.contains("html")) {
        return None;
    }
    let status = response.status?;
    let reason = response.reason.as_deref().unwrap_or_default();
    let data = read_body(body).map(|data| data.value);
    let answer = format!("{status} {reason}");
    let Some(request) = read else {
        // With no URL to go by, only the API's own words name the object.
        let is_read = exchange.request.as_ref().is_none_or(|request| path(&request.url).is_empty());
        let subject =
            said_to_be_gone(subjects, &data?).filter(|_| is_read && matches!(status, 400 | 404 | 410))?;
        let text =
            format!("the API answered {}, and says that this object does not exist", answer.trim_end());
        return Some((subject, Refusal { place: response.place, text, mapping: None, says_gone: true }));
    };
    let path = path(&request.url);
    let mapped = subjects.mappings.iter().find_map(|mapping| {
        let candidates = subjects.with_id([id_in(mapping, path)?]).into_iter();
        let subject = sole_best(candidates.filter(|subject| subject.has_mapping(mapping)).map(|it| (0, it)))?;
        Some((subject, Some(*mapping)))
    });
    let (subject, mapping) = mapped.or_else(|| Some((owner_of_url(subjects, exchange, request)?, None)))?;
    let is_the_apis =
        data.is_some() || response.content_type.as_ref().is_some_and(|kind| kind.contains("json"));
    let says_so = mapping.is_some()
        && subject.id().is_some_and(|id| reason.contains(last_part(id)) && says_absent(reason));
    let says_gone = mapping.is_none_or(|mapping| !mapping.observed)
        && (says_so || is_the_apis && matches!(status, 404 | 410));
    let text = format!("{} was answered with {}", describe(request), answer.trim_end());
    Some((subject, Refusal { place: response.place, text, mapping, says_gone }))
}

/// The object whose own URL was asked for. A query such as `?policy` asks for a part of it instead.
fn owner_of_url<'s, 'a>(
    subjects: &'s Subjects<'a>,
    exchange: &Exchange,
    request: &Request,
) -> Option<&'s Subject<'a>> {
    let query = request.url.split_once('?').map(|(_, query)| query);
    if query.is_some_and(|query| {
        query.split('&').any(|item| item.split_once('=').is_none_or(|(_, value)| value.is_empty()))
    }) {
        return None;
    }
    let (path, call) = (path(&request.url), Call::of(exchange));
    let collection = plain(last_part(path.rsplit_once('/')?.0));
    let candidates = subjects.with_id([last_segment(path).as_str()]).into_iter();
    let scored = candidates
        .filter(|subject| is_url_of(subject, path) && call.may_concern(subject))
        .filter_map(|subject| {
            let type_name = plain(subject.address.type_name());
            let in_collection = collection.len() > 1 && type_name.contains(collection.trim_end_matches('s'));
            let is_its_type = call.is_for_type_of(subject);
            // A short id such as `7` is the id of something else in every other collection.
            let is_known = in_collection || is_its_type || subject.id().is_some_and(is_distinctive);
            is_known.then_some(((is_its_type, in_collection), subject))
        });
    sole_best(scored)
}

/// A saved reply that says that an object does not exist.
pub fn saved_refusal<'s, 'a>(
    subjects: &'s Subjects<'a>,
    place: Place,
    status: Option<u16>,
    reply: &Value,
) -> Option<(&'s Subject<'a>, Refusal<'a>)> {
    let is_error = match status {
        Some(status) => matches!(status, 400 | 404 | 410),
        None => {
            texts(reply).len() <= 12
                && texts(reply).iter().any(|text| *text == "404" || text.contains("NotFound"))
        }
    };
    let subject = is_error.then(|| said_to_be_gone(subjects, reply)).flatten()?;
    let text = "the saved reply says that this object does not exist".into();
    Some((subject, Refusal { place, text, mapping: None, says_gone: true }))
}

/// The object of a message such as `Volume ID could not be found`.
fn said_to_be_gone<'s, 'a>(subjects: &'s Subjects<'a>, reply: &Value) -> Option<&'s Subject<'a>> {
    let mut named = Vec::new();
    for message in texts(reply) {
        let words: Vec<&str> =
            message.split([' ', '\'', '"', '[', ']']).filter(|word| !word.is_empty()).collect();
        for (at, word) in words.iter().enumerate().filter(|(_, word)| is_distinctive(word)) {
            let following: Vec<&str> = words[at + 1..].iter().take(4).copied().collect();
            // In `tags of ID not found`, it is the tags that are missing.
            let is_owner = words[..at].iter().any(|word| ["for", "of", "on", "in"].contains(word));
            if !is_owner && says_absent(&following.join(" ")) {
                named.push(*word);
            }
        }
    }
    sole_best(subjects.with_id(named).into_iter().map(|subject| (0, subject)))
}

fn says_absent(message: &str) -> bool {
    let message = message.to_lowercase();
    ABSENCE.iter().any(|words| message.contains(words))
}

/// What the log says of the call that a reply answers.
#[derive(Default)]
pub struct Call<'c> {
    pub path: Option<&'c str>,
    pub provider: Option<&'c str>,
    pub resource_type: Option<&'c str>,
}

impl<'c> Call<'c> {
    pub fn of(exchange: &'c Exchange) -> Self {
        Self {
            path: exchange.request.as_ref().map(|request| path(&request.url)),
            provider: exchange.provider.as_deref(),
            resource_type: exchange.resource_type.as_deref(),
        }
    }

    /// A provider's types begin with its name, give or take a suffix such as `-beta`.
    pub fn may_concern(&self, subject: &Subject) -> bool {
        let prefix = subject.address.implied_provider();
        self.provider.is_none_or(|provider| plain(provider).contains(prefix) || prefix.contains(provider))
    }

    pub fn is_for_type_of(&self, subject: &Subject) -> bool {
        self.resource_type == Some(subject.address.type_name())
    }
}
