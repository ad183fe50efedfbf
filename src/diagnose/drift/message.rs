//! Words the finding for an object that was changed or deleted outside Terraform.

use std::collections::BTreeMap;

use super::next_apply::{Next, Outlook};
use super::{count, lists_all_actions};
use crate::diagnose::cost::{self, Harm};
use crate::diagnose::remedies::refresh_state;
use crate::diagnose::{Context, Diagnosis, Focus};
use crate::knowledge::FactKind;
use crate::model::drift::NoiseKind;
use crate::model::finding::{Comparison, View};
use crate::model::{
    Action, Address, AttrPath, Cause, Change, Confidence, Evidence, Finding, Ignoring, Remedy, RemedyKind,
    Set, Severity, Value,
};
use crate::support::english::listed;

const CHANGED: &str = "was changed outside Terraform";

/// Where an object was seen to have changed.
pub struct Observation<'w> {
    address: &'w Address,
    /// The views that the earlier and the present values are from.
    views: [View; 2],
    confidence: Confidence,
    evidence: Evidence,
}

/// One value that really changed.
pub struct Altered {
    /// For an element, its collection, since its index says nothing.
    pub(super) path: AttrPath,
    /// The part to show, as it was and as it is.
    pub(super) shown: (AttrPath, [Value; 2]),
    /// What to write to accept the change, where the input shows all of it.
    pub(super) argument: Option<(AttrPath, Value)>,
    exact: (AttrPath, [Value; 2]),
}

impl<'w> Observation<'w> {
    pub fn new(address: &'w Address, views: [View; 2], confidence: Confidence, evidence: Evidence) -> Self {
        Self { address, views, confidence, evidence }
    }

    pub(super) fn doubt(&mut self, doubt: Option<&str>) {
        if let Some(doubt) = doubt {
            self.confidence = Confidence::Possible;
            self.evidence.text += &format!(", though {doubt}");
        }
    }
}

impl Altered {
    pub fn new(path: AttrPath, earlier: Value, now: Value) -> Self {
        let argument = (now != Value::Withheld).then(|| (path.clone(), now.clone()));
        let exact = (path.clone(), [earlier, now]);
        Self { path, shown: exact.clone(), argument, exact }
    }
}

fn severity(context: &Context) -> Severity {
    if context.focus == Focus::Drift { Severity::Warning } else { Severity::Note }
}

/// Adds the finding for these changes of one object, and counts those that the settings ignore.
pub fn changed(
    context: &Context,
    diagnosis: &mut Diagnosis,
    observation: Observation,
    altered: Vec<Altered>,
) {
    let Observation { address, views, confidence, evidence } = observation;
    let outlook = Outlook::new(context, address);
    let mut kept = Vec::new();
    for altered in altered {
        let (path, [earlier, now]) = &altered.exact;
        let next = outlook.next(path, earlier, now);
        if next > Next::MayReplace && context.ignored_drift.iter().any(|rule| rule.covers(address, path)) {
            count(context, diagnosis, address, NoiseKind::Ignored, Some(altered.exact.0));
        } else {
            kept.push((next, altered));
        }
    }
    kept.sort_by_key(|(next, _)| *next);
    let Some(&(worst, _)) = kept.first() else { return };
    let is_fatal = worst <= Next::WouldReplace && context.focus == Focus::Drift;
    let compare = |(next, altered): &(Next, Altered)| {
        Comparison::new(altered.shown.0.clone(), views.into_iter().zip(altered.shown.1.clone()).collect())
            .with_effect(next.effect())
    };
    let headline = match worst {
        Next::Replaces if is_fatal => format!("{CHANGED}, and will be replaced for it"),
        _ => CHANGED.into(),
    };
    // Under `explain`, the update has a finding of its own.
    let harms: Vec<Harm> = (kept.iter())
        .filter(|(next, _)| context.focus == Focus::Drift || *next == Next::WouldOverwrite)
        .flat_map(|(next, altered)| outlook.harms(*next, &altered.exact.0, &altered.exact.1[1]))
        .collect();
    let why: Vec<String> = [outlook_in_words(&kept)].into_iter().chain(cost::clauses(&harms)).collect();
    diagnosis.findings.push(Finding {
        severity: if is_fatal { Severity::Error } else { severity(context) },
        confidence,
        paths: paths_of(&kept),
        headline: Some(headline),
        label: Some("changed outside Terraform".into()),
        comparisons: kept.iter().map(compare).collect(),
        evidence: vec![evidence],
        remedies: remedies(context, address, &outlook, &kept),
        ..Finding::new(Some(address), Cause::OutsideChange, why.join("; "))
    });
}

