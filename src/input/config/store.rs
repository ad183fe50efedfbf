//! Where source files come from, a disk or memory, and how their bytes become text.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, WINDOWS_1252};

use crate::model::config::SourceFile;

pub enum Store {
    Disk,
    Memory(BTreeMap<PathBuf, String>),
}

impl Store {
    /// The names of the files in `folder`, in order.
    pub fn list(&self, folder: &Path) -> io::Result<Vec<String>> {
        let paths: Vec<PathBuf> = match self {
            Store::Disk => {
                let entries = std::fs::read_dir(Path::new(".").join(folder))?;
                entries.flatten().map(|entry| entry.path()).filter(|path| !path.is_dir()).collect()
            }
            Store::Memory(files) => {
                files.keys().filter(|path| path.parent() == Some(folder)).cloned().collect()
            }
        };
        let mut names: Vec<String> =
            paths.iter().filter_map(|path| Some(path.file_name()?.to_str()?.to_owned())).collect();
        names.sort();
        Ok(names)
    }

    pub fn read(&self, path: &Path) -> io::Result<SourceFile> {
        let (text, editable) = match self {
            // Opening a named pipe would wait for ever.
            Store::Disk if !std::fs::metadata(path)?.is_file() => {
                return Err(io::Error::other("it is not a regular file"));
            }
            Store::Disk => match String::from_utf8(std::fs::read(path)?) {
                Ok(text) => (text, !path.components().any(|part| part.as_os_str() == ".terraform")),
                Err(other) => (decode(other.as_bytes()), false),
            },
            Store::Memory(files) => (files.get(path).ok_or(io::ErrorKind::NotFound)?.clone(), false),
        };
        Ok(SourceFile { path: path.to_owned(), text, editable })
    }

    /// One name for a folder, by whatever links it was reached.
    pub fn identity(&self, folder: &Path) -> PathBuf {
        let resolved = matches!(self, Store::Disk).then(|| Path::new(".").join(folder).canonicalize().ok());
        resolved.flatten().unwrap_or_else(|| folder.to_owned())
    }

    /// A file that was given by itself is a source file whatever its name.
    pub fn is_single_file(&self) -> bool {
        matches!(self, Store::Memory(files) if files.len() == 1)
    }
}

fn decode(bytes: &[u8]) -> String {
    let encoding = Encoding::for_bom(bytes).map_or(WINDOWS_1252, |(encoding, _)| encoding);
    encoding.decode(bytes).0.into_owned()
}
