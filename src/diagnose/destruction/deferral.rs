//! Why a data source is read only during apply, and how to have it read while planning.

use crate::diagnose::Context;
use crate::model::config::Argument;
use crate::model::{Action, Address, AttrPath, Remedy, RemedyKind};
use crate::support::english::listed;

/// The reason, as a clause, and the remedy.
pub fn explain(context: &Context, source: &Address) -> (String, Remedy) {
    let workspace = context.workspace;
    if let Some((owner, depends_on)) = depends_on(context, source) {
        let kind = depends_on.name_span.clone().map_or(RemedyKind::EditConfig, RemedyKind::DropDependsOn);
        let reason = format!(
            "{owner} has depends_on {}, where a change is pending",
            listed(depends_on.value.listed_paths())
        );
        let advice = format!("remove the depends_on of {owner}; narrowing it to one output changes nothing");
        return (
            reason,
            Remedy::new(kind, advice).hiding(
                "Terraform no longer waits for what it lists, so pass in a reference where the order matters",
            ),
        );
    }
    let reads = context.evaluators.ingredients(source, &AttrPath::default()).reads;
    let mut referents = reads.iter().flat_map(|read| workspace.instances_read(read));
    let changing = referents
        .find(|address| workspace.change(address).is_some_and(|change| change.action != Action::NoOp));
    match changing {
        Some(changing) => (
            format!("it refers to {changing}, which has a change pending"),
            Remedy::new(
                RemedyKind::EditConfig,
                format!(
                    "take the value straight from {changing}, without the data source, or apply that change first with -target"
                ),
            ),
        ),
        None => (
            "it depends on something that has a change pending".into(),
            Remedy::new(
                RemedyKind::EditConfig,
                "remove the depends_on of the data source or of its module, or take the value straight from the resource that it looks up",
            ),
        ),
    }
}

/// The `depends_on` of the data source, or of the nearest module call around it, that lists
/// something with a pending change.
fn depends_on<'w>(context: &Context<'w>, source: &Address) -> Option<(String, &'w Argument)> {
    let config = context.workspace.configuration_of(source)?;
    let own = config
        .resource(source)?
        .meta
        .depends_on
        .iter()
        .map(|list| ("the data source".to_owned(), source.module(), list));
    let calls = (1..=source.module().len()).rev().filter_map(|len| {
        let list = config.call(&source.module()[..len])?.meta.depends_on.as_ref()?;
        Some((format!("module.{}", source.module()[len - 1].name), &source.module()[..len - 1], list))
    });
    own.chain(calls).find_map(|(owner, module, list)| {
        let prefix: String = module.iter().map(|step| format!("module.{}.", step.name)).collect();
        let is_pending = |listed: &AttrPath| {
            let names = if listed.first_name() == "data" { 3 } else { 2 };
            let target = format!("{prefix}{}.", listed.names().take(names).collect::<Vec<_>>().join("."));
            let mut pending =
                context.workspace.changes().iter().filter(|change| change.action != Action::NoOp);
            pending.any(|change| format!("{}.", change.address.block()).starts_with(&target))
        };
        list.value.listed_paths().iter().any(is_pending).then_some((owner, list))
    })
}
