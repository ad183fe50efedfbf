//! Inputs as people bring them: wrapped, encoded, compressed, broken or too large.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::support::{Run, folder_with, run_in, run_with_stdin, testdata};

const DESTROYED: [&str; 2] = ["null_resource.db_user", "random_password.db"];

fn form(name: &str) -> Vec<u8> {
    std::fs::read(testdata("forms").join(name)).expect("the sample is there")
}

fn text(name: &str) -> String {
    String::from_utf8(form(name)).expect("the sample is UTF-8")
}

/// Explains these bytes, under a name that says nothing of their kind.
fn explain(bytes: impl AsRef<[u8]>) -> Run {
    run_in(folder_with(&[("input", bytes)]).path(), &["--format", "json", "input"])
}

fn destroyed(run: &Run) -> Vec<String> {
    let mut addresses: Vec<String> =
        run.causes().iter().filter_map(|cause| Some(cause.split_once(' ')?.0.to_owned())).collect();
    addresses.dedup();
    addresses
}

fn assert_refused(run: &Run, cause: &str) {
    assert_eq!((run.code, &*run.stdout), (2, ""), "{cause}");
    assert!(run.stderr.contains("input: ") && run.stderr.contains(cause), "wanted {cause:?}: {}", run.stderr);
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).and_then(|()| encoder.finish()).expect("it compresses")
}

fn prefixed(prefix: &str, text: &str) -> Vec<u8> {
    text.lines().flat_map(|line| [prefix, line, "\n"]).collect::<String>().into()
}

#[test]
fn every_form_of_one_plan_destroys_the_same() {
    for name in [
        "plan-0.11.14.txt",
        "plan-0.12.31.txt",
        "plan-1.3.9.txt",
        "plan-1.15.5.txt",
        "plan-tofu-1.11.5.txt",
        "plan-colour.txt",
        "plan-stream.jsonl",
        "apply-stream.jsonl",
        "plan-github-wrapper.json",
        "terragrunt-all-plan-no-color.txt",
        "terragrunt-all-show.json",
    ] {
        assert_eq!(destroyed(&explain(form(name))), DESTROYED, "{name}");
    }
}

#[test]
fn no_encoding_or_wrapping_changes_the_findings() {
    for original in [text("plan-1.15.5.txt"), text("plan-1.15.5.json")] {
        let windows = original.replace('\n', "\r\n");
        let utf16 =
            |text: &str, unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect::<Vec<u8>>();
        let expected = explain(&original).json()["findings"].take();
        for (name, bytes) in [
            ("UTF-8 mark", format!("\u{feff}{windows}").into_bytes()),
            ("UTF-16LE", utf16(&format!("\u{feff}{windows}"), u16::to_le_bytes)),
            ("UTF-16BE, no mark", utf16(&original, u16::to_be_bytes)),
            ("carriage returns", original.replace('\n', "\r").into_bytes()),
            ("a stray byte", [original.as_bytes(), b"caf\xe9\n"].concat()),
            ("gzip of UTF-16", gzip(utf16(&original, u16::to_le_bytes))),
            ("GitHub", prefixed("2026-03-04T09:15:02.0079197Z ", &original)),
            ("gh run view", prefixed("plan\tRun it\t2026-03-04T09:15:02.0079197Z ", &original)),
            ("GitLab", prefixed("2026-03-04T09:15:02.007919Z 01O \x1b[0K", &original)),
            ("Jenkins", prefixed("[2026-03-04T09:15:02.007Z] ", &original)),
        ] {
            assert_eq!(explain(bytes).json()["findings"], expected, "{name}");
        }
    }
}

#[test]
fn an_unknown_label_before_each_line_is_learnt() {
    let original = text("plan-colour.txt");
    let expected = explain(&original).json()["findings"].take();
    for label in
        ["Step #2 - \"plan\": ", "terraform-1  | ", "#12 0.N ", "[10:00:01] : [Step 1/N] ", "\x1b_bk;t=N\x07"]
    {
        let numbered =
            original.lines().enumerate().map(|(at, line)| label.replace('N', &at.to_string()) + line + "\n");
        assert_eq!(explain(numbered.collect::<String>()).json()["findings"], expected, "{label}");
    }
}

#[test]
fn colour_codes_that_lost_their_escape_are_dropped() {
    let colour = text("plan-colour.txt");
    for remains in ["", "←", "^["] {
        assert_eq!(
            explain(colour.replace('\x1b', remains)).json()["findings"],
            explain(&colour).json()["findings"]
        );
    }
}

