//! Replies and logs against a state: missing attributes, and drift with no plan.

use serde_json::{Value, json};

use crate::support::{Run, folder_with, run_in, testdata};

const ID: &str = "5b1f7c52-90aa-4c1e-8d37-0e6a41c2f9b3";
const OTHER_ID: &str = "c07d11e4-3b58-4f6a-a2c9-7d5e83b0146f";

/// A state with one resource for each (type, name, attributes).
fn state(objects: &[(&str, &str, Value)]) -> String {
    let resource = |(kind, name, attributes): &(&str, &str, Value)| {
        let provider = format!("provider.{}", kind.split('_').next().unwrap_or_default());
        json!({"mode": "managed", "type": kind, "name": name, "provider": provider,
            "instances": [{"schema_version": 0, "attributes": attributes}]})
    };
    let resources: Vec<Value> = objects.iter().map(resource).collect();
    json!({"version": 4, "terraform_version": "1.9.0", "serial": 1, "lineage": "l", "outputs": {}, "resources": resources})
        .to_string()
}

/// Runs `drift` on the files. One named `main.tf` is given as its folder.
fn drift(files: &[(&str, &str)]) -> Run {
    let folder = folder_with(files);
    let inputs = files.iter().map(|(name, _)| if *name == "main.tf" { "." } else { name });
    run_in(folder.path(), &["drift", "--format", "json"].into_iter().chain(inputs).collect::<Vec<_>>())
}

fn recorded(case: &str, inputs: &[&str]) -> Run {
    run_in(&testdata(case), &[&["drift", "--format", "json"], inputs].concat())
}

/// Each finding as `ADDRESS CAUSE PATH...`, sorted.
fn found(run: &Run) -> Vec<String> {
    let report = run.json();
    let line = |finding: &Value| {
        let paths = finding["paths"].as_array().into_iter().flatten();
        let words = [&finding["address"], &finding["cause"]].into_iter().chain(paths);
        words.filter_map(Value::as_str).collect::<Vec<_>>().join(" ")
    };
    let mut lines: Vec<String> = report["findings"].as_array().into_iter().flatten().map(line).collect();
    lines.sort();
    lines
}

fn assert_quiet(run: &Run) {
    assert_eq!(found(run), [""; 0]);
}

fn server() -> String {
    let attributes = json!({"id": ID, "name": "web", "plan_size": "small", "disk_gb": 20, "memory": 2048,
        "status": "running", "public_ip": "", "labels": {"team": "a"}});
    state(&[("acme_server", "web", attributes)])
}

fn call(method: &str, path: &str, status: u16, kind: &str, body: &str) -> String {
    let line = "2026-01-05T10:00:00.000Z [DEBUG] provider.terraform-provider-acme_v1.0.0:";
    let id = format!("tf_http_trans_id={method}{status}-{}", body.len());
    format!(
        "{line} Sending HTTP Request: tf_http_op_type=request tf_http_req_method={method} tf_http_req_uri={path} {id}\n\
         {line} Received HTTP Response: Content-Type={kind} tf_http_op_type=response tf_http_res_body={body:?} \
         tf_http_res_status_code={status} {id}\n"
    )
}

#[test]
fn a_reply_with_no_id_is_tied_by_its_values() {
    let run = recorded("proxmox-drift-memory-disk", &["state.tfstate", "response.json"]);
    assert_eq!(
        found(&run),
        ["proxmox_virtual_environment_vm.db outside-change disk[0].size memory[0].dedicated"]
    );
}

