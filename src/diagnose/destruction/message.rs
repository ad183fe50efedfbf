//! Puts the verdicts on one object's differences into a finding: the reason and what to do.

use super::deferral;
use super::verdict::Verdict;
use crate::compare::{Difference, DifferenceKind};
use crate::diagnose::Context;
use crate::diagnose::remedies::{ignore_changes, replace_or_keep, set_arguments};
use crate::join::Ingredients;
use crate::knowledge::FactKind;
use crate::model::finding::{Comparison, View};
use crate::model::plan::PlanForm;
use crate::model::{Action, AttrPath, Cause, Change, Confidence, Finding, Remedy, RemedyKind, Value};
use crate::support::english::{agree, listed};

/// More differences than this in one attribute are named by the attribute.
const MOST_PATHS: usize = 20;

pub fn finding(
    context: &Context,
    change: &Change,
    cause: Cause,
    verdicts: &[(&Difference, Verdict)],
    forces: bool,
) -> Finding {
    let mut paths: Vec<AttrPath> = verdicts.iter().map(|(difference, _)| shown_path(difference)).collect();
    if paths.len() > MOST_PATHS {
        paths = paths.iter().map(|path| path.prefix(1)).collect();
    }
    paths.dedup();
    let source = verdicts
        .iter()
        .filter(|(_, verdict)| verdict.source.is_some())
        .min_by_key(|(_, verdict)| std::cmp::Reverse(verdict.confidence));
    let lead = &source.unwrap_or(&verdicts[0]).1;
    let (why, remedies) = super::lookalikes::wording(context, change, verdicts)
        .unwrap_or_else(|| Words { context, change, verdicts, paths: &paths, lead, forces }.of(cause));
    let mut evidence: Vec<_> =
        verdicts.iter().filter_map(|(_, verdict)| verdict.evidence.clone()).take(MOST_PATHS).collect();
    evidence.dedup_by(|next, kept| next.text == kept.text);
    let from_data = matches!(cause, Cause::DeferredRead | Cause::DataChange);
    Finding {
        confidence: lead.confidence,
        proof: lead.proof.filter(|_| verdicts.iter().all(|(_, verdict)| verdict.proof.is_some())),
        root: lead.source.clone().filter(|_| from_data),
        via: lead.source.clone(),
        comparisons: verdicts
            .iter()
            .take(if context.focus == crate::diagnose::Focus::Compare { usize::MAX } else { MOST_PATHS })
            .map(|(difference, verdict)| comparison(difference, verdict))
            .collect(),
        evidence,
        remedies,
        ..Finding::about(change, cause, why)
    }
    .with_paths(paths)
}

/// An element that comes or goes is named by its collection, since a set has no indexes.
fn shown_path(difference: &Difference) -> AttrPath {
    let is_element = matches!(difference.kind, DifferenceKind::ElementAdded | DifferenceKind::ElementRemoved);
    difference.path.prefix(difference.path.len() - usize::from(is_element))
}

fn comparison(difference: &Difference, verdict: &Verdict) -> Comparison {
    let earlier = verdict.earlier.iter().map(|earlier| (View::EarlierState, earlier.clone()));
    let views =
        earlier.chain([(View::State, difference.before.clone()), (View::Plan, difference.after.clone())]);
    Comparison::new(difference.path.clone(), views.collect())
}

struct Words<'w> {
    context: &'w Context<'w>,
    change: &'w Change,
    verdicts: &'w [(&'w Difference<'w>, Verdict)],
    paths: &'w [AttrPath],
    lead: &'w Verdict,
    /// Whether any of the differences forces replacement.
    forces: bool,
}

