//! Analyses many workspaces side by side. One that is broken costs only its own answer.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use anyhow::{Result, anyhow, ensure};
use indicatif::{ProgressBar, ProgressStyle};

use super::DriftArgs;
use super::owners::{Claims, add_duplicates, needs_masks};
use super::refresh::Refresher;
use crate::analysis::{Analysis, Joined, Request, matches_nothing};
use crate::cli::discover::{Kind, Unit};
use crate::cli::input_args::InputArgs;
use crate::cli::load::Loader;
use crate::cli::process::Interrupt;
use crate::cli::settings::Setup;
use crate::model::Document;
use crate::redact::Redactor;
use crate::report::{Command, Masked, Part};
use crate::support::parallel::{cores, each};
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
    let jobs =
        args.jobs.map_or_else(|| if args.refresh { REFRESHES_AT_A_TIME } else { cores() }, NonZeroUsize::get);
    let is_stopped = || interrupt.as_ref().is_some_and(Interrupt::came);
    let progress = if args.refresh { progress_bar(units.len())? } else { ProgressBar::hidden() };
    let mut done = each(units, jobs, |unit| {
        if is_stopped() {
            return Vec::new();
        }
        progress.set_message(unit.name.escape_debug().to_string());
        // A refresh is not made twice.
        let surveyed = survey.unit(unit, args.refresh);
        progress.inc(1);
        surveyed
    });
    progress.finish_and_clear();
    ensure!(!is_stopped(), "interrupted; every refresh was stopped, and no report is written");
    if !args.refresh {
        let needs_masks = needs_masks(done.iter().flatten().map(|(.., claims)| claims));
        let again = (0..units.len()).filter(|&at| done[at].iter().any(|(.., claims)| needs_masks(claims)));
        for (at, surveyed) in each(&Vec::from_iter(again), jobs, |&at| (at, survey.unit(&units[at], true))) {
            done[at] = surveyed;
        }
    }
    let (mut parts, unmatched, claims): (Vec<Part>, Vec<Vec<String>>, Vec<Claims>) =
        done.into_iter().flatten().collect();
    add_duplicates(&mut parts, claims, setup, &args.inputs.address);
    // An `--address` pattern needs to match in only one workspace.
    let idle = unmatched
        .first()
        .into_iter()
        .flatten()
        .filter(|pattern| unmatched.iter().all(|own| own.contains(pattern)));
    if let Some(first) = parts.first_mut() {
        first
            .report
            .notices
            .extend(idle.map(|pattern| Redactor::without_inputs().text(&matches_nothing(pattern))));
    }
    Ok(parts)
}

/// A workspace's report, the patterns of `--address` that match nothing in it, and what it holds.
type Surveyed = (Part, Vec<String>, Claims);

/// It draws only where standard error is a terminal.
fn progress_bar(count: usize) -> Result<ProgressBar> {
    let style = ProgressStyle::with_template("Refreshing {bar:24} {pos}/{len} {elapsed} {wide_msg}")?;
    let bar = ProgressBar::new(count as u64).with_style(style);
    bar.enable_steady_tick(std::time::Duration::from_millis(500));
    Ok(bar)
}

impl Survey<'_> {
    fn unit(&self, unit: &Unit, masks_claims: bool) -> Vec<Surveyed> {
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
                return units.iter().flat_map(|unit| self.unit(unit, masks_claims)).collect();
            }
        }
        errors.splice(..0, root.and_then(|(input, root)| loader.folder(input, root).err()));
        vec![self.part(unit, loader, errors.first(), masks_claims)]
    }

    fn part(
        &self,
        unit: &Unit,
        loader: Loader,
        error: Option<&anyhow::Error>,
        masks_claims: bool,
    ) -> Surveyed {
        let mut failure = error.map(|error| format!("{error:#}"));
        let joined = loader.join(self.inputs).unwrap_or_else(|error| {
            failure.get_or_insert(format!("{error:#}"));
            Joined { workspaces: vec![Default::default()], ..Joined::default() }
        });
        let request = Request {
            is_one_of_many: true,
            failure: failure.as_deref(),
            ..self.setup.request(Command::Drift, self.inputs)
        };
        let mut analysis = Analysis::new(joined, &request);
        let mut report = std::mem::take(&mut analysis.report);
        if let Some(failure) = &failure {
            let text = analysis.redactor.text(failure).head(LONGEST_ERROR);
            report.workspaces.iter_mut().for_each(|workspace| workspace.error = Some(text.clone()));
        }
        let name = analysis.redactor.text(&unit.name);
        let is_named =
            |notice: &str| notice.strip_prefix(&*name).is_some_and(|rest| rest.starts_with(['/', '\\', ':']));
        for notice in report.notices.iter_mut().filter(|notice| !is_named(notice)) {
            *notice = Masked::concat(&[&name, &Masked::fixed(": "), notice]);
        }
        let part = Part::named(name, report);
        let claims = Claims::of(&analysis, &part, self.setup, masks_claims);
        (part, analysis.unmatched, claims)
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
