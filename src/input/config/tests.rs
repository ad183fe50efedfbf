//! Reads small configurations from a scratch folder.

use std::sync::Arc;

use super::*;
use crate::model::config::{Resource, Setting};
use crate::model::expr::Expr;
use crate::model::{Value, Version};

fn read<T: AsRef<[u8]>>(files: &[(&str, T)]) -> (Configuration, Vec<String>) {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let mut notices = Vec::new();
    let settings = RunSettings { data_folder: folder.path().join(".terraform"), ..RunSettings::default() };
    (read_folder(InputId(0), folder.path(), settings, &mut notices).unwrap().unwrap(), notices)
}

fn value<'r>(resource: &'r Resource, path: &str) -> &'r Expr {
    match resource.block.body.setting(&path.parse().unwrap()) {
        Some(Setting::Argument(argument)) => &argument.value,
        other => panic!("{path} is {other:?}"),
    }
}

fn references(expr: &Expr) -> Vec<String> {
    expr.descendants().into_iter().filter_map(Expr::reference).map(ToString::to_string).collect()
}

#[test]
fn spans_allow_for_the_mark_and_for_crlf() {
    let text = "\u{feff}resource \"t\" \"a\" {\r\n  x = t.b[count.index].id # é\r\n  y = -1.50\r\n}\r\n";
    let (config, _) = read(&[("main.tf", text)]);
    let resource = &config.root.resources["t.a"];
    let source = |expr: &Expr| config.source(expr.span.as_ref().unwrap());
    assert_eq!(config.source(resource.block.header.as_ref().unwrap()), "resource \"t\" \"a\"");
    assert_eq!(source(value(resource, "x")), "t.b[count.index].id");
    assert_eq!(source(value(resource, "x").parts()[0]), "t.b");
    assert_eq!(value(resource, "y").text(), Some("-1.5"));
}

#[test]
fn syntax_from_before_0_12_is_read() {
    let text = r#"resource "t" "a" {
      x = "${t.b.0.id}"
      provider = "t.west"
      depends_on = ["t.c"]
      lifecycle { ignore_changes = ["disk.0.size"] }
    }"#;
    let (config, _) = read(&[("main.tf", text)]);
    let resource = &config.root.resources["t.a"];
    assert_eq!(value(resource, "x").reference().unwrap().to_string(), "t.b[0].id");
    assert_eq!(references(&resource.meta.depends_on.as_ref().unwrap().value), ["t.c"]);
    assert_eq!(resource.provider.as_deref(), Some("t.west"));
    assert!(resource.ignores(&"disk[0].size".parse().unwrap()));
}

