//! Pairs one provider's responses with its requests, by what is reliable and never by position.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::model::Map;
use crate::model::traffic::{Exchange, Request, Response, url_path};

/// A failed connection logs no response, so the open calls must be bounded.
const MOST_OPEN: usize = 128;

#[derive(Default)]
pub struct Pairing {
    /// Requests that carry an id which their response repeats.
    by_id: Map<String, Exchange>,
    /// The other open requests, oldest first.
    open: Vec<Exchange>,
    /// Responses that each belong to one of `open`, oldest first.
    unplaced: Vec<Exchange>,
    /// Finished exchanges, and halves that will stay alone.
    pub done: Vec<Exchange>,
}

impl Pairing {
    pub fn request(&mut self, id: Option<String>, call: Exchange) {
        let Some(id) = id else {
            self.open.push(call);
            if self.open.len() > MOST_OPEN {
                self.give_up_open();
            }
            return;
        };
        self.done.extend(self.by_id.insert(id, call));
        if self.by_id.len() > MOST_OPEN * 8 {
            self.done.extend(self.by_id.drain().map(|(_, call)| call));
        }
    }

    /// A request that its provider logs in two ways, in either order.
    pub fn request_once(&mut self, call: Exchange) {
        let same = |open: &&mut Exchange| {
            open.request.as_ref().zip(call.request.as_ref()).is_some_and(|(a, b)| {
                a.method == b.method
                    && a.path() == b.path()
                    && a.url.starts_with('/') != b.url.starts_with('/')
            })
        };
        match self.open.iter_mut().find(same) {
            Some(open) if call.resource_type.is_some() => *open = call,
            Some(_) => {}
            None => self.request(None, call),
        }
    }

    /// A body that is logged apart from its request.
    pub fn request_body(&mut self, body: &str) {
        let requests = self.open.iter_mut().filter_map(|call| call.request.as_mut());
        let mut waiting =
            requests.filter(|request| request.body.is_none() && request.method.starts_with('P'));
        if let (Some(request), None) = (waiting.next(), waiting.next()) {
            request.body = Some(body.to_owned());
        }
    }

    pub fn response_by_id(&mut self, id: &str, answer: Exchange) {
        let call = self.by_id.remove(id);
        self.done.push(match call {
            Some(call) => Exchange { response: answer.response, ..call },
            None => answer,
        });
    }

    /// A response that names the URL of its request.
    pub fn response_for(&mut self, url: &str, answer: Exchange) {
        let target =
            |url: &'_ str| (url_path(url).to_owned(), url.split_once('?').map(|(_, q)| q.to_owned()));
        let wanted = target(url);
        match self.only_request(|request| request.path() == wanted.0 && target(&request.url) == wanted) {
            Some(index) => self.pair(index, answer),
            None => self.done.push(answer),
        }
    }

    pub fn response(&mut self, answer: Exchange) {
        let Some(response) = &answer.response else { return };
        let alone = self.open.len() == 1 && self.unplaced.is_empty();
        let named = if alone { None } else { self.request_named_by(response) };
        match named {
            Some(index) => self.pair(index, answer),
            None => self.unplaced.push(answer),
        }
        self.eliminate();
    }

    fn pair(&mut self, index: usize, answer: Exchange) {
        let call = self.open.remove(index);
        self.done.push(Exchange { response: answer.response, ..call });
    }

    /// The open request that passes `test`, if all that do are the same call.
    fn only_request(&self, test: impl Fn(&Request) -> bool) -> Option<usize> {
        let requests = self.open.iter().enumerate().filter_map(|(i, call)| Some((i, call.request.as_ref()?)));
        let mut passing = requests.filter(|(_, request)| test(request));
        let (index, first) = passing.next()?;
        passing.all(|(_, other)| same_call(first, other)).then_some(index)
    }

