//! The commands that look at a JVM as it is, or change one thing in it. None of them stays woven in.

pub mod classes;
pub mod logger;
pub mod machine;
pub mod threads;
pub mod values;

use clap::Subcommand;
use serde::{Deserialize, Serialize};

use super::examples;

#[derive(Clone, Debug, Subcommand, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Inspect {
    /// List threads, or show the busiest, the blockers or one stack
    #[command(after_help = examples(&["-n 3", "-b", "--state BLOCKED"]))]
    Thread(threads::Thread),
    /// Follow threads, memory and GC live
    Dashboard(machine::Dashboard),
    /// Show facts about the JVM
    Jvm,
    /// Show each memory pool's use
    Memory,
    /// Show environment variables
    Sysenv(machine::Sysenv),
    /// Show the JVM's manageable flags, or show or set one flag
    Vmoption(machine::Vmoption),
    /// Write a heap dump, in the JVM's file system
    Heapdump(machine::Heapdump),
    /// Find loaded classes and their subtypes
    #[command(after_help = examples(&["-d '*OrderService'"]))]
    Sc(classes::Sc),
    /// List the methods that loaded classes declare
    Sm(classes::Sm),
    /// Show class loaders, or find a resource or class through one
    Classloader(classes::Classloader),
    /// Save the running bytecode of classes
    Dump(classes::Dump),
    /// Decompile the running bytecode of a class
    #[command(after_help = examples(&["shop.Cart total"]))]
    Jad(classes::Jad),
    /// Swap in method bodies from class files, or undo that
    Retransform(classes::Retransform),
    /// Show a static field
    #[command(after_help = examples(&["shop.Config RATES 'size()'"]))]
    Getstatic(values::Getstatic),
    /// Evaluate an expression, which may call any method
    #[command(after_help = examples(&["'@shop.Config@LIMIT'", "'@java.lang.System@getProperty(\"user.dir\")'"]))]
    Ognl(values::Ognl),
    /// Find live instances of a class, sum up the heap, collect garbage, or interrupt a thread
    #[command(after_help = examples(&["--className shop.Cache --express 'instances.{size()}'", "--action heapAnalyze"]))]
    Vmtool(values::Vmtool),
    /// Show loggers, or set the level of one
    #[command(after_help = examples(&["--name shop --level debug"]))]
    Logger(logger::Logger),
}

impl Inspect {
    pub fn is_read_only(&self) -> bool {
        match self {
            Self::Dashboard(_) | Self::Jvm | Self::Memory => true,
            // Finding those walks the heap, in a pause.
            Self::Thread(thread) => !thread.locked_synchronizers,
            // Reflection links each class, and loads those that it names.
            Self::Sm(sm) => sm.limit <= classes::USUAL_LIMIT,
            Self::Sc(sc) => !sc.fields && sc.limit <= classes::USUAL_LIMIT,
            Self::Classloader(options) => options.load.is_none() && options.resource.is_none(),
            _ => false,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Finding {
    Thread(threads::Threads),
    Dashboard(machine::Overview),
    Jvm {
        facts: Vec<(String, String)>,
    },
    Memory(machine::Memory),
    Sysenv {
        env: std::collections::BTreeMap<String, String>,
    },
    Vmoption {
        options: Vec<machine::Flag>,
    },
    Heapdump {
        file: String,
    },
    Sc {
        classes: Vec<classes::ClassFacts>,
    },
    Sm {
        methods: Vec<classes::MethodFacts>,
    },
    Classloader {
        loaders: Vec<classes::LoaderFacts>,
        view: classes::LoaderView,
    },
    Urls {
        urls: Vec<String>,
    },
    Origins {
        origins: Vec<classes::Origin>,
    },
    Histogram(values::Histogram),
    /// From the agent; the CLI turns it into [`Self::Dump`] or [`Self::Jad`].
    Bytecode {
        classes: Vec<classes::Bytecode>,
    },
    Dump {
        files: Vec<String>,
    },
    Jad {
        class: classes::ClassFacts,
        source: String,
        source_only: bool,
    },
    Retransform {
        entries: Vec<classes::Swap>,
    },
    /// Of `getstatic`, `ognl` and `vmtool`.
    Value {
        name: Option<String>,
        value: serde_json::Value,
    },
    Logger {
        loggers: Vec<logger::LoggerFacts>,
    },
}
