//! `tfsleuth fix`: the text of each edit, what is safe, and what is refused.

use std::path::Path;

use serde_json::{Value, json};

use crate::plans::{change, forced};
use crate::support::{Run, folder_with, run_in};

fn unchanged(address: &str, value: Value) -> Value {
    change(address, &["no-op"], value.clone(), value)
}

fn imported(mut change: Value) -> Value {
    change["change"]["importing"] = json!({"id": "i-1"});
    change
}

/// `t_vm.a` was imported without its `image`.
fn gap(address: &str) -> Value {
    imported(forced(address, json!({"image": null}), json!({"image": "i"})))
}

struct Stack(tempfile::TempDir);

impl Stack {
    fn new(files: &[(&str, &str)], changes: &[Value]) -> Self {
        Self::with_plan(files, json!({"resource_changes": changes}))
    }

    fn with_plan(files: &[(&str, &str)], mut plan: Value) -> Self {
        plan["format_version"] = json!("1.2");
        plan["terraform_version"] = json!("1.9.0");
        Self(folder_with(&[files, &[("plan.json", &plan.to_string())]].concat()))
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn fix(&self, flags: &[&str]) -> Run {
        let run = run_in(self.path(), &[&["fix", "plan.json", "."], flags].concat());
        assert_eq!(run.code, 0, "{}", run.stderr);
        run
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path().join(name)).unwrap()
    }

    /// Writes the fix, and checks that every file still parses and that a second run has nothing to add.
    fn written(&self, flags: &[&str], name: &str) -> String {
        let first = self.fix(&[flags, &["--write"]].concat());
        assert!(first.stderr.contains("fixed:") && first.stdout.is_empty(), "{}", first.stderr);
        let second = self.fix(flags);
        assert!(!second.stderr.contains("notice: skipped"), "{}", second.stderr);
        assert_eq!(second.stdout, "");
        self.read(name)
    }

    /// Checks that no edit is offered even with `--unsafe`, and returns the reasons.
    fn refused(&self) -> String {
        let run = self.fix(&["--unsafe"]);
        assert_eq!(run.stdout, "");
        run.stderr
    }
}

fn vm(body: &str) -> String {
    format!("resource \"t_vm\" \"a\" {{\n{body}}}\n")
}

#[test]
fn ignore_changes_joins_whatever_lifecycle_there_is() {
    for (lifecycle, expected) in [
        ("", "\n  lifecycle {\n    ignore_changes = [image]\n  }\n"),
        ("  lifecycle {}\n", "  lifecycle {\n    ignore_changes = [image]\n  }\n"),
        (
            "  lifecycle { prevent_destroy = false }\n",
            "  lifecycle {\n    prevent_destroy = false\n    ignore_changes  = [image]\n  }\n",
        ),
        ("  lifecycle { ignore_changes = [] }\n", "  lifecycle { ignore_changes = [image] }\n"),
        ("  lifecycle { ignore_changes = [a, ] }\n", "  lifecycle { ignore_changes = [a, image, ] }\n"),
        (
            "  lifecycle {\n    ignore_changes = [\n      a # why, though\n      # b,\n    ]\n  }\n",
            "  lifecycle {\n    ignore_changes = [\n      a, # why, though\n      # b,\n      image,\n    ]\n  }\n",
        ),
    ] {
        let stack =
            Stack::new(&[("main.tf", &vm(&format!("  image = \"i\"\n{lifecycle}")))], &[gap("t_vm.a")]);
        assert_eq!(stack.written(&[], "main.tf"), vm(&format!("  image = \"i\"\n{expected}")));
    }
}

#[test]
fn the_mark_line_ends_and_a_missing_last_one_are_kept() {
    let stack = Stack::new(
        &[("main.tf", "\u{feff}resource \"t_vm\" \"a\" { image = \"i\" }\r\n# end")],
        &[gap("t_vm.a")],
    );
    assert!(stack.fix(&[]).stdout.ends_with(" # end\n\\ No newline at end of file\n"));
    let expected = "\u{feff}resource \"t_vm\" \"a\" {\n  image = \"i\"\n\n  lifecycle {\n    ignore_changes = [image]\n  }\n}\n# end";
    assert_eq!(stack.written(&[], "main.tf"), expected.replace('\n', "\r\n"));
}

