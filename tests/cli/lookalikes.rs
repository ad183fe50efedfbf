//! Causes that can be mistaken for each other: for each, where it fires and where it must not.

use serde_json::{Value, json};

use crate::plans::{Plan, UNKNOWN};

/// A plan that replaces `x_vm.a` for its argument `v`.
fn replaced(before: Value, after: Value) -> Plan {
    Plan::default().replace(
        "x_vm.a",
        &["v"],
        json!({"id": "vm-001", "v": before}),
        json!({"id": UNKNOWN, "v": after}),
    )
}

#[test]
fn a_gap_is_an_import_gap_only_with_evidence() {
    assert_eq!(replaced(Value::Null, json!("k")).findings(), ["x_vm.a missing-in-state v"]);
    assert_eq!(replaced(Value::Null, json!("k")).imported().findings(), ["x_vm.a import-gap v"]);
}

#[test]
fn null_defaults_show_an_import_and_new_arguments_do_not() {
    let plan = |config| {
        let after = json!({"v": "k", "p": 1, "q": 2, "r": true});
        Plan::default()
            .replace("x_vm.a", &["v"], json!({"id": "1"}), after)
            .file("main.tf", config)
            .findings()
    };
    assert_eq!(plan("resource \"x_vm\" \"a\" {\n v = \"k\"\n}"), ["x_vm.a import-gap v"]);
    assert_eq!(
        plan("resource \"x_vm\" \"a\" {\n v = \"k\"\n p = 1\n q = 2\n r = true\n}"),
        ["x_vm.a missing-in-state v"]
    );
}

#[test]
fn an_import_does_not_excuse_a_different_value() {
    assert_eq!(replaced(json!("a"), json!("b")).imported().findings(), ["x_vm.a config-change v"]);
}

#[test]
fn a_value_that_nobody_configured_is_a_default() {
    let unset = "resource \"x_vm\" \"a\" {}";
    assert_eq!(
        replaced(Value::Null, json!("d")).file("main.tf", unset).findings(),
        ["x_vm.a provider-upgrade v"]
    );
    assert_eq!(
        replaced(json!("real"), json!("d")).file("main.tf", unset).findings(),
        ["x_vm.a omitted-in-config v"]
    );
}

#[test]
fn another_order_is_not_another_list() {
    assert_eq!(replaced(json!(["a", "b"]), json!(["b", "a"])).findings(), ["x_vm.a reordered v"]);
    assert_eq!(replaced(json!(["a", "b"]), json!(["b", "c"])).findings(), ["x_vm.a config-change v[1]"]);
}

#[test]
fn two_names_of_one_object_are_equivalent_and_two_objects_that_one_links_are_not() {
    let beside = |object: Value| {
        replaced(json!("net-001"), json!("net-two")).change("x_o.b", "no-op", object.clone(), object)
    };
    assert_eq!(beside(json!({"id": "net-001", "name": "net-two"})).findings(), ["x_vm.a equivalent-value v"]);
    assert_eq!(
        beside(json!({"id": "peering", "from": "net-001", "to": "net-two"})).findings(),
        ["x_vm.a config-change v"]
    );
}

#[test]
fn drift_is_the_cause_only_where_it_undid_what_is_configured() {
    let drifted = |earlier: Value| {
        replaced(json!(8), json!(4)).drift("x_vm.a", earlier, json!({"v": 8, "t": "new"})).findings()
    };
    assert_eq!(drifted(json!({"v": 4, "t": "new"})), ["x_vm.a outside-change v"]);
    assert_eq!(drifted(json!({"v": 8, "t": "old"})), ["x_vm.a config-change v"]);
}

#[test]
fn a_data_source_is_the_cause_only_where_the_new_part_is_its_result() {
    let config = "variable \"n\" {}\ndata \"x_image\" \"i\" {}\nresource \"x_vm\" \"a\" {\n v = \"${var.n}/${data.x_image.i.id}\"\n}";
    let plan = |before| {
        replaced(json!(before), json!("web/img-2"))
            .data("data.x_image.i", json!({"id": "img-2"}))
            .file("main.tf", config)
    };
    assert_eq!(plan("web/img-1").findings(), ["x_vm.a data-change v <- data.x_image.i"]);
    assert_eq!(plan("api/img-2").findings(), ["x_vm.a config-change v"]);
}

