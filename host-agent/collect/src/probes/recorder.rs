//! What runs inside an intercepted call: it tests the filter, copies the values and stores an event.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use crossbeam::channel::Sender;
use sandweft_jvm::Vm;
use sandweft_jvm::objects::Identities;
use sandweft_model::expression::Expression;
use sandweft_model::probe::wire::{Captured, EventKind};
use sandweft_pipeline::probes::{Point, Values};

use super::CaptureSpec;
use super::allowance::Allowance;
use super::captor::{Captor, cut};
use super::lanes::{Admission, Lanes, Token};
use super::stacks::StackTaker;
use crate::capture::{Access, Failure, Program, Scope};
use crate::clock;
use crate::intercept::{self, Call, Place};

struct Compiled {
    when: Option<Program>,
    enter: Vec<Captor>,
    exit: Vec<Captor>,
    nested: Option<Vec<Captor>>,
    group: Option<u8>,
    wants_stack: bool,
}

pub struct Recorder {
    interceptions: Vec<Compiled>,
    thread_names: bool,
    stacks: StackTaker,
    pub lanes: Lanes,
    pub identities: Arc<Identities>,
    pub allowance: Allowance,
    pub failed_values: AtomicU64,
    pub first_failure: OnceLock<String>,
}

impl Recorder {
    pub fn new(vm: Vm, spec: &CaptureSpec, request_drain: Sender<()>) -> Self {
        let access = Arc::new(Access::Probe(spec.reach.clone()));
        let captors = |all: &[Expression]| all.iter().map(|value| Captor::new(value, &access)).collect();
        let interceptions = spec.interceptions.iter().map(|interception| Compiled {
            when: interception.when.clone().map(|when| Program::new(when, access.clone())),
            enter: captors(&interception.enter),
            exit: captors(&interception.exit),
            nested: interception.nested.as_deref().map(captors),
            group: interception.group,
            wants_stack: interception.stack,
        });
        Self {
            interceptions: interceptions.collect(),
            thread_names: spec.thread_names,
            stacks: StackTaker::new(vm, spec.interceptions.len()),
            lanes: Lanes::new(request_drain.clone()),
            identities: Identities::new(),
            allowance: Allowance::new(spec.time_share, request_drain),
            failed_values: AtomicU64::new(0),
            first_failure: OnceLock::new(),
        }
    }

    #[inline(always)]
    pub fn enter(&self, interception: u8, call: &Call) -> u64 {
        let Compiled { when, enter, nested, group, .. } = &self.interceptions[usize::from(interception)];
        if when.as_ref().is_some_and(|when| !self.holds(when, call)) {
            return 0;
        }
        let place = call.place();
        let admission = match self.lanes.admit(call.thread_id, *group, (place, interception), false) {
            Admission::Doubtful(..) => self.admit_after_checking(interception, call, place),
            admission => admission,
        };
        let (captors, depth, is_nested) = match (admission, nested) {
            (Admission::Admitted(depth), _) => (enter, depth, false),
            (Admission::Nested(depth), Some(nested)) if self.lanes.has_room_for_values() => {
                (nested, depth, true)
            }
            (Admission::Dropped(token), _) => return token.0,
            _ => return 0,
        };
        let mut values = Values::default();
        self.copy(captors, call, &mut values);
        if self.thread_names && depth == 0 {
            call.thread_name().iter().for_each(|name| values.name_thread(cut(name)));
        }
        // Read last, so that the call's time leaves out its capture.
        let at = Point { interception, thread: call.thread_id, depth, ticks: clock::ticks() };
        if is_nested {
            self.lanes.nested(at, &values);
            return 0;
        }
        self.lanes.enter(at, place, *group, &values).0
    }

    #[inline(always)]
    pub fn exit(&self, interception: u8, call: &Call, token: u64) {
        let (ticks, token) = (clock::ticks(), Token(token));
        let Compiled { exit, wants_stack, .. } = &self.interceptions[usize::from(interception)];
        let (mut values, mut stack) = (Values::default(), None);
        if token.is_stored() && self.lanes.has_room_for_values() {
            if *wants_stack {
                stack = self.stacks.take(interception, call, ticks, token.ticks_until(ticks));
            }
            self.copy(exit, call, &mut values);
        } else {
            exit.iter().for_each(|_| values.push(Captured::Null));
        }
        let kind = if call.point == intercept::Point::Throw { EventKind::Threw } else { EventKind::Returned };
        let at = Point { interception, thread: call.thread_id, depth: token.depth(), ticks };
        self.lanes.exit(kind, at, token.is_stored(), &values, stack);
    }

    /// First closes the calls that have ended unheard, which would otherwise hold their groups for good.
    #[cold]
    fn admit_after_checking(&self, interception: u8, call: &Call, place: Place) -> Admission {
        let (thread, group) = (call.thread_id, self.interceptions[usize::from(interception)].group);
        let admit = |has_checked| self.lanes.admit(thread, group, (place, interception), has_checked);
        // Interceptions of one method are entered in the order of their numbers.
        loop {
            match admit(false) {
                Admission::Doubtful(there, outer, depth) if call.is_outside(there, outer < interception) => {
                    let at = Point { interception: outer, thread, depth, ticks: clock::ticks() };
                    self.lanes.exit(EventKind::Abandoned, at, true, &Values::default(), None);
                }
                Admission::Doubtful(..) => return admit(true),
                admission => return admission,
            }
        }
    }

    #[inline(never)]
    fn holds(&self, when: &Program, call: &Call) -> bool {
        let scope = Scope { identities: Some(&self.identities), ..call.scope() };
        when.test(call.objects, &scope).inspect_err(|failure| self.note(when, failure)).unwrap_or(false)
    }

    #[inline(always)]
    fn copy(&self, captors: &[Captor], call: &Call, values: &mut Values) {
        for captor in captors {
            if let Err(failure) = captor.copy(call, &self.identities, values) {
                self.note(&captor.program, &failure);
                values.push(Captured::Null);
            }
        }
    }

    #[cold]
    fn note(&self, program: &Program, failure: &Failure) {
        self.failed_values.fetch_add(1, Relaxed);
        self.first_failure.get_or_init(|| format!("`{}`: {failure}", program.expression()));
    }
}
