//! `watch`

use std::sync::Arc;

use anyhow::Result;
use sandweft_collect::capture::{Access, Program, snapshot};
use sandweft_collect::intercept::{Call, Listener, Point};
use sandweft_jvm::Env;
use sandweft_model::control::Reply;
use sandweft_model::control::calls::Watch;
use sandweft_model::control::hits::Watched;
use sandweft_model::expression::{Expression, Node, Uses};
use sandweft_pipeline::MethodName;

use crate::Session;
use crate::following::{Follower, Outlet, Selection, follow};

const DEFAULT: &str = "{params, target, returnObj}";
const DEFAULT_AT_THROW: &str = "{params, target, returnObj, throwExp}";

struct Watcher {
    outlet: Arc<Outlet>,
    shown: Program,
    shown_at_throw: Program,
    at_entry: bool,
    at_return: bool,
    at_throw: bool,
    depth: usize,
    max_bytes: usize,
}

pub fn run(session: &mut Session, env: &mut Env, watch: Watch) -> Result<()> {
    let selection = Selection::new(&watch.methods, watch.loader.hash, &watch.following)?;
    let shown = watch.expression.as_ref().map(Expression::root);
    if watch.condition.is_none() && matches!(shown, Some(Node::Compare(..) | Node::And(..) | Node::Or(..))) {
        session.notice(
            "this shows true or false for every call; a condition comes after what to show, such as `params`",
        )?;
    }
    let outlet = Outlet::new(watch.condition, &watch.following);
    let program = |default: &str| {
        let expression = watch.expression.clone().map_or_else(|| default.parse(), Ok);
        expression.map(|expression| Program::new(expression, Access::operator()))
    };
    let at_exits = watch.finish || !(watch.before || watch.success || watch.exception);
    let watcher = Watcher {
        outlet: outlet.clone(),
        shown: program(DEFAULT)?,
        shown_at_throw: program(DEFAULT_AT_THROW)?,
        at_entry: watch.before,
        at_return: watch.success || at_exits,
        at_throw: watch.exception || at_exits,
        depth: watch.expand.into(),
        max_bytes: watch.size_limit as usize,
    };
    follow(session, env, selection, &watch.following, &outlet, Arc::new(watcher))
}

impl Follower for Watcher {
    fn uses(&self) -> Uses {
        self.outlet.uses() | self.shown_at_throw.expression().uses()
    }

    fn listener(self: Arc<Self>, _: MethodName, _: bool) -> Arc<dyn Listener> {
        self
    }
}

impl Listener for Watcher {
    fn enter(&self, call: &Call) -> u64 {
        if self.at_entry {
            self.report(call, u64::MAX);
        }
        if self.at_return || self.at_throw { self.outlet.start() } else { 0 }
    }

    fn exit(&self, call: &Call, entered: u64) {
        if if call.point == Point::Throw { self.at_throw } else { self.at_return } {
            self.report(call, entered);
        }
    }
}

impl Watcher {
    #[inline]
    fn report(&self, call: &Call, entered: u64) {
        self.outlet.report(call, entered, |called, ticks| {
            let program = if call.point == Point::Throw { &self.shown_at_throw } else { &self.shown };
            let (value, error) = match program.evaluate(call.objects, &self.outlet.scope(call, ticks)) {
                Ok(value) => (snapshot(call.objects, &value, self.depth, self.max_bytes), None),
                Err(failure) => (serde_json::Value::Null, Some(failure.to_string())),
            };
            Reply::Watch(Watched { call: called, value, error })
        });
    }
}
