//! Failures that a provider is known for.

use std::sync::LazyLock;

use anyhow::ensure;
use regex::{Captures, Regex};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Knowledge, Pack};
use crate::model::pattern::wildcard_match;
use crate::model::{Cause, Version};

/// The embedded packs that hold failures.
pub const EMBEDDED: &[&str] = &[
    include_str!("packs/failures/aws.toml"),
    include_str!("packs/failures/azurerm.toml"),
    include_str!("packs/failures/confluentcloud.toml"),
    include_str!("packs/failures/github.toml"),
    include_str!("packs/failures/google.toml"),
    include_str!("packs/failures/helm.toml"),
    include_str!("packs/failures/kubernetes.toml"),
    include_str!("packs/failures/opennebula.toml"),
    include_str!("packs/failures/openstack.toml"),
    include_str!("packs/failures/proxmox-bpg.toml"),
    include_str!("packs/failures/proxmox-telmate.toml"),
    include_str!("packs/failures/restapi.toml"),
    include_str!("packs/failures/vsphere.toml"),
];

/// The causes of a destruction that an error can show too.
const OTHER_CAUSES: [Cause; 4] =
    [Cause::ConfigChange, Cause::OutsideChange, Cause::OutsideDelete, Cause::ProviderUpgrade];

impl Knowledge {
    /// The failures that are true of any provider.
    pub fn shared_failures(&self) -> impl Iterator<Item = &Failure> {
        static PACKS: LazyLock<Vec<Pack>> = LazyLock::new(|| {
            let sharing = EMBEDDED.iter().filter(|text| text.contains("any_provider"));
            sharing.filter_map(|text| toml::from_str(text).ok()).collect()
        });
        let failures = self.user_packs.iter().chain(PACKS.iter()).flat_map(|pack| &pack.failures);
        failures.filter(|failure| failure.any_provider)
    }
}

/// What one failure of a run means for this provider. Of those that fit, the first is used.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Failure {
    /// The cause that it explains. An error of no general kind gets this cause if `contains` fits.
    pub cause: Cause,
    /// The resource types that it is about, or none for all. `*` stands for any text.
    #[serde(default)]
    pub types: Vec<String>,
    /// Texts that must all occur, in any case, in the error or the panic and its frames.
    #[serde(default)]
    pub contains: Vec<String>,
    /// A regular expression that must occur there too. With a `headline`, its groups `block`,
    /// `argument`, `state` and `plan` pick out a change that the provider refuses.
    pub pattern: Option<Pattern>,
    /// The wording is that of a library which other providers use too.
    #[serde(default)]
    pub any_provider: bool,
    /// The wording means that the provider was given no endpoint, so tfsleuth looks for the reason.
    #[serde(default)]
    pub no_endpoint: bool,
    /// What went wrong, in a few words. With one, the entry outranks the error's general wording.
    pub headline: Option<String>,
    /// An argument of the `provider` block that rules it out by being set.
    pub unless_set: Option<String>,
    /// The first provider version of which this is true.
    pub since: Option<String>,
    /// The first provider version of which this is no longer true.
    pub fixed_in: Option<String>,
    /// The reason, as a clause that starts in lower case and has no full stop.
    pub why: Option<String>,
    /// What the user should do, in the same form. It takes the place of the general advice.
    pub remedy: String,
    /// The argument of the `provider` block that the remedy changes.
    pub setting: Option<String>,
    /// Whether the remedy is a newer provider.
    #[serde(default)]
    pub upgrade: bool,
    /// The file, page or report that shows it.
    pub source: String,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct Pattern(Regex);

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Regex::new(&text).map(Self).map_err(|_| format!("{text:?} is not a regular expression"))
    }
}

impl Failure {
    /// A type or version that is not known rules nothing out.
    pub fn fits(&self, text: &str, type_name: Option<&str>, version: Option<Version>) -> bool {
        let is_about =
            |name| self.types.is_empty() || self.types.iter().any(|listed| wildcard_match(listed, name));
        type_name.is_none_or(is_about)
            && is_within(version, &self.since, &self.fixed_in)
            && self.contains.iter().all(|part| text.to_lowercase().contains(&part.to_lowercase()))
            && self.pattern.as_ref().is_none_or(|pattern| pattern.0.is_match(text))
    }

    /// Whether it tells an error by its text.
    pub fn has_wording(&self) -> bool {
        !self.contains.is_empty() || self.pattern.is_some()
    }

    pub fn captures<'t>(&self, text: &'t str) -> Option<Captures<'t>> {
        self.pattern.as_ref()?.0.captures(text)
    }

    pub(super) fn check(&self) -> anyhow::Result<()> {
        ensure!(
            (self.cause.is_run_fault() && self.cause != Cause::IncompletePlan)
                || OTHER_CAUSES.contains(&self.cause),
            "`{}` is not a failure of a provider",
            self.cause
        );
        let stands_alone = self.headline.is_some() || self.no_endpoint;
        ensure!(
            self.has_wording() || !(stands_alone || self.any_provider),
            "`headline`, `no_endpoint` and `any_provider` need `contains` or `pattern`"
        );
        ensure!(self.why.is_some() || !stands_alone, "`headline` and `no_endpoint` need a `why`");
        check_origin(&self.source, [&self.since, &self.fixed_in])
    }
}

/// A version that is not known is within any bounds.
pub(super) fn is_within(version: Option<Version>, since: &Option<String>, fixed_in: &Option<String>) -> bool {
    let bound = |text: &Option<String>| text.as_deref().and_then(Version::parse);
    version.is_none_or(|version| {
        bound(since).is_none_or(|since| version >= since) && bound(fixed_in).is_none_or(|it| version < it)
    })
}

pub(super) fn check_origin(source: &str, bounds: [&Option<String>; 2]) -> anyhow::Result<()> {
    ensure!(!source.trim().is_empty(), "`source` is empty: name the file, page or run that shows it");
    for bound in bounds.into_iter().flatten() {
        ensure!(Version::parse(bound).is_some(), "{bound:?} is not a version, such as \"1.2.3\"");
    }
    Ok(())
}
