//! One provider's whole messages, in each dialect that carries API traffic.

use super::envelope::Stamp;
use super::fields::Fields;
use super::pairing::Pairing;
use super::parts::Parts;
use super::store::Store;
use super::wire::{self, Half};
use super::{dumps, panic};
use crate::model::Place;
use crate::model::traffic::{Dump, DumpSyntax, Exchange, Request, Response};

/// Enough for a remark to be recognised.
const LONGEST_REMARK: usize = 240;

pub struct Message<'m> {
    pub place: Place,
    pub stamp: Stamp,
    /// Without the envelope and the fields.
    pub text: &'m str,
    pub fields: &'m Fields<'m>,
    /// Its end was dropped for its size.
    pub cut: bool,
}

pub struct Provider {
    /// The short name.
    pub name: String,
    /// The plugin's file name, where a line has shown it.
    pub plugin: Option<String>,
    pub last_words: Option<(Place, Stamp)>,
    pub last_text: String,
    pub denials: super::denials::Denials,
    pairing: Pairing,
    parts: Parts,
}

impl Provider {
    pub fn new(name: &str) -> Self {
        let (last_text, denials, pairing, parts) = Default::default();
        Self { name: name.into(), plugin: None, last_words: None, last_text, denials, pairing, parts }
    }

    pub fn read(&mut self, message: &Message, store: &mut Store) {
        self.remember(message);
        if panic::starts(message.text) {
            panic::read(message.place, self.plugin.clone(), message.text)
                .into_iter()
                .for_each(|panic| store.panic(panic));
        } else if !(self.structured(message, store) || self.in_parts(message) || self.dumped(message)) {
            self.values(message, store);
        }
        self.pairing.done.drain(..).for_each(|exchange| store.exchange(exchange));
    }

    /// Text that the provider wrote straight to its standard error. One write may hold several dumps.
    pub fn read_raw(&mut self, place: Place, text: &str, store: &mut Store) {
        for piece in text.split("----- HTTP ") {
            match wire_start(piece).and_then(|start| wire::read(place, &piece[start..], false)) {
                Some(Half::Request { request, host }) => {
                    self.pairing.request_once(Exchange { host, request: Some(request), ..self.exchange() });
                }
                Some(Half::Response(response)) => self.answer(response),
                None => {}
            }
        }
        self.pairing.done.drain(..).for_each(|exchange| store.exchange(exchange));
    }

    pub fn close(&mut self, store: &mut Store) {
        self.parts = Parts::default();
        self.pairing.close();
        self.pairing.done.drain(..).for_each(|exchange| store.exchange(exchange));
    }

    fn remember(&mut self, message: &Message) {
        self.last_words = Some((message.place, message.stamp));
        self.last_text.clear();
        // Cut at a space, since half of a secret could no longer be recognised and masked.
        let line = first_line(message.text);
        self.denials.read(&self.name, line, message);
        let end =
            line.as_bytes().get(..LONGEST_REMARK).map(|start| memchr::memrchr(b' ', start).unwrap_or(0));
        self.last_text.push_str(&line[..end.unwrap_or(line.len())]);
    }

    fn exchange(&self) -> Exchange {
        Exchange { provider: Some(self.name.clone()), ..Exchange::default() }
    }

    fn exchange_in(&self, fields: &Fields) -> Exchange {
        Exchange {
            resource_type: fields.text("tf_resource_type").or_else(|| fields.text("tf_data_source_type")),
            host: fields.text("Host"),
            operation: fields.text("rpc.method").or_else(|| fields.text("aws.operation")),
            ..self.exchange()
        }
    }

    fn answer(&mut self, response: Response) {
        self.pairing.response(Exchange { response: Some(response), ..self.exchange() });
    }

    /// Dialects that put the call in fields. They differ only in the fields' names.
    fn structured(&mut self, message: &Message, store: &mut Store) -> bool {
        let Message { place, fields, .. } = *message;
        if fields.is_empty() {
            return false;
        }
        if message.text.starts_with("Response contains error diagnostic") {
            store.provider_error(place, fields);
            return true;
        }
        let any = |names: &[&str]| names.iter().find_map(|name| fields.text(name));
        // One call into the provider makes its API calls one after the other.
        let id = || {
            let within_call =
                || Some([fields.plain("tf_req_id")?, fields.plain("rpc.method").unwrap_or("")].concat());
            fields.text("tf_http_trans_id").or_else(within_call)
        };
        if let Some(status) = any(&["tf_http_res_status_code", "http.status_code"]) {
            let body = any(&["tf_http_res_body", "http.response.body"]);
            let reason = any(&["tf_http_res_status_reason"]);
            let response = Response {
                place,
                status: status.parse().ok(),
                reason: reason.map(|reason| reason.trim_start_matches(&status).trim().to_owned()),
                content_type: any(&["Content-Type", "http.response.header.content_type"]),
                truncated: message.cut || body.as_deref().is_some_and(wire::is_cut_off),
                body,
            };
            let answer = Exchange { response: Some(response), ..self.exchange_in(fields) };
            match id() {
                Some(id) => self.pairing.response_by_id(&id, answer),
                None => self.pairing.response(answer),
            }
        } else if let Some(url) = any(&["tf_http_req_uri", "http.url", "fullURI"]) {
            let Some(method) = any(&["tf_http_req_method", "http.method", "method"]) else { return false };
            let body = any(&["tf_http_req_body", "http.request.body", "data"]);
            let call =
                Exchange { request: Some(Request { place, method, url, body }), ..self.exchange_in(fields) };
            match fields.plain("fullURI") {
                Some(_) => self.pairing.request_once(call),
                None => self.pairing.request(id(), call),
            }
        } else {
            return false;
        }
        true
    }

