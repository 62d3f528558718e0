//! Reports, and made-up records whose right report is known.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::{Folder, cli};

pub const MIB: u64 = 1 << 20;
const START_EPOCH: u64 = 1_800_000_000_000;

/// A page that `sandweft` wrote.
pub struct Report {
    pub path: PathBuf,
    pub data: Value,
}

impl Report {
    /// Runs `sandweft report` in a folder.
    #[track_caller]
    pub fn of(folder: &Folder, args: &[&str]) -> Self {
        cli(["report"]).args(args).in_folder(folder).run();
        Self::read(&folder.join("report.html"))
    }

    pub fn read(path: &Path) -> Self {
        let page = fs::read_to_string(path).expect("read the page");
        let (data, _) = page
            .split_once("id=\"data\">")
            .and_then(|(_, rest)| rest.split_once("</script>"))
            .expect("it has data");
        Self { path: path.into(), data: serde_json::from_str(data).expect("its data is JSON") }
    }

    /// One a line, as `level: title. detail`.
    pub fn findings(&self) -> String {
        let line = |finding: &Value| {
            let [level, title, detail] =
                ["level", "title", "detail"].map(|field| finding[field].as_str().expect("text"));
            format!("{level}: {title}. {detail}\n").replace('\u{1}', "`")
        };
        self.data["findings"].as_array().expect("a list").iter().map(line).collect()
    }

    #[track_caller]
    pub fn assert_finds(&self, texts: &[&str]) {
        let findings = self.findings();
        for text in texts {
            assert!(findings.contains(text), "no finding has {text:?}:\n{findings}");
        }
    }
}

/// Writes records as the file reporter does.
pub struct MadeUpJvm {
    folder: PathBuf,
    common: Value,
}

/// What a made-up JVM with a heap of 1 GiB does in each second.
#[derive(Clone, Copy)]
pub struct Load {
    pub seconds: u64,
    pub cpu_millis: u64,
    pub gc_millis: u64,
    pub live_bytes: u64,
    pub resident_bytes: u64,
    pub finishes: bool,
}

impl Load {
    pub const CALM: Self = Self {
        seconds: 60,
        cpu_millis: 500,
        gc_millis: 10,
        live_bytes: 300 * MIB,
        resident_bytes: 1100 * MIB,
        finishes: true,
    };
}

impl MadeUpJvm {
    pub fn new(folder: PathBuf, name: &str) -> Self {
        fs::create_dir_all(&folder).expect("create the folder");
        Self { folder, common: json!({"name": name, "host": "host", "processUuid": name, "appId": null}) }
    }

    /// An executor, or without a number the driver.
    pub fn in_spark(folder: PathBuf, app: &str, executor: Option<u32>) -> Self {
        let mut jvm = Self::new(folder, &format!("{app}-{}", executor.unwrap_or(0)));
        jvm.common["appId"] = app.into();
        jvm.common["role"] = if executor.is_some() { "executor" } else { "driver" }.into();
        jvm.common["executorId"] = executor.map(|id| id.to_string()).into();
        jvm
    }

    pub fn epoch(second: u64) -> u64 {
        START_EPOCH + second * 1000
    }

    pub fn write(&self, kind: &str, second: u64, body: Value) -> &Self {
        let mut record = self.common.clone();
        for field in ["epochMillis", "startEpoch", "endEpoch"] {
            record[field] = Self::epoch(second).into();
        }
        let Value::Object(body) = body else { panic!("a record is an object") };
        record.as_object_mut().expect("an object").extend(body);
        let file =
            OpenOptions::new().create(true).append(true).open(self.folder.join(format!("{kind}.json")));
        file.and_then(|mut file| file.write_all(format!("{record}\n").as_bytes())).expect("write a record");
        self
    }

    /// `stack` is outermost first, with `;` between frames.
    pub fn sample(&self, kind: &str, thread: &str, stack: &str, millis: u64, mut more: Value) -> &Self {
        more["stacktrace"] = stack.rsplit(';').collect::<Vec<_>>().into();
        more["threadName"] = thread.into();
        more["count"] = (millis / 10).into();
        more["weight"] = (millis * 1_000_000).into();
        self.write(kind, 1, more)
    }

    pub fn run(&self, load: Load) -> &Self {
        for second in 0..=load.seconds {
            let usage = json!({
                "processCpuTime": second * load.cpu_millis * 1_000_000,
                "heapMemoryTotalUsed": load.live_bytes + second % 5 * 10 * MIB,
                "heapMemoryCommitted": 1024 * MIB,
                "heapMemoryMax": 1024 * MIB,
                "vmRSS": load.resident_bytes,
                "vmHWM": load.resident_bytes,
                "gc": [
                    {"name": "ZGC Pauses", "collectionCount": second, "collectionTime": second * load.gc_millis},
                    {"name": "ZGC Cycles", "collectionCount": second, "collectionTime": second * 900},
                ],
            });
            self.write("CpuAndMemory", second, usage);
            self.write(
                "GcPause",
                second,
                json!({"durationNanos": load.gc_millis * 1_000_000, "heapUsedAfter": load.live_bytes}),
            );
        }
        let status = json!({
            "final": load.finishes, "skippedMethods": 0, "droppedCalls": 0, "droppedArguments": 0, "droppedSamples": 0, "plugins": [],
        });
        self.write("AgentStatus", load.seconds, status)
    }
}
