//! Reads a saved plan with the help of the program that wrote it.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};

use super::input_args::InputArgs;
use super::process;
use super::terraform::Executable;
use super::working_directory::WorkingDirectory;
use crate::input::{self, Loaded, SavedPlan};
use crate::model::config::Configuration;
use crate::model::tool::Program;
use crate::model::{Document, InputId, Map, Plan, Set, State};

/// The plan, the state that it started from and the configuration that was planned.
/// `path` is where the archive came from, unless that was a stream.
pub fn read(input: InputId, saved: SavedPlan, path: Option<&Path>, args: &InputArgs) -> Result<Loaded> {
    let writer = Program::by_registry(&saved.state);
    let (plan, folder) = show(input, &saved, path, writer, args).map_err(|error| {
        let tool = writer.command();
        anyhow!(
            "it is a saved plan, which only {tool} can read, and {error:#}.\n\
             In the folder where it was made, after `{tool} init`, run: {tool} show -json PLANFILE | tfsleuth"
        )
    })?;
    let mut loaded = Loaded::default();
    let state = saved.previous_state(input).unwrap_or_else(|error| {
        loaded.notices.push(format!("the state inside it is not used: {error:#}"));
        None
    });
    let state = state.map(|state| as_stored(state, &plan)).filter(|state| !state.objects.is_empty());
    let configuration = configuration(input, saved.sources, &folder, plan.tool.program, &mut loaded.notices)?;
    loaded.documents.push(Document::Plan(plan));
    loaded.documents.extend(state.map(Document::State));
    loaded
        .documents
        .extend(configuration.map(|configuration| Document::Configuration(Box::new(configuration))));
    Ok(loaded)
}

/// Runs `show -json` wherever the plan's providers may be installed, and says where it worked.
fn show(
    input: InputId,
    saved: &SavedPlan,
    path: Option<&Path>,
    writer: Program,
    args: &InputArgs,
) -> Result<(Box<Plan>, PathBuf)> {
    let programs = programs(args.terraform.as_deref(), writer)?;
    let mut copy = None;
    // What came compressed or through a pipe must be written out first.
    let is_archive = |path: &&Path| {
        path.metadata().is_ok_and(|file| file.is_file() && file.len() == saved.bytes.len() as u64)
    };
    let file = match path.filter(is_archive) {
        Some(path) => std::path::absolute(path)?,
        None => {
            let copy =
                copy.insert(tempfile::NamedTempFile::new().context("no temporary file could be made")?);
            copy.write_all(&saved.bytes).context("its temporary copy could not be written")?;
            copy.path().to_owned()
        }
    };
    let mut first_error = None;
    for folder in folders(path, args) {
        for program in &programs {
            match show_in(input, program, &folder, &file) {
                Ok(plan) => return Ok((plan, folder)),
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
    }
    Err(first_error.unwrap_or_else(|| anyhow!("there is no folder to run it in")))
}

/// Only OpenTofu's own registry shows for certain which program wrote a plan.
fn programs(given: Option<&Path>, writer: Program) -> Result<Vec<Executable>> {
    let candidates = [writer, Program::OpenTofu].into_iter().map(|program| Executable::find(given, program));
    let mut programs = candidates.collect::<Result<Vec<_>>>()?;
    programs.dedup_by(|one, other| one.0 == other.0);
    Ok(programs)
}

/// The folders that were given, the plan's own and the current one, the initialised ones first.
fn folders(path: Option<&Path>, args: &InputArgs) -> Vec<PathBuf> {
    let given = args.paths.iter().map(PathBuf::as_path);
    let nearby = path.and_then(Path::parent).into_iter().chain([Path::new(".")]);
    let mut seen = Set::default();
    let is_new = |folder: &&Path| folder.is_dir() && seen.insert(folder.canonicalize().ok());
    let mut folders: Vec<PathBuf> = given.chain(nearby).filter(is_new).map(Path::to_owned).collect();
    folders.sort_by_key(|folder| !WorkingDirectory(folder).data_folder().is_dir());
    folders
}

fn show_in(input: InputId, program: &Executable, folder: &Path, file: &Path) -> Result<Box<Plan>> {
    let name = program.0.file_name().unwrap_or_default().display();
    let mut command = program.command(folder);
    // Settings meant for the user's own runs would spoil the output, or add to their log.
    for setting in ["TF_LOG", "TF_LOG_CORE", "TF_LOG_PROVIDER", "TF_CLI_ARGS", "TF_CLI_ARGS_show"] {
        command.env_remove(setting);
    }
    let output = process::output(command.args(["show", "-json", "-no-color"]).arg(file))?;
    if !output.status.success() {
        let cause = first_error(input, &output.stderr).unwrap_or_else(|| output.status.to_string());
        bail!("{name} failed on it ({cause})");
    }
    let printed =
        input::read(input, &output.stdout[..]).with_context(|| format!("what {name} printed is unusable"))?;
    let plan = printed.documents.into_iter().find_map(|document| match document {
        Document::Plan(plan) => Some(plan),
        _ => None,
    });
    plan.with_context(|| format!("{name} printed no plan for it"))
}

/// Only the summary, since the rest of an error may quote a secret.
fn first_error(input: InputId, printed: &[u8]) -> Option<String> {
    input::read(input, printed)
        .ok()?
        .documents
        .into_iter()
        .find_map(|document| match document {
            Document::Transcript(transcript) => {
                transcript.diagnostics.into_iter().find(|diagnostic| diagnostic.is_error)
            }
            _ => None,
        })
        .map(|error| error.summary)
}

/// Terraform keeps that state with the plan's imports and moves already made.
fn as_stored(mut state: State, plan: &Plan) -> State {
    let changes: Map<_, _> = plan.changes.iter().map(|change| (&change.address, change)).collect();
    state.objects.retain_mut(|object| {
        let Some(change) = changes.get(&object.address) else { return true };
        if let Some(previous) = &change.previous_address {
            object.address = previous.clone();
        }
        change.importing.is_none()
    });
    state
}

/// Files on disk are better while they are the ones that were planned, since a fix can edit them.
fn configuration(
    input: InputId,
    sources: Vec<(PathBuf, String)>,
    folder: &Path,
    program: Program,
    notices: &mut Vec<String>,
) -> Result<Option<Configuration>> {
    let mut planned = sources.iter().filter(|(path, _)| !path.ends_with("modules.json")).peekable();
    let is_on_disk = |(path, text): &(PathBuf, String)| {
        let path = folder.join(path);
        path.is_file() && std::fs::read_to_string(path).is_ok_and(|stored| stored == *text)
    };
    if planned.peek().is_some() && planned.all(is_on_disk) {
        return input::config::read_folder(
            input,
            folder,
            WorkingDirectory(folder).run_settings(program),
            notices,
        );
    }
    Ok(input::config::read_files(input, sources, notices))
}
