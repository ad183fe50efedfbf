//! The steps that every command shares: join the inputs, diagnose, and mask.

use super::load::{self, Loader};
use super::settings::Setup;
use crate::diagnose::{Context, Diagnosis, Focus, diagnose};
use crate::fix::propose;
use crate::join::{Workspace, assemble};
use crate::model::pattern::AddressPattern;
use crate::model::{Address, Cause, Finding, Set};
use crate::redact::{Redactor, Secrets};
use crate::report::{Command, FORMAT_VERSION, Input, Masked, Publisher, Report, add_noise, attach_patches};
use crate::support::parallel::both;

/// How the notice about a pattern that matches nothing begins.
pub const UNMATCHED: &str = "--address ";

pub struct Analysis<'k> {
    pub workspaces: Vec<Workspace>,
    /// One for each workspace.
    pub diagnoses: Vec<Diagnosis>,
    /// For each workspace, the findings that `--address` left out.
    pub left_out: Vec<Vec<Finding>>,
    pub redactor: Redactor,
    /// The names of the inputs that are from another workspace.
    pub set_aside: Vec<String>,
    setup: &'k Setup,
    command: Command,
    pub names: Vec<Masked>,
    kinds: Vec<Vec<&'static str>>,
    notices: Vec<String>,
}

fn context<'a>(workspace: &'a Workspace, setup: &'a Setup, command: Command) -> Context<'a> {
    let focus = if command == Command::Drift { Focus::Drift } else { Focus::Explain };
    Context {
        ignored_drift: &setup.settings.ignore_drift,
        lists_noise: setup.lists_noise,
        ..Context::new(workspace, &setup.knowledge, focus)
    }
}

impl<'k> Analysis<'k> {
    pub fn new(loader: Loader, setup: &'k Setup, command: Command, only: &[AddressPattern]) -> Self {
        let Loader { mut inputs, mut kinds, look_nearby, is_one_of_many, .. } = loader;
        let program =
            inputs.documents.iter().map(|document| document.tool().program).max().unwrap_or_default();
        let workspaces =
            assemble(&mut inputs, |inputs| look_nearby.then(|| load::nearby(inputs, program)).flatten());
        kinds.resize(inputs.names.len(), vec!["configuration"]);
        let knowledge = &setup.knowledge;
        let diagnose = |workspace| diagnose(&context(workspace, setup, command));
        let diagnose_all = || workspaces.iter().map(diagnose).collect::<Vec<Diagnosis>>();
        let search = || Secrets::of(&workspaces, knowledge);
        let (secrets, mut diagnoses) = if is_one_of_many {
            // Most workspaces of a tree are clean, and then nothing from inside their files is printed.
            let diagnoses = diagnose_all();
            let is_silent =
                |diagnosis: &Diagnosis| diagnosis.findings.is_empty() && diagnosis.notices.is_empty();
            let prints = setup.lists_noise || !inputs.notices.is_empty() || !diagnoses.iter().all(is_silent);
            (if prints { search() } else { Secrets::default() }, diagnoses)
        } else {
            // The search for secrets is the one pass over every value, so it runs beside the rules.
            let (diagnoses, secrets) = both(workspaces.iter().any(Workspace::is_large), diagnose_all, search);
            (secrets, diagnoses)
        };
        diagnoses.iter_mut().for_each(|diagnosis| setup.settings.grade(&mut diagnosis.findings));
        let mut notices = inputs.notices;
        notices.extend(diagnoses.iter_mut().flat_map(|diagnosis| std::mem::take(&mut diagnosis.notices)));
        let mut left_out = vec![Vec::new(); workspaces.len()];
        if !only.is_empty() {
            notices.extend(unmatched(only, &workspaces));
            for (diagnosis, left_out) in diagnoses.iter_mut().zip(&mut left_out) {
                *left_out = narrow(&mut diagnosis.findings, only);
                diagnosis.noise.retain(|noise| only.iter().any(|pattern| pattern.matches(&noise.address)));
            }
        }
        let redactor = Redactor::new(secrets, diagnoses.iter().flat_map(|diagnosis| &diagnosis.findings));
        let names = inputs.names.iter().map(|name| redactor.text(name)).collect();
        Self {
            workspaces,
            diagnoses,
            left_out,
            redactor,
            set_aside: inputs.set_aside,
            setup,
            command,
            names,
            kinds,
            notices,
        }
    }

