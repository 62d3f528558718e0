//! Sends each batch of samples to Pyroscope's `/ingest`, as a profile in the format of pprof.

use std::collections::BTreeMap;

use pprof::{Kind, Profile};
use sandweft_sdk::http::{Client, encode};
use sandweft_sdk::net::Address;
use sandweft_sdk::{Batch, Reporter, Result};
use serde::Deserialize;

#[derive(Deserialize)]
struct Options {
    #[serde(rename = "pyroscope.url")]
    url: Address,
    #[serde(rename = "pyroscope.serviceName")]
    service_name: Option<String>,
    #[serde(rename = "pyroscope.user")]
    user: Option<String>,
    #[serde(rename = "pyroscope.password", default)]
    password: String,
    #[serde(rename = "pyroscope.tenant")]
    tenant: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Sample {
    stacktrace: Vec<String>,
    class_name: Option<String>,
    #[serde(default)]
    thread_state: String,
    count: u64,
    weight: u64,
}

/// What all records of a batch share.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Origin {
    start_epoch: u64,
    end_epoch: u64,
    host: Option<String>,
    /// `PID@HOST`
    name: Option<String>,
    tag: Option<String>,
    app_id: Option<String>,
    cluster: Option<String>,
    role: Option<String>,
    executor_id: Option<String>,
    #[serde(default)]
    labels: BTreeMap<String, String>,
}

struct Pyroscope {
    client: Client,
    service_name: Option<String>,
    /// The kind and time of the last profile that was accepted.
    last: Option<(Kind, u64)>,
}

sandweft_sdk::reporter!(Pyroscope, include_str!("../manifest.json"));

impl Reporter for Pyroscope {
    type Options = Options;

    fn open(Options { mut url, service_name, user, password, tenant }: Options) -> Result<Self> {
        url.scheme.get_or_insert_with(|| "http".to_owned());
        url.port.get_or_insert(4040);
        url.path = url.path.trim_end_matches('/').trim_end_matches("/ingest").to_owned();
        let mut client = Client::new(&url)?;
        if let Some(user) = user {
            client = client.with_basic_auth(&user, &password)?;
        }
        if let Some(tenant) = tenant {
            client = client.with_header("X-Scope-OrgID", &tenant)?;
        }
        Ok(Self { client, service_name, last: None })
    }

    fn report(&mut self, batch: &Batch) -> Result<()> {
        let (Some(kind), Some(origin)) =
            (Kind::of_record_type(batch.record_type()), batch.records::<Origin>().next())
        else {
            return Ok(());
        };
        let (origin, mut profile) = (origin?, Profile::new(kind));
        for sample in batch.records::<Sample>() {
            let Sample { stacktrace, class_name, thread_state, count, weight } = sample?;
            // Each value of a label is a series of its own in Pyroscope, so thread names stay out.
            let frames = class_name.iter().chain(&stacktrace).map(String::as_str);
            profile.add(frames, &[("thread_state", &thread_state)], count, weight);
        }
        // An interval can take several batches, and profiles of one series and time would count as copies.
        let start = match self.last {
            Some((last_kind, last))
                if last_kind == kind && (origin.start_epoch..origin.end_epoch).contains(&last) =>
            {
                last + 1
            }
            _ => origin.start_epoch,
        };
        profile.cover(start, origin.end_epoch);
        let (name, from, until) =
            (self.series(&origin), origin.start_epoch / 1000, origin.end_epoch.div_ceil(1000));
        let path =
            format!("/ingest?name={}&from={from}&until={until}&format=pprof&spyName=sandweft", encode(&name));
        self.client.post(&path, "application/octet-stream", &profile.encode())?.success()?;
        self.last = Some((kind, start));
        Ok(())
    }
}

impl Pyroscope {
    /// `service{label=value,...}`. The syntax has no escapes, so what it cannot hold becomes `_`.
    fn series(&self, origin: &Origin) -> String {
        let word = |text: &str, also: &str| {
            text.replace(|c: char| !c.is_ascii_alphanumeric() && !also.contains(c), "_")
        };
        let service = [&self.service_name, &origin.tag, &origin.app_id].into_iter().flatten().next();
        let own = [
            ("host", &origin.host),
            ("process", &origin.name),
            ("app_id", &origin.app_id),
            ("cluster", &origin.cluster),
            ("role", &origin.role),
            ("executor_id", &origin.executor_id),
        ];
        let own = own.into_iter().filter_map(|(key, value)| Some((key, value.as_ref()?)));
        let labels = own.chain(origin.labels.iter().map(|(key, value)| (key.as_str(), value)));
        // The server refuses a profile with a name that starts with a digit, and keeps `__` for itself.
        let name = |key: &str| match word(key, "") {
            name if name.starts_with(|c: char| c.is_ascii_digit()) || name.starts_with("__") => {
                format!("label_{name}")
            }
            name => name,
        };
        let labels: BTreeMap<_, _> =
            labels.map(|(key, value)| (name(key), value.replace([',', '{', '}'], "_"))).collect();
        let labels: Vec<_> = labels.iter().map(|(key, value)| format!("{key}={value}")).collect();
        format!("{}{{{}}}", word(service.map_or("java", String::as_str), "-./"), labels.join(","))
    }
}

#[cfg(test)]
mod tests {
    use sandweft_sdk::testing::{self, HttpServer};

    use super::*;

    #[test]
    fn names_stay_text_and_a_retry_repeats_its_profile() {
        let server = HttpServer::start(&[503, 200, 200]);
        let url = server.url() + "/base/ingest";
        let options = [
            ("pyroscope.url", url.as_str()),
            ("pyroscope.tenant", "t1"),
            ("pyroscope.user", "me"),
            ("pyroscope.password", "pw"),
        ];
        let mut pyroscope: Pyroscope = testing::open(&options).unwrap();
        let batch = Batch::new(
            "CpuSample",
            r#"{"startEpoch":1500,"endEpoch":2500,"stacktrace":["a.B.c"],"count":1,"weight":10,"tag":"my {shop}","labels":{"a-b":"1,x=2}","1st":"y"}}"#,
        );
        let outcomes = [(); 3].map(|()| pyroscope.report(&batch).map_err(|failure| failure.retry));
        assert_eq!(outcomes, [Err(true), Ok(()), Ok(())]);

        let [refused, first, second] = [(); 3].map(|()| server.next_request());
        let target = format!(
            "/base/ingest?name={}&from=1&until=3&format=pprof&",
            encode("my__shop_{a_b=1_x=2_,label_1st=y}")
        );
        assert!(first.head.starts_with(&format!("POST {target}")), "{}", first.head);
        assert!(first.head.contains("X-Scope-OrgID: t1\r\n") && first.head.contains("Basic bWU6cHc=\r\n"));
        assert!(refused.body == first.body && first.body != second.body);
    }
}
