//! `tfsleuth trace`, and the evaluator behind every command.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::{folder_with, run_fault, run_in, testdata};

fn traced(folder: &Path, arguments: &[&str]) -> Vec<Value> {
    run_in(folder, &[&["trace", "--format", "json"], arguments].concat()).json()["values"]
        .as_array()
        .unwrap()
        .clone()
}

/// The entry for `t_a.b`'s argument `c`, which is `expression`.
fn one(expression: &str, rest: &str, files: &[(&str, &str)], arguments: &[&str]) -> Value {
    let main = format!("resource \"t_a\" \"b\" {{\n  c = {expression}\n}}\n{rest}");
    traced(
        folder_with(&[files, &[("main.tf", &main)]].concat()).path(),
        &[&[".", "--address", "t_a.b"], arguments].concat(),
    )
    .remove(0)
}

fn sources(entry: &Value) -> Vec<String> {
    entry["sources"]
        .as_array()
        .unwrap()
        .iter()
        .map(|source| format!("{}:{}", source["file"].as_str().unwrap(), source["line"]))
        .collect()
}

#[test]
fn every_expression_comes_to_what_terraform_planned() {
    let planned: Value =
        serde_json::from_str(&std::fs::read_to_string(testdata("expressions/planned.json")).unwrap())
            .unwrap();
    let entries = traced(&testdata("expressions"), &["."]);
    assert_eq!(entries.len(), planned.as_object().unwrap().len());
    for entry in entries {
        assert_eq!(entry["value"], planned[entry["address"].as_str().unwrap()], "{entry}");
    }
}

#[test]
fn the_kinds_of_no_value_stay_apart() {
    let rest = "variable \"given_nothing\" {}\nvariable \"hidden\" {\n  default   = \"abc\"\n  sensitive = true\n}\nresource \"t_x\" \"new\" {}\n";
    let table = [
        ("timestamp()", "unknown"),
        ("try(t_x.new.id, \"a\")", "unknown"),
        ("try(var.given_nothing, \"a\")", "unresolved"),
        ("try(provider::t::f(), \"a\")", "unresolved"),
        ("[][0]", "unresolved"),
        ("upper(var.hidden)", "sensitive"),
        ("length(nonsensitive(var.hidden))", "known"),
    ];
    for (expression, status) in table {
        let entry = one(expression, rest, &[], &[]);
        assert_eq!(
            (&entry["status"], entry.get("value").is_some()),
            (&json!(status), status == "known"),
            "{expression}"
        );
    }
}

#[test]
fn a_source_is_the_line_of_the_data_file_and_not_what_was_overridden() {
    let rest = "locals {\n  defaults = { size = 1 }\n  host = merge(local.defaults, yamldecode(file(\"host.yaml\")))\n}\n";
    let entry = one("local.host.size * 2", rest, &[("host.yaml", "name: a\nsize: 20\n")], &[]);
    assert_eq!(
        (&entry["value"], sources(&entry)),
        (&json!(40), vec!["host.yaml:2".to_owned(), "main.tf:2".into(), "main.tf:6".into()])
    );
}

#[test]
fn variables_rank_as_in_terraform() {
    let rest = "variable \"v\" { default = \"default\" }\n";
    let files = [
        ("terraform.tfvars", "v = \"automatic\"\n"),
        ("a.tfvars", "v = \"a\"\n"),
        ("b.json", "{\"v\": \"b\"}"),
    ];
    let table: [(&[&str], &str); 5] = [
        (&[], "automatic"),
        (&["a.tfvars"], "a"),
        (&["b.json"], "b"),
        (&["--var", "v=flag", "--var-file", "a.tfvars"], "a"),
        (&["--var-file", "a.tfvars", "--var", "v=flag"], "flag"),
    ];
    for (arguments, wanted) in table {
        assert_eq!(one("var.v", rest, &files, arguments)["value"], wanted, "{arguments:?}");
    }
    run_in(folder_with(&[("main.tf", rest)]).path(), &["trace", ".", "--var-file", "none.tfvars"])
        .ends(2, "none.tfvars: cannot be read");
}

#[test]
fn a_terragrunt_unit_gives_its_module_its_inputs() {
    let unit = "include {\n  path = find_in_parent_folders(\"root.hcl\")\n}\nterraform {\n  source = \"../modules//db\"\n}\ninputs = {\n  size = 2\n  vpc  = dependency.net.outputs.id\n}\n";
    let module = "variable \"size\" {}\nvariable \"vpc\" {}\nvariable \"zone\" {}\nresource \"t_a\" \"b\" {\n  size = var.size\n  vpc  = var.vpc\n  zone = var.zone\n}\n";
    let folder = folder_with(&[
        ("prod/terragrunt.hcl", unit),
        ("root.hcl", "inputs = { zone = \"z\" }\n"),
        ("modules/db/main.tf", module),
    ]);
    let entries = traced(folder.path(), &["prod"]);
    assert_eq!(
        (&entries[0]["value"], sources(&entries[0])),
        (&json!(2), vec!["prod/terragrunt.hcl:8".to_owned()])
    );
    assert_eq!((&entries[1]["status"], &entries[2]["value"]), (&json!("unresolved"), &json!("z")));
}

