//! `vmtool --action heapAnalyze`, from the JVM's own class histogram.

use anyhow::{Context, Result};
use sandweft_jvm::{Env, Vm};
use sandweft_model::control::inspect::values::{ClassShare, Histogram};
use sandweft_model::interception::take_source_type;

use super::query::{BEANS, DIAGNOSTICS, Given, ask};

/// The JVM's text has a line for each class, the largest first. This much holds thousands of them.
const MAX_CHARACTERS: usize = 1 << 20;

pub fn take(vm: Vm, env: &mut Env, count: usize) -> Result<Histogram> {
    let commands =
        if vm.release() > 8 { "@com.sun.management.internal.DiagnosticCommandImpl@" } else { BEANS };
    // The first call loads the native library that the second needs.
    let query = format!(
        r#"{DIAGNOSTICS}, #text = {commands}getDiagnosticCommandMBean().executeDiagnosticCommand("GC.class_histogram"),
        #cut = @java.nio.CharBuffer@wrap(#text), #length = #cut.length(),
        {{#cut.subSequence(0, @Math@min(#length, {MAX_CHARACTERS})).toString(), #cut.subSequence(@Math@max(#length - 100, 0), #length).toString()}}"#
    );
    let [head, tail]: [String; 2] = ask(vm, env, &query, Given::default())?;
    parse(&head, &tail, count).with_context(|| format!("the JVM gave no histogram: {}", tail.trim()))
}

fn parse(head: &str, tail: &str, count: usize) -> Option<Histogram> {
    let share = |line: &str| {
        let mut words = line.strip_suffix('\n')?.split_whitespace().skip(1);
        let (instances, bytes, name) =
            (words.next()?.parse().ok()?, words.next()?.parse().ok()?, words.next()?);
        let array = name.starts_with('[').then(|| take_source_type(&mut &*name)).flatten();
        Some(ClassShare { class_name: array.unwrap_or_else(|| name.into()), instances, bytes })
    };
    let mut totals = tail.rsplit_once("Total")?.1.split_whitespace().map(str::parse);
    Some(Histogram {
        instances: totals.next()?.ok()?,
        bytes: totals.next()?.ok()?,
        classes: head.split_inclusive('\n').filter_map(share).take(count).collect(),
    })
}
