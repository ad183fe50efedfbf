//! The kinds of trouble that people report, each beside something that only looks like it.

use serde_json::{Value, json};

use crate::plans::{Plan, UNKNOWN};
use crate::support::{Run, folder_with, run_in};

fn run(arguments: &[&str], files: &[(&str, &str)]) -> Run {
    let names = files.iter().map(|(name, _)| if name.ends_with(".tf") { "." } else { *name });
    run_in(folder_with(files).path(), &arguments.iter().copied().chain(names).collect::<Vec<_>>())
}

/// Each cause but `incomplete-plan`, and all that the findings advise.
fn explain(files: &[(&str, &str)]) -> (Vec<String>, String) {
    let run = run(&["--format", "json"], files);
    let mut causes = run.causes();
    causes.retain(|cause| !cause.ends_with("incomplete-plan"));
    (causes, told(&run))
}

fn told(run: &Run) -> String {
    let report = run.json();
    let texts = report["findings"].as_array().unwrap().iter().flat_map(|finding| {
        let fixes = finding["fixes"].as_array().unwrap().iter();
        [&finding["why"]]
            .into_iter()
            .chain(fixes.flat_map(|fix| [&fix["advice"], &fix["command"], &fix["block"]]))
    });
    texts.filter_map(Value::as_str).collect::<Vec<_>>().join("\n")
}

/// The output of a run that gets as far as `progress`, and fails at `address`.
fn failed(progress: &str, address: &str, error: &str) -> String {
    let (kind, name) = address.split_once('.').unwrap();
    let block = format!("resource \"{kind}\" \"{name}\"");
    format!(
        "{progress}\n\nError: {error}\n\n  with {address},\n  on main.tf line 1, in {block}:\n   1: {block} {{\n\n"
    )
}

fn creating(address: &str, error: &str) -> (Vec<String>, String) {
    explain(&[("out", &failed(&format!("{address}: Creating..."), address, error))])
}

fn refreshing(address: &str, error: &str) -> (Vec<String>, String) {
    explain(&[("out", &failed(&format!("{address}: Refreshing state... [id=w-4711]"), address, error))])
}

fn text_plan(body: &str, counts: &str) -> String {
    format!("Terraform will perform the following actions:\n\n{body}\n\nPlan: {counts}.\n")
}

fn creation(address: &str) -> String {
    let (kind, name) = address.split_once('.').unwrap();
    let body = format!(
        "  # {address} will be created\n  + resource \"{kind}\" \"{name}\" {{\n      + name = \"shop\"\n    }}"
    );
    text_plan(&body, "1 to add, 0 to change, 0 to destroy")
}

fn replaced(address: &str, path: &str, before: Value, after: Value) -> Plan {
    Plan::default().replace(address, &[path], before, after)
}

const ROLE_EXISTS: &str =
    "creating IAM Role (deployer): StatusCode: 409, EntityAlreadyExists: it already exists";

#[test]
fn a_taken_name_is_told_from_other_conflicts_whatever_the_status() {
    for error in [
        "status 400: name has already been taken",
        "500 Internal Server Error: VM 100 already exists",
        "cannot re-use a name that is still in use",
    ] {
        assert_eq!(creating("x_vm.a", error).0, ["x_vm.a already-exists"], "{error}");
    }
    assert_eq!(creating("x_vm.a", "status 409: the volume is already in use").0, ["x_vm.a api-error"]);
    let renaming = failed("x_vm.a: Modifying... [id=1]", "x_vm.a", "status 409: it already exists");
    assert_eq!(explain(&[("out", &renaming)]).0, ["x_vm.a api-error"]);
}

#[test]
fn the_import_has_an_id_only_where_its_form_is_known() {
    let role = creating("aws_iam_role.a", ROLE_EXISTS).1;
    assert!(role.contains("terraform import aws_iam_role.a deployer"), "{role}");
    let words: Vec<&str> = role.split_whitespace().collect();
    assert!(words.join(" ").contains("import { to = aws_iam_role.a id = \"deployer\" }"), "{role}");
    let policy = creating("aws_iam_policy.a", "creating IAM Policy (deployer): EntityAlreadyExists");
    assert!(policy.1.contains("terraform import aws_iam_policy.a ID"), "{}", policy.1);
}

