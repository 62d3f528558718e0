//! The page: its data as JSON, and the style and scripts that show it.

use std::io::{self, Write};

use serde::Serialize;

use crate::findings::{self, Finding};
use crate::run::Run;
use crate::widgets::{self, STYLE, modules};

/// They share one scope in the page, so each comes after those that it imports.
const MODULES: &[&str] = modules![
    "profile-view",
    "data",
    "summary",
    "fleet",
    "resources",
    "methods",
    "probes",
    "recording",
    "main",
];
/// Whatever is in the records, the page can reach nothing outside itself.
const HEAD: &str = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>Sandweft report</title>
"#;

#[derive(Serialize)]
pub struct Report {
    title: String,
    version: &'static str,
    findings: Vec<Finding>,
    run: Run,
    baseline: Option<Run>,
}

impl Report {
    pub fn new(run: Run, baseline: Option<Run>) -> Self {
        let findings = findings::of(&run, baseline.as_ref());
        Self { title: run.title(), version: env!("CARGO_PKG_VERSION"), findings, run, baseline }
    }

    /// The gravest first.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    pub fn write(&self, mut out: impl Write) -> io::Result<()> {
        // With no `<` in it, nothing can end the element or open a comment.
        let data = serde_json::to_string(self)?.replace('<', "\\u003c");
        let script = widgets::script(MODULES);
        write!(
            out,
            "{HEAD}<style>\n{STYLE}</style>\n<body>\n<noscript>This report needs JavaScript.</noscript>\n\
             <script type=\"application/json\" id=\"data\">{data}</script>\n<script type=\"module\">\n{script}</script>\n"
        )?;
        out.flush()
    }
}
