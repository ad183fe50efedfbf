//! Saved plans, read through the real programs.

use serde_json::json;

use crate::lab::{Lab, PROGRAMS};

#[test]
#[ignore = "needs terraform and tofu"]
fn a_saved_plan_is_read_by_the_program_that_wrote_it() {
    for program in PROGRAMS {
        let lab =
            Lab::applied(program, &[("main.tf", "resource \"random_id\" \"old\" {\n  byte_length = 2\n}\n")]);
        lab.write(
            "main.tf",
            "resource \"random_id\" \"new\" {\n  byte_length = 3\n}\n\
             moved {\n  from = random_id.old\n  to = random_id.new\n}\n",
        );
        assert_eq!(lab.plan(), ["random_id.new"]);
        let with_folder = lab.tfsleuth(&["tfplan", ".", "--format", "json"]);
        assert_eq!(with_folder.json()["notices"], json!([]), "{program}");
        lab.write("copy.json", &lab.terraform(&["show", "-json", "tfplan"]));
        let twice = lab.tfsleuth(&["tfplan", "copy.json", "--format", "json"]);
        assert_eq!(twice.causes(), ["random_id.new config-change"], "{program}");
        // The archive's own copy of the configuration must serve.
        lab.write("main.tf", "");
        let run = lab.tfsleuth(&["tfplan", "--format", "json"]);
        assert_eq!(run.causes(), ["random_id.new config-change"], "{program}");
        assert_eq!(run.json()["inputs"][0]["kinds"], json!(["plan JSON", "state", "configuration"]));
        assert_eq!(run.json()["notices"], json!([]));
    }
}

#[test]
#[ignore = "needs terraform and tofu"]
fn each_saved_plan_keeps_its_own_configuration() {
    let config = |length| format!("resource \"random_id\" \"a\" {{\n  byte_length = {length}\n}}\n");
    let labs = [3, 4].map(|length| {
        let lab = Lab::applied(PROGRAMS[0], &[("main.tf", &config(2))]);
        lab.write("main.tf", &config(length));
        assert_eq!(lab.plan(), ["random_id.a"]);
        lab
    });
    let other = labs[1].root().join("tfplan");
    let run = labs[0].tfsleuth(&["tfplan", &other.to_string_lossy()]);
    assert!(
        run.stdout.contains("byte_length = 3") && run.stdout.contains("byte_length = 4"),
        "{}",
        run.stdout
    );
    assert_eq!(run.stderr, "");
}
