//! Break a real stack, let `fix` mend it, and ask the real program what it still destroys.

use crate::lab::{Lab, PROGRAMS};

const FIX: [&str; 3] = ["fix", "plan.json", "."];
const NOTHING: [&str; 0] = [];

/// Fixes with `flags`, and checks that nothing is destroyed, that formatting holds and that a
/// second run changes nothing.
fn mend(lab: &Lab, flags: &[&str]) {
    assert_ne!(lab.plan(), NOTHING, "the stack is not broken");
    let arguments = [&FIX[..], flags].concat();
    let run = lab.tfsleuth(&[&arguments[..], &["--write"]].concat());
    assert_eq!(run.code, 0, "{}", run.stderr);
    assert_eq!(lab.tfsleuth(&arguments).stdout, "", "a second run edits again");
    assert_eq!(lab.plan(), NOTHING, "{}", run.stderr);
    lab.terraform(&["fmt", "-check", "-diff", "-recursive"]);
}

/// Applies `files`, makes each (file, old, new) edit, and mends the result.
fn mended(files: &[(&str, &str)], edits: &[(&str, &str, &str)]) -> Lab {
    let lab = Lab::applied("terraform", files);
    edits.iter().for_each(|(file, old, new)| lab.edit(file, old, new));
    lab.terraform(&["get"]);
    lab.terraform(&["fmt", "-recursive"]);
    mend(&lab, &["--unsafe"]);
    lab
}

const PASSWORD: &str = r#"resource "random_password" "db" {
  length  = 20
  keepers = { rotation = "1" }
}

import {
  to = random_password.db
  id = "correct-horse-staple"
}
"#;

#[test]
#[ignore = "needs .ci/install-lab"]
fn an_import_is_explained_fixed_and_kept() {
    for program in PROGRAMS {
        let lab = Lab::new(program, &[("main.tf", PASSWORD)]);
        lab.plan();
        let report = lab.tfsleuth(&["plan.json", ".", "--format", "json"]);
        assert_eq!(report.causes(), ["random_password.db import-gap"]);
        mend(&lab, &[]);
        lab.terraform(&["apply", "-auto-approve"]);
        assert!(lab.read("terraform.tfstate").contains("correct-horse-staple"));
    }
}

#[test]
#[ignore = "needs .ci/install-lab"]
fn instances_get_their_own_omitted_values() {
    let main = r#"resource "random_id" "a" {
  for_each    = toset(["x", "y", "z"])
  byte_length = 4
}

import {
  for_each = { x = "one-,AAAAAA", y = "two-,AAAAAQ", z = "AAAAAg" }
  to       = random_id.a[each.key]
  id       = each.value
}
"#;
    mend(&Lab::new("terraform", &[("main.tf", main)]), &[]);
}

#[test]
#[ignore = "needs .ci/install-lab"]
fn a_value_is_set_where_it_is_written() {
    let module = "variable \"prefix\" {}\n\nresource \"random_id\" \"a\" {\n  byte_length = 4\n  prefix      = var.prefix\n}\n";
    let main = r#"variable "first" {}

locals {
  sites = {
    a = { prefix = "aa", size = 4 }
    b = { prefix = "bb", size = 4 }
  }
}

module "one" {
  source = "./m"
  prefix = var.first
}

module "two" {
  source = "./m"
  prefix = "second"
}

module "many" {
  source   = "./m"
  for_each = local.sites
  prefix   = each.value.prefix
}

resource "random_id" "other" {
  for_each    = local.sites
  byte_length = each.value.size
  keepers     = merge({ fixed = "kk" }, { site = each.key })
}
"#;
    let files = [("main.tf", main), ("m/main.tf", module), ("terraform.tfvars", "first = \"first\"\n")];
    let edits = [
        ("terraform.tfvars", "\"first\"", "\"FIRST\""),
        ("main.tf", "\"bb\"", "\"BB\""),
        ("main.tf", "\"kk\"", "\"KK\""),
    ];
    let lab = mended(&files, &edits);
    files.iter().for_each(|(name, text)| assert_eq!(lab.read(name), *text));
}

#[test]
#[ignore = "needs .ci/install-lab"]
fn a_shared_value_is_left_alone_for_its_other_readers() {
    let main = r#"locals {
  name = "Web"
}

