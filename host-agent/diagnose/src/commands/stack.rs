//! `stack`

use std::sync::Arc;

use anyhow::Result;
use sandweft_collect::intercept::{Call, HOOK_FRAMES, Listener};
use sandweft_jvm::{Capability, Env, JObject, Vm};
use sandweft_model::control::Reply;
use sandweft_model::control::calls::Stack;
use sandweft_model::control::hits::{StackFrame, Stacked};
use sandweft_model::expression::Uses;
use sandweft_pipeline::MethodName;

use crate::Session;
use crate::following::{Follower, Outlet, Selection, follow};

const MAX_FRAMES: usize = 1024;

struct Stacker {
    vm: Vm,
    outlet: Arc<Outlet>,
}

pub fn run(session: &mut Session, env: &mut Env, stack: Stack) -> Result<()> {
    let selection = Selection::new(&stack.methods, stack.loader.hash, &stack.following)?;
    let outlet = Outlet::new(stack.condition, &stack.following);
    session.vm.require(Capability::LineNumbers)?;
    let stacker = Stacker { vm: session.vm, outlet: outlet.clone() };
    follow(session, env, selection, &stack.following, &outlet, Arc::new(stacker))
}

impl Follower for Stacker {
    fn uses(&self) -> Uses {
        self.outlet.uses()
    }

    fn listener(self: Arc<Self>, _: MethodName, _: bool) -> Arc<dyn Listener> {
        self
    }
}

impl Listener for Stacker {
    fn enter(&self, _: &Call) -> u64 {
        self.outlet.start()
    }

    fn exit(&self, call: &Call, entered: u64) {
        self.outlet.report(call, entered, |called, _| {
            let mut stack_trace = call.objects.with_env(|env| self.frames(env)).unwrap_or_default();
            let truncated = stack_trace.len() > MAX_FRAMES;
            stack_trace.truncate(MAX_FRAMES);
            // The innermost frame stands in our own code at the method's end, which has no true line.
            stack_trace.iter_mut().take(1).for_each(|frame| frame.line_number = None);
            Reply::Stack(Stacked { call: called, stack_trace, truncated })
        });
    }
}

impl Stacker {
    /// Names are read here and now, while the frames keep their classes loaded.
    fn frames(&self, env: &mut Env) -> sandweft_jvm::Result<Vec<StackFrame>> {
        let mut frames = Vec::new();
        self.vm.stack(&JObject::null(), HOOK_FRAMES, MAX_FRAMES + 1, &mut frames)?;
        let named = frames.into_iter().map(|frame| {
            let unknown = || ("(unknown)".into(), "(unknown)".into());
            let (class_name, method_name) =
                self.vm.method_name(env, frame.method).unwrap_or_else(|_| unknown());
            StackFrame { class_name, method_name, line_number: self.vm.line_number(frame) }
        });
        Ok(named.collect())
    }
}
