//! `sandweft check`: the agent's own reading of a config, with no JVM.

mod class_path;

use std::collections::{BTreeSet, HashSet};
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use sandweft_model::entry::is_url;
use sandweft_model::problem::{Printable, quote};
use sandweft_model::{Config, Entry, Problem, options};
use sandweft_sandbox::{Loaded, Sandbox};

use crate::terminal::{count_of, say};

/// Check an option string or a config file, and name every mistake
#[derive(clap::Args)]
pub struct Args {
    /// A config file or its URL, an option string, or a whole -agentpath or -javaagent flag
    #[arg(value_name = "CONFIG", allow_hyphen_values = true)]
    config: String,

    /// Also list the methods in these jars and folders that the probes would intercept
    #[arg(long, alias = "class-path", value_name = "PATH")]
    classpath: Option<String>,
}

impl Args {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let options = self.option_string();
        let sandbox = Sandbox::new(sandweft_bundled::PLUGINS);
        let (Loaded { config, mut problems }, provided) = sandbox.load_with_entries(&options);
        problems.extend(sandbox.check_plugins(&config));

        let (command_line, _) = options::parse(&options);
        let tags: BTreeSet<_> = provided.iter().filter_map(|entry| entry.section.as_deref()).collect();
        let in_every_section: HashSet<_> = problems.iter().cloned().collect();
        for tag in &tags {
            let (config, mut found) =
                Config::resolve_section(&command_line, &provided, &sandbox.bundled_keys(), Some(tag));
            found.extend(sandbox.check_plugins(&config));
            found.retain(|problem| !in_every_section.contains(problem));
            problems.extend(found.into_iter().map(|problem| match problem.origin {
                Some(_) => problem,
                None => Problem::new(format!("with the tag {}: {problem}", quote(tag))),
            }));
        }

        if problems.is_empty() {
            writeln!(io::stdout(), "OK: {}", Printable(&describe(&config, tags.len())))?;
            if let Some(class_path) = &self.classpath {
                class_path::show_matches(&sandbox.probes(&config).0, class_path)?;
            }
            return Ok(ExitCode::SUCCESS);
        }
        problems.iter().for_each(say);
        Ok(ExitCode::FAILURE)
    }

    fn option_string(&self) -> String {
        let typed = self.config.as_str();
        if typed.starts_with("-agentpath:") || typed.starts_with("-javaagent:") {
            return typed.split_once('=').map_or("", |(_, options)| options).into();
        }
        let is_options = typed.is_empty() || typed.contains('=') || Config::KEYS.contains(&typed);
        if is_options && !is_url(typed) && !Path::new(typed).is_file() {
            return typed.into();
        }
        options::format(&[Entry::literal("configFile", typed)])
    }
}

fn describe(config: &Config, sections: usize) -> String {
    let rules = config.duration_rules.len() + config.argument_rules.len();
    let parts = [
        Some(match config.noop {
            true => "the agent does nothing (noop)".into(),
            false => {
                format!("reports to {} every {:?}", config.reporters.join(" and "), config.metric_interval)
            }
        }),
        config.sample_interval.filter(|_| !config.noop).map(|interval| format!("samples every {interval:?}")),
        (rules > 0).then(|| count_of(rules as u64, "method rule")),
        (!config.probes.is_empty()).then(|| format!("probes {}", config.probes.join(" and "))),
        (!config.tenants.is_empty()).then(|| count_of(config.tenants.len() as u64, "tenant")),
        (sections > 0).then(|| count_of(sections as u64, "override section")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
}
