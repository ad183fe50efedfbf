//! Collects the credentials that pass by, so that they can be masked where nothing marks them.

use std::hash::{BuildHasher, Hash};

use super::fields::Fields;
use crate::credentials::{credentials_in, is_credential_name, is_no_secret};
use crate::model::traffic::Log;
use crate::model::{Map, Set};

/// Shorter secrets are masked only where they stand.
const SHORTEST: usize = 8;
/// A signature is new in every request, and must not crowd out the passwords.
const MOST_PER_NAME: usize = 2_000;
const MOST_SEARCHED: usize = 1_000;
const BUDGET: usize = 4 << 20;

#[derive(Default)]
pub struct Secrets {
    values: Set<String>,
    counts: Map<String, usize>,
    /// Hashes of the texts that were searched lately.
    searched: Set<u64>,
    size: usize,
    dropped: bool,
}

impl Secrets {
    pub fn scan(&mut self, text: &str) {
        if text.len() < SHORTEST || self.is_repeat(text) {
            return;
        }
        for range in credentials_in(text) {
            let before = text[..range.start].trim_end_matches(|c: char| !c.is_ascii_alphabetic());
            let name = before.rsplit(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
            self.add(name, &text[range]);
        }
    }

    pub fn scan_fields(&mut self, fields: &Fields) {
        // The SDK's own fields are most of a log, and only those of its HTTP logger hold a user's data.
        let is_own = |name: &str| match name.strip_prefix("tf_") {
            Some(rest) => !(rest.ends_with("_body") || rest.ends_with("_uri")),
            None => name.starts_with('@') || name == "timestamp" || name.ends_with("_id"),
        };
        for (name, value) in fields.select(|name, value| value.len() >= SHORTEST && !is_own(name)) {
            if self.is_repeat((name, &value)) {
                continue;
            }
            if is_credential_name(name) {
                self.add(name, &value);
            } else {
                self.scan(&value);
            }
        }
    }

    /// Headers and polls come again and again, and a hash costs far less than a search.
    fn is_repeat(&mut self, text: impl Hash) -> bool {
        if self.searched.len() == MOST_SEARCHED {
            self.searched.clear();
        }
        !self.searched.insert(self.values.hasher().hash_one(text))
    }

    /// Also adds the token in `Bearer TOKEN` or `NAME=TOKEN`, which other inputs hold by itself.
    fn add(&mut self, name: &str, value: &str) {
        let value = value.trim().trim_end_matches("\\r");
        if self.values.contains(value) {
            return;
        }
        let first = value.split("; ").next().unwrap_or(value).trim_end_matches('=');
        let token = first.rsplit([' ', '=']).next().unwrap_or(first);
        for secret in [value, token].into_iter().filter(|text| text.len() >= SHORTEST && !is_no_secret(text))
        {
            if self.size > BUDGET || self.counts.get(name).is_some_and(|count| *count >= MOST_PER_NAME) {
                self.dropped = true;
            } else if self.values.insert(secret.to_owned()) {
                self.size += secret.len() + name.len() + 64;
                *self.counts.entry(name.to_owned()).or_default() += 1;
            }
        }
    }

    pub fn finish(self, log: &mut Log) {
        log.secrets = self.values.into_iter().collect();
        log.secrets.sort();
        if self.dropped {
            log.notices.push(
                "the log holds too many credentials to remember: later ones are masked only next to their names".into(),
            );
        }
    }
}
