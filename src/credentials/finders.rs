//! How each form of a credential is read, from the place of its sign.

use std::ops::Range;

use super::names::is_credential_name;

/// Most forms give one credential or none.
pub type Found = Vec<Range<usize>>;

const QUOTES: [char; 3] = ['"', '\'', '\\'];

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

/// The name before the separator at `at`, what stands before it, and whether it is quoted.
pub fn name_before(text: &str, at: usize) -> (&str, &str, bool) {
    let spaced = text[..at].trim_end_matches(' ');
    let bare = spaced.trim_end_matches(['"', '\'', '\\']);
    let start = bare.len() - bare.bytes().rev().take(80).take_while(|&byte| is_name_byte(byte)).count();
    (&bare[start..], &bare[..start], bare.len() < spaced.len())
}

/// The line that holds `at`, up to there. A very long one is cut, so that no search is quadratic.
fn line_before(text: &str, at: usize) -> &str {
    let near = &text[text.floor_char_boundary(at.saturating_sub(400))..at];
    near.rsplit('\n').next().unwrap_or_default()
}

/// The text from `at` up to white space or a quote, and no longer than a credential is.
fn word_at(text: &str, at: usize) -> &str {
    let rest = &text[at..text.floor_char_boundary(at + 4096)];
    &rest[..rest.find(|c: char| c.is_whitespace() || QUOTES.contains(&c)).unwrap_or(rest.len())]
}

pub fn assigned(text: &str, at: usize) -> Option<Range<usize>> {
    let (name, before, quoted) = name_before(text, at);
    if !is_credential_name(name) {
        return None;
    }
    let rest = &text[at + 1..];
    // In `spring.datasource.password`, the name is only the last part of the key.
    let lead = line_before(before, before.len())
        .trim_end_matches(|c: char| c == '.' || c.is_ascii_alphanumeric() || c == '_');
    let starts_line = lead.trim_end_matches([' ', '\t', '-']).is_empty() || lead.trim_end().ends_with("\\n");
    let is_authorization = name.to_ascii_lowercase().ends_with("authorization");
    match text.as_bytes()[at] {
        b'>' => before.ends_with('<').then(|| at + 1..at + 1 + rest.find('<').unwrap_or(rest.len())),
        b'=' if rest.starts_with(['=', '>']) => None,
        b'=' => value_from(text, at + 1, is_authorization),
        _ if starts_line
            && matches!(
                rest.trim_start_matches(' ').lines().next().map(str::trim),
                Some("|" | "|-" | "|+" | ">" | ">-" | ">+")
            ) =>
        {
            indented_below(text, at)
        }
        // An ARN or an address has `secret:` or `token:` in its middle; Go's `Name:"value"` is quoted.
        _ if quoted || rest.trim_start_matches(' ').starts_with('"') => value_from(text, at + 1, false),
        _ if starts_line && (rest.starts_with([' ', '\t']) || !before.ends_with('.')) => {
            value_from(text, at + 1, true)
        }
        _ if lead.ends_with(QUOTES) && (is_authorization || name.contains('-')) => {
            let value = value_from(text, at + 1, true)?;
            Some(value.start..value.start + text[value.clone()].find(QUOTES).unwrap_or(value.len()))
        }
        _ if !rest.starts_with(' ') => None,
        _ if is_authorization || name.contains('-') => value_from(text, at + 1, true),
        _ if lead.contains('{') && lead.trim_end().ends_with(['{', ',']) => value_from(text, at + 1, false),
        _ => None,
    }
}

/// The lines below the one that holds `at` that are indented further than its key.
fn indented_below(text: &str, at: usize) -> Option<Range<usize>> {
    let margin = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let own = line_before(text, at);
    let own = own.len() - own.trim_start_matches([' ', '\t', '-']).len();
    let start = at + text[at..].find('\n')? + 1;
    let lines =
        text[start..].split_inclusive('\n').take_while(|line| line.trim().is_empty() || margin(line) > own);
    let block = &text[start..start + lines.map(str::len).sum::<usize>()];
    Some(start + margin(block)..start + block.trim_end().len().max(margin(block)))
}

/// The quoted value, or else the word or the rest of the line, that follows `from`.
fn value_from(text: &str, from: usize, whole_line: bool) -> Option<Range<usize>> {
    let rest = text[from..].trim_start_matches([' ', '\t']);
    let start = text.len() - rest.len();
    let opening = rest.len() - rest.trim_start_matches('\\').len() + 1;
    if let Some(quote) = rest.get(..opening).filter(|quote| quote.ends_with(['"', '\''])) {
        let inner = &rest[opening..];
        let escaped =
            |end: usize| inner[..end].bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1;
        let end = inner.match_indices(quote).map(|(end, _)| end).find(|&end| !escaped(end));
        return Some(start + opening..start + opening + end.unwrap_or(inner.len()));
    }
    if rest.starts_with(['{', '[']) {
        return None;
    }
    let ends = |c: char| {
        if whole_line {
            c == '\n' || c == '\r'
        } else {
            c.is_whitespace() || matches!(c, '&' | ';' | ',' | '"' | '\'' | '}')
        }
    };
    Some(start..start + rest.find(ends).unwrap_or(rest.len()))
}

