//! One record of any type, and its leaves.

use sandweft_sdk::json::{self, Map, Value};
use sandweft_sdk::{Result, clock};

pub struct Record(pub(crate) Map<String, Value>);

/// One step from a record towards a leaf.
pub(crate) enum Step<'a> {
    Field(&'a str),
    /// An object in an array, and its position from 0.
    Element(&'a Value, usize),
}

impl Record {
    pub fn parse(line: &str) -> Result<Self> {
        Ok(Self(json::from_str(line)?))
    }

    pub fn text(&self, field: &str) -> Option<&str> {
        self.0.get(field)?.as_str()
    }

    /// When it was made, in milliseconds since 1970.
    pub fn time(&self) -> u64 {
        let field = |name| self.0.get(name).and_then(Value::as_u64);
        field("epochMillis").or_else(|| field("endEpoch")).unwrap_or_else(|| clock::wall().as_millis() as u64)
    }

    /// The operator's own labels.
    pub fn labels(&self) -> impl Iterator<Item = (&str, &str)> {
        let labels = self.0.get("labels").and_then(Value::as_object).into_iter().flatten();
        labels.filter_map(|(name, value)| Some((name.as_str(), value.as_str()?)))
    }

    /// The record as scalars, under jvm-profiler's keys with hyphens: `gc-PSScavenge-collectionCount`,
    /// `stat-idle-2`, `self-io-rchar-1`.
    pub fn flattened(&self) -> Map<String, Value> {
        let mut flat = Map::new();
        self.for_each_leaf(&mut |path, leaf| {
            let (mut parts, mut positions) = (Vec::new(), Vec::new());
            for step in path {
                match step {
                    Step::Field(field) => parts.push((*field).to_owned()),
                    Step::Element(element, position) => match compact_name(element) {
                        Some(name) => parts.push(name),
                        None => positions.push((position + 1).to_string()),
                    },
                }
            }
            if matches!(path, [Step::Field(_), Step::Field(_), Step::Field(_)]) {
                positions.push("1".to_owned());
            }
            parts.append(&mut positions);
            let value = match leaf {
                Value::Array(items) => {
                    let texts = items
                        .iter()
                        .map(|item| item.as_str().map_or_else(|| item.to_string(), str::to_owned));
                    texts.collect::<Vec<_>>().join(",").into()
                }
                scalar => scalar.clone(),
            };
            flat.insert(parts.join("-"), value);
        });
        flat
    }

    /// Visits every scalar, and every array that holds something other than objects.
    pub(crate) fn for_each_leaf<'a>(&'a self, visit: &mut dyn FnMut(&[Step<'a>], &'a Value)) {
        let mut path = Vec::new();
        for (name, value) in &self.0 {
            walk(&mut path, Step::Field(name), value, visit);
        }
    }
}

/// An array element's `name`, without whitespace.
pub(crate) fn compact_name(element: &Value) -> Option<String> {
    Some(element.get("name")?.as_str()?.split_whitespace().collect())
}

fn walk<'a>(
    path: &mut Vec<Step<'a>>,
    step: Step<'a>,
    value: &'a Value,
    visit: &mut dyn FnMut(&[Step<'a>], &'a Value),
) {
    path.push(step);
    match value {
        Value::Object(fields) => {
            fields.iter().for_each(|(name, value)| walk(path, Step::Field(name), value, visit))
        }
        Value::Array(items) if items.iter().all(Value::is_object) => {
            for (position, item) in items.iter().enumerate() {
                walk(path, Step::Element(item, position), item, visit);
            }
        }
        leaf => visit(path, leaf),
    }
    path.pop();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flattens_as_jvm_profiler_does() {
        let record = json::json!({
            "heap": 3.0, "appId": null, "stacktrace": ["a.B.c", "d.E.f"], "none": [],
            "gc": [{"name": "PS Scavenge", "collectionCount": 2}],
            "stat": [{"cpu": "cpu", "idle": 7}, {"cpu": "cpu0", "idle": 8}],
            "self": {"io": {"rchar": 9}}, "labels": {"team": "pay"},
        });
        let expected = json::json!({
            "heap": 3.0, "appId": null, "stacktrace": "a.B.c,d.E.f",
            "gc-PSScavenge-name": "PS Scavenge", "gc-PSScavenge-collectionCount": 2,
            "stat-cpu-1": "cpu", "stat-idle-1": 7, "stat-cpu-2": "cpu0", "stat-idle-2": 8,
            "self-io-rchar-1": 9, "labels-team": "pay",
        });
        assert_eq!(Value::from(Record::parse(&record.to_string()).unwrap().flattened()), expected);
    }
}
