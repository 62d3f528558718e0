//! `thread`

use clap::{Args, ValueEnum};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Args, Serialize, Deserialize)]
pub struct Thread {
    /// Show this thread's stack
    #[arg(conflicts_with_all = ["busiest", "blockers", "all", "state"])]
    pub id: Option<i64>,
    /// Show the stacks of the N busiest threads
    #[arg(short = 'n', value_name = "N", conflicts_with = "blockers")]
    pub busiest: Option<usize>,
    /// Show deadlocks, and the threads that hold locks that others wait for
    #[arg(short = 'b')]
    pub blockers: bool,
    /// Milliseconds over which CPU use is measured
    #[arg(short = 'i', value_name = "MS", default_value_t = 200, value_parser = clap::value_parser!(u64).range(1..=60_000))]
    pub interval: u64,
    /// Only threads in this state
    #[arg(long, ignore_case = true)]
    pub state: Option<State>,
    /// List every thread, not only the 40 busiest
    #[arg(long)]
    pub all: bool,
    /// With a stack, show the monitors that the thread holds
    #[arg(long = "lockedMonitors")]
    pub locked_monitors: bool,
    /// With a stack, show the java.util.concurrent locks that it holds; this walks the heap
    #[arg(long = "lockedSynchronizers")]
    pub locked_synchronizers: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[value(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum State {
    New,
    Runnable,
    Blocked,
    Waiting,
    TimedWaiting,
    Terminated,
}

impl std::fmt::Display for State {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.to_possible_value().expect("no state is hidden").get_name())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Threads {
    /// Of all Java threads, whichever are listed.
    pub states: Vec<(State, usize)>,
    pub threads: Vec<ThreadFacts>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ThreadFacts {
    /// -1 for the JVM's own threads, such as those of GC and the JIT.
    pub id: i64,
    pub name: String,
    pub group: Option<String>,
    pub priority: Option<i32>,
    pub state: Option<State>,
    pub daemon: bool,
    pub interrupted: bool,
    /// 100 is one CPU.
    pub cpu_percent: f64,
    pub cpu_nanos: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<ThreadDetail>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ThreadDetail {
    pub stack_trace: Vec<String>,
    /// The lock that it waits for, and the thread that holds that.
    pub lock_name: Option<String>,
    pub lock_owner_name: Option<String>,
    pub held_locks: Vec<String>,
    pub deadlocked: bool,
    /// Each lock of its own that others wait for, with their number.
    pub blocks: Vec<(String, usize)>,
}
