//! `moved`, `removed` and `import` blocks, and the module and file that they go in.

use std::path::PathBuf;
use std::rc::Rc;

use super::context::FixContext;
use super::text::Edit;
use super::text::syntax::{Item, Written};
use super::{Attempt, Part};
use crate::model::address::{ModuleStep, module_prefix};
use crate::model::tool::Feature;
use crate::model::transfer::Transfer;
use crate::model::{Action, Address, AttrPath, Map, RemedyKind, Value};

pub struct Mover<'s, 'w> {
    context: &'s FixContext<'w>,
    targets: Map<&'w Address, &'w Address>,
    /// How many findings name each target.
    claims: Map<&'w Address, usize>,
    /// By a resource's old address: whether all its instances go to one resource and keep their keys.
    renamed: Map<Address, bool>,
}

/// The two ends of a move, written from the module that will declare it.
pub struct Move<'a> {
    pub home: &'a [ModuleStep],
    pub from: String,
    pub to: String,
}

impl<'s, 'w> Mover<'s, 'w> {
    pub fn new(context: &'s FixContext<'w>) -> Self {
        let moving =
            context.findings.iter().filter(|it| it.remedies.iter().any(|it| it.kind == RemedyKind::Move));
        let targets: Map<_, _> = moving.filter_map(|it| it.address.as_ref().zip(it.to.as_ref())).collect();
        let mut claims = Map::default();
        targets.values().for_each(|to| *claims.entry(*to).or_default() += 1);
        Self { context, targets, claims, renamed: Map::default() }
    }

    pub fn move_to(&mut self, from: &Address, to: &Address) -> Attempt {
        require_moved_blocks(self.context)?;
        let change = self.context.workspace.change(from);
        if change.is_some_and(|change| change.action == Action::Replace) {
            return Err("its old address is still declared, so Terraform would refuse a `moved` block".into());
        }
        if self.claims.get(to).is_some_and(|&claims| claims > 1) {
            return Err(format!("more than one object matches {to}"));
        }
        // A move that only adds or drops `[0]` is implied, and stops once a block names the resource.
        let implied =
            change.and_then(|it| it.previous_address.as_ref()).filter(|it| it.block() == from.block());
        let (from, to) = match implied {
            Some(stored) => (stored.clone(), to.clone()),
            None if self.is_renamed(from, to) => (from.with_key(None), to.with_key(None)),
            None => (from.clone(), to.clone()),
        };
        let shared = from.shared_depth(&to);
        let planned = Move::within(self.context, &from.module()[..shared], from.as_str(), to.as_str());
        let Some(edit) = planned.edit(self.context, &to)? else { return Ok(Vec::new()) };
        let doubt =
            (from.type_name() != to.type_name()).then_some("the provider may not move between these types");
        Ok(vec![Rc::new(Part::new(format!("add a `moved` block to {to}"), vec![edit]).doubting(doubt))])
    }

    fn is_renamed(&mut self, from: &Address, to: &Address) -> bool {
        let (context, targets) = (self.context, &self.targets);
        let all_follow = || {
            let follows = |it: &Address| targets.get(it) == Some(&&to.with_key(it.key().cloned()));
            context.config.resource(from).is_none()
                && context.instances_in(from).iter().all(follows)
                && context.instances_in(to).iter().all(|it| context.before(it).is_null())
        };
        from.key().is_some() && *self.renamed.entry(from.with_key(None)).or_insert_with(all_follow)
    }
}

impl<'a> Move<'a> {
    /// A block in a module applies to every use of it, so one that is used twice, or is not the
    /// user's own, leaves the move to the root module.
    pub fn within(context: &FixContext, module: &'a [ModuleStep], from: &str, to: &str) -> Self {
        let files = context.config.module(module).map_or(&[][..], |module| &module.files);
        let own =
            context.is_used_once(module) && files.iter().all(|&file| context.config.files[file].editable);
        let home = if own { module } else { &[] };
        let prefix = module_prefix(home);
        let relative = |address: &str| address.strip_prefix(&prefix).unwrap_or(address).to_owned();
        Self { home, from: relative(from), to: relative(to) }
    }

    /// `None` where the block is already there. It goes beside the declaration of `near`.
    pub fn edit(&self, context: &FixContext, near: &Address) -> Result<Option<Edit>, String> {
        let module = context.config.module(self.home).ok_or("its module is not installed")?;
        let [from, to] = [&self.from, &self.to].map(|end| end.parse::<AttrPath>().unwrap_or_default());
        match module.moved.iter().find(|existing| existing.from == from || existing.to == to) {
            Some(existing) if existing.from == from && existing.to == to => return Ok(None),
            Some(crate::model::config::MovedBlock { from, to, .. }) => {
                return Err(format!("the `moved` block from {from} to {to} shares an end with it"));
            }
            None => {}
        }
        let ends = vec![reference("from", &self.from), reference("to", &self.to)];
        let file = file_for(context, self.home, "moved.tf", Some(near))?;
        Ok(Some(Edit::Append(file, Item::Block("moved".into(), ends))))
    }
}

