//! What a base settles: the cause, and the advice that fits the edit.

use super::Revisions;
use crate::diagnose::remedies::ignore_changes;
use crate::model::finding::{Blame, Comparison, Edit, Side, View};
use crate::model::{AttrPath, Cause, Confidence, Evidence, Finding, Remedy, RemedyKind, Value};
use crate::support::english::{agree, listed};

impl Revisions<'_, '_> {
    /// `blames` has one entry for each of the finding's comparisons.
    pub(super) fn settle(&self, mut finding: Finding, blames: Vec<Blame>) -> Vec<Finding> {
        let Some(address) = finding.address.clone() else { return vec![finding] };
        let is_gap =
            matches!(finding.cause, Cause::ImportGap | Cause::MissingInState | Cause::LostByProvider);
        // A quirk that is only possible gives way to an edit that the base shows.
        let is_guess = finding.confidence == Confidence::Possible
            && matches!(finding.cause, Cause::WrongArgument | Cause::ObjectStopped | Cause::EquivalentValue);
        if !is_gap && !is_guess && !matches!(finding.cause, Cause::OmittedInConfig | Cause::ProviderUpgrade) {
            finding.blame = Some(Blame::all(blames));
            return vec![finding];
        }
        let lock = self.lock_edits(&address);
        let cause_of = |comparison: &Comparison, blame: &Blame| match blame {
            Blame::ThisChange(edits) if *edits == lock => Cause::ProviderUpgrade,
            Blame::ThisChange(_) => Cause::ConfigChange,
            Blame::NotThisChange
                if finding.cause == Cause::MissingInState
                    && self.context.is_unreadable(
                        &address,
                        &comparison.path,
                        comparison.view(View::State).unwrap_or(&Value::Null),
                    ) =>
            {
                Cause::ImportGap
            }
            _ => finding.cause,
        };
        let mut judged: Vec<(Cause, &Comparison, Blame)> = finding
            .comparisons
            .iter()
            .zip(blames)
            .map(|(it, blame)| (cause_of(it, &blame), it, blame))
            .collect();
        judged.sort_by_key(|(cause, ..)| *cause);
        let is_from_provider =
            |path: &AttrPath| matches!(self.of_unset(&address, path), Blame::ThisChange(_));
        let part = |group: &[(Cause, &Comparison, Blame)]| {
            let (cause, comparisons) = (
                group[0].0,
                group.iter().map(|(_, comparison, _)| (*comparison).clone()).collect::<Vec<_>>(),
            );
            let paths = if group.len() == judged.len() {
                finding.paths.clone()
            } else {
                comparisons.iter().map(|it| it.path.clone()).collect()
            };
            let blame = Some(Blame::all(group.iter().map(|(.., blame)| blame.clone())));
            let mut part = Finding { cause, comparisons, paths, blame, ..finding.clone() };
            let (names, it) = (listed(&part.paths), agree(part.paths.len(), "it", "them"));
            match cause {
                _ if cause == finding.cause => {
                    let own = |remedy: &Remedy| {
                        if let RemedyKind::IgnoreChanges(_) = remedy.kind {
                            ignore_changes(self.context, &address, &part.paths)
                        } else {
                            remedy.clone()
                        }
                    };
                    part.remedies = if group.len() == judged.len() {
                        part.remedies
                    } else {
                        part.remedies.iter().map(own).collect()
                    };
                    return part;
                }
                Cause::ImportGap => {
                    part.why = format!(
                        "{names} was there before this change, and no import reads {it}, so the object was most likely imported"
                    );
                    part.remedies = vec![ignore_changes(self.context, &address, &part.paths)];
                }
                Cause::ProviderUpgrade => {
                    part.why =
                        format!("this change upgrades the provider, which now gives {names} another default")
                }
                _ if part.paths.iter().all(is_from_provider) => {
                    part.why =
                        format!("the resource takes {names} from its provider, which now has another value")
                }
                _ if is_guess => part.why = format!("the configuration asks for another value of {names}"),
                _ => {
                    part.why = format!(
                        "the configuration {} {names}",
                        if is_gap { "now sets" } else { "no longer sets" }
                    )
                }
            }
            Finding { confidence: Confidence::Likely, proof: None, evidence: Vec::new(), ..part }
        };
        judged.chunk_by(|one, other| one.0 == other.0).map(part).collect()
    }

