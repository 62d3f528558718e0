//! Files that an earlier release wrote open whole. Those in `tests/input/records-0.1.0` come from two JVMs that
//! shared a folder, and hold every type. Never edit or record them again: a new format gets a folder of its own.

use std::fs;

use sandweft_tests::report::Report;
use sandweft_tests::{Folder, Records, Value, cli, json, tools};

const RUN_ID: &str = "0123456789abcdef";

/// A folder with a copy in `old`, and the number of records of each type.
fn copied() -> (Folder, Value) {
    let folder = Folder::new();
    let copy = |entry: fs::DirEntry| {
        let (name, text) =
            (entry.file_name().into_string().unwrap(), fs::read_to_string(entry.path()).unwrap());
        folder.write(&format!("old/{name}"), &text);
        (name.replace(".json", ""), text.lines().count())
    };
    let counts =
        fs::read_dir(tools::repository("tests/input/records-0.1.0")).unwrap().flatten().map(copy).collect();
    (folder, counts)
}

#[test]
fn the_report_has_every_record_in_its_files_or_in_one_of_another_name() {
    let (folder, counts) = copied();
    assert_eq!(counts.as_object().unwrap().len(), 16);
    folder.write(
        "dump",
        folder.list("old").iter().map(|name| folder.read(&format!("old/{name}"))).collect::<String>(),
    );
    for input in ["old", "dump"] {
        let report = Report::of(&folder, &[input]);
        let run = &report.data["run"];
        assert_eq!(run["counts"], counts);
        assert_eq!(
            run["arguments"][0]["values"],
            json!([["tea", 2.0], ["café \"noir\"", 1.0], ["saffron", 1.0]])
        );
        assert_eq!([&run["totals"]["gc"], &run["totals"]["heapAfterGc"]], [93.0, 8_954_872.0]);
        assert_eq!([&run["jvms"][0]["program"], &run["jvms"][1]["program"]], ["shop.Till", "shop.Web"]);
        report.assert_finds(&[
            "`Till.price` took 9.98 ms in 4 calls",
            "`Till.stock` allocates 93% of 59.5 MiB",
            "Threads waited 80.4 ms for locks",
            "`GET /orders/{id}`",
            "1 file had 18 B written",
        ]);
    }
}

#[test]
fn fold_has_every_sample() {
    let (folder, _) = copied();
    for (kind, record_type, field) in [
        ("wall", "Stacktrace", "count"),
        ("cpu", "CpuSample", "count"),
        ("alloc", "AllocationSample", "weight"),
        ("lock", "LockSample", "weight"),
    ] {
        let records = Records::in_folder(&folder, "old").all(record_type);
        let with_frames = records.iter().filter(|record| record["stacktrace"] != json!([]));
        let expected: u64 = with_frames.map(|record| record[field].as_u64().unwrap()).sum();
        let folded = cli(["fold", "--kind", kind, "old"]).in_folder(&folder).run();
        let total =
            folded.stdout.lines().map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap());
        assert_eq!((total.sum::<u64>(), folded.stderr.as_str()), (expected, ""), "{kind}");
        assert!(folded.stdout.contains("shop.Till.main;shop.Till."), "{kind}");
    }
}

#[test]
fn the_summary_has_every_record() {
    let (folder, counts) = copied();
    // A summary covers only its own run, so the program passes the old records off as that run's.
    let script = format!(
        r#"id=${{JAVA_TOOL_OPTIONS##*sandweftRun=}}; cd old; for f in *; do sed "s/{RUN_ID}/${{id%%,*}}/" $f > ../new/$f; done"#
    );
    let run =
        cli(["run", "-o", "new", "--set", "durationProfiling=shop.Till.price", "--", "sh", "-c", &script]);
    let summary = run.in_folder(&folder).run().stderr;
    let words = summary.split_whitespace().collect::<Vec<_>>().join(" ");
    for text in [
        "9.98 ms 4 2.50 ms 9.29 ms 1 shop.Till.price",
        "718 ms 0 http-server: GET /orders/{id}",
        "in 8 samples of CPU time",
        "most heap seen in use 11.5 MiB of 248 MiB",
        "Copy, 1 collection in 49 ms",
    ] {
        assert!(words.contains(text), "{text}: {summary}");
    }
    assert_eq!(Report::read(&folder.join("new/report.html")).data["run"]["counts"], counts);
}
