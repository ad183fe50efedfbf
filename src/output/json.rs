//! The report as JSON. `schemas/report.schema.json` describes it.

use std::io::{self, Write};

use serde::Serialize;

use crate::report::Report;

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    write_value(report, out)
}

pub fn write_value(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    // serde_json writes a few bytes at a time, which is slow through a trait object.
    let mut text = serde_json::to_string_pretty(value)?;
    // The same string to a JSON reader, and no command to a CI runner that sees it in a log.
    if text.contains("##") {
        text = text.replace("##", r"#\u0023");
    }
    text.push('\n');
    out.write_all(text.as_bytes())
}
