//! HTTP messages as Go's `httputil` dumps them.

use crate::model::Place;
use crate::model::traffic::{Request, Response};

const METHODS: [&str; 7] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];

/// Splits `METHOD URL REST`.
pub fn split_call(text: &str) -> Option<(&str, &str, &str)> {
    let (method, rest) =
        METHODS.iter().find_map(|name| Some((*name, text.strip_prefix(name)?.strip_prefix(' ')?)))?;
    let (url, rest) = rest.split_once(' ').unwrap_or((rest, ""));
    (url.starts_with('/') || url.starts_with("http")).then_some((method, url.trim_ascii_end(), rest))
}

/// Splits `HTTP/1.1 200 OK`, and `HTTP/2 200` too.
fn split_status(line: &str) -> Option<(u16, &str)> {
    let (_, rest) = line.strip_prefix("HTTP/")?.split_once(' ')?;
    Some((rest.get(..3)?.parse().ok()?, rest[3..].trim()))
}

pub fn starts_message(line: &str) -> bool {
    split_status(line).is_some() || split_call(line).is_some_and(|(_, _, rest)| rest.starts_with("HTTP/"))
}

/// The value of a header among `NAME: VALUE` lines.
pub fn header<'t>(headers: &'t str, name: &str) -> Option<&'t str> {
    headers.lines().find_map(|line| {
        let (start, rest) = line.split_at_checked(name.len())?;
        start.eq_ignore_ascii_case(name).then(|| rest.strip_prefix(':')).flatten().map(str::trim)
    })
}

pub enum Half {
    Request { request: Request, host: Option<String> },
    Response(Response),
}

/// Reads the message that `text` starts with. `cut` says that its end is missing.
pub fn read(place: Place, text: &str, cut: bool) -> Option<Half> {
    let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
    let header_lines = rest.split_inclusive('\n').take_while(|line| !line.trim_ascii().is_empty());
    let (headers, body) = rest.split_at(header_lines.map(str::len).sum());
    let body = without_closing_rule(body);
    let chunked = header(headers, "Transfer-Encoding").is_some_and(|coding| coding.contains("chunked"));
    let (body, whole) = if chunked { unchunk(body) } else { (body.to_owned(), true) };
    let truncated = cut || !whole || is_cut_off(&body);
    let body = Some(body).filter(|body| !body.is_empty());
    if let Some((status, reason)) = split_status(first) {
        return Some(Half::Response(Response {
            place,
            status: Some(status),
            reason: Some(reason.to_owned()).filter(|reason| !reason.is_empty()),
            content_type: header(headers, "Content-Type").map(str::to_owned),
            truncated: truncated && body.is_some(),
            body,
        }));
    }
    let (method, url, _) = split_call(first)?;
    let request = Request { place, method: method.into(), url: url.into(), body };
    Some(Half::Request { request, host: header(headers, "Host").map(str::to_owned) })
}

/// Whether a logger shortened the body, or a JSON document stops before it closes.
pub fn is_cut_off(body: &str) -> bool {
    let body = body.trim_ascii();
    body.ends_with("[truncated...]")
        || body.starts_with("[Redacted")
        || (body.starts_with('{') && !body.ends_with('}'))
        || (body.starts_with('[') && !body.ends_with(']'))
}

fn without_closing_rule(body: &str) -> &str {
    let body = body.trim_ascii();
    let (before, last) = body.rsplit_once('\n').unwrap_or(("", body));
    if last.starts_with("-----") && !last.contains("END") { before.trim_ascii_end() } else { body }
}

/// Drops the size lines, and says whether the last chunk was there. The sizes are of no use,
/// because the logger indents JSON after it has been chunked.
fn unchunk(body: &str) -> (String, bool) {
    let mut joined = String::with_capacity(body.len());
    let mut after_size = false;
    for line in body.lines() {
        let is_size =
            !after_size && (1..=8).contains(&line.len()) && line.bytes().all(|b| b.is_ascii_hexdigit());
        if is_size && line == "0" {
            return (joined.trim_ascii_end().to_owned(), true);
        }
        if !is_size {
            joined.extend([if after_size || joined.is_empty() { "" } else { "\n" }, line]);
        }
        after_size = is_size;
    }
    (joined, false)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::InputId;

    fn response(text: &str) -> Response {
        match read(InputId(0).whole(), text, false) {
            Some(Half::Response(response)) => response,
            _ => panic!("no response"),
        }
    }

    #[test]
    fn a_value_split_over_chunks_is_joined() {
        let text = "HTTP/2.0 200 OK\nTransfer-Encoding: chunked\n\n8\n{\"a\":\"be\n4\nef\"}\n0\n\n\n------";
        let response = response(text);
        assert_eq!(response.body.as_deref(), Some(r#"{"a":"beef"}"#));
        assert!(!response.truncated);
    }

    #[test]
    fn a_body_without_its_last_chunk_is_cut_off() {
        assert!(response("HTTP/2 200\nTransfer-Encoding: chunked\n\n8\n{\"a\":{}").truncated);
    }
}
