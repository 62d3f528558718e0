use std::time::Duration;

use sandweft_model::units::{parse_duration, parse_size};

#[test]
fn sizes() {
    let cases = [("512", 512), ("1.5 KB", 1536), ("1,024 bytes", 1024), ("128m", 128 << 20), ("1t", 1 << 40)];
    for (text, bytes) in cases {
        assert_eq!(parse_size(text), Ok(bytes), "{text}");
    }
    for text in ["", "mb", ".", "-1", "1,5mb", "1.2.3", "1 2", "5 parsecs", "1e3", "16777216t", "++1"] {
        assert!(parse_size(text).is_err(), "{text}");
    }
}

#[test]
fn durations() {
    let cases = [("250", 250), ("5s", 5_000), ("0.1 S", 100), ("1_000", 1_000), ("1.5m", 90_000), ("0", 0)];
    for (text, millis) in cases {
        assert_eq!(parse_duration(text), Ok(Duration::from_millis(millis)), "{text}");
    }
    for text in ["", "s", "-5", "5mb", "1m30s", "NaN", "99999999999999999999999999999999999999999d"] {
        assert!(parse_duration(text).is_err(), "{text}");
    }
}

#[test]
fn fractions_are_exact() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..10_000 {
        let duration = Duration::from_nanos(random.u64(..) >> random.u32(..64));
        assert_eq!(parse_duration(&format!("{duration:?}")), Ok(duration));
    }
}
