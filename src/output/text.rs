//! The report for a terminal, in the manner of rustc. It is always styled: the caller's stream
//! strips the colours where they are not wanted.

use std::io::{self, Write};

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};
use anstyle::{AnsiColor, Style};
use comfy_table::Table;

use super::drift::{listed_noise, noise_line, sections};
use super::entries::{Entry, entries_of};
use super::loss::{data_line, loss_line, marked_name};
use super::phrases::{chain_lines, ruling_line, shortened, side_by_side, why};
use super::summary::{evidence_place, gate_line, inputs_line, plan_line, severity_name, verdict};
use crate::model::Severity;
use crate::report::{Finding, Fix, Location, Masked, Report, Standing, Verdict};
use crate::support::english::counted;

/// Prose is wrapped to fit a line of about 100 columns, with its gutter and label.
const WIDTH: usize = 84;
/// Longer lists of objects and values end in a count. `--format json` has them all.
const MOST_OBJECTS: usize = 12;
const MOST_VALUES: usize = 40;
const MOST_APPROVALS: usize = 20;
const MOST_PATCH_LINES: usize = 8;

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let entries =
        entries_of(report.command, report.findings.iter().filter(|finding| !finding.is_unchanged()));
    let mut text = String::new();
    let mut workspace = &None;
    for entry in &entries {
        if entry.leads()[0].workspace != *workspace {
            workspace = &entry.leads()[0].workspace;
            text += &format!(
                "{}\n\n",
                bold(&format!("In {}:", workspace.as_deref().unwrap_or("the main workspace")))
            );
        }
        text += &rendered(entry);
        text += "\n\n";
    }
    if report.command != crate::report::Command::Compare
        && entries.iter().filter(|entry| entry.severity() > Severity::Note).count() > 1
    {
        text += &format!("{}\n\n", table(&entries));
    }
    text.extend(report.verdict.iter().map(how_to_approve));
    for section in listed_noise(report).chain(sections(report)) {
        let lines: String =
            section.lines.iter().map(|line| format!("  {}\n", line.replace('\n', " "))).collect();
        text += &format!("{}\n{lines}\n", bold(&format!("{}:", section.heading)));
    }
    let reasons: String = super::tally::reasons(report).map(|line| format!("  {line}\n")).collect();
    if !reasons.is_empty() {
        text += &format!("{}\n{reasons}\n", bold("Not compared:"));
    }
    text += &format!("Read: {}\n", inputs_line(report));
    text.extend(plan_line(report).map(|line| format!("Plan: {line}\n")));
    text.extend(noise_line(report).map(|line| format!("Noise: {line}\n")));
    text.extend(data_line(report, str::to_owned).map(|line| format!("{}\n", bold(&line))));
    text += &format!("{}\n", bold(&verdict(report, &entries)));
    if let Some((gate, line)) = report.verdict.as_ref().zip(gate_line(report, &entries)) {
        text += &outcome(gate, &line);
    }
    out.write_all(inert(&text).as_bytes())
}

/// Not indented or wrapped, so that it can be pasted.
fn how_to_approve(verdict: &Verdict) -> String {
    let part = |heading: &str, items: &[Masked], between: &str| {
        let shown: Vec<&str> = items.iter().take(MOST_APPROVALS).map(Masked::as_str).collect();
        let text = format!("{}\n\n{}\n\n", bold(heading), shown.join(between));
        match items.len() - shown.len() {
            _ if items.is_empty() => String::new(),
            0 => text,
            more => format!("{text}… and {more} more, which `--format json` lists\n\n"),
        }
    };
    part("If this is intended, approve it for one run with:", &verdict.allow, " \\\n")
        + &part("That approves more than it names:", &verdict.also_approved, "\n")
        + &part("To approve it for every run, add to tfsleuth.toml:", &verdict.waivers, "\n\n")
}

fn outcome(verdict: &Verdict, line: &str) -> String {
    let listed = |label: &str, sentences: &[Masked]| {
        let lines =
            shortened(sentences.iter().map(|sentence| format!("{} {sentence}", bold(label))), MOST_APPROVALS);
        if lines.is_empty() { lines } else { lines + "\n" }
    };
    let (remarks, blockers) = (listed("remark:", &verdict.remarks), listed("blocked:", &verdict.blockers));
    let style = Style::new()
        .bold()
        .fg_color(Some(if verdict.passed { AnsiColor::Green } else { AnsiColor::Red }.into()));
    format!("{remarks}{blockers}{style}{line}{style:#}\n")
}

