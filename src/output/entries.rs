//! Arranges findings as people read them: root causes first, each with what it drags along, and
//! alike instances folded into one entry.

use std::cmp::Reverse;

use crate::model::{Address, Cause, Map, Severity};
use crate::report::{Command, Finding, Masked, Standing};

/// One problem.
pub struct Entry<'r> {
    /// The objects that have it, each with its causes. All have the same causes as the first.
    pub objects: Vec<Vec<&'r Finding>>,
    /// What follows from them, each after the step that it follows.
    pub effects: Vec<Effect<'r>>,
}

pub struct Effect<'r> {
    pub finding: &'r Finding,
    /// 1 where it follows an object of the entry directly.
    pub depth: usize,
}

impl<'r> Entry<'r> {
    /// The first object's findings, which stand for all.
    pub fn leads(&self) -> &[&'r Finding] {
        &self.objects[0]
    }

    pub fn findings(&self) -> impl Iterator<Item = &'r Finding> {
        self.objects.iter().flatten().copied().chain(self.effects.iter().map(|effect| effect.finding))
    }

    pub fn severity(&self) -> Severity {
        self.findings().map(|finding| finding.severity).max().unwrap_or(Severity::Note)
    }

    /// The worst, in a report of `check`.
    pub fn standing(&self) -> Option<Standing> {
        self.findings().filter_map(Finding::standing).max()
    }

    /// How many of the objects that it destroys hold data.
    pub fn holding_data(&self) -> usize {
        let objects = self.objects.iter().map(|causes| causes[0]);
        let all = objects.chain(self.effects.iter().map(|effect| effect.finding));
        all.filter(|finding| finding.destroys() && finding.holds_data).count()
    }

    /// How many objects it destroys.
    pub fn destroyed(&self) -> usize {
        let own = self.objects.iter().filter(|causes| causes.iter().any(|finding| finding.destroys()));
        own.count() + self.effects.iter().filter(|effect| effect.finding.destroys()).count()
    }
}

type ObjectKey<'r> = (&'r Option<Masked>, &'r Option<Masked>, &'r Option<Masked>);

fn key<'r>(finding: &'r Finding, address: &'r Option<Masked>) -> ObjectKey<'r> {
    (&finding.workspace, address, &None)
}

/// The worst first. Every finding is in exactly one entry.
pub fn entries<'r>(findings: impl IntoIterator<Item = &'r Finding>) -> Vec<Entry<'r>> {
    entries_of(Command::Explain, findings)
}

pub fn entries_of<'r>(command: Command, findings: impl IntoIterator<Item = &'r Finding>) -> Vec<Entry<'r>> {
    let findings: Vec<&Finding> = findings.into_iter().collect();
    // `compare` lists each object with its own values.
    let folds = command != Command::Compare;
    let (mut followers, mut leads) = split_followers(&findings);
    leads.sort_by_key(|finding| Reverse(finding.severity));
    let mut entries: Vec<Entry> = Vec::new();
    let mut alike = Map::default();
    for causes in by_object(leads) {
        let position =
            if folds { *alike.entry(likeness(&causes)).or_insert(entries.len()) } else { entries.len() };
        match entries.get_mut(position) {
            Some(entry) => entry.objects.push(causes),
            None => entries.push(Entry { objects: vec![causes], effects: Vec::new() }),
        }
    }
    // A chain goes under the worst entry of its root.
    for entry in &mut entries {
        for lead in entry.objects.iter().map(|causes| causes[0]).filter(|lead| lead.deposed.is_none()) {
            entry.effects.extend(chain(followers.remove(&key(lead, &lead.address)).unwrap_or_default()));
        }
    }
    // A failed run comes first, since nothing below it is the whole truth; its cause before its effect.
    entries.sort_by_cached_key(|entry| {
        let lead = entry.leads()[0];
        let kind = match lead.cause {
            Cause::IncompletePlan => 1,
            cause if cause.is_run_fault() => 0,
            // An error with no planned action is where planning stopped.
            _ if lead.action.is_none() && lead.severity == Severity::Error => 0,
            _ => 2,
        };
        (
            Reverse((entry.standing(), entry.severity())),
            lead.workspace.clone(),
            kind,
            Reverse(entry.destroyed()),
        )
    });
    entries
}

