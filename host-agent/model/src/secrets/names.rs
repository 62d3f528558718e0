//! The keys and flags that name a secret.

/// A key that holds one of these anywhere, once its punctuation is gone, names a secret.
const SECRET_PARTS: &[&str] = &[
    "accesskey",
    "accountkey",
    "apikey",
    "authorization",
    "azuresas",
    "connectionstring",
    "credential",
    "jaasconfig",
    "keypass",
    "passcode",
    "passphrase",
    "passwd",
    "password",
    "privatekey",
    "secret",
    "storepass",
    "token",
    "userinfo",
    "webhook",
];

/// These are too short or common to look for inside other words, so they count only as a key's last word.
const SECRET_ENDINGS: &[&str] = &[
    "auth",
    "bearer",
    "cookie",
    "creds",
    "dsn",
    "header",
    "headers",
    "jwt",
    "pin",
    "psk",
    "pw",
    "sas",
    "sig",
    "signature",
];

/// These also count at the end of a last word, as in `dbpass`, unless that is an ordinary word.
const SECRET_SUFFIXES: &[&str] = &["key", "pass", "pwd"];
const ORDINARY_WORDS: &[&str] = &["bypass", "compass", "hotkey", "monkey", "turkey"];

/// The last words of keys whose value may be `user:password`.
const LOGIN_ENDINGS: &[&str] = &["account", "login", "u", "user", "userid", "username"];

/// Whether the value of an option, property, variable or URL parameter with this name is a secret.
pub fn is_secret_key(key: &str) -> bool {
    let key = key.strip_prefix("-D").unwrap_or(key);
    let letters: String =
        key.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect();
    let word = last_word(key).to_ascii_lowercase();
    SECRET_PARTS.iter().any(|part| letters.contains(part))
        || SECRET_ENDINGS.contains(&&*word)
        || SECRET_SUFFIXES.iter().any(|suffix| word.ends_with(suffix)) && !ORDINARY_WORDS.contains(&&*word)
}

/// The last word of `a.b_c`, `a-b` or `camelCase`.
fn last_word(key: &str) -> &str {
    let word = key.rsplit(|c: char| !c.is_ascii_alphanumeric()).next().unwrap_or(key);
    let hump = word
        .as_bytes()
        .windows(2)
        .rposition(|pair| !pair[0].is_ascii_uppercase() && pair[1].is_ascii_uppercase());
    &word[hump.map_or(0, |before| before + 1)..]
}

pub(super) fn is_secret_flag(word: &str) -> bool {
    is_flag(word) && is_secret_key(word)
}

pub(super) fn is_login_key(key: &str) -> bool {
    let word = last_word(key.strip_prefix("-D").unwrap_or(key));
    LOGIN_ENDINGS.iter().any(|ending| word.eq_ignore_ascii_case(ending))
}

pub(super) fn is_login_flag(word: &str) -> bool {
    is_flag(word) && is_login_key(word)
}

/// Whether the next argument may be its value.
fn is_flag(word: &str) -> bool {
    let takes_no_value = word.starts_with("-D") || word.starts_with("-X");
    word.starts_with('-') && !takes_no_value && word.bytes().all(is_key_byte)
}

pub(super) fn is_key_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_' | b'-')
}
