//! `--base`: the line of a change that causes a destruction, or proof that none does.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Run, folder_with, run_in, testdata};

type Files<'f> = &'f [(&'f str, &'f str)];

const MAIN: &str =
    "variable \"zone\" {\n  default = \"z1\"\n}\nresource \"t_vm\" \"a\" {\n  zone = var.zone\n}\n";

fn git(folder: &Path, arguments: &[&str]) -> String {
    let identity = ["-c", "user.name=ci", "-c", "user.email=ci@example.com"];
    let done = std::process::Command::new("git")
        .current_dir(folder)
        .args(identity)
        .args(arguments)
        .output()
        .unwrap();
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
    String::from_utf8(done.stdout).unwrap()
}

/// A repository with `base` committed and `head` laid over it, where an empty text deletes a file.
/// Its plan replaces `t_vm.a`, whose zone goes from `z1` to `z2`.
fn pull_request(base: Files, head: Files) -> tempfile::TempDir {
    let folder = folder_with(base);
    [&["init", "-q"][..], &["add", "-A"], &["commit", "-qm", "Base"]]
        .iter()
        .for_each(|arguments| _ = git(folder.path(), arguments));
    let change = json!({"actions": ["delete", "create"], "before": {"zone": "z1"}, "after": {"zone": "z2"}, "replace_paths": [["zone"]]});
    let plan = json!({"format_version": "1.2", "resource_changes": [{"address": "t_vm.a", "change": change}], "variables": {"zone": {"value": "z2"}}}).to_string();
    for (name, text) in [head, &[("plan.json", &plan)]].concat() {
        let path = folder.path().join(name);
        if text.is_empty() { std::fs::remove_file(path) } else { std::fs::write(path, text) }.unwrap();
    }
    folder
}

fn explain(folder: &tempfile::TempDir, more: &[&str]) -> Run {
    run_in(folder.path(), &[&["explain", "plan.json", ".", "--base", "HEAD"], more].concat())
}

/// The verdict, and each edit as `FILE:LINE SIDE`.
fn blame(base: Files, head: Files, more: &[&str]) -> String {
    let blame = explain(&pull_request(base, head), &[more, &["--format", "json"]].concat()).json()["findings"][0]["blame"].take();
    let edit = |edit: &Value| {
        format!(" {}:{} {}", edit["file"].as_str().unwrap(), edit["line"], edit["side"].as_str().unwrap())
    };
    blame["verdict"].as_str().unwrap().to_owned()
        + &blame["edits"].as_array().unwrap().iter().map(edit).collect::<String>()
}

#[test]
fn the_changed_line_on_the_values_way_is_named() {
    let z2 = MAIN.replace("z1", "z2");
    assert_eq!(blame(&[("main.tf", MAIN)], &[("main.tf", &z2)], &[]), "this-change main.tf:2 head");
    assert_eq!(
        blame(&[("main.tf", &z2), ("terraform.tfvars", "zone = \"z1\"\n")], &[("terraform.tfvars", "")], &[]),
        "this-change terraform.tfvars:1 base"
    );
    let from_yaml = "resource \"t_vm\" \"a\" {\n  zone = yamldecode(file(\"vm.yaml\")).zone\n}\n";
    assert_eq!(
        blame(
            &[("main.tf", from_yaml), ("vm.yaml", "size: 1\nzone: z1\n")],
            &[("vm.yaml", "size: 2\nzone: z2\n")],
            &[]
        ),
        "this-change vm.yaml:2 head"
    );
}

#[test]
fn a_moved_file_and_an_overridden_value_are_innocent() {
    let z2 = MAIN.replace("z1", "z2");
    assert_eq!(
        blame(&[("main.tf", &z2)], &[("main.tf", ""), ("vm.tf", &z2.replace("  ", "\t"))], &[]),
        "not-this-change"
    );
    let files = [("main.tf", MAIN), ("prod.tfvars", "zone = \"z2\"\n")];
    assert_eq!(
        blame(&files, &[("main.tf", &MAIN.replace("z1", "z3"))], &["--var-file", "prod.tfvars"]),
        "not-this-change"
    );
}

#[test]
fn a_difference_that_the_base_ignored_is_caused_by_this_change() {
    let with = |list: &str| {
        format!(
            "resource \"t_vm\" \"a\" {{\n  zone = \"z2\"\n  lifecycle {{\n    ignore_changes = {list}\n  }}\n}}\n"
        )
    };
    let edit = |base: &str, head: &str| blame(&[("main.tf", &with(base))], &[("main.tf", &with(head))], &[]);
    assert_eq!(edit("[size, zone]", "[size]"), "this-change main.tf:4 head");
    assert_eq!(edit("all", "[size]"), "this-change main.tf:4 head");
    assert_eq!(
        edit("[\n      size,\n      zone,\n    ]", "[\n      size,\n    ]"),
        "this-change main.tf:6 base"
    );
    assert_eq!(edit("[size]", "[]"), "not-this-change");
}

