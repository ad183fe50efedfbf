//! The output formats: each is valid, agrees with the gate, and shows no secret and no markup.

use std::path::Path;

use serde_json::{Value, json};

use crate::plans::{change, check, plan, replaced};
use crate::support::{folder_with, run_in, testdata};

const MARKUP: &str = "<img src=x onerror=alert(1)></details></summary>]]> [a](http://evil.test) @all | ``` ` **b** \
                      \u{1b}[31m\n::error::forged\n  ::stop-commands::x\n##[error]forged %0A";
const SECRETS: [&str; 4] = ["plan-Zq81xw0Lm", "config-Hh27pp9Qa", "log-Tt55vv3Rb", "key-Yy09nn4Uc"];
const MAIN_TF: &str = "resource \"acme_disk\" \"a\" {\n  size = 2\n}\n";

/// Every value of `--format`, as the program lists them.
fn formats() -> Vec<String> {
    let refusal = run_in(Path::new("."), &["--format", "?"]).stderr;
    let listed = refusal.split("[possible values: ").nth(1).unwrap().split(']').next().unwrap();
    let formats: Vec<String> = listed.split(", ").map(Into::into).collect();
    assert!(formats.len() >= 7, "{formats:?}");
    formats
}

/// A repository whose root module is in a folder with an awkward name.
fn repository(main_tf: &str, plan: &Value) -> (tempfile::TempDir, std::path::PathBuf) {
    let files =
        [(".git/HEAD", ""), ("live/a b,c/main.tf", main_tf), ("live/a b,c/plan.json", &plan.to_string())];
    let root = folder_with(&files);
    let module = root.path().join("live/a b,c");
    (root, module)
}

fn located_and_not() -> Value {
    let mut removed = change("acme_disk.gone", &["delete"], json!({"id": "gone"}), Value::Null);
    removed["action_reason"] = json!("delete_because_no_resource_config");
    plan(&[replaced("acme_disk.a"), removed])
}

fn assert_is_sarif(text: &str) -> Value {
    let schema = std::fs::read_to_string(testdata("sarif/sarif-schema-2.1.0.json")).unwrap();
    // The schema's pattern for a language tag has a stray bracket, which a strict validator refuses.
    let schema = serde_json::from_str(&schema.replace("{2}]?$", "{2}$")).unwrap();
    let validator = jsonschema::options().should_validate_formats(true).build(&schema).unwrap();
    let sarif = serde_json::from_str(text).unwrap();
    validator.validate(&sarif).unwrap();
    assert!(!validator.is_valid(&json!({"version": "2.1.0", "runs": [{}]})));
    sarif
}

fn planted() -> tempfile::TempDir {
    let [in_plan, in_config, in_log, in_key] = SECRETS;
    let mut marked = replaced("acme_disk.a");
    marked["change"]["before"] =
        json!({"id": "a", "seed": "old", "copy": "x", "label": "x", "password": "p"});
    marked["change"]["after"] = json!({"seed": in_plan, "copy": format!("is {in_plan}"), "label": MARKUP, "password": in_config, "pin": in_key});
    marked["change"]["after_sensitive"] = json!({"seed": true, "pin": true});
    marked["change"]["replace_paths"] = json!([["password"], ["seed"], ["copy"], ["label"]]);
    let keyed = |key: &str| replaced(&format!("acme_vm.b[{}]", json!(key)));
    let main_tf = format!(
        "resource \"acme_disk\" \"a\" {{\n  password = \"{in_config}\" # <img src=x> ``` ##[error]\n}}\n\
         resource \"acme_vm\" \"b\" {{\n  for_each = var.keys\n  size = 2\n}}\n"
    );
    let log = format!(
        "2024-01-02T03:04:05.000Z [INFO]  Terraform version: 1.15.5\n\
         2024-01-02T03:04:05.000Z [INFO]  CLI command args: []string{{\"apply\"}}\n\
         2024-01-02T03:04:06.000Z [ERROR] vertex \"acme_disk.a\" error: Get \"https://api.test/?token={in_log}\": \
         connection refused {in_plan} {}\n",
        MARKUP.replace('\n', " ")
    );
    folder_with(&[
        ("plan.json", plan(&[marked, keyed(MARKUP), keyed(in_key)]).to_string()),
        ("main.tf", main_tf),
        ("debug.log", log),
        ("tfsleuth.toml", format!("[[waiver]]\naddress = 'acme_disk.a'\nreason = {}", json!(MARKUP))),
    ])
}

