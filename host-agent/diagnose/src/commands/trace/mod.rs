//! `trace`

mod hook;
mod slots;
mod tree;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use anyhow::{Context, Result};
use crossbeam::utils::CachePadded;
use foldhash::HashMap;
use parking_lot::Mutex;
use sandweft_collect::intercept::{Call, Listener, Point};
use sandweft_collect::weaving::MethodPlan;
use sandweft_jvm::{Env, JObject, Vm};
use sandweft_model::control::Reply;
use sandweft_model::control::calls::{Methods, Trace};
use sandweft_model::control::hits::{TraceNode, Traced};
use sandweft_model::expression::Uses;
use sandweft_pipeline::MethodName;
use sandweft_weaver::{CallSite, CallSiteAdvice, InvokeKind, Method};

use self::slots::{Running, Token};
use self::tree::{Entrant, Place, Tree};
use crate::Session;
use crate::following::{Follower, Outlet, Selection, follow_several, is_jdk};
use crate::jobs::Ended;

const SHARDS: usize = 32;

/// A method, and the line that calls it if that is known.
type PlaceName = (MethodName, Option<u16>);

#[derive(Clone, Copy)]
struct Root {
    token: Token,
    /// For a constructor, the depth of the thread's stack.
    stack_depth: Option<usize>,
}

/// The trees of one trace.
pub struct Tracer {
    vm: Vm,
    outlet: Arc<Outlet>,
    places: boxcar::Vec<PlaceName>,
    numbers: Mutex<HashMap<PlaceName, Place>>,
    /// The tree that each Java thread is building.
    roots: [CachePadded<Mutex<HashMap<u64, Root>>>; SHARDS],
    parts: AtomicU32,
    has_ended: AtomicBool,
}

/// One set of methods in a trace. Those of the first begin its trees; `-p` and `--listenerId` add others,
/// which only join them.
struct Part {
    tracer: Arc<Tracer>,
    number: u32,
    depth: u8,
    skips_jdk: bool,
}

pub fn run(session: &mut Session, env: &mut Env, trace: Trace) -> Result<()> {
    let outlet = Outlet::new(trace.condition, &trace.following);
    let tracer = match trace.listener_id {
        Some(id) => {
            let job = session.diagnosis.jobs.running().into_iter().find(|job| job.id == id);
            let tracer = job.and_then(|job| job.tracer.get()?.upgrade());
            tracer.with_context(|| format!("job {id} is not a running trace; `jobs` lists what runs"))?
        }
        None => Tracer::new(session.vm, outlet.clone()),
    };
    let part = |methods: &Methods, depth| {
        let selection = Selection::new(methods, trace.loader.hash, &trace.following)?.with_depth(depth);
        let number = tracer.parts.fetch_add(1, Relaxed);
        let part = Part { tracer: tracer.clone(), number, depth, skips_jdk: trace.skip_jdk };
        anyhow::Ok((selection, Arc::new(part) as Arc<dyn Follower>))
    };
    let mut parts = vec![part(&trace.methods, trace.depth)?];
    for class in trace.paths {
        let method = if trace.following.regex { ".*" } else { "*" }.into();
        parts.push(part(&Methods { class, method }, 1)?);
    }
    match trace.listener_id {
        Some(id) => session.notice(format!("the calls show in the trees of job {id}"))?,
        None => drop(session.job.tracer.set(Arc::downgrade(&tracer))),
    }
    follow_several(session, env, parts, &trace.following, &outlet)
}

impl Tracer {
    fn new(vm: Vm, outlet: Arc<Outlet>) -> Arc<Self> {
        Arc::new(Self {
            vm,
            outlet,
            places: boxcar::Vec::new(),
            numbers: Mutex::default(),
            roots: Default::default(),
            parts: AtomicU32::new(0),
            has_ended: AtomicBool::new(false),
        })
    }

    fn place(&self, name: PlaceName) -> Place {
        *self.numbers.lock().entry(name).or_insert_with_key(|name| self.places.push(name.clone()) as Place)
    }

    fn roots(&self, call: &Call) -> &Mutex<HashMap<u64, Root>> {
        &self.roots[call.thread_id as usize % SHARDS]
    }

    fn describe(&self, tree: &Tree, parent: usize) -> Vec<TraceNode> {
        let describe = |&index: &usize| {
            let node = &tree.nodes[index];
            let ((name, line_number), ticks) = (self.places.get(node.place as usize)?, node.ticks?);
            let [cost, min_cost, max_cost] =
                [ticks.sum, ticks.min, ticks.max].map(|ticks| self.outlet.rounded_millis(ticks as f64));
            Some(TraceNode {
                class_name: name.class.to_string(),
                method_name: name.method.to_string(),
                line_number: *line_number,
                times: ticks.count,
                threw: node.threw,
                cost,
                min_cost,
                max_cost,
                children: self.describe(tree, index),
            })
        };
        tree.nodes[parent].children.iter().filter_map(describe).collect()
    }
}

/// Calls that are still running lose their trees, and their tokens find nothing.
impl Drop for Tracer {
    fn drop(&mut self) {
        self.roots
            .iter_mut()
            .flat_map(|shard| shard.get_mut().values())
            .for_each(|root| drop(root.token.close()));
    }
}

