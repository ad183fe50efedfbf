//! Ten times the input must not take a hundred times as long.

use std::time::Instant;

use serde_json::json;

use crate::plans::{plan, replaced};
use crate::support::{folder_with, run_in};

/// `files` gives the inputs of a size. The bound is wide, since other tests run beside this one.
#[track_caller]
pub fn assert_linear(
    size: usize,
    arguments: &[&str],
    words: &str,
    files: impl Fn(usize) -> Vec<(&'static str, String)>,
) {
    let [small, large] = [size, 10 * size].map(|size| {
        let folder = folder_with(&files(size));
        let started = Instant::now();
        let run = run_in(folder.path(), arguments);
        let seconds = started.elapsed().as_secs_f64();
        run.ends(0, words);
        seconds
    });
    assert!(large < 35.0 * small + 2.0, "{small:.2} s, then {large:.2} s");
}

fn repeated(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

fn loses_its_net(n: usize) -> String {
    format!(
        "  # x_vm.a[{n}] must be replaced\n-/+ resource \"x_vm\" \"a\" {{\n      \
         ~ net_id = \"net-12345\" -> (known after apply) # forces replacement\n    }}\n"
    )
}

fn plan_text(entries: String, count: usize) -> Vec<(&'static str, String)> {
    vec![("plan.txt", format!("{entries}\nPlan: {count} to add, 0 to change, {count} to destroy.\n"))]
}

#[test]
fn a_map_with_many_keys() {
    assert_linear(2500, &["plan.json", "."], "x_vm.a", |size| {
        vec![
            ("main.tf", "variable \"m\" {}\nresource \"x_vm\" \"a\" { size = var.m.k0 }".into()),
            ("terraform.tfvars", format!("m = {{\n{}}}\n", repeated(size, |n| format!("k{n} = 2\n")))),
            ("plan.json", plan(&[replaced("x_vm.a")]).to_string()),
        ]
    });
}

#[test]
fn text_in_which_many_objects_lose_one_value() {
    assert_linear(600, &["plan.txt"], "x_vm.a[0]", |size| plan_text(repeated(size, loses_its_net), size));
}

#[test]
fn text_with_many_deferred_reads() {
    let read =
        |n| format!("  # data.x_net.a[{n}] will be read during apply\n <= data \"x_net\" \"a\" {{\n    }}\n");
    assert_linear(600, &["plan.txt"], "deferred-read", |size| {
        plan_text(repeated(size, |n| read(n) + &loses_its_net(n)), size)
    });
}

#[test]
fn many_fixes_in_a_file_where_one_sits_beside_a_secret() {
    assert_linear(60, &["fix", "plan.json", "."], "would show a secret", |size| {
        let secret = |n| if n == 0 { " password = \"hunter2hunter2\" " } else { "\n  size = 2\n" };
        let imported = |n| {
            let mut entry = replaced(&format!("x_vm.r{n}"));
            entry["change"]["before"]["size"] = json!(null);
            entry["change"]["importing"] = json!({"id": "x"});
            entry
        };
        vec![
            ("main.tf", repeated(size, |n| format!("resource \"x_vm\" \"r{n}\" {{{}}}\n\n", secret(n)))),
            ("plan.json", plan(&(0..size).map(imported).collect::<Vec<_>>()).to_string()),
        ]
    });
}
