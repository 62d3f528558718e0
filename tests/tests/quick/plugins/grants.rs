//! What is not granted is refused, with the line that would allow it.

use std::net::UdpSocket;
use std::os::unix::fs::symlink;

use sandweft_tests::tiny_http::{Header, Response};
use sandweft_tests::{Folder, HttpServer, Sandboxed, free_port};

use super::{Silent, component, java, unruly, unruly_in};

#[test]
fn stdout() {
    unruly("options: {does: print}")
        .expect("plugin guest may not write to stdout; to allow it, set plugins.guest.allow.stdout: true");
}

#[test]
fn another_folder() {
    let run = unruly("options: {does: open, target: other}, allow: {write: [spool]}")
        .expect(r#"plugins.guest.allow.write: ["other"]"#);
    assert!(!run.folder.join("other").exists());
}

#[test]
fn writing_with_a_grant_to_read() {
    let folder = Folder::new();
    folder.write("spool/kept", "as it was");
    unruly_in(&folder, "options: {does: write, target: kept}, allow: {read: [spool]}")
        .expect(r#"plugins.guest.allow.write: ["spool"]"#);
    assert_eq!(folder.read("spool/kept"), "as it was");
}

#[test]
fn paths_and_links_that_lead_out_of_its_folder() {
    let folder = Folder::new();
    let outside = folder.write("outside", "as it was");
    std::fs::create_dir(folder.join("spool")).unwrap();
    symlink("../outside", folder.join("spool/link")).unwrap();
    let cases =
        [("write", "../outside"), ("write", "link"), ("read", "link"), ("read", outside.to_str().unwrap())];
    for (does, target) in cases {
        let run = unruly_in(
            &folder,
            &format!("options: {{does: {does}, target: {target}}}, allow: {{write: [spool]}}"),
        )
        .expect("leads outside its granted directory spool");
        run.log_with(&format!("plugin guest may not {does} "));
        assert_eq!(folder.read("outside"), "as it was");
        std::fs::remove_dir_all(folder.join("records")).unwrap();
    }
}

#[test]
fn a_folder_that_holds_its_own_config() {
    let config = Sandboxed::config("options: {does: write, target: x}, allow: {write: [.]}");
    let run = java(&Folder::new(), &config).file("guest.wasm", component("unruly")).run();
    run.log_with("its write grant . covers agent.yaml");
}

#[test]
fn a_port_or_a_name_that_is_not_granted() {
    let (granted, other) = (Silent::start(), Silent::start());
    for target in [other.address.clone(), granted.address.replace("127.0.0.1", "localhost")] {
        let allow = format!("allow: {{connect: ['{}']}}", granted.address);
        unruly(&format!("options: {{does: connect, target: '{target}'}}, {allow}"))
            .expect(&format!("plugins.guest.allow.connect: [\"{target}\"]"));
    }
    granted.assert_untouched();
    other.assert_untouched();
}

#[test]
fn a_wildcard_does_not_reach_this_machine() {
    let server = Silent::start();
    let target = server.address.replace("127.0.0.1", "localhost");
    unruly(&format!("options: {{does: connect, target: '{target}'}}, allow: {{connect: ['local*:*']}}"))
        .expect(&format!("may not connect to {target}, which is "));
    server.assert_untouched();
}

#[test]
fn datagrams_and_listening() {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    unruly(&format!("options: {{does: udp, target: '{}'}}", socket.local_addr().unwrap()))
        .expect("plugins.guest.allow.connect");
    socket.set_nonblocking(true).unwrap();
    assert!(socket.recv(&mut [0]).is_err());

    let address = format!("127.0.0.1:{}", free_port());
    unruly(&format!("options: {{does: listen, target: '{address}'}}, allow: {{connect: ['{address}']}}"))
        .expect(&format!("plugins.guest.allow.listen: [\"{address}\"]"));
}

#[test]
fn a_redirect() {
    let elsewhere = Silent::start();
    let location = Header::from_bytes("Location", format!("http://{}/", elsewhere.address)).unwrap();
    let server = HttpServer::start(move |request| {
        _ = request.respond(Response::empty(302).with_header(location.clone()))
    });
    let url = server.url("");
    let allow = format!("allow: {{connect: ['{}']}}", url.trim_start_matches("http://"));
    unruly(&format!("options: {{does: redirect, target: '{url}'}}, {allow}"))
        .expect(&format!("plugin guest may not connect to {}; ", elsewhere.address));
    elsewhere.assert_untouched();
}

#[test]
fn the_options_of_others() {
    let config = Sandboxed::config("options: {does: options, mine: '${MINE}'}, allow: {write: [spool]}")
        + "  other: {path: guest.wasm, options: {token: secret}}\ninfluxdb.password: secret\n";
    let java = java(&Folder::new(), &config).file("guest.wasm", component("unruly")).env("MINE", "own");
    let mut sandboxed = Sandboxed::start(java);
    sandboxed.process.wait_until("its options", |process| process.folder().join("spool/options").exists());
    let seen = sandboxed.finish().folder.read("spool/options");
    assert_eq!(seen.lines().next(), Some(r#"{"does": "options", "mine": "own", "target": "first"}"#));
}

#[test]
fn records_with_application_values() {
    for (records, expected) in [("[]", false), ("[MethodArgument]", false), ("[ProcessInfo]", true)] {
        let mut sandboxed =
            unruly(&format!("options: {{does: copy}}, allow: {{write: [spool], records: {records}}}"));
        sandboxed
            .process
            .wait_until("a copy", |process| process.folder().join("spool/first-AgentStatus.json").exists());
        let run = sandboxed.finish();
        assert_eq!(run.folder.join("spool/first-ProcessInfo.json").exists(), expected);
        assert_eq!(run.stderr.contains("plugins.guest.allow.records: [ProcessInfo]"), !expected);
    }
}
