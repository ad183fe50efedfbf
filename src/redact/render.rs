//! Writes values for people: masked first, then cut down to the part in which the views differ.

use std::collections::BTreeSet;

use similar::{DiffTag, TextDiff};

use super::{MASK, Masked, Redactor};
use crate::model::address::{identifier, quote};
use crate::model::{Address, AttrPath, Value};

/// The most characters that one value takes.
const WIDTH: usize = 100;
/// Characters kept on each side of the place where two long strings differ.
const CONTEXT: usize = 24;
const MOST_LINES: usize = 4;
/// Comparing line by line takes time that grows with the square of the length.
const LONGEST_DIFFED: usize = 200_000;

impl Redactor {
    /// One text for each of `values`, which are views of `path`.
    pub fn views(&self, address: Option<&Address>, path: &AttrPath, values: &[&Value]) -> Vec<Masked> {
        let masked: Vec<Value> = values.iter().map(|value| self.value(address, path, value)).collect();
        let documents: Option<Vec<Value>> = values
            .iter()
            .zip(&masked)
            .map(|(value, masked)| {
                let document = value.embedded_json().filter(|_| *masked != Value::Withheld)?;
                Some(self.value(address, path, &document))
            })
            .collect();
        let texts = match documents.filter(|documents| documents.iter().any(|other| *other != documents[0])) {
            Some(documents) => {
                narrowed(&documents, true).iter().map(|text| format!("jsonencode({text})")).collect()
            }
            None => narrowed(&masked, false),
        };
        texts.into_iter().map(|text| Masked::new(text.into()).head(2 * WIDTH)).collect()
    }
}

/// A script or a document. No list of patterns finds every credential in one, so little of it is printed.
fn is_document(text: &str) -> bool {
    text.trim().contains('\n')
        || (text.len() > WIDTH && text.contains(char::is_whitespace))
        || (text.starts_with(['{', '[']) && text.contains("\":"))
}

/// Each value as HCL, without the parts that all of them share where it is long, a document, or inside one.
fn narrowed(values: &[Value], in_document: bool) -> Vec<String> {
    let whole: Vec<String> = values.iter().map(written).collect();
    let has_document =
        in_document || values.iter().any(|value| value.any(&|part| part.as_str().is_some_and(is_document)));
    if values.iter().any(Value::is_empty)
        || (!has_document && whole.iter().all(|text| text.chars().count() <= WIDTH))
        || values.iter().all(|value| *value == values[0])
    {
        return whole;
    }
    if let Some(strings) = values.iter().map(Value::as_str).collect::<Option<Vec<&str>>>() {
        return differing_text(&strings);
    }
    let mut parts = vec![vec!["…".to_owned()]; values.len()];
    let add = |parts: &mut [Vec<String>], lead: &str, inner: Vec<Value>| {
        if inner.iter().any(|other| *other != inner[0]) {
            parts
                .iter_mut()
                .zip(narrowed(&inner, in_document))
                .for_each(|(parts, text)| parts.push(format!("{lead}{text}")));
        }
    };
    let brackets = if values.iter().all(|value| matches!(value, Value::Object(_))) {
        for name in values.iter().flat_map(Value::members).map(|(name, _)| name).collect::<BTreeSet<_>>() {
            let inner = values.iter().map(|value| value.member(name).cloned().unwrap_or_default());
            add(&mut parts, &format!("{} = ", key(name)), inner.collect());
        }
        ["{", "}"]
    } else if values.iter().all(|value| matches!(value, Value::List(_))) {
        let sets: Vec<BTreeSet<&Value>> =
            values.iter().map(|value| value.elements().iter().collect()).collect();
        let own = |value: &Value| -> Vec<Value> {
            value
                .elements()
                .iter()
                .filter(|element| !sets.iter().all(|set| set.contains(element)))
                .cloned()
                .collect()
        };
        let own: Vec<Vec<Value>> = values.iter().map(own).collect();
        if own.iter().all(Vec::is_empty) {
            return whole;
        }
        if own.iter().zip(values).all(|(own, value)| own.len() == value.elements().len()) {
            parts.iter_mut().for_each(Vec::clear);
        }
        if own.iter().all(|elements| elements.len() == own[0].len()) {
            (0..own[0].len()).for_each(|at| {
                add(&mut parts, "", own.iter().map(|elements| elements[at].clone()).collect())
            });
        } else {
            parts.iter_mut().zip(&own).for_each(|(parts, own)| parts.extend(own.iter().map(written)));
        }
        ["[", "]"]
    } else {
        return whole;
    };
    parts.iter().map(|parts| [brackets[0], &parts.join(", "), brackets[1]].concat()).collect()
}

