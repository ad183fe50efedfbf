//! The `name=value` fields of a structured message.

use std::borrow::Cow;

/// A value as the log spells it. Few are ever read, so none is decoded until then.
#[derive(Clone, Copy)]
enum Spelling<'m> {
    Bare(&'m str),
    /// Between quotes. hclog escapes quotes, and leaves backslashes as they are.
    Quoted(&'m str),
    /// Lines that each start with `  | `.
    Block(&'m str),
    Json(&'m str),
}

#[derive(Default)]
pub struct Fields<'m>(Vec<(&'m str, Spelling<'m>)>);

impl<'m> Fields<'m> {
    pub fn parse(text: &'m str) -> Self {
        let mut fields = Vec::with_capacity(24);
        let mut rest = text;
        while let Some(equals) = memchr::memchr(b'=', rest.as_bytes()) {
            let start = rest.as_bytes()[..equals].iter().rposition(u8::is_ascii_whitespace);
            let name = &rest[start.map_or(0, |space| space + 1)..equals];
            let (value, after) = split_value(&rest[equals + 1..]);
            fields.push((name, value));
            rest = after;
        }
        Self(fields)
    }

    pub fn push_json(&mut self, name: &'m str, json: &'m str) {
        self.0.push((name, Spelling::Json(json)));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn spelling(&self, name: &str) -> Option<Spelling<'m>> {
        self.0.iter().find(|(field, _)| *field == name).map(|(_, value)| *value)
    }

    /// A value that holds nothing to escape, such as an id.
    pub fn plain(&self, name: &str) -> Option<&'m str> {
        self.spelling(name).map(Spelling::raw).filter(|text| !text.is_empty())
    }

    /// `None` for an empty value too.
    pub fn text(&self, name: &str) -> Option<String> {
        self.spelling(name).map(|value| value.decode().into_owned()).filter(|text| !text.is_empty())
    }

    /// The fields that `wanted` picks by their name and undecoded value.
    pub fn select(
        &self,
        wanted: impl Fn(&str, &str) -> bool,
    ) -> impl Iterator<Item = (&'m str, Cow<'m, str>)> {
        let chosen = self.0.iter().filter(move |(name, value)| wanted(name, value.raw()));
        chosen.map(|(name, value)| (*name, value.decode()))
    }
}

impl<'m> Spelling<'m> {
    fn raw(self) -> &'m str {
        match self {
            Spelling::Bare(text) | Spelling::Quoted(text) => text,
            Spelling::Block(lines) => lines.trim_start_matches([' ', '|']),
            Spelling::Json(json) => json.trim_matches('"'),
        }
    }

    fn decode(self) -> Cow<'m, str> {
        match self {
            Spelling::Bare(text) => text.into(),
            Spelling::Quoted(text) => without_quote_escapes(text),
            Spelling::Block(lines) => {
                let lines = lines.lines().map(|line| {
                    let line = line.trim_ascii_start().strip_prefix('|').unwrap_or(line);
                    line.strip_prefix(' ').unwrap_or(line).trim_end_matches("\\r")
                });
                lines.collect::<Vec<_>>().join("\n").replace("\\t", " ").into()
            }
            Spelling::Json(json) => serde_json::from_str::<String>(json).map_or(json.into(), Cow::Owned),
        }
    }
}

fn without_quote_escapes(text: &str) -> Cow<'_, str> {
    let bytes = text.as_bytes();
    let mut plain = String::new();
    let mut from = 0;
    for slash in memchr::memchr_iter(b'\\', bytes).filter(|slash| bytes.get(slash + 1) == Some(&b'"')) {
        plain.reserve(text.len() - from);
        plain.push_str(&text[from..slash]);
        from = slash + 1;
    }
    if from == 0 { text.into() } else { (plain + &text[from..]).into() }
}

fn split_value(text: &str) -> (Spelling<'_>, &str) {
    let bytes = text.as_bytes();
    match bytes.first() {
        Some(b'"') => {
            let closes = |quote: &usize| {
                *quote > 0
                    && bytes[quote - 1] != b'\\'
                    && bytes.get(quote + 1).is_none_or(u8::is_ascii_whitespace)
            };
            let end = memchr::memchr_iter(b'"', bytes).find(closes).unwrap_or(text.len());
            (Spelling::Quoted(&text[1..end]), &text[end..])
        }
        Some(b'\n') => {
            let lines =
                text[1..].split_inclusive('\n').take_while(|line| line.trim_ascii_start().starts_with('|'));
            let (block, rest) = text[1..].split_at(lines.map(str::len).sum());
            (Spelling::Block(block), rest)
        }
        _ => {
            let (value, rest) = text.split_at(memchr::memchr2(b' ', b'\n', bytes).unwrap_or(text.len()));
            (Spelling::Bare(value), rest)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quoted_body_keeps_its_own_escapes() {
        let fields = Fields::parse(r#"a=1 body="{\"k\":\"x=\\"y\\" \n\"}" b="""#);
        assert_eq!(fields.text("body").unwrap(), r#"{"k":"x=\"y\" \n"}"#);
        assert_eq!((fields.plain("a"), fields.plain("b")), (Some("1"), None));
    }

    #[test]
    fn a_block_ends_where_its_bars_do() {
        let fields = Fields::parse("a=1\n  body=\n  | x=1\\r\n  | y\n   status=200");
        assert_eq!(fields.text("body").unwrap(), "x=1\ny");
        assert_eq!((fields.plain("status"), fields.plain("x")), (Some("200"), None));
    }
}
