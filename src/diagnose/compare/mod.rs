//! Every difference between the configuration and the objects: from the plan, or else predicted.

mod adopt;
mod forecast;
mod generated;
mod planned;
mod predict;
mod tolerance;

pub(super) use self::adopt::offer as offer_adoption;
use super::destruction::{self, Classifier};
use super::origin::{self, Origin};
use super::{Context, Diagnosis, Focus};
use crate::compare::Difference;
use crate::model::finding::{Comparison, Effect, View};
use crate::model::{
    Action, Address, AttrPath, Cause, Change, Confidence, Finding, Ignoring, Remedy, RemedyKind, Severity,
    Value,
};
use crate::support::english::{agree, listed};

/// How each object stands against the configuration.
#[derive(Debug, Default)]
pub struct Tally {
    pub objects: Vec<(Address, Fit)>,
    pub uncompared: Vec<Uncompared>,
    /// No plan was given.
    pub is_predicted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    Matches,
    Differs,
    /// The next apply only records settings that steer the provider.
    OnlyFlags,
    NotCreated,
}

#[derive(Debug)]
pub struct Uncompared {
    /// An instance, or a block whose instances are not known.
    pub subject: String,
    pub address: Option<Address>,
    pub path: Option<AttrPath>,
    pub reason: String,
}

/// Under `compare`.
pub fn find(context: &Context) -> Diagnosis {
    let mut diagnosis = Diagnosis::default();
    let classifier = Classifier::new(context);
    let mut findings = destruction::find(context);
    let mut tally = Tally::default();
    if context.workspace.plan.as_ref().is_some_and(|plan| !plan.refresh_only) {
        planned::find(context, &classifier, &mut findings, &mut tally);
    } else {
        tally = predict::find(context, &classifier, &mut findings);
        diagnosis.notices.extend(predict::unread_variable_files(context));
    }
    let mut findings = super::merged(findings);
    findings.extend(generated::find(context));
    if context.only_imported {
        findings
            .retain(|finding| finding.address.as_ref().is_some_and(|address| is_imported(context, address)));
        tally.objects.retain(|(address, _)| is_imported(context, address));
        tally
            .uncompared
            .retain(|entry| entry.address.as_ref().is_some_and(|address| is_imported(context, address)));
    }
    Diagnosis { findings, tally: Some(tally), ..diagnosis }
}

/// Under `explain` and `check`, which only count: the objects that a plan imports, or with no plan, all.
pub fn count(context: &Context) -> Option<Tally> {
    let workspace = context.workspace;
    if context.focus != Focus::Explain {
        return None;
    }
    if workspace.plan.is_none() {
        let can_compare = workspace.sources.is_some() && !workspace.states.is_empty();
        return can_compare.then(|| predict::find(context, &Classifier::new(context), &mut Vec::new()));
    }
    let differing =
        workspace.changes().iter().filter(|change| matches!(change.action, Action::Update | Action::Replace));
    let imported = differing.filter(|change| origin::is_known_import(context, &change.address));
    let objects: Vec<_> = imported.map(|change| (change.address.clone(), Fit::Differs)).collect();
    (!objects.is_empty()).then(|| Tally { objects, ..Tally::default() })
}

fn is_imported(context: &Context, address: &Address) -> bool {
    let stored = super::stored::of(context.workspace, address)
        .map_or(&Value::Null, |stored| stored.attributes.value());
    matches!(origin::of(context, address, stored), Origin::Imported { grounds, .. } if grounds.confidence() > Confidence::Possible)
}

/// Whether anything in it is more than empty, `false` or `0`.
fn says_something(value: &Value) -> bool {
    value.any(&|part| !matches!(part, Value::List(_) | Value::Object(_) | Value::Unknown) && !part.is_zero())
}

/// Whether it is a setting that no API has, such as whether to skip a final snapshot. An import leaves it null.
fn only_steers(context: &Context, address: &Address, difference: &Difference) -> bool {
    let path = &difference.path;
    let is_default = || {
        context.table(address).is_some_and(|table| {
            table.at(path).is_some_and(|argument| argument.default.as_ref() == Some(difference.after))
        })
    };
    let is_flag = matches!(difference.after, Value::Bool(_) | Value::Number(_))
        && context.is_unreadable(address, path, difference.before);
    path.first_name() == "timeouts"
        || (path.len() == 1
            && difference.before.is_null()
            && (difference.after.is_zero() || is_flag || is_default()))
}

/// Sets such settings apart, as a note. Many are planned only beside a real difference, so they are
/// worth ignoring only where they `keep_plan_busy` by themselves.
fn flags(change: &Change, flags: &[Difference], asker: View, keep_plan_busy: bool) -> Option<Finding> {
    let paths: Vec<AttrPath> = flags.iter().map(|flag| flag.path.clone()).collect();
    let (names, it) = (listed(&paths), agree(paths.len(), "it", "them"));
    let compared = |flag: &Difference| {
        Comparison::new(
            flag.path.clone(),
            vec![(View::State, flag.before.clone()), (asker, flag.after.clone())],
        )
    };
    let ignore = Ignoring { condition: Some("for an empty plan now"), ..Ignoring::of(&paths) }.remedy();
    (!flags.is_empty()).then(|| Finding {
        severity: Severity::Note,
        headline: Some("has settings that only steer the provider".into()),
        comparisons: flags
            .iter()
            .map(|flag| {
                compared(flag).with_effect(if asker == View::Plan { Effect::Update } else { Effect::Unknown })
            })
            .collect(),
        remedies: [Remedy::new(RemedyKind::Advice, format!("apply once, which records {it} in the state"))]
            .into_iter()
            .chain(keep_plan_busy.then(|| ignore.hiding(format!("the provider then never sees {it}"))))
            .collect(),
        ..Finding::new(
            Some(&change.address),
            Cause::MissingInState,
            format!("the state has nothing for {names}, as no API returns {it}"),
        )
        .with_paths(paths)
    })
}
