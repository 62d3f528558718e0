//! Which process the records are from: ProcessInfo, the application id and Spark's roles.

use sandweft_tests::{Java, Loading, Value, jdks, json};

fn process_info(java: Java, options: &str) -> Value {
    java.profile(options).run().records().first("ProcessInfo")
}

fn hello() -> Java {
    Java::new("workload.Hello")
}

#[test]
fn the_application_id_comes_from_the_first_source_that_has_one() {
    let in_option = hello().option("-Dlog.dir=/yarn/application_17_0004/container");
    let in_class_path = in_option.clone().class_path(["/yarn/application_17_0003/app.jar"]);
    let in_property = in_class_path.clone().option("-Dspark.app.id=from-property");
    let in_variable = in_property.clone().env("JOB", "from-variable");
    let cases = [
        (in_variable, json!("from-variable")),
        (in_property, json!("from-property")),
        (in_class_path, json!("application_17_0003")),
        (in_option, json!("application_17_0004")),
        (hello().arg("application_17_0005"), Value::Null),
    ];
    for (java, id) in cases {
        assert_eq!(process_info(java, "appIdVariable=JOB")["appId"], id);
    }
}

#[test]
fn a_custom_pattern_does_not_match_its_own_option() {
    assert_eq!(process_info(hello(), "appIdRegex=job-.+")["appId"], Value::Null);
    assert_eq!(process_info(hello().option("-Did=job-42"), r"appIdRegex=job-(\d+)")["appId"], "job-42");
}

#[test]
fn an_executor_is_known_from_its_first_record() {
    for loading in Loading::BOTH {
        let executor = Java::new("org.apache.spark.executor.CoarseGrainedExecutorBackend").args([
            "--executor-id",
            "7",
            "--cores",
            "1",
            "--app-id",
            "app-20270102-0001",
        ]);
        let records = executor.loading(loading).profile("").run().records();
        for record in ["ProcessInfo", "CpuAndMemory", "AgentStatus"].map(|kind| records.first(kind)) {
            assert_eq!(
                [&record["role"], &record["executorId"], &record["appId"]],
                ["executor", "7", "app-20270102-0001"]
            );
        }
    }
}

#[test]
fn a_drivers_id_follows_as_soon_as_spark_has_one() {
    for jdk in jdks() {
        let driver =
            Java::new("org.apache.spark.deploy.SparkSubmit").on(jdk).option("-Dspark.driver.port=7077");
        let mut process = driver.profile("metricInterval=50").start();
        process.wait_for_line("ready");
        process.wait_until("reports", |process| process.records().all("CpuAndMemory").len() >= 3);
        assert_eq!(process.records().last("CpuAndMemory")["appId"], Value::Null);

        process.send_line("local-42");
        process.wait_until("the id", |process| process.records().last("CpuAndMemory")["appId"] == "local-42");
        let run = process.finish().success();
        assert!(run.records().all("CpuAndMemory").iter().all(|record| record["role"] == "driver"));
        assert_eq!(run.stderr, "");
    }
}

#[test]
fn a_worker_has_no_role() {
    let worker =
        Java::new("org.apache.spark.deploy.worker.Worker").option("-Dspark.worker.cleanup.enabled=true");
    assert_eq!(process_info(worker, "").get("role"), None);
}

#[test]
fn the_jar_class_and_heap_limit_are_read_from_whole_words() {
    let args = ["--jars", "other.jar", "--class", "shop.Main", "--jar", "shop.jar"];
    let info =
        process_info(hello().options(["-Xmx1g", "-Xmx1t", "-Xms8m", "-XX:+UseSerialGC"]).args(args), "");
    assert_eq!([&info["appJar"], &info["appClass"]], ["shop.jar", "shop.Main"]);
    assert_eq!(info["xmxBytes"], 1u64 << 40);
    assert!(info["cmdline"].as_str().unwrap().ends_with(&format!("workload.Hello {} ", args.join(" "))));
    assert_eq!([&info["jvmInputArguments"], &info["jvmClassPath"]], ["", ""]);
}

#[test]
fn secrets_reach_neither_records_nor_logs() {
    for loading in Loading::BOTH {
        let java = hello()
            .options(["-Ddb.password=hunter2a", "-Dspark.hadoop.fs.s3a.secret.key=hunter2b", "-Dregion=west"])
            .args([
                "--api-token",
                "hunter2c",
                "--password=hunter2d",
                "jdbc:mysql://shop:hunter2e@localhost/db",
            ])
            .args(["jdbc:postgresql://localhost/db?user=shop&password=hunter2f"]);
        let run =
            java.loading(loading).profile("influxdb.password=hunter2g==,influxdb.pasword=hunter2h").run();

        let info = run.folder.read("records/ProcessInfo.json");
        assert!(info.contains("-Dregion=west") && info.contains("-Ddb.password="));
        // A misspelt key is no longer known for a secret, but its message need not repeat the value.
        assert!(!info.replace("hunter2h", "").contains("hunter2"), "{info}");
        assert!(!run.stderr.contains("hunter2"));
    }
}

#[test]
fn a_huge_command_line_arrives_whole_in_fragments_that_fit_a_kafka_message() {
    let words = vec!["😀\"".repeat(20_000); 10];
    let run = hello().args(&words).env("LC_ALL", "C.UTF-8").profile("").run();

    assert!(run.folder.read("records/ProcessInfo.json").lines().all(|line| line.len() <= 1_000_000));
    let fragments = run.records().all("ProcessInfo");
    assert!(fragments.len() > 1);
    let mut whole = String::new();
    for (index, fragment) in fragments.iter().enumerate() {
        assert_eq!([&fragment["fragmentSeq"], &fragment["fragmentCount"]], [index, fragments.len()]);
        whole += fragment["cmdline"].as_str().unwrap();
    }
    assert!(whole.ends_with(&(words.join(" ") + " ")));
}
