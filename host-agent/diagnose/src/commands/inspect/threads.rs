//! `thread`, and the threads of `dashboard`

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use sandweft_jvm::{Capability, Env, Vm};
use sandweft_model::control::inspect::threads::{Thread, ThreadDetail, ThreadFacts, Threads};
use serde::de::DeserializeOwned;

use super::query::{BEANS, Given, Query, ask};
use crate::Session;

const LISTED: usize = 40;
const MAX_FRAMES: usize = 1024;
/// The JVM pauses once for this many stacks, and holds them on its heap.
const BATCH: usize = 200;

/// Every thread at one moment.
pub struct Census {
    at: Instant,
    threads: Vec<ThreadFacts>,
}

impl Census {
    pub fn take(vm: Vm, env: &mut Env) -> Result<Self> {
        vm.require(Capability::ThreadCpuTime)?;
        let describe = Query::new(
            vm,
            r#"#group = #this.getThreadGroup(), #group == null ? null : #{
                "name": #this.getName(), "group": #group.getName(), "priority": #this.getPriority(),
                "state": #this.getState(), "daemon": #this.isDaemon(), "interrupted": #this.isInterrupted()}"#,
        )?;
        env.with_local_frame(32, |env| {
            // Counting thousands of threads would make this one the busiest.
            let (mut all, own) = (vm.threads(env)?, vm.current_thread(env)?);
            all.retain(|(_, thread)| !env.is_same_object(thread, &own).unwrap_or(false));
            // All clocks are read together, before anything slow. A thread that has ended by then is left out.
            let (at, clocks) = (
                Instant::now(),
                all.iter().map(|(_, thread)| vm.thread_cpu_nanos(thread)).collect::<Vec<_>>(),
            );
            let internal = format!("{BEANS}getHotspotThreadMBean().getInternalThreadCpuTimes()");
            let internal: BTreeMap<String, i64> =
                ask(vm, env, &internal, Given::default()).unwrap_or_default();
            let mut threads: Vec<ThreadFacts> = internal
                .into_iter()
                .map(|(name, cpu_nanos)| ThreadFacts {
                    id: -1,
                    name,
                    cpu_nanos,
                    daemon: true,
                    ..ThreadFacts::default()
                })
                .collect();
            for ((id, thread), cpu_nanos) in all.iter().zip(clocks) {
                // One that has ended since has no group.
                if let (Ok(cpu_nanos), Some(facts)) = (cpu_nanos, describe.read(env, Given::subject(thread))?)
                {
                    threads.push(ThreadFacts { id: *id, cpu_nanos, ..facts });
                }
            }
            Ok(Self { at, threads })
        })
    }

    /// Busiest first.
    pub fn since(&self, earlier: &Self) -> Threads {
        let key = |thread: &'_ ThreadFacts| (thread.id, (thread.id < 0).then(|| thread.name.clone()));
        let before: HashMap<_, i64> =
            earlier.threads.iter().map(|thread| (key(thread), thread.cpu_nanos)).collect();
        let (wall_nanos, mut states) = ((self.at - earlier.at).as_nanos() as f64, BTreeMap::new());
        let mut threads = self.threads.clone();
        for thread in &mut threads {
            let used = thread.cpu_nanos - before.get(&key(thread)).unwrap_or(&0);
            thread.cpu_percent = (used as f64 / wall_nanos * 1000.0).round().clamp(0.0, 1000.0) / 10.0;
            thread.state.into_iter().for_each(|state| *states.entry(state).or_default() += 1);
        }
        threads.sort_by(|a, b| b.cpu_percent.total_cmp(&a.cpu_percent).then(b.cpu_nanos.cmp(&a.cpu_nanos)));
        Threads { states: states.into_iter().collect(), threads }
    }
}

