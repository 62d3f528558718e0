//! One thread's tree of calls, under one call of a selected method. Times are the clock's ticks.

use sandweft_pipeline::durations::Tally;

const MAX_NODES: usize = 2000;
/// JSON readers stop at 128 levels, and a node takes two.
const MAX_NODE_DEPTH: u8 = 50;
pub const MAX_FRAMES: usize = 200;

/// The number of a class, a method and perhaps a line.
pub type Place = u32;

pub struct Node {
    pub place: Place,
    pub children: Vec<usize>,
    /// None until a call has ended.
    pub ticks: Option<Tally>,
    pub threw: u64,
    depth: u8,
}

/// A node whose call has begun, and when.
type Open = (usize, u64);

/// A woven method, as one part of the trace knows it.
#[derive(Clone, Copy)]
pub struct Entrant {
    pub place: Place,
    pub part: u32,
    /// For a method that the part names. A callee has one level fewer than its caller.
    pub levels_below: Option<u8>,
}

/// A running call of a woven method.
struct Frame {
    entrant: Entrant,
    /// What its own calls go under.
    node: usize,
    /// When it began, unless its caller is timing the node already.
    entered: Option<u64>,
    /// How many levels of woven methods below it are followed.
    levels_below: u8,
    calling: Option<Open>,
}

pub struct Tree {
    /// The first is the root.
    pub nodes: Vec<Node>,
    frames: Vec<Frame>,
    pub omitted: u64,
}

impl Tree {
    pub fn new(entrant: Entrant, now: u64) -> Self {
        let levels_below = entrant.levels_below.unwrap_or(0);
        Self {
            nodes: vec![Node { place: entrant.place, children: Vec::new(), ticks: None, threw: 0, depth: 0 }],
            frames: vec![Frame { entrant, node: 0, entered: Some(now), levels_below, calling: None }],
            omitted: 0,
        }
    }

    /// A woven method begins, and gets the number of its frame. If `is_its_call` accepts the place of the
    /// call that is under way, the two share a node; an implementation or a callback gets one below it.
    pub fn enter(
        &mut self,
        entrant: Entrant,
        now: u64,
        is_its_call: impl Fn(Place) -> bool,
    ) -> Option<usize> {
        let (count, caller) = (self.frames.len(), self.frames.last_mut()?);
        // A method that two parts have woven enters twice, and the first has the frame.
        if caller.entrant.place == entrant.place
            && caller.entrant.part != entrant.part
            && caller.calling.is_none()
        {
            caller.levels_below = caller.levels_below.max(entrant.levels_below.unwrap_or(0));
            return None;
        }
        let levels_below =
            entrant.levels_below.max(caller.levels_below.checked_sub(1)).filter(|_| count < MAX_FRAMES)?;
        let (node, entered) = match (caller.node, caller.calling) {
            (_, Some((node, _))) if is_its_call(self.nodes[node].place) => (node, None),
            (own, calling) => (self.child(calling.map_or(own, |(node, _)| node), entrant.place)?, Some(now)),
        };
        self.frames.push(Frame { entrant, node, entered, levels_below, calling: None });
        Some(count)
    }

    /// A frame begins a call, or with `None` one that is not shown. One that it began earlier, and
    /// that never returned, has thrown.
    pub fn before_call(&mut self, frame: usize, place: Option<Place>, now: u64) {
        if self.end_call(frame, true, now)
            && let Some(place) = place
        {
            self.frames[frame].calling = self.child(self.frames[frame].node, place).map(|node| (node, now));
        }
    }

    pub fn after_call(&mut self, frame: usize, now: u64) {
        self.end_call(frame, false, now);
    }

    pub fn exit(&mut self, frame: usize, threw: bool, now: u64) {
        if self.end_call(frame, true, now)
            && let Some(Frame { node, entered, .. }) = self.frames.pop()
        {
            match entered {
                Some(entered) => self.record((node, entered), threw, now),
                // The caller would learn of it only at its next call, and charge the handler's time to this one.
                None if threw => drop(self.end_call(frame - 1, true, now)),
                None => {}
            }
        }
    }

