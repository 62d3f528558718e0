//! `sandweft report`: one HTML page from the records of any number of JVMs.

mod input;
mod progress;

use std::fs::{self, File};
use std::io::BufWriter;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, bail};
use sandweft_model::units::parse_duration;
use sandweft_report::Report;

use self::input::Input;
use crate::records::{self, Topics};
use crate::terminal::say;

/// Write one HTML page that explains a JVM or a whole Spark job
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  sandweft report sandweft-out -o report.html\n  \
    sandweft report --kafka broker:9092 --topic-prefix profiler_ --app application_17_0003")]
pub struct Args {
    /// Output folders, record files or console logs, gzipped or not; `-` is stdin
    #[arg(required_unless_present = "kafka", conflicts_with = "kafka", value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// The page to write
    #[arg(short, long, value_name = "FILE", default_value = "report.html")]
    output: PathBuf,

    /// Compare with the records of an earlier run; may be repeated
    #[arg(long, value_name = "PATH")]
    baseline: Vec<PathBuf>,

    /// Keep only the JVMs of this Spark application
    #[arg(long, value_name = "APP_ID")]
    app: Option<String>,

    /// Read the kafka reporter's topics from these brokers
    #[arg(long, value_name = "HOST:PORT", value_delimiter = ',')]
    kafka: Vec<String>,

    /// The agent's topicPrefix
    #[arg(long, value_name = "PREFIX", requires = "kafka")]
    topic_prefix: Option<String>,

    /// Read only the messages of this last while, such as 2h
    #[arg(long, value_name = "DURATION", requires = "kafka", value_parser = parse_duration)]
    since: Option<Duration>,
}

impl Args {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let (input, origin) = if self.kafka.is_empty() {
            (Input::Files(records::find(&self.paths)?), listed(&self.paths))
        } else {
            let prefix = self.topic_prefix.as_deref().unwrap_or_default();
            (Input::Kafka(Topics::find(&self.kafka, prefix, self.since)?), self.kafka.join(","))
        };
        let baseline = records::find(&self.baseline)?;
        self.check_output(input.files().iter().chain(&baseline))?;
        let baseline = match self.baseline.as_slice() {
            [] => None,
            paths => Some(
                Input::Files(baseline).read(None).with_context(|| format!("baseline {}", listed(paths)))?,
            ),
        };
        let run = input.read(self.app.as_deref()).context(origin)?;
        let report = Report::new(run, baseline);
        write(&report, &self.output)?;
        report.findings().iter().for_each(say);
        say(format_args!("wrote {}", self.output.display()));
        Ok(ExitCode::SUCCESS)
    }

    /// Before the reading, which may be long.
    fn check_output<'a>(&self, mut sources: impl Iterator<Item = &'a records::Source>) -> anyhow::Result<()> {
        let output = self.output.display();
        let folder = self.output.parent().filter(|folder| !folder.as_os_str().is_empty());
        if self.output.is_dir() {
            bail!(
                "-o {output} is a folder; name a file, such as {}",
                self.output.join("report.html").display()
            );
        } else if let Some(folder) = folder.filter(|folder| !folder.is_dir()) {
            bail!("cannot write {output}: there is no folder {}", folder.display());
        }
        // A folder of logs may hold the page from last time.
        let is_page = self.output.extension().is_some_and(|extension| extension == "html");
        if let Ok(file) = fs::canonicalize(&self.output)
            && !is_page
            && sources.any(|source| fs::canonicalize(source.path()).is_ok_and(|source| source == file))
        {
            bail!("-o {output} is part of the input, and would be lost; name an .html file");
        }
        Ok(())
    }
}

pub fn write(report: &Report, path: &Path) -> anyhow::Result<()> {
    File::create(path)
        .and_then(|file| report.write(BufWriter::new(file)))
        .with_context(|| format!("cannot write {}", path.display()))
}

fn listed(paths: &[PathBuf]) -> String {
    paths.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(", ")
}
