//! Reads what an API answered: saved by itself, or as a body or a dump inside a log.

mod go;
mod html;
mod repair;
mod rows;
mod table;
mod xml;

use anyhow::bail;

use crate::model::reply::{ReplyContent, SavedReply};
use crate::model::traffic::DumpSyntax;
use crate::model::{InputId, Value};

pub use xml::TEXT;

/// The data in a logged body or dump.
#[derive(Debug, PartialEq)]
pub struct Data {
    pub value: Value,
    /// Nothing is cut off or guessed, so what it lacks was not there.
    pub whole: bool,
}

/// Reads JSON that Terraform did not write, XML, an HTML page, or a client's table or list,
/// with or without HTTP headers before it. `None` where `text` is none of these.
pub fn read(input: InputId, text: &str) -> anyhow::Result<Option<SavedReply>> {
    let (status, body) = without_headers(text.trim());
    let content = if html::is_page(body) {
        html::read(body)
    } else if xml::starts(body) {
        match xml::read(body) {
            Ok(value) => ReplyContent::Data(value),
            Err(fault) => bail!("{fault}; save the whole reply again"),
        }
    } else {
        match json(body).or_else(|| table::read(body)).or_else(|| rows::read(body)) {
            Some(value) => ReplyContent::Data(value),
            None => return Ok(None),
        }
    };
    Ok(Some(SavedReply { input, status, content }))
}

/// Reads a logged JSON or XML body. Of one that is cut off, it reads what is complete.
pub fn read_body(text: &str) -> Option<Data> {
    let text = text.trim();
    if html::is_page(text) {
        return None;
    }
    let is_xml = xml::starts(text);
    let parse = |text: &str| if is_xml { xml::read(text).ok() } else { json(text) };
    parse(text).map(|value| Data { value, whole: true }).or_else(|| {
        let closed = if is_xml { repair::close_xml(text) } else { repair::close_json(text) };
        Some(Data { value: parse(&closed?)?, whole: false })
    })
}

/// Reads a value that a provider printed. A Go value holds only what the provider's own types
/// have room for, so it is never whole.
pub fn read_dump(syntax: DumpSyntax, text: &str) -> Option<Data> {
    match syntax {
        DumpSyntax::Json | DumpSyntax::Xml => read_body(text),
        DumpSyntax::Go => go::read(text).map(|value| Data { value, whole: false }),
    }
}

pub fn is_web_page(text: &str) -> bool {
    html::is_page(text.trim_start())
}

fn json(text: &str) -> Option<Value> {
    text.starts_with(['{', '[']).then(|| Value::from_json(text).ok()).flatten()
}

/// The last status and the body of what `curl -i` prints, which has one head for each redirect.
fn without_headers(mut text: &str) -> (Option<u16>, &str) {
    let mut status = None;
    while text.starts_with("HTTP/") {
        status = text.split_whitespace().nth(1).and_then(|code| code.parse().ok());
        let head = text.split_inclusive('\n').take_while(|line| !line.trim().is_empty());
        text = text[head.map(str::len).sum()..].trim_start();
    }
    (status, text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn partial(json: &str) -> Option<Data> {
        Some(Data { value: Value::from_json(json).unwrap(), whole: false })
    }

    #[test]
    fn headers_give_the_last_status() {
        let text = "HTTP/1.1 302 Found\r\nLocation: /b\r\n\r\nHTTP/2 404\r\na: b\r\n\r\n{\"error\":1}";
        let reply = read(InputId(0), text).unwrap().unwrap();
        assert_eq!(reply.status, Some(404));
        assert!(matches!(reply.content, ReplyContent::Data(Value::Object(_))));
    }

    #[test]
    fn a_body_that_is_cut_off_keeps_only_complete_values() {
        assert_eq!(read_body(r#"{"a":{"b":"x,}","size":12[truncated...]"#), partial(r#"{"a":{"b":"x,}"}}"#));
        assert_eq!(
            read_body("<r><a>1</a><b><c/><d>12[truncated...]"),
            partial(r#"{"r":{"a":"1","b":{"c":""}}}"#)
        );
    }

    #[test]
    fn prose_is_no_reply_and_broken_xml_is_refused() {
        assert!(read(InputId(0), "<= read (data resources)").unwrap().is_none());
        let error = read(InputId(0), "<a><hunter2></a>").unwrap_err().to_string();
        assert!(error.contains("line 1") && !error.contains("hunter2"), "{error}");
    }
}
