//! Takes a saved plan apart. It is a zip archive whose plan only Terraform can read.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, bail};
use serde::{Deserialize, Serialize};

use super::{decode, json, limits};
use crate::model::{Document, InputId, State};

pub const MAGIC: &[u8] = b"PK\x03\x04";

const LOCK_FILE: &str = ".terraform.lock.hcl";

#[derive(Debug)]
pub struct SavedPlan {
    /// The archive itself, for `show -json`.
    pub bytes: Vec<u8>,
    /// The state after the refresh. Its providers' registry tells which tool wrote it.
    pub state: String,
    previous_state: Option<Arc<String>>,
    /// The configuration that was planned, laid out as in its folder.
    pub sources: Vec<(PathBuf, String)>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "PascalCase")]
struct Module {
    key: String,
    #[serde(default)]
    source: String,
    dir: String,
}

pub fn read(bytes: Vec<u8>) -> anyhow::Result<SavedPlan> {
    let mut members = unpack(&bytes)?;
    let state = members.remove("tfstate").unwrap_or_default();
    let previous_state = members.remove("tfstate-prev").map(Arc::new);
    Ok(SavedPlan { state, previous_state, sources: sources(members)?, bytes })
}

impl SavedPlan {
    /// The state from before the refresh, which plans hold from Terraform 0.15.3 on.
    pub fn previous_state(&self, input: InputId) -> anyhow::Result<Option<State>> {
        #[derive(Deserialize)]
        struct Identity {
            serial: Option<u64>,
            lineage: Option<String>,
        }
        let Some(text) = &self.previous_state else { return Ok(None) };
        let Document::State(state) = json::read(input, text, 0..text.len())? else { return Ok(None) };
        // Terraform leaves these blank in this copy.
        let Identity { serial, lineage } = serde_json::from_str(&self.state).ok().context("it is damaged")?;
        Ok(Some(State { serial, lineage, ..state }))
    }
}

fn unpack(bytes: &[u8]) -> anyhow::Result<BTreeMap<String, String>> {
    const DAMAGED: &str = "it is a zip archive, as a saved plan is, but truncated or damaged";
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).context(DAMAGED)?;
    if archive.index_for_name("tfplan").is_none() || archive.index_for_name("tfstate").is_none() {
        bail!("it is a zip archive, but no saved plan; unpack it, and give the files in it");
    }
    let mut members = BTreeMap::new();
    let mut content = Vec::new();
    for index in 0..archive.len() {
        let member = archive.by_index(index).context(DAMAGED)?;
        let name = decode::text(member.name_raw()).into_owned();
        // One buffer for all, so that the limit holds for their sum.
        let start = content.len();
        limits::read_rest(member, &mut content, limits::DOCUMENT_BYTES, "what it holds")
            .context("cannot unpack it")?;
        members.insert(name, decode::text(&content[start..]).into_owned());
    }
    Ok(members)
}

/// The archive keeps each module under its key, and a list of the folders that they came from.
fn sources(mut members: BTreeMap<String, String>) -> anyhow::Result<Vec<(PathBuf, String)>> {
    let Some(manifest) = members.remove("tfconfig/modules.json") else { return Ok(Vec::new()) };
    let modules: Vec<Module> =
        serde_json::from_str(&manifest).ok().context("its list of modules is damaged")?;
    let folders: BTreeMap<&str, &str> = modules.iter().map(|module| (&*module.key, &*module.dir)).collect();
    let place = |name: &str| {
        if name == LOCK_FILE {
            return Some(PathBuf::from(name));
        }
        let (key, file) = name.strip_prefix("tfconfig/m-")?.split_once('/')?;
        let path = Path::new(folders.get(key)?).join(file);
        Some(path.strip_prefix(".").map_or(path.clone(), Path::to_owned))
    };
    // Two calls of one module share a folder.
    let mut files: BTreeMap<PathBuf, String> =
        members.into_iter().filter_map(|(name, text)| Some((place(&name)?, text))).collect();
    let manifest = serde_json::json!({ "Modules": modules }).to_string();
    files.insert([".terraform", "modules", "modules.json"].iter().collect(), manifest);
    Ok(files.into_iter().collect())
}
