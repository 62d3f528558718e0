//! `thread`, and the threads of `dashboard`

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use sandweft_jvm::{Capability, Env, Vm};
use sandweft_model::control::inspect::threads::{Thread, ThreadDetail, ThreadFacts, Threads};

use super::query::{BEANS, Given, Query, ask};
use crate::Session;

const LISTED: usize = 40;
const MAX_FRAMES: usize = 1024;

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
            r#"#{"name": #this.getName(), "group": #this.getThreadGroup().getName(), "priority": #this.getPriority(),
                "state": #this.getState(), "daemon": #this.isDaemon(), "interrupted": #this.isInterrupted()}"#,
        )?;
        env.with_local_frame(32, |env| {
            let all = vm.threads(env)?;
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
                if let Ok(cpu_nanos) = cpu_nanos {
                    threads.push(ThreadFacts {
                        id: *id,
                        cpu_nanos,
                        ..describe.read(env, Given::subject(thread))?
                    });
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
    threads.retain(|thread| arguments.state.is_none_or(|state| thread.state == Some(state)));
    let mut troubles = HashMap::new();
    if let Some(id) = arguments.id {
        threads.retain(|thread| thread.id == id);
        ensure!(!threads.is_empty(), "there is no thread {id}; `thread --all` lists them");
    } else if arguments.blockers {
        troubles = blockers(vm, env)?;
        threads.retain(|thread| troubles.contains_key(&thread.id));
        let waiters =
            |thread: &ThreadFacts| troubles[&thread.id].blocks.iter().map(|(_, count)| count).sum::<usize>();
        threads.sort_by_key(|thread| std::cmp::Reverse((troubles[&thread.id].deadlocked, waiters(thread))));
        if threads.is_empty() {
            session.notice("no thread is deadlocked, or holds a lock that another waits for")?;
        }
    } else if let Some(busiest) = arguments.busiest {
        threads.truncate(busiest);
    } else {
        threads.truncate(if arguments.all { usize::MAX } else { LISTED });
        return Ok(Threads { states, threads });
    }
    for thread in &mut threads {
        let ThreadDetail { deadlocked, blocks, .. } = troubles.remove(&thread.id).unwrap_or_default();
        let detail =
            if thread.id < 0 { ThreadDetail::default() } else { detail(vm, env, thread.id, arguments)? };
        thread.detail = Some(ThreadDetail { deadlocked, blocks, ..detail });
    }
    Ok(Threads { states, threads })
}

/// The threads that are deadlocked or hold a contended lock, by id.
fn blockers(vm: Vm, env: &mut Env) -> Result<HashMap<i64, ThreadDetail>> {
    let waits = format!(
        "#bean = {BEANS}getThreadMXBean(),
        #bean.getThreadInfo(#bean.getAllThreadIds(), 0).{{? getLockOwnerId() > 0}}.{{ {{getLockOwnerId(), getLockName()}} }}"
    );
    let mut waiters = BTreeMap::new();
    for wait in ask::<Vec<(i64, String)>>(vm, env, &waits, Given::default())? {
        *waiters.entry(wait).or_default() += 1;
    }
    let mut found = HashMap::<i64, ThreadDetail>::new();
    for ((owner, lock), count) in waiters {
        found.entry(owner).or_default().blocks.push((lock, count));
    }
    let deadlocked: Option<Vec<i64>> = ask(
        vm,
        env,
        &format!("{BEANS}getThreadMXBean().findDeadlockedThreads().{{#this}}"),
        Given::default(),
    )?;
    deadlocked.into_iter().flatten().for_each(|id| found.entry(id).or_default().deadlocked = true);
    Ok(found)
}

fn detail(vm: Vm, env: &mut Env, id: i64, arguments: &Thread) -> Result<ThreadDetail> {
    let Thread { locked_monitors: monitors, locked_synchronizers: synchronizers, .. } = *arguments;
    let info = if monitors || synchronizers {
        format!(
            "(#ids = @java.lang.reflect.Array@newInstance(@Long@TYPE, 1), @java.lang.reflect.Array@setLong(#ids, 0, {id}L),
            {BEANS}getThreadMXBean().getThreadInfo(#ids, {monitors}, {synchronizers})[0])"
        )
    } else {
        format!("{BEANS}getThreadMXBean().getThreadInfo({id}L, {MAX_FRAMES})")
    };
    let query = format!(
        "#info = {info}, #info == null ? null : {{ #info.getStackTrace().{{toString()}}, #info.getLockName(), #info.getLockOwnerName(),
            #info.getLockedMonitors().{{toString()}}, #info.getLockedSynchronizers().{{toString()}} }}"
    );
    type Answer = (Vec<String>, Option<String>, Option<String>, Vec<String>, Vec<String>);
    // None if the thread has just ended.
    let (stack_trace, lock_name, lock_owner_name, monitors, synchronizers) =
        ask::<Option<Answer>>(vm, env, &query, Given::default())?.unwrap_or_default();
    let held_locks = [monitors, synchronizers].concat();
    Ok(ThreadDetail { stack_trace, lock_name, lock_owner_name, held_locks, ..ThreadDetail::default() })
}
