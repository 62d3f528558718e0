//! Which classes are those that a command names, or their subtypes. Classes are known by name alone.
//!
//! The JVM shows us a class before it loads the supertypes, so whether it belongs may be settled only
//! when one of those comes past.

use std::collections::VecDeque;
use std::hash::BuildHasher;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use foldhash::HashSet;

/// A class's supertypes are loaded right after it, so few are ever in doubt at once.
const MAX_DOUBTFUL: usize = 256;
/// Classes past this many look new each time, which only costs time.
const MAX_SEEN: usize = 1_000_000;

/// Set if a class that was in doubt turns out to belong.
pub type Verdict = Arc<AtomicBool>;

pub enum Kinship {
    Member,
    Stranger,
    Doubtful(Verdict),
}

struct Doubt {
    name: String,
    supertypes: Vec<String>,
    verdict: Verdict,
}

#[derive(Default)]
pub struct Family {
    members: HashSet<String>,
    /// Hashes of the names of all classes.
    seen: HashSet<u64>,
    doubts: VecDeque<Doubt>,
    /// Members that were in doubt when they came past.
    pub latecomers: Vec<String>,
}

impl Family {
    fn hash(&self, name: &str) -> u64 {
        self.members.hasher().hash_one(name)
    }

    pub fn has_seen(&self, name: &str) -> bool {
        self.seen.contains(&self.hash(name))
    }

    pub fn contains(&self, name: &str) -> bool {
        self.members.contains(name)
    }

    /// For a class whose place is known.
    pub fn note(&mut self, name: &str, is_member: bool) {
        if self.seen.len() < MAX_SEEN {
            self.seen.insert(self.hash(name));
        }
        if is_member && self.members.len() < MAX_SEEN {
            self.members.insert(name.into());
        }
    }

    /// For a class that is being loaded or woven again. `is_named` is the command's class pattern.
    pub fn place(&mut self, name: &str, supertypes: &[String], is_named: impl Fn(&str) -> bool) -> Kinship {
        let belongs = |name: &str| self.contains(name) || is_named(name);
        let is_member = belongs(name) || supertypes.iter().any(|supertype| belongs(supertype));
        let is_new = !self.has_seen(name);
        self.note(name, is_member);
        if is_member {
            self.settle_doubts();
            return Kinship::Member;
        }
        if !is_new || supertypes.iter().all(|supertype| self.has_seen(supertype)) {
            return Kinship::Stranger;
        }
        if self.doubts.len() == MAX_DOUBTFUL {
            self.doubts.pop_front();
        }
        let verdict = Verdict::default();
        self.doubts.push_back(Doubt {
            name: name.into(),
            supertypes: supertypes.into(),
            verdict: verdict.clone(),
        });
        Kinship::Doubtful(verdict)
    }

    fn settle_doubts(&mut self) {
        while let Some(settled) = self
            .doubts
            .iter()
            .position(|doubt| doubt.supertypes.iter().any(|supertype| self.contains(supertype)))
            && let Some(Doubt { name, verdict, .. }) = self.doubts.remove(settled)
        {
            verdict.store(true, Relaxed);
            self.note(&name, true);
            self.latecomers.push(name);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_class_joins_when_its_supertypes_have_come_past() {
        let mut family = Family::default();
        family.note("Object", false);
        let mut place =
            |name, supertype: &str| family.place(name, &[supertype.into()], |name| name == "Root");
        let (Kinship::Doubtful(leaf), Kinship::Doubtful(other)) =
            (place("Leaf", "Middle"), place("Other", "Base"))
        else {
            panic!("their supertypes are unknown")
        };
        assert!(matches!(place("Base", "Object"), Kinship::Stranger));
        assert!(matches!(place("Middle", "Top"), Kinship::Doubtful(_)) && !leaf.load(Relaxed));
        assert!(matches!(place("Top", "Root"), Kinship::Member));
        assert!(leaf.load(Relaxed) && !other.load(Relaxed));
        assert_eq!(family.latecomers, ["Middle", "Leaf"]);
    }
}