pub fn run(session: &mut Session, env: &mut Env, arguments: &Thread) -> Result<Threads> {
    let vm = session.vm;
    let earlier = Census::take(vm, env)?;
    session.pause(Duration::from_millis(arguments.interval))?;
    let Threads { states, mut threads } = Census::take(vm, env)?.since(&earlier);
    let everyone: Vec<i64> = threads.iter().map(|thread| thread.id).collect();
    threads.retain(|thread| arguments.state.is_none_or(|state| thread.state == Some(state)));
    let mut troubles = HashMap::new();
    if let Some(id) = arguments.id {
        threads.retain(|thread| thread.id == id);
        ensure!(!threads.is_empty(), "there is no thread {id}; `thread --all` lists them");
    } else if arguments.blockers {
        troubles = blockers(session, env, &everyone)?;
        threads.retain(|thread| troubles.contains_key(&thread.id));
        let waiters =
            |thread: &ThreadFacts| troubles[&thread.id].blocks.iter().map(|(_, count)| count).sum::<usize>();
        threads.sort_by_key(|thread| std::cmp::Reverse((troubles[&thread.id].deadlocked, waiters(thread))));
        if threads.is_empty() {
            session.notice("no platform thread is deadlocked, or holds a lock that another waits for")?;
        }
    } else if let Some(busiest) = arguments.busiest {
        threads.truncate(busiest);
    } else {
        threads.truncate(if arguments.all { usize::MAX } else { LISTED });
        return Ok(Threads { states, threads });
    }
    let ids: Vec<i64> = threads.iter().map(|thread| thread.id).collect();
    let mut details = details(session, env, &ids, arguments)?;
    for thread in &mut threads {
        let ThreadDetail { deadlocked, blocks, .. } = troubles.remove(&thread.id).unwrap_or_default();
        thread.detail =
            Some(ThreadDetail { deadlocked, blocks, ..details.remove(&thread.id).unwrap_or_default() });
    }
    Ok(Threads { states, threads })
}

/// Describes the `ThreadInfo` of each Java thread that is still there. `how` is the last of `getThreadInfo`'s arguments.
fn describe_each<T: DeserializeOwned>(
    session: &Session,
    env: &mut Env,
    ids: &[i64],
    how: &str,
    description: &str,
) -> Result<Vec<T>> {
    let infos =
        Query::new(session.vm, &format!("{BEANS}getThreadMXBean().getThreadInfo(#this, {how}).{{#this}}"))?;
    let (describe, mut all) = (Query::new(session.vm, description)?, Vec::new());
    let ids: Vec<i64> = ids.iter().copied().filter(|&id| id > 0).collect();
    for batch in ids.chunks(BATCH) {
        session.job.check()?;
        let infos = env.with_local_frame(8, |env| {
            let array = env.new_long_array(batch.len())?;
            array.set_region(env, 0, batch)?;
            infos.objects(env, Given::subject(&array))
        })?;
        for info in infos {
            all.push(describe.read(env, Given::subject(&info))?);
        }
    }
    Ok(all)
}

/// The threads that are deadlocked or hold a contended lock, by id.
fn blockers(session: &Session, env: &mut Env, ids: &[i64]) -> Result<HashMap<i64, ThreadDetail>> {
    let waits: Vec<(i64, Option<String>)> =
        describe_each(session, env, ids, "0", "{#this.getLockOwnerId(), #this.getLockName()}")?;
    let mut waiters = BTreeMap::new();
    for wait in waits.into_iter().filter(|(owner, _)| *owner > 0) {
        *waiters.entry(wait).or_default() += 1;
    }
    let mut found = HashMap::<i64, ThreadDetail>::new();
    for ((owner, lock), count) in waiters {
        found.entry(owner).or_default().blocks.push((lock.unwrap_or_default(), count));
    }
    let deadlocked: Option<Vec<i64>> = ask(
        session.vm,
        env,
        &format!("{BEANS}getThreadMXBean().findDeadlockedThreads().{{#this}}"),
        Given::default(),
    )?;
    deadlocked.into_iter().flatten().for_each(|id| found.entry(id).or_default().deadlocked = true);
    Ok(found)
}

fn details(
    session: &Session,
    env: &mut Env,
    ids: &[i64],
    arguments: &Thread,
) -> Result<HashMap<i64, ThreadDetail>> {
    let Thread { locked_monitors: monitors, locked_synchronizers: synchronizers, .. } = *arguments;
    let how = if monitors || synchronizers {
        format!("{monitors}, {synchronizers}")
    } else {
        MAX_FRAMES.to_string()
    };
    let description = format!(
        "#frames = @java.util.Arrays@asList(#this.getStackTrace()),
        {{ #this.getThreadId(), (#frames.size() > {MAX_FRAMES} ? #frames.subList(0, {MAX_FRAMES}) : #frames).toArray().{{toString()}},
            #this.getLockName(), #this.getLockOwnerName(),
            #this.getLockedMonitors().{{toString()}}, #this.getLockedSynchronizers().{{toString()}} }}"
    );
    type Answer = (i64, Vec<String>, Option<String>, Option<String>, Vec<String>, Vec<String>);
    let detail = |(id, stack_trace, lock_name, lock_owner_name, monitors, synchronizers): Answer| {
        let held_locks = [monitors, synchronizers].concat();
        (id, ThreadDetail { stack_trace, lock_name, lock_owner_name, held_locks, ..ThreadDetail::default() })
    };
    Ok(describe_each(session, env, ids, &how, &description)?.into_iter().map(detail).collect())
}
