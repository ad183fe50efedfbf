//! Finds and starts `terraform` or `tofu`.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Terraform,
    OpenTofu,
}

/// A program that is known to exist.
#[derive(Clone, Debug)]
pub struct Program(pub PathBuf);

impl Tool {
    pub fn name(self) -> &'static str {
        match self {
            Tool::Terraform => "terraform",
            Tool::OpenTofu => "tofu",
        }
    }

    /// The tool that a lock file or a state names as its providers' registry.
    pub fn that_wrote(text: &str) -> Option<Self> {
        let hosts = [("registry.opentofu.org/", Tool::OpenTofu), ("registry.terraform.io/", Tool::Terraform)];
        hosts.into_iter().find(|(host, _)| text.contains(host)).map(|(_, tool)| tool)
    }

    /// The tool that initialised a folder.
    pub fn of_folder(folder: &Path) -> Option<Self> {
        Self::that_wrote(&std::fs::read_to_string(folder.join(".terraform.lock.hcl")).ok()?)
    }
}

impl Program {
    /// The one given with `--terraform`, or else `preferred`, or else whichever is installed.
    pub fn find(given: Option<&Path>, preferred: Option<Tool>) -> Result<Self> {
        if let Some(given) = given {
            let found = if given.components().count() > 1 { Some(given.to_owned()) } else { on_path(given) };
            return match found.filter(|path| path.is_file()) {
                // It will be started in another folder.
                Some(path) => Ok(Self(std::path::absolute(path)?)),
                None => bail!("--terraform {}: there is no such program", given.display()),
            };
        }
        let mut tools = preferred.into_iter().chain([Tool::Terraform, Tool::OpenTofu]);
        match tools.find_map(|tool| on_path(Path::new(tool.name()))) {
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
