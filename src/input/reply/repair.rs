//! Closes a body that a logger cut off, after its last complete value.

pub fn close_json(text: &str) -> Option<String> {
    let mut open = Vec::new();
    let mut last_complete = None;
    let (mut in_string, mut escaped) = (false, false);
    for (at, c) in text.char_indices() {
        match c {
            _ if escaped => escaped = false,
            '\\' if in_string => escaped = true,
            '"' => in_string = !in_string,
            _ if in_string => {}
            '{' | '[' if open.len() > 128 => return None,
            '{' => open.push('}'),
            '[' => open.push(']'),
            '}' | ']' => drop(open.pop()?),
            ',' => last_complete = Some((at, open.clone())),
            _ => {}
        }
    }
    let (end, open) = last_complete?;
    Some(text[..end].chars().chain(open.into_iter().rev()).collect())
}

pub fn close_xml(text: &str) -> Option<String> {
    let after = |tag_start: usize| text[tag_start..].find('>').map(|length| tag_start + length + 1);
    let closed = text.rmatch_indices("</").take(2).find_map(|(start, _)| after(start));
    let complete = &text[..closed.max(text.rfind("/>").map(|start| start + 2))?];
    let mut open = Vec::new();
    for (tag, _) in complete.split('<').filter_map(|piece| piece.split_once('>')) {
        if tag.starts_with('/') {
            open.pop()?;
        } else if !tag.starts_with(['?', '!']) && !tag.ends_with('/') {
            open.push(tag.split_whitespace().next()?);
        }
    }
    Some(open.iter().rev().fold(complete.to_owned(), |text, name| text + "</" + name + ">"))
}
