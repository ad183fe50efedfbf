//! What parses and what does not. What it comes to is tested with the evaluator.

use super::*;

fn value(text: &str) -> Expr {
    let file = format!("x = {text}\n");
    body(&file, Default::default())
        .unwrap_or_else(|error| panic!("{text}: {error}"))
        .arguments
        .remove(0)
        .value
}

fn references(text: &str) -> Vec<String> {
    value(text).descendants().into_iter().filter_map(Expr::reference).map(ToString::to_string).collect()
}

#[test]
fn a_for_between_braces_may_break_its_lines_anywhere() {
    for text in [
        "{ for k, v in var.m : k => v ? v :\n local.a }",
        "{ for k, v in var.m : k => v if v &&\n local.a }",
        "{ for k, v in var.m : k => v ?\n v : local.a }",
        "{\n for k, v in var.m : k => v if v # why\n || local.a\n}",
        "{ for k in var.m\n .x :\n k =>\n local.a ... }",
    ] {
        let mut found = references(text);
        found.sort();
        assert!(found[0] == "local.a" && found[1].starts_with("var.m") && found.len() == 2, "{text}");
    }
}

#[test]
fn a_heredoc_ends_only_at_its_marker_alone() {
    assert_eq!(value("<<EOT\nEOT is here\nEOTX\n  EOT").text(), Some("EOT is here\nEOTX\n"));
    assert_eq!(value("<<-EOT\n    a\n\n      b\n    EOT").text(), Some("a\n\n  b\n"));
    assert_eq!(references("<<EOT\n%{ if var.a &&\n  var.b }x%{ endif }\nEOT"), ["var.a", "var.b"]);
}

#[test]
fn a_loops_variable_is_no_reference_inside_it_and_is_one_after_it() {
    assert_eq!(references(r#""%{ for v in var.l }${v.a}%{ endfor }${v.b}""#), ["v.b", "var.l"]);
}

#[test]
fn escapes_and_numbers() {
    assert_eq!(value(r#""\u00e9\t\"$${a}%%{b}$%""#).text(), Some("é\t\"${a}%{b}$%"));
    assert_eq!(value("-01.50").text(), Some("-1.5"));
    assert_eq!(references("a.b.0.1.c"), ["a.b[0][1].c"]);
}

#[test]
fn a_long_run_of_operators_is_not_deep() {
    assert_eq!(value(&["a"; 5000].join(" || ")).parts().len(), 5000);
}

#[test]
fn an_error_gives_its_line_and_cause() {
    for (text, wanted) in [
        ("a = 1\na = 2", "line 2: an argument is set twice"),
        ("a = \"x\nb = 1", "line 1: a string is not closed on its line"),
        ("\nb {\n a = 1\n", "line 4: expected `}`"),
        ("a = 1 +\n 2", "line 1: expected an expression"),
        ("a = { b = 1 c = 2 }", "line 1: expected a comma or a new line after a member"),
        ("a = <<EOT\nx\n", "line 3: a heredoc has no closing marker"),
        ("a = \"%{ if x }\"", "line 1: a directive of a template is not ended"),
        ("a = 1 /* x", "line 1: expected an expression"),
    ] {
        assert_eq!(
            body(text, Default::default()).err().map(|error| error.to_string()).as_deref(),
            Some(wanted)
        );
    }
}
