//! One value in two spellings.

use std::net::IpAddr;

use base64::Engine;

use crate::model::Value;

#[derive(Clone, Copy)]
pub struct Spelling {
    /// How the two differ, as a clause.
    pub how: &'static str,
    /// They mean the same to any reader. Otherwise, as with letter case, that depends on the API.
    pub is_exact: bool,
}

/// How the two spellings differ, where they may well mean the same.
pub fn spelling(old: &Value, new: &Value) -> Option<Spelling> {
    let (exact, loose) = (|how| Spelling { how, is_exact: true }, |how| Spelling { how, is_exact: false });
    if old.is_empty() && new.is_empty() {
        return Some(exact("one is null and the other empty"));
    }
    if let (Some(old), Some(new)) = (old.embedded_json(), new.embedded_json()) {
        return (canonical(old, false) == canonical(new, false))
            .then_some(loose("they are the same JSON document, laid out differently"));
    }
    let (old, new) = (old.scalar_text()?, new.scalar_text()?);
    let either = |test: fn(&str, &str) -> bool| test(old, new) || test(new, old);
    fn same<T: PartialEq>(old: Option<T>, new: Option<T>) -> bool {
        old.is_some() && old == new
    }
    let tests = [
        (
            old.replace("\r\n", "\n") == new.replace("\r\n", "\n"),
            loose("they differ only in their line ends"),
        ),
        (old.split_whitespace().eq(new.split_whitespace()), loose("they differ only in white space")),
        (old.trim().to_lowercase() == new.trim().to_lowercase(), loose("they differ only in letter case")),
        (
            old.trim_end_matches(['.', '/']).eq_ignore_ascii_case(new.trim_end_matches(['.', '/'])),
            loose("they differ only in a final dot or slash"),
        ),
        (same(quantity(old), quantity(new)), loose("they are one amount, written in two ways")),
        (same(network(old), network(new)), exact("they are one address, written in two ways")),
        (
            same(old.parse::<jiff::Timestamp>().ok(), new.parse().ok()),
            exact("they are one moment, written in two ways"),
        ),
        (either(qualifies), loose("one is the full identifier and the other its short form")),
        (either(is_protocol_number), exact("they are one IP protocol, by name and by number")),
        (either(encodes), loose("one is the base64 form of the other")),
        (same(public_key(old), public_key(new)), loose("they are one public key, with different comments")),
    ];
    tests.into_iter().find_map(|(holds, how)| holds.then_some(how))
}

/// Whether two JSON documents differ, and only in that one has a list of one for its element.
pub fn is_same_policy(old: &Value, new: &Value) -> bool {
    let documents = old.embedded_json().zip(new.embedded_json()).filter(|_| spelling(old, new).is_none());
    documents.is_some_and(|(old, new)| canonical(old, true) == canonical(new, true))
}

/// Numbers by their value. With `unwraps`, a list of one as its element.
fn canonical(value: Value, unwraps: bool) -> Value {
    let inner = |value| canonical(value, unwraps);
    match value {
        Value::List(mut elements) if unwraps && elements.len() == 1 => inner(elements.remove(0)),
        Value::List(elements) => Value::List(elements.into_iter().map(inner).collect()),
        Value::Object(members) => {
            Value::Object(members.into_iter().map(|(name, member)| (name, inner(member))).collect())
        }
        Value::Number(text) if text.contains('.') && !text.contains(['e', 'E']) => {
            Value::Number(text.trim_end_matches('0').trim_end_matches('.').into())
        }
        other => other,
    }
}

/// An ARN, URL or resource path that ends with the other. A path on disk, or a name that merely
/// gained a prefix, is another thing.
fn qualifies(long: &str, short: &str) -> bool {
    let Some(prefix) = long.strip_suffix(short.trim_start_matches('/')) else { return false };
    let is_identifier =
        prefix.matches(':').count() >= 3 || prefix.contains("://") || prefix.matches('/').count() >= 3;
    short.len() >= 2
        && prefix.ends_with(['/', ':'])
        && is_identifier
        && !long.contains(char::is_whitespace)
        && !prefix.starts_with('.')
}