/// What is left of Markdown outside its fenced blocks and code spans.
fn outside_code(markdown: &str) -> String {
    let (mut left, mut rest) = (String::new(), markdown);
    while let Some(start) = rest.find('`') {
        let (before, from) = rest.split_at(start);
        let (ticks, inside) = from.split_at(from.find(|c| c != '`').unwrap());
        left += before;
        rest = inside.split_once(ticks).expect("the code is closed").1;
    }
    left + rest
}

#[test]
fn no_format_shows_a_secret_or_obeys_markup() {
    let folder = planted();
    let code_element = regex::Regex::new("<code>([^<]|<!-- -->)*</code>").unwrap();
    for command in ["explain", "check", "drift"] {
        for format in formats() {
            let run = run_in(folder.path(), &[command, "plan.json", ".", "debug.log", "--format", &format]);
            let (out, all) = (&run.stdout, format!("{}{}", run.stdout, run.stderr));
            let context = format!("{command} as {format}:\n{all}");
            assert!(run.code < 2 && all.contains("onerror"), "the markup must reach the report, {context}");
            assert!(SECRETS.iter().all(|secret| !all.contains(secret)), "a secret, {context}");
            assert!(!all.contains('\u{1b}') && !all.contains("##["), "a command, {context}");
            let mut commands = all.lines().filter(|line| line.trim_start().starts_with("::"));
            assert!(commands.all(|line| format == "github" && line.contains("title=tfsleuth")), "{context}");
            match format.as_str() {
                "json" | "gitlab" => _ = run.json(),
                "sarif" => _ = assert_is_sarif(out),
                "junit" => {
                    let xml = roxmltree::Document::parse(out).unwrap();
                    assert!(!xml.descendants().any(|node| node.has_tag_name("img")), "{context}");
                }
                "markdown" => {
                    let without_elements = code_element.replace_all(out, "");
                    let left = outside_code(&without_elements);
                    assert!(
                        ["<img", "](", "://", "@", "**b**"].iter().all(|bad| !left.contains(bad)),
                        "{left}"
                    );
                    assert_eq!(left.matches("<details>").count(), left.matches("</details>").count());
                }
                "html" => assert!(!out.contains("<img"), "{context}"),
                _ => {}
            }
        }
    }
}

#[test]
fn one_run_writes_every_format_beside_the_text() {
    let (_root, module) = repository(MAIN_TF, &located_and_not());
    let also: Vec<String> = formats().iter().map(|format| format!("--also={format}=out.{format}")).collect();
    let arguments: Vec<&str> =
        ["check", "plan.json"].into_iter().chain(also.iter().map(String::as_str)).collect();
    run_in(&module, &arguments).ends(1, "Check FAILED");
    for format in formats() {
        let written = std::fs::read_to_string(module.join(format!("out.{format}"))).unwrap();
        assert_eq!(written, run_in(&module, &["check", "plan.json", "--format", &format]).stdout);
    }
}

#[test]
fn a_report_that_cannot_be_written_is_exit_2_and_harms_no_input() {
    for (arguments, words) in [
        (&["--output", "./plan.json"][..], "is an input of this run"),
        (&["--also", "json=tfsleuth.toml"], "is an input of this run"),
        (&["--output", "x", "--also", "json=x"], "is named for two reports"),
        (&["--also", "json=no/such/folder"], "cannot be written"),
        (&["--also", "yaml=x"], "the formats are"),
    ] {
        check(&plan(&[]), "", arguments).ends(2, words);
    }
}

#[test]
fn every_result_has_a_place_from_the_root_of_the_repository() {
    let (_root, module) = repository(MAIN_TF, &located_and_not());
    std::fs::write(module.join("tfsleuth.toml"), "max_destroyed = 1").unwrap();
    let run = |format| {
        run_in(&module, &["check", "plan.json", ".", "--allow", "acme_disk.gone", "--format", format])
    };

    let sarif = assert_is_sarif(&run("sarif").stdout);
    let row = |result: &Value| {
        let place = &result["locations"][0]["physicalLocation"];
        json!([
            result["ruleId"],
            result["level"],
            place["artifactLocation"]["uri"],
            place["region"]["startLine"]
        ])
    };
    assert_eq!(
        sarif["runs"][0]["results"].as_array().unwrap().iter().map(row).collect::<Value>(),
        json!([
            ["gate", "error", "live/a%20b%2Cc/plan.json", 1],
            ["config-change", "error", "live/a%20b%2Cc/main.tf", 2],
        ])
    );

    let gitlab = run("gitlab").json();
    let issue =
        |rule: &str| gitlab.as_array().unwrap().iter().find(|issue| issue["check_name"] == rule).unwrap();
    assert_eq!(
        issue("config-change")["location"],
        json!({"path": "live/a b,c/main.tf", "lines": {"begin": 2}})
    );
    assert_eq!(issue("removed-from-config")["location"]["path"], "live/a b,c/plan.json");
    assert_eq!([&issue("gate")["severity"], &issue("removed-from-config")["severity"]], ["blocker", "info"]);

    run("github").ends(1, "::error file=live/a b%2Cc/main.tf,line=2,");
    let junit = run("junit").stdout;
    let xml = roxmltree::Document::parse(&junit).unwrap();
    let count = |tag: &str| xml.descendants().filter(|node| node.has_tag_name(tag)).count();
    assert_eq!([count("testcase"), count("failure"), count("skipped")], [4, 2, 1]);
}

