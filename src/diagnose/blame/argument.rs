//! Compares what the two revisions ask for at one argument.

use std::path::Path;
use std::sync::PoisonError;

use super::Revisions;
use crate::compare::agrees;
use crate::diagnose::wish_for;
use crate::eval::provenance::{Link, LinkKind, Provenance};
use crate::eval::solve::Wish;
use crate::eval::{Evaluated, Gap};
use crate::model::address::ModuleStep;
use crate::model::config::{Argument, Configuration, ModuleCall};
use crate::model::files::Span;
use crate::model::finding::{Blame, Comparison, Edit, Side, View};
use crate::model::{Address, AttrPath, Cause, Set, Value, Version};
use crate::support::paths::portable;

/// Data sources that read data sources are followed this far.
const MOST_READS_IN_A_ROW: usize = 6;
const DEEPEST_VARIABLE_FILE: usize = 2;

/// Without the layout that `fmt` changes.
pub(super) fn unformatted(config: &Configuration, span: &Span) -> String {
    let text = config.source(span);
    if text.starts_with(['"', '<']) || !config.files[span.file].is_code() {
        text.into()
    } else {
        text.split_whitespace().collect()
    }
}

impl Revisions<'_, '_> {
    pub(super) fn of_comparison(&self, address: &Address, comparison: &Comparison, cause: Cause) -> Blame {
        let view =
            |views: &[View]| views.iter().find_map(|view| comparison.view(*view)).unwrap_or(&Value::Null);
        let (path, wish) =
            wish_for(&comparison.path, view(&[View::State]), view(&[View::Plan, View::Configuration]));
        let blame = match self.values(address, &path) {
            // Other elements may change too, and be no reason.
            Some([head, base])
                if matches!(wish, Wish::Gain(_) | Wish::Lose(_))
                    && base.gap().is_none()
                    && !wish.is_granted_by(&base)
                    && head.gap().is_none() =>
            {
                self.of_equal_values(address, [&head, &base], 0)
            }
            _ => self.of_argument(address, &path, 0),
        };
        let blame = Blame::all([blame, self.of_unset(address, &path)]);
        let has_own_reason =
            matches!(cause, Cause::OutsideChange | Cause::DataChange | Cause::UpstreamChange);
        match (blame, self.lock_edits(address)) {
            (Blame::NotThisChange, edits) if !edits.is_empty() && !has_own_reason => match self.values(address, &path) {
                Some([head, _]) if head.is_null() => Blame::ThisChange(edits),
                _ => Blame::Unknown("both revisions ask for the same value, and this change upgrades the provider, which may read it otherwise".into()),
            },
            (blame, _) => blame,
        }
    }

    /// What neither revision sets may come from the `provider` block.
    pub(super) fn of_unset(&self, address: &Address, path: &AttrPath) -> Blame {
        match self.values(address, path) {
            Some([head, base]) if head.is_null() && base.is_null() => self.of_provider(address, path),
            _ => Blame::NotThisChange,
        }
    }

    /// The changed line of the lock file that gives this resource another provider version.
    pub(super) fn lock_edits(&self, address: &Address) -> Vec<Edit> {
        let provider = self.context.workspace.provider(address).unwrap_or(address.implied_provider());
        let [head, base] = [self.head.config, self.earlier.config].map(|config| {
            config
                .locked_providers
                .iter()
                .find(|(source, _)| source.rsplit('/').next() == provider.rsplit('/').next())
                .map(|(_, locked)| locked)
        });
        let upgraded = head.filter(|head| base.is_some_and(|base| base.version != head.version));
        upgraded
            .and_then(|locked| locked.span.as_ref())
            .map(|span| self.changes.edits_at(Side::Head, span))
            .unwrap_or_default()
    }

