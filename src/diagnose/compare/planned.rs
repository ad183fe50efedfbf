//! The differences that a plan makes in place, and those that a replacement hides.

use super::{Fit, Tally, Uncompared, flags, only_steers};
use crate::compare::{Difference, DifferenceKind, compatible, differences};
use crate::diagnose::Context;
use crate::diagnose::destruction::Classifier;
use crate::diagnose::gap::is_configured;
use crate::knowledge::FactKind;
use crate::model::finding::{Effect, View};
use crate::model::{Action, Address, AttrPath, Change, Finding, Map, Value};

/// `findings` has those of the plan's destructions and harmful updates already.
pub fn find(context: &Context, classifier: &Classifier, findings: &mut Vec<Finding>, tally: &mut Tally) {
    let mut told: Map<Address, Vec<AttrPath>> = Map::default();
    for finding in findings.iter() {
        let paths = finding.comparisons.iter().map(|comparison| comparison.path.clone());
        finding
            .address
            .iter()
            .for_each(|address| told.entry(address.clone()).or_default().extend(paths.clone()));
    }
    for change in context
        .workspace
        .changes()
        .iter()
        .filter(|change| change.address.is_managed() && change.deposed.is_none())
    {
        let address = &change.address;
        let fit = match change.action {
            Action::NoOp | Action::Read | Action::Forget => Fit::Matches,
            Action::Create => Fit::NotCreated,
            Action::Delete => Fit::Differs,
            Action::Update | Action::Replace => {
                let (steering, mut real): (Vec<_>, Vec<_>) =
                    in_place(context, change).into_iter().partition(|it| only_steers(context, address, it));
                let is_only_flags =
                    change.action == Action::Update && real.is_empty() && !steering.is_empty();
                real.retain(|difference| {
                    told.get(address).is_none_or(|told| !told.contains(&difference.path))
                });
                findings.extend(classifier.explain(change, &real, &|_| Effect::Update));
                findings.extend(
                    flags(change, &steering, View::Plan, is_only_flags)
                        .filter(|_| change.action == Action::Update),
                );
                if is_only_flags { Fit::OnlyFlags } else { Fit::Differs }
            }
        };
        tally.objects.push((address.clone(), fit));
    }
    let left_out = context.workspace.left_out().iter().filter(|object| object.address.is_managed());
    tally.uncompared.extend(left_out.map(|object| Uncompared {
        subject: object.address.to_string(),
        address: Some(object.address.clone()),
        path: None,
        reason: "the plan leaves it out".into(),
    }));
}

/// Without what forces a replacement, and without its effects: a new object is planned afresh, so
/// what the provider computes turns unknown, and what is ignored comes back.
fn in_place<'c>(context: &Context, change: &'c Change) -> Vec<Difference<'c>> {
    let address = &change.address;
    let mut found = differences(&AttrPath::default(), change.before.value(), change.after.value());
    let unseen = change.changed_unseen.iter().map(|path| Difference {
        path: path.clone(),
        before: &Value::Withheld,
        after: &Value::Withheld,
        kind: DifferenceKind::Changed,
    });
    found.extend(unseen);
    let is_ignored = |path: &AttrPath| {
        context.workspace.declaration(address).is_some_and(|resource| resource.ignores(path))
    };
    found.retain(|Difference { path, before, after, kind }| {
        let is_real = match kind {
            DifferenceKind::Unknown => is_configured(context, address, path) == Some(true),
            DifferenceKind::Emptiness => false,
            DifferenceKind::Removed => !before.is_zero(),
            DifferenceKind::Added if change.action == Action::Replace || path.len() > 1 => {
                !compatible(before, after)
            }
            _ => true,
        };
        let forces = change
            .replace_paths
            .iter()
            .any(|forcing| if change.partial { forcing.shares_names(path) } else { forcing.overlaps(path) });
        is_real && !forces && !is_ignored(path) && !context.is_read_only(address, path)
    });
    // A copy such as `tags_all` counts only for what its original does not account for.
    let is_copy = |path: &AttrPath| context.fact(address, FactKind::Mirror, path).is_some();
    let originals: Vec<AttrPath> =
        found.iter().map(|it| it.path.clone()).filter(|path| !is_copy(path)).collect();
    let is_accounted_for = |copy: &AttrPath| {
        originals
            .iter()
            .any(|path| copy.len() == 1 || path.len() == 1 || path.steps()[1..] == copy.steps()[1..])
    };
    found.retain(|it| !is_copy(&it.path) || (change.action == Action::Update && !is_accounted_for(&it.path)));
    found
}
