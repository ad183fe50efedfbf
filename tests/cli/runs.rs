//! Failed runs: from logs, terminal output, plans and saved pages.

use serde_json::json;

use crate::support::{Run, folder_with, run_in, testdata};

const NONE: [&str; 0] = [];

fn case(name: &str, inputs: &[&str]) -> Run {
    run_in(&testdata(name), &[&["explain", "--format", "json"], inputs].concat())
}

/// Explains these files together. A `.tf` file makes their folder an input.
fn explain(format: &str, files: &[(&str, &str)]) -> Run {
    let names = files.iter().map(|(name, _)| if name.ends_with(".tf") { "." } else { name });
    run_in(
        folder_with(files).path(),
        &["explain", "--format", format].into_iter().chain(names).collect::<Vec<_>>(),
    )
}

fn causes(text: &str) -> Vec<String> {
    explain("json", &[("input", text)]).causes()
}

fn failed_apply(error: &str) -> String {
    format!(
        "acme_vm.a: Creating...\n\nError: {error}\n\n  with acme_vm.a,\n  on main.tf line 1, in resource \"acme_vm\" \"a\":\n   1: resource \"acme_vm\" \"a\" {{\n\n"
    )
}

fn assert_says(run: &Run, phrases: &[&str]) {
    let text = run.stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    for phrase in phrases {
        assert!(text.contains(phrase), "no {phrase:?} in {}", run.stdout);
    }
}

fn provider_says(time: &str, text: &str) -> String {
    format!("2026-01-01T10:{time}.000Z [DEBUG] provider.terraform-provider-acme_v1.0.0: {text}\n")
}

#[test]
fn a_mismatch_names_the_field_both_types_and_the_call() {
    let run = case("proxmox-pid-string", &["debug.log", "import.txt"]);
    assert_eq!(run.causes(), ["proxmox_virtual_environment_vm.legacy response-type-mismatch"]);
    assert_says(
        &run,
        &["`pid` as a string", "`int`", "qemu/140/status/current was answered 200", "upgrade Proxmox VE"],
    );
    assert!(!run.stdout.contains("3f6c1b52"));
    assert_eq!(case("proxmox-pid-string", &["import.txt"]).causes(), run.causes());
}

#[test]
fn one_refused_login_fails_each_resource_and_the_plan() {
    let run = case("openstack-unauthorized", &["debug.log"]);
    let expected = [
        "- incomplete-plan",
        "openstack_networking_network_v2.app api-error",
        "openstack_networking_secgroup_v2.web api-error",
    ];
    assert_eq!(run.causes(), expected);
    assert_says(&run, &["auth/tokens was answered 401"]);
}

#[test]
fn a_404_page_is_not_a_deletion() {
    let run = case("openstack-html-404-on-refresh", &["plan.json", "debug.log"]);
    let expected = [
        "openstack_networking_network_v2.app wrong-endpoint",
        "openstack_networking_secgroup_v2.web wrong-endpoint",
    ];
    assert_eq!(run.causes(), expected);
    assert_says(&run, &["endpoint_overrides", "do not apply"]);
}

#[test]
fn a_retry_that_recovered_is_a_note() {
    let run = case("restapi-throttled-then-ok", &["debug.log"]);
    assert_eq!(run.causes(), NONE);
    assert_says(&run, &["2 calls were refused at first"]);
}

#[test]
fn a_stall_names_the_call_that_has_no_answer() {
    let run = case("restapi-create-never-returns", &["apply.txt", "debug.log"]);
    assert_eq!(run.causes(), ["restapi_object.cluster stalled-operation"]);
    assert_says(&run, &["has not answered POST http://127.0.0.1:18608/api/v2/clusters"]);
    assert_says(&case("restapi-create-never-returns", &["debug.log"]), &["the log ends before POST"]);
}

