//! The bundled plugins in the sandbox, with no JVM.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use sandweft_bundled::PLUGINS;
use sandweft_model::Config;
use sandweft_model::record::{Batch, RecordKind};
use sandweft_sandbox::{ConfigWatcher, Loaded, Reporters, Sandbox};

const PATIENCE: Duration = Duration::from_secs(60);

fn config(sandbox: &Sandbox, options: &str) -> Config {
    let Loaded { config, problems } = sandbox.load_config(options);
    assert_eq!(problems, []);
    config
}

fn line(number: u32) -> String {
    format!("{{\"n\":{number}}}\n")
}

fn submit(reporters: &Reporters, numbers: std::ops::Range<u32>) {
    numbers
        .for_each(|n| reporters.submit(Arc::new(Batch { kind: RecordKind::IO, count: 1, lines: line(n) })));
}

fn written(folder: &Path) -> String {
    fs::read_to_string(folder.join("IO.json")).unwrap_or_default()
}

fn poll_for(watcher: &mut ConfigWatcher, time: Duration) -> Option<Loaded> {
    let end = Instant::now() + time;
    let pauses = std::iter::repeat_with(|| std::thread::sleep(Duration::from_millis(50)));
    pauses.take_while(|()| Instant::now() < end).find_map(|()| watcher.poll())
}

#[test]
fn a_reload_hands_the_queue_over_and_a_bad_one_changes_nothing() {
    let (sandbox, folder) = (Sandbox::new(PLUGINS), tempfile::tempdir().unwrap());
    let (first, second) = (folder.path().join("a/b"), folder.path().join("c"));
    let to =
        |path: &Path, more| config(&sandbox, &format!("reporter=file,outputDir={}{more}", path.display()));
    let reporters = Reporters::start(&sandbox, &to(&first, ""));
    submit(&reporters, 0..1000);
    let problems = reporters.reconfigure(&to(&second, ",rollingSize=big")).unwrap_err();
    assert!(problems[0].message.contains("rollingSize"), "{problems:?}");
    assert!(!second.exists());
    submit(&reporters, 1000..2000);
    reporters.reconfigure(&to(&second, "")).unwrap();
    submit(&reporters, 2000..3000);
    reporters.close(Instant::now() + PATIENCE);

    assert_eq!(written(&first) + &written(&second), (0..3000).map(line).collect::<String>());
    assert!(written(&second).ends_with(&(2001..3000).map(line).collect::<String>()));
    let health = &reporters.health()[0];
    assert_eq!((health.delivered, health.dropped, health.queued), (3000, 0, 0));
}

#[test]
fn a_full_queue_keeps_the_newest_records_and_counts_the_rest() {
    let (sandbox, folder) = (Sandbox::new(PLUGINS), tempfile::tempdir().unwrap());
    let obstacle = folder.path().join("out");
    fs::write(&obstacle, "").unwrap();
    let options = format!("reporter=file,plugins.file.limits.queue=64kb,outputDir={}", obstacle.display());
    let reporters = Reporters::start(&sandbox, &config(&sandbox, &options));
    submit(&reporters, 0..5000);
    fs::remove_file(&obstacle).unwrap();
    let deadline = Instant::now() + PATIENCE;
    while reporters.health()[0].queued > 0 && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(10));
    }

    let health = &reporters.health()[0];
    assert!(health.dropped > 4000 && health.delivered > 400, "{health:?}");
    assert_eq!(written(&obstacle), (health.dropped as u32..5000).map(line).collect::<String>());
}

