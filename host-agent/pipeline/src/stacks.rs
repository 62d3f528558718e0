//! Stack samples and their counts, to Stacktrace records.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::{Arc, LazyLock};

use foldhash::HashMap;
use foldhash::fast::FixedState;
use sandweft_model::record::RecordKind;
use serde::Serialize;

use crate::encoder::{Encoder, MAX_TEXT_BYTES, encoded_width};

/// What one interval's distinct stacks may take.
const MAX_BYTES: usize = 64 << 20;
const MAX_THREAD_NAME_BYTES: usize = 4096;

/// A frame's name. Whoever makes frames makes one per name, so they compare by address.
#[derive(Clone, Debug)]
pub struct FrameName(Arc<Named>);

#[derive(Debug)]
struct Named {
    text: Arc<str>,
    encoded_bytes: usize,
}

impl FrameName {
    pub fn new(text: Arc<str>) -> Self {
        let encoded_bytes = text.chars().map(encoded_width).sum::<usize>() + r#""","#.len();
        Self(Arc::new(Named { text, encoded_bytes }))
    }

    pub fn as_str(&self) -> &str {
        &self.0.text
    }
}

impl PartialEq for FrameName {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for FrameName {}

impl Hash for FrameName {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).hash(state);
    }
}

impl Serialize for FrameName {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

/// Frames, innermost first, hashed once.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stack {
    hash: u64,
    frames: Arc<[FrameName]>,
}

impl Stack {
    /// Keeps the outermost frames that fit a record. `trimmed` says that inner ones are missing already.
    pub fn new(mut frames: Vec<FrameName>, trimmed: bool) -> Self {
        static TRIMMED: LazyLock<FrameName> = LazyLock::new(|| FrameName::new("_stack_._trimmed_".into()));
        let mut bytes = 0;
        let overflow = frames.iter().rposition(|frame| {
            bytes += frame.0.encoded_bytes;
            bytes > MAX_TEXT_BYTES
        });
        if trimmed || overflow.is_some() {
            frames.splice(..overflow.map_or(0, |index| index + 1), [TRIMMED.clone()]);
        }
        Self { hash: FixedState::default().hash_one(&frames), frames: frames.into() }
    }

    pub fn frames(&self) -> &[FrameName] {
        &self.frames
    }
}

impl Hash for Stack {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.hash);
    }
}

/// What a thread was doing when it was sampled.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Sample {
    pub thread_name: Arc<str>,
    pub thread_state: &'static str,
    pub stack: Stack,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Stacktrace<'a> {
    start_epoch: u64,
    end_epoch: u64,
    thread_name: &'a str,
    thread_state: &'a str,
    stacktrace: &'a [FrameName],
    count: u64,
}

/// The samples of one interval.
#[derive(Default)]
pub struct Stacks {
    counts: HashMap<Sample, u64>,
    bytes: usize,
    dropped: u64,
}

impl Stacks {
    pub fn add(&mut self, sample: &Sample, count: u64) {
        if let Some(held) = self.counts.get_mut(sample) {
            *held += count;
            return;
        }
        let bytes = 2 * size_of::<Sample>() + sample.thread_name.len() + size_of_val(sample.stack.frames());
        if self.bytes + bytes > MAX_BYTES {
            self.dropped += count;
            return;
        }
        self.bytes += bytes;
        self.counts.insert(sample.clone(), count);
    }

    /// Samples whose stack found no room.
    pub fn dropped(&self) -> u64 {
        self.dropped
    }

    pub fn report(self, encoder: &mut Encoder, start_epoch: u64) {
        let end_epoch = encoder.epoch_millis();
        let mut records = encoder.records(RecordKind::Stacktrace);
        for (Sample { thread_name, thread_state, stack }, count) in self.counts {
            let thread_name = &thread_name[..thread_name.floor_char_boundary(MAX_THREAD_NAME_BYTES)];
            let stacktrace = stack.frames();
            records.push(&Stacktrace {
                start_epoch,
                end_epoch,
                thread_name,
                thread_state,
                stacktrace,
                count,
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::encoder::tests::encoded;

    #[test]
    fn a_stack_too_long_for_a_record_keeps_its_outer_frames() {
        let (inner, outer) = (FrameName::new("é".repeat(500).into()), FrameName::new("a.Main.main".into()));
        let mut frames = vec![inner; 2000];
        frames.push(outer);
        let sample =
            Sample { thread_name: "main".into(), thread_state: "RUNNABLE", stack: Stack::new(frames, false) };
        let mut stacks = Stacks::default();
        stacks.add(&sample, 1);
        stacks.add(&sample, 2);
        let records = encoded(|encoder| stacks.report(encoder, 0));
        let frames = records[0]["stacktrace"].as_array().unwrap();
        assert_eq!((records.len(), &records[0]["count"]), (1, &3.into()));
        assert_eq!(
            (&frames[0], &frames[frames.len() - 1]),
            (&"_stack_._trimmed_".into(), &"a.Main.main".into())
        );
    }
}
