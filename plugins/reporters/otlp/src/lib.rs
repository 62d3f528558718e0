//! Sends metrics to an OpenTelemetry collector, as protobuf over HTTP. Sums are cumulative.

mod messages;

use percent_encoding::percent_decode_str;
use prost::Message;
use records::{Reading, Store};
use sandweft_sdk::http::Client;
use sandweft_sdk::net::Address;
use sandweft_sdk::options::CommaList;
use sandweft_sdk::{Batch, Failure, Reporter, Result, log};

const METRICS_PATH: &str = "/v1/metrics";

#[derive(serde::Deserialize)]
struct Options {
    #[serde(rename = "otlp.endpoint")]
    endpoint: Address,
    #[serde(rename = "otlp.headers", default)]
    headers: CommaList<String>,
    #[serde(rename = "otlp.serviceName")]
    service_name: Option<String>,
}

struct Otlp {
    client: Client,
    service_name: Option<String>,
    store: Store,
}

sandweft_sdk::reporter!(Otlp, include_str!("../manifest.json"));

impl Reporter for Otlp {
    type Options = Options;

    fn open(Options { mut endpoint, headers, service_name }: Options) -> Result<Self> {
        endpoint.scheme.get_or_insert_with(|| "http".to_owned());
        endpoint.port.get_or_insert(4318);
        let (path, query) = endpoint.path.split_at(endpoint.path.find('?').unwrap_or(endpoint.path.len()));
        endpoint.path =
            [path.trim_end_matches('/').trim_end_matches(METRICS_PATH), METRICS_PATH, query].concat();

        let mut client = Client::new(&endpoint)?;
        for header in headers.0 {
            let (name, value) = header
                .split_once('=')
                .ok_or_else(|| Failure::permanent("otlp.headers: write each as NAME=VALUE"))?;
            client = client.with_header(name.trim(), &percent_decode_str(value).decode_utf8_lossy())?;
        }
        Ok(Self { client, service_name, store: Store::default() })
    }

    fn report(&mut self, batch: &Batch) -> Result<()> {
        let readings = Reading::all(batch)?;
        let changes = self.store.changes(batch.record_type(), &readings);
        let Some(latest) = readings.last().filter(|_| !changes.is_empty()) else { return Ok(()) };
        let result = self.send(&messages::request(self.service_name.as_deref(), latest, &changes));
        // Counts that were refused for good still belong in the totals that follow.
        if !result.as_ref().is_err_and(|failure| failure.retry) {
            self.store.commit(batch.record_type(), changes);
        }
        result
    }
}

impl Otlp {
    fn send(&mut self, request: &messages::Request) -> Result<()> {
        let mut response = self.client.post("", "application/x-protobuf", &request.encode_to_vec())?;
        if response.status >= 400
            && let Ok(status) = messages::Status::decode(&response.body[..])
        {
            response.body = status.message.into();
        }
        // The protocol allows a retry after these only.
        let retry = matches!(response.status, 429 | 502 | 503 | 504);
        let response = response.success().map_err(|failure| Failure { retry, ..failure })?;
        let partial =
            messages::Response::decode(&response.body[..]).ok().and_then(|response| response.partial_success);
        match partial.map(|partial| (partial.rejected_data_points, partial.error_message)) {
            Some((points @ 1.., reason)) => log::warn!("the collector rejected {points} points: {reason}"),
            Some((_, warning)) if !warning.is_empty() => log::warn!("the collector warns: {warning}"),
            _ => {}
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use sandweft_sdk::testing::{self, HttpServer};

    use super::*;

    #[test]
    fn a_batch_counts_once_however_its_request_ends() {
        let server = HttpServer::start(&[503, 401, 200]);
        let url = server.url() + "/base/v1/metrics/";
        let mut otlp: Otlp =
            testing::open(&[("otlp.endpoint", &url), ("otlp.headers", "a=b%20c==, d=e")]).unwrap();
        let batch = Batch::new(
            "MethodDuration",
            r#"{"className":"A","metricName":"duration.count","metricValue":3.0}"#,
        );
        let outcomes = [(); 3].map(|()| otlp.report(&batch).map_err(|failure| failure.retry));
        assert_eq!(outcomes, [Err(true), Err(false), Ok(())]);

        for expected in [3.0, 3.0, 6.0] {
            let request = server.next_request();
            assert!(
                request.head.starts_with("POST /base/v1/metrics ")
                    && request.head.contains("a: b c==\r\nd: e\r\n")
            );
            let request = messages::Request::decode(&request.body[..]).unwrap();
            let sum = request.resource_metrics[0].scope_metrics[0].metrics[0].sum.as_ref().unwrap();
            assert_eq!(sum.data_points[0].as_double, Some(expected));
        }
    }
}
