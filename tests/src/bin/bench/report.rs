//! The time and memory of `sandweft report`, on a quarter, a half and all of 1 GB of a large Spark job's records.

use std::fs::File;
use std::io::{BufWriter, Write};

use sandweft_tests::report::{Load, MadeUpJvm, Report};
use sandweft_tests::{Folder, cli};

const QUARTER_BYTES: usize = 250_000_000;
const EXECUTORS: u32 = 50;
const SAMPLE_NANOS: u64 = 10_000_000;

pub fn run() {
    let folder = Folder::new();
    for executor in 1..=EXECUTORS {
        MadeUpJvm::in_spark(folder.join("0"), "job", Some(executor)).run(Load { seconds: 600, ..Load::CALM });
    }
    let samples = [0, 1, 2, 3].map(|quarter| write_samples(&folder, quarter));

    println!("\nA report from nearly all distinct stacks (the goal for 1 GB is 10 s and 500 MB)");
    println!(
        "  {:>10}{:>9}{:>10}{:>12}{:>10}  work done",
        "input MB", "seconds", "s per GB", "memory MB", "page MB"
    );
    for quarters in [1, 2, 4] {
        let (output, usage) = cli(["report"])
            .args((0..quarters).map(|quarter| quarter.to_string()))
            .in_folder(&folder)
            .measure();
        output.success();
        let report = Report::read(&folder.join("report.html"));
        let written: u64 = samples[..quarters].iter().sum();
        let entries = report.data["run"]["profiles"][0]["entries"].as_array().expect("a profile");
        let weight: u64 = entries.iter().map(|entry| entry[6].as_u64().expect("a weight")).sum();
        assert!(weight.abs_diff(written * SAMPLE_NANOS) < weight / 1000, "{weight} ns for {written} samples");
        let (input, seconds) = ((quarters * QUARTER_BYTES) as f64, usage.elapsed.as_secs_f64());
        let page = report.path.metadata().expect("the page exists").len();
        println!(
            "  {:>10.0}{seconds:>9.1}{:>10.1}{:>12.0}{:>10.1}  the weight of all {written} samples",
            input / 1e6,
            seconds / input * 1e9,
            usage.peak_bytes as f64 / 1e6,
            page as f64 / 1e6,
        );
    }
}

/// Stacks of 30 to 70 frames, out of 20,000, that branch more the deeper they go. Gives how many were written.
fn write_samples(folder: &Folder, quarter: u64) -> u64 {
    let path = folder.write(&format!("{quarter}/CpuSample.json"), "");
    let mut out = BufWriter::new(File::create(path).expect("create the file"));
    let frames: Vec<_> = (0..20_000)
        .map(|index| {
            format!("\"org.apache.spark.sql.part{}.Operator{}.process{index}\"", index % 40, index % 900)
        })
        .collect();
    let mut random = fastrand::Rng::with_seed(quarter);
    let (mut bytes, mut count) = (0, 0);
    while bytes < QUARTER_BYTES {
        let mut frame = 0;
        let mut stack: Vec<_> = (0..random.usize(30..=70))
            .map(|depth| {
                frame = (frame * 31 + 7 + if random.usize(..100) < depth { random.usize(1..8) } else { 0 })
                    % frames.len();
                frames[frame].as_str()
            })
            .collect();
        stack.reverse();
        let (executor, task, epoch) =
            (random.u32(1..=EXECUTORS), quarter * 10_000 + count / 20, MadeUpJvm::epoch(count % 600));
        let line = format!(
            "{{\"name\":\"1@host\",\"host\":\"host\",\"processUuid\":\"job-{executor}\",\"appId\":\"job\",\"startEpoch\":{epoch},\
             \"endEpoch\":{epoch},\"threadName\":\"Executor task launch worker for task {task}.0 in stage {}.0 (TID {task})\",\
             \"stacktrace\":[{}],\"count\":1,\"weight\":{SAMPLE_NANOS}}}\n",
            task / 500,
            stack.join(","),
        );
        out.write_all(line.as_bytes()).expect("write a record");
        (bytes, count) = (bytes + line.len(), count + 1);
    }
    out.flush().expect("write the records");
    count
}