    /// gophercloud and its forks: `NAME Request URL: ...`, with each part in a message of its own.
    fn in_parts(&mut self, message: &Message) -> bool {
        let Message { place, text, .. } = *message;
        if text.starts_with("Not logging because") && text.contains("response body") {
            let response = self.parts.body_left_out(place);
            self.answer(response);
            return true;
        }
        let Some(colon) = text.bytes().take(48).position(|byte| byte == b':') else { return false };
        let (label, value) = (&text[..colon], text[colon + 1..].trim_ascii());
        let response = match label.split_once(' ').map_or("", |(_, part)| part) {
            "Request URL" => {
                let Some((method, url, _)) = wire::split_call(value) else { return false };
                let request = Request { place, method: method.into(), url: url.into(), body: None };
                self.pairing.request(None, Exchange { request: Some(request), ..self.exchange() });
                None
            }
            "Request Headers" => None,
            "Request Body" => {
                self.pairing.request_body(value);
                None
            }
            "Response Code" => {
                self.parts.status(place, value.parse().ok());
                None
            }
            "Response Headers" => self.parts.headers(place, value),
            "Response Body" => Some(self.parts.body(place, value)),
            _ => return false,
        };
        response.into_iter().for_each(|response| self.answer(response));
        true
    }

    /// A heading and then the wire format, or the line that go-retryablehttp writes for a retry.
    fn dumped(&mut self, message: &Message) -> bool {
        let Message { place, text, cut, .. } = *message;
        if let Some(retried) = retried_call(place, text) {
            self.pairing.done.push(Exchange { provider: Some(self.name.clone()), ..retried });
            return true;
        }
        let Some(start) = wire_start(text) else { return false };
        match wire::read(place, &text[start..], cut) {
            Some(Half::Request { request, host }) => {
                let call = Exchange { host, request: Some(request), ..self.exchange_in(message.fields) };
                self.pairing.request(None, call);
            }
            Some(Half::Response(response)) => {
                let answer = Exchange { response: Some(response), ..self.exchange_in(message.fields) };
                match text[..start].split_once("Response for ") {
                    Some((_, url)) => {
                        self.pairing.response_for(url.trim_ascii().trim_end_matches(':'), answer)
                    }
                    None => self.pairing.response(answer),
                }
            }
            None => return false,
        }
        true
    }

    fn values(&self, message: &Message, store: &mut Store) {
        let mut keep = |heading: String, syntax, text: String| {
            store.dump(Dump {
                place: message.place,
                provider: Some(self.name.clone()),
                heading,
                syntax,
                text,
            });
        };
        if let Some((heading, syntax, text)) = dumps::split(message.text) {
            keep(heading.into(), syntax, text.into());
        }
        for (name, json) in
            message.fields.select(|_, value| value.starts_with("{\\\"") || value.starts_with("{\""))
        {
            keep(format!("{} {name}", self.last_text), DumpSyntax::Json, json.into_owned());
        }
    }
}

fn first_line(text: &str) -> &str {
    &text[..memchr::memchr(b'\n', text.as_bytes()).unwrap_or(text.len())]
}

/// Where the request or status line is, after at most a heading and a rule.
fn wire_start(text: &str) -> Option<usize> {
    let starts = std::iter::once(0).chain(memchr::memchr_iter(b'\n', text.as_bytes()).map(|end| end + 1));
    starts.take(4).find(|start| wire::starts_message(first_line(&text[*start..])))
}

/// `GET URL (status: 429): retrying in 1s (4 left)`. The reply itself is never dumped.
fn retried_call(place: Place, text: &str) -> Option<Exchange> {
    let (method, url, rest) = wire::split_call(text)?;
    let status = rest.strip_prefix("(status: ")?.get(..3)?.parse().ok();
    Some(Exchange {
        request: Some(Request { place, method: method.into(), url: url.into(), body: None }),
        response: Some(Response {
            place,
            status,
            reason: None,
            content_type: None,
            body: None,
            truncated: false,
        }),
        ..Exchange::default()
    })
}
