//! Which names hold credentials, and where a text spells one out.

mod finders;
mod names;

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use memchr::memmem;

use self::finders::Found;
pub use self::names::is_credential_name;

/// One way in which texts spell out a credential.
struct Form {
    signs: Signs,
    /// Reads it, given where its sign starts.
    find: Finder,
    /// In each, the credential is the one piece that starts with `s3c`.
    #[cfg_attr(not(test), expect(dead_code, reason = "they are for readers, and for the test of each row"))]
    examples: &'static [&'static str],
}

enum Signs {
    /// `=`, `:` or `>`.
    Separator,
    /// `--`. Among the words, one so short would slow the search for all of them.
    Dashes,
    Words(&'static [&'static str]),
}

enum Finder {
    One(fn(&str, usize) -> Option<Range<usize>>),
    Several(fn(&str, usize) -> Found),
}

const FORMS: &[Form] = &[
    Form {
        signs: Signs::Separator,
        find: Finder::One(finders::assigned),
        examples: &[
            "export DB_PASSWORD=s3c && run",
            r#"{"user": "é", "token": "s3c"}"#,
            r#"body="{\"password\":\"s3c\"}""#,
            "<Password>s3c</Password>",
            "users:\n  - password: s3c\n",
            "spring.datasource.password: s3c\n",
            "db: {user: app, password: s3c}",
            "db:\n  password: |\n    s3c\n  user: app\n",
            r#"curl -H "X-Api-Key: s3c" https://example.com"#,
        ],
    },
    Form {
        signs: Signs::Words(&["://"]),
        find: Finder::One(finders::in_url),
        examples: &[
            "postgres://app:s3c@db/app",
            "postgres://app:s3c/x@db/app",
            "https://s3c0123456789@example.com/a.git",
        ],
    },
    Form {
        signs: Signs::Words(&["@tcp(", "@unix("]),
        find: Finder::One(finders::in_go_dsn),
        examples: &["app:s3c@tcp(db:3306)/app"],
    },
    Form {
        signs: Signs::Words(&["-----BEGIN "]),
        find: Finder::One(finders::private_key),
        examples: &[
            "-----BEGIN EC PRIVATE KEY-----s3c-----END EC PRIVATE KEY-----",
            "echo '-----BEGIN PRIVATE KEY-----s3c-----END PRIVATE KEY-----'",
        ],
    },
    Form {
        signs: Signs::Words(&[" -u ", " --user "]),
        find: Finder::One(finders::after_user_flag),
        examples: &["curl -s -u admin:s3c https://example.com", "curl --user 'admin:s3c' example.com"],
    },
    Form {
        signs: Signs::Dashes,
        find: Finder::One(finders::after_long_flag),
        examples: &["join --token s3c --verbose", r#"["run", "--password", "s3c"]"#],
    },
    Form {
        signs: Signs::Words(&[" -p", " -a ", " -P "]),
        find: Finder::One(finders::after_short_flag),
        examples: &[
            "mkdir -p /data; mysql -uroot -ps3c app",
            "docker login -u ci -p s3c",
            "redis-cli -a s3c ping",
        ],
    },
    Form {
        signs: Signs::Words(&[
            "PASSWORD '",
            "password '",
            "IDENTIFIED BY '",
            "identified by '",
            "SecureString '",
            "SecureString \"",
        ]),
        find: Finder::One(finders::in_quotes),
        examples: &[
            "CREATE ROLE app PASSWORD 's3c';",
            "ALTER USER a IDENTIFIED BY 's3c'",
            "ConvertTo-SecureString 's3c' -Force",
        ],
    },
    Form {
        signs: Signs::Words(&["ENV ", "configure set "]),
        find: Finder::One(finders::after_setter),
        examples: &["ENV API_TOKEN s3c\nENV HOME /app", "aws configure set aws_secret_access_key s3c"],
    },
    Form {
        signs: Signs::Words(&["value", "Value"]),
        find: Finder::One(finders::in_pair),
        examples: &[
            r#"[{"name":"HOME","value":"/"},{"name":"DB_PASSWORD","value":"s3c"}]"#,
            r#"{"value":"s3c","name":"DB_PASSWORD"}"#,
            "env:\n  - name: DB_PASSWORD\n    value: s3c\n  - name: HOME\n    value: /\n",
        ],
    },
    Form {
        signs: Signs::Words(&["kind: Secret\n", "kind: Secret\r", "kind: Secret\\", "\"kind\": \"Secret\""]),
        find: Finder::Several(finders::in_secret_manifest),
        examples: &["kind: Secret\nmetadata:\n  name: a\ndata:\n  s3c: x\n"],
    },
    Form {
        signs: Signs::Words(&["chpasswd"]),
        find: Finder::Several(finders::login_passwords),
        examples: &["echo 'ops:s3c' | chpasswd\necho a:b", "chpasswd:\n  list: |\n    root:s3c\n"],
    },
    Form {
        signs: Signs::Words(&["net user ", "rabbitmqctl add_user ", "rabbitmqctl change_password "]),
        find: Finder::One(finders::after_user_name),
        examples: &["net user guest /active:no\nnet user ops s3c /add", "rabbitmqctl add_user app 's3c'"],
    },
    Form {
        signs: Signs::Words(&["htpasswd ", "mosquitto_passwd "]),
        find: Finder::One(finders::after_batch_flag),
        examples: &["htpasswd -c users ann\nhtpasswd -c -b users ops s3c", "htpasswd -nbB ops s3c > users"],
    },
    Form {
        signs: Signs::Words(&["Bearer "]),
        find: Finder::One(finders::after_bearer),
        examples: &["send Bearer s3c0123456789 now"],
    },
    Form {
        signs: Signs::Words(&[
            "ghp_",
            "gho_",
            "ghs_",
            "github_pat_",
            "glpat-",
            "xoxb-",
            "xoxp-",
            "sk_live_",
            "rk_live_",
            "whsec_",
            "ghu_",
            "glrt-",
            "glsa_",
            "xapp-",
            "tskey-",
            "dckr_pat_",
            "dop_v1_",
            "sk-ant-",
            "sk-proj-",
            "pypi-AgE",
            "AIzaSy",
            "hvs.",
            "hooks.slack.com/services/",
        ]),
        find: Finder::One(finders::prefixed_token),
        examples: &["clone with ghp_s3c012345678901234567890 now"],
    },
    Form {
        signs: Signs::Words(&["eyJ"]),
        find: Finder::One(finders::web_token),
        examples: &["use eyJs3c0123456789.eyJ0123456789.0123456789 now"],
    },
];

/// Finds every word that is a sign, and gives the form of each.
static WORDS: LazyLock<Option<(AhoCorasick, Vec<&Form>)>> = LazyLock::new(|| {
    let words = |form: &'static Form| {
        let words = if let Signs::Words(words) = form.signs { words } else { &[] };
        words.iter().map(move |word| (*word, form))
    };
    let (words, forms): (Vec<_>, _) = FORMS.iter().flat_map(words).unzip();
    Some((AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(words).ok()?, forms))
});

