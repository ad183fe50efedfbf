//! The gate passes only what it has accounted for, and an approval follows only proven links.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use serde_json::json;

use crate::plans::{Plan, UNKNOWN, change, check, plan, replaced, unchanged};
use crate::support::{Run, folder_with, run_fault, run_in};

const REFRESH: &str = "x_vm.a: Refreshing state... [id=vm-1]\n";
const NO_CHANGES: &str = "\nNo changes. Your infrastructure matches the configuration.\n";
const LEGEND: &str = "\nTerraform used the selected providers to generate the following execution\n";
const ACTIONS: &str = "\nTerraform will perform the following actions:\n\n";

fn replacement(phrase: &str, size: &str) -> String {
    format!(
        "{LEGEND}{ACTIONS}  # x_vm.a {phrase}\n-/+ resource \"x_vm\" \"a\" {{\n      ~ id   = \"vm-1\" -> (known after apply)\n\
         {size}\n    }}\n\nPlan: 1 to add, 0 to change, 1 to destroy.\n"
    )
}

fn check_texts(texts: &[&str]) -> Run {
    let names = ["a.log", "b.log", "c.log"];
    let files: Vec<_> = names.into_iter().zip(texts.iter().copied()).collect();
    run_in(folder_with(&files).path(), &[&["check"], &names[..texts.len()]].concat())
}

#[test]
fn a_failure_anywhere_in_a_log_blocks() {
    run_fault("gate-planning-failed-ignored", "check job.log").ends(1, "planning failed");
    run_fault("gate-second-plan-cut", "check job.log").ends(1, "ends in no plan");
    run_fault("gate-terragrunt-failed-unit", "check run.log").ends(1, "Check FAILED");
    let clean = format!("{REFRESH}{NO_CHANGES}");
    for failure in [
        "Interrupt received.\n",
        "Error: Terraform exited with code 1.\n",
        "time=2026-01-01T00:00:00Z level=error msg=Module db has finished with an error\n",
        "$ terraform plan\n",
    ] {
        check_texts(&[&format!("{clean}{failure}")]).ends(1, "blocked:");
    }
}

#[test]
fn what_only_looks_like_a_failure_passes() {
    let clean = format!("{REFRESH}{NO_CHANGES}");
    for after in [
        clean.as_str(),
        "Error: Terraform exited with code 2.\n",
        "12:00:00.000 WARN   a flag is deprecated\n",
        "$ terraform plan -out=tfplan > /dev/null\n",
    ] {
        check_texts(&[&format!("{clean}{after}")]).ends(0, "Check passed");
    }
}

#[test]
fn two_plans_that_disagree_stay_two() {
    run_fault("gate-two-plans-merged", "check dev.txt prod.txt")
        .ends(1, "error[config-change]: local_file.conf");
    let text = replacement("must be replaced", "      ~ size = 1 -> 2 # forces replacement");
    let other = replacement("must be replaced", "      ~ size = 1 -> 3 # forces replacement");
    check_texts(&[&text, &text]).says("1 object will be destroyed");
    check_texts(&[&text, &other]).says("2 objects will be destroyed");
}

#[test]
fn plan_json_must_account_for_its_own_state() {
    run_fault("gate-resource-changes-stripped", "check plan.json")
        .ends(1, "`resource_changes` have been taken out");
    run_fault("gate-tofu-target-json", "check plan.json").ends(1, "--allow-partial");
    run_fault("gate-tofu-target-json", "check plan.json --allow-partial").ends(0, "the plan is partial");
}

#[test]
fn the_addresses_of_0_12_are_no_sign_of_a_partial_plan() {
    let mut old = plan(&[unchanged("module.m.x_vm.a[0]")]);
    let stored = json!({"address": "x_vm.a", "mode": "managed", "index": 0, "values": {}});
    old["prior_state"] = json!({"values": {"root_module": {"child_modules": [{"address": "module.m", "resources": [stored]}]}}});
    check(&old, "", &[]).ends(0, "Check passed");
}

#[test]
fn an_unknown_action_blocks_in_a_pair_and_in_text() {
    for pair in [["forget", "shred"], ["create", "shred"], ["update", "forget"]] {
        check(&plan(&[change("x_vm.a", &pair, json!({}), json!({}))]), "", &[]).ends(1, "does not know");
    }
    let text =
        format!("{ACTIONS}  # x_vm.a will be shredded\n\nPlan: 0 to add, 0 to change, 0 to destroy.\n");
    check_texts(&[&text]).ends(1, "does not know");
}

