//! Reads the files that expressions name. The configuration may be a stranger's pull request, so
//! nothing outside its repository is read, by whatever links.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use globset::GlobBuilder;

use super::Evaluator;
use super::limits::{LONGEST_STRING, MOST_FILES, too_large};
use super::operators::normalised;
use super::origin::{Origin, OriginId};
use super::value::{Evaluated, NoValue};
use crate::input::config::add_file;
use crate::input::hcl;
use crate::model::expr::Expr;
use crate::model::files::{FileId, Notation, Span, Tree};
use crate::support::paths::{absolute, normalise, relative, repository_of};

impl Evaluator<'_> {
    /// The repository, or with none the smallest folder that holds every module.
    fn boundary(&self, tree: &dyn Tree) -> &Path {
        self.boundary.get_or_init(|| {
            let given = tree.real_path(self.config.given_folder());
            repository_of(&given).unwrap_or_else(|| {
                let folders =
                    self.config.modules().into_iter().map(|(_, module)| tree.real_path(&module.folder));
                let shared = |top: PathBuf, folder: PathBuf| {
                    top.ancestors()
                        .find(|above| folder.starts_with(above))
                        .map(Path::to_owned)
                        .unwrap_or_default()
                };
                // A module at the top of the disk must not open all of it.
                Some(folders.fold(given.clone(), shared))
                    .filter(|top| top.parent().is_some())
                    .unwrap_or(given)
            })
        })
    }

    /// The path as the configuration's files are spelled, where it may be read.
    pub(super) fn allowed(&self, written: &Path) -> Result<(&dyn Tree, PathBuf), NoValue> {
        let tree = &**self.config.tree().ok_or_else(|| NoValue::unresolved("a plan does not show files"))?;
        let root = &self.config.root.folder;
        let path = match written.is_absolute() && root.is_relative() {
            true => relative(&absolute(Path::new("")), &normalise(written)),
            false => normalise(&root.join(written)),
        };
        let real = tree.real_path(&path);
        // `.git/config` holds the token that a CI job checked the repository out with.
        match real.strip_prefix(self.boundary(tree)) {
            Ok(inside)
                if !written.starts_with("~")
                    && !inside.iter().any(|name| name.eq_ignore_ascii_case(".git")) =>
            {
                Ok((tree, path))
            }
            _ => Err(NoValue::unresolved("it reads a file outside the repository, which tfsleuth does not")),
        }
    }

    fn read(&self, written: &Path) -> Result<(PathBuf, Vec<u8>), NoValue> {
        let (tree, path) = self.allowed(written)?;
        let bytes = tree.read(&path, LONGEST_STRING as u64).map_err(|error| match error.kind() {
            ErrorKind::FileTooLarge => too_large(),
            ErrorKind::NotFound if !tree.may_lack(&path) => NoValue::error("a file is not there"),
            _ => NoValue::unresolved("a file cannot be read"),
        })?;
        self.spend(bytes.len() / 64)?;
        Ok((path, bytes))
    }

    fn whole_file(&self, file: FileId) -> OriginId {
        self.record(Origin::Constant(
            Span { file, range: 0..self.config.files[file].text.len() },
            Notation::Text,
        ))
    }

    pub(super) fn file_bytes(&self, written: &str) -> Result<(Vec<u8>, OriginId), NoValue> {
        let (path, bytes) = self.read(Path::new(written))?;
        let origin = self.whole_file(add_file(self.config, &path, bytes.clone()));
        Ok((bytes, origin))
    }

    pub(super) fn text_file(&self, written: &Path) -> Result<FileId, NoValue> {
        if let Some(known) = self.caches.files.borrow().get(written) {
            return known.clone();
        }
        let file = self.read(written).and_then(|(path, bytes)| match str::from_utf8(&bytes) {
            Ok(_) => Ok(add_file(self.config, &path, bytes)),
            Err(_) => Err(NoValue::error("a file is not UTF-8")),
        });
        self.caches.files.borrow_mut().insert(written.to_owned(), file.clone());
        file
    }

    pub(super) fn file_text(&self, written: &str) -> Result<Evaluated, NoValue> {
        let file = self.text_file(Path::new(written))?;
        let text = &self.config.files[file].text;
        self.spend(text.len() / 64)?;
        Ok(normalised(text.clone()).from(self.whole_file(file)))
    }

    pub(super) fn template(&self, written: &str) -> Result<Rc<Expr>, NoValue> {
        let file = self.text_file(Path::new(written))?;
        let parse =
            || hcl::template(&self.config.files[file].text, &|range| Span { file, range }).ok().map(Rc::new);
        let template = self.caches.templates.borrow_mut().entry(file).or_insert_with(parse).clone();
        template.ok_or_else(|| NoValue::error("a template does not parse"))
    }

    pub(super) fn file_exists(&self, written: &str) -> Result<bool, NoValue> {
        let (tree, path) = self.allowed(Path::new(written))?;
        match tree.read(&path, 0).map_err(|error| error.kind()) {
            Ok(_) | Err(ErrorKind::FileTooLarge) => Ok(true),
            Err(ErrorKind::NotFound) if !tree.may_lack(&path) => Ok(false),
            Err(_) => Err(NoValue::unresolved("the inputs do not show whether a file is there")),
        }
    }

    /// The files below `folder` that match, each by its path from there.
    pub(super) fn matching_files(&self, folder: &str, pattern: &str) -> Result<Vec<String>, NoValue> {
        let pattern = pattern.trim_start_matches("./").trim_start_matches('/');
        let glob = GlobBuilder::new(pattern).literal_separator(true).backslash_escape(true).build();
        let glob =
            glob.map_err(|_| NoValue::unresolved("tfsleuth cannot read a file pattern"))?.compile_matcher();
        let fixed = &pattern[..pattern.find(['*', '?', '[', '{', '\\']).unwrap_or(pattern.len())];
        let start = &fixed[..fixed.rfind('/').map_or(0, |slash| slash + 1)];
        let deepest = if pattern.contains("**") { usize::MAX } else { pattern.matches('/').count() };
        let (mut found, mut pending, mut seen) = (Vec::new(), vec![start.to_owned()], 0);
        while let Some(below) = pending.pop() {
            let (tree, path) = self.allowed(&Path::new(folder).join(&below))?;
            if tree.may_lack(&path) {
                return Err(NoValue::unresolved("the inputs do not show which files there are"));
            }
            let (files, folders) =
                (tree.files_in(&path).unwrap_or_default(), tree.folders_in(&path).unwrap_or_default());
            seen += files.len() + folders.len();
            self.spend(10 * (files.len() + folders.len()))?;
            if seen > MOST_FILES {
                return Err(too_large());
            }
            found
                .extend(files.iter().map(|name| format!("{below}{name}")).filter(|name| glob.is_match(name)));
            let inner = folders.iter().filter(|name| *name != ".git" && below.matches('/').count() < deepest);
            pending.extend(inner.map(|name| format!("{below}{name}/")));
        }
        Ok(found)
    }
}
