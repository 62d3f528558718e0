//! `sandweft ps`

use std::io::{self, Write};
use std::process::ExitCode;

use super::diagnose::render::Text;

/// List the JVMs on this host, those in containers too
#[derive(clap::Args)]
pub struct Args {
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let (jvms, mut stdout) = (sandweft_client::list_jvms()?, io::stdout().lock());
        if self.json {
            for jvm in &jvms {
                writeln!(stdout, "{}", serde_json::to_string(jvm)?)?;
            }
            return Ok(ExitCode::SUCCESS);
        }
        let rows = jvms.into_iter().map(|jvm| {
            [
                jvm.pid.to_string(),
                jvm.uid.to_string(),
                jvm.container_pid.map_or("-".into(), |pid| pid.to_string()),
                super::diagnose::render::elapsed(jvm.uptime_seconds),
                if jvm.attached { "yes" } else { "no" }.into(),
                jvm.main,
            ]
        });
        let mut text = Text::default();
        text.table(["PID", "UID", "INNER PID", "UP", "ATTACHED", "MAIN"], rows);
        write!(stdout, "{text}")?;
        Ok(ExitCode::SUCCESS)
    }
}
