//! Inputs as people paste them and as other versions write them, and the program that made them.

use crate::support::{copy_of, folder_with, run_fault, run_in, testdata};

#[test]
fn a_damaged_box_is_read_as_a_whole_one() {
    for name in ["read-box-first-bar-lost", "read-box-with-ascii-bars"] {
        run_fault(name, "paste.txt")
            .ends(0, "[inconsistent-result]: libvirt_volume.scratch")
            .says("42949672960");
    }
}

#[test]
fn any_fixed_label_is_taken_off() {
    let wanted = r#"[inconsistent-result]: module.apps["billing"].google_service_account.runtime"#;
    run_fault("read-ci-label-without-box", "build.log").ends(0, wanted);
    let excerpt = "  # x_vm.a must be replaced\n-/+ resource \"x_vm\" \"a\" {\n      ~ size = 1 -> 2 # forces replacement\n    }\n";
    for label in ["runner-7 | ", ">>> ", "| "] {
        let labelled: String = excerpt.lines().map(|line| format!("{label}{line}\n")).collect();
        run_in(folder_with(&[("paste", labelled)]).path(), &["paste"])
            .ends(0, "error[config-change]: x_vm.a");
    }
}

#[test]
fn what_a_provisioner_prints_is_no_error_of_terraforms() {
    let lines =
        ["Error: retrying", "waiting", "done"].map(|line| format!("x_vm.a (local-exec): {line}\n")).concat();
    let log = lines + "Apply complete! Resources: 1 added, 0 changed, 0 destroyed.\n";
    run_in(folder_with(&[("log", log)]).path(), &["log"]).ends(0, "No plan was given");
}

#[test]
fn a_fence_may_share_a_line_with_the_paste() {
    run_fault("read-heading-on-fence-line", "comment.md")
        .ends(0, r#"]: module.cache.acme_cluster.this["main"] will"#)
        .lacks("excerpt");
}

#[test]
fn the_forms_of_other_versions_are_read() {
    run_fault("read-drift-entries-without-address", "plan.json").ends(0, "random_pet.site will be destroyed");
    run_fault("read-tofu-identity-import-text", "plan.txt").ends(0, "error[import-gap]: acme_store.logs");
    run_fault("drift-count-added-is-no-outside-delete", "plan.json").ends(0, "No problems found");
    for stream in ["terraform.jsonl", "tofu.jsonl"] {
        run_fault("read-stream-create-then-forget", stream).ends(0, "1 to forget").lacks("excerpt");
    }
}

#[test]
fn files_that_terraform_accepts_parse() {
    for name in ["read-hcl-heredoc-forms", "read-hcl-multiline-for"] {
        let entries = std::fs::read_dir(testdata("faults").join(name)).unwrap().map(Result::unwrap);
        let folders: Vec<_> = entries.filter(|entry| entry.path().is_dir()).collect();
        assert!(folders.len() > 1);
        for folder in folders {
            run_fault(name, &format!("check plan.json {}", folder.file_name().display()))
                .ends(0, "Check passed");
        }
    }
}

#[test]
fn a_folder_brings_the_state_of_its_selected_workspace() {
    run_fault("read-folder-state-beside-schema", ". schema.json").ends(0, "]: acme_store.logs");
    let folder = copy_of("faults/read-selected-workspace-state/config");
    std::fs::create_dir(folder.path().join(".terraform")).unwrap();
    std::fs::write(folder.path().join(".terraform/environment"), "prod").unwrap();
    run_in(folder.path(), &["."]).ends(0, "terraform.tfstate.d/prod/terraform.tfstate (state)");
}

#[test]
fn installed_modules_are_found_under_tf_data_dir() {
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_tfsleuth"));
    command
        .current_dir(testdata("faults/read-tf-data-dir/config"))
        .env("TF_DATA_DIR", "data")
        .args(["../plan.json", "."]);
    let report = String::from_utf8(command.output().unwrap().stdout).unwrap();
    assert!(
        report.contains("--> main.tf:1:1") && report.contains("at data/modules/names/main.tf:2"),
        "{report}"
    );
    let traced = run_in(&testdata("faults/read-tf-data-dir/config"), &["trace", "."]);
    assert!(traced.stderr.contains("module.names is not installed"), "{}", traced.stderr);
}

#[test]
fn the_program_that_made_the_plan_decides_files_and_commands() {
    run_fault("read-tofu-file-under-terraform", "plan.json config").ends(0, "main.tf:2:");
    run_fault("fix-edits-tofu-file-for-terraform/live", "fix plan.json .").ends(0, "+++ b/main.tf @@");
    run_fault("cause-tofu-commands", "plan.json").ends(0, "tofu untaint x_vm.a");
}

#[cfg(unix)]
#[test]
fn tofu_is_tried_where_terraform_cannot_read_a_saved_plan() {
    let folder = testdata("faults/read-tofu-saved-plan-full-source");
    let path = format!("{}:{}", folder.join("bin").display(), std::env::var("PATH").unwrap());
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_tfsleuth"));
    let report = command.current_dir(folder).env("PATH", path).arg("saved.plan").output().unwrap().stdout;
    assert!(String::from_utf8(report).unwrap().contains("random_pet.site will be destroyed"));
}
