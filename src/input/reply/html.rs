//! A web page, reduced to its title and its words.

use crate::model::reply::ReplyContent;

/// A page may open with a comment or an XML declaration, so its first tags are looked at.
pub fn is_page(text: &str) -> bool {
    let tags = text.split('<').skip(1).filter(|tag| !tag.starts_with('?') && !tag.starts_with("!--"));
    text.starts_with('<')
        && tags.take(1).any(|tag| {
            let tag: String = tag.chars().take(13).collect::<String>().to_ascii_lowercase();
            tag == "!doctype html" || ["html", "head", "body", "title", "h1"].contains(&tag_name(&tag))
        })
}

pub fn read(page: &str) -> ReplyContent {
    let (mut title, mut heading, mut words) = (None, None, Vec::new());
    let mut hidden = false;
    for piece in page.split('<').skip(1) {
        let (tag, text) = piece.split_once('>').unwrap_or((piece, ""));
        let text = unescape(&text.split_whitespace().collect::<Vec<_>>().join(" "));
        match tag_name(&tag.to_ascii_lowercase()) {
            "script" | "style" => hidden = true,
            "/script" | "/style" => hidden = false,
            "title" if !text.is_empty() => title = title.or(Some(text.clone())),
            "h1" | "h2" if !text.is_empty() => heading = heading.or(Some(text.clone())),
            _ => {}
        }
        if !hidden && !text.is_empty() {
            words.push(text);
        }
    }
    ReplyContent::Html { title: title.or(heading), text: words.join(" ") }
}

fn tag_name(tag: &str) -> &str {
    tag.split(|c: char| c.is_whitespace() || c == '>').next().unwrap_or_default()
}

fn unescape(text: &str) -> String {
    let mut pieces = text.split('&');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let entity = piece.split_once(';').and_then(|(name, rest)| Some((character(name)?, rest)));
        let (first, rest) = entity.unwrap_or(('&', piece));
        plain.push(first);
        plain += rest;
    }
    plain
}

fn character(entity: &str) -> Option<char> {
    let code = match entity {
        "amp" => return Some('&'),
        "lt" => return Some('<'),
        "gt" => return Some('>'),
        "quot" => return Some('"'),
        "apos" => return Some('\''),
        "nbsp" => return Some(' '),
        _ => entity.strip_prefix('#')?,
    };
    let number = match code.strip_prefix(['x', 'X']) {
        Some(hex) => u32::from_str_radix(hex, 16),
        None => code.parse(),
    };
    char::from_u32(number.ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_heading_stands_in_for_the_title_and_styles_are_no_words() {
        let page = "<!DOCTYPE html><style>a{b:c}</style><h2>No &amp; never</h2><pre>&#x2F;RPC2</pre>";
        assert!(is_page(page) && !is_page("<header><html/></header>"));
        let ReplyContent::Html { title, text } = read(page) else { panic!("not a page") };
        assert_eq!((title.as_deref(), text.as_str()), (Some("No & never"), "No & never /RPC2"));
    }
}
