//! Collects the credentials that pass by, so that they can be masked where nothing marks them.

use super::fields::Fields;
use crate::model::secret::{credentials_in, is_credential_name, is_placeholder};
use crate::model::traffic::Log;
use crate::model::{Map, Set};

/// Shorter secrets are masked only where they stand.
const SHORTEST: usize = 8;
/// A signature is new in every request, and must not crowd out the passwords.
const MOST_PER_NAME: usize = 2_000;
const BUDGET: usize = 4 << 20;

#[derive(Default)]
pub struct Secrets {
    values: Set<String>,
    counts: Map<String, usize>,
    size: usize,
    dropped: bool,
}

impl Secrets {
    pub fn scan(&mut self, text: &str) {
        for range in credentials_in(text) {
            let before = text[..range.start].trim_end_matches(|c: char| !c.is_ascii_alphabetic());
            let name = before.rsplit(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
            self.add(name, &text[range]);
        }
    }

    pub fn scan_fields(&mut self, fields: &Fields) {
        let is_own = |name: &str| name.starts_with('@') || name == "timestamp" || name.ends_with("_id");
        for (name, value) in fields.select(|name, value| value.len() >= SHORTEST && !is_own(name)) {
            if is_credential_name(name) {
                self.add(name, &value);
            } else {
                self.scan(&value);
            }
        }
    }

    /// Also adds the token in `Bearer TOKEN` or `NAME=TOKEN`, which other inputs hold by itself.
    fn add(&mut self, name: &str, value: &str) {
        let value = value.trim().trim_end_matches("\\r");
        if self.values.contains(value) {
            return;
        }
        let first = value.split("; ").next().unwrap_or(value).trim_end_matches('=');
        let token = first.rsplit([' ', '=']).next().unwrap_or(first);
        for secret in
            [value, token].into_iter().filter(|text| text.len() >= SHORTEST && !is_placeholder(text))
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
