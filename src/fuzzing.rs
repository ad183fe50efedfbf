//! What must hold for any bytes at all. The property tests and the targets in `fuzz/` share these.

use crate::input;
use crate::model::{Address, AttrPath, Document, InputId, Value};

/// Reading never panics, and what is read can be looked into and printed again.
pub fn any_input(bytes: &[u8]) {
    let Ok(loaded) = input::read(InputId(0), bytes) else { return };
    assert!(
        !loaded.documents.is_empty() || loaded.saved_plan.is_some(),
        "nothing was read, yet nothing refused"
    );
    for document in &loaded.documents {
        let Document::Plan(plan) = document else { continue };
        for change in plan.changes.iter().chain(&plan.drift) {
            assert!(change.place.line != Some(0), "lines count from 1");
            for path in change.replace_paths.iter().chain(&change.after.sensitive_paths()) {
                std::hint::black_box((change.before.at(path), change.after.at(path), path.to_string()));
            }
        }
    }
}

/// An address or path that parses is spelled so that it parses to the same again.
pub fn address_and_path(text: &str) {
    if let Some((address, _)) = Address::parse_prefix(text) {
        let respelled = address.with_key(address.key().cloned());
        assert_eq!(respelled.as_str().parse().ok(), Some(address));
    }
    if let Some((path, _)) = AttrPath::parse_prefix(text) {
        assert_eq!(path.to_string().parse().ok(), Some(path));
    }
}

/// Each line is `KEY=VALUE`. Whatever the keys, the result is an object that invents no value.
pub fn flatmap(text: &str) {
    let entries: Vec<(&str, &str)> = text.lines().filter_map(|line| line.split_once('=')).collect();
    let nested = input::flatmap::unflatten(
        entries.iter().map(|(key, value)| ((*key).to_owned(), Value::string(*value))),
    );
    assert!(matches!(nested, Value::Object(_)));
    nested.for_each_leaf(&mut |_, leaf| {
        assert!(leaf.as_str().is_none_or(|text| entries.iter().any(|(_, value)| *value == text)));
    });
}

/// Any text is parsed, evaluated and solved for another value within the limits, and each source lies in its file.
pub fn configuration(text: &str) {
    use crate::eval::{Evaluator, Moment, Nothing, solve::Wish};

    let Some(config) =
        input::config::read_files(InputId(0), vec![("main.tf".into(), text.into())], &mut Vec::new())
    else {
        return;
    };
    let evaluator = Evaluator::new(&config, &Nothing, Moment::Planned);
    for (_, _, value) in evaluator.survey().into_iter().take(100) {
        assert!(value.known().is_none() || value.gap().is_none(), "a value is both known and not");
        let (provenance, answer) =
            (evaluator.provenance(&value), evaluator.solve(&value, &Wish::Be(Value::string("7"))));
        for span in
            provenance.constants().chain(answer.solutions.iter().flatten().map(|rewrite| rewrite.span()))
        {
            assert!(
                config.files[span.file].text.get(span.range.clone()).is_some(),
                "a source lies outside its file"
            );
        }
    }
}
