//! Which names hold credentials, and where a text spells one out.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;

/// Endings of a credential's name, in lower case and without separators.
const ENDINGS: &[&str] = &[
    "password",
    "passwords",
    "passwd",
    "passphrase",
    "passwordhash",
    "passwordwo",
    "secret",
    "secrets",
    "secretstring",
    "secretbinary",
    "secretvalue",
    "secretdata",
    "token",
    "credential",
    "credentials",
    "authorization",
    "cookie",
    "signature",
    "connectionstring",
    "connstr",
    "privatekeypem",
    "privatekeyopenssh",
    "privatekeypempkcs8",
    "privatekeydata",
    "keypem",
    "kubeconfig",
    "kubeconfigraw",
    "keymaterial",
];

/// Words that make `..._key` a credential. `kms_key`, `public_key` and `range_key` are not.
const KEY_KINDS: &[&str] = &[
    "api",
    "secret",
    "private",
    "access",
    "account",
    "master",
    "shared",
    "auth",
    "license",
    "signing",
    "consumer",
    "application",
    "app",
    "client",
    "subscription",
    "session",
    "admin",
    "deploy",
    "service",
];

/// Endings that count only as a word of their own: `admin_pass` and `adminPass`, not `bypass`.
const WORDS: &[&str] = &["pass", "pwd", "pw", "psk", "sig"];

/// For each last byte but one of a credential's name, a bit for each last byte.
const LAST_PAIRS: [u32; 32] =
    with_last_pairs(with_last_pairs(with_last_pairs([0; 32], ENDINGS), WORDS), &["key"]);

const fn slot(byte: u8) -> usize {
    (byte % 32) as usize
}

const fn with_last_pairs(mut pairs: [u32; 32], mut names: &[&str]) -> [u32; 32] {
    while let [name, rest @ ..] = names {
        if let [.., before, last] = name.as_bytes() {
            pairs[slot(*before)] |= 1 << slot(*last);
        }
        names = rest;
    }
    pairs
}

/// Whether an attribute, field or header of this name holds a credential.
pub fn is_credential_name(name: &str) -> bool {
    if ends_harmlessly(name.as_bytes()) {
        return false;
    }
    let mut buffer = [0; 24];
    let mut start = buffer.len();
    for byte in name.bytes().rev().filter(u8::is_ascii_alphanumeric).take(buffer.len()) {
        start -= 1;
        buffer[start] = byte.to_ascii_lowercase();
    }
    let squashed = &buffer[start..];
    let ends = |text: &[u8], ending: &&str| {
        text.last() == ending.as_bytes().last() && text.ends_with(ending.as_bytes())
    };
    ENDINGS.iter().any(|ending| ends(squashed, ending))
        || squashed.strip_suffix(b"key").is_some_and(|kind| KEY_KINDS.iter().any(|known| ends(kind, known)))
        || WORDS.iter().any(|word| ends(squashed, word) && ends_with_word(name.as_bytes(), word.len()))
}

/// Every key of a large plan is looked at, and its last two bytes rule most of them out.
fn ends_harmlessly(name: &[u8]) -> bool {
    matches!(name, [.., before, last] if before.is_ascii_alphanumeric()
        && last.is_ascii_alphanumeric()
        && LAST_PAIRS[slot(*before)] & (1 << slot(*last)) == 0)
}

fn ends_with_word(name: &[u8], len: usize) -> bool {
    match name.len().checked_sub(len + 1).map(|before| (name[before], name[before + 1])) {
        Some((before, first)) => {
            !before.is_ascii_alphabetic() || (before.is_ascii_lowercase() && first.is_ascii_uppercase())
        }
        None => true,
    }
}

/// The credentials in `text`: the values of `NAME=value`, `"NAME": "value"`, `NAME: value` at the
/// start of a line, `--NAME value` and `<NAME>value`; a URL's password; and a PEM private key.
pub fn credentials_in(text: &str) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    for at in memchr::memchr3_iter(b'=', b':', b'>', text.as_bytes()) {
        if found.last().is_none_or(|last| last.end <= at) {
            found.extend(url_password(text, at).or_else(|| assigned_credential(text, at)));
        }
    }
    for at in memchr::memmem::find_iter(text.as_bytes(), b"--") {
        found.extend(private_key(text, at).or_else(|| flag_credential(text, at)));
    }
    for at in memchr::memmem::find_iter(text.as_bytes(), b"chpasswd") {
        found.extend(login_passwords(text, at));
    }
    found.retain(|range| !is_placeholder(&text[range.clone()]));
    found
}

/// Whether the JSON text may hold a credential. False rules an object out without parsing it.
pub fn may_hold_credential(json: &str) -> bool {
    let holds = |at: usize| {
        if !is_credential_name(name_before(json, at).0) {
            return url_password(json, at).is_some();
        }
        let rest = json[at + 1..].trim_start();
        let empty =
            ["null", "true", "false", "\"\"", "[]", "{}"].iter().any(|nothing| rest.starts_with(nothing));
        !empty
    };
    static SIGNS: LazyLock<[Finder; 3]> =
        LazyLock::new(|| [" --", "PRIVATE KEY", "chpasswd"].map(Finder::new));
    let bytes = json.as_bytes();
    let ends_plain_key = |at: usize| matches!(&bytes[..at], [name @ .., b'"'] if ends_harmlessly(name));
    memchr::memchr3_iter(b'=', b':', b'>', bytes).any(|at| !ends_plain_key(at) && holds(at))
        || SIGNS.iter().any(|sign| sign.find(bytes).is_some())
}

