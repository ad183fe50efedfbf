//! `tfsleuth.toml`, and the schemas that the repository keeps.

use std::path::Path;

use serde_json::{Value, json};

use crate::plans::{change, check, plan, replaced, unchanged};
use crate::support::{folder_with, run_in};

fn one_replacement() -> Value {
    plan(&[replaced("acme_disk.a[0]")])
}

fn waiver(more: &str) -> String {
    format!("\n[[waiver]]\naddress = 'acme_disk.a[0]'\nreason = 'it is a cache'\n{more}")
}

#[test]
fn settings_are_found_upwards_and_their_packs_are_beside_them() {
    let pack = "format_version = 1\nsources = ['acme/acme']\ntype_prefixes = ['acme_']\n\
                [resources.acme_disk]\nworth = 'disposable'\nsource = 'a test'";
    let folder = folder_with(&[
        ("tfsleuth.toml", "packs = ['packs/acme.toml']".to_owned()),
        ("packs/acme.toml", pack.into()),
        ("live/app/plan.json", one_replacement().to_string()),
        ("live/app/none.toml", String::new()),
    ]);
    let app = folder.path().join("live/app");
    let report = run_in(&app, &["explain", "plan.json", "--format", "json"]).json();
    assert_eq!(report["settings"], "../../tfsleuth.toml");
    assert_eq!(report["findings"][0]["severity"], "warning");
    assert_eq!(run_in(&app, &["check", "plan.json"]).code, 0);
    assert_eq!(run_in(&app, &["check", "plan.json", "--config", "none.toml"]).code, 1);
    run_in(&app, &["check", "plan.json", "--config", "gone.toml"]).ends(2, "gone.toml");
}

#[test]
fn a_fault_in_the_settings_is_an_error_with_its_line() {
    for (settings, words) in [
        ("\nmax_destroy = 1", "tfsleuth.toml:2: unknown field `max_destroy`"),
        ("[protected]\naddress = ['x']", "tfsleuth.toml:2: unknown field `address`"),
        ("[protected]\naddresses = ['']", "tfsleuth.toml:2: an address pattern cannot be empty"),
        (&waiver("cause = 'import_gap'"), "tfsleuth.toml:5: unknown variant"),
        (&waiver("expires = 'soon'"), "tfsleuth.toml:5: `soon` is not a date"),
        (&waiver("expires = '2030-02-30'"), "is not a date"),
        (&waiver("cause = 'incomplete-plan'"), "tfsleuth.toml:2: an incomplete plan always fails"),
        ("[[waiver]]\naddress = '*'\nreason = ' '", "tfsleuth.toml:1: a waiver needs a `reason`"),
        ("[[severity]]\ncause = 'incomplete-plan'\nlevel = 'note'", "always fails"),
        ("[[severity]]\nlevel = 'note'", "needs a `cause`, a `type` or both"),
        (
            "[[ignore_drift]]\naddress = '*'\npaths = ['a..b']",
            "tfsleuth.toml:3: `a..b` is not an attribute path",
        ),
    ] {
        check(&one_replacement(), settings, &[]).ends(2, words);
    }
}

#[test]
fn a_waiver_holds_for_its_cause_until_it_expires() {
    let run = |more: &str| check(&one_replacement(), &waiver(more), &[]);
    run("").ends(0, "approved by the waiver at tfsleuth.toml:2: it is a cache");
    assert_eq!(run("cause = 'config-change'\nexpires = 9999-12-31").code, 0);
    run("cause = 'tainted'").ends(1, "matches no finding");
    run("expires = '2020-01-31'").ends(1, "expired on 2020-01-31");
    check(&plan(&[replaced("acme_disk.a0")]), &waiver(""), &[]).ends(1, "matches no finding");
}