#[test]
fn what_the_provider_block_supplies_is_followed_there() {
    let providers = "provider \"t\" {\n  zone = \"z1\"\n  site = \"s1\"\n}\nprovider \"t\" {\n  alias = \"b\"\n  zone = \"z2\"\n}\n";
    let edit = |resource: &str, head: (&str, &str)| {
        let vm = format!("resource \"t_vm\" \"a\" {{\n{resource}}}\n");
        blame(&[("providers.tf", providers), ("vm.tf", &vm)], &[head], &[])
    };
    let (moved, elsewhere) = (providers.replace("z1", "z2"), providers.replace("s1", "s2"));
    assert_eq!(edit("", ("providers.tf", &moved)), "this-change providers.tf:2 head");
    assert_eq!(
        edit("", ("vm.tf", "resource \"t_vm\" \"a\" {\n  provider = t.b\n}\n")),
        "this-change vm.tf:2 head"
    );
    assert_eq!(edit("", ("providers.tf", &elsewhere)), "unknown");
    assert_eq!(edit("  zone = \"z2\"\n", ("providers.tf", &elsewhere)), "not-this-change");
    assert_eq!(edit("  provider = t.b\n", ("providers.tf", &elsewhere)), "not-this-change");
}

#[test]
fn the_provider_that_a_module_is_passed_is_followed_to_the_call() {
    let root = |passed: &str| {
        format!(
            "provider \"t\" {{\n  zone = \"z1\"\n}}\nprovider \"t\" {{\n  alias = \"b\"\n  zone = \"z2\"\n}}\n\
             module \"m\" {{\n  source = \"./m\"\n  providers = {{ t.own = {passed} }}\n}}\n"
        )
    };
    let vm = "resource \"t_vm\" \"a\" {\n  provider = t.own\n}\n";
    let folder = pull_request(&[("main.tf", &root("t")), ("m/main.tf", vm)], &[("main.tf", &root("t.b"))]);
    let plan = folder.path().join("plan.json");
    std::fs::write(&plan, std::fs::read_to_string(&plan).unwrap().replace("t_vm.a", "module.m.t_vm.a"))
        .unwrap();
    explain(&folder, &[])
        .says("caused by this change, at `main.tf:10`")
        .says("takes `zone` from its provider");
}

#[test]
fn a_declaration_that_gives_another_value_is_named() {
    let nullable = MAIN.replace("\"z1\"", "\"z2\"");
    let refusing = nullable.replace("  default", "  nullable = false\n  default");
    let base = [("main.tf", &*nullable), ("terraform.tfvars", "zone = null\n")];
    assert_eq!(blame(&base, &[("main.tf", &refusing)], &[]), "this-change main.tf:2 head");

    let sorted = |kind: &str| {
        format!(
            "variable \"zones\" {{\n  type = {kind}(string)\n  default = [\"z3\", \"z2\"]\n}}\nresource \"t_vm\" \"a\" {{\n  zone = tolist(var.zones)[0]\n}}\n"
        )
    };
    assert_eq!(
        blame(&[("main.tf", &sorted("list"))], &[("main.tf", &sorted("set"))], &[]),
        "this-change main.tf:2 head"
    );

    let root =
        "module \"m\" {\n  source = \"./v1\"\n}\nresource \"t_vm\" \"a\" {\n  zone = module.m.zone\n}\n";
    let output = "output \"zone\" {\n  value = \"z1\"\n}\n";
    let base = [("main.tf", root), ("v1/main.tf", output), ("v2/main.tf", &output.replace("z1", "z2"))];
    assert_eq!(blame(&base, &[("main.tf", &root.replace("v1", "v2"))], &[]), "this-change main.tf:2 head");
}

#[test]
fn an_edited_provider_setting_that_does_not_resolve_is_not_cleared() {
    let main = |zone: &str| {
        format!("provider \"t\" {{\n  zone = provider::t::zone({zone})\n}}\nresource \"t_vm\" \"a\" {{}}\n")
    };
    assert_eq!(blame(&[("main.tf", &main("1"))], &[("main.tf", &main("2"))], &[]), "unknown");
    assert_eq!(blame(&[("main.tf", &main("1"))], &[], &[]), "not-this-change");
}

