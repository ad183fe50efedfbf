//! JUnit XML: one test case for each finding, and one for the run.

use std::io::{self, Write};

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::alerts::{Alert, alerts};
use super::entries::entries;
use super::phrases::ruling_line;
use super::repository::Repository;
use super::summary::{gate_line, inputs_line, remarks, verdict};
use crate::model::{Map, Severity};
use crate::report::{Masked, Report, Standing};

const NAME: &str = "tfsleuth";

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut suite = TestSuite::new(NAME);
    let mut seen = Map::default();
    for alert in alerts(report, &Repository::around_current_folder()) {
        // Viewers keep one case of each name.
        let name = name(&alert);
        let count = seen.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        suite.add_test_case(case(if *count > 1 { format!("{name} #{count}") } else { name }, &alert));
    }
    suite.add_test_case(whole_run(report));
    let mut junit = quick_junit::Report::new(NAME);
    let xml = junit.add_test_suite(suite).to_string().map_err(io::Error::other)?;
    // The same text to an XML reader, and no command to a CI runner that sees it in a log.
    out.write_all(xml.replace("#[", "#&#91;").replace("vso[", "vso&#91;").replace("::", ":&#58;").as_bytes())
}

fn name(alert: &Alert) -> String {
    let Some(finding) = alert.finding else { return alert.title.clone() };
    let paths: Vec<&str> = finding.paths.iter().map(Masked::as_str).collect();
    let paths = if paths.is_empty() { String::new() } else { format!(" ({})", paths.join(", ")) };
    format!("{}{paths}", alert.title)
}

fn case(name: String, alert: &Alert) -> TestCase {
    let standing = alert.finding.and_then(|finding| finding.standing());
    let mut status = match standing {
        Some(Standing::Approved) => TestCaseStatus::skipped(),
        Some(Standing::Passes) => TestCaseStatus::success(),
        _ if alert.level == Severity::Note => TestCaseStatus::success(),
        _ => TestCaseStatus::non_success(NonSuccessKind::Failure),
    };
    let approval = alert.finding.filter(|_| standing == Some(Standing::Approved)).and_then(ruling_line);
    let why = alert.finding.map_or(alert.title.as_str(), |finding| &finding.why);
    status
        .set_message(approval.as_deref().unwrap_or(why))
        .set_type(alert.rule.id())
        .set_description(alert.message());
    let passes = matches!(status, TestCaseStatus::Success { .. });
    let mut case = TestCase::new(name, status);
    case.set_classname(format!("{NAME}.{}", alert.rule.id()));
    if passes {
        case.set_system_out(alert.message());
    }
    if alert.location.is_some() {
        case.extra.insert("file".into(), alert.file.as_str().into());
        case.extra.insert("line".into(), alert.line().to_string().into());
    }
    case
}

/// A report with no case at all reads as a job that did not run.
fn whole_run(report: &Report) -> TestCase {
    let entries = entries(&report.findings);
    let lines = gate_line(report, &entries).into_iter().chain(super::loss::data_line(report, str::to_owned));
    let lines = lines.chain([verdict(report, &entries)]);
    let lines = lines.chain(remarks(report).map(ToString::to_string));
    let mut case = TestCase::new("the inputs were analysed", TestCaseStatus::success());
    case.set_classname(NAME);
    case.set_system_out(
        lines.chain([format!("Read: {}", inputs_line(report))]).collect::<Vec<_>>().join("\n"),
    );
    case
}
