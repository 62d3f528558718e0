//! `logger`, for Logback, Log4j 2 and java.util.logging. It starts none that the application has not.

use anyhow::{Context, Result, bail, ensure};
use sandweft_jvm::{Env, Vm};
use sandweft_model::control::inspect::Finding;
use sandweft_model::control::inspect::logger::{Logger, LoggerFacts};
use sandweft_model::problem::{nearest, quote};

use super::loaded::Classes;
use super::query::{Given, ask};

const ROOT: &str = "ROOT";

struct Framework {
    name: &'static str,
    /// It is in use in each loader that has initialised this class.
    marker: &'static str,
    /// Gives a list of lists of loggers, in which the root may have an empty name.
    list: &'static str,
    /// Takes the logger's name and the level.
    set: &'static str,
    root_name: &'static str,
    /// Its names for [`LEVELS`].
    levels: [&'static str; 7],
}

/// The names that every framework answers to, besides its own.
const LEVELS: [&str; 7] = ["ALL", "TRACE", "DEBUG", "INFO", "WARN", "ERROR", "OFF"];

const FRAMEWORKS: &[Framework] = &[
    Framework {
        name: "Logback",
        marker: "ch.qos.logback.classic.LoggerContext",
        list: r#"#context = @org.slf4j.LoggerFactory@getILoggerFactory(),
            #context instanceof ch.qos.logback.classic.LoggerContext ? { #context.getLoggerList().{
                #{"name": getName(), "level": getLevel().toString(), "appenders": aai.appenderList.{"" + getName()}} } } : {}"#,
        set: "@org.slf4j.LoggerFactory@getILoggerFactory().getLogger(instances[0])
            .setLevel(@ch.qos.logback.classic.Level@toLevel(instances[1]))",
        root_name: ROOT,
        levels: LEVELS,
    },
    Framework {
        name: "Log4j 2",
        marker: "org.apache.logging.log4j.core.LoggerContext",
        list: r#"#contexts = @org.apache.logging.log4j.LogManager@getFactory().getSelector().getLoggerContexts(),
            #configs = #contexts.{ {{getConfiguration().getRootLogger()}, getConfiguration().getLoggers().{#this}} },
            #configured = #configs.{ #this.{ #this.{
                #{"name": getName(), "level": getLevel().toString(), "appenders": getAppenders().{"" + getName()}} } } },
            #used = #contexts.{ getLoggers().{ #{"name": getName()} } },
            {#configured, #used}"#,
        set: "#name = instances[0], #level = @org.apache.logging.log4j.Level@valueOf(instances[1]),
            @org.apache.logging.log4j.LogManager@getFactory().getSelector().getLoggerContexts().{
                #config = getConfiguration(), #nearest = #config.getLoggerConfig(#name),
                #nearest.getName() == #name ? #nearest.setLevel(#level)
                    : #config.addLogger(#name, new org.apache.logging.log4j.core.config.LoggerConfig(#name, #level, true)),
                updateLoggers() }, null",
        root_name: "",
        levels: LEVELS,
    },
    Framework {
        name: "java.util.logging",
        marker: "java.util.logging.LogManager",
        list: r#"#manager = @java.util.logging.LogManager@getLogManager(),
            @java.util.Collections@list(#manager.getLoggerNames()).{#manager.getLogger(#this)}.{? #this != null}.{
                #{"name": getName(), "level": getLevel().getName(), "appenders": getHandlers().{class.name}} }"#,
        // A new logger would be collected with its level, so a package is set through the loggers in it.
        set: r#"#manager = @java.util.logging.LogManager@getLogManager(), #name = instances[0],
            #level = @java.util.logging.Level@parse(instances[1]),
            #names = #manager.getLogger(#name) != null ? {#name}
                : @java.util.Collections@list(#manager.getLoggerNames()).{? #this.startsWith(#name + ".")},
            #names.{#manager.getLogger(#this).setLevel(#level)}, null"#,
        root_name: "",
        levels: ["ALL", "FINEST", "FINE", "INFO", "WARNING", "SEVERE", "OFF"],
    },
];

impl Framework {
    fn level(&self, typed: &str) -> Result<String> {
        let typed = typed.to_uppercase();
        let extra: &[&str] = match self.name {
            "Log4j 2" => &["FATAL"],
            "java.util.logging" => &["FINER", "CONFIG"],
            _ => &[],
        };
        let common = LEVELS.iter().position(|level| *level == typed).map(|position| self.levels[position]);
        let level = common.or_else(|| self.levels.iter().chain(extra).copied().find(|level| *level == typed));
        Ok(level
            .with_context(|| {
                format!("{} is not a level of {}; use one of {}", quote(&typed), self.name, LEVELS.join(", "))
            })?
            .into())
    }

    fn loggers(&self, vm: Vm, env: &mut Env, given: Given) -> Result<Vec<LoggerFacts>> {
        let mut loggers: Vec<LoggerFacts> = Vec::new();
        flatten(
            ask(vm, env, self.list, given)
                .with_context(|| format!("cannot list the loggers of {}", self.name))?,
            &mut loggers,
        )?;
        loggers
            .iter_mut()
            .filter(|logger| logger.name.is_empty())
            .for_each(|logger| logger.name = ROOT.into());
        // Stable, so that a configured logger is kept over a mere mention of its name.
        loggers.sort_by(|a, b| (a.name != ROOT, &a.name).cmp(&(b.name != ROOT, &b.name)));
        loggers.dedup_by(|later, earlier| later.name == earlier.name);
        let with_levels: Vec<LoggerFacts> =
            loggers.iter().filter(|logger| logger.level.is_some()).cloned().collect();
        for logger in &mut loggers {
            let nearest = with_levels
                .iter()
                .rfind(|parent| parent.name == ROOT || is_within(&logger.name, &parent.name));
            logger.effective_level = nearest.and_then(|parent| parent.level.clone());
            logger.framework = self.name.into();
        }
        Ok(loggers)
    }
}

fn flatten(value: serde_json::Value, loggers: &mut Vec<LoggerFacts>) -> Result<()> {
    match value {
        serde_json::Value::Array(items) => items.into_iter().try_for_each(|item| flatten(item, loggers)),
        logger => Ok(serde_json::from_value(logger).map(|logger| loggers.push(logger))?),
    }
}

fn is_within(name: &str, parent: &str) -> bool {
    name.strip_prefix(parent).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

pub fn run(vm: Vm, env: &mut Env, arguments: &Logger) -> Result<Finding> {
    let classes = Classes::read(vm, env)?;
    let chosen = classes.of_chosen_loader(env, &arguments.loader)?.map(|loaded| loaded.loader_hash);
    let name =
        arguments.name.as_deref().map(|name| if name.eq_ignore_ascii_case(ROOT) { ROOT } else { name });
    let mut all = Vec::new();
    for framework in FRAMEWORKS {
        let markers = classes
            .all
            .iter()
            .filter(|loaded| loaded.name == framework.marker && vm.is_initialized(&loaded.class));
        for marker in markers.filter(|marker| chosen.is_none_or(|hash| hash == marker.loader_hash)) {
            let loader = marker.loader(vm, env)?;
            let given = Given { loader: loader.as_deref(), ..Given::default() };
            let mut loggers = framework.loggers(vm, env, given)?;
            if let (Some(name), Some(level)) = (name, &arguments.level)
                && loggers.iter().any(|logger| is_within(&logger.name, name))
            {
                let own_name = if name == ROOT { framework.root_name } else { name };
                ask::<()>(
                    vm,
                    env,
                    framework.set,
                    Given { texts: &[own_name, &framework.level(level)?], ..given },
                )?;
                loggers = framework.loggers(vm, env, given)?;
            }
            all.extend(
                loggers
                    .into_iter()
                    .map(|logger| LoggerFacts { loader_hash: marker.facts().loader_hash, ..logger }),
            );
        }
    }
    ensure!(!all.is_empty(), "this JVM has not started Logback, Log4j 2 or java.util.logging");
    if let Some(name) = name.filter(|name| !all.iter().any(|logger| is_within(&logger.name, name))) {
        let near = nearest(name, all.iter().map(|logger| logger.name.as_str()));
        let hint = near.map_or("--include-no-appender lists them all".into(), |near| {
            format!("did you mean {}?", quote(near))
        });
        bail!("there is no logger {}; {hint}", quote(name));
    }
    let has_appenders =
        |logger: &LoggerFacts| logger.appenders.as_ref().is_some_and(|appenders| !appenders.is_empty());
    all.retain(|logger| {
        name.map_or(arguments.include_no_appender || has_appenders(logger), |name| {
            is_within(&logger.name, name)
        })
    });
    Ok(Finding::Logger { loggers: all })
}