    fn values(&self, address: &Address, path: &AttrPath) -> Option<[Evaluated; 2]> {
        let workspace = self.context.workspace;
        let (planned, earlier) = (
            workspace.planned(address),
            workspace.change(address).and_then(|change| change.previous_address.as_ref()),
        );
        // A `moved` block may be older than this change.
        let base = self
            .earlier
            .argument(address, path, planned)
            .or_else(|| self.earlier.argument(earlier?, path, planned));
        Some([self.head.argument(address, path, planned)?, base?])
    }

    pub(super) fn of_argument(&self, address: &Address, path: &AttrPath, depth: usize) -> Blame {
        let Some([head, base]) = self.values(address, path) else { return self.of_new_block(address, path) };
        let planned = self
            .context
            .workspace
            .planned(address)
            .get(path)
            .filter(|planned| address.is_managed() && !planned.is_empty());
        let is_as_planned = head.known().zip(planned).is_none_or(|(known, planned)| {
            agrees(&known, planned) || crate::compare::spelling(&known, planned).is_some()
        });
        match self.of_values(address, [&head, &base], None, depth) {
            Blame::NotThisChange
                if !is_as_planned
                    && !path.is_empty()
                    && self.head.provenance(&head).reads().next().is_none() =>
            {
                Blame::Unknown(format!(
                    "the folder does not give `{path}` the value that the plan has, so it may not be the one that was planned"
                ))
            }
            blame => blame,
        }
    }

    /// `key` is an instance key that one of them has lost or gained.
    pub(super) fn of_values(
        &self,
        address: &Address,
        [head, base]: [&Evaluated; 2],
        key: Option<&str>,
        depth: usize,
    ) -> Blame {
        let doubt =
            [head, base].into_iter().find_map(|value| value.gap().filter(|why| why.gap != Gap::Unknown));
        let (now, then) = (head.partial(), base.partial());
        let is_same = agrees(&now, &then)
            && agrees(&then, &now)
            && crate::compare::compatible(&then, &now)
            && now.is_null() == then.is_null();
        if is_same && head.gap().is_none() && base.gap().is_none() {
            return self.of_equal_values(address, [head, base], depth);
        }
        let edits = self.parting_lines([&self.head.provenance(head), &self.earlier.provenance(base)], key);
        match doubt {
            Some(why) if is_same || edits.is_empty() => Blame::all([
                self.of_calls(address.module()),
                Blame::Unknown(format!("the value cannot be worked out in both revisions: {}", why.reason)),
            ]),
            None if edits.is_empty() && is_same => self.of_equal_values(address, [head, base], depth),
            None if edits.is_empty() => self.of_declarations(address, &self.head.provenance(head)),
            _ => Blame::ThisChange(edits),
        }
    }

    /// Equal values prove nothing where both were worked out from something that only the head shows.
    fn of_equal_values(&self, address: &Address, [head, base]: [&Evaluated; 2], depth: usize) -> Blame {
        let (now, then) = (self.head.provenance(head), self.earlier.provenance(base));
        let sources = now.links.iter().filter_map(|link| {
            if let LinkKind::Read(read) = &link.kind { Some(&read.address) } else { None }
        });
        let sources: Set<&Address> =
            sources.filter(|source| !source.is_managed() && depth < MOST_READS_IN_A_ROW).collect();
        let mut sources: Vec<_> = sources.into_iter().collect();
        sources.sort();
        let mut blames: Vec<Blame> = sources
            .into_iter()
            .flat_map(|source| {
                let whole = AttrPath::default();
                [self.of_argument(source, &whole, depth + 1), self.of_provider(source, &whole)]
            })
            .collect();
        blames.push(self.of_calls(address.module()));
        let unversioned = self.base.unversioned.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let files: Set<_> =
            then.links.iter().filter_map(|link| link.span.as_ref()).map(|span| span.file).collect();
        for file in files
            .into_iter()
            .map(|file| &self.earlier.config.files[file])
            .filter(|file| unversioned.contains(&file.path))
        {
            let modules = self.head.config.modules();
            blames.extend(match file.is_installed {
                true => modules
                    .iter()
                    .filter(|(_, module)| file.path.parent() == Some(&module.folder))
                    .map(|(calls, _)| self.of_calls(calls))
                    .collect(),
                false => vec![Blame::Unknown(format!(
                    "the value passes through {}, of which git has no earlier copy",
                    portable(&file.path)
                ))],
            });
        }
        if now.links.iter().any(|link| matches!(link.kind, LinkKind::Given(crate::eval::FROM_PLAN))) {
            let changed = self.changed_variable_file(self.head.config.given_folder(), 0);
            blames.extend(changed.map(|file| Blame::Unknown(format!("a variable's value is only in the plan, and this change edits {file}: give that with --var-file if the plan used it"))));
        }
        blames.extend(
            (now.is_cut || then.is_cut)
                .then(|| Blame::Unknown("the value is made from more than tfsleuth follows".into())),
        );
        Blame::all(blames)
    }

