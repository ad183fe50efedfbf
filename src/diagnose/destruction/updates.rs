//! Updates in place that a pack knows to lose data, or to be risky.

use crate::diagnose::Context;
use crate::diagnose::cost::{self, Declarers, Harm, Revoked};
use crate::diagnose::remedies::set_arguments;
use crate::knowledge::{FactKind, When};
use crate::model::finding::{Comparison, Effect, View};
use crate::model::{
    AttrPath, Cause, Change, Confidence, Finding, Remedy, RemedyKind, Set, Severity, Step, Value,
};
use crate::support::english::{agree, listed};

pub fn find(context: &Context, declarers: &Declarers, change: &Change) -> Vec<Finding> {
    // An unknown image is most likely another image, but an unknown retention is as likely to be longer.
    let loses_data = |harm: &Harm| {
        harm.fact.kind.loses_data()
            && (harm.is_sure() || matches!(harm.fact.when(), When::Changed | When::Set))
    };
    let (losing, others): (Vec<_>, Vec<_>) =
        cost::of_update(context, change).into_iter().partition(loses_data);
    let revoked = declarers.revoked(context, change);
    destructive(context, change, &losing)
        .into_iter()
        .chain(risky(context, change, &others, &revoked))
        .collect()
}

fn destructive(context: &Context, change: &Change, harms: &[Harm]) -> Option<Finding> {
    harms.first()?;
    let loses = if harms.iter().any(Harm::is_sure) { "loses" } else { "may lose" };
    Some(Finding {
        headline: Some(format!("will be changed in place, in a way that {loses} data")),
        label: Some(format!("{loses} data")),
        ..told(context, change, Cause::DestructiveUpdate, harms, "to keep the data")
    })
}

fn risky(context: &Context, change: &Change, harms: &[Harm], revoked: &[Revoked]) -> Option<Finding> {
    let (happens, label) = match harms.iter().find(|harm| harm.is_sure()) {
        Some(harm) => match harm.fact.kind {
            FactKind::RefusedChange => ("has a change in place that will be refused", "will be refused"),
            FactKind::Interrupts => ("will be changed in place, with an interruption", "interrupts service"),
            kind if kind.is_safeguard() => ("will lose a safeguard", "switches a safeguard off"),
            _ if harm.fact.when() == When::MajorVersion => ("will get a major upgrade", "a major upgrade"),
            _ => ("will be changed in place, in a risky way", "a risky change"),
        },
        None if !revoked.is_empty() => {
            ("will revoke what another resource declares", "replaces the whole list")
        }
        None => harms
            .first()
            .map(|_| ("will be changed in place, in a way that may be risky", "known only after apply"))?,
    };
    let matters =
        !revoked.is_empty() || harms.iter().any(|harm| harm.is_sure() || harm.fact.kind.loses_data());
    let mut finding = Finding {
        severity: if matters { Severity::Warning } else { Severity::Note },
        headline: Some(happens.into()),
        label: Some(label.into()),
        ..told(context, change, Cause::RiskyUpdate, harms, "if that is not meant")
    };
    if !revoked.is_empty() {
        add_revoked(&mut finding, revoked);
    }
    Some(finding)
}

fn told(context: &Context, change: &Change, cause: Cause, harms: &[Harm], aim: &str) -> Finding {
    let paths = distinct(harms.iter().map(|harm| collection_of(&harm.path)));
    let values: Vec<_> = paths.iter().map(|path| (path.clone(), change.before.at(path).clone())).collect();
    let advice = format!("{aim}, leave {} as in the state", listed(&paths));
    let keep = match harms {
        [] => None,
        _ if harms.iter().any(|harm| is_digest(&harm.before)) => {
            Some(Remedy::new(RemedyKind::EditConfig, advice))
        }
        _ => Some(set_arguments(context, &change.address, values, advice)),
    };
    let others = distinct(harms.iter().filter_map(|harm| harm.fact.remedy.as_deref()));
    let is_guess = !harms.is_empty() && !harms.iter().any(Harm::is_sure);
    Finding {
        confidence: if is_guess { Confidence::Possible } else { Confidence::Likely },
        paths,
        comparisons: harms.iter().map(|harm| side_by_side(&harm.path, &harm.before, &harm.after)).collect(),
        remedies: keep
            .into_iter()
            .chain(others.into_iter().map(|remedy| Remedy::new(RemedyKind::Advice, remedy)))
            .collect(),
        ..Finding::about(change, cause, cost::clauses(harms).join("; "))
    }
}

fn add_revoked(finding: &mut Finding, revoked: &[Revoked]) {
    let paths = distinct(revoked.iter().map(|member| collection_of(&member.path)));
    let declarers = distinct(revoked.iter().map(|member| &member.by));
    let lead = if finding.why.is_empty() { "" } else { "; " };
    finding.why += &format!(
        "{lead}{} is written whole, so this apply takes out what {} {}; the next one puts it back, and so on",
        listed(&paths),
        listed(&declarers),
        agree(declarers.len(), "declares", "declare"),
    );
    let advice = format!("declare all of {} in one way: inline, or as separate resources", listed(&paths));
    finding.remedies.push(Remedy::new(RemedyKind::EditConfig, advice));
    finding.confidence = Confidence::Likely;
    finding.paths.extend(paths);
    let members = distinct(revoked.iter().map(|revoked| (&revoked.path, &revoked.member)));
    finding
        .comparisons
        .extend(members.into_iter().map(|(path, member)| side_by_side(path, member, &Value::Null)));
}

fn side_by_side(path: &AttrPath, before: &Value, after: &Value) -> Comparison {
    let views = vec![(View::State, before.clone()), (View::Plan, after.clone())];
    Comparison::new(path.clone(), views).with_effect(Effect::Update)
}

/// An element that comes or goes has no place of its own in the configuration.
fn collection_of(path: &AttrPath) -> AttrPath {
    path.prefix(path.len() - usize::from(matches!(path.steps().last(), Some(Step::Index(_)))))
}

/// Some providers store only the SHA-1 of a script, which must not be written in the script's place.
fn is_digest(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.len() == 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

fn distinct<T: Clone + Eq + std::hash::Hash>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut seen = Set::default();
    items.filter(|item| seen.insert(item.clone())).collect()
}