#[test]
fn a_slow_create_stalls_only_if_it_is_old_and_not_polled() {
    let running =
        |time: &str| format!("acme_vm.a: Creating...\nacme_vm.a: Still creating... [{time} elapsed]\n");
    assert_eq!(causes(&running("40s")), NONE);
    assert_eq!(causes(&running("9m0s")), ["acme_vm.a stalled-operation"]);
    assert_eq!(causes(&(running("9m0s") + "acme_vm.a: Creation complete after 9m1s [id=1]\n")), NONE);
    let polled = running("9m0s") + &provider_says("09:00", "[TRACE] Waiting 10s before next try");
    assert_eq!(causes(&polled), NONE);
}

#[test]
fn a_provider_without_a_pack_gets_each_kind() {
    for (error, cause) in [
        (
            "Post \"https://api.acme.test/vms\": dial tcp: lookup api.acme.test: no such host",
            "connection-failure",
        ),
        (
            "Post \"https://h/vms\": tls: failed to verify certificate: x509: certificate signed by unknown authority",
            "connection-failure",
        ),
        ("creating VM: unexpected status 503", "api-error"),
        ("creating VM: invalid character '<' looking for beginning of value", "wrong-endpoint"),
        (
            "json: cannot unmarshal number 1.5 into Go struct field VM.cpus of type int64",
            "response-type-mismatch",
        ),
        ("Plugin did not respond", "provider-crash"),
        (
            "timeout while waiting for state to become 'up' (last state: 'new', timeout: 10m0s)",
            "stalled-operation",
        ),
    ] {
        assert_eq!(causes(&failed_apply(error)), [format!("acme_vm.a {cause}")], "{error}");
    }
}

#[test]
fn an_error_of_no_known_kind_does_not_read_as_healthy() {
    for error in ["the disk is too small", "local-exec provisioner error"] {
        let text = failed_apply(error)
            + "curl: (22) The requested URL returned error: 403\n"
                .repeat(usize::from(error.ends_with("error")))
                .as_str();
        assert_eq!(causes(&text), NONE);
        let run = explain("text", &[("apply.txt", &text)]);
        assert!(run.stderr.contains(&format!("the apply failed at acme_vm.a: {error}")), "{}", run.stderr);
        assert_says(&run, &["The run failed"]);
    }
}

#[test]
fn a_crash_names_the_provider_its_version_and_its_own_frame() {
    let trace = "Stack trace from the terraform-provider-acme_v1.2.0 plugin:\n\npanic: boom\n\ngoroutine 5 [running]:
example.com/client.Get(0x0)\n\texample.com/client/get.go:9 +0x1
example.com/terraform-provider-acme/acme.create(0x0)\n\texample.com/terraform-provider-acme/acme/vm.go:64 +0xe4\n";
    let run = explain("json", &[("apply.txt", &(failed_apply("Plugin did not respond") + trace))]);
    assert_eq!(run.causes(), ["acme_vm.a provider-crash"]);
    assert_says(
        &run,
        &["the acme provider 1.2.0 panicked in acme.create (vm.go:64)", "exists outside the state"],
    );
    assert_eq!(causes(trace), ["- provider-crash"]);
}

