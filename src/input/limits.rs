//! How much of an input is read. Each limit lies far above real use, and bounds memory or time.

use std::io::{self, Read};

const MIB: usize = 1 << 20;

/// A JSON or XML document, or a saved plan, which is held in memory whole.
pub const DOCUMENT_BYTES: usize = 1024 * MIB;
/// A log, which is streamed.
pub const STREAM_BYTES: u64 = 16 << 30;
/// One line of text. A CI log can hold a whole JSON plan on one line. Unit tests get a limit that they can reach quickly.
pub const LINE_BYTES: usize = if cfg!(test) { 9 * MIB } else { 256 * MIB };
/// Plan text, progress lines and errors, which are kept.
pub const TERMINAL_BYTES: usize = 256 * MIB;
/// How many lines, and how many bytes, may pass before the first that Terraform wrote.
pub const FOREIGN_LINES: usize = 5_000_000;
pub const FOREIGN_BYTES: usize = 512 * MIB;
/// Levels of blocks and values in plan text.
pub const NESTING: usize = 100;

pub fn too_large(what: &str, bytes: u64) -> io::Error {
    let mebibytes = bytes >> 20;
    let size = if mebibytes < 1024 { format!("{mebibytes} MiB") } else { format!("{} GiB", mebibytes >> 10) };
    io::Error::other(format!("{what} is larger than the limit of {size}"))
}

/// Appends the rest of `source`, unless that takes `bytes` over `limit`.
pub fn read_rest(source: impl Read, bytes: &mut Vec<u8>, limit: usize, what: &str) -> io::Result<()> {
    source.take(limit.saturating_sub(bytes.len()) as u64 + 1).read_to_end(bytes)?;
    if bytes.len() > limit { Err(too_large(what, limit as u64)) } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_endless_source_is_refused_at_the_limit() {
        let mut bytes = Vec::new();
        let error = read_rest(io::repeat(b' '), &mut bytes, MIB, "the document").unwrap_err();
        assert_eq!(error.to_string(), "the document is larger than the limit of 1 MiB");
        assert_eq!(bytes.len(), MIB + 1);
    }

    #[test]
    fn an_endless_line_is_refused_at_the_limit() {
        let error = crate::input::read(Default::default(), io::repeat(b'x')).unwrap_err();
        assert_eq!(error.to_string(), "line 1 is larger than the limit of 9 MiB");
    }
}
