//! Which `--allow` or waiver approves a finding.

use jiff::civil::Date;

use super::settings::Waiver;
use crate::join::Workspace;
use crate::model::pattern::{AddressPattern, spellings, wildcard_match};
use crate::model::{Address, Cause, Finding, Map, Set, Severity};
use crate::support::shell::command_line;

/// How far up a chain an approval is looked for. Its root is always looked at.
const MOST_STEPS: usize = 64;

/// An `--allow`, or a waiver.
struct Approval<'s> {
    pattern: &'s AddressPattern,
    waiver: Option<&'s Waiver>,
    has_expired: bool,
    is_used: bool,
}

pub struct Approvals<'s> {
    all: Vec<Approval<'s>>,
    /// Positions in `all`. A pasted list of approvals can be as long as the plan.
    by_text: Map<String, Vec<usize>>,
    with_wildcards: Vec<usize>,
    settings_file: &'s str,
}

pub enum Answer {
    Approved(String),
    /// A waiver would approve it, but has expired.
    Lapsed(String),
    Unapproved,
}

/// One workspace's findings, as the links between objects.
pub struct Chains<'w> {
    workspace: &'w Workspace,
    step_before: Map<&'w Address, &'w Address>,
    causes: Set<(&'w Address, Cause)>,
}

/// The root that a finding is only an effect of.
pub fn root_of(finding: &Finding) -> Option<&Address> {
    let follows = matches!(
        finding.cause,
        Cause::UpstreamChange | Cause::Triggered | Cause::DeferredRead | Cause::DataChange
    );
    finding.root.as_ref().filter(|_| follows)
}

impl<'w> Chains<'w> {
    pub fn new(workspace: &'w Workspace, findings: &'w [Finding]) -> Self {
        let followers = findings.iter().filter(|finding| root_of(finding).is_some());
        let problems =
            findings.iter().filter(|finding| finding.severity > Severity::Note || finding.destroys());
        Self {
            workspace,
            step_before: followers.filter_map(|step| step.address.as_ref().zip(step.via.as_ref())).collect(),
            causes: problems.filter_map(|finding| Some((finding.address.as_ref()?, finding.cause))).collect(),
        }
    }

    /// What a finding follows from, the root first.
    fn above(&self, finding: &'w Finding) -> impl Iterator<Item = &'w Address> {
        let root = root_of(finding);
        let steps =
            std::iter::successors(root.and(finding.via.as_ref()), |step| self.step_before.get(step).copied());
        root.into_iter().chain(steps.take(MOST_STEPS))
    }

    fn is_named(&self, pattern: &str) -> bool {
        let unit = self.workspace.plan.as_ref().and_then(|plan| plan.unit.as_ref());
        self.workspace.name.iter().chain(unit).any(|name| wildcard_match(pattern, name))
    }
}

impl<'s> Approvals<'s> {
    pub fn new(
        workspaces: &[Workspace],
        allowed: &'s [AddressPattern],
        waivers: impl Iterator<Item = &'s Waiver>,
        settings_file: &'s str,
        today: Date,
    ) -> Self {
        let flags = allowed.iter().map(|pattern| (pattern, None));
        let approval = |(pattern, waiver): (_, Option<&'s Waiver>)| {
            let has_expired = waiver.and_then(|waiver| waiver.expires).is_some_and(|last| last < today);
            Approval { pattern, waiver, has_expired, is_used: false }
        };
        let all: Vec<_> =
            flags.chain(waivers.map(|waiver| (&waiver.address, Some(waiver)))).map(approval).collect();
        let (mut by_text, mut with_wildcards) = (Map::<_, Vec<_>>::default(), Vec::new());
        for (position, approval) in all.iter().enumerate() {
            let text = approval.pattern.to_string();
            // Approving the record `["*.example.com"]` must not approve `["www.example.com"]`.
            let is_planned =
                |address| workspaces.iter().any(|workspace| workspace.change(&address).is_some());
            if text.contains('*') && !text.parse().is_ok_and(is_planned) {
                with_wildcards.push(position);
            } else {
                by_text.entry(text).or_default().push(position);
            }
        }
        Self { all, by_text, with_wildcards, settings_file }
    }

    fn naming(&self, address: &Address) -> Vec<usize> {
        let spellings = spellings(address);
        let exact = spellings.iter().filter_map(|text| self.by_text.get(text)).flatten();
        let wild = self.with_wildcards.iter().filter(|&&at| self.all[at].pattern.matches_any(&spellings));
        exact.chain(wild).copied().collect()
    }

    pub fn answer<'w>(&mut self, chains: &Chains<'w>, finding: &'w Finding) -> Answer {
        let Some(own) = finding.address.as_ref().filter(|_| !self.all.is_empty()) else {
            return Answer::Unapproved;
        };
        let mut covering = Vec::new();
        for step in [own].into_iter().chain(chains.above(finding)) {
            let applies = |&at: &usize| self.all[at].applies(chains, finding, step);
            covering.extend(self.naming(step).into_iter().filter(applies).map(|at| (at, step)));
        }
        covering.iter().for_each(|&(at, _)| self.all[at].is_used = true);
        let Some(&(at, step)) = covering.iter().min_by_key(|(at, _)| self.all[*at].has_expired) else {
            return Answer::Unapproved;
        };
        let approval = &self.all[at];
        let name = self.name(approval);
        match approval.waiver {
            Some(Waiver { expires: Some(day), .. }) if approval.has_expired => {
                Answer::Lapsed(format!("{name} expired on {day}"))
            }
            Some(waiver) if step != own => Answer::Approved(format!("{name}, for {step}: {}", waiver.reason)),
            Some(waiver) => Answer::Approved(format!("{name}: {}", waiver.reason)),
            None => Answer::Approved(name),
        }
    }

    fn name(&self, approval: &Approval) -> String {
        match approval.waiver {
            Some(waiver) => format!("the waiver at {}:{}", self.settings_file, waiver.line),
            None => format!("`{}`", command_line(["--allow", &approval.pattern.to_string()])),
        }
    }

    /// A sentence for each that has expired or approves nothing. In a narrowed run, a waiver may be
    /// for what was left out.
    pub fn remarks(&self, is_narrowed: bool) -> impl Iterator<Item = String> {
        self.all.iter().filter_map(move |approval| {
            let (name, pattern) = (self.name(approval), approval.pattern);
            match approval.waiver {
                Some(Waiver { expires: Some(day), .. }) if approval.has_expired => {
                    Some(format!("{name} (`{pattern}`) expired on {day}"))
                }
                _ if approval.is_used => None,
                Some(_) => (!is_narrowed).then(|| format!("{name} (`{pattern}`) matches no finding")),
                None => Some(format!("{name} matches no finding")),
            }
        })
    }
}

impl Approval<'_> {
    /// Whether it approves `finding`, given that its pattern names `step`: the finding's own object,
    /// or one that it follows from.
    fn applies(&self, chains: &Chains, finding: &Finding, step: &Address) -> bool {
        let is_above = finding.address.as_ref() != Some(step);
        let fits_cause = match self.waiver.and_then(|waiver| waiver.cause) {
            Some(cause) => cause == finding.cause || (is_above && chains.causes.contains(&(step, cause))),
            // Wanting an object gone says nothing of a call that failed.
            None => !finding.cause.is_run_fault(),
        };
        let workspace = self.waiver.and_then(|waiver| waiver.workspace.as_deref());
        fits_cause && workspace.is_none_or(|pattern| chains.is_named(pattern))
    }
}
