//! Paths as a code host wants them: from the root of the repository.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use crate::model::Map;
use crate::report::Report;
use crate::support::paths::{normalise, portable, repository_of};

pub struct Repository {
    root: PathBuf,
    here: PathBuf,
    resolved: RefCell<Map<String, Option<String>>>,
}

impl Repository {
    /// The repository that holds the current folder. A checkout without `.git` is known by the CI
    /// system's variable, and failing that the current folder is the root.
    pub fn around_current_folder() -> Self {
        let here = Path::new(".").canonicalize().unwrap_or_default();
        let with_git = repository_of(&here);
        let named = || {
            let folders = ["GITHUB_WORKSPACE", "CI_PROJECT_DIR"].into_iter().filter_map(std::env::var_os);
            folders
                .filter_map(|folder| Path::new(&folder).canonicalize().ok())
                .find(|root| here.starts_with(root))
        };
        Self {
            root: with_git.or_else(named).unwrap_or_else(|| here.clone()),
            here,
            resolved: RefCell::default(),
        }
    }

    /// The current folder, which tells apart the root modules of one repository.
    pub fn folder(&self) -> String {
        self.inside(".").unwrap_or_default()
    }

    /// A report's path from the root, without links. `None` where it lies outside.
    pub fn inside(&self, file: &str) -> Option<String> {
        let resolve = || {
            let path = self.here.join(file);
            let real = path.canonicalize().unwrap_or_else(|_| normalise(&path));
            real.strip_prefix(&self.root).ok().map(portable)
        };
        self.resolved.borrow_mut().entry(file.to_owned()).or_insert_with(resolve).clone()
    }

    /// The file for what has no place in the configuration, since a code host shows nothing without
    /// one: the plan, or else a source file of the current folder.
    pub fn stand_in(&self, report: &Report) -> String {
        let plans =
            report.inputs.iter().filter(|input| input.kinds.iter().any(|kind| kind.starts_with("plan")));
        let files = plans.chain(&report.inputs).filter(|input| Path::new(input.name.as_str()).is_file());
        let source = || {
            let names =
                self.here.read_dir().ok()?.flatten().filter_map(|entry| entry.file_name().into_string().ok());
            let sources = names.filter(|name| name.ends_with(".tf") || name.ends_with(".tofu"));
            self.inside(&sources.min_by_key(|name| (!name.starts_with("main."), name.clone()))?)
        };
        let mut inputs = files.filter_map(|input| self.inside(&input.name));
        inputs.next().or_else(source).or_else(|| self.inside("plan")).unwrap_or_else(|| "plan".into())
    }
}
