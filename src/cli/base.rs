//! `--base`: reads the configuration as it was, from a git revision or from a folder.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::git::{Kind, Revision};
use crate::analysis::Joined;
use crate::input::config::callers::CACHES;
use crate::input::config::{Disk, assign, read_tree, source_file};
use crate::model::base::{Base, History};
use crate::model::config::{Configuration, Origin};
use crate::model::files::Tree;
use crate::model::variables::VariableOption;
use crate::support::paths::{absolute, normalise, relative, resolved};

const LARGEST_VARIABLE_FILE: u64 = 256 << 20;

#[derive(Args, Clone, Default)]
pub struct BaseArgs {
    /// The configuration before this change: a git revision, whose merge base with HEAD is taken, or a folder
    #[arg(long, value_name = "REF|FOLDER")]
    base: Option<String>,
}

/// The files as they were, under the paths that they have now.
#[derive(Debug)]
struct Earlier {
    store: Store,
    /// The root module's folder now.
    root: PathBuf,
    unversioned: Arc<Mutex<Vec<PathBuf>>>,
}

#[derive(Debug)]
enum Store {
    Git(Arc<Revision>),
    /// The root module's folder as it was.
    Folder(PathBuf),
}

impl BaseArgs {
    pub fn add_to(&self, mut joined: Joined) -> Result<Joined> {
        let Some(name) = &self.base else { return Ok(joined) };
        let is_folder = Path::new(name).is_dir();
        ensure!(
            !is_folder || joined.workspaces.len() == 1,
            "--base {name}: a folder holds one root module, and the inputs have several; give a git revision"
        );
        let mut revision: Option<Arc<Revision>> = None;
        for workspace in &mut joined.workspaces {
            let config = workspace.sources.as_deref().filter(|config| config.folder.is_some());
            let config = config.context("--base needs the configuration folder among the inputs, as in `tfsleuth plan.json . --base origin/main`")?;
            let root = resolved(config.given_folder());
            let store = match revision.as_ref().filter(|known| root.starts_with(&known.top)) {
                _ if is_folder => Store::Folder(absolute(Path::new(name))),
                Some(known) => Store::Git(Arc::clone(known)),
                None => Store::Git(Arc::clone(
                    revision.insert(Arc::new(Revision::merge_base(config.given_folder(), name)?)),
                )),
            };
            let base =
                read(config, Earlier { store, root, unversioned: Arc::default() }, &mut joined.notices);
            ensure!(
                !is_folder || !base.config.root.files.is_empty(),
                "--base {name}: the folder has no configuration files; give the root module's folder as it was"
            );
            workspace.base = Some(Arc::new(base));
        }
        joined.inputs.push((name.clone(), vec!["base"]));
        Ok(joined)
    }
}

fn read(head: &Configuration, earlier: Earlier, notices: &mut Vec<String>) -> Base {
    let unversioned = Arc::clone(&earlier.unversioned);
    let history = if let Store::Git(revision) = &earlier.store {
        Some(Arc::clone(revision) as Arc<dyn History>)
    } else {
        None
    };
    let (tree, mut skipped): (Arc<dyn Tree>, _) = (Arc::new(earlier), Vec::new());
    let config =
        read_tree(head.input, Arc::clone(&tree), head.given_folder(), head.settings.clone(), &mut skipped);
    let mut config = config.unwrap_or_else(|| Configuration {
        origin: Origin::Folder(Arc::clone(&tree)),
        folder: head.folder.clone(),
        ..Configuration::default()
    });
    let own_copy = |option: &VariableOption| match option {
        VariableOption::File(file) => tree
            .read(&file.path, LARGEST_VARIABLE_FILE)
            .ok()
            .map(|bytes| VariableOption::File(source_file(&file.path, bytes))),
        text => Some(text.clone()),
    };
    config.lacks_variable_file |=
        assign(&mut config, &head.variable_options.iter().filter_map(own_copy).collect::<Vec<_>>()).is_err();
    notices.extend(skipped.into_iter().map(|notice| format!("in the base, {notice}")));
    Base { config, unversioned, history }
}

