//! The pipeline, from inputs to a report: join, diagnose, mask, propose edits. Each step runs once.

use crate::diagnose::{Context, Diagnosis, Focus, Given, diagnose, owners};
use crate::eval::Moment;
use crate::fix::{Goal, Proposals, propose};
use crate::gate::Settings;
use crate::join::{Evaluators, Workspace};
use crate::knowledge::Knowledge;
use crate::model::pattern::AddressPattern;
use crate::model::{Address, AttrPath, Cause, Confidence, Finding, Set, Severity};
use crate::redact::{Redactor, Secrets};
use crate::report::trace::{Trace, Tracer};
use crate::report::{Command, FORMAT_VERSION, Input, Masked, Publisher, Report, add_noise, attach_patches};
use crate::support::parallel::{MANY_OBJECTS, both};

/// What an analysis is asked, beside its inputs.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub command: Command,
    pub goal: Goal,
    pub settings: &'a Settings,
    /// As reports name it.
    pub settings_file: Option<&'a str>,
    pub knowledge: &'a Knowledge,
    /// `--address`.
    pub only: &'a [AddressPattern],
    pub lists_noise: bool,
    pub only_imported: bool,
    /// It is one workspace of a tree, so a pattern of `only` may match in another.
    pub is_one_of_many: bool,
    /// Why the workspace could not be read or refreshed in full.
    pub failure: Option<&'a str>,
}

/// The inputs of a command, sorted into workspaces.
#[derive(Default)]
pub struct Joined {
    pub workspaces: Vec<Workspace>,
    /// The name of each input, and the kinds of document that it held.
    pub inputs: Vec<(String, Vec<&'static str>)>,
    pub notices: Vec<String>,
    /// The names of the inputs that are from another workspace.
    pub set_aside: Vec<String>,
}

pub struct Analysis {
    pub workspaces: Vec<Workspace>,
    /// These two have one entry for each workspace.
    pub diagnoses: Vec<Diagnosis>,
    pub proposals: Vec<Proposals>,
    pub redactor: Redactor,
    pub set_aside: Vec<String>,
    /// Of the inputs, by their id.
    pub names: Vec<Masked>,
    /// The patterns of `--address` that match no resource.
    pub unmatched: Vec<String>,
    pub report: Report,
}

impl Analysis {
    pub fn new(joined: Joined, request: &Request) -> Self {
        let Joined { workspaces, inputs, mut notices, set_aside } = joined;
        let contexts: Vec<Context> = workspaces.iter().map(|workspace| context(workspace, request)).collect();
        let (mut diagnoses, mut secrets) = examine(&workspaces, &contexts, request, notices.is_empty());
        let mut left_out = Vec::new();
        for (diagnosis, context) in diagnoses.iter_mut().zip(&contexts) {
            request.settings.grade(&mut diagnosis.findings);
            notices.append(&mut diagnosis.notices);
            left_out.push(narrow(diagnosis, request.only));
            diagnosis
                .findings
                .extend(request.failure.and_then(|failure| unchecked(failure, &diagnosis.findings)));
            context.evaluators.sources.iter().for_each(|evaluator| secrets.add_evaluated(evaluator));
        }
        let unmatched = unmatched(request.only, &workspaces);
        notices.extend(
            unmatched.iter().filter(|_| !request.is_one_of_many).map(|pattern| matches_nothing(pattern)),
        );

        let redactor = Redactor::new(secrets, diagnoses.iter().flat_map(|diagnosis| &diagnosis.findings));
        let names: Vec<Masked> = inputs.iter().map(|(name, _)| redactor.text(name)).collect();
        let read = names.iter().zip(&inputs).filter(|(_, (_, kinds))| !kinds.is_empty());
        let mut report = Report {
            format_version: FORMAT_VERSION,
            command: request.command,
            inputs: read
                .map(|(name, (_, kinds))| Input {
                    name: name.clone(),
                    kinds: kinds.iter().copied().map(Masked::fixed).collect(),
                })
                .collect(),
            settings: request.settings_file.map(|file| redactor.text(file)),
            narrowed_to: request.only.iter().map(|pattern| redactor.text(&pattern.to_string())).collect(),
            notices: notices.iter().map(|notice| redactor.text(notice)).collect(),
            run_failed: diagnoses.iter().any(|diagnosis| diagnosis.run_failed),
            ..Report::default()
        };
        let mut proposals = Vec::new();
        for ((context, diagnosis), left_out) in contexts.iter().zip(&mut diagnoses).zip(&left_out) {
            let proposed = propose(context, request.goal, &diagnosis.findings, left_out, &redactor);
            proposed.rank_sources(&mut diagnosis.findings);
            let publisher = Publisher::new(context, &redactor, &names);
            report.workspaces.push(publisher.summary(diagnosis));
            diagnosis.noise.iter().for_each(|noise| add_noise(&mut report.noise, publisher.noise(noise)));
            let mut published = publish(context, &redactor, &names, &diagnosis.findings);
            if let Some(config) = &context.workspace.sources {
                attach_patches(&mut published, &diagnosis.findings, &proposed, config, &redactor);
            }
            report.findings.extend(published);
            proposals.push(proposed);
        }
        drop(contexts);
        Self { workspaces, diagnoses, proposals, redactor, set_aside, names, unmatched, report }
    }