    fn request_named_by(&self, response: &Response) -> Option<usize> {
        let body = response.body.as_deref()?;
        let names = object_names(body);
        let by_url = |name: &String| self.only_request(|request| last_segment(request) == name);
        let by_body = |name: &String| {
            let quoted = format!("\"{name}\"");
            let names_it = |body: &str| body.contains(&quoted) && object_names(body).contains(name);
            self.only_request(|request| request.body.as_deref().is_some_and(names_it))
        };
        // An error has no object, but its message often quotes the id.
        let by_mention = || {
            self.only_request(|request| {
                let id = last_segment(request);
                id.len() >= 8 && id.contains(|c: char| c.is_ascii_digit()) && body.contains(id)
            })
        };
        let failed = response.status.is_some_and(|status| status >= 400);
        let found = names.iter().find_map(by_url).or_else(|| names.iter().find_map(by_body));
        found.or_else(|| failed.then(by_mention).flatten())
    }

    /// Where the first `n` unplaced responses came when only `n` requests were open, those requests
    /// are answered. If either side is all alike, it does not matter which is whose.
    fn eliminate(&mut self) {
        let mut count = 1;
        while let Some(last) = self.unplaced.get(count - 1) {
            let earlier = self.open.iter().take_while(|call| call.place() < last.place()).count();
            if earlier > count {
                count += 1;
                continue;
            }
            let calls: Vec<Exchange> = self.open.drain(..earlier).collect();
            let answers: Vec<Exchange> = self.unplaced.drain(..count).collect();
            if earlier == count && interchangeable(&calls, &answers) {
                let pairs = calls.into_iter().zip(answers);
                self.done.extend(pairs.map(|(call, answer)| Exchange { response: answer.response, ..call }));
            } else {
                self.done.extend(calls.into_iter().chain(answers));
            }
            count = 1;
        }
    }

    fn give_up_open(&mut self) {
        self.done.append(&mut self.open);
        self.done.append(&mut self.unplaced);
    }

    /// The plugin has ended, so no open call will be answered.
    pub fn close(&mut self) {
        self.give_up_open();
        self.done.extend(self.by_id.drain().map(|(_, call)| call));
    }
}

fn same_call(a: &Request, b: &Request) -> bool {
    (&a.method, &a.url, &a.body) == (&b.method, &b.url, &b.body)
}

fn interchangeable(calls: &[Exchange], answers: &[Exchange]) -> bool {
    let requests: Vec<&Request> = calls.iter().filter_map(|call| call.request.as_ref()).collect();
    let responses: Vec<&Response> = answers.iter().filter_map(|answer| answer.response.as_ref()).collect();
    let alike = |a: &Response, b: &Response| {
        (a.status, &a.content_type, &a.body) == (b.status, &b.content_type, &b.body)
    };
    requests.windows(2).all(|pair| same_call(pair[0], pair[1]))
        || responses.windows(2).all(|pair| alike(pair[0], pair[1]))
}

fn last_segment(request: &Request) -> &str {
    request.path().trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}

#[derive(Deserialize)]
struct Members<'b>(#[serde(borrow)] BTreeMap<&'b str, &'b RawValue>);

/// The id and name of the object in a JSON body, which may sit in a wrapper: `{"server": {...}}`.
pub fn object_names(body: &str) -> Vec<String> {
    let own = |members: &Members| -> Vec<String> {
        let values = ["id", "uuid", "name"].into_iter().filter_map(|name| members.0.get(name));
        let scalars = values.map(|value| value.get()).filter(|text| !text.starts_with(['{', '[', 'n']));
        scalars.map(|text| text.trim_matches('"').to_owned()).filter(|name| !name.is_empty()).collect()
    };
    let Ok(members) = serde_json::from_str::<Members>(body) else { return Vec::new() };
    let names = own(&members);
    let mut objects = members.0.values().filter(|value| value.get().starts_with('{'));
    match (names.is_empty(), objects.next(), objects.next()) {
        (true, Some(inner), None) => {
            serde_json::from_str(inner.get()).map(|inner| own(&inner)).unwrap_or_default()
        }
        _ => names,
    }
}
