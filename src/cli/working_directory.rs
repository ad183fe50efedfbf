//! What `init` and `workspace select` have left in a root module's folder.

use std::path::{Path, PathBuf};

use crate::model::Value;
use crate::model::config::DEFAULT_WORKSPACE;
use crate::model::config::RunSettings;
use crate::model::tool::Program;
use crate::support::paths::normalise;

/// Where the local backend keeps the states of `terraform workspace new`.
pub const NAMED_STATES: &str = "terraform.tfstate.d";

pub struct WorkingDirectory<'p>(pub &'p Path);

impl WorkingDirectory<'_> {
    pub fn data_folder(&self) -> PathBuf {
        let given = std::env::var_os("TF_DATA_DIR").filter(|folder| !folder.is_empty());
        normalise(&self.0.join(given.unwrap_or_else(|| ".terraform".into())))
    }

    pub fn selected_workspace(&self) -> String {
        let recorded = || std::fs::read_to_string(self.data_folder().join("environment")).ok();
        let name = std::env::var("TF_WORKSPACE").ok().filter(|name| !name.is_empty()).or_else(recorded);
        name.map_or_else(|| DEFAULT_WORKSPACE.into(), |name| name.trim().into())
    }

    /// The selected workspace's state under the local backend. A remote one leaves an empty file behind.
    pub fn local_state(&self) -> Option<PathBuf> {
        let folder = match self.selected_workspace() {
            name if name == DEFAULT_WORKSPACE => self.0.to_owned(),
            name => self.0.join(NAMED_STATES).join(name),
        };
        let state = normalise(&folder.join("terraform.tfstate"));
        state.metadata().is_ok_and(|file| file.is_file() && file.len() > 0).then_some(state)
    }

    /// The program that wrote the lock file.
    pub fn program(&self) -> Program {
        Program::by_registry(&std::fs::read_to_string(self.0.join(".terraform.lock.hcl")).unwrap_or_default())
    }

    /// The kind of backend that `init` recorded.
    pub fn backend(&self) -> Option<String> {
        let record =
            Value::from_json(&std::fs::read_to_string(self.data_folder().join("terraform.tfstate")).ok()?)
                .ok()?;
        Some(record.member("backend")?.member("type")?.as_str()?.to_owned())
    }

    /// `program` is the one that made the other inputs, as far as they show.
    pub fn run_settings(&self, program: Program) -> RunSettings {
        let program =
            if program > Program::ProbablyTerraform { program } else { program.max(self.program()) };
        let variable = |(name, text): (std::ffi::OsString, std::ffi::OsString)| {
            Some((name.to_str()?.strip_prefix("TF_VAR_")?.to_owned(), text.into_string().ok()?))
        };
        let unit = super::terragrunt::unit_in(self.0);
        let working_folder = unit.as_ref().and_then(|unit| unit.working_folder.as_deref()).unwrap_or(self.0);
        RunSettings {
            program,
            data_folder: WorkingDirectory(working_folder).data_folder(),
            workspace: Some(self.selected_workspace()),
            environment: std::env::vars_os().filter_map(variable).collect(),
            unit,
        }
    }
}