impl Words<'_> {
    fn of(&self, cause: Cause) -> (String, Vec<Remedy>) {
        let names = listed(self.paths);
        let count = self.paths.len();
        let (is, it) = (agree(count, "is", "are"), agree(count, "it", "them"));
        let detail = self.lead.detail.as_ref().map(|detail| format!(": {detail}")).unwrap_or_default();
        let source = self.lead.source.as_ref().map(ToString::to_string).unwrap_or_default();
        let ignore = || ignore_changes(self.context, &self.change.address, self.paths);
        let which_forces = if self.forces { ", which forces replacement" } else { "" };
        let advice = |text: String| Remedy::new(RemedyKind::Advice, text);
        match cause {
            Cause::EquivalentValue => (
                format!("the state and the configuration mean the same by {names}{detail}"),
                vec![self.real_values(format!("write {names} exactly as the state has {it}"))],
            ),
            Cause::Reordered => (
                format!(
                    "{names} {} the same elements in another order{}",
                    agree(count, "has", "have"),
                    self.sorting()
                ),
                self.reorder(),
            ),
            Cause::OmittedInConfig => (
                format!(
                    "the real object has a value for {names} that the configuration leaves out, so null or a default wins"
                ),
                vec![self.real_values(format!("set {names} to what the state has"))],
            ),
            Cause::OutsideChange => (
                format!(
                    "{names} changed outside Terraform, and the configuration asks for the old value{which_forces}{detail}"
                ),
                vec![
                    self.real_values(format!("to keep the object, set {names} to what it now has"))
                        .hiding("this accepts the outside change"),
                    advice("undo the change where it was made, and plan again".into()),
                ],
            ),
            Cause::ProviderUpgrade => (
                format!(
                    "the provider's default for {names} has changed, and the configuration does not set {it}"
                ),
                vec![self.real_values(format!("set {names} to what the state has"))],
            ),
            Cause::UnstableValue => (
                format!("{names} {is} different on every run{detail}"),
                vec![
                    ignore(),
                    Remedy::new(
                        RemedyKind::EditConfig,
                        "take the value from a resource that keeps it in the state, or write it out",
                    ),
                ],
            ),
            Cause::DataChange => (
                format!("{source} now returns something else, and {names} {is} taken from it"),
                vec![ignore(), advice("if the new result is wanted, let the replacement go ahead".into())],
            ),
            Cause::DeferredRead => {
                let (reason, remedy) =
                    self.lead.source.as_ref().map(|source| deferral::explain(self.context, source)).unzip();
                let reason = reason.unwrap_or_default();
                (
                    format!(
                        "{names} {is} taken from {source}, which cannot be read until apply: {reason}. The value may well stay the same"
                    ),
                    remedy.into_iter().collect(),
                )
            }
            Cause::UpstreamChange if source.is_empty() => (
                format!(
                    "{names} {is} not known until apply, and these inputs do not show where the value comes from"
                ),
                vec![advice(
                    "give the configuration folder and the plan as JSON, so that the value can be followed"
                        .into(),
                )],
            ),
            Cause::UpstreamChange => {
                (format!("{names} {is} taken from {source}, which {}", self.fate()), Vec::new())
            }
            _ => (
                format!("the configuration {} {names}{which_forces}{}", self.edit(), self.variables()),
                self.edited(),
            ),
        }
    }

    fn real_values(&self, advice: String) -> Remedy {
        let mut values: Vec<(AttrPath, Value)> = Vec::new();
        for (difference, _) in self.verdicts {
            let path = shown_path(difference);
            let value =
                if path == difference.path { difference.before } else { self.change.before.at(&path) };
            if values.last().is_none_or(|(last, _)| *last != path) {
                values.push((path, value.clone()));
            }
        }
        set_arguments(self.context, &self.change.address, values, advice)
    }

    fn edit(&self) -> &'static str {
        let all = |kind| self.verdicts.iter().all(|(difference, _)| difference.kind == kind);
        match (all(DifferenceKind::ElementAdded), all(DifferenceKind::ElementRemoved)) {
            (true, _) => "has an element that the object lacks in",
            (_, true) => "lacks an element that the object has in",
            _ => "asks for another value of",
        }
    }

    fn edited(&self) -> Vec<Remedy> {
        let is_imported = crate::diagnose::origin::is_known_import(self.context, &self.change.address);
        let adopt = "it is imported, so either the configuration is wrong about the object, and `tfsleuth fix --adopt` writes its real values, or the import id names another object";
        let other = if self.forces {
            replace_or_keep()
        } else {
            Remedy::new(RemedyKind::Advice, "if the configuration's value is meant, apply it")
        };
        is_imported.then(|| Remedy::new(RemedyKind::EditConfig, adopt)).into_iter().chain([other]).collect()
    }

    fn fate(&self) -> &'static str {
        match self
            .lead
            .source
            .as_ref()
            .and_then(|source| self.context.workspace.change(source))
            .map(|source| source.action)
        {
            Some(Action::Create) => "is about to be created",
            Some(Action::Replace) => "is being replaced",
            Some(Action::Delete) => "is being destroyed",
            _ => "is being changed",
        }
    }

    fn ingredients(&self) -> impl Iterator<Item = Ingredients> {
        self.paths.iter().map(|path| self.context.evaluators.ingredients(&self.change.address, path))
    }

    /// With source files, each value's `sources` say more.
    fn variables(&self) -> String {
        if self.context.workspace.sources.is_some() {
            return String::new();
        }
        let mut names: Vec<String> = self.ingredients().flat_map(|found| found.root_variables).collect();
        names.sort();
        names.dedup();
        if names.is_empty() { String::new() } else { format!("; the value depends on {}", listed(names)) }
    }

    fn sorting(&self) -> String {
        let reordering = self.ingredients().find_map(|found| found.reordering_call);
        reordering.map(|name| format!(", and the value passes through `{name}()`")).unwrap_or_default()
    }

    /// One order in the configuration cannot suit instances whose orders differ.
    fn reorder(&self) -> Vec<Remedy> {
        let address = &self.change.address;
        let arbitrary =
            self.paths.iter().any(|path| self.context.fact(address, FactKind::Unordered, path).is_some());
        let restore = self.real_values("write the elements in the order that the state has".into());
        let ignore = ignore_changes(self.context, address, self.paths);
        if arbitrary && address.key().is_some() { vec![ignore, restore] } else { vec![restore, ignore] }
    }
}

pub fn unexplained(context: &Context, change: &Change) -> Finding {
    let form = context.workspace.plan.as_ref().map(|plan| plan.form);
    let terraform = context.workspace.command();
    let as_json =
        &*format!("give the plan as JSON (`{terraform} show -json PLANFILE`), with the configuration folder");
    let (why, next) = match (form, &change.replace_paths[..]) {
        (Some(PlanForm::Stream), _) => ("the -json stream carries no values".to_owned(), as_json),
        (Some(PlanForm::Text), []) => ("the text marks nothing as forcing the replacement".to_owned(), as_json),
        (Some(PlanForm::Text), paths) => (format!("{} forces the replacement, but the text does not show how it differs", listed(paths)), as_json),
        (_, []) => (
            "no argument differs, and this plan gives no reason: an old version writes none for a tainted object".to_owned(),
            "give the plan's text or the state file, which show a taint",
        ),
        (_, paths) => (
            format!("the provider says that {} forces the replacement, but the plan shows no difference there", listed(paths)),
            "give the configuration folder and a debug log (TF_LOG=debug); a write-only argument also looks like this",
        ),
    };
    let remedies = vec![Remedy::new(RemedyKind::Advice, next)];
    Finding { confidence: Confidence::Certain, remedies, ..Finding::about(change, Cause::Unexplained, why) }
        .with_paths(change.replace_paths.clone())
}
