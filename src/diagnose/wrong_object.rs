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
    explain_trades(context, findings);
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
        let lead = match partner {
            Some(other) => swapped(context, address, other),
            None => format!(
                "the import id{} may name the wrong object, since that has another {names}",
                at(context, address)
            ),
        };
        readings.push((*position, id, lead, partner.is_some()));
    }
    for (position, id, lead, is_swapped) in readings {
        let finding = &mut findings[position];
        finding.why =
            if is_swapped { lead } else { format!("{lead}. If it is the right one, {}", finding.why) };
        let cure = "check the import id first. If it is wrong, correct it; where the object is in the state already, take it out with `state rm` before that";
        finding
            .remedies
            .insert(0, Remedy::new(RemedyKind::Advice, if is_swapped { SWAP_BACK } else { cure }));
        if id.is_some() {
            (finding.span, finding.label) = (id, Some("the import id".into()));
        }
    }
}

const SWAP_BACK: &str = "swap the two import ids back; where the objects are in the state already, take them out with `state rm` before that";

/// Two imported instances that trade their values have not moved: each was given the other's id.
fn explain_trades(context: &Context, findings: &mut [Finding]) {
    let is_trade = |finding: &Finding| {
        finding.cause == Cause::AddressChange && finding.action == Some(crate::model::Action::Replace)
    };
    let moves = findings
        .iter()
        .filter(|finding| is_trade(finding))
        .filter_map(|finding| finding.address.clone().zip(finding.to.clone()));
    let moves: Map<Address, Address> =
        moves.filter(|(address, _)| origin::is_known_import(context, address)).collect();
    for finding in findings.iter_mut().filter(|finding| is_trade(finding)) {
        let Some((address, other)) =
            finding.address.as_ref().and_then(|address| moves.get_key_value(address))
        else {
            continue;
        };
        if moves.get(other) == Some(address) {
            finding.why = swapped(context, address, other);
            finding.remedies = vec![Remedy::new(RemedyKind::EditConfig, SWAP_BACK)];
            (finding.span, finding.label) =
                id_span(context, address).map(|span| (span, "the import id".into())).unzip();
        }
    }
}

fn swapped(context: &Context, address: &Address, other: &Address) -> String {
    format!(
        "two import ids are swapped: its id{} names the object of {other}, whose id{} names this one's",
        at(context, address),
        at(context, other)
    )
}

/// ` at FILE:LINE`, where the import id is in the files.
fn at(context: &Context, address: &Address) -> String {
    let place = id_span(context, address)
        .zip(context.workspace.sources.as_deref())
        .map(|(span, config)| (&config.files[span.file], span.range.start));
    place.map_or_else(String::new, |(file, start)| {
        format!(" at {}:{}", portable(&file.path), file.line_at(start).0)
    })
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