#[test]
fn the_last_severity_rule_that_matches_wins() {
    let rule = |selector: &str, level: &str| format!("[[severity]]\n{selector}\nlevel = '{level}'\n");
    let code = |settings: &str| check(&one_replacement(), settings, &[]).code;
    let lenient = rule("type = 'acme_*'", "warning");
    assert_eq!(code(&lenient), 0);
    assert_eq!(code(&(lenient.clone() + &rule("cause = 'config-change'", "error"))), 1);
    assert_eq!(code(&(lenient + &rule("cause = 'config-change'\ntype = 'other'", "error"))), 0);
}

#[test]
fn no_approval_outranks_protection_or_the_cap() {
    let mut moved = replaced("acme_disk.new");
    moved["previous_address"] = json!("acme_disk.old");
    for (plan, settings, words) in [
        (one_replacement(), "protected.types = ['acme_*']", "`acme_disk.a[0]` is protected"),
        (one_replacement(), "protected.addresses = ['acme_disk.a']", "`acme_disk.a[0]` is protected"),
        (plan(&[moved]), "protected.addresses = ['acme_disk.old']", "`acme_disk.new` is protected"),
        (one_replacement(), "max_destroyed = 0", "the plan destroys 1, and `max_destroyed`"),
    ] {
        check(&plan, &(settings.to_owned() + &waiver("")), &["--allow", "*"]).ends(1, words);
    }
    assert_eq!(check(&one_replacement(), "max_destroyed = 1", &["--allow", "*"]).code, 0);
    let typo = check(&plan(&[unchanged("acme_disk.a")]), "protected.addresses = ['acme_dsk.a']", &[]);
    typo.ends(0, "the protected address `acme_dsk.a` matches nothing");
}

#[test]
fn ignored_drift_hides_neither_a_deletion_nor_a_destruction() {
    let mut plan = plan(&[replaced("acme_disk.forced"), unchanged("acme_disk.tagged")]);
    let drifted = |address: &str, before, after| change(address, &["update"], before, after);
    plan["resource_drift"] = json!([
        drifted("acme_disk.forced", json!({"size": 2}), json!({"size": 1})),
        drifted("acme_disk.tagged", json!({"label": "a"}), json!({"label": "b"})),
        change("acme_disk.gone", &["delete"], json!({"id": "gone"}), Value::Null),
    ]);
    let causes = |settings: &str| {
        let folder = folder_with(&[("plan.json", plan.to_string()), ("tfsleuth.toml", settings.into())]);
        run_in(folder.path(), &["drift", "plan.json", "--format", "json"]).causes()
    };
    assert_eq!(causes("").len(), 3);
    let left = causes("[[ignore_drift]]\naddress = '*'");
    assert_eq!(left, ["acme_disk.forced outside-change", "acme_disk.gone outside-delete"]);
}

#[test]
fn the_example_in_the_docs_is_accepted_by_the_program_and_the_schema() {
    let docs = include_str!("../../docs/settings.md");
    let example = docs.split("```toml\n").nth(1).unwrap().split("```").next().unwrap();
    let without_packs: String =
        example.split_inclusive('\n').filter(|line| !line.starts_with("packs")).collect();
    check(&plan(&[]), &without_packs, &[]).ends(0, "Check passed");
    let schema = run_in(Path::new("."), &["schema", "settings"]).json();
    let settings: Value = serde_json::to_value(example.parse::<toml::Table>().unwrap()).unwrap();
    jsonschema::validate(&schema, &settings).unwrap();
    assert!(!jsonschema::is_valid(&schema, &json!({"waivers": []})));
}

#[test]
fn the_kept_schemas_are_fresh() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    for kind in ["report", "settings", "pack"] {
        let file = format!("schemas/{kind}.schema.json");
        let kept = std::fs::read_to_string(root.join(&file)).unwrap_or_default();
        assert!(
            kept == run_in(root, &["schema", kind]).stdout,
            "{file} is stale; refresh it with: cargo run -q -- schema {kind} > {file}"
        );
    }
}
