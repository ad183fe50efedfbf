//! After an import, another name may mean that the id is another object's, and not that the
//! configuration is wrong.

use super::{Context, origin, stored};
use crate::knowledge::FactKind;
use crate::model::files::Span;
use crate::model::finding::View;
use crate::model::{Address, AttrPath, Cause, Finding, Map, Remedy, RemedyKind, Value};
use crate::support::english::listed;
use crate::support::paths::portable;

/// Whether the argument at `path` tells one object from another.
pub fn is_identity(context: &Context, address: &Address, path: &AttrPath) -> bool {
    let Some(object) = stored::of(context.workspace, address).map(|stored| stored.attributes) else {
        return false;
    };
    let is_in_id = object
        .id()
        .zip(object.at(path).as_str())
        .is_some_and(|(id, text)| text.len() >= 3 && id.rsplit(['/', ':']).next() == Some(text));
    let is_name = path.last_name().eq_ignore_ascii_case("name")
        && path.steps().iter().all(|step| step.name().is_some());
    is_name || (path.len() == 1 && (is_in_id || context.fact(address, FactKind::Identity, path).is_some()))
}

/// The identifying values in which an object differs from the configuration: the path, what it has, and what is asked for.
fn other_identity<'w>(
    context: &Context<'w>,
    address: &Address,
    finding: &'w Finding,
) -> Vec<(AttrPath, &'w Value, &'w Value)> {
    let mut differing: Vec<_> = match context.workspace.change(address) {
        Some(change) => {
            let all = crate::compare::differences(
                &AttrPath::default(),
                change.before.value(),
                change.after.value(),
            );
            all.into_iter().map(|it| (it.path, it.before, it.after)).collect()
        }
        None => finding
            .comparisons
            .iter()
            .filter_map(|it| Some((it.path.clone(), it.view(View::State)?, it.view(View::Configuration)?)))
            .collect(),
    };
    differing.retain(|(path, had, asked)| {
        let are_names =
            had.as_str().zip(asked.as_str()).is_some_and(|(had, asked)| !had.is_empty() && !asked.is_empty());
        are_names
            && is_identity(context, address, path)
            && context.fact(address, FactKind::Mirror, path).is_none()
    });
    differing
}

pub fn add_readings(context: &Context, findings: &mut [Finding]) {
    let suspects = findings
        .iter()
        .enumerate()
        .filter(|(_, finding)| finding.cause == Cause::ConfigChange && finding.blame.is_none());
    let suspects =
        suspects.filter_map(|(position, finding)| Some((position, finding.address.as_ref()?, finding)));
    let suspects = suspects.filter(|(_, address, _)| origin::is_known_import(context, address));
    let suspects: Vec<_> = suspects
        .map(|(position, address, finding)| (position, address, other_identity(context, address, finding)))
        .collect();
    let mut holders: Map<(&str, &AttrPath, &Value, &Value), &Address> = Map::default();
    for (_, address, differing) in &suspects {
        holders.extend(
            differing.iter().map(|(path, had, asked)| ((address.type_name(), path, *had, *asked), *address)),
        );
    }
    let mut readings = Vec::new();
    for (position, address, differing) in suspects.iter().filter(|(.., differing)| !differing.is_empty()) {
        let partner = differing
            .iter()
            .find_map(|(path, had, asked)| holders.get(&(address.type_name(), path, *asked, *had)));
        let (id, names) = (id_span(context, address), listed(differing.iter().map(|(path, ..)| path)));
        let at = |span: &Option<Span>| {
            span.as_ref().zip(context.workspace.sources.as_deref()).map_or_else(
                String::new,
                |(span, config)| {
                    format!(
                        " at {}:{}",
                        portable(&config.files[span.file].path),
                        config.files[span.file].line_at(span.range.start).0
                    )
                },
            )
        };
        let lead = match partner {
            Some(other) => format!(
                "the import ids are swapped: the one{} names the object of {other}, and the one{} names this one's",
                at(&id),
                at(&id_span(context, other))
            ),
            None => {
                format!("the import id{} may name the wrong object, since that has another {names}", at(&id))
            }
        };
        readings.push((*position, id, lead.replace("the one names", "each names"), partner.is_some()));
    }
    for (position, id, lead, is_swapped) in readings {
        let finding = &mut findings[position];
        finding.why =
            if is_swapped { lead } else { format!("{lead}. If it is the right one, {}", finding.why) };
        let cure = "check the import id first. If it is wrong, correct it; where the object is in the state already, take it out with `state rm` before that";
        finding.remedies.insert(
            0,
            Remedy::new(RemedyKind::Advice, if is_swapped { "swap the two import ids back" } else { cure }),
        );
        if id.is_some() {
            (finding.span, finding.label) = (id, Some("the import id".into()));
        }
    }
}

fn id_span(context: &Context, address: &Address) -> Option<Span> {
    let evaluator = context.evaluators.sources.as_ref()?;
    let provenance = evaluator.provenance(&evaluator.import_id(address)?);
    // Of an id that is put together, the longest part is the one that names the object.
    let constants = provenance
        .links
        .iter()
        .filter(|link| !link.way.chooses && matches!(link.kind, crate::eval::provenance::LinkKind::Constant));
    constants.filter_map(|link| link.span.clone()).max_by_key(|span| span.range.len())
}
