//! The look-ups that every kind of fix needs: which instances one block serves, and their values.

use std::cell::{OnceCell, RefCell};
use std::ops::Deref;
use std::rc::Rc;

use super::Goal;
use super::safety::SharedFolders;
use super::text::syntax::Syntax;
use crate::diagnose::Given;
use crate::eval::{Evaluator, Moment};
use crate::model::address::ModuleStep;
use crate::model::config::{Configuration, NodeId, Resource};
use crate::model::files::Span;
use crate::model::plan::PlanForm;
use crate::model::{Address, Cause, Finding, Map, Value};

pub struct FixContext<'w> {
    given: &'w Given<'w>,
    pub goal: Goal,
    evaluator: Evaluator<'w>,
    pub config: &'w Configuration,
    pub findings: &'w [Finding],
    pub shared_folders: SharedFolders,
    left_out: &'w [Finding],
    calls: OnceCell<Map<NodeId, Vec<Vec<ModuleStep>>>>,
    served: RefCell<Map<NodeId, Rc<[&'w Address]>>>,
}

impl<'w> Deref for FixContext<'w> {
    type Target = Given<'w>;

    fn deref(&self) -> &Given<'w> {
        self.given
    }
}

impl<'w> FixContext<'w> {
    pub fn new(
        given: &'w Given<'w>,
        config: &'w Configuration,
        goal: Goal,
        findings: &'w [Finding],
        left_out: &'w [Finding],
    ) -> Self {
        let evaluator = Evaluator::new(config, given.workspace, Moment::Stored);
        Self {
            given,
            goal,
            evaluator,
            config,
            findings,
            left_out,
            shared_folders: SharedFolders::default(),
            calls: OnceCell::new(),
            served: RefCell::default(),
        }
    }

    /// It takes every object to stay as it is, which is what a fix is for.
    pub fn evaluator(&self) -> &Evaluator<'w> {
        &self.evaluator
    }

    /// A change that the configuration asks for is undone only on request, and a chain is mended at its root.
    pub fn may_edit(&self, finding: &Finding) -> bool {
        let is_in_scope = match self.goal {
            Goal::Keep => finding.cause != Cause::ConfigChange,
            Goal::Adopt => true,
            Goal::AdoptDrift => finding.cause == Cause::OutsideChange,
        };
        is_in_scope && !finding.follows() && finding.deposed.is_none()
    }

    pub fn all_findings(&self) -> impl Iterator<Item = &'w Finding> {
        self.findings.iter().chain(self.left_out)
    }

    pub fn resource(&self, address: &Address) -> Result<&'w Resource, String> {
        self.config.resource(address).ok_or_else(|| match self.config.module(address.module()) {
            Some(_) => "the configuration files that were read do not declare it".into(),
            None => format!("its module is not installed: run `{} init`", self.workspace.command()),
        })
    }

    /// Every path of calls that leads to the same folder as `module`.
    pub fn calls_of(&self, module: &[ModuleStep]) -> &[Vec<ModuleStep>] {
        let calls = self.calls.get_or_init(|| {
            let mut calls: Map<_, Vec<_>> = Map::default();
            for (path, module) in self.config.modules() {
                calls.entry(module.id).or_default().push(path);
            }
            calls
        });
        self.config.module(module).and_then(|it| calls.get(&it.id)).map_or(&[], Vec::as_slice)
    }

    /// Whether the folder of `module` is used exactly once.
    pub fn is_used_once(&self, module: &[ModuleStep]) -> bool {
        self.calls_of(module).len() == 1 && module.iter().all(|step| step.key.is_none())
    }

    /// The instances of the resource at `address` in that one instance of its module, in order.
    pub fn instances_in(&self, address: &Address) -> &'w [Address] {
        let all = self.workspace.instances(address.block());
        let start = all.partition_point(|it| it.module() < address.module());
        &all[start..all.partition_point(|it| it.module() <= address.module())]
    }

    /// Every instance that the block of `address` serves, in any call of its module.
    pub fn served_with(&self, address: &Address) -> Rc<[&'w Address]> {
        let Some(resource) = self.config.resource(address) else { return Rc::new([]) };
        let gather = || {
            let in_call = |call: &Vec<ModuleStep>| {
                let block =
                    Address::new(call.clone(), address.mode(), address.type_name(), address.name(), None);
                self.workspace.instances(block.block())
            };
            self.calls_of(address.module()).iter().flat_map(in_call).collect()
        };
        Rc::clone(self.served.borrow_mut().entry(resource.meta.id).or_insert_with(gather))
    }

    pub fn lists_all_instances(&self) -> bool {
        let full_plan = self.workspace.plan.as_ref().is_some_and(|plan| {
            plan.form == PlanForm::Json && (plan.complete != Some(false) || plan.errored == Some(true))
        });
        full_plan || self.workspace.states.iter().any(|state| !state.partial)
    }

    /// The object as it is, or null.
    pub fn before(&self, address: &Address) -> &'w Value {
        let planned = self.workspace.change(address).map(|change| &change.before);
        let stored = || self.workspace.object(address).map(|object| &object.attributes);
        planned.or_else(stored).map_or(&Value::Null, |attributes| attributes.value())
    }

    /// The object as the configuration would have it.
    pub fn after(&self, address: &Address) -> &'w Value {
        self.workspace.change(address).map_or_else(|| self.before(address), |change| change.after.value())
    }

    pub fn syntax(&self, span: &Span) -> Syntax {
        if self.config.files[span.file].is_json() { Syntax::Json } else { Syntax::Native }
    }

    pub fn file_name(&self, span: &Span) -> String {
        self.config.files[span.file].path.display().to_string()
    }
}

pub const NOT_WRITTEN_OUT: &str = "it is not written in a form that can be edited";
