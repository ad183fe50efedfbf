//! The script of the GitHub Action, run with the variables that a runner gives it.
#![cfg(unix)]

use std::process::Command;

use crate::plans::{plan, replaced};
use crate::support::folder_with;

struct Step {
    code: Option<i32>,
    log: String,
    outputs: String,
    summary: String,
}

fn step(inputs: &[(&str, &str)]) -> Step {
    let plan = plan(&[r#"acme_disk.a["x y"]"#, "acme_disk.b"].map(replaced));
    let folder = folder_with(&[("the plan.json", plan.to_string())]);
    let file = |name: &str| folder.path().join(name);
    let mut bash = Command::new("bash");
    bash.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/.ci/action")).current_dir(&folder);
    bash.env("RUNNER_TEMP", folder.path()).env("GITHUB_OUTPUT", file("outputs"));
    bash.env("GITHUB_STEP_SUMMARY", file("summary")).env("INPUT_PROGRAM", env!("CARGO_BIN_EXE_tfsleuth"));
    let output = bash.env("INPUT_PLAN", "the plan.json\n").envs(inputs.iter().copied()).output().unwrap();
    let read = |name| std::fs::read_to_string(file(name)).unwrap_or_default();
    let log = String::from_utf8(output.stdout).unwrap();
    Step { code: output.status.code(), log, outputs: read("outputs"), summary: read("summary") }
}

#[test]
fn a_failing_step_still_leaves_its_reports() {
    let failed = step(&[("INPUT_ALLOW", "acme_disk.b $(echo '*')")]);
    assert_eq!(failed.code, Some(1));
    assert!(failed.log.contains("::error title=tfsleuth config-change::"), "{}", failed.log);
    assert!(failed.summary.contains("check failed"));
    assert!(failed.outputs.contains("sarif=") && !failed.outputs.contains("passed=true"));
}

#[test]
fn each_line_of_allow_is_one_address() {
    let passed = step(&[("INPUT_ALLOW", "  acme_disk.a[\"x y\"]\r\n\nacme_disk.b\n")]);
    assert_eq!(passed.code, Some(0), "{}", passed.log);
    assert!(passed.outputs.ends_with("passed=true\n"));
}

#[test]
fn a_bad_input_fails_the_step() {
    let bad = [
        ("INPUT_PLAN", " "),
        ("INPUT_PLAN", "--help"),
        ("INPUT_ALLOW_PARTIAL", "yes"),
        ("INPUT_FAIL_ON", "never"),
    ];
    for input in bad {
        let refused = step(&[input]);
        assert_eq!(refused.code, Some(2), "{input:?}");
        assert_eq!(refused.outputs, "passed=false\n");
    }
}
