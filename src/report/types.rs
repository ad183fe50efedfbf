//! The fields of a report. They are a stored format: add to them, and never take one away.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Baseline, DriftSearch, Noise, Novelty, Object};
use crate::model::finding::Effect;
use crate::model::{Cause, Confidence, Severity};
use crate::redact::Masked;

/// The `format_version` that this release writes.
pub const FORMAT_VERSION: u32 = 1;

/// What `--format json` prints.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Report {
    /// Changes only when a field changes its meaning. New fields come without a new version.
    pub format_version: u32,
    /// The command that made it.
    #[serde(default)]
    pub command: Command,
    /// The inputs that were read.
    #[serde(default)]
    pub inputs: Vec<Input>,
    /// The settings file that was used.
    #[serde(default)]
    pub settings: Option<Masked>,
    /// The patterns of `--address`. With any, the findings are not those of the whole plan.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub narrowed_to: Vec<Masked>,
    /// Each workspace that was looked at, with or without findings.
    #[serde(default)]
    pub workspaces: Vec<WorkspaceSummary>,
    /// One for each workspace, address, deposed key and cause.
    pub findings: Vec<Finding>,
    /// Limits of the answer, such as a file that was skipped.
    #[serde(default)]
    pub notices: Vec<Masked>,
    /// A run in the inputs ended in an error of no known kind, which a notice quotes.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub run_failed: bool,
    /// It was made with `--no-values`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub values_withheld: bool,
    /// The differences that `drift` did not report, by kind.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub noise: Vec<Noise>,
    /// What `--baseline` had that this report has not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Baseline>,
    /// What the gate decided. Only `check` has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
}

/// What `check` decided.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Verdict {
    pub passed: bool,
    /// The least severity that fails.
    pub fail_on: Severity,
    /// What fails the run whatever is approved: an incomplete plan, the cap, a protected object.
    pub blockers: Vec<Masked>,
    /// What fails nothing but needs attention, such as a waiver that has expired.
    pub remarks: Vec<Masked>,
    /// The flags that approve what fails and can be approved, each quoted for a POSIX shell.
    pub allow: Vec<Masked>,
    /// The same as tables for the settings file.
    pub waivers: Vec<Masked>,
    /// Which objects with data those approvals cover beside the ones that they name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also_approved: Vec<Masked>,
}

/// What `check` decided about one finding.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Ruling {
    pub standing: Standing,
    /// The flag or waiver that approves it, or why nothing can.
    pub reason: Option<Masked>,
}

/// Where a finding stands with the gate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Standing {
    /// Its severity is too low to fail.
    Passes,
    /// A flag or a waiver approves it.
    Approved,
    /// It fails the gate.
    Fails,
}

/// The command that made a report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Command {
    #[default]
    Explain,
    Check,
    Drift,
    Compare,
}

/// A file, a folder or standard input.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Input {
    pub name: Masked,
    /// What it held: `plan JSON`, `state`, `configuration`, `debug log` and so on.
    pub kinds: Vec<Masked>,
}

/// One root module's run.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct WorkspaceSummary {
    /// Null where the report has only one.
    pub name: Option<Masked>,
    /// Null where no input is a plan.
    pub plan: Option<PlanSummary>,
    /// Why it could not be read or refreshed. Its findings, if any, are then not the whole truth.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<Masked>,
    /// Only `drift` has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub drift: Option<DriftSearch>,
    /// Where its objects were compared with the configuration.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compared: Option<super::Tally>,
}

/// How many instances a plan acts on. A replacement counts once, as `replace`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PlanSummary {
    pub create: usize,
    pub update: usize,
    pub replace: usize,
    pub delete: usize,
    pub forget: usize,
    pub import: usize,
    #[serde(rename = "move")]
    pub moved: usize,
    /// Why the input may be only a part of the plan.
    pub excerpt: Option<Masked>,
}

/// One cause at one object, or a fault of the whole run.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Finding {
    pub workspace: Option<Masked>,
    /// As Terraform spells it. Null for a fault of the whole run.
    pub address: Option<Masked>,
    pub deposed: Option<Masked>,
    /// The object of an `unmanaged` finding.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub object: Option<Object>,
    /// What the plan does to the object.
    pub action: Option<PlannedAction>,
    pub cause: Cause,
    pub severity: Severity,
    pub confidence: Confidence,
    /// The attribute paths that this cause accounts for.
    pub paths: Vec<Masked>,
    /// Where the chain starts: a managed resource, or a data source.
    pub root: Option<Masked>,
    /// The step before this one in the chain.
    pub via: Option<Masked>,
    /// The new address of an `address-change`.
    pub to: Option<Masked>,
    /// What happens, in one line that starts with the address.
    pub summary: Masked,
    /// Why it happens.
    pub why: Masked,
    /// A pack says that the object's contents do not come back when it is created again.
    #[serde(default)]
    pub holds_data: bool,
    /// What goes with the object, where the plan destroys one that is not disposable.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub loss: Option<super::Loss>,
    pub location: Option<Location>,
    /// The values that differ, side by side.
    #[serde(default)]
    pub values: Vec<Comparison>,
    pub evidence: Vec<Evidence>,
    /// The best first.
    pub fixes: Vec<Fix>,
    /// What the gate decided about it. Only `check` has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ruling: Option<Ruling>,
    /// Only with `--baseline`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub novelty: Option<Novelty>,
    /// Only with `--base`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blame: Option<super::Blame>,
}

