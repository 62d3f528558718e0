//! Waits for locks. The JVM tells of those for monitors; those in `java.util.concurrent` are seen by
//! weaving `LockSupport`, through which virtual threads park too.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use jni::strings::JNIString;
use sandweft_jvm::{Env, Global, JClass, JObject, Result, Topic};
use sandweft_pipeline::stacks::{Amount, SampleKind};
use sandweft_weaver::{Call, Class, Value};

use super::events::Events;
use super::traced::{self, Event};
use crate::weaving::{Advisor, ClassPlan, Weaving};
use crate::{clock, hooks};

/// What a thread parks on when it waits for a lock. On anything else it waits for work.
const LOCK_CLASSES: [&str; 4] = [
    "java/util/concurrent/locks/ReentrantLock$Sync",
    "java/util/concurrent/locks/ReentrantReadWriteLock$Sync",
    "java/util/concurrent/locks/StampedLock",
    "java/util/concurrent/Semaphore$Sync",
];

/// Zero while locks are not sampled.
static THRESHOLD_NANOS: AtomicU64 = AtomicU64::new(0);
/// When monitors last began to be watched.
static WATCHED_SINCE: AtomicU64 = AtomicU64::new(0);
static LOCKS: OnceLock<Vec<Global<JClass<'static>>>> = OnceLock::new();

/// `parks` holds what is woven.
pub fn set(
    events: &Events,
    env: &mut Env,
    weaving: &Weaving,
    parks: &mut Option<Arc<dyn Advisor>>,
    threshold: Option<Duration>,
) -> Result<()> {
    THRESHOLD_NANOS.store(threshold.unwrap_or_default().as_nanos() as u64, Relaxed);
    if threshold.is_none() {
        events.unsubscribe(Topic::Monitors);
        return weaving.replace(env, parks.take(), None);
    }
    if parks.is_some() {
        return Ok(());
    }
    let global = |name| env.find_class(JNIString::new(name)).and_then(|class| env.new_global_ref(class));
    let locks = LOCK_CLASSES.into_iter().map(global).collect::<jni::errors::Result<_>>()?;
    LOCKS.get_or_init(|| locks);
    WATCHED_SINCE.store(clock::now_nanos(), Relaxed);
    events.subscribe(Topic::Monitors)?;
    weaving.replace(env, None, Some(parks.insert(Arc::new(Parks)).clone()))
}

pub fn entered_monitor(events: &Events, env: &mut Env, thread: &JObject, monitor: &JObject, since: u64) {
    // An earlier start belongs to a wait that ended unwatched.
    if since >= WATCHED_SINCE.load(Relaxed)
        && let Some(amount) = choose(since)
    {
        record(events, env, thread, monitor, Event { kind: SampleKind::Lock, amount, hook_frames: 0 });
    }
}

/// The hook at the end of a park.
pub fn unparked(env: &mut Env, blocker: &JObject, since: u64) {
    let is_lock = |lock| env.is_instance_of(blocker, lock).unwrap_or(false);
    if let Some(amount) = choose(since)
        && !blocker.is_null()
        && LOCKS.get().is_some_and(|locks| locks.iter().any(is_lock))
    {
        Events::with(|events| {
            if let Ok(thread) = events.threads.current(env) {
                record(
                    events,
                    env,
                    &thread,
                    blocker,
                    Event { kind: SampleKind::Lock, amount, hook_frames: 1 },
                );
            }
        });
    }
}

/// A wait below the threshold is taken with a chance in proportion to its length, and then counts as
/// one of the threshold's length. So totals are true, and a thread records once per threshold at most.
fn choose(since: u64) -> Option<Amount> {
    let threshold = THRESHOLD_NANOS.load(Relaxed);
    let waited = clock::now_nanos().saturating_sub(since);
    (threshold > 0 && fastrand::u64(..threshold) < waited)
        .then(|| Amount::sampled(waited as f64, (waited as f64 / threshold as f64).min(1.0)))
}

fn record(events: &Events, env: &mut Env, thread: &JObject, lock: &JObject, event: Event) {
    if let Ok(class) = env.get_object_class(lock) {
        traced::record(events, env, thread, &class, event);
    }
}

struct Parks;

impl Advisor for Parks {
    fn wants(&self, class_name: &str) -> bool {
        matches!(
            class_name,
            "java/util/concurrent/locks/LockSupport" | "java.util.concurrent.locks.LockSupport"
        )
    }

    fn advise(&self, class: &Class, plan: &mut ClassPlan) {
        for (position, method) in class.methods().iter().enumerate() {
            if method.name().starts_with("park") && method.descriptor().starts_with("(Ljava/lang/Object;") {
                let plan = plan.method(position);
                let token = plan.new_token();
                plan.advice.enter.push(Call {
                    hook: hooks::PARKING,
                    arguments: Vec::new(),
                    token: Some(token),
                });
                let arguments = vec![Value::Parameter(0), Value::Token(token)];
                plan.advice.on_return.push(Call { hook: hooks::UNPARKED, arguments, token: None });
            }
        }
    }
}
