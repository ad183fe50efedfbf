//! Inline rules that revoke what a separate resource declares. The plan shows that resource as unchanged.

use std::cell::RefCell;

use super::conditions::{has_all, in_force, planned, shown};
use crate::diagnose::Context;
use crate::knowledge::{Declarer, FactKind};
use crate::model::{Action, Address, AttrPath, Change, Map, Value};

/// A member that an update takes out of a list, although `by` declares it.
pub struct Revoked {
    pub path: AttrPath,
    pub member: Value,
    pub by: Address,
}

type ByParent = Map<String, Vec<Address>>;

/// The resources that declare one member each: by their type and the argument that names the parent.
#[derive(Default)]
pub struct Declarers(RefCell<Map<(String, String), ByParent>>);

impl Declarers {
    pub fn revoked(&self, context: &Context, change: &Change) -> Vec<Revoked> {
        let mut found = Vec::new();
        for fact in in_force(context, &change.address, |fact| fact.kind == FactKind::InlineMembers) {
            let Some(declarer) = &fact.declared_by else { continue };
            for listed in &fact.paths {
                let Ok(path) = listed.parse::<AttrPath>() else { continue };
                let (old, new) = (change.before.at(&path), change.after.at(&path));
                let is_unseen = matches!(new, Value::Unknown | Value::Withheld);
                if old == new || is_unseen || context.known(&change.address).is_hidden(fact, &path) {
                    continue;
                }
                for by in self.of(context, declarer, change.before.value()) {
                    let values = declared_values(context, declarer, &by);
                    let position =
                        old.elements().iter().position(|member| holds(declarer, member, &values, false));
                    let stays = new.elements().iter().any(|member| holds(declarer, member, &values, true));
                    if let Some(at) = position.filter(|_| !stays && !values.is_empty()) {
                        found.push(Revoked {
                            path: path.element(at),
                            member: old.elements()[at].clone(),
                            by,
                        });
                    }
                }
            }
        }
        found
    }

    /// The resources of this kind that belong to `parent`.
    fn of(&self, context: &Context, declarer: &Declarer, parent: &Value) -> Vec<Address> {
        let mut cache = self.0.borrow_mut();
        let key = (declarer.type_name.clone(), declarer.parent.clone());
        let by_parent = cache.entry(key).or_insert_with(|| index(context, declarer));
        let names = ["id", "name"].into_iter().filter_map(|name| shown(parent, name)?.as_str());
        let mut found: Vec<Address> =
            names.filter_map(|name| by_parent.get(name)).flatten().cloned().collect();
        found.sort();
        found.dedup();
        found.retain(|address| has_all(context, address, &declarer.only_if));
        found
    }
}

/// Only those that exist and stay count: one that is created or destroyed now moves a rule on purpose.
fn index(context: &Context, declarer: &Declarer) -> ByParent {
    let workspace = context.workspace;
    let stays = |address: &&Address| {
        address.is_managed()
            && address.type_name() == declarer.type_name
            && workspace
                .change(address)
                .is_none_or(|change| matches!(change.action, Action::NoOp | Action::Update))
    };
    let mut by_parent = ByParent::default();
    for address in workspace.addresses().filter(stays) {
        if let Some(Value::String(parent)) = planned(context, address, &declarer.parent) {
            by_parent.entry(parent).or_default().push(address.clone());
        }
    }
    by_parent
}

/// The values that the resource gives its member, each with the member's argument, or none for the whole.
fn declared_values<'d>(
    context: &Context,
    declarer: &'d Declarer,
    address: &Address,
) -> Vec<(Option<&'d str>, Value)> {
    let same = declarer.same.iter().map(|(inline, own)| (Some(inline.as_str()), own));
    let pairs = same.chain(declarer.member.iter().map(|own| (None, own)));
    let values = pairs.filter_map(|(inline, own)| Some((inline, planned(context, address, own)?)));
    values.filter(|(_, value)| !value.is_zero()).collect()
}

/// An API may merge rules that differ only in one list, so a member may hold more than these values.
fn holds(declarer: &Declarer, member: &Value, values: &[(Option<&str>, Value)], is_planned: bool) -> bool {
    values.iter().all(|(name, declared)| {
        let own = name.map_or(member, |name| member.member(name).unwrap_or(&Value::Null));
        if is_planned && (*member == Value::Unknown || own.has_unknown()) {
            return true;
        }
        let lacks = |leaf: &Value| {
            leaf.scalar_text().is_some_and(|text| {
                let is_it =
                    |part: &Value| part.scalar_text().is_some_and(|own| own.eq_ignore_ascii_case(text));
                !(own.any(&is_it) || (own.is_zero() && declarer.as_zero.iter().any(|zero| zero == text)))
            })
        };
        !declared.any(&lacks)
    })
}
