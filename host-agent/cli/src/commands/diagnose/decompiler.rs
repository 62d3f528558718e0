//! Runs a decompiler, outside the target.

use std::path::{Path, PathBuf};
use std::{env, fs, process};

use anyhow::{Context, Result, ensure};
use sandweft_model::control::inspect::classes::{Bytecode, Jad};
use sandweft_model::problem::{nearest, quote};
use sandweft_weaver::Class;

use super::class_files::save;
use super::line_numbers;

const DECOMPILER: &str = "SANDWEFT_DECOMPILER";
/// Where Maven keeps the decompilers that we know, CFR first because it runs on any JDK.
const MAVEN_FOLDERS: [&str; 2] = [".m2/repository/org/benf/cfr", ".m2/repository/org/vineflower/vineflower"];

pub(super) fn decompile(classes: &[Bytecode], jad: &Jad, pid: i32) -> Result<String> {
    let jar = find_decompiler()?;
    if let Some(method) = &jad.method {
        check_declared(&classes[0], method)?;
    }
    let (folder, sources) = (tempfile::tempdir()?, tempfile::tempdir()?);
    let files =
        classes.iter().map(|bytecode| save(folder.path(), "", bytecode)).collect::<Result<Vec<_>>>()?;
    let mut java = process::Command::new(find_java(pid));
    // These would load agents into the decompiler, or print about it.
    java.env_remove("JAVA_TOOL_OPTIONS")
        .env_remove("JDK_JAVA_OPTIONS")
        .args(["-XX:TieredStopAtLevel=1", "-jar"])
        .arg(&jar);
    let is_cfr = jar.file_name().is_some_and(|name| name.to_string_lossy().contains("cfr"));
    if is_cfr {
        java.arg(&files[0]).args([
            "--comments",
            "false",
            "--showversion",
            "false",
            "--outputencoding",
            "UTF-8",
        ]);
        java.args(["--trackbytecodeloc", &jad.line_numbers.to_string()]);
        java.args(jad.method.iter().flat_map(|method| ["--methodname", method]));
    } else {
        ensure!(
            jad.method.is_none(),
            "Vineflower shows whole classes only; leave out the method, or use CFR"
        );
        if jad.line_numbers {
            java.args(["--bytecode-source-mapping=1", "--__dump_original_lines__=1"]);
        }
        java.args(["--silent", "--folder"]).args([folder.path(), sources.path()]);
    }
    let output =
        java.output().context("cannot run java for the decompiler; put one on PATH, or set JAVA_HOME")?;
    // CFR prints the source, and Vineflower saves it.
    let mut source = output.stdout;
    for file in walkdir::WalkDir::new(sources.path())
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file())
    {
        source.extend(fs::read(file.path())?);
    }
    let source = match String::from_utf8_lossy(&source) {
        source if !jad.line_numbers => source.into_owned(),
        source if is_cfr => line_numbers::of_cfr(&source, classes),
        source => line_numbers::of_vineflower(&source),
    };
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success() && !source.is_empty(),
        "the decompiler gave no source: {}",
        complaint.trim()
    );
    Ok(source)
}

/// CFR's own answer to a wrong name is a stack trace.
fn check_declared(Bytecode { class, bytes }: &Bytecode, method: &str) -> Result<()> {
    let names: Vec<_> =
        Class::parse(&bytes.0)?.methods().iter().map(|method| method.name().into_owned()).collect();
    ensure!(
        names.iter().any(|name| name == method),
        "{} declares no method {}; {}",
        class.name,
        quote(method),
        nearest(method, names.iter().map(String::as_str))
            .map_or("`sm` lists its methods".into(), |near| format!("did you mean {}?", quote(near)))
    );
    Ok(())
}

fn find_decompiler() -> Result<PathBuf> {
    let in_maven = |folder: &str| {
        let files =
            walkdir::WalkDir::new(env::home_dir()?.join(folder)).sort_by_file_name().into_iter().flatten();
        files
            .map(walkdir::DirEntry::into_path)
            .filter(|file| file.extension().is_some_and(|end| end == "jar"))
            .last()
    };
    let found =
        env::var_os(DECOMPILER).map(PathBuf::from).or_else(|| MAVEN_FOLDERS.into_iter().find_map(in_maven));
    found.with_context(|| {
        format!("jad needs CFR or Vineflower: set {DECOMPILER} to its jar, or run `mvn dependency:get -Dartifact=org.benf:cfr:0.152`")
    })
}

/// The user's own, or else the target's, provided that it is this user's process.
fn find_java(pid: i32) -> PathBuf {
    use std::os::unix::fs::MetadataExt;
    let folders = env::var_os("JAVA_HOME").map(|home| Path::new(&home).join("bin")).into_iter();
    let path = env::var_os("PATH").unwrap_or_default();
    let own =
        folders.chain(env::split_paths(&path)).map(|folder| folder.join("java")).find(|java| java.is_file());
    let is_ours = fs::metadata(format!("/proc/{pid}"))
        .is_ok_and(|process| process.uid() == rustix::process::geteuid().as_raw());
    let targets =
        fs::read_link(format!("/proc/{pid}/exe")).ok().filter(|exe| is_ours && exe.ends_with("java"));
    own.or(targets).unwrap_or("java".into())
}
