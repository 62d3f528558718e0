//! `dashboard`, `jvm`, `memory`, `sysenv`, `vmoption` and `heapdump`

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use sandweft_collect::{launch, metrics};
use sandweft_jvm::{Env, Vm};
use sandweft_model::control::Reply;
use sandweft_model::control::inspect::Finding;
use sandweft_model::control::inspect::machine::{
    Collector, Dashboard, Heapdump, Memory, Overview, Pool, Sysenv, Vmoption,
};
use sandweft_model::problem::quote;
use sandweft_model::secrets;

use super::query::{BEANS, DIAGNOSTICS, Given, ask};
use super::threads::Census;
use crate::Session;

const DASHBOARD_THREADS: usize = 15;
/// The first view does not make the user wait a whole interval.
const FIRST_VIEW: Duration = Duration::from_millis(200);

pub fn dashboard(session: &mut Session, env: &mut Env, arguments: &Dashboard) -> Result<()> {
    let (vm, interval) = (session.vm, Duration::from_millis(arguments.interval));
    let mut earlier = Census::take(vm, env)?;
    for view in 0..arguments.views.unwrap_or(u64::MAX) {
        session.pause(if view == 0 { interval.min(FIRST_VIEW) } else { interval })?;
        let census = Census::take(vm, env)?;
        let mut threads = census.since(&earlier);
        threads.threads.truncate(DASHBOARD_THREADS);
        earlier = census;
        let overview = Overview { threads, memory: memory(vm, env)?, runtime: runtime(vm, env)? };
        session.send(Reply::Inspect(Finding::Dashboard(overview)))?;
    }
    Ok(())
}

/// Each entry of a map that a query makes, as text.
fn pairs(vm: Vm, env: &mut Env, query: &str) -> Result<Vec<(String, String)>> {
    let map: serde_json::Map<String, serde_json::Value> = ask(vm, env, query, Given::default())?;
    Ok(map
        .into_iter()
        .map(|(name, value)| (name, value.as_str().map_or_else(|| value.to_string(), str::to_owned)))
        .collect())
}

fn runtime(vm: Vm, env: &mut Env) -> Result<Vec<(String, String)>> {
    let query = format!(
        r#"#vm = {BEANS}getRuntimeMXBean(), #os = {BEANS}getOperatingSystemMXBean(),
        #{{"jvm": #vm.getVmName() + " " + #vm.getVmVersion(), "os": #os.getName() + " " + #os.getVersion() + " " + #os.getArch(),
           "processors": #os.getAvailableProcessors(), "load": @Math@round(#os.getSystemLoadAverage() * 100) / 100.0,
           "uptime": #vm.getUptime() / 1000 + " s"}}"#
    );
    pairs(vm, env, &query)
}

pub fn facts(vm: Vm, env: &mut Env) -> Result<Vec<(String, String)>> {
    let launch = launch::read(vm, env);
    let counts = format!(
        r#"#classes = {BEANS}getClassLoadingMXBean(), #threads = {BEANS}getThreadMXBean(), #jit = {BEANS}getCompilationMXBean(),
        #{{"vendor": @System@getProperty("java.vendor"), "java home": @System@getProperty("java.home"),
           "classes loaded": #classes.getLoadedClassCount(), "classes unloaded": #classes.getUnloadedClassCount(),
           "compiler": #jit.getName(), "compile time (ms)": #jit.getTotalCompilationTime(),
           "threads": #threads.getThreadCount(), "daemon threads": #threads.getDaemonThreadCount(),
           "peak threads": #threads.getPeakThreadCount(), "threads started": #threads.getTotalStartedThreadCount(),
           "deadlocked threads": #threads.findDeadlockedThreads().length ? #threads.findDeadlockedThreads().length : 0}}"#
    );
    let mut facts = vec![("pid".into(), launch.pid.to_string())];
    facts.extend(runtime(vm, env)?);
    facts.extend(pairs(vm, env, &counts)?);
    for Collector { name, count, millis } in memory(vm, env)?.collectors {
        facts.push((name, format!("{count} collections, {millis} ms")));
    }
    facts.extend(
        std::fs::read_dir("/proc/self/fd").map(|open| ("open files".into(), open.count().to_string())),
    );
    facts.push(("options".into(), secrets::redact_arguments(&launch.jvm_arguments).join(" ")));
    facts.push(("class path".into(), launch.class_path));
    Ok(facts)
}

