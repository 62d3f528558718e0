//! The methods that `trace --depth` follows: those that woven code calls, level by level.

use foldhash::HashMap;

/// Far more than the classes that may be woven can call.
const MAX_CALLEES: usize = 100_000;

/// A name and a descriptor.
pub type Signature = (String, String);

#[derive(Clone)]
pub struct Callee {
    pub class: String,
    pub signature: Signature,
    /// A selected method is at level 1, and what it calls at level 2.
    pub level: u8,
}

#[derive(Default)]
pub struct Callees {
    levels: HashMap<String, HashMap<Signature, u8>>,
    count: usize,
    /// Those whose class is loaded, and whose implementations have yet to be looked for.
    pub unresolved: Vec<Callee>,
}

impl Callees {
    /// False if it was known already, at this level or a nearer one.
    pub fn add(&mut self, Callee { class, signature, level }: &Callee) -> bool {
        let is_news =
            self.count < MAX_CALLEES && self.level(class, signature).is_none_or(|known| *level < known);
        if is_news {
            self.levels.entry(class.clone()).or_default().insert(signature.clone(), *level);
            self.count += 1;
        }
        is_news
    }

    pub fn level(&self, class: &str, signature: &Signature) -> Option<u8> {
        self.levels.get(class)?.get(signature).copied()
    }

    /// A call that names one class may run the code of a subtype or a supertype that is loaded later.
    pub fn pass_on(&mut self, from: &str, to: &str) {
        for (signature, level) in self.levels.get(from).cloned().unwrap_or_default() {
            if signature.0 != "<init>" {
                self.add(&Callee { class: to.into(), signature, level });
            }
        }
    }
}
