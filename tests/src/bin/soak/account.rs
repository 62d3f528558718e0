//! Follows every call into a record, and every record to its reporters' ends.

use std::collections::{BTreeMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex, MutexGuard};

use sandweft_tests::{Output, Value};

use crate::config::Config;
use crate::load::Requests;
use crate::run::Findings;

/// The types that a run must yield on any JDK.
const TYPES: &str = "ProcessInfo CpuAndMemory ThreadInfo IO MethodDuration MethodArgument Stacktrace CpuSample \
    LockSample GcPause ProbeHotSpot ProbeEvent ControlObject ProbeTelemetry AgentStatus";

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics under it")
}

/// A digest of each record that came to one place.
#[derive(Clone, Default)]
pub struct Arrivals(Arc<Mutex<Vec<u64>>>);

impl Arrivals {
    pub fn note(&self, record: &[u8]) {
        let mut hasher = DefaultHasher::new();
        record.hash(&mut hasher);
        lock(&self.0).push(hasher.finish());
    }

    fn count(&self) -> u64 {
        lock(&self.0).len() as u64
    }

    fn distinct(&self) -> HashSet<u64> {
        lock(&self.0).iter().copied().collect()
    }
}

#[derive(Default)]
pub struct Account {
    /// What the reporter `copy` wrote.
    made: Arrivals,
    pub file: Arrivals,
    pub redis: Arrivals,
    pub influxdb: Arrivals,
    /// Records by type, and the counts in them by what they count.
    sums: Mutex<BTreeMap<String, u64>>,
    last_status: Mutex<Value>,
}

fn number(value: &Value) -> u64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number")) as u64
}

impl Account {
    fn sum(&self, what: &str) -> u64 {
        lock(&self.sums).get(what).copied().unwrap_or(0)
    }

    pub fn note_made(&self, kind: &str, line: &[u8]) {
        // A reporter gets it again whenever it is changed.
        if kind != "ProcessInfo" || self.sum(kind) == 0 {
            self.made.note(line);
        }
        self.add_up(kind, line);
    }

    /// Also for the tenant's records, which go to none of the other reporters.
    pub fn add_up(&self, kind: &str, line: &[u8]) {
        let add = |what: String, count| *lock(&self.sums).entry(what).or_default() += count;
        add(kind.into(), 1);
        if !matches!(kind, "MethodDuration" | "MethodArgument" | "ProbeHotSpot" | "AgentStatus") {
            return;
        }
        let record: Value = serde_json::from_slice(line).expect("a record is JSON");
        let text = |field: &str| record[field].as_str().unwrap_or_default();
        match kind {
            "AgentStatus" => {
                // A probe's totals start again when it is replaced, so this sum is only an upper bound.
                for health in record["probes"].as_array().into_iter().flatten() {
                    add(
                        format!("{} dropped", health["name"].as_str().unwrap_or_default()),
                        number(&health["dropped"]),
                    );
                }
                if record["final"] == true {
                    *lock(&self.last_status) = record;
                }
            }
            "ProbeHotSpot" => {
                let calls = number(&record["count"]) + record["incomplete"].as_u64().unwrap_or(0);
                add(format!("{} {}", text("probe"), text("payload")), calls);
            }
            _ => {
                let metric = if kind == "MethodArgument" { "arguments" } else { text("metricName") };
                let method = format!("{}.{}", text("className"), text("methodName"));
                add(format!("{method} {metric}"), number(&record["metricValue"]));
            }
        }
    }

    pub fn check(&self, requests: &Requests, output: &Output, findings: &mut Findings) {
        let missing: Vec<_> = TYPES.split(' ').filter(|kind| self.sum(kind) == 0).collect();
        let made = self.made.count();
        findings
            .check(missing.is_empty(), format_args!("{made} records were made; types missing: {missing:?}"));
        let status = lock(&self.last_status).clone();
        if status.is_null() {
            return findings.check(false, "there is no final AgentStatus");
        }
        self.check_calls(requests, output, &status, findings);
        self.check_reporters(output, &status, findings);
    }

