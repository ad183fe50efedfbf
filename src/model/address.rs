//! Resource instance addresses, and the quoting that Terraform uses for their keys.

use std::cmp::Ordering;
use std::fmt::{self, Write};
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Range;
use std::str::FromStr;
use std::sync::Arc;

use super::Name;

/// An instance key. `[0]` and `["0"]` are different instances.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Key {
    Index(u64),
    Name(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Mode {
    Managed,
    Data,
    Ephemeral,
}

/// One `module.NAME[KEY]` of an address.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ModuleStep {
    pub name: Name,
    pub key: Option<Key>,
}

/// Room for most addresses, so that their text is allocated once.
const USUAL_LENGTH: usize = 80;

struct Parts {
    /// Of everything but the spelling. Addresses are looked up far more often than they are made.
    hash: u64,
    module: Vec<ModuleStep>,
    mode: Mode,
    key: Option<Key>,
    text: String,
    /// Where `TYPE` and `NAME` stand in the text.
    type_name: Range<usize>,
    name: Range<usize>,
    /// [`Address::block`], where a module has a key. Otherwise the text starts with it.
    block: Option<Box<str>>,
}

/// The address of a resource instance. Cloning is cheap.
#[derive(Clone)]
pub struct Address(Arc<Parts>);

#[derive(Debug, thiserror::Error)]
#[error("not a resource address")]
pub struct BadAddress;

impl Mode {
    pub fn prefix(self) -> &'static str {
        match self {
            Mode::Managed => "",
            Mode::Data => "data.",
            Mode::Ephemeral => "ephemeral.",
        }
    }
}

impl Address {
    pub fn new(module: Vec<ModuleStep>, mode: Mode, type_name: &str, name: &str, key: Option<Key>) -> Self {
        let mut text = String::with_capacity(USUAL_LENGTH);
        push_modules(&mut text, &module);
        text.extend([mode.prefix(), type_name, ".", name]);
        let name_end = text.len();
        push_key(&mut text, key.as_ref());
        Self::spelled(text, name_end, module, mode, [type_name, name], key)
    }

    fn spelled(
        text: String,
        name_end: usize,
        mut module: Vec<ModuleStep>,
        mode: Mode,
        [type_name, name]: [&str; 2],
        key: Option<Key>,
    ) -> Self {
        module.shrink_to_fit();
        let hash = foldhash::fast::FixedState::default().hash_one((&module, mode, type_name, name, &key));
        let block = module.iter().any(|step| step.key.is_some()).then(|| {
            let mut block = String::with_capacity(name_end);
            module.iter().for_each(|step| block.extend(["module.", &step.name, "."]));
            block.extend([mode.prefix(), type_name, ".", name]);
            block.into()
        });
        let dot = name_end - name.len() - 1;
        let (type_name, name) = (dot - type_name.len()..dot, dot + 1..name_end);
        Self(Arc::new(Parts { hash, module, mode, key, text, type_name, name, block }))
    }

    /// Reads the address at the start of `text`, and returns what follows it.
    pub fn parse_prefix(text: &str) -> Option<(Self, &str)> {
        let (module, rest) = module_steps(text);
        let rest = if module.is_empty() { rest } else { rest.strip_prefix('.')? };
        let with_mode = |mode: Mode| {
            let (type_name, rest) = identifier(rest.strip_prefix(mode.prefix())?)?;
            let (name, rest) = identifier(rest.strip_prefix('.')?)?;
            Some((mode, type_name, name, rest))
        };
        let (mode, type_name, name, rest) =
            [Mode::Data, Mode::Ephemeral, Mode::Managed].into_iter().find_map(with_mode)?;
        let name_end = text.len() - rest.len();
        let (key, rest) = optional_key(rest);
        let text = text[..text.len() - rest.len()].to_owned();
        Some((Self::spelled(text, name_end, module, mode, [type_name, name], key), rest))
    }

