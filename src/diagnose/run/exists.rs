//! `already-exists`: a create that failed because its name is taken. Importing is right only where
//! no other address, and no deletion under way, has the object.

use super::errors::{RunError, mentions};
use super::subject::id_of;
use crate::diagnose::Context;
use crate::join::Workspace;
use crate::model::tool::Feature;
use crate::model::transcript::{CommandKind, Operation, Progress};
use crate::model::{Action, Address, AttrPath, Cause, Evidence, Finding, Remedy, RemedyKind};

const EXISTS: &[&str] = &[
    "already exist",
    "alreadyexist",
    "already_exist",
    "already-exist",
    "exists already",
    "there is already a",
    "existsexception",
    "exists with the name",
    "exists with the same name",
    "alreadyowned",
    "already taken",
    "alreadytaken",
    "already been taken",
    ".duplicate",
    "duplicate entry",
    "duplicate key",
    "needs to be imported",
];
/// These can also be said of a port, a disk or a lock.
const OF_A_NAME: &[&str] =
    &["already in use", "already used", "still in use", "must be unique", "not unique", "duplicate"];
const BEING_DELETED: &[&str] = &[
    "scheduled for deletion",
    "marked for deletion",
    "pending deletion",
    "being deleted",
    "soft-deleted",
    "soft deleted",
    "deleted state",
    "deletedrecently",
];

/// Whether the error is that of a create, and says that the name is taken.
pub fn is_taken(error: &RunError) -> bool {
    let text = error.text.to_lowercase();
    let is_create = match error.subject.operation {
        Some(operation) => operation == Operation::Create,
        None => {
            matches!(error.diagnostic.during, None | Some(CommandKind::Apply))
                && error.subject.address.as_ref().map_or(text.contains("creat"), Address::is_managed)
                && !mentions(&text, &["updating", "deleting", "modifying"])
        }
    };
    // `Duplicate resource "TYPE" configuration` and its kin are about the configuration itself.
    let of_a_name = text.contains("name")
        && !text.starts_with("duplicate ")
        && (mentions(&text, OF_A_NAME) || mentions(&text, BEING_DELETED));
    is_create && (mentions(&text, EXISTS) || of_a_name)
}

/// Who has the name.
enum Holder<'w> {
    /// An object that is being deleted, or is kept for recovery.
    Deleted,
    /// The object that this one replaces.
    Predecessor,
    /// An object that this run destroys under another address.
    Renamed(&'w Address),
    /// An object that another address manages.
    Managed(&'w Address),
    Outside,
}

pub fn explain(context: &Context, error: &RunError) -> Finding {
    let workspace = context.workspace;
    let id = import_id(context, error);
    let edit = |advice: String| Remedy::new(RemedyKind::EditConfig, advice);
    let (why, remedy) = match holder(workspace, error, id.as_deref()) {
        Holder::Outside => return outside(context, error, id),
        Holder::Deleted => (
            "the name is still held by an object that is being deleted, or is kept for recovery".to_owned(),
            Remedy::new(
                RemedyKind::Advice,
                "wait until the deletion is through, or purge the old object, and apply again; or choose another \
                 name. To have the old object back, restore it first and then import it",
            ),
        ),
        Holder::Predecessor => (
            "with create_before_destroy, the object that it replaces still has the name".to_owned(),
            edit(
                "give the new object another name, or turn create_before_destroy off, here and in what depends \
                 on it. Do not import: the old object is in the state already"
                    .into(),
            ),
        ),
        Holder::Renamed(other) => (
            format!("the name was held by {other}, which this run destroys without waiting for it"),
            edit(format!(
                "if {other} still exists, keep it with a `moved` block to this address; if it is gone, apply again"
            )),
        ),
        Holder::Managed(other) => (
            format!("{other} already manages an object of that name"),
            edit("remove one of the two, or give them different names. Do not import: one object would have two owners".into()),
        ),
    };
    error.subject.advise(context, error.finding(Cause::AlreadyExists, why), &error.text, remedy)
}

fn holder<'w>(workspace: &'w Workspace, error: &RunError, id: Option<&str>) -> Holder<'w> {
    if mentions(&error.text.to_lowercase(), BEING_DELETED) {
        return Holder::Deleted;
    }
    let Some(address) = &error.subject.address else { return Holder::Outside };
    let is_deleted = |address| {
        workspace.events(address).any(|event| event.operation == Operation::Delete)
            || workspace.change(address).is_some_and(|change| change.action == Action::Delete)
    };
    if workspace.change(address).is_some_and(|it| it.action == Action::Replace && it.create_before_destroy) {
        return Holder::Predecessor;
    }
    if is_deleted(address) {
        return Holder::Deleted;
    }
    let is_twin = |other: &&Address| {
        let is_same_type =
            other.is_managed() && other.type_name() == address.type_name() && *other != address;
        let is_quoted = |other: &str| {
            other.len() >= 6 && error.text.split([' ', '"', '\'', '(', ')', ',']).any(|word| word == other)
        };
        is_same_type && id_of(workspace, other).is_some_and(|other| Some(other) == id || is_quoted(other))
    };
    match workspace.addresses().filter(is_twin).min() {
        Some(other) if is_deleted(other) => Holder::Renamed(other),
        Some(other) => Holder::Managed(other),
        None => Holder::Outside,
    }
}

