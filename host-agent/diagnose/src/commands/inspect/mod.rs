//! The commands that look at the JVM as it is, or change one thing in it.

mod bytecode;
mod classes;
mod histogram;
mod loaded;
mod loaders;
mod logger;
mod machine;
mod query;
mod retransform;
mod threads;
mod values;

use anyhow::Result;
use sandweft_jvm::Env;
use sandweft_model::control::Reply;
use sandweft_model::control::inspect::{Finding, Inspect};

use crate::Session;
use crate::escort::escorted;

pub fn run(session: &mut Session, env: &mut Env, command: Inspect) -> Result<()> {
    match command {
        // These call only the JDK, which answers at once.
        Inspect::Thread(_) | Inspect::Dashboard(_) | Inspect::Jvm | Inspect::Memory | Inspect::Sysenv(_) => {
            answer(session, env, command)
        }
        _ => escorted(session, env, |session, env| answer(session, env, command)),
    }
}

fn answer(session: &mut Session, env: &mut Env, command: Inspect) -> Result<()> {
    let vm = session.vm;
    let finding = match command {
        Inspect::Thread(arguments) => Finding::Thread(threads::run(session, env, &arguments)?),
        Inspect::Dashboard(arguments) => return machine::dashboard(session, env, &arguments),
        Inspect::Jvm => Finding::Jvm { facts: machine::facts(vm, env)? },
        Inspect::Memory => Finding::Memory(machine::memory(vm, env)?),
        Inspect::Sysenv(arguments) => machine::sysenv(arguments)?,
        Inspect::Vmoption(arguments) => machine::vmoption(vm, env, &arguments)?,
        Inspect::Heapdump(arguments) => machine::heapdump(vm, env, arguments)?,
        Inspect::Sc(arguments) => classes::search(session, env, &arguments)?,
        Inspect::Sm(arguments) => classes::methods(session, env, &arguments)?,
        Inspect::Classloader(arguments) => loaders::run(vm, env, &arguments)?,
        Inspect::Dump(arguments) => bytecode::dump(vm, env, &arguments)?,
        Inspect::Jad(arguments) => bytecode::with_nested_classes(vm, env, &arguments)?,
        Inspect::Retransform(arguments) => retransform::run(&session.diagnosis.weaving, env, arguments)?,
        Inspect::Getstatic(arguments) => return values::getstatic(session, env, &arguments),
        Inspect::Ognl(arguments) => values::ognl(vm, env, arguments)?,
        Inspect::Vmtool(arguments) => return values::vmtool(session, env, arguments),
        Inspect::Logger(arguments) => logger::run(session, env, &arguments)?,
    };
    session.send(Reply::Inspect(finding))
}
