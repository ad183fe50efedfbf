//! `--format html`, as text. What needs a browser is in tests/browser.

use serde_json::{Value, json};

use crate::support::{folder_with, run_in, testdata};

fn page_of(case: &str, command: &str) -> String {
    run_in(&testdata(case), &[command, "plan.json", "config", "--format", "html"]).stdout
}

/// The page for a plan that replaces one disk.
fn page_with(before: Value, after: Value, sensitive: Value) -> String {
    let change = json!({
        "actions": ["delete", "create"], "before": before, "after": after, "after_unknown": {},
        "before_sensitive": sensitive, "after_sensitive": sensitive, "replace_paths": [["zone"]],
    });
    let plan = json!({"format_version": "1.2", "planned_values": {}, "resource_changes": [{
        "address": "example_disk.a", "mode": "managed", "type": "example_disk", "name": "a", "change": change,
    }]});
    let folder = folder_with(&[("plan.json", plan.to_string())]);
    let run = run_in(folder.path(), &["explain", "plan.json", "--format", "html"]);
    assert_eq!(run.code, 0, "{}", run.stderr);
    run.stdout
}

#[test]
fn the_page_names_every_finding_and_links_to_nothing_outside() {
    for command in ["explain", "check", "drift"] {
        let case = "aws-estate-five-problems";
        let page = page_of(case, command);
        let text: String = page.split('<').filter_map(|part| Some(part.split_once('>')?.1)).collect();
        let report = run_in(&testdata(case), &[command, "plan.json", "config", "--format", "json"]).json();
        let findings = report["findings"].as_array().expect("a list of findings");
        assert!(!findings.is_empty());
        for address in findings.iter().filter_map(|finding| finding["address"].as_str()) {
            assert!(text.contains(&address.replace('"', "&#34;")), "{command} leaves out {address}");
        }
        assert!(page.contains("content=\"default-src 'none';"));
        assert!(
            page.split(" href=\"").skip(1).all(|link| link.starts_with('#') || link.starts_with("data:,"))
        );
        assert!(!page.contains(" src="));
    }
}

#[test]
fn a_chain_has_a_line_for_each_step() {
    let page = page_of("aws-upstream-vpc-chain", "explain");
    assert_eq!(page.matches("<span class=\"edge\">").count(), 9);
    assert_eq!(page.matches("<ul").count(), page.matches("</ul>").count());
}

#[test]
fn the_part_that_differs_is_marked() {
    let page = page_with(json!({"zone": "eu-west-1a"}), json!({"zone": "eu-west-1b"}), json!({}));
    assert!(page.contains("eu-west-<mark>1a</mark>") && page.contains("eu-west-<mark>1b</mark>"));
}

#[test]
fn a_secret_is_masked() {
    let page = page_with(json!({"zone": "hunter2"}), json!({"zone": "hunter3"}), json!({"zone": true}));
    assert!(page.contains("zone") && !page.contains("hunter"));
}

#[test]
fn markup_and_commands_for_a_ci_runner_stay_text() {
    let planted = "<img id=x> ##[error] ##vso[task]";
    let page = page_with(json!({"zone": "a"}), json!({"zone": planted}), json!({}));
    assert!(page.contains("&#60;img id=x&#62; ##&#91;error] ##vso&#91;task]"));
    assert!(!page.contains("<img") && !page.contains("##["));
}