/// The findings whose root has a finding of its own, by that root; and the rest.
fn split_followers<'r>(findings: &[&'r Finding]) -> (Map<ObjectKey<'r>, Vec<&'r Finding>>, Vec<&'r Finding>) {
    let follows = |finding: &Finding| {
        matches!(finding.cause, Cause::UpstreamChange | Cause::Triggered) && finding.root.is_some()
    };
    let heads = findings.iter().filter(|finding| !follows(finding) && finding.deposed.is_none());
    let mut followers: Map<_, Vec<&Finding>> =
        heads.map(|head| (key(head, &head.address), Vec::new())).collect();
    let mut leads = Vec::new();
    for &finding in findings {
        match followers.get_mut(&key(finding, &finding.root)).filter(|_| follows(finding)) {
            Some(chain) => chain.push(finding),
            None => leads.push(finding),
        }
    }
    (followers, leads)
}

/// Groups the causes of one destruction. Any other finding stands alone.
fn by_object(findings: Vec<&Finding>) -> Vec<Vec<&Finding>> {
    let mut objects: Vec<Vec<&Finding>> = Vec::new();
    let mut positions = Map::default();
    for finding in findings {
        let position = match finding.destroys()
            || finding.values.iter().any(|value| value.effect.is_some()) && finding.severity > Severity::Note
        {
            true => *positions
                .entry((&finding.workspace, &finding.address, &finding.deposed))
                .or_insert(objects.len()),
            false => objects.len(),
        };
        match objects.get_mut(position) {
            Some(causes) => causes.push(finding),
            None => objects.push(vec![finding]),
        }
    }
    objects
}

/// Objects are alike where one edit, one data source or one flag is behind them, or where they are of one type and the
/// same words explain them.
fn likeness<'r>(causes: &[&'r Finding]) -> impl Eq + std::hash::Hash + use<'r> {
    let from_data = |finding: &&Finding| matches!(finding.cause, Cause::DeferredRead | Cause::DataChange);
    let address = causes[0].address.as_deref().and_then(|address| address.parse::<Address>().ok());
    let type_name = address
        .filter(|_| !causes.iter().all(|finding| from_data(finding) || finding.cause == Cause::Requested))
        .map(|address| address.type_name().to_owned());
    let edits: Option<Vec<_>> = causes
        .iter()
        .map(|finding| finding.blame.as_ref().map(|blame| &blame.edits).filter(|edits| !edits.is_empty()))
        .collect();
    let each = causes.iter().map(|finding| {
        let happens = finding.summary.strip_prefix(finding.address.as_deref().unwrap_or_default());
        let words = match from_data(finding) {
            _ if edits.is_some() => None,
            true => Some(Err(&finding.root)),
            false => Some(Ok((happens, &finding.why, &finding.paths))),
        };
        (
            finding.cause,
            finding.severity,
            words,
            &finding.ruling,
            finding.blame.as_ref().map(|blame| blame.verdict),
        )
    });
    let each: Vec<_> = each.collect();
    (&causes[0].workspace, type_name.filter(|_| edits.is_none()), each, edits)
}

/// Orders the followers of one root as a tree.
fn chain(followers: Vec<&Finding>) -> Vec<Effect<'_>> {
    let mut below: Map<&Option<Masked>, Vec<&Finding>> =
        followers.iter().map(|step| (&step.address, Vec::new())).collect();
    let mut pending = Vec::new();
    for &finding in followers.iter().rev() {
        match below.get_mut(&finding.via) {
            Some(steps) => steps.push(finding),
            None => pending.push(Effect { finding, depth: 1 }),
        }
    }
    let mut effects = Vec::new();
    while let Some(effect) = pending.pop() {
        let next = below.remove(&effect.finding.address).unwrap_or_default();
        pending.extend(next.into_iter().map(|finding| Effect { finding, depth: effect.depth + 1 }));
        effects.push(effect);
    }
    // Only an edited report can have steps that follow each other in a ring.
    let ring = followers.iter().filter_map(|finding| below.remove(&finding.address)).flatten();
    effects.extend(ring.map(|finding| Effect { finding, depth: 1 }));
    effects
}
