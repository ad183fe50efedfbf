//! What an apply costs: each kind of harm beside a change that looks like it and is harmless.

use serde_json::{Value, json};

use crate::plans::{Plan, UNKNOWN};
use crate::support::{FORMATS, Run, folder_with, run_in};

/// The causes and paths that an update of one object of this type gets.
fn update(type_name: &str, before: Value, after: Value) -> String {
    let address = format!("{type_name}.a");
    Plan::default()
        .change(&address, "update", before, after)
        .findings()
        .join("; ")
        .replace(&format!("{address} "), "")
}

/// Each row is a type, an argument, its old value, a harmful new one and a harmless one.
#[track_caller]
fn tell_apart(cause: &str, rows: Value) {
    for row in rows.as_array().unwrap() {
        let (type_name, name) = (row[0].as_str().unwrap(), row[1].as_str().unwrap());
        let to = |new: &Value| update(type_name, json!({name: row[2]}), json!({name: new}));
        assert!(to(&row[3]).starts_with(&format!("{cause} {name}")), "{row}: {}", to(&row[3]));
        assert_eq!(to(&row[4]), "", "{row}");
    }
}

fn text_plan(body: &str, totals: &str, arguments: &[&str]) -> Run {
    let plan = format!("Terraform will perform the following actions:\n\n{body}\n\nPlan: {totals}.\n");
    run_in(folder_with(&[("plan.txt", plan)]).path(), &[arguments, &["plan.txt"]].concat())
}

#[test]
fn a_shorter_retention_loses_data_and_a_longer_one_does_not() {
    tell_apart(
        "destructive-update",
        json!([
            ["aws_cloudwatch_log_group", "retention_in_days", 365, 30, 0],
            ["aws_cloudwatch_log_group", "retention_in_days", 0, 3653, null],
            ["aws_db_instance", "backup_retention_period", 7, 0, 14],
            ["aws_sqs_queue", "message_retention_seconds", 1000, 900, 10000],
            ["google_pubsub_subscription", "message_retention_duration", "604800s", "86400s", "1209600s"],
            ["azurerm_kusto_database", "soft_delete_period", "P1Y", "P31D", null],
            ["confluent_kafka_topic", "config", {"retention.ms": "-1"}, {"retention.ms": "5"}, {"retention.ms": "-1", "x": "1"}],
            ["confluent_kafka_topic", "config", {"retention.ms": "9", "x": "1"}, {"retention.ms": "5"}, {"x": "1"}],
        ]),
    );
}

#[test]
fn recovery_switched_off_a_reinstall_a_restore_and_a_dropped_column_lose_data() {
    let columns =
        |names: &[&str]| json!(names.iter().map(|name| json!({"name": name})).collect::<Value>().to_string());
    tell_apart(
        "destructive-update",
        json!([
            ["aws_dynamodb_table", "point_in_time_recovery", [{"enabled": true}], [{"enabled": false}], [{"enabled": true, "x": 1}]],
            ["aws_dynamodb_table", "point_in_time_recovery", [{"enabled": true}], [], [{"enabled": true}]],
            ["ovh_dedicated_server", "customizations", {"hostname": "a"}, {"hostname": "b"}, {"hostname": "a", "language": null}],
            ["google_sql_database_instance", "restore_backup_context", [{"backup_run_id": 1}], [{"backup_run_id": 2}], []],
            ["google_bigquery_table", "schema", columns(&["a", "b"]), columns(&["a", "c"]), columns(&["B", "a", "c"])],
            ["oci_core_instance", "source_details", [{"source_id": "a"}], [{"source_id": "b"}],
                [{"source_id": "b", "is_preserve_boot_volume_enabled": true}]],
        ]),
    );
    let view = |names| json!({"schema": columns(names), "view": [{"query": "q"}]});
    assert_eq!(update("google_bigquery_table", view(&["a", "b"]), view(&["a"])), "");
}

#[test]
fn a_safeguard_is_risky_only_when_it_goes_off() {
    tell_apart(
        "risky-update",
        json!([
            ["aws_db_instance", "deletion_protection", true, false, true],
            ["aws_db_instance", "skip_final_snapshot", false, true, null],
            ["aws_cognito_user_pool", "deletion_protection", "ACTIVE", "INACTIVE", "ACTIVE"],
            ["google_bigtable_table", "deletion_protection", "PROTECTED", "UNPROTECTED", "PROTECTED"],
        ]),
    );
    for (type_name, name, old, new) in [
        ("aws_db_instance", "deletion_protection", json!(false), json!(true)),
        ("aws_ecr_repository", "force_delete", Value::Null, json!(true)),
        ("google_bigtable_table", "deletion_protection", json!("UNPROTECTED"), Value::Null),
        (
            "aws_instance",
            "tags",
            json!({"disable_api_termination": "true"}),
            json!({"disable_api_termination": "false"}),
        ),
    ] {
        assert_eq!(update(type_name, json!({name: old}), json!({name: new})), "", "{name}");
    }
}

