//! The report's page, in a real browser.

use sandweft_tests::report::{Load, MadeUpJvm, Report};
use sandweft_tests::{Browser, Folder, Java, Jdk, Records, json};

const FLAME: &str = ".flame canvas";
const SUMMARY: &str = "#profile .summary";

/// The middle of a row of the flame graph.
fn row(depth: u32) -> f64 {
    f64::from(depth) * 21.0 + 10.0
}

#[track_caller]
fn assert_quiet(browser: &Browser) {
    assert_eq!(browser.console, [""; 0]);
    assert!(
        browser.requests.iter().all(|url| url.ends_with("/report.html") || url.starts_with("data:")),
        "{:?}",
        browser.requests
    );
}

fn write_service(folder: &Folder, name: &str, parsing: u64) {
    let running = || json!({"threadState": "RUNNABLE"});
    for (jvm, cpu_millis) in [("1@a", 500), ("2@b", 900)] {
        MadeUpJvm::new(folder.join(name), jvm)
            .run(Load { cpu_millis, ..Load::CALM })
            .sample(
                "CpuSample",
                "web-1",
                "a.Server.run;a.Json.parse;a.Text.copy",
                parsing,
                json!({"splits": ["GET /cart"]}),
            )
            .sample("CpuSample", "web-2", "a.Server.run;a.Db.query;a.Text.copy", 1500, json!({}))
            .sample("CpuSample", "timer", "a.Timer.run;a.Timer.run", 500, json!({}))
            .sample("Stacktrace", "web-1", "a.Server.run;a.Json.parse", 1000, running())
            .sample(
                "Stacktrace",
                "web-1",
                "a.Server.run;a.Cache.get",
                3000,
                json!({"threadState": "BLOCKED"}),
            )
            .sample("Stacktrace", "selector", "a.Server.select;sun.nio.ch.EPoll.wait", 6000, running());
    }
}

#[test]
fn the_controls_work() {
    let folder = Folder::new();
    write_service(&folder, "new", 3000);
    write_service(&folder, "old", 500);
    let mut browser = Browser::start();
    browser.open(&Report::of(&folder, &["new", "--baseline", "old"]).path);

    assert_eq!(browser.text(SUMMARY), "10 s in 1,000 samples");
    browser.point(FLAME, 0.1, row(2));
    assert_eq!(browser.text(".tooltip"), "a.Json.parse\n60% · 6 s · 20% in the baseline");
    browser.click("[name=compared]");
    browser.click_at(FLAME, 0.7, row(2));
    assert_eq!(browser.text(".zoomed"), "✕ a.Db.query");
    browser.point(FLAME, 0.1, row(3));
    assert_eq!(browser.text(".tooltip"), "a.Text.copy\n30% · 3 s");
    browser.click(".zoomed");
    assert_eq!(browser.text(".zoomed"), "");

    let picture =
        |browser: &mut Browser| browser.evaluate("document.querySelector('.flame canvas').toDataURL()");
    let plain = picture(&mut browser);
    for (text, share) in [("text.COPY", "90% matched"), ("/Timer|Db/", "40% matched"), ("/(/", "0% matched")]
    {
        browser.type_into("#profile .controls [type=search]", text);
        assert_eq!(browser.text(".matched"), share);
        assert_ne!(picture(&mut browser), plain);
    }
    assert_eq!(
        browser.texts(".frames tr:nth-child(2) td"),
        ["a.Timer.run", "1 s", "10%", "10%"],
        "recursion counts once"
    );

    browser.click("[name=reversed]");
    browser.point(FLAME, 0.1, row(1));
    assert_eq!(browser.text(".tooltip"), "a.Text.copy\n90% · 9 s");
    browser.point(FLAME, 0.7, row(2));
    assert_eq!(browser.text(".tooltip"), "a.Db.query\n30% · 3 s");

    for (menu, choice, total) in [
        ("Thread", "web-#", "9 s"),
        ("Thread", "timer", "1 s"),
        ("Split", "GET", "6 s"),
        ("JVM", "2@b", "5 s"),
    ] {
        let menu = format!("#profile [aria-label={menu}]");
        browser.choose(&menu, choice);
        assert_eq!(browser.text(SUMMARY), format!("{total} of 10 s"));
        browser.choose(&menu, "All");
    }
    browser.click("[data-kind=wall]");
    assert_eq!(browser.text(SUMMARY), "8 s of 20 s");
    browser.click("[name=idle]");
    browser.choose("[aria-label=State]", "RUNNABLE");
    assert_eq!(browser.text(SUMMARY), "14 s of 20 s");

    browser.click(".findings a[href='#profile']");
    assert_eq!(
        (browser.text("#profile [aria-pressed=true]"), browser.text(".matched")),
        ("CPU".into(), "90% matched".into())
    );

    browser.click("#fleet th:nth-child(4) button");
    assert_eq!(browser.texts("#fleet td:first-child"), ["2@b", "1@a"]);
    browser.point(".chart canvas", 0.5, 50.0);
    assert!(browser.text(".tooltip").ends_with("2@b\n0.9\n1@a\n0.5"), "{}", browser.text(".tooltip"));
    browser.choose("#resources select", "1@a");
    assert!(browser.texts(".chart h3").contains(&"GC pauses".into()));

    let paper = |browser: &mut Browser| browser.evaluate("getComputedStyle(document.body).backgroundColor");
    let (light_paper, light_picture) = (paper(&mut browser), picture(&mut browser));
    browser.click(".theme");
    assert!(paper(&mut browser) != light_paper && picture(&mut browser) != light_picture);
    assert_quiet(&browser);
}

