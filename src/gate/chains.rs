//! The links between objects that an approval may pass along. A guessed link is not among them.

use crate::join::Workspace;
use crate::model::pattern::wildcard_match;
use crate::model::{Address, Cause, Finding, Map, Proof, Set, Severity};

/// How far up a chain an approval is looked for, beside its top.
const MOST_STEPS: usize = 64;

pub struct Chains<'w> {
    workspace: &'w Workspace,
    step_before: Map<&'w Address, &'w Address>,
    /// Where the proven links from each object end.
    tops: Map<&'w Address, &'w Address>,
    causes: Set<(&'w Address, Cause)>,
}

/// The object that a finding is proven to be only an effect of.
fn proven_step(finding: &Finding) -> Option<&Address> {
    let follows = matches!(
        finding.cause,
        Cause::UpstreamChange | Cause::Triggered | Cause::DeferredRead | Cause::DataChange
    );
    let is_proven = matches!(finding.proof(), Some(Proof::Reference | Proof::UpstreamId));
    finding.via.as_ref().filter(|_| follows && is_proven && finding.root.is_some())
}

impl<'w> Chains<'w> {
    pub fn new(workspace: &'w Workspace, findings: &'w [Finding]) -> Self {
        let steps = findings.iter().filter_map(|finding| finding.address.as_ref().zip(proven_step(finding)));
        let problems =
            findings.iter().filter(|finding| finding.severity > Severity::Note || finding.destroys());
        let mut chains = Self {
            workspace,
            step_before: steps.clone().collect(),
            tops: Map::default(),
            causes: problems.filter_map(|finding| Some((finding.address.as_ref()?, finding.cause))).collect(),
        };
        steps.for_each(|(address, _)| chains.find_top(address));
        chains
    }

    /// Answers are kept, so that a long chain is walked once.
    fn find_top(&mut self, start: &'w Address) {
        let (mut walked, mut at) = (Set::default(), start);
        while let Some(&before) = self.step_before.get(at).filter(|_| walked.insert(at)) {
            at = self.tops.get(before).copied().unwrap_or(before);
        }
        self.tops.extend(walked.into_iter().map(|address| (address, at)));
    }

    /// The farthest object that a finding is proven to follow from.
    pub fn top(&self, finding: &'w Finding) -> Option<&'w Address> {
        proven_step(finding).map(|step| self.tops.get(step).copied().unwrap_or(step))
    }

    /// What a finding is proven to follow from, the top first.
    pub fn above(&self, finding: &'w Finding) -> impl Iterator<Item = &'w Address> {
        let steps = std::iter::successors(proven_step(finding), |step| self.step_before.get(step).copied());
        self.top(finding).into_iter().chain(steps.take(MOST_STEPS))
    }

    pub fn has_cause(&self, address: &Address, cause: Cause) -> bool {
        self.causes.contains(&(address, cause))
    }

    pub fn is_named(&self, pattern: &str) -> bool {
        let names = [&*self.workspace.title].into_iter().chain(self.workspace.unit());
        names
            .map(|name| name.trim_start_matches("./"))
            .any(|name| wildcard_match(pattern.trim_start_matches("./"), name))
    }
}
