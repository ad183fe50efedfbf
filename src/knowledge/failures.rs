//! Failures that a provider is known for.

use anyhow::ensure;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::model::pattern::wildcard_match;
use crate::model::{Cause, Version};

/// The embedded packs that hold failures.
pub const EMBEDDED: &[&str] = &[
    include_str!("packs/failures/aws.toml"),
    include_str!("packs/failures/confluentcloud.toml"),
    include_str!("packs/failures/opennebula.toml"),
    include_str!("packs/failures/openstack.toml"),
    include_str!("packs/failures/proxmox-bpg.toml"),
    include_str!("packs/failures/proxmox-telmate.toml"),
    include_str!("packs/failures/restapi.toml"),
];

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

impl Failure {
    /// `text` is in lower case. A type or version that is not known rules nothing out.
    pub fn fits(&self, text: &str, type_name: Option<&str>, version: Option<Version>) -> bool {
        let is_about =
            |name| self.types.is_empty() || self.types.iter().any(|listed| wildcard_match(listed, name));
        let bound = |text: &Option<String>| text.as_deref().and_then(Version::parse);
        let in_range = |version| {
            bound(&self.since).is_none_or(|since| version >= since)
                && bound(&self.fixed_in).is_none_or(|fixed| version < fixed)
        };
        type_name.is_none_or(is_about)
            && version.is_none_or(in_range)
            && self.contains.iter().all(|part| text.contains(&part.to_lowercase()))
    }

    pub(super) fn check(&self) -> anyhow::Result<()> {
        ensure!(
            self.cause.is_run_fault() && self.cause != Cause::IncompletePlan,
            "`{}` is not a failure of a provider",
            self.cause
        );
        ensure!(
            !self.source.trim().is_empty(),
            "`source` is empty: name the file, page or run that shows it"
        );
        for bound in [&self.since, &self.fixed_in].into_iter().flatten() {
            ensure!(Version::parse(bound).is_some(), "{bound:?} is not a version, such as \"1.2.3\"");
        }
        Ok(())
    }
}
