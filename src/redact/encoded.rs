//! Finds scripts in base64. Nobody can read one, and it may hide a credential under any name.

use std::ops::Range;

use base64::Engine;

/// Encoders break their output at 64 or 76 characters.
const WRAPPED_LINE: usize = 64;

/// The text inside a string that is wholly base64, as start-up scripts often are.
pub fn decoded(text: &str) -> Option<String> {
    let bytes = (text.len() >= 16).then(|| base64::prelude::BASE64_STANDARD.decode(text).ok())??;
    String::from_utf8(bytes).ok()
}

/// The scripts that stand inside a longer text, each with all the lines that it is wrapped into.
pub fn scripts_in(text: &str) -> Vec<Range<usize>> {
    let wraps = |line: &Range<usize>, next: &Range<usize>| {
        line.len() >= WRAPPED_LINE && is_line_end(&text[line.end..next.start])
    };
    let words: Vec<_> = words(text).collect();
    let blocks =
        words.chunk_by(wraps).filter(|lines| lines.iter().any(|line| is_script(&text[line.clone()])));
    blocks.map(|lines| lines[0].start..lines[lines.len() - 1].end).collect()
}

/// Written out, or as an escape in a quoted string.
fn is_line_end(gap: &str) -> bool {
    matches!(gap.trim(), r"\n" | r"\r\n") || (gap.contains('\n') && gap.trim().is_empty())
}

/// Each run of base64's alphabet, with its padding. In `NAME=value` the value is a word by itself.
fn words(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_digit = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/');
    let (bytes, mut end) = (text.as_bytes(), 0);
    let is_escape = move |at: usize| matches!(bytes[..=at], [.., b'\\', b'n' | b'r' | b't']);
    std::iter::from_fn(move || {
        let start = (end..bytes.len()).find(|&at| is_digit(&bytes[at]) && !is_escape(at))?;
        end = start + bytes[start..].iter().take_while(|byte| is_digit(byte)).count();
        end += bytes[end..].iter().take_while(|byte| **byte == b'=').count();
        Some(start..end)
    })
}

/// An id can decode to text by chance, but hardly to text without control characters.
pub fn is_script(word: &str) -> bool {
    /// How the base64 of gzip's header starts.
    const COMPRESSED: &str = "H4sI";
    if word.starts_with(COMPRESSED) && word.len() >= 24 {
        return true;
    }
    // PowerShell's scripts are UTF-16, and so full of zeros.
    let is_legible = |c: char| !c.is_control() || c.is_whitespace() || c == '\0';
    decoded(word).is_some_and(|plain| plain.contains(char::is_whitespace) && plain.chars().all(is_legible))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(text: &str) -> Vec<&str> {
        scripts_in(text).into_iter().map(|range| &text[range]).collect()
    }

    #[test]
    fn a_script_is_found_with_its_last_short_line() {
        let script = base64::prelude::BASE64_STANDARD.encode("run it ".repeat(9));
        let wrapped = format!("{}\r\n  {}", &script[..76], &script[76..]);
        assert_eq!(found(&format!("v = <<EOT\r\n  {wrapped}\r\nEOT\r\n")), [&wrapped]);
        assert_eq!(found(&format!("é DATA={script} b")), [&script]);
    }

    #[test]
    fn a_line_end_may_be_an_escape_as_in_a_quoted_string() {
        let script = base64::prelude::BASE64_STANDARD.encode("run it ".repeat(9));
        let wrapped = format!(r"{}\r\n{}", &script[..76], &script[76..]);
        assert_eq!(found(&format!(r#"v = "data:\n{wrapped}\n""#)), [&wrapped]);
    }

    #[test]
    fn ids_and_names_are_no_scripts() {
        assert!(found("arn:aws:iam::123456789012:role/DescribeInstance sg-0123456789abcdef").is_empty());
    }
}
