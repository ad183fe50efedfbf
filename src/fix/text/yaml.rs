//! Edits of YAML that leave its comments and layout alone.

use super::Edit;
use super::syntax::{Syntax, line_start};
use crate::input::data::plain_yaml;
use crate::model::Value;
use crate::model::config::Configuration;
use crate::model::files::Span;

/// On one line, and in the quotes that `old` has.
pub fn value(old: &str, new: &Value) -> String {
    let inline = |parts: Vec<String>| parts.join(", ");
    match new {
        Value::String(text) if old.starts_with('\'') && !text.contains(char::is_control) => {
            format!("'{}'", text.replace('\'', "''"))
        }
        Value::String(text) if !old.starts_with('"') && is_plain(text) => text.clone(),
        // The provider's string was a bare number before, and converts as that did.
        Value::String(text)
            if old.parse::<i64>().is_ok()
                && text.parse::<i64>().is_ok_and(|number| number.to_string() == *text) =>
        {
            text.clone()
        }
        Value::List(elements) => {
            format!("[{}]", inline(elements.iter().map(|element| value("", element)).collect()))
        }
        Value::Object(_) => {
            format!("{{{}}}", inline(new.members().map(|(name, member)| entry(Some(name), member)).collect()))
        }
        scalar => Syntax::PlainJson.value(scalar),
    }
}

fn is_plain(text: &str) -> bool {
    let is_word = |c: char| c.is_alphanumeric() || "_./".contains(c);
    text.starts_with(is_word)
        && text.ends_with(is_word)
        && text.chars().all(|c| is_word(c) || " -@+".contains(c))
        && plain_yaml(text).as_str() == Some(text)
}

fn entry(name: Option<&str>, new: &Value) -> String {
    name.map_or_else(
        || value("", new),
        |name| format!("{}: {}", value("", &Value::string(name)), value("", new)),
    )
}

fn line_end(text: &str, at: usize) -> usize {
    let at = text[..at].trim_end().len();
    text[at..].find(['\r', '\n']).map_or(text.len(), |length| at + length)
}

/// A member, or with no name an element, after the last of `entries`.
pub fn add(
    config: &Configuration,
    collection: &Span,
    entries: &[Span],
    name: Option<&String>,
    new: &Value,
) -> Edit {
    let (text, added) = (&config.files[collection.file].text, entry(name.map(String::as_str), new));
    let at = |offset: usize, text: String| {
        Edit::Replace(Span { file: collection.file, range: offset..offset }, text)
    };
    let Some((first, last)) = entries.first().zip(entries.last()) else {
        return at(collection.range.start + 1, added);
    };
    if config.source(collection).starts_with(['[', '{']) {
        return at(last.range.end, format!(", {added}"));
    }
    let lead = &text[line_start(text, first.range.start)..first.range.start];
    let lead = match lead.rfind('-').filter(|_| name.is_none()) {
        Some(dash) => format!("{}{}", " ".repeat(dash), &lead[dash..]),
        None => " ".repeat(lead.trim_start_matches('\u{feff}').len()),
    };
    at(line_end(text, last.range.end), format!("\n{lead}{added}"))
}

pub fn remove(config: &Configuration, collection: &Span, entries: &[Span], entry: &Span) -> Edit {
    let text = &config.files[collection.file].text;
    let without = |range| Edit::Replace(Span { file: collection.file, range }, String::new());
    let position = entries.iter().position(|other| other == entry).unwrap_or_default();
    let is_flow = config.source(collection).starts_with(['[', '{']);
    match (position.checked_sub(1).map(|before| &entries[before]), entries.get(position + 1)) {
        (Some(before), _) if is_flow => without(before.range.end..entry.range.end),
        (Some(_), _) => without(
            line_end(text, line_start(text, entry.range.start).saturating_sub(1).max(1))
                .min(entry.range.start)..line_end(text, entry.range.end),
        ),
        (None, Some(next)) => without(entry.range.start..next.range.start),
        (None, None) => {
            let range = collection.range.start..text[..collection.range.end].trim_end().len();
            Edit::Replace(
                Span { file: collection.file, range },
                if config.source(collection).starts_with('-') { "[]" } else { "{}" }.into(),
            )
        }
    }
}
