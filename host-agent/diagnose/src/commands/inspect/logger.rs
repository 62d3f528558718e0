//! `logger`, for Logback, Log4j 2 and java.util.logging. It starts none that the application has not.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use sandweft_jvm::{Calls, Env, Vm};
use sandweft_model::control::inspect::Finding;
use sandweft_model::control::inspect::logger::{Logger, LoggerFacts};
use sandweft_model::expression::Expression;
use sandweft_model::problem::{nearest, quote};

use super::loaded::Classes;
use super::query::{Given, Query, ask};
use crate::Session;

const ROOT: &str = "ROOT";
const JUL: &str = "java.util.logging";

struct Framework {
    name: &'static str,
    /// It is in use in each loader that has initialised this class.
    marker: &'static str,
    /// Each gives Java collections, and then describes one of their elements. The root may have an empty name.
    lists: &'static [(&'static str, &'static str)],
    /// Takes the logger's name and the level.
    set: &'static str,
    root_name: &'static str,
    /// If not, a package that has no logger is set through the loggers in it.
    keeps_new_loggers: bool,
    /// Its names for [`LEVELS`].
    levels: [&'static str; 7],
}

/// The names that every framework answers to, besides its own.
const LEVELS: [&str; 7] = ["ALL", "TRACE", "DEBUG", "INFO", "WARN", "ERROR", "OFF"];

const LOG4J_CONFIG: &str =
    r#"#{"name": getName(), "level": getLevel().toString(), "appenders": getAppenders().{"" + getName()}}"#;

const FRAMEWORKS: &[Framework] = &[
    Framework {
        name: "Logback",
        marker: "ch.qos.logback.classic.LoggerContext",
        lists: &[(
            "#context = @org.slf4j.LoggerFactory@getILoggerFactory(),
                #context instanceof ch.qos.logback.classic.LoggerContext ? #context.getLoggerList() : null",
            r#"#{"name": getName(), "level": getLevel().toString(), "appenders": aai.appenderList.{"" + getName()}}"#,
        )],
        set: "@org.slf4j.LoggerFactory@getILoggerFactory().getLogger(instances[0])
            .setLevel(@ch.qos.logback.classic.Level@toLevel(instances[1]))",
        root_name: ROOT,
        keeps_new_loggers: true,
        levels: LEVELS,
    },
    Framework {
        name: "Log4j 2",
        marker: "org.apache.logging.log4j.core.LoggerContext",
        lists: &[
            (
                "@org.apache.logging.log4j.LogManager@getFactory().getSelector().getLoggerContexts()
                    .{@java.util.Collections@singleton(getConfiguration().getRootLogger())}",
                LOG4J_CONFIG,
            ),
            (
                "@org.apache.logging.log4j.LogManager@getFactory().getSelector().getLoggerContexts()
                    .{new java.util.ArrayList(getConfiguration().getLoggers().values())}",
                LOG4J_CONFIG,
            ),
            (
                "@org.apache.logging.log4j.LogManager@getFactory().getSelector().getLoggerContexts().{getLoggers()}",
                r#"#{"name": getName()}"#,
            ),
        ],
        set: "#name = instances[0], #level = @org.apache.logging.log4j.Level@valueOf(instances[1]),
            @org.apache.logging.log4j.LogManager@getFactory().getSelector().getLoggerContexts().{
                #config = getConfiguration(), #nearest = #config.getLoggerConfig(#name),
                #nearest.getName() == #name ? #nearest.setLevel(#level)
                    : #config.addLogger(#name, new org.apache.logging.log4j.core.config.LoggerConfig(#name, #level, true)),
                updateLoggers() }, null",
        root_name: "",
        keeps_new_loggers: true,
        levels: LEVELS,
    },
    Framework {
        name: JUL,
        marker: "java.util.logging.LogManager",
        lists: &[(
            "@java.util.Collections@list(@java.util.logging.LogManager@getLogManager().getLoggerNames())",
            r#"{@java.util.logging.LogManager@getLogManager().getLogger(#this)}.{? #this != null}.{
                #{"name": getName(), "level": getLevel().getName(), "appenders": getHandlers().{class.name}} }[0]"#,
        )],
        set: "@java.util.logging.LogManager@getLogManager().getLogger(instances[0])
            .setLevel(@java.util.logging.Level@parse(instances[1]))",
        root_name: "",
        keeps_new_loggers: false,
        levels: ["ALL", "FINEST", "FINE", "INFO", "WARNING", "SEVERE", "OFF"],
    },
];

impl Framework {
    fn level(&self, typed: &str) -> Result<String> {
        let typed = typed.to_uppercase();
        let extra: &[&str] = match self.name {
            "Log4j 2" => &["FATAL"],
            JUL => &["FINER", "CONFIG"],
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

    /// One by one, since there may be more than one expression can go through.
    fn unsorted_loggers(&self, vm: Vm, env: &mut Env, given: Given) -> Result<Vec<LoggerFacts>> {
        let mut loggers = Vec::new();
        for (collections, description) in self.lists {
            let describe = Query::of(vm, Expression::about_a_value(description)?, 2);
            for collection in Query::new(vm, collections)?.objects(env, given)? {
                env.with_local_frame(8, |env| {
                    for element in env.list_elements(&collection)? {
                        let given = Given { subject: Some(&element), ..given };
                        loggers.extend(describe.read::<Option<LoggerFacts>>(env, given)?);
                    }
                    anyhow::Ok(())
                })?;
            }
        }
        Ok(loggers)
    }

    fn set_level(
        &self,
        vm: Vm,
        env: &mut Env,
        given: Given,
        loggers: &[LoggerFacts],
        [name, level]: [&str; 2],
    ) -> Result<()> {
        let mut names: Vec<&str> = loggers
            .iter()
            .map(|logger| logger.name.as_str())
            .filter(|other| is_within(other, name))
            .collect();
        if names.contains(&name) || self.keeps_new_loggers && !names.is_empty() {
            names = vec![if name == ROOT { self.root_name } else { name }];
        }
        let set = Query::new(vm, self.set)?;
        names
            .into_iter()
            .try_for_each(|name| set.read(env, Given { texts: &[name, &self.level(level)?], ..given }))
    }

    fn loggers(&self, vm: Vm, env: &mut Env, given: Given) -> Result<Vec<LoggerFacts>> {
        let mut loggers = self
            .unsorted_loggers(vm, env, given)
            .with_context(|| format!("cannot list the loggers of {}", self.name))?;
        loggers
            .iter_mut()
            .filter(|logger| logger.name.is_empty())
            .for_each(|logger| logger.name = ROOT.into());
        // Stable, so that a configured logger is kept over a mere mention of its name.
        loggers.sort_by(|a, b| (a.name != ROOT, &a.name).cmp(&(b.name != ROOT, &b.name)));
        loggers.dedup_by(|later, earlier| later.name == earlier.name);
        let levels: HashMap<String, String> =
            loggers.iter().filter_map(|logger| Some((logger.name.clone(), logger.level.clone()?))).collect();
        for logger in &mut loggers {
            let ancestry = std::iter::successors(Some(&*logger.name), |name| Some(name.rsplit_once('.')?.0));
            logger.effective_level = ancestry.chain([ROOT]).find_map(|name| levels.get(name)).cloned();
            logger.framework = self.name.into();
        }
        Ok(loggers)
    }
}

fn is_within(name: &str, parent: &str) -> bool {
    name.strip_prefix(parent).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// Lowering them unasked would also let through what other loggers send to them.
fn tell_of_stricter_handlers(session: &mut Session, env: &mut Env, level: &str) -> Result<()> {
    const HANDLERS: &str = r#"@java.util.logging.LogManager@getLogManager().getLogger("").getHandlers()"#;
    let level = format!("@java.util.logging.Level@{level}");
    let stricter = format!("{HANDLERS}.{{? getLevel().intValue() > {level}.intValue()}}.{{class.name}}");
    let stricter: Vec<String> = ask(session.vm, env, &stricter, Given::default()).unwrap_or_default();
    if stricter.is_empty() {
        return Ok(());
    }
    let stricter = stricter.join(" and ");
    session.notice(format!(
        "{stricter} still drops such records; lower it too with `ognl '{HANDLERS}.{{setLevel({level})}}'`"
    ))
}

pub fn run(session: &mut Session, env: &mut Env, arguments: &Logger) -> Result<Finding> {
    let vm = session.vm;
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
            if let (Some(name), Some(level)) = (name, &arguments.level) {
                framework.set_level(vm, env, given, &loggers, [name, level])?;
                loggers = framework.loggers(vm, env, given)?;
                if framework.name == JUL && loggers.iter().any(|logger| is_within(&logger.name, name)) {
                    tell_of_stricter_handlers(session, env, &framework.level(level)?)?;
                }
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
