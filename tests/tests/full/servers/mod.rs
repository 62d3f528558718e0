//! Each reporter against its real server. A file reporter runs beside it, and says what should have arrived.

mod absent;
mod datadog;
mod graphite;
mod influxdb;
mod kafka;
mod otlp;
mod prometheus;
mod redis;
mod remote;

use std::net::{Ipv4Addr, TcpStream};

use sandweft_tests::{Cmd, Folder, Java, Output, Process, Records, Value, tools};

const METHOD: &str = "app.Serve.handle";
/// An argument with something special for every format.
const AWKWARD: &str = r#"a b,c=d|e#f"g\h/i.j%s;{k} é"#;
/// The types that [`serve`] yields.
const TYPES: [&str; 8] = [
    "ProcessInfo",
    "CpuAndMemory",
    "ThreadInfo",
    "IO",
    "MethodDuration",
    "MethodArgument",
    "Stacktrace",
    "AgentStatus",
];

/// A program that calls [`METHOD`] for each line that it is sent, profiled in every way.
fn serve(reporter_options: &str) -> Java {
    Java::new("app.Serve").profile(&format!(
        "metricInterval=500,sampleInterval=20,ioProfiling=true,threadProfiling=true,durationProfiling={METHOD},\
         argumentProfiling={METHOD}.1,tag=blue,labels.team=pay day,shutdownTimeout=60s,{reporter_options}"
    ))
}

/// Sends a line and waits for its record, so that the next falls in a later interval.
fn call(process: &mut Process, argument: &str) {
    let before = process.records().calls(METHOD);
    process.send_line(argument);
    process.wait_until("the call's record", |process| process.records().calls(METHOD) > before);
}

/// Three calls in as many intervals: `tea`, [`AWKWARD`] and `tea`.
fn three_calls(process: &mut Process) {
    ["tea", AWKWARD, "tea"].into_iter().for_each(|argument| call(process, argument));
}

/// Runs [`three_calls`] to the end, with nothing to complain of.
fn run(program: Java) -> Output {
    let mut process = program.start();
    three_calls(&mut process);
    let output = process.finish().success();
    assert_eq!(output.stderr, "");
    output
}

/// Checks that a server has just the records that the file has, in any order.
#[track_caller]
fn assert_same(kind: &str, arrived: impl IntoIterator<Item = Value>, records: &Records) {
    let sorted = |values: Vec<Value>| {
        let mut texts: Vec<_> = values.iter().map(Value::to_string).collect();
        texts.sort();
        texts
    };
    let expected = sorted(records.all(kind));
    assert!(!expected.is_empty(), "no {kind} record was made");
    assert_eq!(sorted(arrived.into_iter().collect()), expected, "{kind}");
}

/// A program of the Debian packages that `tests/tools/recipes/debian-servers` unpacks.
fn debian(program: &str) -> Cmd {
    let usr = tools::install("debian-servers").join("usr");
    Cmd::new(usr.join("bin").join(program))
        .env("LD_LIBRARY_PATH", usr.join(format!("lib/{}-linux-gnu", std::env::consts::ARCH)))
        .env("PYTHONPATH", usr.join("lib/python3/dist-packages"))
}

fn listening(server: Cmd, port: u16) -> Process {
    let mut process = server.start();
    process.wait_until("the server listens", |_| TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_ok());
    process
}

/// A private authority in `ca.pem`, and in `peer.pem` a key with its certificate for 127.0.0.1.
fn certificates() -> Folder {
    let folder = Folder::new();
    folder.write("openssl.cnf", "");
    let request = |arguments: &str| {
        let common =
            "req -config openssl.cnf -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
        debian("openssl").in_folder(&folder).args(common.split(' ')).args(arguments.split(' ')).run();
    };
    request("-subj /CN=authority -addext basicConstraints=critical,CA:TRUE -keyout ca.key -out ca.pem");
    request(
        "-subj /CN=peer -addext subjectAltName=IP:127.0.0.1 -CA ca.pem -CAkey ca.key -keyout key -out certificate",
    );
    folder.write("peer.pem", folder.read("key") + &folder.read("certificate"));
    folder
}