#[test]
fn a_major_upgrade_and_a_refused_change_are_risky() {
    let disks = |first, second| json!([{"interface": "scsi0", "size": first}, {"interface": "scsi1", "size": second}]);
    let slot = |size| json!([{"scsi": [{"scsi3": [{"disk": [{"size": size}]}]}]}]);
    tell_apart(
        "risky-update",
        json!([
            ["aws_db_instance", "engine_version", "9.6.24", "10.1", "9.6"],
            ["aws_db_instance", "engine_version", "15.10", "15.4", "15.12"],
            ["google_sql_database_instance", "database_version", "MYSQL_8_0", "MYSQL_8_4", "MYSQL_8_0_36"],
            ["aws_ebs_volume", "size", 100, 90, 1000],
            ["proxmox_virtual_environment_vm", "disk", disks(8, 50), disks(8, 40), disks(50, 60)],
            ["proxmox_vm_qemu", "disks", slot("1T"), slot("900G"), slot("1100G")],
        ]),
    );
    let engine = |engine, version| json!({"engine": engine, "engine_version": version});
    assert_eq!(
        update("aws_db_instance", engine("mysql", "8.0.1"), engine("mysql", "8.4.1")),
        "risky-update engine_version"
    );
    assert_eq!(update("aws_db_instance", engine("postgres", "15.0"), engine("postgres", "15.4")), "");
}

#[test]
fn a_restart_matters_only_to_a_machine_that_runs() {
    let resized = |state| {
        let machine = |size| json!({"instance_type": size, "instance_state": state});
        update("aws_instance", machine("small"), machine("large"))
    };
    assert_eq!(resized("running"), "risky-update instance_type");
    assert_eq!(resized("stopped"), "");
}

#[test]
fn a_value_that_is_not_known_yet_is_only_a_possible_harm() {
    let plan = |expressions| {
        let (before, after) = (json!({"retention_in_days": 30}), json!({"retention_in_days": UNKNOWN}));
        let address = "aws_cloudwatch_log_group.a";
        Plan::default().change(address, "update", before, after).declared(address, expressions)
    };
    let configured = plan(json!({"retention_in_days": {"references": ["var.days"]}}));
    configured
        .run(&["check"])
        .says("warning[risky-update]")
        .says("and may lose data")
        .says("(possible, not proven)");
    assert!(plan(json!({})).findings().is_empty());
}

#[test]
fn the_gate_fails_on_lost_data_and_on_a_risk_only_when_asked() {
    let plan = |name: &str, old, new| {
        Plan::default().change("aws_db_instance.a", "update", json!({name: old}), json!({name: new}))
    };
    plan("backup_retention_period", 7, 1).try_run(&["check"]).ends(1, "Data at stake: aws_db_instance.a");
    let shrunk = plan("allocated_storage", 50, 20);
    shrunk.try_run(&["check"]).ends(0, "will be refused").lacks("Data at stake");
    shrunk.try_run(&["check", "--fail-on", "warning"]).ends(1, "risky-update");
}

#[test]
fn inline_rules_are_risky_only_where_they_revoke_what_another_resource_declares() {
    let rule = |port, blocks: &[&str]| json!({"from_port": port, "to_port": port, "protocol": "tcp", "cidr_blocks": blocks});
    let plan = |after: Value, parent, action| {
        let before = json!({"id": "sg-1", "ingress": [rule(22, &["10.0.0.0/8"]), rule(80, &["10.0.0.0/8", "10.9.0.0/16"])]});
        let own = json!({"security_group_id": parent, "from_port": 80, "to_port": 80, "ip_protocol": "tcp", "cidr_ipv4": "10.9.0.0/16"});
        Plan::default()
            .change("aws_security_group.a", "update", before, json!({"id": "sg-1", "ingress": after}))
            .change("aws_vpc_security_group_ingress_rule.web", action, own.clone(), own)
    };
    let narrowed = json!([rule(22, &["10.0.0.0/8"]), rule(80, &["10.0.0.0/8"])]);
    let fight = plan(narrowed.clone(), "sg-1", "no-op");
    assert_eq!(fight.findings(), ["aws_security_group.a risky-update ingress"]);
    fight.run(&[]).says("takes out what `aws_vpc_security_group_ingress_rule.web` declares");
    assert!(plan(narrowed.clone(), "sg-2", "no-op").findings().is_empty());
    assert!(plan(narrowed, "sg-1", "create").findings().is_empty());
    assert!(plan(json!([rule(80, &["10.9.0.0/16"])]), "sg-1", "no-op").findings().is_empty());
}

