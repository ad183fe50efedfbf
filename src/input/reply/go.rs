//! Go values as `%#v`, `%+v` and spew print them.
//!
//! `%+v` quotes nothing, so where one of its values ends is a guess: at the next `Name:`.

use crate::model::Value;
use crate::model::address::unquote;

const MAX_DEPTH: usize = 64;

/// A longer word is a value, not a type or a field's name.
const MAX_NAME: usize = 200;

pub fn read(text: &str) -> Option<Value> {
    Reader { rest: text }.value(0, false).filter(|value| !matches!(value, Value::String(_)))
}

struct Reader<'t> {
    rest: &'t str,
}

impl Reader<'_> {
    /// `named` says that the value follows a name, so that it may hold spaces.
    fn value(&mut self, depth: usize, named: bool) -> Option<Value> {
        if depth > MAX_DEPTH {
            return None;
        }
        self.skip_annotations();
        if let Some((text, rest)) = unquote(self.rest) {
            self.rest = rest;
            return Some(Value::String(text));
        }
        let (close, rest) = if let Some(rest) = after_type(self.rest) {
            ('}', rest)
        } else if let Some(rest) = self.rest.strip_prefix("map[").or(self.rest.strip_prefix('['))
            && !self.rest.split([' ', ',']).next().is_some_and(|word| word.ends_with("(nil)"))
        {
            (']', rest)
        } else {
            return Some(self.bare(named));
        };
        self.rest = rest;
        self.entries(close, depth)
    }

    /// spew's `(type) (len=1) `, and the `(` that wraps what a pointer points to.
    fn skip_annotations(&mut self) {
        while let Some(inner) = self.rest.trim_start_matches(' ').strip_prefix('(') {
            let wraps = inner.starts_with(['{', '"', '(', '<']);
            let after = inner.split_once(')').filter(|_| !wraps);
            self.rest = after.map_or(inner, |(_, rest)| rest.trim_start_matches(' '));
        }
    }

    fn entries(&mut self, close: char, depth: usize) -> Option<Value> {
        let (mut members, mut elements) = (Vec::new(), Vec::new());
        loop {
            self.rest = self.rest.trim_start_matches(|c: char| c.is_whitespace() || c == ',' || c == ')');
            if let Some(rest) = self.rest.strip_prefix(close) {
                self.rest = rest;
                let is_list = members.is_empty();
                return Some(if is_list {
                    Value::List(elements)
                } else {
                    Value::Object(members.into_iter().collect())
                });
            }
            let before = self.rest.len();
            match self.name() {
                Some(name) => members.push((name, self.value(depth + 1, true)?)),
                None => elements.push(self.value(depth + 1, false)?),
            }
            if self.rest.len() == before {
                return None;
            }
        }
    }

    fn name(&mut self) -> Option<String> {
        self.skip_annotations();
        let (name, rest) =
            unquote(self.rest).or_else(|| field(self.rest).map(|(name, rest)| (name.into(), rest)))?;
        let rest = rest.strip_prefix(':')?;
        // After `Name: ` comes spew's value, or the next field of `%+v` when this one is empty.
        self.rest = rest.strip_prefix(' ').filter(|next| next.starts_with(['(', '"'])).unwrap_or(rest);
        Some(name)
    }

    fn bare(&mut self, named: bool) -> Value {
        let ends = |&(at, c): &(usize, char)| match c {
            '}' | ']' => !self.rest[..=at].ends_with("[]"),
            ',' | '\n' => true,
            ' ' => !named || field(&self.rest[at + 1..]).is_some(),
            _ => false,
        };
        let end = self.rest.char_indices().find(ends).map_or(self.rest.len(), |(at, _)| at);
        let (word, rest) = self.rest.split_at(end);
        self.rest = rest;
        match word.trim().trim_end_matches(')') {
            "true" => Value::Bool(true),
            "false" => Value::Bool(false),
            "nil" | "<nil>" => Value::Null,
            word if word.ends_with("(nil") => Value::Null,
            // A pointer's address says nothing of what it points to.
            word if word.starts_with("0x") => Value::Withheld,
            word => Value::string(word),
        }
    }
}

/// A field's name and the text from its colon on. The groups of an IPv6 or MAC address are no names.
fn field(text: &str) -> Option<(&str, &str)> {
    let end = text
        .bytes()
        .take(MAX_NAME)
        .position(|byte| !byte.is_ascii_alphanumeric() && !b"_-".contains(&byte))?;
    let (name, rest) = text.split_at(end);
    let is_hex = |group: &str| group.len() <= 4 && group.bytes().all(|byte| byte.is_ascii_hexdigit());
    let next = rest.get(1..)?;
    let next_group = next.bytes().take(5).position(|byte| byte == b':').map(|colon| &next[..colon]);
    let is_group = is_hex(name) && next_group.is_some_and(is_hex);
    let is_name = name.starts_with(char::is_alphabetic) && !is_group;
    (is_name && rest.starts_with(':') && !rest.starts_with("://")).then_some((name, rest))
}

/// What follows the brace of `{`, `&{`, `&pkg.Type{` or `map[string]interface {}{`.
fn after_type(text: &str) -> Option<&str> {
    const ANY: &str = "interface {}";
    let mut rest = text;
    while text.len() - rest.len() < MAX_NAME {
        rest = match rest.strip_prefix(ANY) {
            Some(rest) => rest,
            // `[{` opens a list of `%+v`.
            None if rest.starts_with("[{") || rest.starts_with("[&") => return None,
            None if rest.starts_with('{') => return rest.get(1..),
            None => rest.strip_prefix(|c: char| c.is_ascii_alphanumeric() || "&*._[]".contains(c))?,
        };
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(dump: &str, json: &str) {
        assert_eq!(read(dump), Some(Value::from_json(json).unwrap()));
    }

    #[test]
    fn spew() {
        let dump = "([]map[string]interface {}) (len=1 cap=1) {\n (map[string]interface {}) (len=3) {\n  \
            (string) (len=1) \"n\": (*x.Y)(0xc42)({\n   Network: (string) (len=1) \"a\"\n  }),\n  \
            (string) (len=1) \"w\": (bool) true,\n  (string) (len=1) \"e\": ([]string) <nil>,\n  \
            (string) (len=1) \"l\": ([]string) (len=1 cap=1) {\n   (string) (len=3) \"::2\"\n  }\n }\n}";
        check(dump, r#"[{"n":{"Network":"a"},"w":true,"e":null,"l":["::2"]}]"#);
    }

    #[test]
    fn go_syntax() {
        let dump = r#"&r.Rule{ID:"a, b", Port:22, Tags:[]string(nil), M:map[string]interface {}{"k":"v"}}"#;
        check(dump, r#"{"ID":"a, b","Port":"22","Tags":null,"M":{"k":"v"}}"#);
    }

    #[test]
    fn field_names() {
        let dump = "&{Name:a b V4: Nets:map[x:[map[addr:10.0.0.1 v:4]]] L:[{Mac:fa:16:3e}] T:<nil>}";
        check(
            dump,
            r#"{"Name":"a b","V4":"","Nets":{"x":[{"addr":"10.0.0.1","v":"4"}]},"L":[{"Mac":"fa:16:3e"}],"T":null}"#,
        );
        check("[10.0.1.2 fe80::1]", r#"["10.0.1.2","fe80::1"]"#);
    }

    #[test]
    fn broken_dumps_end() {
        for dump in ["{A:[}", "[[[", "{é", &"[".repeat(10_000)] {
            assert_eq!(read(dump), None, "{dump}");
        }
    }
}
