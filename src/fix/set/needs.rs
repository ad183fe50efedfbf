//! Breaks "give this path its real value" into single values, and blocks to add, drop or reorder.

use std::collections::BTreeSet;

use super::locate::{Location, block_giving, locate, mismatches};
use super::trail::follow;
use crate::diagnose::diff::{compatible, differences, pair};
use crate::fix::Part;
use crate::fix::context::{FixContext, NOT_WRITTEN_OUT};
use crate::fix::text::syntax::{Item, Syntax, Written};
use crate::fix::text::{Container, Edit};
use crate::join::trace::Scope;
use crate::model::config::Block;
use crate::model::schema::Field;
use crate::model::{Address, AttrPath, Value};

/// One value that one instance needs.
pub struct Need<'w> {
    pub path: AttrPath,
    pub real: Value,
    pub location: Location<'w>,
}

#[derive(Default)]
pub struct Needs<'w> {
    pub values: Vec<Need<'w>>,
    pub blocks: Vec<Part>,
    /// The blocks that `blocks` would write, for the check against secrets.
    pub new_blocks: Vec<(AttrPath, Value)>,
}

struct Splitter<'s, 'w> {
    context: &'s FixContext<'w>,
    address: &'s Address,
    wanted: &'s [(AttrPath, Value)],
    needs: Needs<'w>,
}

pub fn needs_of<'w>(
    context: &FixContext<'w>,
    address: &Address,
    wanted: &[(AttrPath, Value)],
) -> Result<Needs<'w>, String> {
    context.resource(address)?;
    let mut splitter = Splitter { context, address, wanted, needs: Needs::default() };
    for (path, real) in wanted {
        if real.any(&|value| matches!(value, Value::Unknown | Value::Withheld)) {
            return Err(format!("the inputs do not show the real value of `{path}`"));
        }
        let mut hidden = context
            .workspace
            .change(address)
            .into_iter()
            .flat_map(|it| it.unindexed.iter().chain(&it.inexact));
        if hidden.any(|part| part.starts_with(path)) {
            return Err(shown_in_part(path));
        }
        splitter.split(path, real)?;
    }
    Ok(splitter.needs)
}

