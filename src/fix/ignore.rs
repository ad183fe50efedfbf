//! `ignore_changes`: the narrowest paths that Terraform really honours, and where they are listed.

use std::rc::Rc;

use super::context::{FixContext, NOT_WRITTEN_OUT};
use super::text::{Container, Edit, Missing};
use super::{Attempt, Part};
use crate::compare::{compatible, differences};
use crate::model::config::{NodeId, Resource, Setting};
use crate::model::schema::{Field, Shape};
use crate::model::{Action, Address, AttrPath, Cause, Map, Step, Value};
use crate::support::english::listed;

pub struct Ignorer<'s, 'w> {
    context: &'s FixContext<'w>,
    /// The paths of each block that the configuration changes on purpose, in any instance.
    intended: Map<NodeId, Vec<(&'w Address, &'w AttrPath)>>,
    /// By block and path, an instance whose update in place would be hidden too.
    updated: Map<(NodeId, AttrPath), Option<&'w Address>>,
}

impl<'s, 'w> Ignorer<'s, 'w> {
    pub fn new(context: &'s FixContext<'w>) -> Self {
        let mut intended: Map<_, Vec<(_, &AttrPath)>> = Map::default();
        for finding in context
            .all_findings()
            .filter(|finding| finding.cause == Cause::ConfigChange && !context.may_edit(finding))
        {
            let Some(address) = &finding.address else { continue };
            let Some(resource) = context.config.resource(address) else { continue };
            let known = intended.entry(resource.meta.id).or_default();
            for path in &finding.paths {
                if known.iter().all(|(_, other)| *other != path) {
                    known.push((address, path));
                }
            }
        }
        Self { context, intended, updated: Map::default() }
    }

    pub fn ignore(&mut self, address: &Address, wanted: &[AttrPath]) -> Attempt {
        let resource = self.context.resource(address)?;
        let honoured = wanted.iter().map(|path| self.honoured(address, resource, path));
        let mut paths: Vec<AttrPath> = Vec::new();
        for path in honoured.flat_map(|path| self.narrowed(address, resource, path)) {
            if !resource.ignores(&path) && !paths.iter().any(|listed| path.starts_with(listed)) {
                paths.retain(|listed| !listed.starts_with(&path));
                paths.push(path);
            }
        }
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        paths.iter().try_for_each(|path| self.check(address, resource, path))?;
        let updated = paths.iter().find_map(|path| self.updated_sibling(address, resource, path));
        let doubt = updated.map(|other| format!("it would also hide the update of {other}"));
        let (into, missing) = self.list_of(resource).ok_or(NOT_WRITTEN_OUT)?;
        let summary = format!("ignore changes to {}", listed(&paths));
        let edits = paths.into_iter().map(|path| Edit::Ignore(into.clone(), missing, path)).collect();
        Ok(vec![Rc::new(Part::new(summary, edits).doubting(doubt))])
    }

    fn check(&self, address: &Address, resource: &Resource, path: &AttrPath) -> Result<(), String> {
        if path.is_empty() || self.field(address, path).is_some_and(Field::is_read_only) {
            return Err(format!("only the provider sets `{path}`, so ignoring it has no effect"));
        }
        let mut intended = self.intended.get(&resource.meta.id).into_iter().flatten();
        match intended.find(|(_, changed)| changed.overlaps(path)) {
            Some((other, changed)) => {
                Err(format!("ignoring `{path}` would hide the change to `{changed}` of {other}"))
            }
            None => Ok(()),
        }
    }

