//! The pieces of one line inside a resource, and the tree that the lines add up to.

use crate::model::Value;
use crate::model::address::unquote;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mark {
    #[default]
    Keep,
    Add,
    Remove,
    Update,
}

#[derive(Debug, Default)]
pub enum Name {
    /// Of a list.
    #[default]
    Element,
    Attribute(String),
    Block {
        name: String,
        label: Option<String>,
    },
}

/// An attribute, block or element with its values: one, or two with `->` between them.
#[derive(Debug, Default)]
pub struct Node {
    pub mark: Mark,
    pub name: Name,
    pub terms: Vec<Term>,
    pub forces_replacement: bool,
}

#[derive(Debug)]
pub enum Term {
    Plain(Value),
    Sensitive,
    Nested(Bracket, Vec<Item>),
    Heredoc { before: String, after: String },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bracket {
    Brace,
    Square,
    /// `jsonencode(`
    Json,
}

#[derive(Debug)]
pub enum Item {
    Node(Node),
    /// `# (3 unchanged elements hidden)`, or attributes.
    Hidden(usize),
    HiddenBlocks,
    /// The comment that stands for the whole content of a sensitive block.
    SensitiveContent,
}

pub enum Token {
    Term(Term),
    Open(Bracket),
    /// With its delimiter.
    Heredoc(String),
}

const CONVERSIONS: [&str; 6] = ["tolist(", "toset(", "tomap(", "tostring(", "tonumber(", "tobool("];

pub fn mark(line: &str) -> (Mark, &str) {
    let Some((symbol, rest)) = line.split_once(char::is_whitespace) else { return (Mark::Keep, line) };
    let mark = match symbol {
        "+" => Mark::Add,
        "-" => Mark::Remove,
        // Tools that post a plan as a Markdown diff write `!` for `~`.
        "~" | "!" | "-/+" | "+/-" => Mark::Update,
        _ => return (Mark::Keep, line),
    };
    (mark, rest.trim_start())
}

/// Reads `name =`, `"key" =`, `block` or `block "label"`, and returns what follows it.
pub fn name(line: &str) -> Option<(Name, &str)> {
    let (name, rest) = match quoted(line) {
        Some(found) => found,
        None => line.split_once(char::is_whitespace).map(|(name, rest)| (name.to_owned(), rest))?,
    };
    let rest = rest.trim_start();
    if let Some(value) = rest.strip_prefix('=').filter(|value| !value.starts_with(['>', '='])) {
        return Some((Name::Attribute(name), value));
    }
    let (label, rest) = quoted(rest).map_or((None, rest), |(label, rest)| (Some(label), rest.trim_start()));
    let is_block =
        name.starts_with(char::is_alphabetic) && (rest.starts_with('{') || rest.starts_with("(known after"));
    is_block.then_some((Name::Block { name, label }, rest))
}

/// Reads a string as Go's `%q` writes it, which unlike HCL leaves `$${` as it is.
pub fn quoted(text: &str) -> Option<(String, &str)> {
    let inner = text.strip_prefix('"')?;
    let mut is_escaped = false;
    let end = inner.bytes().position(|byte| {
        let is_end = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        is_end
    })?;
    let (raw, rest) = (&inner[..end], &inner[end + 1..]);
    let unescaped = raw.contains('\\').then(|| Some(unquote(&text[..end + 2].replace('{', "\\x7b"))?.0));
    Some((unescaped.flatten().unwrap_or_else(|| raw.to_owned()), rest))
}

/// Reads the value, or the opening of one, that `text` starts with.
pub fn token(text: &str) -> Option<(Token, &str)> {
    let text = CONVERSIONS.iter().find_map(|call| text.strip_prefix(call)).unwrap_or(text);
    let plain = |value, rest| Some((Token::Term(Term::Plain(value)), rest));
    if let Some((string, rest)) = quoted(text) {
        return plain(Value::String(string), rest);
    }
    for (opening, bracket) in [("{", Bracket::Brace), ("[", Bracket::Square), ("jsonencode(", Bracket::Json)]
    {
        // Someone may have put `[redacted]` in a value's place.
        if let Some(rest) = text.strip_prefix(opening).filter(|rest| !rest.starts_with(char::is_alphabetic)) {
            return Some((Token::Open(bracket), rest));
        }
    }
    if let Some(rest) = ["<<-EOT", "<<~EOT", "<<EOT"].iter().find_map(|opening| text.strip_prefix(opening)) {
        // An output that holds the line `EOT` gets a longer delimiter.
        let after = rest.trim_start_matches('_');
        return Some((Token::Heredoc(["EOT", &rest[..rest.len() - after.len()]].concat()), after));
    }
    if let Some((words, rest)) = text.strip_prefix(['(', '<']).and_then(|rest| rest.split_once([')', '>'])) {
        return match words {
            "known after apply" | "computed" => plain(Value::Unknown, rest),
            _ if words.contains("sensitive") => Some((Token::Term(Term::Sensitive), rest)),
            _ => plain(Value::Withheld, rest),
        };
    }
    let (word, rest) = text.split_at(text.find([' ', ',', ')']).unwrap_or(text.len()));
    match word {
        "null" => plain(Value::Null, rest),
        "true" | "false" => plain(Value::Bool(word == "true"), rest),
        _ if word.ends_with(|c: char| c.is_ascii_digit()) && word.parse::<f64>().is_ok() => {
            plain(Value::Number(word.to_owned()), rest)
        }
        _ => None,
    }
}

/// Reads a comment that has a line to itself.
pub fn comment(text: &str) -> Option<Item> {
    if text.contains("in this block is (or was) sensitive") {
        return Some(Item::SensitiveContent);
    }
    let (count, what) = text.trim_start().strip_prefix('(')?.split_once(" unchanged ")?;
    Some(if what.starts_with("block") { Item::HiddenBlocks } else { Item::Hidden(count.parse().ok()?) })
}
