//! Finds the files of each module, and follows module calls.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;

use super::{SyntaxError, add_file, declarations, parse_assignments, parse_declarations, without_mark};
use crate::model::config::{Configuration, LockedProvider, Module, Origin};
use crate::model::files::{FileId, SourceFile, Tree};
use crate::model::state::provider_source;
use crate::model::tool::Program;
use crate::model::variables::Assignment;
use crate::model::{Map, Version};
use crate::support::paths::normalise;

/// A few folders that each call the next twice expand to more calls than any walk can visit.
const MOST_CALLS: usize = 50_000;
const DEEPEST_CALL: usize = 64;

const LARGEST_FILE: u64 = 256 << 20;

const LOCK_FILE: &str = ".terraform.lock.hcl";
const MANIFEST: &str = "modules/modules.json";

pub struct Loader<'n> {
    tree: Arc<dyn Tree>,
    notices: &'n mut Vec<String>,
    configuration: Configuration,
    /// The folder of each installed module, by its call names joined with dots.
    installed: Map<String, PathBuf>,
    /// By folder. `None` while it is being read, so that a cycle ends, and where it has no sources.
    read: Map<PathBuf, Option<Expanded>>,
}

#[derive(Clone)]
struct Expanded {
    module: Arc<Module>,
    /// How many calls lie below it, counting a folder once for each way to it.
    calls: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Manifest {
    modules: Vec<InstalledModule>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct InstalledModule {
    key: String,
    dir: String,
}

impl<'n> Loader<'n> {
    /// `empty` says where the files are, and how they are read.
    pub fn load(empty: Configuration, notices: &'n mut Vec<String>) -> Option<Configuration> {
        let (tree, given) = (Arc::clone(empty.tree()?), normalise(empty.given_folder()));
        let unit = empty.settings.unit.clone();
        let root = unit.as_ref().map_or_else(|| given.clone(), |unit| unit.module.clone());
        let mut loader =
            Self { tree, notices, configuration: empty, installed: Map::default(), read: Map::default() };
        let names = loader.tree.files_in(&given).ok()?;
        loader.read_manifest(unit.as_ref().and_then(|unit| unit.working_folder.as_ref()).unwrap_or(&root));
        loader.read.insert(loader.tree.real_path(&root), None);
        let (module, _) = loader.read_module(&root, &[])?;
        for (name, text) in loader.configuration.settings.environment.clone() {
            loader.configuration.assignments.insert(name, vec![Assignment::Environment(text)]);
        }
        loader.read_variable_files(&root);
        // Terragrunt copies a unit's files over its module's.
        if root != given {
            loader.read_variable_files(&given);
        }
        if names.iter().any(|name| name == LOCK_FILE) {
            loader.read_lock_file(&given.join(LOCK_FILE));
        }
        Some(Configuration { root: Arc::new(module), ..loader.configuration })
    }

    /// `working_folder` is where `init` ran.
    fn read_manifest(&mut self, working_folder: &Path) {
        let path = self.configuration.settings.data_folder.join(MANIFEST);
        let Ok(bytes) = self.tree.read(&path, LARGEST_FILE) else { return };
        let Ok(manifest) = serde_json::from_str::<Manifest>(without_mark(&String::from_utf8_lossy(&bytes)))
        else {
            return self
                .notices
                .push(format!("{} is damaged, so installed modules were not read", path.display()));
        };
        for module in manifest.modules {
            self.installed.insert(module.key, normalise(&working_folder.join(module.dir.replace('\\', "/"))));
        }
    }

    fn read_module(&mut self, folder: &Path, key: &[String]) -> Option<(Module, usize)> {
        let sources = source_names(&self.tree.files_in(folder).ok()?, self.configuration.settings.program);
        if sources.is_empty() {
            return None;
        }
        let mut parsed = Vec::new();
        let mut files = Vec::new();
        let mut incomplete = false;
        for name in &sources {
            match self.parse(&folder.join(name), parse_declarations) {
                Some((file, found)) => {
                    files.extend((!is_override(name)).then_some(file));
                    parsed.push((is_override(name), found));
                }
                None => incomplete = true,
            }
        }
        let mut module =
            Module { folder: folder.to_owned(), files, incomplete, ..declarations::assemble(parsed) };
        let calls = self.follow_calls(&mut module, folder, key);
        Some((module, calls))
    }

    fn follow_calls(&mut self, module: &mut Module, folder: &Path, key: &[String]) -> usize {
        let mut calls = 0;
        let mut cut_short = false;
        for (name, call) in &mut module.calls {
            let key = [key, std::slice::from_ref(name)].concat();
            let Some(child) = self.called_folder(folder, &call.source, &key) else { continue };
            if key.len() > DEEPEST_CALL {
                cut_short = true;
                continue;
            }
            match self.shared_module(&child, &key) {
                Some(child) if calls + child.calls < MOST_CALLS => {
                    calls += child.calls + 1;
                    call.module = Some(child.module);
                }
                Some(_) => cut_short = true,
                None => {}
            }
        }
        if cut_short {
            let folder = Path::new(".").join(folder);
            self.notices.push(format!("{} calls too many modules: some were not read", folder.display()));
        }
        calls
    }

    fn called_folder(&self, caller: &Path, source: &str, key: &[String]) -> Option<PathBuf> {
        let source = source.replace('\\', "/");
        let is_local = ["./", "../"].iter().any(|start| source.starts_with(start));
        let local = is_local.then(|| normalise(&caller.join(source)));
        let installed = self.installed.get(&key.join(".")).cloned();
        match self.configuration.origin {
            Origin::SavedPlan(_) => installed.or(local),
            // The manifest is as old as the last `init`.
            _ => local.or(installed),
        }
    }

    fn shared_module(&mut self, folder: &Path, key: &[String]) -> Option<Expanded> {
        let identity = self.tree.real_path(folder);
        if let Some(known) = self.read.get(&identity) {
            return known.clone();
        }
        self.read.insert(identity.clone(), None);
        let (module, calls) = self.read_module(folder, key)?;
        let expanded = Expanded { module: Arc::new(module), calls };
        self.read.insert(identity, Some(expanded.clone()));
        Some(expanded)
    }

    fn read_variable_files(&mut self, folder: &Path) {
        let names = self.tree.files_in(folder).unwrap_or_default();
        let with_ending = |test: fn(&str) -> bool| {
            names.iter().filter(move |name| test(name.strip_suffix(".json").unwrap_or(name)))
        };
        let default = with_ending(|name| name == "terraform.tfvars");
        for name in default.chain(with_ending(|name| name.ends_with(".auto.tfvars"))) {
            let read = self.parse(&folder.join(name), parse_assignments);
            self.configuration.lacks_variable_file |= read.is_none();
            for argument in read.into_iter().flat_map(|(_, body)| body.arguments) {
                let earlier = self.configuration.assignments.entry(argument.name.clone()).or_default();
                earlier.push(Assignment::Automatic(argument));
            }
        }
    }

    fn read_lock_file(&mut self, path: &Path) {
        for provider in self.parse(path, parse_declarations).into_iter().flat_map(|(_, providers)| providers)
        {
            let Some((source, written)) =
                provider.labels.first().zip(provider.block.body.argument("version"))
            else {
                continue;
            };
            let locked = written
                .value
                .text()
                .and_then(Version::parse)
                .map(|version| LockedProvider { version, span: written.span() });
            self.configuration
                .locked_providers
                .extend(locked.map(|locked| (provider_source(source), locked)));
        }
    }

    /// Reads and keeps one file. Where that fails it leaves a notice.
    fn parse<T>(
        &mut self,
        path: &Path,
        parser: fn(&SourceFile, FileId) -> Result<T, SyntaxError>,
    ) -> Option<(FileId, T)> {
        let parsed =
            self.tree.read(path, LARGEST_FILE).map_err(|error| error.to_string()).and_then(|bytes| {
                let id = add_file(&self.configuration, path, bytes);
                Ok((id, parser(&self.configuration.files[id], id).map_err(|error| error.to_string())?))
            });
        parsed.inspect_err(|cause| self.notices.push(format!("skipped {}: {cause}", path.display()))).ok()
    }
}

/// The files that make up a module, overrides last. For OpenTofu `x.tofu` hides `x.tf`, and Terraform
/// never reads it.
fn source_names(names: &[String], program: Program) -> Vec<String> {
    let has_tf =
        || names.iter().any(|name| split_name(name).is_some_and(|(_, ending)| ending.starts_with(".tf")));
    let reads_tofu = match program {
        Program::Terraform => false,
        Program::ProbablyTerraform => !has_tf(),
        Program::OpenTofu | Program::Unknown => true,
    };
    let is_source = |name: &&String| match split_name(name).filter(|_| !name.starts_with('.')) {
        Some((stem, ending)) if ending.starts_with(".tf") => {
            !reads_tofu || names.binary_search(&[stem, &ending.replace(".tf", ".tofu")].concat()).is_err()
        }
        Some(_) => reads_tofu,
        None => false,
    };
    let mut sources: Vec<String> = names.iter().filter(is_source).cloned().collect();
    sources.sort_by_key(|name| is_override(name));
    sources
}

fn split_name(name: &str) -> Option<(&str, &'static str)> {
    [".tf", ".tf.json", ".tofu", ".tofu.json"]
        .into_iter()
        .find_map(|end| Some((name.strip_suffix(end)?, end)))
}

fn is_override(name: &str) -> bool {
    split_name(name).is_some_and(|(stem, _)| stem == "override" || stem.ends_with("_override"))
}
