//! One attribute's views side by side, what the difference does, and the way from where it is written.

use std::collections::{BTreeMap, BTreeSet};

use askama::Template;
use askama::filters::HtmlSafe;

use super::difference::{Piece, compared};
use super::members::{is_nothing, members};
use crate::model::Cause;
use crate::model::finding::Effect;
use crate::output::phrases::way;
use crate::report::{Comparison, Waypoint};

#[derive(Template)]
#[template(path = "views.html")]
pub struct Views<'r> {
    comparison: &'r Comparison,
    /// It is one of a list that may have thousands, so its way takes one line.
    is_brief: bool,
    /// Its source is then the place that should gain it.
    is_omitted: bool,
}

impl HtmlSafe for Views<'_> {}

/// The name of its filter, the class that colours it, and its words.
pub fn effect_words(effect: Effect) -> (&'static str, &'static str, &'static str) {
    match effect {
        Effect::Replace => ("replace", "error", "forces replacement"),
        Effect::Update => ("update", "plain", "changed in place"),
        Effect::Unknown => ("unknown", "warning", "effect unknown"),
    }
}

/// One attribute of a block.
struct Row<'r> {
    name: &'r str,
    starts_block: bool,
    /// `None` for a view with nothing at all, whose one cell spans the rows.
    cells: Vec<Option<Vec<Piece<'r>>>>,
}

impl<'r> Views<'r> {
    pub fn full(comparison: &'r Comparison, cause: Cause) -> Self {
        Self { comparison, is_brief: false, is_omitted: cause == Cause::OmittedInConfig }
    }

    pub fn brief(comparison: &'r Comparison) -> Self {
        Self { comparison, is_brief: true, is_omitted: false }
    }

    fn values(&self) -> Vec<&'r str> {
        self.comparison.views.iter().map(|view| view.value.as_str()).collect()
    }

    fn rows(&self) -> Option<Vec<Row<'r>>> {
        let whole = self.values();
        let members = members(&whole)?;
        let rows = members.iter().enumerate().map(|(position, member)| {
            // Against a view with nothing, everything would be marked, and the mark would say nothing.
            let with_block = || whole.iter().zip(&member.values).filter(|(whole, _)| !is_nothing(whole));
            let values: Vec<&str> = with_block().map(|(_, value)| value.unwrap_or_default()).collect();
            let mut pieces = compared(&values).into_iter();
            Row {
                name: member.name,
                starts_block: position > 0 && members[position - 1].block != member.block,
                cells: whole
                    .iter()
                    .map(|whole| if is_nothing(whole) { None } else { pieces.next() })
                    .collect(),
            }
        });
        Some(rows.collect())
    }

    /// Empty where the value is written at the argument itself.
    fn steps(&self) -> &'r [Waypoint] {
        let way = &self.comparison.way;
        if way.len() > 1 { way } else { &[] }
    }

    /// The lines that also go into the value and that the way does not name, as `main.tf:3, 7` for each file.
    fn further_sources(&self) -> Vec<String> {
        let is_on_way = |source| self.steps().iter().any(|step| step.source.as_ref() == Some(source));
        let mut lines: BTreeMap<&str, BTreeSet<usize>> = BTreeMap::new();
        for source in self.comparison.sources.iter().skip(1).filter(|source| !is_on_way(source)) {
            lines.entry(&source.file).or_default().insert(source.line);
        }
        let listed =
            |lines: &BTreeSet<usize>| lines.iter().map(usize::to_string).collect::<Vec<_>>().join(", ");
        lines.iter().map(|(file, lines)| format!("{file}:{}", listed(lines))).collect()
    }
}