#[test]
fn json_on_one_line_stays_on_one_line() {
    let stack =
        Stack::new(&[("main.tf.json", r#"{"resource":{"t_vm":{"a":{"image":"i"}}}}"#)], &[gap("t_vm.a")]);
    let expected = r#"{"resource":{"t_vm":{"a":{"image":"i", "lifecycle": {"ignore_changes": ["image"]}}}}}"#;
    assert_eq!(stack.written(&[], "main.tf.json"), expected);
}

#[cfg(unix)]
#[test]
fn a_file_keeps_its_mode_and_a_link_stays_a_link() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let stack = Stack::new(&[("shared/vm.tf", &vm("  image = \"i\"\n"))], &[gap("t_vm.a")]);
    let (file, link) = (stack.path().join("shared/vm.tf"), stack.path().join("main.tf"));
    symlink("shared/vm.tf", &link).unwrap();
    std::fs::set_permissions(&file, std::fs::Permissions::from_mode(0o640)).unwrap();
    assert!(stack.written(&[], "shared/vm.tf").contains("ignore_changes"));
    assert!(link.is_symlink());
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_path_into_a_block_is_as_narrow_as_terraform_honours() {
    let main = vm("  nic {\n    port = \"p\"\n  }\n");
    let ignored = |before: Value, forcing: Value| {
        let mut change =
            imported(forced("t_vm.a", json!({"nic": before}), json!({"nic": [{"mac": "m", "port": "p"}]})));
        change["change"]["replace_paths"] = json!([forcing]);
        let text = Stack::new(&[("main.tf", &main)], &[change]).written(&[], "main.tf");
        text.lines().find_map(|line| line.trim().strip_prefix("ignore_changes = ")).unwrap().to_owned()
    };
    let element = json!([{"mac": "m", "port": null}]);
    assert_eq!(ignored(element.clone(), json!(["nic", 0, "port"])), "[nic[0].port]");
    assert_eq!(ignored(json!([]), json!(["nic", 0, "port"])), "[nic]", "the element is not in the state");
    assert_eq!(ignored(element, json!(["nic"])), "[nic]", "it may be a set");
}

#[test]
fn an_unsettled_cause_needs_the_unsafe_flag() {
    let change = forced("t_vm.a", json!({"image": null}), json!({"image": "i"}));
    let stack = Stack::new(&[("main.tf", &vm("  image = \"i\"\n"))], &[change]);
    let run = stack.fix(&[]);
    assert!(run.stdout.is_empty() && run.stderr.contains("needs --unsafe"), "{}", run.stderr);
    assert!(stack.written(&["--unsafe"], "main.tf").contains("ignore_changes = [image]"));
}

#[test]
fn a_change_to_another_instance_is_never_hidden() {
    let main = vm("  for_each = var.images\n  image    = each.value\n");
    let wanted = forced("t_vm.a[\"y\"]", json!({"image": "old"}), json!({"image": "new"}));
    let stack = Stack::new(&[("main.tf", &main)], &[gap("t_vm.a[\"x\"]"), wanted]);
    assert!(stack.refused().contains("would hide the change to `image` of t_vm.a[\"y\"]"));
    assert_eq!(stack.fix(&["--unsafe", "--address", "t_vm.a[\"x\"]"]).stdout, "");
}

#[test]
fn address_narrows_the_patch() {
    let main = vm("  image = \"i\"\n");
    let stack = Stack::new(
        &[("a.tf", &main), ("b.tf", &main.replace("\"a\"", "\"b\""))],
        &[gap("t_vm.a"), gap("t_vm.b")],
    );
    let diff = stack.fix(&["--address", "t_vm.b"]).stdout;
    assert!(
        diff.starts_with("--- a/b.tf\n+++ b/b.tf\n@@ -1,3 +1,7 @@\n") && !diff.contains("a.tf"),
        "{diff}"
    );
}

#[test]
fn an_omitted_argument_is_added_and_its_neighbours_are_aligned() {
    let change = forced("t_vm.a", json!({"description": "${a} \"b\""}), json!({"description": null}));
    let stack = Stack::new(&[("main.tf", &vm("  name = \"n\" # short\n"))], &[imported(change)]);
    assert_eq!(
        stack.written(&[], "main.tf"),
        vm("  name        = \"n\" # short\n  description = \"$${a} \\\"b\\\"\"\n")
    );
}

#[test]
fn adopting_changes_an_offset_and_not_a_unit() {
    let main = vm("  count = 2\n  port  = count.index + 10\n");
    let entry = |index: u64| {
        forced(&format!("t_vm.a[{index}]"), json!({"port": 20 + index}), json!({"port": 10 + index}))
    };
    let stack = Stack::new(&[("main.tf", &main)], &[entry(0), entry(1)]);
    assert_eq!(stack.written(&["--adopt"], "main.tf"), main.replace("10", "20"));
}

#[test]
fn adopting_keeps_a_module_default_for_the_other_calls() {
    let main = "module \"m\" {\n  source   = \"./m\"\n  for_each = toset([\"x\", \"y\"])\n}\n";
    let module = format!("variable \"zone\" {{\n  default = \"z1\"\n}}\n{}", vm("  zone = var.zone\n"));
    let changes = [
        forced("module.m[\"x\"].t_vm.a", json!({"zone": "z2"}), json!({"zone": "z1"})),
        unchanged("module.m[\"y\"].t_vm.a", json!({"zone": "z1"})),
    ];
    let stack = Stack::new(&[("main.tf", main), ("m/main.tf", &module)], &changes);
    let written = stack.written(&["--adopt"], "main.tf");
    assert!(written.contains("lookup({ x = \"z2\" }, each.key, \"z1\")"), "{written}");
}

#[test]
fn one_instance_gets_a_value_that_the_others_must_not() {
    let change = forced("t_vm.a[0]", json!({"zone": "z"}), json!({"zone": null}));
    let stack = Stack::new(
        &[("main.tf", &vm("  count = 2\n"))],
        &[imported(change), unchanged("t_vm.a[1]", json!({"zone": null}))],
    );
    let expected = "  count = 2\n  zone  = lookup({ \"0\" = \"z\" }, count.index, null)\n";
    assert_eq!(stack.written(&[], "main.tf"), vm(expected));
}

#[test]
fn a_module_that_is_called_twice_is_not_edited_for_one_call() {
    let main = "module \"x\" {\n  source = \"./m\"\n}\nmodule \"y\" {\n  source = \"./m\"\n}\n";
    let change = forced("module.x.t_vm.a", json!({"zone": "Z1"}), json!({"zone": "z1"}));
    let changes = [change, unchanged("module.y.t_vm.a", json!({"zone": "z1"}))];
    let literal = Stack::new(&[("main.tf", main), ("m/main.tf", &vm("  zone = \"z1\"\n"))], &changes);
    assert_eq!(
        literal.written(&["--unsafe"], "main.tf"),
        main.replacen("\"./m\"\n", "\"./m\"\n  a_zone = \"Z1\"\n", 1)
    );
    assert_eq!(
        literal.read("m/main.tf"),
        vm("  zone = var.a_zone\n") + "\nvariable \"a_zone\" {\n  default = \"z1\"\n}\n"
    );
    let computed = Stack::new(&[("main.tf", main), ("m/main.tf", &vm("  zone = f()\n"))], &changes);
    assert!(computed.refused().contains("need different values"));

    let module = vm("  zone = var.zone\n") + "variable \"zone\" { default = \"z1\" }\n";
    let by_input = Stack::new(&[("main.tf", main), ("m/main.tf", &module)], &changes);
    assert_eq!(
        by_input.written(&["--unsafe"], "main.tf"),
        main.replacen("\"./m\"\n", "\"./m\"\n  zone   = \"Z1\"\n", 1)
    );
}

#[test]
fn a_default_that_the_plan_did_not_use_is_not_edited() {
    let main = vm("  zone = var.zone\n") + "variable \"zone\" { default = \"other\" }\n";
    let change = forced("t_vm.a", json!({"zone": "Z1"}), json!({"zone": "z1"}));
    let plan = json!({"resource_changes": [change], "variables": {"zone": {"value": "z1"}}});
    assert!(
        Stack::with_plan(&[("main.tf", &main)], plan)
            .refused()
            .contains("`var.zone` is in no file that was read")
    );
}

#[test]
fn the_right_block_of_a_set_is_found_by_its_values() {
    let disks = |kind: &str| json!({"disk": [{"device": "a", "kind": kind}, {"device": "b", "kind": "hdd"}]});
    let change = [forced("t_vm.a", disks("SSD"), disks("ssd"))];
    let block =
        |device: &str, kind: &str| format!("  disk {{\n    device = {device}\n    kind   = {kind}\n  }}\n");
    let main = vm(&(block("\"b\"", "\"hdd\"") + &block("\"a\"", "\"ssd\"")));
    assert_eq!(
        Stack::new(&[("main.tf", &main)], &change).written(&["--unsafe"], "main.tf"),
        main.replace("ssd", "SSD")
    );

    let content = block("disk.key", "disk.value").replace("disk {", "content {");
    let main =
        vm(&format!("  dynamic \"disk\" {{\n  for_each = {{ b = \"hdd\", a = \"ssd\" }}\n{content}  }}\n"));
    assert_eq!(
        Stack::new(&[("main.tf", &main)], &change).written(&["--unsafe"], "main.tf"),
        main.replace("ssd", "SSD")
    );
}

#[test]
fn a_reordered_list_keeps_its_references() {
    let change = forced("t_vm.a", json!({"dns": ["2", "1"]}), json!({"dns": ["1", "2"]}));
    let stack = Stack::new(&[("main.tf", &vm("  dns = [t_ip.x.ip, \"2\"]\n"))], &[change]);
    assert_eq!(stack.written(&["--unsafe"], "main.tf"), vm("  dns = [\"2\", t_ip.x.ip]\n"));
}

#[test]
fn a_block_that_the_configuration_leaves_out_is_written() {
    let change = forced("t_vm.a", json!({"boot": [{"order": "cd", "menu": false}]}), json!({"boot": []}));
    let stack = Stack::new(&[("main.tf", &vm("  name = \"n\"\n"))], &[imported(change)]);
    assert_eq!(
        stack.written(&["--unsafe"], "main.tf"),
        vm("  name = \"n\"\n\n  boot {\n    order = \"cd\"\n  }\n")
    );
}

#[test]
fn a_secret_is_never_written() {
    let change = forced("t_vm.a", json!({"password": "hunter2"}), json!({"password": null}));
    let stack = Stack::new(&[("main.tf", &vm(""))], &[imported(change)]);
    let run = stack.fix(&["--unsafe", "--write"]);
    assert!(run.stderr.contains("`password` is a secret, which is never written"), "{}", run.stderr);
    assert!(!(stack.read("main.tf") + &run.stderr).contains("hunter2"));
}

#[test]
fn context_shrinks_around_a_secret_and_a_line_with_one_is_not_shown() {
    let stack =
        Stack::new(&[("main.tf", &vm("  image    = \"i\"\n  password = \"hunter2\"\n"))], &[gap("t_vm.a")]);
    let expected = "--- a/main.tf\n+++ b/main.tf\n@@ -4,1 +4,5 @@\n+\n+  lifecycle {\n+    ignore_changes = [image]\n+  }\n }\n";
    assert_eq!(stack.fix(&[]).stdout, expected);

    let change = forced("t_vm.a", json!({"description": "d"}), json!({"description": null}));
    let stack = Stack::new(&[("main.tf", &vm("  password = \"hunter2\"\n"))], &[imported(change)]);
    assert!(stack.refused().contains("needs --write"));
    assert!(stack.written(&[], "main.tf").contains("password    = \"hunter2\""));
}

#[test]
fn an_installed_module_is_left_to_its_owner() {
    let module = vm("  image = \"i\"\n");
    let files = [
        ("main.tf", "module \"m\" { source = \"acme/vm/t\" }"),
        (".terraform/modules/modules.json", r#"{"Modules":[{"Key":"m","Dir":".terraform/modules/m"}]}"#),
        (".terraform/modules/m/main.tf", &module),
    ];
    let stack = Stack::new(&files, &[gap("module.m.t_vm.a")]);
    assert!(stack.fix(&["--write"]).stderr.contains("+    ignore_changes = [image]"));
    assert_eq!(stack.read(".terraform/modules/m/main.tf"), module);
}

#[test]
fn a_move_beside_json_gets_a_file_of_its_own() {
    let value = json!({"name": "orders"});
    let changes = [
        change("t_vm.old", &["delete"], value.clone(), json!(null)),
        change("t_vm.a", &["create"], json!(null), value),
    ];
    let stack = Stack::new(&[("main.tf.json", r#"{"resource":{"t_vm":{"a":{"name":"orders"}}}}"#)], &changes);
    assert!(stack.fix(&[]).stdout.starts_with("--- /dev/null\n+++ b/moved.tf\n@@ -0,0 +1,4 @@\n"));
    assert_eq!(stack.written(&[], "moved.tf"), "moved {\n  from = t_vm.old\n  to   = t_vm.a\n}\n");
}

#[test]
fn a_removed_block_is_written_only_on_request() {
    let changes =
        [change("t_vm.old", &["delete"], json!({"name": "n"}), json!(null)), unchanged("t_vm.a", json!({}))];
    let stack = Stack::new(&[("main.tf", &vm(""))], &changes);
    assert!(stack.refused().contains("needs --keep-removed"));
    let expected = "removed {\n  from = t_vm.old\n\n  lifecycle {\n    destroy = false\n  }\n}\n";
    assert_eq!(stack.written(&["--keep-removed"], "removed.tf"), expected);
}

#[test]
fn an_index_shift_over_a_list_becomes_for_each() {
    let name = |name: &str| json!({"name": name});
    let changes = [
        forced("t_vm.a[0]", name("bee"), name("ant")),
        change("t_vm.a[1]", &["create"], json!(null), name("bee")),
    ];
    let locals = "locals {\n  all = [\"ant\", \"bee\"]\n}\n";
    let main = vm("  count = length(local.all)\n  name  = local.all[count.index]\n");
    let stack = Stack::new(&[("main.tf", &main), ("locals.tf", locals)], &changes);
    let moved = "\nmoved {\n  from = t_vm.a[0]\n  to   = t_vm.a[\"bee\"]\n}\n";
    assert_eq!(
        stack.written(&["--unsafe"], "main.tf"),
        vm("  for_each = toset(local.all)\n  name     = each.key\n") + moved
    );

    let computed = locals.replace("[", "[for name in local.names : lower(name)]\n  names = [");
    let indexed = main.replace("  name ", "  slot  = count.index\n  name ");
    let text = Stack::new(&[("main.tf", &indexed), ("locals.tf", &computed)], &changes)
        .written(&["--unsafe"], "main.tf");
    assert!(text.contains("slot     = index(local.all, each.value)") && text.ends_with(moved), "{text}");

    let main = main.replace("length(local.all)", "2");
    assert!(Stack::new(&[("main.tf", &main), ("locals.tf", locals)], &changes).refused().contains("by hand"));
}

#[test]
fn explain_carries_the_same_patch() {
    let stack = Stack::new(&[("main.tf", &vm("  image = \"i\"\n"))], &[gap("t_vm.a")]);
    let report = run_in(stack.path(), &["plan.json", ".", "--format", "json"]).json();
    let fixes = report["findings"][0]["fixes"].as_array().unwrap();
    let fix = fixes.iter().find(|fix| fix["kind"] == "ignore-changes").unwrap();
    assert_eq!((&fix["safe"], &fix["patch"]), (&json!(true), &json!(stack.fix(&[]).stdout)));
    assert!(run_in(stack.path(), &["plan.json", "."]).stdout.contains("+    ignore_changes = [image]"));
}

#[test]
fn verify_refuses_remote_execution_and_options_that_write() {
    let main = vm("  image = \"i\"\n") + "terraform {\n  cloud {}\n}\n";
    let stack = Stack::new(&[("main.tf", &main)], &[gap("t_vm.a")]);
    for (option, complaint) in [("-refresh=false", "`cloud` or `remote`"), ("-out=x", "-out")] {
        let run = run_in(stack.path(), &["fix", "plan.json", ".", "--write", "--verify", "--", option]);
        assert!(run.code == 2 && run.stderr.contains(complaint), "{}", run.stderr);
    }
    assert_eq!(stack.read("main.tf"), main);
}

#[test]
fn without_a_configuration_there_is_nothing_to_patch() {
    let run = run_in(Stack::new(&[], &[gap("t_vm.a")]).path(), &["fix", "plan.json"]);
    assert!(run.code == 2 && run.stderr.contains("add its folder"), "{}", run.stderr);
}

#[test]
fn only_the_piece_of_a_template_that_differs_is_edited() {
    let main = vm("  name = \"${var.env}-db\"\n") + "variable \"env\" {}\n";
    for (real, file, expected) in [
        ("prod-DB", "main.tf", main.replace("-db", "-DB")),
        ("Prod-db", "terraform.tfvars", "env = \"Prod\"\n".into()),
    ] {
        let change = forced("t_vm.a", json!({"name": real}), json!({"name": "prod-db"}));
        let plan = json!({"resource_changes": [change], "variables": {"env": {"value": "prod"}}});
        let stack = Stack::with_plan(&[("main.tf", &main), ("terraform.tfvars", "env = \"prod\"\n")], plan);
        assert_eq!(stack.written(&["--unsafe"], file), expected);
    }
}

#[test]
fn ignoring_what_an_import_guessed_needs_unsafe() {
    let main = "resource \"aws_db_instance\" \"a\" {\n  skip_final_snapshot = false\n}\n";
    let [before, after] = [true, false].map(|skips| json!({"id": "db", "skip_final_snapshot": skips}));
    let stack = Stack::new(
        &[("main.tf", main)],
        &[imported(change("aws_db_instance.a", &["update"], before, after))],
    );
    let safe = stack.fix(&["--adopt"]);
    assert!(
        safe.stdout.is_empty() && safe.stderr.contains("needs --unsafe: the state has only"),
        "{}",
        safe.stderr
    );
    assert!(
        stack.written(&["--adopt", "--unsafe"], "main.tf").contains("ignore_changes = [skip_final_snapshot]")
    );
}
