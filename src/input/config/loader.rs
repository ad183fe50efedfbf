//! Finds the files of each module, and follows module calls.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;

use super::store::Store;
use super::{RunSettings, SyntaxError, declarations, parse_assignments, parse_declarations, without_mark};
use crate::model::config::{Configuration, Module};
use crate::model::tool::Program;
use crate::model::{Map, Version};
use crate::support::paths::normalise;

/// A few folders that each call the next twice expand to more calls than any walk can visit.
const MOST_CALLS: usize = 50_000;
const DEEPEST_CALL: usize = 64;

const LOCK_FILE: &str = ".terraform.lock.hcl";
const MANIFEST: &str = "modules/modules.json";

pub struct Loader<'n> {
    store: Store,
    root: PathBuf,
    settings: &'n RunSettings,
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
    pub fn new(store: Store, root: PathBuf, settings: &'n RunSettings, notices: &'n mut Vec<String>) -> Self {
        let configuration = Configuration::default();
        Self {
            store,
            root,
            settings,
            notices,
            configuration,
            installed: Map::default(),
            read: Map::default(),
        }
    }

    pub fn load(mut self) -> Option<Configuration> {
        let root = self.root.clone();
        let names = self.store.list(&root).ok()?;
        self.read_manifest();
        self.read.insert(self.store.identity(&root), None);
        let (mut module, _) = self.read_module(&root, &[])?;
        module.incomplete |= !self.read_variable_files(&names);
        if names.iter().any(|name| name == LOCK_FILE) {
            self.read_lock_file();
        }
        Some(Configuration { root: Arc::new(module), ..self.configuration })
    }

    fn read_manifest(&mut self) {
        let Ok(file) = self.store.read(&self.settings.data_folder.join(MANIFEST)) else { return };
        let Ok(manifest) = serde_json::from_str::<Manifest>(without_mark(&file.text)) else {
            let path = file.path.display();
            return self.notices.push(format!("{path} is damaged, so installed modules were not read"));
        };
        for module in manifest.modules {
            self.installed.insert(module.key, normalise(&self.root.join(module.dir.replace('\\', "/"))));
        }
    }

    fn read_module(&mut self, folder: &Path, key: &[String]) -> Option<(Module, usize)> {
        let names = self.store.list(folder).ok()?;
        let sources =
            if self.store.is_single_file() { names } else { source_names(&names, self.settings.program) };
        if sources.is_empty() {
            return None;
        }
        let mut parsed = Vec::new();
        let mut files = Vec::new();
        let mut incomplete = false;
        for name in &sources {
            match self.parse(&folder.join(name), parse_declarations) {
                Some(found) => {
                    files.extend((!is_override(name)).then(|| self.configuration.files.len() - 1));
                    parsed.push((is_override(name), found));
                }
                None => incomplete = true,
            }
        }
        let mut module = Module { files, incomplete, ..declarations::assemble(parsed) };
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
        match self.store {
            // The manifest is as old as the last `init`.
            Store::Disk => local.or(installed),
            Store::Memory(_) => installed.or(local),
        }
    }

    fn shared_module(&mut self, folder: &Path, key: &[String]) -> Option<Expanded> {
        let identity = self.store.identity(folder);
        if let Some(known) = self.read.get(&identity) {
            return known.clone();
        }
        self.read.insert(identity.clone(), None);
        let (module, calls) = self.read_module(folder, key)?;
        let expanded = Expanded { module: Arc::new(module), calls };
        self.read.insert(identity, Some(expanded.clone()));
        Some(expanded)
    }

    /// Returns whether all of them could be read.
    fn read_variable_files(&mut self, names: &[String]) -> bool {
        let with_ending = |test: fn(&str) -> bool| {
            names.iter().filter(move |name| test(name.strip_suffix(".json").unwrap_or(name)))
        };
        let default = with_ending(|name| name == "terraform.tfvars");
        let mut all_read = true;
        for name in default.chain(with_ending(|name| name.ends_with(".auto.tfvars"))) {
            let body = self.parse(&self.root.join(name), parse_assignments);
            all_read &= body.is_some();
            let values = body.into_iter().flat_map(|body| body.arguments);
            self.configuration.variable_values.extend(values.map(|value| (value.name.clone(), value)));
        }
        all_read
    }

    fn read_lock_file(&mut self) {
        for provider in self.parse(&self.root.join(LOCK_FILE), parse_declarations).into_iter().flatten() {
            let version = provider.block.body.argument("version").and_then(|it| it.value.text());
            if let (Some(source), Some(version)) = (provider.labels.first(), version.and_then(Version::parse))
            {
                self.configuration
                    .locked_providers
                    .insert(crate::model::state::provider_source(source), version);
            }
        }
    }

    /// Reads and keeps one file. Where that fails it leaves a notice.
    fn parse<T>(
        &mut self,
        path: &Path,
        parser: fn(&Path, &str, usize) -> Result<T, SyntaxError>,
    ) -> Option<T> {
        let files = &mut self.configuration.files;
        let parsed = self.store.read(path).map_err(|error| error.to_string()).and_then(|mut file| {
            file.editable &= !path.starts_with(&self.settings.data_folder);
            let parsed = parser(path, &file.text, files.len()).map_err(|error| error.to_string())?;
            files.push(file);
            Ok(parsed)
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