/// What programs and APIs write in the place of a secret.
pub fn is_placeholder(value: &str) -> bool {
    matches!(value, "null" | "true" | "false" | "nil" | "<nil>" | "none" | "<sensitive>" | "<computed>")
        || value.bytes().all(|byte| byte == b'*')
        || value.starts_with("(sensitive")
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

/// The name before the separator at `at`, what stands before it, and whether it is quoted.
fn name_before(text: &str, at: usize) -> (&str, &str, bool) {
    let spaced = text[..at].trim_end_matches(' ');
    let bare = spaced.trim_end_matches(['"', '\'', '\\']);
    let start = bare.len() - bare.bytes().rev().take(80).take_while(|&byte| is_name_byte(byte)).count();
    (&bare[start..], &bare[..start], bare.len() < spaced.len())
}

fn assigned_credential(text: &str, at: usize) -> Option<Range<usize>> {
    let (name, before, quoted) = name_before(text, at);
    if !is_credential_name(name) {
        return None;
    }
    let rest = &text[at + 1..];
    let starts_line =
        || matches!(before.trim_end_matches([' ', '\t', '-']).chars().next_back(), None | Some('\n'));
    match text.as_bytes()[at] {
        b'>' => before.ends_with('<').then(|| at + 1..at + 1 + rest.find('<').unwrap_or(rest.len())),
        b'=' if rest.starts_with(['=', '>']) => None,
        b'=' => value_from(text, at + 1, name.eq_ignore_ascii_case("authorization")),
        // An ARN or an address has `secret:` or `token:` in its middle; Go's `Name:"value"` is quoted.
        _ if quoted || rest.trim_start_matches(' ').starts_with('"') => value_from(text, at + 1, false),
        _ if starts_line() || name.contains('-') && rest.starts_with(' ') => value_from(text, at + 1, true),
        _ => None,
    }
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

fn url_password(text: &str, at: usize) -> Option<Range<usize>> {
    let rest = text[at..].strip_prefix("://")?;
    let authority =
        &rest[..rest.find(|c: char| c.is_whitespace() || matches!(c, '/' | '"')).unwrap_or(rest.len())];
    let user_info = &authority[..authority.rfind('@')?];
    Some(at + 3 + user_info.find(':')? + 1..at + 3 + user_info.len())
}

fn private_key(text: &str, at: usize) -> Option<Range<usize>> {
    let header = text[at..].strip_prefix("-----BEGIN ")?;
    let (label, body) = header.split_once("-----").filter(|(label, _)| label.contains("PRIVATE KEY"))?;
    let start = text.len() - header.len() + label.len() + "-----".len();
    Some(start..start + body.find("-----END").unwrap_or(body.len()))
}

/// The `user:password` pairs that a script pipes to `chpasswd`, or that cloud-init lists under it.
fn login_passwords(text: &str, at: usize) -> Vec<Range<usize>> {
    const LINES: usize = 8;
    let start = text[..at].rfind('\n').map_or(0, |end| end + 1);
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

fn flag_credential(text: &str, at: usize) -> Option<Range<usize>> {
    let end = at + text[at..].bytes().take(80).take_while(|&byte| is_name_byte(byte)).count();
    let is_flag = text[..at].ends_with(' ') && text[end..].starts_with(' ') && !text[end..].starts_with(" -");
    (is_flag && is_credential_name(&text[at..end])).then(|| value_from(text, end, false)).flatten()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_of_credentials() {
        for name in
            ["password", "X-Auth-Token", "adminPass", "DB_PASS", "cipassword", "secret_access_key", "apiKey"]
        {
            assert!(is_credential_name(name), "{name}");
        }
        for name in ["kms_key_id", "public_key", "range_key", "bypass", "secret_id", "password_length", ""] {
            assert!(!is_credential_name(name), "{name}");
        }
    }

    #[test]
    fn credentials_inside_text() {
        for text in [
            "export DB_PASSWORD=s3c && run",
            r#"{"user": "é", "token": "s3c"}"#,
            r#"body="{\"password\":\"s3c\"}""#,
            "users:\n  - password: s3c\n",
            "postgres://app:s3c@db/app",
            "<Password>s3c</Password>",
            "join --token s3c --verbose",
            "echo 'ops:s3c' | chpasswd\necho a:b",
            "chpasswd:\n  list: |\n    root:s3c\n",
        ] {
            let found: Vec<_> = credentials_in(text).into_iter().map(|range| &text[range]).collect();
            assert_eq!(found, ["s3c"], "{text}");
            assert!(may_hold_credential(&serde_json::to_string(text).unwrap()), "{text}");
        }
    }

    #[test]
    fn an_arn_or_an_address_is_no_credential() {
        assert!(
            credentials_in("arn:aws:secretsmanager:eu:1:secret:name, random_id.token: failed").is_empty()
        );
    }
}
