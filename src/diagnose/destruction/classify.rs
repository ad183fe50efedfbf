//! Gives each difference its cause, whether or not it forces replacement.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use super::sources::Sources;
use super::verdict::Verdict;
use super::{forcing, lookalikes, message};
use crate::compare::{Difference, DifferenceKind, differences};
use crate::compare::{Spelling, grants, spelling};
use crate::diagnose::Context;
use crate::diagnose::drift::{is_result, lists_all_drift};
use crate::diagnose::gap::{self, Gap, is_configured};
use crate::diagnose::origin::{self, Origin};
use crate::knowledge::FactKind;
use crate::model::finding::Effect;
use crate::model::{AttrPath, Cause, Change, Confidence, Evidence, Finding, Proof, Step, Value};

pub struct Classifier<'w> {
    context: &'w Context<'w>,
    sources: Sources<'w>,
}

impl<'w> Classifier<'w> {
    pub fn new(context: &'w Context<'w>) -> Self {
        Self { context, sources: Sources::new(context) }
    }

    /// One finding for each cause among the arguments that force this replacement.
    pub fn explain_replacement(&self, change: &Change) -> Vec<Finding> {
        let forcing = forcing::find(self.context, change, &|difference| {
            self.sources.held_old_value(change, difference)
        });
        let mut findings = self.explain(change, &forcing.differences, &|_| Effect::Replace);
        for finding in findings.iter_mut().filter(|_| forcing.is_guess) {
            finding.confidence = Confidence::Possible;
            let text =
                "this plan does not say which change forces the replacement, so this is only one that could";
            finding.evidence.push(Evidence::new(change.place, text));
        }
        findings
    }

    /// One finding for each cause among `differences`.
    pub fn explain(
        &self,
        change: &Change,
        differences: &[Difference],
        effect: &dyn Fn(&Difference) -> Effect,
    ) -> Vec<Finding> {
        let mut findings = by_cause(self.context, &self.sources, change, differences, effect);
        let effects: crate::model::Map<&AttrPath, Effect> =
            differences.iter().map(|difference| (&difference.path, effect(difference))).collect();
        for finding in &mut findings {
            finding
                .comparisons
                .iter_mut()
                .for_each(|comparison| comparison.effect = effects.get(&comparison.path).copied());
            let forces =
                finding.comparisons.iter().any(|comparison| comparison.effect == Some(Effect::Replace));
            let lead = if forces { "forces replacement" } else { "differs from the object" };
            finding.label =
                Some(finding.label.take().map_or_else(|| lead.into(), |label| format!("{lead}: {label}")));
            finding.action = Some(change.action);
            if !forces {
                finding.severity = crate::model::Severity::Warning;
            }
        }
        findings
    }
}

fn by_cause(
    context: &Context,
    sources: &Sources,
    change: &Change,
    differences: &[Difference],
    effect: &dyn Fn(&Difference) -> Effect,
) -> Vec<Finding> {
    let origin = LazyCell::new(|| origin::of(context, &change.address, change.before.value()));
    let judge = Judge { context, sources, change, origin: &|| &origin };
    let mut gaps = Vec::new();
    let mut by_cause: BTreeMap<Cause, Vec<(&Difference, Verdict)>> = BTreeMap::new();
    for difference in differences {
        // What a provider reads and changes in place is no gap: the object does not have it yet.
        let is_readable = || {
            let address = &change.address;
            effect(difference) != Effect::Replace
                && context.is_argument(address, &difference.path)
                && !context.is_unreadable(address, &difference.path, difference.before)
        };
        match judge
            .verdict(difference)
            .or_else(|| is_readable().then(|| Verdict::new(Cause::ConfigChange, Confidence::Likely)))
        {
            Some(verdict) => by_cause.entry(verdict.cause).or_default().push((difference, verdict)),
            None => gaps.push(Gap { path: difference.path.clone(), wanted: difference.after.clone() }),
        }
    }
    let mut findings = gap::explain(context, &change.address, change.before.value(), gaps);
    let mut withheld = by_cause.remove(&Cause::Unexplained).unwrap_or_default();
    // Beside another cause, an unknown with no source is as likely to be a computed value that follows it.
    let is_guess = |verdicts: &Vec<(_, Verdict)>| {
        verdicts.iter().all(|(_, verdict)| verdict.confidence == Confidence::Possible)
    };
    if findings.len() + by_cause.len() > 1 && by_cause.get(&Cause::UnstableValue).is_some_and(is_guess) {
        withheld.extend(by_cause.remove(&Cause::UnstableValue).unwrap_or_default());
    }
    for (cause, verdicts) in by_cause {
        let forces = verdicts.iter().any(|(difference, _)| effect(difference) == Effect::Replace);
        let finding = message::finding(context, change, cause, &verdicts, forces);
        match findings.iter_mut().find(|earlier| earlier.cause == cause) {
            Some(earlier) => earlier.absorb(finding),
            None => findings.push(finding),
        }
    }
    if let Some(first) = findings.first_mut() {
        let unseen = withheld.iter().map(|(difference, _)| &difference.path);
        let text = |path| format!("`{path}` differs too, and this input does not show why");
        first.evidence.extend(unseen.map(|path| Evidence::new(change.place, text(path))));
    }
    findings
}