#[test]
fn a_users_fact_takes_the_place_of_an_embedded_one() {
    let pack = "format_version = 1\nsources = ['hashicorp/aws']\ntype_prefixes = ['aws_']\n\
        [[resources.aws_sqs_queue.facts]]\nkind = 'destructive-change'\npaths = ['message_retention_seconds']\n\
        value = '60'\nsource = 'our runbook'";
    let to = |new| {
        let seconds = |seconds| json!({"message_retention_seconds": seconds});
        let plan = Plan::default().change("aws_sqs_queue.a", "update", seconds(900), seconds(new));
        plan.file("own.toml", pack).file("tfsleuth.toml", "packs = ['own.toml']").findings().len()
    };
    assert_eq!([to(60), to(120)], [1, 0]);
}

#[test]
fn a_column_that_leaves_a_schema_is_seen_in_plan_text() {
    let run = |sign: &str| {
        let body = format!(
            r#"  # google_bigquery_table.a will be updated in-place
  ~ resource "google_bigquery_table" "a" {{
        id     = "a"
      ~ schema = jsonencode(
          ~ [
                {{
                    name = "id"
                }},
              {sign} {{
                  {sign} name = "buyer"
                }},
                # (2 unchanged elements hidden)
            ]
        )
    }}"#
        );
        text_plan(&body, "0 to add, 1 to change, 0 to destroy", &["--format", "json"]).causes()
    };
    assert_eq!(run("-"), ["google_bigquery_table.a destructive-update"]);
    assert!(run("+").is_empty());
}

fn replaced(address: &str, mut before: Value) -> Plan {
    before["zone"] = json!("a");
    Plan::default().replace(address, &["zone"], before, json!({"zone": "b", "deletion_protection": false}))
}

fn loss(plan: &Plan) -> Value {
    plan.run(&["--format", "json"]).json()["findings"][0]["loss"].clone()
}

#[test]
fn a_finding_says_what_goes_with_the_object() {
    let kinds = |plan: Plan| loss(&plan)["kinds"].clone();
    assert_eq!(kinds(replaced("aws_ebs_volume.a", json!({}))), json!(["data", "service"]));
    assert_eq!(kinds(replaced("aws_kms_key.a", json!({}))), json!(["key"]));
    assert_eq!(kinds(replaced("random_password.a", json!({}))), json!(["secret"]));
    assert_eq!(kinds(Plan::default().delete("aws_eip.a", json!({}))), json!(["address"]));
    assert_eq!(kinds(replaced("x_vm.a", json!({}))), json!(["service"]));
    assert_eq!(
        kinds(replaced("x_vm.a", json!({})).with("/change/actions", json!(["create", "delete"]))),
        json!([])
    );
    assert_eq!(loss(&replaced("null_resource.a", json!({}))), Value::Null);
    replaced("aws_cloudwatch_log_group.a", json!({"skip_destroy": true}))
        .run(&[])
        .says("loses: nothing")
        .lacks("Data at stake");
}

#[test]
fn safeguards_are_read_from_the_old_object() {
    let guards = |protection, skips, name| {
        let before = json!({"deletion_protection": protection, "skip_final_snapshot": skips, "final_snapshot_identifier": name});
        let loss = loss(&replaced("aws_db_instance.a", before));
        json!([loss["protected"], loss["final_snapshot"]])
    };
    assert_eq!(guards(true, false, json!("last")), json!([true, true]));
    assert_eq!(guards(false, true, json!("last")), json!([false, false]));
    assert_eq!(guards(false, false, Value::Null), json!([false, null]));
    let hidden = "  # aws_db_instance.a must be replaced\n-/+ resource \"aws_db_instance\" \"a\" {\n      \
        ~ db_name = \"a\" -> \"b\" # forces replacement\n        # (40 unchanged attributes hidden)\n    }";
    text_plan(hidden, "1 to add, 0 to change, 1 to destroy", &[])
        .says("the inputs do not show whether it is protected");
}

#[test]
fn every_format_says_what_is_lost() {
    for format in FORMATS {
        let said =
            |address| replaced(address, json!({"skip_final_snapshot": true})).run(&["--format", format]);
        let database = said("aws_db_instance.a");
        database.says("its data").says("no final snapshot is taken");
        if !["json", "sarif", "gitlab"].contains(&format) {
            database.says("Data at stake: ");
        }
        said("x_vm.a").lacks("its data").lacks("Data at stake");
    }
}

