//! Marks decompiled statements with their lines in the original source, as `/*12*/` in the margin.

use std::collections::HashMap;

use sandweft_model::control::inspect::classes::Bytecode;
use sandweft_model::interception::take_source_type;
use sandweft_weaver::{Class, Method};

const CFR_TABLES: &str = "------------------\nLine number table:\n";

/// Vineflower ends a line with `// 12 13`.
pub fn of_vineflower(source: &str) -> String {
    with_margin(source.lines().map(|line| {
        let numbered = line.rsplit_once("// ").and_then(|(code, numbers)| {
            let numbers: Vec<u16> =
                numbers.split(' ').map(|number| number.parse().ok()).collect::<Option<_>>()?;
            Some((numbers.first().copied(), code))
        });
        numbered.unwrap_or((None, line))
    }))
}

/// CFR follows the source with a table for each method: its signature, then rows of `Line PRINTED : OFFSET`.
/// It names no class, so a signature that an anonymous class shares with another is left unmarked.
pub fn of_cfr(output: &str, classes: &[Bytecode]) -> String {
    let (source, tables) = output.rsplit_once(CFR_TABLES).unwrap_or((output, ""));
    let outer = classes.first().map_or("", |outer| &outer.class.name);
    // Member classes have no tables.
    let has_tables = |bytecode: &&Bytecode| {
        let nested = bytecode.class.name.strip_prefix(outer).unwrap_or_default();
        nested.is_empty()
            || nested.split('$').any(|part| part.starts_with(|first: char| first.is_ascii_digit()))
    };
    let classes: Vec<Class> =
        classes.iter().filter(has_tables).flat_map(|bytecode| Class::parse(&bytecode.bytes.0)).collect();
    let mut numbers = HashMap::new();
    for table in tables.trim().split("\n\n") {
        let mut rows = table.lines();
        let Some(lines) = rows.next().and_then(|signature| the_only(&classes, signature)?.lines().ok())
        else {
            continue;
        };
        numbers.extend(rows.filter_map(|row| {
            let (printed, offset) = row.strip_prefix("Line ")?.split_once("\t: ")?;
            let (printed, offset): (usize, u16) = (printed.parse().ok()?, offset.parse().ok()?);
            Some((printed, lines.iter().rfind(|(start, _)| *start <= offset)?.1))
        }));
    }
    with_margin(source.lines().zip(1..).map(|(line, printed)| (numbers.get(&printed).copied(), line)))
}

/// The signature reads as `put(T java.util.List<? extends T> int[] )`.
fn the_only<'a>(classes: &'a [Class], signature: &str) -> Option<&'a Method<'a>> {
    let (name, parameters) = signature.strip_suffix(')')?.split_once('(')?;
    let mut depth = 0;
    let erased: String = parameters
        .chars()
        .filter(|&character| {
            depth += i32::from(character == '<') - i32::from(character == '>');
            depth == 0 && character != '>'
        })
        .collect();
    let fits = |method: &&Method| {
        let descriptor = method.descriptor();
        let mut rest = descriptor.trim_start_matches('(');
        let types: Vec<String> = std::iter::from_fn(|| take_source_type(&mut rest)).collect();
        // A type variable has no package, and stands for any class.
        let is_variable = |printed: &str| printed.starts_with(char::is_uppercase) && !printed.contains('.');
        let is_like =
            |(printed, real): (&str, &String)| printed == real || is_variable(printed) && real.contains('.');
        erased.split_whitespace().count() == types.len() && erased.split_whitespace().zip(&types).all(is_like)
    };
    let methods = classes.iter().flat_map(Class::methods);
    let mut found = methods.filter(|method| method.name() == name && !method.is_bridge()).filter(fits);
    found.next().filter(|_| found.next().is_none())
}

fn with_margin<'a>(lines: impl Iterator<Item = (Option<u16>, &'a str)>) -> String {
    let lines: Vec<_> = lines.collect();
    let digits = lines.iter().filter_map(|(number, _)| *number).max().map(|most| most.to_string().len());
    let marked = |&(number, line): &(Option<u16>, &str)| match (number, digits) {
        (Some(number), Some(digits)) => format!("/*{number:digits$}*/ {line}\n"),
        (None, Some(digits)) if !line.is_empty() => format!("  {:digits$}   {line}\n", ""),
        _ => format!("{line}\n"),
    };
    lines.iter().map(marked).collect()
}
