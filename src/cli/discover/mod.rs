//! Finds the workspaces in a tree, and the files that belong to each.

mod recognise;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use walkdir::WalkDir;

pub use self::recognise::Kind;
use super::working_directory::NAMED_STATES;
use crate::input::config::callers::{CACHES, sources_in};
use crate::model::Set;
use crate::support::paths::{normalise, portable};

const TERRAGRUNT: [&str; 2] = ["terragrunt.hcl", "terragrunt.hcl.json"];
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Drift,
    /// Stored plans play no part in a root.
    Refresh,
    /// Links to folders are followed, so that no plan is passed over.
    Check,
}

/// One workspace, as far as the tree tells.
#[derive(Clone, Debug, Default)]
pub struct Unit {
    /// Its folder's path, which is the same from run to run.
    pub name: String,
    /// The root module or Terragrunt unit. `None` for a folder of files alone.
    pub root: Option<PathBuf>,
    pub is_terragrunt: bool,
    /// The name that `terraform workspace` knows it by, where the root has several.
    pub selected: Option<String>,
    pub files: Vec<(Kind, PathBuf)>,
    /// Why its folder could not be listed.
    pub error: Option<String>,
}

#[derive(Default)]
struct Folder {
    sources: Vec<PathBuf>,
    terragrunt: Option<PathBuf>,
    is_initialised: bool,
    files: Vec<(Kind, PathBuf)>,
}

type Folders = BTreeMap<PathBuf, Folder>;

impl Unit {
    pub fn has_plan(&self) -> bool {
        self.files.iter().any(|(kind, _)| matches!(kind, Kind::Plan | Kind::SavedPlan))
    }

    /// A saved plan takes a run of Terraform to read, and adds little to the JSON that is named after it.
    pub fn stored_files(&self) -> impl Iterator<Item = &Path> {
        let is_json = |(kind, path): &&(Kind, PathBuf)| {
            *kind == Kind::Plan && path.extension().is_some_and(|end| end == "json")
        };
        let shown: Vec<&PathBuf> = self.files.iter().filter(is_json).map(|(_, path)| path).collect();
        let is_only_one = self.files.iter().filter(|(kind, _)| *kind == Kind::SavedPlan).count() == 1;
        let has_json = move |saved: &Path| {
            shown.iter().any(|json| is_only_one || json.file_prefix() == saved.file_prefix())
        };
        self.files
            .iter()
            .filter(move |(kind, path)| *kind != Kind::SavedPlan || !has_json(path))
            .map(|(_, path)| path.as_path())
    }
}

/// The workspaces in each folder, and below it where its flag says so, in the order of their names.
pub fn units<'p>(tops: impl Iterator<Item = (&'p PathBuf, bool)>, purpose: Purpose) -> Result<Vec<Unit>> {
    let mut units = Vec::new();
    for (top, descend) in tops {
        units.extend(units_in(top, descend, purpose)?);
    }
    units.sort_by(|one, other| one.name.cmp(&other.name));
    units.dedup_by(|one, other| one.name == other.name);
    Ok(units)
}

fn units_in(top: &Path, descend: bool, purpose: Purpose) -> Result<Vec<Unit>> {
    ensure!(top.is_dir(), "{}: is not a folder", portable(top));
    let (folders, mut units) = list(top, descend, purpose);
    let roots = roots(&folders, descend);
    let mut below: BTreeMap<Option<&Path>, Vec<(&PathBuf, &Folder)>> = BTreeMap::new();
    for (path, folder) in
        folders.iter().filter(|(path, folder)| roots.contains(path.as_path()) || !folder.files.is_empty())
    {
        below.entry(path.ancestors().find(|above| roots.contains(above))).or_default().push((path, folder));
    }
    for (root, members) in below {
        let is_terragrunt = root.is_some_and(|root| folders[root].terragrunt.is_some());
        let shared = Unit { root: root.map(on_disk), is_terragrunt, ..Unit::default() };
        units.extend(split(root, &members, &shared, purpose == Purpose::Refresh));
    }
    ensure!(!units.is_empty(), "{}: holds no root module, Terragrunt unit, plan or state", portable(top));
    Ok(units)
}

fn on_disk(path: &Path) -> PathBuf {
    if path.as_os_str().is_empty() { ".".into() } else { path.into() }
}

/// Every folder that holds something of Terraform's, and a broken unit for each that cannot be listed.
fn list(top: &Path, descend: bool, purpose: Purpose) -> (Folders, Vec<Unit>) {
    let (mut folders, mut unreadable) = (Folders::new(), Vec::new());
    let walk = WalkDir::new(top)
        .follow_links(purpose == Purpose::Check)
        .max_depth(if descend { usize::MAX } else { 1 })
        .sort_by_file_name()
        .into_iter();
    for entry in
        walk.filter_entry(|entry| entry.depth() == 0 || !CACHES.iter().any(|name| entry.file_name() == *name))
    {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) if error.loop_ancestor().is_some() => continue,
            Err(error) => {
                let name = portable(&on_disk(&normalise(error.path().unwrap_or(top))));
                let cause = error.io_error().map(ToString::to_string).unwrap_or_default();
                unreadable.push(Unit {
                    name,
                    error: Some(format!("the folder cannot be listed: {cause}")),
                    ..Unit::default()
                });
                continue;
            }
        };
        if !(entry.file_type().is_file() || (entry.file_type().is_symlink() && entry.path().is_file())) {
            continue;
        }
        let (path, name) = (normalise(entry.path()), entry.file_name().to_string_lossy());
        let folder = folders.entry(path.parent().unwrap_or(&path).to_owned()).or_default();
        if TERRAGRUNT.contains(&&*name) {
            folder.terragrunt = Some(path);
        } else if name == ".terraform.lock.hcl" {
            folder.is_initialised = true;
        } else if [".tf", ".tofu"].iter().any(|end| name.trim_end_matches(".json").ends_with(end)) {
            folder.sources.push(path);
        } else {
            folder.files.extend(recognise::kind(&path).map(|kind| (kind, path)));
        }
    }
    (folders, unreadable)
}

