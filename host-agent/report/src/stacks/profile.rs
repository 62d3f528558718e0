//! A finished profile, as the page gets it, and the questions that findings ask of it.

use foldhash::HashMap;
use serde::Serialize;

use super::{IN_PAGE, Stacks};
use crate::frames;
use crate::names::heaviest;

/// What weights mean. The page opens with the first kind that it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum ProfileKind {
    /// Nanoseconds.
    Cpu,
    /// Nanoseconds.
    Wall,
    /// jvm-profiler's wall samples, which have only a count.
    Ticks,
    /// Bytes.
    Allocation,
    /// Nanoseconds.
    Lock,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Profile {
    pub kind: ProfileKind,
    pub count: u64,
    pub grain: f64,
    frames: Vec<String>,
    /// Of each node, in depth-first order. Node 0 is the root.
    parents: Vec<u32>,
    node_frames: Vec<u32>,
    threads: Vec<String>,
    states: Vec<String>,
    splits: Vec<String>,
    entries: Vec<Entry>,
}

/// A node, a JVM, a thread, a state, a split, 1 if idle, and a weight.
#[derive(Serialize)]
struct Entry(u32, u32, u32, u32, u32, u8, u64);

/// A method that users can change, with the weight of what it does itself and through the runtime.
#[derive(Debug)]
pub struct Site<'a> {
    pub method: &'a str,
    pub weight: f64,
    /// The innermost frame with the most weight in it.
    pub leaf: &'a str,
}

impl Stacks {
    /// `positions` has each JVM's place in the report.
    pub fn finish(mut self, kind: ProfileKind, positions: &[u32]) -> Profile {
        self.thin(IN_PAGE);
        let mut weights: Vec<_> = self.weights.into_iter().collect();
        weights.sort_unstable_by_key(|(key, _)| *key);
        let entries = weights.into_iter().map(|(key, weight)| {
            let jvm = positions[key.jvm as usize];
            Entry(key.node, jvm, key.thread, key.state, key.split, key.is_idle.into(), weight.round() as u64)
        });
        let (mut parents, node_frames): (Vec<_>, _) = self.nodes.into_iter().unzip();
        parents[0] = 0;
        Profile {
            kind,
            count: self.count,
            grain: self.grain,
            frames: self.frames.into_list(),
            parents,
            node_frames,
            threads: self.threads.into_list(),
            states: self.states.into_list(),
            splits: self.splits.into_list(),
            entries: entries.collect(),
        }
    }
}

impl Profile {
    fn frame(&self, node: u32) -> &str {
        &self.frames[self.node_frames[node as usize] as usize]
    }

    fn busy(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|Entry(.., idle, _)| *idle == 0)
    }

    fn is_running(&self, Entry(_, _, _, state, ..): &Entry) -> bool {
        matches!(self.states[*state as usize].as_str(), "" | "RUNNABLE")
    }

    /// Idle threads aside, as everywhere below.
    pub fn total(&self) -> f64 {
        self.busy().map(|Entry(.., weight)| *weight as f64).sum()
    }

    /// The weight of the stacks with a frame that starts with `prefix`.
    pub fn under(&self, prefix: &str) -> f64 {
        let mut is_under = vec![false; self.parents.len()];
        for (node, parent) in self.parents.iter().enumerate().skip(1) {
            is_under[node] = is_under[*parent as usize] || self.frame(node as u32).starts_with(prefix);
        }
        self.busy()
            .filter(|Entry(node, ..)| is_under[*node as usize])
            .map(|Entry(.., weight)| *weight as f64)
            .sum()
    }

    /// Heaviest first. Of wall samples, only those of running threads count.
    pub fn sites(&self) -> Vec<Site<'_>> {
        let is_wall = matches!(self.kind, ProfileKind::Wall | ProfileKind::Ticks);
        self.sites_of(self.busy().filter(|entry| !is_wall || self.is_running(entry)))
    }

    /// Where threads that also do work wait, and all of those threads' weight. A thread that only ever sleeps
    /// holds nothing up.
    pub fn waits(&self) -> (Vec<Site<'_>>, f64) {
        const LEAST_RUNNING_SHARE: f64 = 0.02;
        let mut threads = HashMap::<_, (f64, f64)>::default();
        for entry @ &Entry(_, jvm, thread, _, split, _, weight) in self.busy() {
            let (working, all) = threads.entry((jvm, thread)).or_default();
            let is_working = self.is_running(entry) || !self.splits[split as usize].is_empty();
            *working += if is_working { weight as f64 } else { 0.0 };
            *all += weight as f64;
        }
        threads.retain(|_, (working, all)| *working >= LEAST_RUNNING_SHARE * *all);
        let waiting = self.busy().filter(|entry @ Entry(_, jvm, thread, ..)| {
            !self.is_running(entry) && threads.contains_key(&(*jvm, *thread))
        });
        (self.sites_of(waiting), threads.values().map(|(_, all)| all).sum())
    }

    fn sites_of<'a>(&'a self, entries: impl Iterator<Item = &'a Entry>) -> Vec<Site<'a>> {
        let mut owners = vec![None; self.parents.len()];
        for (node, parent) in self.parents.iter().enumerate().skip(1) {
            let frame = self.frame(node as u32);
            let is_own = !frames::is_runtime(frame) && !frames::is_marker(frame);
            owners[node] = if is_own { Some(frame) } else { owners[*parent as usize] };
        }
        let mut leaves = HashMap::<_, f64>::default();
        for &Entry(node, .., weight) in entries {
            let leaf = self.frame(node);
            *leaves.entry((owners[node as usize].unwrap_or(leaf), leaf)).or_default() += weight as f64;
        }
        let mut leaves: Vec<_> = leaves.into_iter().collect();
        leaves.sort_by(|((a, a_leaf), a_weight), ((b, b_leaf), b_weight)| {
            a.cmp(b).then(b_weight.total_cmp(a_weight)).then(a_leaf.cmp(b_leaf))
        });
        let sites = leaves.chunk_by(|((a, _), _), ((b, _), _)| a == b).map(|leaves| {
            let ((method, leaf), _) = leaves[0];
            Site { method, leaf, weight: leaves.iter().map(|(_, weight)| weight).sum() }
        });
        heaviest(sites, usize::MAX, |site| site.weight)
    }
}
