//! Finds the module that a Terragrunt unit runs: by a local `source`, or else in its cache.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::WalkDir;

use crate::eval::terragrunt::{FILE_NAME, source};
use crate::input::config::Disk;
use crate::model::config::{Configuration, Origin, TerragruntUnit};
use crate::support::paths::normalise;

const CACHE: &str = ".terragrunt-cache";
/// The cache holds the module two hashed folders down, and then at the path after `//`.
const DEEPEST_IN_CACHE: usize = 10;

pub fn unit_in(folder: &Path) -> Option<TerragruntUnit> {
    let file = Some(normalise(&folder.join(FILE_NAME))).filter(|file| file.is_file())?;
    let empty = Configuration {
        folder: Some(folder.to_owned()),
        origin: Origin::Folder(Arc::new(Disk)),
        ..Configuration::default()
    };
    let working_folder = working_folder(folder);
    let module = match source(&empty) {
        None => Some(normalise(folder)),
        Some(source) => source
            .ok()
            .map(|source| normalise(&folder.join(source.replace("//", "/"))))
            .filter(|local| Path::new(".").join(local).is_dir()),
    };
    let module = module.map(|module| {
        if folder.is_relative() && module.is_absolute() {
            crate::support::paths::from_here(&module).into()
        } else {
            module
        }
    });
    Some(TerragruntUnit { file, module: module.or(working_folder.clone())?, working_folder })
}

/// Where Terragrunt last ran. It copies the unit's own file there.
fn working_folder(unit: &Path) -> Option<PathBuf> {
    let entries = WalkDir::new(unit.join(CACHE))
        .max_depth(DEEPEST_IN_CACHE)
        .into_iter()
        .filter_entry(|entry| entry.file_name() != ".terraform" && entry.file_name() != ".git");
    let copies = entries.flatten().filter(|entry| entry.file_name() == FILE_NAME);
    let newest = copies.max_by_key(|entry| entry.metadata().ok().and_then(|file| file.modified().ok()))?;
    newest.path().parent().map(normalise)
}
