//! The source of a new value that the plan already knows.

use super::guess::is_part_of;
use super::{Sources, Verdict, unstable_call};
use crate::compare::{Difference, DifferenceKind, differences};
use crate::model::plan::PlanForm;
use crate::model::{Action, Address, AttrPath, Cause, Change, Confidence, Evidence, Mode, Proof, Value};

impl Sources<'_> {
    /// The resource or data source whose own change gives a new value that is already known.
    pub fn of_known(&self, change: &Change, difference: &Difference) -> Option<Verdict> {
        let workspace = self.context.workspace;
        let trace = self.context.evaluators.ingredients(&change.address, &difference.path);
        let brings = |new: &Value| is_part_of(new, difference.after) && !is_part_of(new, difference.before);
        unstable_call(&trace)
            .or_else(|| {
                let mut referents = trace.reads.iter().flat_map(|origin| {
                    workspace.instances_read(origin).map(move |at| (at, &origin.attribute))
                });
                let verdict = referents.find_map(|(address, attribute)| match address.mode() {
                    Mode::Data => self.data_change(
                        address,
                        attribute,
                        &brings,
                        trace.root_variables.is_empty() && trace.reads.len() == 1,
                    ),
                    _ => {
                        let source =
                            workspace.change(address).filter(|source| source.action != Action::NoOp)?;
                        let changed =
                            differences(attribute, source.before.at(attribute), source.after.at(attribute));
                        let verdict =
                            |confidence| Verdict::new(Cause::UpstreamChange, confidence).from(address);
                        if changed.iter().any(|changed| brings(changed.after)) {
                            return Some(verdict(Confidence::Certain));
                        }
                        // A function on the way may leave nothing of the new value to recognise.
                        let is_reworked = !attribute.is_empty()
                            && changed.iter().any(|changed| {
                                changed.kind != DifferenceKind::Emptiness
                                    && !changed.after.has_unknown()
                                    && !is_part_of(changed.after, difference.before)
                            });
                        is_reworked.then(|| verdict(Confidence::Likely))
                    }
                });
                verdict.map(|verdict| verdict.proven_by(Proof::Reference))
            })
            .or_else(|| trace.has_dead_end.then(|| self.guess_known(change, difference)).flatten())
    }

    /// `sole`: nothing but this data source can have changed the value.
    fn data_change(
        &self,
        address: &Address,
        attribute: &AttrPath,
        brings: &dyn Fn(&Value) -> bool,
        sole: bool,
    ) -> Option<Verdict> {
        let workspace = self.context.workspace;
        let now = workspace.data_source(address).and_then(|source| source.attributes.value().get(attribute));
        let is_json = workspace.plan.as_ref().is_some_and(|plan| plan.form == PlanForm::Json);
        let verdict = |confidence| Verdict::new(Cause::DataChange, confidence).from(address);
        // A function on the way may leave nothing of the result to recognise.
        let recognised = now.is_some_and(|now| now.any(&|part| brings(part)));
        let Some(stored) = workspace.object(address) else {
            return (recognised || (sole && (!is_json || now.is_none())))
                .then(|| verdict(Confidence::Likely));
        };
        let earlier = stored.attributes.at(attribute);
        let differs = now.map_or(!brings(earlier), |now| !differences(attribute, earlier, now).is_empty());
        let evidence = Evidence::new(stored.place, format!("the state holds an earlier result of {address}"));
        (differs && (sole || now.is_some()))
            .then(|| Verdict { evidence: Some(evidence), ..verdict(Confidence::Certain) })
    }
}
