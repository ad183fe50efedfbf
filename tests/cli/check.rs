//! `tfsleuth check`: what fails, what approves, and what can never pass.

use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::plans::{change, check, plan, replaced, unchanged};
use crate::support::{folder_with, run_in, testdata};

const VPC: &str = "module.network.aws_vpc.this";
const LENIENT: &str =
    "[[waiver]]\naddress = '*'\nreason = 'anything'\n[[severity]]\ntype = '*'\nlevel = 'note'";
const PLAN_TEXT: &str = "\
Terraform will perform the following actions:

  # acme_disk.a will be created
  + resource \"acme_disk\" \"a\" {
      + size = 1
    }
";

fn recorded(case: &str) -> Value {
    serde_json::from_slice(&std::fs::read(testdata(case).join("plan.json")).unwrap()).unwrap()
}

fn with(mut plan: Value, fields: Value) -> Value {
    plan.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    plan
}

fn standings(report: &Value, standing: &str) -> Vec<String> {
    let findings = report["findings"].as_array().unwrap().iter();
    let wanted = findings.filter(|finding| finding["ruling"]["standing"] == standing);
    wanted
        .map(|found| format!("{} {}", found["address"].as_str().unwrap(), found["cause"].as_str().unwrap()))
        .collect()
}

/// `acme_disk.b` is replaced because the unknown `parent` follows `source`, and also for its `size` if asked.
fn following(source: &str, head: Value, own_cause: bool) -> Value {
    let mut follower = replaced("acme_disk.b");
    follower["change"]["before"]["parent"] = json!("old");
    follower["change"]["after_unknown"]["parent"] = json!(true);
    follower["change"]["replace_paths"] =
        if own_cause { json!([["parent"], ["size"]]) } else { json!([["parent"]]) };
    let declared = |address: &str, expressions: Value| {
        let parts: Vec<&str> = address.rsplit('.').collect();
        let mode = if address.starts_with("data.") { "data" } else { "managed" };
        json!({"address": address, "mode": mode, "type": parts[1], "name": parts[0], "expressions": expressions})
    };
    let expressions =
        json!({"parent": {"references": [format!("{source}.id"), source]}, "size": {"constant_value": 2}});
    let resources = [declared(source, json!({})), declared("acme_disk.b", expressions)];
    with(plan(&[head, follower]), json!({"configuration": {"root_module": {"resources": resources}}}))
}

#[test]
fn a_plan_that_destroys_nothing_passes() {
    check(&plan(&[unchanged("acme_disk.a")]), "", &[]).ends(0, "Check passed");
}

#[test]
fn one_allow_of_the_root_approves_its_chain() {
    let plan = recorded("aws-upstream-vpc-chain");
    let failed = check(&plan, "", &["--format", "json"]);
    assert_eq!((failed.code, &failed.json()["verdict"]["allow"]), (1, &json!([format!("--allow {VPC}")])));
    let passed = check(&plan, "", &["--allow", VPC, "--format", "json"]);
    assert_eq!((passed.code, standings(&passed.json(), "approved").len()), (0, 10));
}

