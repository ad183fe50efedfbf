//! Markdown for a pull request: the verdict, a table of the problems, and each one's details folded.

use std::io::{self, Write};
use std::ops::Deref;

use super::drift::{noise_line, sections};
use super::entries::{Entry, entries_of};
use super::loss::{data_line, loss_line, marked_name};
use super::markup::{block, code, html_code, html_prose, prose};
use super::phrases::{chain_lines, clipped, ruling_line, shortened, side_by_side, why};
use super::repository::Repository;
use super::summary::{evidence_place, gate_grounds, inputs_line, plan_line, remarks, verdict};
use super::text::inert;
use crate::model::{Map, Severity};
use crate::report::{Command, Finding, Location, Masked, Report, Standing, Verdict};
use crate::support::english::counted;

/// GitHub refuses a comment over 65,536 characters. Bytes are never fewer, and the rest is left for
/// what a pipeline puts around the report.
const MOST_BYTES: usize = 64_000;
/// The shares of the sections. The details take what is left.
const LIST_BYTES: usize = 5_000;
const TABLE_BYTES: usize = 14_000;
const APPROVAL_BYTES: usize = 4_000;
const PATCH_BYTES: usize = 10_000;
const CUT_NOTE_BYTES: usize = 200;

const MOST_ROWS: usize = 20;
const MOST_DETAILS: usize = 50;
const MOST_LISTED: usize = 12;
const MOST_IN_CELL: usize = 200;
const MOST_IN_SENTENCE: usize = 700;
const MOST_IN_BLOCK: usize = 3_000;

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let entries = entries_of(report.command, &report.findings);
    let repository = Repository::around_current_folder();
    let heading = if entries.is_empty() { "" } else { "#### Evidence and fixes\n\n" };
    let head = [opening(report, &entries), totals(&entries), table(&entries), heading.into()].concat();
    let approval = report.verdict.as_ref().map(how_to_approve).unwrap_or_default();
    let tail = super::patches::markdown_section(report, PATCH_BYTES) + &approval + &closing(report);
    let room = MOST_BYTES.saturating_sub(head.len() + tail.len() + CUT_NOTE_BYTES);
    let (mut body, shown) =
        fitting(entries.iter().take(MOST_DETAILS).map(|entry| details(entry, &repository)), room);
    if shown < entries.len() {
        body += &format!(
            "**Cut to fit a comment:** details are shown for the worst {shown} of {}. \
             The text, HTML and JSON reports have them all.\n\n",
            entries.len()
        );
    }
    out.write_all(inert(&[head, body, tail].concat()).as_bytes())
}

/// As many whole pieces as fit, from the first on, and their number.
fn fitting(pieces: impl Iterator<Item = String>, room: usize) -> (String, usize) {
    let (mut text, mut count) = (String::new(), 0);
    for piece in pieces.map(|piece| inert(&piece)) {
        if text.len() + piece.len() > room {
            break;
        }
        text += &piece;
        count += 1;
    }
    (text, count)
}

fn said(text: &str) -> String {
    prose(&clipped(text, MOST_IN_SENTENCE))
}

fn shown(language: &str, text: &str) -> String {
    block(language, &clipped(text, MOST_IN_BLOCK)) + "\n\n"
}

fn list<'t, T: Deref<Target = str> + 't>(label: &str, items: impl Iterator<Item = &'t T>) -> String {
    let items: Vec<_> = items.collect();
    let lines = items.iter().take(MOST_LISTED).map(|item| format!("- {label} {}\n", said(item)));
    match fitting(lines, LIST_BYTES) {
        (text, count) if count < items.len() => format!("{text}- … and {} more\n\n", items.len() - count),
        (text, 0) => text,
        (text, _) => text + "\n",
    }
}

fn opening(report: &Report, entries: &[Entry]) -> String {
    let worst = entries.iter().map(Entry::severity).max();
    let title = match (&report.verdict, worst) {
        (Some(verdict), _) if verdict.passed => "✅ tfsleuth check passed",
        (Some(_), _) => "❌ tfsleuth check failed",
        _ if report.command == Command::Drift => "tfsleuth drift",
        _ if report.command == Command::Compare => "tfsleuth compare",
        _ => "tfsleuth",
    };
    let data = data_line(report, |name| code(&clipped(name, MOST_IN_CELL))).map(|line| line + "<br>");
    let mut text = format!(
        "## {title}\n\n{}{}**{}**",
        blamed(entries),
        data.unwrap_or_default(),
        said(&verdict(report, entries))
    );
    text.extend(plan_line(report).map(|line| format!("<br>Plan: {line}.")));
    text.extend(noise_line(report).map(|line| format!("<br>Noise: {line}.")));
    text.extend(gate_grounds(report, entries).map(|line| format!("<br>Gate: {line}")));
    text += "\n\n";
    for section in sections(report) {
        text += &list(&format!("**{}:**", said(&section.heading)), section.lines.iter());
    }
    text + &list("⛔ **Blocked:**", report.verdict.iter().flat_map(|verdict| &verdict.blockers))
}