#[test]
fn a_change_of_the_import_is_not_cleared() {
    let main =
        |id: &str| MAIN.replace("z1", "z2") + &format!("import {{\n  to = t_vm.a\n  id = \"{id}\"\n}}\n");
    let verdict = |id: &str| {
        let folder = pull_request(&[("main.tf", &main("1"))], &[("main.tf", &main(id))]);
        let path = folder.path().join("plan.json");
        let mut plan: Value = std::fs::read_to_string(&path).unwrap().parse().unwrap();
        plan["resource_changes"][0]["change"]["importing"] = json!({"id": id});
        std::fs::write(path, plan.to_string()).unwrap();
        explain(&folder, &["--format", "json"]).json()["findings"][0]["blame"]["verdict"].take()
    };
    assert_eq!([verdict("1"), verdict("2")], ["not-this-change", "unknown"]);
}

#[test]
fn a_change_of_the_backend_is_not_cleared() {
    let with = |key: &str| format!("terraform {{\n  backend \"s3\" {{\n    key = \"{key}\"\n  }}\n}}\n");
    let base = [("main.tf", &*MAIN.replace("z1", "z2")), ("backend.tf", &with("dev"))];
    assert_eq!(blame(&base, &[("backend.tf", &with("prod"))], &[]), "unknown");
    assert_eq!(blame(&base, &[("backend.tf", &with("dev").replace("  ", "\t"))], &[]), "not-this-change");
}

#[test]
fn nothing_is_cleared_that_git_cannot_show() {
    let z2 = ("prod.tfvars", "zone = \"z2\"\n");
    assert_eq!(blame(&[("main.tf", MAIN), ("prod.tfvars", "zone = \"z1\"\n")], &[z2], &[]), "unknown");
    assert_eq!(
        blame(&[("main.tf", MAIN), (".gitignore", "*.tfvars\n")], &[z2], &["--var-file", "prod.tfvars"]),
        "unknown"
    );
    let by_provider = "resource \"t_vm\" \"a\" {\n  zone = provider::t::zone(1)\n}\n";
    assert_eq!(blame(&[("main.tf", by_provider)], &[], &[]), "unknown");
}

#[test]
fn an_innocent_change_still_fails_the_gate_and_the_unapplied_commit_is_named() {
    let folder = pull_request(&[("main.tf", MAIN)], &[("main.tf", &MAIN.replace("z1", "z2"))]);
    git(folder.path(), &["commit", "-qam", "Move the machine"]);
    let (commit, status) = (
        git(folder.path(), &["rev-parse", "--short=10", "HEAD"]),
        git(folder.path(), &["status", "--porcelain"]),
    );
    run_in(folder.path(), &["check", "plan.json", ".", "--base", "HEAD"])
        .ends(1, "no line of this change causes it")
        .says(&format!("commit {}", commit.trim()));
    assert_eq!(git(folder.path(), &["status", "--porcelain"]), status);
}

#[test]
fn fix_never_undoes_this_change() {
    let folder = pull_request(&[("main.tf", MAIN)], &[("main.tf", &MAIN.replace("z1", "z2"))]);
    let fix = |more: &[&str]| {
        run_in(folder.path(), &[&["fix", "--adopt", "--unsafe", "plan.json", "."], more].concat()).stdout
    };
    assert!(fix(&[]).contains("+  default = \"z1\""));
    assert_eq!(fix(&["--base", "HEAD"]), "");
}

#[test]
fn the_old_value_of_a_secret_is_masked() {
    let secret = |value: &str| MAIN.replace("\"z1\"", &format!("\"{value}\"\n  sensitive = true"));
    let folder = pull_request(&[("main.tf", &secret("old-one"))], &[("main.tf", &secret("z2"))]);
    explain(&folder, &[]).says("caused by this change, at `main.tf:2`").lacks("old-one");
}

#[test]
fn a_revision_that_is_not_there_is_an_error_with_the_cure() {
    let folder = pull_request(&[("main.tf", MAIN)], &[]);
    run_in(folder.path(), &["plan.json", ".", "--base", "origin/main"])
        .ends(2, "git fetch origin main:refs/remotes/origin/main");
    run_in(folder.path(), &["plan.json", ".", "--base=--output=x"])
        .ends(2, "neither a folder nor a git revision");
}

#[test]
fn a_reviewer_first_reads_what_is_destroyed_and_by_which_line() {
    let run = |format| {
        run_in(
            &testdata("pull-request-zone"),
            &["plan.json", "config/envs/prod", "--base", "base/envs/prod", "--format", format],
        )
    };
    let opening = run("markdown").stdout.lines().take(3).collect::<String>();
    assert!(
        opening.contains("**Destroys** `module.network.aws_subnet.private[1]`")
            && opening.contains("terraform.tfvars:6"),
        "{opening}"
    );
    run("github").says("terraform.tfvars,line=6").says("append the new element to the list");
}
