//! `tfsleuth trace`: what each argument comes to, and where that is written.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};

use super::input_args::InputArgs;
use super::settings::Setup;
use super::{Outcome, load, print};
use crate::analysis::trace;
use crate::model::AttrPath;
use crate::output;
use crate::support::paths::portable;

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
}

#[derive(Args)]
pub struct TraceArgs {
    #[command(flatten)]
    inputs: InputArgs,
    /// Only this argument, or this part of one, as in tags["Name"] [repeatable]
    #[arg(long, value_name = "PATH")]
    path: Vec<AttrPath>,
    /// The answer's format
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Write the answer to this file
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(args: &TraceArgs) -> Result<Outcome> {
    let setup = Setup::load(&args.inputs)?;
    let joined = load::given(&args.inputs)?.join(&args.inputs)?;
    ensure!(joined.workspaces.len() == 1, "the inputs hold several plans: give one at a time");
    let traced = trace(
        &joined,
        &setup.knowledge,
        &args.inputs.address,
        &args.path,
        args.format == Format::Text,
    )
    .context(
        "there is no configuration to trace: add its folder, as in `tfsleuth trace . --address ADDRESS`",
    )?;
    traced.notices.iter().for_each(print::notice);
    let mut bytes = Vec::new();
    match args.format {
        Format::Text => output::trace::write(&traced, &mut bytes)?,
        Format::Json => output::json::write_value(&traced, &mut bytes)?,
    }
    match &args.output {
        Some(path) => {
            print::refuse_overwriting(
                joined.inputs.iter().map(|(name, _)| name.as_str()),
                std::iter::once(path.as_path()),
            )?;
            std::fs::write(path, bytes).with_context(|| format!("{}: cannot be written", portable(path)))?;
        }
        None => print::bytes(&bytes)?,
    }
    std::mem::forget((joined, traced));
    Ok(Outcome::Done)
}
