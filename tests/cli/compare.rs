//! `tfsleuth compare`, and `fix --adopt`.

use serde_json::{Value, json};

use crate::plans::{Plan, UNKNOWN};
use crate::support::{FORMATS, Run, copy_of, folder_with, run_in, testdata};

/// Each difference as `ADDRESS PATH EFFECT FILE:LINE`.
fn differences(run: &Run) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let mut found = Vec::new();
    for finding in
        run.json()["findings"].as_array().unwrap().iter().filter(|finding| finding["severity"] != "note")
    {
        for value in finding["values"].as_array().unwrap() {
            let source = &value["sources"][0];
            found.push(format!(
                "{} {} {} {}:{}",
                text(&finding["address"]),
                text(&value["path"]),
                text(&value["effect"]),
                text(&source["file"]),
                source["line"]
            ));
        }
    }
    found.sort();
    found
}

/// A folder with these files, and a state that has these objects of the root module.
fn stack(files: &[(&str, &str)], objects: &[(&str, Value)]) -> tempfile::TempDir {
    let resource = |(address, attributes): &(&str, Value)| {
        let (block, key) = address
            .split_once('[')
            .map_or((*address, None), |(block, key)| (block, Some(key.trim_matches(['"', ']']))));
        let (type_name, name) = block.split_once('.').unwrap();
        json!({"mode": "managed", "type": type_name, "name": name, "instances": [{"index_key": key, "attributes": attributes}]})
    };
    let state = json!({"version": 4, "serial": 1, "lineage": "a", "resources": objects.iter().map(resource).collect::<Vec<_>>()}).to_string();
    folder_with(&[files, &[("terraform.tfstate", &state)]].concat())
}

fn compared(folder: &tempfile::TempDir) -> Vec<String> {
    differences(&run_in(folder.path(), &["compare", ".", "--format", "json"]))
}

/// Adopts, checks that no difference is left, and returns the file.
fn adopted(folder: &tempfile::TempDir, name: &str) -> String {
    run_in(folder.path(), &["fix", "--adopt", "--write", "."]).ends(0, "fixed:");
    run_in(folder.path(), &["compare", ".", "--exit-code"]).ends(0, "0 differ");
    std::fs::read_to_string(folder.path().join(name)).unwrap()
}

#[test]
fn what_the_provider_takes_for_equal_is_not_predicted() {
    let task = |container: &str| {
        let config = format!(
            "resource \"aws_ecs_task_definition\" \"t\" {{\n  container_definitions = jsonencode([{container}])\n}}\n"
        );
        let variables = json!([{"name": "A", "value": "1"}, {"name": "Z", "value": "2"}]);
        let real = json!([{"cpu": 256, "environment": variables, "essential": true, "mountPoints": []}]);
        let stored = json!({"container_definitions": real.to_string()});
        compared(&stack(&[("main.tf", &config)], &[("aws_ecs_task_definition.t", stored)])).len()
    };
    let variables = r#"environment = [{ name = "Z", value = "2" }, { name = "A", value = "1" }]"#;
    assert_eq!(task(&format!("{{ cpu = 256, {variables} }}")), 0);
    assert_eq!(task(&format!("{{ {variables} }}")), 1, "`cpu` is left out");
    assert_eq!(task(&format!("{{ cpu = 256, essential = false, {variables} }}")), 1);
    let recased = r#"environment = [{ name = "a", value = "1" }, { name = "Z", value = "2" }]"#;
    assert_eq!(task(&format!("{{ cpu = 256, {recased} }}")), 1, "only their order means nothing");
    assert_eq!(task("{ cpu = 256 }"), 1, "the variables are left out");

    let rule = |state: &str| {
        let config = "resource \"aws_cloudwatch_event_rule\" \"r\" {}\n";
        compared(&stack(&[("main.tf", config)], &[("aws_cloudwatch_event_rule.r", json!({"state": state}))]))
            .len()
    };
    assert_eq!((rule("ENABLED"), rule("DISABLED")), (0, 1));
}

