//! Small helpers for the prose of findings.

use std::fmt::Display;

/// `a`, `a and b`, `a, b and c`, or `a, b, c and 5 more`, each in backticks.
pub fn listed<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    const MOST: usize = 4;
    let mut names: Vec<String> = items.into_iter().map(|item| format!("`{item}`")).collect();
    if names.len() > MOST {
        let more = names.split_off(MOST - 1).len();
        names.push(format!("{more} more"));
    }
    match names.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => names.concat(),
    }
}

/// The word that agrees with `count`.
pub fn agree<'w>(count: usize, one: &'w str, many: &'w str) -> &'w str {
    if count == 1 { one } else { many }
}

/// `1 object`, `2 objects`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
