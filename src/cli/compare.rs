//! `tfsleuth compare`: every difference between the configuration and the objects.

use anyhow::{Result, ensure};
use clap::Args;

use super::base::BaseArgs;
use super::input_args::InputArgs;
use super::print::{self, OutputArgs};
use super::settings::Setup;
use super::{Outcome, load};
use crate::analysis::{Analysis, Request};
use crate::fix::Goal;
use crate::join::Workspace;
use crate::report::{Command, Masked};

#[derive(Args)]
pub struct CompareArgs {
    #[command(flatten)]
    inputs: InputArgs,
    #[command(flatten)]
    base: BaseArgs,
    /// Only the objects that the inputs show to be imported
    #[arg(long)]
    imported: bool,
    /// List what could not be compared, and why
    #[arg(long)]
    all: bool,
    /// Exit 1 where an object differs, and 2 where none does but something could not be compared
    #[arg(long)]
    exit_code: bool,
    #[command(flatten)]
    output: OutputArgs,
}

pub fn can_compare(workspace: &Workspace) -> bool {
    let has_plan = workspace.plan.as_ref().is_some_and(|plan| !plan.refresh_only);
    has_plan
        || (workspace.sources.is_some()
            && (!workspace.states.is_empty()
                || workspace.transcripts().any(|run| !run.diagnostics.is_empty())))
}

pub fn run(args: &CompareArgs) -> Result<Outcome> {
    let setup = Setup { lists_noise: args.all, ..Setup::load(&args.inputs)? };
    let joined = load::given(&args.inputs)?.against(&args.base).join(&args.inputs)?;
    ensure!(
        joined.workspaces.iter().all(can_compare),
        "there is nothing to compare: give a plan, or the configuration folder and its state, as in `terraform state pull | tfsleuth compare .`"
    );
    let request = Request {
        goal: Goal::Adopt,
        only_imported: args.imported,
        ..setup.request(Command::Compare, &args.inputs)
    };
    let mut report = Analysis::new(joined, &request).into_report();
    args.output.write(&mut report, &setup)?;
    let tallies = || report.workspaces.iter().filter_map(|workspace| workspace.compared.as_ref());
    let is_blind = report.run_failed
        || report.findings.iter().any(|finding| finding.spoils_run())
        || tallies().any(|tally| tally.uncompared > 0);
    Ok(match args.exit_code {
        true if tallies().any(|tally| tally.differing > 0) => Outcome::Failed,
        true if is_blind => {
            print::notice(&Masked::fixed("--exit-code gives 2, since not everything could be compared"));
            Outcome::Unusable
        }
        _ => Outcome::Done,
    })
}