fn text_of(path: &Path) -> String {
    String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned()
}

impl Folder {
    fn has(&self, wanted: &[Kind]) -> bool {
        self.files.iter().any(|(kind, _)| wanted.contains(kind))
    }

    fn has_runs(&self) -> bool {
        self.has(&[Kind::Plan, Kind::SavedPlan, Kind::State])
    }

    fn has_line(&self, openings: &[&str]) -> bool {
        let opens = |line: &str| openings.iter().any(|opening| line.trim_start().starts_with(opening));
        self.sources.iter().chain(&self.terragrunt).any(|file| text_of(file).lines().any(opens))
    }
}

/// The folders that Terraform or Terragrunt is run in.
fn roots(folders: &Folders, descend: bool) -> Set<&Path> {
    let units = || folders.iter().filter(|(_, folder)| folder.terragrunt.is_some());
    let above_units: Set<&Path> = units().flat_map(|(path, _)| path.ancestors().skip(1)).collect();
    let calls = std::cell::OnceCell::new();
    let is_root = |(path, folder): &(&PathBuf, &Folder)| {
        if folder.terragrunt.is_some() {
            // The file above the units only holds what they include.
            return !above_units.contains(path.as_path())
                || folder.has_runs()
                || folder.has_line(&["include", "source"]);
        }
        if folder.sources.is_empty() || folder.has_runs() || !descend {
            return !folder.sources.is_empty();
        }
        let calls = calls.get_or_init(|| Calls::of(folders));
        let is_library = path.components().any(|part| part.as_os_str() == "modules");
        match calls.cover(path) {
            // Terragrunt fills in an empty `backend` block of the module that it calls.
            true => units().next().is_none() && folder.has_line(&["backend ", "cloud {"]),
            false => {
                !is_library
                    || folder.is_initialised
                    || folder.has_line(&["backend ", "cloud {", "provider \""])
            }
        }
    };
    folders.iter().filter(is_root).map(|(path, _)| path.as_path()).collect()
}

/// The folders that some `source` names.
#[derive(Default)]
struct Calls {
    exact: Set<PathBuf>,
    /// What follows a function in Terragrunt's `"${get_repo_root()}/modules/vpc"`.
    endings: Set<PathBuf>,
}

impl Calls {
    fn of(folders: &Folders) -> Self {
        let mut calls = Self::default();
        for (path, folder) in folders {
            for file in folder.sources.iter().chain(&folder.terragrunt) {
                text_of(file).lines().flat_map(sources_in).for_each(|source| calls.add(path, source));
            }
        }
        calls
    }

    fn add(&mut self, caller: &Path, source: &str) {
        if let Some((_, ending)) = source.rsplit_once('}').filter(|_| source.starts_with("${")) {
            let ending = normalise(Path::new(ending.trim_start_matches(['/', '.'])));
            self.endings.extend((!ending.as_os_str().is_empty()).then_some(ending));
        } else if source.starts_with('.') {
            let called = normalise(&caller.join(source));
            self.exact.extend((called != caller).then_some(called));
        }
    }

    fn cover(&self, folder: &Path) -> bool {
        self.exact.contains(folder) || self.endings.iter().any(|ending| folder.ends_with(ending))
    }
}

/// A root and the folders of files below it are one workspace, unless several of them hold plans,
/// or several hold states.
fn split(root: Option<&Path>, members: &[(&PathBuf, &Folder)], shared: &Unit, refreshing: bool) -> Vec<Unit> {
    let selected = |path: &Path| {
        let is_named = root.is_some_and(|root| path.parent() == Some(&root.join(NAMED_STATES)));
        Some(path.file_name().filter(|_| is_named)?.to_string_lossy().into_owned())
    };
    let unit = |path: &Path, files| Unit {
        name: portable(&on_disk(path)),
        selected: selected(path),
        files,
        ..shared.clone()
    };
    let (named, plain): (Vec<_>, Vec<_>) =
        members.iter().copied().partition(|(path, _)| selected(path).is_some());
    let holding = |kinds: &[Kind]| plain.iter().filter(|(_, folder)| folder.has(kinds)).count();
    let alone = |members: &[(&PathBuf, &Folder)]| -> Vec<Unit> {
        let with_runs = members.iter().filter(|(_, folder)| folder.has_runs());
        with_runs.map(|(path, folder)| unit(path, folder.files.clone())).collect()
    };
    let is_one = refreshing || (holding(&[Kind::Plan, Kind::SavedPlan]) <= 1 && holding(&[Kind::State]) <= 1);
    let mut units = alone(&named);
    match root.filter(|_| is_one) {
        Some(_) if !named.is_empty() && plain.iter().all(|(_, folder)| !folder.has_runs()) => {}
        Some(root) => {
            let files = plain.iter().flat_map(|(_, folder)| folder.files.clone()).collect();
            units.push(Unit { selected: (!named.is_empty()).then(|| "default".into()), ..unit(root, files) });
        }
        None => units.extend(alone(&plain)),
    }
    units
}
