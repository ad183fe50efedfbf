//! Problems counted by severity, cause and workspace. Each row is also a filter.

use std::cmp::Reverse;

use askama::Template;
use askama::filters::HtmlSafe;

use super::inline::{meaning, standing_name};
use super::problem::Problem;
use crate::model::drift::Coverage;
use crate::model::{Cause, Map, Set, Severity};
use crate::report::{Masked, Report, WorkspaceSummary};

/// The rest of a table starts folded, so that a keyboard can get past hundreds of workspaces.
const MOST_UNFOLDED: usize = 10;
/// Workspaces with drift stay unfolded up to this many.
const MOST_DRIFTED: usize = 30;
/// A shorter prefix is easier read in each name than looked up.
const SHORTEST_PREFIX: usize = 8;

pub struct Overview<'r> {
    /// The colour of the verdict.
    pub tone: Tone,
    /// Empty without `--base`.
    pub changes: Table<'r>,
    /// Empty but for `compare`.
    pub effects: Table<'r>,
    /// Empty but for `check`.
    pub rulings: Table<'r>,
    /// Empty without a baseline.
    pub novelties: Table<'r>,
    /// Empty but for a report of `drift` that has other problems too.
    pub kinds: Table<'r>,
    severities: Table<'r>,
    pub causes: Table<'r>,
    /// Empty where the report has one workspace, with no name.
    pub workspaces: Table<'r>,
}

#[derive(Template)]
#[template(path = "overview.html")]
pub struct Table<'r> {
    /// The name of its filter.
    pub filter: &'static str,
    /// The worst first.
    pub rows: Vec<Row<'r>>,
    /// What is left off the name of each.
    prefix: &'r str,
}

impl HtmlSafe for Table<'_> {}

#[derive(Default)]
pub struct Row<'r> {
    pub name: &'r str,
    /// What the name means.
    hint: &'r str,
    /// Why a count of 0 would not mean that a workspace is sound.
    pub gap: Option<&'static str>,
    has_drift: bool,
    broken: bool,
    tone: Tone,
    pub problems: usize,
    destroyed: usize,
    /// The number of its first problem.
    first: usize,
}

/// How bad something is.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tone {
    #[default]
    Clean,
    /// Nothing was found, but not all was seen.
    Plain,
    Note,
    Warning,
    Error,
}

impl<'r> Overview<'r> {
    pub fn new(report: &'r Report, problems: &[Problem<'r>], prefix: &'r str) -> Self {
        let severities = Table::new("severity", [], problems, |problem| [Row::named(problem.severity())]);
        let causes = Table::new("cause", [], problems, |problem| {
            let row = |cause: Cause| Row { hint: meaning(cause), ..Row::named(cause.id()) };
            problem.causes().into_iter().map(row)
        });
        let rulings = Table::new("ruling", [], problems, |problem| {
            problem.entry.standing().map(|standing| Row::named(standing_name(standing)))
        });
        let novelties = Table::new("status", [], problems, |problem| problem.novelty().map(Row::named));
        let worded = |(name, _, hint)| Row { hint, ..Row::named(name) };
        let changes = Table::new("change", [], problems, |problem| problem.change().map(worded));
        let effects = Table::new("effect", [], problems, |problem| problem.effect().map(worded));
        let mut kinds = Table::new("kind", [], problems, |problem| problem.kind().map(Row::named));
        kinds.rows.sort_by_key(|row| row.name);
        if kinds.rows.len() < 2 {
            kinds.rows.clear();
        }
        let all = report.workspaces.iter().map(Row::of_workspace);
        let mut workspaces = Table::new("workspace", all, problems, |problem| {
            [Row::named(workspace_name(problem.workspace()))]
        });
        let tone = match &report.verdict {
            Some(gate) if gate.passed => Tone::Clean,
            Some(_) => Tone::Error,
            None if report.run_failed => Tone::Error,
            None => workspaces.rows.iter().map(|row| row.tone).max().unwrap_or(Tone::Plain),
        };
        let drifted = problems.iter().filter(|problem| problem.is_drift());
        let drifted: Set<&str> = drifted.map(|problem| workspace_name(problem.workspace())).collect();
        workspaces.rows.iter_mut().for_each(|row| row.has_drift = drifted.contains(row.name));
        workspaces.rows.sort_by_key(|row| !row.has_drift);
        workspaces.prefix = prefix;
        if workspaces.rows.iter().all(|row| row.name == workspace_name(&None)) {
            workspaces.rows.clear();
        }
        Self { tone, changes, effects, rulings, novelties, kinds, severities, causes, workspaces }
    }

    pub fn is_empty(&self) -> bool {
        self.filters().iter().all(|table| table.rows.is_empty())
    }

    /// The empty ones too, since a link may ask for any.
    pub fn filters(&self) -> [&Table<'r>; 8] {
        let Self { severities, changes, effects, kinds, causes, workspaces, rulings, novelties, .. } = self;
        [severities, changes, effects, kinds, causes, workspaces, rulings, novelties]
    }
}

