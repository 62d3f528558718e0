//! The JVM's and the kernel's figures for this process.
//!
//! The JVM is asked on a thread of its own, because asking allocates Java objects and so can block
//! for as long as a collection takes, or for ever once the JVM is shutting down.

mod beans;
mod buffer_pools;
pub mod kernel;
mod spark;

use std::time::Duration;

use crossbeam::channel::{self, Receiver, RecvTimeoutError, Sender};
use sandweft_jvm::{Env, Result, Vm, caught};
use sandweft_pipeline::metrics::{JvmMemory, ThreadInfo};

use crate::{THREAD_PREFIX, calls, own_cost};

/// A short Spark job may start and stop between two reports, so a driver is asked for its id this often.
const SPARK_POLL: Duration = Duration::from_millis(200);

#[derive(Default)]
pub struct JvmReading {
    pub memory: JvmMemory,
    pub threads: Option<ThreadInfo>,
    pub spark_app_id: Option<String>,
}

struct Request {
    with_threads: bool,
    reply: Sender<JvmReading>,
}

/// Its thread ends when it is dropped.
pub struct JvmMetrics {
    requests: Sender<Request>,
}

impl JvmMetrics {
    pub fn start(vm: Vm, env: &mut Env, expects_spark: bool) -> Result<Self> {
        let (requests, received) = channel::bounded(1);
        vm.spawn(env, &format!("{THREAD_PREFIX}metrics"), move |env| {
            calls::suppressed(|| serve(vm, env, &received, expects_spark));
        })?;
        Ok(Self { requests })
    }

    /// Never waits: if the thread is still stuck on earlier requests, the channel is closed.
    pub fn request(&self, with_threads: bool) -> Receiver<JvmReading> {
        let (reply, pending) = channel::bounded(1);
        let _ = self.requests.try_send(Request { with_threads, reply });
        pending
    }
}

/// It allocates Java objects, so it may wait for a collection.
pub fn read_memory(vm: Vm, env: &mut Env) -> Result<JvmMemory> {
    let buffer_pools = caught(env, |env| buffer_pools::read(vm, env)).unwrap_or_default();
    let mut memory = JvmMemory { buffer_pools, ..JvmMemory::default() };
    caught(env, |env| beans::read_memory(env, &mut memory))?;
    Ok(memory)
}

fn serve(vm: Vm, env: &mut Env, requests: &Receiver<Request>, expects_spark: bool) {
    let mut meter = own_cost::Meter::start();
    let mut spark_app_id = None;
    let mut has_warned = false;
    loop {
        let patience = if expects_spark && spark_app_id.is_none() { SPARK_POLL } else { Duration::MAX };
        let request = requests.recv_timeout(patience);
        if matches!(request, Err(RecvTimeoutError::Disconnected)) {
            return;
        }
        if spark_app_id.is_none() {
            spark_app_id = caught(env, |env| spark::app_id(vm, env)).ok();
        }
        let Ok(Request { with_threads, reply }) = request else { continue };
        let mut reading = JvmReading { spark_app_id: spark_app_id.clone(), ..JvmReading::default() };
        let read = caught(env, |env| {
            reading.memory = read_memory(vm, env)?;
            if with_threads {
                reading.threads = Some(beans::read_threads(env)?);
            }
            Ok(())
        });
        if let Err(error) = read
            && !std::mem::replace(&mut has_warned, true)
        {
            log::warn!(
                "cannot read the JVM's memory figures ({error}); is the heap full, or java.management missing?"
            );
        }
        meter.charge();
        let _ = reply.send(reading);
    }
}
