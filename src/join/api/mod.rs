//! The API's view of each object: which replies, logged responses and dumps are about it, and
//! what they say of an attribute.

mod answer;
mod calls;
mod differences;
mod dumps;
mod names;
mod project;
pub mod select;
mod subjects;
mod tie;
pub mod values;

pub use answer::Answer;
pub use calls::Refusal;
pub use differences::Difference;
pub use subjects::Subject;

use crate::input::reply::read_body;
use crate::knowledge::api::ApiMapping;
use crate::model::reply::{ReplyContent, SavedReply};
use crate::model::traffic::{Exchange, Log};
use crate::model::{Address, InputId, Map, Place, Value};
use calls::Call;
use subjects::Subjects;
use tie::Tie;

#[derive(Default)]
pub struct ApiView<'a> {
    /// The latest first. Of several reads of one kind in one input, only the last is kept.
    readings: Map<Address, Vec<Reading<'a>>>,
    /// The calls about an object that failed, and that no later call made good. The latest first.
    refusals: Map<Address, Vec<Refusal<'a>>>,
    /// The saved replies that hold data and are about none of the objects.
    pub unmatched: Vec<InputId>,
}

/// What one reply or dump says of one object.
pub struct Reading<'a> {
    pub place: Place,
    /// How prose names it: `the reply to GET /servers/1`.
    pub origin: String,
    /// The provider saw it, which a reply that was saved by itself does not show.
    pub logged: bool,
    /// Nothing in it is cut off.
    whole: bool,
    /// The API's own words, and not a provider's copy of them.
    verbatim: bool,
    state: &'a Value,
    tie: Tie<'a>,
}

/// Where some readings come from.
struct Source {
    place: Place,
    origin: String,
    logged: bool,
    whole: bool,
    verbatim: bool,
}

impl<'a> ApiView<'a> {
    pub fn join(subjects: Vec<Subject<'a>>, replies: &[SavedReply], logs: &[Log]) -> Self {
        let subjects = Subjects::new(subjects);
        let mut view = Self::default();
        for log in logs {
            view.read_log(&subjects, log);
        }
        for reply in replies {
            view.read_saved(&subjects, reply);
        }
        view
    }

    pub fn readings(&self, address: &Address) -> &[Reading<'a>] {
        self.readings.get(address).map_or(&[], Vec::as_slice)
    }

    pub fn refusals(&self, address: &Address) -> &[Refusal<'a>] {
        self.refusals.get(address).map_or(&[], Vec::as_slice)
    }

    /// The refusal that says that the object does not exist, unless that input reads it later.
    pub fn gone(&self, address: &Address) -> Option<&Refusal<'a>> {
        self.refusals(address).iter().find(|refusal| {
            let is_later = |place: Place| place.input == refusal.place.input && place > refusal.place;
            refusal.says_gone && !self.readings(address).iter().any(|reading| is_later(reading.place))
        })
    }

    fn read_saved(&mut self, subjects: &Subjects<'a>, reply: &SavedReply) {
        let ReplyContent::Data(value) = &reply.content else { return };
        let place = reply.input.whole();
        if let Some((subject, refusal)) = calls::saved_refusal(subjects, place, reply.status, value) {
            self.refusals.entry(subject.address.clone()).or_default().push(refusal);
            return;
        }
        let ties = tie::find(subjects, value, &Call::default());
        if ties.is_empty() && subjects.any() {
            self.unmatched.push(reply.input);
        }
        let origin = "the saved reply".into();
        self.keep(ties, &Source { place, origin, logged: false, whole: true, verbatim: true });
    }

    fn read_log(&mut self, subjects: &Subjects<'a>, log: &Log) {
        for exchange in &log.exchanges {
            self.read_exchange(subjects, exchange);
        }
        for dump in &log.dumps {
            if let Some((ties, source)) = dumps::read(subjects, dump) {
                self.keep(ties, &source);
            }
        }
        for (subject, refusal) in calls::refusals(subjects, &log.exchanges) {
            self.refusals.entry(subject.address.clone()).or_default().push(refusal);
        }
    }

    fn read_exchange(&mut self, subjects: &Subjects<'a>, exchange: &Exchange) {
        let Some(response) = exchange.response.as_ref().filter(|response| !calls::failed(response)) else {
            return;
        };
        let Some(data) = response.body.as_deref().and_then(read_body) else { return };
        let origin = match exchange.request.as_ref().filter(|request| calls::path(&request.url).len() > 1) {
            Some(request) => format!("the reply to {}", calls::describe(request)),
            None => "the logged reply".into(),
        };
        let whole = data.whole && !response.truncated;
        let source = Source { place: response.place, origin, logged: true, whole, verbatim: true };
        self.keep(tie::find(subjects, &data.value, &Call::of(exchange)), &source);
    }

    fn keep(&mut self, ties: Vec<(&Subject<'a>, Tie<'a>)>, source: &Source) {
        for (subject, tie) in ties {
            let &Source { place, logged, whole, verbatim, .. } = source;
            let origin = source.origin.clone();
            let new = Reading { place, origin, logged, whole, verbatim, state: subject.attributes, tie };
            let readings = self.readings.entry(subject.address.clone()).or_default();
            match readings.iter_mut().find(|old| old.repeats(&new)) {
                Some(old) if old.place < new.place => *old = new,
                Some(_) => {}
                None => readings.push(new),
            }
            readings.sort_by_key(|reading| std::cmp::Reverse((reading.logged, reading.place)));
        }
    }
}

impl Reading<'_> {
    fn repeats(&self, other: &Self) -> bool {
        let mapping = |reading: &Self| reading.tie.mapping.map(std::ptr::from_ref::<ApiMapping>);
        self.place.input == other.place.input
            && self.verbatim == other.verbatim
            && self.tie.kind == other.tie.kind
            && mapping(self) == mapping(other)
    }
}
