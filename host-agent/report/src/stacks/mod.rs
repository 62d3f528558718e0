//! Samples of one kind, merged into a tree of calls.

mod profile;
mod thinning;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;

pub use self::profile::{Profile, ProfileKind, Site};
use self::thinning::Limits;
use crate::frames;
use crate::names::Names;

/// Past these, rare stacks are thinned out: while reading, and for the page.
const IN_MEMORY: Limits = Limits { entries: 450_000, nodes: 900_000, frame_bytes: 24 << 20 };
const IN_PAGE: Limits = Limits { entries: 120_000, nodes: 250_000, frame_bytes: 6 << 20 };
/// For each of threads, states and splits: about 2,000 names.
const LABEL_BYTES: usize = 200_000;
const ROOT: u32 = 0;

pub struct Stack<'a, F> {
    /// Innermost first.
    pub frames: &'a [F],
    /// What was allocated or locked; it goes inside the innermost frame.
    pub leaf: Option<&'a str>,
    pub jvm: u32,
    pub thread: &'a str,
    pub state: &'a str,
    pub split: &'a str,
    pub is_idle: bool,
    pub count: u64,
    pub weight: f64,
}

/// All that the page can filter by.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Key {
    node: u32,
    jvm: u32,
    thread: u32,
    state: u32,
    split: u32,
    is_idle: bool,
}

pub struct Stacks {
    frames: Names,
    /// A parent and a frame. Parents come before their children.
    nodes: IndexSet<(u32, u32), RandomState>,
    /// The nodes of the stack before, outermost first: the next one mostly starts alike.
    path: Vec<u32>,
    weights: HashMap<Key, f64>,
    threads: Names,
    states: Names,
    splits: Names,
    count: u64,
    /// The least weight that thinning left, or 0.
    grain: f64,
}

impl Default for Stacks {
    fn default() -> Self {
        let mut frames = Names::default();
        Self {
            nodes: [(u32::MAX, frames.index("_all_._samples_"))].into_iter().collect(),
            frames,
            path: Vec::new(),
            weights: HashMap::default(),
            threads: Names::default(),
            states: Names::default(),
            splits: Names::default(),
            count: 0,
            grain: 0.0,
        }
    }
}

impl Stacks {
    pub fn add(&mut self, stack: &Stack<impl AsRef<str>>) {
        let key = Key {
            node: self.node(stack.frames.iter().rev().map(AsRef::as_ref).chain(stack.leaf)),
            jvm: stack.jvm,
            thread: label(&mut self.threads, stack.thread),
            state: label(&mut self.states, stack.state),
            split: label(&mut self.splits, stack.split),
            is_idle: stack.is_idle,
        };
        *self.weights.entry(key).or_default() += stack.weight;
        self.count = self.count.saturating_add(stack.count);
        if !self.fits(IN_MEMORY) {
            self.thin(IN_MEMORY.halved());
        }
    }

    fn node<'a>(&mut self, outermost_first: impl Iterator<Item = &'a str>) -> u32 {
        let mut node = ROOT;
        for (depth, name) in outermost_first.enumerate() {
            node = match self.path.get(depth) {
                Some(&same) if self.frames.name(self.nodes[same as usize].1) == name => same,
                _ => {
                    let frame =
                        self.frames.find(name).unwrap_or_else(|| self.frames.index(&frames::stable(name)));
                    let child = self.nodes.insert_full((node, frame)).0 as u32;
                    if self.path.get(depth) != Some(&child) {
                        self.path.truncate(depth);
                        self.path.push(child);
                    }
                    child
                }
            };
        }
        node
    }
}

/// Once there are too many names, new ones lose their numbers, and in the end are pooled.
fn label(names: &mut Names, name: &str) -> u32 {
    names.index_within(name, LABEL_BYTES).unwrap_or_else(|| {
        let mut folded: Vec<char> = name.chars().map(|c| if c.is_ascii_digit() { '#' } else { c }).collect();
        folded.dedup_by(|a, b| a == b && *a == '#');
        names
            .index_within(&String::from_iter(folded), 2 * LABEL_BYTES)
            .unwrap_or_else(|| names.index("(others)"))
    })
}
