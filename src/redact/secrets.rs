//! The texts and paths that are known to be secret.

use super::encoded::decoded;
use super::matcher::MIN_LENGTH;
use crate::credentials::{credentials_in, is_credential_name, is_no_secret};
use crate::eval::Evaluator;
use crate::model::config::Configuration;
use crate::model::files::Span;
use crate::model::{Address, AttrPath, Map, Set, Value};
use std::ops::Range;

#[derive(Debug, Default)]
pub struct Secrets {
    /// Masked wherever they occur.
    pub(super) strings: Set<String>,
    /// Too short for that, and masked where a value is exactly one of them.
    pub(super) short: Set<String>,
    /// Paths that an input, a schema or a pack marks.
    pub(super) marked: Map<Address, Vec<AttrPath>>,
    pub(super) marked_in_type: Map<String, Vec<AttrPath>>,
    /// Constants that end up in a secret, however short they are, by the digest of their file.
    pub(super) literals: Map<u64, Vec<Range<usize>>>,
}

impl Secrets {
    /// Adds the credentials of the data files that expressions have read.
    pub fn add_evaluated(&mut self, evaluator: &Evaluator) {
        for credential in evaluator.credentials() {
            self.add(&credential.text);
            credential.span.iter().for_each(|span| self.add_literal(evaluator.config, span));
        }
    }

    pub(super) fn add_literal(&mut self, config: &Configuration, span: &Span) {
        self.literals.entry(config.files[span.file].digest()).or_default().push(span.range.clone());
    }

    /// Whether `path` is, or lies in, something marked. Indexes are passed over, because an
    /// element's index differs between the views.
    pub(super) fn marks(&self, address: &Address, path: &AttrPath) -> bool {
        let marks = self.marked.get(address).into_iter().chain(self.marked_in_type.get(address.type_name()));
        marks.flatten().any(|mark| lies_in(path, mark))
    }

    pub(super) fn mark(&mut self, address: &Address, path: AttrPath) {
        self.marked.entry(address.clone()).or_default().push(path);
    }

    pub(super) fn add(&mut self, secret: &str) {
        let secret = secret.trim();
        if (4..MIN_LENGTH).contains(&secret.len()) && !is_no_secret(secret) {
            self.short.insert(secret.into());
        }
        if secret.len() < MIN_LENGTH || is_no_secret(secret) || !self.strings.insert(secret.into()) {
            return;
        }
        // The random-looking parts of a token, a document or a key are secrets by themselves.
        let parts = secret.split(|c: char| c.is_whitespace() || "=:,;\"'{}[]@!|&?".contains(c));
        let random = |part: &&str| part.len() >= 12 && part.contains(|c: char| c.is_ascii_digit());
        self.strings.extend(parts.filter(random).map(str::to_owned));
        self.add_inside(secret);
    }

    pub(super) fn add_inside(&mut self, text: &str) {
        for range in credentials_in(text) {
            let value = &text[range];
            if !value.starts_with("${") {
                self.add(value);
            }
        }
    }

    pub(super) fn add_all(&mut self, value: &Value) {
        value.for_each_leaf(&mut |_, leaf| leaf.scalar_text().into_iter().for_each(|text| self.add(text)));
    }

    /// Adds what stands under a credential's name, or is spelled out inside a string.
    pub(super) fn add_by_name(&mut self, value: &Value) {
        if let Some(text) = value.as_str() {
            self.add_inside(text);
            decoded(text).inspect(|plain| self.add_inside(plain));
        }
        for (at, element) in value.elements().iter().enumerate() {
            if follows_credential_flag(value.elements(), at) {
                self.add_all(element)
            } else {
                self.add_by_name(element)
            }
        }
        for (name, member) in value.members() {
            if is_credential_name(name) || is_named_credential(value, name) {
                self.add_all(member);
                member.for_each_leaf(&mut |_, leaf| {
                    leaf.as_str().and_then(decoded).iter().for_each(|plain| self.add(plain))
                });
            } else {
                self.add_by_name(member);
            }
        }
    }
}

/// Whether `member` is the value of a pair such as `{"name": "DB_PASSWORD", "value": "..."}`, or
/// the data of a manifest of `kind: Secret`.
pub fn is_named_credential(object: &Value, member: &str) -> bool {
    let text = |name: &str| object.member(name)?.as_str();
    match member {
        "value" | "Value" => {
            ["name", "Name", "key", "Key"].into_iter().filter_map(text).any(is_credential_name)
        }
        "data" | "stringData" => text("kind") == Some("Secret"),
        _ => false,
    }
}

/// Whether this element of a command line comes after a flag such as `--password`.
pub fn follows_credential_flag(words: &[Value], at: usize) -> bool {
    let is_flag = |word: &str| word.starts_with('-');
    let flag =
        words[..at].last().and_then(Value::as_str).filter(|word| is_flag(word) && !word.contains(['=', ' ']));
    flag.is_some_and(is_credential_name) && words[at].as_str().is_some_and(|word| !is_flag(word))
}

pub fn lies_in(path: &AttrPath, mark: &AttrPath) -> bool {
    let mut names = path.names();
    mark.names().all(|name| names.next() == Some(name))
}