#[test]
fn a_sensitive_name_is_no_import_id() {
    let out =
        failed("github_repository.a: Creating...", "github_repository.a", "422 shop: name already exists");
    let told = |name: &str| {
        let config = format!("resource \"github_repository\" \"a\" {{\n  name = {name}\n}}\n");
        explain(&[("out", &out), ("main.tf", &config)]).1
    };
    assert!(told("\"shop\"").contains("import github_repository.a shop"));
    assert!(told("sensitive(\"shop\")").contains("import github_repository.a ID"));
}

#[test]
fn no_import_is_advised_where_the_holder_is_known() {
    let after = |progress: &str| {
        let progress = format!("{progress}\naws_iam_role.a: Creating...");
        explain(&[("out", &failed(&progress, "aws_iam_role.a", ROLE_EXISTS))]).1
    };
    let cases = [
        (after("aws_iam_role.b: Creation complete after 1s [id=deployer]"), "aws_iam_role.b already manages"),
        (after("aws_iam_role.b: Destroying... [id=deployer]"), "`moved` block"),
        (creating("x_key.a", "a key with this name is scheduled for deletion").1, "being deleted"),
    ];
    for (told, words) in cases {
        assert!(told.contains(words) && !told.contains("terraform import"), "{told}");
    }
    assert!(after("aws_iam_role.b: Creation complete after 1s [id=another]").contains("terraform import"));
}

#[test]
fn a_replacement_that_comes_first_collides_with_its_own_predecessor() {
    let body = "  # x_vm.a must be replaced\n+/- resource \"x_vm\" \"a\" {\n      ~ v = 1 -> 2 # forces replacement\n    }";
    let plan = text_plan(body, "1 to add, 0 to change, 1 to destroy");
    let told =
        explain(&[("out", &failed(&format!("{plan}x_vm.a: Creating..."), "x_vm.a", "it already exists"))]).1;
    assert!(told.contains("create_before_destroy") && !told.contains("terraform import"), "{told}");
}

#[test]
fn a_state_looks_lost_only_where_nothing_is_refreshed() {
    let told = |before: &str| {
        let progress = format!("{before}{}x_vm.a: Creating...", creation("x_vm.a"));
        explain(&[("out", &failed(&progress, "x_vm.a", "it already exists"))]).1
    };
    assert!(told("").contains("state is lost"));
    let refreshed = told("x_vm.b: Refreshing state... [id=2]\n\n");
    assert!(refreshed.contains("terraform import") && !refreshed.contains("state is lost"));
}

#[test]
fn a_groups_id_is_in_the_wrong_argument_and_its_name_is_an_edit() {
    let groups = |new: &str| {
        let sides = ["web", new].map(|group| json!({"security_groups": [group]}));
        replaced("aws_instance.a", "security_groups", sides[0].clone(), sides[1].clone()).findings()
    };
    assert_eq!(groups("sg-0123"), ["aws_instance.a wrong-argument security_groups[0]"]);
    assert_eq!(groups("db"), ["aws_instance.a config-change security_groups[0]"]);
}

#[test]
fn a_value_that_moves_to_another_argument_is_no_gap() {
    let moved = |value: &str| {
        replaced("x_net.a", "acl_id", json!({"aclid": "acl-4711"}), json!({"acl_id": value})).findings()
    };
    assert_eq!(moved("acl-4711"), ["x_net.a wrong-argument acl_id"]);
    assert_eq!(moved("acl-0815"), ["x_net.a missing-in-state acl_id"]);
}

const PUBLIC: &str = "associate_public_ip_address";

#[test]
fn only_a_stopped_machine_excuses_its_missing_address() {
    let plan = |state: &str| {
        replaced(
            "aws_instance.a",
            PUBLIC,
            json!({PUBLIC: false, "instance_state": state}),
            json!({PUBLIC: true}),
        )
    };
    assert_eq!(plan("stopped").findings(), [format!("aws_instance.a object-stopped {PUBLIC}")]);
    assert_eq!(plan("running").findings(), [format!("aws_instance.a config-change {PUBLIC}")]);
}

#[test]
fn drift_does_not_adopt_what_a_stopped_machine_reads() {
    let advice = |state: &str| {
        let (earlier, now) =
            (json!({PUBLIC: true, "instance_state": state}), json!({PUBLIC: false, "instance_state": state}));
        let plan = replaced("aws_instance.a", PUBLIC, now.clone(), earlier.clone());
        told(&plan.drift("aws_instance.a", earlier, now).run(&["drift", "--format", "json"]))
    };
    assert!(advice("running").contains("write the real values"));
    let stopped = advice("stopped");
    assert!(
        stopped.contains("start the instance") && !stopped.contains("write the real values"),
        "{stopped}"
    );
}

