//! `--format html`, as text. What needs a browser is in tests/browser.

use serde_json::{Value, json};

use crate::plans::{change, plan, replaced};
use crate::support::{folder_with, run_in, testdata};

fn page_of(case: &str, command: &str) -> String {
    run_in(&testdata(case), &[command, "plan.json", "config", "--format", "html"]).stdout
}

/// The page for a plan that replaces one disk.
fn page_with(before: Value, after: Value, sensitive: Value) -> String {
    let mut disk = change("example_disk.a", &["delete", "create"], before, after);
    disk["change"]["replace_paths"] = json!([["zone"]]);
    disk["change"]["before_sensitive"] = sensitive.clone();
    disk["change"]["after_sensitive"] = sensitive;
    let plan = plan(&[disk]);
    let folder = folder_with(&[("plan.json", plan.to_string())]);
    let run = run_in(folder.path(), &["explain", "plan.json", "--format", "html"]);
    assert_eq!(run.code, 0, "{}", run.stderr);
    run.stdout
}

#[test]
fn the_page_names_every_finding_and_links_to_nothing_outside() {
    for command in ["explain", "check", "drift"] {
        let case = "aws-estate-five-problems";
        let page = page_of(case, command);
        let text: String = page.split('<').filter_map(|part| Some(part.split_once('>')?.1)).collect();
        let report = run_in(&testdata(case), &[command, "plan.json", "config", "--format", "json"]).json();
        let findings = report["findings"].as_array().expect("a list of findings");
        assert!(!findings.is_empty());
        for address in findings.iter().filter_map(|finding| finding["address"].as_str()) {
            assert!(text.contains(&address.replace('"', "&#34;")), "{command} leaves out {address}");
        }
        assert!(page.contains("content=\"default-src 'none';"));
        assert!(
            page.split(" href=\"").skip(1).all(|link| link.starts_with('#') || link.starts_with("data:,"))
        );
        assert!(!page.contains(" src="));
    }
}

#[test]
fn a_chain_has_a_line_for_each_step() {
    let page = page_of("aws-upstream-vpc-chain", "explain");
    assert_eq!(page.matches("<span class=\"edge\">").count(), 9);
    assert_eq!(page.matches("<ul").count(), page.matches("</ul>").count());
}

#[test]
fn the_part_that_differs_is_marked() {
    let page = page_with(json!({"zone": "eu-west-1a"}), json!({"zone": "eu-west-1b"}), json!({}));
    assert!(page.contains("eu-west-<mark>1a</mark>") && page.contains("eu-west-<mark>1b</mark>"));
}

#[test]
fn a_secret_is_masked() {
    let page = page_with(json!({"zone": "hunter2"}), json!({"zone": "hunter3"}), json!({"zone": true}));
    assert!(page.contains("zone") && !page.contains("hunter"));
}

#[test]
fn markup_and_commands_for_a_ci_runner_stay_text() {
    let planted = "<img id=x> ##[error] ##vso[task]";
    let page = page_with(json!({"zone": "a"}), json!({"zone": planted}), json!({}));
    assert!(page.contains("&#60;img id=x&#62; ##&#91;error] ##vso&#91;task]"));
    assert!(!page.contains("<img") && !page.contains("##["));
}

/// What a reader sees of the part of `page` between two pieces of markup.
fn text_between(page: &str, start: &str, end: &str) -> String {
    let part = page.split_once(start).unwrap().1.split_once(end).unwrap().0;
    let text: String = part.split('<').filter_map(|piece| Some(piece.split_once('>')?.1)).collect();
    text.replace("&#34;", "\"").split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn a_block_is_compared_one_attribute_at_a_time() {
    let disk = |size| json!({"zone": [{"kind": "ssd", "size": size}]});
    let page = page_with(disk(10), disk(20), json!({}));
    assert!(page.contains("<mark>10</mark>") && page.contains("<mark>20</mark>"));

    let arguments = ["plan.json", "config", "debug.log", "--format", "html"];
    let page = run_in(&testdata("proxmox-import-lost-blocks"), &arguments).stdout;
    assert!(page.contains("<th scope=\"row\">size</th> <td>50</td> <td>50</td>"));
    assert!(page.contains("<td><mark>&#34;104/vm-104-disk-0.qcow2&#34;</mark></td>"));
}

#[test]
fn the_way_leads_from_the_source_to_the_argument() {
    let page = page_of("aws-upstream-vpc-chain", "explain");
    assert_eq!(
        text_between(&page, "<ol class=\"way\"", "</ol>"),
        "var.pci_scope config/terraform.tfvars:1 var.tenancy config/main.tf:7 \
         instance_tenancy config/modules/network/main.tf:3"
    );
    assert!(
        text_between(&page, "<div class=\"views\"", "<dl>").ends_with("instance_tenancy forces replacement")
    );
}

#[test]
fn each_destroyed_object_is_listed_once_and_those_with_data_first() {
    let list =
        text_between(&page_of("aws-estate-five-problems", "explain"), "<details id=\"destroyed\"", "</ul>");
    assert_eq!(list.matches(" replaced").count(), 6, "{list}");
    assert!(list.contains("aws_lambda_permission.page") && !list.contains("aws_sns_topic"), "{list}");
    assert!(list.rfind("holds data").unwrap() < list.find("aws_key_pair").unwrap(), "{list}");
}

const SIZED_DISK: &str = "resource \"acme_disk\" \"a\" {\n  size = 2\n}\n";

#[test]
fn the_guilty_edit_comes_first_with_its_difference_marked() {
    let (plan, earlier) = (plan(&[replaced("acme_disk.a")]).to_string(), SIZED_DISK.replace('2', "1"));
    let files = [("plan.json", &*plan), ("now/main.tf", SIZED_DISK), ("was/main.tf", &earlier)];
    let folder = folder_with(&files);
    let page = |base| run_in(folder.path(), &["plan.json", "now", "--base", base, "--format", "html"]).stdout;
    let guilty = page("was");
    assert!(guilty.contains("data-change=\"this-change\"") && guilty.contains("+  size = <mark>2</mark>"));
    let first_row = text_between(&guilty, "<dl class=\"rows\"", "<dt>Why");
    assert!(first_row.ends_with("now/main.tf:2 - size = 1 + size = 2"), "{first_row}");
    assert!(page("now").contains("not from this change"));
}

#[test]
fn compare_gives_each_object_its_own_problem_and_says_what_it_could_not_compare() {
    let config = "resource \"acme_disk\" \"a\" {\n  count = 2\n  size  = 2\n  zone  = var.zone\n}\nvariable \"zone\" {}\n";
    let disk = |index| json!({"index_key": index, "attributes": {"id": format!("d{index}"), "size": 1, "zone": "x"}});
    let state = json!({"version": 4, "terraform_version": "1.15.5", "serial": 1, "lineage": "l", "resources": [
        {"mode": "managed", "type": "acme_disk", "name": "a", "instances": [disk(0), disk(1)]},
    ]});
    let folder = folder_with(&[("main.tf", config), ("state.json", &state.to_string())]);
    let page = run_in(folder.path(), &["compare", "state.json", ".", "--all", "--format", "html"]).stdout;
    assert_eq!(page.matches("data-effect=\"unknown\"").count(), 2);
    assert!(text_between(&page, "<summary>Not compared", "</ul>").contains("acme_disk.a[1] zone"));
}