impl Form {
    fn read(&self, text: &str, at: usize) -> Found {
        let mut found = match self.find {
            Finder::One(find) => find(text, at).into_iter().collect(),
            Finder::Several(find) => find(text, at),
        };
        found.retain(|range| !is_no_secret(&text[range.clone()]));
        found
    }
}

fn words_in(text: &str) -> impl Iterator<Item = (usize, &'static Form)> {
    static DASHES: LazyLock<memmem::Finder> = LazyLock::new(|| memmem::Finder::new("--"));
    let flags = DASHES.find_iter(text.as_bytes()).flat_map(|at| {
        FORMS.iter().filter(|form| matches!(form.signs, Signs::Dashes)).map(move |form| (at, form))
    });
    let words = WORDS.iter().flat_map(move |(words, forms)| {
        words.find_iter(text).map(|word| (word.start(), forms[word.pattern()]))
    });
    words.chain(flags)
}

fn separators_in(text: &str) -> impl Iterator<Item = usize> {
    memchr::memchr3_iter(b'=', b':', b'>', text.as_bytes())
}

/// The credentials that `text` spells out. They may overlap.
pub fn credentials_in(text: &str) -> Vec<Range<usize>> {
    let mut found: Found = Vec::new();
    for form in FORMS.iter().filter(|form| matches!(form.signs, Signs::Separator)) {
        for at in separators_in(text) {
            if found.last().is_none_or(|last| last.end <= at) {
                found.extend(form.read(text, at));
            }
        }
    }
    found.extend(words_in(text).flat_map(|(at, form)| form.read(text, at)));
    found
}

