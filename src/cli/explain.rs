//! `tfsleuth explain`, which exits 0 whatever it finds.

use anyhow::Result;

use super::analysis::Analysis;
use super::args::ExplainArgs;
use super::settings::Setup;
use super::{Outcome, load};
use crate::publish::Command;

pub fn run(args: &ExplainArgs, command: Command) -> Result<Outcome> {
    let setup = Setup::load(&args.inputs)?;
    let analysis = Analysis::new(load::given(&args.inputs)?, &setup, command, &args.inputs.address);
    args.output.write(&analysis.report())?;
    analysis.abandon();
    Ok(Outcome::Done)
}
