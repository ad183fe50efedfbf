//! Seeded property tests. `PROPTEST_CASES` sets how many cases each tries.

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;
use crate::fuzzing;
use crate::model::address::ModuleStep;
use crate::model::{Address, AttrPath, Key, Mode, Step, Value};

const SAMPLES: [&str; 13] = [
    "forms/apply-stream.jsonl",
    "forms/plan-0.11.14.txt",
    "forms/plan-1.15.5.json",
    "forms/plan-colour.txt",
    "forms/plan-github-wrapper.json",
    "forms/plan.bin",
    "forms/state-show.txt",
    "forms/state-v3-0.11.14.tfstate",
    "forms/state-v4.tfstate",
    "forms/terragrunt-all-plan-no-color.txt",
    "forms/terragrunt-all-show.json",
    "hard-to-read/apply.txt",
    "hard-to-read/plan.txt",
];

/// Pieces that mean something to some reader.
const SPLICES: [&str; 16] = [
    "\n",
    "\r",
    "é",
    "\u{a0}",
    "\"",
    "\\",
    "{",
    "}",
    "[",
    " -> ",
    "<<-EOT\n",
    "jsonencode(",
    "\n│ Error: x\n",
    "\x1b[",
    "***",
    "\n2026-01-01T00:00:00.000Z [DEBUG] provider.terraform-provider-x_v1.0.0: ",
];

/// The phrase, the symbol and the JSON actions of each kind of change.
const ACTIONS: [(&str, &str, &[&str]); 6] = [
    ("will be created", "  +", &["create"]),
    ("will be updated in-place", "  ~", &["update"]),
    ("will be destroyed", "  -", &["delete"]),
    ("must be replaced", "-/+", &["delete", "create"]),
    ("is tainted, so must be replaced", "+/-", &["create", "delete"]),
    ("will no longer be managed by Terraform, but will not be destroyed", " .", &["forget"]),
];

const NAME: &str = "[a-z_é][a-z0-9_-]{0,6}";
const AWKWARD_TEXT: &str = r#"(\PC|["\\\n\t.\[\]$%{}#]|will be destroyed| -> ){0,8}"#;

fn key() -> impl Strategy<Value = Option<Key>> {
    proptest::option::of(prop_oneof![any::<u64>().prop_map(Key::Index), AWKWARD_TEXT.prop_map(Key::Name)])
}

fn address(modes: &'static [Mode]) -> impl Strategy<Value = Address> {
    let module = vec((NAME, key()).prop_map(|(name, key)| ModuleStep { name: name.into(), key }), 0..3);
    (module, select(modes), "[a-z]{1,4}_[a-z]{1,4}", NAME, key())
        .prop_map(|(module, mode, type_name, name, key)| Address::new(module, mode, &type_name, &name, key))
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        NAME.prop_map(|name| Step::Attr(name.into())),
        AWKWARD_TEXT.prop_map(|name| Step::Key(name.into())),
        any::<usize>().prop_map(Step::Index)
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn addresses_round_trip(address in address(&[Mode::Managed, Mode::Data, Mode::Ephemeral])) {
        prop_assert_eq!(address.as_str().parse().ok(), Some(address));
    }

    #[test]
    fn paths_round_trip(path in vec(step(), 1..5).prop_map(AttrPath)) {
        prop_assert_eq!(path.to_string().parse().ok(), Some(path));
    }

    #[test]
    fn whatever_parses_as_an_address_or_path_is_stable(text in r#"(module|data|a|\.|\[|\]|"|\\|0|\$|\{){0,16}"#) {
        fuzzing::address_and_path(&text);
    }

    #[test]
    fn any_flat_keys_make_an_object(text in r"((a|0|~1|#|%|\.){0,6}=[0-9]\n){0,8}") {
        fuzzing::flatmap(&text);
    }

    #[test]
    fn no_prefix_of_a_real_file_panics(sample in select(&SAMPLES[..]), end: Index) {
        let bytes = testdata(sample);
        fuzzing::any_input(&bytes[..end.index(bytes.len())]);
    }

    #[test]
    fn no_mutation_of_a_real_file_panics(
        sample in select(&SAMPLES[..]),
        edits in vec((any::<Index>(), 0..40usize, select(&SPLICES[..])), 1..12),
    ) {
        let mut bytes = testdata(sample);
        for (start, removed, splice) in edits {
            let start = start.index(bytes.len());
            bytes.splice(start..bytes.len().min(start + removed), splice.bytes());
        }
        fuzzing::any_input(&bytes);
    }

    /// A gate relies on this: text that has lost a destruction never passes for a whole plan.
    #[test]
    fn a_plan_that_lost_lines_says_so_or_destroys_the_same(start: Index, length in 1..60usize) {
        let text = String::from_utf8(testdata("hard-to-read/plan.txt")).unwrap();
        let mut lines: Vec<&str> = text.lines().collect();
        let start = start.index(lines.len());
        lines.drain(start..lines.len().min(start + length));
        let count = destroyed(&plan(&text)).len();
        let read = plans(lines.join("\n"));
        prop_assert!(read.iter().any(|plan| plan.excerpt.is_some() || destroyed(plan).len() == count));
    }

    #[test]
    fn text_and_json_agree_on_what_is_destroyed(
        changes in btree_map(address(&[Mode::Managed]), (select(&ACTIONS[..]), AWKWARD_TEXT), 1..6),
        prefix in select(&["", "2026-03-04T09:15:02.0079197Z ", "05:32:46.338 STDOUT [db] tofu: ", "> "][..]),
    ) {
        let (mut text, mut entries) = (String::new(), Vec::new());
        for (address, ((phrase, symbol, actions), value)) in &changes {
            let opening = format!("{symbol} resource \"{}\" \"{}\" {{", address.type_name(), address.name());
            let lines = [format!("  # {address} {phrase}"), opening, format!("        name = {}", json!(value)), "    }".into()];
            text.extend(lines.iter().flat_map(|line| [prefix, line, "\n"]));
            entries.push(json!({"address": address.as_str(), "change": {"actions": actions}}));
        }
        let (shown, full) = (plan(text), plan(json!({"format_version": "1.2", "resource_changes": entries}).to_string()));
        prop_assert_eq!(destroyed(&shown), destroyed(&full));
        for change in shown.changes.iter().filter(|change| change.action.destroys()) {
            prop_assert_eq!(change.before.value().member("name"), Some(&Value::string(&changes[&change.address].1)));
        }
    }
}
