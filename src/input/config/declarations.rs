//! Gives the blocks of a module's files their meaning, and merges override files into the rest.

use std::collections::BTreeMap;

use super::Declaration;
use crate::input::hcl;
use crate::model::config::{
    Argument, Block, Body, Dynamic, ImportBlock, Meta, Module, ModuleCall, MovedBlock, NodeId, OutputBlock,
    ProviderBlock, RemovedBlock, RequiredProvider, Resource, Variable,
};
use crate::model::expr::{Expr, ExprKind};
use crate::model::providers::provider_name;
use crate::model::state::provider_source;
use crate::model::{AttrPath, Step, Value};

/// Takes each file's declarations with whether it is an override file, those last.
pub fn assemble(files: Vec<(bool, Vec<Declaration>)>) -> Module {
    let mut module = Module::default();
    let mut named: BTreeMap<(String, Vec<String>), Block> = BTreeMap::new();
    for (overrides, declarations) in files {
        for Declaration { mut labels, block } in declarations {
            if let ("backend", [kind]) = (block.name.as_str(), &labels[..]) {
                module.backend = Some(Block { name: kind.clone(), ..block });
                continue;
            }
            if labels.is_empty() {
                add_unnamed(&mut module, block);
                continue;
            }
            if block.name == "provider" {
                labels.extend(text_of(&block.body, "alias"));
            }
            match named.get_mut(&(block.name.clone(), labels.clone())) {
                Some(base) if overrides => merge(&mut base.body, block.body),
                Some(_) => {}
                None => drop(named.insert((block.name.clone(), labels), block)),
            }
        }
    }
    for ((keyword, labels), block) in named {
        add_named(&mut module, &keyword, &labels, block);
    }
    module
}

fn add_unnamed(module: &mut Module, mut block: Block) {
    let body = &mut block.body;
    match block.name.as_str() {
        "locals" => module.locals.extend(body.arguments.drain(..).map(|local| (local.name.clone(), local))),
        "moved" => {
            let ends = take_path(body, "from").zip(take_path(body, "to"));
            module.moved.extend(ends.map(|(from, to)| MovedBlock { from, to, span: block.span }));
        }
        "removed" => {
            let provisioners = take_provisioners(body);
            module.removed.extend(take_path(body, "from").map(|from| RemovedBlock { from, provisioners }));
        }
        "import" => {
            let [id, identity, for_each] =
                ["id", "identity", "for_each"].map(|name| take(body, name).map(|it| it.value));
            let to = take_references(body, "to");
            module.imports.extend(to.map(|to| ImportBlock { to: to.value, id: id.or(identity), for_each }));
        }
        "required_providers" => {
            let providers = body.arguments.iter().map(|it| (it.name.clone(), required_provider(&it.value)));
            module.required_providers.extend(providers);
        }
        "cloud" => module.backend = Some(block),
        _ => module.other_blocks.push(block),
    }
}

fn add_named(module: &mut Module, keyword: &str, labels: &[String], mut block: Block) {
    let says = |name, word| text_of(&block.body, name).is_some_and(|flag| flag == word);
    let (sensitive, refuses_null) =
        (says("sensitive", "true") || says("ephemeral", "true"), says("nullable", "false"));
    let body = &mut block.body;
    match (keyword, labels) {
        ("resource", [_, _]) => drop(module.resources.insert(labels.join("."), resource(block))),
        ("data" | "ephemeral", [_, _]) => {
            module.resources.insert(format!("{keyword}.{}", labels.join(".")), resource(block));
        }
        ("module", [name]) => {
            let source = text_of(body, "source").unwrap_or_default();
            let choice = ["source", "version"].into_iter().filter_map(|name| take(body, name)).collect();
            let providers = take(body, "providers");
            let lifecycle = take_lifecycle(body);
            let meta = meta(body, lifecycle.as_ref(), providers);
            module.calls.insert(name.clone(), ModuleCall { meta, source, choice, block, module: None });
        }
        ("variable", [name]) => {
            let constraint = take(body, "type").map(|written| type_constraint(written.value));
            let default = take(body, "default");
            let nullable = body.argument("nullable").and_then(Argument::span);
            let variable = Variable { constraint, default, sensitive, refuses_null, nullable };
            module.variables.insert(name.clone(), variable);
        }
        ("output", [name]) => {
            module
                .outputs
                .extend(take(body, "value").map(|value| (name.clone(), OutputBlock { value, sensitive })));
        }
        ("provider", [name, alias @ ..]) => {
            take(body, "alias");
            // Before 0.13 this was the usual place for the constraint.
            if let Some(version) = take(body, "version") {
                let required = module.required_providers.entry(name.clone()).or_default();
                required.constraint = required.constraint.take().or(version.value.text().map(Into::into));
            }
            let block = Block { name: name.clone(), ..block };
            module.providers.push(ProviderBlock { block, alias: alias.first().cloned() });
        }
        _ => module.other_blocks.push(block),
    }
}