#[test]
fn a_quirk_ends_with_the_version_that_fixed_it() {
    let with = |version: &str| {
        let config = format!(
            "terraform {{\n  required_providers {{\n    aws = {{ source = \"hashicorp/aws\", version = \"{version}\" }}\n  }}\n}}\n\
             resource \"aws_cognito_user\" \"a\" {{\n  username = \"a@example.com\"\n}}\n"
        );
        let (before, after) =
            (json!({"username": "7d42-60f3-4a9c-85d7-c3b1"}), json!({"username": "a@example.com"}));
        replaced("aws_cognito_user.a", "username", before, after).file("main.tf", &config).findings()
    };
    assert_eq!(with("5.56.0"), ["aws_cognito_user.a provider-upgrade username"]);
    assert_eq!(with("5.56.1"), ["aws_cognito_user.a config-change username"]);
}

#[test]
fn every_path_of_a_quirk_is_ignored_together() {
    let before = json!({"create_option": "Restore", "source_resource_id": "/disks/replica"});
    let paths = ["create_option", "source_resource_id"];
    let plan =
        Plan::default().replace("azurerm_managed_disk.a", &paths, before, json!({"create_option": "Empty"}));
    let told = told(&plan.run(&["--format", "json"]));
    assert!(told.contains("add `create_option` and `source_resource_id` to lifecycle"), "{told}");
}

