//! What a value in a reply is worth: whether it says anything, identifies anything, or agrees
//! with the state's.

use std::net::IpAddr;

use crate::input::reply::TEXT;
use crate::model::Value;

/// A scalar as text, or the text of an XML element that also has attributes.
pub fn text(value: &Value) -> Option<&str> {
    value.member(TEXT).unwrap_or(value).scalar_text()
}

/// The text of every scalar in a value.
pub fn texts(value: &Value) -> Vec<&str> {
    fn collect<'v>(value: &'v Value, found: &mut Vec<&'v str>) {
        found.extend(value.scalar_text());
        value.elements().iter().for_each(|element| collect(element, found));
        value.members().for_each(|(_, member)| collect(member, found));
    }
    let mut found = Vec::new();
    collect(value, &mut found);
    found
}

/// Whether it holds more than blanks, masks, and the addresses that every machine has.
pub fn has_substance(value: &Value) -> bool {
    texts(value).into_iter().any(|text| !is_mask(text) && !is_local_address(text))
}

/// Empty, or what an API or a logger writes in place of a secret.
pub fn is_mask(text: &str) -> bool {
    text.bytes().all(|byte| byte == b'*')
        || text.trim_matches(['<', '>', '[', ']']).eq_ignore_ascii_case("redacted")
}

fn is_local_address(text: &str) -> bool {
    match text.parse() {
        Ok(IpAddr::V4(address)) => address.is_loopback() || address.is_link_local(),
        Ok(IpAddr::V6(address)) => address.is_loopback() || address.is_unicast_link_local(),
        Err(_) => text == "00:00:00:00:00:00",
    }
}

/// Long and odd enough that two objects do not have it by chance.
pub fn is_distinctive(text: &str) -> bool {
    let digits = text.bytes().filter(u8::is_ascii_digit).count();
    (text.len() >= 10 && digits >= 4) || (text.len() >= 20 && text.contains(['/', ':']))
}

/// Whether two scalars are one value, perhaps in two spellings.
pub fn same(left: &str, right: &str) -> bool {
    let (left, right) = (left.trim(), right.trim());
    left.trim_end_matches('.').eq_ignore_ascii_case(right.trim_end_matches('.'))
        || number(left).is_some_and(|left| Some(left) == number(right))
        || truth(left).is_some_and(|left| Some(left) == truth(right))
}

/// Whether one is a name and the other a path, URL or ARN that ends in it.
pub fn names_the_same(left: &str, right: &str) -> bool {
    let ends_in = |long: &str, short: &str| {
        let (long, short) = (long.to_lowercase(), short.to_lowercase());
        long.strip_suffix(&short).is_some_and(|rest| !short.is_empty() && rest.ends_with(['/', ':']))
    };
    same(left, right) || ends_in(left, right) || ends_in(right, left)
}

/// Only numbers short enough for a float to keep them apart.
pub fn number(text: &str) -> Option<f64> {
    let plain = text.len() <= 15 && text.bytes().all(|byte| byte.is_ascii_digit() || b".-".contains(&byte));
    text.parse().ok().filter(|_| plain)
}

pub fn truth(text: &str) -> Option<bool> {
    let is_one_of = |words: [&str; 5]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
    let yes = is_one_of(["true", "1", "yes", "on", "enabled"]);
    (yes || is_one_of(["false", "0", "no", "off", "disabled"])).then_some(yes)
}

/// The API's scalar in the type that the attribute has.
pub fn typed_like(model: &Value, text: &str) -> Value {
    match (model, truth(text)) {
        (Value::Bool(_), Some(flag)) => Value::Bool(flag),
        (Value::Number(_), _) if number(text).is_some() => Value::Number(text.into()),
        _ => Value::string(text),
    }
}

/// A list of `Key` and `Value` pairs as the map that it stands for.
pub fn pairs_as_map(value: &Value) -> Option<Value> {
    let pair = |element: &Value| {
        let part = |names: [&str; 2]| {
            let mut members = element.members();
            members
                .find(|(name, _)| names.iter().any(|known| name.eq_ignore_ascii_case(known)))
                .map(|(_, part)| part.clone())
        };
        Some((part(["key", "tagkey"])?.as_str()?.to_owned(), part(["value", "tagvalue"])?))
    };
    let pairs = value.elements().iter().map(pair).collect::<Option<_>>()?;
    (!value.elements().is_empty()).then_some(Value::Object(pairs))
}
