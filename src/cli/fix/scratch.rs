//! A copy of a working directory, and of what it refers to, in which a plan can do no harm.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result};
use walkdir::WalkDir;

use crate::cli::terraform::private_folder;
use crate::fix::text::Patched;
use crate::model::config::Configuration;
use crate::support::paths::{absolute, normalise, portable};

/// Every copy lies at its original's absolute path below one folder, so `../` leads where it did.
pub struct Scratch {
    folder: tempfile::TempDir,
    root: PathBuf,
}

impl Scratch {
    pub fn copy(config: &Configuration, root: &Path, options: &[OsString]) -> Result<Self> {
        let scratch = Self { folder: private_folder()?, root: absolute(root) };
        let mut copied: Option<PathBuf> = None;
        for original in scratch.needed(config, options) {
            if !copied.as_ref().is_some_and(|above| original.starts_with(above)) {
                scratch
                    .copy_tree(&original)
                    .with_context(|| format!("{}: cannot be copied", portable(&original)))?;
                copied = Some(original);
            }
        }
        Ok(scratch)
    }

    pub fn root(&self) -> PathBuf {
        self.place_of(&self.root)
    }

    pub fn copy_of(&self, original: &Path) -> PathBuf {
        self.place_of(&absolute(original))
    }

    /// A file that no copy can collide with.
    pub fn plan_file(&self) -> PathBuf {
        self.folder.path().join("tfplan")
    }

    pub fn patch(&self, files: &[Patched]) -> io::Result<()> {
        files.iter().try_for_each(|file| self.replace(&file.path, Some(&file.text)))
    }

    pub fn restore(&self, files: &[Patched]) -> io::Result<()> {
        files
            .iter()
            .try_for_each(|file| self.replace(&file.path, file.source.map(|source| source.text.as_str())))
    }

    fn replace(&self, original: &Path, text: Option<&str>) -> io::Result<()> {
        let copy = self.place_of(&absolute(original));
        // The copy may be read-only, as its original is.
        if copy.exists() {
            fs::remove_file(&copy)?;
        }
        text.map_or(Ok(()), |text| fs::write(copy, text))
    }

    fn place_of(&self, original: &Path) -> PathBuf {
        let names = original.components().filter(|part| matches!(part, Component::Normal(_)));
        self.folder.path().join("copy").join(names.collect::<PathBuf>())
    }

    /// The root, its modules, and whatever a source file or an option reaches with `../`.
    fn needed(&self, config: &Configuration, options: &[OsString]) -> BTreeSet<PathBuf> {
        let mut needed = BTreeSet::from([self.root.clone()]);
        let mut mentioned = Vec::new();
        for (_, file) in config.files.iter() {
            let folder = absolute(file.path.parent().unwrap_or(&file.path));
            mentioned
                .extend(upward_paths(&file.text).flat_map(|path| [folder.join(path), self.root.join(path)]));
            needed.insert(folder);
        }
        let backend = fs::read_to_string(self.root.join(".terraform/terraform.tfstate")).unwrap_or_default();
        mentioned.extend(upward_paths(&backend).map(|path| self.root.join(path)));
        let values = options.iter().filter_map(|option| option.to_str()?.rsplit('=').next());
        mentioned.extend(values.filter(|value| value.starts_with("..")).map(|value| self.root.join(value)));
        // A folder above the root may be a whole repository, or a home directory.
        let beside = |path: &PathBuf| path.exists() && !self.root.starts_with(path);
        needed.extend(mentioned.iter().map(|path| normalise(path)).filter(beside));
        needed
    }

    /// Links are followed, so that nothing in the copy leads back to the user's files.
    fn copy_tree(&self, top: &Path) -> Result<()> {
        let mut entries = WalkDir::new(top).follow_links(true).into_iter();
        while let Some(entry) = entries.next() {
            // A link that leads nowhere, or in a circle, cannot be an input of the plan.
            let Ok(entry) = entry else { continue };
            let (original, copy) = (entry.path(), self.place_of(entry.path()));
            fs::create_dir_all(copy.parent().unwrap_or(&copy))?;
            if entry.file_type().is_file() {
                fs::copy(original, &copy)?;
            } else if entry.file_type().is_dir()
                && (self.is_needless(original) || lend_providers(original, &copy)?)
            {
                entries.skip_current_dir();
            } else if entry.file_type().is_dir() {
                fs::create_dir_all(&copy)?;
            }
        }
        Ok(())
    }

    fn is_needless(&self, folder: &Path) -> bool {
        let of_other_root = folder.ends_with(".terraform")
            && !self.root.starts_with(folder)
            && folder.parent() != Some(&self.root);
        folder.ends_with(".git") || of_other_root || folder.starts_with(self.folder.path())
    }
}

/// Providers run to gigabytes, and a plan only reads them. Returns whether `folder` was linked.
fn lend_providers(folder: &Path, copy: &Path) -> io::Result<bool> {
    let holds_providers = folder.ends_with(".terraform/providers") || folder.ends_with(".terraform/plugins");
    #[cfg(unix)]
    if holds_providers {
        std::os::unix::fs::symlink(folder, copy)?;
    }
    Ok(holds_providers && copy.exists())
}

/// Each `../PATH` in a text, cut back to a whole folder where a template goes on from it.
fn upward_paths(text: &str) -> impl Iterator<Item = &str> {
    text.split('"').filter_map(|piece| {
        let path = piece[piece.find("../")?..].lines().next()?;
        Some(
            path.split_once("${")
                .map_or(path, |(fixed, _)| fixed.rsplit_once('/').map_or(fixed, |(folder, _)| folder)),
        )
    })
}
