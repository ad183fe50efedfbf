//! Holds the source to the rules in docs/architecture.md.

use std::path::{Path, PathBuf};

const LAYERS: [&str; 11] =
    ["model", "input", "knowledge", "join", "diagnose", "redact", "fix", "publish", "gate", "report", "cli"];

fn files(folder: &str, extension: &str) -> Vec<(PathBuf, String)> {
    let entries = walkdir::WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(folder));
    let paths = entries.into_iter().map(|entry| entry.expect("the folder is there").into_path());
    let wanted = paths.filter(|path| path.extension().is_some_and(|end| end == extension));
    wanted.map(|path| (path.clone(), std::fs::read_to_string(path).expect("UTF-8"))).collect()
}

/// A layer's code, without its unit tests.
fn code(layer: &str) -> Vec<(PathBuf, String)> {
    let product = files(layer, "rs").into_iter().filter(|(path, _)| !path.ends_with("tests.rs"));
    product
        .map(|(path, text)| (path, text.split("#[cfg(test)]").next().unwrap_or_default().to_owned()))
        .collect()
}

#[test]
fn no_layer_imports_a_later_one() {
    for (position, layer) in LAYERS.iter().enumerate() {
        for (path, text) in code(layer) {
            let later = LAYERS[position + 1..].iter().find(|later| text.contains(&format!("crate::{later}")));
            assert_eq!(later, None, "{}", path.display());
        }
    }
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
