//! `response-type-mismatch`: a reply that the provider could not decode.

use super::errors::RunError;
use super::subject::Caution;
use crate::diagnose::Context;
use crate::model::finding::{Comparison, View};
use crate::model::reply::ReplyContent;
use crate::model::traffic::Exchange;
use crate::model::{AttrPath, Cause, Confidence, Evidence, Finding, Remedy, RemedyKind, Value};

struct Mismatch<'t> {
    /// The field's name in the reply. `None` where the whole reply has the wrong type.
    field: Option<&'t str>,
    sent: &'t str,
    expected: &'t str,
}

/// `cannot unmarshal string into Go struct field Data.pid of type int`, as encoding/json has it.
fn mismatch(text: &str) -> Option<Mismatch<'_>> {
    let (sent, rest) = text.split_once("cannot unmarshal ")?.1.split_once(" into Go ")?;
    let (target, expected) = rest.split_once(" of type ")?;
    Some(Mismatch {
        field: target.strip_prefix("struct field ").and_then(|path| path.rsplit('.').next()),
        // A number is followed by its value.
        sent: sent.split(' ').next()?,
        expected: expected.split(' ').next()?.trim_end_matches([':', ',', '.', ')', '"']),
    })
}

pub fn explain(context: &Context, error: &RunError, call: Option<&Exchange>) -> Finding {
    let general = "upgrade the provider to a release that knows this version of the API; if the newest fails too, report the reply to its maintainers";
    let mut finding = error
        .finding(Cause::ResponseTypeMismatch, "the API's reply is not in the form that the provider expects");
    if let Some(Mismatch { field, sent, expected }) = mismatch(&error.text) {
        let what = field.map_or_else(|| "its reply".to_owned(), |field| format!("`{field}`"));
        let article = if sent.starts_with(['a', 'o']) { "an" } else { "a" };
        finding.why = format!(
            "the API sent {what} as {article} {sent}, and the provider expects the Go type `{expected}`"
        );
        finding.confidence = Confidence::Certain;
        field.into_iter().for_each(|field| show_value(context, &mut finding, field, sent, call));
    }
    let remedy = Remedy::new(RemedyKind::UpgradeProvider, general);
    error.subject.advise_with(context, finding, &error.text, remedy, Some(Caution::Orphan))
}

fn show_value(context: &Context, finding: &mut Finding, field: &str, sent: &str, call: Option<&Exchange>) {
    let path = AttrPath::attr(field);
    let logged = call.and_then(|call| Value::from_json(call.response.as_ref()?.body.as_deref()?).ok());
    let mut value = logged.as_ref().and_then(|body| member(body, field, sent));
    for reply in &context.workspace.replies {
        let ReplyContent::Data(body) = &reply.content else { continue };
        if let Some(saved) = member(body, field, sent) {
            finding.evidence.push(Evidence::new(
                reply.input.whole(),
                format!("the saved reply has `{field}` in that form"),
            ));
            value = value.or(Some(saved));
        }
    }
    finding
        .comparisons
        .extend(value.map(|value| Comparison::new(path.clone(), vec![(View::Api, value.clone())])));
    let schema = finding.address.as_ref().and_then(|address| context.workspace.schema(address));
    if schema.is_none_or(|schema| schema.at(&path).is_some()) {
        finding.paths.push(path);
    }
}

/// The first member of this name, at any depth, that has the JSON type `sent`.
fn member<'v>(value: &'v Value, name: &str, sent: &str) -> Option<&'v Value> {
    let has_type = |value: &&Value| {
        matches!(
            (sent, value),
            ("string", Value::String(_))
                | ("number", Value::Number(_))
                | ("bool", Value::Bool(_))
                | ("array", Value::List(_))
                | ("object", Value::Object(_))
        )
    };
    let mut inner = value.members().map(|(_, member)| member).chain(value.elements());
    value.member(name).filter(has_type).or_else(|| inner.find_map(|inner| member(inner, name, sent)))
}