#[test]
fn repeated_keys_and_a_for_over_several_lines_are_read() {
    let text = "locals {\n a = { k = 1, k = 2, \"k\" = 3 }\n b = {\n for k, v in var.m : k => v.on # why\n ? v.x\n : local.a\n }\n c = \"$${x}\"\n}";
    let (config, notices) = read(&[("main.tf", text)]);
    assert_eq!(notices, [""; 0]);
    assert_eq!(config.root.locals["a"].value.constant(), Value::from_json(r#"{"k":3}"#).ok());
    assert_eq!(references(&config.root.locals["b"].value), ["var.m", "local.a"]);
    assert_eq!(config.root.locals["c"].value.text(), Some("${x}"));
}

#[test]
fn json_has_blocks_templates_and_spans() {
    let text = r#"{"//": "note", "variable": {"v": {"default": "${plain}"}},
      "terraform": {"backend": {"s3": {"secret_key": "k"}}},
      "moved": [{"from": "t.old", "to": "t.a[\"x\"]"}],
      "resource": {"t": {"a": {"name": "\u00e9\n${var.v}", "disk": [{"size": 1}, {"size": 2}],
        "dynamic": {"rule": {"for_each": "${var.r}", "content": {"port": "${rule.value}"}}},
        "lifecycle": {"ignore_changes": ["tags[\"a\"]"]}}}}}"#;
    let (config, _) = read(&[("main.tf.json", text)]);
    let resource = &config.root.resources["t.a"];
    assert_eq!(config.source(value(resource, "name").parts()[1].span.as_ref().unwrap()), "var.v");
    assert_eq!(value(resource, "disk[1].size").text(), Some("2"));
    assert_eq!(references(value(resource, "rule[3].port")), ["rule.value"]);
    assert!(resource.ignores(&"tags.a".parse().unwrap()));
    assert_eq!(config.root.variables["v"].default.as_ref().unwrap().value.text(), Some("${plain}"));
    assert_eq!(config.root.moved[0].to.to_string(), "t.a[\"x\"]");
    assert!(config.root.backend.as_ref().unwrap().body.argument("secret_key").is_some());
}

#[test]
fn overrides_merge_last_and_tofu_files_hide_their_twins() {
    let (config, _) = read(&[
        ("a_override.tf", "resource \"t\" \"a\" {\n x = 2\n lifecycle { ignore_changes = [y] }\n}"),
        ("main.tf", "resource \"t\" \"hidden\" {}"),
        (
            "main.tofu",
            "resource \"t\" \"a\" {\n x = 1\n lifecycle {\n ignore_changes = [x]\n prevent_destroy = true\n}\n}",
        ),
    ]);
    let resource = &config.root.resources["t.a"];
    assert_eq!(config.root.resources.len(), 1);
    assert_eq!(value(resource, "x").text(), Some("2"));
    assert!(resource.ignores(&"y".parse().unwrap()) && !resource.ignores(&"x".parse().unwrap()));
    assert!(resource.lifecycle_argument("prevent_destroy").is_some());
}

#[test]
fn modules_are_shared_and_cycles_end() {
    let calls = "module \"a\" { source = \"./m\" }\nmodule \"b\" { source = \"./m/\" }\nmodule \"c\" { source = \"x/y/z\" }";
    let (config, _) = read(&[
        ("main.tf", calls),
        ("m/main.tf", "module \"back\" { source = \"../\" }"),
        (".terraform/modules/modules.json", r#"{"Modules":[{"Key":"c","Dir":".terraform/modules/c"}]}"#),
        (".terraform/modules/c/main.tf", ""),
    ]);
    let module = |name: &str| config.root.calls[name].module.as_ref().unwrap();
    assert!(Arc::ptr_eq(module("a"), module("b")));
    assert_eq!(config.modules().len(), 4);
    assert_eq!(config.files.iter().map(|(_, file)| file.editable).collect::<Vec<_>>(), [true, true, false]);
}

#[test]
fn calls_that_double_at_every_level_are_cut_short() {
    let calls = |to: usize| {
        format!("module \"a\" {{ source = \"../{to}\" }}\nmodule \"b\" {{ source = \"../{to}\" }}")
    };
    let names: Vec<String> = (0..40).map(|level| format!("{level}/main.tf")).collect();
    let mut files: Vec<_> =
        names.iter().enumerate().map(|(level, name)| (name.as_str(), calls(level + 1))).collect();
    files.push(("main.tf", "module \"top\" { source = \"./0\" }".into()));
    let (config, notices) = read(&files);
    assert!(config.modules().len() < 60_000);
    assert!(notices[0].contains("too many modules"));
}

#[test]
fn the_last_variable_file_wins_and_the_lock_file_is_read() {
    let (config, _) = read(&[
        ("main.tf", ""),
        ("a.auto.tfvars.json", r#"{"x": 2}"#),
        ("other.tfvars", "x = 3"),
        ("terraform.tfvars", "x = 1"),
        (".terraform.lock.hcl", "provider \"example.com/Acme/thing\" { version = \"1.2.3\" }"),
    ]);
    assert_eq!(config.assignments["x"].last().unwrap().written().unwrap().value.text(), Some("2"));
    assert_eq!(config.locked_providers["acme/thing"].version, Version(1, 2, 3));
}

#[test]
fn a_broken_file_costs_a_notice_that_does_not_quote_it() {
    let deep = format!("locals {{ a = {} }}", "[".repeat(100_000));
    let files = [
        ("a.tf", "\nx = hunter2 hunter2"),
        ("b.tf", "locals { a = 1 }"),
        ("c.tf", &deep),
        ("d.tf.json", "{"),
    ];
    // The product reads on a thread with a large stack.
    let ((), (config, notices)) = crate::support::parallel::both(true, || (), || read(&files));
    assert!(config.root.incomplete && config.root.locals.contains_key("a"));
    assert_eq!(notices.len(), 3);
    assert!(notices[0].contains("a.tf: line 2") && !notices[0].contains("hunter2"), "{notices:?}");
}

#[test]
fn other_encodings_are_read_but_not_edited() {
    let utf16: Vec<u8> = "\u{feff}locals { a = \"é\" }".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let (config, _) = read(&[("a.tf", utf16), ("b.tf", b"locals { b = \"\xe9\" }".to_vec())]);
    assert!(config.root.locals.values().map(|local| local.value.text()).eq([Some("é"); 2]));
    assert!(config.files.iter().all(|(_, file)| !file.editable));
}
