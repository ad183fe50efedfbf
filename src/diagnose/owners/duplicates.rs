//! Two addresses that hold one real object.

use super::{Holder, Holdings};
use crate::join::identity::Likeness;
use crate::model::{Action, Cause, Evidence, Finding, Map, Proof, Remedy, RemedyKind, Severity};

/// How many others an object is compared with, so that thousands of namesakes cost linear time.
/// They are sorted first, which puts equal ones side by side.
const MOST_COMPARED: usize = 16;

#[derive(Clone, Copy)]
struct Owner<'h> {
    /// A position among the holdings.
    home: usize,
    holder: &'h Holder,
}

struct Search<'h> {
    holdings: &'h [&'h Holdings],
    /// By pair of positions, whether they are one state.
    views: Map<(usize, usize), bool>,
}

/// Each finding with the position of the holdings that it belongs to.
pub fn duplicates(holdings: &[&Holdings]) -> Vec<(usize, Finding)> {
    let each = holdings.iter().enumerate();
    let mut owners: Vec<Owner> =
        each.flat_map(|(home, own)| own.holders.iter().map(move |holder| Owner { home, holder })).collect();
    owners.sort_by_key(|owner| &owner.holder.identity);
    let mut search = Search { holdings, views: Map::default() };
    let mut findings = Vec::new();
    for namesakes in owners.chunk_by(|one, other| one.holder.identity.key == other.holder.identity.key) {
        let mut objects: Vec<Vec<Owner>> = Vec::new();
        for &owner in namesakes {
            let mut latest = objects.iter_mut().rev().take(MOST_COMPARED);
            match latest.find(|object| likeness(object[0], owner).is_some()) {
                Some(object) => object.push(owner),
                None => objects.push(vec![owner]),
            }
        }
        for object in objects.iter_mut().filter(|object| object.len() > 1) {
            object.sort_by_key(|owner| (owner.holder.is_destroyed(), owner.home, &owner.holder.address));
            search.report(object, &mut findings);
        }
    }
    findings.sort_by(|(one, first), (other, second)| (one, &first.address).cmp(&(other, &second.address)));
    findings
}

fn likeness(one: Owner, other: Owner) -> Option<Likeness> {
    let (first, second) = (one.holder, other.holder);
    let share_a_provider =
        one.home == other.home && first.connection.is_some() && first.connection == second.connection;
    first
        .identity
        .likeness(&second.identity)
        .filter(|likeness| *likeness != Likeness::LocalId || share_a_provider)
}

impl Holder {
    fn is_destroyed(&self) -> bool {
        self.action.is_some_and(Action::destroys)
    }
}

impl Search<'_> {
    /// Each owner that destroys the object is at fault, and so is each but one of those that keep it,
    /// which come first.
    fn report(&mut self, owners: &[Owner], findings: &mut Vec<(usize, Finding)>) {
        for (position, &owner) in owners.iter().enumerate() {
            let others = if owner.holder.is_destroyed() { owners } else { &owners[..position] };
            let other = others.iter().take(MOST_COMPARED).find_map(|&other| {
                Some((other, likeness(owner, other)?)).filter(|_| self.are_two(owner, other))
            });
            findings
                .extend(other.map(|(other, likeness)| (owner.home, self.finding(owner, other, likeness))));
        }
    }

    fn are_two(&mut self, one: Owner, other: Owner) -> bool {
        if one.home == other.home {
            return one.holder.address != other.holder.address;
        }
        let is_view = || self.holdings[one.home].is_view_of(self.holdings[other.home]);
        !*self.views.entry((one.home, other.home)).or_insert_with(is_view)
    }

    fn finding(&self, owner: Owner, other: Owner, likeness: Likeness) -> Finding {
        let (holder, address) = (owner.holder, &other.holder.address);
        let named = match &self.holdings[other.home].name {
            _ if other.home == owner.home => address.to_string(),
            Some(workspace) if self.holdings[owner.home].name.as_ref() != Some(workspace) => {
                format!("{address} in {workspace}")
            }
            _ => format!("{address} in another state"),
        };
        let (severity, headline, why) = match holder.is_destroyed() {
            true => (Severity::Error, None, format!("{named} holds the same real object, and loses it too")),
            false => (
                Severity::Warning,
                Some(format!("holds the same object as {named}")),
                "two addresses manage one real object, so destroying either destroys it for both".into(),
            ),
        };
        Finding {
            action: holder.action,
            severity,
            confidence: likeness.confidence(),
            proof: Some(Proof::SameObject),
            headline,
            evidence: vec![Evidence::new(other.holder.place, format!("{address} has {}", likeness.shared()))],
            remedies: vec![let_go(holder)],
            ..Finding::new(Some(&holder.address), Cause::DuplicateOwner, why)
        }
    }
}

fn let_go(holder: &Holder) -> Remedy {
    let first =
        if holder.action == Some(Action::Delete) { "" } else { "take it out of the configuration, and " };
    if holder.is_removable {
        let advice =
            format!("{first}add a removed block with `destroy = false` for it, so that one owner is left");
        return Remedy::new(RemedyKind::Forget, advice);
    }
    let command = ["state", "rm", holder.address.as_str()].map(String::from);
    Remedy::new(
        RemedyKind::Command(command.into()),
        format!("{first}remove it from the state, so that one owner is left"),
    )
}
