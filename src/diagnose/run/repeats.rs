//! One fault is one finding, however many inputs show it and however often.

use super::classify::Kind;
use crate::model::{Cause, Finding, Map, Set, Severity};

/// What tells two faults of one cause apart where they have no address.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Sign {
    None,
    Kind(Kind),
    /// The words of a panic, or of an error of no general kind.
    Quote(String),
}

/// A fault as one input shows it.
pub type Sighting = (Finding, Sign);

pub fn folded(sightings: Vec<Sighting>) -> Vec<Finding> {
    let faults = || sightings.iter().filter(|(finding, _)| finding.severity != Severity::Note);
    let placed = || faults().filter(|(finding, _)| finding.address.is_some());
    let identity = |finding: &Finding, sign: &Sign| (finding.cause, sign.clone(), finding.paths.clone());
    let placed_causes: Set<Cause> = placed().map(|(finding, _)| finding.cause).collect();
    let placed_faults: Set<_> = placed().map(|(finding, sign)| identity(finding, sign)).collect();
    let misdirected = placed().filter(|(finding, _)| finding.cause == Cause::WrongEndpoint);
    let misdirected: Set<_> = misdirected.map(|(finding, _)| finding.address.clone()).collect();
    let mut positions = Map::default();
    let mut kept: Vec<Finding> = Vec::new();
    for (finding, sign) in sightings {
        let fault = identity(&finding, &sign);
        // A page or a panic shows itself in another way than the error that it led to.
        let by_cause = matches!(finding.cause, Cause::WrongEndpoint | Cause::ProviderCrash);
        let repeats_placed = finding.address.is_none()
            && (placed_faults.contains(&fault) || (by_cause && placed_causes.contains(&finding.cause)));
        let same_call =
            matches!(finding.cause, Cause::ApiError | Cause::ResponseTypeMismatch | Cause::OutsideDelete)
                && misdirected.contains(&finding.address);
        if repeats_placed || same_call {
            continue;
        }
        let fault = (finding.address.is_none() && finding.cause != Cause::WrongEndpoint).then_some(fault);
        let position =
            *positions.entry((finding.address.clone(), finding.cause, fault)).or_insert(kept.len());
        match kept.get_mut(position) {
            Some(first) => merge(first, finding),
            None => kept.push(finding),
        }
    }
    kept
}

fn merge(first: &mut Finding, repeat: Finding) {
    const MOST_EVIDENCE: usize = 6;
    if repeat.severity > first.severity {
        *first = repeat;
        return;
    }
    for path in repeat.paths {
        if !first.paths.contains(&path) {
            first.comparisons.extend(repeat.comparisons.iter().filter(|views| views.path == path).cloned());
            first.paths.push(path);
        }
    }
    for evidence in repeat.evidence {
        let is_new = first.evidence.iter().all(|known| known.text != evidence.text);
        if is_new && first.evidence.len() < MOST_EVIDENCE {
            first.evidence.push(evidence);
        }
    }
}
