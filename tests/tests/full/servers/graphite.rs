use std::path::Path;

use sandweft_tests::{Folder, Value, free_port};

use super::{call, debian, listening, serve, three_calls};

/// The values that Graphite's own tool reads from a metric's file; none while there is no file.
fn fetch(file: &Path) -> Vec<f64> {
    let output = debian("whisper-fetch").arg("--json").arg(file).output();
    let series: Value = serde_json::from_str(&output.stdout).unwrap_or_default();
    series["values"].as_array().into_iter().flatten().filter_map(Value::as_f64).collect()
}

#[test]
fn numbers_are_stored_under_clean_paths_across_a_restart() {
    let (folder, port) = (Folder::new(), free_port());
    let config = format!(
        "[cache]\nSTORAGE_DIR = {0}\nLOCAL_DATA_DIR = {0}/whisper\nCONF_DIR = {0}\nLOG_DIR = {0}\nPID_DIR = {0}\n\
         LINE_RECEIVER_INTERFACE = 127.0.0.1\nLINE_RECEIVER_PORT = {port}\nPICKLE_RECEIVER_PORT = 0\n\
         CACHE_QUERY_INTERFACE = 127.0.0.1\nCACHE_QUERY_PORT = {1}\nENABLE_TAGS = False\nCARBON_METRIC_INTERVAL = 0\n\
         MAX_CREATES_PER_MINUTE = inf\nMAX_UPDATES_PER_SECOND = inf\nLOG_CREATES = False\n",
        folder.path().display(),
        free_port()
    );
    let config = folder.write("carbon.conf", config);
    folder.write("storage-schemas.conf", "[all]\npattern = .*\nretentions = 1s:10m\n");
    let start =
        || listening(debian("carbon-cache").arg("--config").arg(&config).args(["--debug", "start"]), port);
    let carbon = start();

    let options =
        format!("reporter=graphite,graphite.host=127.0.0.1,graphite.port={port},graphite.prefix=our.jvm");
    let mut process = serve(&options).env("HOSTNAME", "box.example").start();
    three_calls(&mut process);
    let info = process.records().first("ProcessInfo");
    let root =
        format!("whisper/our/jvm/blue/default_app/box-example/{}", info["processUuid"].as_str().unwrap());
    let values = |key: &str| fetch(&folder.join(format!("{root}/{}.wsp", key.replace('.', "/"))));

    let heap_max = process.records().first("CpuAndMemory")["heapMemoryMax"].as_f64().unwrap();
    for (key, value) in [
        ("heapMemoryMax", heap_max),
        ("memoryPools.Metaspace.usageMax", -1.0),
        ("MethodDuration.app-Serve.handle.duration.count", 1.0),
        ("MethodArgument.app-Serve.handle.arg.1.a_b_c=d_e#f_g_h_i-j%s__k__é", 1.0),
    ] {
        process.wait_until(key, |_| values(key).contains(&value));
    }
    for key in [
        "self.io.rchar",
        "stat.0.idle",
        "liveThreadCount",
        "Stacktrace.RUNNABLE.count",
        "AgentStatus.wovenMethods",
    ] {
        process.wait_until(key, |_| values(key).iter().any(|value| *value > 0.0));
    }
    assert!(!carbon.stdout().contains("invalid line"));

    drop(carbon);
    call(&mut process, "during");
    let _carbon = start();
    process
        .wait_until("the queued record", |_| values("MethodArgument.app-Serve.handle.arg.1.during") == [1.0]);
    process.finish().success();
}
