//! Replies as text for people.

mod calls;
mod inspect;
mod text;

use sandweft_model::control::Reply;

pub use self::text::Text;
use crate::export::Export;

pub enum Rendered {
    /// For stdout.
    Result(Text),
    /// About the command rather than from it: for stderr.
    Message(Option<String>),
}

pub fn render(reply: &Reply) -> Rendered {
    let mut text = Text::default();
    match reply {
        Reply::Notice { message } => return Rendered::Message(Some(message.clone())),
        Reply::Status(status) => return Rendered::Message(status.message.clone()),
        Reply::Enhancer(woven) => return Rendered::Message(Some(calls::woven(woven))),
        Reply::Watch(hit) => calls::watched(&mut text, hit),
        Reply::Trace(hit) => calls::traced(&mut text, hit),
        Reply::Stack(hit) => calls::stacked(&mut text, hit),
        Reply::Monitor(period) => calls::period(&mut text, period),
        Reply::Tt(record) => calls::recorded(&mut text, record),
        Reply::Reset(restored) => calls::restored(&mut text, restored),
        Reply::Completions(completions) => completions.names.iter().for_each(|name| text.line(name)),
        Reply::Inspect(finding) => inspect::render(&mut text, finding),
        Reply::Sysprop(properties) => {
            text.table(["KEY", "VALUE"], properties.props.iter().map(|(key, value)| [key, value]));
        }
        Reply::Profiler(samples) => {
            let mut export = Export::folded(samples.kind);
            samples.lines.lines().flat_map(serde_json::from_str).for_each(|sample| export.add(&sample));
            let mut folded = Vec::new();
            let _ = export.write(&mut folded);
            String::from_utf8_lossy(&folded).lines().for_each(|line| text.line(line));
        }
        Reply::Jobs(list) => {
            let rows = list.jobs.iter().map(|job| {
                let file = job.file.clone().unwrap_or("-".into());
                [job.job_id.to_string(), elapsed(job.running_seconds), job.command.clone(), file]
            });
            text.table(["JOB", "RUNNING", "COMMAND", "FILE"], rows);
        }
    }
    Rendered::Result(text)
}

/// `42s`, `3m07s`, `5h12m`, `12d04h`.
pub fn elapsed(seconds: u64) -> String {
    let (minutes, hours) = (seconds / 60, seconds / 3600);
    match seconds {
        ..60 => format!("{seconds}s"),
        60..3600 => format!("{minutes}m{:02}s", seconds % 60),
        3600..86_400 => format!("{hours}h{:02}m", minutes % 60),
        _ => format!("{}d{:02}h", hours / 24, hours % 24),
    }
}