#[test]
fn a_list_of_one_is_its_element_only_in_a_policy() {
    let cause = |address: &str, path: &str| {
        replaced(address, path, json!({path: r#"{"Action": ["a"]}"#}), json!({path: r#"{"Action": "a"}"#}))
            .findings()
    };
    assert_eq!(cause("aws_thing.a", "policy"), ["aws_thing.a equivalent-value policy"]);
    assert_eq!(cause("x_job.a", "spec"), ["x_job.a config-change spec"]);
}

#[test]
fn a_bad_quirk_is_refused_by_name() {
    let pack = "format_version = 1\nsources = [\"a/x\"]\ntype_prefixes = [\"x_\"]\n[[quirks]]\ncause = \"tainted\"\n\
                types = [\"x_vm\"]\npaths = [\"v\"]\nwhy = \"w\"\nremedy = \"r\"\nsource = \"s\"\n";
    let plan = replaced("x_vm.a", "v", json!({"v": 1}), json!({"v": 2}));
    let plan = plan.file("bad.toml", pack).file("good.toml", &pack.replace("tainted", "wrong-argument"));
    plan.try_run(&["--pack", "bad.toml"]).ends(2, "bad.toml: quirk 1: `tainted` is not a cause");
    plan.run(&["--pack", "good.toml"]).says("error[wrong-argument]");
}

#[test]
fn plain_members_that_only_the_state_has_are_omitted_and_others_are_an_edit() {
    let with = |asked: Value| {
        let real = json!({"check": {"command": "up", "retries": 3}, "mounts": [{"path": "/data"}]});
        replaced("x_task.a", "spec", json!({"spec": real.to_string()}), json!({"spec": asked.to_string()}))
            .findings()
    };
    let mounts = json!([{"path": "/data"}]);
    assert_eq!(
        with(json!({"check": {"command": "up"}, "mounts": mounts})),
        ["x_task.a omitted-in-config spec"]
    );
    assert_eq!(with(json!({"check": {"command": "ok"}, "mounts": mounts})), ["x_task.a config-change spec"]);
    assert_eq!(with(json!({"check": {"command": "up", "retries": 3}})), ["x_task.a config-change spec"]);
}

#[test]
fn an_unknown_is_unstable_only_where_the_configuration_sets_it() {
    let with = |body: &str| {
        let config =
            format!("variable \"zone\" {{\n  default = null\n}}\nresource \"x_vm\" \"a\" {{\n  {body}\n}}\n");
        replaced("x_vm.a", "zone", json!({"zone": "west"}), json!({"zone": UNKNOWN}))
            .file("main.tf", &config)
            .findings()
    };
    assert_eq!(with(""), ["x_vm.a omitted-in-config zone"]);
    assert_eq!(with("zone = var.zone"), ["x_vm.a omitted-in-config zone"]);
    assert_eq!(with("zone = uuid()"), ["x_vm.a unstable-value zone"]);
}

#[test]
fn an_id_that_turns_unknown_in_an_update_may_stay_the_same() {
    let after = |action: &str| {
        let plan = replaced("x_rule.a", "app_id", json!({"app_id": "app-4711"}), json!({"app_id": UNKNOWN}));
        let plan = plan.change("x_app.a", action, json!({"id": "app-4711"}), json!({"id": UNKNOWN}));
        told(&plan.run(&["--format", "json"]))
    };
    let updated = after("update");
    assert!(updated.contains("apply -target=x_app.a") && !updated.contains("the old one"), "{updated}");
    assert!(after("delete").contains("the old one"));
}

#[test]
fn a_number_is_not_copied_from_under_its_unit() {
    let out = "x_disk.a: Creating...\n\nError: Provider produced inconsistent result after apply\n\n\
               When applying changes to x_disk.a, provider \"p\" produced an unexpected new value: .size: was \
               cty.NumberIntVal(8), but now cty.NumberIntVal(8.589934592e+09).\n";
    let fix = |more: &str| {
        let config = format!("resource \"x_disk\" \"a\" {{\n  size = 8\n{more}}}\n");
        run(&["--format", "json"], &[("out", out), ("main.tf", &config)]).json()["findings"][0]["fixes"][0]
            .clone()
    };
    assert_eq!(fix("")["kind"], "set-argument");
    let with_unit = fix("  size_unit = \"GiB\"\n");
    assert_eq!(with_unit["kind"], "edit-config");
    assert!(with_unit["advice"].as_str().unwrap().contains("remove `size_unit`"));

    let resized = |size: u64| {
        replaced("x_disk.a", "size", json!({"size": 8_u64 << 30}), json!({"size": size, "size_unit": "GiB"}))
            .findings()
    };
    assert_eq!(resized(8), ["x_disk.a equivalent-value size"]);
    assert_eq!(resized(9), ["x_disk.a config-change size"]);
}

#[test]
fn an_object_whose_read_was_refused_is_not_gone_and_fails_the_gate() {
    let plan = format!("x_app.a: Refreshing state... [id=shop]\n\n{}", creation("x_app.a"));
    let log = |message: &str, kind: &str| {
        let line = |message: &str| {
            format!(
                "2025-11-04T08:12:40.951Z [DEBUG] provider.terraform-provider-x_v1.0.0: {message}: @module=x \
                 tf_resource_type={kind} tf_rpc=ReadResource timestamp=2025-11-04T08:12:40.951Z\n"
            )
        };
        format!(
            "2025-11-04T08:12:40.011Z [INFO]  Terraform version: 1.13.3\n{}{}",
            line(message),
            line("done")
        )
    };
    let refused = log("listing is forbidden", "x_app");
    let (causes, told) = explain(&[("plan", &plan), ("log", &refused)]);
    assert_eq!(causes, ["x_app.a api-error"]);
    assert!(told.contains("do not apply") && !told.contains("to undo it"));
    assert_eq!(run(&["check"], &[("plan", &plan), ("log", &refused)]).code, 1);
    for harmless in [log("not found", "x_app"), log("listing is forbidden", "x_other")] {
        assert_eq!(explain(&[("plan", &plan), ("log", &harmless)]).0, ["x_app.a outside-delete"]);
        assert_eq!(run(&["check"], &[("plan", &plan), ("log", &harmless)]).code, 0);
    }
}

#[test]
fn the_status_of_the_last_read_tells_gone_from_refused() {
    let plan = format!("x_app.a: Refreshing state... [id=shop]\n\n{}", creation("x_app.a"));
    let answered = |status: u16| {
        let head = "2025-11-04T08:12:40.951Z [DEBUG] provider.terraform-provider-x_v1.0.0:";
        let log = format!(
            "{head} Sending HTTP Request: tf_http_op_type=request tf_http_req_method=GET tf_http_req_uri=/apps/shop tf_http_trans_id=1\n\
             {head} Received HTTP Response: tf_http_op_type=response tf_http_res_status_code={status} tf_http_trans_id=1\n"
        );
        explain(&[("plan", &plan), ("log", &log)]).0
    };
    assert_eq!(answered(403), ["x_app.a api-error"]);
    assert_eq!(answered(404), ["x_app.a outside-delete"]);
}

#[test]
fn a_404_that_stops_the_plan_is_a_deletion_only_if_it_is_about_the_object() {
    for error in ["GET https://api.example.com/w/w-4711: 404 Not Found", "the widget does not exist"] {
        let (causes, told) = refreshing("x_widget.a", error);
        assert_eq!(causes, ["x_widget.a outside-delete"], "{error}");
        assert!(told.contains("terraform state rm x_widget.a"));
    }
    let lookup = refreshing("x_widget.a", "GET https://api.example.com/images/debian: 404 Not Found");
    assert_eq!(lookup.0, ["x_widget.a api-error"]);
    assert_eq!(creating("x_widget.a", "widget: 404 Not Found").0, ["x_widget.a api-error"]);
}

#[test]
fn a_state_that_the_provider_cannot_read_is_told_from_a_reply_that_it_cannot() {
    let older = refreshing("x_vm.a", "Unable to Upgrade Resource State: cannot unmarshal array");
    assert_eq!(older.0, ["x_vm.a provider-upgrade"]);
    assert!(older.1.contains("pin the provider"));
    let newer = "Error: Resource instance managed by newer provider version\n\n\
                 The current state of x_vm.a was created by a newer provider version than is currently selected.\n";
    assert_eq!(explain(&[("out", newer)]).0, ["x_vm.a provider-upgrade"]);
    assert_eq!(refreshing("x_vm.a", "reading: cannot unmarshal array").0, ["x_vm.a response-type-mismatch"]);
}

#[test]
fn a_refused_change_has_a_way_out() {
    let refusal = |name: &str| {
        let error = format!(
            "disk.1: virtual disk \"d\": cannot change the value of \"{name}\" - (old: true new: false)"
        );
        let out = failed("", "vsphere_virtual_machine.a", &error);
        let finding = run(&["--format", "json"], &[("out", &out)]).json()["findings"][0].clone();
        (finding["cause"].clone(), finding["paths"][0].clone())
    };
    assert_eq!(refusal("eagerly_scrub"), (json!("outside-change"), json!("disk[1].eagerly_scrub")));
    assert_eq!(refusal("attach"), (json!("config-change"), json!("disk[1].attach")));

    let error = "status 400: field [product] is immutable";
    let update = explain(&[("out", &failed("x_vm.a: Modifying... [id=1]", "x_vm.a", error))]);
    assert!(update.1.contains("plan -replace=x_vm.a"), "{}", update.1);
    assert!(creating("x_vm.a", error).1.contains("rejected the request"));
}

#[test]
fn localhost_is_traced_to_a_deferred_read_unless_it_is_configured() {
    let body = "  # data.x_cluster.c will be read during apply\n <= data \"x_cluster\" \"c\" {\n      + host = (known after apply)\n    }\n\n  \
                # x_cluster.c will be updated in-place\n  ~ resource \"x_cluster\" \"c\" {\n      ~ v = 1 -> 2\n    }";
    let error = "Get \"http://localhost/api\": dial tcp [::1]:80: connect: connection refused";
    let out = failed(&text_plan(body, "0 to add, 1 to change, 0 to destroy"), "helm_release.a", error);
    let told = |host: &str| {
        let config = format!(
            "provider \"helm\" {{\n  host = {host}\n}}\nresource \"helm_release\" \"a\" {{}}\n\
             resource \"x_cluster\" \"c\" {{\n  v = 2\n}}\ndata \"x_cluster\" \"c\" {{\n  name = x_cluster.c.name\n}}\n"
        );
        explain(&[("out", &out), ("main.tf", &config)]).1
    };
    assert!(told("data.x_cluster.c.host").contains("take the value straight from x_cluster.c"));
    assert!(told("\"http://localhost\"").contains("nothing listens"));
}

#[test]
fn a_provider_that_hides_refusals_gets_a_caution_without_a_log() {
    let told = |address: &str| {
        let plan = format!("{address}: Refreshing state... [id=shop]\n\n{}", creation(address));
        explain(&[("plan", &plan)]).1
    };
    assert!(told("helm_release.a").contains("before you apply, check"));
    let other = told("x_app.a");
    assert!(other.contains("the object is gone") && !other.contains("before you apply"));
}

#[test]
fn a_failed_search_for_credentials_is_no_fault_of_the_network() {
    let timeout = "dial tcp 192.0.2.1:80: i/o timeout";
    let (causes, told) =
        explain(&[("out", &format!("Error: No valid credential sources found\n\n{timeout}\n"))]);
    assert_eq!(causes, ["- api-error"]);
    assert!(told.contains("sign in"));
    assert_eq!(refreshing("aws_vpc.a", timeout).0, ["aws_vpc.a connection-failure"]);
}
