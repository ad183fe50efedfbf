//! What is masked, and what must stay readable.

use serde_json::{Value, json};

use crate::sketch::Plan;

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
        assert!(shown.contains("plain-old"));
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
    assert!(!output(&with_copy("unrelated", json!(script))).contains(&script[..12]));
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
    assert!(!output(&with_copy("q7Zx4", json!("q7Zx4"))).contains("q7Zx4"));
    let config =
        "variable \"p\" {\n sensitive = true\n}\nresource \"x_vm\" \"a\" {\n v = nonsensitive(var.p)\n}";
    let plan = Plan::default().replace("x_vm.a", &["v"], json!({"v": "0ld1"}), json!({"v": "7f3q"}));
    let shown = output(&plan.file("main.tf", config));
    assert!(!shown.contains("0ld1") && !shown.contains("7f3q"), "{shown}");
}