pub fn in_url(text: &str, at: usize) -> Option<Range<usize>> {
    let start = at + "://".len();
    let url = word_at(text, start);
    let authority = url.split('/').next().unwrap_or_default();
    let is_host_and_port =
        authority.rsplit_once(':').is_none_or(|(_, port)| port.bytes().all(|byte| byte.is_ascii_digit()));
    let user_info = match authority.rfind('@') {
        Some(end) => &url[..end],
        None if is_host_and_port => return None,
        // The password has a slash in it.
        None => &url[..url.find('@')?],
    };
    let is_token = user_info.len() >= 12 && (text[..at].ends_with("http") || text[..at].ends_with("https"));
    match user_info.split_once(':') {
        Some((_, "" | "x-oauth-basic")) | None => is_token.then_some(start..start + user_info.len()),
        Some((user, _)) => Some(start + user.len() + 1..start + user_info.len()),
    }
}

/// `user:password@tcp(host)/database`
pub fn in_go_dsn(text: &str, at: usize) -> Option<Range<usize>> {
    let user_info =
        line_before(text, at).rsplit(|c: char| c.is_whitespace() || QUOTES.contains(&c)).next()?;
    Some(at - user_info.split_once(':')?.1.len()..at)
}

pub fn private_key(text: &str, at: usize) -> Option<Range<usize>> {
    let header = text[at..].strip_prefix("-----BEGIN ")?;
    let (label, body) = header.split_once("-----").filter(|(label, _)| label.contains("PRIVATE KEY"))?;
    let start = text.len() - header.len() + label.len() + "-----".len();
    Some(start..start + body.find("-----END").unwrap_or(body.len()))
}

/// The `user:password` pairs that a script pipes to `chpasswd`, or that cloud-init lists under it.
pub fn login_passwords(text: &str, at: usize) -> Found {
    const LINES: usize = 8;
    let start = at - line_before(text, at).len();
    let is_list = text[at..].starts_with("chpasswd:") || text[at..].starts_with("chpasswd <<");
    let lines = text[start..].split_inclusive('\n').take(if is_list { LINES } else { 1 });
    let scope = &text[start..start + lines.map(str::len).sum::<usize>()];
    let password = |(colon, _): (usize, &str)| {
        let rest = &scope[colon + 1..];
        let length = rest.find(|c: char| c.is_whitespace() || c == '"' || c == '\'').unwrap_or(rest.len());
        (!rest.starts_with("//")).then_some(start + colon + 1..start + colon + 1 + length)
    };
    scope.match_indices(':').filter_map(password).collect()
}

/// `--NAME value`, also as two elements of a list.
pub fn after_long_flag(text: &str, at: usize) -> Option<Range<usize>> {
    let end = at + text[at..].bytes().take(80).take_while(|&byte| is_name_byte(byte)).count();
    if !text[..at].ends_with([' ', '"', '\'']) || !is_credential_name(&text[at..end]) {
        return None;
    }
    let in_list = text[end..].trim_start_matches(QUOTES).strip_prefix(',').map(str::trim_start);
    let value = in_list.or(text[end..].strip_prefix(' '))?;
    let is_flag = value.trim_start_matches(QUOTES).starts_with('-');
    value_from(text, text.len() - value.len(), false).filter(|_| !is_flag)
}

/// `-u user:password`
pub fn after_user_flag(text: &str, at: usize) -> Option<Range<usize>> {
    line_before(text, at).contains("curl").then_some(())?;
    let pair = after_words(text, at + 1, 1)?;
    Some(pair.start + text[pair.clone()].find(':')? + 1..pair.end)
}

/// A short flag means a password only to some programs: `mkdir -p` has none.
pub fn after_short_flag(text: &str, at: usize) -> Option<Range<usize>> {
    let command = line_before(text, at).rsplit(['|', ';', '&']).next()?;
    let runs = |programs: &[&str]| programs.iter().any(|program| command.contains(program));
    let takes_it = match &text.as_bytes()[at + 2..] {
        [b'a', b' ', ..] => runs(&["redis-cli"]),
        [b'p', b' ', ..] => runs(&["sshpass", " login", "mongo", "useradd"]),
        [b'p', ..] => runs(&["mysql", "mariadb", "sshpass"]),
        [b'P', b' ', ..] => runs(&["sqlcmd"]),
        _ => false,
    };
    takes_it.then(|| value_from(text, at + 3, false))?
}

