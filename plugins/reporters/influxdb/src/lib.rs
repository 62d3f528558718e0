//! Writes each record to InfluxDB as one point, through its 1.x or 2.x API.

mod line;

use std::collections::BTreeMap;

use records::Record;
use sandweft_sdk::http::{Client, encode};
use sandweft_sdk::net::Address;
use sandweft_sdk::{Batch, Failure, Reporter, Result};

#[derive(serde::Deserialize)]
struct Options {
    #[serde(rename = "influxdb.host")]
    host: Address,
    #[serde(rename = "influxdb.port")]
    port: u16,
    #[serde(rename = "influxdb.database")]
    database: String,
    #[serde(rename = "influxdb.retentionPolicy")]
    retention_policy: String,
    #[serde(rename = "influxdb.username")]
    username: String,
    #[serde(rename = "influxdb.password")]
    password: String,
    #[serde(rename = "influxdb.bucket")]
    bucket: Option<String>,
    #[serde(rename = "influxdb.org")]
    org: Option<String>,
    #[serde(rename = "influxdb.token")]
    token: Option<String>,
}

struct InfluxDb {
    client: Client,
    write_path: String,
    is_second_api: bool,
    /// How many points of each type were delivered. A point with the time of another would replace it,
    /// so this count fills the digits below the millisecond; a batch sent again gets the same times.
    delivered: BTreeMap<String, u64>,
}

sandweft_sdk::reporter!(InfluxDb, include_str!("../manifest.json"));

impl Reporter for InfluxDb {
    type Options = Options;

    fn open(options: Options) -> Result<Self> {
        let mut url = options.host;
        url.scheme.get_or_insert_with(|| "http".to_owned());
        url.port.get_or_insert(options.port);
        let (username, password) = url.credentials.take().unwrap_or((options.username, options.password));
        let client = Client::new(&url)?;
        let client = match &options.token {
            Some(token) => client.with_header("Authorization", &format!("Token {}", token.trim()))?,
            None => client.with_basic_auth(&username, &password)?,
        };
        let write_path = match (&options.bucket, &options.org) {
            (Some(bucket), org) => {
                let org = org.as_ref().map(|org| format!("&org={}", encode(org))).unwrap_or_default();
                format!("/api/v2/write?bucket={}{org}&precision=ns", encode(bucket))
            }
            (None, Some(_)) => {
                return Err(Failure::permanent("influxdb.org is for InfluxDB 2: set influxdb.bucket too"));
            }
            (None, None) => {
                let (database, policy) = (encode(&options.database), encode(&options.retention_policy));
                format!("/write?db={database}&rp={policy}&precision=n&consistency=all")
            }
        };
        Ok(Self { client, write_path, is_second_api: options.bucket.is_some(), delivered: BTreeMap::new() })
    }

    fn report(&mut self, batch: &Batch) -> Result<()> {
        let delivered = self.delivered.entry(batch.record_type().to_owned()).or_default();
        let mut body = String::new();
        for (json, sequence) in batch.lines().zip(*delivered..) {
            let record = Record::parse(json)?;
            let nanos = record.time() * 1_000_000 + sequence % 1_000_000;
            line::write(&mut body, batch.record_type(), &record, nanos, self.is_second_api);
        }
        let result =
            self.client.post(&self.write_path, "text/plain; charset=utf-8", body.as_bytes())?.success();
        // A refusal may be a partial write, whose points must not be replaced either.
        if !result.as_ref().is_err_and(|failure| failure.retry) {
            *delivered += u64::from(batch.count());
        }
        result.map(drop)
    }
}

#[cfg(test)]
mod tests {
    use sandweft_sdk::testing::{self, HttpServer};

    use super::*;

    #[test]
    fn points_get_distinct_times_that_a_retry_repeats() {
        let server = HttpServer::start(&[503, 204, 204]);
        let mut influx: InfluxDb = testing::open(&[("influxdb.host", &server.url())]).unwrap();
        let batch = Batch::new("T", "{\"epochMillis\":7}\n{\"epochMillis\":7}");
        assert!(influx.report(&batch).unwrap_err().retry);
        influx.report(&batch).unwrap();
        influx.report(&batch).unwrap();
        for first in [7_000_000, 7_000_000, 7_000_002] {
            let request = server.next_request();
            assert!(
                request.head.starts_with("POST /write?db=metrics&rp=autogen&precision=n&consistency=all ")
            );
            assert!(request.head.contains("Authorization: Basic YWRtaW46YWRtaW4=\r\n"));
            assert_eq!(
                request.body,
                format!("T epochMillis=7i {first}\nT epochMillis=7i {}\n", first + 1).as_bytes()
            );
        }
    }

    #[test]
    fn a_bucket_selects_the_second_api() {
        let server = HttpServer::start(&[204]);
        let url = server.url();
        let options = [
            ("influxdb.host", &*url),
            ("influxdb.bucket", "a&b"),
            ("influxdb.org", "my org"),
            ("influxdb.token", "t=="),
        ];
        testing::open::<InfluxDb>(&options).unwrap().report(&Batch::new("T", "{\"n\":1}")).unwrap();
        let head = server.next_request().head;
        assert!(head.starts_with("POST /api/v2/write?bucket=a%26b&org=my%20org&precision=ns "), "{head}");
        assert!(head.contains("Authorization: Token t==\r\n") && !head.contains("Basic"));
    }
}