#[test]
fn a_data_source_passes_on_a_replacement_and_is_deferred_by_an_update() {
    let config = "resource \"x_net\" \"n\" {}\ndata \"x_zone\" \"z\" {\n of = x_net.n.id\n}\nresource \"x_vm\" \"a\" {\n v = data.x_zone.z.id\n}";
    let plan = || {
        replaced(json!("zone-1"), json!(UNKNOWN))
            .change("data.x_zone.z", "read", Value::Null, json!({"id": UNKNOWN}))
            .file("main.tf", config)
    };
    let new_net = plan().create("x_net.n", json!({"id": UNKNOWN}));
    assert_eq!(new_net.findings(), ["x_vm.a upstream-change v <- x_net.n"]);
    let edited_net =
        plan().change("x_net.n", "update", json!({"id": "n", "t": 1}), json!({"id": "n", "t": 2}));
    assert_eq!(edited_net.findings(), ["x_vm.a deferred-read v <- data.x_zone.z"]);
}

#[test]
fn an_unknown_is_unstable_only_where_nothing_else_can_supply_it() {
    let plan = || replaced(json!("old"), json!(UNKNOWN));
    assert_eq!(plan().findings(), ["x_vm.a unstable-value v"]);
    assert_eq!(plan().create("x_other.o", json!({"id": UNKNOWN})).findings(), ["x_vm.a upstream-change v"]);
}

#[test]
fn an_old_value_inside_a_longer_one_leads_to_its_owner() {
    let plan = replaced(json!("https://host-0042/api"), json!(UNKNOWN)).replace(
        "x_host.h",
        &["size"],
        json!({"id": "host-0042", "size": 1}),
        json!({"id": UNKNOWN, "size": 2}),
    );
    assert_eq!(plan.findings(), ["x_vm.a upstream-change v <- x_host.h", "x_host.h config-change size"]);
}

#[test]
fn a_delete_and_a_create_pair_only_where_they_agree() {
    let plan = |name, tag| {
        let old = json!({"id": "1", "name": "logs", "days": 7, "tags": {"a": "x"}});
        Plan::default()
            .delete("x_log.old", old)
            .create("x_log.new", json!({"name": name, "days": 7, "tags": {"a": tag}}))
            .findings()
    };
    assert_eq!(plan("logs", "y"), ["x_log.old address-change -> x_log.new"]);
    assert_eq!(plan("other", "x"), ["x_log.old removed-from-config"]);
}

#[test]
fn twins_are_paired_by_their_keys() {
    let twin = || json!({"length": 2});
    let plan = Plan::default().delete("x_pet.p[0]", twin()).delete("x_pet.p[1]", twin());
    assert_eq!(
        plan.create("module.m.x_pet.p[1]", twin()).create("module.m.x_pet.p[0]", twin()).findings(),
        [
            "x_pet.p[0] address-change -> module.m.x_pet.p[0]",
            "x_pet.p[1] address-change -> module.m.x_pet.p[1]"
        ]
    );
}

#[test]
fn values_that_happen_to_follow_each_other_are_no_index_shift() {
    let disk = |name, size| json!({"name": name, "size": size});
    let plan = Plan::default().replace("x_disk.d[0]", &["size"], disk("a", 1), disk("a", 2)).replace(
        "x_disk.d[1]",
        &["size"],
        disk("b", 2),
        disk("b", 3),
    );
    assert_eq!(plan.findings(), ["x_disk.d[0] config-change size", "x_disk.d[1] config-change size"]);
}

#[test]
fn the_item_that_left_a_list_is_removed_and_its_neighbour_moves() {
    let team = |name| json!({"name": name});
    let plan = Plan::default()
        .replace("x_team.t[0]", &["name"], team("a"), team("b"))
        .delete("x_team.t[1]", team("b"));
    assert_eq!(
        plan.findings(),
        ["x_team.t[0] removed-from-config name", "x_team.t[1] address-change -> x_team.t[0]"]
    );
}

