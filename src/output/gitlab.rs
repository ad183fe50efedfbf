//! GitLab's code quality report.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::alerts::{Alert, alerts};
use super::json;
use super::repository::Repository;
use crate::model::Severity;
use crate::report::Report;

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let alerts = alerts(report, &Repository::around_current_folder());
    json::write_value(&alerts.iter().map(issue).collect::<Value>(), out)
}

fn issue(alert: &Alert) -> Value {
    let severity = match alert.level {
        Severity::Error if alert.finding.is_none_or(|finding| finding.holds_data) => "blocker",
        Severity::Error => "critical",
        Severity::Warning => "minor",
        Severity::Note => "info",
    };
    // The merge request's widget shows only this, on one line.
    let why = alert.finding.map(|finding| format!(": {}", finding.why)).unwrap_or_default();
    let loss = alert.finding.map(super::loss::mark).unwrap_or_default();
    json!({
        "description": format!("{}{loss}{why}", alert.title).replace('\n', " "),
        "content": {"body": super::markup::block("text", &alert.message())},
        "check_name": alert.rule.id(),
        "fingerprint": alert.fingerprint,
        "severity": severity,
        "location": {"path": alert.file, "lines": {"begin": alert.line()}},
    })
}
