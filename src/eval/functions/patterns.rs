//! Regular expressions, which Terraform writes in Go's syntax.

use regex::{Captures, Regex, RegexBuilder};

use super::{Call, Outcome, invalid};
use crate::eval::convert::element_type;
use crate::eval::operators::normalised;
use crate::eval::types::Type;
use crate::eval::value::{Data, Evaluated, ListKind, Member, NoValue, ObjectKind};

const LARGEST_PROGRAM: usize = 2 << 20;
/// What compiling one pattern costs, in steps.
const COMPILING: usize = 2_000;

/// In Go, `\d` and its kin are ASCII, a class has no operators, and a brace that starts no count is itself.
fn translated(pattern: &str) -> String {
    let (mut out, mut rest, mut class_start) = (String::new(), pattern, None);
    while let Some(c) = rest.chars().next() {
        let after = &rest[c.len_utf8()..];
        let up_to = |end: &str| after.find(end).map(|at| 1 + at + end.len());
        let (text, length): (String, usize) = match (c, after.chars().next(), class_start) {
            ('\\', Some('Q'), _) => {
                let quoted = after[1..].split("\\E").next().unwrap_or_default();
                (regex::escape(quoted), up_to("\\E").unwrap_or(rest.len()))
            }
            ('\\', Some('p' | 'P' | 'x'), _)
                if after[1..].starts_with('{')
                    && let Some(length) = up_to("}") =>
            {
                (rest[..length].into(), length)
            }
            ('\\', Some(letter), _) => {
                let text = match letter {
                    'd' => "[0-9]".into(),
                    'D' => "[^0-9]".into(),
                    'w' => "[0-9A-Za-z_]".into(),
                    'W' => "[^0-9A-Za-z_]".into(),
                    's' => r"[\t\n\f\r ]".into(),
                    'S' => r"[^\t\n\f\r ]".into(),
                    'b' | 'B' => format!("(?-u:\\{letter})"),
                    '<' | '>' => letter.to_string(),
                    _ => format!("\\{letter}"),
                };
                // After a class such as `\w`, a dash is itself.
                let dash = class_start.is_some() && text.starts_with('[') && after[1..].starts_with('-');
                (text + if dash { "\\-" } else { "" }, 1 + letter.len_utf8() + usize::from(dash))
            }
            ('[', Some(':'), Some(_)) if let Some(length) = up_to(":]") => (rest[..length].into(), length),
            ('[' | '&' | '~', _, Some(_)) => (format!("\\{c}"), 1),
            ('[', next, None) => {
                let length = 1 + usize::from(next == Some('^'));
                class_start = Some(rest.len() - length);
                (rest[..length].into(), length)
            }
            (']', _, Some(start)) if start != rest.len() => {
                class_start = None;
                ("]".into(), 1)
            }
            ('{', next, None) if !next.is_some_and(|next| next.is_ascii_digit()) => ("\\{".into(), 1),
            _ => (c.to_string(), c.len_utf8()),
        };
        out += &text;
        rest = &rest[length..];
    }
    out
}

fn compiled(call: &Call, pattern: &str) -> Result<std::rc::Rc<Regex>, NoValue> {
    let mut patterns = call.evaluator.caches.patterns.borrow_mut();
    if !patterns.contains_key(pattern) {
        call.evaluator.spend(COMPILING)?;
        let built = RegexBuilder::new(&translated(pattern)).size_limit(LARGEST_PROGRAM).build();
        patterns.insert(pattern.into(), built.ok().map(Into::into));
    }
    patterns[pattern].clone().ok_or_else(|| NoValue::unresolved("tfsleuth cannot read a regular expression"))
}

/// The match itself, a list of its groups, or a map of its named groups.
fn matched(pattern: &Regex, found: &Captures) -> Outcome {
    let group = |at: usize| {
        found.get(at).map_or(Data::Null(Type::String), |it| Data::string(it.as_str())).inherited()
    };
    let named =
        pattern.capture_names().enumerate().filter_map(|(at, name)| Some(Member::new(name?, group(at))));
    match (found.len() - 1, named.collect::<Vec<_>>()) {
        (0, _) => Ok(group(0).data),
        (groups, named) if named.is_empty() => {
            Ok(Data::list(ListKind::Tuple, (1..=groups).map(group).collect()))
        }
        (groups, named) if named.len() == groups => Ok(Data::object(ObjectKind::Object, named)),
        _ => invalid("the pattern has groups with and without names"),
    }
}

pub fn regex(call: &Call) -> Outcome {
    let pattern = compiled(call, call.text(0))?;
    pattern
        .captures(call.text(1))
        .map_or_else(|| invalid("the pattern does not match"), |found| matched(&pattern, &found))
}

pub fn regexall(call: &Call) -> Outcome {
    let pattern = compiled(call, call.text(0))?;
    let each = pattern
        .captures_iter(call.text(1))
        .map(|found| call.afford(found.len()).and(matched(&pattern, &found)).map(Data::inherited));
    let all: Vec<Evaluated> = each.collect::<Result<_, _>>()?;
    Ok(Data::list(ListKind::List(element_type(&all, &Type::Any)), all))
}

pub fn replace(call: &Call) -> Outcome {
    let (text, old, new) = (call.text(0), call.text(1), call.text(2));
    let Some(pattern) = old.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) else {
        call.afford(text.matches(old).count().saturating_mul(new.len() + 1) / 16)?;
        return Ok(normalised(text.replace(old, new)));
    };
    let pattern = compiled(call, pattern)?;
    let copies = new.matches('$').count().saturating_mul(text.len());
    call.afford(pattern.find_iter(text).count().saturating_mul(new.len() + 1).saturating_add(copies) / 16)?;
    Ok(normalised(pattern.replace_all(text, new).into_owned()))
}
