//! Asks Terraform what has changed in one workspace, without locking or writing its state.

use std::fs::File;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};

use crate::cli::discover::Unit;
use crate::cli::input_args::InputArgs;
use crate::cli::load::Loader;
use crate::cli::process::{self, Interrupt};
use crate::cli::terraform::{Executable, private_folder};
use crate::cli::working_directory::WorkingDirectory;
use crate::credentials::is_credential_name;
use crate::model::Document;
use crate::model::tool::Program;
use crate::redact::MASK;

/// A shorter value turns up in a message by chance.
const SHORTEST_SECRET: usize = 6;

pub struct Refresher<'a> {
    pub args: &'a InputArgs,
    pub limit: Duration,
    pub interrupt: &'a Interrupt,
}

impl Refresher<'_> {
    /// Adds a refresh-only plan to `loader`, or else what the program said when it failed.
    pub fn run(&self, unit: &Unit, root: &Path, loader: &mut Loader) -> Result<()> {
        let program = self.program(unit, root)?;
        let name = program.0.file_stem().unwrap_or_default().display().to_string();
        let scratch = private_folder()?;
        let [plan, json, errors] = ["plan", "json", "errors"].map(|file| scratch.path().join(file));
        let deadline = Instant::now() + self.limit;
        let mut planning = self.command(&program, unit, root, scratch.path())?;
        planning
            .args(["plan", "-refresh-only", "-lock=false", "-input=false", "-no-color", "-out"])
            .arg(&plan);
        planning.stdout(Stdio::null());
        let mut showing = self.command(&program, unit, root, scratch.path())?;
        showing.args(["show", "-json", "-no-color"]).arg(&plan).stdout(File::create(&json)?);
        showing.env_remove("TF_CLI_ARGS").env_remove("TF_CLI_ARGS_show");
        for (step, mut command) in [("plan -refresh-only", planning), ("show", showing)] {
            command.stderr(File::create(&errors)?);
            let status = process::run(&mut command, Some(deadline), self.interrupt);
            let Some(status) = status.with_context(|| format!("{name} could not be started"))? else {
                bail!(
                    "`{name} {step}` was stopped at the time limit of {} s; --timeout raises it",
                    self.limit.as_secs()
                );
            };
            // `-detailed-exitcode` in TF_CLI_ARGS_plan makes 2 the code of a plan with changes.
            let has_changes = status.code() == Some(2) && step != "show" && plan.exists();
            if !status.success() && !has_changes {
                let said = self.complaint(unit, &errors, loader).unwrap_or_else(|| status.to_string());
                bail!("`{name} {step}` failed: {said}");
            }
        }
        loader.stream(&format!("refresh of {}", unit.name), File::open(&json)?, self.args)?;
        let Some(Document::Plan(plan)) = loader.inputs.documents.last() else {
            bail!("`{name} show` printed no plan")
        };
        if plan.refreshed.is_empty() && plan.drift.is_empty() {
            loader
                .inputs
                .notices
                .push(format!("{}: its state is empty, so there was nothing to refresh", unit.name));
        }
        Ok(())
    }

    fn program(&self, unit: &Unit, root: &Path) -> Result<Executable> {
        if unit.is_terragrunt {
            let found = Executable::find(Some(Path::new("terragrunt")), Program::Unknown);
            return found.map_err(|_| anyhow!("it is a Terragrunt unit, and terragrunt is not on the PATH"));
        }
        Executable::find(self.args.terraform.as_deref(), WorkingDirectory(root).program())
    }

    fn command(&self, program: &Executable, unit: &Unit, root: &Path, scratch: &Path) -> Result<Command> {
        let mut command = program.command(root);
        // A provider that is killed leaves its socket in the temporary folder.
        command.env("TMPDIR", scratch).envs(unit.selected.iter().map(|name| ("TF_WORKSPACE", name)));
        for setting in ["TF_LOG", "TF_LOG_CORE", "TF_LOG_PROVIDER"] {
            command.env_remove(setting);
        }
        if unit.is_terragrunt {
            // Each setting has two names, for the releases before and after 0.73.
            command.envs(["TG_NON_INTERACTIVE", "TERRAGRUNT_NON_INTERACTIVE"].map(|name| (name, "true")));
            command.envs(["TG_TF_FORWARD_STDOUT", "TERRAGRUNT_FORWARD_TF_STDOUT"].map(|name| (name, "true")));
            if let Some(given) = &self.args.terraform {
                let inner = Executable::find(Some(given), Program::Unknown)?;
                command.envs(["TG_TF_PATH", "TERRAGRUNT_TFPATH"].map(|name| (name, &inner.0)));
            }
        }
        Ok(command)
    }

    /// The first error. All that was said becomes an input, so that a failed call is diagnosed too.
    fn complaint(&self, unit: &Unit, errors: &Path, loader: &mut Loader) -> Option<String> {
        let said = without_own_secrets(String::from_utf8_lossy(&std::fs::read(errors).ok()?).into_owned());
        // A wrapper's own words are no input of any known kind.
        let _ = loader.stream(&format!("refresh of {}", unit.name), said.as_bytes(), self.args);
        let first = loader.inputs.documents.iter().find_map(|document| match document {
            Document::Transcript(transcript) => {
                transcript.diagnostics.iter().find(|diagnostic| diagnostic.is_error)
            }
            _ => None,
        });
        match first {
            Some(error) => Some(match error.detail.lines().next() {
                Some(detail) => format!("{}: {detail}", error.summary),
                None => error.summary.clone(),
            }),
            None => said.lines().map(str::trim).rfind(|line| !line.is_empty()).map(str::to_owned),
        }
    }
}

/// The program got its credentials from this environment, and no input shows them.
fn without_own_secrets(text: String) -> String {
    let settings = std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    let secrets = settings.filter(|(name, value)| {
        value.len() >= SHORTEST_SECRET && (is_credential_name(name) || name.starts_with("TF_TOKEN_"))
    });
    secrets.fold(text, |text, (_, secret)| text.replace(&secret, MASK))
}
