//! Finds the secrets that are whole arguments of a command line, or that only their neighbours give away.

use super::names::{is_key_byte, is_login_flag, is_secret_flag};
use super::{MASK, redact_argument};

/// Database clients take the password with these, and most other programs a port or a path.
const SHORT_PASSWORD_FLAGS: [&str; 3] = ["-p", "-P", "-w"];
const PASSWORD_WORDS: [&str; 3] = ["password", "passwd", "passphrase"];
const MIN_RANDOM_BYTES: usize = 20;
const MIN_HEXADECIMAL_BYTES: usize = 32;

/// Redacts a command line, in which a secret may be the argument after its flag.
pub fn redact_arguments(arguments: &[String]) -> Vec<String> {
    let names_user = arguments.iter().any(|argument| names_user(argument));
    let mut previous = "";
    let redact = |argument: &str, previous: &str| {
        let kept = kept_before_secret(argument, previous, names_user);
        kept.map_or_else(|| redact_argument(argument).into_owned(), |kept| format!("{kept}{MASK}"))
    };
    arguments.iter().map(|argument| redact(argument, std::mem::replace(&mut previous, argument))).collect()
}

/// As `--user`, `--user=ann`, MySQL's `-uann` and Beeline's `-n` do.
fn names_user(argument: &str) -> bool {
    argument == "-n" || argument.starts_with("-u") || argument.split('=').next().is_some_and(is_login_flag)
}

/// If the argument ends in a secret, what comes before that.
fn kept_before_secret<'a>(argument: &'a str, previous: &str, names_user: bool) -> Option<&'a str> {
    if argument.starts_with("--") {
        return None;
    }
    let is_short_password = names_user
        && SHORT_PASSWORD_FLAGS.contains(&previous)
        && argument.parse::<u16>().is_err()
        && !argument.starts_with(['/', '-']);
    let is_named = is_secret_flag(previous)
        || PASSWORD_WORDS.iter().any(|word| previous.trim_start_matches('/').eq_ignore_ascii_case(word));
    if is_named || is_short_password || looks_random(argument) {
        return Some("");
    }
    // MySQL's tools join the password to its flag. `-port` and its like are only letters.
    let joined = argument.strip_prefix("-p").filter(|_| names_user && !argument.contains('='));
    if joined
        .is_some_and(|rest| rest.parse::<u16>().is_err() && rest.contains(|c: char| !c.is_ascii_lowercase()))
    {
        return Some("-p");
    }
    let colon = argument
        .find(':')
        .filter(|&colon| is_login_flag(previous) && !argument[colon..].starts_with("://"))?;
    // After `-u`, Beeline takes a JDBC URL.
    (!argument.starts_with("jdbc:")).then(|| &argument[..=colon])
}

/// Whether it is a key in hexadecimal or Base64. Unlike names and paths, those change between lower case,
/// upper case and digits at most of their characters.
fn looks_random(argument: &str) -> bool {
    let bytes = argument.trim_end_matches('=').as_bytes();
    if bytes.len() >= MIN_HEXADECIMAL_BYTES && bytes.iter().all(u8::is_ascii_hexdigit) {
        return true;
    }
    let is_base64 = bytes.iter().all(|&byte| byte != b'.' && is_key_byte(byte) || b"+/".contains(&byte));
    let has_both_cases = bytes.iter().any(u8::is_ascii_lowercase) && bytes.iter().any(u8::is_ascii_uppercase);
    let class = |byte: u8| (byte.is_ascii_lowercase(), byte.is_ascii_uppercase());
    // The capital that starts a word is no change.
    let starts_word =
        |triple: &[u8]| triple[0].is_ascii_uppercase() && triple[1..].iter().all(u8::is_ascii_lowercase);
    let changes =
        bytes.windows(3).filter(|triple| class(triple[0]) != class(triple[1]) && !starts_word(triple));
    bytes.len() >= MIN_RANDOM_BYTES && is_base64 && has_both_cases && changes.count() * 3 >= bytes.len()
}