#[test]
fn an_omitted_block_differs_only_where_it_holds_more_than_defaults() {
    let judged = |kind: &str| {
        let stored =
            json!({"name": "app", "encryption_configuration": [{"encryption_type": kind, "kms_key": ""}]});
        let config = "resource \"aws_ecr_repository\" \"r\" {\n  name = \"app\"\n}\n";
        let folder = stack(&[("main.tf", config)], &[("aws_ecr_repository.r", stored)]);
        compared(&folder)
    };
    assert_eq!(judged("AES256"), [""; 0]);
    assert_eq!(judged("KMS"), ["aws_ecr_repository.r encryption_configuration unknown main.tf:1"]);
}

#[test]
fn a_state_alone_predicts_what_the_plan_shows() {
    let wanted = [
        "aws_security_group.office description replace config/network.tf:29",
        "aws_subnet.private cidr_block replace config/network.tf:21",
        "aws_subnet.public map_public_ip_on_launch update config/network.tf:9",
    ];
    for evidence in ["plan.json", "state.tfstate"] {
        let run = |more: &[&str]| {
            run_in(&testdata("import-flat-network"), &[&["compare", "config", evidence], more].concat())
        };
        assert_eq!(differences(&run(&["--format", "json"])), wanted, "{evidence}");
        run(&["--exit-code"]).ends(1, "1 object matches, 3 differ.");
        run(&["--address", "aws_vpc.*", "--exit-code"]).ends(0, "1 object matches, 0 differ.");
        FORMATS.iter().for_each(|format| _ = run(&["--format", format]).ends(0, "aws_subnet.private"));
    }
    run_in(&testdata("import-flat-network"), &["config", "state.tfstate"])
        .says("3 objects differ from the configuration")
        .lacks("No problems found");
    run_in(&testdata("import-flat-network"), &["compare", "config"]).ends(2, "there is nothing to compare");
}

#[test]
fn a_prediction_applies_ignore_changes_moves_and_default_tags() {
    let main = "provider \"aws\" {\n  default_tags {\n    tags = { Team = \"a\" }\n  }\n}\nresource \"aws_vpc\" \"new\" {\n  cidr_block = \"10.1.0.0/16\"\n  lifecycle {\n    ignore_changes = [cidr_block]\n  }\n}\nmoved {\n  from = aws_vpc.old\n  to   = aws_vpc.new\n}\n";
    let vpc = |team: &str| {
        [(
            "aws_vpc.old",
            json!({"id": "v", "cidr_block": "10.2.0.0/16", "tags": {}, "tags_all": {"Team": team}}),
        )]
    };
    assert_eq!(compared(&stack(&[("main.tf", main)], &vpc("a"))), [""; 0]);
    assert_eq!(
        compared(&stack(&[("main.tf", main)], &vpc("b"))),
        ["aws_vpc.new tags[\"Team\"] update main.tf:6"]
    );
    let unmoved = main[..main.find("moved").unwrap()].to_owned() + "resource \"t_vm\" \"a\" {}\n";
    let unmoved = stack(&[("main.tf", &unmoved)], &[vpc("a")[0].clone(), ("t_vm.a", json!({}))]);
    run_in(unmoved.path(), &["compare", "."])
        .says("aws_vpc.old is in the state and not in the configuration")
        .says("1 still to be created");
}

#[test]
fn a_table_of_another_major_version_only_hints() {
    let main = ("main.tf", "resource \"aws_subnet\" \"a\" {\n  cidr_block = \"10.1.0.0/24\"\n}\n");
    let subnet = [("aws_subnet.a", json!({"id": "s", "cidr_block": "10.2.0.0/24"}))];
    for (version, effect) in [("6.1.0", "replace"), ("4.67.0", "unknown")] {
        let lock = format!("provider \"example.com/hashicorp/aws\" {{\n  version = \"{version}\"\n}}\n");
        assert_eq!(
            compared(&stack(&[main, (".terraform.lock.hcl", &lock)], &subnet)),
            [format!("aws_subnet.a cidr_block {effect} main.tf:2")]
        );
    }
}