/// With a base, a reviewer first learns what is destroyed, and by which line.
fn blamed(entries: &[Entry]) -> String {
    const MOST_BLAMED: usize = 3;
    let story = |entry: &Entry| {
        let lead = entry.leads()[0];
        let objects = entry
            .objects
            .iter()
            .map(|causes| causes[0])
            .chain(entry.effects.iter().map(|effect| effect.finding));
        let names = crate::support::english::listed(
            objects.filter(|it| it.destroys() == lead.destroys()).filter_map(|it| it.address.as_deref()),
        );
        let happens = if lead.destroys() { "Destroys" } else { "Changes" };
        let diff =
            Some(super::blame::diff(lead)).filter(|diff| !diff.is_empty()).map(|diff| shown("diff", &diff));
        let sentence = super::blame::sentence(lead)?;
        Some(format!(
            "**{happens}** {}.<br>**{}.**\n\n{}",
            said(&names),
            said(&(sentence[..1].to_uppercase() + &sentence[1..])),
            diff.unwrap_or_default()
        ))
    };
    fitting(entries.iter().filter(|entry| is_problem(entry)).filter_map(story).take(MOST_BLAMED), LIST_BYTES)
        .0
}

/// A sign, and the word for it.
fn mark(entry: &Entry) -> (&'static str, &'static str) {
    match (entry.standing(), entry.severity()) {
        (Some(Standing::Fails), _) => ("❌", "fails"),
        (Some(Standing::Approved), _) => ("✅", "approved"),
        (_, Severity::Error) => ("❌", "error"),
        (_, Severity::Warning) => ("⚠️", "warning"),
        (_, Severity::Note) => ("ℹ️", "note"),
    }
}

fn is_problem(entry: &Entry) -> bool {
    entry.severity() > Severity::Note || entry.standing() > Some(Standing::Passes)
}

/// Where the table cannot list every problem, their sums by cause show what it leaves out.
fn totals(entries: &[Entry]) -> String {
    let problems = entries.iter().filter(|entry| is_problem(entry));
    if problems.clone().count() <= MOST_ROWS {
        return String::new();
    }
    let mut sums = Map::<_, (usize, usize, usize)>::default();
    for entry in problems {
        let sum = sums.entry(entry.leads()[0].cause).or_default();
        *sum = (sum.0 + entry.destroyed(), sum.1 + entry.holding_data(), sum.2 + 1);
    }
    let mut sums: Vec<_> = sums.into_iter().collect();
    sums.sort_by_key(|&(cause, sum)| (std::cmp::Reverse(sum), cause));
    let rows = sums
        .iter()
        .map(|(cause, (destroyed, data, count))| format!("| `{cause}` | {count} | {destroyed} | {data} |\n"));
    format!(
        "| Root cause | Problems | Destroyed | Holding data |\n|---|--:|--:|--:|\n{}\n",
        rows.collect::<String>()
    )
}

fn table(entries: &[Entry]) -> String {
    let problems = entries.iter().filter(|entry| is_problem(entry));
    let count = problems.clone().count();
    if count == 0 {
        return String::new();
    }
    let (rows, shown) = fitting(problems.take(MOST_ROWS).map(row), TABLE_BYTES);
    let more =
        if shown < count { format!("These are the worst {shown} of {count}.\n\n") } else { String::new() };
    format!("| | Problem | Destroys |\n|---|:--|--:|\n{rows}\n{more}")
}

fn row(entry: &Entry) -> String {
    let lead = entry.leads()[0];
    let cell = |text: &str| code(&clipped(text, MOST_IN_CELL));
    let mut place: String = lead.workspace.iter().map(|name| format!("{}: ", cell(name))).collect();
    place += &lead
        .address
        .as_ref()
        .or(lead.object.as_ref().map(|it| &it.id))
        .map_or("the run".into(), |it| cell(it));
    place.extend(companions(entry).map(|companions| format!(" {companions}")));
    let reason =
        |lead: &&Finding| format!("**{}**: {}", lead.cause, prose(&clipped(&why(lead), MOST_IN_CELL)));
    let whys: Vec<String> = entry.leads().iter().map(reason).collect();
    let destroys = match (entry.destroyed(), entry.holding_data()) {
        (0, _) => String::new(),
        (all, 0) => all.to_string(),
        (all, data) if data == all => format!("{all}<br>**with&nbsp;data**"),
        (all, data) => format!("{all}<br>**{data}&nbsp;with&nbsp;data**"),
    };
    let (sign, word) = mark(entry);
    format!("| {sign}&nbsp;{word} | {place}<br>{} | {destroys} |\n", whys.join("<br>"))
}

/// `and 2 alike, with 5 in the chain`.
fn companions(entry: &Entry) -> Option<String> {
    match (entry.objects.len() - 1, entry.effects.len()) {
        (0, 0) => None,
        (alike, 0) => Some(format!("and {alike} alike")),
        (0, chain) => Some(format!("and {chain} in its chain")),
        (alike, chain) => Some(format!("and {alike} alike, with {chain} in their chains")),
    }
}

