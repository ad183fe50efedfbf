//! Learns what an unknown system puts before each line, from a sentence that Terraform always starts a line with.

use memchr::{memmem, memrchr};

use super::wrapping::{self, Unwrapped};
use super::{colour, decode};

/// Each is the part to search for, and the words that may stand before it.
const SENTENCES: [(&str, &[&str]); 4] = [
    (
        " the following actions",
        &["Terraform will perform", "OpenTofu will perform", "Terraform planned", "OpenTofu planned"],
    ),
    ("No changes. Your infrastructure", &[""]),
    ("Planning failed.", &[""]),
    ("Error: ", &["│ "]),
];
const MAX_LABEL_BYTES: usize = 200;
/// How many of the next lines must have the label too, so that a quotation is not taken for one.
const WITNESSES: usize = 2;
const WINDOW_BYTES: usize = 2_000;

/// Such as `Step #2 - "plan": ` or `terraform-1  | `. Its numbers may differ from line to line.
pub struct Label(String);

impl Label {
    pub fn learn(text: &[u8]) -> Option<Self> {
        let (at, (sentence, subjects)) =
            SENTENCES.iter().find_map(|entry| Some((memmem::find(text, entry.0.as_bytes())?, entry)))?;
        let start = memrchr(b'\n', &text[..at]).map_or(0, |end| end + 1);
        let window = decode::text(&text[start..text.len().min(start + WINDOW_BYTES)]);
        let mut lines = window.lines().map(|line| {
            let mut plain = String::new();
            colour::strip(line, &mut plain);
            plain
        });
        let first = lines.next()?;
        let label_in = |line: &str| {
            let (before, _) = line.split_once(sentence)?;
            subjects.iter().find_map(|subject| before.strip_suffix(subject)).map(str::to_owned)
        };
        // A known wrapping tells more, such as the unit.
        let Unwrapped::Output { text: unwrapped, .. } =
            wrapping::unwrap(wrapping::without_job_and_step(&first))
        else {
            return None;
        };
        let unknown = label_in(unwrapped)?;
        let is_label = unknown.contains(char::is_alphanumeric)
            && !unknown.starts_with('{')
            && unknown.len() <= MAX_LABEL_BYTES;
        let label = Self(label_in(&first).filter(|_| is_label)?);
        (lines.take(WITNESSES).filter(|line| label.strip(line).is_some()).count() == WITNESSES)
            .then_some(label)
    }

    pub fn strip<'a>(&self, line: &'a str) -> Option<&'a str> {
        let after_number = |text: &'_ str| text.bytes().take_while(u8::is_ascii_digit).count();
        let (mut label, mut rest) = (self.0.as_str(), line);
        while let Some(wanted) = label.chars().next() {
            (label, rest) = match (after_number(label), after_number(rest)) {
                // An empty line may have lost the label's last spaces.
                _ if rest.is_empty() && label.trim().is_empty() => break,
                (0, _) => (&label[wanted.len_utf8()..], rest.strip_prefix(wanted)?),
                (_, 0) => return None,
                (in_label, in_line) => (&label[in_label..], &rest[in_line..]),
            };
        }
        Some(rest)
    }
}