#[test]
fn a_destroy_provisioner_makes_a_disposable_type_an_error() {
    run_fault("gate-destroy-provisioner", "check plan.json").ends(0, "terraform_data.cluster");
    run_fault("gate-destroy-provisioner", "check plan.json config").ends(1, "terraform_data.cluster");
}

#[test]
fn a_waiver_names_its_workspace_even_where_that_is_alone() {
    run_fault("gate-waiver-with-one-unit", "check plans/db/tfplan.json").ends(0, "approved[");
    run_fault("gate-waiver-with-one-unit", "check --recursive plans").ends(0, "approved[");
}

#[test]
fn a_guessed_link_extends_no_approval() {
    run_fault("gate-guessed-chain-approved", "check plan.json --allow random_pet.label")
        .ends(1, "--allow random_password.db");
}

#[test]
fn an_approval_says_which_objects_with_data_it_also_covers() {
    let chain = |old: &str| {
        Plan::default()
            .replace(
                "x_net.a",
                &["size"],
                json!({"id": "net-12345", "size": 1}),
                json!({"id": UNKNOWN, "size": 2}),
            )
            .replace("aws_db_instance.b", &["net"], json!({"net": old}), json!({"net": UNKNOWN}))
    };
    let sentence = "`--allow x_net.a` also approves destroying `aws_db_instance.b`, which holds data";
    chain("net-12345").try_run(&["check"]).ends(1, sentence);
    chain("net-12345").try_run(&["check", "--allow", "x_net.a"]).ends(0, sentence);
    chain("for net-12345").try_run(&["check", "--allow", "x_net.a"]).ends(1, "possible, not proven");
}

#[test]
fn recursive_enters_hidden_folders_and_misses_no_root() {
    let (clean, destroying) =
        (plan(&[unchanged("x_vm.a")]).to_string(), plan(&[replaced("x_vm.a")]).to_string());
    let folder =
        folder_with(&[("out/a/tfplan.json", &clean), ("out/.terragrunt-stack/b/tfplan.json", &destroying)]);
    run_in(folder.path(), &["check", "--recursive", "out"])
        .ends(1, "In out/.terragrunt-stack/b/tfplan.json:");

    let source = r#"resource "x_vm" "a" {}"#;
    let folder = folder_with(&[("a/main.tf", source), ("a/plan.json", &clean), ("b/main.tf", source)]);
    run_in(folder.path(), &["check", "--recursive", "."]).ends(1, "`b` has no plan");
    run_in(folder.path(), &["check", "--recursive", ".", "--allow-partial"]).ends(0, "`b` has no plan");
}

/// Whole runs that pass, whole runs that fail, and runs that are cut short.
fn any_log() -> impl Strategy<Value = String> {
    let endings = vec![
        NO_CHANGES.to_owned(),
        replacement("is tainted, so must be replaced", ""),
        replacement("must be replaced", "      ~ size = 1 -> 2 # forces replacement"),
        "\nPlanning failed. Terraform encountered an error while generating this plan.\n".into(),
        "╷\n│ Error: Unsupported argument\n│ \n│ It is not expected here.\n╵\n".into(),
        "12:00:00.000 ERROR  Run failed: 1 error occurred:\n".into(),
        String::new(),
        LEGEND.into(),
        format!("{LEGEND}{ACTIONS}"),
        format!("{LEGEND}{ACTIONS}  # x_vm.b will be destroyed\n"),
        "\nPlan: 1 to add, 0 to change, 1 to destroy.\n".into(),
    ];
    let openings = vec!["", "$ terraform plan\n", "Initializing the backend...\n"];
    (prop::sample::select(openings), prop::sample::select(endings))
        .prop_map(|(opening, ending)| format!("{opening}{REFRESH}{ending}"))
}

#[test]
fn neither_another_input_nor_a_joined_log_turns_a_failure_into_a_pass() {
    let config = Config { cases: 120, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]));
    let failing = any_log().prop_filter("it passes", |log| check_texts(&[log]).code != 0);
    let outcome = runner.run(&(failing, any_log()), |(failing, other)| {
        let (first, last) = (format!("{failing}{other}"), format!("{other}{failing}"));
        for texts in [&[&*failing, &other][..], &[&other, &failing], &[&first], &[&last]] {
            prop_assert_ne!(check_texts(texts).code, 0, "{:#?}", texts);
        }
        Ok(())
    });
    outcome.unwrap();
}