struct Judge<'j, 'w> {
    context: &'j Context<'j>,
    sources: &'j Sources<'w>,
    change: &'j Change,
    origin: &'j dyn Fn() -> &'j Origin,
}

impl Judge<'_, '_> {
    fn is_imported(&self) -> bool {
        matches!((self.origin)(), Origin::Imported { .. })
    }

    /// An argument that was left out on purpose looks the same, unless the object is known to be imported.
    fn omitted(&self, confidence: Confidence) -> Verdict {
        Verdict::new(Cause::OmittedInConfig, confidence).proven_by((self.origin)().proof())
    }

    /// Where the letters or the white space may be what the user changed, only a sign that the API
    /// respells the value proves that both are one.
    fn equivalent(&self, difference: &Difference, spelling: Spelling) -> Verdict {
        let is_proven = spelling.is_exact
            || self.context.fact(&self.change.address, FactKind::Normalised, &difference.path).is_some()
            || self
                .changed_outside(difference)
                .is_some_and(|refreshed| refreshed.confidence == Confidence::Certain);
        let confidence =
            if is_proven || self.is_imported() { Confidence::Likely } else { Confidence::Possible };
        Verdict::new(Cause::EquivalentValue, confidence)
            .saying(spelling.how)
            .proven_by(is_proven.then_some(Proof::SameValue))
    }
    /// `None` where the state lacks the value, which `gap` explains.
    fn verdict(&self, difference: &Difference) -> Option<Verdict> {
        if let Some(verdict) = lookalikes::known(self.context, self.change, difference) {
            return Some(verdict);
        }
        let Difference { before, after, kind, .. } = *difference;

        match kind {
            // What the state never had forces replacement whether or not it is known yet.
            DifferenceKind::Unknown if before.is_empty() && self.import_left_out(difference) => return None,
            DifferenceKind::Unknown => return Some(self.sources.of_unknown(self.change, difference)),
            DifferenceKind::Reordered => return Some(Verdict::new(Cause::Reordered, Confidence::Certain)),
            _ if is_hidden(difference) && self.import_left_out(difference) => return None,
            _ if is_hidden(difference) => {
                return Some(self.sources.of_withheld(self.change, difference));
            }
            _ => {}
        }
        if let Some(spelling) = spelling(before, after) {
            return Some(self.equivalent(difference, spelling));
        }
        if let Some(verdict) = inside_document(before, after).or_else(|| self.changed_outside(difference)) {
            return Some(verdict);
        }
        if let Some(verdict) = lookalikes::added_members(self.context, self.change, difference) {
            return Some(verdict);
        }
        if self.import_left_out(difference) {
            return None;
        }
        let is_map_entry = matches!(difference.path.steps().last(), Some(Step::Key(_)));
        let edited = Verdict::new(Cause::ConfigChange, Confidence::Likely);

        Some(match kind {
            DifferenceKind::Added if !is_map_entry => return None,
            DifferenceKind::Removed if !is_map_entry => self.omitted(Confidence::Likely),
            DifferenceKind::Removed | DifferenceKind::ElementRemoved if self.is_imported() => {
                self.omitted(Confidence::Likely)
            }
            DifferenceKind::Changed => match self.sources.one_object(before, after) {
                Some(object) => Verdict::new(Cause::EquivalentValue, Confidence::Likely)
                    .saying(format!("both name {object}"))
                    .proven_by(Proof::SameValue),
                None => self.changed(difference).unwrap_or(edited),
            },
            _ => self.sources.of_known(self.change, difference).unwrap_or(edited),
        })
    }

    /// Whether an import is known to leave this path empty, or to fill it with a guess.
    fn import_left_out(&self, difference: &Difference) -> bool {
        let address = &self.change.address;
        let fact = |kind| self.context.fact(address, kind, &difference.path);
        let is_withheld = *difference.before == Value::Withheld;
        let guessed =
            fact(FactKind::Guessed).is_some_and(|fact| is_withheld || fact.admits(difference.before));
        let unread = (is_withheld || difference.before.is_zero())
            && (fact(FactKind::Unreadable).or(fact(FactKind::Dropped)).is_some()
                || self.context.known(address).import_hint(&difference.path).is_some());
        (guessed || unread) && self.is_imported()
    }

