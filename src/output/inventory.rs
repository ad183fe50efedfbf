//! What a report of `drift --unmanaged` covered, in words.

use super::phrases::Section;
use crate::model::drift::Coverage;
use crate::report::{Inventory, ListedType, Report};
use crate::support::english::counted;

fn inventories(report: &Report) -> impl Iterator<Item = &Inventory> {
    report.workspaces.iter().filter_map(|workspace| workspace.inventory())
}

pub fn sections(report: &Report) -> Vec<Section> {
    let covered = inventories(report).flat_map(|inventory| &inventory.types).map(share);
    let others = inventories(report).flat_map(|inventory| &inventory.not_covered);
    let others = others.map(|(kind, &count)| format!("{kind}: {}", counted(count, "object")));
    vec![
        Section { heading: "Types covered".into(), lines: covered.collect() },
        Section { heading: "Listed, but of no known type".into(), lines: others.collect() },
    ]
}

/// `aws_vpc: 1 of 2 managed (50%), 1 left out`.
fn share(listed: &ListedType) -> String {
    let ListedType { type_name, managed, unmanaged, left_out, ignored } = listed;
    let mut line = match managed + unmanaged {
        0 => format!("{type_name}: none to manage"),
        all => format!("{type_name}: {managed} of {all} managed ({}%)", managed * 100 / all),
    };
    for (count, words) in
        [(left_out, "left out as built in, attached or terminated"), (ignored, "ignored by the settings")]
    {
        line.extend((*count > 0).then(|| format!(", {count} {words}")));
    }
    line
}

/// `None` where no listing was read. It never speaks for a type that no listing had.
pub fn verdict(report: &Report) -> Option<String> {
    inventories(report).next()?;
    let types = || inventories(report).flat_map(|inventory| &inventory.types);
    let scope = counted(types().count(), "listed type");
    let is_whole = report
        .workspaces
        .iter()
        .all(|workspace| workspace.inventory().is_none() || workspace.coverage() == Coverage::Full);
    let found = match types().map(|listed| listed.unmanaged).sum() {
        0 if is_whole => format!("No unmanaged object in {scope}."),
        0 => "No unmanaged object in what could be checked.".into(),
        count => format!("{} in {scope}.", counted(count, "unmanaged object")),
    };
    Some(match inventories(report).flat_map(|inventory| inventory.not_covered.values()).sum() {
        0 => found,
        count => format!("{found} {} of other types could not be checked.", counted(count, "object")),
    })
}
