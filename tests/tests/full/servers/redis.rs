use sandweft_tests::{Folder, Process, Value, free_port};

use super::{TYPES, assert_same, call, certificates, debian, listening, run, serve};

const PASSWORD: &str = "p@ss/word";
/// The same, for a URL.
const ENCODED: &str = "p%40ss%2Fword";

/// A server that keeps its data in `folder` across restarts.
fn start(folder: &Folder, port: u16, more: &[&str]) -> Process {
    let options = [
        "--bind",
        "127.0.0.1",
        "--port",
        &port.to_string(),
        "--requirepass",
        PASSWORD,
        "--appendonly",
        "yes",
    ];
    listening(debian("redis-server").in_folder(folder).args(options).args(more), port)
}

/// The lines of the answer to a command, in database 3.
fn ask(port: u16, command: &[&str]) -> Vec<String> {
    let client = debian("redis-cli").env("REDISCLI_AUTH", PASSWORD);
    let output =
        client.args(["-h", "127.0.0.1", "-p", &port.to_string(), "-n", "3", "--raw"]).args(command).run();
    output.stdout.lines().map(str::to_owned).collect()
}

fn stored(port: u16, kind: &str) -> Vec<Value> {
    let keys = ask(port, &["KEYS", &format!("{kind}-127.0.0.1-*")]);
    let command: Vec<_> = ["MGET"].into_iter().chain(keys.iter().map(String::as_str)).collect();
    ask(port, &command).iter().filter_map(|json| serde_json::from_str(json).ok()).collect()
}

#[test]
fn every_record_has_its_own_key_across_a_restart() {
    let (folder, port) = (Folder::new(), free_port());
    let server = start(&folder, port, &[]);
    let url = format!("redis://ignored:{ENCODED}@127.0.0.1:{port}/3");
    let mut process = serve("reporter=com.uber.profiling.reporters.RedisOutputReporter")
        .env("JEDIS_PROFILER_CONNECTION", url)
        .start();
    call(&mut process, "before");
    drop(server);
    call(&mut process, "during");
    let _server = start(&folder, port, &[]);
    process.wait_until("the queued records arrive", |_| stored(port, "MethodArgument").len() == 2);
    let output = process.finish().success();

    TYPES.into_iter().for_each(|kind| assert_same(kind, stored(port, kind), &output.records()));
    assert_eq!(ask(port, &["TTL", &ask(port, &["RANDOMKEY"])[0]]), ["-1"]);
    assert!(!output.stderr.contains(PASSWORD) && !output.stderr.contains(ENCODED));
}

#[test]
fn tls_a_user_and_an_expiry() {
    let (folder, port, tls_port) = (certificates(), free_port(), free_port().to_string());
    let tls = "--tls-cert-file certificate --tls-key-file key --tls-auth-clients no --user ann on >own ~* +set +select";
    let _server = start(
        &folder,
        port,
        &["--tls-port", &tls_port].into_iter().chain(tls.split(' ')).collect::<Vec<_>>(),
    );
    let options = format!(
        "reporter=redis,redis.url=rediss://ann:own@127.0.0.1:{tls_port}/3,redis.ttl=1h,redis.trust=ca.pem"
    );
    let output = run(serve(&options).in_folder(&folder));

    assert_same("MethodArgument", stored(port, "MethodArgument"), &output.records());
    let seconds: u32 = ask(port, &["TTL", &ask(port, &["RANDOMKEY"])[0]])[0].parse().unwrap();
    assert!((3000..=3600).contains(&seconds), "{seconds}");
}
