//! The evaluator against the real programs.

use serde_json::Value;

use crate::lab::{Lab, PROGRAMS};
use crate::support::testdata;

#[test]
#[ignore = "needs .ci/install-lab"]
fn every_expression_comes_to_what_is_planned() {
    let read = |name: &str| {
        std::fs::read_to_string(testdata("expressions").join(name)).expect("the sample is there")
    };
    let recorded: Value = serde_json::from_str(&read("planned.json")).expect("JSON");
    for program in PROGRAMS {
        let lab = Lab::new(program, &[("main.tf", &read("main.tf")), ("note.txt", &read("note.txt"))]);
        lab.plan();
        let plan: Value = serde_json::from_str(&lab.read("plan.json")).expect("plan JSON");
        let traced = lab.tfsleuth(&["trace", ".", "--format", "json"]).json();
        let (changes, values) = (
            plan["resource_changes"].as_array().expect("changes"),
            traced["values"].as_array().expect("values"),
        );
        assert_eq!(changes.len(), values.len());
        for (change, entry) in changes.iter().zip(values) {
            let (address, planned) =
                (change["address"].as_str().expect("an address"), &change["change"]["after"]["input"]);
            assert_eq!((&entry["value"], &recorded[address]), (planned, planned), "{program}: {address}");
        }
    }
}
