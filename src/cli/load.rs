//! Opens the files, folders and standard input that a command was given.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::args::InputArgs;
use super::saved_plan;
use crate::input;
use crate::join::Inputs;
use crate::model::config::Configuration;
use crate::model::{Document, InputId};
use crate::support::paths::portable;

const STANDARD_INPUT: &str = "standard input";
const LOCAL_STATE: &str = "terraform.tfstate";

const SHORT_HELP: &str = "\
nothing to read. Give a plan, and anything else that you have:

  terraform show -json tfplan | tfsleuth
  tfsleuth plan.txt . terraform.tfstate debug.log

`tfsleuth --help` lists the commands.";

/// The documents that were read, and what each input held.
#[derive(Default)]
pub struct Loader {
    pub inputs: Inputs,
    /// By [`InputId`].
    pub kinds: Vec<Vec<&'static str>>,
    /// Whether the current folder's configuration may stand in where none was given.
    pub look_nearby: bool,
    /// It is one workspace of a tree, and has no error to print.
    pub is_one_of_many: bool,
}

/// Reads the inputs of a command line.
pub fn given(args: &InputArgs) -> Result<Loader> {
    let mut loader = Loader { look_nearby: true, ..Loader::default() };
    let mut stdin_read = false;
    for path in &args.paths {
        if path == Path::new("-") {
            if !std::mem::replace(&mut stdin_read, true) {
                loader.stream(STANDARD_INPUT, io::stdin().lock(), args)?;
            }
        } else if path.is_dir() {
            loader.folder(path)?;
        } else {
            loader.file(path, args)?;
        }
    }
    if args.paths.iter().all(|path| path.is_dir()) && !loader.piped(args)? {
        // Only folders were given, so each brings its own state.
        for state in
            args.paths.iter().map(|folder| folder.join(LOCAL_STATE)).filter(|state| has_content(state))
        {
            loader.file(state.strip_prefix(".").unwrap_or(&state), args)?;
        }
    }
    if let Some(empty) = loader.kinds.iter().position(Vec::is_empty).filter(|&at| {
        args.paths.get(at).is_some_and(|folder| folder.is_dir() && !loader.brought_state(folder))
    }) {
        bail!(
            "{}: the folder has no .tf, .tf.json or .tofu file to read; give the root module's folder",
            loader.inputs.names[empty]
        );
    }
    Ok(loader)
}

/// A remote backend leaves an empty local state behind.
fn has_content(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() > 0)
}

impl Loader {
    fn next_input(&mut self, name: String) -> InputId {
        self.inputs.names.push(name);
        self.kinds.push(Vec::new());
        InputId(self.kinds.len() - 1)
    }

    pub fn add(&mut self, input: InputId, document: Document) {
        if !self.kinds[input.0].contains(&document.kind()) {
            self.kinds[input.0].push(document.kind());
        }
        self.inputs.documents.push(document);
    }

    fn brought_state(&self, folder: &Path) -> bool {
        let state = folder.join(LOCAL_STATE);
        self.inputs.names.contains(&portable(state.strip_prefix(".").unwrap_or(&state)))
    }

    pub fn file(&mut self, path: &Path, args: &InputArgs) -> Result<()> {
        let name = portable(path);
        let file = File::open(path).with_context(|| format!("{name}: cannot be opened"))?;
        self.read(&name, |id| input::read_file(id, file), Some(path), args)
    }

    pub fn stream(&mut self, name: &str, source: impl Read, args: &InputArgs) -> Result<()> {
        self.read(name, |id| input::read(id, source), None, args)
    }

    fn read(
        &mut self,
        name: &str,
        read: impl FnOnce(InputId) -> Result<input::Loaded>,
        path: Option<&Path>,
        args: &InputArgs,
    ) -> Result<()> {
        let id = self.next_input(name.into());
        let mut loaded = read(id).with_context(|| name.to_owned())?;
        if let Some(saved) = loaded.saved_plan {
            loaded = saved_plan::read(id, saved, path, args).with_context(|| name.to_owned())?;
        }
        self.inputs.notices.extend(loaded.notices.iter().map(|notice| format!("{name}: {notice}")));
        loaded.documents.into_iter().for_each(|document| self.add(id, document));
        Ok(())
    }

    pub fn folder(&mut self, path: &Path) -> Result<()> {
        let id = self.next_input(portable(path));
        let config =
            input::config::read_folder(id, path, &mut self.inputs.notices).with_context(|| portable(path))?;
        config.into_iter().for_each(|config| self.add(id, Document::Configuration(Box::new(config))));
        Ok(())
    }

    /// Reads standard input if something is piped or redirected to it.
    fn piped(&mut self, args: &InputArgs) -> Result<bool> {
        let required = args.paths.is_empty();
        if io::stdin().is_terminal() {
            return if required { bail!(SHORT_HELP) } else { Ok(false) };
        }
        let mut stdin = io::stdin().lock();
        // Beside a folder, an empty stream is only what a CI job has for standard input.
        if !required && io::BufRead::fill_buf(&mut stdin).is_ok_and(<[u8]>::is_empty) {
            return Ok(false);
        }
        self.stream(STANDARD_INPUT, stdin, args).map(|()| true)
    }
}

/// The current folder's configuration, as one more input.
pub fn nearby(inputs: &mut Inputs) -> Option<Configuration> {
    let id = InputId(inputs.names.len());
    let mut notices = Vec::new();
    let config = input::config::read_folder(id, Path::new("."), &mut notices).ok()??;
    inputs.names.push(".".into());
    inputs.notices.extend(notices);
    Some(config)
}
