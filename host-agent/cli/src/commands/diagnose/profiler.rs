//! `sandweft profiler -o FILE`: gathers the samples that the JVM sends, and writes them as one profile.

use std::fs::{self, File};
use std::io::BufWriter;
use std::path::Path;

use anyhow::{Context, Result, bail};
use sandweft_client::Client;
use sandweft_model::control::profiler::{Action, Format, Kind, Profiler};
use sandweft_model::control::{Command, Reply};
use sandweft_report::{Recording, Report};

use super::interrupt;
use super::render::{Rendered, render};
use crate::export::{Export, format_of};
use crate::terminal::say;

enum Gathered {
    Export(Export),
    Page(Box<Recording>),
}

impl Gathered {
    fn new(format: Format, kind: Kind) -> Self {
        match format {
            Format::Folded => Self::Export(Export::folded(kind)),
            Format::Pprof => Self::Export(Export::pprof(kind)),
            Format::Html => Self::Page(Box::default()),
        }
    }
}

pub fn execute(client: &Client, mut arguments: Profiler, path: &Path) -> Result<u8> {
    match (arguments.action, arguments.duration) {
        // The file is written here, so this process has to see the profile to its end.
        (Some(Action::Start), Some(_)) => arguments.action = None,
        (Some(Action::Start | Action::Status), _) => bail!("name the file with `profiler stop`, or give -d"),
        _ => {}
    }
    let cannot_write = || format!("cannot write {}", path.display());
    // A bad path is found before the wait, and a file that is there stays as it is until there are samples.
    let existed = path.exists();
    File::options().append(true).create(true).open(path).with_context(cannot_write)?;
    if !existed {
        fs::remove_file(path).with_context(cannot_write)?;
    }

    let format = arguments.format.unwrap_or_else(|| format_of(Some(path)));
    let replies = client.run(Command::Profiler(arguments.clone()))?;
    let _forwarding = interrupt::forward_to(replies.interrupter())?;
    let (mut code, mut gathered) = (1, None);
    for reply in replies {
        if let Reply::Profiler(samples) = &reply {
            let gathered = gathered.get_or_insert_with(|| Gathered::new(format, samples.kind));
            samples.lines.lines().try_for_each(|line| match gathered {
                Gathered::Export(export) => serde_json::from_str(line).map(|sample| export.add(&sample)),
                Gathered::Page(recording) => recording.add(samples.kind.record_kind(), line),
            })?;
        } else if let Rendered::Message(message) = render(&reply) {
            message.into_iter().for_each(say);
        }
        if let Reply::Status(status) = reply {
            code = status.status_code;
        }
    }
    if code != 0 && gathered.is_none() {
        return Ok(code);
    }
    let gathered = gathered.unwrap_or_else(|| Gathered::new(format, arguments.kind));
    let written = File::create(path).and_then(|file| match gathered {
        Gathered::Export(export) => export.write(file),
        Gathered::Page(recording) => Report::new(recording.finish(), None).write(BufWriter::new(file)),
    });
    written.with_context(cannot_write)?;
    say(format_args!("wrote {}", path.display()));
    Ok(code)
}
