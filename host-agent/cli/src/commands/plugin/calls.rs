//! Gives a probe made-up calls, and prints the records that come of them.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use sandweft_model::Config;
use sandweft_model::expression::{Expression, Node};
use sandweft_model::interception::{Interception, MethodSpec};
use sandweft_model::probe::wire::{Captured, EventKind};
use sandweft_model::problem::quote;
use sandweft_model::record::RecordKind;
use sandweft_pipeline::encoder::Encoder;
use sandweft_pipeline::identity::Identity;
use sandweft_pipeline::probes::{Feed, Ledger, Log, Point, ProbeName, Values};
use sandweft_sandbox::{Handler, Probe, Sandbox};
use serde_json::Value;

use crate::terminal::{count_of, say};

/// What a project's calls are read from.
pub const FILE: &str = "calls.json";

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Call {
    /// The class and the name, as an interception has them.
    method: String,
    /// Its own time, beside that of its `calls`.
    #[serde(default)]
    millis: f64,
    #[serde(default)]
    threw: bool,
    /// By expression. For an `id(..)`, objects with the same name are the same.
    #[serde(default)]
    values: BTreeMap<String, Value>,
    #[serde(default)]
    calls: Vec<Call>,
}

/// Without a file, each interception is called once, with null for every value.
pub fn run(sandbox: &Sandbox, config: &Config, file: Option<&Path>) -> anyhow::Result<()> {
    let (mut probes, problems) = sandbox.probes(config);
    problems.iter().for_each(say);
    let probe = probes.pop().context("the probe cannot run")?;
    let interceptions = &probe.declaration.interceptions;
    let mut player = Player {
        interceptions,
        log: Log::default(),
        groups: Vec::new(),
        nanos: 1,
        objects: Vec::new(),
        calls: 0,
    };
    match file {
        Some(file) => {
            let mut play = || {
                let text = std::fs::read_to_string(file)?;
                let calls: Vec<Call> = serde_json::from_str(text.trim_start_matches('\u{feff}'))?;
                calls.iter().try_for_each(|call| player.call(call))
            };
            play().with_context(|| file.display().to_string())?;
        }
        None => (0..interceptions.len()).try_for_each(|index| player.intercept(&[index], &Call::plain()))?,
    }
    let (Player { mut log, nanos, calls, .. }, mut feed) = (player, Feed::default());
    feed.take(&mut log, |nanos| nanos);
    let on_thread = probe.clone();
    let thread = sandbox.spawn_probe(&probe, move |handler| answer(&on_thread, handler, feed, nanos))?;
    let ledger = thread.join().map_err(|_| anyhow!("an internal fault stopped the probe"))?;
    let mut ledger = ledger.with_context(|| format!("{} failed", probe.name()))?;

    let mut batches = Vec::new();
    let (identity, now) = (Identity::default(), sandweft_pipeline::epoch_millis());
    ledger.report(&mut Encoder::new(&identity, config, now, &mut |batch| batches.push(batch)), nanos, true);
    for batch in &batches {
        batch.lines.lines().try_for_each(|line| writeln!(io::stdout(), "{}: {line}", batch.kind.name()))?;
    }
    let hot_spots = batches
        .iter()
        .filter(|batch| batch.kind == RecordKind::ProbeHotSpot)
        .map(|batch| u64::from(batch.count));
    say(format_args!(
        "{} passed: {} gave {}",
        probe.name(),
        count_of(calls, "call"),
        count_of(hot_spots.sum(), "hot spot")
    ));
    Ok(())
}

/// None if the probe did not open, or trapped, which has then been logged.
fn answer(probe: &Probe, handler: &mut Handler, mut feed: Feed, end: u64) -> Option<Ledger> {
    let name = ProbeName { probe: probe.name().into(), tenant: None };
    let events = probe.declaration.events.then_some(Duration::ZERO);
    let mut ledger = Ledger::new(name, &probe.declaration, events, Arc::default(), 0);
    handler.ensure_open().then_some(())?;
    for mut batch in feed.finish(end) {
        let answers = handler.handle(std::mem::take(&mut batch.events), batch.event_count())?;
        ledger.take(batch, answers);
    }
    ledger.take_poll(&handler.poll()?);
    Some(ledger)
}

