//! The report as JSON. `schemas/report.schema.json` describes it.

use std::io::{self, Write};

use crate::publish::Report;

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    // serde_json writes a few bytes at a time, which is slow through a trait object.
    let mut bytes = serde_json::to_vec_pretty(report)?;
    bytes.push(b'\n');
    out.write_all(&bytes)
}