    /// Also ends any frames above this one, whose exits were lost. False if there is no such frame.
    fn end_call(&mut self, frame: usize, threw: bool, now: u64) -> bool {
        while self.frames.len() > frame + 1 {
            self.exit(self.frames.len() - 1, true, now);
        }
        let Some(frame) = self.frames.get_mut(frame) else { return false };
        if let Some(open) = frame.calling.take() {
            self.record(open, threw, now);
        }
        true
    }

    fn record(&mut self, (node, began): Open, threw: bool, now: u64) {
        let (node, call) = (&mut self.nodes[node], Tally::of(now.saturating_sub(began)));
        match &mut node.ticks {
            Some(ticks) => ticks.merge(call),
            None => node.ticks = Some(call),
        }
        node.threw += u64::from(threw);
    }

    fn child(&mut self, parent: usize, place: Place) -> Option<usize> {
        let known =
            self.nodes[parent].children.iter().copied().find(|&child| self.nodes[child].place == place);
        let (new, depth) = (self.nodes.len(), self.nodes[parent].depth + 1);
        if known.is_some() {
            return known;
        } else if new == MAX_NODES || depth > MAX_NODE_DEPTH {
            self.omitted += 1;
            return None;
        }
        self.nodes.push(Node { place, children: Vec::new(), ticks: None, threw: 0, depth });
        self.nodes[parent].children.push(new);
        Some(new)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(place: Place, part: u32) -> Entrant {
        Entrant { place, part, levels_below: Some(0) }
    }

    /// `place:calls:ticks:threw[children]`
    fn shape(tree: &Tree, node: usize) -> String {
        let Node { place, children, ticks, threw, .. } = &tree.nodes[node];
        let children: String = children.iter().map(|&child| shape(tree, child)).collect();
        format!("{place}:{}:{}:{threw}[{children}]", ticks.unwrap().count, ticks.unwrap().sum)
    }

    #[test]
    fn repeats_merge_and_an_implementation_goes_under_its_call() {
        let mut tree = Tree::new(named(0, 0), 0);
        for began in [10, 30] {
            tree.before_call(0, Some(1), began);
            let frame = tree.enter(named(2, 0), began + 1, |_| false).unwrap();
            tree.exit(frame, false, began + 9);
            tree.after_call(0, began + 10);
        }
        tree.exit(0, false, 50);
        assert_eq!(shape(&tree, 0), "0:1:50:0[1:2:20:0[2:2:16:0[]]]");
    }

    #[test]
    fn a_method_that_two_parts_have_woven_counts_once_and_may_still_recur() {
        let mut tree = Tree::new(named(0, 0), 0);
        let frames = [0, 1, 0, 1].map(|part| tree.enter(named(5, part), 1, |_| false));
        assert_eq!(frames, [Some(1), None, Some(2), None]);
    }

    #[test]
    fn a_call_that_threw_ends_at_the_next_thing_that_its_caller_does() {
        let mut tree = Tree::new(named(0, 0), 0);
        tree.before_call(0, Some(1), 10);
        tree.before_call(0, None, 15);
        tree.exit(0, false, 100);
        assert_eq!(shape(&tree, 0), "0:1:100:0[1:1:5:1[]]");
    }

    #[test]
    fn any_order_of_events_leaves_a_bounded_tree_with_every_call_ended() {
        let mut random = fastrand::Rng::with_seed(11);
        for _ in 0..20 {
            let mut tree = Tree::new(named(0, 0), 0);
            for now in 0..20_000 {
                let frame = tree.frames.len().saturating_add_signed(random.isize(-2..=0));
                match random.u8(..10) {
                    0..4 => drop(
                        tree.enter(named(random.u32(..30), random.u32(..2)), now, |place| place % 2 == 0),
                    ),
                    4..8 => tree.before_call(frame, Some(random.u32(..30)), now),
                    8 => tree.after_call(frame, now),
                    _ => tree.exit(frame.max(1), random.bool(), now),
                }
            }
            tree.exit(0, false, 20_000);
            assert!(tree.nodes.len() <= MAX_NODES && tree.nodes.iter().all(|node| node.ticks.is_some()));
        }
    }
}
