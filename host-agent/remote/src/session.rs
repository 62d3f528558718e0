//! One command at a time, and a bounded queue of its results for each reader.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use sandweft_model::control::{Reply, Status};

use crate::access::{Access, unguessable};
use crate::net::PATIENCE;
use crate::service::{Denial, Jvm, Running};

const MAX_READERS: usize = 8;
/// A queue takes results until it holds this much. Then the command waits, and the agent counts what it drops.
const FULL_QUEUE_BYTES: usize = 4 << 20;
pub const MAX_RESULT_BYTES: usize = 16 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Json,
    /// Each object also has `text`.
    JsonWithText,
    Text,
}

impl Format {
    fn write(self, reply: &Reply, job: u64, jvm: &dyn Jvm) -> String {
        if self == Self::Text {
            return jvm.render(reply);
        }
        let mut result = serde_json::to_value(reply).expect("a reply came as JSON");
        if let Reply::Enhancer(woven) = reply {
            result["jvmJobId"] = woven.job_id.into();
        }
        result["jobId"] = job.into();
        if self == Self::JsonWithText {
            result["text"] = jvm.render(reply).into();
        }
        result.to_string()
    }
}

struct Reader {
    queue: VecDeque<Arc<str>>,
    bytes: usize,
    last_pull: Instant,
}

impl Reader {
    fn new() -> Self {
        Self { queue: VecDeque::new(), bytes: 0, last_pull: Instant::now() }
    }

    fn is_full(&self) -> bool {
        self.bytes >= FULL_QUEUE_BYTES
    }
}

struct Current {
    id: u64,
    is_interrupted: bool,
    /// None until the JVM has the command.
    interrupt: Option<Box<dyn Fn() + Send>>,
}

struct State {
    readers: HashMap<String, Reader>,
    job: Option<Current>,
    last_use: Instant,
}

impl State {
    fn interrupt(&mut self) -> Option<u64> {
        let job = self.job.as_mut()?;
        job.is_interrupted = true;
        job.interrupt.iter().for_each(|interrupt| interrupt());
        Some(job.id)
    }

    /// A command that no one reads is ended.
    fn keep_readers(&mut self, keeps: impl Fn(&Reader) -> bool) {
        self.readers.retain(|_, reader| keeps(reader));
        if self.readers.is_empty() {
            self.interrupt();
        }
    }
}

pub struct Session {
    pub access: Access,
    format: Format,
    state: Mutex<State>,
    changed: Condvar,
}

pub struct Pulled {
    pub results: VecDeque<Arc<str>>,
    /// False if no more will come.
    pub is_running: bool,
}

impl Session {
    /// Also gives the id of its first reader.
    pub fn open(access: Access, format: Format) -> (Arc<Self>, String) {
        let reader = unguessable();
        let state =
            State { readers: [(reader.clone(), Reader::new())].into(), job: None, last_use: Instant::now() };
        (Arc::new(Self { access, format, state: Mutex::new(state), changed: Condvar::new() }), reader)
    }

    pub fn join(&self) -> Result<String, Denial> {
        let (mut state, id) = (self.state.lock(), unguessable());
        if state.readers.len() >= MAX_READERS {
            return Err(Denial::Busy(format!("a session may have {MAX_READERS} consumers")));
        }
        state.readers.insert(id.clone(), Reader::new());
        Ok(id)
    }

    pub fn touch(&self) {
        self.state.lock().last_use = Instant::now();
    }

    /// Drops the readers that a running command has waited on for too long, and closes if it is idle itself.
    pub fn outlives(&self, idle_limit: Duration, reader_idle_limit: Duration) -> bool {
        let mut state = self.state.lock();
        let (is_used, is_running) = (state.last_use.elapsed() < idle_limit, state.job.is_some());
        state.keep_readers(|reader| {
            is_used && !(is_running && reader.last_pull.elapsed() > reader_idle_limit)
        });
        self.changed.notify_all();
        !state.readers.is_empty()
    }

    pub fn close(&self) {
        self.state.lock().keep_readers(|_| false);
        self.changed.notify_all();
    }

    /// Gives the id of the job that was running.
    pub fn interrupt(&self) -> Option<u64> {
        self.state.lock().interrupt()
    }

    /// False if the job is still running after that time.
    pub fn wait_for_end(&self, time: Duration) -> bool {
        !self.changed.wait_while_for(&mut self.state.lock(), |state| state.job.is_some(), time).timed_out()
    }

    pub fn begin(self: &Arc<Self>, id: u64) -> Result<Job, Denial> {
        let mut state = self.state.lock();
        if state.readers.is_empty() {
            return Err(dropped());
        }
        if let Some(job) = &state.job {
            return Err(Denial::Busy(format!(
                "job {} is still running in this session; interrupt it",
                job.id
            )));
        }
        state.job = Some(Current { id, is_interrupted: false, interrupt: None });
        state.readers.values_mut().for_each(|reader| reader.last_pull = Instant::now());
        Ok(Job { session: self.clone(), id })
    }

