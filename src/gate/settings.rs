//! The format of `tfsleuth.toml`.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use jiff::civil::Date;
use schemars::JsonSchema;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use toml::Spanned;

use crate::knowledge::{from_toml, line_at};
use crate::model::ignore::IgnoredDrift;
use crate::model::pattern::{AddressPattern, wildcard_match};
use crate::model::unmanaged::IgnoredObjects;
use crate::model::{Address, Cause, Finding, Severity};

/// The settings of tfsleuth, as `tfsleuth.toml` holds them.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The least severity that fails `check`. `--fail-on` outranks it.
    pub fail_on: Option<FailOn>,
    /// `check` fails where more objects than this are replaced or deleted, approved or not.
    pub max_destroyed: Option<usize>,
    /// Provider packs of your own, relative to this file.
    pub packs: Vec<PathBuf>,
    /// Reports show no value and no source line, as with `--no-values`.
    pub no_values: bool,
    pub protected: Protected,
    /// Severities in place of the built-in ones. The last rule that matches a finding wins.
    #[serde(rename = "severity")]
    #[schemars(with = "Vec<SeverityRule>")]
    severities: Vec<Spanned<SeverityRule>>,
    pub ignore_drift: Vec<IgnoredDrift>,
    pub ignore_unmanaged: Vec<IgnoredObjects>,
    /// Standing approvals.
    #[serde(rename = "waiver")]
    #[schemars(with = "Vec<Waiver>")]
    waivers: Vec<Spanned<Waiver>>,
}

/// The least severity that fails the gate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum FailOn {
    /// Accidents, and changes that nobody has approved
    #[default]
    Error,
    /// Every destruction
    Warning,
}

/// What `check` never lets a plan destroy. No waiver, severity or `--allow` outranks it.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Protected {
    pub addresses: Vec<AddressPattern>,
    /// Resource types. `*` stands for any text.
    pub types: Vec<String>,
}

/// A severity for the findings of a cause, of a type, or of both at once.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SeverityRule {
    cause: Option<Cause>,
    /// A resource type. `*` stands for any text.
    #[serde(rename = "type")]
    type_name: Option<String>,
    level: Severity,
}

/// Approves findings, and the chains that follow from them.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Waiver {
    pub address: AddressPattern,
    /// Only findings of this cause.
    pub cause: Option<Cause>,
    /// Only in workspaces of this name, where a run has several. `*` stands for any text.
    pub workspace: Option<String>,
    /// Why this is acceptable. Reports show it.
    pub reason: String,
    /// The last day on which it holds, in UTC: `2030-01-31`.
    #[serde(default, deserialize_with = "date")]
    #[schemars(with = "Option<String>")]
    pub expires: Option<Date>,
    #[serde(skip)]
    pub line: usize,
}

/// TOML's own date, or one in quotes.
fn date<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Date>, D::Error> {
    let text = match toml::Value::deserialize(deserializer)? {
        toml::Value::String(text) => text,
        other => other.to_string(),
    };
    let date = Date::strptime("%Y-%m-%d", &text).ok().filter(|date| date.to_string() == text);
    date.map(Some).ok_or_else(|| D::Error::custom(format!("`{text}` is not a date such as 2030-01-31")))
}

impl Settings {
    /// Every error is one line that starts with `name` and the line's number.
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}');
        let mut settings: Self = from_toml(name, text)?;
        for rule in &settings.severities {
            let line = line_at(text, rule.span().start);
            rule.get_ref().check().map_err(|fault| anyhow!("{name}:{line}: {fault}"))?;
        }
        for waiver in &mut settings.waivers {
            let line = line_at(text, waiver.span().start);
            waiver.get_mut().line = line;
            waiver.get_ref().check().map_err(|fault| anyhow!("{name}:{line}: {fault}"))?;
        }
        Ok(settings)
    }

    pub fn waivers(&self) -> impl Iterator<Item = &Waiver> {
        self.waivers.iter().map(Spanned::get_ref)
    }

    /// Gives each finding the severity that the settings ask for.
    pub fn grade(&self, findings: &mut [Finding]) {
        for finding in findings {
            let mut rules = self.severities.iter().map(Spanned::get_ref);
            if let Some(rule) = rules.rfind(|rule| rule.matches(finding)) {
                finding.severity = rule.level;
            }
        }
    }
}

const NEVER_PASSES: &str = "an incomplete plan always fails; `--allow-partial` accepts one made with -target";

impl SeverityRule {
    fn check(&self) -> Result<(), &'static str> {
        match (self.cause, &self.type_name) {
            (None, None) => Err("a severity rule needs a `cause`, a `type` or both"),
            (Some(Cause::IncompletePlan), _) => Err(NEVER_PASSES),
            _ => Ok(()),
        }
    }

    /// A rule for a type alone says what destroying one costs, and nothing of a run that failed.
    fn matches(&self, finding: &Finding) -> bool {
        let type_name = finding.address.as_ref().map(Address::type_name);
        let harms = finding.destroys() || finding.cause == Cause::DestructiveUpdate;
        self.cause.map_or(
            harms && !finding.cause.is_run_fault() && finding.cause != Cause::DuplicateOwner,
            |cause| cause == finding.cause,
        ) && (self.type_name.as_ref())
            .is_none_or(|pattern| type_name.is_some_and(|name| wildcard_match(pattern, name)))
    }
}

impl Waiver {
    fn check(&self) -> Result<(), &'static str> {
        if self.cause == Some(Cause::IncompletePlan) {
            Err(NEVER_PASSES)
        } else if self.reason.trim().is_empty() {
            Err("a waiver needs a `reason` that says why this is acceptable")
        } else {
            Ok(())
        }
    }
}

impl Protected {
    pub fn covers(&self, address: &Address) -> bool {
        self.types.iter().any(|pattern| wildcard_match(pattern, address.type_name()))
            || self.addresses.iter().any(|pattern| pattern.matches(address))
    }
}

impl From<FailOn> for Severity {
    fn from(level: FailOn) -> Self {
        match level {
            FailOn::Error => Severity::Error,
            FailOn::Warning => Severity::Warning,
        }
    }
}
