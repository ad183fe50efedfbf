//! Opens the files, folders and standard input that a command was given.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::args::InputArgs;
use super::saved_plan;
use super::working_directory::WorkingDirectory;
use crate::input;
use crate::join::Inputs;
use crate::model::config::Configuration;
use crate::model::tool::Program;
use crate::model::{Document, InputId};
use crate::support::paths::portable;

const STANDARD_INPUT: &str = "standard input";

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
    let folders = loader.files(args)?;
    if folders.len() == args.paths.len() {
        loader.piped(args)?;
    }
    let has_objects = |document: &Document| {
        matches!(document, Document::Plan(_) | Document::State(_) | Document::Report(..))
    };
    let brings_states = !loader.inputs.documents.iter().any(has_objects);
    for (input, folder) in folders {
        let state = WorkingDirectory(folder).local_state().filter(|_| brings_states);
        state.iter().try_for_each(|state| loader.file(state, args))?;
        loader.folder(input, folder)?;
        ensure!(
            state.is_some() || !loader.kinds[input.0].is_empty(),
            "{}: the folder has no .tf, .tf.json or .tofu file to read; give the root module's folder",
            portable(folder)
        );
    }
    Ok(loader)
}

impl Loader {
    /// Reads the paths of `args`, and nothing else.
    pub fn paths(&mut self, args: &InputArgs) -> Result<()> {
        self.files(args)?.into_iter().try_for_each(|(input, folder)| self.folder(input, folder))
    }

    /// Reads the files, and returns the folders. Which files of a folder count depends on the program
    /// that made the other inputs, so folders are read last.
    fn files<'a>(&mut self, args: &'a InputArgs) -> Result<Vec<(InputId, &'a Path)>> {
        let (mut folders, mut stdin_read) = (Vec::new(), false);
        for path in &args.paths {
            if path == Path::new("-") {
                if !std::mem::replace(&mut stdin_read, true) {
                    self.stream(STANDARD_INPUT, io::stdin().lock(), args)?;
                }
            } else if path.is_dir() {
                folders.push((self.reserve(path), path.as_path()));
            } else {
                self.file(path, args)?;
            }
        }
        Ok(folders)
    }

    pub fn next_id(&self) -> InputId {
        InputId(self.kinds.len())
    }

    /// Gives a folder its place among the inputs.
    pub fn reserve(&mut self, folder: &Path) -> InputId {
        self.next_input(portable(folder))
    }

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

    pub fn folder(&mut self, id: InputId, path: &Path) -> Result<()> {
        let first = self.inputs.folder_starts.last().copied().unwrap_or_default();
        let own = self.inputs.documents.iter().rev().take_while(|document| document.input() >= first);
        let program = own.map(|document| document.tool().program).max().unwrap_or_default();
        let settings = WorkingDirectory(path).run_settings(program);
        let config = input::config::read_folder(id, path, &settings, &mut self.inputs.notices)
            .with_context(|| portable(path))?;
        config.into_iter().for_each(|config| self.add(id, Document::Configuration(Box::new(config))));
        Ok(())
    }

    /// Reads standard input if something is piped or redirected to it.
    fn piped(&mut self, args: &InputArgs) -> Result<()> {
        let required = args.paths.is_empty();
        if io::stdin().is_terminal() {
            return if required { bail!(SHORT_HELP) } else { Ok(()) };
        }
        let mut stdin = io::stdin().lock();
        // Beside a folder, an empty stream is only what a CI job has for standard input.
        if !required && io::BufRead::fill_buf(&mut stdin).is_ok_and(<[u8]>::is_empty) {
            return Ok(());
        }
        self.stream(STANDARD_INPUT, stdin, args)
    }
}

/// The current folder's configuration, as one more input.
pub fn nearby(inputs: &mut Inputs, program: Program) -> Option<Configuration> {
    let id = InputId(inputs.names.len());
    let mut notices = Vec::new();
    let config = input::config::read_folder(
        id,
        Path::new("."),
        &WorkingDirectory(Path::new(".")).run_settings(program),
        &mut notices,
    )
    .ok()??;
    inputs.names.push(".".into());
    inputs.notices.extend(notices);
    Some(config)
}
