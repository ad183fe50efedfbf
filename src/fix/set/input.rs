//! Gives a module a new input, where its calls need different values for one of its constants.

use std::collections::BTreeMap;

use super::rewrite::{by_key, constant, put};
use super::trail::{Site, Spot};
use super::values::same;
use super::{Use, table_by_key};
use crate::fix::context::FixContext;
use crate::fix::moves::file_for;
use crate::fix::text::syntax::{Item, Written};
use crate::fix::text::{Container, Edit};
use crate::join::trace::Scope;
use crate::model::config::Module;
use crate::model::{Step, Value};

/// The input's default is what is written now, so calls that need nothing are left as they are.
pub fn add<'w>(context: &FixContext<'w>, users: &[(&Use<'w>, &Site<'w>)]) -> Option<Vec<Edit>> {
    let (first, site) = users[0];
    users.iter().all(|(_, site)| site.references.is_empty()).then_some(())?;
    let default = match site.spot {
        Spot::Written(expr, _) => expr.constant()?,
        _ => Value::Null,
    };
    let name = name_for(context.config.module(&site.scope.module)?, first)?;
    let declaration = vec![Item::Argument("default".into(), Written::Value(default))];
    let file = file_for(context, &site.scope.module, "variables.tf", Some(first.address)).ok()?;
    let mut edits = put(context, site, site.syntax.expression(&format!("var.{name}")))?;

    let mut calls: BTreeMap<_, Vec<(&Use, Site)>> = BTreeMap::new();
    for (user, site) in users {
        let ((step, parent), call) =
            site.scope.module.split_last().zip(context.config.call(&site.scope.module))?;
        let into = Container::body(context.config, &call.block)?;
        let (place, syntax) = ((into.span().file, into.span().range.start), context.syntax(into.span()));
        let scope = Scope { module: parent.to_vec(), meta: Some(&call.meta), key: step.key.clone() };
        let argument = Site { spot: Spot::Absent(into, name.clone()), scope, syntax, ..(*site).clone() };
        calls.entry(place).or_default().push((user, argument));
    }
    for users in calls.values().filter(|users| users.iter().any(|(user, _)| user.need.is_some())) {
        let (first, argument) = &users[0];
        edits.extend(if users.iter().all(|(user, _)| same(user.wants(), first.wants())) {
            constant(context, argument, first.wants())?
        } else {
            // An input that is given as null does not fall back to its default, so every key is listed.
            let users: Vec<_> = users.iter().map(|(user, site)| (*user, site)).collect();
            by_key(context, argument, table_by_key(&users, |user| !user.wants().is_null())?)?
        });
    }
    edits.push(Edit::Append(file, Item::Block(format!("variable \"{name}\""), declaration)));
    Some(edits)
}

/// The resource's name and the path, after the type where the name is not unique.
fn name_for(module: &Module, user: &Use) -> Option<String> {
    let ending = format!(".{}", user.address.name());
    let is_shared = module.resources.keys().filter(|name| name.ends_with(&ending)).count() > 1;
    let owner = [user.address.type_name(), user.address.name()].into_iter().skip(usize::from(!is_shared));
    let steps = user.path.steps().iter().filter(|step| **step != Step::Index(0)).map(|step| match step {
        Step::Index(index) => index.to_string(),
        Step::Attr(name) | Step::Key(name) => name.replace(|c: char| !c.is_ascii_alphanumeric(), "_"),
    });
    let name = owner.map(String::from).chain(steps).collect::<Vec<_>>().join("_");
    (!module.variables.contains_key(&name)).then_some(name)
}
