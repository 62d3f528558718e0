//! The ProcessInfo record.

use sandweft_model::record::RecordKind;
use sandweft_model::{secrets, units};
use serde::Serialize;

use crate::encoder::{Encoder, MAX_TEXT_BYTES, encoded_width};
use crate::identity::Launch;

#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct ProcessInfo<'a> {
    agent_version: &'a str,
    jvm_input_arguments: &'a str,
    jvm_class_path: &'a str,
    cmdline: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    xmx_bytes: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    memory_limit_bytes: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cpu_quota: Option<f64>,
    /// Left out if there is no Java command; null if that lacks the argument.
    #[serde(skip_serializing_if = "Option::is_none")]
    app_jar: Option<Option<&'a str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    app_class: Option<Option<&'a str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fragment_seq: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fragment_count: Option<usize>,
}

pub fn report(encoder: &mut Encoder, launch: &Launch, redact: bool) {
    let shown =
        |arguments: &[String]| if redact { secrets::redact_arguments(arguments) } else { arguments.to_vec() };
    let cmdline: String = shown(&launch.command_line).into_iter().map(|argument| argument + " ").collect();
    // The command line holds both, so they stand in only when it cannot be read.
    let (arguments, class_path) = match cmdline.is_empty() {
        true => (shown(&launch.jvm_arguments).join(" "), launch.class_path.as_str()),
        false => (String::new(), ""),
    };
    let program_argument = |flag| {
        let value = launch.program_argument(flag).map(|value| shown(&[value.to_owned()]).concat());
        (!launch.java_command.is_empty()).then_some(value)
    };
    let (app_jar, app_class) = (program_argument("--jar"), program_argument("--class"));
    let xmx = launch.jvm_arguments.iter().rev().find_map(|argument| argument.strip_prefix("-Xmx"));
    let base = ProcessInfo {
        agent_version: env!("CARGO_PKG_VERSION"),
        xmx_bytes: xmx.and_then(|size| units::parse_size(size).ok()),
        memory_limit_bytes: launch.memory_limit_bytes,
        cpu_quota: launch.cpu_quota,
        app_jar: app_jar.as_ref().map(Option::as_deref),
        app_class: app_class.as_ref().map(Option::as_deref),
        ..ProcessInfo::default()
    };

    let mut records = encoder.records(RecordKind::ProcessInfo);
    let texts = [arguments.as_str(), class_path, cmdline.as_str()];
    if texts.iter().flat_map(|text| text.chars()).map(encoded_width).sum::<usize>() <= MAX_TEXT_BYTES {
        records.push(&ProcessInfo {
            jvm_input_arguments: &arguments,
            jvm_class_path: class_path,
            cmdline: &cmdline,
            ..base
        });
        return;
    }
    let fragments: Vec<ProcessInfo> = (pieces(&arguments)
        .map(|jvm_input_arguments| ProcessInfo { jvm_input_arguments, ..base }))
    .chain(pieces(class_path).map(|jvm_class_path| ProcessInfo { jvm_class_path, ..base }))
    .chain(pieces(&cmdline).map(|cmdline| ProcessInfo { cmdline, ..base }))
    .collect();
    for (index, fragment) in fragments.iter().enumerate() {
        records.push(&ProcessInfo {
            fragment_seq: Some(index),
            fragment_count: Some(fragments.len()),
            ..*fragment
        });
    }
}

/// Cuts between characters, into pieces that each fit a record once encoded.
fn pieces(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let mut bytes = 0;
        let end = rest.find(|character| {
            bytes += encoded_width(character);
            bytes > MAX_TEXT_BYTES
        });
        let piece;
        (piece, rest) = rest.split_at(end.unwrap_or(rest.len()));
        (!piece.is_empty()).then_some(piece)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::encoder::tests::encoded;

    #[test]
    fn a_long_command_line_is_sent_whole_in_fragments() {
        let argument = "😀\"\u{1}".repeat(150_000);
        let launch = Launch { command_line: vec![argument.clone()], ..Launch::default() };
        let records = encoded(|encoder| report(encoder, &launch, false));
        let joined: String = records.iter().map(|record| record["cmdline"].as_str().unwrap()).collect();
        assert!(joined == argument + " ");
        assert_eq!((&records[2]["fragmentSeq"], &records[2]["fragmentCount"]), (&2.into(), &3.into()));
    }
}
