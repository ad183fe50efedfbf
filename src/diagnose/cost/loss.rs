//! What goes with an object that a plan destroys, and what stands in the way.

use super::conditions::{in_force, is, is_on, shown};
use crate::diagnose::Context;
use crate::knowledge::{Fact, FactKind, Loses, Worth};
use crate::model::loss::{Loss, LossKind};
use crate::model::{Action, Address, Change, Finding, Severity, Value};
use crate::support::english::listed;

pub fn of_destruction(context: &Context, finding: &Finding) -> Option<Loss> {
    let address = finding.address.as_ref().filter(|_| finding.destroys() && !finding.cause.is_run_fault())?;
    let known = context.known(address);
    if known.worth == Some(Worth::Disposable) || finding.severity == Severity::Note {
        return None;
    }
    let old = Old::new(context, address, finding.deposed.as_ref());
    if let Some(switch) =
        old.switches(FactKind::KeptOnDestroy).iter().find(|switch| switch.is_on == Some(true))
    {
        let summary = format!("nothing: by `{}`, the provider leaves the old object in place", switch.path);
        return Some(Loss { summary, ..Loss::default() });
    }
    let holds_data = known.worth == Some(Worth::HoldsData);
    let mut lost = Vec::new();
    match known.loses {
        Some(Loses::Key) => {
            lost.push((LossKind::Key, "a key, without which the data that it encrypted cannot be read"))
        }
        Some(Loses::Secret) => {
            lost.push((LossKind::Secret, "a secret, which is not made again for those who hold it"))
        }
        _ if holds_data => lost.push((LossKind::Data, "its data")),
        _ => {}
    }
    if known.loses == Some(Loses::Address) {
        lost.push((LossKind::Address, "its address, which a new object does not get"));
    }
    let is_replaced = finding.action == Some(Action::Replace) && finding.deposed.is_none();
    let is_created_first = old.change.is_some_and(|change| change.create_before_destroy);
    // A generated secret serves nothing by itself, and a key does not come back.
    if is_replaced && !is_created_first && !matches!(known.loses, Some(Loses::Key | Loses::Secret)) {
        lost.push((LossKind::Service, "whatever it serves until the new one is up"));
    }
    let words: Vec<&str> = lost.iter().map(|(_, words)| *words).collect();
    let mut clauses = vec![match &words[..] {
        [] if is_replaced => "the old object, once the new one is up".to_owned(),
        [] => "the object; no pack says that it holds data".to_owned(),
        _ if is_replaced && is_created_first => {
            format!("{}, once the new object is up", words.join(", and "))
        }
        _ => words.join(", and "),
    }];
    let (protected, protection) = old.protection(holds_data);
    let (final_snapshot, snapshot) = old.final_snapshot();
    clauses.extend(protection.into_iter().chain(snapshot));
    let kinds = lost.into_iter().map(|(kind, _)| kind).collect();
    Some(Loss { kinds, protected, final_snapshot, summary: clauses.join("; ") })
}

/// The object as the provider is given it to destroy: a setting that this plan changes comes too late.
struct Old<'a, 'w> {
    context: &'a Context<'w>,
    address: &'a Address,
    change: Option<&'w Change>,
    stored: Option<&'w Value>,
}

struct Switch<'w> {
    fact: &'w Fact,
    path: &'w str,
    /// `None` where no input shows it.
    is_on: Option<bool>,
}

impl<'a, 'w> Old<'a, 'w> {
    fn new(context: &'a Context<'w>, address: &'a Address, deposed: Option<&String>) -> Self {
        let workspace = context.workspace;
        let is_it = |change: &&Change| change.deposed.as_ref() == deposed && change.address == *address;
        let change = if deposed.is_some() {
            workspace.changes().iter().find(is_it)
        } else {
            workspace.change(address)
        };
        let is_whole = deposed.is_some() || change.is_some_and(|change| !change.partial);
        let stored = workspace.object(address).filter(|_| !is_whole).map(|object| object.attributes.value());
        Self { context, address, change, stored }
    }

    fn value(&self, listed: &str) -> Option<&'w Value> {
        self.change
            .and_then(|change| shown(change.before.value(), listed))
            .or_else(|| shown(self.stored?, listed))
    }

    /// Those that a whole object lacks are of another version of the provider.
    fn switches(&self, kind: FactKind) -> Vec<Switch<'w>> {
        let is_whole = self.stored.is_some() || self.change.is_some_and(|change| !change.partial);
        let known = self.context.known(self.address);
        let facts = in_force(self.context, self.address, |fact| fact.kind == kind);
        let all = facts.into_iter().flat_map(|fact| fact.paths.iter().map(move |path| (fact, path.as_str())));
        all.filter(|(fact, path)| !path.parse().is_ok_and(|path| known.is_hidden(fact, &path)))
            .map(|(fact, path)| Switch {
                fact,
                path,
                is_on: self.value(path).map(|value| is_on(fact, value)),
            })
            .filter(|switch| switch.is_on.is_some() || !is_whole)
            .collect()
    }

    fn protection(&self, holds_data: bool) -> (Option<bool>, Option<String>) {
        let switches = self.switches(FactKind::Protection);
        if let Some(switch) = switches.iter().find(|switch| switch.is_on == Some(true)) {
            let why = switch
                .fact
                .why
                .as_deref()
                .unwrap_or("the destroy fails until an earlier apply switches it off");
            return (Some(true), Some(format!("`{}` stands in the way: {why}", switch.path)));
        }
        if switches.is_empty() {
            (None, None)
        } else if switches.iter().any(|switch| switch.is_on.is_none()) {
            (None, holds_data.then(|| "the inputs do not show whether it is protected".into()))
        } else {
            let paths = listed(switches.iter().map(|switch| switch.path));
            (Some(false), holds_data.then(|| format!("it is not protected by {paths}")))
        }
    }

    fn final_snapshot(&self) -> (Option<bool>, Option<String>) {
        let Some(Switch { fact, path, is_on }) = self.switches(FactKind::FinalSnapshot).into_iter().next()
        else {
            return (None, None);
        };
        let obstacle =
            fact.unless.iter().find(|(listed, text)| self.value(listed).is_some_and(|value| is(value, text)));
        let (is_taken, words) = match (is_on, obstacle) {
            (None, _) => (None, "the inputs do not show whether a final snapshot is taken".into()),
            (Some(false), _) => (Some(false), format!("by `{path}`, no final snapshot is taken")),
            (Some(true), None) => (Some(true), format!("by `{path}`, a final snapshot is taken first")),
            (Some(true), Some((other, _))) => (
                None,
                format!(
                    "`{path}` asks for a final snapshot, and the destroy fails until an earlier apply sets `{other}`"
                ),
            ),
        };
        (is_taken, Some(words))
    }
}
