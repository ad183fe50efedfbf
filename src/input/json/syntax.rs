//! Where a JSON value ends, and what to say where it does not.

use anyhow::anyhow;
use serde::de::IgnoredAny;
use serde_json::error::Category;

/// The length of the JSON value that `text` opens with.
pub fn value_length(text: &str, first_line: usize) -> anyhow::Result<usize> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    match values.next() {
        Some(Err(error)) => Err(syntax_error(&error, first_line)),
        _ => Ok(values.byte_offset()),
    }
}

pub fn syntax_error(error: &serde_json::Error, first_line: usize) -> anyhow::Error {
    let position = format!("line {}, column {}", first_line + error.line().saturating_sub(1), error.column());
    let message = error.to_string();
    let cause = message.split(" at line ").next().unwrap_or_default();
    match error.classify() {
        Category::Eof => {
            anyhow!("the JSON is truncated: it ends at {position}, inside the document; save it again")
        }
        Category::Syntax if cause.starts_with("control character") => {
            anyhow!(
                "it is not valid JSON: a string is broken at {position}; it may be truncated, or wrapped by a terminal"
            )
        }
        Category::Syntax => anyhow!("it is not valid JSON: {cause} at {position}"),
        // Such a message may quote a value.
        Category::Data | Category::Io => anyhow!("the JSON has an unexpected value at {position}"),
    }
}