fn folded(summary: &str, body: &str) -> String {
    format!("<details>\n<summary>{summary}</summary>\n\n{body}</details>\n\n")
}

fn details(entry: &Entry, repository: &Repository) -> String {
    let lead = entry.leads()[0];
    let address = lead.address.as_deref().filter(|address| lead.summary.starts_with(address));
    let happens = &lead.summary[address.map_or(0, str::len)..];
    let mut summary = vec![mark(entry).0.to_owned()];
    summary.extend(lead.workspace.iter().map(|name| html_code(&clipped(name, MOST_IN_CELL))));
    summary.extend(address.map(|address| html_code(&clipped(address, MOST_IN_CELL))));
    summary.push(html_prose(&clipped(happens, MOST_IN_CELL)));
    summary.extend(companions(entry).map(|companions| format!("({companions})")));

    let mut body: String = entry.leads().iter().map(|finding| explanation(finding, repository)).collect();
    let alike = entry.objects[1..].iter().map(|causes| marked_name(causes[0]));
    if alike.len() > 0 {
        body += &format!("**Likewise:**\n\n{}", shown("text", &shortened(alike, MOST_LISTED)));
    }
    if !entry.effects.is_empty() {
        let count = counted(entry.effects.len(), "more object");
        let chain = shown("text", &shortened(chain_lines(entry), MOST_LISTED));
        body += &format!("**Chain:** {count} replaced as a result\n\n{chain}");
    }
    folded(&summary.join(" "), &body)
}

fn explanation(finding: &Finding, repository: &Repository) -> String {
    let mut text = super::blame::sentence(finding)
        .map(|sentence| format!("**Change:** {}\n\n", said(&sentence)))
        .unwrap_or_default();
    text.extend(
        Some(super::blame::diff(finding)).filter(|diff| !diff.is_empty()).map(|diff| shown("diff", &diff)),
    );
    text += &format!("**Why** (`{}`): {}\n\n", finding.cause, said(&why(finding)));
    text.extend(loss_line(finding).map(|line| format!("**Loses:** {}\n\n", said(line))));
    text.extend(ruling_line(finding).map(|line| format!("**Gate:** {}\n\n", said(&line))));
    text.extend(finding.location.iter().map(|location| source(location, repository)));
    if !finding.values.is_empty() {
        text += &shown("text", &shortened(finding.values.iter().map(side_by_side), MOST_LISTED));
    }
    for evidence in finding.evidence.iter().take(MOST_LISTED) {
        text += &format!("**Evidence:** {} ({})\n\n", said(&evidence.text), code(&evidence_place(evidence)));
    }
    for (position, fix) in finding.fixes.iter().enumerate() {
        text += &format!("**{}:** {}\n\n", if position == 0 { "Fix" } else { "Or" }, said(&fix.advice));
        text.extend(fix.hides.iter().map(|caveat| format!("**Caveat:** {}\n\n", said(caveat))));
        // A part of a command would be worse than none.
        let whole = |text: &&Masked| text.len() <= MOST_IN_BLOCK;
        text.extend(fix.command.iter().filter(whole).map(|command| shown("sh", command)));
        text.extend(fix.block.iter().filter(whole).map(|block| shown("hcl", block)));
    }
    text
}

fn source(location: &Location, repository: &Repository) -> String {
    let file = repository.inside(&location.file).unwrap_or_else(|| location.file.to_string());
    let line: String = location.source.iter().map(Masked::as_str).collect();
    let label = location.label.as_ref().map(|label| format!("  # {label}")).unwrap_or_default();
    shown("hcl", &format!("# {file}:{}\n{}{label}", location.line, line.trim()))
}

fn how_to_approve(verdict: &Verdict) -> String {
    let part = |heading: &str, language: &str, items: &[Masked], between: &str| {
        let (text, count) =
            fitting(items.iter().take(MOST_ROWS).map(|item| format!("{item}{between}")), APPROVAL_BYTES);
        let text = block(language, text.trim_end_matches(between));
        match items.len() - count {
            _ if items.is_empty() => String::new(),
            0 => format!("{heading}\n\n{text}\n\n"),
            more => format!("{heading}\n\n{text}\n\n… and {more} more, in the JSON report.\n\n"),
        }
    };
    let body = part("For one run, add to `tfsleuth check`:", "sh", &verdict.allow, " \\\n")
        + &list("⚠️", verdict.also_approved.iter())
        + &part("For every run, add to `tfsleuth.toml`:", "toml", &verdict.waivers, "\n\n");
    if body.is_empty() { body } else { folded("<b>If this is intended: how to approve it</b>", &body) }
}

fn closing(report: &Report) -> String {
    let reasons: Vec<String> = super::tally::reasons(report).collect();
    format!(
        "{}{}<sub>Read: {}</sub>\n",
        list("**Not compared:**", reasons.iter()),
        list("**Notice:**", remarks(report)),
        said(&inputs_line(report))
    )
}
