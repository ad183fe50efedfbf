//! Which `--allow` or waiver approves a finding.

use jiff::civil::Date;

use super::chains::Chains;
use super::settings::Waiver;
use crate::join::Workspace;
use crate::model::pattern::{AddressPattern, spellings};
use crate::model::{Address, Cause, Finding, Map};
use crate::support::english::{agree, listed};
use crate::support::shell::command_line;

/// An `--allow`, or a waiver.
struct Approval<'s> {
    pattern: &'s AddressPattern,
    waiver: Option<&'s Waiver>,
    has_expired: bool,
    is_used: bool,
    /// The objects with data that it approves only because they follow from what it names.
    carries: Vec<Address>,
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
            Approval { pattern, waiver, has_expired, is_used: false, carries: Vec::new() }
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

    pub fn answer<'w>(&mut self, chains: &Chains<'w>, finding: &'w Finding, loses_data: bool) -> Answer {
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
        if loses_data && step != own && !self.all[at].has_expired {
            self.all[at].carries.push(own.clone());
        }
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

    /// A sentence for each that has expired, approves nothing, or approves more data than it names.
    /// In a narrowed run, a waiver may be
    /// for what was left out.
    pub fn remarks(&self, is_narrowed: bool) -> impl Iterator<Item = String> {
        self.all.iter().filter_map(move |approval| {
            let (name, pattern) = (self.name(approval), approval.pattern);
            match approval.waiver {
                Some(Waiver { expires: Some(day), .. }) if approval.has_expired => {
                    Some(format!("{name} (`{pattern}`) expired on {day}"))
                }
                _ if !approval.carries.is_empty() => Some(also_approves(&name, &approval.carries)),
                _ if approval.is_used => None,
                Some(_) => (!is_narrowed).then(|| format!("{name} (`{pattern}`) matches no finding")),
                None => Some(format!("{name} matches no finding")),
            }
        })
    }
}

pub fn also_approves(approval: &str, objects: &[Address]) -> String {
    format!(
        "{approval} also approves destroying {}, which {} data",
        listed(objects),
        agree(objects.len(), "holds", "hold")
    )
}

impl Approval<'_> {
    /// Whether it approves `finding`, given that its pattern names `step`: the finding's own object,
    /// or one that it follows from.
    fn applies(&self, chains: &Chains, finding: &Finding, step: &Address) -> bool {
        let is_above = finding.address.as_ref() != Some(step);
        let fits_cause = match self.waiver.and_then(|waiver| waiver.cause) {
            Some(cause) => cause == finding.cause || (is_above && chains.has_cause(step, cause)),
            // Wanting an object gone says nothing of a call that failed, or of another owner.
            None => !finding.cause.is_run_fault() && finding.cause != Cause::DuplicateOwner,
        };
        let workspace = self.waiver.and_then(|waiver| waiver.workspace.as_deref());
        fits_cause && workspace.is_none_or(|pattern| chains.is_named(pattern))
    }
}
