//! Which names hold credentials.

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
    "webhookurl",
    "dsn",
    "requirepass",
    "storepass",
    "keypass",
    "rootpass",
    "dbpass",
    "masterauth",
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
    "encryption",
    "decryption",
    "hmac",
    "jwt",
    "write",
    "integration",
];

/// Words that make an environment variable `..._KEY` no credential. People name these freely, so any other does.
const PLAIN_KEYS: &[&str] = &[
    "public",
    "pub",
    "publishable",
    "site",
    "ssh",
    "gpg",
    "kms",
    "cmk",
    "hash",
    "range",
    "sort",
    "partition",
    "primary",
    "foreign",
    "routing",
    "cache",
    "object",
    "s3",
    "bucket",
    "state",
    "tag",
    "project",
    "config",
];

/// Endings that count only as a word of their own: `admin_pass` and `adminPass`, not `bypass`.
const WORDS: &[&str] = &["pass", "pwd", "pw", "psk", "sig", "pat", "salt"];

/// Words that make `..._AUTH` a switch. After the name of a service, as in `REDIS_AUTH`, it is the password.
const SWITCHES: &[&str] = &["enable", "disable", "use", "require", "skip", "no", "iam"];

/// Words after a credential's name that only say which one it is: `PASSWORD_PROD`, `secret_key_base`.
const QUALIFIERS: &[&str] = &[
    "base",
    "base64",
    "b64",
    "hex",
    "raw",
    "plain",
    "plaintext",
    "hash",
    "json",
    "value",
    "old",
    "new",
    "primary",
    "secondary",
    "prod",
    "production",
    "live",
    "stage",
    "staging",
    "dev",
    "development",
    "test",
    "qa",
    "admin",
    "root",
    "ro",
    "rw",
];

/// Last words that make an environment variable a fact about a credential: `DB_PASSWORD_FILE`.
const DESCRIPTIONS: &[&str] = &[
    "id",
    "ids",
    "name",
    "names",
    "arn",
    "file",
    "path",
    "dir",
    "url",
    "uri",
    "endpoint",
    "length",
    "version",
    "type",
    "ttl",
    "expiry",
    "expiration",
    "seconds",
    "minutes",
    "hours",
    "days",
    "enabled",
    "required",
    "policy",
    "region",
    "prefix",
    "header",
    "ref",
];

/// Bit `last` of entry `before` is set where a listed word ends in those two letters, as `o` and `r`
/// in `...or`. Every key of a large plan is looked at, and this rules most of them out.
const LAST_PAIRS: [u32; 32] = with_last_pairs(
    with_last_pairs(with_last_pairs(with_last_pairs([0; 32], ENDINGS), WORDS), QUALIFIERS),
    &["key", "keys"],
);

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
    let mut stem = name;
    while !ends_as_credential(stem) {
        let unnumbered = stem.trim_end_matches(|c: char| c.is_ascii_digit());
        stem = match stem.rsplit_once(['_', '-']) {
            Some((before, last)) if is_among(QUALIFIERS, last) || is_version(last) => before,
            _ if unnumbered.len() < stem.len() => unnumbered,
            _ => return is_credential_variable(name),
        };
    }
    true
}

fn is_among(words: &[&str], word: &str) -> bool {
    words.iter().any(|listed| listed.eq_ignore_ascii_case(word))
}

fn is_version(word: &str) -> bool {
    word.trim_start_matches(['v', 'V']).parse::<u32>().is_ok()
}

/// People name environment variables freely, so in `PASSWORD_FOR_BILLING` any word may say it.
fn is_credential_variable(name: &str) -> bool {
    let is_said = |word| matches!(word, "PASSWORD" | "PASSWD" | "PASSPHRASE" | "SECRET" | "TOKEN" | "APIKEY");
    let mut backwards = name.rsplit('_');
    !name.contains(|c: char| c.is_lowercase())
        && match (backwards.next().unwrap_or_default(), backwards.next()) {
            ("KEY", Some(kind)) if !is_among(PLAIN_KEYS, kind) => true,
            ("AUTH", Some(service)) if !is_among(SWITCHES, service) => true,
            (last, _) => name.split('_').any(is_said) && !is_among(DESCRIPTIONS, last),
        }
}

fn ends_as_credential(name: &str) -> bool {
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
        || squashed
            .strip_suffix(b"key")
            .or(squashed.strip_suffix(b"keys"))
            .is_some_and(|kind| KEY_KINDS.iter().any(|known| ends(kind, known)))
        || WORDS.iter().any(|word| ends(squashed, word) && ends_with_word(name.as_bytes(), word.len()))
}

pub(super) fn ends_harmlessly(name: &[u8]) -> bool {
    matches!(name, [.., before, last] if before.is_ascii_alphabetic()
        && last.is_ascii_lowercase()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_of_credentials() {
        let names = "password X-Auth-Token adminPass DB_PASS cipassword secret_access_key apiKey SECRET_KEY_BASE ENCRYPTION_KEY \
                     PASSWORD_PROD db_password_1 secret_key_v2 api_keys GITHUB_PAT SLACK_WEBHOOK_URL TOKEN_FOR_CI password2 \
                     STRIPE_KEY REDIS_AUTH";
        names.split(' ').for_each(|name| assert!(is_credential_name(name), "{name}"));
    }

    #[test]
    fn names_that_only_speak_of_credentials() {
        let names = "kms_key_id public_key range_key bypass secret_id secret_name password_length ssh_keys compat \
                     DB_PASSWORD_FILE SECRET_ARN TOKEN_TTL_SECONDS password_policy ipv4 \
                     KEY KMS_KEY SSH_PUBLIC_KEY PARTITION_KEY ENABLE_AUTH ";
        names.split(' ').for_each(|name| assert!(!is_credential_name(name), "{name}"));
    }
}
