//! Patterns over addresses, as `--address`, `--allow` and the settings take them.
//!
//! `*` stands for any text, and nothing else is special: `web[0]` is an index, not a character
//! class. As with `-target`, a pattern also covers the instances and modules below what it names.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::Deserialize;

use super::address::Address;

/// An address, a resource or a module. `*` stands for any text.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct AddressPattern(String);

#[derive(Debug, thiserror::Error)]
#[error("an address pattern cannot be empty")]
pub struct EmptyPattern;

impl AddressPattern {
    pub fn matches(&self, address: &Address) -> bool {
        self.matches_any(&spellings(address))
    }

    /// For many patterns and one address, whose [`spellings`] are made once.
    pub fn matches_any(&self, spellings: &[String]) -> bool {
        spellings.iter().any(|text| wildcard_match(&self.0, text))
    }
}

/// The address, its resource, and each module above it, with and without instance keys.
pub fn spellings(address: &Address) -> Vec<String> {
    let mut found = vec![address.to_string(), address.with_key(None).to_string(), address.block().into()];
    let mut keyed = String::new();
    let mut bare = String::new();
    for step in address.module() {
        let call = format!("{}module.{}", if bare.is_empty() { "" } else { "." }, step.name);
        bare += &call;
        keyed += &call;
        found.extend([bare.clone(), keyed.clone()]);
        keyed.extend(step.key.iter().map(ToString::to_string));
        found.push(keyed.clone());
    }
    found
}

/// Whether `pattern`, in which `*` stands for any text, matches all of `text`.
pub fn wildcard_match(pattern: &str, text: &str) -> bool {
    let Some((head, tail)) = pattern.split_once('*') else { return pattern == text };
    let (middle, last) = tail.rsplit_once('*').unwrap_or(("", tail));
    let inner = text.strip_prefix(head).and_then(|rest| rest.strip_suffix(last));
    inner.is_some_and(|inner| {
        middle.split('*').try_fold(inner, |rest, piece| Some(rest.split_once(piece)?.1)).is_some()
    })
}

impl FromStr for AddressPattern {
    type Err = EmptyPattern;

    fn from_str(text: &str) -> Result<Self, EmptyPattern> {
        let text = text.trim();
        if text.is_empty() { Err(EmptyPattern) } else { Ok(Self(text.into())) }
    }
}

impl TryFrom<String> for AddressPattern {
    type Error = EmptyPattern;

    fn try_from(text: String) -> Result<Self, EmptyPattern> {
        text.parse()
    }
}

impl fmt::Display for AddressPattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(pattern: &str, address: &str) -> bool {
        pattern.parse::<AddressPattern>().unwrap().matches(&address.parse().unwrap())
    }

    #[test]
    fn brackets_are_an_index() {
        assert!(matches("t.web[0]", "t.web[0]"));
        assert!(!matches("t.web[0]", "t.web0"));
        assert!(!matches("t.web[0]", "t.web[1]"));
    }

    #[test]
    fn a_pattern_covers_what_is_below_it_and_no_longer_name() {
        assert!(matches("t.web", r#"t.web["a"]"#));
        assert!(matches("module.a", r#"module.a["x"].module.b.t.n"#));
        assert!(!matches("module.a", "module.ab.t.n"));
        assert!(!matches("t.web", "module.a.t.web"));
    }

    #[test]
    fn a_star_stands_for_any_text() {
        assert!(matches("*.t.w*b[*]", "module.a.t.web[3]"));
        assert!(!matches("t.a*a", "t.a"));
    }
}