fn paths_of(kept: &[(Next, Altered)]) -> Vec<AttrPath> {
    let mut seen = Set::default();
    kept.iter().map(|(_, altered)| &altered.path).filter(|path| seen.insert(*path)).cloned().collect()
}

fn outlook_in_words(kept: &[(Next, Altered)]) -> String {
    let clause = |group: &[(Next, Altered)]| {
        let paths = listed(paths_of(group));
        match group[0].0 {
            Next::Replaces => format!(
                "the next apply destroys the object and creates a new one, to undo the change of {paths}"
            ),
            Next::WouldReplace => format!(
                "the configuration has another value for {paths}, which forces replacement, so expect the next apply to destroy the object"
            ),
            Next::MayReplace => format!(
                "the configuration sets {paths}, which forces replacement, so unless it has the new value the next apply destroys the object"
            ),
            Next::DestroysAnyway => format!(
                "the next apply destroys the object for another reason, and the change of {paths} goes with it"
            ),
            Next::Reverts => format!("the next apply reverts {paths}"),
            Next::Overwrites => format!("the next apply overwrites {paths} with what the configuration says"),
            Next::WouldOverwrite => {
                format!("the configuration sets {paths}, so expect the next apply to put its value back")
            }
            Next::Unknown => {
                format!("what the next apply does about {paths} is unknown; a normal plan would show it")
            }
            Next::Matches => {
                format!("the next apply leaves {paths} alone, since the configuration already agrees")
            }
            Next::Ignores => format!("the next apply leaves {paths} alone, because of ignore_changes"),
            Next::Computed => {
                format!("the next apply leaves {paths} alone, since only the provider sets that")
            }
            Next::Nothing => format!("the next apply leaves {paths} alone, so the change stays"),
        }
    };
    kept.chunk_by(|one, other| one.0 == other.0).map(clause).collect::<Vec<_>>().join("; ")
}