#[test]
fn what_cannot_be_compared_is_counted_and_never_passes() {
    let folder = stack(
        &[("main.tf", "variable \"z\" {}\nresource \"t_vm\" \"a\" {\n  zone = var.z\n}\n")],
        &[("t_vm.a", json!({"zone": "z1"}))],
    );
    run_in(folder.path(), &["compare", ".", "--exit-code"])
        .ends(2, "1 argument could not be compared; --all says why");
    run_in(folder.path(), &["compare", ".", "--all"]).ends(0, "t_vm.a `zone`: nothing gives `var.z` a value");
    run_in(folder.path(), &["compare", ".", "--exit-code", "--var", "z=z1"]).ends(0, "1 object matches");
}

#[test]
fn swapped_import_ids_are_named_by_their_lines() {
    run_in(&testdata("import-ids-swapped"), &["plan.json", "config"])
        .says("two import ids are swapped")
        .says("existing.csv:3")
        .says("existing.csv:4");
}

#[test]
fn adopting_edits_data_files_and_keeps_their_layout() {
    let main = "locals {\n  vm = yamldecode(file(\"vm.yaml\"))\n}\nresource \"t_vm\" \"a\" {\n  size  = local.vm.hours * 3600\n  tags  = local.vm.tags\n  zones = local.vm.zones\n}\n";
    let yaml = "hours: 2 # at least\ntags:\n  Kept: 'a'\n  Gone: b\nzones:\n  - z1\n";
    let object = json!({"size": 10800, "tags": {"Kept": "c", "New": "no"}, "zones": ["z1", "z2"]});
    let folder = stack(&[("main.tf", main), ("vm.yaml", yaml)], &[("t_vm.a", object)]);
    assert_eq!(
        adopted(&folder, "vm.yaml"),
        "hours: 3 # at least\ntags:\n  Kept: 'c'\n  New: \"no\"\nzones:\n  - z1\n  - z2\n"
    );
}

#[test]
fn adopting_finds_the_input_of_a_computed_value() {
    let main = "variable \"offset\" {}\nresource \"t_net\" \"a\" {\n  range  = cidrsubnet(\"10.0.0.0/16\", 8, 1 + var.offset)\n  label  = join(\"-\", [\"web\", \"eu\"])\n  policy = jsonencode({ Effect = \"Allow\" })\n}\n";
    let object = json!({"range": "10.0.11.0/24", "label": "web-us", "policy": "{\"Effect\":\"Allow\",\"Sid\":\"One\"}"});
    let folder = stack(&[("main.tf", main), ("terraform.tfvars", "offset = 8\n")], &[("t_net.a", object)]);
    assert_eq!(
        adopted(&folder, "main.tf"),
        main.replace("\"eu\"", "\"us\"").replace("\"Allow\" }", "\"Allow\", Sid = \"One\" }")
    );
    assert_eq!(std::fs::read_to_string(folder.path().join("terraform.tfvars")).unwrap(), "offset = 10\n");
}

#[test]
fn a_shared_value_is_split_and_a_secret_is_not_written() {
    let main = "locals {\n  limit = 10\n}\nresource \"t_role\" \"r\" {\n  for_each = toset([\"api\", \"jobs\"])\n  limit    = local.limit\n}\n";
    let folder = stack(
        &[("main.tf", main)],
        &[("t_role.r[\"api\"]", json!({"limit": 40})), ("t_role.r[\"jobs\"]", json!({"limit": 10}))],
    );
    assert_eq!(
        adopted(&folder, "main.tf"),
        main.replace("local.limit\n", "lookup({ api = 40 }, each.key, local.limit)\n")
    );

    let main = "resource \"t_role\" \"r\" {\n  limit    = 1\n  password = \"as-written-1\"\n}\n";
    let folder =
        stack(&[("main.tf", main)], &[("t_role.r", json!({"limit": 2, "password": "as-stored-22"}))]);
    run_in(folder.path(), &["fix", "--adopt", "--write", "."])
        .ends(0, "`password` is a secret")
        .lacks("as-stored-22");
    assert_eq!(
        std::fs::read_to_string(folder.path().join("main.tf")).unwrap(),
        main.replace("= 1\n", "= 2\n")
    );
}