fn resource(mut block: Block) -> Resource {
    let body = &mut block.body;
    let mut lifecycle = take_lifecycle(body);
    for argument in lifecycle.iter_mut().flat_map(|lifecycle| &mut lifecycle.body.arguments) {
        if matches!(argument.name.as_str(), "ignore_changes" | "replace_triggered_by") {
            unquote_references(&mut argument.value);
        }
    }
    let provisioners = take_provisioners(body);
    let chosen = take_references(body, "provider");
    let provider = chosen.as_ref().and_then(|it| provider_name(&it.value));
    Resource { meta: meta(body, lifecycle.as_ref(), chosen), lifecycle, provisioners, provider, block }
}

fn take_lifecycle(body: &mut Body) -> Option<Block> {
    body.blocks.extract_if(.., |block| block.name == "lifecycle").last()
}

fn take_provisioners(body: &mut Body) -> Vec<Block> {
    body.blocks.extract_if(.., |block| matches!(block.name.as_str(), "provisioner" | "connection")).collect()
}

/// JSON syntax, and Terraform before 0.12, write a type as a string.
fn type_constraint(written: Expr) -> Expr {
    Expr { kind: unquoted(&written).unwrap_or(written.kind), span: written.span }
}

fn meta(body: &mut Body, lifecycle: Option<&Block>, providers: Option<Argument>) -> Meta {
    Meta {
        providers,
        id: NodeId::default(),
        enabled: lifecycle.and_then(|block| block.body.argument("enabled")).cloned(),
        count: take(body, "count"),
        for_each: take(body, "for_each"),
        depends_on: take_references(body, "depends_on"),
    }
}

fn required_provider(requirement: &Expr) -> RequiredProvider {
    let member = |name: &str| match requirement.descend(&[Step::Attr(name.into())]) {
        (value, []) => value.text(),
        _ => None,
    };
    RequiredProvider {
        source: member("source").map(provider_source),
        constraint: requirement.text().or(member("version")).map(Into::into),
    }
}

/// JSON syntax, and Terraform before 0.12, write a reference in a meta-argument as a string.
fn unquote_references(expr: &mut Expr) {
    if let ExprKind::List(entries) = &mut expr.kind {
        entries.iter_mut().for_each(unquote_references);
    } else if let Some(kind @ (ExprKind::Reference(_) | ExprKind::Select { .. })) = unquoted(expr) {
        expr.kind = kind;
    }
}

/// The expression inside a string.
fn unquoted(expr: &Expr) -> Option<ExprKind> {
    let (ExprKind::Literal(Value::String(text)), Some(span)) = (&expr.kind, &expr.span) else { return None };
    hcl::expression(text, &|_| span.clone()).ok().map(|inner| inner.kind)
}

/// Turns a block `dynamic "NAME"` into the block that it generates.
pub fn dynamic_block(name: &str, mut block: Block) -> Block {
    let mut value = |name| take(&mut block.body, name).map(|argument| argument.value);
    let iterator = value("iterator").and_then(|it| it.listed_paths().pop());
    let dynamic = Dynamic {
        for_each: value("for_each").unwrap_or(Expr::unplaced(ExprKind::Opaque(Vec::new()))),
        iterator: iterator.as_ref().map_or(name, AttrPath::first_name).to_owned(),
        content: None,
    };
    let content = block.body.blocks.drain(..).find(|inner| inner.name == "content").unwrap_or_default();
    let dynamic = Some(Dynamic { content: content.span, ..dynamic });
    Block { name: name.into(), dynamic, body: content.body, ..block }
}

/// An argument replaces its namesake, and a block all of its type. `lifecycle` merges by argument.
fn merge(base: &mut Body, mut overriding: Body) {
    let is_lifecycle = |block: &Block| block.name == "lifecycle";
    if let Some(lifecycle) = base.blocks.iter_mut().find(|block| is_lifecycle(block)) {
        for mut block in overriding.blocks.extract_if(.., |block| is_lifecycle(block)) {
            let is_empty = |value: &Expr| matches!(&value.kind, ExprKind::List(list) if list.is_empty());
            block.body.arguments.retain(|argument| !is_empty(&argument.value));
            merge(&mut lifecycle.body, block.body);
        }
    }
    let replaced =
        |name: &str| overriding.argument(name).is_some() || overriding.blocks_named(name).next().is_some();
    base.arguments.retain(|argument| !replaced(&argument.name));
    base.blocks.retain(|block| !replaced(&block.name));
    base.arguments.extend(overriding.arguments);
    base.blocks.extend(overriding.blocks);
}

fn take(body: &mut Body, name: &str) -> Option<Argument> {
    body.arguments.extract_if(.., |argument| argument.name == name).last()
}

fn take_references(body: &mut Body, name: &str) -> Option<Argument> {
    let mut argument = take(body, name)?;
    unquote_references(&mut argument.value);
    Some(argument)
}

fn take_path(body: &mut Body, name: &str) -> Option<AttrPath> {
    take_references(body, name)?.value.reference().cloned()
}

fn text_of(body: &Body, name: &str) -> Option<String> {
    body.argument(name)?.value.text().map(Into::into)
}
