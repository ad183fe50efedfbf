//! Analyses many workspaces side by side. One that is broken costs only its own answer.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result, anyhow, ensure};
use indicatif::{ProgressBar, ProgressStyle};

use super::DriftArgs;
use super::refresh::Refresher;
use crate::cli::analysis::{Analysis, UNMATCHED};
use crate::cli::args::InputArgs;
use crate::cli::discover::{Kind, Unit};
use crate::cli::load::Loader;
use crate::cli::process::Interrupt;
use crate::cli::settings::Setup;
use crate::model::{Cause, Confidence, Document, Finding, Map, Severity};
use crate::report::{Command, Masked, Part};
use crate::support::parallel::STACK_SIZE;
use crate::support::paths::portable;

/// A refresh waits on an API, not on a core, and providers take much memory.
const REFRESHES_AT_A_TIME: usize = 4;
/// An error can quote a whole page.
const LONGEST_ERROR: usize = 500;

struct Survey<'a> {
    inputs: &'a InputArgs,
    setup: &'a Setup,
    refresher: Option<Refresher<'a>>,
}

/// The reports of the units, in their order.
pub fn survey(units: &[Unit], args: &DriftArgs, setup: &Setup) -> Result<Vec<Part>> {
    let interrupt = args.refresh.then(Interrupt::watch).transpose()?;
    let refresher =
        interrupt.as_ref().map(|interrupt| Refresher { args: &args.inputs, limit: args.timeout, interrupt });
    let survey = Survey { inputs: &args.inputs, setup, refresher };
    let cores = || std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let jobs =
        args.jobs.map_or_else(|| if args.refresh { REFRESHES_AT_A_TIME } else { cores() }, NonZeroUsize::get);
    let is_stopped = || interrupt.as_ref().is_some_and(Interrupt::came);
    let progress = if args.refresh { progress_bar(units.len())? } else { ProgressBar::hidden() };
    let next = AtomicUsize::new(0);
    let work = || {
        let mut done = Vec::new();
        while !is_stopped() {
            let position = next.fetch_add(1, Ordering::Relaxed);
            let Some(unit) = units.get(position) else { break };
            progress.set_message(unit.name.escape_debug().to_string());
            done.push((position, survey.unit(unit)));
            progress.inc(1);
        }
        done
    };
    let done = std::thread::scope(|scope| {
        let start = |_| std::thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, work);
        let workers = (0..jobs.min(units.len())).map(start).collect::<Result<Vec<_>, _>>();
        let workers = workers.context("no thread could be started; try fewer --jobs")?.into_iter();
        anyhow::Ok(
            workers
                .flat_map(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect(),
        )
    });
    progress.finish_and_clear();
    ensure!(!is_stopped(), "interrupted; every refresh was stopped, and no report is written");
    let done: BTreeMap<usize, Vec<Part>> = done?;
    let mut parts: Vec<Part> = done.into_values().flatten().collect();
    drop_partly_matched(&mut parts);
    Ok(parts)
}

/// An `--address` pattern needs to match in only one workspace.
fn drop_partly_matched(parts: &mut [Part]) {
    let mut unmatched: Map<Masked, usize> = Map::default();
    for notice in
        parts.iter().flat_map(|part| &part.report.notices).filter(|notice| notice.starts_with(UNMATCHED))
    {
        *unmatched.entry(notice.clone()).or_default() += 1;
    }
    let all = parts.len();
    for part in parts {
        part.report.notices.retain(|notice| unmatched.get(notice).is_none_or(|&count| count >= all));
    }
}

/// It draws only where standard error is a terminal.
fn progress_bar(count: usize) -> Result<ProgressBar> {
    let style = ProgressStyle::with_template("Refreshing {bar:24} {pos}/{len} {elapsed} {wide_msg}")?;
    let bar = ProgressBar::new(count as u64).with_style(style);
    bar.enable_steady_tick(std::time::Duration::from_millis(500));
    Ok(bar)
}

