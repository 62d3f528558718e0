//! Stack samples of every kind and their amounts, to records.

use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::AddAssign;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use foldhash::HashMap;
use foldhash::fast::FixedState;
use sandweft_model::record::RecordKind;
use serde::Serialize;

use crate::encoder::{Encoder, MAX_TEXT_BYTES, encoded_width};

/// What one interval's distinct stacks may take.
const MAX_BYTES: usize = 64 << 20;
const MAX_NAME_BYTES: usize = 4096;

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

    /// Stands for frames that were left out.
    pub fn trimmed() -> Self {
        static TRIMMED: LazyLock<FrameName> = LazyLock::new(|| FrameName::new("_stack_._trimmed_".into()));
        TRIMMED.clone()
    }

    pub fn as_str(&self) -> &str {
        &self.0.text
    }

    /// What it takes in a JSON list, at most.
    pub(crate) fn encoded_bytes(&self) -> usize {
        self.0.encoded_bytes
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
        let mut bytes = 0;
        let overflow = frames.iter().rposition(|frame| {
            bytes += frame.0.encoded_bytes;
            bytes > MAX_TEXT_BYTES
        });
        if trimmed || overflow.is_some() {
            frames.splice(..overflow.map_or(0, |index| index + 1), [FrameName::trimmed()]);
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

/// What made a sample be taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SampleKind {
    Wall,
    Cpu,
    Allocation,
    Lock,
}

impl SampleKind {
    pub const ALL: [Self; 4] = [Self::Wall, Self::Cpu, Self::Allocation, Self::Lock];

    /// Tells records apart once they are out of their file or topic. Stacktrace keeps jvm-profiler's fields.
    fn mark(self) -> Option<&'static str> {
        match self {
            Self::Wall => None,
            Self::Cpu => Some("cpu"),
            Self::Allocation => Some("alloc"),
            Self::Lock => Some("lock"),
        }
    }

    pub fn record_kind(self) -> RecordKind {
        match self {
            Self::Wall => RecordKind::Stacktrace,
            Self::Cpu => RecordKind::CpuSample,
            Self::Allocation => RecordKind::AllocationSample,
            Self::Lock => RecordKind::LockSample,
        }
    }
}

/// What a thread was doing when it was sampled. Equal samples share a record.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Sample {
    pub kind: SampleKind,
    pub thread_name: Arc<str>,
    /// Wall-clock samples always have one.
    pub thread_state: Option<Arc<str>>,
    /// Of the object that was allocated, or of the lock.
    pub class_name: Option<Arc<str>>,
    /// The probe splits that were open, outermost first.
    pub splits: Option<Arc<[Arc<str>]>>,
    pub stack: Stack,
}

impl Sample {
    pub fn new(kind: SampleKind, thread_name: Arc<str>, stack: Stack) -> Self {
        Self { kind, thread_name, thread_state: None, class_name: None, splits: None, stack }
    }

    fn bytes(&self) -> usize {
        let splits = self.splits.as_deref().unwrap_or_default();
        let texts = [&self.thread_name].into_iter().chain(&self.class_name).chain(splits);
        2 * size_of::<Self>() + texts.map(|text| text.len()).sum::<usize>() + size_of_val(self.stack.frames())
    }
}

/// What a sample stands for. Both parts are estimates, and so need not be whole.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Amount {
    /// Ticks, objects or waits.
    pub count: f64,
    /// Bytes for an allocation, otherwise nanoseconds.
    pub weight: f64,
}

impl Amount {
    pub fn ticks(count: u64, interval: Duration) -> Self {
        Self { count: count as f64, weight: count as f64 * interval.as_nanos() as f64 }
    }

    /// An event of this weight that had this chance of being sampled also stands for those that were not.
    pub fn sampled(weight: f64, probability: f64) -> Self {
        Self { count: 1.0 / probability, weight: weight / probability }
    }
}

