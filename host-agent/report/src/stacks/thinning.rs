//! Keeps a profile small without distorting it.
//!
//! Heavy stacks stay as they are. Light ones are laid end to end in the order of the tree, and one is drawn
//! from each equal stretch of them to stand for it. The total is kept, each frame's width moves by less than
//! two stretches, and no thread or JVM is favoured.

use super::{Key, ROOT, Stacks};

#[derive(Clone, Copy)]
pub struct Limits {
    pub entries: usize,
    pub nodes: usize,
    pub frame_bytes: usize,
}

impl Limits {
    pub fn halved(self) -> Self {
        Self { entries: self.entries / 2, nodes: self.nodes / 2, frame_bytes: self.frame_bytes / 2 }
    }
}

impl Stacks {
    pub(super) fn fits(&self, limits: Limits) -> bool {
        self.excess(limits) <= 1.0
    }

    fn excess(&self, limits: Limits) -> f64 {
        let sizes = [
            (self.weights.len(), limits.entries),
            (self.nodes.len(), limits.nodes),
            (self.frames.bytes(), limits.frame_bytes),
        ];
        sizes.iter().map(|&(size, limit)| size as f64 / limit as f64).fold(0.0, f64::max)
    }

    /// Leaves the nodes in depth-first order, even if nothing has to go.
    pub(super) fn thin(&mut self, limits: Limits) {
        loop {
            let excess = self.excess(limits);
            let order = self.depth_first_order();
            let mut entries: Vec<_> = self.weights.drain().collect();
            entries.sort_unstable_by_key(|(key, _)| (order[key.node as usize], *key));
            if excess > 1.0 {
                // Stacks share nodes, so those shrink more slowly than entries do.
                let wanted = (entries.len() as f64 / excess * 0.8) as usize;
                self.grain = self.grain.max(resample(&mut entries, wanted.max(1)));
            }
            self.rebuild(entries);
            if self.fits(limits) || self.weights.len() <= 1 {
                return;
            }
        }
    }

    /// Each node's position in a depth-first walk.
    fn depth_first_order(&self) -> Vec<u32> {
        let mut sizes = vec![1_u32; self.nodes.len()];
        for (node, &(parent, _)) in self.nodes.iter().enumerate().skip(1).rev() {
            sizes[parent as usize] += sizes[node];
        }
        let (mut order, mut next_child) = (vec![0; sizes.len()], vec![1; sizes.len()]);
        for (node, &(parent, _)) in self.nodes.iter().enumerate().skip(1) {
            order[node] = next_child[parent as usize];
            next_child[parent as usize] += sizes[node];
            next_child[node] = order[node] + 1;
        }
        order
    }

    /// Keeps only the nodes and frames that `entries`, which are in depth-first order, lead to.
    fn rebuild(&mut self, entries: Vec<(Key, f64)>) {
        let Self { mut frames, mut nodes, .. } = Self::default();
        // It will grow back to this.
        nodes.reserve(self.nodes.len());
        let (mut moved_nodes, mut moved_frames) =
            (vec![None; self.nodes.len()], vec![None; self.frames.len()]);
        moved_nodes[ROOT as usize] = Some(ROOT);
        let mut unmoved = Vec::new();
        for (key, weight) in entries {
            let mut old = key.node as usize;
            let mut node = loop {
                if let Some(node) = moved_nodes[old] {
                    break node;
                }
                unmoved.push(old);
                old = self.nodes[old].0 as usize;
            };
            while let Some(old) = unmoved.pop() {
                let frame = self.nodes[old].1;
                let frame = *moved_frames[frame as usize]
                    .get_or_insert_with(|| frames.index(self.frames.name(frame)));
                node = nodes.insert_full((node, frame)).0 as u32;
                moved_nodes[old] = Some(node);
            }
            self.weights.insert(Key { node, ..key }, weight);
        }
        (self.frames, self.nodes) = (frames, nodes);
        self.path.clear();
    }
}

/// Leaves at most `wanted` entries, and gives the weight of a stretch.
fn resample(entries: &mut Vec<(Key, f64)>, wanted: usize) -> f64 {
    let mut weights: Vec<f64> = entries.iter().map(|(_, weight)| *weight).collect();
    weights.sort_unstable_by(|a, b| b.total_cmp(a));
    let mut light: f64 = weights.iter().sum();
    let mut grain = 0.0;
    for (heavy, weight) in weights.iter().enumerate().take(wanted) {
        grain = light / (wanted - heavy) as f64;
        if *weight < grain {
            break;
        }
        light -= weight;
    }

    let mut random = fastrand::Rng::with_seed(entries.len() as u64);
    let (mut passed, mut stretch, mut mark) = (0.0, 0.0, random.f64());
    entries.retain_mut(|(_, weight)| {
        if *weight < grain {
            passed += std::mem::take(weight) / grain;
            while mark < passed {
                *weight += grain;
                stretch += 1.0;
                mark = stretch + random.f64();
            }
        }
        *weight > 0.0
    });
    grain
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stacks::{ProfileKind, Stack};

    #[test]
    fn thinning_keeps_the_total_each_callers_share_and_each_jvms() {
        let mut stacks = Stacks::default();
        let mut random = fastrand::Rng::with_seed(3);
        for index in 0..40_000 {
            let caller = if index % 8 < 2 { "a.B.rare" } else { "a.B.common" };
            let frames = [format!("a.B.leaf{}", index / 2), caller.into(), "a.B.main".into()];
            let weight = if index == 777 { 5e4 } else { f64::from(random.u8(1..20)) };
            let jvm = index % 2;
            stacks.add(&Stack {
                frames: &frames,
                leaf: None,
                jvm,
                thread: "",
                state: "",
                split: "",
                is_idle: false,
                count: 1,
                weight,
            });
        }
        let total: f64 = stacks.weights.values().sum();
        stacks.thin(Limits { entries: 4000, nodes: 3000, frame_bytes: 1 << 20 });
        assert!(stacks.nodes.len() <= 3000 && stacks.frames.len() <= 3000 && stacks.weights.len() > 1000);
        assert!(stacks.weights.values().any(|weight| *weight == 5e4), "a heavy stack stays as it is");
        let of_first_jvm: f64 =
            stacks.weights.iter().filter(|(key, _)| key.jvm == 0).map(|(_, weight)| weight).sum();
        assert!((of_first_jvm / (total - 5e4) - 0.5).abs() < 0.04);

        let profile = stacks.finish(ProfileKind::Cpu, &[0, 1]);
        assert!((profile.total() / total - 1.0).abs() < 0.001);
        let rare = profile.under("a.B.rare");
        assert!(((rare - 5e4) / (total - 5e4) - 0.25).abs() < 0.005, "{rare} of {total}");
    }
}
