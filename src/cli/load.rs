//! Opens the files, folders and standard input that a command was given.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::input_args::InputArgs;
use super::saved_plan;
use super::working_directory::WorkingDirectory;
use crate::analysis::Joined;
use crate::input;
use crate::input::config::{assign, source_file};
use crate::join::{Inputs, assemble};
use crate::model::config::Configuration;
use crate::model::files::SourceFile;
use crate::model::reply::ReplyContent;
use crate::model::tool::Program;
use crate::model::variables::VariableOption;
use crate::model::{Document, InputId};
use crate::support::paths::{normalise, portable};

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
    pub base: super::base::BaseArgs,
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
    pub fn against(self, base: &super::base::BaseArgs) -> Self {
        Self { base: base.clone(), ..self }
    }

    /// Gives each configuration its variables, and sorts the documents into workspaces.
    pub fn join(mut self, args: &InputArgs) -> Result<Joined> {
        let options = [self.variable_files(), args.variables.read()?].concat();
        if let (Some(VariableOption::File(file)), true) = (options.first(), self.inputs.documents.is_empty())
        {
            bail!(
                "{}: it is a variable file, which means something only beside its configuration; add the folder",
                portable(&file.path)
            );
        }
        let Loader { mut inputs, mut kinds, look_nearby, base } = self;
        for document in &mut inputs.documents {
            if let Document::Configuration(config) = document {
                assign(config, &options)?;
            }
        }
        let program =
            inputs.documents.iter().map(|document| document.tool().program).max().unwrap_or_default();
        let mut assigned = Ok(());
        let workspaces = assemble(&mut inputs, |inputs| {
            let mut config = look_nearby.then(|| nearby(inputs, program))??;
            assigned = assign(&mut config, &options);
            Some(config)
        });
        assigned?;
        kinds.resize(inputs.names.len(), vec!["configuration"]);
        let mut notices = inputs.notices;
        if !options.is_empty() && workspaces.iter().all(|workspace| workspace.sources.is_none()) {
            notices
                .push("the variables are not used, since no configuration folder is among the inputs".into());
        }
        base.add_to(Joined {
            workspaces,
            inputs: inputs.names.into_iter().zip(kinds).collect(),
            notices,
            set_aside: inputs.set_aside,
        })
    }

    /// Takes the variable files out of the documents. One in JSON is told from an API reply by
    /// setting nothing but variables that a configuration among the inputs declares.
    fn variable_files(&mut self) -> Vec<VariableOption> {
        let roots: Vec<_> = (self.inputs.documents.iter())
            .filter_map(|document| {
                if let Document::Configuration(config) = document { Some(config.root.clone()) } else { None }
            })
            .collect();
        let is_variables = |document: &mut Document| match document {
            Document::Reply(reply) if let ReplyContent::Data(value) = &reply.content => {
                !value.is_empty()
                    && value.elements().is_empty()
                    && roots
                        .iter()
                        .any(|root| value.members().all(|(name, _)| root.variables.contains_key(name)))
            }
            other => matches!(other, Document::Variables(..)),
        };
        let mut options = Vec::new();
        for document in self.inputs.documents.extract_if(.., is_variables) {
            let path = normalise(Path::new(&self.inputs.names[document.input().0]));
            self.kinds[document.input().0] =
                vec![Document::Variables(document.input(), String::new()).kind()];
            // On disk it is read again as it is, so that a fix can edit it.
            let on_disk = path
                .is_file()
                .then(|| std::fs::read(&path).ok())
                .flatten()
                .map(|bytes| source_file(&path, bytes));
            let as_read = || {
                if let Document::Variables(_, text) = document {
                    Some(SourceFile::new(path, text))
                } else {
                    None
                }
            };
            options.extend(on_disk.or_else(as_read).map(VariableOption::File));
        }
        options
    }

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
        let config = input::config::read_folder(id, path, settings, &mut self.inputs.notices)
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
fn nearby(inputs: &mut Inputs, program: Program) -> Option<Configuration> {
    let id = InputId(inputs.names.len());
    let mut notices = Vec::new();
    let config = input::config::read_folder(
        id,
        Path::new("."),
        WorkingDirectory(Path::new(".")).run_settings(program),
        &mut notices,
    )
    .ok()??;
    inputs.names.push(".".into());
    inputs.notices.extend(notices);
    Some(config)
}
