//! The JVMs on this host, those in containers too. Listing only reads `/proc`.

use std::path::Path;

use anyhow::{Context, Result, bail};
use sandweft_model::control::socket_name;
use sandweft_model::problem::quote;
use serde::Serialize;

use crate::folder::Folder;
use crate::target::{Target, is_named};

/// The launcher's options whose value is the next argument.
const OPTIONS_WITH_VALUE: &[&str] = &[
    "-cp",
    "-classpath",
    "--class-path",
    "-p",
    "--module-path",
    "--upgrade-module-path",
    "--add-modules",
    "--limit-modules",
    "--add-exports",
    "--add-opens",
    "--add-reads",
    "--patch-module",
    "--enable-native-access",
    "--source",
];

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Jvm {
    pub pid: i32,
    pub uid: u32,
    /// Its pid inside its container, if it has another there.
    pub container_pid: Option<u32>,
    pub uptime_seconds: u64,
    /// Whether the agent's control socket is there.
    pub attached: bool,
    /// The main class or jar. The arguments are left out, as they may hold secrets.
    pub main: String,
}

pub fn list_jvms() -> Result<Vec<Jvm>> {
    let processes = procfs::process::all_processes().context("cannot read /proc")?;
    Ok(processes.flatten().filter_map(|process| describe(&Target::new(process.pid).ok()?)).collect())
}

fn describe(target: &Target) -> Option<Jvm> {
    let is_jvm = match target.mapped_files() {
        Ok(files) => files.iter().any(|file| is_named(file, "libjvm.so")),
        // Another user's process shows only its name.
        Err(_) => target.process.stat().ok()?.comm == "java",
    };
    let has_socket = |tmp: Folder| tmp.join(socket_name(target.own_pid)).exists();
    is_jvm.then(|| Jvm {
        pid: target.pid,
        uid: target.uid,
        container_pid: Some(target.own_pid).filter(|&own| own != target.pid as u32),
        uptime_seconds: target.age().as_secs(),
        attached: Folder::open(target, Path::new("/tmp")).is_ok_and(has_socket),
        main: main_of(&target.process.cmdline().unwrap_or_default()).into(),
    })
}

fn main_of(command_line: &[String]) -> &str {
    let Some((program, arguments)) = command_line.split_first() else { return "" };
    // Any other program that holds a JVM has arguments of its own kind.
    if Path::new(program).ends_with("java") {
        let mut arguments = arguments.iter();
        while let Some(argument) = arguments.next() {
            if OPTIONS_WITH_VALUE.contains(&argument.as_str()) {
                arguments.next();
            } else if let Some(module) = argument.strip_prefix("--module=") {
                return module;
            } else if !argument.starts_with(['-', '@']) {
                return argument;
            }
        }
    }
    program
}

/// A pid, or the one JVM whose main class or jar has this name, with or without its package or folder.
pub fn resolve(name: &str) -> Result<i32> {
    if let Ok(pid) = name.parse() {
        return Ok(pid);
    }
    let found: Vec<Jvm> = list_jvms()?.into_iter().filter(|jvm| is_called(&jvm.main, name)).collect();
    match found.as_slice() {
        [jvm] => Ok(jvm.pid),
        [] => bail!("no JVM runs {}; give a pid or a main class that `sandweft ps` shows", quote(name)),
        _ => {
            let pids: Vec<_> = found.iter().map(|jvm| jvm.pid.to_string()).collect();
            bail!("several JVMs run {}; give one of their pids: {}", quote(name), pids.join(", "))
        }
    }
}

fn is_called(main: &str, name: &str) -> bool {
    let separators: &[char] = if main.ends_with(".jar") { &['/'] } else { &['/', '.'] };
    !name.is_empty()
        && main.strip_suffix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with(separators))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_main_class_is_found_among_options() {
        let main = |line: &str| main_of(&line.split(' ').map(String::from).collect::<Vec<_>>()).to_owned();
        assert_eq!(main("/jdk/bin/java -Xmx1g -cp a.jar:b --add-opens x/y=z @more a.Main secret"), "a.Main");
        assert_eq!(main("java -Dx=y -jar /srv/shop.jar --password x"), "/srv/shop.jar");
        assert_eq!(main("java -p mods -m shop/a.Main"), "shop/a.Main");
        assert_eq!(main("/usr/bin/jsvc -user x a.Main"), "/usr/bin/jsvc");
    }

    #[test]
    fn a_name_matches_whole_parts_only() {
        assert!(is_called("a.b.Main", "Main") && is_called("a.b.Main", "a.b.Main"));
        assert!(is_called("/srv/shop.jar", "shop.jar"));
        assert!(
            !is_called("a.b.OldMain", "Main") && !is_called("/srv/shop.jar", "jar") && !is_called("", "")
        );
    }
}