#[test]
fn an_inconsistent_result_gives_its_path_and_hides_a_secret_value() {
    let text = "Error: Provider produced inconsistent result after apply\n\nWhen applying changes to acme_vm.a, provider \"acme\" produced an
unexpected new value: .login[0].password: was cty.StringVal(\"abc1\"), but now\ncty.StringVal(\"xyz2\").\n";
    let run = explain("json", &[("apply.txt", text)]);
    assert_eq!(run.causes(), ["acme_vm.a inconsistent-result"]);
    assert_eq!(run.json()["findings"][0]["paths"], json!(["login[0].password"]));
    assert!(!run.stdout.contains("abc1") && !run.stdout.contains("xyz2"));
}

#[test]
fn a_wrong_endpoint_points_at_the_setting_that_was_called() {
    let config = "provider \"acme\" {\n  auth_url = \"http://h:5000/v3\"\n  api_url = \"http://h:8080/ui\"\n}\nresource \"acme_vm\" \"a\" {}\n";
    let apply = failed_apply("POST http://h:8080/ui/vms: <html><title>Sign in</title></html>");
    let run = explain("text", &[("apply.txt", &apply), ("main.tf", config)]);
    assert_says(&run, &["error[wrong-endpoint]", "main.tf:3:3", "`api_url`", "Sign in"]);
}

#[test]
fn a_saved_page_is_a_wrong_endpoint_unless_a_gateway_failed() {
    let page = |title: &str| format!("<html><head><title>{title}</title></head><body>nginx</body></html>");
    assert_eq!(causes(&page("404 Not Found")), ["- wrong-endpoint"]);
    assert_eq!(causes(&page("502 Bad Gateway")), ["- api-error"]);
}

#[test]
fn a_credential_from_a_header_is_masked_in_an_error() {
    let request = "Sending HTTP Request: Authorization=\"Bearer tok-1234567890\" tf_http_req_method=GET tf_http_req_uri=/a";
    let text = provider_says("00:00", request) + &failed_apply("status 401: tok-1234567890 is not known");
    let run = explain("json", &[("debug.log", &text)]);
    assert_says(&run, &["is not known"]);
    assert!(!run.stdout.contains("tok-1234567890"));
}

#[test]
fn a_failed_plan_that_was_run_again_is_no_fault() {
    let line = |text: &str| format!("2026-01-01T10:00:00.000Z {text}\n");
    let plan = |middle: &str| {
        line("[INFO]  CLI args: []string{\"terraform\", \"plan\"}")
            + &line("[DEBUG] Starting graph walk: walkPlan")
            + middle
            + &line("[INFO]  backend/local: plan operation completed")
    };
    let failed = plan(&line("[ERROR] vertex \"acme_vm.a\" error: dial tcp 10.0.0.1:443: i/o timeout"));
    assert_eq!(causes(&failed), ["- incomplete-plan", "acme_vm.a connection-failure"]);
    assert_eq!(causes(&(failed.clone() + &plan(""))), NONE);
    assert_eq!(causes(&failed.repeat(2)), ["- incomplete-plan", "acme_vm.a connection-failure"]);
}

/// Whether plan JSON is called incomplete that has an entry for `t_x.a` and also declares `t_x.b`.
fn is_incomplete(action: &str, b: serde_json::Value, top: serde_json::Value) -> bool {
    let declare = |name: &str| json!({"address": format!("t_x.{name}"), "mode": "managed", "type": "t_x", "name": name});
    let with = |mut object: serde_json::Value, more: serde_json::Value| {
        object.as_object_mut().expect("an object").extend(more.as_object().expect("an object").clone());
        object
    };
    let change = with(declare("a"), json!({"change": {"actions": [action], "before": {}, "after": {}}}));
    let plan = json!({
        "format_version": "1.1", "terraform_version": "1.5.7", "planned_values": {}, "resource_changes": [change],
        "configuration": {"root_module": {"resources": [declare("a"), with(declare("b"), b)]}},
    });
    causes(&with(plan, top).to_string()).contains(&"- incomplete-plan".to_owned())
}

#[test]
fn a_declared_resource_with_no_entry_makes_an_old_plan_incomplete() {
    let counted = || json!({"count_expression": {"constant_value": 0}});
    assert!(is_incomplete("no-op", json!({}), json!({})));
    assert!(!is_incomplete("no-op", counted(), json!({})));
    assert!(!is_incomplete("delete", json!({}), json!({})));
    assert!(!is_incomplete("no-op", json!({}), json!({"errored": false, "complete": true})));
    assert!(is_incomplete("no-op", counted(), json!({"errored": true})));
    assert!(is_incomplete("no-op", counted(), json!({"errored": false, "complete": false})));
}