/// `drift` on two states of one object, with a configuration that has its earlier values.
fn drifted(type_name: &str, arguments: &str, earlier: Value, now: Value) -> Run {
    let state = |serial, attributes| {
        let resource = json!({"mode": "managed", "type": type_name, "name": "a", "instances": [{"attributes": attributes}]});
        json!({"version": 4, "serial": serial, "lineage": "l", "resources": [resource]}).to_string()
    };
    let config = format!("variable \"v\" {{}}\nresource \"{type_name}\" \"a\" {{\n{arguments}\n}}\n");
    let folder =
        folder_with(&[("1.tfstate", state(1, earlier)), ("2.tfstate", state(2, now)), ("main.tf", config)]);
    run_in(folder.path(), &["drift", "1.tfstate", "2.tfstate", "."])
}

#[test]
fn drift_foresees_a_replacement_that_depends_on_another_argument() {
    let run = |script: &str, replaces: bool| {
        let machine =
            |script| json!({"id": "i-1", "user_data": script, "user_data_replace_on_change": replaces});
        let arguments = format!("user_data = {script}\nuser_data_replace_on_change = {replaces}");
        drifted("aws_instance", &arguments, machine("one"), machine("two"))
    };
    run("\"one\"", true).says("expect the next apply to destroy the object").lacks("put its value back");
    run("var.v", true)
        .says("unless it has the new value the next apply destroys")
        .lacks("put its value back");
    run("\"one\"", false).says("put its value back").says("interrupts service").lacks("destroy");
}

#[test]
fn drift_says_what_putting_a_value_back_costs() {
    let run = |type_name, name: &str, now| {
        drifted(
            type_name,
            &format!("{name} = 90"),
            json!({"id": "x", name: 90}),
            json!({"id": "x", name: now}),
        )
    };
    run("aws_cloudwatch_log_group", "retention_in_days", 365).says("lowering `retention_in_days` loses data");
    run("aws_cloudwatch_log_group", "retention_in_days", 30).says("put its value back").lacks("loses data");
    run("aws_ebs_volume", "size", 200).says("will be refused").says("an apply cannot undo it");
    run("google_compute_disk", "size", 200).says("destroy the object");
    run("google_compute_disk", "size", 50).lacks("destroy the object");
}

#[test]
fn an_argument_that_stopped_forcing_replacement_is_put_back_in_place() {
    let run = |version: &str| {
        let pin = format!(
            "volume_type = \"a\"\n}}\nterraform {{\nrequired_providers {{\n\
             openstack = {{ source = \"terraform-provider-openstack/openstack\", version = \"{version}\" }}\n}}"
        );
        let volume = |kind| json!({"id": "x", "volume_type": kind});
        drifted("openstack_blockstorage_volume_v3", &pin, volume("a"), volume("b"))
    };
    run("3.0.0").says("forces replacement");
    run("3.1.0").says("put its value back").lacks("forces replacement");
}

/// The findings for one stored object, with a configuration.
fn stored(type_name: &str, config: &str, attributes: Value) -> Vec<String> {
    let resource =
        json!({"mode": "managed", "type": type_name, "name": "a", "instances": [{"attributes": attributes}]});
    let state = json!({"version": 4, "serial": 1, "lineage": "l", "resources": [resource]}).to_string();
    let folder = folder_with(&[("terraform.tfstate", state.as_str()), ("main.tf", config)]);
    run_in(folder.path(), &["--format", "json", "terraform.tfstate", "."]).causes()
}

#[test]
fn an_attribute_that_holds_an_object_is_no_harmless_map() {
    let config = "resource \"libvirt_volume\" \"a\" {\ncreate = { content = { url = \"base.img\" } }\n}";
    assert_eq!(stored("libvirt_volume", config, json!({"id": "x", "create": null})).len(), 1);
    let config = "resource \"aws_instance\" \"a\" {\ntags = { team = \"web\" }\n}";
    assert!(stored("aws_instance", config, json!({"id": "x", "tags": null})).is_empty());
}

#[test]
fn a_telmate_vm_lacks_an_address_only_while_its_power_state_is_running() {
    let config = "resource \"proxmox_vm_qemu\" \"a\" {}\noutput \"ip\" { value = proxmox_vm_qemu.a.default_ipv4_address }";
    let found = |power| {
        let vm = json!({"id": "x", "name": "a", "agent": 1, "define_connection_info": true, "power_state": power, "default_ipv4_address": ""});
        stored("proxmox_vm_qemu", config, vm)
    };
    assert_eq!(found("running"), ["proxmox_vm_qemu.a empty-attribute"]);
    assert!(found("stopped").is_empty());
}

#[test]
fn a_tainted_machine_fails_the_gate_under_its_current_name() {
    let tainted = |address| {
        let plan = Plan::default().replace(address, &[], json!({}), json!({}));
        plan.with("/action_reason", json!("replace_because_tainted")).try_run(&["check"]).code
    };
    assert_eq!(
        ["proxmox_vm.a", "proxmox_lxc_guest.a", "ovh_vps.a", "ovh_ip_reverse.a"].map(tainted),
        [1, 1, 1, 0]
    );
}
