//! The CLI's half of `dump` and `jad`: what becomes of the class files that the agent sends.

use std::fs;
use std::iter::repeat;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use sandweft_model::control::inspect::classes::Bytecode;
use sandweft_model::control::inspect::{Finding, Inspect};
use sandweft_model::control::{Command, Reply};

use super::decompiler::decompile;

/// Turns the bytecode that the agent sent into what `command` promised. Other replies pass through.
pub fn finish(command: &Command, reply: Reply, pid: i32) -> Result<Reply> {
    let (Command::Inspect(command), Reply::Inspect(Finding::Bytecode { classes })) = (command, &reply) else {
        return Ok(reply);
    };
    Ok(Reply::Inspect(match command {
        Inspect::Jad(jad) => {
            let class = classes.first().context("the agent sent no class")?.class.clone();
            for (folder, bytecode) in jad.directory.iter().flat_map(|folder| repeat(folder).zip(classes)) {
                save(folder, "", bytecode)?;
            }
            Finding::Jad { class, source: decompile(classes, jad, pid)?, source_only: jad.source_only }
        }
        Inspect::Dump(dump) => {
            // Loaders have folders of their own only if they must.
            let is_mixed =
                classes.iter().any(|other| other.class.loader_hash != classes[0].class.loader_hash);
            let files = classes.iter().map(|bytecode| {
                let loader = if is_mixed { bytecode.class.loader_hash.as_str() } else { "" };
                Ok(save(&dump.directory, loader, bytecode)?.display().to_string())
            });
            Finding::Dump { files: files.collect::<Result<_>>()? }
        }
        _ => return Ok(reply),
    }))
}

pub(super) fn save(folder: &Path, subfolder: &str, Bytecode { class, bytes }: &Bytecode) -> Result<PathBuf> {
    // The names come from the target, which may be another user's.
    let relative = Path::new(subfolder).join(class.name.replace('.', "/") + ".class");
    ensure!(
        relative.components().all(|part| matches!(part, Component::Normal(_))),
        "{} is not a class name",
        class.name
    );
    let file = folder.join(relative);
    let written =
        fs::create_dir_all(file.parent().unwrap_or(folder)).and_then(|()| fs::write(&file, &bytes.0));
    written.with_context(|| format!("cannot write {}", file.display()))?;
    Ok(file)
}