    pub fn as_str(&self) -> &str {
        &self.0.text
    }

    pub fn module(&self) -> &[ModuleStep] {
        &self.0.module
    }

    /// How many module instances, from the root down, both lie in.
    pub fn shared_depth(&self, other: &Self) -> usize {
        self.module().iter().zip(other.module()).take_while(|(one, other)| one == other).count()
    }

    pub fn mode(&self) -> Mode {
        self.0.mode
    }

    pub fn is_managed(&self) -> bool {
        self.0.mode == Mode::Managed
    }

    pub fn type_name(&self) -> &str {
        &self.0.text[self.0.type_name.clone()]
    }

    /// The first word of the type, which is how Terraform picks a provider unless told otherwise.
    pub fn implied_provider(&self) -> &str {
        self.type_name().split('_').next().unwrap_or_default()
    }

    pub fn name(&self) -> &str {
        &self.0.text[self.0.name.clone()]
    }

    pub fn key(&self) -> Option<&Key> {
        self.0.key.as_ref()
    }

    pub fn with_key(&self, key: Option<Key>) -> Self {
        Self::new(self.0.module.clone(), self.mode(), self.type_name(), self.name(), key)
    }

    /// The name of the block within its module: `[data.]TYPE.NAME`.
    pub fn local_name(&self) -> &str {
        &self.0.text[self.0.type_name.start - self.mode().prefix().len()..self.0.name.end]
    }

    /// The address with no instance key at any level. It names a block of the configuration.
    pub fn block(&self) -> &str {
        self.0.block.as_deref().unwrap_or(&self.0.text[..self.0.name.end])
    }
}

/// `module.a["x"].module.b.` with its last dot, or nothing for the root module.
pub fn module_prefix(module: &[ModuleStep]) -> String {
    let mut text = String::new();
    push_modules(&mut text, module);
    text
}

fn push_modules(text: &mut String, module: &[ModuleStep]) {
    for step in module {
        text.extend(["module.", &step.name]);
        push_key(text, step.key.as_ref());
        text.push('.');
    }
}

fn push_key(text: &mut String, key: Option<&Key>) {
    if let Some(key) = key {
        // Writing to a String cannot fail.
        let _ = write!(text, "{key}");
    }
}

/// Reads the leading `module.NAME[KEY]` steps, up to but without the dot after the last.
pub fn module_steps(mut text: &str) -> (Vec<ModuleStep>, &str) {
    let mut steps = Vec::new();
    loop {
        let opening = if steps.is_empty() { "module." } else { ".module." };
        let Some((name, rest)) = text.strip_prefix(opening).and_then(identifier) else {
            return (steps, text);
        };
        let (key, rest) = optional_key(rest);
        steps.push(ModuleStep { name: name.into(), key });
        text = rest;
    }
}

pub fn is_identifier_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '-'
}

/// Splits off a leading name. It may start with a digit, as it could before Terraform 0.12.
pub fn identifier(text: &str) -> Option<(&str, &str)> {
    let end = text.find(|c| !is_identifier_char(c)).unwrap_or(text.len());
    (end > 0).then(|| text.split_at(end))
}

/// Splits off a leading `[0]` or `["key"]`.
pub fn bracketed_key(text: &str) -> Option<(Key, &str)> {
    let inner = text.strip_prefix('[')?;
    if let Some((name, rest)) = unquote(inner) {
        return Some((Key::Name(name), rest.strip_prefix(']')?));
    }
    let (digits, rest) = inner.split_at(inner.find(|c: char| !c.is_ascii_digit())?);
    Some((Key::Index(digits.parse().ok()?), rest.strip_prefix(']')?))
}

fn optional_key(text: &str) -> (Option<Key>, &str) {
    bracketed_key(text).map_or((None, text), |(key, rest)| (Some(key), rest))
}