#[test]
fn a_workspace_that_could_not_be_read_shows_in_every_format() {
    let folder =
        folder_with(&[("broken/main.tf", MAIN_TF), ("broken/terraform.tfstate", "{\"version\": 4, \"ser")]);
    for format in formats() {
        let run = run_in(folder.path(), &["drift", "--recursive", ".", "--format", &format]);
        assert!(
            run.code == 2 && run.stdout.contains("terraform.tfstate"),
            "{format}: {}{}",
            run.stdout,
            run.stderr
        );
    }
    let gitlab = run_in(folder.path(), &["drift", "--recursive", ".", "--format", "gitlab"]).json();
    assert_eq!(gitlab[0]["check_name"], "unchecked");
}

#[test]
fn a_fingerprint_outlasts_a_moved_line_and_another_cause() {
    let issue = |main_tf: &str, before: Value| {
        let mut change = replaced("acme_disk.a");
        change["change"]["before"]["size"] = before;
        let (_root, module) = repository(main_tf, &plan(&[change]));
        run_in(&module, &["plan.json", ".", "--format", "gitlab"]).json()[0].clone()
    };
    let (first, second) = (issue(MAIN_TF, json!(1)), issue(&format!("\n\n{MAIN_TF}"), Value::Null));
    assert!(first["check_name"] != second["check_name"] && first["location"] != second["location"]);
    assert_eq!(first["fingerprint"], second["fingerprint"]);
}

#[test]
fn a_large_report_is_cut_to_its_limits_with_the_worst_kept() {
    let long = "é|".repeat(300);
    let many = (0..400).map(|number| replaced(&format!("acme_t{number}.a[\"{long}\"]")));
    let plan = plan(&many.chain([replaced("zeta_disk.last")]).collect::<Vec<_>>());
    let run = |settings, format| check(&plan, settings, &["--format", format]).stdout;

    let markdown = run("[[severity]]\ntype = 'acme_*'\nlevel = 'warning'", "markdown");
    assert!(markdown.starts_with("## ❌") && markdown.contains("<code>zeta_disk.last</code>"));
    for markdown in [markdown, run("protected.types = ['acme_t1*']", "markdown")] {
        assert!(markdown.len() <= 65_536 && markdown.contains("Cut to fit a comment"), "{}", markdown.len());
        assert_eq!(markdown.matches("<details>").count(), markdown.matches("</details>").count());
    }
    let github = run("", "github");
    assert!(github.matches("::error ").count() == 10 && github.contains("392 more do not fit"), "{github}");
    let gitlab: Vec<Value> = serde_json::from_str(&run("", "gitlab")).unwrap();
    let fingerprints: std::collections::HashSet<_> =
        gitlab.iter().map(|issue| &issue["fingerprint"]).collect();
    assert_eq!(fingerprints.len(), 401);
}

#[test]
fn the_json_report_follows_its_schema_and_the_docs_name_its_fields() {
    let schema = run_in(Path::new("."), &["schema", "report"]).json();
    jsonschema::validate(&schema, &check(&located_and_not(), "", &["--format", "json"]).json()).unwrap();
    let docs = include_str!("../../docs/formats.md");
    let objects = [&schema, &schema["$defs"]["Finding"], &schema["$defs"]["Verdict"]];
    let fields = objects.iter().flat_map(|object| object["properties"].as_object().unwrap().keys().cloned());
    let missing: Vec<_> =
        fields.chain(formats()).filter(|name| !docs.contains(&format!("`{name}`"))).collect();
    assert!(missing.is_empty(), "docs/formats.md does not name {missing:?}");
}