/// A CI runner obeys `##[...]` anywhere in a log, and a line that starts with `::`.
pub fn inert(text: &str) -> String {
    let line = |line: &str| {
        let line = line.replace("##[", "# #[").replace("##vso[", "# #vso[");
        if line.trim_start().starts_with("::") { line.replacen("::", ": :", 1) } else { line }
    };
    text.split_inclusive('\n').map(line).collect()
}

fn bold(text: &str) -> String {
    let style = Style::new().bold();
    format!("{style}{text}{style:#}")
}

fn rendered(entry: &Entry) -> String {
    let leads = entry.leads();
    let groups: Vec<Group> = leads
        .iter()
        .enumerate()
        .map(|(position, lead)| {
            let level = match lead.severity {
                _ if lead.standing() == Some(Standing::Approved) => Level::NOTE.with_name("approved"),
                Severity::Error => Level::ERROR,
                Severity::Warning => Level::WARNING,
                Severity::Note => Level::NOTE,
            };
            let title =
                if position == 0 { lead.summary.as_str() } else { "the same object has another cause" };
            let mut group = Group::with_title(level.primary_title(title).id(lead.cause.id()))
                .elements(body(lead, &leads[..position]));
            if position + 1 == leads.len() {
                group = group.elements(others(entry)).elements(effects(entry));
            }
            group
        })
        .collect();
    let renderer = Renderer::styled().term_width(240);
    groups.into_iter().map(|group| renderer.render(&[group])).collect::<Vec<_>>().join("\n")
}

fn labelled(label: &'static str, text: String) -> Element<'static> {
    Level::NOTE.with_name(label).message(text).into()
}

/// `above` are the object's other causes, whose evidence is not given again.
fn body<'r>(finding: &'r Finding, above: &[&Finding]) -> Vec<Element<'r>> {
    let mut elements: Vec<Element> = finding.location.iter().map(snippet).collect();
    if let Some(sentence) =
        super::blame::sentence(finding).filter(|_| above.iter().all(|other| other.blame != finding.blame))
    {
        let diff: String = super::blame::diff(finding).lines().map(|line| format!("\n  {line}")).collect();
        elements.push(labelled("change", wrapped(&sentence) + &diff));
    }
    elements.push(labelled("why", wrapped(&why(finding))));
    elements
        .extend(loss_line(finding).filter(|_| above.is_empty()).map(|line| labelled("loses", wrapped(line))));
    elements.extend(ruling_line(finding).map(|line| labelled("gate", wrapped(&line))));
    if !finding.values.is_empty() {
        elements.push(labelled("values", shortened(finding.values.iter().map(side_by_side), MOST_VALUES)));
    }
    let given: Vec<String> = above.iter().copied().flat_map(evidence_lines).collect();
    let evidence = evidence_lines(finding).filter(|line| !given.contains(line));
    elements.extend(evidence.map(|line| labelled("evidence", wrapped(&line))));
    for (position, fix) in finding.fixes.iter().enumerate() {
        elements.push(labelled(if position == 0 { "fix" } else { "or" }, remedy(fix)));
        elements.extend(fix.hides.iter().map(|caveat| labelled("caveat", wrapped(caveat))));
    }
    elements
}

fn evidence_lines(finding: &Finding) -> impl Iterator<Item = String> {
    finding.evidence.iter().map(|evidence| format!("{} ({})", evidence.text, evidence_place(evidence)))
}

fn snippet(location: &Location) -> Element<'_> {
    if !location.shows_source() {
        return Origin::path(location.file.as_str()).line(location.line).into();
    }
    let [before, place, after] = &location.source;
    let annotation = AnnotationKind::Primary
        .span(before.len()..before.len() + place.len())
        .label(location.label.as_deref());
    let source = Snippet::source(format!("{before}{place}{after}"));
    source.path(location.file.as_str()).line_start(location.line).annotation(annotation).into()
}