/// Writes `text` as an HCL string literal.
pub fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '"' => quoted.push_str("\\\""),
            '\\' => quoted.push_str("\\\\"),
            '\n' => quoted.push_str("\\n"),
            '\r' => quoted.push_str("\\r"),
            '\t' => quoted.push_str("\\t"),
            '$' | '%' if chars.peek() == Some(&'{') => quoted.extend([c, c]),
            c if is_unprintable(c) => quoted.push_str(&format!("\\u{:04x}", u32::from(c))),
            c => quoted.push(c),
        }
    }
    quoted.push('"');
    quoted
}

/// Control characters, and the invisible ones that reorder or hide the text around them.
pub fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
}

/// Reads the string literal at the start of `text`, and returns what follows it.
pub fn unquote(text: &str) -> Option<(String, &str)> {
    let mut rest = text.strip_prefix('"')?;
    let mut plain = String::new();
    loop {
        let c = rest.chars().next()?;
        rest = &rest[c.len_utf8()..];
        match c {
            '"' => return Some((plain, rest)),
            '\\' => {
                let (c, after) = escape(rest)?;
                plain.push(c);
                rest = after;
            }
            '$' | '%' if rest.strip_prefix(c).is_some_and(|after| after.starts_with('{')) => {}
            c => plain.push(c),
        }
    }
}

/// The character that the text after a backslash stands for, and what follows it.
pub fn escape(text: &str) -> Option<(char, &str)> {
    let code = |digits: usize| {
        let c = char::from_u32(u32::from_str_radix(text.get(1..=digits)?, 16).ok()?)?;
        Some((c, &text[digits + 1..]))
    };
    let c = match text.bytes().next()? {
        b'u' => return code(4),
        b'U' => return code(8),
        b'x' => return code(2),
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        b'a' => '\x07',
        b'b' => '\x08',
        b'f' => '\x0c',
        b'v' => '\x0b',
        b'"' => '"',
        b'\\' => '\\',
        _ => return None,
    };
    Some((c, &text[1..]))
}

impl FromStr for Address {
    type Err = BadAddress;

    fn from_str(text: &str) -> Result<Self, BadAddress> {
        match Self::parse_prefix(text) {
            Some((address, "")) => Ok(address),
            _ => Err(BadAddress),
        }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Key::Index(index) => write!(f, "[{index}]"),
            Key::Name(name) => write!(f, "[{}]", quote(name)),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

// Versions escape keys differently, so identity goes by the parts and not by the spelling.
impl Ord for Address {
    fn cmp(&self, other: &Self) -> Ordering {
        self.identity().cmp(&other.identity())
    }
}

impl Address {
    fn identity(&self) -> (&[ModuleStep], Mode, &str, &str, Option<&Key>) {
        (self.module(), self.mode(), self.type_name(), self.name(), self.key())
    }
}

impl PartialOrd for Address {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Address {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
            || (self.0.hash == other.0.hash
                && (self.0.text == other.0.text || self.identity() == other.identity()))
    }
}

impl Eq for Address {}

impl Hash for Address {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_may_hold_dots_brackets_and_quotes() {
        let address: Address = r#"module.a["x.y"].data.t.n["a[0].\"b\""]"#.parse().unwrap();
        assert_eq!(address.key(), Some(&Key::Name("a[0].\"b\"".into())));
        assert_eq!(address.block(), "module.a.data.t.n");
        assert_eq!(address.mode(), Mode::Data);
    }

    #[test]
    fn a_number_is_not_its_string() {
        assert_ne!("t.n[0]".parse::<Address>().unwrap(), r#"t.n["0"]"#.parse().unwrap());
    }

    #[test]
    fn old_and_new_spellings_of_a_template_key_are_one_address() {
        assert_eq!(r#"t.n["${a}"]"#.parse::<Address>().unwrap(), r#"t.n["$${a}"]"#.parse().unwrap());
    }

    #[test]
    fn a_module_is_not_a_resource() {
        assert!("module.a".parse::<Address>().is_err());
    }
}