#[test]
fn an_allow_in_the_middle_of_a_chain_approves_only_what_is_below() {
    let subnet = r#"module.network.aws_subnet.private["us-west-2a"]"#;
    let run = check(&recorded("aws-upstream-vpc-chain"), "", &["--allow", subnet, "--format", "json"]);
    let approved = standings(&run.json(), "approved");
    assert_eq!((run.code, approved.len()), (1, 4), "{approved:?}");
    assert!(approved.iter().all(|line| line.contains("us-west-2a") || line.contains(r#"proxy["a"]"#)));
}

#[test]
fn a_follower_with_a_cause_of_its_own_needs_its_own_approval() {
    let plan = |own_cause| following("acme_disk.a", replaced("acme_disk.a"), own_cause);
    assert_eq!(check(&plan(false), "", &["--allow", "acme_disk.a"]).code, 0);
    let run = check(&plan(true), "", &["--allow", "acme_disk.a", "--format", "json"]);
    assert_eq!(
        (run.code, standings(&run.json(), "fails")),
        (1, vec!["acme_disk.b config-change".to_owned()])
    );
}

#[test]
fn a_data_source_can_be_the_approved_root() {
    let mut read = change("data.acme_image.x", &["read"], Value::Null, json!({}));
    read["change"]["after_unknown"] = json!({"id": true});
    read["action_reason"] = json!("read_because_dependency_pending");
    let plan = following("data.acme_image.x", read, false);
    check(&plan, "", &[]).ends(1, "--allow data.acme_image.x");
    check(&plan, "", &["--allow", "data.acme_image.x"]).ends(0, "approved by");
}

#[test]
fn the_printed_waivers_and_flags_pass_when_pasted() {
    let addresses = [r#"acme_disk.a["it's \"x\" $HOME"]"#, "acme_disk.b[0]", "random_password.token"];
    let plan = plan(&addresses.map(replaced));
    let text = check(&plan, "", &[]).stdout;
    let waivers = &text[text.find("[[waiver]]").unwrap()..text.find("Read:").unwrap()];
    check(&plan, waivers, &[]).ends(0, "Check passed");
    if cfg!(unix) {
        let flags = text[text.find("--allow").unwrap()..].split("\n\n").next().unwrap();
        let folder = folder_with(&[("plan.json", plan.to_string())]);
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("\"$0\" check plan.json {flags}"), env!("CARGO_BIN_EXE_tfsleuth")]);
        assert!(shell.current_dir(&folder).output().unwrap().status.success(), "{flags}");
    }
}

#[test]
fn an_allow_names_no_more_than_it_says() {
    let plan =
        plan(&[r#"acme_record.r["*.example.com"]"#, r#"acme_record.r["www.example.com"]"#].map(replaced));
    assert_eq!(check(&plan, "", &["--allow", r#"acme_record.r["*.example.com"]"#]).code, 1);
    assert_eq!(check(&plan, "", &["--allow", r#"acme_record.r["*.com"]"#]).code, 0);
    check(&plan, "", &["--allow", "acme_record.typo"]).ends(1, "matches no finding");
}

#[test]
fn fail_on_warning_stops_every_destruction() {
    let disposable = plan(&[replaced("null_resource.a")]);
    assert_eq!(check(&disposable, "", &[]).code, 0);
    assert_eq!(check(&disposable, "", &["--fail-on", "warning"]).code, 1);
    assert_eq!(
        check(&disposable, "fail_on = 'warning'\n[[severity]]\ntype = '*'\nlevel = 'note'", &[]).code,
        1
    );
    assert_eq!(check(&disposable, "fail_on = 'warning'", &["--fail-on", "error"]).code, 0);
}

#[test]
fn nothing_passes_a_failed_deferred_or_unaccounted_plan() {
    let whole = || plan(&[unchanged("acme_disk.a")]);
    let deferred = json!([{"resource_change": {"address": "acme_disk.later"}}]);
    // Before 1.6, only the prior state shows that an instance under `count` was left out.
    let old = |changes: &[Value]| {
        let held = ["acme_disk.a", "acme_disk.b[0]"]
            .map(|at| json!({"address": at, "mode": "managed", "values": {}}));
        json!({
            "format_version": "1.2", "terraform_version": "1.5.7", "resource_changes": changes,
            "configuration": {"root_module": {}},
            "prior_state": {"values": {"root_module": {"resources": held}}},
        })
    };
    assert_eq!(check(&old(&["acme_disk.a", "acme_disk.b[0]"].map(unchanged)), "", &[]).code, 0);
    for plan in [
        with(whole(), json!({"errored": true, "complete": false})),
        with(whole(), json!({"complete": false, "deferred_changes": deferred})),
        recorded("core-prevent-destroy-json"),
        old(&[unchanged("acme_disk.a")]),
        old(&[]),
    ] {
        let run = check(&plan, LENIENT, &["--allow", "*", "--allow-partial", "--address", "acme_disk.a"]);
        run.ends(1, "blocked:");
    }
}

#[test]
fn allow_partial_accepts_a_targeted_plan_but_not_what_it_destroys() {
    let targeted = |change| with(plan(&[change]), json!({"complete": false}));
    check(&targeted(unchanged("acme_disk.a")), LENIENT, &[]).ends(1, "--allow-partial");
    check(&targeted(unchanged("acme_disk.a")), "", &["--allow-partial"]).ends(0, "was not checked");
    assert_eq!(check(&targeted(replaced("acme_disk.a")), "", &["--allow-partial"]).code, 1);
}

#[test]
fn an_excerpt_never_passes() {
    let whole = format!("{PLAN_TEXT}\nPlan: 1 to add, 0 to change, 0 to destroy.\n");
    let miscounted = whole.replace("0 to destroy", "3 to destroy");
    let folder = folder_with(&[("whole", whole), ("cut", PLAN_TEXT.into()), ("miscounted", miscounted)]);
    assert_eq!(run_in(folder.path(), &["check", "whole"]).code, 0);
    for name in ["cut", "miscounted"] {
        run_in(folder.path(), &["check", name, "--allow-partial"]).ends(1, "only a part of a plan");
    }
}

#[test]
fn what_is_no_plan_or_cannot_be_read_is_exit_2() {
    let healthy = plan(&[unchanged("acme_disk.a")]);
    let state = json!({"version": 4, "serial": 1, "lineage": "x", "resources": []});
    let folder = folder_with(&[
        ("plan.json", healthy.to_string()),
        ("cut.json", healthy.to_string()[..70].into()),
        ("empty", String::new()),
        ("state", state.to_string()),
        ("report", check(&healthy, "", &["--format", "json"]).stdout),
        ("log", "2024-01-02T03:04:05.000Z [INFO]  Terraform version: 1.5.7\n".into()),
        ("broken/main.tf", "resource \"acme_disk\" \"a\" {".into()),
        ("other/main.tf", "resource \"acme_queue\" \"q\" {}".into()),
    ]);
    for (inputs, words) in [
        ("state", "no plan"),
        ("report", "no plan"),
        ("log", "no plan"),
        ("other", "no plan"),
        ("-", "empty"),
        ("plan.json empty", "empty"),
        ("plan.json cut.json", "cut.json"),
        ("plan.json missing", "missing"),
        ("plan.json broken", "could not be read"),
        ("plan.json other", "does not belong"),
    ] {
        let arguments: Vec<&str> = ["check"].into_iter().chain(inputs.split(' ')).collect();
        run_in(folder.path(), &arguments).ends(2, words);
    }
}

#[test]
fn a_run_whose_planning_failed_fails_with_or_without_an_older_plan() {
    let failed = "Planning failed. Terraform encountered an error while generating this plan.\n\n\
                  Error: Invalid index\n\n  on main.tf line 3, in output \"x\":\n   3:   value = local.a[0]\n";
    let folder = folder_with(&[
        ("failed", failed.into()),
        ("plan.json", plan(&[unchanged("acme_disk.a")]).to_string()),
    ]);
    run_in(folder.path(), &["check", "failed", "--allow-partial"]).ends(1, "planning failed");
    run_in(folder.path(), &["check", "failed", "plan.json", "--allow-partial"]).ends(1, "planning failed");
}

#[test]
fn an_error_of_no_known_kind_does_not_pass() {
    let applied = "acme_disk.a: Creating...\n\nError: the moon is full\n\n  with acme_disk.a,\n";
    let folder = folder_with(&[
        ("applied", applied.into()),
        ("plan.json", plan(&[unchanged("acme_disk.a")]).to_string()),
    ]);
    run_in(folder.path(), &["check", "plan.json", "applied"]).ends(1, "ended in an error");
}

#[test]
fn address_narrows_the_gate_but_hides_no_blocker() {
    let plan = plan(&[unchanged("acme_disk.a"), replaced("acme_disk.b")]);
    let narrowed = |settings| check(&plan, settings, &["--address", "acme_disk.a"]);
    narrowed("").ends(0, "leaves 1 of the plan's destructions unchecked");
    narrowed("max_destroyed = 0").ends(1, "max_destroyed");
    narrowed("protected.addresses = ['acme_disk.b']").ends(1, "is protected");
    check(&plan, "", &["--address", "acme_disk.typo"]).ends(1, "matches nothing");
}

#[test]
fn one_failing_workspace_fails_the_run() {
    let plans = [("a.json", plan(&[unchanged("acme_disk.a")])), ("b.json", plan(&[replaced("acme_disk.b")]))];
    let folder = folder_with(&plans.map(|(name, plan)| (name, plan.to_string())));
    let with_waiver = |workspace: &str| {
        let waiver = format!("[[waiver]]\nworkspace = '{workspace}'\naddress = '*'\nreason = 'x'");
        std::fs::write(folder.path().join("tfsleuth.toml"), waiver).unwrap();
        run_in(folder.path(), &["check", "a.json", "b.json"])
    };
    with_waiver("a.*").ends(1, "workspace = \"b.json\"");
    assert_eq!(with_waiver("b.*").code, 0);
}

#[test]
fn a_closed_pipe_keeps_the_failure() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = Command::new(env!("CARGO_BIN_EXE_tfsleuth"));
    command.arg("check").arg(testdata("aws-upstream-vpc-chain/plan.json")).stdin(Stdio::null());
    assert_eq!(command.stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap().code(), Some(1));
}

#[test]
fn environments_of_one_module_each_get_the_folder_that_holds_their_plan() {
    let of = |id: &str| {
        let mut change = replaced("x_vm.a");
        change["change"]["before"]["id"] = id.into();
        plan(&[change]).to_string()
    };
    let config = |size: &str| format!("resource \"x_vm\" \"a\" {{\n  size = var.{size}\n}}\n");
    let files = [
        ("a/main.tf", config("small")),
        ("a/plan.json", of("1")),
        ("b/main.tf", config("large")),
        ("b/plan.json", of("2")),
    ];
    let run = run_in(
        folder_with(&files).path(),
        &["check", "--format", "json", "b", "a", "a/plan.json", "b/plan.json"],
    );
    let report = run.json();
    let places = [0, 1].map(|at| &report["findings"][at]["location"]["file"]);
    assert_eq!((run.code, places), (1, [&json!("a/main.tf"), &json!("b/main.tf")]), "{}", run.stderr);
}

#[test]
fn a_plan_that_is_read_in_halves_is_read_whole() {
    let padded = |mut change: Value| {
        change["padding"] = "x".repeat(3 << 20).into();
        change
    };
    let changes = ["x_vm.a", "x_vm.b", "x_vm.c"].map(replaced).map(padded);
    check(&plan(&changes), "", &[]).ends(1, "3 objects will be destroyed");
}
