//! What every rule is given: one workspace, and what is known about its providers.

use std::ops::Deref;
use std::sync::Arc;

use crate::eval::Moment;
use crate::join::api::ApiView;
use crate::join::{Evaluators, Workspace};
use crate::knowledge::{Fact, FactKind, Knowledge, TypeKnowledge, Worth};
use crate::model::ignore::IgnoredDrift;
use crate::model::schema::Field;
use crate::model::{Address, AttrPath};

/// The views of one analysis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Focus {
    /// Why things are destroyed, missing or failing.
    Explain,
    /// What changed outside Terraform, with the faults of the state and of the run.
    Drift,
    /// Every difference between the configuration and the objects.
    Compare,
}

/// The part of a [`Context`] that threads can share.
#[derive(Clone)]
pub struct Given<'w> {
    pub workspace: &'w Workspace,
    pub knowledge: &'w Knowledge,
    pub focus: Focus,
    pub api: Arc<ApiView<'w>>,
    /// From the settings.
    pub ignored_drift: &'w [IgnoredDrift],
    /// Whether noise is to be listed with its paths, and not only counted.
    pub lists_noise: bool,
    /// `compare --imported`.
    pub only_imported: bool,
}

pub struct Context<'w> {
    given: Given<'w>,
    pub evaluators: Evaluators<'w>,
}

impl<'w> Context<'w> {
    pub fn new(given: Given<'w>) -> Self {
        Self { evaluators: Evaluators::new(given.workspace, Moment::Planned), given }
    }
}

impl<'w> Deref for Context<'w> {
    type Target = Given<'w>;

    fn deref(&self) -> &Given<'w> {
        &self.given
    }
}

impl<'w> Given<'w> {
    pub fn new(workspace: &'w Workspace, knowledge: &'w Knowledge, focus: Focus) -> Self {
        let api = Arc::new(super::api::view(workspace, knowledge));
        Self {
            workspace,
            knowledge,
            focus,
            api,
            ignored_drift: &[],
            lists_noise: false,
            only_imported: false,
        }
    }

    pub fn known(&self, address: &Address) -> TypeKnowledge<'w> {
        self.knowledge.of_type(address.type_name(), self.workspace.provider(address))
    }

    /// The pack's fact about `path`, unless it is known not to be true of the version in use.
    pub fn fact(&self, address: &Address, kind: FactKind, path: &AttrPath) -> Option<&'w Fact> {
        let known = self.known(address);
        // Most types have no such fact, and the version takes a search to find.
        known.facts(kind).next()?;
        known.fact(kind, path, self.workspace.provider_version(address))
    }

    pub fn holds_data(&self, address: &Address) -> bool {
        self.known(address).worth == Some(Worth::HoldsData)
    }

    pub fn field(&self, address: &Address, path: &AttrPath) -> Option<&'w Field> {
        self.workspace.schema(address)?.at(path)
    }
}