fn remedies(
    context: &Context,
    address: &Address,
    outlook: &Outlook,
    kept: &[(Next, Altered)],
) -> Vec<Remedy> {
    let mut remedies = Vec::new();
    let contested: Vec<&Altered> = (kept.iter())
        .filter(|(next, altered)| *next <= Next::Unknown && outlook.is_argument(&altered.path))
        .map(|(_, altered)| altered)
        .collect();
    let own_doing = |altered: &&Altered| {
        Some((altered.path.clone(), context.fact(address, FactKind::ChangesItself, &altered.path)?))
    };
    let (paths, facts): (Vec<_>, Vec<_>) = contested.iter().filter_map(own_doing).unzip();
    if let Some(fact) = facts.first() {
        let why = fact.why.as_deref().unwrap_or("the platform changes it by itself");
        let ignoring = Ignoring { reason: Some(why.into()), ..Ignoring::of(&paths) };
        remedies.push(ignoring.remedy().hiding("later edits of it will have no effect"));
    }
    if contested.is_empty() {
        remedies.push(refresh_state("to accept it, record it in the state"));
    } else {
        let advice = "to accept it, write the real values into the configuration";
        // What the plan overwrites with a third value is an edit that is not yet applied.
        let is_edited = |altered: &&&Altered| {
            kept.iter().any(|(next, other)| *next == Next::Overwrites && other.exact.0 == altered.exact.0)
        };
        let arguments: Option<BTreeMap<_, _>> =
            contested.iter().filter(|it| !is_edited(it)).map(|altered| altered.argument.clone()).collect();
        remedies.push(match arguments.filter(|all| !all.is_empty()) {
            Some(all) => Remedy::new(
                RemedyKind::SetArguments(all.into_iter().collect()),
                format!("{advice}: `tfsleuth fix --adopt-drift` does that"),
            ),
            None => Remedy::new(RemedyKind::EditConfig, advice),
        });
    }
    let is_refused = |(next, altered): &(Next, Altered)| {
        let harms = outlook.harms(*next, &altered.exact.0, &altered.exact.1[1]);
        harms.iter().any(|harm| harm.fact.kind == FactKind::RefusedChange)
    };
    let undo = match kept.iter().map(|(next, _)| *next).min() {
        Some(Next::Replaces | Next::WouldReplace | Next::MayReplace) => {
            "to undo it and keep the object, change it back where it was changed"
        }
        _ if kept.iter().any(is_refused) => {
            "an apply cannot undo it: replace the object, and move its data over"
        }
        _ if kept.iter().all(|(next, _)| matches!(next, Next::Reverts | Next::Overwrites)) => {
            "to undo it, apply the plan"
        }
        Some(Next::Matches) => "to undo it, put the earlier values into the configuration and apply",
        Some(Next::WouldOverwrite) => "to undo it, plan and apply, or change it back where it was changed",
        _ => "to undo it, change it back where it was changed",
    };
    remedies.push(Remedy::new(RemedyKind::Advice, undo));
    remedies
}

/// A plan stream says that an object changed, and nothing of how.
pub fn changed_unseen(context: &Context, entry: &Change) -> Finding {
    let why = "the refresh found a difference, but a plan stream shows no values, so it may be only noise";
    let advice = format!(
        "give the output of `{} show -json PLANFILE` to see what differs",
        context.workspace.command()
    );
    Finding {
        severity: severity(context),
        confidence: Confidence::Possible,
        headline: Some("may have been changed outside Terraform".into()),
        evidence: vec![Evidence::new(entry.place, "the plan lists it as drift")],
        remedies: vec![Remedy::new(RemedyKind::Advice, advice)],
        ..Finding::new(Some(&entry.address), Cause::OutsideChange, why)
    }
}

pub fn deleted(context: &Context, address: &Address, confidence: Confidence, evidence: Evidence) -> Finding {
    let workspace = context.workspace;
    let is_planned = workspace.plan.as_ref().is_some_and(lists_all_actions);
    let (comes_back, next) = match workspace.change(address).map(|change| change.action) {
        Some(Action::Create) => (true, "the next apply creates it again"),
        _ if is_planned => (false, "the next apply does not create it again"),
        _ if workspace.declaration(address).is_some() => {
            (true, "the configuration still declares it, so expect the next apply to create it again")
        }
        _ => (false, "whether the next apply creates it again is unknown; a normal plan would show it"),
    };
    let loses_data = comes_back && context.holds_data(address);
    let advice = |text| Remedy::new(RemedyKind::Advice, text);
    let undo = match context.holds_data(address) {
        true => "to undo it, restore the object from a backup and import it before the next apply",
        false => "to undo it, apply; first check that the run used the right account and region",
    };
    let remedies = match is_planned && !comes_back {
        true => vec![refresh_state("to accept it, record it in the state")],
        false => vec![advice(undo), advice("to accept it, remove the resource from the configuration")],
    };
    let why = format!("the object is gone; {next}{}", if loses_data { ", without its data" } else { "" });
    Finding {
        severity: if loses_data { Severity::Error } else { Severity::Warning },
        confidence,
        headline: Some("was deleted outside Terraform".into()),
        evidence: vec![evidence],
        remedies,
        ..Finding::new(Some(address), Cause::OutsideDelete, why)
    }
}
