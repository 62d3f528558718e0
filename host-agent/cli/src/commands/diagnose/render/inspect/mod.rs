//! The findings of the commands that inspect a JVM.

mod classes;
mod threads;

use sandweft_model::control::inspect::Finding;
use sandweft_model::control::inspect::machine::Memory;

use super::Text;
use crate::terminal::{bytes, grouped};

pub fn render(text: &mut Text, finding: &Finding) {
    match finding {
        Finding::Thread(threads) => threads::render(text, threads),
        Finding::Dashboard(overview) => {
            threads::render(text, &overview.threads);
            text.line("");
            memory(text, &overview.memory);
            text.line("");
            let runtime: Vec<String> =
                overview.runtime.iter().map(|(name, value)| format!("{name}: {value}")).collect();
            text.line(runtime.join("   "));
        }
        Finding::Jvm { facts } => {
            text.table(["NAME", "VALUE"], facts.iter().map(|(name, value)| [name, value]))
        }
        Finding::Memory(pools) => memory(text, pools),
        Finding::Sysenv { env } => text.table(["KEY", "VALUE"], env.iter().map(|(key, value)| [key, value])),
        Finding::Vmoption { options } => {
            let rows = options.iter().map(|flag| {
                [&flag.name, &flag.value, &flag.origin, &flag.writeable.to_string()].map(String::clone)
            });
            text.table(["KEY", "VALUE", "ORIGIN", "WRITEABLE"], rows);
        }
        Finding::Heapdump { file } => text.line(file),
        Finding::Sc { classes } => classes.iter().for_each(|class| classes::class(text, class)),
        Finding::Sm { methods } => methods.iter().for_each(|method| classes::method(text, method)),
        Finding::Classloader { loaders, view } => classes::loaders(text, loaders, *view),
        Finding::Urls { urls: lines } | Finding::Dump { files: lines } => {
            lines.iter().for_each(|line| text.line(line))
        }
        Finding::Origins { origins } => classes::origins(text, origins),
        Finding::Histogram(histogram) => {
            let rows = histogram
                .classes
                .iter()
                .map(|class| [bytes(class.bytes as f64), grouped(class.instances), class.class_name.clone()]);
            let all = [bytes(histogram.bytes as f64), grouped(histogram.instances), "all classes".into()];
            text.table(["BYTES", "INSTANCES", "CLASS"], rows.chain([all]));
        }
        Finding::Bytecode { classes } => classes.iter().for_each(|bytecode| text.line(&bytecode.class.name)),
        Finding::Jad { class, source, source_only } => {
            if let Some(details) = class.details.as_ref().filter(|_| !source_only) {
                text.line(format_args!(
                    "// loader: {}",
                    details.loaders.first().map_or("bootstrap", String::as_str)
                ));
                text.line(format_args!("// origin: {}", details.code_source.as_deref().unwrap_or("the JDK")));
            }
            source.lines().for_each(|line| text.line(line.replace('\t', "    ")));
        }
        Finding::Retransform { entries } => {
            let rows = entries
                .iter()
                .map(|swap| [swap.id.to_string(), swap.class_name.clone(), swap.loader_hash.clone()]);
            text.table(["ID", "CLASS", "LOADER"], rows);
        }
        Finding::Value { name, value } => {
            let label = name.as_ref().map(|name| format!("{name} = ")).unwrap_or_default();
            format!("{label}{value:#}").lines().for_each(|line| text.line(line));
        }
        Finding::Logger { loggers } => {
            let rows = loggers.iter().map(|logger| {
                let [level, effective] =
                    [&logger.level, &logger.effective_level].map(|level| level.clone().unwrap_or("-".into()));
                let appenders = logger.appenders.as_deref().unwrap_or_default().join(", ");
                [
                    logger.name.clone(),
                    level,
                    effective,
                    logger.framework.clone(),
                    logger.loader_hash.clone(),
                    appenders,
                ]
            });
            text.table(["LOGGER", "LEVEL", "EFFECTIVE", "FRAMEWORK", "LOADER", "APPENDERS"], rows);
        }
    }
}

fn memory(text: &mut Text, memory: &Memory) {
    let rows = memory.pools.iter().map(|pool| {
        let indent = if pool.name == pool.area || pool.area == "buffers" { "" } else { "  " };
        let share = 100.0 * pool.used as f64 / pool.max.unwrap_or(pool.committed).max(1) as f64;
        let [used, committed] = [pool.used, pool.committed].map(|count| bytes(count as f64));
        let max = pool.max.map_or("-".into(), |max| bytes(max as f64));
        [format!("{indent}{}", pool.name), used, committed, max, format!("{share:.1}%")]
    });
    text.table(["MEMORY", "USED", "COMMITTED", "MAX", "USAGE"], rows);
    text.line("");
    let rows = memory
        .collectors
        .iter()
        .map(|gc| [gc.name.clone(), gc.count.to_string(), format!("{} ms", gc.millis)]);
    text.table(["GC", "COUNT", "TIME"], rows);
}