    fn changed(&self, difference: &Difference) -> Option<Verdict> {
        let (address, path) = (&self.change.address, &difference.path);
        let gives = |kind| self.context.fact(address, kind, path).filter(|fact| fact.gives(difference.after));
        let configured = is_configured(self.context, address, path);
        if configured != Some(true) && gives(FactKind::AddedDefault).is_some() && !self.is_imported() {
            return Some(Verdict::new(Cause::ProviderUpgrade, Confidence::Possible));
        }
        // Text cannot tell a default from an edit back to the same value, unless an import explains it.
        let default_wins = configured.is_none()
            && gives(FactKind::Default).is_some()
            && (difference.after.as_str().is_some() || self.is_imported());
        if configured == Some(false) || default_wins {
            let confidence = if default_wins { Confidence::Possible } else { Confidence::Likely };
            return Some(self.omitted(confidence));
        }
        self.sources.of_known(self.change, difference).or_else(|| self.grew(difference))
    }

    /// A size that the platform raises by itself, which the plan would lower again.
    fn grew(&self, difference: &Difference) -> Option<Verdict> {
        let fact = self.context.fact(&self.change.address, FactKind::ChangesItself, &difference.path)?;
        let number = |value: &Value| value.scalar_text()?.parse::<f64>().ok();
        let verdict =
            Verdict { detail: fact.why.clone(), ..Verdict::new(Cause::OutsideChange, Confidence::Possible) };
        (number(difference.before)? > number(difference.after)?).then_some(verdict)
    }

    /// The object once had what the configuration asks for, and a refresh found something else.
    fn changed_outside(&self, difference: &Difference) -> Option<Verdict> {
        let workspace = self.context.workspace;
        let address = self.change.previous_address.as_ref().unwrap_or(&self.change.address);
        let top = AttrPath::attr(difference.path.first_name());
        // Drift in text shows only what changed, so an attribute that it leaves out was not null.
        let drifted = workspace
            .drift_of(&self.change.address)
            .filter(|drift| drift.before.at(&top) != drift.after.at(&top));
        let drifted = drifted.map(|drift| (&drift.before, drift.place, Confidence::Certain));
        let stored = (0..workspace.states.len()).filter_map(|state| workspace.object_in(state, address));
        // Where the plan's own drift is silent, the state is from another moment than the plan.
        let lists_drift = workspace.plan.as_ref().is_some_and(lists_all_drift);
        let confidence = if lists_drift { Confidence::Possible } else { Confidence::Certain };
        let stored = stored.filter(|object| !is_result(object, self.change));
        let stored = stored.map(|object| (&object.attributes, object.place, confidence));
        drifted.into_iter().chain(stored).find_map(|(earlier, place, confidence)| {
            let back = differences(&top, self.change.before.at(&top), earlier.at(&top));
            let undone = back.into_iter().find(|back| {
                back.path.names().eq(difference.path.names())
                    && back.before == difference.before
                    && grants(back.after, difference.after)
            })?;
            let evidence =
                Evidence::new(place, format!("before the refresh, `{}` was as configured", difference.path));
            let verdict = Verdict::new(Cause::OutsideChange, confidence);
            Some(Verdict { evidence: Some(evidence), earlier: Some(undone.after.clone()), ..verdict })
        })
    }
}

/// Two JSON documents that differ only in order, and in empty members that an API adds.
fn inside_document(before: &Value, after: &Value) -> Option<Verdict> {
    let (before, after) = (before.embedded_json()?, after.embedded_json()?);
    let mut inside = differences(&AttrPath::default(), &before, &after);
    inside.retain(|inner| !(inner.before.is_zero() && inner.after.is_empty()));
    if inside.is_empty() {
        let how = "the JSON documents differ only in members that are empty, false or zero";
        return Some(Verdict::new(Cause::EquivalentValue, Confidence::Likely).saying(how));
    }
    inside
        .iter()
        .all(|inner| inner.kind == DifferenceKind::Reordered)
        .then(|| Verdict::new(Cause::Reordered, Confidence::Likely))
}

/// Text shows that a sensitive value changes, and not how.
fn is_hidden(difference: &Difference) -> bool {
    let Difference { before, after, .. } = *difference;
    before == after
        || (!before.is_empty() && !after.is_empty() && [before, after].contains(&&Value::Withheld))
}
