//! The lines that head a resource: `# ADDRESS must be replaced`, its notes, and `-/+ resource "TYPE" "NAME" {`.

use crate::model::address::unquote;
use crate::model::plan::{Importing, Reason};
use crate::model::{Action, Address, Change, Mode, Place};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    Planned,
    Drift,
    Deferred,
    /// An object of `show` or `state show`.
    State,
    /// The phrase is not a known one, so only the symbol on the next line can tell.
    Unknown,
}

/// How each phrase starts. The first that fits counts.
const PHRASES: [(&str, Section, Action, Option<Reason>); 19] = [
    ("will be created", Section::Planned, Action::Create, None),
    ("will be updated in-place", Section::Planned, Action::Update, None),
    ("will be destroyed", Section::Planned, Action::Delete, None),
    ("will be read during apply", Section::Planned, Action::Read, None),
    ("must be replaced", Section::Planned, Action::Replace, Some(Reason::CannotUpdate)),
    ("is tainted, so", Section::Planned, Action::Replace, Some(Reason::Tainted)),
    ("will be replaced, as requested", Section::Planned, Action::Replace, Some(Reason::Requested)),
    (
        "will be replaced due to changes in replace_triggered_by",
        Section::Planned,
        Action::Replace,
        Some(Reason::Triggered),
    ),
    ("will be replaced", Section::Planned, Action::Replace, None),
    ("will be imported", Section::Planned, Action::NoOp, None),
    ("has moved to ", Section::Planned, Action::NoOp, None),
    ("will no longer be managed", Section::Planned, Action::Forget, None),
    ("will be removed from", Section::Planned, Action::Forget, None),
    ("has been deleted", Section::Drift, Action::Delete, None),
    ("has been changed", Section::Drift, Action::Update, None),
    ("has changed", Section::Drift, Action::Update, None),
    ("was deferred", Section::Deferred, Action::NoOp, None),
    (": (tainted)", Section::State, Action::NoOp, Some(Reason::Tainted)),
    (":", Section::State, Action::NoOp, None),
];

/// Words of the `# (...)` notes. The first that fits counts.
const REASONS: [(&str, Reason); 10] = [
    ("which is not in configuration", Reason::NoMoveTarget),
    ("because module.", Reason::NoModule),
    ("is not in configuration", Reason::NoResourceConfig),
    ("because resource uses", Reason::WrongRepetition),
    ("because resource does not use", Reason::WrongRepetition),
    ("is out of range for count", Reason::CountIndex),
    ("is not in for_each map", Reason::EachKey),
    ("because enabled is false", Reason::Disabled),
    ("config refers to values not yet known", Reason::ConfigUnknown),
    ("depends on a resource or a module with changes pending", Reason::DependencyPending),
];

/// Splits off ` (deposed object KEY)`, which 0.11 writes as ` (deposed)` or ` (deposed #0)`.
pub fn deposed(text: &str) -> (Option<&str>, &str) {
    match text.strip_prefix(" (deposed").and_then(|rest| rest.split_once(')')) {
        Some((key, rest)) => {
            (Some(key.rsplit([' ', '#']).next().filter(|key| !key.is_empty()).unwrap_or("0")), rest)
        }
        None => (None, text),
    }
}

pub fn parse(line: &str, place: Place) -> Option<(Section, Change)> {
    // Markdown that was copied as rendered has lost the `#`.
    let commented = line.strip_prefix('#').map(str::trim_start);
    if commented.is_none() && !line.contains(" be ") {
        return None;
    }
    let (address, rest) = Address::parse_prefix(commented.unwrap_or(line))?;
    let (key, rest) = deposed(rest);
    let phrase = rest.trim_start();
    let mut change = Change::new(address, Action::NoOp, place);
    change.deposed = key.or_else(|| deposed(rest.strip_prefix(':')?).0).map(str::to_owned);
    let Some((_, section, action, reason)) = PHRASES.iter().find(|(start, ..)| phrase.starts_with(start))
    else {
        return commented.map(|_| (Section::Unknown, change));
    };
    change.reason = *reason;
    change.action = if phrase.contains("will not be destroyed") { Action::Forget } else { *action };
    if phrase.starts_with("will be imported") {
        change.importing = Some(Importing::default());
    }
    if let Some(new) = phrase.strip_prefix("has moved to ") {
        change.previous_address = Some(std::mem::replace(&mut change.address, new.parse().ok()?));
    }
    Some((*section, change))
}

/// Reads a note under a header. Returns false where the line is none.
pub fn annotate(change: &mut Change, line: &str) -> bool {
    let text = line.trim_start_matches(['#', ' ']);
    // OpenTofu lists the identity on comment lines of its own.
    if text.starts_with("imported using resource identity") {
        change.importing.get_or_insert_default();
    }
    let Some(note) = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) else {
        return line.starts_with('#') && parse(line, change.place).is_none();
    };
    if let Some(old) = note.strip_prefix("moved from ") {
        change.previous_address = old.parse().ok();
    } else if let Some(id) = note.strip_prefix("imported from ") {
        change.importing = Some(Importing { id: unquote(id).map(|(id, _)| id) });
    } else if note == "will be imported first" {
        change.importing.get_or_insert_default();
    } else if let Some((_, reason)) = REASONS.iter().find(|(words, _)| note.contains(words)) {
        change.reason = Some(*reason);
        if *reason == Reason::NoMoveTarget {
            let old = note.strip_prefix("because ").and_then(Address::parse_prefix);
            change.previous_address = change.previous_address.take().or(old.map(|(old, _)| old));
        }
    }
    true
}

/// The line that opens a resource's body.
pub struct Opening<'a> {
    /// `None` where it has no symbol.
    pub action: Option<Action>,
    pub create_before_destroy: bool,
    /// Without its module and key, which only the header gives.
    pub address: Address,
    /// The brace, and whatever follows it.
    pub rest: &'a str,
}

pub fn action_of(symbol: &str) -> Option<Action> {
    Some(match symbol {
        "+" => Action::Create,
        "-" => Action::Delete,
        "~" | "!" => Action::Update,
        "-/+" | "+/-" | "±" => Action::Replace,
        "<=" => Action::Read,
        "." | "+/." | "./+" => Action::Forget,
        _ => return None,
    })
}

pub fn opening(line: &str) -> Option<Opening<'_>> {
    let (symbol, after_symbol) = line.split_once(char::is_whitespace)?;
    let action = action_of(symbol);
    let (keyword, labels) =
        if action.is_some() { after_symbol.trim_start() } else { line }.split_once(' ')?;
    let mode = match keyword {
        "resource" => Mode::Managed,
        "data" => Mode::Data,
        "ephemeral" => Mode::Ephemeral,
        _ => return None,
    };
    let (type_name, rest) = unquote(labels)?;
    let (name, rest) = unquote(rest.trim_start())?;
    let address = format!("{}{type_name}.{name}", mode.prefix()).parse().ok()?;
    Some(Opening { action, create_before_destroy: symbol == "+/-", address, rest: rest.trim_start() })
}
