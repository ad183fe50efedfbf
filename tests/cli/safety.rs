//! What `fix` does without `--unsafe`, what it claims, and how `--write` touches the disk.

use serde_json::json;

use crate::plans::Plan;
use crate::support::{copy_of, run_fault, run_in};

/// The plain command prints no patch and gives this reason, and `--unsafe` prints one with this line.
#[track_caller]
fn needs_unsafe(fault: &str, inputs: &str, reason: &str, line: &str) {
    assert_eq!(run_fault(fault, &format!("fix {inputs}")).ends(0, reason).stdout, "");
    run_fault(fault, &format!("fix --unsafe {inputs}")).ends(0, line);
}

#[test]
fn ignoring_needs_proof_of_an_import() {
    needs_unsafe(
        "fix-safe-by-count-of-defaults",
        "plan.json .",
        "may be newly added",
        "ignore_changes = [encrypted]",
    );
    needs_unsafe(
        "fix-safe-by-leftover-import-block",
        "plan.json config",
        "needs --unsafe",
        "ignore_changes = [",
    );
}

#[test]
fn a_move_needs_a_name_or_an_id() {
    needs_unsafe("fix-safe-move-hands-over-secret", "plan.json .", "no name or id shows", "+moved {");
    let renamed = Plan::default()
        .delete("x_db.old", json!({"name": "orders"}))
        .create("x_db.new", json!({"name": "orders"}))
        .file("main.tf", "resource \"x_db\" \"new\" {}\n");
    renamed.run(&["fix"]).says("+ from = x_db.old");
}

#[test]
fn an_edit_that_may_be_meant_is_not_undone() {
    needs_unsafe("fix-safe-undoes-content-edit", "plan.json .", "respells it", "README.MD");
    needs_unsafe("fix-safe-undoes-removed-argument", "plan.json .", "left out on purpose", "+ prefix");
}

#[test]
fn a_pack_can_say_that_the_api_respells_a_value() {
    let pack = "format_version = 1\nsources = [\"acme/x\"]\ntype_prefixes = [\"x_\"]\n\
                [[resources.x_vm.facts]]\nkind = \"normalised\"\npaths = [\"zone\"]\nsource = \"its manual\"\n";
    let plan = Plan::default()
        .replace("x_vm.a", &["zone"], json!({"zone": "a"}), json!({"zone": "A"}))
        .file("main.tf", "resource \"x_vm\" \"a\" {\n  zone = \"A\"\n}\n")
        .file("x.toml", pack);
    plan.run(&["fix"]).says("needs --unsafe");
    plan.run(&["fix", "--pack", "x.toml"]).says("+ zone = \"a\"");
}

#[test]
fn a_value_in_a_shared_module_names_its_other_callers() {
    let folder = copy_of("faults/fix-safe-breaks-other-root");
    let run = run_in(&folder.path().join("prod"), &["fix", "plan.json", "."]);
    assert_eq!(run.ends(0, "also changes `../dev`").stdout, "");
}

