//! Whole reports on plans that real Terraform made, compared with snapshots.
//! After a deliberate change: `INSTA_UPDATE=always cargo test --test cli explain`, then read the diff.

use std::process::{Command, Stdio};

use crate::support::{folder_with, run_in, run_with_stdin, testdata};

macro_rules! snapshots {
    ($($name:ident: $($input:literal),+;)*) => {$(
        #[test]
        fn $name() {
            let run = run_in(&testdata(&stringify!($name).replace('_', "-")), &[$($input),+]);
            assert_eq!((run.code, run.stderr.as_str()), (0, ""));
            insta::assert_snapshot!(run.stdout);
        }
    )*};
}

snapshots! {
    aws_added_forcenew_argument: "plan.json", "config";
    aws_ebs_block_device_set: "plan.json", "config";
    aws_equivalent_kms_alias: "plan.json", "config";
    aws_estate_five_problems: "plan.json", "config";
    aws_healthy_moved_block: "plan.json", "config";
    aws_import_block_restored_db: "plan.json", "config";
    aws_module_depends_on: "plan.json", "config";
    aws_newer_ami: "plan.json", "config";
    aws_outside_instance_edits: "plan.json", "config";
    aws_upstream_vpc_chain: "plan.json", "config";
    core_destroy_mode: "plan.json", "config";
    core_index_shift_crlf: "plan.json", "config";
    core_legacy_011: "plan.txt", "config", "state.tfstate";
    core_own_reasons: "plan.json", "config";
    core_prevent_destroy_json: "plan.json", "plan.txt", "config";
    core_provider_upgrade_012: "plan.json", "config";
    core_random_import: "plan.json", "config";
    core_refactor: "plan.json", "config";
    proxmox_import_lost_blocks: "plan.json";
}

fn bytes(path: &str) -> Vec<u8> {
    std::fs::read(testdata(path)).expect("the test file is there")
}

#[test]
fn the_json_report_has_its_documented_shape() {
    let run = run_in(&testdata("core-own-reasons"), &["--format", "json", "plan.json", "config"]);
    insta::assert_snapshot!(run.stdout);
}

#[test]
fn a_chain_has_one_root_without_the_configuration_too() {
    let report = run_in(&testdata("aws-upstream-vpc-chain"), &["--format", "json", "plan.json"]).json();
    let followers =
        report["findings"].as_array().unwrap().iter().filter(|found| found["cause"] == "upstream-change");
    let roots: Vec<_> = followers.map(|found| found["root"].as_str().unwrap()).collect();
    assert_eq!(roots, ["module.network.aws_vpc.this"; 9]);
}

#[test]
fn an_address_narrows_the_report_to_its_chain() {
    let folder = testdata("aws-estate-five-problems");
    let run = run_in(&folder, &["--format", "json", "--address", "*.aws_lambda_permission.*", "plan.json"]);
    assert_eq!(
        run.causes(),
        [
            "module.platform.module.alerting.aws_lambda_permission.page upstream-change",
            r#"module.platform.module.alerting.aws_sns_topic.this["page"] outside-delete"#,
        ]
    );
    assert!(
        run_in(&folder, &["--address", "aws_typo.x", "plan.json"]).stderr.contains("matches no resource")
    );
}

#[test]
fn the_current_folder_is_used_only_where_it_declares_the_plan() {
    let plan = bytes("core-own-reasons/plan.json");
    let matching = run_with_stdin(&testdata("core-own-reasons/config"), &[], &plan);
    assert!(matching.stderr.contains("current folder") && matching.stdout.contains("--> main.tf:"));
    let other = run_with_stdin(&testdata("aws-newer-ami/config"), &[], &plan);
    assert!(other.stderr.is_empty() && !other.stdout.contains("-->"));
}

#[test]
fn inputs_from_another_workspace_are_no_evidence() {
    let inputs = ["core-own-reasons/plan.json", "aws-newer-ami/config", "core-legacy-011/state.tfstate"];
    let run = run_in(&testdata(""), &inputs);
    assert_eq!(run.stderr.matches("from another workspace").count(), 2, "{}", run.stderr);
}

