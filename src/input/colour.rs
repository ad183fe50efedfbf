//! Removes colour codes, also where a paste has damaged them.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;
use regex::bytes::Regex as BytesRegex;

pub fn strip(line: &str, into: &mut String) {
    // Buildkite's time and Jenkins's notes are hidden text, which a general stripper gets wrong.
    let hidden = [("\x1b_bk;", "\x07"), ("\x1b[8mha:", "\x1b[0m")];
    let line = hidden
        .iter()
        .find_map(|(start, end)| line.strip_prefix(start)?.split_once(end))
        .map_or(line, |(_, rest)| rest);
    into.clear();
    into.extend(anstream::adapter::strip_str(line));
}

/// What a clipboard or a viewer leaves of the escape character, if anything.
const LOST_ESCAPE: &str = r"(?:\^\[|\\e|\\033|\\x1[bB]|\\u001[bB]|[←␛\u{fffd}])?";

/// Whether the text has colour codes without their escape character. A value may hold `[0m` too,
/// but no line of Terraform's ends in one.
pub fn has_remains(start: &[u8]) -> bool {
    static RESET: LazyLock<Option<BytesRegex>> =
        LazyLock::new(|| BytesRegex::new(r"(?mR)\[0m\S*\[0m$|^\S{0,6}\[0m").ok());
    memchr::memmem::find(start, b"[0m").is_some()
        && memchr::memchr(0x1b, start).is_none()
        && RESET.as_ref().is_some_and(|reset| reset.is_match(start))
}

pub fn strip_remains(line: &str) -> Cow<'_, str> {
    static CODE: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(&format!(r"{LOST_ESCAPE}\[\d\d?(?:;\d+)*m")).ok());
    CODE.as_ref().map_or(Cow::Borrowed(line), |code| code.replace_all(line, ""))
}