    /// A variable file near the root module that was not read, and that differs between the revisions.
    fn changed_variable_file(&self, folder: &Path, depth: usize) -> Option<String> {
        let trees = [self.head.config.tree()?, self.earlier.config.tree()?];
        let paths = trees
            .iter()
            .flat_map(|tree| tree.files_in(folder).unwrap_or_default())
            .filter(|name| name.contains(".tfvars"));
        let mut paths = paths.map(|name| crate::support::paths::normalise(&folder.join(name)));
        let is_unread = |path: &Path| self.head.config.variable_files().all(|file| file.path != path);
        let changed = paths.find(|path| {
            is_unread(path) && trees[0].read(path, u64::MAX).ok() != trees[1].read(path, u64::MAX).ok()
        });
        let mut below = trees[0]
            .folders_in(folder)
            .unwrap_or_default()
            .into_iter()
            .filter(|name| depth < DEEPEST_VARIABLE_FILE && !name.starts_with('.'));
        changed
            .map(|path| portable(&path))
            .or_else(|| below.find_map(|name| self.changed_variable_file(&folder.join(name), depth + 1)))
    }

    /// The base is read with the modules that are installed now, so only their calls can show a change.
    pub(super) fn of_calls(&self, module: &[ModuleStep]) -> Blame {
        let of_call =
            |length: usize| {
                let [head, base] =
                    [self.head.config, self.earlier.config].map(|config| config.call(&module[..length]));
                let (head, base) = head
                    .zip(base)
                    .filter(|(head, base)| !head.source.starts_with('.') || !base.source.starts_with('.'))?;
                let texts = |call: &ModuleCall| {
                    call.choice
                        .iter()
                        .map(|argument| argument.value.text().map(str::to_owned))
                        .collect::<Vec<_>>()
                };
                if texts(head) != texts(base) {
                    let changed = head
                        .choice
                        .iter()
                        .filter(|argument| !texts(base).contains(&argument.value.text().map(str::to_owned)));
                    return Some(self.guilty(
                        changed.filter_map(Argument::span).map(|span| (Side::Head, span)).chain(
                            base.choice.iter().filter_map(Argument::span).map(|span| (Side::Base, span)),
                        ),
                    ));
                }
                let is_pinned = head.source.contains("ref=")
                    || head
                        .choice
                        .iter()
                        .filter_map(|it| it.value.text())
                        .any(|text| Version::pinned_by(text).is_some());
                (!is_pinned).then(|| {
                    Blame::Unknown(format!(
                        "module.{} has no fixed version, so git does not show which one the base had",
                        module[length - 1].name
                    ))
                })
            };
        Blame::all((1..=module.len()).filter_map(of_call))
    }

    /// The changed lines of the first side that has any.
    pub(super) fn guilty(&self, spans: impl IntoIterator<Item = (Side, Span)>) -> Blame {
        let found: Vec<(Side, Vec<Edit>)> = spans
            .into_iter()
            .map(|(side, span)| (side, self.changes.edits_at(side, &span)))
            .filter(|(_, edits)| !edits.is_empty())
            .collect();
        match found.first().map(|(side, _)| *side) {
            Some(first) => Blame::all(
                found
                    .into_iter()
                    .filter(|(side, _)| *side == first)
                    .map(|(_, edits)| Blame::ThisChange(edits)),
            ),
            None => Blame::Unknown(
                "the two revisions differ, and no changed line was found that accounts for it".into(),
            ),
        }
    }

