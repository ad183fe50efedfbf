//! The files of a configuration, places in them, and the tree that they are read from.

use std::fmt::Debug;
use std::io;
use std::ops::{Index, Range};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use super::Map;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(usize);

/// Bytes of one of a configuration's [`Files`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    pub file: FileId,
    pub range: Range<usize>,
}

#[derive(Clone, Debug)]
pub struct SourceFile {
    /// As the user would type it: below the folder that was given.
    pub path: PathBuf,
    /// The text as it is on disk, with its line ends and any byte order mark. Spans index into it.
    pub text: String,
    /// False where it is not UTF-8 on disk, lies in a saved plan, or is installed.
    pub editable: bool,
    /// A copy that `init` or Terragrunt made, and will make again.
    pub is_installed: bool,
    line_starts: OnceLock<Vec<usize>>,
    digest: OnceLock<u64>,
}

/// It grows after loading, as expressions read templates and data files.
#[derive(Debug, Default)]
pub struct Files {
    all: boxcar::Vec<SourceFile>,
    by_path: Mutex<Map<PathBuf, FileId>>,
}

/// Where a configuration's files are: on disk, in a saved plan, or in another revision.
pub trait Tree: Debug + Send + Sync {
    /// The names of the files in `folder`, in order.
    fn files_in(&self, folder: &Path) -> io::Result<Vec<String>>;

    /// The names of the folders in `folder`, without links to folders.
    fn folders_in(&self, folder: &Path) -> io::Result<Vec<String>>;

    /// Fails for anything but a regular file of at most `limit` bytes.
    fn read(&self, path: &Path, limit: u64) -> io::Result<Vec<u8>>;

    /// One absolute path for a file or folder, by whatever links it is reached. It need not exist.
    fn real_path(&self, path: &Path) -> PathBuf;

    /// Whether a file that is not here may still have been there for Terraform.
    fn may_lack(&self, path: &Path) -> bool;
}

/// How a constant is written, which decides how another can take its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Notation {
    /// In the configuration, in native or JSON syntax.
    Expression,
    /// In a variable file or a variable's default, where nothing may be computed.
    Constant,
    /// Bare text in a template.
    Template,
    /// All of a file that is read as it is.
    Text,
    Json,
    Yaml,
    Csv,
}

impl Span {
    pub fn through(&self, last: &Span) -> Option<Span> {
        (self.file == last.file).then_some(Span { file: self.file, range: self.range.start..last.range.end })
    }

    pub fn contains(&self, inner: &Span) -> bool {
        self.file == inner.file && self.range.start <= inner.range.start && inner.range.end <= self.range.end
    }
}

impl SourceFile {
    pub fn new(path: PathBuf, text: String) -> Self {
        Self {
            path,
            text,
            editable: false,
            is_installed: false,
            line_starts: OnceLock::new(),
            digest: OnceLock::new(),
        }
    }

    /// Tells one revision of a file from another.
    pub fn digest(&self) -> u64 {
        *self.digest.get_or_init(|| {
            std::hash::BuildHasher::hash_one(&foldhash::fast::FixedState::default(), &self.text)
        })
    }

    /// No file in native syntax can start with a brace.
    pub fn is_json(&self) -> bool {
        self.path.extension().is_some_and(|extension| extension == "json")
            || self.text.trim_start_matches('\u{feff}').trim_start().starts_with('{')
    }

    /// Whether it is in Terraform's language, and no template or data file.
    pub fn is_code(&self) -> bool {
        self.path
            .extension()
            .is_some_and(|extension| ["tf", "tofu", "tfvars", "hcl"].iter().any(|code| extension == *code))
    }

    /// The line that holds the byte at `offset`, counted from 1, and where that line starts.
    pub fn line_at(&self, offset: usize) -> (usize, usize) {
        let starts = self.line_starts.get_or_init(|| {
            let first = self.text.len() - self.text.trim_start_matches('\u{feff}').len();
            let later = memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|end| end + 1);
            [first].into_iter().chain(later).collect()
        });
        let line = starts.partition_point(|&start| start <= offset).max(1);
        (line, starts[line - 1])
    }

    /// The first and the last line of `range`.
    pub fn lines_of(&self, range: &Range<usize>) -> (usize, usize) {
        (self.line_at(range.start).0, self.line_at(range.end.saturating_sub(1).max(range.start)).0)
    }
}

impl Files {
    /// A file that is there already stays as it is.
    pub fn add(&self, file: SourceFile) -> FileId {
        let mut by_path = self.by_path.lock().unwrap_or_else(PoisonError::into_inner);
        *by_path.entry(file.path.clone()).or_insert_with(|| FileId(self.all.push(file)))
    }

    pub fn find(&self, path: &Path) -> Option<FileId> {
        self.by_path.lock().unwrap_or_else(PoisonError::into_inner).get(path).copied()
    }

    pub fn iter(&self) -> impl Iterator<Item = (FileId, &SourceFile)> {
        self.all.iter().map(|(position, file)| (FileId(position), file))
    }
}

impl Index<FileId> for Files {
    type Output = SourceFile;

    fn index(&self, id: FileId) -> &SourceFile {
        &self.all[id.0]
    }
}
