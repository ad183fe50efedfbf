//! Functions on RFC 3339 timestamps.

use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

use super::{Call, Outcome, invalid};
use crate::eval::number::Number;
use crate::eval::value::{Data, NoValue};

/// A time of day where it was written, and how far that is from UTC.
fn parse(text: &str) -> Result<(DateTime, Offset), NoValue> {
    let read = || {
        (text.as_bytes().get(10) == Some(&b'T') && text.as_bytes().get(16) == Some(&b':')).then_some(())?;
        let with_offset =
            text.strip_suffix('Z').map_or_else(|| text.to_owned(), |utc| format!("{utc}+00:00"));
        let parsed = jiff::fmt::strtime::parse("%Y-%m-%dT%H:%M:%S%.f%:z", with_offset).ok()?;
        parsed.to_datetime().ok().zip(parsed.offset())
    };
    read().ok_or_else(|| NoValue::error("the string is not an RFC 3339 timestamp"))
}

fn zone(offset: Offset, separator: &str, utc: Option<&str>) -> String {
    let minutes = offset.seconds().abs() / 60;
    let numeric = format!(
        "{}{:02}{separator}{:02}",
        if offset.is_negative() { '-' } else { '+' },
        minutes / 60,
        minutes % 60
    );
    utc.filter(|_| offset.is_zero()).map_or(numeric, Into::into)
}

pub fn timecmp(call: &Call) -> Outcome {
    let moment = |position| -> Result<Option<Timestamp>, NoValue> {
        parse(call.text(position)).map(|(time, offset)| offset.to_timestamp(time).ok())
    };
    Ok(Data::Number(Number::whole(moment(0)?.cmp(&moment(1)?) as i8)))
}

/// Go's spelling: `90s`, `-1.5h`, `1h30m`.
fn duration(text: &str) -> Option<SignedDuration> {
    let mut rest = text.strip_prefix(['-', '+']).unwrap_or(text);
    let mut total = (!rest.is_empty()).then_some(SignedDuration::ZERO)?;
    while !rest.is_empty() && text != "0" {
        let is_digit = |c: char| c.is_ascii_digit() || c == '.';
        let (number, after) = rest.split_at(rest.find(|c| !is_digit(c))?);
        let (unit, after) = after.split_at(after.find(is_digit).unwrap_or(after.len()));
        let units =
            [("ns", 1e-9), ("us", 1e-6), ("µs", 1e-6), ("ms", 1e-3), ("s", 1.0), ("m", 60.0), ("h", 3600.0)];
        let seconds = number.parse::<f64>().ok()? * units.iter().find(|(name, _)| *name == unit)?.1;
        total = total.checked_add(SignedDuration::try_from_secs_f64(seconds).ok()?)?;
        rest = after;
    }
    if text.starts_with('-') { total.checked_neg() } else { Some(total) }
}

pub fn timeadd(call: &Call) -> Outcome {
    let (time, offset) = parse(call.text(0))?;
    let Some(later) = duration(call.text(1)).and_then(|duration| time.checked_add(duration).ok()) else {
        return invalid("the string is not a duration");
    };
    Ok(Data::string(format!("{}{}", later.strftime("%Y-%m-%dT%H:%M:%S"), zone(offset, ":", Some("Z")))))
}

pub fn formatdate(call: &Call) -> Outcome {
    let ((time, offset), mut rest, mut out) = (parse(call.text(1))?, call.text(0), String::new());
    let mut is_quoted = false;
    while let Some(first) = rest.chars().next() {
        let run = &rest[..rest.len() - rest.trim_start_matches(first).len()];
        let written = |form: &str| time.strftime(form).to_string();
        out += &match run {
            _ if first == '\'' => {
                is_quoted ^= run.len() % 2 == 1;
                "'".repeat(run.len() / 2)
            }
            _ if is_quoted || !first.is_ascii_alphabetic() => run.into(),
            "ZZZZZ" => zone(offset, ":", None),
            "ZZZZ" => zone(offset, "", None),
            "ZZZ" => zone(offset, "", Some("UTC")),
            "Z" => zone(offset, ":", Some("Z")),
            _ => written(
                FORMS
                    .iter()
                    .find(|(letters, _)| *letters == run)
                    .ok_or_else(|| NoValue::error("the format has unknown letters"))?
                    .1,
            ),
        };
        rest = &rest[run.len()..];
    }
    if is_quoted { invalid("the format has an open quote") } else { Ok(Data::string(out)) }
}

#[rustfmt::skip]
const FORMS: [(&str, &str); 20] = [
    ("YYYY", "%Y"), ("YY", "%y"), ("MMMM", "%B"), ("MMM", "%b"), ("MM", "%m"), ("M", "%-m"), ("DD", "%d"), ("D", "%-d"),
    ("EEEE", "%A"), ("EEE", "%a"), ("hh", "%H"), ("h", "%-H"), ("HH", "%I"), ("H", "%-I"), ("AA", "%p"), ("aa", "%P"),
    ("mm", "%M"), ("m", "%-M"), ("ss", "%S"), ("s", "%-S"),
];
