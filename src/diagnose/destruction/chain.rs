//! Follows each replacement back, step by step, to the one that started its chain.

use crate::model::{Address, Cause, Finding, Map, Remedy, RemedyKind, Set};

fn is_step(finding: &Finding) -> bool {
    matches!(finding.cause, Cause::UpstreamChange | Cause::Triggered)
}

pub fn set_roots(findings: &mut [Finding]) {
    // What refers to a renamed object waits for its twin, but the fault is at the old address.
    let renames = findings.iter().filter(|finding| finding.cause == Cause::AddressChange);
    let mut old_addresses: Map<Address, (Address, bool)> = renames
        .filter_map(|finding| {
            Some((finding.to.clone()?, (finding.address.clone()?, finding.proof().is_some())))
        })
        .collect();
    findings
        .iter()
        .filter_map(|finding| finding.address.as_ref())
        .for_each(|address| drop(old_addresses.remove(address)));
    for step in findings.iter_mut().filter(|finding| is_step(finding)) {
        if let Some((old, is_proven)) = step.via.as_ref().and_then(|via| old_addresses.get(via)) {
            (step.via, step.proof) = (Some(old.clone()), step.proof.filter(|_| *is_proven));
        }
    }
    let steps = findings.iter().filter(|finding| is_step(finding));
    let earlier: Map<Address, Address> =
        steps.filter_map(|finding| finding.address.clone().zip(finding.via.clone())).collect();
    let mut roots = Map::default();
    for finding in findings.iter_mut().filter(|finding| is_step(finding) && finding.via.is_some()) {
        finding.root = finding.address.as_ref().and_then(|address| root_of(address, &earlier, &mut roots));
        if let Some(root) = finding
            .root
            .as_ref()
            .filter(|_| finding.cause == Cause::UpstreamChange && finding.remedies.is_empty())
        {
            let advice = format!(
                "deal with {root}, where the chain starts; ignoring the change here would leave this object pointing at the old one"
            );
            finding.remedies.push(Remedy::new(RemedyKind::Advice, advice));
        }
    }
}

/// `None` for a ring, which only guesses by value can make. Answers are kept, so that a long chain
/// is walked once.
fn root_of(
    start: &Address,
    earlier: &Map<Address, Address>,
    roots: &mut Map<Address, Option<Address>>,
) -> Option<Address> {
    let mut walked = Set::default();
    let mut at = start;
    let root = loop {
        match (roots.get(at), earlier.get(at)) {
            (Some(root), _) => break root.clone(),
            (None, None) => break Some(at.clone()),
            (None, Some(_)) if !walked.insert(at) => break None,
            (None, Some(via)) => at = via,
        }
    };
    roots.extend(walked.into_iter().map(|address| (address.clone(), root.clone())));
    root
}
