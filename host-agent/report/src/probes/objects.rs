//! Control objects: connections, streams and whatever else a probe saw opened and closed.

use foldhash::HashMap;

use crate::records::{ControlObject, ProbeName};

/// Of each probe.
const MOST_SHOWN: usize = 300;
const MOST_HELD: usize = 10_000;
const MOST_FRAMES: usize = 30;

#[derive(Default)]
pub struct Objects {
    /// The latest record of each, by JVM, probe and identity.
    latest: HashMap<(u32, ProbeName, u64), ControlObject>,
    leaked: u64,
}

impl Objects {
    pub fn add(&mut self, jvm: u32, mut object: ControlObject) {
        self.leaked += u64::from(object.is_leaked());
        object.stacktrace.truncate(MOST_FRAMES);
        let order = |object: &ControlObject| (object.epoch_millis, object.state != "open");
        let key = (jvm, object.probe.clone(), object.object_id);
        if self.latest.get(&key).is_none_or(|held| order(held) <= order(&object)) {
            self.latest.insert(key, object);
        }
        if self.latest.len() > MOST_HELD {
            self.latest = self.notable().into_iter().take(MOST_HELD / 2).collect();
        }
    }

    /// Takes them all out, and gives those to show.
    fn notable(&mut self) -> Vec<((u32, ProbeName, u64), ControlObject)> {
        let mut objects: Vec<_> = self.latest.drain().collect();
        objects.sort_by(|(a_key, a), (b_key, b)| {
            b.is_leaked()
                .cmp(&a.is_leaked())
                .then(b.total_millis.total_cmp(&a.total_millis))
                .then(a_key.cmp(b_key))
        });
        let mut counts = HashMap::<ProbeName, usize>::default();
        objects.retain(|(_, object)| {
            *counts.entry(object.probe.clone()).and_modify(|count| *count += 1).or_insert(1) <= MOST_SHOWN
        });
        objects
    }

    /// Those to show, and how many leaked in all.
    pub fn finish(mut self) -> (Vec<ControlObject>, u64) {
        (self.notable().into_iter().map(|(_, object)| object).collect(), self.leaked)
    }
}

impl ControlObject {
    pub fn is_leaked(&self) -> bool {
        self.state == "leaked"
    }
}
