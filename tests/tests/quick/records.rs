//! Every record type has jvm-profiler's fields, with its JSON types.

use std::time::{SystemTime, UNIX_EPOCH};

use sandweft_tests::{Java, Loading, Value, jdks, json};

/// A value with each scalar replaced by the name of its type, and each array by the shape its elements share.
fn shape(value: &Value) -> Value {
    match value {
        Value::Null => json!("null"),
        Value::Bool(_) => json!("bool"),
        Value::Number(number) => json!(if number.is_f64() { "float" } else { "int" }),
        Value::String(_) => json!("string"),
        Value::Array(elements) => {
            let mut shapes: Vec<_> = elements.iter().map(shape).collect();
            shapes.dedup();
            shapes.into()
        }
        // A container's limits are there or not, depending on where the tests run.
        Value::Object(fields) => (fields.iter())
            .filter(|(name, _)| !matches!(name.as_str(), "memoryLimitBytes" | "cpuQuota"))
            .map(|(name, value)| (name.clone(), shape(value)))
            .collect(),
    }
}

fn expected_shape(kind: &str) -> Value {
    let mut shape = match kind {
        "ProcessInfo" => json!({
            "agentVersion": "string", "cmdline": "string", "jvmInputArguments": "string", "jvmClassPath": "string",
            "xmxBytes": "int", "appJar": "null", "appClass": "null",
        }),
        "CpuAndMemory" => json!({
            "processCpuLoad": "float", "systemCpuLoad": "float", "processCpuTime": "int",
            "heapMemoryTotalUsed": "float", "heapMemoryCommitted": "float", "heapMemoryMax": "float",
            "nonHeapMemoryTotalUsed": "float", "nonHeapMemoryCommitted": "float", "nonHeapMemoryMax": "float",
            "vmRSS": "int", "vmHWM": "int", "vmSize": "int", "vmPeak": "int",
            "gc": [{"name": "string", "collectionCount": "int", "collectionTime": "int"}],
            "memoryPools": [{
                "name": "string", "type": "string", "usageUsed": "int", "usageCommitted": "int", "usageMax": "int",
                "peakUsageUsed": "int", "peakUsageCommitted": "int", "peakUsageMax": "int",
            }],
            "bufferPools": [{"name": "string", "count": "int", "memoryUsed": "int", "totalCapacity": "int"}],
        }),
        "ThreadInfo" => json!({
            "totalStartedThreadCount": "int", "newThreadCount": "int", "liveThreadCount": "int",
            "peakThreadCount": "int",
        }),
        "IO" => json!({
            "self": {"io": {"rchar": "int", "wchar": "int", "read_bytes": "int", "write_bytes": "int"}},
            "stat": [{"cpu": "string", "user": "int", "nice": "int", "system": "int", "idle": "int", "iowait": "int"}],
        }),
        "Stacktrace" => json!({
            "startEpoch": "int", "endEpoch": "int", "threadName": "string", "threadState": "string",
            "stacktrace": ["string"], "count": "int", "weight": "int",
        }),
        _ => {
            json!({"className": "string", "methodName": "string", "metricName": "string", "metricValue": "float"})
        }
    };
    let name = if kind.starts_with("Method") { "processName" } else { "name" };
    for field in [name, "host", "processUuid", "tag", "cluster"] {
        shape[field] = json!("string");
    }
    shape["appId"] = json!("null");
    if kind != "Stacktrace" {
        shape["epochMillis"] = json!("int");
    }
    shape
}

#[test]
fn all_seven_types_match_jvm_profiler() {
    let options = "tag=mytag,cluster=west,metricInterval=100,sampleInterval=10,ioProfiling=true,\
        threadProfiling=true,durationProfiling=app.Serve.handle,argumentProfiling=app.Serve.handle.1";
    let kinds =
        ["ProcessInfo", "CpuAndMemory", "ThreadInfo", "IO", "MethodDuration", "MethodArgument", "Stacktrace"];
    for jdk in jdks() {
        for loading in Loading::BOTH {
            let serve = Java::new("app.Serve").on(jdk).option("-Xmx64m").env("HOSTNAME", "shop-7");
            let mut process = serve.loading(loading).profile(options).start();
            let pid = process.pid();
            process.send_line("tea");
            process.wait_until("three reports", |process| process.records().all("CpuAndMemory").len() >= 3);
            let run = process.finish().success();
            assert_eq!((run.stdout.as_str(), run.stderr.as_str()), ("ready\ntea\n", ""));

            let records = run.records();
            let info = records.first("ProcessInfo");
            assert!(info["name"].as_str().unwrap().starts_with(&format!("{pid}@")));
            for kind in kinds {
                // The first CPU loads have no earlier reading, and some threads have no frames.
                let wanted = expected_shape(kind);
                let all = records.all(kind);
                assert!(
                    all.iter().any(|record| shape(record) == wanted),
                    "{wanted}\n{}",
                    shape(&records.last(kind))
                );
                for record in all {
                    assert_eq!(
                        [&record["tag"], &record["cluster"], &record["host"]],
                        ["mytag", "west", "shop-7"]
                    );
                    assert_eq!(record["processUuid"], info["processUuid"]);
                    assert_eq!(record.get("name").unwrap_or(&record["processName"]), &info["name"]);
                }
            }
        }
    }
}

