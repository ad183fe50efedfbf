//! From the text of a pack to a `Pack` that has been checked.

use anyhow::{Context, anyhow, bail, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::format::{Fact, FactKind, Pack, ResourceType};
use crate::model::Version;

const FORMAT_VERSION: u32 = 1;

/// Read where a pack does not parse, so that a newer format is not reported by its unknown keys.
#[derive(Deserialize)]
struct Versioned {
    format_version: u32,
}

/// Parses and checks a pack. Every error is one line that starts with `name`.
pub(super) fn parse(name: &str, text: &str) -> anyhow::Result<Pack> {
    let text = text.trim_start_matches('\u{feff}');
    let parsed = from_toml::<Pack>(name, text);
    let format_version = match &parsed {
        Ok(pack) => pack.format_version,
        Err(_) => from_toml::<Versioned>(name, text)?.format_version,
    };
    ensure!(
        format_version == FORMAT_VERSION,
        "{name}: format_version is {format_version}, and this tfsleuth reads only {FORMAT_VERSION}"
    );
    let mut pack = parsed?;
    // Registries ignore case, and users copy `Telmate/proxmox` from their configuration.
    pack.sources.iter_mut().for_each(|source| source.make_ascii_lowercase());
    check(&pack).map_err(|error| anyhow!("{name}: {error:#}"))?;
    Ok(pack)
}

/// Reads a TOML file. An error is one line that starts with `name` and the line's number.
pub fn from_toml<T: DeserializeOwned>(name: &str, text: &str) -> anyhow::Result<T> {
    toml::from_str(text).map_err(|error| {
        let line = line_at(text, error.span().unwrap_or_default().start);
        anyhow!("{name}:{line}: {}", error.message().trim_end())
    })
}

/// The number of the line that holds this byte.
pub fn line_at(text: &str, offset: usize) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes().get(..offset).unwrap_or_default()).count() + 1
}

fn check(pack: &Pack) -> anyhow::Result<()> {
    ensure!(!pack.sources.is_empty(), "`sources` is empty: name the provider, as in \"bpg/proxmox\"");
    for source in &pack.sources {
        let parts: Vec<_> = source.split('/').collect();
        ensure!(
            parts.len() == 2 && parts.iter().all(|part| is_name(part)),
            "the source {source:?} is not NAMESPACE/NAME without a host, as in \"bpg/proxmox\""
        );
    }
    ensure!(
        !pack.type_prefixes.is_empty() && pack.type_prefixes.iter().all(|prefix| is_name(prefix)),
        "`type_prefixes` must say how the provider's type names begin, as in [\"proxmox_\"]"
    );
    for (type_name, entry) in &pack.resources {
        check_entry(pack, type_name, entry).with_context(|| format!("resources.{type_name:?}"))?;
    }
    for (index, failure) in pack.failures.iter().enumerate() {
        failure.check().with_context(|| format!("failure {}", index + 1))?;
    }
    pack.api.iter().try_for_each(|mapping| mapping.check().map_err(anyhow::Error::msg))
}

fn check_entry(pack: &Pack, type_name: &str, entry: &ResourceType) -> anyhow::Result<()> {
    let can_match = |prefix: &String| match type_name.split_once('*') {
        Some((head, _)) => head.starts_with(prefix) || prefix.starts_with(head),
        None => type_name.starts_with(prefix),
    };
    ensure!(pack.type_prefixes.iter().any(can_match), "the name starts with none of `type_prefixes`");
    ensure!(
        entry.worth.is_none() || entry.source.as_ref().is_some_and(|source| !source.trim().is_empty()),
        "`worth` needs a `source` that says where it comes from"
    );
    for (index, fact) in entry.facts.iter().enumerate() {
        check_fact(fact).with_context(|| format!("fact {}", index + 1))?;
    }
    Ok(())
}

fn check_fact(fact: &Fact) -> anyhow::Result<()> {
    ensure!(!fact.source.trim().is_empty(), "`source` is empty: name the file, page or run that shows it");
    ensure!(!fact.paths.is_empty(), "`paths` is empty");
    for path in fact.paths.iter().chain(fact.set.as_ref().map(|cure| &cure.path)) {
        let is_step = |step: &str| is_name(step) && !step.bytes().all(|byte| byte.is_ascii_digit());
        ensure!(
            path.split('.').all(is_step),
            "the path {path:?} is not names joined by dots, without indexes, as in \"disk.size\""
        );
    }
    match (version("since", &fact.since)?, version("fixed_in", &fact.fixed_in)?) {
        (Some(since), Some(fixed_in)) if since >= fixed_in => {
            bail!("`since` ({since}) is not before `fixed_in` ({fixed_in})")
        }
        (None, _) if fact.kind == FactKind::AddedDefault => {
            bail!("an added-default needs `since`, the version that added it")
        }
        _ => {}
    }
    if let Some(cure) = &fact.set {
        ensure!(
            serde_json::from_str::<serde::de::IgnoredAny>(&cure.value).is_ok(),
            "`set.value` is {:?}, which is not JSON: write 'true', '5' or '\"text\"'",
            cure.value
        );
    }
    Ok(())
}

fn version(key: &str, text: &Option<String>) -> anyhow::Result<Option<Version>> {
    let parse = |text: &str| {
        Version::parse(text).with_context(|| format!("`{key}` is {text:?}, not a version such as \"1.2.0\""))
    };
    text.as_deref().map(parse).transpose()
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-'))
}
