//! Finds and starts `terraform` or `tofu`.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

use crate::model::tool::Program;

/// A program that is known to exist.
#[derive(Clone, Debug)]
pub struct Executable(pub PathBuf);

impl Executable {
    /// The one given with `--terraform`, or else `preferred`, or else whichever is installed.
    pub fn find(given: Option<&Path>, preferred: Program) -> Result<Self> {
        if let Some(given) = given {
            let found = if given.components().count() > 1 { Some(given.to_owned()) } else { on_path(given) };
            return match found.filter(|path| path.is_file()) {
                // It will be started in another folder.
                Some(path) => Ok(Self(std::path::absolute(path)?)),
                None => bail!("--terraform {}: there is no such program", given.display()),
            };
        }
        match [preferred, Program::Terraform, Program::OpenTofu]
            .into_iter()
            .find_map(|program| on_path(Path::new(program.command())))
        {
            Some(path) => Ok(Self(std::path::absolute(path)?)),
            None => bail!("neither terraform nor tofu is on the PATH; name one with --terraform"),
        }
    }

    /// A run in `folder` that asks nothing and checks for no update.
    pub fn command(&self, folder: &Path) -> Command {
        let mut command = Command::new(&self.0);
        command.current_dir(folder).stdin(Stdio::null());
        command.envs([("TF_INPUT", "0"), ("TF_IN_AUTOMATION", "1"), ("CHECKPOINT_DISABLE", "1")]);
        command
    }
}

/// A scratch folder that only this user can read, since a plan holds every secret of its state.
pub fn private_folder() -> Result<tempfile::TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix("tfsleuth-").tempdir().context("cannot make a scratch folder")
}

fn on_path(name: &Path) -> Option<PathBuf> {
    let path = std::env::var_os("PATH")?;
    let candidates = std::env::split_paths(&path).map(|folder| folder.join(name));
    candidates
        .flat_map(|file| [file.with_extension(std::env::consts::EXE_EXTENSION), file])
        .find(|file| file.is_file())
}
