//! `drift --unmanaged`.

use serde_json::{Value, json};

use crate::growth::assert_linear;
use crate::owners::{run, state};
use crate::support::{FORMATS, Run};

const LINE: &str = "drift --unmanaged state list";

fn files(objects: &[(&str, Value)], listing: impl ToString) -> Vec<(&'static str, String)> {
    vec![("state", state("l", objects)), ("list", listing.to_string())]
}

/// Each finding as `TYPE ID`.
fn objects(run: &Run) -> Vec<String> {
    let text = |finding: &Value, field: &str| finding["object"][field].as_str().unwrap().to_owned();
    run.json()["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| text(it, "type") + " " + &text(it, "id"))
        .collect()
}

fn found(held: &[(&str, Value)], listing: impl ToString) -> Vec<String> {
    objects(&run(&files(held, listing), &format!("{LINE} --format json")))
}

fn groups(ids: &[&str]) -> Value {
    let group = |id: &&str| json!({"GroupId": id, "GroupName": "ssh", "Tags": [{"Key": "Team", "Value": format!("of-{id}")}]});
    json!({"SecurityGroups": ids.iter().map(group).collect::<Vec<_>>()})
}

fn web() -> [(&'static str, Value); 1] {
    [("aws_security_group.ssh", json!({"id": "sg-1"}))]
}

#[test]
fn each_object_gets_an_import_block_to_a_free_address() {
    run(&files(&web(), groups(&["sg-1", "sg-2", "sg-3"])), LINE)
        .ends(0, "import { to = aws_security_group.ssh_2 id = \"sg-2\" }")
        .says("import { to = aws_security_group.ssh_3 id = \"sg-3\" }")
        .says("aws_security_group: 1 of 3 managed (33%)")
        .says("2 unmanaged objects in 1 listed type.");
}

#[test]
fn what_is_built_in_attached_or_terminated_is_left_out() {
    let instance = |id: &str, state: &str| {
        let disks = json!([{"Ebs": {"VolumeId": format!("root-of-{id}"), "DeleteOnTermination": true}}]);
        json!({"InstanceId": id, "State": {"Name": state}, "BlockDeviceMappings": disks})
    };
    let held = [("aws_instance.a", json!({"id": "i-0", "root_block_device": [{"volume_id": "vol-0"}]}))];
    let mut files = files(
        &held,
        json!({"Reservations": [{"Instances": [instance("i-1", "stopped"), instance("i-2", "terminated")]}]}),
    );
    let volumes = ["vol-0", "root-of-i-1", "vol-2"].map(|id| json!({"VolumeId": id, "Size": 8}));
    files.push(("volumes", json!({"Volumes": volumes}).to_string()));
    files.push(("vpcs", json!({"Vpcs": [{"VpcId": "vpc-0", "IsDefault": true}]}).to_string()));
    let gateways = ["vpc-0", "vpc-1"]
        .map(|vpc| json!({"InternetGatewayId": format!("of-{vpc}"), "Attachments": [{"VpcId": vpc}]}));
    files.push(("gateways", json!({"InternetGateways": gateways}).to_string()));
    assert_eq!(
        objects(&run(&files, "drift --unmanaged state gateways volumes list vpcs --format json")),
        ["aws_ebs_volume vol-2", "aws_instance i-1", "aws_internet_gateway of-vpc-1"]
    );
}

#[test]
fn a_namesake_or_a_sub_resource_holds_nothing_and_two_listings_are_one() {
    let arn = |region: &str, name: &str| format!("arn:aws:logs:{region}:1:log-group:{name}");
    let topic = "arn:aws:sns:eu:1:oncall";
    let held = [
        ("aws_cloudwatch_log_group.a", json!({"id": "/a", "arn": arn("eu", "/a")})),
        ("aws_cloudwatch_log_group.b", json!({"id": "/b", "arn": arn("us", "/b")})),
        ("aws_sns_topic_policy.a", json!({"id": topic, "arn": topic})),
    ];
    let tagged = [arn("eu", "/a"), arn("eu", "/b"), topic.into(), "arn:aws:glue:eu:1:job/a".into()];
    let mut files = files(
        &held,
        json!({"ResourceTagMappingList": tagged.map(|arn| json!({"ResourceARN": arn})), "PaginationToken": ""}),
    );
    let described = ["/a", "/b"].map(|name| json!({"logGroupName": name, "arn": arn("eu", name) + ":*"}));
    files.push(("logs", json!({"logGroups": described}).to_string()));
    let all = objects(&run(&files, &format!("{LINE} logs --format json")));
    assert_eq!(all, ["aws_cloudwatch_log_group /b".to_owned(), format!("aws_sns_topic {topic}")]);
    run(&files, LINE)
        .says("glue: 1 object")
        .says("1 object of other types could not be checked")
        .lacks("only one page");
}

#[test]
fn azure_is_matched_in_any_letter_case() {
    let id = |rest: &str| format!("/subscriptions/1/resourceGroups/app/providers/Microsoft.{rest}");
    let vm = id("Compute/virtualMachines/vm");
    let item = |kind: &str, name: &str, owner: Option<&str>| json!({"id": id(&format!("{kind}/{name}")), "type": format!("Microsoft.{kind}"), "name": name, "location": "x", "managedBy": owner});
    let held = [(
        "azurerm_windows_virtual_machine.a",
        json!({"id": vm.replace("app", "APP"), "os_disk": [{"name": "os"}]}),
    )];
    let listing = json!([
        item("Compute/virtualMachines", "vm", None),
        item("Compute/disks", "os", Some(&vm)),
        item("Compute/disks", "data", Some(&vm)),
        item("Web/serverfarms", "farm", None),
    ]);
    let expected = [
        format!("azurerm_managed_disk {}", id("Compute/disks/data")),
        format!("azurerm_service_plan {}", id("Web/serverFarms/farm")),
    ];
    assert_eq!(found(&held, listing), expected);
}

#[test]
fn google_is_read_as_json_and_as_gcloud_prints_it() {
    let assets = [
        ("Instance", "zones/z/instances/a"),
        ("Disk", "zones/z/disks/a"),
        ("Disk", "zones/z/disks/b"),
        ("Network", "global/networks/default"),
    ]
    .map(|(kind, path)| {
        (format!("compute.googleapis.com/{kind}"), format!("//compute.googleapis.com/projects/p/{path}"))
    });
    let as_json =
        Value::from_iter(assets.iter().map(|(kind, name)| json!({"assetType": kind, "name": name})));
    let as_yaml: String =
        assets.iter().map(|(kind, name)| format!("---\nassetType: {kind}\nname: {name}\n")).collect();
    let held = [("google_compute_instance.a", json!({"id": "projects/p/zones/z/instances/a"}))];
    for listing in [as_json.to_string(), as_yaml] {
        assert_eq!(found(&held, listing), ["google_compute_disk projects/p/zones/z/disks/b"]);
    }
}

#[test]
fn proxmox_is_imported_by_the_provider_in_use_and_a_guest_may_have_migrated() {
    let guest = |id: &str, template: u8| json!({"id": id, "type": id.split('/').next(), "node": "n2", "template": template});
    let listing =
        json!([guest("node/n2", 0), guest("qemu/100", 0), guest("lxc/101", 0), guest("qemu/9000", 1)]);
    let bpg = [("proxmox_virtual_environment_vm.a", json!({"id": "100", "node_name": "n1"}))];
    assert_eq!(found(&bpg, &listing), ["proxmox_virtual_environment_container n2/101"]);
    assert_eq!(
        found(&[("proxmox_vm_qemu.a", json!({"id": "n1/qemu/100", "vmid": 100}))], &listing),
        ["proxmox_lxc n2/lxc/101"]
    );
}

#[test]
fn openstack_is_told_by_its_columns() {
    let held = [("openstack_compute_instance_v2.a", json!({"id": "1"}))];
    let servers = ["1", "2"].map(|id| json!({"ID": id, "Name": "a", "Status": "ACTIVE", "Networks": {}}));
    assert_eq!(found(&held, json!(servers)), ["openstack_compute_instance_v2 2"]);
    let table = "+--+\n| ID | Name | Description | Project | Tags |\n+--+\n| 3 | default | | p | [] |\n| 4 | ssh | | p | [] |\n+--+\n";
    assert_eq!(found(&held, table), ["openstack_networking_secgroup_v2 4"]);
    let router = json!([{"ID": "5", "Name": "r", "Status": "ACTIVE", "State": true, "Project": "p"}]);
    assert_eq!(found(&held, router), ["openstack_networking_router_v2 5"]);
    let network = json!([{"ID": "6", "Name": "n", "Status": "ACTIVE", "State": true, "Project": "p", "Subnets": [], "Shared": false}]);
    assert_eq!(found(&held, network), ["openstack_networking_network_v2 6"]);
}

#[test]
fn virsh_gives_an_import_block_only_with_the_uuid() {
    let uuid = |n: u8| format!("0b1c2d3e-1111-2222-3333-44445555666{n}");
    let held = [("libvirt_domain.a", json!({"id": uuid(1), "name": "web"}))];
    let table =
        " Id   Name   State\n-----------------------\n 1    web    running\n -    old    shut off\n\n";
    run(&files(&held, table), LINE)
        .ends(0, "`virsh domuuid old` prints")
        .says("1 of 2 managed")
        .lacks("import {");
    let pairs = format!("{} web\n{} old\n\n", uuid(1), uuid(2));
    run(&files(&held, pairs), LINE)
        .says(&format!("to = libvirt_domain.old id = \"{}\"", uuid(2)))
        .says("1 of 2 managed");
}

#[test]
fn the_exit_code_passes_only_what_was_seen_in_full() {
    let gate = |listing: Value| run(&files(&web(), listing), &format!("{LINE} --exit-code"));
    gate(groups(&["sg-1"])).ends(0, "No unmanaged object in 1 listed type.");
    gate(groups(&[])).ends(0, "aws_security_group: none to manage");
    gate(groups(&["sg-2"])).ends(1, "check that the listings and the states are of one account");
    let mut page = groups(&["sg-1"]);
    page["NextToken"] = json!("abc");
    gate(page).ends(2, "list is only one page");
    gate(json!({"Error": {"Code": "AccessDenied"}})).ends(2, "list: it is no listing that a pack knows");
    let files = files(&web(), groups(&["sg-1"]));
    run(&files, "drift --unmanaged state").ends(2, "needs a listing");
    run(&files, "drift --unmanaged list").ends(2, "needs a state");
}

#[test]
fn a_tree_gives_its_states_and_names_a_root_that_has_none() {
    let mut files = vec![
        ("list", groups(&["sg-1", "sg-2", "sg-3"]).to_string()),
        ("live/a/terraform.tfstate", state("a", &web())),
        ("live/b/terraform.tfstate", state("b", &[("aws_security_group.b", json!({"id": "sg-2"}))])),
    ];
    assert_eq!(
        objects(&run(&files, "drift --unmanaged list -r live --format json")),
        ["aws_security_group sg-3"]
    );
    files.push(("live/c/main.tf", "terraform {}\n".into()));
    run(&files, "drift --unmanaged list -r live").says("live/c has no state").says("(possible, not proven)");
}

#[test]
fn only_the_newest_state_of_a_lineage_holds_anything() {
    let mut files = files(&web(), groups(&["sg-1"]));
    files.push(("newer", state("l", &[]).replace("\"serial\":1", "\"serial\":2")));
    assert_eq!(
        objects(&run(&files, "drift --unmanaged newer state list --format json")),
        ["aws_security_group sg-1"]
    );
}

#[test]
fn settings_ignore_by_id_or_tag() {
    let with = |rule: &str| {
        let mut files = files(&web(), groups(&["sg-1", "sg-2", "sg-3"]));
        files.push(("tfsleuth.toml", format!("[[ignore_unmanaged]]\ntype = \"aws_*\"\n{rule}\n")));
        run(&files, &format!("{LINE} --exit-code"))
    };
    with("id = \"*-2\"").ends(1, "1 ignored by the settings").says("sg-3 is not managed");
    with("tags = { Team = \"of-sg-3\" }").ends(1, "1 ignored by the settings").says("sg-2 is not managed");
    with("name = \"ssh\"").ends(0, "2 ignored by the settings");
}

#[test]
fn a_baseline_resolves_only_what_a_listing_could_have_shown() {
    let earlier = run(&files(&web(), groups(&["sg-2", "sg-3"])), &format!("{LINE} --format json")).stdout;
    let since = |listing: Value, line: &str| {
        let mut files = files(&web(), listing);
        files.extend([("earlier", earlier.clone()), ("later", state("l", &web()))]);
        run(&files, &format!("{line} --baseline earlier --exit-code"))
    };
    since(groups(&["sg-2"]), LINE).ends(0, "0 new, 1 unchanged, 1 resolved.");
    since(groups(&["sg-2", "sg-4"]), LINE).ends(1, "1 new, 1 unchanged, 1 resolved.");
    since(json!({"Vpcs": []}), LINE).says("Not checked again since").says("0 resolved");
    since(json!({}), "drift state later").says("Not checked again since").says("0 resolved");
}

#[test]
fn every_format_names_the_object_and_no_secret() {
    let held = [("x_user.a", json!({"id": "a", "password": "hunter2-hunter2"}))];
    let mut listing = groups(&["sg-2", "hunter2-hunter2"]);
    listing["SecurityGroups"][0]["GroupName"] = json!("<b>hunter2-hunter2");
    let files = files(&held, listing);
    for format in FORMATS {
        run(&files, &format!("{LINE} --format {format}")).ends(0, "sg-2").lacks("hunter2").lacks("the run<");
    }
    let report = run(&files, &format!("{LINE} --format json"));
    assert_eq!(report.json()["findings"][1]["fixes"][0]["block"], Value::Null);
    run(&[("report", report.stdout)], "drift report --exit-code").ends(1, "to = aws_security_group.sg_2");
}

#[test]
fn a_pack_of_ones_own_adds_a_listing() {
    let pack = |id: &str| {
        format!(
            "format_version = 1\nsources = [\"acme/x\"]\ntype_prefixes = [\"x_\"]\n[[listings]]\ncommand = \"x ls\"\n\
             items = \"widgets\"\nsource = \"a run\"\ntypes = [{{ type = \"x_widget\", id = \"{id}\" }}]\n"
        )
    };
    let with = |id: &str| {
        let mut files = files(
            &[("x_widget.a", json!({"id": "eu/1"}))],
            json!({"widgets": [{"at": "eu", "n": 1}, {"at": "eu", "n": 2}]}),
        );
        files.push(("pack.toml", pack(id)));
        run(&files, &format!("{LINE} --pack pack.toml"))
    };
    with("{at}/{n}").ends(0, "x_widget eu/2 is not managed").says("1 of 2 managed");
    with("{at/{n}").ends(2, "pack.toml:8: `{at/{n}` is not a template");
}

#[test]
fn a_long_listing_of_namesakes_takes_linear_time() {
    assert_linear(1000, &["drift", "--unmanaged", "state", "list", "--format", "json"], "sg-999", |size| {
        let ids: Vec<String> = (0..size).map(|n| format!("sg-{n}")).collect();
        files(&web(), groups(&ids.iter().map(String::as_str).collect::<Vec<_>>()))
    });
}
