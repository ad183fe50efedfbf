//! A state against what the API said, where no plan has done that comparison.

use super::drift::{self, Altered, Observation};
use super::{Context, Diagnosis};
use crate::join::api::Difference;
use crate::knowledge::FactKind;
use crate::model::finding::View;
use crate::model::transcript::Operation;
use crate::model::{Address, Confidence, Evidence, Object};

pub fn find(context: &Context, diagnosis: &mut Diagnosis) {
    let (None, Some(state)) = (&context.workspace.plan, context.workspace.states.last()) else { return };
    let is_current = |object: &&Object| object.address.is_managed() && object.deposed.is_none();
    let addresses = state.objects.iter().filter(is_current).map(|object| &object.address);
    for address in addresses.filter(|address| !was_written(context, address)) {
        match context.api.gone(address) {
            Some(refusal) => {
                let evidence = Evidence::new(refusal.place, refusal.text.clone());
                diagnosis.findings.push(drift::deleted(context, address, Confidence::Likely, evidence));
            }
            None => compare(context, diagnosis, address),
        }
    }
}

/// Terraform itself changed the object during a run among the inputs, and nothing says whether
/// the state is from before that or after.
fn was_written(context: &Context, address: &Address) -> bool {
    let writes = |operation| matches!(operation, Operation::Create | Operation::Update | Operation::Delete);
    context.workspace.events(address).any(|event| writes(event.operation))
}

fn compare(context: &Context, diagnosis: &mut Diagnosis, address: &Address) {
    let mut differences = context.api.differences(address);
    differences.retain(|difference| is_setting(context, address, difference));
    let Some(first) = differences.first() else { return };
    let (confidence, doubt) = match differences.iter().any(|difference| difference.mapped) {
        true => (Confidence::Likely, ""),
        false => (Confidence::Possible, "; its fields were matched by name alone"),
    };
    let text = format!("{} describes this object otherwise than the state{doubt}", first.reading.origin);
    let evidence = Evidence::new(first.reading.place, text);
    let observation = Observation::new(address, [View::State, View::Api], confidence, evidence);
    let altered = differences.into_iter().map(|it| Altered::new(it.path, it.state, it.api));
    drift::changed(context, diagnosis, observation, altered.collect());
}

/// Leaves out what only the provider sets, and what a pack says that it guesses or copies.
fn is_setting(context: &Context, address: &Address, difference: &Difference) -> bool {
    let path = &difference.path;
    let kinds = [FactKind::Mirror, FactKind::Counter, FactKind::Guessed, FactKind::Unreadable];
    !context.field(address, path).is_some_and(|field| field.is_read_only())
        && kinds.into_iter().all(|kind| context.fact(address, kind, path).is_none())
}