impl Part {
    fn is_first(&self) -> bool {
        self.number == 0
    }
}

impl Follower for Part {
    fn uses(&self) -> Uses {
        if self.is_first() { self.tracer.outlet.uses() } else { Uses::default() }
    }

    fn listener(self: Arc<Self>, name: MethodName, is_selected: bool) -> Arc<dyn Listener> {
        Arc::new(TracedMethod {
            tracer: self.tracer.clone(),
            is_root: is_selected && self.is_first(),
            is_constructor: &*name.method == "<init>",
            entrant: Entrant {
                place: self.tracer.place((name, None)),
                part: self.number,
                levels_below: is_selected.then(|| self.depth - 1),
            },
        })
    }

    fn tick(&self) -> Result<(), Ended> {
        let has_ended = self.tracer.has_ended.load(Relaxed);
        if has_ended { Err(Ended(Some("the trace that this adds to has ended"))) } else { Ok(()) }
    }

    fn finish(&self) {
        self.tracer.has_ended.fetch_or(self.is_first(), Relaxed);
    }

    fn advise_calls(&self, plan: &mut MethodPlan, method: &Method, calls: &[CallSite]) {
        let Some(token) = plan.advice.enter.last().and_then(|entry| entry.token) else { return };
        let has_handlers = method.has_handlers();
        for call in calls.iter().filter(|call| call.kind != InvokeKind::Dynamic) {
            let (before, after) = if !(self.skips_jdk && is_jdk(&call.owner)) {
                let name = MethodName {
                    class: call.owner.replace('/', ".").into(),
                    method: call.name.as_ref().into(),
                };
                (hook::before(token, Some(self.tracer.place((name, call.line)))), vec![hook::after(token)])
            } else if has_handlers {
                // Or a handler's time in the JDK would go to the call that threw.
                (hook::before(token, None), Vec::new())
            } else {
                continue;
            };
            plan.advice.call_sites.push(CallSiteAdvice { offset: call.offset, before: vec![before], after });
        }
    }
}

struct TracedMethod {
    tracer: Arc<Tracer>,
    entrant: Entrant,
    is_root: bool,
    is_constructor: bool,
}

impl TracedMethod {
    fn begin(&self, call: &Call, now: u64) -> Option<Token> {
        let tracer = &self.tracer;
        let mut root = tracer.roots(call).lock().get(&call.thread_id).copied();
        if !self.is_root {
            return self.join(root?.token, now);
        }
        // A constructor has no exit if its `super(...)` throws. Only the stack shows that it has gone.
        let needs_depth = root.map_or(self.is_constructor, |root| root.stack_depth.is_some());
        let stack_depth = needs_depth.then(|| tracer.vm.stack_depth(&JObject::null()));
        if let Some(gone) = root.take_if(|root| root.stack_depth.is_some() && stack_depth <= root.stack_depth)
        {
            gone.token.close();
        }
        if let Some(root) = root {
            return self.join(root.token, now);
        }
        let running = Running { tree: Tree::new(self.entrant, now), outlet: tracer.outlet.clone(), hooks: 0 };
        let Some(token) = Token::open(running) else {
            tracer.outlet.count_drop();
            return None;
        };
        let stack_depth = stack_depth.filter(|_| self.is_constructor);
        tracer.roots(call).lock().insert(call.thread_id, Root { token, stack_depth });
        Some(token)
    }

    fn join(&self, mut token: Token, now: u64) -> Option<Token> {
        let name = |place: Place| self.tracer.places.get(place as usize).map(|(name, _)| name);
        let is_its_call = |place| name(place) == name(self.entrant.place);
        let frame = token.with(|running| running.tree.enter(self.entrant, now, is_its_call));
        token.frame = frame?? as u16;
        Some(token)
    }

    fn finish(&self, call: &Call, token: Token, now: u64) {
        let (tracer, outlet) = (&self.tracer, &self.tracer.outlet);
        token.with(|running| running.tree.exit(token.frame.into(), call.point == Point::Throw, now));
        let Some(Running { tree, hooks, .. }) = (token.frame == 0).then(|| token.close()).flatten() else {
            return;
        };
        tracer.roots(call).lock().remove(&call.thread_id);
        outlet.charge_hooks(hooks, now);
        let ticks = tree.nodes[0].ticks.map_or(0, |ticks| ticks.sum);
        if outlet.is_open() && outlet.accepts(call, ticks) {
            outlet.deliver(|| {
                let children = tracer.describe(&tree, 0);
                Reply::Trace(Traced {
                    call: outlet.describe(call, ticks),
                    children,
                    omitted_calls: tree.omitted,
                })
            });
        }
    }
}

impl Listener for TracedMethod {
    fn enter(&self, call: &Call) -> u64 {
        let outlet = &self.tracer.outlet;
        let token = outlet.is_open().then(|| outlet.metered(|now| self.begin(call, now)));
        token.flatten().map_or(0, Token::to_bits)
    }

    fn exit(&self, call: &Call, token: u64) {
        self.tracer.outlet.metered(|now| self.finish(call, Token::from_bits(token), now));
    }
}
