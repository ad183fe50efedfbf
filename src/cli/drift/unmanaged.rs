//! `drift --unmanaged`: every given state against every given listing.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

use super::DriftArgs;
use crate::cli::discover::{self, Kind, Purpose};
use crate::cli::input_args::InputArgs;
use crate::cli::load::{self, Loader};
use crate::cli::settings::Setup;
use crate::cli::working_directory::WorkingDirectory;
use crate::diagnose::unmanaged::{Census, census};
use crate::diagnose::{Context, Focus, Given};
use crate::join::{Inputs, Workspace, assemble};
use crate::model::drift::Coverage;
use crate::model::plan::PlanForm;
use crate::model::{Document, InputId};
use crate::redact::{Redactor, Secrets};
use crate::report::unmanaged::{UnmanagedPublisher, inventory, unmanaged_pattern};
use crate::report::{
    Command, DriftSearch, FORMAT_VERSION, Input, Masked, Publisher, Report, WorkspaceSummary,
};
use crate::support::paths::portable;

const NEEDS_A_LISTING: &str = "--unmanaged needs a listing, such as the saved output of `aws ec2 describe-instances`; \
    `tfsleuth causes unmanaged` names the commands";

pub fn report(args: &DriftArgs, setup: &Setup) -> Result<Report> {
    let (Loader { mut inputs, kinds, .. }, mut unseen) = read(args)?;
    let workspaces = each_by_itself(&mut inputs, &mut unseen)?;
    let census = census(&workspaces, &setup.knowledge, &setup.settings.ignore_unmanaged);
    if let Some(input) = census.unknown.first() {
        bail!(
            "{}: it is no listing that a pack knows; `tfsleuth causes unmanaged` names the commands, whose output must be saved whole",
            inputs.names[input.0]
        );
    }
    let redactor = Redactor::new(Secrets::of(&workspaces, &setup.knowledge), []);
    let names: Vec<Masked> = inputs.names.iter().map(|name| redactor.text(name)).collect();
    let limit = match (&census.first_pages[..], &unseen[..]) {
        ([], []) if census.types.is_empty() && !census.not_covered.is_empty() => {
            Some("no listed object is of a known type")
        }
        ([], []) => None,
        (_, []) => Some("a listing is only one page"),
        _ => Some("a workspace's state was not given in full"),
    };
    let search = DriftSearch {
        coverage: if limit.is_some() { Coverage::Partial } else { Coverage::Full },
        limit: limit.map(Masked::fixed),
        inventory: Some(inventory(&census, &redactor)),
    };
    let notices = inputs.notices.iter().chain(&unseen).cloned().chain(notices(&census, &inputs.names));
    let read = names.iter().zip(kinds).filter(|(_, kinds)| !kinds.is_empty());
    let mut report = Report {
        format_version: FORMAT_VERSION,
        command: Command::Drift,
        inputs: read
            .map(|(name, kinds)| Input {
                name: name.clone(),
                kinds: kinds.into_iter().map(Masked::fixed).collect(),
            })
            .collect(),
        settings: setup.file.as_deref().map(|file| redactor.text(file)),
        workspaces: vec![WorkspaceSummary { drift: Some(search), ..WorkspaceSummary::default() }],
        notices: notices.map(|notice| redactor.text(&notice)).collect(),
        ..Report::default()
    };

    let nowhere = Workspace::default();
    let context = Context::new(Given::new(&nowhere, &setup.knowledge, Focus::Drift));
    let mut publisher = UnmanagedPublisher {
        publisher: Publisher::new(&context, &redactor, &names),
        redactor: &redactor,
        inputs: &names,
        taken: workspaces
            .iter()
            .flat_map(Workspace::addresses)
            .map(|address| address.block().into())
            .collect(),
    };
    for objects in census.unmanaged.chunk_by(|one, other| one.type_name == other.type_name) {
        let mut pattern = unmanaged_pattern(&objects[0].type_name, unseen.is_empty());
        setup.settings.grade(std::slice::from_mut(&mut pattern));
        report.findings.extend(publisher.findings(pattern, objects));
    }
    Ok(report)
}