impl Earlier {
    /// From the top of the repository, with the links above the root module resolved.
    fn in_repository(&self, revision: &Revision, path: &Path) -> Option<PathBuf> {
        let path = absolute(path);
        path.strip_prefix(&revision.top)
            .map(Path::to_owned)
            .ok()
            .or_else(|| resolved(&path).strip_prefix(&revision.top).map(Path::to_owned).ok())
    }

    fn in_folder(&self, folder: &Path, path: &Path) -> PathBuf {
        normalise(&folder.join(relative(&self.root, &resolved(path))))
    }

    /// Whether no revision can show it, so that the copy on disk is all there is.
    fn is_unversioned(&self, path: &Path) -> bool {
        let is_installed = path.iter().any(|step| CACHES.iter().any(|cache| step == *cache));
        match &self.store {
            Store::Folder(folder) => is_installed && !self.in_folder(folder, path).exists(),
            Store::Git(_) if is_installed => true,
            Store::Git(revision) => {
                match self.in_repository(revision, path).map(|inside| (revision.entry(&inside), inside)) {
                    None => true,
                    Some((Some((_, entry)), _)) => entry.kind == Kind::Submodule,
                    Some((None, inside)) => Path::new(".").join(path).exists() && revision.ignores(&inside),
                }
            }
        }
    }

    fn names(&self, folder: &Path, of_folders: bool) -> io::Result<Vec<String>> {
        let on_disk =
            |folder: &Path| if of_folders { Disk.folders_in(folder) } else { Disk.files_in(folder) };
        let revision = match &self.store {
            _ if self.is_unversioned(folder) => return on_disk(folder),
            Store::Folder(earlier) => return on_disk(&self.in_folder(earlier, folder)),
            Store::Git(revision) => revision,
        };
        let inside = self.in_repository(revision, folder).ok_or(io::ErrorKind::NotFound)?;
        let mut names = revision.names_in(&inside).ok_or(io::ErrorKind::NotFound)?;
        // An ignored variable file or override was in force before this change too.
        let is_read = |name: &String| {
            name.contains(".tfvars") || name.contains("override.t") || name == ".terraform.lock.hcl"
        };
        let ignored: Vec<String> = on_disk(folder)
            .unwrap_or_default()
            .into_iter()
            .filter(|name| is_read(name) && !names.contains(name) && self.is_unversioned(&folder.join(name)))
            .collect();
        names.retain(|name| {
            revision
                .entry(&inside.join(name))
                .is_some_and(|(_, entry)| (entry.kind == Kind::File) != of_folders)
        });
        names.extend(ignored);
        names.sort();
        Ok(names)
    }
}

impl Tree for Earlier {
    fn files_in(&self, folder: &Path) -> io::Result<Vec<String>> {
        self.names(folder, false)
    }

    fn folders_in(&self, folder: &Path) -> io::Result<Vec<String>> {
        self.names(folder, true)
    }

    fn read(&self, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
        match &self.store {
            _ if self.is_unversioned(path) => {
                self.unversioned.lock().unwrap_or_else(PoisonError::into_inner).push(path.to_owned());
                Disk.read(path, limit)
            }
            Store::Folder(folder) => Disk.read(&self.in_folder(folder, path), limit),
            Store::Git(revision) => {
                let entry = self
                    .in_repository(revision, path)
                    .and_then(|inside| revision.entry(&inside))
                    .filter(|(_, entry)| entry.kind == Kind::File);
                let content = revision.content(&entry.ok_or(io::ErrorKind::NotFound)?.1)?;
                if content.len() as u64 > limit {
                    Err(io::ErrorKind::FileTooLarge.into())
                } else {
                    Ok(content)
                }
            }
        }
    }

    fn real_path(&self, path: &Path) -> PathBuf {
        match &self.store {
            // A link in the earlier folder counts as leading where it would from the present one.
            Store::Folder(folder) if !self.is_unversioned(path) => normalise(
                &self.root.join(relative(&resolved(folder), &Disk.real_path(&self.in_folder(folder, path)))),
            ),
            _ => Disk.real_path(path),
        }
    }

    fn may_lack(&self, _: &Path) -> bool {
        false
    }
}
