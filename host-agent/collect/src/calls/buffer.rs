//! One thread's tallies since the last drain.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use sandweft_pipeline::durations::{Tally, bucket};

use super::budget::{Budget, Share};

// Apart, so that a flood of distinct arguments costs no timed call its place.
static DURATIONS_BUDGET: Budget = Budget::new();
static ARGUMENTS_BUDGET: Budget = Budget::new();

/// A hash table may have this many slots per entry just after it has grown.
const TABLE_SLACK: usize = 2;
const RECENT_SLOTS: usize = 64;
const MILESTONE_CALLS: u64 = 1 << 14;

/// An argument as a hook sees it. It becomes text later, off the application's threads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Value<'a> {
    Null,
    Bits(i64),
    Text(&'a [u16]),
    Latin1(&'a [u8]),
}

impl Value<'_> {
    #[inline(always)]
    fn hash(self, site: u32, seed: &RandomState) -> u64 {
        let mut hasher = seed.build_hasher();
        match self {
            Self::Null => {}
            Self::Bits(bits) => hasher.write_i64(bits),
            Self::Text(units) => u16::hash_slice(units, &mut hasher),
            Self::Latin1(bytes) => hasher.write(bytes),
        }
        hasher.write_u32(site);
        hasher.finish()
    }
}

enum OwnedValue {
    Null,
    Bits(i64),
    Text(Box<[u16]>),
    Latin1(Box<[u8]>),
}

impl OwnedValue {
    #[inline]
    fn borrowed(&self) -> Value<'_> {
        match self {
            Self::Null => Value::Null,
            Self::Bits(bits) => Value::Bits(*bits),
            Self::Text(units) => Value::Text(units),
            Self::Latin1(bytes) => Value::Latin1(bytes),
        }
    }
}

struct ArgumentCount {
    site: u32,
    value: OwnedValue,
    count: u64,
}

/// How a call's duration is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// It was timed, and stands for itself alone.
    Alone,
    /// It was timed, and stands for a hot method's untimed calls too.
    Sampled,
    Untimed,
    /// Not a call, but time that the coarse clock infers other calls to have taken.
    Inferred,
}

/// A site, how the call was measured, whether it threw, and the bucket of its duration. One tally per
/// key gives count, sum, extremes, errors and percentiles for the price of one look-up.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct DurationKey(u64);

impl DurationKey {
    const NONE: Self = Self(u64::MAX);

    /// Without a bucket as yet.
    #[inline(always)]
    pub fn new(site: u32, measure: Measure, threw: bool) -> Self {
        Self(u64::from(site) << 19 | (measure as u64) << 17 | u64::from(threw) << 16)
    }

    #[inline(always)]
    fn with_bucket_of(self, ticks: u64) -> Self {
        Self(self.0 | u64::from(bucket(ticks)))
    }

    pub fn site(self) -> u32 {
        (self.0 >> 19) as u32
    }

    pub fn measure(self) -> Measure {
        [Measure::Alone, Measure::Sampled, Measure::Untimed, Measure::Inferred][(self.0 >> 17 & 3) as usize]
    }

    pub fn threw(self) -> bool {
        self.0 >> 16 & 1 == 1
    }

    /// A method's neighbouring buckets get neighbouring slots.
    #[inline(always)]
    fn recent_slot(self) -> usize {
        (self.0 as usize).wrapping_add(((self.0 >> 16) as usize * 0x9e37) >> 3) % RECENT_SLOTS
    }

    #[inline(always)]
    fn hash(self) -> u64 {
        self.0.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(26)
    }
}

pub enum Added {
    Quietly,
    /// The method has had many calls since the last drain.
    AtMilestone,
    /// So many earlier calls had to make room, and found none.
    Dropping(u64),
}

pub struct Buffer {
    /// The last call and its ticks, which the next call tallies.
    latest: (DurationKey, u64),
    /// One tally for each slot; the one that it displaces goes to `durations`.
    recent: [(DurationKey, Tally); RECENT_SLOTS],
    durations: HashTable<(DurationKey, Tally)>,
    durations_share: Share,
    arguments: HashTable<ArgumentCount>,
    arguments_share: Share,
    /// Seeded, because argument values may come from outside.
    hasher: RandomState,
}

