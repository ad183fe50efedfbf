//! Plans and states as Terraform 0.11 and older print them: one flat `key: "old" => "new"` a line.

use super::header::{self, Section};
use super::sides::Sides;
use super::syntax::{self, Term, Token};
use crate::input::flatmap::unflatten;
use crate::model::plan::Reason;
use crate::model::{Action, Address, AttrPath, Change, Key, Place, Set, Value};

/// A list's index is smaller than this, and a set's hash nearly always larger.
const SMALLEST_HASH: usize = 10_000;
const MAX_KEY_BYTES: usize = 2_000;

/// Reads an address whose index may be written `.0`, and returns what follows it.
pub fn address(text: &str) -> Option<(Address, &str)> {
    let (address, rest) = Address::parse_prefix(text)?;
    let Some(digits) = rest.strip_prefix('.') else { return Some((address, rest)) };
    let (index, rest) = digits.split_at(digits.find(|c: char| !c.is_ascii_digit()).unwrap_or(digits.len()));
    Some((address.with_key(Some(Key::Index(index.parse().ok()?))), rest))
}

/// Splits `ADDRESS: message`, where the address is a resource's.
pub fn subject(text: &str) -> Option<(Address, &str)> {
    let (address, rest) = address(text)?;
    let rest = header::deposed(rest).1;
    let message = rest.strip_prefix(" (destroy)").unwrap_or(rest).strip_prefix(": ")?;
    (!matches!(address.type_name(), "output" | "local" | "var" | "provider")).then_some((address, message))
}

/// Reads `-/+ ADDRESS (tainted) (new resource required)`, or the `ADDRESS:` of `show`.
pub fn header(line: &str, place: Place, is_expected: bool) -> Option<(Section, Change)> {
    let (symbol, rest) = line.split_once(' ').unwrap_or((line, ""));
    let (section, action, (address, rest)) = match header::action_of(symbol) {
        // Outside a plan, `+` and `-` head the items of any list.
        Some(Action::Create | Action::Delete | Action::Forget) if !is_expected => return None,
        Some(action) => (Section::Planned, action, address(rest.trim_start())?),
        None => {
            let (address, rest) = address(symbol.strip_suffix(':').map(|_| line)?)?;
            (Section::State, Action::NoOp, (address, rest.strip_prefix(':')?))
        }
    };
    let is_plausible = is_expected || address.type_name().contains('_');
    if !is_plausible || !(rest.is_empty() || rest.starts_with(" (") && rest.ends_with(')')) {
        return None;
    }
    let reason = if rest.contains("(tainted)") {
        Some(Reason::Tainted)
    } else {
        (action == Action::Replace).then_some(Reason::CannotUpdate)
    };
    let deposed = rest.find(" (deposed").and_then(|at| header::deposed(&rest[at..]).0).map(str::to_owned);
    Some((section, Change { reason, deposed, ..Change::new(address, action, place) }))
}

#[derive(Default)]
pub struct FlatBody {
    lines: Vec<FlatLine>,
}

struct FlatLine {
    key: String,
    old: Value,
    new: Value,
    forces_replacement: bool,
}

impl FlatBody {
    /// Returns false where the line is no part of it.
    pub fn accept(&mut self, line: &str, section: Section) -> bool {
        let parsed = match section {
            // `show` starts each object with its id, unquoted.
            Section::State
                if self.lines.is_empty() && (!line.starts_with("id = ") || line.ends_with('"')) =>
            {
                None
            }
            Section::State => state_line(line),
            _ => plan_line(line),
        };
        parsed
            .filter(|parsed| parsed.key.len() <= MAX_KEY_BYTES)
            .map(|parsed| self.lines.push(parsed))
            .is_some()
    }

    pub fn finish(self, action: Action) -> Option<Sides> {
        if self.lines.is_empty() {
            return None;
        }
        let maps: Set<&str> = self.lines.iter().filter_map(|line| line.key.strip_suffix(".%")).collect();
        // A replacement lists what the configuration sets, and an update only what changes.
        let mut sides =
            Sides { is_partial: matches!(action, Action::Update | Action::Replace), ..Sides::default() };
        for line in &self.lines {
            let path = path(&line.key, &maps);
            if line.old == Value::Withheld || line.new == Value::Withheld {
                sides.sensitive.push(path.clone());
            }
            if action == Action::Update && line.key.contains('.') {
                let list = path.steps().iter().position(|step| step.name().is_none());
                sides.unindexed.extend(list.map(|length| path.prefix(length)));
                sides.inexact.push(path.prefix(1));
            }
            // A new id is the effect of every replacement, and the cause of none.
            if line.forces_replacement && line.key != "id" {
                sides.forcing.push(path);
            }
        }
        sides.before = side(self.lines.iter().map(|line| (&*line.key, &line.old)).collect());
        sides.after = side(self.lines.iter().map(|line| (&*line.key, &line.new)).collect());
        sides.drop_repeats();
        Some(sides)
    }
}

