//! Reads how this JVM was started.

use jni::jni_str;
use sandweft_jvm::{Calls, Env, Result, Vm, caught};
use sandweft_pipeline::identity::Launch;

use crate::container::Container;

pub fn read(vm: Vm, env: &mut Env) -> Launch {
    let raw = std::fs::read("/proc/self/cmdline").unwrap_or_default();
    let command_line: Vec<String> =
        String::from_utf8_lossy(&raw).split_terminator('\0').map(str::to_owned).collect();
    let container = Container::of_this_process();
    Launch {
        memory_limit_bytes: container.memory_limit(),
        cpu_quota: container.cpu_quota(),
        pid: std::process::id(),
        host_name: rustix::system::uname().nodename().to_str().ok().map(str::to_owned),
        jvm_arguments: caught(env, |env| jvm_arguments(vm, env)).unwrap_or_default(),
        command_line,
        class_path: vm.system_property(env, c"java.class.path").unwrap_or_default(),
        java_command: vm.system_property(env, c"sun.java.command").unwrap_or_default(),
        spark_app_id: vm.system_property(env, c"spark.app.id"),
    }
}

fn jvm_arguments(vm: Vm, env: &mut Env) -> Result<Vec<String>> {
    let arguments = if vm.release() == 8 {
        let factory = env.find_class(jni_str!("sun/management/ManagementFactoryHelper"))?;
        let runtime =
            env.call_static(&factory, "getRuntimeMXBean", "()Ljava/lang/management/RuntimeMXBean;")?;
        let list = env.call(&runtime, "getInputArguments", "()Ljava/util/List;")?.l()?;
        env.list_elements(&list)?
    } else {
        let class = env.find_class(jni_str!("jdk/internal/misc/VM"))?;
        let array = env.call_static(&class, "getRuntimeArguments", "()[Ljava/lang/String;")?;
        env.array_elements(array)?
    };
    arguments.iter().map(|argument| env.text(argument)).collect()
}
