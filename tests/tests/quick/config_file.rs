//! `configFile`, by path and by URL.

use std::net::TcpListener;

use sandweft_tests::tiny_http::{Header, Response};
use sandweft_tests::{HttpServer, Java, Loading, Output, jdks};

const CONFIG: &str = "\
# Lowest to highest: the command line, the root, the section of the tag.
cluster: root
ioProfiling: yes
durationProfiling:
  - app.Matching$Base.inherited

override:
  canary:
    cluster: canary
    durationProfiling: [app.Matching$Upper.apply]
  batch:
    noop: true
";

fn matching(options: &str) -> Java {
    Java::new("app.Matching").profile(&format!("cluster=typed,durationProfiling=app.Matching.main,{options}"))
}

#[track_caller]
fn assert_applied(run: &Output, cluster: &str, method: &str) {
    assert_eq!((run.stdout.as_str(), run.stderr.as_str()), ("SUM=11\n", ""));
    assert_eq!(run.records().first("IO")["cluster"], cluster);
    assert_eq!(run.records().calls_by_method(), crate::counts([(method, 1)]));
}

#[track_caller]
fn assert_root_applied(run: &Output) {
    assert_applied(run, "root", "app.Matching$Base.inherited");
}

#[test]
fn the_file_beats_the_command_line_before_main_starts() {
    for jdk in jdks() {
        for loading in Loading::BOTH {
            assert_root_applied(
                &matching("configFile=shop.yaml").on(jdk).loading(loading).file("shop.yaml", CONFIG).run(),
            );
        }
    }
}

#[test]
fn the_section_of_the_tag_beats_the_root() {
    let provider = "configProvider=com.uber.profiling.YamlConfigProvider,configFile=shop.yaml";
    let run =
        |tag: &str, config: &str| matching(&format!("{provider},tag={tag}")).file("shop.yaml", config).run();
    assert_root_applied(&run("other", CONFIG));
    assert_applied(&run("canary", CONFIG), "canary", "app.Matching$Upper.apply");
    assert_applied(&run("batch", &format!("tag: canary\n{CONFIG}")), "canary", "app.Matching$Upper.apply");
    assert_eq!(run("batch", CONFIG).folder.list("."), ["shop.yaml"]);
}

#[test]
fn the_file_can_choose_the_reporter() {
    let config = "reporter: com.uber.profiling.reporters.FileOutputReporter\noutputDir: records\n";
    let run = Java::new("workload.Hello").file("shop.yaml", config).agent("configFile=shop.yaml").run();
    assert_eq!(run.stdout, "hello\n");
    assert_eq!(run.records().all("ProcessInfo").len(), 1);
}

#[test]
fn a_file_saved_on_windows_means_the_same() {
    let saved = format!("\u{feff}{}", CONFIG.replace('\n', "\r\n"));
    assert_root_applied(&matching("configFile=shop.yaml").file("shop.yaml", saved).run());
}

#[test]
fn a_url_is_fetched_through_a_failure_and_a_redirect() {
    let mut asked = 0;
    let server = HttpServer::start(move |request| {
        asked += 1;
        let response = match request.url() {
            _ if asked == 1 => Response::from_string("busy").with_status_code(503),
            "/config?app=shop" => Response::from_string("")
                .with_status_code(302)
                .with_header("Location: /shop.yaml".parse::<Header>().unwrap()),
            "/shop.yaml" => Response::from_string(CONFIG),
            _ => Response::from_string("").with_status_code(404),
        };
        request.respond(response).unwrap();
    });
    assert_root_applied(&matching(&format!("configFile={}", server.url("/config?app=shop"))).run());
}

#[track_caller]
fn assert_ignored(url: &str, reason: &str) {
    let run = matching(&format!("configFile={url}")).run();
    assert!(run.log_with(url).replace(url, "").contains(reason));
    assert_eq!(run.records().first("ProcessInfo")["cluster"], "typed");
    assert_eq!(run.records().calls("app.Matching.main"), 1);
}

#[test]
fn a_url_that_fails_is_named_and_the_command_line_applies() {
    let server = HttpServer::start(|request| {
        let response = match request.url() {
            "/huge" => Response::from_string("# padding\n".repeat(2_000_000) + CONFIG),
            _ => Response::from_string(CONFIG).with_status_code(404),
        };
        // The agent hangs up on a reply that is too long.
        let _ = request.respond(response);
    });
    assert_ignored(&server.url("/absent"), "404");
    assert_ignored(&server.url("/huge"), "");
}

#[test]
fn a_server_that_never_answers_does_not_keep_the_application_from_running() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/shop.yaml", silent.local_addr().unwrap());
    let run = matching(&format!("configFile={url}")).run();
    assert_eq!(run.stdout, "SUM=11\n");
    run.log_with(&url);
}

#[test]
fn a_file_from_plain_http_cannot_declare_plugins() {
    let config = "cluster: root\nplugins:\n  audit:\n    path: audit.wasm\n    allow: {stdout: true}\n";
    let server = HttpServer::start(move |request| request.respond(Response::from_string(config)).unwrap());
    let run = matching(&format!("configFile={}", server.url("/shop.yaml"))).run();
    assert!(run.logs().iter().any(|line| line.contains("plugins") && line.contains("HTTP")));
    assert_eq!(run.records().last("AgentStatus")["plugins"].as_array().unwrap().len(), 1);
}
