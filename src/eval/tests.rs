//! The values themselves are tested through the binary, against testdata/expressions.

use super::functions::names;

/// Only OpenTofu has these, or their result is not fixed.
const NOT_PLANNED: [&str; 9] = [
    "base64gunzip",
    "base64gzip",
    "bcrypt",
    "cidrcontains",
    "plantimestamp",
    "rsadecrypt",
    "timestamp",
    "urldecode",
    "uuid",
];

#[test]
fn the_functions_are_in_order_and_each_has_an_example() {
    assert!(names().is_sorted());
    let examples = include_str!("../../testdata/expressions/main.tf");
    let is_called = |name: &str| {
        examples.split('(').any(|before| before.rsplit(|c: char| !c.is_alphanumeric()).next() == Some(name))
    };
    assert_eq!(names().filter(|name| !is_called(name)).collect::<Vec<_>>(), NOT_PLANNED);
}

#[test]
fn odd_text_is_evaluated_without_a_panic() {
    for text in [
        "1 / 0",
        "format(\"%[9]d %\", 1)",
        "substr(\"é\", -9, 99)",
        "cidrsubnet(\"::/0\", 200, -1)",
        "\"${\"",
        "range(1, 9, 0)",
        "yamldecode(\"*a\")",
    ] {
        crate::fuzzing::configuration(&format!("resource \"t_a\" \"b\" {{\n  c = {text}\n}}\n"));
    }
}
