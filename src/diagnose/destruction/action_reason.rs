//! Destruction that no argument explains: taint, flags, triggers, left-overs, and removal.

use crate::compare::differences;
use crate::diagnose::Context;
use crate::eval::references::{Standing, reads};
use crate::model::plan::Reason;
use crate::model::tool::Feature;
use crate::model::transcript::Operation;
use crate::model::{
    Action, Address, Cause, Change, Confidence, Evidence, Finding, Proof, Remedy, RemedyKind, Severity,
};
use crate::support::english::listed;

fn certain(change: &Change, cause: Cause, why: impl Into<String>, remedy: Remedy) -> Finding {
    Finding { confidence: Confidence::Certain, remedies: vec![remedy], ..Finding::about(change, cause, why) }
}

fn advice(text: &str) -> Remedy {
    Remedy::new(RemedyKind::Advice, text)
}

pub fn deposed(change: &Change) -> Finding {
    let why = "an earlier create_before_destroy replacement stopped half-way, and this is the old object that it left";
    certain(
        change,
        Cause::Deposed,
        why,
        advice("check that nothing still uses the old object, then let Terraform remove it"),
    )
}

pub fn forgotten(change: &Change) -> Finding {
    let why = "Terraform drops it from the state and does not destroy it";
    Finding {
        severity: Severity::Note,
        confidence: Confidence::Certain,
        ..Finding::about(change, Cause::RemovedFromConfig, why)
    }
}

pub fn replaced(context: &Context, change: &Change) -> Option<Finding> {
    let is_tainted = || {
        change.replace_paths.is_empty()
            && context.workspace.object(&change.address).is_some_and(|object| object.tainted)
    };
    Some(match change.reason.or_else(|| is_tainted().then_some(Reason::Tainted))? {
        Reason::Tainted => {
            let untaint = RemedyKind::Command(vec!["untaint".into(), change.address.to_string()]);
            let remedy = Remedy::new(untaint, "if the object is sound, clear the mark and plan again");
            let why = "it is marked as tainted: its create or a provisioner failed, or someone ran the `taint` command";
            certain(change, Cause::Tainted, why, remedy.hiding("whatever failed on it is not run again"))
        }
        Reason::Requested => certain(
            change,
            Cause::Requested,
            "the plan was made with -replace for it",
            advice("to keep it, plan again without that flag"),
        ),
        Reason::Triggered => triggered(context, change),
        _ => return None,
    })
}

fn triggered(context: &Context, change: &Change) -> Finding {
    let workspace = context.workspace;
    let remedy = advice(
        "to keep it, undo the change that sets the trigger off, or take that entry out of replace_triggered_by",
    );
    let config = workspace.sources.as_deref();
    let Some((config, list)) = config.and_then(|config| {
        Some((config, config.resource(&change.address)?.lifecycle_argument("replace_triggered_by")?))
    }) else {
        let why =
            "something in its replace_triggered_by is changing; the configuration folder would show what";
        return certain(change, Cause::Triggered, why, remedy);
    };
    // `each.key` in the list picks this instance's own partner.
    let exact = context.evaluators.sources.iter().filter_map(|evaluator| {
        Some(evaluator.provenance(&evaluator.in_resource(&change.address, &list.value)?))
    });
    let mut named: Vec<_> =
        exact.flat_map(|provenance| provenance.reads().cloned().collect::<Vec<_>>()).collect();
    named.extend(reads(config, &Standing::in_resource(config, &change.address), &list.value));
    let trigger = named.iter().find_map(|origin| {
        workspace.instances_read(origin).filter_map(|address| workspace.change(address)).find(|trigger| {
            let attribute = &origin.attribute;
            !matches!(trigger.action, Action::NoOp | Action::Read)
                && (attribute.is_empty()
                    || !differences(attribute, trigger.before.at(attribute), trigger.after.at(attribute))
                        .is_empty())
        })
    });
    let named =
        trigger.map_or_else(|| listed(list.value.listed_paths()), |trigger| trigger.address.to_string());
    Finding {
        proof: Some(Proof::Reference),
        via: trigger.map(|trigger| trigger.address.clone()),
        span: list.name_span.clone(),
        label: Some("forces replacement".into()),
        ..certain(
            change,
            Cause::Triggered,
            format!("its replace_triggered_by names {named}, which is changing"),
            remedy,
        )
    }
}

/// How surely the plan was made with `-destroy`. No plan says so, but such a one deletes all that
/// it knows of, and gives no reason.
pub fn destroy_mode(context: &Context) -> Option<Confidence> {
    let workspace = context.workspace;
    if workspace
        .transcripts()
        .flat_map(|transcript| transcript.commands.last())
        .any(|command| command.destroy)
    {
        return Some(Confidence::Certain);
    }
    let mut managed = workspace.changes().iter().filter(|change| change.address.is_managed());
    let mut refreshed = workspace
        .transcripts()
        .flat_map(|transcript| &transcript.events)
        .filter(|event| event.operation == Operation::Refresh && event.address.is_managed());
    let deletes_all = managed
        .clone()
        .all(|change| change.action == Action::Delete && change.reason.is_none())
        && refreshed
            .all(|event| workspace.change(&event.address).or(workspace.drift_of(&event.address)).is_some());
    let plan = workspace.plan.as_ref().filter(|plan| deletes_all && plan.excerpt.is_none())?;
    let gives_reasons = plan.tool.supports(Feature::DeleteReasons) == Some(true);
    match workspace.configuration() {
        _ if gives_reasons => Some(Confidence::Certain),
        Some(_) => managed
            .any(|change| workspace.declaration(&change.address).is_some())
            .then_some(Confidence::Likely),
        None => managed
            .any(|change| workspace.events(&change.address).next().is_some())
            .then_some(Confidence::Possible),
    }
}