fn is_protocol_number(name: &str, number: &str) -> bool {
    let protocols = [("icmp", "1"), ("tcp", "6"), ("udp", "17"), ("icmpv6", "58")];
    protocols.iter().any(|known| name.eq_ignore_ascii_case(known.0) && number == known.1)
}

fn encodes(encoded: &str, plain: &str) -> bool {
    plain.len() >= 4
        && base64::prelude::BASE64_STANDARD.decode(encoded).is_ok_and(|bytes| bytes == plain.as_bytes())
}

fn public_key(text: &str) -> Option<(&str, &str)> {
    let mut words = text.split_whitespace();
    words
        .next()
        .zip(words.next())
        .filter(|(_, key)| key.starts_with("AAAA") && text.trim().lines().count() == 1)
}

fn network(text: &str) -> Option<(IpAddr, u8)> {
    let (address, length) =
        text.split_once('/').map_or((text, None), |(address, length)| (address, Some(length)));
    let address: IpAddr = address.parse().ok()?;
    Some((
        address,
        length.map_or(Some(if address.is_ipv4() { 32 } else { 128 }), |length| length.parse().ok())?,
    ))
}

/// A size or a duration in thousandths of its base unit. Bare numbers are left alone: `1.10` is
/// not version `1.1`.
fn quantity(text: &str) -> Option<(bool, u128)> {
    let (mut rest, mut total, mut is_time) = (text.trim(), 0_u128, None);
    while !rest.is_empty() {
        let (number, after) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit() && c != '.')?);
        let (unit, after) = after.split_at(after.find(|c: char| c.is_ascii_digit()).unwrap_or(after.len()));
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let thousandths: u128 = format!("{whole}{fraction:0<3}")
            .parse()
            .ok()
            .filter(|_| !whole.is_empty() && fraction.len() <= 3)?;
        let (time, factor) = match unit.trim() {
            "s" => (true, 1),
            "m" => (true, 60),
            "h" => (true, 3600),
            "d" => (true, 86_400),
            size => {
                let power = ["K", "M", "G", "T"].iter().position(|letter| {
                    ["", "i", "B", "iB"].iter().any(|end| size == format!("{letter}{end}"))
                })?;
                (false, 1024_u128 << (10 * power))
            }
        };
        if is_time.replace(time).is_some_and(|earlier| !(earlier && time)) {
            return None;
        }
        total = total.checked_add(thousandths.checked_mul(factor)?)?;
        rest = after;
    }
    Some((is_time?, total))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn same(old: &str, new: &str) -> bool {
        spelling(&Value::string(old), &Value::string(new)).is_some()
    }

    #[test]
    fn two_spellings_of_one_value() {
        for (old, new) in [
            ("a\r\nb", "a\nb"),
            ("UTF8", "utf8"),
            ("TCP", "6"),
            ("example.com.", "example.com"),
            ("1Gi", "1024Mi"),
            ("1h30m", "5400s"),
            ("2001:db8:0::/32", "2001:0db8::/32"),
            ("2024-01-01T01:00:00+01:00", "2024-01-01T00:00:00Z"),
            ("arn:aws:kms:eu:1:key/abc", "abc"),
            (r#"{"a": ["x"], "b": 1.0}"#, r#"{"b":1,"a":["x"]}"#),
            ("aGVsbG8=", "hello"),
        ] {
            assert!(same(old, new), "{old} {new}");
        }
    }

    #[test]
    fn values_that_only_look_alike() {
        for (old, new) in [
            ("1.1", "1.10"),
            ("team/app", "app"),
            ("arn:aws:kms:eu:1:key/xabc", "abc"),
            ("10.0.0.0/16", "10.0.0.0/24"),
            (r#"["a","b"]"#, r#"["b","a"]"#),
            ("1G", "1M"),
        ] {
            assert!(!same(old, new), "{old} {new}");
        }
    }
}