#[test]
fn nothing_is_claimed_that_was_not_done() {
    run_fault("fix-claims-edit-is-there", "fix plan.json config --unsafe")
        .ends(0, r#"aws_subnet.data["b"]"#)
        .lacks("already has");
    run_fault("fix-half-shift", "fix plan.json . --unsafe")
        .ends(0, "from = random_pet.p[1]")
        .says("from = random_pet.q[1]");
    run_fault("fix-writes-computed-attribute", "fix plan.json config --unsafe")
        .ends(0, "ignore_changes = [ami]")
        .lacks("public_dns =");
}

#[test]
fn a_patch_names_its_files_from_the_current_folder() {
    let folder = copy_of("faults/fix-patch-parent-module");
    run_in(&folder.path().join("live"), &["fix", "plan.json", "."])
        .ends(0, "`git apply` would refuse this patch");
    let live = folder.path().join("live");
    let inputs = [live.join("plan.json"), live].map(|path| path.to_str().unwrap().to_owned());
    let report = run_in(folder.path(), &["--format", "json", &inputs[0], &inputs[1]]).json();
    assert!(
        report["findings"][0]["fixes"][0]["patch"].as_str().unwrap().starts_with("--- a/modules/m/main.tf\n")
    );
}

#[cfg(unix)]
mod on_disk {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
    use std::path::Path;
    use std::process::{Child, Command, Stdio};

    use nix::sys::signal::{Signal, kill};
    use nix::unistd::Pid;
    use serde_json::json;

    use crate::plans::{plan, replaced};
    use crate::support::{copy_of, folder_with, run_in};

    const MODULES: usize = 300;

    /// Each module has a file that the fix edits.
    fn many_modules() -> tempfile::TempDir {
        let calls: String =
            (0..MODULES).map(|n| format!("module \"m{n}\" {{ source = \"./m{n}\" }}\n")).collect();
        let imported = |n| {
            let mut entry = replaced(&format!("module.m{n}.x_vm.a"));
            entry["change"]["before"]["size"] = json!(null);
            entry["change"]["importing"] = json!({"id": "x"});
            entry
        };
        let mut files = vec![
            ("main.tf".to_owned(), calls),
            ("plan.json".into(), plan(&(0..MODULES).map(imported).collect::<Vec<_>>()).to_string()),
        ];
        files.extend(
            (0..MODULES)
                .map(|n| (format!("m{n}/main.tf"), "resource \"x_vm\" \"a\" {\n  size = 2\n}\n".into())),
        );
        folder_with(&files.iter().map(|(name, text)| (name.as_str(), text)).collect::<Vec<_>>())
    }

    fn start(folder: &Path, script: &str) -> Child {
        let mut command = Command::new("sh");
        command.args(["-c", script, env!("CARGO_BIN_EXE_tfsleuth")]).current_dir(folder);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    }

    fn end_once(mut child: Child, is_ready: impl Fn() -> bool) {
        while child.try_wait().unwrap().is_none() && !is_ready() {
            std::thread::yield_now();
        }
        if child.try_wait().unwrap().is_none() {
            kill(Pid::from_raw(child.id().cast_signed()), Signal::SIGTERM).unwrap();
        }
        child.wait().unwrap();
    }

    /// How many files there are, and how many of them ignore something.
    fn files_in(folder: &Path) -> (usize, usize) {
        let files =
            walkdir::WalkDir::new(folder).into_iter().flatten().filter(|entry| entry.file_type().is_file());
        let texts: Vec<_> =
            files.map(|file| std::fs::read_to_string(file.path()).unwrap_or_default()).collect();
        (texts.len(), texts.iter().filter(|text| text.contains("ignore_changes")).count())
    }

    #[test]
    fn more_files_are_written_than_can_be_open() {
        let folder = many_modules();
        assert!(
            start(folder.path(), "ulimit -n 64; exec \"$0\" fix plan.json . --write")
                .wait()
                .unwrap()
                .success()
        );
        assert_eq!(files_in(folder.path()), (MODULES + 2, MODULES));
    }

    #[test]
    fn a_signal_leaves_all_files_edited_or_none() {
        let folder = many_modules();
        let child = start(folder.path(), "exec \"$0\" fix plan.json . --write");
        end_once(child, || folder.path().join("m0").read_dir().unwrap().count() > 1);
        assert!(matches!(files_in(folder.path()), (count, 0 | MODULES) if count == MODULES + 2));
    }

    #[test]
    fn a_file_keeps_its_owner_and_its_mode() {
        let folder = copy_of("faults/fix-write-changes-owner/live");
        let file = folder.path().join("main.tf");
        // Only root can give a file away. Anyone else still tests the mode.
        let _ = chown(&file, Some(1234), Some(1234));
        std::fs::set_permissions(&file, std::fs::Permissions::from_mode(0o640)).unwrap();
        let marks = || file.metadata().map(|it| (it.uid(), it.gid(), it.mode())).unwrap();
        let before = marks();
        run_in(folder.path(), &["fix", "plan.json", ".", "--write"]).ends(0, "fixed:");
        assert_eq!(marks(), before);
    }

    #[test]
    fn a_cancelled_verify_removes_its_copy() {
        let (folder, scratch) =
            (copy_of("faults/fix-write-changes-owner/live"), tempfile::tempdir().unwrap());
        let (program, started) = (folder.path().join("slow"), folder.path().join("started"));
        std::fs::write(&program, format!("#!/bin/sh\n: >'{}'; exec sleep 20\n", started.display())).unwrap();
        std::fs::set_permissions(&program, std::fs::Permissions::from_mode(0o755)).unwrap();
        let script = format!(
            "TMPDIR='{}' exec \"$0\" fix plan.json . --verify --terraform ./slow",
            scratch.path().display()
        );
        end_once(start(folder.path(), &script), || started.exists());
        assert!(started.exists());
        assert_eq!(files_in(scratch.path()).0, 0);
    }
}