#[cfg(unix)]
#[test]
fn no_file_outside_the_repository_is_read() {
    let main = "resource \"t_a\" \"b\" {\n  inside = file(\"own.txt\")\n  linked = file(\"link.txt\")\n  outside = file(\"../outside.txt\")\n  token = file(\".git/config\")\n}\n";
    let folder = folder_with(&[
        ("repo/main.tf", main),
        ("repo/own.txt", "own"),
        ("repo/.git/config", "private"),
        ("outside.txt", "private"),
    ]);
    std::os::unix::fs::symlink("../outside.txt", folder.path().join("repo/link.txt")).unwrap();
    let statuses: Vec<Value> =
        traced(&folder.path().join("repo"), &["."]).iter().map(|entry| entry["status"].clone()).collect();
    assert_eq!(statuses, ["known", "unresolved", "unresolved", "unresolved"]);
}

#[test]
fn what_would_never_end_is_unresolved() {
    let doubling: String =
        (0..60).map(|level| format!("  l{} = [local.l{level}, local.l{level}]\n", level + 1)).collect();
    let rest = format!("locals {{\n  a = local.b\n  b = local.a\n  l0 = 1\n{doubling}}}\n");
    for expression in [
        "local.a",
        "jsonencode(local.l60)",
        "range(1000000000)",
        "[for a in range(999) : [for b in range(999) : [for c in range(999) : c]]]",
    ] {
        assert_eq!(one(expression, &rest, &[], &[])["status"], "unresolved", "{expression}");
    }
}

#[test]
fn the_tree_says_why_a_value_is_known_only_after_apply() {
    let arguments = [
        "trace",
        "plan.json",
        "config/envs/prod",
        "--address",
        "module.worker.aws_instance.this",
        "--path",
        "subnet_id",
    ];
    run_in(&testdata("pull-request-zone"), &arguments)
        .ends(0, "the plan changes module.network.aws_subnet.private[1]")
        .says("var.subnet_id (config/envs/prod/main.tf:37)");
}

#[test]
fn rules_see_through_any_expression() {
    for folder in ["format", "join", "lower", "conditional"] {
        run_fault("cause-missing-argument-from-expression", folder).says("[missing-in-state]: x_vm.a");
    }
    run_fault("cause-duplicate-object-key", ".").says("configuration \"last\"");
    run_fault("cause-for-reads-empty-attribute", ".").says("[empty-attribute]: libvirt_domain.web[0]");
    run_fault("cause-variable-default-rules", "terraform.tfstate config")
        .says("random_pet.not_nullable")
        .says("random_pet.optional");
    run_fault("cause-import-block-in-module", "terraform.tfstate config")
        .says("[import-gap]: module.store.acme_store.logs");
}

#[test]
fn a_deletion_is_given_no_reason_that_the_plan_rules_out() {
    run_fault("cause-destroy-mode-with-creates", "plan.json config")
        .says("still declares it")
        .lacks("-destroy");
    run_fault("cause-module-enabled-false", "plan.json config")
        .says("the lifecycle.enabled of its module call is false");
    run_fault("cause-forget-and-create", "plan.json config")
        .says("a new object created in its place")
        .says("`length`");
}

#[test]
fn a_narrowed_report_says_so() {
    for format in ["text", "markdown", "html", "json"] {
        run_fault(
            "cause-report-narrowed-by-address",
            &format!("plan.json --address acme_store.l* --format {format}"),
        )
        .says("narrowed");
    }
}

#[test]
fn the_way_to_an_argument_names_only_what_the_value_passes_through() {
    let main = "locals {\n  input = { glue = \"-\", stage = \"new\" }\n  glue  = local.input.glue\n  parts = [\"app\", local.input.stage]\n}\n\
                resource \"t_a\" \"b\" {\n  c = join(local.glue, local.parts)\n}\n";
    let [before, after] = ["app-old", "app-new"].map(|name| serde_json::json!({"c": name}));
    let plan = crate::plans::Plan::default().replace("t_a.b", &["c"], before, after).file("main.tf", main);
    plan.run(&["explain", "."]).says("local.input → local.parts → c");
}

#[test]
fn a_value_from_no_file_is_shown_where_it_comes_in() {
    let main = "variable \"zone\" {}\nmodule \"m\" {\n  source = \"./m\"\n  zone   = var.zone\n}\n";
    let module = "variable \"zone\" {}\nresource \"t_a\" \"b\" {\n  c = var.zone\n}\n";
    let [before, after] = ["a", "b"].map(|zone| serde_json::json!({"c": zone}));
    let plan = crate::plans::Plan::default().replace("module.m.t_a.b", &["c"], before, after);
    let plan = plan.file("main.tf", main).file("m/main.tf", module);
    plan.run(&["explain", ".", "--var", "zone=b"]).says("written at  main.tf:");
}
