//! A real Spark job with two executors, reported from files and from a real Kafka broker.

use std::os::unix::fs::symlink;
use std::time::Duration;

use sandweft_tests::kafka::Kafka;
use sandweft_tests::report::Report;
use sandweft_tests::{Browser, Cmd, Folder, Records, Value, tools, wait_until};

/// Enough for the skewed task to outlast the class loading of each executor's first.
const ROWS: &str = "8000000";

/// Gives the application's id.
fn submit(folder: &Folder, broker: &str) -> String {
    // Workers write into Spark's home, so the job gets one of its own.
    let home = folder.join("spark");
    folder.write("spark/RELEASE", "");
    for part in ["bin", "jars", "python"] {
        symlink(tools::install("spark").join("pyspark").join(part), home.join(part)).unwrap();
    }
    folder.write("events/.keep", "");
    let agent = format!(
        "-agentpath:{}=reporter=file,outputDir={},reporter=kafka,brokerList={broker},topicPrefix=job_,\
         metricInterval=1s,sampleInterval=50,cpuInterval=10,ioProfiling=true,probe=hadoop-fs,shutdownTimeout=60s",
        tools::dist("lib/libsandweft.so").display(),
        folder.join("records").display(),
    );
    let settings = [
        format!("spark.driver.extraJavaOptions={agent}"),
        format!("spark.executor.extraJavaOptions={agent}"),
        format!("spark.eventLog.dir={}", folder.join("events").display()),
        "spark.eventLog.enabled=true".into(),
        "spark.ui.enabled=false".into(),
        "spark.scheduler.maxRegisteredResourcesWaitingTime=10min".into(),
    ];
    let job = Cmd::new("bash")
        .arg(home.join("bin/spark-submit"))
        .args(["--master", "local-cluster[2,1,1024]"])
        .args(settings.iter().flat_map(|setting| ["--conf", setting]))
        .arg(tools::repository("tests/input/spark_job.py"))
        .arg(folder.join("table"))
        .arg(ROWS)
        .env("JAVA_HOME", tools::install("jdk17"))
        .env("PYSPARK_PYTHON", tools::install("python").join("bin/python"))
        .env("SPARK_HOME", &home)
        .env("SPARK_LOCAL_DIRS", folder.join("scratch"))
        .env("SPARK_LOCAL_IP", "127.0.0.1")
        .env("SPARK_LOCAL_HOSTNAME", "localhost")
        .env("SPARK_SCALA_VERSION", "2.12")
        .in_folder(folder)
        .timeout(Duration::from_secs(1200))
        .run();
    let result = job.stdout.lines().find_map(|line| line.strip_prefix("RESULT ")).expect("the job's result");
    result.split(' ').next().unwrap().into()
}

/// The task that read the most rows from the shuffle, by Spark's own event log.
fn skewed_task(folder: &Folder, app: &str) -> Value {
    let log = folder.read(&format!("events/{app}"));
    let events = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    events
        .max_by_key(|event| event["Task Metrics"]["Shuffle Read Metrics"]["Total Records Read"].as_u64())
        .unwrap()
}

#[test]
fn the_report_names_the_straggler_and_the_files_written() {
    let (folder, kafka) = (Folder::new(), Kafka::start(1, &[], "num.partitions=2"));
    let broker = kafka.address(0);
    let app = submit(&folder, &broker);
    let statuses = || Records::in_folder(&folder, "records").all("AgentStatus");
    wait_until("all three JVMs have ended", || {
        statuses().iter().filter(|status| status["final"] == true).count() == 3
    });
    let report = Report::of(&folder, &["records"]);
    let run = &report.data["run"];

    let jvms = run["jvms"].as_array().unwrap();
    assert_eq!(
        jvms.iter().map(|jvm| &jvm["label"]).collect::<Vec<_>>(),
        ["driver", "executor 0", "executor 1"]
    );
    for jvm in jvms {
        assert!(jvm["appId"] == app && jvm["ending"] == "finished", "{} {}", jvm["appId"], jvm["ending"]);
        for figure in ["cpu", "gcShare", "heapAfterGc", "peakResident"] {
            assert!(jvm[figure].as_f64() > Some(0.0), "{figure} of {}", jvm["label"]);
        }
    }

    let task = skewed_task(&folder, &app);
    let (stage, index, executor) =
        (&task["Stage ID"], &task["Task Info"]["Index"], task["Task Info"]["Executor ID"].as_str().unwrap());
    report.assert_finds(&[
        &format!("Stage {stage} waited for a straggler: task {index} on executor {executor}."),
        "skewed data",
    ]);

    let parts: Vec<_> = folder.list("table").into_iter().filter(|name| name.starts_with("part-")).collect();
    assert_eq!(parts.len(), 4);
    for part in parts {
        let path = folder.join("table").join(&part);
        let mut files = run["probes"]["files"]["busiest"].as_array().unwrap().iter();
        let file = files.find(|file| file["path"] == format!("file:{}", path.display())).expect(&part);
        assert_eq!(file["written"], path.metadata().unwrap().len() as f64, "{part}");
    }

    assert!(!report.findings().contains("problem:"), "{}", report.findings());

    let mut browser = Browser::start();
    browser.open(&report.path);
    assert!(browser.text("#fleet tr:has(.badge)").contains(&format!("executor {executor}")));
    assert_eq!(browser.console, [""; 0]);

    let from_kafka =
        Report::of(&folder, &["--kafka", &broker, "--topic-prefix", "job_", "--since", "1h", "--app", &app]);
    assert_eq!(from_kafka.data["run"]["counts"], run["counts"]);
    assert_eq!(from_kafka.findings(), report.findings());
}
