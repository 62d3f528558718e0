//! What a probe knows of Java objects. An entry goes when its object is collected.

use std::any::Any;

use foldhash::HashMap;

use super::Object;

/// Past this, the half that is least likely to be needed is forgotten.
const MAX_OBJECTS: usize = 100_000;

#[derive(Default)]
pub(super) struct Known {
    pub name: Option<Box<str>>,
    pub life: Life,
    pub attached: Option<Box<dyn Any>>,
    last_used: u64,
}

/// How far an object is in its life as a control object.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Life {
    #[default]
    Unopened,
    Open,
    Closed,
}

#[derive(Default)]
pub(super) struct Objects {
    known: HashMap<Object, Known>,
    uses: u64,
}

impl Objects {
    #[inline]
    pub fn get(&mut self, object: Object) -> Option<&mut Known> {
        let known = self.known.get_mut(&object)?;
        self.uses += 1;
        known.last_used = self.uses;
        Some(known)
    }

    pub fn entry(&mut self, object: Object) -> &mut Known {
        if self.known.len() >= MAX_OBJECTS {
            let worth = |known: &Known| (known.life == Life::Open, known.attached.is_some(), known.last_used);
            let mut worths: Vec<_> = self.known.values().map(worth).collect();
            let median = *worths.select_nth_unstable(MAX_OBJECTS / 2).1;
            self.known.retain(|_, known| worth(known) > median);
        }
        let known = self.known.entry(object).or_default();
        self.uses += 1;
        known.last_used = self.uses;
        known
    }

    pub fn forget(&mut self, object: Object) -> Option<Known> {
        self.known.remove(&object)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_object_that_is_open_or_in_use_outlasts_any_number_of_newer_ones() {
        let object = |id: usize| Object((id as u64).try_into().unwrap());
        let mut objects = Objects::default();
        objects.entry(object(1));
        objects.entry(object(usize::MAX)).life = Life::Open;
        for id in 2..3 * MAX_OBJECTS {
            objects.entry(object(id));
            assert!(id % 1000 != 0 || objects.get(object(1)).is_some());
        }
        assert!(objects.known.len() <= MAX_OBJECTS && objects.get(object(2)).is_none());
        assert!(objects.get(object(usize::MAX)).is_some());
    }
}
