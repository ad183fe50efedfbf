//! What a state lacks: arguments that the configuration sets, and computed values that are needed.

mod arguments;
mod empty;
mod errors;
mod message;
mod needs;
mod paths;

use super::Context;
use crate::model::{Finding, Map};

pub fn find(context: &Context) -> Vec<Finding> {
    let mut findings = empty::find(context);
    let positions: Map<_, _> = findings
        .iter()
        .enumerate()
        .filter_map(|(at, finding)| Some((finding.address.clone()?, at)))
        .collect();
    let gaps = arguments::find(context, |address, path| {
        positions.get(address).is_some_and(|&at| findings[at].paths.iter().any(|empty| empty.overlaps(path)))
    });
    for gap in gaps {
        // One object has one finding for each cause.
        let at = gap.address.as_ref().and_then(|address| positions.get(address));
        match at.map(|&at| &mut findings[at]).filter(|twin| twin.cause == gap.cause) {
            Some(twin) => {
                twin.paths.extend(gap.paths);
                twin.comparisons.extend(gap.comparisons);
            }
            None => findings.push(gap),
        }
    }
    findings
}
