//! `yamlencode`, in the layout of Terraform's emitter.

use super::{Call, Outcome};
use crate::eval::value::{Data, Evaluated, NoValue};

/// A quoted string is folded at its first space past this column.
const WIDTH: usize = 80;

fn unknown_layout() -> NoValue {
    NoValue::unresolved("tfsleuth does not know how `yamlencode()` lays this string out")
}

pub fn encode(call: &Call) -> Outcome {
    let (value, mut out) = (&call.arguments[0], String::new());
    node(value, 0, false, &mut out)?;
    if matches!(value.data, Data::Null(_) | Data::Bool(_) | Data::Number(_)) {
        out += "...\n";
    }
    Ok(Data::string(out))
}

/// Writes `value` and the end of its last line. `margin` is that of its own entries.
fn node(value: &Evaluated, margin: usize, follows_key: bool, out: &mut String) -> Result<(), NoValue> {
    for (at, part) in value.parts().enumerate() {
        let member = value.members().get(at);
        // A list under a key is not indented.
        let margin = if follows_key && member.is_none() { margin - 2 } else { margin };
        out.extend((at == 0 && follows_key).then_some('\n'));
        if at > 0 || follows_key {
            *out += &" ".repeat(margin);
        }
        match member {
            Some(member) if member.name.len() > 120 || member.name.contains('\n') => {
                return Err(unknown_layout());
            }
            Some(member) => *out += &format!("{}:", quoted(&member.name)?),
            None => *out += "- ",
        }
        node(part, margin + 2, member.is_some(), out)?;
    }
    if value.parts().next().is_some() {
        return Ok(());
    }
    out.extend(follows_key.then_some(' '));
    match &value.data {
        Data::String(text) => return string(text, margin.max(2), out),
        Data::List(_) => *out += "[]",
        Data::Object(_) => *out += "{}",
        Data::Number(number) => *out += &number.text()?,
        Data::Bool(flag) => *out += &flag.to_string(),
        _ => *out += "null",
    }
    out.push('\n');
    Ok(())
}

fn quoted(text: &str) -> Result<String, NoValue> {
    let is_plain = |c: char| matches!(c, '\t' | '\n' | '\r' | ' '..='~' | '\u{a1}'..='\u{2027}' | '\u{202a}'..='\u{d7ff}');
    if text.chars().all(is_plain) {
        Ok(serde_json::Value::from(text).to_string())
    } else {
        Err(unknown_layout())
    }
}

fn string(text: &str, margin: usize, out: &mut String) -> Result<(), NoValue> {
    let quoted = quoted(text)?;
    let indent = " ".repeat(margin);
    if text.contains('\n') && !text.contains(" \n") && !text.ends_with(' ') && !text.contains(['\t', '\r']) {
        if text.ends_with("\n\n") || text == "\n" {
            return Err(unknown_layout());
        }
        let hint = if text.starts_with([' ', '\n']) { "2" } else { "" };
        *out += &format!("|{hint}{}\n", if text.ends_with('\n') { "" } else { "-" });
        out.extend(text.lines().flat_map(|line| [if line.is_empty() { "" } else { &indent }, line, "\n"]));
        return Ok(());
    }
    let mut column = out.chars().rev().take_while(|&c| c != '\n').count();
    let characters: Vec<char> = quoted.chars().collect();
    for (at, &c) in characters.iter().enumerate() {
        if c == ' ' && column > WIDTH && at > 1 && at + 2 < characters.len() && characters[at - 1] != ' ' {
            let escape = if characters[at + 1] == ' ' { "\\" } else { "" };
            out.extend(["\n", &indent, escape]);
            column = margin + escape.len();
        } else {
            out.push(c);
            column += 1;
        }
    }
    out.push('\n');
    Ok(())
}
