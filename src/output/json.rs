//! The report as JSON. `schemas/report.schema.json` describes it.

use std::io::{self, BufWriter, Write};

use serde::Serialize;

use crate::report::Report;

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    write_value(report, out)
}

pub fn write_value(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    // serde_json writes a few bytes at a time, which is slow through a trait object.
    let mut out = BufWriter::with_capacity(1 << 16, Inert { out, follows_hash: false });
    serde_json::to_writer_pretty(&mut out, value)?;
    out.write_all(b"\n").and_then(|()| out.flush())
}

/// Writes `##` as `#\u0023`: the same string to a JSON reader, and no command to a CI runner that sees it in a log.
struct Inert<'o> {
    out: &'o mut dyn Write,
    follows_hash: bool,
}

impl Write for Inert<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.follows_hash && bytes.starts_with(b"#") {
            self.follows_hash = false;
            return self.out.write_all(br"\u0023").map(|()| 1);
        }
        let part = memchr::memchr(b'#', bytes).map_or(bytes, |at| &bytes[..=at]);
        self.follows_hash = part.ends_with(b"#");
        self.out.write_all(part).map(|()| part.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
