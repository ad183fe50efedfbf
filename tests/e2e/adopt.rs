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

#[test]
#[ignore = "needs .ci/install-lab"]
fn a_round_that_destroys_another_object_is_not_made_where_no_plan_was_given() {
    // Only a plan shows that `reader` hangs on the file, since a data source reads it.
    let main = r#"
resource "terraform_data" "named" {
  input = "old"
}
data "local_file" "settings" {
  filename = "settings.yaml"
}
resource "terraform_data" "reader" {
  triggers_replace = data.local_file.settings.content
}
"#;
    let lab = Lab::applied("terraform", &[("main.tf", main), ("settings.yaml", "name: new\n")]);
    lab.edit("main.tf", "\"old\"", "yamldecode(file(\"settings.yaml\")).name");
    lab.tfsleuth(&["fix", "--adopt", "--verify", "--write", "."])
        .ends(1, "would destroy terraform_data.reader, and are not made");
    assert_eq!(lab.read("settings.yaml"), "name: new\n");
}
