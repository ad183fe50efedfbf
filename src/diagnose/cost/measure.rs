//! Reads the numbers, sizes, durations and versions that providers write as text.

use std::cmp::Ordering;

#[derive(PartialEq)]
enum Dimension {
    Number,
    Bytes,
    Seconds,
}

/// How two amounts compare. `None` where one is no amount, or they are of different kinds.
pub fn compare_amounts(one: &str, other: &str) -> Option<Ordering> {
    let ((one, kind), (other, other_kind)) = (amount(one)?, amount(other)?);
    (kind == other_kind || one == 0.0 || other == 0.0).then(|| one.partial_cmp(&other))?
}

fn amount(text: &str) -> Option<(f64, Dimension)> {
    let number = || Some((text.parse().ok()?, Dimension::Number));
    number()
        .or_else(|| Some((bytes(text)?, Dimension::Bytes)))
        .or_else(|| Some((seconds(text)?, Dimension::Seconds)))
}

/// `512M`, `32G`, `1TiB`.
fn bytes(text: &str) -> Option<f64> {
    let text = text.trim_end_matches('B').trim_end_matches('i');
    let mut units = ['K', 'M', 'G', 'T', 'P'].into_iter().zip(1..);
    units.find_map(|(unit, power)| Some(text.strip_suffix(unit)?.parse::<f64>().ok()? * 1024_f64.powi(power)))
}

/// `604800s`, `72h`, `P4W`.
fn seconds(text: &str) -> Option<f64> {
    // A month has no fixed length, so both sides are measured from one day.
    let start = jiff::civil::date(2001, 1, 1);
    text.parse::<jiff::Span>().ok()?.total((jiff::Unit::Second, start)).ok()
}

/// How two versions compare in their first `parts` numbers, as far as both go: `15` stands for any `15.x`.
pub fn compare_versions(one: &str, other: &str, parts: usize) -> Option<Ordering> {
    let numbers = |text: &str| -> Vec<u64> {
        text.split(|c: char| !c.is_ascii_digit()).filter_map(|run| run.parse().ok()).take(parts).collect()
    };
    // `Elasticsearch_7.10` is not later than `OpenSearch_1.0`.
    let product = |text: &str| text.chars().take_while(|c| !c.is_ascii_digit()).collect::<String>();
    let (left, right) = (numbers(one), numbers(other));
    let shared = left.len().min(right.len());
    (shared > 0 && product(one).eq_ignore_ascii_case(&product(other)))
        .then(|| left[..shared].cmp(&right[..shared]))
}

#[cfg(test)]
mod tests {
    use super::Ordering::{Equal, Greater, Less};
    use super::*;

    #[test]
    fn amounts_compare_by_what_they_come_to() {
        for (one, other, expected) in [
            ("90", "100", Some(Less)),
            ("1T", "900G", Some(Greater)),
            ("1024Mi", "1GiB", Some(Equal)),
            ("604800s", "86400s", Some(Greater)),
            ("P1Y", "P12M", Some(Equal)),
            ("P4W", "PT0S", Some(Greater)),
            ("0", "72h", Some(Less)),
            ("32", "32G", None),
            ("soon", "5", None),
        ] {
            assert_eq!(compare_amounts(one, other), expected, "{one} {other}");
        }
    }

    #[test]
    fn versions_compare_as_far_as_both_go() {
        for (one, other, parts, expected) in [
            ("9.6.24", "10.1", 1, Some(Less)),
            ("15.4", "15.10", 1, Some(Equal)),
            ("15.4", "15.10", 9, Some(Less)),
            ("15.4", "15", 9, Some(Equal)),
            ("MYSQL_8_0", "MYSQL_8_4", 2, Some(Less)),
            ("Elasticsearch_7.10", "OpenSearch_1.0", 1, None),
            ("latest", "1.2", 1, None),
        ] {
            assert_eq!(compare_versions(one, other, parts), expected, "{one} {other}");
        }
    }
}
