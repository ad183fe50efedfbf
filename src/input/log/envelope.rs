//! The wrapping of one log line: its time, its level and who wrote it, as text or as JSON.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::fields::Fields;

const STAMP_LENGTH: usize = "2020/11/20 12:04:04".len();

/// A wall-clock time, not parsed until it is needed. Zones are ignored, because old core lines have none.
#[derive(Clone, Copy, Default)]
pub struct Stamp([u8; STAMP_LENGTH]);

impl Stamp {
    fn read(text: &str) -> Option<Self> {
        let bytes: [u8; STAMP_LENGTH] = text.as_bytes().get(..STAMP_LENGTH)?.try_into().ok()?;
        let shaped = bytes[0].is_ascii_digit()
            && matches!((bytes[4], bytes[7]), (b'-', b'-') | (b'/', b'/'))
            && (bytes[13], bytes[16]) == (b':', b':')
            && bytes[18].is_ascii_digit();
        shaped.then_some(Self(bytes))
    }

    fn time(mut self) -> Option<jiff::civil::DateTime> {
        (self.0[4], self.0[7], self.0[10]) = (b'-', b'-', b'T');
        std::str::from_utf8(&self.0).ok()?.parse().ok()
    }

    pub fn seconds_until(self, later: Stamp) -> u64 {
        let span = self.time().zip(later.time()).map(|(start, end)| end.duration_since(start).as_secs());
        span.and_then(|seconds| seconds.try_into().ok()).unwrap_or(0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Trace,
    Debug,
    Info,
    Warn,
    Error,
}

const LEVELS: [(&str, Level); 6] = [
    ("[DEBUG]", Level::Debug),
    ("[TRACE]", Level::Trace),
    ("[INFO]", Level::Info),
    ("[WARN]", Level::Warn),
    ("[ERROR]", Level::Error),
    ("[ERR]", Level::Error),
];

fn split_level(text: &str) -> Option<(Level, &str)> {
    LEVELS.iter().find_map(|(tag, level)| Some((*level, text.strip_prefix(tag)?.trim_ascii_start())))
}

/// What follows a leading time, with its fraction and zone.
fn split_stamp(text: &str) -> Option<(Stamp, &str)> {
    let stamp = Stamp::read(text)?;
    let rest = &text[STAMP_LENGTH..];
    let space = rest.bytes().take(18).position(|byte| byte == b' ')?;
    Some((stamp, &rest[space + 1..]))
}

pub struct Line<'l> {
    pub stamp: Stamp,
    pub level: Level,
    /// The plugin's file name, where a provider wrote the line.
    pub plugin: Option<&'l str>,
    pub text: &'l str,
}

impl<'l> Line<'l> {
    pub fn from_text(line: &'l str) -> Option<Self> {
        let (stamp, rest) = split_stamp(line)?;
        let (level, text) = split_level(rest)?;
        let Some(tagged) = plugin_tag(text) else { return Some(Self { stamp, level, plugin: None, text }) };
        // A blank line may lose the colon.
        let (plugin, text) = match memchr::memchr(b':', tagged.as_bytes()) {
            Some(colon) => (&tagged[..colon], &tagged[colon + 1..]),
            None => (tagged.trim_ascii_end(), ""),
        };
        Some(Self { stamp, level, plugin: Some(plugin), text: text.strip_prefix(' ').unwrap_or(text) })
    }
}

fn plugin_tag(text: &str) -> Option<&str> {
    let tagged = text.strip_prefix("provider.").or_else(|| text.strip_prefix("plugin."))?;
    tagged.starts_with("terraform-provider-").then_some(tagged)
}

/// Strips the time and level that Go's `log` package puts inside the envelope. `None` where there are none.
pub fn inner_message(text: &str) -> Option<&str> {
    let dated = split_stamp(text).map(|(_, rest)| rest);
    split_level(dated.unwrap_or(text)).map(|(_, rest)| rest).or(dated)
}

/// One record of `TF_LOG=json`.
#[derive(Default)]
pub struct Record<'l> {
    level: Option<&'l str>,
    message: Cow<'l, str>,
    module: Cow<'l, str>,
    timestamp: &'l str,
    pub fields: Fields<'l>,
}

impl<'l> Record<'l> {
    pub fn from_json(line: &'l str) -> Option<Self> {
        let record: Self = line.starts_with("{\"@").then(|| serde_json::from_str(line).ok()).flatten()?;
        // The records of `plan -json` look the same, and are terminal output.
        (!record.module.ends_with(".ui")).then_some(record)
    }

    pub fn line(&self) -> Option<Line<'_>> {
        let level = match self.level? {
            "trace" => Level::Trace,
            "debug" => Level::Debug,
            "info" => Level::Info,
            "warn" => Level::Warn,
            _ => Level::Error,
        };
        // A provider's own module name overwrites the plugin's, and leaves only its address.
        let plugin = plugin_tag(&self.module).or_else(|| self.fields.plain("tf_provider_addr"));
        Some(Line { stamp: Stamp::read(self.timestamp)?, level, plugin, text: &self.message })
    }
}

impl<'de> Deserialize<'de> for Record<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(RecordVisitor)
    }
}

#[derive(serde::Deserialize)]
struct Text<'l>(#[serde(borrow)] Cow<'l, str>);

struct RecordVisitor;

impl<'de> Visitor<'de> for RecordVisitor {
    type Value = Record<'de>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a log record")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Record<'de>, A::Error> {
        let mut record = Record::default();
        while let Some(name) = map.next_key::<&str>()? {
            match name {
                "@level" => record.level = Some(map.next_value()?),
                "@message" => record.message = map.next_value::<Text>()?.0,
                "@module" => record.module = map.next_value::<Text>()?.0,
                "@timestamp" => record.timestamp = map.next_value()?,
                _ => record.fields.push_json(name, map.next_value::<&RawValue>()?.get()),
            }
        }
        Ok(record)
    }
}