#[test]
fn another_name_needs_unsafe() {
    let folder = stack(
        &[("main.tf", "resource \"t_db\" \"a\" {\n  name = \"prod\"\n}\n")],
        &[("t_db.a", json!({"name": "staging"}))],
    );
    assert_eq!(
        run_in(folder.path(), &["fix", "--adopt", "."])
            .ends(0, "needs --unsafe: this value identifies the object")
            .stdout,
        ""
    );
    run_in(folder.path(), &["fix", "--adopt", "--unsafe", "."]).ends(0, "+  name = \"staging\"");
}

#[test]
fn one_wrong_default_is_corrected_once_for_all_that_share_it() {
    let folder = copy_of("import-target-groups");
    run_in(folder.path(), &["fix", "--adopt", "--write", "plan.json", "config"]).ends(0, "fixed:");
    run_in(folder.path(), &["compare", "state.tfstate", "config"]).ends(0, "0 differ");
    assert_eq!(
        std::fs::read_to_string(folder.path().join("config/services.yaml"))
            .unwrap()
            .matches("every_seconds: 10")
            .count(),
        1
    );
}

#[test]
fn drift_is_adopted_only_on_request() {
    let fix = |flag: &str| run_in(&testdata("drift-volume-size"), &["fix", flag, "plan.json", "config"]);
    fix("--adopt-drift").says("+  size              = 350").says("Ticket");
    assert_eq!(fix("--keep-removed").stdout, "");
}

#[test]
fn generated_arguments_that_the_provider_refuses_are_taken_out() {
    let main = "resource \"aws_subnet\" \"a\" {\n  availability_zone    = \"z\"\n  availability_zone_id = \"z1\"\n  ipv6_netmask_length  = 0\n}\n";
    let error = |summary: &str, detail: &str| {
        format!(
            "\nError: {summary}\n\n  with aws_subnet.a,\n  on main.tf line 1:\n  (source code not available)\n\n{detail}\n"
        )
    };
    let errors = error(
        "Conflicting configuration arguments",
        "\"availability_zone\": conflicts with availability_zone_id",
    ) + &error(
        "Conflicting configuration arguments",
        "\"availability_zone_id\": conflicts with availability_zone",
    ) + &error("expected ipv6_netmask_length to be one of [44 48], got 0", "");
    let folder = folder_with(&[("main.tf", main), ("plan.txt", &errors)]);
    run_in(folder.path(), &["fix", "--adopt", "--write", "plan.txt", "."]).ends(0, "fixed:");
    assert_eq!(
        std::fs::read_to_string(folder.path().join("main.tf")).unwrap(),
        "resource \"aws_subnet\" \"a\" {\n  availability_zone = \"z\"\n}\n"
    );
}

