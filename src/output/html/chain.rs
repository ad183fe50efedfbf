//! The picture of a chain of replacements: a tree whose lines name the attribute that carries the
//! change.

use askama::Template;
use askama::filters::HtmlSafe;

use super::detail::Detail;
use super::fixes::Patches;
use super::inline::{Name, Tags, fate, listed};
use crate::model::Map;
use crate::output::entries::{Effect, Entry};
use crate::report::{Finding, Masked};
use crate::support::english::counted;

/// Deeper steps stay at this depth and name the step that they follow, so that they fit a phone.
const MOST_DEPTH: usize = 7;
/// A longer chain starts folded.
const MOST_UNFOLDED: usize = 40;
/// In a problem with more steps than this, a step no longer opens to show its own evidence.
const MOST_DETAILED: usize = 200;

#[derive(Template)]
#[template(path = "chain.html")]
pub struct Chain<'r> {
    lead: &'r Finding,
    patches: &'r Patches<'r>,
    /// Each after the step that it follows.
    steps: Vec<Step<'r>>,
}

impl HtmlSafe for Chain<'_> {}

struct Step<'r> {
    address: &'r str,
    /// `None` for a source that has no finding of its own, such as a data source.
    finding: Option<&'r Finding>,
    depth: usize,
    /// The problem is about this step.
    is_lead: bool,
    detailed: bool,
}

/// One for each object of the entry that follows from something, or that something follows from.
pub fn chains<'r>(entry: &'r Entry<'r>, patches: &'r Patches<'r>) -> Vec<Chain<'r>> {
    let mut by_root: Map<&Option<Masked>, Vec<&Effect>> = Map::default();
    for effect in &entry.effects {
        by_root.entry(&effect.finding.root).or_default().push(effect);
    }
    let detailed = entry.effects.len() <= MOST_DETAILED;
    let chains = entry.objects.iter().map(|causes| {
        let lead = causes.iter().find(|finding| finding.root.is_some()).unwrap_or(&causes[0]);
        let effects = lead.deposed.is_none().then(|| by_root.remove(&lead.address)).flatten();
        Chain::new(lead, &effects.unwrap_or_default(), detailed, patches)
    });
    chains.filter(|chain| chain.steps.len() > 1).collect()
}

impl<'r> Chain<'r> {
    fn new(lead: &'r Finding, effects: &[&Effect<'r>], detailed: bool, patches: &'r Patches<'r>) -> Self {
        let step = |finding: &'r Finding, depth| Step {
            address: finding.address.as_deref().unwrap_or("the run"),
            finding: Some(finding),
            depth,
            is_lead: false,
            detailed,
        };
        let mut sources = vec![&lead.root, &lead.via];
        sources.dedup();
        let sources = sources.into_iter().filter(|source| **source != lead.address).flatten();
        let mut steps: Vec<Step> = sources
            .enumerate()
            .map(|(depth, address)| Step { address, finding: None, depth, is_lead: false, detailed: false })
            .collect();
        let depth = steps.len();
        steps.push(Step { is_lead: true, detailed: false, ..step(lead, depth) });
        steps.extend(effects.iter().map(|effect| step(effect.finding, depth + effect.depth)));
        Self { lead, patches, steps }
    }

    fn is_long(&self) -> bool {
        self.steps.len() > MOST_UNFOLDED
    }

    /// Each step, with the level of the next. The tree ends at level 0.
    fn walk(&self) -> impl Iterator<Item = (&Step<'r>, usize)> {
        self.steps.iter().zip(self.steps.iter().skip(1).map(Step::level).chain([0]))
    }
}

impl Step<'_> {
    fn level(&self) -> usize {
        self.depth.min(MOST_DEPTH)
    }

    /// The words on the line that leads to it.
    fn carrier(&self) -> String {
        match self.finding {
            Some(finding) if finding.paths.is_empty() => finding.cause.id().into(),
            Some(finding) => listed(&finding.paths),
            None => "…".into(),
        }
    }

    /// The step before, where the picture is too deep to show it.
    fn follows(&self) -> Option<&str> {
        self.finding.filter(|_| self.depth > MOST_DEPTH)?.via.as_deref()
    }
}
