//! `sandweft run`: a program under the agent, and a summary of what was recorded.

mod child;
mod launch;
mod settings;
mod summary;

use std::ffi::OsString;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use sandweft_model::problem::Printable;
use sandweft_model::{Config, Entry, options};
use sandweft_report::{Report, Run};
use sandweft_sandbox::Sandbox;

use self::settings::Settings;
use self::summary::Summary;
use crate::terminal::say;

/// As clap gives for a bad command line.
const BAD_OPTIONS: u8 = 2;
/// As a shell gives.
const CANNOT_EXECUTE: u8 = 126;
const NOT_FOUND: u8 = 127;

/// Run a Java program under the agent, and sum up what it did
#[derive(clap::Args)]
#[command(after_help = "Example:\n  sandweft run --set 'durationProfiling=shop.*.*' -- java -jar shop.jar")]
pub struct Args {
    /// The folder for the records [default: sandweft-out]
    #[arg(short, long, value_name = "DIR")]
    output: Option<String>,

    /// Set an option of the agent; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,

    /// `java` and its arguments, or a script that starts it
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

impl Args {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let library = crate::library::find()?;
        let Ok(settings) = Settings::new(self.output.as_deref(), &self.set).map_err(say) else {
            return Ok(ExitCode::from(BAD_OPTIONS));
        };
        let Some(config) = checked(&settings.entries) else {
            say("the program was not started");
            return Ok(ExitCode::from(BAD_OPTIONS));
        };
        let folder = records_folder(&config).filter(|_| !config.noop);
        if let Some(folder) = &folder
            && let Err(error) = prepare(folder)
        {
            say(format_args!("cannot write to {}: {error}; name another folder with -o", folder.display()));
            return Ok(ExitCode::from(BAD_OPTIONS));
        }
        let mut command = launch::command(&self.command, &library, &settings.entries)?;
        let started = Instant::now();
        let status = match child::run(&mut command) {
            Ok(status) => status,
            Err(error) => {
                say(format_args!("cannot start {}: {error}", self.command[0].display()));
                return Ok(ExitCode::from(if error.kind() == ErrorKind::NotFound {
                    NOT_FOUND
                } else {
                    CANNOT_EXECUTE
                }));
            }
        };
        let elapsed = started.elapsed();
        // Whatever becomes of the summary, the exit status is the program's.
        match folder {
            _ if config.noop => {}
            None => say("no summary: it needs the file reporter, which the config leaves out"),
            Some(folder) => match Summary::read(&folder, &settings.run_id) {
                Ok(Some((summary, run))) => {
                    let text = summary.text(&run, &config, &folder, elapsed) + &write_report(run, &folder);
                    let _ = io::stderr().write_all(text.as_bytes());
                }
                Ok(None) => say(format_args!("no JVM wrote records to {} in this run", folder.display())),
                Err(error) => say(format_args!("no summary: {error:#}")),
            },
        }
        Ok(child::exit_as(status))
    }
}

/// Gives a line that says how it went.
fn write_report(run: Run, folder: &Path) -> String {
    let page = folder.join("report.html");
    let line = match super::report::write(&Report::new(run, None), &page) {
        Ok(()) => format!("The report is {}", page.display()),
        Err(error) => format!("No report: {error:#}"),
    };
    format!("{}\n", Printable(&line))
}

/// The config that the agent will arrive at, unless it has problems, which are printed.
fn checked(entries: &[Entry]) -> Option<Config> {
    let sandbox = Sandbox::new(sandweft_bundled::PLUGINS);
    let mut loaded = sandbox.load_config(&options::format(entries));
    if loaded.problems.is_empty() && !loaded.config.noop {
        // A short program would end before the agent had compiled them. The check says what is wrong, if anything.
        for plugin in loaded.config.reporters.iter().filter_map(|name| loaded.config.plugins.get(name)) {
            let _ = super::plugin::fill_cache(&sandbox, &plugin.path);
        }
        loaded.problems = sandbox.check_plugins(&loaded.config);
    }
    loaded.problems.iter().for_each(say);
    loaded.problems.is_empty().then_some(loaded.config)
}

/// Finding out after the run that nothing could be written would waste it.
fn prepare(folder: &Path) -> io::Result<()> {
    std::fs::create_dir_all(folder)?;
    Ok(rustix::fs::access(folder, rustix::fs::Access::WRITE_OK)?)
}

fn records_folder(config: &Config) -> Option<PathBuf> {
    let folder = Path::new(config.reporter_options.get("outputDir")?.last()?);
    let here = std::env::current_dir().unwrap_or_default();
    let shorter = folder.strip_prefix(here).ok().filter(|inside| !inside.as_os_str().is_empty());
    config.reporters.iter().any(|name| name == "file").then(|| shorter.unwrap_or(folder).into())
}