fn differing_text(strings: &[&str]) -> Vec<String> {
    if let [old, new] = strings
        && old.lines().nth(2).is_some()
        && old.len() + new.len() < LONGEST_DIFFED
    {
        let diff = TextDiff::from_lines(*old, *new);
        let changed: Vec<_> = diff.ops().iter().filter(|op| op.tag() != DiffTag::Equal).collect();
        if changed.len() > 1 {
            let side = |text: &str, lines: BTreeSet<usize>| {
                let picked = text.split_inclusive('\n').enumerate().filter(|(at, _)| lines.contains(at));
                format!(
                    "…{}…",
                    picked.take(MOST_LINES).map(|(_, line)| quote(line)).collect::<Vec<_>>().join("…")
                )
            };
            let old_lines = changed.iter().flat_map(|op| op.old_range()).collect();
            return vec![
                side(old, old_lines),
                side(new, changed.iter().flat_map(|op| op.new_range()).collect()),
            ];
        }
    }
    let all: Vec<Vec<char>> = strings.iter().map(|text| text.chars().collect()).collect();
    let shortest = all.iter().map(Vec::len).min().unwrap_or_default();
    let lead = (0..shortest).take_while(|&at| all.iter().all(|text| text[at] == all[0][at])).count();
    let from_end = |text: &[char], back: usize| text[text.len() - back];
    let tail = (1..=shortest - lead)
        .take_while(|&back| all.iter().all(|text| from_end(text, back) == from_end(&all[0], back)));
    let tail = tail.count();
    // The lines around the one that differs are no help, and may hold anything.
    let on_its_line =
        |around: &mut dyn Iterator<Item = &char>| around.take(CONTEXT).take_while(|c| **c != '\n').count();
    let start = lead - on_its_line(&mut all[0][..lead].iter().rev());
    let tail = tail - on_its_line(&mut all[0][all[0].len() - tail..].iter());
    let dots = |cut: usize| if cut > 0 { "…" } else { "" };
    let part = |text: &Vec<char>| quote(&text[start..text.len() - tail].iter().collect::<String>());
    all.iter().map(|text| [dots(start), &part(text), dots(tail)].concat()).collect()
}

fn key(name: &str) -> String {
    if matches!(identifier(name), Some((_, ""))) { name.into() } else { quote(name) }
}

fn written(value: &Value) -> String {
    match value {
        Value::Null => "null".into(),
        Value::Unknown => "(known after apply)".into(),
        Value::Withheld => MASK.into(),
        Value::String(text) if is_document(text) => match text.lines().count() {
            1 => format!("(a text of {} characters)", text.chars().count()),
            lines => format!("(a text of {lines} lines)"),
        },
        Value::String(text) => quote(text),
        Value::Bool(_) | Value::Number(_) => value.scalar_text().unwrap_or_default().into(),
        Value::List(elements) => format!("[{}]", elements.iter().map(written).collect::<Vec<_>>().join(", ")),
        Value::Object(_) => {
            // A block has every attribute of its schema, and most say nothing.
            let telling = |member: &Value| !member.is_empty() && *member != Value::Unknown;
            let terse = value.members().any(|(_, member)| telling(member));
            let members = value.members().filter(|(_, member)| !terse || telling(member));
            let members: Vec<_> =
                members.map(|(name, member)| format!("{} = {}", key(name), written(member))).collect();
            format!("{{{}}}", members.join(", "))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn views(old: &str, new: &str) -> Vec<String> {
        let values = [&Value::string(old), &Value::string(new)];
        Redactor::without_inputs()
            .views(None, &AttrPath::attr("x"), &values)
            .iter()
            .map(Masked::to_string)
            .collect()
    }

    #[test]
    fn only_the_differing_part_of_a_long_string_is_shown() {
        let pad = "a".repeat(200);
        let kept = "a".repeat(CONTEXT);
        let shown = views(&format!("{pad}X{pad}"), &format!("{pad}x{pad}"));
        assert_eq!(shown, [format!("…\"{kept}X{kept}\"…"), format!("…\"{kept}x{kept}\"…")]);
    }

    #[test]
    fn a_document_is_masked_before_it_is_compared() {
        let document =
            |port, pass| format!(r#"{{"pad":"{}","port":{port},"password":"{pass}"}}"#, "a".repeat(200));
        let shown = views(&document(1, "one"), &document(2, "two"));
        assert_eq!(shown, ["jsonencode({…, port = 1})", "jsonencode({…, port = 2})"]);
    }
}