pub fn memory(vm: Vm, env: &mut Env) -> Result<Memory> {
    let read =
        metrics::read_memory(vm, env).context("cannot read the JVM's memory; is java.management missing?")?;
    let pool = |name: &str, area: &str, [used, committed, max]: [i64; 3]| Pool {
        name: name.into(),
        area: area.into(),
        used,
        committed,
        max: Some(max).filter(|&max| max >= 0),
    };
    let heap = [read.heap_memory_total_used, read.heap_memory_committed, read.heap_memory_max];
    let other = [read.non_heap_memory_total_used, read.non_heap_memory_committed, read.non_heap_memory_max];
    let mut pools = Vec::new();
    for (area, kind, total) in [("heap", "Heap memory", heap), ("nonheap", "Non-heap memory", other)] {
        pools.push(pool(area, area, total.map(|bytes| bytes.map_or(-1, |bytes| bytes as i64))));
        let parts = read.memory_pools.iter().filter(|part| part.kind == kind);
        pools.extend(
            parts.map(|part| pool(&part.name, area, [part.usage_used, part.usage_committed, part.usage_max])),
        );
    }
    pools.extend(
        read.buffer_pools
            .iter()
            .map(|part| pool(part.name, "buffers", [part.memory_used, part.total_capacity, -1])),
    );
    let collectors = read.gc.into_iter().map(|gc| Collector {
        name: gc.name,
        count: gc.collection_count,
        millis: gc.collection_time,
    });
    Ok(Memory { pools, collectors: collectors.collect() })
}

pub fn sysenv(Sysenv { name }: Sysenv) -> Result<Finding> {
    let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
    let mut env: BTreeMap<String, String> =
        std::env::vars_os().map(|(key, value)| (text(key), text(value))).collect();
    if let Some(name) = name {
        env.retain(|key, _| *key == name);
        ensure!(!env.is_empty(), "the JVM has no environment variable {}", quote(&name));
    }
    Ok(Finding::Sysenv { env })
}

pub fn vmoption(vm: Vm, env: &mut Env, Vmoption { name, value }: &Vmoption) -> Result<Finding> {
    let texts: Vec<&str> = name.iter().chain(value).map(String::as_str).collect();
    let flags = match texts.len() {
        0 => "#bean.getDiagnosticOptions()",
        1 => "{#bean.getVMOption(instances[0])}",
        _ => "#bean.setVMOption(instances[0], instances[1]), {#bean.getVMOption(instances[0])}",
    };
    let describe =
        r#"#{"name": getName(), "value": getValue(), "origin": getOrigin(), "writeable": isWriteable()}"#;
    let options =
        ask(vm, env, &format!("#bean = {DIAGNOSTICS}, {flags}.{{ {describe} }}"), Given::texts(&texts))?;
    Ok(Finding::Vmoption { options })
}

pub fn heapdump(vm: Vm, env: &mut Env, Heapdump { file, live }: Heapdump) -> Result<Finding> {
    let default =
        || format!("/tmp/heapdump-{}-{}.hprof", std::process::id(), sandweft_pipeline::epoch_millis());
    let file = file.map_or_else(default, |file| file.display().to_string());
    ask::<()>(vm, env, &format!("{DIAGNOSTICS}.dumpHeap(instances[0], {live})"), Given::texts(&[&file]))
        .with_context(|| format!("the JVM cannot write {file}"))?;
    Ok(Finding::Heapdump { file })
}
