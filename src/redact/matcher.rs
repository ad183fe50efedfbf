//! Finds known secrets in any text, also JSON-, URL- and base64-encoded.

use std::ops::Range;

use base64::Engine;
use base64::prelude::{BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::model::address::{is_identifier_char, quote};
use crate::model::{Map, Set};

/// A shorter secret would match ordinary words, so it is masked only where it stands.
pub const MIN_LENGTH: usize = 8;

const URL_RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub struct Matcher {
    /// Each way to write a secret, and whether it is a fragment of base64.
    patterns: Map<Box<[u8]>, bool>,
    /// Their lengths, by their first bytes. A report has little text to search, and with thousands
    /// of secrets this is far quicker to build than an automaton.
    lengths: Map<[u8; MIN_LENGTH], Vec<usize>>,
    /// Whether any starts with these two bytes, which spares most look-ups.
    openings: Vec<bool>,
    spared: Set<String>,
}

impl Matcher {
    pub fn new(secrets: &Set<String>) -> Self {
        let mut matcher = Self {
            patterns: Map::default(),
            lengths: Map::default(),
            openings: vec![false; 1 << 16],
            spared: Set::default(),
        };
        secrets.iter().for_each(|secret| matcher.add(secret));
        matcher
    }

    pub fn add(&mut self, secret: &str) {
        let plain = spellings(secret).into_iter().map(|pattern| (pattern, false));
        for (pattern, is_encoded) in plain.chain(base64_fragments(secret).map(|pattern| (pattern, true))) {
            let Some(start) = pattern.as_bytes().first_chunk() else { continue };
            self.openings[opening(start)] = true;
            let lengths = self.lengths.entry(*start).or_default();
            if !lengths.contains(&pattern.len()) {
                lengths.push(pattern.len());
            }
            self.patterns.insert(pattern.into_bytes().into(), is_encoded);
        }
    }

    /// Keeps this name readable in prose and source text.
    pub fn spare(&mut self, name: &str) {
        if name.len() >= MIN_LENGTH && !self.spared.contains(name) {
            self.spared.insert(name.into());
        }
    }

    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        let in_base64 = |c: char| c.is_ascii_alphanumeric() || matches!(c, '+' | '/' | '-' | '_');
        let mut found: Vec<Range<usize>> = Vec::new();
        let windows = text.as_bytes().array_windows().enumerate();
        for (start, window) in windows.filter(|(_, window)| self.openings[opening(window)]) {
            for range in self.lengths.get(window).into_iter().flatten().map(|length| start..start + length) {
                let is_covered =
                    found.last().is_some_and(|last| last.end >= range.end && last.start <= start);
                match text
                    .as_bytes()
                    .get(range.clone())
                    .filter(|_| !is_covered)
                    .and_then(|part| self.patterns.get(part))
                {
                    // The characters at a fragment's edges hold bits of the secret too.
                    Some(true) => found.push(widen(text, range, in_base64)),
                    Some(false) => found.push(range),
                    None => {}
                }
            }
        }
        found
    }

    pub fn find_outside_names(&self, text: &str) -> Vec<Range<usize>> {
        let mut found = self.find(text);
        found.retain(|range| !self.spared.contains(&text[widen(text, range.clone(), is_identifier_char)]));
        found
    }
}

fn opening([first, second, ..]: &[u8; MIN_LENGTH]) -> usize {
    u16::from_le_bytes([*first, *second]).into()
}

fn widen(text: &str, range: Range<usize>, belongs: impl Fn(char) -> bool + Copy) -> Range<usize> {
    text[..range.start].trim_end_matches(belongs).len()
        ..text.len() - text[range.end..].trim_start_matches(belongs).len()
}

fn spellings(secret: &str) -> Vec<String> {
    let mut found = vec![secret.to_owned()];
    if secret.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.')) {
        return found;
    }
    let unquoted = |quoted: String| quoted[1..quoted.len() - 1].to_owned();
    let json = |text: &str| unquoted(serde_json::Value::from(text).to_string());
    let once = json(secret);
    // Go's encoder also escapes these three, and PHP's the slash.
    let by_go = once.replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026");
    let url = utf8_percent_encode(secret, URL_RESERVED).to_string();
    let xml = secret.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    found.extend([
        json(&once),
        json(&by_go),
        once.replace('/', "\\/"),
        unquoted(quote(secret)),
        url.replace("%20", "+"),
    ]);
    found.extend([url.replace("%2F", "/"), once, by_go, url, xml]);
    found
}

/// The characters that encode only the secret, for each of the three offsets that it can have
/// in a longer encoded text.
fn base64_fragments(secret: &str) -> impl Iterator<Item = String> {
    (0..3).flat_map(|offset| {
        let rest = secret.as_bytes().get(offset..).unwrap_or_default();
        let whole = &rest[..rest.len() / 3 * 3];
        [BASE64_STANDARD_NO_PAD.encode(whole), BASE64_URL_SAFE_NO_PAD.encode(whole)]
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_found_in_every_encoding() {
        let secret = "p@ss \"word\"/9&";
        let matcher = Matcher::new(&[secret.to_owned()].into_iter().collect());
        let mut texts = vec![r#"p@ss \"word\"/9\u0026"#.to_owned(), "p%40ss+%22word%22%2F9%26".to_owned()];
        texts.extend(["", "a", "ab"].map(|lead| BASE64_STANDARD_NO_PAD.encode(format!("{lead}{secret}!"))));
        for text in texts {
            assert!(matcher.find(&text).contains(&(0..text.len())), "{text}");
        }
        assert!(matcher.find("p@ss word").is_empty());
    }
}
