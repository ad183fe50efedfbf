//! What counts as drift, and what the report says of it.

#![allow(clippy::unwrap_used, reason = "the helpers of a test may panic too")]

use serde_json::{Value, json};

use crate::support::{Run, folder_with, run_in, testdata};

const TWO_STATES: [&str; 4] = [
    r#"aws_cloudwatch_log_group.this["audit"] outside-change"#,
    r#"aws_cloudwatch_log_group.this["debug"] outside-delete"#,
    "aws_security_group.db outside-change",
    "aws_ssm_parameter.db_password outside-change",
];

fn in_case(case: &str, arguments: &[&str]) -> Run {
    run_in(&testdata(case), &[&["drift"], arguments].concat())
}

/// A drift report of these files, given in this order. A `.tf` file brings the folder.
fn drift(files: &[(&str, String)]) -> Run {
    let inputs = files.iter().filter(|(name, _)| !name.ends_with(".toml"));
    let inputs = inputs.map(|(name, _)| if name.ends_with(".tf") { "." } else { name });
    let arguments: Vec<&str> = ["drift", "--all", "--format", "json"].into_iter().chain(inputs).collect();
    run_in(folder_with(files).path(), &arguments)
}

pub fn entry(address: &str, actions: &[&str], before: &Value, after: &Value) -> Value {
    let (kind, name) = address.split_once('.').unwrap();
    let change = json!({"actions": actions, "before": before, "after": after});
    json!({"address": address, "mode": "managed", "type": kind, "name": name, "change": change})
}

pub fn plan(drift: &[Value], changes: &[Value]) -> String {
    json!({"format_version": "1.2", "terraform_version": "1.9.0", "resource_drift": drift, "resource_changes": changes})
        .to_string()
}

