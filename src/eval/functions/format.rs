//! `format` and `formatlist`.

use bigdecimal::{RoundingMode, Signed};
use unicode_segmentation::UnicodeSegmentation;

use super::encoding::json;
use super::{Call, Outcome, find, invalid};
use crate::eval::number::Number;
use crate::eval::operators::normalised;
use crate::eval::types::Type;
use crate::eval::value::{Data, Evaluated, ListKind, NoValue};

/// One `%...` of a format.
struct Verb<'f> {
    flags: &'f str,
    width: usize,
    precision: Option<usize>,
    letter: char,
}

pub fn format(call: &Call) -> Outcome {
    let (mut rest, values) = (call.text(0), &call.arguments[1..]);
    let (mut out, mut next, mut highest) = (String::new(), 0, 0);
    while let Some((plain, after)) = rest.split_once('%') {
        out += plain;
        if let Some(after) = after.strip_prefix('%') {
            out.push('%');
            rest = after;
            continue;
        }
        let Some((verb, position, after)) = verb(after) else { return invalid("the format is not valid") };
        next = position.unwrap_or(next + 1);
        highest = highest.max(next);
        let Some(value) = values.get(next.wrapping_sub(1)) else {
            return invalid("the format needs more arguments");
        };
        call.afford(verb.width.max(verb.precision.unwrap_or(0)) / 16 + value.size())?;
        out += &verb.write(call, value)?;
        rest = after;
    }
    if highest < values.len() {
        invalid("the format does not use every argument")
    } else {
        Ok(normalised(out + rest))
    }
}

/// The verb at the start of `text`, the argument that it names, and what follows it.
fn verb(text: &str) -> Option<(Verb<'_>, Option<usize>, &str)> {
    fn digits(text: &str) -> (Option<usize>, &str) {
        let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
        (text[..text.len() - rest.len()].parse().ok(), rest)
    }
    let rest = text.trim_start_matches(['0', '#', '-', '+', ' ']);
    let flags = &text[..text.len() - rest.len()];
    let (width, rest) = digits(rest);
    let (precision, rest) =
        rest.strip_prefix('.').map(digits).map_or((None, rest), |(digits, rest)| (digits.or(Some(0)), rest));
    let (position, rest) = match rest.strip_prefix('[').map(digits) {
        Some((position, rest)) => (Some(position?), rest.strip_prefix(']')?),
        None => (None, rest),
    };
    let letter = rest.chars().next().filter(char::is_ascii_alphabetic)?;
    Some((Verb { flags, width: width.unwrap_or(0), precision, letter }, position, &rest[1..]))
}

impl Verb<'_> {
    fn write(&self, call: &Call, value: &Evaluated) -> Result<String, NoValue> {
        let evaluator = call.evaluator;
        Ok(match (self.letter, &value.data) {
            ('v', Data::String(text)) if !self.flags.contains('#') => self.padded("", text),
            ('v', Data::Number(number)) if !self.flags.contains('#') => {
                self.padded(if number.decimal().is_negative() { "-" } else { "" }, &general(number, None)?)
            }
            ('v', _) => self.padded("", &json(value)?),
            ('t', _) => evaluator.truth_of(value)?.to_string(),
            ('s' | 'q', _) => {
                let text = evaluator.text_of(value)?;
                let kept: String = text
                    .graphemes(true)
                    .take(self.precision.filter(|&it| it > 0).unwrap_or(usize::MAX))
                    .collect();
                self.padded(
                    "",
                    &if self.letter == 'q' { json(&Data::string(kept).inherited())? } else { kept },
                )
            }
            _ => {
                let number = evaluator.number_of(value)?;
                let plus = ["+", " "].into_iter().find(|sign| self.flags.contains(sign)).unwrap_or("");
                self.padded(
                    if number.decimal().is_negative() { "-" } else { plus },
                    &self.magnitude(&number)?,
                )
            }
        })
    }

    fn magnitude(&self, number: &Number) -> Result<String, NoValue> {
        let whole = |radix, prefix| {
            let (digits, least) = (number.integer()?.abs().to_str_radix(radix), self.precision.unwrap_or(0));
            let prefix = if self.flags.contains('#') { prefix } else { "" };
            Ok(format!("{prefix}{}{digits}", "0".repeat(least.saturating_sub(digits.len()))))
        };
        let places = self.precision.unwrap_or(6).min(1000);
        let text = match self.letter {
            'd' => whole(10, "")?,
            'b' => whole(2, "0b")?,
            'o' => whole(8, "0")?,
            'x' | 'X' => whole(16, "0x")?,
            'f' => {
                rounded(number, places as i64)?.decimal().abs().with_scale(places as i64).to_plain_string()
            }
            'e' | 'E' => scientific(&significant(number, places + 1)?, places + 1),
            'g' | 'G' => general(number, self.precision.map(|digits| digits.clamp(1, 1000)))?,
            _ => return invalid("the format has an unknown verb"),
        };
        Ok(if self.letter.is_ascii_uppercase() { text.to_uppercase() } else { text })
    }

    fn padded(&self, sign: &str, text: &str) -> String {
        let gap = self.width.saturating_sub(sign.len() + text.graphemes(true).count());
        match (self.flags.contains('-'), self.flags.contains('0')) {
            (true, _) => [sign, text, &" ".repeat(gap)].concat(),
            (false, true) => [sign, &"0".repeat(gap), text].concat(),
            (false, false) => [&" ".repeat(gap), sign, text].concat(),
        }
    }
}

