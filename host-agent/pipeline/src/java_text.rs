//! Spells floating-point numbers as Java's `toString` does.

use std::fmt::{Display, LowerExp};

pub fn float_text<F: Copy + Display + LowerExp + Into<f64>>(value: F) -> String {
    let wide: f64 = value.into();
    let with_fraction =
        |digits: &str| if digits.contains('.') { digits.to_owned() } else { format!("{digits}.0") };
    if wide.is_nan() {
        "NaN".into()
    } else if wide.is_infinite() {
        if wide > 0.0 { "Infinity" } else { "-Infinity" }.into()
    } else if wide == 0.0 || (1e-3..1e7).contains(&wide.abs()) {
        with_fraction(&value.to_string())
    } else {
        let scientific = format!("{value:e}");
        let (digits, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
        format!("{}E{exponent}", with_fraction(digits))
    }
}

#[cfg(test)]
mod tests {
    use super::float_text;

    #[test]
    fn floats_read_as_in_java() {
        let doubles = [3.0, -0.0, 0.001, 0.0008, 25400016.0, 1e7, 9999999.5, f64::NEG_INFINITY, f64::NAN];
        let expected =
            ["3.0", "-0.0", "0.001", "8.0E-4", "2.5400016E7", "1.0E7", "9999999.5", "-Infinity", "NaN"];
        assert_eq!(doubles.map(float_text), expected);
        assert_eq!([0.1f32, 1e10, 0.001].map(float_text), ["0.1", "1.0E10", "0.001"]);
    }
}
