//! Updates in place that a pack knows to lose data.

use crate::compare::{Difference, DifferenceKind, differences};
use crate::diagnose::Context;
use crate::diagnose::remedies::set_arguments;
use crate::knowledge::{Fact, FactKind};
use crate::model::finding::{Comparison, Effect, View};
use crate::model::{AttrPath, Cause, Change, Finding, Remedy, RemedyKind};
use crate::support::english::listed;

pub fn destructive(context: &Context, change: &Change) -> Option<Finding> {
    let known = context.known(&change.address);
    known.facts(FactKind::DestructiveChange).chain(known.facts(FactKind::DestructiveRemoval)).next()?;
    let all = differences(&AttrPath::default(), change.before.value(), change.after.value());
    let harmful: Vec<(&Difference, &Fact)> =
        all.iter().filter_map(|difference| Some((difference, harm(context, change, difference)?))).collect();
    let (_, fact) = harmful.first()?;
    let mut paths: Vec<AttrPath> = harmful
        .iter()
        .map(|(difference, _)| match difference.kind {
            DifferenceKind::ElementRemoved => difference.path.prefix(difference.path.len() - 1),
            _ => difference.path.clone(),
        })
        .collect();
    paths.dedup();
    let values = paths.iter().map(|path| (path.clone(), change.before.at(path).clone())).collect();
    let keep = set_arguments(
        context,
        &change.address,
        values,
        format!("to keep the data, leave {} as in the state", listed(&paths)),
    );
    let side_by_side = |(difference, _): &(&Difference, &Fact)| {
        let views = vec![(View::State, difference.before.clone()), (View::Plan, difference.after.clone())];
        Comparison::new(difference.path.clone(), views).with_effect(Effect::Update)
    };
    let why = format!(
        "this change of {} loses data: {}",
        listed(&paths),
        fact.why.as_deref().unwrap_or("the provider's pack says so")
    );
    let finding = Finding {
        headline: Some("will be changed in place, in a way that loses data".into()),
        label: Some("loses data".into()),
        comparisons: harmful.iter().map(side_by_side).collect(),
        remedies: [keep]
            .into_iter()
            .chain(fact.remedy.iter().map(|remedy| Remedy::new(RemedyKind::Advice, remedy)))
            .collect(),
        ..Finding::about(change, Cause::DestructiveUpdate, why)
    };
    Some(finding.with_paths(paths))
}

fn harm<'w>(context: &Context<'w>, change: &Change, difference: &Difference) -> Option<&'w Fact> {
    let fact = |kind| {
        context.fact(&change.address, kind, &difference.path).filter(|fact| fact.admits(difference.after))
    };
    match difference.kind {
        DifferenceKind::Emptiness | DifferenceKind::Reordered => None,
        DifferenceKind::Removed | DifferenceKind::ElementRemoved if !difference.before.is_zero() => {
            // The fact is about a whole element, not about an argument inside one.
            let whole = |fact: &&Fact| fact.lists(&difference.path);
            fact(FactKind::DestructiveRemoval).filter(whole).or(fact(FactKind::DestructiveChange))
        }
        _ if difference.before.is_zero() && difference.after.is_zero() => None,
        _ => fact(FactKind::DestructiveChange),
    }
}
