//! Takes a printed block apart, so that its views can be compared one attribute at a time.

/// One attribute of one block, with its value in each view that has it.
#[derive(Debug, PartialEq)]
pub struct Member<'r> {
    /// Among the blocks of a list.
    pub block: usize,
    pub name: &'r str,
    pub values: Vec<Option<&'r str>>,
}

/// Whether it is one of the ways to print that nothing is there.
pub fn is_nothing(value: &str) -> bool {
    matches!(value, "null" | "[]" | "{}" | "\"\"")
}

/// `None` unless each value is nothing, an object or a list of objects, and there are several attributes.
pub fn members<'r>(values: &[&'r str]) -> Option<Vec<Member<'r>>> {
    let mut members: Vec<Member> = Vec::new();
    for (view, value) in values.iter().enumerate().filter(|(_, value)| !is_nothing(value)) {
        let blocks = items(value, '[', ']').unwrap_or_else(|| vec![value]);
        for (block, text) in blocks.into_iter().enumerate() {
            for item in items(text, '{', '}').filter(|items| !items.is_empty())? {
                let (name, value) =
                    split_outside(item, " = ").and_then(|parts| <[_; 2]>::try_from(parts).ok())?.into();
                let known = members.iter().position(|member| (member.block, member.name) == (block, name));
                let at = known.unwrap_or_else(|| {
                    members.push(Member { block, name, values: vec![None; values.len()] });
                    members.len() - 1
                });
                members[at].values[view] = Some(value);
            }
        }
    }
    members.sort_by_key(|member| (member.block, member.name));
    (members.len() > 1).then_some(members)
}

/// What stands between the commas of a bracketed text, but for the `…` of what all views share.
fn items(text: &str, open: char, close: char) -> Option<Vec<&str>> {
    let mut items = split_outside(text.strip_prefix(open)?.strip_suffix(close)?, ", ")?;
    items.retain(|item| !matches!(*item, "" | "…"));
    Some(items)
}

/// Splits outside strings and brackets. `None` where those do not close, as in a value that was cut short.
fn split_outside<'t>(text: &'t str, separator: &str) -> Option<Vec<&'t str>> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0usize);
    let (mut in_string, mut is_escaped) = (false, false);
    for (at, c) in text.char_indices() {
        match c {
            _ if is_escaped => is_escaped = false,
            '\\' if in_string => is_escaped = true,
            '"' => in_string = !in_string,
            _ if in_string => {}
            '[' | '{' | '(' => depth += 1,
            ']' | '}' | ')' => depth = depth.checked_sub(1)?,
            _ if depth == 0 && at >= start && text[at..].starts_with(separator) => {
                parts.push(&text[start..at]);
                start = at + separator.len();
            }
            _ => {}
        }
    }
    parts.push(&text[start..]);
    (depth == 0 && !in_string).then_some(parts)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn attributes_line_up_across_views() {
        let rows =
            members(&[r#"[{a = "x, \"y = ]", c = [1, 2]}]"#, "[]", "[{…, b = {d = 1}, c = []}]"]).unwrap();
        assert_eq!(
            rows.iter().map(|row| (row.name, &row.values[..])).collect::<Vec<_>>(),
            [
                ("a", &[Some(r#""x, \"y = ]""#), None, None][..]),
                ("b", &[None, None, Some("{d = 1}")]),
                ("c", &[Some("[1, 2]"), None, Some("[]")]),
            ]
        );
    }

    #[test]
    fn what_is_not_whole_blocks_stays_as_it_is() {
        for other in ["(sensitive)", "[1, 2]", "[{a = 1}, 2]", "[{}]", "[{a = \"cut…", "{a = 1 = 2}"] {
            assert_eq!(members(&["{a = 1, b = 2}", other]), None, "{other}");
        }
    }
}