impl Survey<'_> {
    fn unit(&self, unit: &Unit) -> Vec<Part> {
        // A saved plan is read in the folder that it was made in.
        let args = InputArgs { paths: unit.root.iter().cloned().collect(), ..self.inputs.clone() };
        let mut loader = Loader::default();
        let mut errors: Vec<anyhow::Error> = unit.error.iter().map(|error| anyhow!("{error}")).collect();
        let root = unit.root.as_deref().map(|root| (loader.reserve(root), root));
        if let Some((refresher, root)) = self.refresher.as_ref().zip(unit.root.as_deref()) {
            if let Err(error) = refresher.run(unit, root, &mut loader) {
                errors.push(error);
                // The state knows secrets that the error may quote.
                let states = unit.files.iter().filter(|(kind, _)| *kind == Kind::State).take(1);
                errors.extend(states.filter_map(|(_, state)| loader.file(state, &args).err()));
            }
        } else {
            errors.extend(unit.stored_files().filter_map(|file| loader.file(file, &args).err()));
            if let Some(units) = by_lineage(unit, &loader).filter(|_| errors.is_empty()) {
                return units.iter().flat_map(|unit| self.unit(unit)).collect();
            }
        }
        errors.splice(..0, root.and_then(|(input, root)| loader.folder(input, root).err()));
        vec![self.part(unit, loader, errors.first())]
    }

    fn part(&self, unit: &Unit, loader: Loader, error: Option<&anyhow::Error>) -> Part {
        let loader = Loader { is_one_of_many: error.is_none(), ..loader };
        let mut analysis = Analysis::new(loader, self.setup, Command::Drift, &self.inputs.address);
        // As a finding, it also reaches the formats that have nothing else.
        for findings in analysis.diagnoses.iter_mut().map(|diagnosis| &mut diagnosis.findings) {
            let is_told = findings
                .iter()
                .any(|finding| finding.cause.is_run_fault() && finding.severity == Severity::Error);
            findings.extend(error.filter(|_| !is_told).map(|error| Finding {
                confidence: Confidence::Certain,
                headline: Some("this workspace could not be checked".into()),
                ..Finding::new(None, Cause::IncompletePlan, format!("{error:#}"))
            }));
        }
        let mut report = analysis.report();
        if let Some(error) = error {
            let text = analysis.redactor.text(&format!("{error:#}")).head(LONGEST_ERROR);
            report.workspaces.iter_mut().for_each(|workspace| workspace.error = Some(text.clone()));
        }
        let name = analysis.redactor.text(&unit.name);
        let is_named =
            |notice: &str| notice.strip_prefix(&*name).is_some_and(|rest| rest.starts_with(['/', '\\', ':']));
        for notice in
            report.notices.iter_mut().filter(|notice| !is_named(notice) && !notice.starts_with(UNMATCHED))
        {
            *notice = Masked::concat(&[&name, &Masked::fixed(": "), notice]);
        }
        Part::named(name, report)
    }
}

/// States of several lineages in one folder, with no plan to tell them apart, are several workspaces.
fn by_lineage(unit: &Unit, loader: &Loader) -> Option<Vec<Unit>> {
    let mut lineages: BTreeMap<_, Vec<&str>> = BTreeMap::new();
    for document in &loader.inputs.documents {
        match document {
            Document::Plan(_) => return None,
            Document::State(state) => {
                lineages.entry(&state.lineage).or_default().push(&loader.inputs.names[state.input.0]);
            }
            _ => {}
        }
    }
    let own = |names: Vec<&str>| {
        let files: Vec<_> =
            unit.files.iter().filter(|(_, path)| names.contains(&&*portable(path))).cloned().collect();
        Unit { name: names[0].to_owned(), files, ..unit.clone() }
    };
    let units: Vec<Unit> = lineages.into_values().map(own).collect();
    // One file can hold several states, and cannot be split.
    (units.len() > 1 && units.iter().all(|part| part.files.len() < unit.files.len())).then_some(units)
}
