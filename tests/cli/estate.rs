//! Drift over many workspaces: trees, stored reports, baselines and refreshes.

#![allow(clippy::unwrap_used, reason = "the helpers of a test may panic too")]

use serde_json::{Value, json};

use crate::drift::{entry, plan, state};
use crate::support::{Run, folder_with, run_in, testdata};

const RESOURCE: &str = "resource \"t_vm\" \"a\" {}\n";
/// A log that ends in an error of no known kind.
const FAILED_RUN: &str = "2025-03-01T10:00:00.000Z [INFO]  Terraform version: 1.9.0\n\
    2025-03-01T10:00:00.001Z [INFO]  CLI command args: []string{\"apply\"}\n\n\
    Error: Invalid count argument\n\nIt is not known yet.\n";

/// A plan in which the size has gone from 1 to this.
fn sized(size: u32) -> String {
    let (stored, real) = (json!({"id": "1", "size": 1}), json!({"id": "1", "size": size}));
    plan(&[entry("t_vm.a", &["update"], &stored, &real)], &[entry("t_vm.a", &["no-op"], &real, &real)])
}

/// Each workspace as `NAME: COVERAGE CAUSES`, with `broken` for the coverage of one that is.
pub fn standing(run: &Run) -> Vec<String> {
    let report = run.json();
    let describe = |workspace: &Value| {
        let own = report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|finding| finding["workspace"] == workspace["name"]);
        let causes: String = own.map(|finding| format!(" {}", finding["cause"].as_str().unwrap())).collect();
        let name = workspace["name"].as_str().unwrap();
        match workspace["error"] {
            Value::Null => format!("{name}: {}{causes}", workspace["drift"]["coverage"].as_str().unwrap()),
            _ => format!("{name}: broken"),
        }
    };
    report["workspaces"].as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn a_tree_is_searched_by_content() {
    let object = |size: u32| [("t_vm.a", json!({"id": "1", "size": size}))];
    let tree = folder_with(&[
        ("live/changed/main.tf", format!("{RESOURCE}module \"m\" {{ source = \"../../lib/net\" }}\n")),
        ("live/changed/out/nightly", sized(2)),
        ("live/changed/.terraform/modules/x/main.tf", RESOURCE.into()),
        ("live/changed/package.json", "{\"name\": \"x\"}".into()),
        ("live/changed/README.md", "t_vm.a: Refreshing state... [id=1]".into()),
        ("live/clean/main.tf", RESOURCE.into()),
        ("live/clean/x.json", sized(1)),
        ("live/clean/terraform.tfstate", state("l", 2, &object(1))),
        ("live/clean/terraform.tfstate.backup", state("l", 1, &object(9))),
        ("live/cut/plan.json", sized(2)[..90].into()),
        ("live/unplanned/main.tf", RESOURCE.into()),
        ("live/unplanned/terraform.tfstate.d/dev/terraform.tfstate", state("d", 1, &object(1))),
        ("live/unplanned/terraform.tfstate.d/prod/terraform.tfstate", state("p", 1, &object(2))),
        ("lib/net/main.tf", "variable \"x\" {}\n".into()),
        ("lib/app/main.tf", RESOURCE.into()),
        ("modules/unused/main.tf", RESOURCE.into()),
        ("grunt/terragrunt.hcl", "locals {}\n".into()),
        ("grunt/app/terragrunt.hcl", "terraform {\n  source = \"${get_repo_root()}/lib//app\"\n}\n".into()),
        ("grunt/app/plan.json", sized(3)),
        ("grunt/app/.terragrunt-cache/a/b/main.tf", RESOURCE.into()),
        ("states/a1.tfstate", state("a", 1, &object(1))),
        ("states/a2.tfstate", state("a", 2, &object(2))),
        ("states/b.tfstate", state("b", 1, &object(3))),
    ]);
    let run = run_in(tree.path(), &["drift", "--recursive", ".", "--format", "json"]);
    let expected = [
        "grunt/app: full outside-change",
        "live/changed: full outside-change",
        "live/clean: full",
        "live/cut: broken",
        "live/unplanned/terraform.tfstate.d/dev: none",
        "live/unplanned/terraform.tfstate.d/prod: none",
        "states/a1.tfstate: full outside-change",
        "states/b.tfstate: none",
    ];
    assert_eq!(standing(&run), expected);
    assert_eq!(run.code, 2);
}

#[test]
fn secrets_stay_masked_in_a_tree() {
    let run = run_in(&testdata("aws-drift-two-states"), &["drift", "--recursive", ".", "--format", "json"]);
    assert!(run.causes().contains(&"aws_ssm_parameter.db_password outside-change".into()));
    assert!(!run.stdout.contains("Harbour-Fig") && !run.stdout.contains("Lantern-Moss"));
}

#[test]
fn a_tree_with_no_workspace_is_an_error() {
    let run = run_in(folder_with(&[("notes.txt", "nothing")]).path(), &["drift", "--recursive", "."]);
    assert!(run.code == 2 && run.stderr.contains("holds no root module"), "{}", run.stderr);
}