#[test]
fn an_import_to_a_new_address_does_not_save_the_object() {
    let db = || json!({"id": "db-1"});
    let plan = Plan::default().delete("x_db.old", db()).change("x_db.new", "no-op", db(), db()).imported();
    assert_eq!(plan.findings(), ["x_db.old address-change -> x_db.new"]);
}

#[test]
fn a_flag_does_not_hide_an_argument_that_forces_replacement_too() {
    let plan = replaced(json!(1), json!(2)).with("/action_reason", json!("replace_by_request"));
    assert_eq!(plan.findings(), ["x_vm.a requested", "x_vm.a config-change v"]);
}

#[test]
fn an_old_plan_blames_no_computed_value_and_no_tag() {
    let before = json!({"id": "vm-001", "size": 1, "tags": {"a": "x"}});
    let plan =
        Plan::default().replace("x_vm.a", &[], before, json!({"id": UNKNOWN, "size": 2, "tags": {"a": "y"}}));
    assert_eq!(plan.findings(), ["x_vm.a config-change size"]);
}

#[test]
fn a_replacement_with_no_difference_is_unexplained() {
    let plan = replaced(json!(1), json!(1));
    assert_eq!(plan.findings(), ["x_vm.a unexplained v"]);
    insta::assert_snapshot!(plan.run(&[]).stdout);
}

#[test]
fn an_update_is_destructive_only_where_a_pack_says_so() {
    let pack = r#"
        format_version = 1
        sources = ["example/x"]
        type_prefixes = ["x_"]
        [[resources.x_vm.facts]]
        kind = "destructive-removal"
        paths = ["disk"]
        why = "the provider deletes a disk that is no longer listed"
        source = "this test"
    "#;
    let plan = |after: Value| {
        let before = json!({"disk": [{"slot": "a", "size": 1}, {"slot": "b", "size": 1}]});
        let plan = Plan::default().change("x_vm.a", "update", before, json!({"disk": after}));
        plan.file("x.toml", pack).file("tfsleuth.toml", "packs = [\"x.toml\"]")
    };
    let dropped = plan(json!([{"slot": "b", "size": 1}]));
    assert_eq!(dropped.findings(), ["x_vm.a destructive-update disk"]);
    insta::assert_snapshot!(dropped.run(&[]).stdout);
    assert!(plan(json!([{"slot": "a", "size": 2}, {"slot": "b", "size": 1}])).findings().is_empty());
}

#[test]
fn a_known_value_is_followed_through_a_function_only_where_its_source_changes() {
    let config = "resource \"x_site\" \"s\" {}\nresource \"x_vm\" \"a\" {\n v = upper(x_site.s.host)\n}";
    let plan = |host| {
        let site = |host, tag| json!({"host": host, "tag": tag});
        let plan =
            replaced(json!("OLD"), json!("NEW")).change("x_site.s", "update", site(host, 1), site("new", 2));
        plan.file("main.tf", config).findings()
    };
    assert_eq!(plan("old"), ["x_vm.a upstream-change v <- x_site.s"]);
    assert_eq!(plan("new"), ["x_vm.a config-change v"]);
}

#[test]
fn a_computed_value_beside_a_real_cause_is_not_called_unstable() {
    let before = json!({"v": 1, "at": "2024-03-01"});
    let plan = Plan::default().replace("x_vm.a", &["at", "v"], before, json!({"v": 2, "at": UNKNOWN}));
    assert_eq!(plan.findings(), ["x_vm.a config-change v"]);
}

