//! The report as one web page that fetches nothing. All of it is written here, as markup: the
//! script only chooses what to show.

mod chain;
mod change;
mod destroyed;
mod detail;
mod difference;
mod fixes;
mod inline;
mod members;
mod overview;
mod problem;
mod views;

use std::io::{self, Write};

use askama::Template;
use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use self::destroyed::Destroyed;
use self::fixes::Patches;
use self::inline::{Prose, listed};
use self::overview::{Overview, common_prefix};
use self::problem::{Problem, Shared};
use super::drift::{gaps, listed_noise, noise_line, since_baseline};
use super::entries::{Entry, entries_of};
use super::phrases::Section;
use super::summary::{gate_grounds, plan_line, verdict};
use crate::model::Severity;
use crate::report::{Command, Finding, Report, Standing};
use crate::support::english::counted;

const STYLE: &str = include_str!("style.css");
const SCRIPT: &str = include_str!("script.js");

/// Later problems go inside `<noscript>`. A browser that runs the script skips those as plain text,
/// which is what keeps a huge report quick, and one that does not shows them all.
const FIRST_PAGE: usize = 100;
/// With more pressing problems than this, each starts folded.
const MOST_UNFOLDED: usize = 10;
/// A longer list of workspaces that were not checked starts folded.
const MOST_UNFOLDED_BYTES: usize = 300;

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'r> {
    title: &'r str,
    command: &'static str,
    body: String,
}

#[derive(Template)]
#[template(path = "body.html")]
struct Body<'r> {
    report: &'r Report,
    command: &'static str,
    verdict: &'r str,
    /// The objects whose data is at stake.
    data: Option<String>,
    /// Of the gate's verdict.
    grounds: Option<String>,
    overview: Overview<'r>,
    problems: &'r [Problem<'r>],
    patches: &'r Patches<'r>,
}

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    // What a baseline had comes last, and is never folded into what is new.
    let (known, new): (Vec<&Finding>, _) = report.findings.iter().partition(|finding| finding.is_unchanged());
    let mut entries: Vec<Entry> =
        [new, known].into_iter().flat_map(|findings| entries_of(report.command, findings)).collect();
    if report.command == Command::Drift {
        entries
            .sort_by_cached_key(|it| (it.leads()[0].is_unchanged(), !it.findings().any(Finding::is_drift)));
    }
    let outcome =
        report.verdict.as_ref().map(|gate| if gate.passed { "Check passed. " } else { "Check failed. " });
    let verdict = outcome.unwrap_or_default().to_owned() + &verdict(report, &entries);
    let shared =
        Shared { command: report.command, patches: Patches::new(report), prefix: common_prefix(report) };
    let problems = problems(&entries, &shared);
    let command = report.command.name();
    let overview = Overview::new(report, &problems, shared.prefix);
    let body = Body {
        report,
        command,
        verdict: &verdict,
        data: super::loss::data_line(report, str::to_owned),
        grounds: gate_grounds(report, &entries),
        overview,
        problems: &problems,
        patches: &shared.patches,
    };
    let body = inert(&body.render().map_err(io::Error::other)?);
    let page = Page { title: &verdict, command, body };
    out.write_all(page.render().map_err(io::Error::other)?.as_bytes())
}

/// Notes, and what is approved or known already, start folded.
fn problems<'r>(entries: &'r [Entry<'r>], shared: &'r Shared<'r>) -> Vec<Problem<'r>> {
    let presses = |entry: &Entry| {
        entry.severity() > Severity::Note
            && entry.standing() != Some(Standing::Approved)
            && !entry.leads()[0].is_unchanged()
    };
    let few = entries.iter().filter(|entry| presses(entry)).count() <= MOST_UNFOLDED;
    let problem = |(entry, number)| Problem { entry, shared, number, unfolded: few && presses(entry) };
    entries.iter().zip(1..).map(problem).collect()
}

/// What was not seen in full.
fn limits(report: &Report) -> Vec<Section> {
    let uncompared =
        Section { heading: "Not compared".into(), lines: super::tally::reasons(report).collect() };
    gaps(report).into_iter().chain([uncompared]).filter(|section| !section.lines.is_empty()).collect()
}

/// The verdict as a heading and the rest, where a rest is more than a heading can carry.
fn heading_and_rest(verdict: &str) -> (&str, &str) {
    const LONGEST_HEADING: usize = 110;
    let ends = verdict.match_indices(". ").map(|(at, _)| at + 1).chain([verdict.len()]);
    let end = ends.reduce(|end, next| if next <= LONGEST_HEADING { next } else { end });
    verdict.split_at(end.unwrap_or_default())
}

/// What was seen, and is not news.
fn asides(report: &Report) -> Vec<Section> {
    since_baseline(report).into_iter().chain(listed_noise(report)).collect()
}

/// How a Content-Security-Policy names the one style sheet or script that it lets through.
fn digest(source: &str) -> String {
    format!("sha256-{}", BASE64_STANDARD.encode(Sha256::digest(source)))
}

/// The page may be printed into a CI log, whose runner obeys `##[...]` and a line that starts with
/// `::`. A character reference reads the same in a browser. It also keeps the carriage returns of a
/// patch, which a browser would drop.
fn inert(markup: &str) -> String {
    let mut inert = String::with_capacity(markup.len());
    for line in markup.split_inclusive('\n') {
        match line.trim_start().starts_with("::") {
            true => inert += &line.replacen("::", "&#58;:", 1),
            false => inert += line,
        }
    }
    inert.replace('\r', "&#13;").replace("##[", "##&#91;").replace("##vso[", "##vso&#91;")
}