    /// For a process that is about to end: freeing a large plan piece by piece takes longer than
    /// writing its report.
    pub fn into_report(mut self) -> Report {
        let report = std::mem::take(&mut self.report);
        std::mem::forget(self);
        report
    }
}

/// Masking the findings of a large plan takes as long as finding them, so each half gets a thread.
fn publish(
    context: &Context,
    redactor: &Redactor,
    names: &[Masked],
    findings: &[Finding],
) -> Vec<crate::report::Finding> {
    let given: &Given = context;
    let half = |context: &Context, findings: &[Finding]| {
        let mut publisher = Publisher::new(context, redactor, names);
        findings.iter().map(|finding| publisher.finding(finding)).collect::<Vec<_>>()
    };
    if findings.len() <= MANY_OBJECTS {
        return half(context, findings);
    }
    let (first, second) = findings.split_at(findings.len() / 2);
    let (mut published, rest) =
        both(true, || half(context, first), || half(&Context::new(given.clone()), second));
    published.extend(rest);
    published
}

fn context<'w>(workspace: &'w Workspace, request: &Request<'w>) -> Context<'w> {
    let focus = match request.command {
        Command::Drift => Focus::Drift,
        Command::Compare => Focus::Compare,
        Command::Explain | Command::Check => Focus::Explain,
    };
    let given = Given::new(workspace, request.knowledge, focus);
    Context::new(Given {
        ignored_drift: &request.settings.ignore_drift,
        lists_noise: request.lists_noise,
        only_imported: request.only_imported,
        ..given
    })
}

fn examine(
    workspaces: &[Workspace],
    contexts: &[Context],
    request: &Request,
    has_no_notice: bool,
) -> (Vec<Diagnosis>, Secrets) {
    let diagnose_all = || contexts.iter().map(diagnose).collect::<Vec<Diagnosis>>();
    let knowledge = request.knowledge;
    let search = || Secrets::of(workspaces, knowledge);
    let contested = || owners::contested(workspaces, knowledge);
    if !request.is_one_of_many || request.failure.is_some() {
        // These two are the passes over every object, so they run beside the rules.
        let is_large = workspaces.iter().any(Workspace::is_large);
        let (mut diagnoses, (secrets, contested)) =
            both(is_large, diagnose_all, || both(is_large, search, contested));
        owners::find(contexts, &mut diagnoses, contested);
        return (diagnoses, secrets);
    }
    // Most workspaces of a tree are clean, and then nothing from inside their files is printed.
    let mut diagnoses = diagnose_all();
    owners::find(contexts, &mut diagnoses, contested());
    let is_silent = |diagnosis: &Diagnosis| diagnosis.findings.is_empty() && diagnosis.notices.is_empty();
    let prints = request.lists_noise || !has_no_notice || !diagnoses.iter().all(is_silent);
    (diagnoses, if prints { search() } else { Secrets::default() })
}

/// As a finding, a failure also reaches the formats that have nothing else.
fn unchecked(failure: &str, findings: &[Finding]) -> Option<Finding> {
    let is_told =
        findings.iter().any(|finding| finding.cause.is_run_fault() && finding.severity == Severity::Error);
    (!is_told).then(|| Finding {
        confidence: Confidence::Certain,
        headline: Some("this workspace could not be checked".into()),
        ..Finding::new(None, Cause::IncompletePlan, failure)
    })
}

/// Keeps the findings that match, those that they follow from, what follows from them, and faults
/// of the whole run. Returns the others.
fn narrow(diagnosis: &mut Diagnosis, only: &[AddressPattern]) -> Vec<Finding> {
    if only.is_empty() {
        return Vec::new();
    }
    let matches = |address: &Address| only.iter().any(|pattern| pattern.matches(address));
    diagnosis.noise.retain(|noise| matches(&noise.address));
    if let Some(tally) = &mut diagnosis.tally {
        tally.objects.retain(|(address, _)| matches(address));
        tally.uncompared.retain(|entry| entry.address.as_ref().is_none_or(matches));
    }
    let findings = &mut diagnosis.findings;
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

fn unmatched(only: &[AddressPattern], workspaces: &[Workspace]) -> Vec<String> {
    let known = || workspaces.iter().flat_map(Workspace::addresses);
    only.iter()
        .filter(|pattern| !known().any(|address| pattern.matches(address)))
        .map(ToString::to_string)
        .collect()
}

/// A mistyped pattern would otherwise read as a clean report.
pub fn matches_nothing(pattern: &str) -> String {
    format!("--address {pattern} matches no resource in the inputs")
}

/// The arguments of the instances that match `only`. `None` where the inputs hold no configuration.
pub fn trace(
    joined: &Joined,
    knowledge: &Knowledge,
    only: &[AddressPattern],
    paths: &[AttrPath],
    draws_trees: bool,
) -> Option<Trace> {
    let workspace = joined.workspaces.first()?;
    let evaluators = Evaluators::new(workspace, Moment::Planned);
    let evaluator = evaluators.main()?;
    let evaluate = || {
        let declared = evaluator.declared();
        let matches =
            |address: &&Address| only.is_empty() || only.iter().any(|pattern| pattern.matches(address));
        let mut values = Vec::new();
        for address in declared.instances.iter().filter(matches) {
            let settings = paths.is_empty().then(|| evaluator.settings(address)).into_iter().flatten();
            values.extend(settings.map(|(name, value)| (address.clone(), AttrPath::attr(name), value)));
            let parts = paths.iter().filter_map(|path| {
                Some((address.clone(), path.clone(), evaluators.argument(address, path)?))
            });
            values.extend(parts.filter(|(.., value)| !only.is_empty() || !value.is_null()));
        }
        (declared, values)
    };
    let ((declared, values), mut secrets) =
        both(true, evaluate, || Secrets::of(&joined.workspaces, knowledge));
    secrets.add_evaluated(evaluator);
    let redactor = Redactor::new(secrets, []);
    let tracer = Tracer { evaluator, redactor: &redactor, draws_trees };
    let unexpanded = declared
        .unexpanded
        .iter()
        .map(|(block, why)| format!("the instances of {block} are not known: {}", why.reason));
    let idle =
        only.iter().filter(|pattern| !declared.instances.iter().any(|address| pattern.matches(address)));
    let notices = joined
        .notices
        .iter()
        .cloned()
        .chain(unexpanded)
        .chain(idle.map(|pattern| matches_nothing(&pattern.to_string())));
    let traced = values.iter().map(|(address, path, value)| tracer.value(address, path, value)).collect();
    let trace = Trace::new(traced, notices.map(|notice| redactor.text(&notice)).collect());
    // Freeing every value piece by piece takes longer than printing them.
    std::mem::forget(values);
    std::mem::forget(evaluators);
    Some(trace)
}
