//! What a workspace's plan and states tell the evaluator.

use super::Workspace;
use crate::compare::agrees;
use crate::eval::references::{self, Found, Read, References, Reliance, Standing};
use crate::eval::{Evaluated, Evaluator, Moment, Sighting, Trait, World};
use crate::model::address::ModuleStep;
use crate::model::plan::PlanForm;
use crate::model::{Action, Address, AttrPath, Attributes, Key, Value};

/// One for the source files, and one for a plan's outline of them.
pub struct Evaluators<'w> {
    workspace: &'w Workspace,
    pub sources: Option<Evaluator<'w>>,
    outline: Option<Evaluator<'w>>,
}

/// What an argument is made from.
#[derive(Debug, Default)]
pub struct Ingredients {
    pub reads: Vec<Read>,
    /// As `var.NAME`.
    pub root_variables: Vec<String>,
    /// A function on the way whose result differs on every run, and one that reorders.
    pub unstable_call: Option<&'static str>,
    pub reordering_call: Option<&'static str>,
    /// It leads somewhere that the inputs do not show, such as a local of a plan's outline.
    pub has_dead_end: bool,
}

impl<'w> Evaluators<'w> {
    pub fn new(workspace: &'w Workspace, moment: Moment) -> Self {
        let of = |config| Evaluator::new(config, workspace, moment);
        Self {
            workspace,
            sources: workspace.sources.as_deref().map(of),
            outline: workspace.outline().map(of),
        }
    }

    pub fn main(&self) -> Option<&Evaluator<'w>> {
        self.sources.as_ref().or(self.outline.as_ref())
    }

    /// The one whose configuration declares this resource.
    pub fn of(&self, address: &Address) -> Option<&Evaluator<'w>> {
        self.sources
            .iter()
            .chain(&self.outline)
            .find(|evaluator| evaluator.config.resource(address).is_some())
    }

    /// What the configuration asks for at `path`.
    pub fn argument(&self, address: &Address, path: &AttrPath) -> Option<Evaluated> {
        self.of(address)?.argument(address, path, self.workspace.planned(address))
    }

    pub fn ingredients(&self, address: &Address, path: &AttrPath) -> Ingredients {
        let Some((evaluator, value)) = self.of(address).zip(self.argument(address, path)) else {
            return Ingredients { has_dead_end: true, ..Ingredients::default() };
        };
        let provenance = evaluator.provenance(&value);
        let mut found = Ingredients {
            reads: provenance.reads().cloned().collect(),
            root_variables: provenance.root_variables().map(Into::into).collect(),
            unstable_call: provenance.call_with(Trait::Unstable),
            reordering_call: provenance.call_with(Trait::Reorders),
            has_dead_end: provenance.has_dead_end(),
        };
        let planned = self.workspace.planned(address).get(path).filter(|_| !path.is_empty());
        let is_other_run = value
            .known()
            .zip(planned)
            .is_some_and(|(known, planned)| planned.has_unknown() || !agrees(&known, planned));
        // The plan had variables that no input shows, and may have taken any branch.
        if let Some(resource) =
            evaluator.config.resource(address).filter(|_| is_other_run && found.reads.is_empty())
        {
            let note = |read, _| {
                found.reads.extend(if let Found::Attribute(read, _) = read { Some(read) } else { None })
            };
            let standing = Standing::in_resource(evaluator.config, address);
            References::new(evaluator.config, note).follow_path(
                &standing,
                &resource.block,
                path.steps(),
                Reliance::Firm,
            );
        }
        found
    }
}

impl Workspace {
    /// The object as the plan would have it, or null.
    pub fn planned(&self, address: &Address) -> &Value {
        self.change(address).map_or(&Value::Null, |change| change.after.value())
    }

    /// The instances that a read can mean.
    pub fn instances_read<'w>(&'w self, read: &references::Read) -> impl Iterator<Item = &'w Address> {
        let all = self.instances(read.address.block());
        let exact = all.binary_search(&read.address).ok().map(|position| &all[position..=position]);
        let allows = |wanted: Option<&Key>, key: Option<&Key>| wanted.is_none() || wanted == key;
        exact.unwrap_or(all).iter().filter(move |instance| {
            let mut steps = read.address.module().iter().zip(instance.module());
            allows(read.address.key(), instance.key())
                && steps.all(|(wanted, step)| allows(wanted.key.as_ref(), step.key.as_ref()))
        })
    }

    /// The object in a state, also under the address that it is moved from.
    fn recorded(&self, address: &Address) -> Option<&Attributes> {
        let earlier = self.change(address).and_then(|change| change.previous_address.as_ref());
        let object = self.data_source(address).or_else(|| self.object(earlier.unwrap_or(address)));
        object.map(|object| &object.attributes)
    }

    fn is_wanted(&self, address: &Address) -> bool {
        match self.change(address) {
            Some(change) => !matches!(change.action, Action::Delete | Action::Forget),
            None => {
                !address.is_managed()
                    || self
                        .plan
                        .as_ref()
                        .is_none_or(|plan| plan.form != PlanForm::Json || plan.changes.is_empty())
            }
        }
    }
}

fn sighting<'w>(attributes: &'w Attributes, name: &str, is_planned: bool) -> Option<Sighting<'w>> {
    Some(Sighting::Shown {
        value: attributes.value().member(name)?,
        sensitive: attributes.sensitive_paths(),
        is_planned,
    })
}

impl World for Workspace {
    fn variable(&self, name: &str) -> Option<&Value> {
        self.plan.as_ref()?.variables.iter().find(|(given, _)| given == name).map(|(_, value)| value)
    }

    fn attribute(&self, address: &Address, name: &str, moment: Moment) -> Sighting<'_> {
        let recorded = || sighting(self.recorded(address)?, name, false);
        let Some(change) = self.change(address) else { return recorded().unwrap_or(Sighting::NotShown) };
        let is_new = matches!(change.action, Action::Create | Action::Read);
        let found = match moment {
            Moment::Stored if change.partial || is_new => recorded()
                .or_else(|| sighting(if is_new { &change.after } else { &change.before }, name, false)),
            Moment::Stored => sighting(&change.before, name, false),
            Moment::Planned if matches!(change.action, Action::Delete | Action::Forget) => {
                sighting(&change.before, name, false)
            }
            // Text hides what stays the same.
            Moment::Planned => {
                sighting(&change.after, name, !change.partial).or_else(|| recorded().filter(|_| !is_new))
            }
        };
        found.unwrap_or(if is_new { Sighting::NotYet } else { Sighting::NotShown })
    }

    fn attribute_names(&self, address: &Address) -> Option<Vec<&str>> {
        let planned =
            self.change(address).filter(|change| !change.partial && !change.after.value().is_null());
        let object = planned.map(|change| &change.after).or_else(|| self.recorded(address))?;
        Some(object.value().members().map(|(name, _)| name).collect())
    }

    fn instances_of(&self, block: &Address) -> Vec<&Address> {
        let all = self.instances(block.block());
        let from = all.partition_point(|it| it.module() < block.module());
        all[from..]
            .iter()
            .take_while(|it| it.module() == block.module())
            .filter(|it| self.is_wanted(it))
            .collect()
    }

    fn instances_in(&self, module: &[ModuleStep], call: &str) -> Vec<&Address> {
        let is_inside = |it: &&Address| {
            it.module().starts_with(module)
                && it.module().get(module.len()).is_some_and(|step| step.name == call)
        };
        self.addresses().filter(is_inside).filter(|it| self.is_wanted(it)).collect()
    }

    fn shows_objects(&self) -> bool {
        self.plan.is_some() || !self.states.is_empty()
    }
}
