//! The answer of `trace` for a terminal: each value with a tree that leads back to where it is written.

use std::io::{self, Write};

use super::text::inert;
use crate::report::trace::{Branch, Status, Trace, TracedValue};

pub fn write(trace: &Trace, out: &mut dyn Write) -> io::Result<()> {
    let mut text = String::new();
    for values in trace.values.chunk_by(|one, other| one.address == other.address) {
        text += &format!("{}\n", values[0].address);
        for value in values {
            text += &format!("  {} = {}\n", value.path, result(value));
            text.extend((0..value.branches.len()).map(|position| line(&value.branches, position)));
        }
        text.push('\n');
    }
    if trace.values.is_empty() {
        text += "No argument matches.\n";
    }
    out.write_all(inert(text.trim_end()).as_bytes()).and_then(|()| out.write_all(b"\n"))
}

fn result(value: &TracedValue) -> String {
    let reason = value.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
    let part = if value.shown.is_empty() { String::new() } else { format!("{}  ", value.shown) };
    match value.status {
        Status::Known => value.shown.to_string(),
        Status::Sensitive => "(sensitive)".into(),
        Status::Unknown => format!("{part}(known after apply{reason})"),
        Status::Unresolved => format!("(unresolved{reason})"),
    }
}

fn line(branches: &[Branch], position: usize) -> String {
    let branch = &branches[position];
    let goes_on = |depth: usize| {
        branches[position + 1..]
            .iter()
            .take_while(|later| later.depth >= depth)
            .any(|later| later.depth == depth)
    };
    let trunk: String = (0..branch.depth).map(|depth| if goes_on(depth) { "│  " } else { "   " }).collect();
    let place = branch.place.as_ref().map(|place| format!("  ({place})")).unwrap_or_default();
    format!("    {trunk}{} {}{place}\n", if goes_on(branch.depth) { "├─" } else { "└─" }, branch.words)
}
