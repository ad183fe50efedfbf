//! Responses whose status, headers and body are separate messages, as gophercloud logs them.
//! The parts of parallel calls interleave.

use super::pairing::object_names;
use super::wire;
use crate::model::Place;
use crate::model::traffic::Response;

const MOST_WAITING: usize = 64;

#[derive(Default)]
pub struct Parts {
    /// Status lines that wait for their body. A status is `None` once it may be another call's.
    statuses: Vec<(Place, Option<u16>)>,
    /// Content types, other than JSON, of responses whose body will be left out.
    other_types: Vec<String>,
}

impl Parts {
    pub fn status(&mut self, place: Place, status: Option<u16>) {
        if self.statuses.len() == MOST_WAITING {
            *self = Self::default();
        }
        self.statuses.push((place, status));
    }

    /// Returns the response, if nothing more will be logged of it.
    pub fn headers(&mut self, place: Place, headers: &str) -> Option<Response> {
        let content_type = wire::header(headers, "Content-Type")?;
        if !content_type.starts_with("application/json") {
            self.other_types.truncate(MOST_WAITING);
            self.other_types.push(content_type.to_owned());
            return None;
        }
        (wire::header(headers, "Content-Length") == Some("0")).then(|| self.complete(place, None, None))
    }

    pub fn body(&mut self, place: Place, body: &str) -> Response {
        self.complete(place, Some("application/json".into()), Some(body))
    }

    /// The logger says that it leaves a body out.
    pub fn body_left_out(&mut self, place: Place) -> Response {
        let content_type = (!self.other_types.is_empty()).then(|| self.other_types.remove(0));
        self.complete(place, content_type, None)
    }

    fn complete(&mut self, place: Place, content_type: Option<String>, body: Option<&str>) -> Response {
        let (status_place, status) = self.take_status(body).unwrap_or((place, None));
        Response {
            place: if body.is_some() { place } else { status_place },
            status,
            reason: None,
            content_type,
            truncated: body.is_some_and(wire::is_cut_off),
            body: body.map(str::to_owned),
        }
    }

    fn take_status(&mut self, body: Option<&str>) -> Option<(Place, Option<u16>)> {
        let first = self.statuses.first()?.1;
        if self.statuses.iter().all(|(_, status)| *status == first) {
            return Some(self.statuses.remove(0));
        }
        // An error body repeats its code, and only a success holds an object.
        let holds_object = body.is_some_and(|body| !object_names(body).is_empty());
        let fits = |status: u16| match body {
            Some(_) if holds_object => status < 300 && status != 204,
            Some(body) => status >= 400 && body.contains(&format!(": {status}")),
            None => status == 204,
        };
        if let Some(index) = self.statuses.iter().position(|(_, status)| status.is_some_and(fits)) {
            return Some(self.statuses.remove(index));
        }
        self.statuses.iter_mut().for_each(|(_, status)| *status = None);
        Some(self.statuses.remove(0))
    }
}
