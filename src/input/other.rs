//! Text that is neither a log nor terminal output: an API reply, a source file, or nothing known.

use anyhow::{anyhow, bail, ensure};

use super::reply;
use crate::model::files::FileId;
use crate::model::{Document, InputId, Value};

const TOP_LEVEL_BLOCKS: [&str; 12] = [
    "resource",
    "data",
    "module",
    "variable",
    "output",
    "locals",
    "provider",
    "terraform",
    "moved",
    "removed",
    "import",
    "check",
];

/// One file shows too little: what its neighbours declare would seem to have been removed.
const GIVE_THE_FOLDER: &str = "it is one file of a configuration; give the folder that holds it";

/// Reads `text` as a variable file or an API reply. `is_last_try` says that no other reader found anything in it.
pub fn read(input: InputId, text: &str, is_last_try: bool) -> anyhow::Result<Option<Document>> {
    if let Ok(body) = super::hcl::body(text, FileId::default()) {
        ensure!(body.blocks.is_empty(), GIVE_THE_FOLDER);
        if !body.arguments.is_empty() {
            return Ok(Some(Document::Variables(input, text.into())));
        }
    }
    let text = without_command(text.trim_start());
    let is_likely = text.starts_with("HTTP/") || text.starts_with('<') && !text.starts_with("<details");
    if !is_likely && !is_last_try {
        return Ok(None);
    }
    Ok(reply::read(input, text)?.map(Document::Reply))
}

/// Reads valid JSON that Terraform did not write.
pub fn read_json(input: InputId, text: &str) -> anyhow::Result<Document> {
    if is_json_configuration(text) {
        bail!(GIVE_THE_FOLDER);
    }
    let reply = reply::read(input, text)?.map(Document::Reply);
    reply.ok_or_else(|| anyhow!("it is JSON, but no plan, state, provider schema or API reply"))
}

pub fn unrecognised(text: &str) -> anyhow::Error {
    if text.contains('\0') {
        anyhow!("it is binary data, and no saved plan or gzip file")
    } else if text.contains("forces replacement") || text.contains("(forces new resource)") {
        anyhow!(
            "it is a part of a plan that names no resource; include the `# ADDRESS must be replaced` line"
        )
    } else if ["\"resource_changes\":", "\"terraform_version\":", "\"after_unknown\":"]
        .iter()
        .any(|key| text.contains(key))
    {
        anyhow!(
            "it holds a part of Terraform's JSON, but is truncated at its start or has other text before it"
        )
    } else if text.starts_with("version https://git-lfs.") {
        anyhow!("it is a Git LFS pointer; run `git lfs pull` to get the file itself")
    } else {
        anyhow!(
            "it is not recognised as a plan, state, log, API reply or Terraform's output; \
             for a plan, give the output of `terraform show -json PLANFILE`"
        )
    }
}

/// A pasted reply often comes with the command that fetched it.
fn without_command(text: &str) -> &str {
    match text.split_once('\n') {
        Some((first, rest))
            if !first.starts_with(['<', '{']) && (first.contains("$ ") || first.contains("# ")) =>
        {
            rest.trim_start()
        }
        _ => text,
    }
}

/// `resource` is also a common key of API replies, so its value must have the shape of blocks.
fn is_json_configuration(text: &str) -> bool {
    if !text.contains("\"resource\"") {
        return false;
    }
    let Ok(document) = Value::from_json(text) else { return false };
    let is_type = |(name, blocks): (&str, &Value)| name.contains('_') && blocks.members().next().is_some();
    document.members().all(|(name, _)| name == "//" || TOP_LEVEL_BLOCKS.contains(&name))
        && document.member("resource").is_some_and(|types| !types.is_empty() && types.members().all(is_type))
}
