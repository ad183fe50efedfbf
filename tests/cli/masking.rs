//! What is masked, and what must stay readable.

use serde_json::{Value, json};

use crate::plans::{Plan, UNKNOWN};
use crate::support::{FORMATS, run_fault};

fn output(plan: &Plan) -> String {
    [plan.run(&[]), plan.run(&["--format", "json"])].map(|run| run.stdout + &run.stderr).concat()
}

/// A plan in which an untouched object holds `secret`, marked, and another shows `copy`.
fn with_copy(secret: &str, copy: Value) -> Plan {
    let vault = || json!({"content": secret});
    Plan::default()
        .change("x_vault.v", "no-op", vault(), vault())
        .with("/change/before_sensitive", json!({"content": true}))
        .replace("x_vm.a", &["v"], json!({"v": "plain-old"}), json!({"v": copy}))
}

#[test]
fn an_unmarked_copy_is_masked_in_any_encoding() {
    for copy in
        ["run Tr0ub4dor&3 now", "x?p=Tr0ub4dor%263", "VHIwdWI0ZG9yJjM=", r#"{"a":"Tr0ub4dor\u00263"}"#]
    {
        let shown = output(&with_copy("Tr0ub4dor&3", json!(copy)));
        assert!(!shown.contains("Tr0ub4dor") && !shown.contains("VHIwdWI0"), "{shown}");
        // The old value stood where the secret stands now, so it is taken for the one before it.
        assert!(shown.contains("x_vm.a") && !shown.contains("plain-old"), "{shown}");
    }
}

#[test]
fn a_short_secret_is_masked_where_it_stands_and_where_it_is_written() {
    let config =
        "locals {\n  pin = \"7f3q\"\n}\nresource \"x_vm\" \"a\" {\n  v = coalesce(local.pin, \"9z1k\")\n}\n";
    let plan = Plan::default().replace("x_vm.a", &["v"], json!({"v": "0ld1"}), json!({"v": "7f3q"}));
    let shown = output(&plan.with("/change/after_sensitive", json!({"v": true})).file("main.tf", config));
    assert!(shown.contains("coalesce(local.pin"), "{shown}");
    assert!(["0ld1", "7f3q", "9z1k"].iter().all(|secret| !shown.contains(secret)), "{shown}");
}

#[test]
fn a_credential_is_known_by_its_name_and_a_key_id_is_none() {
    let values = |n: u8| json!({"v": {"admin_password": format!("pw{n}"), "kms_key_id": format!("key{n}"), "run": format!("TOKEN=tk{n} go")}});
    let shown = output(&Plan::default().replace("x_vm.a", &["v"], values(1), values(2)));
    assert!(["pw1", "pw2", "tk1", "tk2"].iter().all(|secret| !shown.contains(secret)), "{shown}");
    assert!(shown.contains("key1") && shown.contains("admin_password"));
}

#[test]
fn a_weak_secret_rewrites_instance_keys_but_no_names() {
    let plan = with_copy("database", json!("x")).replace(
        r#"x_db.database["database"]"#,
        &["database"],
        json!({"database": 1}),
        json!({"database": 2}),
    );
    assert_eq!(plan.findings()[1], r#"x_db.database["(sensitive)"] config-change database"#);
}

#[test]
fn values_cannot_drive_a_terminal_or_a_ci_runner() {
    let shown = with_copy("unrelated", json!("\u{1b}[2J\n::error::x ##[error]y")).run(&[]).stdout;
    assert!(!shown.contains('\u{1b}') && !shown.contains("##[") && !shown.contains("\n::"), "{shown}");
    assert!(shown.contains("\\u001b[2J"));
}

#[test]
fn a_script_in_base64_is_not_printed() {
    let script = "YWdlbnQgLS13b3JrZXJzIDIgLS1hbnl0aGluZyBlbHNl";
    let shown = output(&with_copy("unrelated", json!(script)));
    assert!(shown.contains("(sensitive)") && !shown.contains(&script[..12]), "{shown}");
}

#[test]
fn a_script_in_base64_is_not_printed_from_the_source_either() {
    let script = "bXlzcWwgLXUgcm9vdCAtcHMzY3IzdC12YWx1ZQo=";
    for written in [format!("\"{script}\""), format!("trimspace(<<EOT\n{script}\nEOT\n)")] {
        let config = format!("resource \"x_vm\" \"a\" {{\n  v = {written}\n}}\n");
        let plan = Plan::default().replace("x_vm.a", &["v"], json!({"v": "old"}), json!({"v": script}));
        let shown = output(&plan.file("main.tf", &config));
        assert!(shown.contains("main.tf:2") && !shown.contains(&script[..12]), "{shown}");
    }
}

#[test]
fn a_short_secret_is_masked_where_it_is_copied_whole_or_unmarked_on_purpose() {
    let copied = output(&with_copy("q7Zx4", json!("q7Zx4")));
    assert!(copied.contains("(sensitive)") && !copied.contains("q7Zx4"), "{copied}");
    let config =
        "variable \"p\" {\n sensitive = true\n}\nresource \"x_vm\" \"a\" {\n v = nonsensitive(var.p)\n}";
    let plan = Plan::default().replace("x_vm.a", &["v"], json!({"v": "0ld1"}), json!({"v": "7f3q"}));
    let shown = output(&plan.file("main.tf", config));
    assert!(shown.contains("(sensitive)") && !shown.contains("0ld1") && !shown.contains("7f3q"), "{shown}");
}

/// The inputs in `testdata/faults` spell each secret with this in it.
const PLANTED: &str = "Kw7p";

#[test]
fn no_format_shows_a_secret_in_any_of_its_forms() {
    for (fault, inputs, shown, secret) in [
        ("authorization-header", "plan.json", "random_pet.bearer", PLANTED),
        ("backend-block", "plan.json .", "x_vm.a", "kept-in-vault"),
        ("ecs-environment", "plan.json", "aws_ecs_task_definition", PLANTED),
        ("gzip-cloud-init", "plan.json", "random_pet.gz", "H4sI"),
        ("left-out-of-plan", "errored.json", "x_vm.a", "kept-in-vault"),
        ("manifest-and-argv", "plan.json", "kubernetes_manifest", "WnFtYW5pZmVzdDl4"),
        ("manifest-and-argv", "plan.json", "docker_container", "Zqargv"),
        ("old-value", "plan.json", "random_pet.named", PLANTED),
        ("telling-names", "plan.json", "random_pet.key", PLANTED),
        ("urls-and-commands", "plan.json", "random_pet.curlu", PLANTED),
        ("yaml-forms", "plan.json", "random_pet.yaml", PLANTED),
    ] {
        for format in FORMATS {
            run_fault(&format!("secret-{fault}"), &format!("--format {format} {inputs}"))
                .ends(0, shown)
                .lacks(secret);
        }
    }
}

#[test]
fn the_names_of_secrets_stay_readable_as_instance_keys() {
    run_fault("secret-overmask-instance-keys", "check plan.json .").ends(1, r#"["billing-database"]'"#);
}

#[test]
fn of_a_script_only_the_line_that_differs_is_shown() {
    let script = |port: u8| json!({"v": format!("#!/bin/sh\nunlock h1dden\nlisten {port}\n")});
    Plan::default().replace("x_vm.a", &["v"], script(1), script(2)).run(&[]).says("listen 2").lacks("h1dden");
    let unknown = Plan::default().replace("x_vm.a", &["v"], script(1), json!({"v": UNKNOWN}));
    unknown.run(&[]).says("(a text of 3 lines)").lacks("listen");
}

#[test]
fn no_values_leaves_the_place_and_the_cause_in_every_format() {
    let plan = Plan::default()
        .replace("x_vm.a", &["zone"], json!({"zone": "north-1"}), json!({"zone": "NORTH-1"}))
        .file("main.tf", "resource \"x_vm\" \"a\" {\n  zone = \"NORTH-1\" # a remark\n}\n");
    for format in FORMATS {
        plan.run(&["--format", format]).says("north-1");
        plan.run(&["--format", format, "--no-values"])
            .says("equivalent-value")
            .says("main.tf")
            .lacks("north-1")
            .lacks("NORTH")
            .lacks("a remark");
    }
    plan.file("tfsleuth.toml", "no_values = true").run(&[]).says("(not shown)").lacks("north-1");
}
