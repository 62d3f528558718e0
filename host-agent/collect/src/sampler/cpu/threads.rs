//! The Java threads that are being sampled: their timers, and the names that they have had lately.

use std::collections::VecDeque;
use std::sync::{Arc, Once};
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;
use sandweft_jvm::{Env, JObject, Result};

use super::signal::{Signal, Timer};
use crate::sampler::events::Events;
use crate::{THREAD_PREFIX, clock, os_threads};

/// Names kept for one thread between two rounds. Older samples get the oldest.
const MAX_NAMES: usize = 1024;
/// Threads that ended since the last round. The last samples of any more are lost.
const MAX_ENDED: usize = 100_000;

/// Application threads take it as they start, end and are renamed. It is never held across a call to
/// the JVM or the kernel.
static TABLE: Mutex<Option<Table>> = Mutex::new(None);

struct Table {
    signal: Signal,
    interval: Duration,
    /// By Java thread id.
    threads: HashMap<i64, Thread>,
    /// Oldest first.
    ended: VecDeque<i64>,
    /// No sample from before this time is still to be read.
    read_until: u64,
}

struct Thread {
    os_id: i32,
    timer: Option<Timer>,
    /// On the thread's CPU clock.
    first_expiry: u64,
    counted: u64,
    /// Each with the time from which it held; never empty.
    names: VecDeque<(u64, Arc<str>)>,
    /// The time, and the thread's CPU clock then.
    end: Option<(u64, u64)>,
}

pub struct Ended {
    pub id: i64,
    pub os_id: i32,
    pub name: Arc<str>,
    pub ticks: u64,
    pub cpu_nanos: u64,
    /// The kernel looks at timers only at its own ticks, so a thread can end with expiries unnoticed.
    pub unsampled: u64,
}

fn with_table<T>(body: impl FnOnce(&mut Table) -> Option<T>) -> Option<T> {
    body(TABLE.lock().as_mut()?)
}

pub(super) fn start(signal: Signal, interval: Duration) {
    *TABLE.lock() =
        Some(Table { signal, interval, threads: HashMap::default(), ended: VecDeque::new(), read_until: 0 });
}

pub(super) fn stop() {
    let table = TABLE.lock().take();
    drop(table);
}

pub(super) fn interval() -> Option<Duration> {
    with_table(|table| Some(table.interval))
}

/// Gives a timer to each thread that has none, and notes new names.
pub(super) fn adopt_all(events: &Events, env: &mut Env) -> Result<()> {
    let ids = with_table(|table| Some(table.threads.keys().copied().collect::<HashSet<_>>()));
    let mut unseen = ids.unwrap_or_default();
    let (known, new): (Vec<_>, Vec<_>) =
        events.vm.threads(env)?.into_iter().partition(|(id, _)| unseen.remove(id));
    known.iter().for_each(|(_, thread)| renamed(events, env, thread));
    for ((_, thread), os_id) in
        new.iter().zip(events.threads.os_ids(env, new.iter().map(|(_, thread)| thread)))
    {
        os_id.and_then(|os_id| adopt(events, env, thread, os_id));
    }
    // A thread's end may have been announced just before it was adopted.
    unseen.into_iter().for_each(ending);
    Ok(())
}

pub fn started(events: &Events, env: &mut Env, thread: &JObject) {
    adopt(events, env, thread, os_threads::current());
}

