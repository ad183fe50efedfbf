//! What a name or a value alone says about where the value came from.

use crate::model::Value;

/// Whether `part` is `whole`, one of its leaves, or stands inside one of its strings.
pub fn is_part_of(part: &Value, whole: &Value) -> bool {
    let inside = |leaf: &Value| {
        part.scalar_text()
            .zip(leaf.scalar_text())
            .is_some_and(|(part, leaf)| part == leaf || (part.len() >= 3 && leaf.contains(part)))
    };
    !part.is_empty() && *part != Value::Unknown && whole.any(&|leaf| leaf == part || inside(leaf))
}

/// `subnet_id` and `subnet_ids` are named for a `subnet`.
pub fn noun_of(attribute: &str) -> &str {
    let reference = attribute
        .rsplit_once('_')
        .filter(|(_, last)| matches!(last.trim_end_matches('s'), "id" | "name" | "arn" | "uuid"));
    reference.map_or(attribute, |(noun, _)| noun)
}

/// The endings of a type's name, without a version such as `_v2`.
pub fn nouns(type_name: &str) -> impl Iterator<Item = &str> {
    let versioned = type_name.rsplit_once("_v").filter(|(_, version)| version.parse::<u8>().is_ok());
    let name = versioned.map_or(type_name, |(name, _)| name);
    name.match_indices('_').map(move |(at, _)| &name[at + 1..])
}

/// `20260131` or `2026-01-31`, as `timestamp()` and `formatdate()` leave them.
pub fn holds_date(text: &str) -> bool {
    text.match_indices("20").any(|(at, _)| {
        let digits: Vec<u8> = text[at..].bytes().take(10).filter(|byte| *byte != b'-').take(8).collect();
        let starts_number = !text[..at].ends_with(|c: char| c.is_ascii_hexdigit());
        starts_number && digits.len() == 8 && jiff::civil::Date::strptime("%Y%m%d", digits).is_ok()
    })
}