#[test]
fn a_json_document_is_compared_inside() {
    let old = json!(r#"{"cpu":0,"env":["a","b"]}"#);
    assert_eq!(
        replaced(old.clone(), json!(r#"{"env":["a","b"]}"#)).findings(),
        ["x_vm.a equivalent-value v"]
    );
    assert_eq!(replaced(old.clone(), json!(r#"{"env":["b","a"]}"#)).findings(), ["x_vm.a reordered v"]);
    assert_eq!(replaced(old, json!(r#"{"env":["b","c"]}"#)).findings(), ["x_vm.a config-change v"]);
}

#[test]
fn a_fact_with_a_value_makes_only_that_value_destructive() {
    let days = |days| json!({"backup_retention_period": days});
    let plan = |after| Plan::default().change("aws_db_instance.a", "update", days(7), days(after)).findings();
    assert_eq!(plan(0), ["aws_db_instance.a destructive-update backup_retention_period"]);
    assert!(plan(14).is_empty());
}

#[test]
fn a_template_from_a_json_configuration_is_no_constant() {
    let template =
        json!({"constant_value": "${sha1(x_key.k.pem)}", "references": ["x_key.k.pem", "x_key.k"]});
    let plan = replaced(json!("digest"), json!(UNKNOWN))
        .replace("x_key.k", &["bits"], json!({"pem": "old", "bits": 1}), json!({"pem": UNKNOWN, "bits": 2}))
        .declared("x_vm.a", json!({"v": template}))
        .declared("x_key.k", json!({"bits": {"constant_value": 2}}));
    assert_eq!(plan.findings(), ["x_vm.a upstream-change v <- x_key.k", "x_key.k config-change bits"]);
}

#[test]
fn advice_names_the_path_that_its_patch_ignores() {
    let config = "resource \"x_vm\" \"a\" {\n  v = [uuid()]\n}\n";
    let report =
        replaced(json!(["old"]), json!([UNKNOWN])).file("main.tf", config).run(&["--format", "json"]).json();
    let finding = &report["findings"][0];
    assert_eq!(finding["paths"], json!(["v[0]"]));
    assert_eq!(finding["fixes"][0]["advice"], "add `v` to lifecycle.ignore_changes");
}

#[test]
fn dots_stand_only_for_elements_that_are_left_out() {
    let document = |image| json!(json!([{"image": image, "notes": "n".repeat(200)}]).to_string());
    let shown = replaced(document("api:1"), document("api:2")).run(&[]).stdout;
    assert!(shown.contains(r#"jsonencode([{…, image = "api:1"}])"#), "{shown}");
}

#[test]
fn the_one_replacement_that_feeds_a_change_is_taken_for_the_root() {
    let with = |plan: Plan, address| {
        plan.replace(address, &["n"], json!({"n": 1}), json!({"n": 2})).feeding(address)
    };
    let one = with(replaced(json!("ABCD"), json!(UNKNOWN)), "x_seed.s");
    assert_eq!(one.findings()[0], "x_vm.a upstream-change v <- x_seed.s");
    assert_eq!(with(one, "x_seed.t").findings()[0], "x_vm.a upstream-change v");
}

#[test]
fn a_patch_that_is_not_safe_says_why() {
    let config = "resource \"x_vm\" \"a\" {\n  v = file(\"run.sh\")\n}\n";
    let plan = replaced(json!("a\nb\n"), json!("a\r\nb\r\n")).file("main.tf", config);
    let fix = &plan.run(&["--format", "json"]).json()["findings"][0]["fixes"][0];
    assert_eq!(fix["safe"], false);
    assert_eq!(fix["hides"], "it puts a constant in the place of an expression");
}

#[test]
fn a_state_from_after_the_apply_shows_no_outside_change() {
    let with_state = |id: &str| {
        let objects = [("x_vm.a", json!({"id": id, "v": "new"})), ("x_net.n", json!({"id": "n"}))];
        let plan = replaced(json!("old"), json!("new"))
            .change("x_net.n", "no-op", json!({"id": "n"}), json!({"id": "n"}))
            .file("state.json", &crate::drift::state("one", 2, &objects));
        let finding = &plan.run(&["--format", "json", "state.json"]).json()["findings"][0];
        [finding["cause"].clone(), finding["confidence"].clone()]
    };
    assert_eq!(with_state("vm-002")[0], "config-change");
    assert_eq!(with_state("vm-001"), ["outside-change", "possible"]);
}
