use std::io::{self, Write};
use std::net::{Ipv4Addr, TcpStream};

use sandweft_tests::tiny_http::Response;
use sandweft_tests::{Folder, HttpServer, Process, Records, Value, free_port};

use super::{AWKWARD, TYPES, debian, listening, run, serve, three_calls};

/// A server whose one user is jvm-profiler's default: `admin`, with the password `admin`.
struct InfluxDb {
    port: u16,
    _process: Process,
}

impl InfluxDb {
    fn start() -> Self {
        let (folder, port) = (Folder::new(), free_port());
        let config = format!(
            "bind-address = '127.0.0.1:{}'\nreporting-enabled = false\nreporting-disabled = true\n\
             [meta]\ndir = 'meta'\n[data]\ndir = 'data'\nwal-dir = 'wal'\n[monitor]\nstore-enabled = false\n\
             [http]\nbind-address = '127.0.0.1:{port}'\nauth-enabled = true\n",
            free_port()
        );
        let server =
            debian("influxd").in_folder(&folder).arg("-config").arg(folder.write("influxdb.conf", config));
        let influx = Self { port, _process: listening(server, port) };
        influx.query("CREATE USER admin WITH PASSWORD 'admin' WITH ALL PRIVILEGES");
        influx
    }

    /// The rows of an answer, each as an object.
    fn query(&self, query: &str) -> Vec<Value> {
        let options = format!(
            "-host 127.0.0.1 -port {} -username admin -password admin -database metrics -format json -precision ms",
            self.port
        );
        let output = debian("influx").args(options.split(' ')).args(["-execute", query]).run();
        let series = &serde_json::from_str::<Value>(&output.stdout).unwrap()["results"][0]["series"][0];
        let names = series["columns"].as_array().into_iter().flatten().map(|name| name.as_str().unwrap());
        let rows = series["values"].as_array().into_iter().flatten();
        rows.map(|row| names.clone().zip(row.as_array().unwrap().iter().cloned()).collect()).collect()
    }

    fn assert_has(&self, records: &Records) {
        for kind in TYPES {
            assert_eq!(self.query(&format!("SELECT * FROM {kind}")).len(), records.all(kind).len(), "{kind}");
        }
    }
}

#[test]
fn every_record_is_a_point_once_the_database_exists() {
    let influx = InfluxDb::start();
    let options = format!("influxdb.host=127.0.0.1,influxdb.port={}", influx.port);
    let mut process =
        serve(&format!("reporter=com.uber.profiling.reporters.InfluxDBOutputReporter,{options}")).start();
    three_calls(&mut process);
    process.wait_for_stderr("database not found");
    influx.query("CREATE DATABASE metrics");
    process
        .wait_until("the queued records arrive", |_| influx.query("SELECT * FROM MethodArgument").len() == 3);
    let records = process.finish().success().records();

    influx.assert_has(&records);
    let arguments = influx.query("SELECT * FROM MethodArgument WHERE team = 'pay day'");
    assert_eq!(arguments[1]["metricName"], format!("arg.1.{AWKWARD}"));
    let (point, record) = (&influx.query("SELECT * FROM CpuAndMemory")[0], records.first("CpuAndMemory"));
    assert_eq!([&point["time"], &point["vmRSS"]], [&record["epochMillis"], &record["vmRSS"]]);
    let fields = influx.query("SHOW FIELD KEYS FROM CpuAndMemory");
    for (key, kind) in
        [("heapMemoryMax", "float"), ("memoryPools-Metaspace-usageUsed", "integer"), ("host", "string")]
    {
        assert!(fields.iter().any(|field| field["fieldKey"] == key && field["fieldType"] == kind), "{key}");
    }
}

/// Debian has no InfluxDB 2. Its API differs only in path and token, so a relay checks those and
/// passes the body to the real server.
#[test]
fn the_second_api_takes_the_same_points() {
    let influx = InfluxDb::start();
    influx.query("CREATE DATABASE metrics");
    let port = influx.port;
    let relay = HttpServer::start(move |mut request| {
        let has_token =
            request.headers().iter().any(|h| h.field.equiv("Authorization") && h.value == "Token t0k==");
        if !has_token || request.url() != "/api/v2/write?bucket=jvm&org=my%20org&precision=ns" {
            return request.respond(Response::empty(400)).unwrap();
        }
        let body = io::read_to_string(request.as_reader()).unwrap();
        let mut server = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).unwrap();
        write!(
            server,
            "POST /write?db=metrics&u=admin&p=admin HTTP/1.0\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        )
        .unwrap();
        let status: u16 = io::read_to_string(server).unwrap().split(' ').nth(1).unwrap().parse().unwrap();
        request.respond(Response::empty(status)).unwrap();
    });
    let options = "influxdb.bucket=jvm,influxdb.org=my org,influxdb.token=t0k==";
    influx.assert_has(
        &run(serve(&format!("reporter=influxdb,influxdb.host={},{options}", relay.url("/")))).records(),
    );
}
