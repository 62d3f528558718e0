//! Takes secrets out of command lines and messages. When in doubt it hides too much rather than too little.

use std::borrow::Cow;
use std::ops::Range;

/// What stands in for a secret.
pub const MASK: &str = "***";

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

/// How far past a URL's scheme a password that holds `/` is looked for.
const MAX_ODD_USER_INFO: usize = 256;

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

/// Redacts a command line, in which a secret may be the argument after its flag.
pub fn redact_arguments(arguments: &[String]) -> Vec<String> {
    let mut previous = "";
    let redact = |argument: &'_ String, previous: &str| {
        if is_secret_flag(previous) && !argument.starts_with("--") {
            MASK.to_owned()
        } else {
            redact_argument(argument).into_owned()
        }
    };
    arguments.iter().map(|argument| redact(argument, std::mem::replace(&mut previous, argument))).collect()
}

fn is_secret_flag(word: &str) -> bool {
    let takes_no_value = word.starts_with("-D") || word.starts_with("-X");
    word.starts_with('-') && !takes_no_value && word.bytes().all(is_key_byte) && is_secret_key(word)
}

/// Redacts one argument, and whatever is nested in it: option strings, URLs, JAAS text, JSON and other flags.
pub fn redact_argument(text: &str) -> Cow<'_, str> {
    let mut redacted = String::new();
    let (mut copied, mut at) = (0, 0);
    while at < text.len() {
        match secret_after(text, copied, at).filter(|secret| !secret.is_empty()) {
            Some(secret) => {
                redacted.push_str(&text[copied..secret.start]);
                redacted.push_str(MASK);
                (copied, at) = (secret.end, secret.end);
            }
            None => at += 1,
        }
    }
    if copied == 0 { Cow::Borrowed(text) } else { Cow::Owned(redacted + &text[copied..]) }
}

fn is_key_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_' | b'-')
}

/// The secret that the byte at `at` introduces, if it does. Nothing before `floor` is looked at.
fn secret_after(text: &str, floor: usize, at: usize) -> Option<Range<usize>> {
    let sign = text.as_bytes()[at];
    if !matches!(sign, b'=' | b':' | b' ') {
        return None;
    }
    let (before, after) = (&text[floor..at], &text[at + 1..]);
    if sign == b':' && after.starts_with("//") {
        return user_info(text, at + 3);
    }
    if sign == b':' && ["oracle:thin", "oracle:oci", "oracle:oci8"].iter().any(|url| before.ends_with(url)) {
        return oracle_password(text, at + 1);
    }
    let padded = if sign == b' ' { before } else { before.trim_end_matches([' ', '"', '\'', '\\', ']']) };
    let key = &padded[padded.len() - padded.bytes().rev().take_while(|&byte| is_key_byte(byte)).count()..];
    let names_secret = match sign {
        b' ' => is_secret_flag(key) && !after.starts_with("--") && !after.starts_with('='),
        // A bare colon also separates the entries of a class path.
        b':' => {
            (after.starts_with(' ')
                || padded.len() < before.len()
                || key.eq_ignore_ascii_case("authorization"))
                && is_secret_key(key)
        }
        _ => is_secret_key(key),
    };
    if !names_secret {
        return None;
    }
    let key_start = floor + padded.len() - key.len();
    let start = text.len() - after.trim_start_matches(' ').len();
    let Some(&opener) = text.as_bytes()[..key_start].last() else {
        return Some(start..text.len());
    };
    Some(quoted(text, start).unwrap_or_else(|| start..start + bare_length(&text[start..], opener, sign)))
}

/// The inside of the quotes or braces that open at `start`.
fn quoted(text: &str, start: usize) -> Option<Range<usize>> {
    let pairs = [("\\\"", "\\\""), ("\"", "\""), ("'", "'"), ("{", "}")];
    let (open, close) = pairs.into_iter().find(|(open, _)| text[start..].starts_with(open))?;
    let inside = &text[start + open.len()..];
    let closes = |&(at, _): &(usize, &str)| {
        let next = inside[at + close.len()..].chars().next();
        !inside[..at].ends_with('\\') && next.is_none_or(|next| " \t\r\n,;&}\"'".contains(next))
    };
    let length = inside.match_indices(close).find(closes).map_or(inside.len(), |(at, _)| at);
    Some(start + open.len()..start + open.len() + length)
}

/// The length of an unquoted value. What came before its key tells what kind of list it is in.
fn bare_length(value: &str, opener: u8, sign: u8) -> usize {
    let separator = match opener {
        _ if sign == b':' => return value.len(),
        b'?' | b'&' => b'&',
        b';' => b';',
        b' ' | b'\t' | b'\n' => b' ',
        _ => b',',
    };
    let bytes = value.as_bytes();
    let starts_pair = |at: usize| {
        let key_length = bytes[at..].iter().take_while(|&&byte| is_key_byte(byte)).count();
        key_length > 0 && bytes.get(at + key_length) == Some(&b'=')
    };
    // A separator may be part of the secret, so it ends the value only if another pair or flag follows.
    let ends = |&at: &usize| {
        bytes[at..].starts_with(b" -")
            || bytes[at] == separator && bytes[at - 1] != b'\\' && starts_pair(at + 1)
    };
    (1..bytes.len()).find(ends).unwrap_or(bytes.len())
}

/// The password of `user:password@host`, or all of `token@host`, in a URL whose authority is at `start`.
fn user_info(text: &str, start: usize) -> Option<Range<usize>> {
    let rest = &text[start..];
    let authority = &rest[..rest.find(['/', ' ']).unwrap_or(rest.len())];
    let colon = authority.find(':');
    let end = authority.rfind('@').or_else(|| {
        // What follows the colon is no port, so it is a password with a `/` or a space in it.
        let port = authority[colon? + 1..].split([',', ';', '?']).next()?;
        let is_port = !port.is_empty() && port.bytes().all(|byte| byte.is_ascii_digit());
        let nearby = &rest.as_bytes()[..rest.len().min(MAX_ODD_USER_INFO)];
        nearby.iter().position(|&byte| byte == b'@').filter(|_| !is_port && !authority.starts_with('['))
    })?;
    // `host;user=a@b;password=c` has an `@` but no user info.
    if rest[..colon.unwrap_or(end).min(end)].contains([';', '?', '=']) {
        return None;
    }
    let secret = colon.filter(|&colon| colon < end).map_or(0, |colon| colon + 1);
    let is_port_then_pairs = rest[secret..end]
        .split_once([';', '?', ','])
        .is_some_and(|(port, pairs)| secret > 0 && port.parse::<u16>().is_ok() && pairs.contains('='));
    (!is_port_then_pairs).then_some(start + secret..start + end)
}

/// The password of `user/password@host`.
fn oracle_password(text: &str, start: usize) -> Option<Range<usize>> {
    let login = text[start..].split([' ', ':']).next()?;
    let (slash, at) = (login.find('/')?, login.rfind('@')?);
    (slash < at).then_some(start + slash + 1..start + at)
}