impl Default for Buffer {
    fn default() -> Self {
        Self {
            latest: (DurationKey::NONE, 0),
            recent: [(DurationKey::NONE, Tally::of(0)); RECENT_SLOTS],
            durations: HashTable::new(),
            durations_share: Share::of(&DURATIONS_BUDGET),
            arguments: HashTable::new(),
            arguments_share: Share::of(&ARGUMENTS_BUDGET),
            hasher: RandomState::default(),
        }
    }
}

impl Buffer {
    /// The JVM fences memory on the way back from a hook, so every step from the clock to the last store
    /// is waited for. So this call is only stored, and the one before it is tallied while the clock is read.
    #[inline(always)]
    pub fn add_duration(&mut self, key: DurationKey, ticks: u64) -> Added {
        let (key, ticks) = std::mem::replace(&mut self.latest, (key, ticks));
        if key == DurationKey::NONE {
            return Added::Quietly;
        }
        let key = key.with_bucket_of(ticks);
        let (held, tally) = &mut self.recent[key.recent_slot()];
        if *held != key {
            return self.replace_recent(key, ticks);
        }
        tally.merge(Tally::of(ticks));
        if tally.count.is_multiple_of(MILESTONE_CALLS) { Added::AtMilestone } else { Added::Quietly }
    }

    #[inline(never)]
    fn replace_recent(&mut self, key: DurationKey, ticks: u64) -> Added {
        let (key, tally) = std::mem::replace(&mut self.recent[key.recent_slot()], (key, Tally::of(ticks)));
        if key == DurationKey::NONE {
            return Added::Quietly;
        }
        if let Some((_, held)) = self.durations.find_mut(key.hash(), |(held, _)| *held == key) {
            held.merge(tally);
            return if held.count % MILESTONE_CALLS < tally.count {
                Added::AtMilestone
            } else {
                Added::Quietly
            };
        }
        if !self.durations_share.grow(TABLE_SLACK * size_of::<(DurationKey, Tally)>()) {
            return Added::Dropping(tally.count);
        }
        self.durations.insert_unique(key.hash(), (key, tally), |(key, _)| key.hash());
        Added::Quietly
    }

    /// Returns false if there was no room.
    #[inline(always)]
    pub fn add_argument(&mut self, site: u32, value: Value) -> bool {
        let hash = value.hash(site, &self.hasher);
        let Some(held) =
            self.arguments.find_mut(hash, |held| held.site == site && held.value.borrowed() == value)
        else {
            return self.insert_argument(site, value, hash);
        };
        held.count += 1;
        true
    }

    #[cold]
    fn insert_argument(&mut self, site: u32, value: Value, hash: u64) -> bool {
        let (text_bytes, value) = match value {
            Value::Null => (0, OwnedValue::Null),
            Value::Bits(bits) => (0, OwnedValue::Bits(bits)),
            Value::Text(units) => (size_of_val(units), OwnedValue::Text(units.into())),
            Value::Latin1(bytes) => (bytes.len(), OwnedValue::Latin1(bytes.into())),
        };
        let has_room = self.arguments_share.grow(TABLE_SLACK * size_of::<ArgumentCount>() + text_bytes);
        if has_room {
            let rehash = |held: &ArgumentCount| held.value.borrowed().hash(held.site, &self.hasher);
            self.arguments.insert_unique(hash, ArgumentCount { site, value, count: 1 }, rehash);
        }
        has_room
    }

    pub fn durations(&self) -> impl Iterator<Item = (DurationKey, Tally)> {
        let (key, ticks) = self.latest;
        let latest = (key.with_bucket_of(ticks), Tally::of(ticks));
        let near = self.recent.iter().copied().chain([latest]);
        near.filter(|(key, _)| *key != DurationKey::NONE).chain(self.durations.iter().copied())
    }

    pub fn arguments(&self) -> impl Iterator<Item = (u32, Value<'_>, u64)> {
        self.arguments.iter().map(|held| (held.site, held.value.borrowed(), held.count))
    }
}
