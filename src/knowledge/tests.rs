//! Choosing packs, ranking them, and refusing bad ones.

use super::*;

const HEAD: &str = "format_version = 1\nsources = [\"Acme/widget\"]\ntype_prefixes = [\"widget_\"]\n";
const BPG_VM: &str = "proxmox_virtual_environment_vm";

fn path(text: &str) -> AttrPath {
    AttrPath::parse_prefix(text).unwrap().0
}

fn first_sources(packs: Vec<&Pack>) -> Vec<&str> {
    packs.iter().map(|pack| pack.sources[0].as_str()).collect()
}

fn refusal(text: &str) -> String {
    Knowledge::embedded().add_pack("my.toml", text).unwrap_err().to_string()
}

#[test]
fn a_mirror_a_fork_and_a_bare_name_find_the_pack() {
    let knowledge = Knowledge::embedded();
    let spellings =
        ["bpg/proxmox", "registry.opentofu.org/BPG/proxmox", "hashicorp/proxmox", "proxmox.east", "pve"];
    for provider in spellings.map(Some).into_iter().chain([None]) {
        let known = knowledge.of_type(BPG_VM, provider);
        assert_eq!(known.worth, Some(Worth::HoldsData), "{provider:?}");
        assert!(known.fact(FactKind::Unreadable, &path("clone[0].vm_id"), None).is_some(), "{provider:?}");
    }
    assert_eq!(knowledge.of_type(BPG_VM, Some("acme/other")).worth, None);
}

#[test]
fn providers_of_one_name_are_told_apart() {
    let knowledge = Knowledge::embedded();
    for provider in [None, Some("proxmox"), Some("hashicorp/proxmox")] {
        let bpg = first_sources(knowledge.packs_for_type(BPG_VM, provider));
        assert!(bpg.contains(&"bpg/proxmox") && !bpg.contains(&"telmate/proxmox"));
        let telmate = first_sources(knowledge.packs_for_type("proxmox_vm_qemu", provider));
        assert!(telmate.contains(&"telmate/proxmox") && !telmate.contains(&"bpg/proxmox"));
    }
    assert!(!first_sources(knowledge.packs_for_provider("Telmate/proxmox")).contains(&"bpg/proxmox"));
    let both = first_sources(knowledge.packs_for_provider("proxmox"));
    assert!(both.contains(&"bpg/proxmox") && both.contains(&"telmate/proxmox"));
    assert!(knowledge.packs_for_provider("mox").is_empty());
}

#[test]
fn a_fact_ends_with_the_version_that_fixed_it() {
    let knowledge = Knowledge::embedded();
    let known = knowledge.of_type(BPG_VM, None);
    let dropped = |version| known.fact(FactKind::Dropped, &path("disk[0].size"), Version::parse(version));
    assert!(dropped("0.43.1").is_some());
    assert!(dropped("0.43.2").is_none());
    assert_eq!(dropped("unknown").unwrap().holds_for(None), None);
}

#[test]
fn a_users_pack_outranks_the_embedded_one() {
    let mut knowledge = Knowledge::embedded();
    assert_eq!(knowledge.of_type(BPG_VM, None).worth, Some(Worth::HoldsData));
    let pack = r#"
        format_version = 1
        sources = ["bpg/proxmox"]
        type_prefixes = ["proxmox_"]
        [resources."proxmox_*"]
        worth = "disposable"
        source = "our runbook"
        facts = [{ kind = "unreadable", paths = ["clone"], fixed_in = "2.0", source = "our fork" }]
    "#;
    knowledge.add_pack("my.toml", pack).unwrap();
    let known = knowledge.of_type(BPG_VM, None);
    assert_eq!(known.worth, Some(Worth::Disposable));
    assert_eq!(known.fact(FactKind::Unreadable, &path("clone"), None).unwrap().source, "our fork");
    assert!(known.fact(FactKind::Unreadable, &path("clone"), Version::parse("2.0")).is_none());
    assert!(known.fact(FactKind::Dropped, &path("disk"), None).is_some());
}

#[test]
fn an_exact_name_outranks_a_wildcard() {
    let mut knowledge = Knowledge::embedded();
    let entries = r#"[resources]
        "widget_*" = { worth = "disposable", source = "x" }
        widget_store = { worth = "holds-data", source = "x" }
    "#;
    knowledge.add_pack("my.toml", &format!("\u{feff}{HEAD}{entries}")).unwrap();
    assert_eq!(knowledge.of_type("widget_store", Some("acme/widget")).worth, Some(Worth::HoldsData));
    assert_eq!(knowledge.of_type("widget_job", Some("acme/widget")).worth, Some(Worth::Disposable));
}

