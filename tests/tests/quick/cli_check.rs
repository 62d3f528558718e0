//! `sandweft check`.

use sandweft_tests::{Folder, Output, cli};

fn check_file(text: &str) -> Output {
    let folder = Folder::new();
    folder.write("agent.yaml", text);
    let output = cli(["check", "agent.yaml"]).in_folder(&folder).output();
    assert_eq!(folder.list("."), ["agent.yaml"], "checking must change nothing");
    output
}

#[test]
fn good_options_pass_however_they_are_pasted() {
    for start in ["", "-agentpath:/opt/libsandweft.so=", "-javaagent:sandweft.jar="] {
        let output = cli(["check", &format!("{start}reporter=file,metricInterval=5000")]).run();
        assert!(output.stdout.contains("file every 5s") && output.stderr.is_empty());
    }
}

#[test]
fn every_bad_option_is_named() {
    let output = cli(["check", "metricinterval=5,reporter=file,rollingSize=big,ioProfiling=maybe"]).output();
    assert_eq!((output.status.code(), output.stdout.as_str()), (Some(1), ""));
    for words in ["`metricInterval`", "rollingSize", "ioProfiling=maybe"] {
        output.log_with(words);
    }
}

#[test]
fn a_file_saved_on_windows_passes() {
    let output =
        check_file("\u{feff}reporter: file\r\n\r\noutputDir: out\r\nmetricInterval: 2s\r\n").success();
    assert!(output.stdout.contains("file every 2s"));
}

#[test]
fn the_line_at_fault_is_given_in_every_section() {
    let output = check_file(
        "tag: a\nmetricInterval: soon\noverride:\n  a: {noop: true}\n  b:\n    sampleinterval: 5\n  \
         c: {reporter: file, rollingSize: big}\n",
    );
    assert_eq!(output.status.code(), Some(1));
    assert!(output.log_with("agent.yaml:2:").contains("metricInterval=soon"));
    assert!(output.log_with("agent.yaml:6:").contains("`sampleInterval`"));
    assert!(output.log_with("rollingSize").contains("`c`"));
}

#[test]
fn broken_files_fail() {
    for (text, words) in [
        ("tag: a\nreporter: [file\n", "agent.yaml:"),
        ("reporter: x\nplugins: {x: {path: gone.wasm}}\n", "gone.wasm"),
    ] {
        let output = check_file(text);
        output.log_with(words);
        assert_eq!(output.status.code(), Some(1));
    }
    let output = cli(["check", "missing.yaml"]).output();
    output.log_with("missing.yaml");
    assert_eq!(output.status.code(), Some(1));
}
