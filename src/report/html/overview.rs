//! Problems counted by severity, cause and workspace. Each row is also a filter.

use std::cmp::Reverse;

use askama::Template;
use askama::filters::HtmlSafe;

use super::inline::{meaning, standing_name};
use super::problem::Problem;
use crate::model::{Cause, Map, Severity};
use crate::publish::{Masked, Report};
use crate::report::summary::severity_name;

/// The rest of a table starts folded, so that a keyboard can get past hundreds of workspaces.
const MOST_UNFOLDED: usize = 10;

pub struct Overview<'r> {
    /// The colour of the verdict.
    pub tone: &'static str,
    /// Empty but for `check`.
    pub rulings: Table<'r>,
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
}

impl HtmlSafe for Table<'_> {}

#[derive(Default)]
pub struct Row<'r> {
    pub name: &'r str,
    /// What the name means.
    hint: &'r str,
    worst: Option<Severity>,
    pub problems: usize,
    destroyed: usize,
    /// The number of its first problem.
    first: usize,
}

impl<'r> Overview<'r> {
    pub fn new(report: &'r Report, problems: &[Problem<'r>]) -> Self {
        let severities = Table::new("severity", [], problems, |problem| [Row::named(problem.severity())]);
        let causes = Table::new("cause", [], problems, |problem| {
            let row = |cause: Cause| Row { hint: meaning(cause), ..Row::named(cause.id()) };
            problem.causes().into_iter().map(row)
        });
        let rulings = Table::new("ruling", [], problems, |problem| {
            problem.standing().map(|standing| Row::named(standing_name(standing)))
        });
        let all = report.workspaces.iter().map(|workspace| Row::named(workspace_name(&workspace.name)));
        let mut workspaces = Table::new("workspace", all, problems, |problem| {
            [Row::named(workspace_name(problem.workspace()))]
        });
        if workspaces.rows.iter().all(|row| row.name == workspace_name(&None)) {
            workspaces.rows.clear();
        }
        let tone = match &report.verdict {
            Some(gate) if gate.passed => "clean",
            Some(_) => "error",
            None => severities.rows.first().map_or("clean", Row::tone),
        };
        Self { tone, rulings, severities, causes, workspaces }
    }

    pub fn filters(&self) -> impl Iterator<Item = &Table<'r>> {
        let tables = [&self.severities, &self.causes, &self.workspaces, &self.rulings];
        tables.into_iter().filter(|table| !table.rows.is_empty())
    }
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
        rows.sort_by_key(|row| (Reverse((row.worst, row.destroyed, row.problems)), row.name));
        Self { filter, rows }
    }

    fn destroys(&self) -> bool {
        self.rows.iter().any(|row| row.destroyed > 0)
    }

    fn parts(&self) -> [&[Row<'r>]; 2] {
        self.rows.split_at(self.rows.len().min(MOST_UNFOLDED)).into()
    }
}

impl<'r> Row<'r> {
    fn named(name: &'r str) -> Self {
        Self { name, ..Self::default() }
    }

    fn count(&mut self, problem: &Problem) {
        if self.problems == 0 {
            self.first = problem.number;
        }
        self.problems += 1;
        self.destroyed += problem.entry.destroyed();
        self.worst = self.worst.max(Some(problem.entry.severity()));
    }

    fn tone(&self) -> &'static str {
        self.worst.map_or("clean", severity_name)
    }
}
