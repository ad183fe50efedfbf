//! The command line. Help, completions and the man page are all made from it.

use clap::{Args, Parser, Subcommand, ValueEnum};

use super::check::CheckArgs;
use super::drift::DriftArgs;
use super::input_args::InputArgs;
use super::print::OutputArgs;

const EXAMPLES: &str = "\
Examples:
  terraform show -json tfplan | tfsleuth        Explain every destruction in a plan
  tfsleuth plan.txt . debug.log                 Add the configuration and a log for a sharper answer
  tfsleuth compare terraform.tfstate .          List what differs after an import, with no plan
  tfsleuth fix --adopt --verify --write .       Edit the configuration until the plan is empty
  tfsleuth plan.json . --base origin/main       Name the line of a pull request that destroys
  tfsleuth fix plan.json . | git apply          Patch the configuration to keep the objects
  tfsleuth check plan.json                      Fail a pipeline on an accident
  tfsleuth drift --recursive live --refresh     Report what changed outside Terraform

Exit codes: 0 done or passed, 1 the gate failed, 2 bad usage or an unreadable input.";

/// Explains why a Terraform or OpenTofu plan destroys something, and how to keep it
#[derive(Parser)]
#[command(name = "tfsleuth", version, args_conflicts_with_subcommands = true, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub explain: ExplainArgs,
}

#[derive(Subcommand)]
pub enum Command {
    /// Say why things are destroyed, missing or failing (the default)
    Explain(ExplainArgs),
    /// Fail where a plan destroys something by accident, or cannot be trusted
    Check(CheckArgs),
    /// Report what changed outside Terraform
    Drift(DriftArgs),
    /// List every difference between the configuration and the objects, with or without a plan
    Compare(super::compare::CompareArgs),
    /// Show what each argument comes to, and where that is written
    Trace(super::trace::TraceArgs),
    /// Print or apply the patch that keeps the objects
    Fix(super::fix::FixArgs),
    /// List the causes, or print the manual page of one
    Causes {
        /// A cause's id, such as import-gap
        id: Option<String>,
    },
    /// Print the JSON Schema of a file format
    Schema { of: SchemaKind },
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the man page, as roff
    Man,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum SchemaKind {
    Report,
    Settings,
    Pack,
}

#[derive(Args)]
pub struct ExplainArgs {
    #[command(flatten)]
    pub inputs: InputArgs,
    #[command(flatten)]
    pub base: super::base::BaseArgs,
    #[command(flatten)]
    pub output: OutputArgs,
}