#[test]
fn reports_of_several_jobs_are_merged_and_stay_apart() {
    let jobs = folder_with(&[("eu", sized(2)), ("us", sized(3))]);
    let run = |arguments: &[&str]| run_in(jobs.path(), arguments);
    let direct = run(&["drift", "eu", "--also", "json=eu.json"]);
    run(&["drift", "us", "--also", "json=us.json"]);
    let merged = run(&["drift", "eu.json", "us.json", "--format", "json", "--exit-code"]);
    assert_eq!(standing(&merged), ["eu.json: full outside-change", "us.json: full outside-change"]);
    assert_eq!(merged.code, 1);
    assert_eq!(run(&["explain", "eu.json"]).stdout.replace("eu.json (report), ", ""), direct.stdout);
    run(&["explain", "eu", "--also", "json=explained.json"]);
    assert!(run(&["drift", "explained.json"]).stderr.contains("is a report of `explain`"));
}

#[test]
fn a_newer_report_is_refused() {
    let folder = folder_with(&[("r.json", r#"{"format_version": 2, "findings": {}}"#)]);
    let run = run_in(folder.path(), &["drift", "r.json"]);
    assert!(
        run.code == 2 && run.stderr.contains("r.json: it is a report of format_version 2"),
        "{}",
        run.stderr
    );
}

#[test]
fn a_baseline_tells_new_from_unchanged_and_resolved_from_unseen() {
    let names = ["absent", "broken", "further", "mended", "same"].map(|name| format!("{name}/plan.json"));
    let then = folder_with(&names.each_ref().map(|name| (name.as_str(), sized(2))));
    let earlier = run_in(then.path(), &["drift", "-r", ".", "--format", "json"]).stdout;
    let now = folder_with(&[
        ("earlier.json", earlier),
        ("broken/plan.json", String::new()),
        ("fresh/plan.json", sized(2)),
        ("further/plan.json", sized(3)),
        ("mended/plan.json", sized(1)),
        ("same/plan.json", sized(2)),
    ]);
    let against = |top| {
        run_in(
            now.path(),
            &["drift", "-r", top, "--baseline", "earlier.json", "--format", "json", "--exit-code"],
        )
    };
    let report = against(".").json();
    let workspaces = |list: &Value, novelty: Value| -> Vec<String> {
        let wanted = list.as_array().unwrap().iter().filter(|finding| finding["novelty"] == novelty);
        wanted.map(|finding| finding["workspace"].as_str().unwrap().to_owned()).collect()
    };
    assert_eq!(workspaces(&report["findings"], json!("new")), ["broken", "fresh", "further"]);
    assert_eq!(workspaces(&report["findings"], json!("unchanged")), ["same"]);
    assert_eq!(workspaces(&report["baseline"]["resolved"], Value::Null), ["mended"]);
    assert_eq!(workspaces(&report["baseline"]["unchecked"], Value::Null), ["absent", "broken"]);
    assert_eq!([against("same").code, against("further").code], [0, 1]);
}

#[test]
fn a_workspace_whose_run_failed_is_not_clean_among_others_and_resolves_nothing() {
    let then = folder_with(&[("failed/plan.json", sized(2)), ("mended/plan.json", sized(2))]);
    let earlier = run_in(then.path(), &["drift", "-r", ".", "--format", "json"]).stdout;
    let now = folder_with(&[
        ("earlier.json", earlier),
        ("failed/plan.json", sized(1)),
        ("failed/apply.log", FAILED_RUN.into()),
        ("mended/plan.json", sized(1)),
    ]);
    let arguments = ["drift", "-r", ".", "--baseline", "earlier.json", "--format", "json", "--exit-code"];
    let run = run_in(now.path(), &arguments);
    assert_eq!(standing(&run), ["failed: partial", "mended: full"]);
    assert_eq!(run.code, 2);
    let baseline = &run.json()["baseline"];
    assert_eq!(
        [&baseline["unchecked"][0]["workspace"], &baseline["resolved"][0]["workspace"]],
        ["failed", "mended"]
    );
}

#[test]
fn a_notice_names_its_workspace_even_where_it_starts_with_the_same_letters() {
    let notice_in = |name: &str| {
        let files =
            [(format!("{name}/plan.json"), sized(1)), (format!("{name}/apply.log"), FAILED_RUN.into())];
        let tree = folder_with(&files.each_ref().map(|(path, text)| (path.as_str(), text)));
        let report = run_in(tree.path(), &["drift", "-r", ".", "--format", "json"]).json();
        report["notices"][0].as_str().unwrap().to_owned()
    };
    let notice = notice_in("zz");
    let own_words = notice.strip_prefix("zz: ").unwrap();
    let name = &own_words[..2];
    assert!(notice_in(name).starts_with(&format!("{name}: ")), "{}", notice_in(name));
}

/// A script stands in for Terraform.
#[cfg(unix)]
mod refresh {
    use std::os::unix::fs::PermissionsExt;
    use std::path::Path;
    use std::process::{Child, Command, Stdio};
    use std::time::{Duration, Instant};

    use super::*;

    /// Where it hangs, it first starts a provider that ignores every signal that it can.
    const SCRIPT: &str = r#"#!/bin/sh
echo "$*" >> calls
for last; do :; done
if [ "$1" = show ]; then cat "$last"; exit; fi
if [ -e hangs ]; then
  touch "$last" "$TMPDIR/plugin-socket"
  (trap '' INT TERM HUP; exec sleep 60) &
  echo $! $$ > pids.new; mv pids.new pids
  wait
fi
[ -e answer.md ] && exec cp answer.md "$last"
printf '\nError: Login refused\n\nNeither %s nor tfvars-phrase-4417 opens it.\n' "$VAULT_TOKEN" >&2
exit 1
"#;

    fn estate(files: &[(&str, &str)]) -> tempfile::TempDir {
        let folder = folder_with(
            &[files, &[("bin/terraform", SCRIPT), ("bin/terragrunt", SCRIPT), ("tmp/.keep", "")]].concat(),
        );
        for program in ["bin/terraform", "bin/terragrunt"] {
            std::fs::set_permissions(folder.path().join(program), PermissionsExt::from_mode(0o755)).unwrap();
        }
        folder
    }

    fn start(folder: &Path, options: &[&str]) -> Child {
        let path = format!("{}:{}", folder.join("bin").display(), std::env::var("PATH").unwrap());
        let mut command = Command::new(env!("CARGO_BIN_EXE_tfsleuth"));
        command.args(["drift", "--recursive", "live", "--refresh", "--format", "json"]).args(options);
        command
            .envs([("PATH", path.as_str()), ("VAULT_TOKEN", "env-phrase-9921")])
            .env("TMPDIR", folder.join("tmp"));
        command.current_dir(folder).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    fn finish(child: Child) -> Run {
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Run { code: output.status.code().unwrap(), stdout, stderr }
    }

    fn soon(what: &str, holds: impl Fn() -> bool) {
        let start = Instant::now();
        while !holds() {
            assert!(start.elapsed() < Duration::from_secs(20), "{what}");
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    /// A process that is dead but not yet reaped counts as gone.
    fn is_running(pid: &str) -> bool {
        match std::fs::read_to_string(format!("/proc/{pid}/stat")) {
            Ok(stat) => !stat.contains(") Z"),
            Err(_) => signal("-0", pid),
        }
    }

    fn signal(which: &str, pid: &str) -> bool {
        Command::new("sh").args(["-c", &format!("kill {which} {pid}")]).output().unwrap().status.success()
    }

    fn assert_nothing_is_left(folder: &Path) {
        let pids = std::fs::read_to_string(folder.join("live/a/pids")).unwrap();
        soon("a process is left", || !pids.split_whitespace().any(is_running));
        assert_eq!(std::fs::read_dir(folder.join("tmp")).unwrap().count(), 1, "a file is left");
    }

    #[test]
    fn a_failed_or_slow_workspace_stops_no_other() {
        let folder = estate(&[
            ("live/a/main.tf", RESOURCE),
            ("live/a/hangs", ""),
            ("live/b/main.tf", "variable \"phrase\" {\n  sensitive = true\n}\n"),
            ("live/b/terraform.tfvars", "phrase = \"tfvars-phrase-4417\"\n"),
            ("live/c/main.tf", RESOURCE),
            ("live/c/answer.md", &sized(2)),
            ("live/d/terragrunt.hcl", "terraform {}\n"),
            ("live/d/answer.md", &sized(1)),
        ]);
        let run = finish(start(folder.path(), &["--timeout", "3s", "--jobs", "2"]));
        assert_eq!(
            standing(&run),
            ["live/a: broken", "live/b: broken", "live/c: full outside-change", "live/d: full"]
        );
        assert_eq!(run.code, 2);
        assert!(run.stdout.contains("time limit of 3 s") && run.stdout.contains("Login refused: Neither"));
        assert!(!run.stdout.contains("-phrase-") && !run.stderr.contains("-phrase-"), "{}", run.stdout);
        let calls = std::fs::read_to_string(folder.path().join("live/c/calls")).unwrap();
        assert!(calls.starts_with("plan -refresh-only -lock=false"), "{calls}");
        assert_nothing_is_left(folder.path());
    }

    #[test]
    fn a_signal_leaves_no_process_and_no_file() {
        for which in ["-INT", "-TERM", "-HUP"] {
            let folder =
                estate(&[("live/a/main.tf", RESOURCE), ("live/a/hangs", ""), ("live/b/main.tf", RESOURCE)]);
            let child = start(folder.path(), &["--jobs", "1"]);
            soon("the refresh did not start", || folder.path().join("live/a/pids").exists());
            assert!(signal(which, &child.id().to_string()));
            let run = finish(child);
            assert!(
                run.code == 2 && run.stdout.is_empty() && run.stderr.contains("interrupted"),
                "{}",
                run.stderr
            );
            assert!(!folder.path().join("live/b/calls").exists());
            assert_nothing_is_left(folder.path());
        }
    }
}
