//! Sums an interval's stack samples and GC pauses, for servers where the last value of a name wins.

use std::collections::BTreeMap;

use sandweft_sdk::{Batch, Result};

use crate::reading::{Labels, Reading};

/// The interval may span several batches, so each one yields the totals so far.
#[derive(Clone, Default)]
pub struct Totals {
    /// The record type and end of the interval that is being summed. Pauses do not name theirs, but other
    /// types come between those of two intervals.
    interval: (String, Option<u64>),
    /// By subject and number.
    sums: BTreeMap<(Labels, String), f64>,
}

impl Totals {
    /// The batch's readings, and the totals to keep once they are delivered.
    pub fn read(&self, batch: &Batch) -> Result<(Vec<Reading>, Self)> {
        let is_pauses = batch.record_type() == "GcPause";
        let (parts, mut readings): (Vec<_>, _) =
            Reading::all(batch)?.into_iter().partition(|reading| is_pauses || reading.is_sample);
        let mut totals = if self.interval.0 == batch.record_type() { self.clone() } else { Self::default() };
        let mut latest = BTreeMap::new();
        for mut part in parts {
            let end = part.is_sample.then_some(part.time);
            let interval = (batch.record_type().to_owned(), end);
            if interval != totals.interval {
                totals = Self { interval, sums: BTreeMap::new() };
            }
            for number in
                part.numbers.iter_mut().filter(|number| !number.is_time() && number.name != "heapUsedAfter")
            {
                let sum = totals.sums.entry((part.subject.clone(), number.name.clone())).or_default();
                *sum += number.value;
                number.value = *sum;
            }
            latest.insert((end, part.subject.clone()), part);
        }
        readings.extend(latest.into_values());
        drop_repeated_times(&mut readings);
        Ok((readings, totals))
    }
}

/// Nearly all of a batch's records have the same times, which would each make the same line.
fn drop_repeated_times(readings: &mut [Reading]) {
    let Some((first, others)) = readings.split_first_mut() else { return };
    for reading in others {
        if (reading.time, &reading.process, &reading.labels) == (first.time, &first.process, &first.labels) {
            reading.numbers.retain(|number| {
                !number.is_time()
                    || !first
                        .numbers
                        .iter()
                        .any(|same| (same.value, &same.name) == (number.value, &number.name))
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_intervals_samples_add_up_across_batches() {
        let sample = |end, count| {
            format!(
                "{{\"endEpoch\":{end},\"threadState\":\"RUNNABLE\",\"stacktrace\":[],\"count\":{count}}}\n"
            )
        };
        let mut totals = Totals::default();
        for (lines, expected) in
            [(sample(1, 2) + &sample(1, 3), 5.0), (sample(1, 4), 9.0), (sample(2, 1), 1.0)]
        {
            let readings;
            (readings, totals) = totals.read(&Batch::new("Stacktrace", &lines)).unwrap();
            assert_eq!((readings.len(), readings[0].numbers[0].value), (1, expected));
        }
    }

    #[test]
    fn an_intervals_pauses_add_up_and_the_last_one_gives_the_heap() {
        let pauses = r#"{"endEpoch":1,"durationNanos":2,"heapUsedAfter":70}
{"endEpoch":5,"durationNanos":3,"heapUsedAfter":60}"#;
        let mut totals = Totals::default();
        for _ in 0..2 {
            let readings;
            (readings, totals) = totals.read(&Batch::new("GcPause", pauses)).unwrap();
            let numbers =
                readings.iter().flat_map(|reading| &reading.numbers).filter(|number| !number.is_time());
            assert_eq!(numbers.map(|number| number.value).collect::<Vec<_>>(), [5.0, 60.0]);
            totals = totals.read(&Batch::new("AgentStatus", "{}")).unwrap().1;
        }
    }
}
