//! Finds the logged call behind an error.

use super::classify::{Kind, is_gateways_refusal};
use super::errors::RunError;
use crate::join::Workspace;
use crate::model::traffic::{Exchange, Request, Response};
use crate::model::{Evidence, Map};

pub struct Calls<'w> {
    workspace: &'w Workspace,
    /// In the order of the logs.
    pub all: Vec<&'w Exchange>,
    by_last_segment: Map<&'w str, Vec<&'w Exchange>>,
    /// Refusals after which the same request never succeeded.
    pub unrecovered: Vec<&'w Exchange>,
    pub recovered: Vec<&'w Exchange>,
}

impl<'w> Calls<'w> {
    pub fn new(workspace: &'w Workspace) -> Self {
        let all: Vec<&Exchange> = workspace.logs.iter().flat_map(|log| &log.exchanges).collect();
        let mut by_last_segment: Map<&str, Vec<&Exchange>> = Map::default();
        let mut last_success = Map::default();
        let key = |call: &'w Exchange| {
            call.request.as_ref().map(|request| (&request.method, request.path(), &call.operation))
        };
        for &call in &all {
            let Some(request) = &call.request else { continue };
            by_last_segment.entry(segments(request).next().unwrap_or_default()).or_default().push(call);
            if let Some(response) = call.response.as_ref().filter(|response| response.status < Some(400)) {
                last_success.insert(key(call), response.place);
            }
        }
        let refused = all.iter().copied().filter(|call| call.status() >= Some(400));
        let (recovered, unrecovered) = refused
            .partition(|call| last_success.get(&key(call)).is_some_and(|place| Some(*place) > call.place()));
        Self { workspace, all, by_last_segment, unrecovered, recovered }
    }

    /// The last call that the error names by its URL or an id, or that was about the error's object,
    /// and that ended as the error says.
    pub fn behind(&self, error: &RunError, kind: Option<&Kind>) -> Option<&'w Exchange> {
        let fits = |call: &&Exchange| match kind {
            Some(Kind::Connection(_)) => call.response.is_none(),
            Some(Kind::Refusal(status)) => {
                call.status() >= Some(400) && status.is_none_or(|s| call.status() == Some(s))
            }
            Some(Kind::Taken | Kind::Immutable) => call.status() >= Some(400) && call.status() != Some(404),
            Some(Kind::NotTheApi) => {
                call.response.as_ref().is_some_and(|r| r.is_html() || r.status == Some(404))
            }
            Some(Kind::Undecodable) => call.response.is_some(),
            Some(_) => false,
            None => kind_of(call).is_some(),
        };
        let is_id = |word: &str| word.len() >= 8 && word.contains(|c: char| c.is_ascii_digit());
        let words = error.text.split(|c: char| !(c.is_alphanumeric() || "-_.@".contains(c)));
        let named = words.flat_map(|word| {
            let calls = self.by_last_segment.get(word).into_iter().flatten().rev().take(64);
            calls.filter(move |call| is_id(word) || quotes_path(&error.text, call))
        });
        let workspace = self.workspace;
        let ids = error.subject.address.iter().flat_map(|address| {
            let in_state = workspace.object(address).and_then(|object| object.attributes.id());
            workspace.events(address).filter_map(|event| event.id.as_deref()).chain(in_state)
        });
        let of_object = ids.flat_map(|id| self.by_last_segment.get(id).into_iter().flatten());
        let last = |calls: &mut dyn Iterator<Item = &&'w Exchange>| {
            calls.copied().filter(fits).max_by_key(|call| call.place())
        };
        last(&mut { named }).or_else(|| last(&mut { of_object })).or_else(|| self.only_refusal(error, kind))
    }

    /// A login belongs to no one resource. If the provider's refusals of this kind are all one call, that is it.
    fn only_refusal(&self, error: &RunError, kind: Option<&Kind>) -> Option<&'w Exchange> {
        let status = match kind {
            Some(Kind::Refusal(status)) => (*status)?,
            None => 401,
            Some(_) => return None,
        };
        let provider = &error.subject.provider;
        let mut refusals = self.unrecovered.iter().filter(|call| {
            call.status() == Some(status) && (provider.is_none() || call.provider == *provider)
        });
        refusals.next().filter(|_| refusals.next().is_none()).copied()
    }

    /// The calls whose URL's path ends in `segment`.
    pub fn ending_in(&self, segment: &str) -> impl Iterator<Item = &'w Exchange> {
        self.by_last_segment.get(segment).into_iter().flatten().copied()
    }

    /// The provider's requests that no response can belong to.
    pub fn unanswered(&self, provider: Option<&str>) -> Vec<&'w Exchange> {
        let own = || self.all.iter().copied().filter(|call| call.provider.as_deref() == provider);
        let last_stray = own().filter(|call| call.request.is_none()).filter_map(Exchange::place).max();
        own().filter(|call| call.response.is_none() && call.place() > last_stray).collect()
    }
}

/// The parts of the URL's path, the last first.
pub fn segments(request: &Request) -> impl Iterator<Item = &str> {
    request.path().rsplit('/').filter(|segment| !segment.is_empty())
}

/// Providers often leave the API's base out of the path that they quote.
fn quotes_path(text: &str, call: &Exchange) -> bool {
    call.request.as_ref().is_some_and(|request| {
        let mut tail: Vec<&str> = segments(request).take(3).collect();
        tail.reverse();
        tail.len() > 1 && text.contains(&tail.join("/"))
    })
}

/// What a reply shows by itself. A plain 404 is often the right answer, and so shows nothing.
pub fn kind_of(call: &Exchange) -> Option<Kind> {
    let response = call.response.as_ref()?;
    match response.status {
        status if response.is_html() && !is_gateways_refusal(status) => Some(Kind::NotTheApi),
        Some(status @ (400..=403 | 405..)) => Some(Kind::Refusal(Some(status))),
        _ => None,
    }
}

/// The URL with its host and without its query, which may hold a signature.
pub fn target(call: &Exchange) -> Option<String> {
    let url = call.request.as_ref()?.url.split('?').next()?;
    Some([call.host.as_deref().filter(|_| url.starts_with('/')).unwrap_or_default(), url].concat())
}

/// `GET host/path`, or the API's own name for the call.
pub fn name(call: &Exchange) -> String {
    let by_url = || Some(format!("{} {}", call.request.as_ref()?.method, target(call)?));
    call.operation.clone().or_else(by_url).unwrap_or_else(|| "a call".into())
}

pub fn evidence(call: &Exchange) -> Option<Evidence> {
    let outcome = |response: &Response| {
        let status = response.status.map(|status| status.to_string());
        let words =
            [status.as_deref(), response.reason.as_deref(), response.is_html().then_some("with a web page")];
        format!("was answered {}", words.into_iter().flatten().collect::<Vec<_>>().join(" "))
    };
    let outcome = call.response.as_ref().map_or_else(|| "has no answer in the log".into(), outcome);
    let times = if call.repeats > 0 && call.response.is_some() {
        format!(", {} times", call.repeats + 1)
    } else {
        String::new()
    };
    let place = call.response.as_ref().map(|response| response.place).or(call.place())?;
    Some(Evidence::new(place, format!("{} {}{times}", name(call), outcome.trim_end())))
}