pub fn state(lineage: &str, serial: u32, objects: &[(&str, Value)]) -> String {
    let resource = |(address, attributes): &(&str, Value)| {
        let (kind, name) = address.split_once('.').unwrap();
        json!({"mode": "managed", "type": kind, "name": name, "instances": [{"attributes": attributes}]})
    };
    let resources: Vec<Value> = objects.iter().map(resource).collect();
    format!(r#"{{"version":4,"serial":{serial},"lineage":"{lineage}","resources":{}}}"#, json!(resources))
}

/// The report of a plan in which one object drifted and nothing is to be done, beside `others`.
fn drifted(address: &str, before: Value, after: Value, others: &[(&str, Value)]) -> Value {
    let unchanged = |(address, object): &(&str, Value)| entry(address, &["no-op"], object, object);
    let changes: Vec<Value> = others.iter().chain([&(address, after.clone())]).map(unchanged).collect();
    drift(&[("plan.json", plan(&[entry(address, &["update"], &before, &after)], &changes))]).json()
}

/// The paths of the real changes, then the kinds of noise.
fn sorted_out(report: &Value) -> (Vec<&str>, Vec<&str>) {
    let list = |value| Value::as_array(value).into_iter().flatten();
    let paths = list(&report["findings"]).flat_map(|finding| list(&finding["paths"]));
    let kinds = list(&report["noise"]).map(|noise| &noise["kind"]);
    (paths.filter_map(Value::as_str).collect(), kinds.filter_map(Value::as_str).collect())
}

fn why(report: &Value) -> &str {
    report["findings"][0]["why"].as_str().unwrap()
}

#[test]
fn one_of_nineteen_entries_is_real() {
    let run = in_case("aws-estate-five-problems", &["plan.json", "--format", "json", "--exit-code"]);
    assert_eq!(
        run.causes(),
        [r#"module.platform.module.alerting.aws_sns_topic.this["page"] outside-delete"#]
    );
    assert_eq!((run.json()["findings"].as_array().unwrap().len(), run.code), (1, 1));
    assert_eq!(run.json()["noise"][1], json!({"kind": "sibling", "count": 7}));
}

#[test]
fn noise_is_the_same_whether_counted_or_listed() {
    let counted = in_case("aws-estate-five-problems", &["plan.json", "--format", "json"]).json();
    let listed = in_case("aws-estate-five-problems", &["plan.json", "--format", "json", "--all"]).json();
    assert_eq!(counted["noise"][0]["count"], listed["noise"][0]["objects"].as_array().unwrap().len());
    let text = in_case("aws-estate-five-problems", &["plan.json", "--all"]).stdout;
    assert!(text.contains("module.platform.module.network.aws_vpc.this (dhcp_options_id)"), "{text}");
}

#[test]
fn every_form_shows_the_same_changes_and_no_secret() {
    for inputs in [&["plan.json"][..], &["plan.txt"], &["after.tfstate", "before.tfstate"]] {
        let run = in_case("aws-drift-two-states", &[inputs, &["--format", "json", "--all"]].concat());
        assert_eq!(run.causes(), TWO_STATES, "{inputs:?}");
        assert!(run.stdout.contains("temp debugging") && !run.stdout.contains("10.70.0.0/16"));
        assert!(!run.stdout.contains("Harbour-Fig") && !run.stdout.contains("Lantern-Moss"));
    }
}

#[test]
fn it_says_what_the_next_apply_does() {
    for inputs in [&["plan.json"][..], &["plan.txt", "state.tfstate"]] {
        let report = in_case("pg-outside-change", &[inputs, &["--format", "json"]].concat()).json();
        let of = |address: &str| {
            let found =
                report["findings"].as_array().unwrap().iter().find(|finding| finding["address"] == address);
            found
                .map(|finding| format!("{} {} {}", finding["severity"], finding["action"], finding["why"]))
                .unwrap()
        };
        assert!(of("postgresql_database.shop").starts_with(r#""error" "replace" "the next apply destroys"#));
        assert!(of("postgresql_role.app").starts_with(r#""warning" "update" "the next apply reverts"#));
        assert!(of("postgresql_schema.staging").starts_with(r#""error" "create" "the object is gone"#));
    }
}

#[test]
fn with_no_planned_action_the_configuration_tells() {
    let foreseen = |body: &str| {
        let refresh = plan(&[entry("t_vm.a", &["update"], &json!({"size": 1}), &json!({"size": 2}))], &[]);
        let config = format!("resource \"t_vm\" \"a\" {{\n{body}\n}}\n");
        why(&drift(&[("plan.json", refresh), ("main.tf", config)]).json()).to_owned()
    };
    assert!(foreseen("size = 1").contains("expect the next apply to put its value back"));
    assert!(foreseen("size = 2").contains("already agrees"));
    assert!(foreseen("size = 1\nlifecycle {\nignore_changes = [size]\n}").contains("ignore_changes"));
    assert!(foreseen("").contains("is unknown"));
}

#[test]
fn nothing_against_nothing_is_noise_at_any_depth() {
    let before = json!({"a": null, "b": [{"c": null, "d": 0}], "e": [], "doc": "{\"x\": 1, \"y\": 2}"});
    let after =
        json!({"a": false, "b": [{"c": "", "d": null}], "e": [{"on": false}], "doc": "{\"y\":2,\"x\":1}"});
    assert_eq!(sorted_out(&drifted("t_vm.a", before, after, &[])), (vec![], vec!["empty", "layout"]));
}

#[test]
fn what_only_looks_like_nothing_is_real() {
    let before = json!({"on": true, "ports": [], "size": 5, "tags": null, "text": null});
    let after = json!({"on": false, "ports": [0], "size": 0, "tags": {"Public": ""}, "text": "false"});
    let paths = vec!["on", "ports", "size", r#"tags["Public"]"#, "text"];
    assert_eq!(sorted_out(&drifted("t_vm.a", before, after, &[])), (paths, vec![]));
}

#[test]
fn the_order_of_a_list_is_real_where_the_plan_puts_it_back() {
    let (before, after) = (json!({"dns": ["a", "b"]}), json!({"dns": ["b", "a"]}));
    let reverts = [entry("t_vm.a", &["update"], &after, &before)];
    let report =
        drift(&[("plan.json", plan(&[entry("t_vm.a", &["update"], &before, &after)], &reverts))]).json();
    assert_eq!(sorted_out(&report), (vec!["dns"], vec![]));
    assert_eq!(sorted_out(&drifted("t_vm.a", before, after, &[])), (vec![], vec!["order"]));
}

#[test]
fn a_mirror_is_real_where_it_repeats_nothing() {
    let before = json!({"tags": {"Name": "a"}, "tags_all": {"Name": "a", "Owner": "ops"}});
    let after = json!({"tags": {"Name": "b"}, "tags_all": {"Name": "b"}});
    let paths = vec![r#"tags["Name"]"#, r#"tags_all["Owner"]"#];
    assert_eq!(sorted_out(&drifted("aws_vpc.a", before, after, &[])), (paths, vec!["mirror"]));
}

#[test]
fn an_edit_of_the_default_tags_is_no_outside_change() {
    let judged = |all_before: Value| {
        let before = json!({"tags": null, "tags_all": all_before});
        let after = json!({"tags": {"team": "a"}, "tags_all": {"team": "a"}});
        sorted_out(&drifted("aws_vpc.a", before, after, &[])).0.len()
    };
    assert_eq!(judged(json!({"team": "a"})), 0);
    assert_eq!(judged(json!({})), 1, "the object has gained the tag");
    assert_eq!(judged(json!({"team": "b"})), 1, "the tag has another value");
}

#[test]
fn a_rule_is_noise_only_where_a_sibling_declares_it() {
    let rule = |port: u32, from: &[&str]| json!({"cidr_blocks": from, "port": port, "protocol": "tcp"});
    let declared = |group: &str| {
        [(
            "aws_rule.r",
            json!({"id": "r-1", "group": group, "cidr": "10.0.0.0/8", "port": 443, "proto": "tcp"}),
        )]
    };
    let judged = |ingress: Value, egress: Value, group: &str| {
        let before = json!({"id": "sg-1", "ingress": [], "egress": egress});
        let after = json!({"id": "sg-1", "ingress": ingress, "egress": egress});
        sorted_out(&drifted("aws_security_group.g", before, after, &declared(group))).0.len()
    };
    let own = rule(443, &["10.0.0.0/8"]);
    assert_eq!(judged(json!([own]), json!([]), "sg-1"), 0);
    assert_eq!(judged(json!([own]), json!([]), "sg-2"), 1, "the sibling is another group's");
    assert_eq!(judged(json!([own, rule(22, &["10.0.0.0/8"])]), json!([]), "sg-1"), 1, "a second rule");
    assert_eq!(
        judged(json!([rule(443, &["0.0.0.0/0", "10.0.0.0/8"])]), json!([]), "sg-1"),
        1,
        "a wider rule"
    );
    assert_eq!(judged(json!([own]), json!([own]), "sg-1"), 1, "the sibling is the rule for traffic out");
}

#[test]
fn a_block_in_another_spelling_is_noise_only_beside_the_type_that_sets_it() {
    let judged = |sibling: &str| {
        let before = json!({"id": "logs", "versioning": [{"enabled": false}]});
        let after = json!({"id": "logs", "versioning": [{"enabled": true}]});
        let own =
            json!({"id": "logs", "bucket": "logs", "versioning_configuration": [{"status": "Enabled"}]});
        sorted_out(&drifted("aws_s3_bucket.b", before, after, &[(sibling, own)])).0.len()
    };
    assert_eq!(judged("aws_s3_bucket_versioning.b"), 0);
    assert_eq!(judged("aws_s3_bucket_logging.b"), 1);
}

#[test]
fn siblings_are_found_without_a_pack_and_in_a_refresh_only_plan() {
    let (before, after) =
        (json!({"id": "p-1", "members": []}), json!({"id": "p-1", "members": ["10.1.2.3:80"]}));
    let member =
        json!({"address": "t_member.m", "mode": "managed", "values": {"pool": "p-1", "at": "10.1.2.3:80"}});
    let mut refresh: Value = plan(&[entry("t_pool.p", &["update"], &before, &after)], &[]).parse().unwrap();
    refresh["prior_state"] = json!({"values": {"root_module": {"resources": [member]}}});
    assert_eq!(sorted_out(&drift(&[("plan.json", refresh.to_string())]).json()), (vec![], vec!["sibling"]));
}

#[test]
fn what_terraform_did_between_two_states_is_no_drift() {
    let older = [
        ("t_a.moved", json!({"id": "1"})),
        ("t_a.replaced", json!({"id": "2"})),
        ("t_a.gone", json!({"id": "3"})),
    ];
    let newer = [
        ("t_a.renamed", json!({"id": "1"})),
        ("t_a.replaced", json!({"id": "4"})),
        ("t_a.new", json!({"id": "5"})),
    ];
    let run = drift(&[("new", state("l", 2, &newer)), ("old", state("l", 1, &older))]);
    assert_eq!(run.causes(), ["t_a.gone outside-delete"]);
    assert_eq!(run.json()["noise"][0]["count"], 2);
}

#[test]
fn a_flat_state_is_compared_with_a_nested_one() {
    let flat = json!({"id": "1", "on": "true", "size": "2", "tags.%": "1", "tags.env": "dev",
        "ports.#": "2", "ports.111": "443", "ports.222": "22"});
    let resources = json!({"t_vm.a": {"type": "t_vm", "primary": {"id": "1", "attributes": flat}}});
    let old = json!({"version": 3, "serial": 1, "lineage": "l", "modules": [{"path": ["root"], "resources": resources}]});
    let new =
        json!({"id": "1", "on": true, "size": 2, "tags": {"env": "prod"}, "ports": [22, 443], "arn": "x:1"});
    let report = drift(&[("old", old.to_string()), ("new", state("l", 2, &[("t_vm.a", new)]))]).json();
    assert_eq!(sorted_out(&report), (vec![r#"tags["env"]"#], vec!["order", "unrecorded"]));
}

#[test]
fn an_attribute_that_the_state_never_had_is_no_drift() {
    let (before, after) =
        (json!({"id": "1", "note": null, "zone": null}), json!({"id": "1", "note": "x", "zone": "a"}));
    let refresh = plan(&[entry("t_vm.a", &["update"], &before, &after)], &[]);
    let stored = state("l", 1, &[("t_vm.a", json!({"id": "1", "note": null}))]);
    assert_eq!(
        sorted_out(&drift(&[("plan", refresh), ("state", stored)]).json()),
        (vec!["note"], vec!["unrecorded"])
    );
}

#[test]
fn a_plan_too_old_to_list_drift_is_held_against_the_state() {
    let (stored, real) = (json!({"id": "1", "size": 1}), json!({"id": "1", "size": 2}));
    let changes = [
        entry("t_vm.a", &["update"], &real, &stored),
        entry("t_vm.b", &["create"], &Value::Null, &json!({})),
    ];
    let old_plan = ("plan.json", plan(&[], &changes).replace("1.9.0", "0.13.7"));
    let state = state("l", 1, &[("t_vm.a", stored), ("t_vm.b", json!({"id": "2"}))]);
    assert_eq!(
        drift(&[old_plan.clone(), ("state", state)]).causes(),
        ["t_vm.a outside-change", "t_vm.b outside-delete"]
    );
    assert_eq!(drift(&[old_plan]).json()["workspaces"][0]["drift"]["coverage"], "none");
}

#[test]
fn refreshed_and_then_created_is_deleted_but_not_the_other_way_round() {
    let refresh = "t_vm.a: Refreshing state... [id=1]\n\n";
    let creates = "Terraform will perform the following actions:\n\n  # t_vm.a will be created\n  + resource \"t_vm\" \"a\" {\n      + id = (known after apply)\n    }\n\nPlan: 1 to add, 0 to change, 0 to destroy.\n\n";
    assert_eq!(drift(&[("log", format!("{refresh}{creates}"))]).causes(), ["t_vm.a outside-delete"]);
    let applies = "t_vm.a: Creating...\nt_vm.a: Creation complete after 1s [id=1]\n\n";
    assert_eq!(drift(&[("log", format!("{creates}{applies}{refresh}"))]).causes(), [""; 0]);
}

#[test]
fn ignored_drift_is_counted_but_a_replacement_is_never_ignored() {
    let settings = folder_with(&[("rules.toml", "[[ignore_drift]]\naddress = \"*\"\n")]);
    let rules = settings.path().join("rules.toml");
    let run =
        in_case("pg-outside-change", &["plan.json", "--format", "json", "--config", rules.to_str().unwrap()]);
    assert_eq!(
        run.causes(),
        ["postgresql_database.shop outside-change", "postgresql_schema.staging outside-delete"]
    );
    assert!(run.json()["noise"].as_array().unwrap().contains(&json!({"kind": "ignored", "count": 1})));
}

#[test]
fn a_short_secret_in_a_pair_stays_masked() {
    let object = |value: &str| json!({"env": [{"name": "DB_PASSWORD", "value": value}]});
    let report = drifted("t_app.a", object("qx1"), object("qx2"), &[]);
    assert_eq!(sorted_out(&report).0, ["env[0].value"]);
    assert!(!report.to_string().contains("qx"), "{report}");
}

#[test]
fn no_drift_is_claimed_only_where_it_could_have_shown() {
    let clean = in_case("proxmox-healthy-clone", &["plan.json", "--exit-code"]);
    assert!(clean.code == 0 && clean.stdout.ends_with("\nNo drift.\n"), "{}", clean.stdout);
    let blind = in_case("aws-drift-two-states", &["after.tfstate", "--exit-code"]);
    assert!(blind.code == 2 && !blind.stdout.contains("No drift"), "{}", blind.stdout);
    assert!(in_case("pg-outside-change", &["plan.txt"]).stdout.contains("Checked only in part"));
}

#[test]
fn a_run_that_failed_for_no_known_reason_is_not_called_clean() {
    let failure = "Error: Invalid count argument\n\nThe \"count\" value depends on resource attributes.\n";
    let folder = folder_with(&[("plan.json", plan(&[], &[])), ("apply.txt", failure.to_owned())]);
    let clean = run_in(folder.path(), &["drift", "--exit-code", "plan.json"]);
    let failed = run_in(folder.path(), &["drift", "--exit-code", "plan.json", "apply.txt"]);
    assert_eq!((clean.code, failed.code), (0, 2), "{}", failed.stdout);
    assert_ne!(clean.stdout.lines().last(), failed.stdout.lines().last());
}