fn remedy(fix: &Fix) -> String {
    let mut text = wrapped(&fix.advice);
    text.extend(fix.command.iter().map(|command| format!("\n  {command}")));
    text.extend(fix.block.iter().flat_map(|block| block.lines()).map(|line| format!("\n  {line}")));
    text.extend(fix.own_edit().into_iter().flat_map(changed_lines).map(|line| format!("\n  {line}")));
    text
}

/// The added and removed lines of a patch that is short enough to read in passing.
fn changed_lines(patch: &str) -> Vec<&str> {
    let is_header =
        |line: &str| ["--- a/", "--- \"a/", "--- /dev/null", "+++ "].iter().any(|it| line.starts_with(it));
    let changed =
        patch.lines().filter(|line| line.starts_with(['+', '-']) && line.len() > 1 && !is_header(line));
    let all: Vec<&str> = changed.collect();
    // A line that is only aligned anew says nothing.
    let is_realigned = |line: &&str| {
        all.iter().any(|other| {
            other[..1] != line[..1]
                && other[1..] != line[1..]
                && other[1..].split_whitespace().eq(line[1..].split_whitespace())
        })
    };
    let changed: Vec<&str> =
        all.iter().copied().filter(|line| all.len() > 8 * MOST_PATCH_LINES || !is_realigned(line)).collect();
    let is_short = changed.len() <= MOST_PATCH_LINES && changed.iter().all(|line| line.len() <= 2 * WIDTH);
    if is_short { changed } else { Vec::new() }
}

fn others(entry: &Entry) -> Option<Element<'static>> {
    let others = entry.objects[1..].iter().map(|causes| marked_name(causes[0]));
    let mut text = shortened(others, MOST_OBJECTS);
    let mut patches = entry.objects.iter().map(|causes| first_patch(causes[0]));
    if patches.next().flatten().is_some_and(|shown| patches.any(|patch| patch != Some(shown))) {
        text += "\n(the patch above is for the first object; `tfsleuth fix` looks at each)";
    }
    (entry.objects.len() > 1).then(|| labelled("likewise", text))
}

fn first_patch(finding: &Finding) -> Option<&str> {
    finding.fixes.first()?.own_edit()
}

fn effects(entry: &Entry) -> Option<Element<'static>> {
    let lines = chain_lines(entry);
    let heading = format!("{} replaced as a result", counted(lines.len(), "more object"));
    (lines.len() > 0).then(|| labelled("chain", format!("{heading}\n{}", shortened(lines, MOST_OBJECTS))))
}

/// Breaks at spaces, but never inside backticks, so that what is to be pasted stays whole.
fn wrapped(text: &str) -> String {
    let (mut lines, mut column, mut in_code) = (String::new(), 0, false);
    let words = text.split(|c| {
        in_code ^= c == '`';
        c == '\n' || (c == ' ' && !in_code)
    });
    for word in words.filter(|word| !word.is_empty()) {
        let width = word.chars().count();
        if column > 0 {
            let fits = column + 1 + width <= WIDTH;
            lines.push(if fits { ' ' } else { '\n' });
            column = if fits { column + 1 } else { 0 };
        }
        lines.push_str(word);
        column += width;
    }
    lines
}

fn table(entries: &[Entry]) -> String {
    const MOST_ROWS: usize = 30;
    let problems = entries.iter().filter(|entry| entry.severity() > Severity::Note);
    let mut table = Table::new();
    table.load_style(comfy_table::presets::NOTHING).set_header(["severity", "cause", "destroys", "where"]);
    for entry in problems.clone().take(MOST_ROWS) {
        let lead = entry.leads()[0];
        let causes: Vec<&str> = entry.leads().iter().map(|finding| finding.cause.id()).collect();
        let workspace = lead.workspace.as_ref().map(|name| format!("{name}: ")).unwrap_or_default();
        let more =
            Some(entry.objects.len() - 1).filter(|&more| more > 0).map(|more| format!(" and {more} more"));
        let place = format!("{workspace}{}{}", lead.subject(), more.unwrap_or_default());
        table.add_row([
            if entry.standing() == Some(Standing::Approved) {
                "approved"
            } else {
                severity_name(entry.severity())
            }
            .into(),
            causes.join(", "),
            entry.destroyed().to_string(),
            place,
        ]);
    }
    let more = problems.skip(MOST_ROWS).count();
    table.trim_fmt() + &if more > 0 { format!("\n … and {more} more") } else { String::new() }
}
