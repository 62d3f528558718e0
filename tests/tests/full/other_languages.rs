//! Reporters that are not written in Rust.

use sandweft_tests::{PluginProject, tools};

#[test]
fn a_python_reporter_runs() {
    tools::install("componentize-py");
    PluginProject::new(&["reporter", "in-python", "--language", "python"]).check_as_the_reporter_template();
}

#[test]
fn a_javascript_reporter_runs() {
    tools::install("jco");
    PluginProject::new(&["reporter", "in-javascript", "--language", "javascript"])
        .check_as_the_reporter_template();
}
