//! Changes that leave every argument as it was, and still decide what it is compared with.

use super::Revisions;
use super::argument::unformatted;
use crate::model::config::{Block, Configuration};
use crate::model::finding::{Blame, Side};
use crate::model::{Address, AttrPath, Finding};

impl Revisions<'_, '_> {
    /// What to add to the blame that the finding's values give it.
    pub(super) fn of_unmasking(&self, finding: &Finding) -> Blame {
        let Some(address) = &finding.address else { return Blame::NotThisChange };
        let compared = finding.comparisons.iter().map(|comparison| &comparison.path);
        let paths = compared.chain(finding.paths.iter().filter(|_| finding.comparisons.is_empty()));
        let unignored = paths.map(|path| self.of_lost_ignore(address, path));
        Blame::all(unignored.chain([self.of_import(address)]))
    }

    /// The base's `ignore_changes` kept this difference out of the plan.
    fn of_lost_ignore(&self, address: &Address, path: &AttrPath) -> Blame {
        let moved_from = self.context.workspace.change(address).and_then(|it| it.previous_address.as_ref());
        let head = self.head.config.resource(address).filter(|resource| !resource.ignores_part_of(path));
        let base = [Some(address), moved_from].into_iter().find_map(|at| self.earlier.config.resource(at?));
        let Some((head, base)) = head.zip(base.filter(|resource| resource.ignores_part_of(path))) else {
            return Blame::NotThisChange;
        };
        let [now, then] = [head, base].map(|resource| resource.lifecycle_argument("ignore_changes"));
        let entries = then.into_iter().flat_map(|list| list.value.parts());
        let lost = entries.filter(|entry| entry.listed_paths().iter().any(|ignored| ignored.overlaps(path)));
        let lists = [(Side::Base, then), (Side::Head, now)].into_iter();
        let lists = lists.filter_map(|(side, list)| Some((side, list?.span()?)));
        match self.guilty(lost.filter_map(|entry| Some((Side::Base, entry.span.clone()?)))) {
            Blame::Unknown(_) => self.guilty(lists),
            found => found,
        }
    }

    /// It holds for every finding.
    pub(super) fn of_backend(&self) -> Blame {
        let words = |config: &Configuration| {
            let Block { name, span, .. } = config.root.backend.as_ref()?;
            Some((name.clone(), unformatted(config, span.as_ref()?)))
        };
        match words(self.head.config) == words(self.earlier.config) {
            true => Blame::NotThisChange,
            false => {
                Blame::Unknown("this change edits the backend, so the base may have had another state".into())
            }
        }
    }

    fn of_import(&self, address: &Address) -> Blame {
        let is_imported = self.context.workspace.change(address).is_some_and(|it| it.importing.is_some());
        let id = |evaluator: &crate::eval::Evaluator| evaluator.import_id(address).map(|id| id.partial());
        match is_imported && id(self.head) != id(self.earlier) {
            true => Blame::Unknown(
                "this change adds or edits the import, so the base did not have this object".into(),
            ),
            false => Blame::NotThisChange,
        }
    }
}