#[test]
fn generated_blocks_and_empty_strings_are_repaired() {
    let repaired = |body: &str, error: &str| {
        let main = format!("resource \"t_vm\" \"a\" {{\n{body}}}\n");
        let (summary, detail) = error.split_once('\n').unwrap();
        let error = format!(
            "\nError: {summary}\n\n  with t_vm.a,\n  on main.tf line 1:\n  (source code not available)\n\n{detail}\n"
        );
        let folder = folder_with(&[("main.tf", &main), ("plan.txt", &error)]);
        run_in(folder.path(), &["fix", "--adopt", "--write", "plan.txt", "."]);
        let lines = std::fs::read_to_string(folder.path().join("main.tf")).unwrap();
        lines.lines().skip(1).map(str::trim).collect::<Vec<_>>().join(" ")
    };
    let nic = "  public_address = true\n  nic {\n    id = \"n-1\"\n  }\n";
    assert_eq!(repaired(nic, "Conflict\n\"nic\": conflicts with public_address"), "public_address = true }");
    let failover = "  port = 80\n  failover {\n    mode = null\n  }\n";
    assert_eq!(repaired(failover, "Missing\nThe argument \"failover.0.mode\" is required"), "port = 80 }");
    let filled = "  failover {\n    mode = null\n    wait = 5\n  }\n";
    assert_eq!(
        repaired(filled, "Missing\nThe argument \"failover.0.mode\" is required"),
        "failover { mode = null wait = 5 } }"
    );
    assert_eq!(repaired("  encryption {}\n", "Refused\nencryption is not offered here"), "encryption {} }");
    assert_eq!(
        repaired(
            "  route = [{ v6 = \"\" }]\n  env = [{ value = \"\" }]\n",
            "\"\" is not a valid CIDR block\n"
        ),
        "route = [{ v6 = null }] env = [{ value = \"\" }] }"
    );
    let route = "  route = [{ v4 = \"0.0.0.0/0\", v6 = \"\" }]\n";
    assert_eq!(
        repaired(route, "\"\" is not a valid CIDR block\n"),
        "route = [{ v4 = \"0.0.0.0/0\", v6 = null }] }"
    );
}

#[test]
fn what_a_replacement_computes_anew_is_no_difference() {
    let main = "variable \"port\" {\n  default = null\n}\nresource \"t_db\" \"a\" {\n  zone = \"b\"\n  port = var.port\n}\n";
    let (before, after) = (json!({"zone": "a", "port": 5432}), json!({"zone": "b", "port": UNKNOWN}));
    let plan = Plan::default().replace("t_db.a", &["zone"], before, after).file("main.tf", main);
    let report = plan.run(&["compare", "--format", "json", "."]).json();
    let findings = report["findings"].as_array().unwrap();
    let paths: Vec<_> =
        findings.iter().flat_map(|it| it["values"].as_array().unwrap()).map(|it| &it["path"]).collect();
    assert_eq!(paths, ["zone"]);
}

#[test]
fn adopting_ignores_an_argument_only_where_an_input_shows_the_import() {
    let main = "resource \"proxmox_virtual_environment_vm\" \"a\" {\n  clone {\n    vm_id = 9000\n  }\n}\n";
    let plan = || {
        let (before, after) = (json!({"id": "100", "clone": []}), json!({"clone": [{"vm_id": 9000}]}));
        Plan::default().file("main.tf", main).replace(
            "proxmox_virtual_environment_vm.a",
            &["clone"],
            before,
            after,
        )
    };
    let adopt = ["fix", "--adopt", "."];
    plan().run(&adopt).says("needs --unsafe: no input shows the import").lacks("ignore_changes = [clone]");
    plan().run(&["fix", "--adopt", "--unsafe", "."]).says("ignore_changes = [clone]");
    plan().imported().run(&adopt).says("ignore_changes = [clone]").lacks("--unsafe");
}

#[test]
fn a_feature_that_adopting_switches_on_gets_its_settings_too() {
    let main = "resource \"aws_dynamodb_table\" \"a\" {\n  hash_key = \"b\"\n  stream_enabled = false\n}\n";
    let before = json!({"hash_key": "a", "stream_enabled": true, "stream_view_type": "KEYS_ONLY", "stream_arn": "arn:s"});
    let after =
        json!({"hash_key": "b", "stream_enabled": false, "stream_view_type": UNKNOWN, "stream_arn": UNKNOWN});
    let plan =
        Plan::default().file("main.tf", main).replace("aws_dynamodb_table.a", &["hash_key"], before, after);
    plan.run(&["fix", "--adopt", "--unsafe", "."])
        .says("stream_view_type = \"KEYS_ONLY\"")
        .lacks("stream_arn =");
}