#[test]
fn a_report_far_larger_than_the_queue_is_paced_and_a_flood_spares_the_small_types() {
    let (sandbox, folder) = (Sandbox::new(PLUGINS), tempfile::tempdir().unwrap());
    let bulk = Arc::new(Batch { kind: RecordKind::Stacktrace, count: 8000, lines: line(0).repeat(8000) });
    let start = |out: &Path| {
        let options = format!("reporter=file,plugins.file.limits.queue=100kb,outputDir={}", out.display());
        Reporters::start(&sandbox, &config(&sandbox, &options))
    };
    let send = |reporters: &Reporters| {
        submit(reporters, 0..400);
        (0..100).for_each(|_| reporters.submit_paced(bulk.clone(), Instant::now() + PATIENCE));
    };
    let healthy = start(&folder.path().join("healthy"));
    send(&healthy);
    healthy.close(Instant::now() + PATIENCE);
    assert_eq!((healthy.health()[0].delivered, healthy.health()[0].dropped), (800_400, 0));

    let obstacle = folder.path().join("stuck");
    fs::write(&obstacle, "").unwrap();
    let stuck = start(&obstacle);
    send(&stuck);
    assert_eq!((stuck.health()[0].queued, stuck.health()[0].dropped), (400, 800_000));
}

#[test]
fn checking_makes_no_folder_and_foresees_one_that_cannot_be_made() {
    let (sandbox, folder) = (Sandbox::new(PLUGINS), tempfile::tempdir().unwrap());
    let (parent, out) = (folder.path().join("parent"), folder.path().join("parent/out"));
    let config = config(&sandbox, &format!("reporter=file,outputDir={}", out.display()));
    assert_eq!(sandbox.check_plugins(&config), []);
    assert!(!parent.exists());
    fs::write(parent, "").unwrap();
    assert!(sandbox.check_plugins(&config)[0].message.contains("parent/out"));
}

#[test]
fn a_file_is_not_applied_while_it_is_being_written() {
    let (sandbox, folder) = (Sandbox::new(PLUGINS), tempfile::tempdir().unwrap());
    let path = folder.path().join("agent.yaml");
    fs::write(&path, "\u{feff}tag: first\r\n").unwrap();
    let options = format!("configFile={}", path.display());
    let first = config(&sandbox, &options);
    assert_eq!(first.tag.as_deref(), Some("first"));
    let mut watcher = ConfigWatcher::new(&sandbox, &options, &first);

    let mut file = fs::File::create(&path).unwrap();
    file.write_all(b"tag: sec").unwrap();
    assert!(poll_for(&mut watcher, Duration::from_millis(1500)).is_none());
    file.write_all(b"ond\n").unwrap();
    drop(file);
    assert_eq!(poll_for(&mut watcher, PATIENCE).unwrap().config.tag.as_deref(), Some("second"));
    assert!(poll_for(&mut watcher, Duration::from_secs(1)).is_none());

    fs::write(&path, "").unwrap();
    assert!(poll_for(&mut watcher, PATIENCE).unwrap().problems[0].message.contains("empty"));
}

#[test]
fn a_url_is_tried_three_times_and_plain_http_declares_no_plugin() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let options = format!("configFile=http://{}/agent.yaml", server.local_addr().unwrap());
    std::thread::spawn(move || {
        for (status, client) in [503, 404, 200].into_iter().zip(server.incoming().flatten()) {
            BufReader::new(&client).lines().map_while(Result::ok).find(String::is_empty);
            let body = "tag: fetched\nplugins: {p: {path: /p.wasm}}\n";
            write!(&client, "HTTP/1.1 {status} X\r\nContent-Length: {}\r\n\r\n{body}", body.len()).unwrap();
        }
    });
    let Loaded { config, problems } = Sandbox::new(PLUGINS).load_config(&options);
    assert_eq!(config.tag.as_deref(), Some("fetched"));
    assert!(config.plugins.is_empty() && problems[0].message.contains("plain HTTP"), "{problems:?}");
}

#[test]
fn a_config_file_that_cannot_be_read_sends_nothing_to_stdout() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    for location in ["missing.yaml".into(), format!("http://{}/a.yaml", silent.local_addr().unwrap())] {
        let Loaded { config, problems } =
            Sandbox::new(PLUGINS).load_config(&format!("configFile={location}"));
        assert!(config.reporters.is_empty());
        assert!(matches!(&problems[..], [only] if only.to_string().contains(&location)), "{problems:?}");
    }
}