fn adopt(events: &Events, env: &mut Env, thread: &JObject, os_id: i32) -> Option<()> {
    let (signal, interval) = with_table(|table| Some((table.signal, table.interval)))?;
    let (id, name) = (events.threads.id(env, thread), events.vm.thread_name(env, thread).ok()?);
    // A random start gives a thread that lives for less than an interval its fair chance.
    let first_expiry = os_threads::cpu_nanos(os_id)? + fastrand::u64(1..=interval.as_nanos() as u64);
    let timer = (!name.starts_with(THREAD_PREFIX)).then(|| {
        let timer = Timer::start(signal, os_id, id, Duration::from_nanos(first_expiry), interval);
        // Any other error means that the thread has just ended.
        timer
            .inspect_err(|error| {
                if os_threads::cpu_nanos(os_id).is_some() {
                    warn_once(error)
                }
            })
            .ok()
    });
    let names = [(0, name.into())].into();
    let mut new = Some(Thread { os_id, timer: timer.flatten(), first_expiry, counted: 0, names, end: None });
    // A spare timer is deleted after the lock is released.
    with_table(|table| {
        if (table.interval, table.threads.contains_key(&id)) == (interval, false) {
            table.threads.insert(id, new.take()?);
        }
        Some(())
    })
}

fn warn_once(error: &std::io::Error) {
    static WARNED: Once = Once::new();
    WARNED.call_once(|| {
        log::warn!("some threads get no CPU timer ({error}); is `ulimit -i` below the number of threads?")
    });
}

pub fn renamed(events: &Events, env: &mut Env, thread: &JObject) {
    let Some(Ok(name)) = interval().map(|_| events.vm.thread_name(env, thread)) else { return };
    let (id, name) = (events.threads.id(env, thread), Arc::<str>::from(name));
    with_table(|table| {
        let names = &mut table.threads.get_mut(&id)?.names;
        if names.back()?.1 != name {
            while names.len() >= MAX_NAMES
                || names.get(1).is_some_and(|&(since, _)| since <= table.read_until)
            {
                names.pop_front();
            }
            names.push_back((clock::ticks(), name));
        }
        Some(())
    });
}

pub fn ending(id: i64) {
    let Some((os_id, timer)) = with_table(|table| {
        let thread = table.threads.get_mut(&id).filter(|thread| thread.end.is_none())?;
        Some((thread.os_id, thread.timer.take()))
    }) else {
        return;
    };
    drop(timer);
    let cpu_nanos = os_threads::cpu_nanos(os_id).unwrap_or(0);
    with_table(|table| {
        if table.ended.len() >= MAX_ENDED {
            return table.threads.remove(&id).map(drop);
        }
        table.threads.get_mut(&id)?.end = Some((clock::ticks(), cpu_nanos));
        table.ended.push_back(id);
        Some(())
    });
}

/// Counts a thread's samples, and gives the name that it had at their time.
pub(super) fn count(id: i64, ticks: u64, count: u64) -> Option<Arc<str>> {
    with_table(|table| {
        let thread = table.threads.get_mut(&id)?;
        thread.counted += count;
        let later = thread.names.partition_point(|&(since, _)| since <= ticks);
        Some(thread.names[later.saturating_sub(1)].1.clone())
    })
}

/// Takes out the threads that ended before `ticks`, up to which all samples have been counted.
pub(super) fn forget_until(ticks: u64) -> impl Iterator<Item = Ended> {
    std::iter::from_fn(move || {
        with_table(|table| {
            table.read_until = ticks;
            loop {
                let id = *table.ended.front()?;
                if table.threads.get(&id).and_then(|thread| thread.end).is_some_and(|(end, _)| end >= ticks) {
                    return None;
                }
                table.ended.pop_front();
                let Some(mut thread) = table.threads.remove(&id) else { continue };
                let (end, cpu_nanos) = thread.end?;
                let past_first = cpu_nanos.checked_sub(thread.first_expiry);
                let expiries = past_first.map_or(0, |nanos| 1 + nanos / table.interval.as_nanos() as u64);
                let (name, unsampled) = (thread.names.pop_back()?.1, expiries.saturating_sub(thread.counted));
                return Some(Ended { id, os_id: thread.os_id, name, ticks: end, cpu_nanos, unsampled });
            }
        })
    })
}

pub(super) fn os_ids() -> HashSet<i32> {
    with_table(|table| Some(table.threads.values().map(|thread| thread.os_id).collect())).unwrap_or_default()
}