    fn updated_sibling(
        &mut self,
        address: &Address,
        resource: &Resource,
        path: &AttrPath,
    ) -> Option<&'w Address> {
        let context = self.context;
        let find = || {
            context.served_with(address).iter().copied().find(|other| {
                *other != address
                    && context.workspace.change(other).is_some_and(|change| {
                        change.action == Action::Update
                            && !compatible(change.before.at(path), change.after.at(path))
                    })
            })
        };
        *self.updated.entry((resource.meta.id, path.clone())).or_insert_with(find)
    }

    fn field(&self, address: &Address, path: &AttrPath) -> Option<&'w Field> {
        self.context.workspace.schema(address)?.at(path)
    }

    /// The longest start of `path` that works. Terraform silently skips a path that does not
    /// resolve in both the state and the configuration, and refuses an index into a set.
    fn honoured(&self, address: &Address, resource: &Resource, path: &AttrPath) -> AttrPath {
        let (before, after) = (self.context.before(address), self.context.after(address));
        let change = self.context.workspace.change(address);
        let mut kept = AttrPath::attr(path.first_name());
        for step in path.steps().iter().skip(1) {
            let (old, new) = (before.at(&kept), after.at(&kept));
            let setting = resource.block.body.setting(&kept);
            let field = self.field(address, &kept);
            let hidden_index = change.is_some_and(|change| change.unindexed.contains(&kept));
            let is_object =
                |value: Option<&Value>| matches!(value, Some(Value::Object(it)) if !it.is_empty());
            match step {
                _ if setting.is_none() => break,
                Step::Index(index) => {
                    // The older provider SDK cuts a forcing path at a set, so one that goes on shows a list.
                    let goes_on =
                        |forcing: &AttrPath| forcing.len() > kept.len() && forcing.starts_with(&kept);
                    let shown_list = || change.is_some_and(|change| change.replace_paths.iter().any(goes_on));
                    let is_list = field.map_or_else(shown_list, |field| field.shape == Shape::List);
                    let declared = resource.block.body.setting(&kept.element(*index)).is_some();
                    let same_count = old.elements().len() == new.elements().len();
                    let on_both = is_object(old.step(step)) && is_object(new.step(step));
                    if !(is_list && declared && same_count && on_both) || hidden_index {
                        break;
                    }
                    kept.0.push(step.clone());
                }
                _ if !is_object(Some(old)) || !is_object(Some(new)) => break,
                Step::Attr(name) | Step::Key(name) => {
                    let in_element = matches!(kept.steps().last(), Some(Step::Index(_)));
                    let is_nested =
                        field.is_some_and(|it| it.shape == Shape::Single && !it.fields.is_empty());
                    if !(in_element || is_nested || matches!(setting, Some(Setting::Block(_)))) {
                        // On a map `a.b` does nothing, and only the last step may be a key.
                        kept.0.push(Step::Key(name.clone()));
                        break;
                    }
                    kept.0.push(Step::Attr(name.clone()));
                }
            }
        }
        kept
    }

    /// A map of which only some keys differ is ignored key by key, so that the others stay live.
    fn narrowed(&self, address: &Address, resource: &Resource, path: AttrPath) -> Vec<AttrPath> {
        let (old, new) = (self.context.before(address).at(&path), self.context.after(address).at(&path));
        let some_agree =
            old.members().any(|(name, value)| !value.is_empty() && new.member(name) == Some(value));
        let is_map =
            some_agree && path.len() == 1 && resource.block.body.argument(path.first_name()).is_some();
        let inner = if is_map { differences(&path, old, new) } else { Vec::new() };
        if inner.is_empty() {
            return vec![path];
        }
        inner.iter().map(|difference| self.honoured(address, resource, &difference.path)).collect()
    }

    fn list_of(&self, resource: &Resource) -> Option<(Container, Missing)> {
        let config = self.context.config;
        Some(match (&resource.lifecycle, resource.lifecycle_argument("ignore_changes")) {
            (_, Some(list)) => (Container::literal(config, &list.value)?, Missing::Nothing),
            (Some(lifecycle), None) => (Container::body(config, lifecycle)?, Missing::List),
            (None, None) => (Container::body(config, &resource.block)?, Missing::Lifecycle),
        })
    }
}