/// Terraform's numbers are binary, so which way a decimal half goes depends on digits that are not kept here.
fn rounded(number: &Number, places: i64) -> Result<Number, NoValue> {
    let round = |mode| number.decimal().with_scale_round(places, mode);
    let is_half = round(RoundingMode::HalfUp) != round(RoundingMode::HalfDown);
    if is_half && !(number.decimal() * bigdecimal::BigDecimal::from(1 << 30)).is_integer() {
        return Err(NoValue::unresolved("a number is rounded at exactly a half"));
    }
    Number::new(round(RoundingMode::HalfEven))
}

fn significant(number: &Number, digits: usize) -> Result<Number, NoValue> {
    rounded(number, digits as i64 - 1 - number.decimal().order_of_magnitude())
}

/// `d.ddde+XX`, with no sign, and at least `digits` digits.
fn scientific(number: &Number, digits: usize) -> String {
    let all = number.decimal().normalized().into_bigint_and_scale().0.abs().to_string();
    let all = format!("{all:0<digits$}");
    let exponent = number.decimal().order_of_magnitude();
    format!("{}{}{}e{exponent:+03}", &all[..1], if all.len() > 1 { "." } else { "" }, &all[1..])
}

/// Go's `%g`, with no sign.
fn general(number: &Number, digits: Option<usize>) -> Result<String, NoValue> {
    let number = digits.map_or_else(|| Ok(number.clone()), |digits| significant(number, digits))?;
    let plain = number.text()?.trim_start_matches('-').to_owned();
    let is_plain = (-4..digits.unwrap_or(6) as i64).contains(&number.decimal().order_of_magnitude());
    Ok(if is_plain { plain } else { scientific(&number, 1) })
}

/// Each element is a call of `format`, so that it has the origins of its own parts.
pub fn formatlist(call: &Call) -> Outcome {
    let is_list = |argument: &&Evaluated| matches!(argument.data, Data::List(_));
    let lengths: Vec<usize> =
        call.arguments.iter().filter(is_list).map(|list| list.elements().len()).collect();
    let Some(format) = find("format").filter(|_| lengths.windows(2).all(|pair| pair[0] == pair[1])) else {
        return invalid("the lists differ in length");
    };
    let columns: Vec<Vec<Evaluated>> =
        (0..call.arguments.len()).map(|position| call.elements(position)).collect();
    let row = |index: usize| {
        let arguments = call
            .arguments
            .iter()
            .zip(&columns)
            .map(|(whole, column)| column.get(index).unwrap_or(whole).clone());
        let text = call.evaluator.run(None, format, arguments.collect());
        text.error().cloned().map_or(Ok(text), Err)
    };
    Ok(Data::list(
        ListKind::List(Type::String),
        (0..lengths.first().copied().unwrap_or(1)).map(row).collect::<Result<_, _>>()?,
    ))
}
