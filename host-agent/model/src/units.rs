//! Sizes, durations and switches as people write them. An error says what to write, and never repeats the text.

use std::time::Duration;

/// Bytes, from a number with an optional unit: `512`, `1.5 GB`, `128m`, `1t`. Units are powers of 1024.
pub fn parse_size(text: &str) -> Result<u64, String> {
    let bytes = scale(text, |unit| {
        let power = match unit {
            "" | "b" | "byte" | "bytes" => 0,
            "k" | "kb" | "kib" => 1,
            "m" | "mb" | "mib" => 2,
            "g" | "gb" | "gib" => 3,
            "t" | "tb" | "tib" => 4,
            _ => return None,
        };
        Some(1024_u64.pow(power))
    });
    bytes.ok_or_else(|| "not a size; write bytes, or a number with kb, mb, gb or tb, such as `128mb`".into())
}

/// A duration, from a number with an optional unit: `250`, `5s`, `1.5m`. A bare number is milliseconds.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    const SECOND: u64 = 1_000_000_000;
    let nanos = scale(text, |unit| match unit {
        "ns" => Some(1),
        "us" | "µs" => Some(1_000),
        "" | "ms" => Some(1_000_000),
        "s" | "sec" | "second" | "seconds" => Some(SECOND),
        "m" | "min" | "minute" | "minutes" => Some(60 * SECOND),
        "h" | "hour" | "hours" => Some(3_600 * SECOND),
        "d" | "day" | "days" => Some(86_400 * SECOND),
        _ => None,
    });
    nanos.map(Duration::from_nanos).ok_or_else(|| {
        "not a duration; write milliseconds, or a number with ms, s, m or h, such as `5s`".into()
    })
}

pub fn parse_bool(text: &str) -> Result<bool, String> {
    match text.trim().to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" | "1" => Ok(true),
        "false" | "no" | "off" | "0" => Ok(false),
        _ => Err("write `true` or `false`".into()),
    }
}

/// A decimal number times its unit, truncated. Whole-number arithmetic keeps `0.1s` exact.
fn scale(text: &str, factor_of: impl Fn(&str) -> Option<u64>) -> Option<u64> {
    let text = text.trim();
    let text = text.strip_prefix('+').unwrap_or(text);
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let factor = factor_of(&unit.to_lowercase())?;
    let (whole, fraction) = number.trim_end().split_once('.').unwrap_or((number.trim_end(), ""));
    // `1,5` may mean one and a half, so a comma is taken only as a thousands separator.
    if whole.split(',').skip(1).any(|group| group.len() != 3) {
        return None;
    }
    let digits = whole.replace([',', '_'], "") + fraction;
    if !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let scaled = digits.parse::<u128>().ok()?.checked_mul(factor.into())?;
    (scaled / 10_u128.checked_pow(fraction.len().try_into().ok()?)?).try_into().ok()
}