    fn check_calls(&self, requests: &Requests, output: &Output, status: &Value, findings: &mut Findings) {
        let result = |name| output.result(name) as u64;
        let priced = requests.quotes - requests.sold_out + result("errands");
        let (calls, arguments) = (number(&status["droppedCalls"]), number(&status["droppedArguments"]));
        let dropped_by = |probe| self.sum(&format!("{probe} dropped"));
        for (what, happened, dropped) in [
            ("shop.Soak.quote duration.count", requests.quotes, calls),
            ("shop.Soak.quote duration.errors", requests.sold_out, calls),
            ("shop.Churn.errand duration.count", result("errands"), calls),
            ("shop.Churn.tiny duration.count", result("hot_calls"), calls),
            ("shop.Tariff.surcharge duration.count", priced, calls),
            ("shop.Tariff.surcharge arguments", priced, arguments),
            ("http-server GET /orders/{id}", requests.orders, dropped_by("http-server")),
            ("jdbc DELETE FROM orders", result("rounds"), dropped_by("jdbc")),
            ("ledger secret-transfer", result("rounds"), dropped_by("ledger")),
        ] {
            let counted = self.sum(what);
            findings.check(
                (counted..=counted + dropped).contains(&happened),
                format_args!("{what}: {counted} of {happened}, with at most {dropped} dropped"),
            );
        }
    }

    fn check_reporters(&self, output: &Output, status: &Value, findings: &mut Findings) {
        let (made, originals) = (self.made.count(), self.made.distinct());
        // Equal records look like one that was sent twice.
        let twins = made - originals.len() as u64;
        for name in ["copy"].into_iter().chain(Config::REPORTERS) {
            let mut plugins = status["plugins"].as_array().expect("a list").iter();
            let health = plugins.find(|health| health["name"] == name).expect("the reporter's health");
            let (lost, of) = admitted_loss(output, name).unwrap_or((0, made));
            let delivered = of - lost;
            let is_as_admitted = match name {
                "copy" => lost == 0,
                "file" => {
                    // In a short run, its queue may outlast the full volume.
                    let met_full_volume =
                        lost > 0 || health["lastError"].to_string().contains("No space left");
                    met_full_volume
                        && self.file.count() == delivered
                        && self.file.distinct().is_subset(&originals)
                }
                "redis" => {
                    let stored = self.redis.distinct();
                    (delivered - twins..=delivered).contains(&(stored.len() as u64))
                        && stored.is_subset(&originals)
                }
                "influxdb" => self.influxdb.distinct().len() as u64 == delivered,
                // These sum records up, so only their own account can be checked.
                _ => true,
            };
            let is_well = health["restarts"] == 0 && health["state"] != "disabled";
            let repeats = if name == "graphite" { self.sum("ProcessInfo") - 1 } else { 0 };
            let holds = (made..=made + repeats).contains(&of) && is_as_admitted && is_well && delivered > 0;
            let detail = if holds { String::new() } else { format!("; {health}; {}", self.arrived(name)) };
            findings
                .check(holds, format_args!("{name}: {delivered} records delivered, {lost} dropped{detail}"));
        }
    }

    fn arrived(&self, name: &str) -> String {
        let arrivals = match name {
            "file" => &self.file,
            "redis" => &self.redis,
            "influxdb" => &self.influxdb,
            _ => &self.made,
        };
        format!("{} arrived, {} of them distinct", arrivals.count(), arrivals.distinct().len())
    }
}

/// The two numbers of `reporter NAME lost 12 records of 340: ...`.
fn admitted_loss(output: &Output, name: &str) -> Option<(u64, u64)> {
    let (_, rest) = output.stderr.rsplit_once(&format!("reporter {name} lost "))?;
    let (lost, of) = rest.split_once(':')?.0.split_once(" records of ")?;
    lost.parse().ok().zip(of.parse().ok())
}