resource "random_pet" "a" {
  prefix = "web"
}

resource "random_pet" "b" {
  prefix = local.name
}
"#;
    let lab = mended(&[("main.tf", main)], &[("main.tf", "\"web\"", "local.name")]);
    assert!(lab.read("main.tf").contains("prefix = lower(local.name)"));
}

#[test]
#[ignore = "needs .ci/install-lab"]
fn only_the_unstable_key_of_a_map_is_ignored() {
    let main = r#"resource "random_id" "a" {
  byte_length = 4
  keepers     = { at = timestamp(), size = "s" }

  lifecycle { create_before_destroy = true }
}
"#;
    let lab = mended(&[("main.tf", main)], &[]);
    lab.edit("main.tf", "\"s\"", "\"m\"");
    assert_eq!(lab.plan(), ["random_id.a"]);
}

#[test]
#[ignore = "needs .ci/install-lab"]
fn an_override_and_json_syntax_are_edited_in_place() {
    let json = r#"{
  "resource": {
    "random_pet": {
      "a": { "prefix": "${timestamp()}" },
      "c": {
        "count": "${length(local.names)}",
        "prefix": "${local.names[count.index]}"
      }
    }
  },
  "locals": { "names": ["p", "q"] }
}
"#;
    let base = "resource \"random_pet\" \"b\" {\n  prefix = uuid()\n\n  lifecycle {\n    ignore_changes = [prefix]\n  }\n}\n";
    let overriding = "resource \"random_pet\" \"b\" {\n  lifecycle {\n    ignore_changes = [\n      length # set by hand\n    ]\n  }\n}\n";
    let files = [("main.tf.json", json), ("b.tf", base), ("override.tf", overriding)];
    let lab = mended(&files, &[("main.tf.json", "[\"p\"", "[\"o\", \"p\"")]);
    assert_eq!(lab.read("b.tf"), base);
}

const COUNTED: &str = r#"variable "users" {
  default = [{ name = "ann" }, { name = "cy" }, { name = "di" }]
}

resource "random_pet" "user" {
  count  = length(var.users)
  prefix = var.users[count.index].name
}

resource "random_id" "token" {
  count       = length(random_pet.user)
  byte_length = 4
  keepers     = { user = random_pet.user[count.index].id }
}

resource "random_id" "roster" {
  byte_length = 4
  keepers     = { first = random_pet.user[0].id }
}

output "all" {
  value = random_pet.user[*].prefix
}
"#;

