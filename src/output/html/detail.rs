//! All that is said of one finding.

use askama::Template;
use askama::filters::HtmlSafe;

use super::change::Change;
use super::fixes::Patches;
use super::inline::{Name, Prose, listed, meaning};
use super::views::Views;
use crate::model::Confidence;
use crate::output::phrases::ruling_line;
use crate::output::summary::evidence_place;
use crate::report::{Evidence, Finding};

#[derive(Template)]
#[template(path = "detail.html")]
pub struct Detail<'r> {
    pub finding: &'r Finding,
    pub patches: &'r Patches<'r>,
    /// The object's other causes that stand above this one.
    pub earlier: &'r [&'r Finding],
}

impl HtmlSafe for Detail<'_> {}

impl<'r> Detail<'r> {
    pub fn of(finding: &'r Finding, patches: &'r Patches<'r>) -> Self {
        Self { finding, patches, earlier: &[] }
    }

    fn confidence(&self) -> &'static str {
        match self.finding.confidence {
            Confidence::Certain => "certain",
            Confidence::Likely => "likely",
            Confidence::Possible => "possible, not proven",
        }
    }

    fn meaning(&self) -> &'static str {
        meaning(self.finding.cause)
    }

    fn new_change(&self) -> Option<Change<'r>> {
        Change::of(self.finding)
            .filter(|_| self.earlier.iter().all(|earlier| earlier.blame != self.finding.blame))
    }

    fn new_evidence(&self) -> Vec<&'r Evidence> {
        let is_told = |evidence| self.earlier.iter().any(|earlier| earlier.evidence.contains(evidence));
        self.finding.evidence.iter().filter(|evidence| !is_told(evidence)).collect()
    }
}
