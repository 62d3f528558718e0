//! One connection: its request, the command that runs for it, and the replies.

use std::io::{BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use sandweft_collect::calls;
use sandweft_jvm::{Env, Vm, contain};
use sandweft_model::control::{self, Command, Reply, Request, Status, VERSION};

use crate::jobs::{Ended, Job};
use crate::output::{Output, SLICE};
use crate::{Diagnosis, commands};

const REQUEST_PATIENCE: Duration = Duration::from_secs(10);

/// A running command's way to its client, and to what commands share.
pub struct Session<'a> {
    pub vm: Vm,
    pub diagnosis: &'a Diagnosis,
    pub(crate) job: Arc<Job>,
    pub(crate) output: Output,
}

/// Reads one request from a client that has been admitted, and runs its command to the end.
pub fn serve(diagnosis: &Diagnosis, env: &mut Env, stream: UnixStream) {
    let admitted = read_command(&stream).and_then(|command| {
        let is_urgent =
            matches!(command, Command::Jobs | Command::Kill(_) | Command::Reset(_) | Command::Stop);
        Ok((diagnosis.jobs.add(command.summary(), is_urgent)?, command))
    });
    let (job, command) = match admitted {
        Ok(admitted) => admitted,
        Err(error) => return refuse(&stream, &format!("{error:#}")),
    };
    let mut session = Session { vm: diagnosis.vm, diagnosis, job, output: Output::Client(stream) };
    let outcome = contain(|| calls::suppressed(|| commands::run(&mut session, env, command)));
    env.exception_clear();
    let status = match outcome.unwrap_or_else(|| Err(anyhow!("an internal fault; the JVM's stderr has more")))
    {
        Ok(()) => Status::SUCCESS,
        Err(error) => match error.downcast_ref() {
            Some(Ended(reason)) => Status { status_code: 0, message: reason.map(str::to_owned) },
            None => Status::failure(format!("{error:#}")),
        },
    };
    session.output.allow_last_words();
    let _ = session.send(Reply::Status(status));
    diagnosis.jobs.remove(&session.job);
}

/// Tells a client why its command will not run. The line is short, so this never waits.
pub fn refuse(mut stream: &UnixStream, reason: &str) {
    let reason = &reason[..reason.floor_char_boundary(1000)];
    let _ = control::encode(&Reply::Status(Status::failure(reason))).and_then(|line| stream.write_all(&line));
}

fn read_command(stream: &UnixStream) -> Result<Command> {
    stream.set_read_timeout(Some(REQUEST_PATIENCE))?;
    stream.set_write_timeout(Some(SLICE))?;
    let request = control::read(&mut BufReader::new(stream));
    let request =
        request.with_context(|| format!("the agent, which is version {VERSION}, cannot read the request"))?;
    let Request { version, command } = request.context("no request came")?;
    ensure!(
        version == VERSION || matches!(command, Command::Stop),
        "this JVM holds Sandweft {VERSION} until it restarts; use the command of that version, not {version}"
    );
    Ok(command)
}

impl Session<'_> {
    /// Waits while the client is behind. Pass an error on with `?`: it may mean that the command is to end.
    pub fn send(&mut self, reply: Reply) -> Result<()> {
        self.send_line(&control::encode(&reply)?)
    }

    /// A reply that is encoded already.
    pub(crate) fn send_line(&mut self, line: &[u8]) -> Result<()> {
        self.output.write(line, &self.job)
    }

    pub fn notice(&mut self, message: impl Into<String>) -> Result<()> {
        self.send(Reply::Notice { message: message.into() })
    }

    /// Sleeps, but fails as soon as the command is to end: its client has gone, or `kill` or `stop` says so.
    /// Pass the error on with `?`.
    pub fn pause(&self, time: Duration) -> Result<()> {
        let start = Instant::now();
        loop {
            self.output.sleep(time.saturating_sub(start.elapsed()).min(SLICE))?;
            self.job.check()?;
            if start.elapsed() >= time {
                return Ok(());
            }
        }
    }

    /// Lets the client go. The command runs on, and may append `room` bytes of replies to the file.
    pub fn move_to_background(&mut self, path: &Path, room: u64) -> Result<()> {
        let file = Output::file(path, room)?;
        let _ = self.job.file.set(std::path::absolute(path)?.display().to_string());
        self.send(Reply::Jobs(control::jobs::JobList { jobs: vec![self.job.info()] }))?;
        self.detach()?;
        self.output = file;
        Ok(())
    }

    /// Lets the client go. The command runs on, and its replies go nowhere.
    pub fn detach(&mut self) -> Result<()> {
        self.send(Reply::Status(Status::SUCCESS))?;
        self.output = Output::Detached;
        Ok(())
    }
}