impl Call {
    fn plain() -> Self {
        Self { method: String::new(), millis: 1.0, threw: false, values: BTreeMap::new(), calls: Vec::new() }
    }
}

struct Player<'a> {
    interceptions: &'a [Interception],
    log: Log,
    /// Those of the open calls.
    groups: Vec<Option<u8>>,
    nanos: u64,
    objects: Vec<String>,
    calls: u64,
}

impl Player<'_> {
    fn call(&mut self, call: &Call) -> anyhow::Result<()> {
        let (class, name) = call.method.rsplit_once('.').unwrap_or(("", &call.method));
        let is_named = |spec: &MethodSpec| {
            spec.names_class(class)
                && MethodSpec { name: spec.name.clone(), ..MethodSpec::default() }.matches_method(name, "()V")
        };
        let matching: Vec<_> = (0..self.interceptions.len())
            .filter(|index| self.interceptions[*index].methods.iter().any(is_named))
            .collect();
        ensure!(
            !matching.is_empty(),
            "no interception names {}; `sandweft plugin inspect` lists them",
            quote(&call.method)
        );
        let captured: Vec<_> = matching
            .iter()
            .flat_map(|index| self.interceptions[*index].expressions())
            .map(Expression::to_string)
            .collect();
        if let Some(key) = call.values.keys().find(|key| !captured.contains(key)) {
            return Err(anyhow!("{} does not capture {}; it captures {captured:?}", call.method, quote(key)));
        }
        self.intercept(&matching, call)
    }

    /// Nests the interceptions of one call, and its own calls inside them.
    fn intercept(&mut self, matching: &[usize], call: &Call) -> anyhow::Result<()> {
        let Some((&index, inner)) = matching.split_first() else {
            self.nanos += (call.millis.clamp(0.0, 1e9) * 1e6) as u64;
            self.calls += 1;
            return call.calls.iter().try_for_each(|call| self.call(call));
        };
        let Interception { enter, exit, nested, group, .. } = &self.interceptions[index];
        if group.is_some() && self.groups.contains(group) {
            nested.iter().for_each(|nested| self.write(EventKind::Nested, index, nested, call));
            return self.intercept(inner, call);
        }
        self.write(EventKind::Entered, index, enter, call);
        self.groups.push(*group);
        self.intercept(inner, call)?;
        self.groups.pop();
        self.write(if call.threw { EventKind::Threw } else { EventKind::Returned }, index, exit, call);
        Ok(())
    }

    fn write(&mut self, kind: EventKind, interception: usize, expressions: &[Expression], call: &Call) {
        let mut values = Values::default();
        values.name_thread("main");
        self.values(expressions, call).into_iter().for_each(|value| values.push(value));
        self.nanos += 1;
        let depth = self.groups.len() as u16;
        self.log.push(
            kind,
            Point { interception: interception as u8, thread: 1, depth, ticks: self.nanos },
            &values,
        );
    }

    fn values<'a>(&mut self, expressions: &[Expression], call: &'a Call) -> Vec<Captured<'a>> {
        let value =
            |expression: &Expression| match (call.values.get(&expression.to_string()), expression.root()) {
                (Some(Value::String(name)), Node::Identity(..) | Node::LastIdentity(_)) => {
                    let known = self.objects.iter().position(|known| known == name);
                    self.objects.extend(known.is_none().then(|| name.clone()));
                    let id = known.map_or(self.objects.len(), |index| index + 1) as u64;
                    Captured::Object { id, name: known.is_none().then_some(name) }
                }
                (Some(Value::String(text)), _) => Captured::Text(text),
                (Some(Value::Bool(flag)), _) => Captured::Bool(*flag),
                (Some(Value::Number(number)), _) => number
                    .as_i64()
                    .map_or(Captured::Float(number.as_f64().unwrap_or_default()), Captured::Int),
                _ => Captured::Null,
            };
        expressions.iter().map(value).collect()
    }
}