    /// Takes a reader's results, waiting a while for the first.
    pub fn pull(&self, reader: &str, wait: Duration) -> Result<Pulled, Denial> {
        self.wait_for_results(reader, wait);
        let mut state = self.state.lock();
        let own = state.readers.get_mut(reader).ok_or_else(dropped)?;
        let results = std::mem::replace(own, Reader::new()).queue;
        state.last_use = Instant::now();
        self.changed.notify_all();
        Ok(Pulled { results, is_running: state.job.is_some() })
    }

    pub fn wait_for_results(&self, reader: &str, wait: Duration) {
        let is_empty = |state: &mut State| state.readers.get(reader).is_some_and(|own| own.queue.is_empty());
        self.changed.wait_while_for(&mut self.state.lock(), is_empty, wait);
    }
}

fn dropped() -> Denial {
    Denial::Mistake("there is no such consumer; one that leaves its results unread is dropped".into())
}

/// A session that ends with its owner, however that returns.
pub struct Private {
    pub session: Arc<Session>,
    pub reader: String,
}

impl Private {
    pub fn open(access: Access, format: Format) -> Self {
        let (session, reader) = Session::open(access, format);
        Self { session, reader }
    }
}

impl Drop for Private {
    fn drop(&mut self) {
        self.session.close();
    }
}

/// The writing end of a session, which is busy until it has a status or this is dropped.
pub struct Job {
    session: Arc<Session>,
    id: u64,
}

impl Job {
    /// Delivers all but the status, which it gives.
    pub fn follow(&self, Running { replies, interrupt }: Running, jvm: &dyn Jvm) -> Status {
        if let Some(job) = &mut self.session.state.lock().job {
            if job.is_interrupted {
                interrupt();
            }
            job.interrupt = Some(interrupt);
        }
        for mut reply in replies {
            if let (Access::ReadOnly, Reply::Profiler(samples)) = (self.session.access, &mut reply) {
                samples.lines = without_splits(&samples.lines);
            }
            match reply {
                Reply::Status(status) => return status,
                _ if !self.deliver(&reply, jvm) => break,
                _ => {}
            }
        }
        Status::failure("the command was cut short")
    }

    /// False if no one is left to read.
    pub fn deliver(&self, reply: &Reply, jvm: &dyn Jvm) -> bool {
        let Session { format, state, changed, .. } = &*self.session;
        let mut result = format.write(reply, self.id, jvm);
        if result.len() > MAX_RESULT_BYTES {
            let message = format!("a result of over {} MB is left out; ask for less", MAX_RESULT_BYTES >> 20);
            result = format.write(&Reply::Notice { message }, self.id, jvm);
        }
        let (result, mut state) = (Arc::<str>::from(result), state.lock());
        changed.wait_while_for(&mut state, |state| state.readers.values().any(Reader::is_full), PATIENCE);
        state.keep_readers(|reader| !reader.is_full());
        for reader in state.readers.values_mut() {
            reader.bytes += result.len() + size_of_val(&result);
            reader.queue.push_back(result.clone());
        }
        if matches!(reply, Reply::Status(_)) {
            state.job = None;
        }
        changed.notify_all();
        !state.readers.is_empty()
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.session.state.lock().job.take_if(|job| job.id == self.id);
    }
}

/// Probes name their splits after the application's values, such as a request's path.
fn without_splits(samples: &str) -> String {
    let samples = samples.lines().flat_map(serde_json::from_str::<serde_json::Map<_, _>>);
    let line = |mut sample: serde_json::Map<_, _>| {
        sample.remove("splits");
        serde_json::Value::Object(sample).to_string() + "\n"
    };
    samples.map(line).collect()
}

#[cfg(test)]
mod tests {
    use sandweft_model::control::Command;
    use sandweft_model::control::profiler::{Kind, Samples};

    use super::*;

    struct Profiled;

    impl Jvm for Profiled {
        fn start(&self, _: Command) -> anyhow::Result<Running> {
            let lines = r#"{"stacktrace":["a.B.c"],"splits":["GET /users/bob"],"count":1}"#.into();
            let replies = [Reply::Profiler(Samples { kind: Kind::Cpu, lines })];
            Ok(Running { replies: Box::new(replies.into_iter()), interrupt: Box::new(|| ()) })
        }

        fn render(&self, _: &Reply) -> String {
            String::new()
        }
    }

    #[test]
    fn a_read_only_profile_has_stacks_and_no_splits() {
        for (access, has_splits) in [(Access::Full, true), (Access::ReadOnly, false)] {
            let own = Private::open(access, Format::Json);
            let running = Profiled.start(Command::parse("profiler").unwrap()).unwrap();
            own.session.begin(1).unwrap().follow(running, &Profiled);
            let results = own.session.pull(&own.reader, Duration::ZERO).unwrap().results;
            assert_eq!((results[0].contains("a.B.c"), results[0].contains("bob")), (true, has_splits));
        }
    }
}
