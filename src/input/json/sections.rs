//! Parses the top-level sections of a large plan side by side.
//!
//! Where a section starts is only a guess, since a value may have a key of the same name. The guess
//! holds if the part before it, read from the top, ends exactly there. On any doubt or error the
//! caller reads the document in one pass, which also gives errors their true position.

use serde::de::value::MapAccessDeserializer;
use serde::de::{Deserialize, DeserializeSeed, Error as _, IgnoredAny, MapAccess};
use serde_json::Error;

use super::plan::PlanJson;
use crate::support::parallel::{cores, each};

pub const LARGE: usize = 1 << 20;

pub fn parse(text: &str) -> Option<PlanJson<'_>> {
    let members = text.trim().strip_prefix('{')?.strip_suffix('}').filter(|_| text.len() >= LARGE)?;
    let (first, rest) = split_before(members, r#","resource_changes":"#)?;
    let (changes, last) = split_before(rest, r#","prior_state":"#).unwrap_or((rest, ""));
    let (first, drift) = split_before(first, r#","resource_drift":"#).unwrap_or((first, ""));
    // The slowest comes first, so that the threads end at about the same time.
    let mut parts = each(&[changes, last, drift, first], cores(), |members| part(members)).into_iter();
    let changes = parts.next()??;
    parts.try_fold(changes, |joined, part| joined.joined(part?))
}

fn split_before<'j>(members: &'j str, marker: &str) -> Option<(&'j str, &'j str)> {
    let comma = memchr::memmem::find(members.as_bytes(), marker.as_bytes())?;
    Some((&members[..comma], &members[comma + 1..]))
}

fn part(members: &str) -> Option<PlanJson<'_>> {
    PlanJson::deserialize(MapAccessDeserializer::new(Members { rest: members, is_first: true })).ok()
}

/// `"name": value` pairs between commas, without the braces.
struct Members<'j> {
    rest: &'j str,
    is_first: bool,
}

impl<'j> Members<'j> {
    fn after<T: DeserializeSeed<'j>>(&mut self, separator: &str, seed: T) -> Result<T::Value, Error> {
        let text = self
            .rest
            .trim_ascii_start()
            .strip_prefix(separator)
            .ok_or_else(|| Error::custom("no separator"))?;
        let mut json = serde_json::Deserializer::from_str(text);
        let value = seed.deserialize(&mut json)?;
        self.rest = text.get(json.into_iter::<IgnoredAny>().byte_offset()..).unwrap_or_default();
        Ok(value)
    }
}

impl<'j> MapAccess<'j> for Members<'j> {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'j>>(&mut self, seed: K) -> Result<Option<K::Value>, Error> {
        if self.rest.is_empty() {
            return Ok(None);
        }
        let separator = if std::mem::take(&mut self.is_first) { "" } else { "," };
        self.after(separator, seed).map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'j>>(&mut self, seed: V) -> Result<V::Value, Error> {
        self.after(":", seed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plan(variable: &str, tail: &str) -> String {
        let pad = " ".repeat(LARGE);
        format!(
            r#"{{"planned_values":"{pad}","variables":{{"v":{{"value":{variable}}}}},"resource_changes":[],"prior_state":{{}}{tail}}}"#
        )
    }

    #[test]
    fn sections_are_split_only_at_the_top() {
        assert!(parse(&plan("1", r#","errored":true"#)).is_some_and(|json| json.is_plan()));
        assert!(parse(&plan(r#"{"a":1,"resource_changes":[]}"#, "")).is_none());
    }

    #[test]
    fn a_repeated_section_or_a_second_document_is_left_to_the_single_pass() {
        assert!(parse(&plan("1", r#","resource_changes":[]"#)).is_none());
        assert!(parse(&plan("1", "").repeat(2)).is_none());
    }
}
