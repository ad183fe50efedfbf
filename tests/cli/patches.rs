//! What a report offers to copy applies, and is what `fix` makes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::plans::{change, plan};
use crate::support::{copy_of, folder_with, run_in, testdata};

/// The different patches of a report, in its order.
fn offered(folder: &Path, inputs: &[&str], format: &str) -> Vec<String> {
    let run = run_in(folder, &[&["explain", "--format", format], inputs].concat());
    let between =
        |start, end| run.stdout.split(start).skip(1).map(move |rest: &str| rest.split_once(end).unwrap().0);
    match format {
        "html" => between("<pre class=\"patch\">", "</pre>").map(text_of).collect(),
        "markdown" => between("```diff\n", "```\n").map(String::from).collect(),
        _ => {
            let (report, mut patches) = (run.json(), Vec::new());
            let fixes =
                report["findings"].as_array().unwrap().iter().flat_map(|it| it["fixes"].as_array().unwrap());
            for patch in fixes.filter_map(|fix| fix["patch"].as_str().map(String::from)) {
                patches.extend((!patches.contains(&patch)).then_some(patch));
            }
            patches
        }
    }
}

/// As a browser reads it, which drops a bare carriage return.
fn text_of(markup: &str) -> String {
    let xml = format!("<pre>{markup}</pre>");
    let document = roxmltree::Document::parse(&xml).unwrap();
    document.descendants().filter(roxmltree::Node::is_text).filter_map(|node| node.text()).collect()
}

#[track_caller]
fn apply(folder: &Path, patch: &str) {
    let mut git = assert_cmd::Command::new("git");
    // Inside a repository, git would read the paths from its root.
    git.arg("apply").current_dir(folder).env("GIT_CEILING_DIRECTORIES", folder.parent().unwrap());
    git.write_stdin(patch).assert().append_context("patch", patch.to_owned()).success();
}

fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = walkdir::WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().into_path());
    let read = |path: PathBuf| Some((path.strip_prefix(folder).ok()?.to_owned(), std::fs::read(&path).ok()?));
    paths.filter_map(read).collect()
}

#[test]
fn every_offered_patch_applies_in_order_and_makes_the_files_that_fix_makes() {
    let mut applied = 0;
    for entry in std::fs::read_dir(testdata("")).unwrap().flatten() {
        let case = entry.file_name().into_string().unwrap();
        let mut sources = entry.path().join("config").read_dir().into_iter().flatten().flatten();
        let is_root = sources.any(|file| file.path().extension().is_some_and(|end| end == "tf"));
        if !is_root || !entry.path().join("plan.json").exists() {
            continue;
        }
        let before = files(&entry.path());
        let fixed =
            [&[][..], &["--unsafe"], &["--keep-removed"], &["--unsafe", "--keep-removed"]].map(|flags| {
                let copy = copy_of(&case);
                run_in(copy.path(), &[&["fix", "plan.json", "config", "--write"], flags].concat());
                files(copy.path())
            });
        for format in ["html", "json", "markdown"] {
            let copy = copy_of(&case);
            let inputs =
                ["plan.json", "config"].map(|name| copy.path().join(name).to_str().unwrap().to_owned());
            for patch in offered(copy.path(), &[&inputs[0], &inputs[1]], format) {
                apply(copy.path(), &patch);
                applied += 1;
            }
            for (path, text) in files(copy.path()) {
                // The safest way of running `fix` that changes the file.
                let made = fixed.iter().map(|files| files.get(&path)).find(|made| *made != before.get(&path));
                let may_be_left = format == "markdown" || fixed[0].get(&path) == before.get(&path);
                let is_left = may_be_left && before.get(&path) == Some(&text);
                assert!(is_left || made == Some(Some(&text)), "{case}, {format}: {}", path.display());
            }
        }
    }
    assert!(applied > 30, "{applied}");
}

#[test]
fn two_causes_of_one_object_share_one_lifecycle_block() {
    let folder = testdata("proxmox-import-lost-blocks");
    let made = run_in(&folder, &["fix", "plan.json", "config"]).stdout;
    assert!(made.contains("ignore_changes = [clone, disk]"));
    for format in ["html", "json", "markdown"] {
        assert_eq!(offered(&folder, &["plan.json", "config"], format), [made.as_str()], "{format}");
    }
}

#[test]
fn a_page_keeps_the_line_ends_that_a_comment_would_lose() {
    let folder = testdata("core-index-shift-crlf");
    assert!(offered(&folder, &["plan.json", "config"], "html")[0].contains("\r\n"));
    run_in(&folder, &["plan.json", "config", "--format", "markdown"]).says("would not survive in a comment");
}

/// A plan that replaces each of these disks for a `tier` that the state lacks. That is proven an
/// import gap only where the plan imports the disk.
fn gaps(disks: &[(&str, bool)]) -> String {
    let gap = |&(name, is_imported): &(&str, bool)| {
        let (before, after) =
            (json!({"id": name, "tier": null, "zone": null}), json!({"tier": "x", "zone": "x"}));
        let mut disk = change(&format!("acme_disk.{name}"), &["delete", "create"], before, after);
        disk["change"]["replace_paths"] = json!([["tier"]]);
        disk["change"]["importing"] = if is_imported { json!({"id": name}) } else { json!(null) };
        disk
    };
    plan(&disks.iter().map(gap).collect::<Vec<_>>()).to_string()
}

const DISKS: &str = "resource \"acme_disk\" \"a\" {\n  tier = \"x\"\n}\n\n\n\n\nresource \"acme_disk\" \"b\" {\n  tier = \"x\"\n}\n";

#[test]
fn a_guess_never_rides_along_with_a_safe_edit() {
    let folder = folder_with(&[("main.tf", DISKS), ("plan.json", &gaps(&[("a", true), ("b", false)]))]);
    let fix = |flags: &[&str]| run_in(folder.path(), &[&["fix", "plan.json", "."], flags].concat()).stdout;
    assert_ne!(fix(&[]), fix(&["--unsafe"]));
    // This patch also ends in blank lines, which a fenced block must keep.
    for format in ["html", "json", "markdown"] {
        assert_eq!(offered(folder.path(), &["plan.json", "."], format), [fix(&[])], "{format}");
    }
}

#[test]
fn workspaces_that_want_different_edits_of_one_file_get_no_patch() {
    let [first, second] = [gaps(&[("a", true)]), gaps(&[("b", true)])];
    let folder = folder_with(&[("main.tf", DISKS), ("one.json", &first), ("two.json", &second)]);
    let inputs = ["one.json", "two.json", "."];
    assert_eq!(offered(folder.path(), &inputs, "json").len(), 2);
    assert_eq!(offered(folder.path(), &inputs, "html").len(), 0);
}
