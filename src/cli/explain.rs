//! `tfsleuth explain`, which exits 0 whatever it finds.

use anyhow::Result;

use super::args::ExplainArgs;
use super::settings::Setup;
use super::{Outcome, load, saved_reports};
use crate::report::{Command, merge};

pub fn run(args: &ExplainArgs) -> Result<Outcome> {
    let setup = Setup::load(&args.inputs)?;
    let parts = saved_reports::reports(
        load::given(&args.inputs)?.against(&args.base),
        &setup,
        Command::Explain,
        &args.inputs,
    )?;
    args.output.write(&mut merge(parts), &setup)?;
    Ok(Outcome::Done)
}
