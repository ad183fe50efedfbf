//! What is kept of the providers' messages, within fixed bounds.

use super::dumps::names_an_object;
use super::fields::Fields;
use super::kept::{Kept, Rank};
use super::pairing::object_names;
use crate::model::Place;
use crate::model::traffic::{Dump, Exchange, Log};
use crate::model::transcript::Panic;

const MEGABYTE: usize = 1 << 20;
const MOST_PANICS: usize = 32;

/// An error as the provider returned it. Terraform's own line has the address but not the detail.
pub struct ProviderError {
    pub place: Place,
    pub resource_type: Option<String>,
    /// The call into the provider: `ReadResource`.
    pub rpc: Option<String>,
    pub summary: String,
    pub detail: String,
}

pub struct Store {
    exchanges: Kept<Exchange>,
    dumps: Kept<Dump>,
    errors: Kept<ProviderError>,
    panics: Vec<Panic>,
}

fn rank(place: Option<Place>, is_fault: bool) -> Rank {
    Rank { is_fault, line: place.and_then(|place| place.line).unwrap_or(0) }
}

impl Store {
    pub fn new() -> Self {
        Self {
            exchanges: Kept::new(40 * MEGABYTE),
            dumps: Kept::new(12 * MEGABYTE),
            errors: Kept::new(4 * MEGABYTE),
            panics: Vec::new(),
        }
    }

    /// Of the calls with one request and one status, such as polls, the last is kept.
    pub fn exchange(&mut self, exchange: Exchange) {
        let request = exchange.request.as_ref();
        let response = exchange.response.as_ref();
        let body = response.and_then(|response| response.body.as_deref());
        let subject = match (request, body) {
            (None, Some(body)) => Some(object_names(body).into_iter().next().ok_or(body)),
            _ => None,
        };
        let key = self.exchanges.key((
            (&exchange.provider, &exchange.host, &exchange.operation),
            request.map(|request| (&request.method, &request.url, &request.body)),
            response.map(|response| (response.status, &response.content_type)),
            subject,
        ));
        let sent =
            request.map_or(0, |request| request.url.len() + request.body.as_ref().map_or(0, String::len));
        let size = sent + body.map_or(0, str::len);
        let is_fault = response.is_some_and(|response| response.status >= Some(400) || response.is_html());
        let rank = rank(exchange.place(), is_fault);
        self.exchanges.put(key, exchange, rank, size);
    }

    pub fn dump(&mut self, dump: Dump) {
        let text = (!names_an_object(&dump.heading)).then_some(&dump.text);
        let key = self.dumps.key((&dump.provider, &dump.heading, text));
        let (rank, size) = (rank(Some(dump.place), false), dump.heading.len() + dump.text.len());
        self.dumps.put(key, dump, rank, size);
    }

    pub fn provider_error(&mut self, place: Place, fields: &Fields) {
        let error = ProviderError {
            place,
            resource_type: fields.text("tf_resource_type").or_else(|| fields.text("tf_data_source_type")),
            rpc: fields.text("tf_rpc"),
            summary: fields.text("diagnostic_summary").unwrap_or_default().trim().to_owned(),
            detail: fields.text("diagnostic_detail").unwrap_or_default(),
        };
        let key = self.errors.key((&error.resource_type, &error.summary, &error.detail));
        let size = error.summary.len() + error.detail.len();
        self.errors.put(key, error, rank(Some(place), true), size);
    }

    pub fn panic(&mut self, panic: Panic) {
        let is_new =
            self.panics.iter().all(|seen| (&seen.plugin, &seen.message) != (&panic.plugin, &panic.message));
        if is_new && self.panics.len() < MOST_PANICS {
            self.panics.push(panic);
        }
    }

    /// Moves everything into `log`, except the providers' errors, which it returns.
    pub fn finish(self, log: &mut Log) -> Vec<ProviderError> {
        let dropped = [
            (self.exchanges.dropped, "API calls"),
            (self.dumps.dropped, "dumped values"),
            (self.errors.dropped, "errors"),
        ];
        log.notices.extend(dropped.iter().filter(|(count, _)| *count > 0).map(|(count, what)| {
            format!("the log is too large to keep whole: its oldest {count} {what} were left out")
        }));
        log.exchanges =
            self.exchanges.into_items().map(|(call, repeats)| Exchange { repeats, ..call }).collect();
        log.dumps = self.dumps.into_items().map(|(dump, _)| dump).collect();
        log.transcript.panics = self.panics;
        self.errors.into_items().map(|(error, _)| error).collect()
    }
}
