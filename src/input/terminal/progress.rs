//! Single lines that report on a resource or a provider: `ADDRESS: Creating...`, `- Installed NAME v1.2.3`.

use super::{header, legacy};
use crate::model::state::provider_source;
use crate::model::transcript::{Operation, Progress};
use crate::model::{Address, Version};

/// For each operation: how it starts, how it goes on, and how it ends.
const WORDS: [(Operation, &[&str], &str, &[&str]); 6] = [
    (Operation::Refresh, &["Refreshing state"], "Still refreshing", &["Refresh complete"]),
    (Operation::Read, &["Reading...", "Refreshing..."], "Still reading", &["Read complete"]),
    (
        Operation::Import,
        &["Importing", "Preparing import"],
        "Still importing",
        &["Import prepared", "Import complete"],
    ),
    (Operation::Create, &["Creating..."], "Still creating", &["Creation complete"]),
    (Operation::Update, &["Modifying..."], "Still modifying", &["Modifications complete"]),
    (Operation::Delete, &["Destroying..."], "Still destroying", &["Destruction complete"]),
];

pub struct ProgressLine {
    pub address: Address,
    pub operation: Operation,
    pub progress: Progress,
    pub id: Option<String>,
    /// It is from `terraform import`, and not from an `import` block.
    pub is_import_command: bool,
}

pub fn parse(line: &str) -> Option<ProgressLine> {
    if !line.contains(": ") {
        return None;
    }
    let (address, rest) = legacy::address(line)?;
    let words = header::deposed(rest).1.strip_prefix(": ")?;
    let opens = |openings: &[&str]| openings.iter().any(|opening| words.starts_with(opening));
    let (operation, progress) = WORDS.iter().find_map(|(operation, starts, goes_on, ends)| {
        let running = words.starts_with(goes_on).then(|| Progress::Running { seconds: elapsed(words) });
        let progress = opens(starts)
            .then_some(Progress::Started)
            .or(running)
            .or(opens(ends).then_some(Progress::Finished));
        Some((*operation, progress?))
    })?;
    // Before 0.14 a data source is "refreshed" too.
    let operation =
        if operation == Operation::Refresh && !address.is_managed() { Operation::Read } else { operation };
    let imported = words.strip_prefix("Importing from ID \"").and_then(|rest| rest.strip_suffix("\"..."));
    let id = imported.or_else(|| bracketed_id(words, progress)).map(str::to_owned);
    Some(ProgressLine { address, operation, progress, id, is_import_command: imported.is_some() })
}

fn bracketed_id(words: &str, progress: Progress) -> Option<&str> {
    let between = |opening, closing| words.split_once(opening)?.1.strip_suffix(closing);
    let id = between("[id=", ']').or_else(|| between("(ID: ", ')'))?;
    match progress {
        Progress::Running { .. } => Some(id.rsplit_once(", ")?.0),
        _ => Some(id),
    }
}

/// The seconds of `[1h2m10s elapsed]`.
fn elapsed(words: &str) -> u64 {
    let duration =
        words.rsplit_once(" elapsed").and_then(|(before, _)| before.rsplit([' ', '[', '(']).next());
    let parts = duration.unwrap_or_default().split_inclusive(['h', 'm', 's']);
    let seconds = parts.filter_map(|part| {
        let mut units = [('h', 3600), ('m', 60), ('s', 1)].into_iter();
        units
            .find_map(|(unit, size)| Some(part.strip_suffix(unit)?.parse::<u64>().ok()?.saturating_mul(size)))
    });
    seconds.fold(0, u64::saturating_add)
}

/// The provider and version that a line of `init` or `version` names.
pub fn provider_version(line: &str) -> Option<(String, Version)> {
    if let Some(rest) = line.strip_prefix("- Downloading plugin for provider \"") {
        let (name, rest) = rest.split_once('"')?;
        let version = rest.rsplit(' ').next()?.trim_end_matches('.').trim_matches(['(', ')']);
        return Some((name.to_owned(), Version::parse(version)?));
    }
    let openings = [
        "- Installed ",
        "- Installing ",
        "- Using previously-installed ",
        "- Using ",
        "+ provider ",
        "+ provider.",
    ];
    let mut words = openings.iter().find_map(|opening| line.strip_prefix(opening))?.split(' ');
    let source = provider_source(words.next()?);
    Some((source, Version::parse(words.next()?.strip_prefix('v')?.trim_end_matches('.'))?))
}

/// The name and version in `terraform-provider-NAME_v1.2.3_x5`.
pub fn plugin_version(plugin: &str) -> Option<(String, Version)> {
    let (name, version) = plugin.strip_prefix("terraform-provider-")?.split_once("_v")?;
    Some((name.to_owned(), Version::parse(version.trim_end_matches(".exe"))?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_running_operation_gives_its_time_and_id() {
        for line in [
            r#"a_b.c["x: y"]: Still destroying... [id=i-1, 1h02m10s elapsed]"#,
            "a_b.c.0: Still destroying... (ID: i-1, 1h2m10s elapsed)",
            "a_b.c (deposed object 4ec328b8): Still destroying... [id=i-1, 62m10s elapsed]",
        ] {
            let parsed = parse(line).unwrap();
            assert_eq!(
                (parsed.progress, parsed.id.as_deref()),
                (Progress::Running { seconds: 3730 }, Some("i-1"))
            );
        }
    }

    #[test]
    fn every_era_of_init_names_its_providers() {
        for (line, name) in [
            ("- Installed bpg/proxmox v1.2.3 (self-signed, key ID F0582AD6AE97C188)", "bpg/proxmox"),
            ("- Using previously-installed hashicorp/aws v1.2.3", "hashicorp/aws"),
            ("+ provider registry.terraform.io/hashicorp/aws v1.2.3", "hashicorp/aws"),
            (r#"- Downloading plugin for provider "aws" (hashicorp/aws) 1.2.3..."#, "aws"),
            (r#"- Downloading plugin for provider "aws" (1.2.3)..."#, "aws"),
        ] {
            assert_eq!(provider_version(line), Some((name.to_owned(), Version(1, 2, 3))));
        }
    }
}
