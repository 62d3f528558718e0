//! `tt`

mod reading;

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use sandweft_collect::capture::{ABRIDGED, Value, marked_snapshot};
use sandweft_collect::intercept::{Call, Listener};
use sandweft_jvm::Env;
use sandweft_model::control::Reply;
use sandweft_model::control::calls::{Methods, TimeTunnel};
use sandweft_model::control::hits::{Called, Recorded};
use sandweft_model::expression::Uses;
use sandweft_pipeline::MethodName;
use serde_json::json;

use self::reading::Reading;
use crate::Session;
use crate::escort::escorted;
use crate::following::{Follower, Outlet, Selection, follow};

/// As in Arthas.
const FIRST_INDEX: u64 = 1000;
/// Past either, the oldest record goes.
const MAX_RECORDS: usize = 10_000;
const MAX_BYTES: usize = 32 << 20;

struct Record {
    index: u64,
    call: Called,
    /// As JSON text, which takes less room than a tree.
    values: Box<str>,
}

/// The calls that have been recorded since the attach.
#[derive(Default)]
pub struct Recordings {
    records: VecDeque<Arc<Record>>,
    bytes: usize,
    made: u64,
    evicted: u64,
}

impl Recordings {
    fn add(&mut self, call: Called, values: Box<str>) -> u64 {
        let index = FIRST_INDEX + self.made;
        self.made += 1;
        self.bytes += values.len();
        self.records.push_back(Arc::new(Record { index, call, values }));
        while self.records.len() > 1 && (self.records.len() > MAX_RECORDS || self.bytes > MAX_BYTES) {
            self.remove(0);
            self.evicted += 1;
        }
        index
    }

    fn position(&self, index: u64) -> Result<usize> {
        let position = self.records.binary_search_by_key(&index, |record| record.index).ok();
        position.with_context(|| format!("there is no record {index}; `tt -l` lists those that are kept"))
    }

    fn remove(&mut self, position: usize) {
        self.bytes -= self.records.remove(position).map_or(0, |record| record.values.len());
    }
}

pub fn run(session: &mut Session, env: &mut Env, tt: TimeTunnel) -> Result<()> {
    let recordings = session.diagnosis.recordings.clone();
    if tt.record {
        record(session, env, tt)
    } else if let Some(index) = tt.index {
        let record = {
            let mut recordings = recordings.lock();
            let position = recordings.position(index)?;
            let record = recordings.records[position].clone();
            if tt.delete {
                recordings.remove(position);
            }
            record
        };
        if tt.delete {
            return session.notice(format!("record {index} is deleted"));
        }
        escorted(session, env, |session, env| {
            let value = match tt.watch {
                Some(shown) => Reading::new(session.vm, shown).value(env, &record)?,
                None => serde_json::from_str(&record.values.replace(ABRIDGED, ""))?,
            };
            session.send(Reply::Tt(Recorded { index, call: record.call.clone(), value: Some(value) }))
        })
    } else if tt.delete_all {
        let deleted = {
            let mut recordings = recordings.lock();
            (recordings.bytes, recordings.evicted) = (0, 0);
            std::mem::take(&mut recordings.records)
        };
        session.notice(format!("records deleted: {}", deleted.len()))
    } else {
        escorted(session, env, |session, env| list(session, env, tt))
    }
}

fn list(session: &mut Session, env: &mut Env, tt: TimeTunnel) -> Result<()> {
    let (records, evicted) = {
        let recordings = session.diagnosis.recordings.lock();
        (recordings.records.clone(), recordings.evicted)
    };
    let [search, shown] = [tt.search, tt.watch].map(|typed| Some(Reading::new(session.vm, typed?)));
    let (mut listed, mut failures) = (0, Vec::new());
    for record in &records {
        session.job.check()?;
        let mut read = || match search.as_ref().map_or(Ok(true), |search| search.holds(env, record))? {
            true => shown.as_ref().map(|shown| shown.value(env, record)).transpose().map(Some),
            false => Ok(None),
        };
        match read() {
            Ok(Some(value)) => {
                listed += 1;
                session.send(Reply::Tt(Recorded {
                    index: record.index,
                    call: record.call.clone(),
                    value,
                }))?;
            }
            Ok(None) => {}
            Err(failure) => failures.push((record.index, failure)),
        }
    }
    if let Some((index, failure)) = failures.first() {
        let message =
            format!("records on which the expression fails: {}; for {index}: {failure}", failures.len());
        ensure!(failures.len() < records.len(), message);
        session.notice(message)?;
    }
    match (records.len(), listed, evicted) {
        (0, ..) => session.notice("there are no records; `tt -t CLASS METHOD` makes some"),
        (count, 0, _) => session.notice(format!("no record matches, of {count}")),
        (.., 0) => Ok(()),
        _ => session.notice(format!("older records that made room for these: {evicted}")),
    }
}

struct Recorder {
    outlet: Arc<Outlet>,
    recordings: Arc<Mutex<Recordings>>,
    depth: usize,
    max_bytes: usize,
}

fn record(session: &mut Session, env: &mut Env, tt: TimeTunnel) -> Result<()> {
    let (class, method) = tt.class.zip(tt.method).context("-t needs a class and a method")?;
    let selection = Selection::new(&Methods { class, method }, tt.loader.hash, &tt.following)?;
    let outlet = Outlet::new(tt.condition, &tt.following);
    let recorder = Recorder {
        outlet: outlet.clone(),
        recordings: session.diagnosis.recordings.clone(),
        depth: tt.expand.into(),
        max_bytes: tt.size_limit as usize,
    };
    follow(session, env, selection, &tt.following, &outlet, Arc::new(recorder))
}

impl Follower for Recorder {
    fn uses(&self) -> Uses {
        Uses::ALL
    }

    fn listener(self: Arc<Self>, _: MethodName, _: bool) -> Arc<dyn Listener> {
        self
    }
}

impl Listener for Recorder {
    fn enter(&self, _: &Call) -> u64 {
        self.outlet.start()
    }

    fn exit(&self, call: &Call, entered: u64) {
        self.outlet.report(call, entered, |called, _| {
            let copy = |value: Value<'_>| marked_snapshot(call.objects, &value, self.depth, self.max_bytes);
            let values = json!({
                "params": copy(call.parameters()),
                "target": copy(call.target().into()),
                "returnObj": copy(call.returned().into()),
                "throwExp": copy(call.thrown().into()),
            });
            let values = values.to_string().into();
            let index = self.recordings.lock().add(called.clone(), values);
            Reply::Tt(Recorded { index, call: called, value: None })
        });
    }
}

#[cfg(test)]
mod tests {
    use sandweft_model::control::hits::AccessPoint;

    use super::*;

    #[test]
    fn the_oldest_records_make_room() {
        let call = Called {
            epoch_millis: 0,
            class_name: "A".into(),
            method_name: "m".into(),
            access_point: AccessPoint::AtExit,
            cost: None,
            thread_name: String::new(),
            thread_id: 1,
        };
        let mut recordings = Recordings::default();
        for _ in 0..40 {
            recordings.add(call.clone(), " ".repeat(1 << 20).into());
        }
        assert_eq!((recordings.bytes, recordings.evicted), (MAX_BYTES, 8));
        assert!(recordings.position(1007).is_err() && recordings.position(1008).is_ok());
    }
}
