//! `tfsleuth check`, which passes only what it could read and judge in full.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::Args;

use super::discover::{self, Purpose};
use super::input_args::InputArgs;
use super::load::{self, Loader};
use super::print::OutputArgs;
use super::settings::{FILE_NAME, Setup};
use super::{Outcome, print};
use crate::analysis::Analysis;
use crate::gate::{FailOn, Gate, Request, shows_planning};
use crate::model::Document;
use crate::model::pattern::AddressPattern;
use crate::output::summary::inputs_line;
use crate::report::Command;

#[derive(Args)]
pub struct CheckArgs {
    #[command(flatten)]
    inputs: InputArgs,
    #[command(flatten)]
    base: super::base::BaseArgs,
    /// Check every plan below this folder, hidden folders too [repeatable]
    #[arg(long, short, value_name = "DIR")]
    recursive: Vec<PathBuf>,
    /// Approve what happens to these resources, and the chains that follow from them [repeatable]
    #[arg(long, value_name = "ADDRESS")]
    allow: Vec<AddressPattern>,
    /// Accept a plan that was made with -target. A failed plan is never accepted
    #[arg(long)]
    allow_partial: bool,
    /// The least severity that fails [default: error]
    #[arg(long, value_enum, value_name = "SEVERITY")]
    fail_on: Option<FailOn>,
    #[command(flatten)]
    output: OutputArgs,
}

pub fn run(args: &CheckArgs) -> Result<Outcome> {
    let setup = Setup::load(&args.inputs)?;
    let (loader, unplanned) =
        if args.recursive.is_empty() { (load::given(&args.inputs)?, Vec::new()) } else { load_trees(args)? };
    let mut unread = half_read_folders(&loader);
    let mut analysis = Analysis::new(
        loader.against(&args.base).join(&args.inputs)?,
        &setup.request(Command::Check, &args.inputs),
    );
    let mut report = std::mem::take(&mut analysis.report);
    if !analysis.workspaces.iter().any(shows_planning) {
        report.notices.iter().for_each(print::notice);
        let inputs = inputs_line(&report);
        let terraform = analysis.workspaces[0].command();
        bail!("there is no plan to check in {inputs}; give the output of `{terraform} show -json PLANFILE`");
    }
    unread.extend(analysis.set_aside.iter().map(|name| {
        format!("`{name}` does not belong to this plan, so one of the two is the wrong input; correct it or leave it out")
    }));

    let request = Request {
        settings: &setup.settings,
        settings_file: setup.file.as_deref().unwrap_or(FILE_NAME),
        fail_on: args.fail_on.or(setup.settings.fail_on).unwrap_or_default(),
        allow: &args.allow,
        allow_partial: args.allow_partial,
        only: &args.inputs.address,
        input_names: &analysis.names,
        today: jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).date(),
    };
    let failure = if unread.is_empty() { Outcome::Failed } else { Outcome::Unusable };
    let mut gate = Gate::new(&request, &analysis.workspaces, &analysis.redactor);
    unread.into_iter().for_each(|reason| gate.block(reason));
    unplanned.iter().for_each(|folder| gate.lack_plan(folder));
    let passed = gate.judge(&analysis.diagnoses, &mut report);
    args.output.write(&mut report, &setup)?;
    analysis.into_report();
    Ok(if passed { Outcome::Done } else { failure })
}

/// The inputs and everything below the folders of `--recursive`, and the root modules there that have no plan.
fn load_trees(args: &CheckArgs) -> Result<(Loader, Vec<String>)> {
    let mut loader = Loader::default();
    loader.paths(&args.inputs)?;
    let mut unplanned = Vec::new();
    for unit in discover::units(args.recursive.iter().map(|top| (top, true)), Purpose::Check)? {
        if let Some(error) = &unit.error {
            bail!("{}: {error}", unit.name);
        }
        if !unit.has_plan() {
            unplanned.push(unit.name);
            continue;
        }
        loader.inputs.folder_starts.push(loader.next_id());
        let paths =
            unit.root.iter().map(PathBuf::as_path).chain(unit.stored_files()).map(Into::into).collect();
        loader.paths(&InputArgs { paths, ..args.inputs.clone() })?;
    }
    ensure!(
        !loader.inputs.documents.is_empty(),
        "there is no plan to check below the folders of --recursive"
    );
    Ok((loader, unplanned))
}

/// A sentence for each configuration that was asked for and has a file that did not parse.
fn half_read_folders(loader: &Loader) -> Vec<String> {
    let sentence = |document: &Document| match document {
        Document::Configuration(config) if config.folder.is_some() && config.lacks_a_file() => Some(format!(
            "a file of `{}` could not be read; repair it, or check the plan without the folder",
            loader.inputs.names[config.input.0]
        )),
        _ => None,
    };
    loader.inputs.documents.iter().filter_map(sentence).collect()
}