/// What the names of several workspaces all start with, up to a separator.
pub fn common_prefix(report: &Report) -> &str {
    let names: Vec<&str> =
        report.workspaces.iter().map(|it| it.name.as_deref().unwrap_or_default()).collect();
    let [first, _, ..] = names[..] else { return "" };
    let mut prefixes = first.rmatch_indices(['/', '-', '_']).map(|(at, _)| &first[..=at]);
    let is_common =
        |prefix: &&str| names.iter().all(|name| name.len() > prefix.len() && name.starts_with(prefix));
    prefixes.find(is_common).filter(|prefix| prefix.len() >= SHORTEST_PREFIX).unwrap_or_default()
}

pub fn workspace_name(name: &Option<Masked>) -> &str {
    name.as_deref().unwrap_or("the main workspace")
}

impl<'r> Table<'r> {
    /// Has the `fixed` rows even with nothing in them, and counts each problem in its `rows_of`.
    fn new<Rows: IntoIterator<Item = Row<'r>>>(
        filter: &'static str,
        fixed: impl IntoIterator<Item = Row<'r>>,
        problems: &[Problem<'r>],
        rows_of: impl Fn(&Problem<'r>) -> Rows,
    ) -> Self {
        let mut rows: Map<&str, Row> = fixed.into_iter().map(|row| (row.name, row)).collect();
        for problem in problems {
            rows_of(problem).into_iter().for_each(|row| rows.entry(row.name).or_insert(row).count(problem));
        }
        let mut rows: Vec<Row> = rows.into_values().collect();
        rows.sort_by_key(|row| (Reverse((row.broken, row.tone, row.destroyed, row.problems)), row.name));
        Self { filter, rows, prefix: "" }
    }

    pub fn label(&self, row: &Row<'r>) -> &'r str {
        row.name.strip_prefix(self.prefix).unwrap_or(row.name)
    }

    fn destroys(&self) -> bool {
        self.rows.iter().any(|row| row.destroyed > 0)
    }

    fn parts(&self) -> [&[Row<'r>]; 2] {
        let drifted = self.rows.iter().filter(|row| row.has_drift).count();
        self.rows.split_at(self.rows.len().min(drifted.clamp(MOST_UNFOLDED, MOST_DRIFTED))).into()
    }
}

impl<'r> Row<'r> {
    fn named(name: &'r str) -> Self {
        Self { name, ..Self::default() }
    }

    fn of_workspace(workspace: &'r WorkspaceSummary) -> Self {
        let broken = workspace.error.is_some();
        let gap = match (workspace.drift.as_ref().map(|search| search.coverage), &workspace.plan) {
            _ if broken => Some("broken"),
            (Some(Coverage::Full), _) => None,
            (Some(Coverage::Partial), _) => Some("in part"),
            (Some(Coverage::None), _) => Some("not checked"),
            (None, _) if workspace.compared.as_ref().is_some_and(|tally| tally.uncompared > 0) => {
                Some("in part")
            }
            (None, Some(plan)) => plan.excerpt.as_ref().map(|_| "in part"),
            (None, None) => Some("no plan"),
        };
        // `--address` can leave out every finding of a plan that destroys something.
        let destroys =
            workspace.drift.is_none() && workspace.plan.as_ref().is_some_and(|plan| plan.destroyed() > 0);
        let tone = match (broken, gap.is_some() || destroys) {
            (true, _) => Tone::Error,
            (false, true) => Tone::Plain,
            (false, false) => Tone::Clean,
        };
        Self { gap, broken, tone, ..Self::named(workspace_name(&workspace.name)) }
    }

    fn count(&mut self, problem: &Problem) {
        if self.problems == 0 {
            self.first = problem.number;
        }
        self.problems += 1;
        self.destroyed += problem.entry.destroyed();
        self.tone = self.tone.max(match problem.entry.severity() {
            Severity::Note => Tone::Note,
            Severity::Warning => Tone::Warning,
            Severity::Error => Tone::Error,
        });
    }
}

impl Tone {
    /// The class that colours it.
    pub fn name(self) -> &'static str {
        match self {
            Tone::Clean => "clean",
            Tone::Plain => "plain",
            Tone::Note => "note",
            Tone::Warning => "warning",
            Tone::Error => "error",
        }
    }
}