#[test]
fn a_listing_is_split_and_says_nothing_of_what_it_leaves_out() {
    let run = recorded("aws-drift-describe-instances", &["state.tfstate", "response.json"]);
    let app = r#"aws_instance.host["app"] outside-change tags["Owner"]"#;
    assert_eq!(found(&run), [app, r#"aws_instance.host["batch"] outside-change instance_type"#]);
}

#[test]
fn a_healthy_clone_is_quiet() {
    assert_quiet(&recorded("proxmox-healthy-clone", &["state.tfstate", "config", "response.json"]));
}

#[test]
fn a_provider_with_no_pack_is_compared_by_name_apart_from_units_and_status() {
    let reply = json!({"server": {"id": ID, "name": "web", "planSize": "large", "DiskGB": "20", "memory": 2_097_152,
        "status": "stopped", "labels": [{"Key": "team", "Value": "a"}, {"Key": "cost", "Value": "7"}]}});
    let run = drift(&[("state", &server()), ("reply", &reply.to_string())]);
    assert_eq!(found(&run), [r#"acme_server.web outside-change labels["cost"] plan_size"#]);
}

#[test]
fn a_namesake_or_a_mere_reference_is_not_the_object() {
    let namesake =
        json!({"id": OTHER_ID, "name": "web", "plan_size": "large", "disk_gb": 20, "memory": 2048});
    let reference = json!({"backups": [{"id": OTHER_ID, "server_id": ID, "name": "nightly", "disk_gb": 3}]});
    for reply in [namesake, reference] {
        let run = drift(&[("state", &server()), ("reply", &reply.to_string())]);
        assert_quiet(&run);
        assert!(run.stderr.contains("could not be tied"), "{}", run.stderr);
    }
}

#[test]
fn the_last_read_wins() {
    let read = |size: &str| {
        let body = json!({"id": ID, "name": "web", "plan_size": size}).to_string();
        call("GET", &format!("/servers/{ID}"), 200, "application/json", &body)
    };
    assert_quiet(&drift(&[("state", &server()), ("log", &(read("pending") + &read("small")))]));
    let run = drift(&[("state", &server()), ("log", &(read("small") + &read("x-large")))]);
    assert_eq!(found(&run), ["acme_server.web outside-change plan_size"]);
}

#[test]
fn only_the_apis_own_404_for_the_objects_own_url_is_a_deletion() {
    let own = format!("/servers/{ID}");
    let missing = |path: &str| call("GET", path, 404, "application/json", r#"{"error":"no such thing"}"#);
    let is_deleted = |log: String| {
        found(&drift(&[("state", &server()), ("log", &log)]))
            .contains(&"acme_server.web outside-delete".into())
    };
    assert!(is_deleted(missing(&own)));
    assert!(!is_deleted(missing(&format!("{own}/backup"))));
    assert!(!is_deleted(missing(&format!("{own}?policy"))));
    assert!(!is_deleted(call("GET", &own, 404, "text/html", "<html><h1>Not Found</h1></html>")));
    assert!(!is_deleted(call("DELETE", &own, 204, "application/json", "") + &missing(&own)));
    assert!(!is_deleted(missing(&own) + &call("GET", &own, 200, "application/json", "{}")));
}

#[test]
fn an_empty_value_matters_where_it_is_needed_and_is_lost_where_the_api_had_it() {
    let config =
        |value: &str| format!("resource \"acme_server\" \"web\" {{}}\noutput \"o\" {{ value = {value} }}\n");
    let needed = config("acme_server.web.public_ip");
    assert_quiet(&drift(&[("state", &server()), ("main.tf", &config("acme_server.web.id"))]));
    assert_quiet(&drift(&[
        ("state", &server()),
        ("main.tf", &config("try(acme_server.web.public_ip, null)")),
    ]));
    for (address, cause) in [("", "empty"), ("127.0.0.1", "empty"), ("192.0.2.9", "lost")] {
        let reply = json!({"id": ID, "name": "web", "publicIp": address}).to_string();
        let cause = if cause == "lost" { "lost-by-provider" } else { "empty-attribute" };
        let run = drift(&[("state", &server()), ("main.tf", &needed), ("reply", &reply)]);
        assert_eq!(found(&run), [format!("acme_server.web {cause} public_ip")], "{address}");
    }
}

#[test]
fn a_guest_agent_that_does_not_run_is_the_evidence() {
    let run = recorded("proxmox-agent-no-addresses", &["state.tfstate", "config", "debug.log"]);
    assert_eq!(run.causes(), ["proxmox_virtual_environment_vm.app empty-attribute"]);
    assert!(run.stdout.contains("500 QEMU guest agent is not running"));
}

#[test]
fn a_stopped_machine_rightly_has_no_addresses() {
    let machine = |started: bool| {
        let attributes = json!({"id": "100", "agent": [{"enabled": true}], "started": started, "template": false,
            "ipv4_addresses": [["127.0.0.1"], []]});
        drift(&[("state", &state(&[("proxmox_virtual_environment_vm", "a", attributes)]))])
    };
    assert_quiet(&machine(false));
    assert_eq!(found(&machine(true)), ["proxmox_virtual_environment_vm.a empty-attribute ipv4_addresses"]);
}

#[test]
fn a_dump_shows_what_the_provider_held() {
    let interface = json!({"addresses": [], "mac": "52:54:00:10:20:30", "wait_for_lease": true});
    let attributes = json!({"id": ID, "name": "guest", "running": true, "network_interface": [interface]});
    let state = state(&[("libvirt_domain", "guest", attributes)]);
    for (mac, cause) in [("52:54:00:10:20:30", "lost-by-provider"), ("52:54:00:99:99:99", "empty-attribute")]
    {
        let log = format!(
            "2026-01-05T10:00:00.000Z [DEBUG] provider.terraform-provider-libvirt_v0.7.1: 2026/01/05 10:00:00 \
             [DEBUG] read: addresses for '{mac}': [10.0.0.7 fe80::1]\n"
        );
        let run = drift(&[("state", &state), ("log", &log)]);
        assert_eq!(found(&run), [format!("libvirt_domain.guest {cause} network_interface[0].addresses")]);
    }
}

#[test]
fn an_error_box_alone_names_the_instance_that_did_not_finish() {
    let output = r#"module.m.acme_server.web["a"]: Creating...
module.m.acme_server.web["b"]: Creating...
module.m.acme_server.web["a"]: Creation complete after 4s [id=1]

Error: Invalid index

  on m/main.tf line 9, in resource "acme_server" "web":
   9:     host = self.nic[0].ips[0]
    ├────────────────
    │ self.nic[0].ips is empty list of string

The given key does not identify an element in this collection value: the
collection has no elements.
"#;
    let run = drift(&[("apply.txt", output)]);
    assert_eq!(found(&run), [r#"module.m.acme_server.web["b"] empty-attribute nic[0].ips"#]);
}

#[test]
fn an_import_is_checked_before_any_plan() {
    let run = recorded("proxmox-import-lost-blocks", &["state.tfstate", "config", "response.json"]);
    let machine = "module.proxmox.proxmox_virtual_environment_vm.base";
    assert_eq!(
        found(&run),
        [format!("{machine} import-gap clone"), format!("{machine} lost-by-provider disk")]
    );
}

#[test]
fn only_what_cannot_be_empty_is_missing() {
    let config = r#"
variable "none" { default = null }
variable "on" { default = true }
variable "rules" { default = [] }
variable "unknown" {}
locals { switched = var.on ? "x" : null }
resource "acme_server" "later" { name = "not made yet" }
resource "acme_server" "web" {
  note        = var.none
  switched    = local.switched
  given       = var.unknown
  backups     = false
  tags        = {}
  password_wo = "write-only"
  ignored     = "x"
  boot_script = "echo ${var.unknown}"
  logging { enabled = false }
  timeouts { create = "5m" }
  dynamic "rule" {
    for_each = var.rules
    content { port = 22 }
  }
  volume { size = 5 }
  lifecycle { ignore_changes = [ignored] }
}
"#;
    let run = drift(&[("state", &server()), ("main.tf", config)]);
    assert_eq!(found(&run), ["acme_server.web missing-in-state boot_script volume"]);
}
