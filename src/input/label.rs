//! Learns what an unknown system puts before each line, from a sentence whose start is known.

use memchr::{memmem, memrchr};

use super::wrapping::{self, Unwrapped};
use super::{colour, decode};
use crate::model::Address;

/// What Terraform prints on a line before a sentence.
enum Lead {
    /// The first of these that fits.
    Words(&'static [&'static str]),
    /// `# ADDRESS`, which heads a resource.
    Heading,
    Address,
}

const SUBJECTS: &[&str] =
    &["Terraform will perform", "OpenTofu will perform", "Terraform planned", "OpenTofu planned"];

/// The surest first.
const SENTENCES: [(&str, Lead); 12] = [
    (" the following actions", Lead::Words(SUBJECTS)),
    ("No changes. Your infrastructure", Lead::Words(&[""])),
    ("Planning failed.", Lead::Words(&[""])),
    (" must be replaced", Lead::Heading),
    (" will be destroyed", Lead::Heading),
    (" will be updated in-place", Lead::Heading),
    (": Refreshing state...", Lead::Address),
    (": Creating...", Lead::Address),
    (": Modifying...", Lead::Address),
    (": Destroying...", Lead::Address),
    (": Still creating...", Lead::Address),
    ("Error: ", Lead::Words(&["│ ", "| ", ""])),
];
const MAX_LABEL_BYTES: usize = 200;
/// How many lines beside the sentence must have the label too, so that a quotation is not taken for one.
const WITNESSES: usize = 2;
const WINDOW_BYTES: usize = 2_000;

/// Such as `Step #2 - "plan": ` or `terraform-1  | `. Its numbers may differ from line to line.
pub struct Label(String);

impl Lead {
    /// What stands before it, in the text that precedes its sentence.
    fn label_in<'t>(&self, before: &'t str) -> Option<&'t str> {
        match self {
            Lead::Words(leads) => leads.iter().find_map(|lead| before.strip_suffix(lead)),
            Lead::Heading => {
                let (label, address) = before.rsplit_once("# ")?;
                address.parse::<Address>().ok().map(|_| label.strip_suffix("  ").unwrap_or(label))
            }
            Lead::Address => {
                let mut starts =
                    [0].into_iter().chain(before.match_indices([' ', '\t']).map(|(at, _)| at + 1));
                starts.find(|&start| before[start..].parse::<Address>().is_ok()).map(|start| &before[..start])
            }
        }
    }
}

impl Label {
    pub fn learn(text: &[u8]) -> Option<Self> {
        let (at, (sentence, lead)) =
            SENTENCES.iter().find_map(|entry| Some((memmem::find(text, entry.0.as_bytes())?, entry)))?;
        let start = memrchr(b'\n', &text[..at]).map_or(0, |end| end + 1);
        let plain_lines = |bytes: &[u8]| -> Vec<String> {
            let plain = |line: &str| {
                let mut plain = String::new();
                colour::strip(line, &mut plain);
                plain
            };
            decode::text(bytes).lines().map(plain).collect()
        };
        let below = plain_lines(&text[start..text.len().min(start + WINDOW_BYTES)]);
        let above = plain_lines(&text[start.saturating_sub(WINDOW_BYTES)..start]);
        let (first, below) = below.split_first()?;
        let label_in = |line| lead.label_in(str::split_once(line, sentence)?.0);
        // A known wrapping tells more, such as the unit.
        let Unwrapped::Output { text: unwrapped, .. } =
            wrapping::unwrap(wrapping::without_job_and_step(first))
        else {
            return None;
        };
        label_in(unwrapped).filter(|unknown| may_be_label(unknown))?;
        let label = Self(label_in(first)?.to_owned());
        let beside = below.iter().chain(above.iter().rev()).take(WITNESSES);
        (beside.filter(|line| label.strip(line).is_some()).count() == WITNESSES).then_some(label)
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

/// Terraform itself labels what a provisioner or a provider prints, and what an error quotes.
fn may_be_label(text: &str) -> bool {
    let is_terraforms = text.contains("-exec): ")
        || text.contains('│')
        || wrapping::LOG_LEVELS.iter().any(|level| text.contains(&format!("[{level}]")));
    !text.trim().is_empty() && !text.starts_with('{') && text.len() <= MAX_LABEL_BYTES && !is_terraforms
}
