//! A plan, whichever form it came in.

use super::address::Address;
use super::attributes::Attributes;
use super::config::Configuration;
use super::path::AttrPath;
use super::place::{InputId, Place};
use super::state::{Object, Output};
use super::tool::Tool;
use super::value::Value;

/// In order of how much each form tells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum PlanForm {
    /// `plan -json` or `apply -json`: actions and reasons, but no values.
    Stream,
    /// What a terminal shows. Unchanged attributes and no-ops are mostly left out.
    Text,
    #[default]
    Json,
}

impl PlanForm {
    pub fn name(self) -> &'static str {
        match self {
            PlanForm::Stream => "plan stream",
            PlanForm::Text => "plan text",
            PlanForm::Json => "plan JSON",
        }
    }
}

#[derive(Debug, Default)]
pub struct Plan {
    pub input: InputId,
    pub form: PlanForm,
    /// The unit or project that a wrapper such as Terragrunt or Atlantis printed it under.
    pub unit: Option<String>,
    pub tool: Tool,
    pub changes: Vec<Change>,
    /// What the refresh found: `before` is the old state, and `after` the real object.
    pub drift: Vec<Change>,
    /// The data sources that were read while planning, with their new results.
    pub data_sources: Vec<Object>,
    /// The managed objects after the refresh, where the plan lists no changes that would hold them.
    pub refreshed: Vec<Object>,
    /// Objects of the refreshed state that have no change listed, as after an error.
    pub left_out: Vec<Object>,
    /// Whether planning stopped on an error. `None` where the source does not say.
    pub errored: Option<bool>,
    /// False after `-target`, a deferral or an error. `None` where the source does not say.
    pub complete: Option<bool>,
    pub deferred: Vec<Address>,
    /// Why this may be only a part of the plan: no closing `Plan:` line, or one with other counts.
    pub excerpt: Option<String>,
    pub refresh_only: bool,
    /// Plan JSON's outline of the configuration: no locals, lifecycle, dynamic blocks or lines.
    pub outline: Option<Configuration>,
    pub variables: Vec<(String, Value)>,
    /// Root outputs: the planned values, and the earlier ones.
    pub outputs: Vec<Output>,
    pub prior_outputs: Vec<Output>,
    /// Attributes that feed a planned change or an output.
    pub relevant_attributes: Vec<(Address, AttrPath)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    NoOp,
    Read,
    Create,
    Update,
    Replace,
    Delete,
    /// Dropped from the state and left running, whether or not a successor is created.
    Forget,
}

impl Action {
    pub fn destroys(self) -> bool {
        matches!(self, Action::Replace | Action::Delete)
    }
}

/// Terraform's own word on why it chose an action.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    CannotUpdate,
    Tainted,
    Requested,
    Triggered,
    NoResourceConfig,
    NoModule,
    WrongRepetition,
    CountIndex,
    EachKey,
    NoMoveTarget,
    Disabled,
    ConfigUnknown,
    DependencyPending,
}

impl Reason {
    /// Reads the names of plan JSON's `action_reason` and of the stream's `reason`.
    pub fn from_name(name: &str) -> Option<Self> {
        Some(match name {
            "replace_because_cannot_update" | "cannot_update" => Reason::CannotUpdate,
            "replace_because_tainted" | "tainted" => Reason::Tainted,
            "replace_by_request" | "requested" => Reason::Requested,
            "replace_by_triggers" | "replace_triggered_by" => Reason::Triggered,
            "delete_because_no_resource_config" => Reason::NoResourceConfig,
            "delete_because_no_module" => Reason::NoModule,
            "delete_because_wrong_repetition" => Reason::WrongRepetition,
            "delete_because_count_index" => Reason::CountIndex,
            "delete_because_each_key" => Reason::EachKey,
            "delete_because_no_move_target" => Reason::NoMoveTarget,
            "delete_because_enabled_false" => Reason::Disabled,
            "read_because_config_unknown" => Reason::ConfigUnknown,
            "read_because_dependency_pending" => Reason::DependencyPending,
            _ => return None,
        })
    }
}

/// An `import` block's effect on a change.
#[derive(Clone, Debug, Default)]
pub struct Importing {
    pub id: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Change {
    pub address: Address,
    pub deposed: Option<String>,
    pub place: Place,
    /// The provider's source without its host (`bpg/proxmox`), or a bare name in old plans.
    pub provider: Option<String>,
    pub action: Action,
    pub create_before_destroy: bool,
    pub reason: Option<Reason>,
    pub previous_address: Option<Address>,
    pub importing: Option<Importing>,
    pub before: Attributes,
    pub after: Attributes,
    /// What forces the replacement. Empty where the source does not say.
    pub replace_paths: Vec<AttrPath>,
    /// The source leaves unchanged attributes out, so a path missing on both sides proves nothing.
    pub partial: bool,
    /// Lists and runs of blocks whose indexes are not the real ones, because some were hidden.
    pub unindexed: Vec<AttrPath>,
    /// Maps, objects and strings that are shown only in part: members that are the same on both
    /// sides, or white space, are hidden. They may look empty, and must not be copied into a fix.
    pub inexact: Vec<AttrPath>,
    /// Values that the source marks as changed, and withholds on both sides.
    pub changed_unseen: Vec<AttrPath>,
}

impl Change {
    /// A change with no values, for a reader to fill in.
    pub fn new(address: Address, action: Action, place: Place) -> Self {
        Self {
            address,
            deposed: None,
            place,
            provider: None,
            action,
            create_before_destroy: false,
            reason: None,
            previous_address: None,
            importing: None,
            before: Attributes::default(),
            after: Attributes::default(),
            replace_paths: Vec::new(),
            partial: false,
            unindexed: Vec::new(),
            inexact: Vec::new(),
            changed_unseen: Vec::new(),
        }
    }
}
