//! The README's first story: an import ends in an empty plan.

use crate::lab::{Lab, PROGRAMS};
use crate::support::testdata;

#[test]
#[ignore = "needs .ci/install-lab"]
fn an_import_is_adopted_until_the_plan_is_empty() {
    let read = |name: &str| {
        std::fs::read_to_string(testdata("import-port").join(name)).expect("the sample is there")
    };
    for program in PROGRAMS {
        let lab = Lab::new(program, &[("main.tf", &read("main.tf")), ("ports.yaml", &read("ports.yaml"))]);
        lab.terraform(&["import", "random_integer.port[\"api\"]", "8443,8000,9000"]);
        assert_eq!(lab.plan(), ["random_integer.port[\"api\"]"]);
        lab.tfsleuth(&["compare", ".", "--exit-code"]).ends(1, "ports.yaml:3");
        lab.tfsleuth(&["fix", "--adopt", "--verify", "--write", "."])
            .ends(0, "the plan changes no existing object");
        assert_eq!(lab.read("ports.yaml"), read("ports.yaml").replace("500", "1000"));
        assert!(lab.terraform(&["plan"]).contains("No changes."));
    }
}