    /// The changed lines at which the two ways part. What is written in both, only elsewhere, is no edit.
    fn parting_lines(&self, [now, then]: [&Provenance; 2], key: Option<&str>) -> Vec<Edit> {
        let own = |side: Side, ours: &'_ Provenance, theirs: &Provenance, wanted: &dyn Fn(&Link) -> bool| {
            let other = self.changes.config(if side == Side::Head { Side::Base } else { Side::Head });
            let known: Set<(bool, String)> = theirs
                .links
                .iter()
                .filter_map(|link| Some((link.way.chooses, unformatted(other, link.span.as_ref()?))))
                .collect();
            let links = ours.links.iter().filter(|link| {
                wanted(link) && !matches!(link.kind, LinkKind::Absent { .. } | LinkKind::Read(_))
            });
            let is_new = |link: &&Link| {
                link.span.as_ref().is_some_and(|span| {
                    !known.contains(&(link.way.chooses, unformatted(self.changes.config(side), span)))
                })
            };
            let spans: Vec<&Span> = links.filter(is_new).filter_map(|link| link.span.as_ref()).collect();
            let smallest =
                spans.iter().filter(|span| !spans.iter().any(|inner| inner != *span && span.contains(inner)));
            smallest.flat_map(|span| self.changes.edits_at(side, span)).collect::<Vec<Edit>>()
        };
        let is_constant =
            |link: &Link| matches!(link.kind, LinkKind::Constant | LinkKind::Collection { is_empty: true });
        let is_key = |link: &Link| {
            link.span
                .as_ref()
                .is_some_and(|span| Some(self.earlier.config.source(span).trim_matches(['"', '\''])) == key)
        };
        let tiers: [&dyn Fn() -> Vec<Edit>; 7] = [
            &|| own(Side::Base, then, now, &is_key),
            &|| own(Side::Head, now, then, &|link| is_constant(link) && !link.way.chooses),
            &|| own(Side::Head, now, then, &is_constant),
            &|| own(Side::Base, then, now, &|link| is_constant(link) && !link.way.chooses),
            &|| own(Side::Head, now, then, &|link| !matches!(link.kind, LinkKind::Named { .. })),
            &|| own(Side::Base, then, now, &|_| true),
            // Two entries that trade their values have no new text.
            &|| {
                now.constants()
                    .flat_map(|span| self.changes.edits_at(Side::Head, span))
                    .filter(|_| {
                        now.constants()
                            .map(|span| self.head.config.source(span))
                            .ne(then.constants().map(|span| self.earlier.config.source(span)))
                    })
                    .collect()
            },
        ];
        tiers.iter().map(|tier| tier()).find(|edits| !edits.is_empty()).map(Edit::joined).unwrap_or_default()
    }

    /// The base does not declare it, or its module cannot be read.
    fn of_new_block(&self, address: &Address, path: &AttrPath) -> Blame {
        let Some(value) = self.head.argument(address, path, self.context.workspace.planned(address)) else {
            return Blame::all([
                self.of_calls(address.module()),
                Blame::Unknown(format!(
                    "the folder does not declare {address}, or its module is not installed"
                )),
            ]);
        };
        if self.earlier.config.lacks_a_file() {
            return Blame::Unknown("a file of the base does not parse".into());
        }
        let written = self
            .head
            .provenance(&value)
            .constants()
            .filter(|_| !path.is_empty())
            .map(|span| (Side::Head, span.clone()))
            .collect::<Vec<_>>();
        match self.guilty(written) {
            Blame::Unknown(_) => self.guilty(self.new_header(address).map(|span| (Side::Head, span))),
            found => found,
        }
    }
}
