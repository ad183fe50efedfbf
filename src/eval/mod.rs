//! What an expression comes to, and where each part of that is written.
//!
//! Nothing is evaluated until it is asked for, and each named value is evaluated once.

mod access;
mod attributes;
mod body;
mod convert;
mod documents;
mod expr;
mod files;
mod functions;
mod imports;
mod instances;
mod limits;
mod loops;
mod number;
mod operators;
mod origin;
pub mod provenance;
pub mod references;
mod scope;
pub mod solve;
pub mod survey;
pub mod terragrunt;
#[cfg(test)]
mod tests;
mod types;
mod value;
mod variables;
mod world;

use std::cell::{OnceCell, RefCell};
use std::path::PathBuf;
use std::rc::Rc;

pub use self::functions::{Trait, has_trait};
use self::instances::{ModuleInstance, ResourceInstance};
use self::limits::Budget;
use self::origin::Origin;
use self::scope::{Memo, Scope};
pub use self::value::{Evaluated, Gap, NoValue};
pub use self::variables::FROM_PLAN;
pub use self::world::{Moment, Nothing, Sighting, World};
use crate::model::address::ModuleStep;
use crate::model::config::Configuration;
use crate::model::expr::Expr;
use crate::model::files::{FileId, Span};
use crate::model::{Address, Map};

pub struct Evaluator<'c> {
    pub config: &'c Configuration,
    world: &'c dyn World,
    moment: Moment,
    /// The evaluator of the configuration that this one is another version of.
    original: Option<&'c Evaluator<'c>>,
    origins: boxcar::Vec<Origin>,
    modules: boxcar::Vec<ModuleInstance>,
    resources: boxcar::Vec<ResourceInstance>,
    budget: Budget,
    /// The folder that files may be read from.
    boundary: OnceCell<PathBuf>,
    caches: Caches,
}

#[derive(Default)]
struct Caches {
    patterns: RefCell<Map<String, Option<Rc<regex::Regex>>>>,
    files: RefCell<Map<PathBuf, Result<FileId, NoValue>>>,
    templates: RefCell<Map<FileId, Option<Rc<Expr>>>>,
    /// Terragrunt's files, by their paths.
    unit: Memo,
    credentials: RefCell<Vec<Credential>>,
    imports: OnceCell<Map<Address, Evaluated>>,
}

/// A constant under a credential's name in a data file.
#[derive(Clone, Debug)]
pub struct Credential {
    pub text: String,
    pub span: Option<Span>,
}

impl<'c> Evaluator<'c> {
    pub fn new(config: &'c Configuration, world: &'c dyn World, moment: Moment) -> Self {
        Self {
            config,
            world,
            moment,
            original: None,
            origins: boxcar::vec![Origin::Ambient],
            modules: boxcar::vec![ModuleInstance::root(config)],
            resources: boxcar::Vec::new(),
            budget: Budget::default(),
            boundary: OnceCell::new(),
            caches: Caches::default(),
        }
    }

    /// For another version of the same configuration, which is given the variables that this one was.
    pub fn revised(&'c self, config: &'c Configuration) -> Self {
        Self { original: Some(self), ..Self::new(config, self.world, self.moment) }
    }

    /// An expression that stands in a module, outside any resource.
    pub fn in_module(&self, module: &[ModuleStep], expr: &Expr) -> Option<Evaluated> {
        let scope = Scope::in_module(self.module_at(module)?);
        Some(self.query(|| self.force(self.expr(&scope, expr))))
    }

    /// An expression that stands in the block of this instance.
    pub fn in_resource(&self, address: &Address, expr: &Expr) -> Option<Evaluated> {
        let scope = self.scope_of(self.resource_at(address)?);
        Some(self.query(|| self.force(self.expr(&scope, expr))))
    }

    /// The credentials in the data files that have been decoded so far.
    pub fn credentials(&self) -> Vec<Credential> {
        self.caches.credentials.borrow().clone()
    }
}
