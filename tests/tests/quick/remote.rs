//! `serve` and `relay` on live JVMs: the API, the telnet console, the tunnel and their guards.

use std::os::unix::fs::PermissionsExt;
use std::sync::mpsc;

use sandweft_tests::remote::{AGENT_TOKEN, Api, READ_TOKEN, TOKEN, Telnet, relay, serve, serve_through};
use sandweft_tests::{
    HttpServer, Java, PATIENCE, Process, Signal, Value, free_port, json, tiny_http, wait_until,
};

const WATCH: &str = "watch clinic.Orders place params[0].id";
const CHANGE: &str = r#"ognl @java.lang.System@setProperty("touched","yes")"#;

fn patient() -> Process {
    Java::new("clinic.Patient").ready()
}

fn audit_log(jvm: &Process) -> Vec<Value> {
    jvm.folder().read("sandweft/audit.log").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn the_api_runs_commands_alone_and_in_shared_sessions() {
    let mut jvm = patient();
    let mut server = serve(&jvm).start();
    let api = Api::of(&mut server);
    let (status, reply) = api.post(json!({"action": "exec", "command": "sysprop a 'b c'", "requestId": "r"}));
    let results = json!([
        {"type": "sysprop", "props": {"a": "b c"}, "jobId": 1},
        {"type": "status", "statusCode": 0, "jobId": 1},
    ]);
    assert_eq!((status, &reply["state"], &reply["requestId"]), (200, &json!("SUCCEEDED"), &json!("r")));
    assert_eq!((&reply["body"]["results"], &reply["body"]["timeExpired"]), (&results, &json!(false)));
    assert!(api.exec("syspop").1["message"].as_str().unwrap().contains("sysprop"));
    assert_eq!(api.post(json!({"action": "run"})).0, 400);
    assert_eq!(
        api.post(json!({"action": "exec", "command": WATCH, "execTimeout": "200"})).1["body"]["timeExpired"],
        true
    );
    jvm.wait_for_jobs(0);

    let first = api.follow(WATCH);
    let second = api.act(&first, "join_session", "");
    assert_ne!(first["consumerId"], second["consumerId"]);
    assert_eq!(api.act(&first, "async_exec", "jvm")["state"], "REFUSED");
    jvm.ask("place 7");
    assert_eq!([&first, &second].map(|ids| api.next(ids, "watch")["value"].take()), [7, 7]);
    api.act(&second, "interrupt_job", "");
    assert_eq!(api.next(&first, "status")["statusCode"], 0);
    api.act(&first, "async_exec", WATCH);
    api.next(&first, "enhancer");
    api.act(&first, "close_session", "");
    jvm.wait_for_jobs(0);
    assert_eq!(api.act(&second, "pull_results", "")["state"], "FAILED");

    let call = json!({"action": "exec", "command": WATCH, "execTimeout": 900_000});
    let abandoned = api.open(&api.request("POST", &call.to_string()));
    jvm.wait_for_jobs(1);
    drop(abandoned);
    jvm.wait_for_jobs(0);
    jvm.finish().success();
    server.finish().success().log_with("has exited");
}

#[test]
fn refused_requests_leave_the_jvm_untouched() {
    let mut jvm = patient();
    let mut server = serve(&jvm).start();
    let api = Api::of(&mut server);
    let good = api.request("POST", &json!({"action": "exec", "command": CHANGE}).to_string());
    let bad = [
        (401, good.replace(TOKEN, "wrong")),
        (401, good.replace(TOKEN, "")),
        (401, good.replace("Authorization", "Other")),
        (401, format!("GET / HTTP/1.1\r\nHost: {}\r\n\r\n", api.address)),
        (403, good.replace("Host:", "Origin: http://other.test\r\nHost:")),
        (403, good.replace(&api.address, "other.test")),
        (403, good.replace(TOKEN, READ_TOKEN)),
        (
            413,
            api.request(
                "POST",
                &json!({"action": "exec", "command": CHANGE, "x": " ".repeat(2 << 20)}).to_string(),
            ),
        ),
    ];
    for (status, request) in bad {
        assert_eq!(api.send(&request).0, status, "{request:.200}");
    }
    for (first_line, refusal) in
        [("auth wrong", "401"), ("POST / HTTP/1.1", "401"), (&format!("auth {READ_TOKEN}"), "read-only")]
    {
        assert!(
            Telnet::to(&mut server, &format!("{first_line}\nauth {TOKEN}\n{CHANGE}\nquit\n"))
                .rest()
                .contains(refusal)
        );
    }
    let reader = api.with_token(READ_TOKEN);
    assert_eq!(reader.exec("thread").1["body"]["results"][0]["type"], "thread");
    assert_eq!(reader.act(&api.follow(WATCH), "join_session", "")["state"], "FAILED");
    assert_eq!(jvm.ask("property touched"), "null");
    assert_eq!((api.send(&good).0, jvm.ask("property touched").as_str()), (200, "yes"));

    let outcomes: Vec<_> = audit_log(&jvm).iter().map(|record| record["refusal"].is_string()).collect();
    assert_eq!(outcomes, [true, true, false, false, false]);
    assert!(!jvm.folder().read("sandweft/audit.log").contains(TOKEN));
}

#[test]
fn unsafe_settings_are_refused_before_the_jvm_is_touched() {
    let jvm = patient();
    serve(&jvm).args(["--target-ip", "0.0.0.0"]).output().refused("needs TLS");
    relay(0).args(["--target-ip", "0.0.0.0"]).output().refused("needs TLS");
    serve(&jvm).env("SANDWEFT_READ_TOKEN", TOKEN).output().refused("must differ");
    serve(&jvm)
        .env("SANDWEFT_TOKEN", "short")
        .args(["--allow-host", "a.test"])
        .output()
        .refused("easy to guess");
    relay(0).env("SANDWEFT_AGENT_TOKEN", READ_TOKEN).output().refused("must differ");
    serve(&jvm).args(["--audit-log", "missing/log"]).output().refused("--audit-log");
    assert_eq!(jvm.agent_threads(), [""; 0]);
}

#[test]
fn made_up_tokens_work_and_each_command_is_logged_and_posted() {
    let (sender, posted) = mpsc::channel();
    let statistics = HttpServer::start(move |mut request| {
        sender.send(serde_json::from_reader::<_, Value>(request.as_reader()).unwrap()).unwrap();
        request.respond(tiny_http::Response::empty(204)).unwrap();
    });
    let jvm = patient();
    let command = serve(&jvm).env("SANDWEFT_TOKEN", "").env("SANDWEFT_READ_TOKEN", "");
    let mut server = command.args(["--stat-url", &statistics.url("/usage")]).start();
    let api = Api::of(&mut server);
    let tokens = [server.announced("token"), server.announced("read-only token"), String::new()];
    assert_eq!(tokens.map(|token| api.with_token(&token).exec("sysprop user.dir").0), [200, 403, 401]);
    let records = audit_log(&jvm);
    assert_eq!(records, [(); 2].map(|()| posted.recv_timeout(PATIENCE).unwrap()));
    assert_eq!(
        (&records[0]["command"], &records[1]["access"]),
        (&json!("sysprop user.dir"), &json!("readOnly"))
    );
    assert_eq!(
        jvm.folder().join("sandweft/audit.log").metadata().unwrap().permissions().mode() & 0o777,
        0o600
    );
}

#[test]
fn the_telnet_console_follows_calls_until_ctrl_c_or_a_hang_up() {
    let mut jvm = patient();
    let mut server = serve(&jvm).start();
    let mut telnet = Telnet::to(
        &mut server,
        &format!("\r\nauth {TOKEN}\r\nhelp\r\nwatch clinic.Orders echo params[0]\r\n"),
    );
    telnet.expect("dashboard");
    telnet.expect(" woven in ");
    jvm.ask("echo hello");
    telnet.expect(r"\u001b[2J\nhello");
    telnet.send(&format!("\x03{WATCH}\r\n")).unwrap();
    telnet.expect(" woven in ");
    jvm.wait_for_jobs(1);
    drop(telnet);
    jvm.wait_for_jobs(0);
}

#[test]
fn a_relay_keeps_tokens_and_ids_apart_and_its_agents_come_back() {
    let (mut jvm, port) = (patient(), free_port());
    let url = format!("ws://127.0.0.1:{port}/ws");
    let mut server = serve_through(&jvm, &url, "shop").start();
    server.wait_for_stderr("no tunnel");
    let mut first_relay = relay(port).start();
    let api = Api::of(&mut first_relay).agent("shop");
    wait_until("the agent", || api.agents() == ["shop"]);

    serve_through(&jvm, &url, "shop").start().wait_for_stderr("that id is in use");
    serve_through(&jvm, &url, "other").env("SANDWEFT_AGENT_TOKEN", TOKEN).start().wait_for_stderr("401");
    assert_eq!([AGENT_TOKEN, READ_TOKEN].map(|token| api.with_token(token).exec(CHANGE).0), [401, 403]);
    assert_eq!((api.agent("other").exec("jvm").0, jvm.ask("property touched").as_str()), (404, "null"));
    assert!(audit_log(&jvm)[0]["client"].as_str().unwrap().starts_with("relay, for http 127.0.0.1:"));

    let ids = api.follow(WATCH);
    first_relay.stop(Signal::KILL);
    jvm.ask("place 3");
    let mut second_relay = relay(port).start();
    second_relay.announced("console");
    wait_until("the agent's return", || api.agents() == ["shop"]);
    assert_eq!(api.next(&ids, "watch")["value"], 3);

    let large = api.follow("watch clinic.Orders echo params[0] -M 10mb --budget 100");
    jvm.ask("flood 1");
    assert_eq!(api.next(&large, "watch")["value"].as_str().unwrap().len(), 1 << 20);
    server.stop(Signal::KILL);
    wait_until("the agent to go", || api.agents().is_empty());
    jvm.wait_for_jobs(0);
}