#[test]
#[ignore = "needs .ci/install-lab"]
fn an_index_shift_takes_its_followers_and_references_along() {
    let lab = mended(
        &[("main.tf", COUNTED)],
        &[("main.tf", "{ name = \"cy\" }", "{ name = \"zo\" }, { name = \"cy\" }")],
    );
    lab.terraform(&["apply", "-auto-approve"]);
    assert_eq!(lab.terraform(&["output", "-json", "all"]).trim(), r#"["ann","zo","cy","di"]"#);
}

#[test]
#[ignore = "needs .ci/install-lab"]
fn an_index_shift_in_a_module_that_is_used_twice() {
    let module = "variable \"names\" {}\n\nresource \"random_pet\" \"a\" {\n  count  = length(var.names)\n  prefix = element(var.names, count.index)\n}\n";
    let main = "module \"m\" {\n  source   = \"./m\"\n  for_each = { x = [\"b\", \"c\"], y = [\"c\", \"e\"] }\n  names    = each.value\n}\n";
    mended(&[("main.tf", main), ("m/main.tf", module)], &[("main.tf", "[\"b\"", "[\"a\", \"b\"")]);
}

#[test]
#[ignore = "needs .ci/install-lab"]
fn a_rename_is_moved_and_a_removal_is_kept_on_request() {
    let pets =
        "resource \"random_pet\" \"old\" {\n  for_each = toset([\"a\", \"b\"])\n  prefix   = each.key\n}\n";
    for program in PROGRAMS {
        let lab =
            Lab::applied(program, &[("main.tf", pets), ("time.tf", "resource \"time_static\" \"t\" {}\n")]);
        lab.edit("main.tf", "old", "new");
        lab.write("time.tf", "");
        // A prefix is only a setting, so the move is a guess.
        mend(&lab, &["--keep-removed", "--unsafe"]);
        assert_eq!(lab.read("main.tf").matches("moved {").count(), 1);
    }
}

#[test]
#[ignore = "needs .ci/install-lab"]
fn verify_follows_modules_and_workspaces_and_touches_nothing() {
    let module =
        "variable \"v\" {}\n\nresource \"random_pet\" \"a\" {\n  prefix = \"${var.v}${uuid()}\"\n}\n";
    let main = "variable \"v\" {}\n\nmodule \"m\" {\n  source = \"../modules/m\"\n  v      = var.v\n}\n";
    for program in PROGRAMS {
        let lab = Lab::new(
            program,
            &[("main.tf", main), ("../modules/m/main.tf", module), ("../v.tfvars", "v = 1\n")],
        );
        lab.terraform(&["workspace", "new", "blue"]);
        lab.terraform(&["apply", "-auto-approve", "-var-file=../v.tfvars"]);
        lab.terraform(&["plan", "-out=tfplan", "-var-file=../v.tfvars"]);
        lab.write("plan.json", &lab.terraform(&["show", "-json", "tfplan"]));
        let state = lab.read("terraform.tfstate.d/blue/terraform.tfstate");
        let run =
            lab.tfsleuth(&[&FIX[..], &["--unsafe", "--verify", "--", "-var-file=../v.tfvars"]].concat());
        assert_eq!(run.code, 0, "{}", run.stderr);
        assert!(
            run.stderr.contains("verified: module.m.random_pet.a (unstable-value) is kept"),
            "{}",
            run.stderr
        );
        assert_eq!(lab.read("../modules/m/main.tf"), module);
        assert_eq!(lab.read("terraform.tfstate.d/blue/terraform.tfstate"), state);
    }
}

#[test]
#[ignore = "needs .ci/install-lab"]
fn verify_writes_only_what_the_new_plan_confirms() {
    let pet = "resource \"random_pet\" \"NAME\" {\n  prefix = uuid()\n}\n";
    let (kept, tainted) = (pet.replace("NAME", "kept"), pet.replace("NAME", "tainted"));
    let lab = Lab::applied("terraform", &[("kept.tf", &kept), ("tainted.tf", &tainted)]);
    lab.plan();
    lab.terraform(&["taint", "random_pet.tainted"]);
    let run = lab.tfsleuth(&[&FIX[..], &["--unsafe", "--verify", "--write"]].concat());
    assert_eq!(run.code, 1, "{}", run.stderr);
    assert!(lab.read("kept.tf").contains("ignore_changes = [prefix]"));
    assert_eq!(lab.read("tainted.tf"), tainted);
}

#[test]
#[ignore = "needs .ci/install-lab"]
fn an_item_leaves_a_list_of_module_calls() {
    let module = "variable \"name\" {}\n\nresource \"random_pet\" \"a\" {\n  prefix = var.name\n}\n";
    let main = "locals {\n  all = [\"ann\", \"bo\", \"cy\"]\n}\n\nmodule \"m\" {\n  source = \"./m\"\n  count  = length(local.all)\n  name   = local.all[count.index]\n}\n";
    let lab = Lab::applied("terraform", &[("main.tf", main), ("m/main.tf", module)]);
    lab.edit("main.tf", "\"bo\", ", "");
    assert_eq!(lab.plan().len(), 2);
    let run = lab.tfsleuth(&[&FIX[..], &["--unsafe", "--write"]].concat());
    assert_eq!(lab.plan(), ["module.m[1].random_pet.a"], "{}", run.stderr);
}

#[test]
#[ignore = "needs .ci/install-lab"]
fn module_calls_get_their_own_omitted_values() {
    let main = r#"module "m" {
  source   = "./m"
  for_each = toset(["x", "y"])
}

module "n" {
  source = "./m"
}

import {
  for_each = { x = "one-,AAAAAA", y = "AAAAAQ" }
  to       = module.m[each.key].random_id.a
  id       = each.value
}

import {
  to = module.n.random_id.a
  id = "two-,AAAAAg"
}
"#;
    let module = "resource \"random_id\" \"a\" {\n  byte_length = 4\n}\n";
    mend(&Lab::new("terraform", &[("main.tf", main), ("m/main.tf", module)]), &[]);
}
