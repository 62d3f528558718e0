//! The part of OTLP's metrics schema that is used here, and a request in it.

use std::collections::BTreeMap;

use prost::Message;
use records::{Point, Reading, Series, Unit, snake_case};

const CUMULATIVE: i32 = 2;

/// The points as one request, with the process that `reading` came from as their resource.
pub fn request(service_name: Option<&str>, reading: &Reading, points: &BTreeMap<Series, Point>) -> Request {
    let mut metrics = Vec::<Metric>::new();
    for (series, point) in points {
        let point = NumberDataPoint {
            start_time_unix_nano: if series.is_counter { point.start * 1_000_000 } else { 0 },
            time_unix_nano: point.time * 1_000_000,
            as_double: Some(point.value),
            attributes: series.labels.iter().map(|(name, value)| attribute(name, value)).collect(),
        };
        let mut metric =
            metrics.pop_if(|last| last.name == series.name).unwrap_or_else(|| empty_metric(series));
        metric
            .sum
            .as_mut()
            .or(metric.gauge.as_mut())
            .expect("it is one or the other")
            .data_points
            .push(point);
        metrics.push(metric);
    }
    let scope = Some(Scope { name: "sandweft".to_owned(), version: env!("CARGO_PKG_VERSION").to_owned() });
    let resource = Some(resource(service_name, reading));
    Request {
        resource_metrics: vec![ResourceMetrics {
            resource,
            scope_metrics: vec![ScopeMetrics { scope, metrics }],
        }],
    }
}

fn empty_metric(series: &Series) -> Metric {
    let unit = match series.unit {
        Unit::None => "",
        Unit::Ratio => "1",
        Unit::Bytes => "By",
        Unit::Seconds => "s",
    };
    let sum = || Points { aggregation_temporality: CUMULATIVE, is_monotonic: true, ..Points::default() };
    Metric {
        name: series.name.clone(),
        unit: unit.to_owned(),
        gauge: (!series.is_counter).then(Points::default),
        sum: series.is_counter.then(sum),
    }
}

fn resource(service_name: Option<&str>, reading: &Reading) -> Resource {
    let fallback =
        reading.process_field("tag").or(reading.process_field("appId")).unwrap_or("unknown_service:java");
    let mut attributes = BTreeMap::from([("service.name".to_owned(), fallback)]);
    for (field, value) in &reading.process {
        let name = match field.as_str() {
            "host" => "host.name".to_owned(),
            "processUuid" => "service.instance.id".to_owned(),
            other => format!("sandweft.{}", snake_case(other)),
        };
        attributes.insert(name, value);
    }
    attributes.extend(reading.labels.iter().map(|(name, value)| (name.clone(), value.as_str())));
    attributes.extend(service_name.map(|name| ("service.name".to_owned(), name)));
    Resource { attributes: attributes.iter().map(|(name, value)| attribute(name, value)).collect() }
}

fn attribute(name: &str, value: &str) -> KeyValue {
    KeyValue { key: name.to_owned(), value: Some(AnyValue { string_value: Some(value.to_owned()) }) }
}

#[derive(Message)]
pub struct Request {
    #[prost(message, repeated, tag = "1")]
    pub resource_metrics: Vec<ResourceMetrics>,
}

#[derive(Message)]
pub struct ResourceMetrics {
    #[prost(message, optional, tag = "1")]
    resource: Option<Resource>,
    #[prost(message, repeated, tag = "2")]
    pub scope_metrics: Vec<ScopeMetrics>,
}

#[derive(Message)]
struct Resource {
    #[prost(message, repeated, tag = "1")]
    attributes: Vec<KeyValue>,
}

#[derive(Message)]
pub struct ScopeMetrics {
    #[prost(message, optional, tag = "1")]
    scope: Option<Scope>,
    #[prost(message, repeated, tag = "2")]
    pub metrics: Vec<Metric>,
}

#[derive(Message)]
struct Scope {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(string, tag = "2")]
    version: String,
}

#[derive(Message)]
pub struct Metric {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(string, tag = "3")]
    unit: String,
    #[prost(message, optional, tag = "5")]
    gauge: Option<Points>,
    #[prost(message, optional, tag = "7")]
    pub sum: Option<Points>,
}

/// A `Sum`; with only its first field set, a `Gauge`.
#[derive(Message)]
pub struct Points {
    #[prost(message, repeated, tag = "1")]
    pub data_points: Vec<NumberDataPoint>,
    #[prost(int32, tag = "2")]
    aggregation_temporality: i32,
    #[prost(bool, tag = "3")]
    is_monotonic: bool,
}

#[derive(Message)]
pub struct NumberDataPoint {
    #[prost(fixed64, tag = "2")]
    start_time_unix_nano: u64,
    #[prost(fixed64, tag = "3")]
    time_unix_nano: u64,
    #[prost(double, optional, tag = "4")]
    pub as_double: Option<f64>,
    #[prost(message, repeated, tag = "7")]
    attributes: Vec<KeyValue>,
}

#[derive(Message)]
struct KeyValue {
    #[prost(string, tag = "1")]
    key: String,
    #[prost(message, optional, tag = "2")]
    value: Option<AnyValue>,
}

#[derive(Message)]
struct AnyValue {
    #[prost(string, optional, tag = "1")]
    string_value: Option<String>,
}

#[derive(Message)]
pub struct Response {
    #[prost(message, optional, tag = "1")]
    pub partial_success: Option<PartialSuccess>,
}

#[derive(Message)]
pub struct PartialSuccess {
    #[prost(int64, tag = "1")]
    pub rejected_data_points: i64,
    #[prost(string, tag = "2")]
    pub error_message: String,
}

/// The body of a refusal.
#[derive(Message)]
pub struct Status {
    #[prost(string, tag = "2")]
    pub message: String,
}
