//! The look-ups that every kind of fix needs: which instances one block serves, and their values.

use std::cell::{OnceCell, RefCell};
use std::ptr;
use std::rc::Rc;

use super::text::syntax::Syntax;
use crate::input::config::is_json;
use crate::join::Workspace;
use crate::model::address::ModuleStep;
use crate::model::config::{Configuration, Module, Resource, Span};
use crate::model::plan::PlanForm;
use crate::model::{Action, Address, Finding, Map, Value};

pub struct FixContext<'w> {
    pub workspace: &'w Workspace,
    pub config: &'w Configuration,
    pub findings: &'w [Finding],
    left_out: &'w [Finding],
    calls: OnceCell<Map<*const Module, Vec<Vec<ModuleStep>>>>,
    served: RefCell<Map<*const Resource, Rc<[&'w Address]>>>,
}

impl<'w> FixContext<'w> {
    pub fn new(
        workspace: &'w Workspace,
        config: &'w Configuration,
        findings: &'w [Finding],
        left_out: &'w [Finding],
    ) -> Self {
        Self { workspace, config, findings, left_out, calls: OnceCell::new(), served: RefCell::default() }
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
                calls.entry(ptr::from_ref(module)).or_default().push(path);
            }
            calls
        });
        self.config.module(module).and_then(|it| calls.get(&ptr::from_ref(it))).map_or(&[], Vec::as_slice)
    }

    /// Whether the folder of `module` is used exactly once.
    pub fn is_used_once(&self, module: &[ModuleStep]) -> bool {
        self.calls_of(module).len() == 1 && module.iter().all(|step| step.key.is_none())
    }

    /// The instances of the resource at `address` in that one instance of its module, in order.
    pub fn instances_in(&self, address: &Address) -> &'w [Address] {
        let all = self.workspace.instances(&address.block());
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
                self.workspace.instances(&block.block())
            };
            self.calls_of(address.module()).iter().flat_map(in_call).collect()
        };
        Rc::clone(self.served.borrow_mut().entry(ptr::from_ref(resource)).or_insert_with(gather))
    }

    /// The same, without those that the plan deletes. Fails where the inputs may leave some out.
    pub fn staying_with(&self, address: &Address) -> Result<Vec<&'w Address>, String> {
        if !self.lists_all_instances() && (address.key().is_some() || !self.is_used_once(address.module())) {
            return Err(
                "its block serves other instances, which only a full plan JSON or a state lists".into()
            );
        }
        let stays =
            |it: &&Address| self.workspace.change(it).is_none_or(|change| change.action != Action::Delete);
        Ok(self.served_with(address).iter().copied().filter(stays).collect())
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
        if is_json(&self.config.files[span.file].path) { Syntax::Json } else { Syntax::Native }
    }

    pub fn file_name(&self, span: &Span) -> String {
        self.config.files[span.file].path.display().to_string()
    }
}

pub const NOT_WRITTEN_OUT: &str = "it is not written in a form that can be edited";
