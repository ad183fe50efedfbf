//! The table of fields and values that clients such as `pvesh` and `openstack` print by default.

use crate::model::Value;

pub const BARS: [char; 2] = ['|', '│'];

pub fn is_rule(line: &str) -> bool {
    line.starts_with(['+', '┌', '├', '╞', '└'])
}

/// `None` unless all of `text` is one table with the columns key (or field) and value.
pub fn read(text: &str) -> Option<Value> {
    let mut rows = text.lines().map(str::trim).filter(|line| !is_rule(line)).map(cells);
    let (key, value) = rows.next()??;
    let names_fields = ["key", "field", "property"].iter().any(|title| key.eq_ignore_ascii_case(title));
    if !names_fields || !value.eq_ignore_ascii_case("value") {
        return None;
    }
    let mut members: Vec<(&str, String)> = Vec::new();
    for row in rows {
        match row? {
            ("", more) => members.last_mut()?.1 += &format!("\n{more}"),
            (name, value) => members.push((name, value.to_owned())),
        }
    }
    // Python clients print a missing value as `None`.
    let value = |text: String| if text == "None" { Value::Null } else { Value::String(text) };
    Some(Value::object(members.into_iter().map(|(name, text)| (name, value(text)))))
}

fn cells(line: &str) -> Option<(&str, &str)> {
    let (name, value) = line.strip_prefix(BARS)?.strip_suffix(BARS)?.split_once(BARS)?;
    Some((name.trim(), value.trim()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_of_fields_is_an_object_and_other_tables_are_nothing() {
        let table = "┌──┬──┐\n│ key │ value │\n╞══╪══╡\n│ name │ a|b │\n│ zone │ None │\n└──┴──┘";
        assert_eq!(read(table), Value::from_json(r#"{"name":"a|b","zone":null}"#).ok());
        assert_eq!(read("| name | size |\n| a | 1 |"), None);
    }
}