#[test]
fn optional_types_and_fields_are_off_by_default() {
    let run = Java::new("workload.Hello").profile("").run();
    assert_eq!(run.folder.list("records"), ["AgentStatus.json", "CpuAndMemory.json", "ProcessInfo.json"]);
    let info = run.records().first("ProcessInfo");
    for field in ["tag", "cluster", "role", "executorId", "xmxBytes", "fragmentSeq"] {
        assert_eq!(info.get(field), None, "{field}");
    }
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_millis() as u64;
    assert!((now - 300_000..=now).contains(&info["epochMillis"].as_u64().unwrap()));

    let uuid = info["processUuid"].as_str().unwrap();
    assert_eq!(uuid.split('-').map(str::len).collect::<Vec<_>>(), [8, 4, 4, 4, 12]);
    assert!(uuid[14..].starts_with('4') && uuid == uuid.to_lowercase());
}

#[test]
fn each_periodic_type_reports_once_at_the_start_and_once_at_the_end() {
    let mut process = Java::new("app.Serve").profile("ioProfiling=true,threadProfiling=true").start();
    process.wait_until("the first report", |process| !process.records().all("CpuAndMemory").is_empty());
    let records = process.finish().success().records();
    assert_eq!(records.all("ProcessInfo").len(), 1);
    for kind in ["CpuAndMemory", "ThreadInfo", "IO"] {
        assert_eq!(records.all(kind).len(), 2, "{kind}");
    }
}

#[test]
fn the_figures_are_those_of_the_jvm() {
    for jdk in jdks() {
        let usage = Java::new("app.Usage").on(jdk).options(["-Xmx64m", "-XX:+UseSerialGC"]);
        let mut process = usage.profile("metricInterval=100,threadProfiling=true,ioProfiling=true").start();
        process.wait_for_line("ready");
        let reports = process.records().all("CpuAndMemory").len();
        process
            .wait_until("fresh reports", |process| process.records().all("CpuAndMemory").len() > reports + 1);
        let run = process.finish().success();

        let records = run.records();
        let memory = records.last("CpuAndMemory");
        let number = |value: &Value| value.as_f64().unwrap();
        let named = |list: &str, name: &str| {
            memory[list].as_array().unwrap().iter().find(|entry| entry["name"] == name).expect(name).clone()
        };
        assert_eq!(number(&memory["heapMemoryMax"]), run.result("heap_max"));
        assert!((16e6..40e6).contains(&number(&memory["heapMemoryTotalUsed"])), "{memory}");
        assert!(number(&memory["vmRSS"]) > 16e6 && number(&memory["vmSize"]) > number(&memory["vmRSS"]));
        assert!(number(&memory["processCpuTime"]) >= run.result("cpu_nanos"));
        assert_eq!(named("gc", "MarkSweepCompact")["collectionCount"], 3);
        assert_eq!(named("memoryPools", "Tenured Gen")["type"], "Heap memory");
        assert_eq!(named("memoryPools", "Metaspace")["type"], "Non-heap memory");
        assert!((3e6..4e6).contains(&number(&named("bufferPools", "direct")["totalCapacity"])));
        for record in records.all("CpuAndMemory") {
            for load in [&record["processCpuLoad"], &record["systemCpuLoad"]] {
                assert!(load.is_null() || (0.0..=1.0).contains(&number(load)), "{load}");
            }
        }

        let started = number(&records.last("ThreadInfo")["totalStartedThreadCount"]);
        assert!(started >= run.result("threads_started"));
        assert_eq!(
            records.all("ThreadInfo").iter().map(|info| number(&info["newThreadCount"])).sum::<f64>(),
            started
        );
        assert!(number(&records.last("IO")["self"]["io"]["wchar"]) >= 1e6);
    }
}

#[test]
fn only_the_last_status_is_final_and_it_accounts_for_the_agent() {
    let mut process =
        Java::new("app.Serve").profile("metricInterval=50,durationProfiling=app.Serve.*").start();
    process.wait_until("two statuses", |process| process.records().all("AgentStatus").len() >= 2);
    let mut statuses = process.finish().success().records().all("AgentStatus");

    let last = statuses.pop().unwrap();
    assert!(statuses.iter().all(|status| status["final"] == false));
    assert_eq!(last["final"], true);
    assert_eq!(last["wovenMethods"], 2);
    assert!(last["agentCpuNanos"].as_u64().unwrap() > 0);
    for field in ["skippedMethods", "droppedCalls", "droppedArguments", "droppedSamples"] {
        assert_eq!(last[field], 0, "{field}");
    }
    let reporter = &last["plugins"][0];
    assert_eq!([&reporter["name"], &reporter["state"]], ["file", "running"]);
    assert!(reporter["delivered"].as_u64().unwrap() > 0 && reporter["dropped"] == 0);
}
