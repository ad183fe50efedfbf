//! From the text of a pack to a `Pack` that has been checked.

use anyhow::{Context, anyhow, bail, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::format::{Fact, FactKind, Pack, ResourceType, When};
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
    for (index, quirk) in pack.quirks.iter().enumerate() {
        quirk.check().with_context(|| format!("quirk {}", index + 1))?;
    }
    for (index, import_id) in pack.import_ids.iter().enumerate() {
        import_id.check().with_context(|| format!("import id {}", index + 1))?;
    }
    pack.identity.iter().try_for_each(|rules| rules.check().context("identity"))?;
    for listing in &pack.listings {
        listing.check().with_context(|| format!("the listing of `{}`", listing.command))?;
    }
    pack.api.iter().try_for_each(|mapping| mapping.check().map_err(anyhow::Error::msg))
}

fn check_entry(pack: &Pack, type_name: &str, entry: &ResourceType) -> anyhow::Result<()> {
    let can_match = |prefix: &String| match type_name.split_once('*') {
        Some((head, _)) => head.starts_with(prefix) || prefix.starts_with(head),
        None => type_name.starts_with(prefix),
    };
    ensure!(pack.type_prefixes.iter().any(can_match), "the name starts with none of `type_prefixes`");
    let has_source = entry.source.as_ref().is_some_and(|source| !source.trim().is_empty());
    ensure!(entry.worth.is_none() || has_source, "`worth` needs a `source` that says where it comes from");
    ensure!(entry.loses.is_none() || has_source, "`loses` needs a `source` that says where it comes from");
    for (index, fact) in entry.facts.iter().enumerate() {
        check_fact(fact).with_context(|| format!("fact {}", index + 1))?;
    }
    Ok(())
}

fn check_fact(fact: &Fact) -> anyhow::Result<()> {
    ensure!(!fact.source.trim().is_empty(), "`source` is empty: name the file, page or run that shows it");
    ensure!(!fact.paths.is_empty(), "`paths` is empty");
    for path in &fact.paths {
        check_path(path, fact.kind.is_about_a_change())?;
    }
    let conditions = fact.only_if.keys().chain(fact.unless.keys());
    for path in conditions.chain(fact.set.as_ref().map(|cure| &cure.path)) {
        check_path(path, false)?;
    }
    check_conditions(fact)?;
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

fn check_path(path: &str, takes_wildcards: bool) -> anyhow::Result<()> {
    let is_step = |step: &str| {
        let plain = if takes_wildcards { step.replace('*', "_") } else { step.to_owned() };
        is_name(&plain) && !step.bytes().all(|byte| byte.is_ascii_digit())
    };
    ensure!(
        path.split('.').all(is_step),
        "the path {path:?} is not names joined by dots, without indexes, as in \"disk.size\""
    );
    Ok(())
}

/// A condition that no rule reads would silently widen its fact.
fn check_conditions(fact: &Fact) -> anyhow::Result<()> {
    let is_change = fact.kind.is_about_a_change();
    let is_inline = fact.kind == FactKind::InlineMembers;
    for (key, is_given, applies) in [
        ("when", fact.when.is_some(), is_change && fact.kind != FactKind::DestructiveRemoval),
        ("key", fact.key.is_some(), is_change),
        ("only_if", !fact.only_if.is_empty(), is_change),
        ("unless", !fact.unless.is_empty(), is_change || fact.kind == FactKind::FinalSnapshot),
        ("declared_by", fact.declared_by.is_some(), is_inline),
        ("set_by", !fact.set_by.is_empty(), fact.kind == FactKind::FilledBySibling),
    ] {
        ensure!(!is_given || applies, "`{key}` does not apply to a fact of this kind");
    }
    ensure!(fact.forever.is_empty() || fact.when() == When::Lowered, "`forever` needs `when = \"lowered\"`");
    ensure!(
        fact.parts.is_none_or(|parts| parts > 0 && fact.when() == When::MajorVersion),
        "`parts` must be 1 or more, and needs `when = \"major-version\"`"
    );
    ensure!(
        fact.set_by.keys().all(|path| fact.paths.contains(path)),
        "each key of `set_by` must be among `paths`"
    );
    let Some(declarer) = &fact.declared_by else {
        ensure!(!is_inline, "an inline-members needs `declared_by`, the type that declares one member");
        return Ok(());
    };
    ensure!(
        declarer.same.is_empty() == declarer.member.is_some(),
        "`declared_by` needs either `same` or `member`"
    );
    let own = declarer.same.values().chain(&declarer.member).chain(declarer.only_if.keys());
    own.chain([&declarer.parent]).try_for_each(|path| check_path(path, false))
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
