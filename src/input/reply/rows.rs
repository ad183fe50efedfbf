//! Lists that clients print for people: a grid, the columns of `virsh`, or YAML documents in a row.

use super::table::{BARS, is_rule};
use crate::input::data;
use crate::model::Value;
use crate::model::expr::{Expr, ExprKind};
use crate::model::files::{FileId, Notation};

/// A list with one object for each row. `None` unless all of `text` is one such list.
pub fn read(text: &str) -> Option<Value> {
    grid(text)
        .or_else(|| columns(text))
        .or_else(|| ids_and_names(text))
        .or_else(|| documents(text))
        .map(Value::List)
}

fn row(header: &[&str], cells: &[&str]) -> Option<Value> {
    let members = header.iter().zip(cells).map(|(name, cell)| ((*name).to_owned(), Value::string(*cell)));
    (header.len() == cells.len()).then(|| Value::Object(members.collect()))
}

/// As `openstack` and `pvesh` draw it. One that is cut off lacks its last rule.
fn grid(text: &str) -> Option<Vec<Value>> {
    fn cells(line: &str) -> Option<Vec<&str>> {
        let bar = line.chars().next().filter(|first| BARS.contains(first))?;
        Some(line.strip_prefix(bar)?.strip_suffix(bar)?.split(bar).map(str::trim).collect())
    }
    let lines = text.lines().map(str::trim);
    [lines.clone().next()?, lines.clone().next_back()?].into_iter().all(is_rule).then_some(())?;
    let mut rows = lines.filter(|line| !is_rule(line)).map(cells);
    let header = rows.next()??;
    // A cell of several lines goes on in rows with no first cell.
    let rows = rows.filter(|cells| cells.as_ref().is_none_or(|cells| !cells[0].is_empty()));
    rows.map(|cells| row(&header, &cells?)).collect()
}

/// A header, a line of dashes, and cells that two spaces or more keep apart.
fn columns(text: &str) -> Option<Vec<Value>> {
    fn cells(line: &str) -> Vec<&str> {
        line.split("  ").map(str::trim).filter(|cell| !cell.is_empty()).collect()
    }
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let (header, rule) = (cells(lines.next()?), lines.next()?);
    (header.len() > 1 && rule.bytes().all(|byte| byte == b'-')).then_some(())?;
    lines.map(|line| row(&header, &cells(line))).collect()
}

/// `virsh list --uuid --name` prints no header.
fn ids_and_names(text: &str) -> Option<Vec<Value>> {
    let is_uuid = |word: &str| word.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
    let pair = |line: &str| {
        let (uuid, name) = line.trim().split_once(' ').filter(|(uuid, _)| is_uuid(uuid))?;
        row(&["UUID", "Name"], &[uuid, name.trim()])
    };
    text.lines().map(pair).collect::<Option<Vec<_>>>().filter(|rows| !rows.is_empty())
}

/// As `gcloud` prints a list.
fn documents(text: &str) -> Option<Vec<Value>> {
    fn constant(expr: &Expr) -> Option<Value> {
        match &expr.kind {
            ExprKind::Literal(value) => Some(value.clone()),
            ExprKind::List(elements) => elements.iter().map(constant).collect::<Option<_>>().map(Value::List),
            ExprKind::Object(members) => {
                let member = |(key, value): &(Expr, Expr)| {
                    Some((constant(key)?.scalar_text()?.to_owned(), constant(value)?))
                };
                members.iter().map(member).collect::<Option<_>>().map(Value::Object)
            }
            _ => None,
        }
    }
    let text = text.strip_prefix("---")?.replace("\r\n", "\n");
    let document = |text: &str| {
        let value = constant(&data::parse(Notation::Yaml, text, FileId::default()).ok()?)?;
        // Any YAML file may start with `---`, and most are no reply.
        value.member("name")?.as_str()?.starts_with("//").then_some(value)
    };
    text.split("\n---\n").map(document).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_layout_gives_one_object_for_each_row() {
        let uuid = "0b1c2d3e-1111-2222-3333-444455556666";
        for (text, json) in [
            ("+--+\n| ID | Name |\n+--+\n| 1 | a |\n|  | b |\n+--+", r#"[{"ID":"1","Name":"a"}]"#.into()),
            (
                "Id   Name   State\n------\n -    a b   shut off",
                r#"[{"Id":"-","Name":"a b","State":"shut off"}]"#.into(),
            ),
            (&format!("{uuid} web"), format!(r#"[{{"UUID":"{uuid}","Name":"web"}}]"#)),
            (
                "---\nname: //a/b\n---\nname: //a/c\ntags:\n- x",
                r#"[{"name":"//a/b"},{"name":"//a/c","tags":["x"]}]"#.into(),
            ),
        ] {
            assert_eq!(read(text), Some(Value::from_json(&json).unwrap()), "{text}");
        }
        for broken in
            ["+--+\n| ID | Name |\n+--+\n| 1 | a |", "Id  Name\n---\n1", "---\nname: a", "Title\n-----"]
        {
            assert_eq!(read(broken), None, "{broken}");
        }
    }
}
