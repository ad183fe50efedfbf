//! SARIF 2.1.0, with every field that GitHub's code scanning asks for.

use std::collections::BTreeSet;
use std::io::{self, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::alerts::{Alert, Rule, alerts};
use super::repository::Repository;
use super::summary::{remarks, severity_name};
use super::{json, manual};
use crate::model::Map;
use crate::report::{Finding, Report, Standing};
use crate::support::english::counted;

const SCHEMA: &str = "https://json.schemastore.org/sarif-2.1.0.json";
/// GitHub refuses a run with more.
const MOST_RESULTS: usize = 25_000;
/// Of those, it keeps only the worst.
const MOST_KEPT: usize = 5_000;
const NOT_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut alerts = alerts(report, &Repository::around_current_folder());
    alerts.sort_by_key(|alert| std::cmp::Reverse(alert.level));
    let mut notices: Vec<String> = remarks(report).map(ToString::to_string).collect();
    // GitHub ignores `suppressions`, and would keep an alert open for each.
    let is_approved =
        |alert: &mut Alert| alert.finding.and_then(Finding::standing) == Some(Standing::Approved);
    let approved = alerts.extract_if(.., is_approved).count();
    notices.extend((approved > 0).then(|| format!("{} left out", counted(approved, "approved finding"))));
    if alerts.len() > MOST_KEPT {
        notices.push(format!("GitHub's code scanning keeps only the worst {MOST_KEPT} results"));
    }
    if alerts.len() > MOST_RESULTS {
        notices.push(format!("only the worst {MOST_RESULTS} of {} results are listed", alerts.len()));
        alerts.truncate(MOST_RESULTS);
    }
    let rules: BTreeSet<Rule> = alerts.iter().map(|alert| alert.rule).collect();
    let mut on_line: Map<_, usize> = Map::default();
    alerts.iter().for_each(|alert| *on_line.entry(rule_and_line(alert)).or_default() += 1);
    let has_own_line = |alert| on_line[&rule_and_line(alert)] == 1 && alert.location.is_some();
    let notices = notices.iter().map(|notice| json!({"level": "note", "message": message(notice)}));
    let run = json!({
        "tool": {"driver": {
            "name": "tfsleuth",
            "version": env!("CARGO_PKG_VERSION"),
            "rules": rules.into_iter().map(descriptor).collect::<Value>(),
        }},
        "invocations": [{"executionSuccessful": true, "toolExecutionNotifications": notices.collect::<Value>()}],
        "columnKind": "unicodeCodePoints",
        "results": alerts.iter().map(|alert| result(alert, has_own_line(alert))).collect::<Value>(),
    });
    json::write_value(&json!({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}), out)
}

fn descriptor(rule: Rule) -> Value {
    let page = match rule {
        Rule::Gate => "The plan fails the gate, whatever is approved.",
        Rule::Unchecked => "A workspace could not be read or refreshed, so its findings are not known.",
        Rule::Cause(cause) => manual::page(cause),
    };
    let title = page.lines().next();
    json!({
        "id": rule.id(),
        "shortDescription": {"text": title},
        "fullDescription": {"text": title},
        "help": {"text": page, "markdown": page},
    })
}

/// Even plain SARIF text reads `[text](target)` as a link, and `{0}` as a placeholder.
fn message(text: &str) -> Value {
    json!({"text": text.replace("](", "] (").replace('{', "{{").replace('}', "}}")})
}

fn rule_and_line<'a>(alert: &'a Alert) -> (&'static str, &'a str, usize) {
    (alert.rule.id(), &alert.file, alert.line())
}

fn result(alert: &Alert, has_own_line: bool) -> Value {
    let (start, end) = alert.location.map_or((1, 1), |place| (place.column, place.end_column));
    let mut result = json!({
        "ruleId": alert.rule.id(),
        "level": severity_name(alert.level),
        "message": message(&alert.message()),
        "locations": [{"physicalLocation": {
            "artifactLocation": {"uri": utf8_percent_encode(&alert.file, NOT_IN_PATH).to_string()},
            "region": {"startLine": alert.line(), "endLine": alert.line(), "startColumn": start, "endColumn": end},
        }}],
        "partialFingerprints": {"tfsleuth/v1": alert.fingerprint},
    });
    // GitHub reads only this key. Its uploader fills it in from the line's text, and warns where it
    // is set, so it is set only where that would make one alert of several, or a new one of each plan.
    if !has_own_line {
        result["partialFingerprints"]["primaryLocationLineHash"] = json!(alert.fingerprint);
    }
    if let Some(address) = alert.finding.and_then(|finding| finding.address.as_ref()) {
        result["locations"][0]["logicalLocations"] =
            json!([{"fullyQualifiedName": address, "kind": "resource"}]);
    }
    result
}