#[test]
fn hints_follow_the_provider_and_its_editions() {
    let knowledge = Knowledge::embedded();
    let hinted = |provider| {
        let known = knowledge.of_type("google_sql_user", Some(provider));
        known.import_hint(&path("password")).is_some_and(|hint| hint.sensitive)
    };
    assert!(hinted("hashicorp/google") && hinted("hashicorp/google-beta") && hinted("google"));
    assert!(!hinted("acme/googleworkspace"));
}

#[test]
fn generated_values_and_keys_are_never_disposable() {
    let knowledge = Knowledge::embedded();
    for type_name in ["random_id", "random_pet", "random_password", "tls_private_key", "time_static"] {
        assert_ne!(knowledge.of_type(type_name, None).worth, Some(Worth::Disposable), "{type_name}");
    }
    assert_eq!(knowledge.of_type("terraform_data", Some("builtin/terraform")).worth, Some(Worth::Disposable));
}

#[test]
fn a_bad_head_is_refused_with_the_reason() {
    assert_eq!(refusal(""), "my.toml:1: missing field `format_version`");
    assert_eq!(
        refusal("format_version = 2\nnew_key = 1"),
        "my.toml: format_version is 2, and this tfsleuth reads only 1"
    );
    assert!(refusal(&format!("{HEAD}colour = 1")).starts_with("my.toml:4: unknown field `colour`"));
    assert!(refusal(&format!("{HEAD}[resources")).starts_with("my.toml:4: "));
    assert!(refusal(&HEAD.replace("Acme/", "host.example/acme/")).contains("without a host"));
    assert!(refusal(&HEAD.replace("widget_", "")).contains("`type_prefixes` must say"));
    assert!(refusal(&format!("{HEAD}[resources.gadget_a]")).contains("none of `type_prefixes`"));
    assert!(refusal(&format!("{HEAD}[resources.widget_a]\nworth = 'disposable'")).contains("a `source`"));
}

#[test]
fn a_bad_fact_is_refused_with_its_place() {
    let fact = "[[resources.widget_a.facts]]\nkind = 'dropped'\npaths = ['a.b']\nsource = 'x'\n";
    let (change, inline) =
        (fact.replace("dropped", "risky-change"), fact.replace("dropped", "inline-members"));
    for (second, expected) in [
        (format!("{fact}since = 'soon'"), "`since` is \"soon\", not a version"),
        (format!("{fact}since = '2.0'\nfixed_in = '1.0'"), "`since` (2.0.0) is not before"),
        (format!("{fact}set = {{ path = 'a', value = 'yes' }}"), "`set.value` is \"yes\", which is not JSON"),
        (fact.replace("'x'", "' '"), "`source` is empty"),
        (fact.replace("'a.b'", ""), "`paths` is empty"),
        (fact.replace("a.b", "a[0].b"), "the path \"a[0].b\" is not names"),
        (fact.replace("a.b", "a.0.b"), "the path \"a.0.b\" is not names"),
        (fact.replace("dropped", "added-default"), "an added-default needs `since`"),
        (fact.replace("a.b", "a.*"), "the path \"a.*\" is not names"),
        (format!("{fact}when = 'lowered'"), "`when` does not apply"),
        (format!("{fact}unless = {{ a = 'b' }}"), "`unless` does not apply"),
        (format!("{change}only_if = {{ 'a[0]' = 'b' }}"), "the path \"a[0]\" is not names"),
        (format!("{change}forever = ['0']"), "`forever` needs `when = \"lowered\"`"),
        (format!("{change}when = 'major-version'\nparts = 0"), "`parts` must be 1 or more"),
        (inline.clone(), "an inline-members needs `declared_by`"),
        (format!("{inline}declared_by = {{ type = 'a', parent = 'b' }}"), "`declared_by` needs either"),
    ] {
        let message = refusal(&format!("{HEAD}{fact}{second}"));
        assert!(
            message.starts_with(&format!("my.toml: resources.\"widget_a\": fact 2: {expected}")),
            "{message}"
        );
    }
}

#[test]
fn it_can_be_shared_between_threads() {
    let knowledge = Knowledge::embedded();
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| assert_eq!(knowledge.of_type(BPG_VM, None).worth, Some(Worth::HoldsData)));
        }
    });
}

#[test]
fn the_manuals_example_loads() {
    let example = include_str!("../../docs/packs.md").split("```").nth(1).unwrap();
    let mut knowledge = Knowledge::embedded();
    knowledge.add_pack("widget.toml", example.strip_prefix("toml").unwrap()).unwrap();
    let known = knowledge.of_type("widget_store", None);
    assert!(known.fact(FactKind::Unreadable, &path("seed[0].snapshot_id"), None).is_some());
    assert!(known.fact(FactKind::Unreadable, &path("seed[0].size"), None).is_none());
}
