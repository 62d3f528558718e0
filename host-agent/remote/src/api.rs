//! `POST /api`, with Arthas's actions and envelope.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::Service;
use crate::access::Caller;
use crate::http::Answer;
use crate::service::Denial;
use crate::session::{Format, MAX_RESULT_BYTES, Private, Session};

const DEFAULT_EXEC_TIMEOUT: Duration = Duration::from_secs(30);
/// Under the idle limits of common proxies.
const LONG_POLL: Duration = Duration::from_secs(25);
/// For an interrupted command's last results.
const GRACE: Duration = Duration::from_secs(5);
/// How often a wait checks that its caller is still there.
pub const GLANCE: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Action {
    Exec,
    AsyncExec,
    InterruptJob,
    PullResults,
    InitSession,
    JoinSession,
    CloseSession,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Call {
    action: Action,
    command: Option<String>,
    session_id: Option<String>,
    consumer_id: Option<String>,
    request_id: Option<Value>,
    exec_timeout: Option<Millis>,
    /// Adds `text` to each result.
    #[serde(default)]
    text: bool,
}

/// Arthas takes either.
#[derive(Deserialize)]
#[serde(untagged, expecting = "execTimeout must be a number of milliseconds")]
enum Millis {
    Number(i64),
    Text(String),
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Envelope {
    state: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    request_id: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    session_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    consumer_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<Body>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Body {
    #[serde(skip_serializing_if = "Option::is_none")]
    command: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    job_id: Option<u64>,
    job_status: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    time_expired: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    results: Option<Vec<Box<RawValue>>>,
}

/// `has_left` tells whether the caller has stopped waiting for the answer.
pub fn answer(service: &Service, caller: &Caller, body: &str, has_left: &dyn Fn() -> bool) -> Answer {
    let call: Call = match serde_json::from_str(body.trim_start_matches('\u{feff}')) {
        Ok(call) => call,
        Err(error) => {
            let example = r#"{"action": "exec", "command": "jvm"}"#;
            return Answer::refusal(400, format!("{error}; send JSON such as {example}"));
        }
    };
    let mut envelope = Envelope {
        state: "SUCCEEDED",
        request_id: call.request_id.clone(),
        session_id: call.session_id.clone(),
        consumer_id: call.consumer_id.clone(),
        ..Envelope::default()
    };
    let mut status = 200;
    if let Err(denial) = (Exchange { service, caller, call, has_left }).act(&mut envelope) {
        envelope.message = Some(denial.message().into());
        (status, envelope.state) = match denial {
            Denial::Mistake(_) => (200, "FAILED"),
            Denial::Forbidden(_) => (403, "REFUSED"),
            Denial::Busy(_) => (429, "REFUSED"),
        };
    }
    Answer::new(status, &envelope)
}

struct Exchange<'a> {
    service: &'a Service,
    caller: &'a Caller,
    call: Call,
    has_left: &'a dyn Fn() -> bool,
}

impl Exchange<'_> {
    fn act(&self, envelope: &mut Envelope) -> Result<(), Denial> {
        let Self { service, caller, call, .. } = self;
        match call.action {
            Action::Exec => envelope.body = Some(self.exec()?),
            Action::AsyncExec => {
                let job_id =
                    Some(service.run(&self.session()?, caller, required(&call.command, "command")?)?);
                envelope.state = "SCHEDULED";
                envelope.body = Some(Body {
                    command: call.command.clone(),
                    job_id,
                    job_status: "READY",
                    ..Body::default()
                });
            }
            Action::InterruptJob => {
                let session = self.session()?;
                let job_id = session.interrupt();
                job_id.ok_or_else(|| Denial::Mistake("no job is running in this session".into()))?;
                let job_status = if session.wait_for_end(GRACE) { "TERMINATED" } else { "RUNNING" };
                envelope.body = Some(Body { job_id, job_status, ..Body::default() });
            }
            Action::PullResults => envelope.body = Some(self.pull()?),
            Action::InitSession => {
                let (session, reader) = service.open_session(caller.access, self.format())?;
                (envelope.session_id, envelope.consumer_id) = (Some(session), Some(reader));
            }
            Action::JoinSession => envelope.consumer_id = Some(self.session()?.join()?),
            Action::CloseSession => {
                self.session()?;
                service.close_session(required(&call.session_id, "sessionId")?);
            }
        }
        Ok(())
    }

    fn session(&self) -> Result<Arc<Session>, Denial> {
        self.service.session(required(&self.call.session_id, "sessionId")?, self.caller.access)
    }

    fn format(&self) -> Format {
        if self.call.text { Format::JsonWithText } else { Format::Json }
    }

    fn exec_timeout(&self) -> Result<Duration, Denial> {
        let millis = match &self.call.exec_timeout {
            None => 0,
            Some(Millis::Number(millis)) => *millis,
            Some(Millis::Text(text)) => text
                .parse()
                .map_err(|_| Denial::Mistake("execTimeout must be a number of milliseconds".into()))?,
        };
        let asked =
            if millis > 0 { Duration::from_millis(millis.unsigned_abs()) } else { DEFAULT_EXEC_TIMEOUT };
        Ok(asked.min(self.service.session_timeout.max(DEFAULT_EXEC_TIMEOUT)))
    }

    fn exec(&self) -> Result<Body, Denial> {
        if self.call.session_id.is_some() {
            self.session()?;
        }
        let deadline = Instant::now() + self.exec_timeout()?;
        let own = Private::open(self.caller.access, self.format());
        let job_id = self.service.run(&own.session, self.caller, required(&self.call.command, "command")?)?;
        let (mut results, mut bytes, mut has_expired) = (Vec::new(), 0, false);
        loop {
            let left = deadline.saturating_duration_since(Instant::now());
            let pulled =
                own.session.pull(&own.reader, if has_expired { GLANCE } else { left.min(GLANCE) })?;
            bytes += pulled.results.iter().map(|result| result.len()).sum::<usize>();
            if bytes > MAX_RESULT_BYTES {
                let limit = MAX_RESULT_BYTES >> 20;
                results.push(cut_short(job_id, &format!("the results are over {limit} MB; use async_exec")));
                break;
            }
            results.extend(pulled.results.iter().map(|result| raw(result)));
            if !pulled.is_running {
                break;
            }
            if (self.has_left)() || Instant::now() > deadline + GRACE {
                results.push(cut_short(job_id, "the JVM has not ended the command yet"));
                break;
            }
            if !has_expired && Instant::now() >= deadline {
                has_expired = own.session.interrupt().is_some();
            }
        }
        Ok(Body {
            command: self.call.command.clone(),
            job_id: Some(job_id),
            job_status: "TERMINATED",
            time_expired: Some(has_expired),
            results: Some(results),
        })
    }

    fn pull(&self) -> Result<Body, Denial> {
        let (session, reader) = (self.session()?, required(&self.call.consumer_id, "consumerId")?);
        let deadline = Instant::now() + LONG_POLL.min(self.service.session_timeout);
        loop {
            let pulled = session.pull(reader, Duration::ZERO)?;
            if !pulled.results.is_empty() || Instant::now() >= deadline {
                return Ok(Body {
                    job_status: if pulled.is_running { "RUNNING" } else { "TERMINATED" },
                    results: Some(pulled.results.iter().map(|result| raw(result)).collect()),
                    ..Body::default()
                });
            }
            session.wait_for_results(reader, GLANCE);
            // What a caller that has left would take belongs to its next pull.
            if (self.has_left)() {
                return Ok(Body { job_status: "RUNNING", results: Some(Vec::new()), ..Body::default() });
            }
        }
    }
}

fn required<'a>(field: &'a Option<String>, name: &str) -> Result<&'a str, Denial> {
    field.as_deref().ok_or_else(|| Denial::Mistake(format!("this action needs `{name}`")))
}

fn raw(result: &str) -> Box<RawValue> {
    RawValue::from_string(result.into()).expect("the session wrote it as JSON")
}

fn cut_short(job_id: u64, message: &str) -> Box<RawValue> {
    raw(&serde_json::json!({"type": "status", "statusCode": 1, "message": message, "jobId": job_id})
        .to_string())
}
