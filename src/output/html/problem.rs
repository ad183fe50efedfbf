//! One problem: a line that opens to its causes, its chains and its other objects.

use askama::Template;
use askama::filters::HtmlSafe;

use super::chain::{Chain, chains};
use super::difference::{Piece, compared};
use super::inline::{Name, Prose, Tags, listed, meaning, novelty_name, standing_name};
use crate::model::{Cause, Confidence};
use crate::output::entries::Entry;
use crate::output::phrases::{ruling_line, way};
use crate::output::summary::{counted, evidence_place, severity_name};
use crate::report::{Comparison, Finding, Fix, Masked, Standing};

/// A longer list of alike objects starts folded.
const MOST_UNFOLDED: usize = 8;

#[derive(Template)]
#[template(path = "problem.html")]
pub struct Problem<'r> {
    pub entry: &'r Entry<'r>,
    /// Its place in the report, from 1.
    pub number: usize,
    pub unfolded: bool,
}

impl HtmlSafe for Problem<'_> {}

impl<'r> Problem<'r> {
    fn lead(&self) -> &'r Finding {
        self.entry.leads()[0]
    }

    pub fn severity(&self) -> &'static str {
        severity_name(self.entry.severity())
    }

    pub fn workspace(&self) -> &'r Option<Masked> {
        &self.lead().workspace
    }

    /// Its own causes, not those of what follows from it.
    pub fn causes(&self) -> Vec<Cause> {
        self.entry.leads().iter().map(|finding| finding.cause).collect()
    }

    /// How it stands against the baseline, if there is one.
    pub fn novelty(&self) -> Option<&'static str> {
        self.lead().novelty.map(novelty_name)
    }

    /// The headline's words after the address.
    fn happens(&self) -> &'r str {
        let lead = self.lead();
        lead.summary.strip_prefix(lead.address.as_deref().unwrap_or_default()).unwrap_or(&lead.summary)
    }

    fn chains(&self) -> Vec<Chain<'r>> {
        chains(self.entry)
    }

    /// The objects after the first, each with only what the first does not say for it.
    fn others(&self) -> impl Iterator<Item = Other<'r>> {
        self.entry.objects[1..].iter().map(|causes| {
            let pairs = || causes.iter().zip(self.entry.leads());
            let values =
                pairs().flat_map(|(own, lead)| own.values.iter().filter(|it| !lead.values.contains(it)));
            let fixes =
                pairs().flat_map(|(own, lead)| own.fixes.iter().filter(|it| !lead.fixes.contains(it)));
            Other {
                finding: causes[0],
                values: values.map(Views).collect(),
                fixes: fixes.map(Remedy).collect(),
            }
        })
    }
}

struct Other<'r> {
    finding: &'r Finding,
    values: Vec<Views<'r>>,
    fixes: Vec<Remedy<'r>>,
}

/// All that one finding says.
#[derive(Template)]
#[template(path = "detail.html")]
pub struct Detail<'r> {
    finding: &'r Finding,
}

impl HtmlSafe for Detail<'_> {}

impl<'r> Detail<'r> {
    pub fn of(finding: &'r Finding) -> Self {
        Self { finding }
    }

    fn confidence(&self) -> &'static str {
        match self.finding.confidence {
            Confidence::Certain => "certain",
            Confidence::Likely => "likely",
            Confidence::Possible => "possible, not proven",
        }
    }
}

/// One attribute's views, side by side.
#[derive(Template)]
#[template(path = "views.html")]
struct Views<'r>(&'r Comparison);

impl HtmlSafe for Views<'_> {}

impl<'r> Views<'r> {
    fn columns(&self) -> impl Iterator<Item = (&'r Masked, Vec<Piece<'r>>)> {
        let values: Vec<&str> = self.0.views.iter().map(|view| view.value.as_str()).collect();
        self.0.views.iter().map(|view| &view.view).zip(compared(&values))
    }
}

#[derive(Template)]
#[template(path = "fix.html")]
struct Remedy<'r>(&'r Fix);

impl HtmlSafe for Remedy<'_> {}

impl<'r> Remedy<'r> {
    /// The lines of the patch, each with the class that colours it.
    fn patch(&self) -> Vec<(&'static str, &'r str)> {
        let mut in_hunk = false;
        let lines = self.0.patch.as_deref().unwrap_or_default().split_inclusive('\n').map(|line| {
            in_hunk |= line.starts_with("@@");
            let class = match line.chars().next().filter(|_| in_hunk) {
                Some('+') => "added",
                Some('-') => "removed",
                Some(' ') => "kept",
                _ => "quiet",
            };
            (class, line)
        });
        lines.collect()
    }
}