fn outside(context: &Context, error: &RunError, id: Option<String>) -> Finding {
    let workspace = context.workspace;
    let mut finding =
        error.finding(Cause::AlreadyExists, "an object of that name exists, and is not in this state");
    if let Some(known) =
        error.subject.known_failure(context, &error.text, |it| it.cause == Cause::AlreadyExists)
    {
        let remedy = error.subject.apply(workspace, known, &mut finding);
        finding.remedies.push(remedy);
    }
    finding.remedies.push(import(workspace, error.subject.address.as_ref(), id));
    let rename = "if the object is not this configuration's to manage, choose another name";
    finding.remedies.push(Remedy::new(RemedyKind::EditConfig, rename));
    if let Some(evidence) = empty_start(workspace) {
        let has_backend = workspace.sources.as_ref().is_none_or(|config| config.root.backend.is_some());
        let cure = match has_backend {
            true => "check the backend's settings, the workspace and the folder",
            false => {
                "the configuration has no backend, so the state stays on the machine that applied; add one"
            }
        };
        let advice = format!(
            "if this configuration was applied before, its state is lost or elsewhere, and finding it is better \
             than importing: {cure}"
        );
        // With a lost state every create fails, and on a first apply most succeed.
        let mut events = workspace.transcripts().flat_map(|transcript| &transcript.events);
        let made_some =
            events.any(|it| it.operation == Operation::Create && it.progress == Progress::Finished);
        let position = if made_some { finding.remedies.len() } else { 0 };
        finding.remedies.insert(position, Remedy::new(RemedyKind::Advice, advice));
        finding.evidence.push(evidence);
    }
    finding
}

/// A whole plan that refreshes nothing and only creates.
fn empty_start(workspace: &Workspace) -> Option<Evidence> {
    let plan = workspace.plan.as_ref().filter(|plan| plan.excerpt.is_none() && plan.drift.is_empty())?;
    let mut managed = plan.changes.iter().filter(|change| change.address.is_managed());
    let mut events = workspace.transcripts().flat_map(|transcript| &transcript.events);
    let is_empty = managed.all(|change| change.action == Action::Create)
        && !events.any(|event| event.operation == Operation::Refresh && event.address.is_managed())
        && workspace.states.iter().all(|state| state.objects.is_empty());
    let text = "the plan refreshes nothing and only creates, as it does from an empty state";
    is_empty.then(|| Evidence::new(plan.input.whole(), text))
}

fn import(workspace: &Workspace, address: Option<&Address>, id: Option<String>) -> Remedy {
    let hides =
        "once imported, it is destroyed with the resource, so make sure that no other state manages it";
    let to = address.map_or_else(|| "ADDRESS".to_owned(), Address::to_string);
    let where_from =
        if id.is_some() { "" } else { ". The resource's documentation gives the form of the id" };
    let id = id.unwrap_or_else(|| "ID".into());
    let (kind, how) = match workspace.tool().lacks(Feature::ImportBlocks) {
        true => (RemedyKind::Command(vec!["import".into(), to, id]), ""),
        false => (RemedyKind::Import { to, id }, " with the command or with the block"),
    };
    Remedy::new(kind, format!("to manage the object here, import it{how}{where_from}")).hiding(hides)
}

/// From the pack's recipe for the type: out of the arguments, or out of the error.
fn import_id(context: &Context, error: &RunError) -> Option<String> {
    let (workspace, address) = (context.workspace, error.subject.address.as_ref()?);
    let secrets = workspace.change(address).map(|change| change.after.sensitive_paths()).unwrap_or_default();
    let value_of = |path: &AttrPath| {
        let configured = context.evaluators.argument(address, path);
        if secrets.iter().any(|it| it.overlaps(path)) || configured.as_ref().is_some_and(|it| it.is_secret())
        {
            return None;
        }
        let planned = workspace.planned(address).at(path).scalar_text().map(str::to_owned);
        // The run may have had other variables than the inputs show, so the error must bear the value out.
        let borne_out =
            || configured?.known()?.scalar_text().filter(|it| error.text.contains(it)).map(Into::into);
        planned.or_else(borne_out).filter(|text| !text.is_empty())
    };
    let packs = context.knowledge.packs_for_type(address.type_name(), workspace.provider(address));
    let mut recipes =
        packs.iter().flat_map(|pack| &pack.import_ids).filter(|it| it.is_about(address.type_name()));
    recipes.find_map(|recipe| recipe.fill(value_of).or_else(|| recipe.find_in(&error.text)))
}