    pub fn context<'a>(&'a self, workspace: &'a Workspace) -> Context<'a> {
        context(workspace, self.setup, self.command)
    }

    pub fn notices(&self) -> Vec<Masked> {
        self.notices.iter().map(|notice| self.redactor.text(notice)).collect()
    }

    pub fn report(&self) -> Report {
        let inputs = self.names.iter().zip(&self.kinds).filter(|(_, kinds)| !kinds.is_empty());
        let inputs = inputs.map(|(name, kinds)| Input {
            name: name.clone(),
            kinds: kinds.iter().copied().map(Masked::fixed).collect(),
        });
        let mut report = Report {
            format_version: FORMAT_VERSION,
            command: self.command,
            inputs: inputs.collect(),
            settings: self.setup.file.as_deref().map(|file| self.redactor.text(file)),
            notices: self.notices(),
            run_failed: self.diagnoses.iter().any(|diagnosis| diagnosis.run_failed),
            ..Report::default()
        };
        for ((workspace, diagnosis), left_out) in
            self.workspaces.iter().zip(&self.diagnoses).zip(&self.left_out)
        {
            let context = self.context(workspace);
            let mut publisher = Publisher::new(&context, &self.redactor, &self.names);
            report.workspaces.push(publisher.summary(diagnosis));
            diagnosis.noise.iter().for_each(|noise| add_noise(&mut report.noise, publisher.noise(noise)));
            let mut published: Vec<_> =
                diagnosis.findings.iter().map(|finding| publisher.finding(finding)).collect();
            if let Some(config) = &workspace.sources {
                let proposals = propose(workspace, &diagnosis.findings, left_out, &self.redactor);
                attach_patches(&mut published, &diagnosis.findings, &proposals, config, &self.redactor);
            }
            report.findings.extend(published);
        }
        report
    }

    /// For a process that is about to end: freeing a large plan piece by piece takes longer than
    /// writing its report.
    pub fn abandon(self) {
        std::mem::forget(self);
    }
}

/// Keeps the findings that match, those that they follow from, what follows from them, and faults
/// of the whole run. Returns the others.
fn narrow(findings: &mut Vec<Finding>, only: &[AddressPattern]) -> Vec<Finding> {
    let matches = |address: &Address| only.iter().any(|pattern| pattern.matches(address));
    let wanted =
        findings.iter().filter(|finding| [&finding.address, &finding.to].into_iter().flatten().any(matches));
    let mut chains: Set<Address> =
        wanted.flat_map(|finding| [&finding.address, &finding.root]).flatten().cloned().collect();
    chains.extend(findings.iter().filter_map(|finding| finding.root.clone()).filter(matches));
    let is_kept = |finding: &Finding| {
        finding.address.is_none()
            || finding.cause == Cause::IncompletePlan
            || [&finding.address, &finding.root].into_iter().flatten().any(|at| chains.contains(at))
    };
    findings.extract_if(.., |finding| !is_kept(finding)).collect()
}

/// A mistyped pattern would otherwise read as a clean report.
fn unmatched(only: &[AddressPattern], workspaces: &[Workspace]) -> Vec<String> {
    let known = || workspaces.iter().flat_map(Workspace::addresses);
    let idle = only.iter().filter(|pattern| !known().any(|address| pattern.matches(address)));
    idle.map(|pattern| format!("{UNMATCHED}{pattern} matches no resource in the inputs")).collect()
}
