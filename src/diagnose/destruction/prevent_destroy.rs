//! A `prevent_destroy` refusal counts as a destruction, though older versions then leave the
//! resource out of the plan.

use crate::compare::{DifferenceKind, differences};
use crate::diagnose::Context;
use crate::diagnose::gap::{self, Gap};
use crate::diagnose::remedies::replace_or_keep;
use crate::model::finding::{Comparison, View};
use crate::model::transcript::Diagnostic;
use crate::model::{
    Action, Address, AttrPath, Cause, Confidence, Evidence, Finding, Remedy, RemedyKind, Set,
};
use crate::support::english::listed;

pub fn add(context: &Context, findings: &mut Vec<Finding>) {
    let diagnostics = context.workspace.transcripts().flat_map(|transcript| &transcript.diagnostics);
    let mut seen = Set::default();
    for (address, diagnostic) in diagnostics.filter_map(|diagnostic| Some((refused(diagnostic)?, diagnostic)))
    {
        if !seen.insert(address.clone()) {
            continue;
        }
        let is_its = |finding: &Finding| finding.address.as_ref() == Some(&address) && finding.destroys();
        if !findings.iter().any(is_its) {
            findings.extend(
                explain(context, &address)
                    .into_iter()
                    .map(|finding| Finding { action: Some(Action::Replace), ..finding }),
            );
        }
        if let Some(finding) = findings.iter_mut().find(|finding| is_its(finding)) {
            finding.headline = Some("would be destroyed, were it not for prevent_destroy".into());
            finding.evidence.push(Evidence::new(
                diagnostic.place,
                "prevent_destroy stopped the plan, which it will do until the cause is gone",
            ));
        }
    }
}

fn refused(diagnostic: &Diagnostic) -> Option<Address> {
    let text = format!("{} {}", diagnostic.summary, diagnostic.detail);
    if !diagnostic.is_error || !text.contains("prevent_destroy") || !text.contains("plan") {
        return None;
    }
    let named = ["Resource instance ", "Resource "]
        .iter()
        .find_map(|lead| Address::parse_prefix(text.split_once(lead)?.1));
    named.map(|(address, _)| address).or(diagnostic.address.clone())
}

/// With no planned values, the configuration's constants are compared with the state.
fn explain(context: &Context, address: &Address) -> Vec<Finding> {
    let workspace = context.workspace;
    let (mut gaps, mut edits) = (Vec::new(), Vec::new());
    let mut findings = Vec::new();
    if let Some((config, stored)) = workspace.configuration_of(address).zip(workspace.object(address))
        && let Some(resource) = config.resource(address)
    {
        let stored = stored.attributes.value();
        for argument in &resource.block.body.arguments {
            let path = AttrPath::attr(&argument.name);
            let wanted = context.evaluators.argument(address, &path).and_then(|value| value.known());
            let Some(wanted) = wanted.filter(|wanted| !wanted.is_empty() && !resource.ignores(&path)) else {
                continue;
            };
            match differences(&path, stored.at(&path), &wanted).first().map(|difference| difference.kind) {
                _ if stored.at(&path).is_empty() => gaps.push(Gap { path, wanted }),
                None | Some(DifferenceKind::Reordered | DifferenceKind::Emptiness) => {}
                Some(_) => {
                    let views = vec![(View::Configuration, wanted), (View::State, stored.at(&path).clone())];
                    edits.push(Comparison::new(path, views));
                }
            }
        }
        findings = gap::explain(context, address, stored, gaps);
    }
    if !edits.is_empty() && findings.iter().all(|finding| finding.cause != Cause::ConfigChange) {
        let paths: Vec<AttrPath> = edits.iter().map(|edit| edit.path.clone()).collect();
        let why = format!(
            "the configuration and the state differ in {}; the failed plan does not say what forces the replacement",
            listed(&paths)
        );
        let finding = Finding::new(Some(address), Cause::ConfigChange, why).with_paths(paths);
        findings.push(Finding {
            confidence: Confidence::Possible,
            comparisons: edits,
            remedies: vec![replace_or_keep()],
            ..finding
        });
    }
    if findings.is_empty() {
        let advice =
            "give the configuration folder and the state, or plan a scratch copy without prevent_destroy";
        let finding = Finding::new(
            Some(address),
            Cause::Unexplained,
            "the failed plan leaves it out, and so does not show why",
        );
        findings.push(Finding {
            confidence: Confidence::Certain,
            remedies: vec![Remedy::new(RemedyKind::Advice, advice)],
            ..finding
        });
    }
    findings
}
