//! Two addresses that hold one object, and an object that moves between workspaces.

use serde_json::{Value, json};

use crate::growth::assert_linear;
use crate::plans::{change, check, plan};
use crate::support::{Run, folder_with, run_in};

const TABLE: &str = "aws_dynamodb_table.orders";
const DECLARED: &str = "resource \"aws_dynamodb_table\" \"orders\" {\n  name = \"orders\"\n}\n";

/// A state file. An entry is an address and either its attributes or a whole instance.
pub fn state(lineage: &str, objects: &[(&str, Value)]) -> String {
    let resource = |(address, given): &(&str, Value)| {
        let (kind, name) = address.split_once('.').unwrap();
        let instance =
            if given.get("attributes").is_some() { given.clone() } else { json!({"attributes": given}) };
        let provider = format!("provider[\"example.com/any/{}\"]", kind.split('_').next().unwrap());
        json!({"mode": "managed", "type": kind, "name": name, "provider": provider, "instances": [instance]})
    };
    let resources: Vec<Value> = objects.iter().map(resource).collect();
    json!({"version": 4, "serial": 1, "lineage": lineage, "resources": resources}).to_string()
}

/// Runs a command line, whose words hold no spaces, beside these files.
pub fn run(files: &[(&str, String)], line: &str) -> Run {
    run_in(folder_with(files).path(), &line.split(' ').collect::<Vec<_>>())
}

fn table(name: &str, region: &str, account: u8) -> Value {
    json!({"id": name, "name": name, "region": region, "arn": format!("arn:aws:dynamodb:{region}:{account}:table/{name}")})
}

fn orders() -> Value {
    table("orders", "eu", 1)
}

fn kept(address: &str, object: Value) -> Value {
    change(address, &["no-op"], object.clone(), object)
}

fn deleted(address: &str, object: Value) -> Value {
    let mut entry = change(address, &["delete"], object, Value::Null);
    entry["action_reason"] = json!("delete_because_no_resource_config");
    entry
}

fn created(region: &str) -> Value {
    change(TABLE, &["create"], Value::Null, json!({"name": "orders", "region": region}))
}

fn in_one_state(first: (&str, Value), second: (&str, Value)) -> Vec<String> {
    run(&[("s", state("l", &[first, second]))], "s --format json").causes()
}

fn two_plans(old: &[Value], new: &[Value]) -> Vec<(&'static str, String)> {
    vec![("old/plan.json", plan(old).to_string()), ("new/plan.json", plan(new).to_string())]
}

fn causes_of(old: &[Value], new: &[Value]) -> Vec<String> {
    run(&two_plans(old, new), "old/plan.json new/plan.json --format json").causes()
}

#[test]
fn one_object_is_told_from_its_lookalikes() {
    let declared = |account: &str, note: &str| json!({"attributes": {"id": "a", "note": note}, "identity": {"account_id": account, "name": "a"}});
    let filter = |group: &str| json!({"id": "errors", "group": group});
    let link = |version: &str, project: &str| json!({"id": "n", "self_link": format!("https://api.example.com/{version}/projects/{project}/networks/n")});
    let group = |name: &str| json!({"id": format!("/subscriptions/1/resourceGroups/{name}")});
    let version = |id: &str| json!({"id": id, "arn": "arn:aws:secretsmanager:eu:1:secret:a"});
    for (kind, first, same, other) in [
        ("aws_dynamodb_table", orders(), orders(), table("orders", "us", 1)),
        ("aws_dynamodb_table", orders(), orders(), table("orders", "eu", 2)),
        ("aws_secretsmanager_secret_version", version("1"), version("1"), version("2")),
        ("x_thing", declared("1", "new"), declared("1", "stale"), declared("2", "new")),
        ("x_filter", filter("api"), filter("api"), filter("worker")),
        ("x_network", link("v1", "a"), link("beta", "a"), link("v1", "b")),
        ("azurerm_resource_group", group("app"), group("APP"), group("db")),
    ] {
        let [a, b] = ["a", "b"].map(|name| format!("{kind}.{name}"));
        assert_eq!(in_one_state((&a, first.clone()), (&b, same)), [format!("{b} duplicate-owner")]);
        assert_eq!(in_one_state((&a, first), (&b, other)), [""; 0], "{kind}");
    }
}

#[test]
fn only_types_of_one_kind_with_a_real_object_are_compared() {
    let found = |first, second| in_one_state((first, orders()), (second, orders()));
    assert_eq!(found("aws_lb.a", "aws_alb.b"), ["aws_lb.a duplicate-owner"]);
    assert_eq!(found("aws_sns_topic.a", "aws_sns_topic_policy.a"), [""; 0]);
    assert_eq!(found("random_integer.a", "random_integer.b"), [""; 0]);
}

