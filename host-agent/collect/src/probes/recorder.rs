//! What runs inside an intercepted call: it tests the filter, copies the values and stores an event.

use std::cell::RefCell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use crossbeam::channel::Sender;
use sandweft_jvm::Vm;
use sandweft_model::expression::Expression;

use super::CaptureSpec;
use super::allowance::Allowance;
use super::events::{Header, Kind, Stored, Values};
use super::lanes::{Admission, Lanes, Token};
use super::stacks::StackTaker;
use crate::capture::{Access, Failure, Identities, Program, Scope, Value};
use crate::clock;
use crate::intercept::{Call, Point};

/// Captured text is cut to this many UTF-16 units.
pub const MAX_TEXT_UNITS: usize = 8192;

struct Compiled {
    when: Option<Program>,
    enter: Vec<Program>,
    exit: Vec<Program>,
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

thread_local! {
    /// An event's values, and one string on its way there.
    static SCRATCH: RefCell<(Values, Vec<u16>)> = RefCell::default();
}

impl Recorder {
    pub fn new(vm: Vm, spec: &CaptureSpec, request_drain: Sender<()>) -> Self {
        let access = Arc::new(Access::Probe(spec.reach.clone()));
        let compile = |expression: &Expression| Program::new(expression.clone(), access.clone());
        let interceptions = spec.interceptions.iter().map(|interception| Compiled {
            when: interception.when.as_ref().map(compile),
            enter: interception.enter.iter().map(compile).collect(),
            exit: interception.exit.iter().map(compile).collect(),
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

    #[inline]
    pub fn enter(&self, interception: u16, call: &Call) -> u64 {
        let Compiled { when, enter, group, .. } = &self.interceptions[usize::from(interception)];
        let scope = Scope { identities: Some(&self.identities), ..call.scope() };
        if let Some(when) = when
            && !when.test(call.objects, &scope).unwrap_or_else(|failure| self.note(when, &failure))
        {
            return 0;
        }
        let depth = match self.lanes.admit(call.thread_id, *group) {
            Admission::Nested => return 0,
            Admission::Dropped(token) => return token.0,
            Admission::Admitted(depth) => depth,
        };
        self.with_values(enter, call, &scope, |values| {
            let name = (self.thread_names && depth == 0).then(|| call.thread_name()).flatten();
            let kind = Kind::Enter { is_named: name.is_some() };
            let name = name.map(|name| Stored::Text(push_text(&mut values.units, &name)));
            values.stored.extend(name);
            // Read last, so that the call's time leaves out its capture.
            let header = Header { kind, interception, depth, thread: call.thread_id, ticks: clock::ticks() };
            self.lanes.enter(header, *group, values).0
        })
    }

    #[inline]
    pub fn exit(&self, interception: u16, call: &Call, token: u64) {
        let (ticks, token) = (clock::ticks(), Token(token));
        let Compiled { exit, wants_stack, .. } = &self.interceptions[usize::from(interception)];
        let is_wanted = token.is_stored() && self.lanes.has_room_for_values();
        let stack = (is_wanted && *wants_stack)
            .then(|| self.stacks.take(interception, call, ticks, token.ticks_until(ticks)))
            .flatten();
        let kind = Kind::Exit { threw: call.point == Point::Throw, has_stack: stack.is_some() };
        let header = Header { kind, interception, depth: 0, thread: call.thread_id, ticks };
        let scope = Scope { identities: Some(&self.identities), ..call.scope() };
        self.with_values(if is_wanted { exit } else { &[] }, call, &scope, |values| {
            values.stored.resize(exit.len(), Stored::Null);
            self.lanes.exit(header, token, values, stack);
        });
    }

    #[inline(always)]
    fn with_values<'call, T>(
        &self,
        programs: &[Program],
        call: &Call<'_, 'call>,
        scope: &Scope<'_, 'call>,
        store: impl FnOnce(&mut Values) -> T,
    ) -> T {
        SCRATCH.with_borrow_mut(|(values, string)| {
            values.stored.clear();
            values.units.clear();
            for program in programs {
                let copied = program
                    .evaluate(call.objects, scope)
                    .and_then(|value| copy(program, call, value, &mut values.units, string));
                values.stored.push(copied.unwrap_or_else(|failure| {
                    self.note(program, &failure);
                    Stored::Null
                }));
            }
            store(values)
        })
    }

    #[cold]
    fn note(&self, program: &Program, failure: &Failure) -> bool {
        self.failed_values.fetch_add(1, Relaxed);
        self.first_failure.get_or_init(|| format!("`{}`: {failure}", program.expression()));
        false
    }
}

#[inline(always)]
fn copy<'call>(
    program: &Program,
    call: &Call<'_, 'call>,
    value: Value<'call>,
    units: &mut Vec<u16>,
    string: &mut Vec<u16>,
) -> Result<Stored, Failure> {
    let value = match value {
        Value::Object(object) if call.objects.read_string(object, MAX_TEXT_UNITS, string) => {
            units.extend_from_slice(string);
            return Ok(Stored::Text(string.len() as u32));
        }
        Value::Object(_) => program.simplify(call.objects, value)?,
        plain => plain,
    };
    Ok(match value {
        Value::Null => Stored::Null,
        Value::Bool(flag) => Stored::Bool(flag),
        Value::Int(int) => Stored::Int(int.into()),
        Value::Long(long) => Stored::Int(long),
        Value::Float(float) => Stored::Float(float),
        Value::Char(unit) => Stored::Text(push_text(units, &String::from_utf16_lossy(&[unit]))),
        Value::Text(text) => Stored::Text(push_text(units, &text)),
        Value::Identity { id, name } => Stored::Object(id, name.map(|name| push_text(units, &name))),
        Value::Object(_) | Value::List(_) | Value::Map(_) => {
            return Err(Failure::new(
                "an object or a list cannot be captured; name a field of it, or its id(...)",
            ));
        }
    })
}

fn push_text(units: &mut Vec<u16>, text: &str) -> u32 {
    let before = units.len();
    units.extend(text.encode_utf16().take(MAX_TEXT_UNITS));
    (units.len() - before) as u32
}