impl<'w> Splitter<'_, 'w> {
    fn planned(&self, path: &AttrPath) -> &'w Value {
        self.context.after(self.address).at(path)
    }

    fn field(&self, path: &AttrPath) -> Option<&'w Field> {
        self.context.workspace.schema(self.address)?.at(path)
    }

    fn split(&mut self, path: &AttrPath, real: &Value) -> Result<(), String> {
        if self.field(path).is_some_and(Field::is_read_only) {
            return Err(format!("only the provider sets `{path}`"));
        }
        let location = locate(self.context, self.address, path).ok_or(NOT_WRITTEN_OUT)?;
        let (planned, whole) = (self.planned(path), path.prefix(path.len() - location.rest.len()));
        let is_written = location.block.body.argument(&location.name).is_some();
        let has_blocks = location.block.body.blocks_named(&location.name).next().is_some();
        if !is_written && !has_blocks && *self.planned(&whole) == Value::Unknown && self.field(path).is_none()
        {
            return Err(format!("the provider computes `{whole}`, and may refuse a value for it"));
        }
        let stored = self.context.before(self.address).at(&whole);
        let has_members = |value: &Value| value.members().next().is_some();
        if has_members(real) && has_members(planned) && (is_written || has_blocks) {
            self.split_members(path, real)
        } else if !is_written && (has_blocks || self.is_block_type(&whole, stored)) {
            self.split_blocks(&whole, if location.rest.is_empty() { real } else { stored }, &location)
        } else if location.rest.is_empty() || !follow(self.context, self.address, &location).sites.is_empty()
        {
            self.needs.values.push(Need { path: path.clone(), real: real.clone(), location });
            Ok(())
        } else {
            // The part has no place of its own, so the whole argument is written, if nothing else in it changes.
            if self.context.workspace.change(self.address).is_some_and(|change| change.partial) {
                return Err(shown_in_part(&whole));
            }
            let changes = differences(&whole, stored, self.planned(&whole));
            if !changes.iter().all(|it| self.wanted.iter().any(|(wanted, _)| wanted.overlaps(&it.path))) {
                return Err(format!("`{whole}` is computed as a whole, and other parts of it change too"));
            }
            let location = Location { rest: Vec::new(), ..location };
            self.needs.values.push(Need { path: whole, real: stored.clone(), location });
            Ok(())
        }
    }

    /// Without a schema, a list of objects is taken for blocks, as it nearly always is.
    fn is_block_type(&self, path: &AttrPath, value: &Value) -> bool {
        let guess = matches!(value.elements().first(), Some(Value::Object(_)));
        self.field(path).map_or(guess, |field| field.is_block)
    }

    /// Only what forces the replacement is set: any other difference may be wanted.
    fn split_members(&mut self, path: &AttrPath, real: &Value) -> Result<(), String> {
        let planned = self.planned(path);
        let forcing =
            self.context.workspace.change(self.address).map_or(&[][..], |change| &change.replace_paths);
        for name in real.members().chain(planned.members()).map(|(name, _)| name).collect::<BTreeSet<_>>() {
            let (path, real) = (path.child(name), real.member(name).unwrap_or(&Value::Null));
            let forces = forcing.is_empty() || forcing.iter().any(|forcing| forcing.overlaps(&path));
            if forces && !compatible(real, self.planned(&path)) {
                self.split(&path, real)?;
            }
        }
        Ok(())
    }

    fn split_blocks(&mut self, path: &AttrPath, real: &Value, at: &Location<'w>) -> Result<(), String> {
        let (old, new) = (as_elements(real), as_elements(self.planned(path)));
        let written: Vec<&Block> = at.block.body.blocks_named(&at.name).collect();
        // Where none is written, the planned ones are the provider's own.
        let partners = if written.is_empty() { Vec::new() } else { pair(old, new) };
        let mut edits = Vec::new();
        let count_is_settled = written.len() == old.len() && old.len() != partners.len();
        for (index, partner) in partners.iter().enumerate() {
            match partner {
                Some(partner) => self.split_members(&path.element(index), &old[*partner])?,
                None if count_is_settled => {}
                None => {
                    let found = block_giving(self.context, self.address, at, &new[index], index);
                    edits.push(Edit::Remove(
                        found.and_then(|(it, _)| it.span.clone()).ok_or(NOT_WRITTEN_OUT)?,
                    ));
                }
            }
        }
        for index in (0..old.len()).filter(|index| !partners.contains(&Some(*index)) && !count_is_settled) {
            let into = Container::body(self.context.config, at.block).ok_or(NOT_WRITTEN_OUT)?;
            let items = self.items(&path.element(index), &old[index], new.first());
            edits.push(Edit::Insert(into, Item::Block(at.name.clone(), items)));
        }
        if edits.is_empty() && written.len() == old.len() && partners.len() == old.len() {
            edits = self.reorder(&written, old, &partners).ok_or(NOT_WRITTEN_OUT)?;
        }
        if !edits.is_empty() {
            self.check_blocks(path, at, &written)?;
            let guessed =
                self.field(path).is_none() && edits.iter().any(|edit| matches!(edit, Edit::Insert(..)));
            let doubt = guessed.then_some("without the provider's schema, the block's arguments are a guess");
            self.needs
                .blocks
                .push(Part::new(format!("write the real `{}` blocks", at.name), edits).doubting(doubt));
        }
        Ok(())
    }

    fn reorder(&self, written: &[&'w Block], old: &[Value], partners: &[Option<usize>]) -> Option<Vec<Edit>> {
        let scope = Scope::of(self.context.config, self.address);
        let pairs = || partners.iter().enumerate().filter_map(|(index, partner)| Some((index, (*partner)?)));
        let misfit = |(block, element): (usize, usize)| {
            mismatches(self.context, &scope, written[block], &[], &old[element])
        };
        // The elements of a set, and blocks that are in order already, fit no better after moving.
        if pairs().map(misfit).sum::<usize>() >= (0..old.len()).map(|index| misfit((index, index))).sum() {
            return Some(Vec::new());
        }
        let source =
            |index: usize| Some(self.context.config.source(written[index].span.as_ref()?).to_owned());
        let moved = pairs().filter(|(index, partner)| index != partner);
        moved
            .map(|(index, partner)| Some(Edit::Replace(written[partner].span.clone()?, source(index)?)))
            .collect()
    }

    fn check_blocks(&self, path: &AttrPath, at: &Location, written: &[&Block]) -> Result<(), String> {
        let in_json = at.block.span.as_ref().is_some_and(|span| self.context.syntax(span) != Syntax::Native);
        if !at.turns.is_empty() || written.iter().any(|block| block.dynamic.is_some() || in_json) {
            return Err(format!("the `{}` blocks are generated: change what they are made from", at.name));
        }
        let stored = |address| self.context.before(address).at(path);
        match self
            .context
            .staying_with(self.address)?
            .into_iter()
            .find(|other| stored(other) != stored(self.address))
        {
            Some(other) => {
                Err(format!("its block also serves {other}, which has other `{}` blocks", at.name))
            }
            None => Ok(()),
        }
    }

    /// The arguments of a new block. `planned` is one like it, which shows what the provider fills in.
    fn items(&mut self, path: &AttrPath, element: &Value, planned: Option<&Value>) -> Vec<Item> {
        let (mut arguments, mut blocks) = (Vec::new(), Vec::new());
        for (name, value) in element.members() {
            let (path, like) = (path.child(name), planned.and_then(|planned| planned.member(name)));
            let field = self.field(&path);
            let computed = field.map_or(like == Some(&Value::Unknown) || name == "id", Field::is_read_only);
            let has_other_default = like.is_some_and(|like| !like.is_zero() && *like != Value::Unknown);
            let needed = !value.is_zero() || has_other_default || field.is_some_and(|field| field.required);
            if computed || value.is_empty() || !needed {
                continue;
            }
            if self.is_block_type(&path, value) {
                for (index, inner) in as_elements(value).iter().enumerate() {
                    blocks.push(Item::Block(name.into(), self.items(&path.element(index), inner, None)));
                }
            } else {
                self.needs.new_blocks.push((path, value.clone()));
                arguments.push(Item::Argument(name.into(), Written::Value(value.clone())));
            }
        }
        [arguments, blocks].concat()
    }
}

/// A block that cannot be repeated is an object, not a list of one.
fn as_elements(value: &Value) -> &[Value] {
    if matches!(value, Value::Object(_)) { std::slice::from_ref(value) } else { value.elements() }
}

fn shown_in_part(path: &AttrPath) -> String {
    format!("the plan text may hide parts of `{path}`: give the plan JSON")
}
