//! Sizes and durations as people type them.

use std::time::Duration;

use serde::{Deserialize, Deserializer, de};

/// A number of bytes. `k`, `m`, `g` and `t`, with or without `b` or `ib`, are powers of 1024.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size(pub u64);

/// A duration in `ms`, `s`, `m`, `h` or `d`. A bare number is milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Interval(pub Duration);

impl<'de> Deserialize<'de> for Size {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let bytes = scaled(&text, |unit| match unit {
            "" | "b" | "byte" | "bytes" => Some(1),
            "k" | "kb" | "kib" => Some(1 << 10),
            "m" | "mb" | "mib" => Some(1 << 20),
            "g" | "gb" | "gib" => Some(1 << 30),
            "t" | "tb" | "tib" => Some(1 << 40),
            _ => None,
        });
        bytes.map(Self).ok_or_else(|| {
            de::Error::custom(format_args!("`{text}` is not a size; write it like 4096, 64kb or 1.5gb"))
        })
    }
}

impl<'de> Deserialize<'de> for Interval {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let millis = scaled(&text, |unit| match unit {
            "" | "ms" => Some(1),
            "s" | "sec" => Some(1000),
            "m" | "min" => Some(60_000),
            "h" => Some(3_600_000),
            "d" => Some(86_400_000),
            _ => None,
        });
        millis.map(|millis| Self(Duration::from_millis(millis))).ok_or_else(|| {
            de::Error::custom(format_args!("`{text}` is not a duration; write it like 250ms, 5s or 2m"))
        })
    }
}

/// A decimal number times the factor of its unit, rounded down. Whole numbers keep this exact, and
/// keep the float parser out of small plugins.
fn scaled(text: &str, factor: impl Fn(&str) -> Option<u64>) -> Option<u64> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let (whole, fraction) = number.trim().split_once('.').unwrap_or((number.trim(), ""));
    // A comma groups thousands. `1,5gb` is someone's 1.5, and must not become 15.
    if whole.split(',').skip(1).any(|group| group.len() != 3) {
        return None;
    }
    let digits: String = whole.chars().filter(|c| !matches!(c, ',' | '_')).chain(fraction.chars()).collect();
    let product =
        digits.parse::<u128>().ok()?.checked_mul(factor(&unit.trim().to_ascii_lowercase())?.into())?;
    (product / 10u128.checked_pow(fraction.len() as u32)?).try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn size(text: &str) -> Option<u64> {
        serde_json::from_value::<Size>(text.into()).ok().map(|size| size.0)
    }

    #[test]
    fn sizes_are_exact() {
        assert_eq!(size("1,024 bytes"), Some(1024));
        assert_eq!(size(".5K"), Some(512));
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..1000 {
            let (whole, quarters) = (random.u64(..1 << 30), random.u64(..4));
            let text = format!("{whole}.{:02}mb", quarters * 25);
            assert_eq!(size(&text), Some((whole << 20) + (quarters << 18)), "{text}");
        }
    }

    #[test]
    fn doubtful_sizes_are_refused() {
        for text in ["", "mb", "1,5gb", "1e3", "1.2.3", "99999999999tb", "1 parsec", "é"] {
            assert_eq!(size(text), None, "{text}");
        }
    }
}
