//! Where source files come from: a disk, memory, or another tree with some files changed.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::model::files::Tree;
use crate::support::paths::{absolute, resolved};

#[derive(Debug)]
pub struct Disk;

/// The sources inside a saved plan, which has no templates, data files or variable files.
#[derive(Debug)]
pub struct Memory(pub BTreeMap<PathBuf, String>);

#[derive(Debug)]
pub struct Patched {
    pub below: Arc<dyn Tree>,
    pub changed: Memory,
}

fn names<P: AsRef<Path>>(paths: impl Iterator<Item = P>) -> Vec<String> {
    let mut names: Vec<String> =
        paths.filter_map(|path| Some(path.as_ref().file_name()?.to_str()?.to_owned())).collect();
    names.sort();
    names
}

fn entries(folder: &Path) -> io::Result<impl Iterator<Item = PathBuf>> {
    Ok(std::fs::read_dir(Path::new(".").join(folder))?.flatten().map(|entry| entry.path()))
}

impl Tree for Disk {
    fn files_in(&self, folder: &Path) -> io::Result<Vec<String>> {
        Ok(names(entries(folder)?.filter(|path| !path.is_dir())))
    }

    fn folders_in(&self, folder: &Path) -> io::Result<Vec<String>> {
        Ok(names(entries(folder)?.filter(|path| path.is_dir() && !path.is_symlink())))
    }

    fn read(&self, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
        match std::fs::metadata(path)? {
            // Opening a named pipe would wait for ever.
            file if !file.is_file() => Err(io::Error::other("it is not a regular file")),
            file if file.len() > limit => Err(io::ErrorKind::FileTooLarge.into()),
            _ => std::fs::read(path),
        }
    }

    fn real_path(&self, path: &Path) -> PathBuf {
        // The system takes `link/..` to be above where the link leads, so it is asked first.
        Path::new(".").join(path).canonicalize().unwrap_or_else(|_| resolved(path))
    }

    fn may_lack(&self, _: &Path) -> bool {
        false
    }
}

impl Tree for Memory {
    fn files_in(&self, folder: &Path) -> io::Result<Vec<String>> {
        Ok(names(self.0.keys().filter(|path| path.parent() == Some(folder))))
    }

    fn folders_in(&self, _: &Path) -> io::Result<Vec<String>> {
        Ok(Vec::new())
    }

    fn read(&self, path: &Path, _: u64) -> io::Result<Vec<u8>> {
        Ok(self.0.get(path).ok_or(io::ErrorKind::NotFound)?.clone().into_bytes())
    }

    fn real_path(&self, path: &Path) -> PathBuf {
        absolute(path)
    }

    fn may_lack(&self, _: &Path) -> bool {
        true
    }
}

impl Tree for Patched {
    fn files_in(&self, folder: &Path) -> io::Result<Vec<String>> {
        let mut names = [self.below.files_in(folder)?, self.changed.files_in(folder)?].concat();
        names.sort();
        names.dedup();
        Ok(names)
    }

    fn folders_in(&self, folder: &Path) -> io::Result<Vec<String>> {
        self.below.folders_in(folder)
    }

    fn read(&self, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
        self.changed.read(path, limit).or_else(|_| self.below.read(path, limit))
    }

    fn real_path(&self, path: &Path) -> PathBuf {
        self.below.real_path(path)
    }

    fn may_lack(&self, path: &Path) -> bool {
        self.below.may_lack(path)
    }
}
