//! Every object that is destroyed, in one list.

use std::cmp::Reverse;

use askama::Template;
use askama::filters::HtmlSafe;

use super::inline::{Name, Tags, fate};
use super::problem::Problem;
use crate::model::Set;
use crate::report::Finding;
use crate::support::english::counted;

const MOST_UNFOLDED: usize = 6;
const MOST_LISTED: usize = 200;

#[derive(Template)]
#[template(path = "destroyed.html")]
pub struct Destroyed<'r> {
    /// Those that hold data first.
    objects: Vec<(&'r Finding, &'r Problem<'r>)>,
}

impl HtmlSafe for Destroyed<'_> {}

impl<'r> Destroyed<'r> {
    pub fn new(problems: &'r [Problem<'r>]) -> Self {
        let mut seen = Set::default();
        let mut objects: Vec<_> = problems
            .iter()
            .flat_map(|problem| problem.entry.findings().map(move |finding| (finding, problem)))
            .filter(|(it, _)| it.destroys() && seen.insert((&it.workspace, &it.address, &it.deposed)))
            .collect();
        objects.sort_by_key(|(finding, _)| Reverse(finding.holds_data));
        // The only problem's own line says it.
        if problems.len() == 1 && objects.len() == 1 {
            objects.clear();
        }
        Self { objects }
    }

    fn holding_data(&self) -> usize {
        self.objects.iter().filter(|(finding, _)| finding.holds_data).count()
    }
}