#[test]
fn a_plan_is_found_at_the_end_of_a_long_log() {
    let noise = format!("2026-01-01T00:00:00.000Z [TRACE] dag/walk: {}\n", ".".repeat(1_000));
    let run = explain(noise.repeat(8_500) + "\n" + &text("plan-1.15.5.txt"));
    assert_eq!(destroyed(&run), DESTROYED);
}

#[test]
fn indented_json_is_found_among_other_lines() {
    let plan: serde_json::Value = serde_json::from_slice(&form("plan-1.15.5.json")).unwrap();
    let changes = serde_json::to_string_pretty(&plan["resource_changes"]).unwrap().replace('\n', "\n  ");
    let log = format!(
        "$ make plan\n{{\n  \"format_version\": \"1.2\",\n  \"resource_changes\": {changes}\n}}\nDone\n"
    );
    assert_eq!(destroyed(&explain(log)), DESTROYED);
}

#[test]
fn standard_input_joins_the_files_beside_it() {
    let run = run_with_stdin(
        &testdata("forms"),
        &["--format", "json", "state-v4.tfstate", "-"],
        &form("plan-1.15.5.txt"),
    );
    assert_eq!(destroyed(&run), DESTROYED);
    assert_eq!(run.json()["inputs"].as_array().map(Vec::len), Some(2));
}

#[test]
fn what_cannot_be_read_is_refused_with_its_cause() {
    let plan = form("plan-1.15.5.json");
    let refusals: [(&[u8], &str); 16] = [
        (b"", "empty"),
        (b"\xef\xbb\xbf\r\n", "empty"),
        (&plan[..2000], "truncated"),
        (&plan[20..], "truncated at its start"),
        (&[&plan[..], &plan[..2000]].concat(), "truncated: it ends at line 2"),
        (&[b"[command]terraform show -json\n", &plan[..2000]].concat(), "truncated: it ends at line 2"),
        (&gzip(&plan)[..500], "gzip data is truncated"),
        (&form("plan.bin")[..2000], "truncated or damaged"),
        (&form("plan-tofu-aes.bin"), "encrypted"),
        (&form("dot-terraform.tfstate"), "backend"),
        (b"\x28\xb5\x2f\xfd\0\0", "zstd"),
        (b"\x7fELF\x02\x01\x01\0\0\0", "binary"),
        (b"resource \"a_b\" \"c\" {\n  name = \"x\"\n}\n", "give the folder"),
        (b"password = \"hunter2hunter2\"\n", "variable file"),
        (b"  ~ name = \"a\" -> \"b\" # forces replacement\n", "names no resource"),
        (b"Dear diary,\nnothing happened.\n", "not recognised"),
    ];
    for (bytes, cause) in refusals {
        let run = explain(bytes);
        assert_refused(&run, cause);
        assert!(!run.stderr.contains("hunter2") && !run.stderr.contains("pgadmin-Zx81-lab"));
    }
}

#[test]
fn nesting_is_limited() {
    let opening = "  # a_b.c will be created\n  + resource \"a_b\" \"c\" {\n";
    assert_refused(&explain(format!("{opening}{}", "+ a = {\n".repeat(200))), "limit of 100 levels");
    assert_refused(&explain(format!("{opening}+ a = {}", "[".repeat(200))), "limit of 100 levels");
}

#[test]
fn a_saved_plan_with_no_program_to_read_it_gives_the_command() {
    let folder = folder_with(&[("input", form("plan.bin"))]);
    assert_refused(
        &run_in(folder.path(), &["input", "--terraform", "./absent"]),
        "terraform show -json PLANFILE",
    );
}

#[cfg(unix)]
#[test]
fn a_saved_plan_brings_its_state_and_configuration() {
    // `sh show -json ...` runs the script named `show`.
    let script = b"test \"$1\" = -json && test -s \"$3\" && cat shown".to_vec();
    let folder = folder_with(&[
        ("input", gzip(form("plan.bin"))),
        ("show", script),
        ("shown", form("plan-1.15.5.json")),
    ]);
    let run = run_in(folder.path(), &["--format", "json", "input", "--terraform", "sh"]);
    assert_eq!(destroyed(&run), DESTROYED);
    assert_eq!(run.json()["inputs"][0]["kinds"], serde_json::json!(["plan JSON", "state", "configuration"]));
}
