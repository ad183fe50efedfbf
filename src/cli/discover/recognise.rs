//! Picks out the files of a tree that Terraform wrote, by how they begin.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use memchr::memmem;

/// A CI log can run for a while before Terraform starts.
const OPENING_BYTES: u64 = 64 << 10;
const JSON_OPENING_BYTES: usize = 1 << 10;

/// Documents and scripts quote Terraform's output too, so files with other endings are not opened.
const ENDINGS: [&str; 13] =
    ["", "json", "jsonl", "ndjson", "txt", "log", "out", "plan", "tfplan", "tfstate", "bin", "binary", "zip"];

const PLAN_TEXT: &[&str] = &[
    ": Creating...",
    ": Modifying...",
    ": Destroying...",
    ".tf line ",
    "will perform the following actions",
    "Objects have changed outside of",
    "No changes. Your infrastructure",
    "No changes. Infrastructure is",
    ": Refreshing state...",
    "Planning failed.",
];
const LOG_TEXT: [&str; 4] = ["Terraform version: ", "OpenTofu version: ", "[DEBUG] provider", "\"@level\""];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Plan,
    /// Only Terraform can read it.
    SavedPlan,
    State,
    /// A log or the provider schemas.
    Other,
}

/// `None` for a file that is none of Terraform's. One that is named as a plan or a state is taken
/// for one whatever it holds, so that damage is reported and not passed over.
pub fn kind(path: &Path) -> Option<Kind> {
    let full = path.file_name()?.to_string_lossy().to_lowercase();
    let name = full.strip_suffix(".gz").unwrap_or(&full);
    let (stem, ending) = name.rsplit_once('.').unwrap_or((name, ""));
    if name.starts_with('.')
        || !ENDINGS.contains(&ending)
        || [".tf", ".tofu", ".tfvars"].iter().any(|end| stem.ends_with(end))
    {
        return None;
    }
    let by_name = match (stem.rsplit(['.', '-', '_']).next(), ending) {
        (_, "tfstate") => Some(Kind::State),
        (_, "tfplan") | (Some("tfplan"), "") => Some(Kind::SavedPlan),
        (Some("tfplan"), "json") => Some(Kind::Plan),
        (_, "json" | "txt") if stem == "plan" => Some(Kind::Plan),
        (_, "log") if name != full => Some(Kind::Other),
        _ => None,
    };
    let mut opening = Vec::new();
    let most = if matches!(ending, "json" | "tfstate") { JSON_OPENING_BYTES as u64 } else { OPENING_BYTES };
    opening.reserve(JSON_OPENING_BYTES);
    match File::open(path).and_then(|file| file.take(most).read_to_end(&mut opening)) {
        // A remote backend leaves an empty local state behind.
        Ok(0) if ending == "tfstate" => None,
        Ok(_) => by_content(opening).or(by_name),
        Err(_) => by_name,
    }
}

fn by_content(mut opening: Vec<u8>) -> Option<Kind> {
    if opening.starts_with(b"PK\x03\x04") {
        return memmem::find(&opening, b"tfplan").map(|_| Kind::SavedPlan);
    }
    // PowerShell redirects as UTF-16, which is ASCII once its zeros and its mark are gone.
    opening.retain(|byte| (1..0x80).contains(byte));
    let has = |text: &[u8], sign: &str| memmem::find(text, sign.as_bytes()).is_some();
    let json = opening[..opening.len().min(JSON_OPENING_BYTES)].trim_ascii_start();
    let has_key =
        |keys: &[&str]| json.starts_with(b"{") && keys.iter().any(|key| has(json, &format!("\"{key}\"")));
    if has_key(&["@level"]) {
        Some(if has(json, "terraform.ui") || has(json, "tofu.ui") { Kind::Plan } else { Kind::Other })
    } else if has_key(&["provider_schemas"]) {
        Some(Kind::Other)
    } else if has_key(&["planned_values", "resource_changes", "resource_drift", "applyable"]) {
        Some(Kind::Plan)
    } else if has_key(&["format_version"]) && has_key(&["terraform_version"]) {
        Some(if has_key(&["variables"]) && !has_key(&["values"]) { Kind::Plan } else { Kind::State })
    } else if has_key(&["lineage"]) && has_key(&["serial"]) && !has_key(&["backend"]) {
        Some(Kind::State)
    } else if json.starts_with(b"{") {
        None
    } else if PLAN_TEXT.iter().any(|sign| has(&opening, sign)) {
        Some(Kind::Plan)
    } else {
        LOG_TEXT.iter().any(|sign| has(&opening, sign)).then_some(Kind::Other)
    }
}