#[test]
fn names_stay_text_in_every_section() {
    const NAME: &str = "</script><!--<img src=x onerror=console.log(1)>\"'";
    let folder = Folder::new();
    let start = MadeUpJvm::epoch(1);
    let part = json!([{"splits": [NAME], "stacktrace": [NAME], "count": 1, "totalMillis": 5}]);
    for jvm in [NAME, "__proto__"] {
        let jvm = MadeUpJvm::new(folder.join("out"), jvm);
        jvm.run(Load::CALM)
            .sample("CpuSample", NAME, &format!("constructor;{NAME}"), 1000, json!({"splits": [NAME]}))
            .sample("CpuSample", "main", "toString", 10, json!({}))
            .write("MethodDuration", 1, json!({"className": "a", "methodName": NAME, "metricName": "duration.count", "metricValue": 3}))
            .write("MethodArgument", 1, json!({"className": "a", "methodName": "b", "metricName": format!("arg.1.{NAME}"), "metricValue": 3}))
            .write("ProbeTelemetry", 1, json!({"probe": "files", "telemetry": NAME, "value": -1}))
            .write("ProbeEvent", 1, json!({"probe": "files", "payload": NAME, "durationMillis": 5, "error": true}))
            .write("ProbeHotSpot", 1, json!({
                "probe": "files", "payload": NAME, "type": "write", "count": 1, "errors": 0, "bytes": 9, "totalMillis": 5,
                "maxMillis": 5, "p99Millis": 5, "bySplit": [], "backTraces": part,
            }))
            .write("ControlObject", 2, json!({
                "probe": "files", "objectId": 1, "objectName": NAME, "state": "leaked", "openEpoch": start, "count": 1,
                "totalMillis": 5, "bytes": 9,
            }));
    }
    let mut browser = Browser::start();
    browser.open(&Report::of(&folder, &["out"]).path);
    browser.click("#probes tr.opens");
    let places = [
        "#findings",
        "#fleet",
        "#resources",
        ".frames",
        "#methods .table",
        "#files",
        "#probes .trace",
        "#probes .chart",
        "#probes tr:has(.life)",
    ];
    for place in places {
        let texts = browser.texts(place);
        assert!(!texts.is_empty() && texts.iter().all(|text| text.contains(NAME)), "{place}: {texts:?}");
    }
    browser.point(FLAME, 0.1, row(2));
    assert!(browser.text(".tooltip").starts_with(NAME));
    assert_eq!(browser.evaluate("[document.images.length, document.scripts.length]"), json!([0, 2]));
    assert_quiet(&browser);
}

#[test]
fn a_real_servers_probes_are_shown_with_their_back_traces() {
    let options =
        "probe=http-server,http-client,sockets,probeEvents=http-server,sampleInterval=10,shutdownTimeout=60s";
    let run = Java::new("webshop.WebShop").on(Jdk(17)).profile(options).run();
    let report = Report::of(&run.folder, &[Records::OUTPUT_DIR]);
    report.assert_finds(&["of `http-server` time is `GET /", "Nothing was dropped"]);

    // As a dump of Kafka's topics would have them.
    let files = run.folder.list(Records::OUTPUT_DIR).into_iter();
    let all: String = files.map(|name| run.folder.read(&format!("{}/{name}", Records::OUTPUT_DIR))).collect();
    run.folder.write("dump.txt", all);
    assert_eq!(Report::of(&run.folder, &["dump.txt"]).data["run"]["counts"], report.data["run"]["counts"]);

    let mut browser = Browser::start();
    browser.open(&report.path);
    browser.choose("[aria-label=Split]", "GET /slow/{id}");
    assert!(browser.text(".frames td").contains("Thread.sleep"));
    for (probe, shown) in
        [("sockets", "Control object"), ("http-server", "Slowest events"), ("http-client", "Hot spot")]
    {
        let tab = browser.texts("#probes .tabs button").iter().position(|name| name == probe).unwrap();
        browser.click(&format!("#probes .tabs button:nth-child({})", tab + 1));
        assert!(
            browser.text("#probes th").contains(shown) && !browser.texts("#probes .chart").is_empty(),
            "{probe}"
        );
    }
    browser.click("#probes tr.opens");
    assert!(browser.text("#probes .trace").contains("webshop.WebShop.main"));
    assert_quiet(&browser);
}
