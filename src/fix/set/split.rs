//! Splits one written value among instances or module calls that need different ones.

use std::collections::BTreeMap;

use super::needs::Need;
use super::write;
use crate::eval::solve::Hop;
use crate::fix::Part;
use crate::fix::context::FixContext;
use crate::fix::moves::file_for;
use crate::fix::text::syntax::{Item, Syntax, Written};
use crate::fix::text::{Edit, align};
use crate::model::config::{Block, Module};
use crate::model::{Address, Key, Map, Step, Value};

/// The key that `each.key` or `count.index` gives at `hop`, on the way to this instance.
fn key_at<'a>(context: &FixContext, hop: &Hop, address: &'a Address) -> Option<&'a Key> {
    let holds = |block: &Block| {
        block.span.as_ref().is_some_and(|span| span.contains(hop.span()))
            || block.header.as_ref() == Some(hop.span())
    };
    if holds(&context.config.resource(address)?.block) {
        return address.key();
    }
    let module = address.module();
    let depth = (0..module.len())
        .find(|&depth| context.config.call(&module[..=depth]).is_some_and(|call| holds(&call.block)))?;
    module[depth].key.as_ref()
}

/// `lookup({ api = 40 }, each.key, OLD)` gives some instances a value of their own, and leaves the others what they have.
fn lookup(context: &FixContext, hop: &Hop, users: &[&Need], otherwise: &str) -> Option<String> {
    let (mut table, mut selector) = (BTreeMap::new(), "each.key");
    for user in users {
        let key = match key_at(context, hop, user.address)? {
            Key::Name(name) => name.clone(),
            Key::Index(index) => {
                selector = "count.index";
                index.to_string()
            }
        };
        (table.entry(key).or_insert(user.real()?.clone()) == user.real()?).then_some(())?;
    }
    let table = Syntax::Native.value(&Value::object(table));
    let is_one_entry = table.lines().count() == 3;
    let table =
        if is_one_entry { table.lines().map(str::trim).collect::<Vec<_>>().join(" ") } else { align(&table) };
    Some(format!("lookup({table}, {selector}, {otherwise})"))
}

pub fn by_key(context: &FixContext, hop: &Hop, users: &[&Need]) -> Option<Part> {
    // The other instances keep the default of an argument that was left out, and `null` would not give it.
    let otherwise = match hop {
        Hop::Absent(..) => Syntax::Native.value(users[0].now.as_ref()?),
        Hop::Written(_) => write::operand(context, hop)?,
    };
    let edits = write::expression(context, hop, &lookup(context, hop, users, &otherwise)?)?;
    Some(Part::new(
        format!("give each instance its real `{}` in {}", users[0].path, context.file_name(hop.span())),
        edits,
    ))
}

/// Gives a module a new input. Its default is what is written now, so calls that need nothing are left as they are.
pub fn new_input(context: &FixContext, hop: &Hop, users: &[&Need]) -> Option<Part> {
    let first = users[0];
    let (path, resource) = (first.address.module(), context.config.resource(first.address)?);
    let is_in_resource = resource.block.span.as_ref()?.contains(hop.span());
    (!path.is_empty() && is_in_resource && !write::is_computed(context, hop)).then_some(())?;
    let (name, default) = (name_for(context.config.module(path)?, first)?, write::operand(context, hop)?);
    let mut edits = write::expression(context, hop, &format!("var.{name}"))?;
    let mut calls: Map<Hop, Vec<&Need>> = Map::default();
    for user in users {
        let header = context.config.call(user.address.module())?.block.header.clone()?;
        calls.entry(Hop::Absent(header, name.clone())).or_default().push(user);
    }
    let mut calls: Vec<_> = calls.into_iter().collect();
    calls.sort_by_key(|(argument, _)| (argument.span().file, argument.span().range.start));
    for (argument, users) in calls {
        let others = context.served_with(users[0].address);
        let same_call = others.iter().filter(|other| other.block() == users[0].address.block());
        edits.extend(
            match same_call.count() == users.len() && users.iter().all(|user| user.real() == users[0].real())
            {
                true => write::constant(context, &argument, users[0].real()?)?,
                false => {
                    write::expression(context, &argument, &lookup(context, &argument, &users, &default)?)?
                }
            },
        );
    }
    let declaration = vec![Item::Argument("default".into(), Written::Source(default))];
    edits.push(Edit::Append(
        file_for(context, path, "variables.tf", Some(first.address)).ok()?,
        Item::Block(format!("variable \"{name}\""), declaration),
    ));
    Some(Part::new(
        format!(
            "make `{}` in {} an input, and pass each call's real value",
            first.path,
            context.file_name(hop.span())
        ),
        edits,
    ))
}

/// The resource's name and the path, after the type where the name is not unique.
fn name_for(module: &Module, user: &Need) -> Option<String> {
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