fn state_line(line: &str) -> Option<FlatLine> {
    let (key, value) = line.split_once(" =")?;
    let value = Value::string(value.trim_start());
    Some(FlatLine { key: key.trim_end().to_owned(), old: Value::Null, new: value, forces_replacement: false })
}

fn plan_line(line: &str) -> Option<FlatLine> {
    let (key, rest) = line.split_once(": ")?;
    let (first, rest) = value(rest.trim_start())?;
    let (old, (new, rest)) = match rest.strip_prefix(" => ") {
        Some(rest) => (first, value(rest)?),
        None => (Value::Null, (first, rest)),
    };
    // A value that waits for another resource is shown as its expression.
    let is_pending = new != old
        && new
            .as_str()
            .is_some_and(|text| text.contains("${") && !text.contains('\n') && new.embedded_json().is_none());
    let forces_replacement = rest.contains("(forces new resource)");
    let is_line = !key.contains(' ') && key != "Error" && key != "Warning" || key.contains('.');
    is_line.then(|| FlatLine {
        key: key.to_owned(),
        old,
        new: if is_pending { Value::Unknown } else { new },
        forces_replacement,
    })
}

fn value(text: &str) -> Option<(Value, &str)> {
    match syntax::token(text).filter(|_| text.starts_with(['"', '<']))? {
        (Token::Term(Term::Plain(value)), rest) if value.as_str() == Some("<computed>") => {
            Some((Value::Unknown, rest))
        }
        (Token::Term(Term::Plain(value)), rest) => Some((value, rest)),
        (Token::Term(Term::Sensitive), rest) => Some((Value::Withheld, rest)),
        _ => None,
    }
}

fn is_hash(segment: &str) -> bool {
    segment.starts_with('~') || segment.parse::<usize>().is_ok_and(|number| number >= SMALLEST_HASH)
}

/// The key up to each of its dots.
fn prefixes(key: &str) -> impl Iterator<Item = &str> {
    key.match_indices('.').map(|(at, _)| &key[..at])
}

/// The key of the outermost set element that `key` lies in.
fn set_element(key: &str) -> Option<&str> {
    prefixes(key).find(|prefix| prefix.rsplit('.').next().is_some_and(is_hash))
}

/// One side's value. This format shows a missing value as `""`, and a removed set element as zeros.
fn side(mut pairs: Vec<(&str, &Value)>) -> Value {
    let counted =
        |key: &'_ str| key.len().checked_sub(2).filter(|_| key.ends_with(".#") || key.ends_with(".%"));
    let unknown: Set<&str> = pairs
        .iter()
        .filter(|(_, value)| **value == Value::Unknown)
        .filter_map(|(key, _)| Some(&key[..counted(key)?]))
        .collect();
    let present: Set<&str> =
        pairs.iter().filter(|(_, value)| !value.is_zero()).filter_map(|(key, _)| set_element(key)).collect();
    pairs.retain(|(key, value)| {
        let is_covered =
            prefixes(key).any(|prefix| unknown.contains(prefix) && counted(key) != Some(prefix.len()));
        !value.is_empty() && !is_covered && set_element(key).is_none_or(|element| present.contains(element))
    });
    unflatten(pairs.into_iter().map(|(key, value)| (key.to_owned(), value.clone())))
}

/// Like today's providers, this ends a path at a set, whose elements have no index.
fn path(key: &str, maps: &Set<&str>) -> AttrPath {
    let mut path = AttrPath::default();
    let mut start = 0;
    for segment in key.split('.') {
        let end = start + segment.len();
        match segment.parse() {
            _ if matches!(segment, "#" | "%") || is_hash(segment) => break,
            Ok(index) => path = path.element(index),
            Err(_) => path.push_name(segment),
        }
        // A map's key may hold dots.
        if let Some(rest) = key.get(end + 1..).filter(|rest| *rest != "%" && maps.contains(&key[..end])) {
            return path.child(rest);
        }
        start = end + 1;
    }
    path
}
