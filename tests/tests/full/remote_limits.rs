//! Remote clients that go quiet. These wait for time-outs, so `make test` leaves them out.

use sandweft_tests::remote::{Api, TOKEN, Telnet, serve};
use sandweft_tests::{Java, json, wait_until};

const WATCH: &str = "watch clinic.Orders place";

#[test]
fn an_idle_client_is_dropped_with_its_weaving() {
    let mut jvm = Java::new("clinic.Patient").ready();
    let mut server = serve(&jvm).args(["--session-timeout", "5"]).start();
    let api = Api::of(&mut server);
    let mut telnet = Telnet::to(&mut server, &format!("auth {TOKEN}\n{WATCH}\n"));
    let ids = api.follow(WATCH);
    telnet.expect(" woven in ");
    assert!(telnet.rest().contains("--session-timeout"));
    jvm.wait_for_jobs(0);
    assert_eq!(api.act(&ids, "pull_results", "")["state"], "FAILED");
}

#[test]
fn a_client_that_never_reads_is_dropped_and_costs_bounded_memory() {
    let mut jvm = Java::new("clinic.Patient").ready();
    let mut server = serve(&jvm).start();
    let api = Api::of(&mut server);
    let flood = "watch clinic.Orders echo params[0] -n 9999 --budget 100";
    let mut telnet = Telnet::to(&mut server, &format!("auth {TOKEN}\n{flood}\n"));
    telnet.expect(" woven in ");
    let ids = api.follow(flood);
    let before = server.status_figure("VmRSS");
    assert_eq!(jvm.ask("flood 150"), "150");
    wait_until("both to be dropped", || {
        // The agent may have dropped so much of one burst that the rest fits the queues.
        jvm.ask("flood 4");
        jvm.results(&["jobs"])[0]["jobs"] == json!([])
    });
    assert!(server.status_figure("VmHWM") < before + 70_000);
    assert_eq!(api.act(&ids, "pull_results", "")["state"], "FAILED");
    assert_eq!((api.exec("jvm").0, jvm.ask("place 1").as_str()), (200, "20"));
}
