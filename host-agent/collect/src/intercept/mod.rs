//! Hands the values of a call to a listener, on the calling thread, at entry and at exit.
//! Probes and live commands are both built on it.

mod carried;
mod layout;
mod place;

use std::sync::Arc;

use arc_swap::ArcSwapOption;
use sandweft_jvm::objects::{JavaValue, Latin1, Object, Objects};
use sandweft_jvm::{HookEnv, HookRef, HookThread, Vm};
use sandweft_model::expression::{Node, Uses, Variable};
use sandweft_pipeline::MethodName;
use sandweft_weaver::{Class, Method};

pub(crate) use self::carried::hit_wide;
use self::layout::Layout;
pub use self::place::Place;
use crate::calls;
use crate::capture::{Scope, Value};
use crate::weaving::MethodPlan;

/// Numbers are never reused, since a frame that was running when its method was unwoven still passes
/// its own. One that is closed keeps 16 bytes.
const MAX_SITES: usize = 4_000_000;

/// Frames of the hooks class that lie above the intercepted method while a listener runs.
pub const HOOK_FRAMES: i32 = 2;

/// A token with which the hooks class stops calling for this site.
pub const NEVER_AGAIN: u64 = u64::MAX;

static SITES: boxcar::Vec<ArcSwapOption<Binding>> = boxcar::Vec::new();

/// Runs on application threads, with their hooks suppressed. It must not do I/O or wait.
pub trait Listener: Send + Sync {
    /// Returns a token for [`Self::exit`], 0 to hear no more of this call, or [`NEVER_AGAIN`].
    fn enter(&self, call: &Call) -> u64;
    fn exit(&self, call: &Call, token: u64);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Point {
    Entry = 0,
    Return = 1,
    Throw = 2,
}

/// A value that the hooks pass as it is.
#[derive(Clone, Copy)]
pub enum Operand {
    Parameter(u8),
    Target,
    Returned,
    Thrown,
}

impl Operand {
    pub fn of(node: &Node) -> Option<Self> {
        match node {
            Node::Variable(Variable::Target) => Some(Self::Target),
            Node::Variable(Variable::Returned) => Some(Self::Returned),
            Node::Variable(Variable::Thrown) => Some(Self::Thrown),
            _ => node.parameter_position().map(Self::Parameter),
        }
    }
}

struct Binding {
    vm: Vm,
    listener: Arc<dyn Listener>,
    name: MethodName,
    descriptor: Box<str>,
    is_constructor: bool,
    layout: Layout,
}

/// One method as woven for one listener. Dropping it silences the woven code for good.
pub struct Site(usize);

/// Weaves the method so that `listener` hears of its calls, with the values in `uses`.
pub fn advise(
    vm: Vm,
    plan: &mut MethodPlan,
    class: &Class,
    method: &Method,
    uses: Uses,
    listener: Arc<dyn Listener>,
) -> Option<Site> {
    if SITES.count() >= MAX_SITES {
        plan.refuse(format!("the limit of {MAX_SITES} interceptions in one JVM's life is reached"));
        return None;
    }
    let name = MethodName { class: class.name().replace('/', ".").into(), method: method.name().into() };
    let binding = Binding {
        vm,
        listener,
        name,
        descriptor: method.descriptor().into(),
        is_constructor: method.name() == "<init>",
        layout: Layout::of(method, uses),
    };
    let site = Site(SITES.push(ArcSwapOption::from_pointee(binding)));
    site.advise_again(plan);
    Some(site)
}

impl Site {
    /// For a method of the same name and descriptor: its class is being woven anew, or has a copy.
    pub fn advise_again(&self, plan: &mut MethodPlan) {
        if let Some(binding) = &*SITES[self.0].load() {
            binding.layout.advise(plan, self.0 as i32);
        }
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        SITES[self.0].store(None);
    }
}

/// An intercepted call, at one point.
pub struct Call<'a, 'call> {
    pub objects: &'a Objects<'call>,
    pub point: Point,
    /// What `Thread.getId` gives, for virtual threads too.
    pub thread_id: u64,
    thread: HookThread<'call>,
    binding: &'a Binding,
    references: &'a [HookRef<'call>],
    primitives: &'a [i64],
}

impl<'a, 'call> Call<'a, 'call> {
    pub fn name(&self) -> &MethodName {
        &self.binding.name
    }

    pub fn descriptor(&self) -> &str {
        &self.binding.descriptor
    }

    /// The `Thread` object.
    pub fn thread(&self) -> JavaValue<'call> {
        self.thread.as_ref().object().into()
    }

    pub fn thread_name(&self) -> Option<String> {
        let vm = self.binding.vm;
        self.objects.with_env(|env| vm.thread_name(env, &jni::objects::JObject::null())).ok()
    }

    /// What expressions see of this call.
    #[inline]
    pub fn scope(&'a self) -> Scope<'a, 'call> {
        Scope { call: Some(self), ..Scope::default() }
    }

    pub fn parameters(&self) -> Value<'call> {
        Value::List(self.binding.layout.parameters.iter().map(|&slot| self.read(slot).into()).collect())
    }

    /// Null past the last argument.
    #[inline]
    pub fn parameter(&self, position: usize) -> JavaValue<'call> {
        self.read(self.binding.layout.parameters.get(position).copied().flatten())
    }

    /// None unless it is a reference that is not null.
    #[inline(always)]
    pub fn object(&self, operand: Operand) -> Option<Object<'call>> {
        let layout = &self.binding.layout;
        let slot = match operand {
            Operand::Parameter(position) => *layout.parameters.get(usize::from(position))?,
            Operand::Target => layout.target,
            // The woven code passes null for these where they do not exist.
            Operand::Returned => layout.returned,
            Operand::Thrown => layout.thrown,
        };
        slot?.object(self.references)
    }

    #[inline]
    pub fn target(&self) -> JavaValue<'call> {
        self.read(self.binding.layout.target)
    }

    #[inline]
    pub fn returned(&self) -> JavaValue<'call> {
        self.read(self.binding.layout.returned.filter(|_| self.point == Point::Return))
    }

    #[inline]
    pub fn thrown(&self) -> JavaValue<'call> {
        self.read(self.binding.layout.thrown.filter(|_| self.point == Point::Throw))
    }

    #[inline]
    fn read(&self, slot: Option<layout::Slot>) -> JavaValue<'call> {
        slot.and_then(|slot| slot.read(self.references, self.primitives)).unwrap_or(JavaValue::Null)
    }
}

/// The values that a hook was given.
pub(crate) struct Passed<'a, 'call> {
    pub references: &'a [HookRef<'call>],
    pub primitives: &'a [i64],
    pub text: Option<Latin1<'call>>,
}

#[inline(always)]
pub(crate) fn hit<'call>(
    env: HookEnv<'call>,
    thread: HookThread<'call>,
    site: u32,
    point: i32,
    token: u64,
    Passed { references, primitives, text }: Passed<'_, 'call>,
) -> u64 {
    let Some(site) = SITES.get(site as usize).filter(|_| !calls::is_suppressed()) else { return 0 };
    let Some(binding) = &*site.load() else { return NEVER_AGAIN };
    let point = match point {
        0 => Point::Entry,
        1 => Point::Return,
        _ => Point::Throw,
    };
    let objects = &Objects::in_hook(binding.vm, env).knowing(text);
    let call =
        Call { objects, point, thread_id: env.thread_id(thread), thread, binding, references, primitives };
    calls::suppressed(|| {
        if point == Point::Entry {
            return binding.listener.enter(&call);
        }
        binding.listener.exit(&call, token);
        0
    })
}
