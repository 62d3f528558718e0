use serde_json::{Value, json};

use super::*;
use crate::encoder::tests::encoded;

const MILLI: u64 = 1_000_000;

/// A probe whose answers the test writes.
struct Scripted {
    ledger: Ledger,
    feed: Feed,
}

impl Scripted {
    fn new(scope: &Arc<Scope>, splits: bool) -> Self {
        let name = ProbeName { probe: "test".into(), tenant: None };
        let declaration = Declaration { splits, ..Declaration::default() };
        Self {
            ledger: Ledger::new(name, &declaration, Some(Duration::ZERO), scope.clone(), 0),
            feed: Feed::default(),
        }
    }

    /// One call on thread 1. Each answer is a kind, flags, and 0 for the entry or 1 for the exit.
    fn call(&mut self, name: &str, object: u64, (start, end): (u64, u64), answers: &[(u64, u64, u64)]) {
        let mut log = Log::default();
        for (kind, ticks) in [(EventKind::Entered, start), (EventKind::Returned, end)] {
            log.push(kind, Point { interception: 0, thread: 1, depth: 0, ticks }, &Values::default());
        }
        self.feed.take(&mut log, |ticks| ticks);
        let words = answers.iter().flat_map(|(kind, flags, event)| {
            [kind | flags << 8 | event << 32, name.len() as u64, object, start, 0, 0, 0]
        });
        self.ledger
            .take(self.feed.cut(end + 1).remove(0), Flat { words: words.collect(), text: name.into() });
        self.ledger.advance(end + 1, 0);
    }

    fn collect(&mut self, object: u64, now: u64) {
        self.feed.collected(vec![object]);
        self.ledger.take(self.feed.finish(now).remove(0), Flat::default());
    }

    /// The records that have this field.
    fn report(&mut self, field: &str, now: u64) -> Vec<Value> {
        let records = encoded(|encoder| self.ledger.report(encoder, now, false));
        records.into_iter().filter(|record| record.get(field).is_some()).collect()
    }
}

const PAYLOAD: (u64, u64, u64) = (0, 0, 1);
const SPLIT: (u64, u64, u64) = (1, 0, 0);
const OPEN: (u64, u64, u64) = (3, 0, 0);
const LEASE: (u64, u64, u64) = (3, 2, 0);
const CLOSE: (u64, u64, u64) = (4, 0, 1);

#[test]
fn a_payload_waits_for_the_split_of_a_slower_probe() {
    let scope = Arc::default();
    let (mut sql, mut http) = (Scripted::new(&scope, false), Scripted::new(&scope, true));
    sql.call("SELECT", 0, (2 * MILLI, 5 * MILLI), &[PAYLOAD]);
    sql.call("SELECT", 0, (7 * MILLI, 8 * MILLI), &[PAYLOAD]);
    assert!(sql.report("bySplit", 9 * MILLI).is_empty());
    http.call("GET /", 0, (MILLI, 6 * MILLI), &[SPLIT]);
    http.ledger.advance(9 * MILLI, 0);
    let spot = &sql.report("bySplit", 10 * MILLI)[0];
    assert_eq!((&spot["count"], &spot["totalMillis"]), (&json!(2), &json!(4.0)));
    assert_eq!(spot["bySplit"], json!([{ "splits": ["GET /"], "count": 1, "totalMillis": 3.0 }]));
}

#[test]
fn a_probe_that_hangs_holds_others_up_for_a_bounded_time() {
    let scope = Arc::default();
    let (mut sql, _hung) = (Scripted::new(&scope, false), Scripted::new(&scope, true));
    sql.call("SELECT", 0, (1, 2), &[PAYLOAD]);
    assert_eq!(sql.report("bySplit", PATIENCE + 3).len(), 1);
}

#[test]
fn payloads_past_the_limit_pool_and_the_slowest_events_are_kept() {
    let mut probe = Scripted::new(&Arc::default(), false);
    for index in 0..12_000 {
        probe.call(&index.to_string(), 0, (index * MILLI, index * MILLI + index), &[PAYLOAD]);
    }
    let records = probe.report("payload", 13 * SECOND);
    let (spots, events): (Vec<_>, Vec<_>) = records.iter().partition(|record| record.get("count").is_some());
    assert_eq!((spots.len(), &spots[0]["payload"], &spots[0]["count"]), (5001, &json!(POOLED), &json!(7000)));
    assert_eq!((events.len(), &events[0]["payload"]), (10_000, &json!("2000")));
    assert_eq!(probe.ledger.dropped_records(), 2000);
}

#[test]
fn a_brief_lease_is_not_reported_and_a_leak_needs_every_call_seen() {
    let mut probe = Scripted::new(&Arc::default(), false);
    probe.call("returned", 1, (1, 2), &[LEASE, CLOSE]);
    probe.call("kept", 2, (3, 4), &[LEASE]);
    probe.call("lost", 3, (5, 6), &[LEASE]);
    probe.call("unsure", 4, (7, 8), &[OPEN]);
    probe.collect(3, 9);
    probe.ledger.advance(10, 1);
    probe.collect(4, 11);
    let mut states = |now| -> Vec<_> {
        probe
            .report("state", now)
            .iter()
            .map(|record| json!([record["objectName"], record["state"]]))
            .collect()
    };
    assert_eq!(states(12), [json!(["lost", "leaked"]), json!(["unsure", "collected"])]);
    assert_eq!(states(11 * SECOND), [json!(["kept", "open"])]);
}

#[test]
fn a_record_stays_within_its_limit_whatever_the_names() {
    let mut probe = Scripted::new(&Arc::default(), true);
    let splits = [SPLIT; 40].into_iter().chain([(0, 0, 0)]).collect::<Vec<_>>();
    probe.call(&"\u{1}".repeat(5000), 0, (1, 2), &splits);
    // `encoded` checks each line's length.
    assert_eq!(probe.report("payload", 3).len(), 2);
}
