//! The web console, in a real browser and on a live JVM.

use sandweft_tests::remote::{READ_TOKEN, TOKEN, relay, serve, serve_through};
use sandweft_tests::{Browser, Java, Process, Signal, free_port, wait_until};

const LAST_OUTPUT: &str = "article:last-child .output";

#[track_caller]
fn wait_for_text(browser: &mut Browser, selector: &str, text: &str) {
    wait_until(&format!("{text:?} in {selector}"), || browser.text(selector).contains(text));
}

fn sign_in(browser: &mut Browser, token: &str) {
    wait_for_text(browser, "h1", "Sign in");
    browser.type_into("#token", token);
    browser.click("#sign-in");
}

fn run(browser: &mut Browser, command: &str) {
    wait_for_text(browser, "#run", "Run");
    browser.type_into("#command", command);
    browser.click("#run");
}

fn watch(browser: &mut Browser, jvm: &mut Process) {
    run(browser, "watch clinic.Orders echo params[0]");
    wait_for_text(browser, LAST_OUTPUT, " woven in ");
    jvm.ask("echo <b>bold</b>");
    wait_for_text(browser, LAST_OUTPUT, "<b>bold</b>");
}

/// The browser also logs each refusal and lost connection, which these tests cause.
#[track_caller]
fn assert_quiet(browser: &Browser, url: &str) {
    assert!(
        browser.console.iter().all(|line| line.contains("Failed to load resource")),
        "{:?}",
        browser.console
    );
    let is_ours = |request: &String| [url, "data:", "about:"].iter().any(|start| request.starts_with(start));
    assert!(browser.requests.iter().all(is_ours), "{:?}", browser.requests);
}

#[test]
fn the_console_watches_and_draws_a_live_jvm() {
    let mut jvm = Java::new("clinic.Patient").ready();
    let mut server = serve(&jvm).start();
    let (url, mut browser) = (server.announced("console"), Browser::start());
    browser.visit(&url);
    sign_in(&mut browser, "wrong");
    wait_for_text(&mut browser, "[role=alert]", "not valid");
    sign_in(&mut browser, TOKEN);
    wait_for_text(&mut browser, "#jvm", "clinic.Patient");
    watch(&mut browser, &mut jvm);
    browser.click("#stop");
    jvm.wait_for_jobs(0);

    run(&mut browser, "dashboard -i 100 -n 3");
    wait_for_text(&mut browser, ".dashboard .table", "Reference Handler");
    assert_eq!(browser.texts(".dashboard .chart h3"), ["Heap", "Threads", "GC time so far"]);
    jvm.ask("load 1000000");
    run(&mut browser, "profiler -d 1 -k wall");
    wait_for_text(&mut browser, ".profile .summary", " samples");
    wait_for_text(&mut browser, "#run", "Run");
    browser.point(".flame canvas", 0.5, 10.0);
    wait_for_text(&mut browser, ".tooltip", "100%");
    jvm.ask("release");

    watch(&mut browser, &mut jvm);
    browser.visit("about:blank");
    jvm.wait_for_jobs(0);
    assert_quiet(&browser, &url);
}

#[test]
fn a_watch_through_a_relay_outlasts_its_restart() {
    let (mut jvm, port) = (Java::new("clinic.Patient").ready(), free_port());
    let mut first_relay = relay(port).start();
    let mut server = serve_through(&jvm, &first_relay.announced("tunnel"), "shop-1").start();
    server.wait_for_stderr("connected to the relay");
    let (url, mut browser) = (first_relay.announced("console"), Browser::start());
    browser.visit(&url);
    sign_in(&mut browser, TOKEN);
    wait_for_text(&mut browser, ".table", "clinic.Patient");
    browser.click("a.agent");
    watch(&mut browser, &mut jvm);

    first_relay.stop(Signal::KILL);
    wait_for_text(&mut browser, LAST_OUTPUT, "the connection was lost");
    let _second_relay = relay(port).start();
    server.wait_until("its return", |server| server.stderr().matches("connected to the relay").count() == 2);
    jvm.ask("echo again");
    wait_for_text(&mut browser, LAST_OUTPUT, "again\"");
    browser.click("#stop");
    jvm.wait_for_jobs(0);

    browser.evaluate("sessionStorage.clear()");
    browser.click(".brand");
    sign_in(&mut browser, READ_TOKEN);
    wait_for_text(&mut browser, "nav", "read-only");
    browser.click("a.agent");
    run(&mut browser, "ognl 1");
    wait_for_text(&mut browser, LAST_OUTPUT, "needs the full token");
    assert_quiet(&browser, &url);
}
