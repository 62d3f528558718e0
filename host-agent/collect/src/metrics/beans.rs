//! Memory, collector and thread figures from the JVM's management beans.
//!
//! They come from the JDK's internal factory: the public one costs 30 ms, and the bean server starts
//! `java.util.logging`, which some servers must be the first to do.

use jni::jni_str;
use sandweft_jvm::{Calls, Env, JObject, Result, caught};
use sandweft_pipeline::metrics::{Collector, JvmMemory, MemoryPool, ThreadInfo};

const LIST: &str = "()Ljava/util/List;";

fn bean<'local>(env: &mut Env<'local>, getter: &str, descriptor: &str) -> Result<JObject<'local>> {
    let factory = env.find_class(jni_str!("sun/management/ManagementFactoryHelper"))?;
    env.call_static(&factory, getter, descriptor)
}

/// Used, committed and maximum bytes.
fn usage(env: &mut Env, bean: &JObject, getter: &str) -> Result<[i64; 3]> {
    caught(env, |env| {
        let usage = env.call(bean, getter, "()Ljava/lang/management/MemoryUsage;")?.l()?;
        Ok([
            env.call_long(&usage, "getUsed")?,
            env.call_long(&usage, "getCommitted")?,
            env.call_long(&usage, "getMax")?,
        ])
    })
}

pub fn read_memory(env: &mut Env, memory: &mut JvmMemory) -> Result<()> {
    let totals = bean(env, "getMemoryMXBean", "()Ljava/lang/management/MemoryMXBean;")?;
    // A usage that is read during a resize can be inconsistent, and the JDK then throws.
    let mut total =
        |getter| usage(env, &totals, getter).map_or([None; 3], |bytes| bytes.map(|bytes| Some(bytes as f64)));
    [memory.heap_memory_total_used, memory.heap_memory_committed, memory.heap_memory_max] =
        total("getHeapMemoryUsage");
    [memory.non_heap_memory_total_used, memory.non_heap_memory_committed, memory.non_heap_memory_max] =
        total("getNonHeapMemoryUsage");

    let collectors = bean(env, "getGarbageCollectorMXBeans", LIST)?;
    for collector in env.list_elements(&collectors)? {
        memory.gc.push(Collector {
            name: env.call_text(&collector, "getName")?,
            collection_count: env.call_long(&collector, "getCollectionCount")?,
            collection_time: env.call_long(&collector, "getCollectionTime")?,
        });
    }
    let pools = bean(env, "getMemoryPoolMXBeans", LIST)?;
    for pool in env.list_elements(&pools)? {
        memory.memory_pools.extend(caught(env, |env| read_pool(env, &pool)));
    }
    Ok(())
}

fn read_pool(env: &mut Env, pool: &JObject) -> Result<MemoryPool> {
    let kind = env.call(pool, "getType", "()Ljava/lang/management/MemoryType;")?.l()?;
    let [usage_used, usage_committed, usage_max] = usage(env, pool, "getUsage")?;
    let [peak_usage_used, peak_usage_committed, peak_usage_max] = usage(env, pool, "getPeakUsage")?;
    Ok(MemoryPool {
        name: env.call_text(pool, "getName")?,
        kind: env.call_text(&kind, "toString")?,
        usage_used,
        usage_committed,
        usage_max,
        peak_usage_used,
        peak_usage_committed,
        peak_usage_max,
    })
}

/// Leaves `new_thread_count` to the caller, who knows what was last reported.
pub fn read_threads(env: &mut Env) -> Result<ThreadInfo> {
    let threads = bean(env, "getThreadMXBean", "()Ljava/lang/management/ThreadMXBean;")?;
    Ok(ThreadInfo {
        total_started_thread_count: env.call_long(&threads, "getTotalStartedThreadCount")?,
        new_thread_count: 0,
        live_thread_count: env.call(&threads, "getThreadCount", "()I")?.i()?.into(),
        peak_thread_count: env.call(&threads, "getPeakThreadCount", "()I")?.i()?.into(),
    })
}
