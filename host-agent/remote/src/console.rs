//! The web console: one page, which holds no data until it is given a token.

use std::io::{self, Write};
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use ring::digest::{SHA256, digest};
use sandweft_report::widgets;

use crate::http;

/// They share one scope with the report's widgets, so each comes after those that it imports.
const MODULES: &[&str] = &[
    include_str!("../console/api.js"),
    include_str!("../console/dashboard.js"),
    include_str!("../console/profile.js"),
    include_str!("../console/terminal.js"),
    include_str!("../console/main.js"),
];
const STYLE: &str = include_str!("../console/style.css");
const HEAD: &str = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>Sandweft console</title>
"#;

pub fn write(out: &mut impl Write, status: u16) -> io::Result<()> {
    static PAGE: LazyLock<[String; 2]> = LazyLock::new(|| {
        let script = widgets::script(MODULES);
        let hash = BASE64_STANDARD.encode(digest(&SHA256, script.as_bytes()));
        let headers = format!(
            "Content-Type: text/html; charset=utf-8\r\nContent-Security-Policy: default-src 'none'; \
             script-src 'sha256-{hash}'; style-src 'unsafe-inline'; img-src data:; connect-src 'self'; \
             form-action 'none'; base-uri 'none'; frame-ancestors 'none'\r\n"
        );
        let page = format!(
            "{HEAD}<style>\n{}{STYLE}</style>\n<body>\n<noscript>The console needs JavaScript.</noscript>\n\
             <script type=\"module\">{script}</script>\n",
            widgets::STYLE
        );
        [headers, page]
    });
    let [headers, page] = &*PAGE;
    http::respond(out, status, headers, page, false)
}