/// What a plan does to an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum PlannedAction {
    Replace,
    Delete,
    Create,
    Update,
    Forget,
}

/// A place in the configuration. Lines and columns count from 1, in characters.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Location {
    /// From the folder that tfsleuth ran in, with forward slashes.
    pub file: Masked,
    pub line: usize,
    pub column: usize,
    /// Just past the end.
    pub end_column: usize,
    /// The source line in three parts: before the place, the place, and after it. All are empty under `--no-values`.
    pub source: [Masked; 3],
    pub label: Option<Masked>,
    /// For a place in an installed module, the `module` block in the user's own files. Annotations go there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub module_call: Option<Box<Location>>,
}

/// One attribute as several views have it. A long value is cut down to the part that differs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Comparison {
    pub path: Masked,
    pub views: Vec<ViewedValue>,
    /// What the difference does at the next apply. Absent for what is no difference from the configuration.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effect: Option<Effect>,
    /// Where the value is written, the best place to edit first.
    #[serde(default)]
    pub sources: Vec<Source>,
    /// The variables, locals and arguments that lead from the first source to this argument.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub way: Vec<Waypoint>,
}

/// A line of a file.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Source {
    /// Spelled as a location's file is.
    pub file: Masked,
    pub line: usize,
}

/// A named value that another passes through.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Waypoint {
    /// As its readers spell it: `var.size`, `local.disks`.
    pub name: Masked,
    /// Where it is given its value.
    pub source: Option<Source>,
}

impl std::fmt::Display for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// A value, written as HCL.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ViewedValue {
    /// `configuration`, `plan`, `earlier state`, `state` or `API`.
    pub view: Masked,
    pub value: Masked,
}

/// Something that an input shows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Evidence {
    pub text: Masked,
    pub input: Masked,
    pub line: Option<usize>,
}

/// Something to do about a finding.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Fix {
    pub kind: FixKind,
    pub advice: Masked,
    /// What it would hide or cost.
    pub hides: Option<Masked>,
    /// A command to run, quoted for a POSIX shell.
    pub command: Option<Masked>,
    /// A block to paste into the configuration.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub block: Option<Masked>,
    /// Whether `tfsleuth fix` makes this edit without `--unsafe`.
    pub safe: bool,
    /// A unified diff with this edit and the others that `tfsleuth fix` makes with it in the same
    /// files. Fixes share a patch, and the different patches of a workspace share no file.
    pub patch: Option<Masked>,
    /// The first file of that patch. A long patch is given at only one of the fixes with this name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub patch_name: Option<Masked>,
    /// This edit alone as a unified diff, to be read. Absent where it is the whole of `patch`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edit: Option<Masked>,
}

/// The kind of a fix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FixKind {
    IgnoreChanges,
    SetArgument,
    MovedBlock,
    RemovedBlock,
    EditConfig,
    UpgradeProvider,
    Command,
    Advice,
    ImportBlock,
}

impl Command {
    /// As it is typed.
    pub fn name(self) -> &'static str {
        match self {
            Command::Explain => "explain",
            Command::Check => "check",
            Command::Drift => "drift",
            Command::Compare => "compare",
        }
    }
}

impl Finding {
    /// Where it stands with the gate, in a report of `check`.
    pub fn standing(&self) -> Option<Standing> {
        self.ruling.as_ref().map(|ruling| ruling.standing)
    }

    /// Whether the plan destroys the object.
    pub fn destroys(&self) -> bool {
        matches!(self.action, Some(PlannedAction::Replace | PlannedAction::Delete))
    }
}

impl Fix {
    pub(crate) fn own_edit(&self) -> Option<&str> {
        self.edit.as_deref().or(self.patch.as_deref())
    }
}

impl Location {
    pub(crate) fn shows_source(&self) -> bool {
        self.source.iter().any(|part| !part.is_empty())
    }
}

impl PlanSummary {
    /// Replaced or deleted.
    pub fn destroyed(&self) -> usize {
        self.replace + self.delete
    }
}