/// Whether the JSON text may hold a credential. False rules an object out without parsing it.
/// `names` remembers the answer for each name, since every object of a type has the same ones.
pub fn may_hold_credential(json: &str, names: &mut foldhash::HashMap<String, bool>) -> bool {
    static SECRET_KIND: LazyLock<memmem::Finder> = LazyLock::new(|| memmem::Finder::new("\"Secret\""));
    let mut holds = |at: usize| {
        let (name, rest) = (finders::name_before(json, at).0, json[at + 1..].trim_start());
        let known = names.get(name).copied();
        known.unwrap_or_else(|| *names.entry(name.into()).or_insert(is_credential_name(name)))
            && !["null", "true", "false", "\"\"", "[]", "{}"].iter().any(|nothing| rest.starts_with(nothing))
    };
    let bytes = json.as_bytes();
    let ends_plain_key =
        |at: usize| matches!(&bytes[..at], [name @ .., b'"'] if names::ends_harmlessly(name));
    // These signs are in many ordinary objects, and JSON's escapes do not hide their forms.
    let is_common =
        |at: usize| ["://", "--", "value", "Value"].iter().any(|sign| json[at..].starts_with(sign));
    separators_in(json).any(|at| !ends_plain_key(at) && holds(at))
        || words_in(json).any(|(at, form)| !is_common(at) || !form.read(json, at).is_empty())
        || SECRET_KIND.find(bytes).is_some()
}

/// What programs and APIs write in the place of a secret, or a reference to where one is kept.
pub fn is_no_secret(value: &str) -> bool {
    matches!(value, "null" | "true" | "false" | "nil" | "<nil>" | "none" | "<sensitive>" | "<computed>")
        || value.bytes().all(|byte| byte == b'*')
        || ["(sensitive", "arn:aws", "/subscriptions/"].iter().any(|start| value.starts_with(start))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_finds_the_credential_of_its_examples() {
        for (form, text) in FORMS.iter().flat_map(|form| form.examples.iter().map(move |text| (form, *text)))
        {
            let own = words_in(text).filter(|(_, other)| other.examples == form.examples).map(|(at, _)| at);
            let signs: Vec<usize> = if matches!(form.signs, Signs::Separator) {
                separators_in(text).collect()
            } else {
                own.collect()
            };
            assert!(signs.iter().any(|&at| !form.read(text, at).is_empty()), "{text}");
            let found: Vec<_> = credentials_in(text).into_iter().map(|range| &text[range]).collect();
            assert!(
                matches!(found[..], [one] if one.contains("s3c") && !one.contains(['"', '\n', '@'])),
                "{text}: {found:?}"
            );
            assert!(
                may_hold_credential(&serde_json::to_string(text).unwrap(), &mut Default::default()),
                "{text}"
            );
        }
    }

    #[test]
    fn what_only_looks_like_a_credential_is_left() {
        for text in [
            "arn:aws:secretsmanager:eu:1:secret:name, random_id.token: failed",
            "git::ssh://git@example.com/a.git and https://example.com:8443/a@v1",
            "mkdir -p /data && docker run -p 80:80 -u 1000:1000 app",
            r#"{"name":"DB_PASSWORD","valueFrom":"/app/db"}"#,
            "PASSWORD=arn:aws:ssm:eu:1:parameter/db",
            "login --password --verbose",
        ] {
            assert!(credentials_in(text).is_empty(), "{text}");
        }
    }
}
