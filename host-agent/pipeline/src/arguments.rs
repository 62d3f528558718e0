//! Argument values and their counts, from one thread's tallies to MethodArgument records.

use foldhash::HashMap;
use sandweft_model::record::RecordKind;

use crate::MethodName;
use crate::encoder::Encoder;
use crate::java_text::float_text;

/// A value is cut to this many UTF-16 units: even if each needs escaping, its record stays in bounds.
pub const MAX_VALUE_UNITS: usize = 100_000;
/// Distinct values in one interval, over all methods.
const MAX_KEYS: usize = 200_000;
const MAX_BYTES: usize = 32 << 20;

/// How to spell a primitive that a hook passed as 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Primitive {
    /// Index 0 counts calls and has no value.
    Nothing,
    Boolean,
    Char,
    Integer,
    Float,
    Double,
}

impl Primitive {
    pub fn text(self, bits: i64) -> String {
        match self {
            Self::Nothing => String::new(),
            Self::Boolean => (bits != 0).to_string(),
            Self::Char => String::from_utf16_lossy(&[bits as u16]),
            Self::Integer => bits.to_string(),
            Self::Float => float_text(f32::from_bits(bits as u32)),
            Self::Double => float_text(f64::from_bits(bits as u64)),
        }
    }
}

/// The text of a value that a hook copied, less the half of a surrogate pair that cutting it left.
pub fn text_of_units(units: &[u16]) -> String {
    match units {
        [whole @ .., 0xd800..=0xdbff] if units.len() == MAX_VALUE_UNITS => String::from_utf16_lossy(whole),
        _ => String::from_utf16_lossy(units),
    }
}

/// The values seen in this interval.
#[derive(Default)]
pub struct Arguments {
    /// By method and metric name.
    counts: HashMap<(MethodName, String), u64>,
    bytes: usize,
    dropped: u64,
}

impl Arguments {
    pub fn add(&mut self, method: &MethodName, index: u16, text: &str, count: u64) {
        let key = (method.clone(), format!("arg.{index}.{text}"));
        if let Some(held) = self.counts.get_mut(&key) {
            *held += count;
        } else if self.counts.len() < MAX_KEYS && self.bytes + text.len() <= MAX_BYTES {
            self.bytes += text.len();
            self.counts.insert(key, count);
        } else {
            self.dropped += count;
        }
    }

    /// Calls, since the start, whose value found no room.
    pub fn dropped(&self) -> u64 {
        self.dropped
    }

    /// Writes the interval's records and starts a new interval.
    pub fn report(&mut self, encoder: &mut Encoder) {
        self.bytes = 0;
        let mut records = encoder.records(RecordKind::MethodArgument);
        for ((method, metric), count) in std::mem::take(&mut self.counts) {
            records.push_metric(&method, &metric, count as f64);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::encoder::tests::encoded;

    #[test]
    fn past_the_limit_known_values_still_count_and_new_ones_are_dropped() {
        let method = MethodName { class: "a.B".into(), method: "c".into() };
        let mut arguments = Arguments::default();
        let long = |index: usize| format!("{index:\u{1}>width$}", width = 50_000).repeat(2);
        (0..400).for_each(|index| arguments.add(&method, 1, &long(index), 2));
        arguments.add(&method, 1, &long(0), 5);
        assert_eq!(arguments.dropped(), 2 * (400 - MAX_BYTES / MAX_VALUE_UNITS) as u64);
        let dropped = arguments.dropped() as f64;
        let records = encoded(|encoder| arguments.report(encoder));
        let reported: f64 = records.iter().map(|record| record["metricValue"].as_f64().unwrap()).sum();
        assert_eq!(reported + dropped, 805.0);
    }

    #[test]
    fn a_cut_leaves_no_half_character() {
        let units: Vec<u16> = format!("x{}", "😀".repeat(MAX_VALUE_UNITS)).encode_utf16().collect();
        assert!(text_of_units(&units[..MAX_VALUE_UNITS]).ends_with('😀'));
    }
}
