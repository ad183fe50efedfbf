//! What Terraform said during a run, apart from the plan: progress, errors and panics.

use super::address::Address;
use super::place::{InputId, Place};
use super::state::Output;
use super::tool::Tool;
use super::version::Version;

#[derive(Debug, Default)]
pub struct Transcript {
    pub input: InputId,
    /// The unit or project that a wrapper such as Terragrunt or Atlantis printed it under.
    pub unit: Option<String>,
    /// The commands that it shows, in order. A paste may hold an import and then a plan.
    pub commands: Vec<Command>,
    pub events: Vec<Event>,
    pub diagnostics: Vec<Diagnostic>,
    pub panics: Vec<Panic>,
    /// Signs of failure that are no error of Terraform's, as where its errors went to another stream.
    pub failures: Vec<(Failure, Place)>,
    pub tool: Tool,
    /// Providers that `init` or a plugin's file name shows, by source or by short name.
    pub provider_versions: Vec<(String, Version)>,
    /// The root outputs that `apply` printed at its end.
    pub outputs: Vec<Output>,
}

impl Transcript {
    pub fn is_empty(&self) -> bool {
        self.commands.is_empty()
            && self.events.is_empty()
            && self.diagnostics.is_empty()
            && self.panics.is_empty()
            && self.failures.is_empty()
            && self.provider_versions.is_empty()
            && self.outputs.is_empty()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// Terraform printed `Planning failed.`
    PlanningFailed,
    /// Planning starts here, and no plan follows.
    Unfinished,
    /// Terraform was interrupted or crashed, or a wrapper such as Terragrunt says that a run failed.
    Reported,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CommandKind {
    Plan,
    Apply,
    Import,
    Refresh,
}

#[derive(Clone, Debug)]
pub struct Command {
    pub kind: CommandKind,
    /// Where its output starts.
    pub place: Place,
    /// It was `destroy`, or had `-destroy`.
    pub destroy: bool,
    /// It printed its closing line: `Apply complete!`, `Import successful!`, `Plan:`, `No changes.`
    pub finished: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Refresh,
    /// Of a data source.
    Read,
    Import,
    Create,
    Update,
    Delete,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    Started,
    /// The latest `Still creating... [2m10s elapsed]`.
    Running {
        seconds: u64,
    },
    Finished,
}

/// One progress line, such as `ADDRESS: Refreshing state... [id=...]`.
#[derive(Clone, Debug)]
pub struct Event {
    pub place: Place,
    pub address: Address,
    pub operation: Operation,
    pub progress: Progress,
    /// The object's id, or the id given to `import`.
    pub id: Option<String>,
}

/// One error or warning box.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub place: Place,
    pub is_error: bool,
    /// The command that was running. An error of the planning half of `apply` has `Plan`.
    pub during: Option<CommandKind>,
    /// What follows `Error: `.
    pub summary: String,
    /// The rest, without the source excerpt. Wrapped lines are joined; paragraphs end in `\n`.
    pub detail: String,
    /// From `with ADDRESS,`, or from the `* ADDRESS:` of 0.11.
    pub address: Option<Address>,
    pub excerpt: Option<Excerpt>,
}

/// The `on FILE line N, in BLOCK:` part of a diagnostic.
#[derive(Clone, Debug, Default)]
pub struct Excerpt {
    pub file: String,
    pub line: usize,
    /// `resource "TYPE" "NAME"` or `output "NAME"`.
    pub block: Option<String>,
    /// The source lines, without their numbers.
    pub code: String,
    /// The lines under the code: `x.y is empty list of string` as (`x.y`, `is empty list of string`).
    pub values: Vec<(String, String)>,
}

/// A Go panic trace.
#[derive(Clone, Debug)]
pub struct Panic {
    pub place: Place,
    /// From `Stack trace from the NAME plugin`: `terraform-provider-x_v1.2.3`.
    pub plugin: Option<String>,
    /// What follows `panic: ` or `fatal error: `.
    pub message: String,
    /// The panicking goroutine's frames, innermost first.
    pub frames: Vec<Frame>,
}

#[derive(Clone, Debug)]
pub struct Frame {
    /// With its package path, without arguments.
    pub function: String,
    /// `FILE:LINE`.
    pub source: String,
}
