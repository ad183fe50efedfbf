//! An object that one workspace destroys and another creates: it was cut from one root module and
//! pasted into the other.

use std::collections::BTreeMap;

use super::held;
use crate::diagnose::destruction::matching::{self, Pair};
use crate::diagnose::{Context, Diagnosis};
use crate::join::identity::account;
use crate::model::transfer::Transfer;
use crate::model::{
    Action, Address, Cause, Change, Confidence, Evidence, Finding, Map, Remedy, RemedyKind, Set, Severity,
};

/// The changes of one type that nothing in their own workspace accounts for.
#[derive(Default)]
struct Loose<'w> {
    deleted: Vec<&'w Change>,
    created: Vec<&'w Change>,
}

pub fn find<'w>(contexts: &[Context<'w>], diagnoses: &mut [Diagnosis]) {
    if contexts.len() < 2 {
        return;
    }
    let mut by_type: BTreeMap<&str, Loose> = BTreeMap::new();
    // The workspace of each change, and for a delete the position of its finding.
    let mut homes: Map<*const Change, (usize, usize)> = Map::default();
    for (home, (context, diagnosis)) in contexts.iter().zip(&*diagnoses).enumerate() {
        let (workspace, findings) = (context.workspace, &diagnosis.findings);
        let removals = findings.iter().enumerate().filter(|(_, finding)| {
            finding.cause == Cause::RemovedFromConfig
                && finding.action == Some(Action::Delete)
                && finding.deposed.is_none()
        });
        for (position, finding) in removals {
            let Some(change) = finding.address.as_ref().and_then(|address| workspace.change(address)) else {
                continue;
            };
            by_type.entry(change.address.type_name()).or_default().deleted.push(change);
            homes.insert(change, (home, position));
        }
        let taken: Set<&Address> = findings.iter().filter_map(|finding| finding.to.as_ref()).collect();
        let is_new = |change: &&Change| {
            change.action == Action::Create
                && !taken.contains(&change.address)
                && workspace.drift_of(&change.address).is_none()
        };
        for change in workspace.changes().iter().filter(is_new) {
            by_type.entry(change.address.type_name()).or_default().created.push(change);
            homes.insert(change, (home, 0));
        }
    }
    let mut accounts: Map<(usize, &str), Set<String>> = Map::default();
    for (type_name, Loose { deleted, created }) in
        by_type.iter().filter(|(_, it)| !it.deleted.is_empty() && !it.created.is_empty())
    {
        let knowledge = contexts[0].knowledge;
        let rules = knowledge.identity_of(type_name);
        let provider = type_name.split('_').next().unwrap_or_default();
        let home = |change: &Change| homes[&std::ptr::from_ref(change)];
        // `None` where the new workspace holds nothing that shows its account.
        let mut shares_account = |old: &Change, new: &Change| {
            let own = account(&rules, old.before.value())?;
            let used = accounts
                .entry((home(new).0, provider))
                .or_insert_with(|| accounts_of(&contexts[home(new).0], provider));
            account(&rules, new.after.value())
                .map(|planned| planned == own)
                .or((!used.is_empty()).then(|| used.contains(&own)))
        };
        let mut may_pair = |old: &Change, new: &Change| {
            rules.has_object && home(old).0 != home(new).0 && shares_account(old, new) != Some(false)
        };
        let pairs = matching::pairs_where(&contexts[home(deleted[0]).0], deleted, created, &mut may_pair);
        // With no name in common, only the very same address speaks for a paste.
        let is_paste = |pair: &&Pair| {
            pair.proof.is_some() || (pair.old.address == pair.new.address && !pair.shared.is_empty())
        };
        let block = |change: &Change| (home(change).0, change.address.block().to_owned());
        let mut moving: Map<_, usize> = Map::default();
        pairs.iter().filter(is_paste).for_each(|pair| *moving.entry(block(pair.old)).or_default() += 1);
        for pair in pairs.iter().filter(is_paste) {
            let ((from, position), (to, _)) = (home(pair.old), home(pair.new));
            let is_proven =
                pair.confidence == Confidence::Certain && shares_account(pair.old, pair.new) == Some(true);
            let transfer = Transfer {
                old_workspace: from,
                from: pair.old.address.clone(),
                to: pair.new.address.clone(),
                import_id: import_id(&contexts[from], pair.old),
                is_proven,
                leaves_others: contexts[from].workspace.instances(pair.old.address.block()).len()
                    > moving[&block(pair.old)],
            };
            let names = [from, to].map(|at| contexts[at].workspace.title.as_str());
            let leaving = &mut diagnoses[from].findings[position];
            *leaving = leaves(pair, &transfer, names, leaving);
            diagnoses[to].findings.push(arrives(pair, transfer, names));
        }
    }
}