#[test]
fn a_moved_block_ties_a_configuration_only_to_a_state_that_has_its_address() {
    let config = "resource \"t_vm\" \"new\" {}\nmoved {\n  from = t_vm.web\n  to = t_vm.new\n}\n";
    let is_set_aside = |address| {
        let state = crate::drift::state("l", 1, &[(address, serde_json::json!({"id": "1"}))]);
        let folder = folder_with(&[("state", state.as_str()), ("config/main.tf", config)]);
        run_in(folder.path(), &["state", "config"]).stderr.contains("from another workspace")
    };
    assert_eq!(["t_vm.web", "t_vm.webhook"].map(is_set_aside), [false, true]);
}

#[test]
fn different_plans_are_separate_workspaces() {
    let inputs = ["--format", "json", "aws-newer-ami/plan.json", "core-destroy-mode/plan.json"];
    let report = run_in(&testdata(""), &inputs).json();
    let names: Vec<_> = report["workspaces"].as_array().unwrap().iter().map(|found| &found["name"]).collect();
    assert_eq!(names, [inputs[2], inputs[3]]);
}

#[test]
fn a_file_that_does_not_parse_costs_a_notice() {
    let folder = folder_with(&[
        ("plan.json", bytes("core-own-reasons/plan.json")),
        ("c/bad.tf", b"resource {{".into()),
    ]);
    let run = run_in(folder.path(), &["plan.json", "c"]);
    assert_eq!(run.code, 0);
    assert!(run.stderr.contains("bad.tf") && run.stdout.contains("[tainted]"), "{}", run.stderr);
}

#[test]
fn a_plan_of_the_wrong_shape_is_refused_without_quoting_it() {
    for (json, cause) in [
        (r#"{"format_version":"2.0","resource_changes":[]}"#, "upgrade tfsleuth"),
        (r#"{"format_version":"1.2","resource_changes":"hunter2"}"#, "wrong type at line 1"),
        (r#"{"format_version":"1.2","resource_changes":[{"address":"a.b"}]}"#, "missing field `change`"),
        (
            r#"{"resource_changes":[{"address":"hunter2","change":{"actions":["delete"]}}]}"#,
            "not a resource address",
        ),
        (r#"{"version":5,"lineage":"x"}"#, "version 5"),
    ] {
        let run = run_in(folder_with(&[("given", json)]).path(), &["given"]);
        assert_eq!(run.code, 2, "{json}");
        assert!(run.stderr.contains("given: ") && run.stderr.contains(cause), "{}", run.stderr);
        assert!(!run.stderr.contains("hunter2"));
    }
}

#[test]
fn colour_is_for_terminals_and_yields_to_no_color() {
    let coloured = |variables: &[(&str, &str)]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tfsleuth"));
        command.env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE").envs(variables.iter().copied());
        command.arg(testdata("core-own-reasons/plan.json")).output().unwrap().stdout.contains(&0x1b)
    };
    assert!(!coloured(&[]));
    assert!(coloured(&[("CLICOLOR_FORCE", "1")]));
    assert!(!coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = Command::new(env!("CARGO_BIN_EXE_tfsleuth"));
    let output = command
        .arg(testdata("core-refactor/plan.json"))
        .stdout(writer)
        .stderr(Stdio::piped())
        .output()
        .unwrap();
    assert_eq!((output.status.code(), output.stderr.len()), (Some(0), 0));
}

#[test]
fn cause_ids_never_change() {
    let run = run_in(&testdata(""), &["causes"]);
    let ids: Vec<_> = run.stdout.lines().filter_map(|line| line.split(' ').next()).collect();
    insta::assert_snapshot!(ids.join("\n"));
    assert!(run_in(&testdata(""), &["causes", "import-gap"]).stdout.contains("ignore_changes"));
    assert_eq!(run_in(&testdata(""), &["causes", "no-such"]).code, 2);
}

#[test]
fn completions_and_the_man_page_know_every_command() {
    for arguments in [&["completions", "bash"][..], &["completions", "powershell"], &["man"], &["--help"]] {
        let text = run_in(&testdata(""), arguments).stdout;
        assert!(["explain", "check", "drift", "fix"].iter().all(|name| text.contains(name)), "{arguments:?}");
    }
}

#[test]
fn a_for_each_that_an_old_plan_hides_does_not_make_it_incomplete() {
    let causes = run_in(&testdata("hidden-for-each"), &["--format", "json", "plan.json"]).causes();
    assert!(causes.len() == 3 && !causes.concat().contains("incomplete-plan"), "{causes:?}");
}
