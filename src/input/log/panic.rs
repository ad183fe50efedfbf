//! A Go panic, as a provider's standard error brings it into the log.

use crate::model::Place;
use crate::model::transcript::{Frame, Panic};

const OPENINGS: [&str; 2] = ["panic: ", "fatal error: "];

pub fn starts(text: &str) -> bool {
    OPENINGS.iter().any(|opening| text.starts_with(opening))
}

pub fn read(place: Place, plugin: Option<String>, trace: &str) -> Panic {
    let mut lines = trace.lines().map(str::trim);
    let message = lines.next().and_then(|line| line.split_once(": ")).map_or("", |(_, message)| message);
    let stack = lines.skip_while(|line| !line.starts_with("goroutine ")).skip(1);
    let stack: Vec<&str> =
        stack.take_while(|line| !line.is_empty() && !line.starts_with("created by ")).collect();
    let frames = stack.windows(2).filter(|pair| pair[1].contains(".go:")).filter_map(|pair| {
        let source = pair[1].split(" +0x").next()?;
        Some(Frame { function: pair[0].rsplit_once('(')?.0.to_owned(), source: source.to_owned() })
    });
    Panic { place, plugin, message: message.to_owned(), frames: frames.collect() }
}
