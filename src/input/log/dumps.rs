//! Finds the value that a provider printed in a message: JSON, XML, or one of Go's own notations.

use crate::model::traffic::DumpSyntax;

/// A value starts early, or the message is prose.
const LONGEST_HEADING: usize = 300;

/// Splits a message into the words before a value, and the value.
pub fn split(message: &str) -> Option<(&str, DumpSyntax, &str)> {
    let bytes = message.as_bytes();
    let is_spew =
        |at: usize| at > 0 && (bytes[at - 1] == b'\n' || matches!(bytes.get(at + 1), Some(b'[' | b'*')));
    let opens = |at: &usize| match bytes[*at] {
        b'{' => true,
        // A tag such as `[aws-sdk-go]` belongs to the heading.
        b'[' => *at > 0,
        b'<' => bytes.get(at + 1).is_some_and(|next| next.is_ascii_alphabetic() || *next == b'?'),
        b'(' => is_spew(*at),
        _ => false,
    };
    let opener = (0..bytes.len().min(LONGEST_HEADING)).find(opens)?;
    // A Go value's type comes before its bracket: `&servers.Server{`, `map[`.
    let start = match bytes[opener] {
        b'<' => opener,
        _ => bytes[..opener]
            .iter()
            .rposition(|b| b.is_ascii_whitespace() || b":=".contains(b))
            .map_or(0, |i| i + 1),
    };
    let (heading, value) = message.split_at(start);
    let value = value.trim_ascii_end();
    let syntax = syntax_of(value)?;
    Some((heading.trim_ascii().trim_end_matches([':', '=']), syntax, value))
}

fn syntax_of(value: &str) -> Option<DumpSyntax> {
    if value.starts_with('<') {
        return (value.contains("</") || value.ends_with("/>")).then_some(DumpSyntax::Xml);
    }
    let inner = value.trim_start_matches(|c: char| c == '{' || c == '[' || c.is_ascii_whitespace());
    if inner.starts_with('"') && inner.len() < value.len() {
        return Some(DumpSyntax::Json);
    }
    (value.contains('{') || value.ends_with([']', ')', '>'])).then_some(DumpSyntax::Go)
}

/// Whether a heading names one object, by a quoted name or by a long id. Only then does a later
/// dump under the same heading supersede an earlier one.
pub fn names_an_object(heading: &str) -> bool {
    let is_id = |word: &str| word.len() >= 8 && word.bytes().filter(u8::is_ascii_digit).count() >= 4;
    heading.contains(['\'', '"']) || heading.split_ascii_whitespace().any(is_id)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_notation_is_told_apart() {
        for (message, heading, syntax) in [
            ("agent response: {\"return\":[]}", "agent response", DumpSyntax::Json),
            ("XML desc for domain:\n<domain></domain>", "XML desc for domain", DumpSyntax::Xml),
            ("Retrieved Server 1: &{ID:1}", "Retrieved Server 1", DumpSyntax::Go),
            ("ifaces for 'a':\n([]string) <nil>", "ifaces for 'a'", DumpSyntax::Go),
            ("addresses for 'AA:BB': []", "addresses for 'AA:BB'", DumpSyntax::Go),
        ] {
            assert_eq!(split(message).map(|(heading, syntax, _)| (heading, syntax)), Some((heading, syntax)));
        }
        assert!(split("Waiting for instance (1) to become running").is_none());
    }
}