impl AddAssign for Amount {
    fn add_assign(&mut self, other: Self) {
        self.count += other.count;
        self.weight += other.weight;
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SampleRecord<'a> {
    start_epoch: u64,
    end_epoch: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    sample_kind: Option<&'a str>,
    thread_name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    thread_state: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    class_name: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    splits: Option<&'a [Arc<str>]>,
    stacktrace: &'a [FrameName],
    count: u64,
    weight: u64,
}

/// The samples of one interval.
#[derive(Clone, Default)]
pub struct Stacks {
    amounts: HashMap<Sample, Amount>,
    bytes: usize,
    dropped: u64,
}

impl Stacks {
    pub fn add(&mut self, sample: &Sample, amount: Amount) {
        if let Some(held) = self.amounts.get_mut(sample) {
            *held += amount;
            return;
        }
        let bytes = sample.bytes();
        if self.bytes + bytes > MAX_BYTES {
            let is_ticks = matches!(sample.kind, SampleKind::Wall | SampleKind::Cpu);
            return self.count_dropped(if is_ticks { amount.count as u64 } else { 1 });
        }
        self.bytes += bytes;
        self.amounts.insert(sample.clone(), amount);
    }

    pub fn is_empty(&self) -> bool {
        self.amounts.is_empty()
    }

    pub fn count_dropped(&mut self, samples: u64) {
        self.dropped += samples;
    }

    /// Samples that found no room, here or on their way here.
    pub fn dropped(&self) -> u64 {
        self.dropped
    }

    pub fn report(self, encoder: &mut Encoder, start_epoch: u64) {
        let end_epoch = encoder.epoch_millis();
        for kind in SampleKind::ALL {
            let mut records = encoder.records(kind.record_kind());
            for (sample, amount) in self.amounts.iter().filter(|(sample, _)| sample.kind == kind) {
                records.push(&SampleRecord {
                    start_epoch,
                    end_epoch,
                    sample_kind: kind.mark(),
                    thread_name: shortened(&sample.thread_name),
                    thread_state: sample.thread_state.as_deref(),
                    class_name: sample.class_name.as_deref().map(shortened),
                    splits: sample.splits.as_deref(),
                    stacktrace: sample.stack.frames(),
                    count: amount.count.round() as u64,
                    weight: amount.weight.round() as u64,
                });
            }
        }
    }
}

/// Spells the name of an array class as source code does: `[[I` is `int[][]`.
pub fn source_class_name(name: &str) -> String {
    let element = name.trim_start_matches('[');
    let dimensions = name.len() - element.len();
    let element = match element {
        _ if dimensions == 0 => element,
        "Z" => "boolean",
        "B" => "byte",
        "C" => "char",
        "S" => "short",
        "I" => "int",
        "J" => "long",
        "F" => "float",
        "D" => "double",
        class => class.strip_prefix('L').and_then(|class| class.strip_suffix(';')).unwrap_or(class),
    };
    element.to_owned() + &"[]".repeat(dimensions)
}

fn shortened(name: &str) -> &str {
    &name[..name.floor_char_boundary(MAX_NAME_BYTES)]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::encoder::tests::encoded;

    #[test]
    fn array_classes_are_spelled_as_in_source_code() {
        assert_eq!(
            ["[B", "[[La.Lock;", "I", "Lamp"].map(source_class_name),
            ["byte[]", "a.Lock[][]", "I", "Lamp"]
        );
    }

    #[test]
    fn a_stack_too_long_for_a_record_keeps_its_outer_frames() {
        let (inner, outer) = (FrameName::new("é".repeat(500).into()), FrameName::new("a.Main.main".into()));
        let mut frames = vec![inner; 2000];
        frames.push(outer);
        let sample = Sample::new(SampleKind::Wall, "main".into(), Stack::new(frames, false));
        let mut stacks = Stacks::default();
        stacks.add(&sample, Amount::ticks(1, Duration::from_millis(10)));
        stacks.add(&sample, Amount::ticks(2, Duration::from_millis(10)));
        let records = encoded(|encoder| stacks.report(encoder, 0));
        let frames = records[0]["stacktrace"].as_array().unwrap();
        assert_eq!(records[0]["weight"], 30_000_000);
        assert_eq!((records.len(), &records[0]["count"]), (1, &3.into()));
        assert_eq!(
            (&frames[0], &frames[frames.len() - 1]),
            (&"_stack_._trimmed_".into(), &"a.Main.main".into())
        );
    }
}
