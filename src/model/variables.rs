//! The values that root variables are given.

use super::config::Argument;
use super::files::SourceFile;

/// `--var-file` or `--var`. Of two that set one variable, the later wins.
#[derive(Clone, Debug)]
pub enum VariableOption {
    File(SourceFile),
    Text { name: String, text: String },
}

/// One value for one variable.
#[derive(Clone, Debug)]
pub enum Assignment {
    /// `TF_VAR_NAME`.
    Environment(String),
    /// In `terraform.tfvars` or a `*.auto.tfvars` file, which every run reads.
    Automatic(Argument),
    /// In a file that was named, and that another run may not have been given.
    NamedFile(Argument),
    /// `--var`.
    Option(String),
}

impl Assignment {
    pub fn written(&self) -> Option<&Argument> {
        match self {
            Assignment::Automatic(argument) | Assignment::NamedFile(argument) => Some(argument),
            Assignment::Environment(_) | Assignment::Option(_) => None,
        }
    }
}
