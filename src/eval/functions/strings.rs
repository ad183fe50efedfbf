//! Functions on strings. Terraform counts in characters as a reader sees them.

use unicode_segmentation::UnicodeSegmentation;

use super::{Call, Outcome, invalid, string_list};
use crate::eval::operators::normalised;
use crate::eval::value::{Data, NoValue};

/// Go changes case one character for one, so `ß` stays as it is.
fn recased<I: ExactSizeIterator<Item = char>>(c: char, mut other: I) -> char {
    if other.len() == 1 { other.next().unwrap_or(c) } else { c }
}

pub fn lower(call: &Call) -> Outcome {
    Ok(normalised(call.text(0).chars().map(|c| c.to_lowercase().next().unwrap_or(c)).collect()))
}

pub fn upper(call: &Call) -> Outcome {
    Ok(normalised(call.text(0).chars().map(|c| recased(c, c.to_uppercase())).collect()))
}

pub fn title(call: &Call) -> Outcome {
    let separates =
        |c: char| if c.is_ascii() { !c.is_ascii_alphanumeric() && c != '_' } else { c.is_whitespace() };
    let before = [' '].into_iter().chain(call.text(0).chars());
    let titled = call
        .text(0)
        .chars()
        .zip(before)
        .map(|(c, before)| if separates(before) { recased(c, c.to_uppercase()) } else { c });
    Ok(normalised(titled.collect()))
}

pub fn indent(call: &Call) -> Outcome {
    let Ok(width) = usize::try_from(call.integer(0)?) else { return invalid("the width is negative") };
    call.afford(width.saturating_mul(call.text(1).matches('\n').count() + 1) / 16)?;
    Ok(Data::string(call.text(1).replace('\n', &format!("\n{}", " ".repeat(width)))))
}

pub fn join(call: &Call) -> Outcome {
    let texts = call.arguments[1..].iter().flat_map(|list| list.elements()).map(|element| element.as_str());
    let texts: Vec<&str> =
        texts.collect::<Option<_>>().ok_or_else(|| NoValue::error("an element is null"))?;
    call.afford(texts.len().saturating_mul(call.text(0).len()) / 16)?;
    Ok(normalised(texts.join(call.text(0))))
}

pub fn split(call: &Call) -> Outcome {
    let (separator, text) = (call.text(0), call.text(1));
    call.afford(text.matches(separator).count())?;
    Ok(if separator.is_empty() {
        string_list(text.chars().map(String::from))
    } else {
        string_list(text.split(separator))
    })
}

pub fn strrev(call: &Call) -> Outcome {
    Ok(normalised(call.text(0).graphemes(true).rev().collect()))
}

pub fn substr(call: &Call) -> Outcome {
    let (characters, offset) = (call.text(0).graphemes(true), call.integer(1)?);
    let start = if offset < 0 {
        characters.clone().count().saturating_sub(offset.unsigned_abs() as usize)
    } else {
        offset as usize
    };
    Ok(Data::string(
        characters
            .skip(start)
            .take(usize::try_from(call.integer(2)?).unwrap_or(usize::MAX))
            .collect::<String>(),
    ))
}
