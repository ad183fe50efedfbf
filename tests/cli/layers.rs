//! Holds the source to the rules in docs/architecture.md.

use std::path::{Path, PathBuf};

const LAYERS: &[&str] = &[
    "support",
    "credentials",
    "model",
    "compare",
    "input",
    "eval",
    "knowledge",
    "join",
    "diagnose",
    "redact",
    "fix",
    "report",
    "gate",
    "output",
    "analysis",
    "cli",
];

fn source_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

fn files(layer: &str, extension: &str) -> Vec<(PathBuf, String)> {
    let folder = source_folder().join(layer);
    let entries = walkdir::WalkDir::new(if folder.is_dir() { folder } else { folder.with_extension("rs") });
    let paths = entries.into_iter().map(|entry| entry.expect("the folder is there").into_path());
    let wanted = paths.filter(|path| path.extension().is_some_and(|end| end == extension));
    wanted.map(|path| (path.clone(), std::fs::read_to_string(path).expect("UTF-8"))).collect()
}

/// A layer's code, without its unit tests.
fn code(layer: &str) -> Vec<(PathBuf, String)> {
    let product = files(layer, "rs")
        .into_iter()
        .filter(|(path, _)| !path.iter().any(|step| step == "tests" || step == "tests.rs"));
    product
        .map(|(path, text)| {
            (path, text.split("#[cfg(test)]\nmod tests {").next().unwrap_or_default().to_owned())
        })
        .collect()
}

/// The first path in `text` that may lead to a layer outside `allowed`. `depth` is how many
/// `super::` it takes to reach the crate's root.
fn stray_path(text: &str, allowed: &[&str], depth: usize) -> Option<String> {
    let code: Vec<&str> = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let code = code.join(" ").replace("pub(crate)", "");
    let words = code.split(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | ':' | '{'));
    let is_stray = |word: &&str| {
        let steps: Vec<&str> = word.split([':', '{']).filter(|step| !step.is_empty()).collect();
        let from_root = steps.iter().position(|step| *step == "crate").map(|at| steps.get(at + 1));
        word.contains("crate::{")
            || from_root.is_some_and(|layer| layer.is_none_or(|layer| !allowed.contains(layer)))
            || steps.iter().filter(|step| **step == "super").count() >= depth
    };
    words.into_iter().find(is_stray).map(str::to_owned)
}

#[test]
fn no_layer_imports_a_later_one() {
    for (position, layer) in LAYERS.iter().enumerate() {
        for (path, text) in code(layer) {
            let steps = path.strip_prefix(source_folder()).unwrap().components().count();
            let depth = steps - usize::from(path.ends_with("mod.rs"));
            assert_eq!(stray_path(&text, &LAYERS[..=position], depth), None, "{}", path.display());
        }
    }
}

#[test]
fn no_spelling_of_an_import_slips_past() {
    assert_eq!(stray_path("use crate::model::{A, B}; use super::C;", &["model"], 2), None);
    for text in [
        "use crate::cli::run;",
        "use crate::{model, cli};",
        "use crate::Report;",
        "use crate as top;",
        "super::super::cli::run()",
    ] {
        assert!(stray_path(text, &["model"], 2).is_some(), "{text}");
    }
}

#[test]
fn every_module_of_the_crate_is_a_layer() {
    let root = std::fs::read_to_string(source_folder().join("lib.rs")).unwrap();
    let declared: Vec<_> =
        root.lines().filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';')).collect();
    assert_eq!(declared, LAYERS);
}

#[test]
fn only_the_command_line_writes_files_or_starts_programs() {
    for (path, text) in LAYERS.iter().filter(|layer| **layer != "cli").flat_map(|layer| code(layer)) {
        let effect = ["process::Command", "fs::write", "File::create", "tempfile"]
            .into_iter()
            .find(|name| text.contains(name));
        assert_eq!(effect, None, "{}", path.display());
    }
}

#[test]
fn rules_name_no_resource_type_of_a_packed_provider() {
    let packs = files("knowledge", "toml").into_iter().map(|(_, text)| text.parse::<toml::Table>().unwrap());
    let prefixes: Vec<_> = packs.flat_map(|pack| pack["type_prefixes"].as_array().unwrap().clone()).collect();
    assert!(!prefixes.is_empty());
    for (path, text) in ["diagnose", "join", "fix"].into_iter().flat_map(code) {
        let named = prefixes
            .iter()
            .filter_map(toml::Value::as_str)
            .find(|prefix| text.contains(&format!("\"{prefix}")));
        assert_eq!(named, None, "{}", path.display());
    }
}
