//! The messages of `plan -json` and `apply -json`, which say what the text does, without values.

use anyhow::Context;
use serde::Deserialize;

use super::draft::Counts;
use super::progress;
use super::run::Run;
use super::statement::{Remark, Statement};
use crate::model::plan::{Importing, PlanForm, Reason};
use crate::model::transcript::{CommandKind, Diagnostic, Excerpt};
use crate::model::{Action, Change, Place, Version};

#[derive(Deserialize)]
pub struct Message {
    #[serde(rename = "@module")]
    module: String,
    #[serde(rename = "@message", default)]
    text: String,
    #[serde(rename = "type", default)]
    kind: String,
    #[serde(alias = "tofu")]
    terraform: Option<String>,
    change: Option<PlannedChange>,
    changes: Option<Summary>,
    diagnostic: Option<StreamDiagnostic>,
}

#[derive(Deserialize)]
struct PlannedChange {
    resource: Resource,
    previous_resource: Option<Resource>,
    action: String,
    reason: Option<String>,
    importing: Option<Import>,
}

#[derive(Deserialize)]
struct Resource {
    addr: String,
}

#[derive(Deserialize)]
struct Import {
    id: Option<String>,
}

#[derive(Deserialize)]
struct Summary {
    operation: String,
    #[serde(default)]
    add: usize,
    #[serde(default)]
    change: usize,
    #[serde(default)]
    remove: usize,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct StreamDiagnostic {
    severity: String,
    summary: String,
    detail: String,
    address: Option<String>,
    range: Option<Range>,
    snippet: Option<Snippet>,
}

#[derive(Deserialize)]
struct Range {
    filename: String,
    start: Position,
}

#[derive(Deserialize)]
struct Position {
    line: usize,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Snippet {
    context: Option<String>,
    code: String,
    values: Option<Vec<SnippetValue>>,
}

#[derive(Deserialize)]
struct SnippetValue {
    traversal: String,
    statement: String,
}

/// The message on this line, if it has one. The lines of a JSON debug log have other modules.
pub fn message(line: &str) -> Option<Message> {
    if !line.starts_with('{') || !line.contains(".ui\"") {
        return None;
    }
    let message: Message = serde_json::from_str(line).ok()?;
    matches!(&*message.module, "terraform.ui" | "tofu.ui").then_some(message)
}

impl Message {
    pub fn apply(self, run: &mut Run, place: Place) -> anyhow::Result<()> {
        run.form = PlanForm::Stream;
        match (&*self.kind, self.change, self.changes, self.diagnostic) {
            ("planned_change", Some(change), ..) => run.add_change(change.into_model(place)?, false),
            ("resource_drift", Some(change), ..) => run.add_drift(change.into_model(place)?),
            ("change_summary", _, Some(summary), _) => run.apply(summary.into_statement(), place),
            ("diagnostic", _, _, Some(diagnostic)) => run.add_diagnostic(diagnostic.into_model(place)),
            ("version", ..) => {
                run.end_command();
                run.note_program(&self.text);
                if let Some(version) = self.terraform.as_deref().and_then(Version::parse) {
                    run.apply(Statement::ToolVersion(version), place);
                }
            }
            _ => {
                if let Some(line) = progress::parse(&self.text) {
                    run.apply(Statement::Progress(line), place);
                }
            }
        }
        run.form = PlanForm::Text;
        Ok(())
    }
}

impl PlannedChange {
    fn into_model(self, place: Place) -> anyhow::Result<Change> {
        let unreadable = |what: &str| format!("line {}: a change has {what}", place.line.unwrap_or_default());
        let action = match &*self.action {
            // That is how OpenTofu streams a replacement that forgets the old object.
            "noop" if self.reason.as_deref() == Some("cannot_update") => Some(Action::Forget),
            "remove" | "forget" => Some(Action::Forget),
            "noop" | "move" | "import" | "open" => Some(Action::NoOp),
            "create" => Some(Action::Create),
            "read" => Some(Action::Read),
            "update" => Some(Action::Update),
            "replace" => Some(Action::Replace),
            "delete" => Some(Action::Delete),
            _ => None,
        };
        let action = action.with_context(|| unreadable("an action that this version does not know"))?;
        let address = self.resource.addr.parse().with_context(|| unreadable("a bad address"))?;
        Ok(Change {
            reason: self.reason.as_deref().and_then(Reason::from_name),
            previous_address: self.previous_resource.and_then(|previous| previous.addr.parse().ok()),
            importing: self.importing.map(|import| Importing { id: import.id }),
            partial: true,
            ..Change::new(address, action, place)
        })
    }
}

impl Summary {
    fn into_statement(self) -> Statement {
        match &*self.operation {
            "apply" => Statement::Remark(Remark::Finished(CommandKind::Apply)),
            "destroy" => Statement::Remark(Remark::Destroyed),
            _ => Statement::Summary(Counts { add: self.add, change: self.change, destroy: self.remove }),
        }
    }
}

impl StreamDiagnostic {
    fn into_model(self, place: Place) -> Diagnostic {
        let Snippet { context, code, values } = self.snippet.unwrap_or_default();
        let values = values.into_iter().flatten().map(|value| (value.traversal, value.statement)).collect();
        let paragraphs = self.detail.split("\n\n").filter(|paragraph| !paragraph.trim().is_empty());
        Diagnostic {
            place,
            is_error: self.severity == "error",
            during: None,
            summary: self.summary,
            detail: paragraphs.map(|paragraph| paragraph.trim().replace('\n', " ") + "\n").collect(),
            address: self.address.and_then(|address| address.parse().ok()),
            excerpt: self.range.map(|range| Excerpt {
                file: range.filename,
                line: range.start.line,
                block: context,
                code,
                values,
            }),
        }
    }
}
