//! Tells the further lines of a log message, which have no prefix, from terminal output.

use super::envelope::Level;
use crate::model::Address;

/// Which lines without a prefix may belong to the message before them.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Expecting {
    #[default]
    Nothing,
    /// Only the lines of fields whose values have several lines.
    Fields,
    /// Indented lines, as under a warning, and the `NAME - *TYPE` lines of a graph.
    Indented,
    /// Any line that is not plainly terminal output.
    Text,
}

impl Expecting {
    pub fn after_engine_line(level: Level, text: &str) -> Self {
        match level {
            Level::Error if text.starts_with("vertex ") || text.contains("eval: ") => Self::Text,
            Level::Warn if text.starts_with("Provider ") => Self::Indented,
            Level::Warn if text.starts_with("unexpected data") => Self::Fields,
            _ if text.trim_ascii_end().ends_with(':') => Self::Indented,
            _ => Self::Fields,
        }
    }

    /// A structured message has a prefix on its first line only, and ends with its time stamp.
    pub fn after_provider_line(level: Level, has_own_level: bool, text: &str) -> Self {
        let invites = text.trim_ascii_end().ends_with([':', '{', '[', '(', '>', ',']);
        match closes(text) {
            true => Self::Nothing,
            false if invites || (has_own_level && level == Level::Info) => Self::Text,
            false => Self::Fields,
        }
    }

    pub fn admits(self, line: &str) -> bool {
        match self {
            Self::Nothing => false,
            Self::Fields => is_field_line(line),
            Self::Indented => {
                let bare = line.trim_ascii_start();
                let unindented = || {
                    ["- .", "The following problems", "------"].iter().any(|start| line.starts_with(start))
                        || line.contains(" - *")
                        || line.ends_with(".graphNodeRoot")
                };
                if bare.len() < line.len() { !is_terminal_output(line) } else { unindented() }
            }
            Self::Text => !is_terminal_output(line),
        }
    }
}

/// Where the `timestamp=` that ends a structured message starts.
pub fn timestamp_field(text: &str) -> Option<usize> {
    const NAME: &[u8] = b" timestamp=";
    let bytes = text.as_bytes();
    let from = bytes.len().saturating_sub(48);
    let equals = from + memchr::memrchr(b'=', &bytes[from..])?;
    bytes[..=equals].ends_with(NAME).then(|| equals + 1 - NAME.len())
}

pub fn closes(text: &str) -> bool {
    timestamp_field(text).is_some()
}

fn is_field_line(line: &str) -> bool {
    let bare = line.trim_ascii_start();
    let starts_with_field = || bare.bytes().find(|b| matches!(b, b'=' | b' ' | b'"')) == Some(b'=');
    bare.starts_with("| ") || bare == "|" || line == "  " || starts_with_field()
}

const TERMINAL_OPENINGS: [&str; 21] = [
    "╷",
    "│",
    "╵",
    "─",
    "Error: ",
    "Warning: ",
    "Terraform ",
    "OpenTofu ",
    "Plan: ",
    "Planning failed",
    "No changes.",
    "Note: ",
    "An execution plan",
    "Changes to Outputs",
    "Apply complete",
    "Destroy complete",
    "Import successful",
    "Releasing state lock",
    "Stack trace from",
    "panic: ",
    "{\"@level\"",
];

fn is_terminal_output(line: &str) -> bool {
    match line.as_bytes().first() {
        None => false,
        Some(b' ') => line.starts_with("  # ") && line.contains(" be "),
        Some(_) => {
            TERMINAL_OPENINGS.iter().any(|opening| line.starts_with(opening)) || is_progress_line(line)
        }
    }
}

/// `ADDRESS: Creating...`
fn is_progress_line(line: &str) -> bool {
    let may_be = line.starts_with(|c: char| c.is_ascii_lowercase());
    may_be
        && Address::parse_prefix(line)
            .is_some_and(|(_, rest)| rest.starts_with(": ") || rest.starts_with(" ("))
}
