//! An object moves from one root module to another, by the blocks that `fix` writes.

use crate::drift::{Objects, serve};
use crate::lab::{Lab, PROGRAMS};

const QUEUE: &str = r#"
resource "restapi_object" "orders" {
  path      = "/queues"
  object_id = "orders"
  data      = jsonencode({ id = "orders", size = 1 })
}
"#;

#[test]
#[ignore = "needs Terraform and OpenTofu"]
fn neither_plan_destroys_anything_once_both_blocks_are_written() {
    for program in PROGRAMS {
        let objects = Objects::default();
        let provider =
            format!("provider \"restapi\" {{\n  uri = \"http://127.0.0.1:{}\"\n}}\n", serve(&objects));
        let old = Lab::applied(program, &[("main.tf", &(provider.clone() + QUEUE))]);
        old.edit("main.tf", QUEUE, "");
        let new = Lab::new(program, &[("main.tf", &(provider + QUEUE))]);
        assert_eq!((old.plan(), new.plan()), (vec!["restapi_object.orders".into()], vec![]));

        let there = new.root().to_string_lossy().into_owned();
        let inputs = [&there, &format!("{there}/plan.json"), ".", "plan.json"];
        let explained = old.tfsleuth(&[&inputs[..], &["--format", "json"]].concat());
        assert_eq!(explained.causes(), ["restapi_object.orders address-change"]);
        old.tfsleuth(&[&["fix", "--write", "--unsafe"], &inputs[..]].concat())
            .ends(0, "then: plan and apply . ");

        for (lab, effect) in [(&new, "1 imported, 0 added"), (&old, "0 destroyed")] {
            assert_eq!(lab.plan(), Vec::<String>::new(), "{program}");
            let applied = lab.terraform(&["apply", "tfplan"]);
            assert!(applied.contains(effect), "{applied}");
        }
        assert_eq!(new.terraform(&["state", "list"]).trim(), "restapi_object.orders");
        assert_eq!(old.terraform(&["state", "list"]).trim(), "");
        assert!(objects.lock().is_ok_and(|all| all.contains_key("orders")));
    }
}
