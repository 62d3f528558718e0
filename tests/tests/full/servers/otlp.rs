use std::sync::mpsc;

use sandweft_tests::tiny_http::Response;
use sandweft_tests::{Folder, HttpServer, Java, Jdk, Value, json};

use super::{AWKWARD, serve, three_calls};

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn attributes(holder: &Value) -> Value {
    items(&holder["attributes"])
        .map(|pair| (pair["key"].as_str().unwrap(), pair["value"]["stringValue"].clone()))
        .collect()
}

#[test]
fn opentelemetrys_own_schema_decodes_every_request() {
    let (sender, bodies) = mpsc::channel();
    let mut requests = 0;
    let collector = HttpServer::start(move |mut request| {
        let has = |name, value| {
            request.headers().iter().any(|header| header.field.equiv(name) && header.value == value)
        };
        let is_right = request.url() == "/v1/metrics"
            && has("Content-Type", "application/x-protobuf")
            && has("api-key", "a=b");
        let mut body = Vec::new();
        request.as_reader().read_to_end(&mut body).unwrap();
        // Every fifth is turned away, so that a count which a retry doubled would show.
        requests += 1;
        let status = if !is_right {
            400
        } else if requests % 5 == 0 {
            503
        } else {
            200
        };
        if status == 200 {
            sender.send(body).unwrap();
        }
        request.respond(Response::empty(status)).unwrap();
    });
    let mut process =
        serve(&format!("reporter=otlp,otlp.endpoint={},otlp.headers=api-key=a=b", collector.url(""))).start();
    three_calls(&mut process);
    let records = process.finish().success().records();

    let folder = Folder::new();
    let files = bodies.try_iter().enumerate().map(|(index, body)| folder.write(&index.to_string(), body));
    let decoded = Java::new("otlp.Decode").on(Jdk(17)).args(files).run().stdout;
    let resources: Vec<Value> = decoded
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap()["resourceMetrics"][0].take())
        .collect();
    let metrics = |name: &'static str| {
        resources
            .iter()
            .flat_map(|resource| items(&resource["scopeMetrics"][0]["metrics"]))
            .filter(move |m| m["name"] == name)
    };
    let points =
        |name, kind| metrics(name).flat_map(|metric| items(&metric[kind]["dataPoints"])).collect::<Vec<_>>();

    let (resource, memory) = (attributes(&resources[0]["resource"]), records.all("CpuAndMemory"));
    assert_eq!([&resource["service.name"], &resource["team"]], ["blue", "pay day"]);
    assert_eq!(resource["service.instance.id"], memory[0]["processUuid"]);

    let heap = points("sandweft.heap.used", "gauge");
    assert_eq!(metrics("sandweft.heap.used").next().unwrap()["unit"], "By");
    assert_eq!(heap[0]["timeUnixNano"], format!("{}000000", memory[0]["epochMillis"]));
    assert!(
        heap.iter()
            .map(|point| &point["asDouble"])
            .eq(memory.iter().map(|record| &record["heapMemoryTotalUsed"]))
    );

    let (sum, calls) =
        (&metrics("sandweft.method.calls").next().unwrap()["sum"], points("sandweft.method.calls", "sum"));
    assert!(
        sum["isMonotonic"] == true && sum["aggregationTemporality"] == "AGGREGATION_TEMPORALITY_CUMULATIVE"
    );
    assert_eq!(
        calls.iter().map(|point| &point["asDouble"]).collect::<Vec<_>>(),
        [&json!(1.0), &json!(2.0), &json!(3.0)]
    );
    assert!(
        calls[0]["startTimeUnixNano"].is_string()
            && calls[0]["startTimeUnixNano"] == calls[2]["startTimeUnixNano"]
    );
    assert_eq!(attributes(calls[0]), json!({"class_name": "app.Serve", "method_name": "handle"}));
    assert_eq!(attributes(points("sandweft.method.arguments", "sum")[1])["value"], AWKWARD);
}
