//! Why a state lacks what the configuration sets. An import gap and a newly added argument look
//! the same, and ignoring the second drops a change that someone wanted, so each needs evidence.

use std::collections::BTreeMap;

use super::api::{self, ApiAnswer};
use super::origin::{self, Grounds, Origin};
use super::{Context, remedies};
use crate::knowledge::{Fact, FactKind};
use crate::model::finding::{Comparison, View};
use crate::model::{
    Address, AttrPath, Cause, Confidence, Evidence, Finding, Ignoring, Proof, Remedy, RemedyKind, Severity,
    Value,
};
use crate::support::english::{agree, listed};

/// An attribute that the configuration sets and the state lacks.
pub struct Gap {
    pub path: AttrPath,
    /// What the configuration asks for, or unknown.
    pub wanted: Value,
}

/// A gap, with what the API and the packs say of it.
struct Reading<'c> {
    gap: Gap,
    confidence: Confidence,
    proof: Option<Proof>,
    answer: ApiAnswer,
    fact: Option<&'c Fact>,
}

/// One finding for each cause among the gaps. `stored` is the object as the state has it.
pub fn explain(context: &Context, address: &Address, stored: &Value, gaps: Vec<Gap>) -> Vec<Finding> {
    if gaps.is_empty() {
        return Vec::new();
    }
    let origin = origin::of(context, address, stored);
    let mut by_cause: BTreeMap<Cause, Vec<Reading>> = BTreeMap::new();
    for gap in gaps {
        let (cause, reading) = read(context, address, &origin, stored, gap);
        by_cause.entry(cause).or_default().push(reading);
    }
    by_cause
        .into_iter()
        .map(|(cause, readings)| finding(context, address, stored, &origin, cause, &readings))
        .collect()
}

fn read<'c>(
    context: &Context<'c>,
    address: &Address,
    origin: &Origin,
    stored: &Value,
    gap: Gap,
) -> (Cause, Reading<'c>) {
    let fact = |kind| context.fact(address, kind, &gap.path);
    let answer = match stored.at(&gap.path).is_zero() {
        true => api::answer(context, address, &gap.path, &gap.wanted),
        // The state holds a guess, so the reply has that same guess at best.
        false => ApiAnswer::Unknown,
    };
    let never_read = fact(FactKind::Unreadable).or(fact(FactKind::Guessed));
    let dropped = fact(FactKind::Dropped);
    let surely_dropped =
        dropped.is_some_and(|fact| fact.holds_for(context.workspace.provider_version(address)) == Some(true));
    let configured = is_configured(context, address, &gap.path);
    let added =
        fact(FactKind::AddedDefault).filter(|fact| configured != Some(true) && fact.admits(&gap.wanted));
    let (cause, confidence, fact) = match origin {
        _ if matches!(answer, ApiAnswer::Has { .. }) => (Cause::LostByProvider, Confidence::Certain, dropped),
        Origin::Imported { .. } if surely_dropped && never_read.is_none() => {
            (Cause::LostByProvider, Confidence::Likely, dropped)
        }
        Origin::Imported { grounds: Grounds::NullDefaults, .. } if added.is_some() => {
            (Cause::ProviderUpgrade, Confidence::Possible, added)
        }
        // Null defaults are a weak sign, but `clone`, which no import reads, being null as well makes it likely.
        Origin::Imported { grounds, .. } if never_read.is_some() => {
            (Cause::ImportGap, grounds.confidence().max(Confidence::Likely), never_read)
        }
        Origin::Imported { grounds: Grounds::KnownDefaults, .. } if dropped.is_none() => {
            (Cause::ImportGap, Confidence::Possible, None)
        }
        Origin::Imported { grounds, .. } => (Cause::ImportGap, grounds.confidence(), dropped),
        _ if added.is_some() || configured == Some(false) => {
            (Cause::ProviderUpgrade, Confidence::Likely, added)
        }
        Origin::Created(_) => (Cause::ConfigChange, Confidence::Likely, None),
        Origin::Unknown => (Cause::MissingInState, Confidence::Certain, never_read.or(dropped)),
    };
    let proof = match origin {
        _ if matches!(answer, ApiAnswer::Has { .. }) => Some(Proof::ApiReply),
        // The pack says both what a create fills in, and that no import can fill in this path.
        Origin::Imported { grounds: Grounds::KnownDefaults, .. }
            if never_read.is_some() || surely_dropped =>
        {
            Some(Proof::Import)
        }
        _ => origin.proof(),
    };
    (cause, Reading { gap, confidence, proof, answer, fact })
}

/// Whether the configuration sets `path`. `None` where it is not among the inputs, or may set it
/// in a dynamic block, which the outline leaves out.
pub fn is_configured(context: &Context, address: &Address, path: &AttrPath) -> Option<bool> {
    let config = context.workspace.configuration_of(address)?;
    let body = &config.resource(address)?.block.body;
    // A set's elements are not in the order of its blocks.
    let unindexed = AttrPath(path.steps().iter().filter(|step| step.name().is_some()).cloned().collect());
    if body.setting(path).or(body.setting(&unindexed)).is_some() {
        return Some(true);
    }
    let planned = context.workspace.change(address).map(|change| change.after.value());
    let hidden = |len: usize| {
        let block = path.prefix(len);
        planned.is_some_and(|after| {
            after.at(&block).elements().iter().any(|element| matches!(element, Value::Object(_)))
        }) && body.setting(&block).is_none()
    };
    (!config.is_outline() || !(1..=path.len()).any(hidden)).then_some(false)
}

