//! `tfsleuth explain`, which exits 0 whatever it finds.

use anyhow::Result;

use super::analysis::{Analysis, knowledge};
use super::args::ExplainArgs;
use super::{Outcome, load};
use crate::publish::Command;

pub fn run(args: &ExplainArgs, command: Command) -> Result<Outcome> {
    let knowledge = knowledge(&args.inputs.pack)?;
    let analysis = Analysis::new(load::given(&args.inputs)?, &knowledge, command, &args.inputs.address);
    args.output.write(&analysis.report())?;
    analysis.abandon();
    Ok(Outcome::Done)
}
