//! One problem: a line that opens to its causes, its chains and its other objects.

use askama::Template;
use askama::filters::HtmlSafe;

use super::chain::{Chain, chains};
use super::change::verdict_words;
use super::detail::Detail;
use super::fixes::{Patches, Remedy};
use super::inline::{Name, Prose, Tags, novelty_name, standing_name};
use super::views::{Views, effect_words};
use crate::model::Cause;
use crate::model::finding::Effect;
use crate::output::entries::Entry;
use crate::output::phrases::clipped;
use crate::output::summary::severity_name;
use crate::report::{BlameVerdict, Command, Comparison, Finding, Fix, Masked, Standing};
use crate::support::english::counted;

/// A longer list of alike objects starts folded.
const MOST_UNFOLDED: usize = 8;

/// What the problems of a page have in common.
pub struct Shared<'r> {
    pub command: Command,
    pub patches: Patches<'r>,
    /// What the name of every workspace starts with, which the page says once.
    pub prefix: &'r str,
}

#[derive(Template)]
#[template(path = "problem.html")]
pub struct Problem<'r> {
    pub entry: &'r Entry<'r>,
    pub shared: &'r Shared<'r>,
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

    pub fn short_workspace(&self) -> Option<&'r str> {
        self.workspace().as_deref().map(|name| name.strip_prefix(self.shared.prefix).unwrap_or(name))
    }

    /// Its own causes, not those of what follows from it.
    pub fn causes(&self) -> Vec<Cause> {
        self.entry.leads().iter().map(|finding| finding.cause).collect()
    }

    pub fn is_drift(&self) -> bool {
        self.shared.command == Command::Drift && self.entry.findings().any(Finding::is_drift)
    }

    /// A report of drift also has faults of states and runs.
    pub fn kind(&self) -> Option<&'static str> {
        (self.shared.command == Command::Drift).then(|| if self.is_drift() { "drift" } else { "other" })
    }

    /// It is cleared only where every one of its findings is.
    pub fn change(&self) -> Option<(&'static str, &'static str, &'static str)> {
        let has =
            |verdict| self.entry.findings().any(|it| it.blame.as_ref().map(|it| it.verdict) == Some(verdict));
        let verdicts = [BlameVerdict::ThisChange, BlameVerdict::Unknown, BlameVerdict::NotThisChange];
        verdicts.into_iter().find(|&verdict| has(verdict)).map(verdict_words)
    }

    fn differences(&self) -> impl Iterator<Item = &'r Comparison> {
        self.entry.leads().iter().flat_map(|finding| &finding.values).filter(|value| value.effect.is_some())
    }

    /// Under `compare`, the worst that its differences do.
    pub fn effect(&self) -> Option<(&'static str, &'static str, &'static str)> {
        // One that is not known may be a replacement.
        let rank = |effect: &Effect| (*effect == Effect::Replace, *effect == Effect::Unknown);
        let worst = self.differences().filter_map(|value| value.effect).max_by_key(rank);
        worst.filter(|_| self.shared.command == Command::Compare).map(effect_words)
    }

    fn differing_paths(&self) -> String {
        clipped(&self.differences().map(|value| value.path.as_str()).collect::<Vec<_>>().join(", "), 200)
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

    /// The first object that it destroys, where that is not the one in its headline.
    fn victim(&self) -> Option<&'r Finding> {
        self.entry.findings().find(|finding| finding.destroys()).filter(|_| !self.lead().destroys())
    }

    fn details(&self) -> impl Iterator<Item = Detail<'r>> {
        let leads = self.entry.leads();
        (0..leads.len())
            .map(|at| Detail { earlier: &leads[..at], ..Detail::of(leads[at], &self.shared.patches) })
    }

    fn chains(&self) -> Vec<Chain<'r>> {
        chains(self.entry, &self.shared.patches)
    }

    /// The objects after the first, each with only what the first does not say for it.
    fn others(&self) -> impl Iterator<Item = Other<'r>> {
        self.entry.objects[1..].iter().map(|causes| {
            let pairs = || causes.iter().zip(self.entry.leads());
            let values =
                pairs().flat_map(|(own, lead)| own.values.iter().filter(|it| !lead.values.contains(it)));
            let fixes = pairs().flat_map(|(own, lead)| {
                let is_told = |fix: &Fix| lead.fixes.iter().any(|told| says_the_same(fix, told));
                own.fixes.iter().filter(move |fix| !is_told(fix))
            });
            Other {
                finding: causes[0],
                values: values.map(Views::brief).collect(),
                fixes: fixes.map(|fix| self.shared.patches.remedy(fix)).collect(),
            }
        })
    }
}

/// A long diff stands only at the first fix that it serves.
fn says_the_same(fix: &Fix, told: &Fix) -> bool {
    (&fix.advice, &fix.hides, &fix.command, fix.safe, &fix.patch_name)
        == (&told.advice, &told.hides, &told.command, told.safe, &told.patch_name)
        && fix.own_edit().is_none_or(|edit| Some(edit) == told.own_edit())
}

struct Other<'r> {
    finding: &'r Finding,
    values: Vec<Views<'r>>,
    fixes: Vec<Remedy<'r>>,
}