/// The inputs, and a sentence for each workspace among them that has no state.
fn read(args: &DriftArgs) -> Result<(Loader, Vec<String>)> {
    let (folders, files): (Vec<PathBuf>, _) =
        args.inputs.paths.iter().cloned().partition(|path| path.is_dir());
    ensure!(!files.is_empty() || args.recursive.is_empty(), NEEDS_A_LISTING);
    let mut loader = load::given(&InputArgs { paths: files, ..args.inputs.clone() })?;
    let mut unseen = Vec::new();
    let stateless = |name: &str| {
        format!(
            "{name} has no state or plan here, so its objects count as unmanaged; save `terraform state pull` there"
        )
    };
    let has_states = loader
        .inputs
        .documents
        .iter()
        .any(|document| matches!(document, Document::State(_) | Document::Plan(_)));
    for folder in &folders {
        match WorkingDirectory(folder).local_state() {
            Some(state) => loader.file(&state, &args.inputs)?,
            None if has_states => {}
            None => unseen.push(stateless(&portable(folder))),
        }
    }
    for unit in discover::units(args.recursive.iter().map(|top| (top, true)), Purpose::Drift)? {
        if let Some(error) = &unit.error {
            bail!("{}: {error}", unit.name);
        }
        let has_state = unit.files.iter().any(|(kind, _)| *kind == Kind::State);
        let is_wanted = |kind: Kind| if has_state { kind == Kind::State } else { kind != Kind::Other };
        let files: Vec<_> = unit
            .stored_files()
            .filter(|file| unit.files.iter().any(|(kind, path)| path == file && is_wanted(*kind)))
            .collect();
        unseen.extend(files.is_empty().then(|| stateless(&unit.name)));
        let own = InputArgs { paths: unit.root.iter().cloned().collect(), ..args.inputs.clone() };
        files.into_iter().try_for_each(|file| loader.file(file, &own))?;
    }
    Ok((loader, unseen))
}

/// One workspace for each lineage, each other state and each plan, and one for the listings.
fn each_by_itself(inputs: &mut Inputs, unseen: &mut Vec<String>) -> Result<Vec<Workspace>> {
    let mut groups: BTreeMap<Result<String, usize>, Vec<Document>> = BTreeMap::new();
    let (mut listings, mut in_part, mut has_whole) = (Workspace::default(), Vec::<InputId>::new(), false);
    for (position, document) in std::mem::take(&mut inputs.documents).into_iter().enumerate() {
        let (lineage, is_whole) = match document {
            Document::State(ref state) => (state.lineage.clone(), !state.partial),
            Document::Plan(ref plan) => (None, plan.form == PlanForm::Json && plan.excerpt.is_none()),
            Document::Reply(reply) => {
                listings.replies.push(reply);
                continue;
            }
            Document::Report(input, _) => {
                bail!("{}: is a report; merge reports without --unmanaged", inputs.names[input.0])
            }
            _ => continue,
        };
        has_whole |= is_whole;
        in_part.extend((!is_whole).then(|| document.input()));
        groups.entry(lineage.ok_or(position)).or_default().push(document);
    }
    ensure!(
        has_whole,
        "--unmanaged needs a state or plan JSON to compare with; give the output of `terraform state pull`"
    );
    ensure!(!listings.replies.is_empty(), NEEDS_A_LISTING);
    unseen.extend(in_part.iter().map(|input| {
        format!("{} shows only some of its workspace's objects; give the state", inputs.names[input.0])
    }));
    let mut workspaces = vec![listings];
    for documents in groups.into_values() {
        inputs.documents = documents;
        workspaces.extend(assemble(inputs, |_| None));
    }
    Ok(workspaces)
}

fn notices(census: &Census, names: &[String]) -> Vec<String> {
    let page = |input: &InputId| {
        format!(
            "{} is only one page of its listing, so objects on the other pages may be missed",
            names[input.0]
        )
    };
    let is_apart = !census.unmanaged.is_empty() && census.types.values().all(|tally| tally.managed == 0);
    let apart = "no listed object is in a given state; check that the listings and the states are of one account and region";
    census.first_pages.iter().map(page).chain(is_apart.then(|| apart.to_owned())).collect()
}