/// `PROGRAM COMMAND user password`, where the sign is the first two words.
pub fn after_user_name(text: &str, at: usize) -> Option<Range<usize>> {
    after_words(text, at, 3).filter(|word| !text[word.clone()].starts_with(['/', '-']))
}

/// `htpasswd -b FILE user password`. With `-n` there is no file, and with no `-b` it asks for the password.
pub fn after_batch_flag(text: &str, at: usize) -> Option<Range<usize>> {
    let line = text[at..text.floor_char_boundary(at + 200)].lines().next()?;
    let flags: Vec<&str> = line.split(' ').skip(1).take_while(|word| word.starts_with('-')).collect();
    let has = |letter: char| flags.iter().any(|flag| flag.contains(letter));
    has('b').then(|| after_words(text, at, 1 + flags.len() + if has('n') { 1 } else { 2 }))?
}

/// The value after so many words from `at`.
fn after_words(text: &str, at: usize, count: usize) -> Option<Range<usize>> {
    let line = text[at..text.floor_char_boundary(at + 200)].lines().next()?;
    value_from(text, at + line.match_indices(' ').nth(count - 1)?.0, false)
}

/// `PASSWORD '...'`, where the sign ends with the quote.
pub fn in_quotes(text: &str, at: usize) -> Option<Range<usize>> {
    value_from(text, at + text[at..].find(QUOTES)?, false)
}

/// `ENV NAME value` and `configure set NAME value`.
pub fn after_setter(text: &str, at: usize) -> Option<Range<usize>> {
    let words = if text[at..].starts_with("ENV") { 1 } else { 2 };
    let name = after_words(text, at, words).filter(|name| is_credential_name(&text[name.clone()]))?;
    value_from(text, name.end, false)
}

/// The `value` of a pair whose `name` or `key`, before or after it, is a credential's.
pub fn in_pair(text: &str, at: usize) -> Option<Range<usize>> {
    let after_key = text[at + "value".len()..].trim_start_matches(QUOTES).trim_start_matches(' ');
    let from = text.len() - after_key.strip_prefix([':', '='])?.len();
    let words = |near: &'_ str| -> Vec<String> {
        let near = near.replace("\\n", " ");
        near.split(|c: char| !c.is_ascii() || !is_name_byte(c as u8) && c != '.')
            .filter(|word| !word.is_empty())
            .map(Into::into)
            .collect()
    };
    let names_credential = |pair: &[String]| matches!(pair, [key, name] if ["name", "key"].iter().any(|it| key.eq_ignore_ascii_case(it)) && is_credential_name(name));
    let before = &text[text.floor_char_boundary(at.saturating_sub(120))..at];
    let before = words(before.rsplit(['{', '}']).next()?);
    let is_yaml_line = line_before(text, at).trim().is_empty();
    let value = value_from(text, from, is_yaml_line)?;
    let after = text[value.end..text.floor_char_boundary(value.end + 120)].split(['{', '}']).next()?;
    let is_named = names_credential(&before[before.len().saturating_sub(2)..])
        || words(after).get(..2).is_some_and(names_credential);
    is_named.then_some(value)
}

/// The `data` and `stringData` of a YAML document of `kind: Secret`.
pub fn in_secret_manifest(text: &str, at: usize) -> Found {
    let start = text[..at].rfind("\n---").unwrap_or_default();
    let end = text[at..].find("\n---").map_or(text.len(), |end| at + end);
    let keys = ["data:", "stringData:", "\"data\":", "\"stringData\":"]
        .into_iter()
        .flat_map(|key| text[start..end].match_indices(key));
    let own = keys.map(|(offset, _)| start + offset).filter(|&key| line_before(text, key).trim().is_empty());
    own.filter_map(|key| indented_below(text, key)).collect()
}

/// A token that its issuer marks with a prefix.
pub fn prefixed_token(text: &str, at: usize) -> Option<Range<usize>> {
    let is_inside = |c: char| c.is_ascii_alphanumeric() || "_-./".contains(c);
    let word = word_at(text, at);
    let length = word.find(|c| !is_inside(c)).unwrap_or(word.len());
    (length >= 24 && !text[..at].ends_with(|c: char| c.is_ascii_alphanumeric())).then_some(at..at + length)
}

/// A JSON Web Token has three parts. The base64 of any JSON object starts the same way.
pub fn web_token(text: &str, at: usize) -> Option<Range<usize>> {
    prefixed_token(text, at).filter(|token| text[token.clone()].matches('.').count() == 2)
}

pub fn after_bearer(text: &str, at: usize) -> Option<Range<usize>> {
    after_words(text, at, 1)
        .filter(|token| token.len() >= 12 && text[token.clone()].contains(|c: char| c.is_ascii_digit()))
}