#[test]
fn a_bare_name_means_one_object_only_to_one_provider_configuration() {
    let role = || json!({"id": "app"});
    assert_eq!(in_one_state(("x_role.a", role()), ("x_role.b", role())).len(), 1);
    let aliased = json!({"attributes": role(), "provider": "provider[\"example.com/any/x\"].other"});
    assert_eq!(in_one_state(("x_role.a", role()), ("x_role.b", aliased)), [""; 0]);
    assert_eq!(causes_of(&[kept("x_role.a", role())], &[kept("x_role.b", role())]), [""; 0]);
    let made_up = || json!({"id": "0b1c2d3e-1111-2222-3333-444455556666"});
    assert_eq!(
        causes_of(&[kept("x_role.a", made_up())], &[kept("x_role.b", made_up())]),
        ["x_role.b duplicate-owner"]
    );
}

#[test]
fn a_destruction_is_an_error_that_only_its_own_waiver_approves() {
    let twice = plan(&[deleted(TABLE, orders()), kept("aws_dynamodb_table.store", orders())]);
    let waiver = |cause: &str| format!("[[waiver]]\naddress = \"{TABLE}\"\nreason = \"meant\"\n{cause}\n");
    check(&twice, "", &["--allow", TABLE]).ends(1, "aws_dynamodb_table.store holds the same real object");
    for settings in [
        waiver(""),
        waiver("cause = \"removed-from-config\""),
        "[[severity]]\ntype = \"aws_*\"\nlevel = \"note\"".into(),
    ] {
        check(&twice, &settings, &[]).ends(1, "cause = \"duplicate-owner\"").lacks("--allow");
    }
    check(&twice, &waiver("cause = \"duplicate-owner\""), &["--allow", TABLE]).ends(0, "Check passed");
}

#[test]
fn an_owner_that_lets_go_or_is_gone_is_none() {
    let store = || kept("aws_dynamodb_table.store", orders());
    assert_eq!(causes_of(&[kept(TABLE, orders())], &[store()]), ["aws_dynamodb_table.store duplicate-owner"]);
    assert_eq!(causes_of(&[change(TABLE, &["forget"], orders(), Value::Null)], &[store()]), [""; 0]);
    let other = ("aws_dynamodb_table.other", table("other", "eu", 1));
    let files = [
        ("plan", plan(&[store(), kept(other.0, other.1.clone())]).to_string()),
        ("stale", state("l", &[(TABLE, orders()), other])),
    ];
    run(&files, "plan stale").ends(0, "No problems found");
}

#[test]
fn an_import_beside_the_delete_is_a_move_unless_it_is_of_a_namesake() {
    let causes = |object: Value| {
        let mut import = kept("aws_dynamodb_table.store", object);
        import["change"]["importing"] = json!({"id": "orders"});
        run(&[("p", plan(&[deleted(TABLE, orders()), import]).to_string())], "p --format json").causes()
    };
    assert_eq!(causes(orders()), [format!("{TABLE} address-change")]);
    assert_eq!(causes(table("orders", "eu", 2)), [format!("{TABLE} removed-from-config")]);
}

