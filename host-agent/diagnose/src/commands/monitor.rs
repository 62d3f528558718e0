//! `monitor`

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use crossbeam::utils::CachePadded;
use parking_lot::Mutex;
use sandweft_collect::intercept::{Call, Listener, Point};
use sandweft_jvm::Env;
use sandweft_model::control::Reply;
use sandweft_model::control::calls::Monitor;
use sandweft_model::control::hits::{MethodFigures, Period};
use sandweft_model::expression::Uses;
use sandweft_pipeline::durations::{Histogram, Tally};
use sandweft_pipeline::{MethodName, epoch_millis};

use crate::Session;
use crate::following::{Follower, Outlet, Selection, follow};
use crate::jobs::Ended;

/// A thread takes the first that is free, so it waits neither for another nor for the command's thread.
const SHARDS: usize = 8;

struct Monitoring {
    outlet: Arc<Outlet>,
    tests_at_entry: bool,
    cycle: Duration,
    /// None until the first tick.
    period: Mutex<Option<Span>>,
    /// By class and method. Overloads share one.
    methods: Mutex<BTreeMap<[Arc<str>; 2], Arc<Counter>>>,
}

struct Span {
    began: Instant,
    end: Instant,
    is_first: bool,
}

struct Counter {
    outlet: Arc<Outlet>,
    tests_at_entry: bool,
    shards: [CachePadded<Mutex<Calls>>; SHARDS],
}

#[derive(Default)]
struct Calls {
    ticks: Histogram,
    failed: u64,
}

pub fn run(session: &mut Session, env: &mut Env, monitor: Monitor) -> Result<()> {
    let selection = Selection::new(&monitor.methods, monitor.classloader, &monitor.following)?;
    let outlet = Outlet::new(monitor.condition, &monitor.following);
    let monitoring = Monitoring {
        outlet: outlet.clone(),
        tests_at_entry: monitor.before,
        cycle: monitor.cycle,
        period: Mutex::default(),
        methods: Mutex::default(),
    };
    follow(session, env, selection, &monitor.following, &outlet, Arc::new(monitoring))
}

impl Follower for Monitoring {
    fn uses(&self) -> Uses {
        self.outlet.uses()
    }

    fn listener(self: Arc<Self>, name: MethodName, _: bool) -> Arc<dyn Listener> {
        let (outlet, tests_at_entry) = (self.outlet.clone(), self.tests_at_entry);
        let new = || Arc::new(Counter { outlet, tests_at_entry, shards: Default::default() });
        self.methods.lock().entry([name.class, name.method]).or_insert_with(new).clone()
    }

    fn tick(&self) -> Result<(), Ended> {
        let (now, mut period) = (Instant::now(), self.period.lock());
        let Span { began, end, is_first } =
            period.get_or_insert(Span { began: now, end: now + self.cycle, is_first: true });
        if now >= *end {
            self.report(self.take_figures(), None);
            // Periods that were missed are not made up: this one covers them.
            *end = if *end + self.cycle > now { *end + self.cycle } else { now + self.cycle };
            (*began, *is_first) = (now, false);
        }
        Ok(())
    }

    /// An empty part of a period is news only if nothing else has been said.
    fn finish(&self) {
        let methods = self.take_figures();
        // It may end before its first tick.
        let span = self.period.lock().take();
        if !methods.is_empty() || span.as_ref().is_some_and(|span| span.is_first) {
            self.report(methods, Some(span.map_or(0, |span| span.began.elapsed().as_millis() as u64)));
        }
    }
}

impl Monitoring {
    fn take_figures(&self) -> Vec<MethodFigures> {
        let methods = self.methods.lock().clone();
        methods.iter().filter_map(|(name, counter)| counter.take_figures(name)).collect()
    }

    fn report(&self, methods: Vec<MethodFigures>, cut_short_after: Option<u64>) {
        self.outlet
            .deliver(|| Reply::Monitor(Period { epoch_millis: epoch_millis(), methods, cut_short_after }));
    }
}

impl Listener for Counter {
    fn enter(&self, call: &Call) -> u64 {
        if self.tests_at_entry && !self.outlet.accepts_at_entry(call) { 0 } else { self.outlet.start() }
    }

    fn exit(&self, call: &Call, entered: u64) {
        self.outlet.metered(|now| {
            let ticks = now.saturating_sub(entered);
            if self.tests_at_entry || self.outlet.accepts(call, ticks) {
                let shard = |offset: usize| &self.shards[(call.thread_id as usize + offset) % SHARDS];
                let free = (0..SHARDS).find_map(|offset| shard(offset).try_lock());
                let mut calls = free.unwrap_or_else(|| shard(0).lock());
                calls.ticks.add(Tally::of(ticks));
                calls.failed += u64::from(call.point == Point::Throw);
            }
        });
    }
}

impl Counter {
    fn take_figures(&self, [class, method]: &[Arc<str>; 2]) -> Option<MethodFigures> {
        let mut all = Calls::default();
        for shard in &self.shards {
            let calls = std::mem::take(&mut *shard.lock());
            all.ticks.merge(calls.ticks);
            all.failed += calls.failed;
        }
        let total = all.ticks.total()?;
        let [p50, p90, p99] =
            [50, 90, 99].map(|percent| self.outlet.rounded_millis(all.ticks.percentile(percent)));
        Some(MethodFigures {
            class_name: class.to_string(),
            method_name: method.to_string(),
            total: total.count,
            success: total.count - all.failed,
            failed: all.failed,
            mean: self.outlet.rounded_millis(total.sum as f64 / total.count as f64),
            p50,
            p90,
            p99,
            max: self.outlet.rounded_millis(total.max as f64),
        })
    }
}
