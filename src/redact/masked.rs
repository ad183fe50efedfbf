//! The only kind of text that a report can hold.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use crate::model::address::is_unprintable;

/// Text with its secrets masked, and with control characters other than tab and line feed spelled
/// out. It can still hold markup, so each format escapes it for itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline, description = "")]
pub struct Masked(String);

impl Masked {
    pub(super) fn new(text: Cow<str>) -> Self {
        let hidden = |c: char| is_unprintable(c) && c != '\n' && c != '\t';
        // With no early exit, the compiler tests many bytes at once.
        let is_plain_ascii = text.bytes().fold(true, |is_so, byte| is_so & matches!(byte, b' '..=b'~'));
        if is_plain_ascii || !text.contains(hidden) {
            return Self(text.into_owned());
        }
        let spelled = |c: char| if hidden(c) { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() };
        Self(text.chars().map(spelled).collect())
    }

    /// Keeps a carriage return that ends a line.
    pub(super) fn with_line_ends(text: &str) -> Self {
        Self(text.split("\r\n").map(|line| Self::new(line.into()).0).collect::<Vec<_>>().join("\r\n"))
    }

    /// The program's own words, which hold nothing of the user's.
    pub(crate) fn fixed(words: &'static str) -> Self {
        Self(words.into())
    }

    pub(crate) fn concat(parts: &[&Masked]) -> Self {
        Self(parts.iter().map(|part| part.as_str()).collect())
    }

    /// At most the last `most` characters.
    pub(crate) fn tail(&self, most: usize) -> Self {
        match self.0.char_indices().nth_back(most) {
            Some((at, c)) => Self(format!("…{}", &self.0[at + c.len_utf8()..])),
            None => self.clone(),
        }
    }

    /// At most the first `most` characters.
    pub(crate) fn head(&self, most: usize) -> Self {
        match self.0.char_indices().nth(most) {
            Some((at, _)) => Self(format!("{}…", &self.0[..at])),
            None => self.clone(),
        }
    }

    /// The text itself.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// A stored report was masked when it was written.
impl<'de> Deserialize<'de> for Masked {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(|text| Self::with_line_ends(&text))
    }
}

impl Deref for Masked {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Masked {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.0)
    }
}