#[test]
fn a_tree_finds_two_owners_and_masks_each_by_its_own_secrets() {
    let keyed = json!({"index_key": "hunter2-hunter2", "attributes": orders()});
    let first =
        state("a", &[(TABLE, keyed), ("x_user.u", json!({"id": "u", "password": "hunter2-hunter2"}))]);
    let files = [
        ("a/terraform.tfstate", first.clone()),
        ("b/terraform.tfstate", state("b", &[("aws_dynamodb_table.store", orders())])),
        ("copy-of-a/terraform.tfstate", first),
    ];
    run(&files, "drift --recursive .")
        .ends(0, r#"store holds the same object as aws_dynamodb_table.orders["(sensitive)"] in a"#)
        .says("(a/terraform.tfstate)")
        .lacks("hunter2");
    assert_eq!(run(&files, "drift -r a -r copy-of-a --format json").causes(), [""; 0]);
    run(&files, "a/terraform.tfstate b/terraform.tfstate").says("in another state");

    let plans = two_plans(&[deleted(TABLE, orders())], &[kept(TABLE, orders())]);
    run(&plans, &format!("check --recursive . --allow {TABLE}")).ends(1, "error[duplicate-owner]");
}

#[test]
fn a_delete_here_and_a_create_there_is_a_move_only_within_one_account_and_region() {
    let neighbour = |account| kept("aws_dynamodb_table.other", table("other", "eu", account));
    let old = [deleted(TABLE, orders())];
    assert_eq!(causes_of(&old, &[created("eu"), neighbour(1)]), [format!("{TABLE} address-change")]);
    for new in [[created("eu"), neighbour(2)], [created("us"), neighbour(1)]] {
        assert_eq!(causes_of(&old, &new), [format!("{TABLE} removed-from-config")]);
    }
    run(&two_plans(&old, &[created("eu")]), "old/plan.json new/plan.json")
        .says("no input shows that both workspaces use one account")
        .says(&format!("import {{ to = {TABLE} id = \"orders\" }}"));
}

fn two_roots(old: &[Value], new: &[Value]) -> tempfile::TempDir {
    let mut files = two_plans(old, new);
    let other = "resource \"aws_dynamodb_table\" \"other\" {}\n";
    files.extend([("old/main.tf", "terraform {}\n".into()), ("new/main.tf", [DECLARED, other].concat())]);
    folder_with(&files)
}

const FIX: [&str; 6] = ["fix", "--write", "new", "old", "new/plan.json", "old/plan.json"];

#[test]
fn fix_writes_both_halves_of_a_move_and_says_their_order() {
    let folder = two_roots(
        &[deleted(TABLE, orders())],
        &[created("eu"), kept("aws_dynamodb_table.other", table("other", "eu", 1))],
    );
    let read = |name: &str| std::fs::read_to_string(folder.path().join(name)).unwrap();
    run_in(folder.path(), &FIX)
        .ends(0, "first: plan and apply new (add an `import` block")
        .says("then: plan and apply old (add a `removed`");
    assert_eq!(read("new/imports.tf"), format!("import {{\n  to = {TABLE}\n  id = \"orders\"\n}}\n"));
    assert!(read("old/removed.tf").contains(&format!("from = {TABLE}")));
    run_in(folder.path(), &FIX).ends(0, "skipped");
    assert_eq!(read("new/imports.tf").matches("import {").count(), 1);
}

#[test]
fn fix_writes_neither_half_of_a_guess_or_with_one_folder() {
    let folder = two_roots(&[deleted(TABLE, orders())], &[created("eu")]);
    let written = || ["new/imports.tf", "old/removed.tf"].map(|name| folder.path().join(name).exists());
    run_in(folder.path(), &FIX).ends(0, "--unsafe makes the edits");
    run_in(folder.path(), &["fix", "--write", "--unsafe", "old", "new/plan.json", "old/plan.json"])
        .ends(0, "is not among the inputs");
    assert_eq!(written(), [false; 2]);
    run_in(folder.path(), &[&FIX[..], &["--unsafe"]].concat()).ends(0, "fixed");
    assert_eq!(written(), [true; 2]);
}

#[test]
fn fix_lets_one_of_two_workspaces_go_of_their_object() {
    let folder = two_roots(&[deleted(TABLE, orders())], &[kept(TABLE, orders())]);
    run_in(folder.path(), &FIX).ends(0, "--keep-removed adds a `removed` block to old");
    run_in(folder.path(), &[&FIX[..], &["--keep-removed"]].concat()).ends(0, "plan and apply old");
    assert!(folder.path().join("old/removed.tf").exists());
}

#[test]
fn a_reply_about_a_namesake_in_another_region_is_not_compared() {
    let stored = json!({"id": "orders-2024-01", "arn": "arn:x:db:eu:1:table/orders-2024-01", "class": "a", "mode": "b", "size": 1});
    let drift = |region: &str| {
        let arn = format!("arn:x:db:{region}:1:table/orders-2024-01");
        let reply = json!({"Id": "orders-2024-01", "Arn": arn, "Class": "a", "Mode": "b", "Size": 2});
        run(&[("s", state("l", &[("x_table.a", stored.clone())])), ("r", reply.to_string())], "drift s r")
    };
    drift("eu").lacks("could not be tied");
    drift("us").says("could not be tied");
}

#[test]
fn thousands_of_namesakes_take_linear_time() {
    assert_linear(400, &["s"], "1 problem found", |size| {
        let names: Vec<String> = (0..size).map(|n| format!("x_filter.f{n}")).collect();
        let each = names
            .iter()
            .enumerate()
            .map(|(n, name)| (name.as_str(), json!({"id": "errors", "group": format!("g{}", n.max(1))})));
        vec![("s", state("l", &each.collect::<Vec<_>>()))]
    });
}

#[test]
fn a_fault_of_the_whole_run_stays_known_when_its_words_change() {
    let mut failed = plan(&[]);
    failed["errored"] = json!(true);
    let mut earlier = run(&[("p", failed.to_string())], "drift p --format json").json();
    earlier["findings"][0]["summary"] = json!("as an earlier release put it");
    let now =
        run(&[("p", failed.to_string()), ("b", earlier.to_string())], "drift p --baseline b --format json")
            .json();
    assert_eq!(
        (&now["findings"][0]["address"], &now["findings"][0]["novelty"]),
        (&Value::Null, &json!("unchanged"))
    );
    assert_eq!(now["baseline"]["unchecked"], json!([]));
}
