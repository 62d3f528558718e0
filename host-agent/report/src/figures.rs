//! Figures as people read them.

/// `1 line`, `12,345 lines`.
pub fn count_of(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

pub fn grouped(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

pub fn bytes(bytes: f64) -> String {
    scaled(bytes, 1024.0, &["B", "KiB", "MiB", "GiB", "TiB"])
}

pub fn millis(millis: f64) -> String {
    scaled(millis * 1e6, 1000.0, &["ns", "µs", "ms", "s"])
}

/// Like [`millis`], but in minutes and hours once it is long.
pub fn duration(length: f64) -> String {
    match (length / 1e3).round() as u64 {
        ..120 => millis(length),
        seconds @ ..3600 => format!("{} min {} s", seconds / 60, seconds % 60),
        seconds => format!("{} h {} min", grouped(seconds / 3600), seconds % 3600 / 60),
    }
}

pub fn percent(share: f64) -> String {
    format!("{:.*}%", usize::from(share < 0.0995), share * 100.0)
}

/// About three digits, in the largest unit that leaves a whole part.
fn scaled(mut value: f64, step: f64, units: &[&str]) -> String {
    let mut unit = 0;
    while value.round() >= step && unit + 1 < units.len() {
        value /= step;
        unit += 1;
    }
    let decimals = if unit == 0 { 0 } else { usize::from(value < 99.95) + usize::from(value < 9.995) };
    // Halves round up, as in the page, and an empty sum is not -0.
    let scale = 10_f64.powi(decimals as i32);
    format!("{:.decimals$} {}", (value * scale).round() / scale + 0.0, units[unit])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_take_the_unit_that_suits_them() {
        assert_eq!([0.000_032, 0.9999, 12.34, 4e6].map(millis), ["32 ns", "1.00 ms", "12.3 ms", "4000 s"]);
        assert_eq!([0.0, 1536.0, 536_870_912.0].map(bytes), ["0 B", "1.50 KiB", "512 MiB"]);
        assert_eq!([1, 1_002_003].map(|count| count_of(count, "call")), ["1 call", "1,002,003 calls"]);
    }
}
