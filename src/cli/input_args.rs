//! The arguments that say what to read, which every command has.

use crate::model::pattern::AddressPattern;
use clap::Args;
use std::path::PathBuf;

/// What every command that analyses something takes.
#[derive(Args, Clone, Default)]
pub struct InputArgs {
    /// Plans, states, schemas, logs, API replies and configuration folders, in any order; - is standard input
    #[arg(value_name = "INPUT")]
    pub paths: Vec<PathBuf>,
    /// Only these resources and their chains; * stands for any text [repeatable]
    #[arg(long, value_name = "PATTERN")]
    pub address: Vec<AddressPattern>,
    #[command(flatten)]
    pub variables: super::variables::VariableArgs,
    /// The settings file [default: tfsleuth.toml, here or in a folder above]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// A provider pack of your own [repeatable]
    #[arg(long, value_name = "FILE")]
    pub pack: Vec<PathBuf>,
    /// The terraform or tofu program to start, where one is needed
    #[arg(long, value_name = "PATH")]
    pub terraform: Option<PathBuf>,
}