/// With whether a pack vouches for its form. Most types take their `id`.
fn import_id(context: &Context, change: &Change) -> Option<(String, bool)> {
    let by_pack = context.knowledge.import_id_of(
        change.address.type_name(),
        change.provider.as_deref(),
        change.before.value(),
    );
    by_pack.map(|id| (id, true)).or_else(|| Some((change.before.id()?.to_owned(), false)))
}

/// The accounts that a workspace's objects of one provider are in.
fn accounts_of(context: &Context, provider: &str) -> Set<String> {
    let mut rules = Map::default();
    let own =
        held(context.workspace).into_iter().filter(|stored| stored.address.type_name().starts_with(provider));
    own.filter_map(|stored| {
        let type_name = stored.address.type_name();
        let rules = rules.entry(type_name).or_insert_with(|| context.knowledge.identity_of(type_name));
        account(rules, &stored.attributes.peek())
    })
    .collect()
}

fn confidence(pair: &Pair, transfer: &Transfer) -> Confidence {
    if transfer.is_proven { Confidence::Certain } else { pair.confidence.min(Confidence::Likely) }
}

/// `removal` is what its own workspace made of the delete.
fn leaves(pair: &Pair, transfer: &Transfer, [_, to]: [&str; 2], removal: &Finding) -> Finding {
    let new = &pair.new.address;
    let (kind, here) = match removal.remedies.first().map(|remedy| &remedy.kind) {
        Some(command @ RemedyKind::Command(_)) => (command.clone(), "remove it from this state"),
        _ => (
            RemedyKind::HandOver(transfer.clone()),
            "add a removed block with `destroy = false` to this one and apply it",
        ),
    };
    let advice = format!(
        "apply neither plan. First add an import block for {new} to that root module and apply it; then {here}"
    );
    let mut evidence = vec![Evidence::new(pair.new.place, pair.sameness())];
    if !transfer.is_proven && pair.confidence == Confidence::Certain {
        evidence.push(Evidence::new(pair.new.place, "no input shows that both workspaces use one account"));
    }
    let why = format!(
        "the same object is now declared in {to}, whose plan creates it anew; a moved block cannot reach another state"
    );
    Finding {
        severity: removal.severity,
        confidence: confidence(pair, transfer),
        proof: pair.proof.filter(|_| transfer.is_proven),
        to: Some(new.clone()),
        evidence,
        remedies: vec![Remedy::new(kind, advice)],
        ..Finding::about(pair.old, Cause::AddressChange, why)
    }
}

/// A note, so that the move counts once. It carries the edit of the new root module.
fn arrives(pair: &Pair, transfer: Transfer, [from, _]: [&str; 2]) -> Finding {
    let why = format!("it is the object that {} holds in {from}, whose plan destroys it", pair.old.address);
    Finding {
        severity: Severity::Note,
        confidence: confidence(pair, &transfer),
        proof: pair.proof.filter(|_| transfer.is_proven),
        remedies: vec![Remedy::new(
            RemedyKind::TakeOver(transfer),
            format!("add an import block for it, and apply this workspace before {from}"),
        )],
        ..Finding::about(pair.new, Cause::AddressChange, why)
    }
}