fn finding(
    context: &Context,
    address: &Address,
    stored: &Value,
    origin: &Origin,
    cause: Cause,
    readings: &[Reading],
) -> Finding {
    let paths: Vec<AttrPath> = readings.iter().map(|reading| reading.gap.path.clone()).collect();
    let mut evidence = match (origin, cause) {
        (Origin::Imported { evidence, .. }, Cause::ImportGap | Cause::LostByProvider) => evidence.clone(),
        (Origin::Created(sighting), _) => vec![sighting.clone()],
        _ => Vec::new(),
    };
    evidence.extend(readings.iter().filter_map(|reading| match reading.answer {
        ApiAnswer::Has { place, .. } => {
            Some(Evidence::new(place, format!("the API's reply holds `{}`", reading.gap.path)))
        }
        ApiAnswer::Lacks { place } => {
            Some(Evidence::new(place, format!("the API's reply has nothing for `{}`", reading.gap.path)))
        }
        ApiAnswer::Unknown => None,
    }));
    let guessed = paths.iter().any(|path| !stored.at(path).is_empty());
    let imported = matches!(origin, Origin::Imported { .. });
    Finding {
        severity: Severity::Warning,
        proof: readings.iter().map(|reading| reading.proof).reduce(Option::and).flatten(),
        confidence: readings.iter().map(|reading| reading.confidence).min().unwrap_or(Confidence::Possible),
        label: Some(
            if guessed { "set here, not read into the state" } else { "set here, absent from the state" }
                .into(),
        ),
        comparisons: readings.iter().map(|reading| comparison(stored, reading, cause)).collect(),
        evidence,
        remedies: advice(context, address, cause, readings, &paths),
        ..Finding::new(Some(address), cause, why(cause, imported, readings, &paths))
    }
    .with_paths(paths)
}

fn comparison(stored: &Value, reading: &Reading, cause: Cause) -> Comparison {
    let asker = if cause == Cause::ProviderUpgrade { View::Plan } else { View::Configuration };
    let Gap { path, wanted } = &reading.gap;
    let mut views = vec![(asker, wanted.clone()), (View::State, stored.at(path).clone())];
    if let ApiAnswer::Has { value, .. } = &reading.answer {
        views.push((View::Api, value.clone()));
    }
    views.retain(|(_, value)| *value != Value::Unknown);
    Comparison::new(path.clone(), views)
}

fn why(cause: Cause, imported: bool, readings: &[Reading], paths: &[AttrPath]) -> String {
    let (names, it) = (listed(paths), agree(paths.len(), "it", "them"));
    let mut reasons: Vec<String> = Vec::new();
    for fact in readings.iter().filter_map(|reading| reading.fact) {
        let versions = match (&fact.fixed_in, fact.kind) {
            (Some(fixed), FactKind::Dropped) => format!("before {fixed}, "),
            _ => String::new(),
        };
        reasons
            .extend(fact.why.iter().map(|why| format!("{versions}{why}")).find(|why| !reasons.contains(why)));
    }
    let reasons_after =
        |lead: &str| if reasons.is_empty() { String::new() } else { format!("{lead}{}", reasons.join("; ")) };
    let because = reasons_after(": ");
    match cause {
        Cause::ImportGap => {
            format!("it was imported, and the import did not bring {names} into the state{because}")
        }
        Cause::LostByProvider if imported => {
            format!("it was imported, and the provider lost {names} although the API returns {it}{because}")
        }
        Cause::LostByProvider => {
            format!("the API returns {names}, and the provider did not store {it}{because}")
        }
        Cause::ProviderUpgrade => format!(
            "the provider now gives {names} a default, and the state is from a version that had none{because}"
        ),
        Cause::ConfigChange => {
            format!("the configuration sets {names}, which the object did not get when Terraform created it")
        }
        _ => format!(
            "the configuration sets {names} and the state has nothing. Either an import left {it} out, or someone \
             has just added {it}; these inputs do not show which{}",
            reasons_after(". An import would fit, since ")
        ),
    }
}

fn advice(
    context: &Context,
    address: &Address,
    cause: Cause,
    readings: &[Reading],
    paths: &[AttrPath],
) -> Vec<Remedy> {
    match cause {
        Cause::ConfigChange => vec![remedies::replace_or_keep()],
        Cause::MissingInState => {
            let ignoring = Ignoring { condition: Some("only if it was imported"), ..Ignoring::of(paths) };
            let settle = "find out which: give the output of the import or of the first apply, a debug log, or the state \
                          file and provider schemas. A newly added argument really does need a new object";
            vec![Remedy::new(RemedyKind::Advice, settle), remedies::ignore(context, address, ignoring)]
        }
        _ => {
            let mut found: Vec<Remedy> = Vec::new();
            for fact in readings.iter().filter_map(|reading| reading.fact) {
                let Some(remedy) = &fact.remedy else { continue };
                let kind =
                    if fact.fixed_in.is_some() { RemedyKind::UpgradeProvider } else { RemedyKind::Advice };
                if found.iter().all(|earlier| earlier.advice != *remedy) {
                    found.push(Remedy::new(kind, remedy));
                }
            }
            // An upgrade cures what ignoring only hides.
            let upgrades_all =
                readings.iter().all(|reading| reading.fact.is_some_and(|fact| fact.fixed_in.is_some()));
            let ignore = remedies::ignore_changes(context, address, paths);
            found.insert(if upgrades_all { found.len() } else { 0 }, ignore);
            found
        }
    }
}
