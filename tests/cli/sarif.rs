//! What GitHub's code scanning makes of a SARIF report.

use serde_json::{Value, json};

use crate::plans::{plan, replaced};
use crate::support::{folder_with, run_in};

fn run_of(flags: &[&str]) -> Value {
    let config = "resource \"acme_disk\" \"one\" {\n  size = 2\n}\n\
        resource \"acme_disk\" \"many\" {\n  count = 2\n  size  = 2\n}\n";
    let plan = plan(&["acme_disk.many[0]", "acme_disk.many[1]", "acme_disk.one"].map(replaced));
    let folder = folder_with(&[("main.tf", config), ("plan.json", &plan.to_string())]);
    run_in(folder.path(), &[&["check", "plan.json", ".", "--format", "sarif"], flags].concat()).json()["runs"]
        [0]
    .take()
}

#[test]
fn only_results_that_share_a_line_override_the_uploaders_fingerprint() {
    let run = run_of(&[]);
    let prints: Vec<&Value> =
        run["results"].as_array().unwrap().iter().map(|it| &it["partialFingerprints"]).collect();
    let overriding: Vec<&Value> = prints.iter().map(|print| &print["primaryLocationLineHash"]).collect();
    assert_eq!(overriding, [&prints[0]["tfsleuth/v1"], &prints[1]["tfsleuth/v1"], &Value::Null]);
    assert!(overriding[0] != overriding[1] && prints[2]["tfsleuth/v1"].is_string());
}

#[test]
fn an_approved_finding_opens_no_alert() {
    let run = run_of(&["--allow", "acme_disk.one"]);
    assert_eq!(run["results"].as_array().unwrap().len(), 2);
    let notices = run["invocations"][0]["toolExecutionNotifications"].as_array().unwrap();
    assert!(notices.iter().any(|notice| notice["message"]["text"] == json!("1 approved finding left out")));
}