    pub(super) fn advise(&self, finding: &mut Finding) {
        match finding.blame.clone() {
            Some(Blame::ThisChange(edits)) if !finding.follows() => self.advise_on_edit(finding, &edits),
            Some(Blame::NotThisChange) if finding.cause == Cause::ConfigChange => {
                let commit = self
                    .last_commit(finding)
                    .map(|commit| format!(", last changed in commit {commit}"))
                    .unwrap_or_default();
                let text = format!(
                    "the base asks for the same value{commit}: that was never applied, or the object is not as the configuration says"
                );
                finding.evidence.push(Evidence::new(self.head.config.input.whole(), text));
            }
            _ => {}
        }
    }

    fn advise_on_edit(&self, finding: &mut Finding, edits: &[Edit]) {
        // A deletion is shown where the lines were.
        if let Some(mut span) = edits
            .iter()
            .find_map(|edit| edit.added.clone().filter(|_| edit.side == Side::Head))
            .or(edits[0].added.clone())
        {
            let text = self.head.config.source(&span);
            let label = if text.is_empty() { "this change deletes lines here" } else { "changed here" };
            span.range.start += text.len() - text.trim_start().len();
            span.range.start = span.range.start.min(self.head.config.files[span.file].text.trim_end().len());
            (finding.span, finding.label) = (Some(span), Some(label.into()));
        }
        let is_undoing = |remedy: &Remedy| {
            matches!(remedy.kind, RemedyKind::IgnoreChanges(_) | RemedyKind::SetArguments(_))
        };
        match finding.cause {
            Cause::ConfigChange => {
                finding.confidence = Confidence::Certain;
                let keep = match self.shifts_a_list(&edits[0]) {
                    true => {
                        "to keep the object, append the new element to the list, so that no other changes its index"
                    }
                    false => "to keep the object, undo this edit",
                };
                let go_ahead = finding.destroys().then(|| {
                    Remedy::new(
                        RemedyKind::Advice,
                        "if the replacement is meant, save what the object holds first",
                    )
                });
                finding.remedies =
                    [Remedy::new(RemedyKind::EditConfig, keep)].into_iter().chain(go_ahead).collect();
            }
            Cause::ProviderUpgrade => {}
            // The advice stands, but an edit of this change is its author's to undo.
            _ => finding
                .remedies
                .iter_mut()
                .filter(|remedy| is_undoing(remedy))
                .for_each(|remedy| remedy.kind = RemedyKind::EditConfig),
        }
    }

    /// Whether an edit puts an element into a list before its end.
    fn shifts_a_list(&self, edit: &Edit) -> bool {
        let [removed, added] = [(self.earlier.config, &edit.removed), (self.head.config, &edit.added)]
            .map(|(config, span)| span.as_ref().map_or("", |span| config.source(span)));
        let elements = |text: &str| {
            text.split(['[', ']', ','])
                .skip(1)
                .map(|element| element.trim().to_owned())
                .filter(|element| !element.is_empty())
                .collect::<Vec<_>>()
        };
        let (old, new) = (elements(removed), elements(added));
        let is_own_line =
            removed.is_empty() && (added.trim_end().ends_with(',') || added.trim_start().starts_with("- "));
        is_own_line
            || (!old.is_empty()
                && new.len() > old.len()
                && old.iter().all(|element| new.contains(element))
                && !new.starts_with(&old))
    }

    fn last_commit(&self, finding: &Finding) -> Option<String> {
        let value = self.earlier.argument(
            finding.address.as_ref()?,
            &finding.comparisons.first()?.path,
            &Value::Null,
        )?;
        let span = self.earlier.provenance(&value).constants().next()?.clone();
        let file = &self.earlier.config.files[span.file];
        self.base.history.as_ref()?.last_commit(&file.path, file.line_at(span.range.start).0)
    }
}
