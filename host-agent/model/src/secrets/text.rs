//! Finds the secrets inside one argument or message.

use std::borrow::Cow;
use std::ops::Range;

use super::MASK;
use super::names::{is_key_byte, is_login_flag, is_login_key, is_secret_flag, is_secret_key};

/// How the tokens of well-known issuers start: JWTs, GitHub, GitLab, Slack, Stripe, Google, Vault, Databricks.
const TOKEN_STARTS: &[&str] = &[
    "eyJ",
    "ghp_",
    "gho_",
    "ghs_",
    "github_pat_",
    "glpat-",
    "xoxb-",
    "xoxp-",
    "sk_live_",
    "AIza",
    "hvs.",
    "dapi",
];
const MIN_TOKEN_BYTES: usize = 24;

/// All that follows one of these, up to a space, is secret.
const TOKEN_LEADS: &[&str] =
    &["Bearer ", "hooks.slack.com/services/", "discord.com/api/webhooks/", ".webhook.office.com/"];

/// How far past a URL's scheme a password that holds `/` is looked for.
const MAX_ODD_USER_INFO: usize = 256;

/// Redacts one argument, and whatever is nested in it: option strings, URLs, JAAS text, JSON and other flags.
pub fn redact_argument(text: &str) -> Cow<'_, str> {
    let mut redacted = String::new();
    let (mut copied, mut at) = (0, 0);
    while at < text.len() {
        match secret_after(text, copied, at)
            .or_else(|| token_at(text, at))
            .filter(|secret| !secret.is_empty())
        {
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
    if sign == b':'
        && let Some(password) = bare_user_info(text, floor, at)
    {
        return Some(password);
    }
    if sign == b':' && ["oracle:thin", "oracle:oci", "oracle:oci8"].iter().any(|url| before.ends_with(url)) {
        return oracle_password(text, at + 1);
    }
    let padded = if sign == b' ' { before } else { before.trim_end_matches([' ', '"', '\'', '\\', ']']) };
    let key = &padded[padded.len() - padded.bytes().rev().take_while(|&byte| is_key_byte(byte)).count()..];
    let key_start = floor + padded.len() - key.len();
    // Only once a key matches: this runs for each space of a run.
    let start = || text.len() - after.trim_start_matches(' ').len();
    let names_secret = match sign {
        b' ' => is_secret_flag(key) && !after.starts_with("--") && !after.starts_with('='),
        b':' => {
            // A bare colon also separates the entries of a class path, so its key must start the word.
            let starts_word =
                matches!(&text.as_bytes()[..key_start], [] | [b'/'] | [.., b' '] | [.., b' ', b'/'])
                    && !after.starts_with(['/', '.']);
            let is_pair = after.starts_with(' ') || padded.len() < before.len();
            (starts_word || is_pair || key.eq_ignore_ascii_case("authorization")) && is_secret_key(key)
        }
        _ => is_secret_key(key),
    };
    if !names_secret {
        let names_login = if sign == b' ' { is_login_flag(key) } else { sign == b'=' && is_login_key(key) };
        return names_login.then(|| login_password(text, key_start, start())).flatten();
    }
    Some(value(text, key_start, start(), sign))
}

/// The value that is at `start`, of the key at `key_start`.
fn value(text: &str, key_start: usize, start: usize, sign: u8) -> Range<usize> {
    let Some(&opener) = text.as_bytes()[..key_start].last() else { return start..text.len() };
    quoted(text, start).unwrap_or_else(|| start..start + bare_length(&text[start..], opener, sign))
}

/// The password of a value at `start` that reads `user:password`.
fn login_password(text: &str, key_start: usize, start: usize) -> Option<Range<usize>> {
    let name = text[start..].bytes().take_while(|&byte| is_key_byte(byte) || b"@+\\\"'".contains(&byte));
    let colon = start + name.count();
    let has_password = text[colon..].starts_with(':') && !text[colon..].starts_with("://");
    has_password.then(|| colon + 1..value(text, key_start, start, b'=').end)
}

/// A token that its own first bytes, or those at `at`, give away.
fn token_at(text: &str, at: usize) -> Option<Range<usize>> {
    let (before, rest) = text.split_at_checked(at)?;
    if let Some(lead) = TOKEN_LEADS.iter().find(|lead| rest.starts_with(**lead)) {
        return Some(
            at + lead.len()..rest[lead.len()..].find(' ').map_or(text.len(), |end| at + lead.len() + end),
        );
    }
    if before.bytes().last().is_some_and(is_key_byte)
        || !TOKEN_STARTS.iter().any(|start| rest.starts_with(start))
    {
        return None;
    }
    let token = &rest[..rest.bytes().take_while(|&byte| is_key_byte(byte)).count()];
    (token.len() >= MIN_TOKEN_BYTES && token.contains(|c: char| c.is_ascii_digit()))
        .then_some(at..at + token.len())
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

/// The password of `user:password@host` with no scheme before it, whose colon is at `colon`.
fn bare_user_info(text: &str, floor: usize, colon: usize) -> Option<Range<usize>> {
    let before = text[floor..colon].trim_end_matches(|c: char| c.is_ascii() && is_key_byte(c as u8));
    if floor + before.len() == colon
        || !matches!(text[..floor + before.len()].bytes().last(), None | Some(b' ' | b'='))
    {
        return None;
    }
    let word = text[colon + 1..].split([' ', ':', '/', '=']).next()?;
    word.rfind('@').map(|end| colon + 1..colon + 1 + end)
}

/// The password of `user/password@host`.
fn oracle_password(text: &str, start: usize) -> Option<Range<usize>> {
    let login = text[start..].split([' ', ':']).next()?;
    let (slash, at) = (login.find('/')?, login.rfind('@')?);
    (slash < at).then_some(start + slash + 1..start + at)
}