/// A delete that no create matches.
pub fn deleted(context: &Context, change: &Change, destroy_mode: Option<Confidence>) -> Finding {
    let address = &change.address;
    let declaration = context.workspace.declaration(address);
    let has_keys = address.key().is_some() || address.module().iter().any(|step| step.key.is_some());
    let only_deletes = || {
        context
            .workspace
            .changes()
            .iter()
            .all(|other| !matches!(other.action, Action::Create | Action::Update | Action::Replace))
    };
    let still_wanted = declaration.is_some_and(|resource| !has_keys && resource.meta.repetition().is_none())
        && change.reason.is_none()
        && only_deletes();
    let switch = disabled_call(context, address);
    if let Some(confidence) =
        destroy_mode.or(still_wanted.then_some(Confidence::Likely)).filter(|_| change.reason.is_none())
    {
        let why = match confidence {
            Confidence::Possible => {
                "everything is deleted and no reason is given, as in a plan made with -destroy; an emptied configuration looks the same"
            }
            _ => "the plan was made with -destroy",
        };
        return Finding {
            confidence,
            ..certain(change, Cause::Requested, why, advice("to keep it, plan again without -destroy"))
        };
    }
    let why = match (change.reason, declaration) {
        _ if switch.is_some() => "the lifecycle.enabled of its module call is false",
        (Some(Reason::NoModule), Some(_)) => {
            "the count or for_each of its module call no longer gives this instance"
        }
        (Some(Reason::NoModule), _) => "its module is no longer in the configuration",
        (Some(Reason::CountIndex), _) => "its count no longer reaches this index",
        (Some(Reason::EachKey), _) => "its for_each no longer has this key",
        (Some(Reason::WrongRepetition), _) => {
            "its block has gained or lost count or for_each, and no new instance has the same values"
        }
        (Some(Reason::NoMoveTarget), _) => {
            "a moved block takes it to an address that the configuration does not declare"
        }
        (Some(Reason::Disabled), _) => "its lifecycle.enabled is false",
        (None, Some(resource)) if !has_keys && resource.meta.repetition().is_none() => {
            "the plan gives no reason, and the configuration that was read still declares it, so that may not be the one that was planned"
        }
        (None, Some(_)) => "its count or for_each no longer gives this instance",
        _ => "nothing in the configuration declares it now",
    };
    let mut finding = removed(context, change, why);
    finding.span = switch.or(finding.span);
    if change.reason.is_none() && context.workspace.configuration().is_none() {
        finding.confidence = Confidence::Likely;
    }
    finding.evidence.extend(
        change
            .previous_address
            .iter()
            .map(|old| Evidence::new(change.place, format!("it was moved from {old}"))),
    );
    finding
}

/// The `enabled` of a module call above `address` that is not known to be true.
fn disabled_call(context: &Context, address: &Address) -> Option<crate::model::files::Span> {
    let evaluator = context.evaluators.sources.as_ref()?;
    (0..address.module().len()).find_map(|depth| {
        let enabled = evaluator.config.call(&address.module()[..=depth])?.meta.enabled.as_ref()?;
        let is_on = evaluator.has_instance(
            &address.module()[..depth],
            &format!("module.{}", address.module()[depth].name),
            None,
        );
        enabled.name_span.clone().filter(|_| !is_on.unwrap_or(false))
    })
}

pub fn removed(context: &Context, change: &Change, why: &str) -> Finding {
    let declaration = context.workspace.declaration(&change.address);
    // A removed block cannot name one instance of a block that is still there.
    let keep = if context.workspace.tool().lacks(Feature::RemovedBlocks)
        || declaration.is_some()
        || matches!(change.reason, Some(Reason::CountIndex | Reason::EachKey | Reason::WrongRepetition))
    {
        let command = ["state", "rm", change.address.as_str()].map(String::from);
        Remedy::new(
            RemedyKind::Command(command.to_vec()),
            "to keep the object, declare it again, or take it out of the state",
        )
    } else {
        Remedy::new(
            RemedyKind::Forget,
            "to keep the object, declare it again, or add a removed block with `destroy = false` (from 1.7)",
        )
    };
    let repetition = declaration.and_then(|resource| resource.meta.repetition());
    let finding =
        certain(change, Cause::RemovedFromConfig, why, keep.hiding("Terraform then no longer manages it"));
    Finding { span: repetition.and_then(|argument| argument.name_span.clone()), ..finding }
}
