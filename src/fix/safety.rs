//! Whether an edit may be made without `--unsafe`. Only a finding's proof can say that it may.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use super::Goal;
use super::text::Edit;
use crate::input::config::callers::other_callers;
use crate::model::config::Configuration;
use crate::model::finding::View;
use crate::model::{AttrPath, Cause, Confidence, Finding, Map, Proof, RemedyKind, Value};
use crate::support::english::listed;
use crate::support::paths::{absolute, from_here};

const NO_IMPORT_SHOWN: &str = "no input shows the import, so the argument may be newly added";

/// Why carrying out this kind of remedy for this finding is a matter of judgement.
pub fn doubt_of(finding: &Finding, kind: &RemedyKind, goal: Goal) -> Option<&'static str> {
    Some(match (kind, finding.cause, finding.proof()) {
        (RemedyKind::Adopt { changes_identity: true, .. }, ..) => {
            "this value identifies the object, so the import id may name the wrong one"
        }
        (RemedyKind::Adopt { .. } | RemedyKind::Repair { .. }, ..) => return None,
        (RemedyKind::SetArguments(_), Cause::OutsideChange, _)
            if goal == Goal::AdoptDrift && finding.confidence > Confidence::Possible =>
        {
            return None;
        }
        (RemedyKind::Forget, ..)
        | (
            RemedyKind::IgnoreChanges(_),
            Cause::ImportGap | Cause::LostByProvider,
            Some(Proof::Import | Proof::ApiReply),
        )
        | (RemedyKind::SetArguments(_), Cause::EquivalentValue, Some(Proof::SameValue))
        | (RemedyKind::SetArguments(_), Cause::OmittedInConfig, Some(Proof::Import))
        | (RemedyKind::Move, _, Some(Proof::SameObject)) => return None,
        (RemedyKind::HandOver(transfer) | RemedyKind::TakeOver(transfer), ..) => return transfer.doubt(),
        (RemedyKind::Move, ..) => "no name or id shows that both addresses are one object",
        (RemedyKind::ShiftIndex, ..) => "it changes the address of every instance",
        (RemedyKind::DropDependsOn(_), ..) => "the order that `depends_on` gave may be needed",
        (_, Cause::EquivalentValue, _) => {
            "nothing shows that the API respells it, so the new spelling may be wanted"
        }
        (_, Cause::OmittedInConfig, _) => "no input shows an import, so it may have been left out on purpose",
        (_, Cause::ImportGap, _) => NO_IMPORT_SHOWN,
        _ if finding.confidence == Confidence::Possible => "the inputs do not settle the cause",
        (RemedyKind::IgnoreChanges(_), ..) => "it may hide a change that is wanted",
        _ => "the value in the configuration may be the one that is wanted",
    })
}

/// The same for the paths that adopting ignores. Writing a real value hides nothing, and ignoring one does.
pub fn doubt_of_ignoring(finding: &Finding, ignored: &[AttrPath]) -> Option<&'static str> {
    if !matches!(finding.proof(), Some(Proof::Import | Proof::ApiReply)) {
        return Some(NO_IMPORT_SHOWN);
    }
    // An import may guess `skip_final_snapshot = true`, and ignoring the configuration's `false` keeps that in force.
    let mut values = finding.comparisons.iter().filter(|it| ignored.contains(&it.path));
    values.any(|it| it.view(View::State) == Some(&Value::Bool(true))).then_some(
        "the state has only the import's guess for a setting, and ignoring it keeps that guess in force",
    )
}

/// The folders outside the root module's that edits have touched, each with its doubt.
#[derive(Default)]
pub struct SharedFolders(RefCell<Map<PathBuf, String>>);

impl SharedFolders {
    /// A value that is set outside the root's folder reaches every other root that reads it, and no input shows those.
    pub fn doubt(&self, config: &Configuration, edits: &[Edit]) -> Option<String> {
        let root = absolute(config.folder.as_deref()?);
        let folders = edits.iter().filter_map(|edit| edit.path(config).and_then(Path::parent).map(absolute));
        let folder = folders.into_iter().find(|folder| !folder.starts_with(&root))?;
        let mut known = self.0.borrow_mut();
        let doubt = known.entry(folder).or_insert_with_key(|folder| {
            let callers = other_callers(folder, &root);
            let others = match &callers[..] {
                [] => "any other root module that uses it".into(),
                callers => listed(callers.iter().map(|caller| from_here(caller))),
            };
            format!(
                "`{}` is outside the root module's folder, so this also changes {others}",
                from_here(folder)
            )
        });
        Some(doubt.clone())
    }
}