pub fn require_moved_blocks(context: &FixContext) -> Result<(), String> {
    require(context, Feature::MovedBlocks, "`moved` blocks", "state mv")
}

fn require(context: &FixContext, feature: Feature, blocks: &str, command: &str) -> Result<(), String> {
    let tool = context.workspace.tool();
    match tool.version.filter(|_| tool.lacks(feature)) {
        Some(version) => {
            Err(format!("version {version} has no {blocks}: use `{} {command}`", tool.program.command()))
        }
        None => Ok(()),
    }
}

pub fn forget(context: &FixContext, address: &Address) -> Attempt {
    require(context, Feature::RemovedBlocks, "`removed` blocks", "state rm")?;
    let block = address.block();
    let path: AttrPath = block.parse().unwrap_or_default();
    if context.config.root.removed.iter().any(|removed| path.starts_with(&removed.from)) {
        return Err("a `removed` block already names it: give that `destroy = false` and plan again".into());
    }
    if context.workspace.declaration(address).is_some() {
        if context.workspace.change(address).is_none_or(|change| change.action != Action::Delete) {
            return Err("its block is still declared: take that out, and plan again".into());
        }
        return Err(format!(
            "a `removed` block cannot name one instance: use `{} state rm`",
            context.workspace.command()
        ));
    }
    let keep = vec![Item::Argument("destroy".into(), Written::Value(Value::Bool(false)))];
    let items = vec![reference("from", block), Item::Block("lifecycle".into(), keep)];
    let edit =
        Edit::Append(file_for(context, &[], "removed.tf", None)?, Item::Block("removed".into(), items));
    Ok(vec![Rc::new(Part::new(format!("add a `removed` block that keeps {block}"), vec![edit]))])
}

const NO_IMPORT_ID: &str = "the plan does not show the id that would import it";

/// The old root module's half of a move between workspaces.
pub fn hand_over(context: &FixContext, transfer: &Transfer) -> Attempt {
    transfer.import_id.as_ref().ok_or(NO_IMPORT_ID)?;
    let parts = forget(context, &transfer.from)?;
    let doubt = transfer
        .leaves_others
        .then_some("the `removed` block also gives up instances that no workspace takes over");
    Ok(parts.into_iter().map(|part| Rc::new(Rc::unwrap_or_clone(part).doubting(doubt))).collect())
}

/// The new root module's half.
pub fn take_over(context: &FixContext, transfer: &Transfer) -> Attempt {
    require(context, Feature::ImportBlocks, "`import` blocks", "import")?;
    let ((id, _), to) = (transfer.import_id.as_ref().ok_or(NO_IMPORT_ID)?, transfer.to.as_str());
    let mut targets = context.config.root.imports.iter().filter_map(|import| import.to.span.as_ref());
    if targets.any(|span| context.config.files[span.file].text.get(span.range.clone()) == Some(to)) {
        return Ok(Vec::new());
    }
    let items = vec![reference("to", to), Item::Argument("id".into(), Written::Value(Value::string(id)))];
    let edit = Edit::Append(file_for(context, &[], "imports.tf", None)?, Item::Block("import".into(), items));
    Ok(vec![Rc::new(Part::new(format!("add an `import` block for {to}"), vec![edit]))])
}

fn reference(name: &str, address: &str) -> Item {
    Item::Argument(name.into(), Written::Reference(address.into()))
}

/// The module's file of this name; or else the one that declares `near`; or else a new one.
pub fn file_for(
    context: &FixContext,
    home: &[ModuleStep],
    name: &str,
    near: Option<&Address>,
) -> Result<PathBuf, String> {
    let config = context.config;
    let module = config.module(home).filter(|module| !module.incomplete);
    let module = module.ok_or("a file of the module that would hold the block does not parse")?;
    let first = &config.files[*module.files.first().ok_or("its module has only override files")?];
    let conventional = first.path.with_file_name(name);
    let twins = [conventional.with_extension("tofu"), conventional.clone()];
    let existing =
        module.files.iter().map(|&file| &config.files[file]).find(|file| twins.contains(&file.path));
    let declaring = near.and_then(|near| match near.module().get(home.len()) {
        Some(step) => module.calls.get(step.name.as_str())?.block.span.as_ref(),
        None => config.resource(near)?.block.span.as_ref(),
    });
    let declaring =
        declaring.filter(|span| module.files.contains(&span.file)).map(|span| &config.files[span.file]);
    let fallback = (!first.editable).then_some(first);
    let chosen = existing.or(declaring.filter(|file| !file.is_json())).or(fallback);
    Ok(chosen.map_or(conventional, |file| file.path.clone()))
}
