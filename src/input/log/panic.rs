//! A Go panic, as a provider's standard error brings it into the log.

use crate::input::terminal::panic::{OpenPanic, message};
use crate::model::Place;
use crate::model::transcript::Panic;

pub fn starts(text: &str) -> bool {
    message(text).is_some()
}

pub fn read(place: Place, plugin: Option<String>, trace: &str) -> Option<Panic> {
    let mut lines = trace.lines().map(str::trim);
    let mut panic = OpenPanic::open(place, lines.next()?)?;
    // In a log, whatever stands between the message and the trace is the provider's too.
    for line in lines {
        panic.accept(line);
    }
    Some(Panic { plugin, ..panic.finish()? })
}
