//! `serve` and `relay` over TLS, with OpenSSL as the client.

use sandweft_tests::remote::{Api, TOKEN, relay, serve, serve_through};
use sandweft_tests::{Java, Process, json, wait_until};

use super::{certificates, debian};

#[test]
fn every_port_speaks_tls_and_the_relays_certificate_is_verified() {
    let (folder, mut jvm) = (certificates(), Java::new("clinic.Patient").ready());
    let (identity, authority) = (folder.join("peer.pem"), folder.join("ca.pem"));
    let client = |address: &str, text: &str| -> Process {
        let openssl =
            debian("openssl").args(["s_client", "-quiet", "-verify_return_error", "-connect", address]);
        let mut client = openssl.arg("-CAfile").arg(&authority).start();
        client.send_line(text);
        client
    };
    let mut relay = relay(0).arg("--tls-cert").arg(&identity).start();
    let url = relay.announced("tunnel");
    serve_through(&jvm, &url, "shop").start().wait_for_stderr("UnknownIssuer");
    let misnamed = serve_through(&jvm, &url.replace("127.0.0.1", "localhost"), "shop");
    misnamed.arg("--tls-ca").arg(&authority).start().wait_for_stderr("not valid for name");

    let both = serve(&jvm).args(["--tunnel-server", &url, "--agent-id", "shop"]);
    let mut server = both.arg("--tls-ca").arg(&authority).arg("--tls-cert").arg(&identity).start();
    server.wait_for_stderr("connected to the relay");
    for api in [Api::of(&mut server), Api::of(&mut relay).agent("shop")] {
        // Results larger than any buffer on the way.
        let command = "watch clinic.Orders echo params[0] -M 10mb -n 3 --budget 100";
        let call = json!({"action": "exec", "command": command, "execTimeout": 100_000}).to_string();
        let mut https = client(
            &api.address,
            &api.request("POST", &call).replacen("\r\n", "\r\nConnection: close\r\n", 1),
        );
        wait_until("the answer", || jvm.ask("flood 1") == "1" && !https.is_running());
        let response = https.finish().success().stdout;
        assert!(response.len() > 3 << 20 && response.contains(r#""statusCode":0"#), "{response:.500}");
    }
    let telnet = client(&server.announced("telnet"), &format!("auth {TOKEN}\nmemory\nquit"));
    assert!(telnet.finish().success().stdout.contains("COMMITTED"));
}

#[test]
fn an_authoritys_certificate_on_a_server_is_refused_with_the_fix() {
    let (folder, jvm) = (certificates(), Java::new("clinic.Patient").ready());
    let authority = folder.join("ca.pem");
    let mut relay =
        relay(0).arg("--tls-cert").arg(&authority).arg("--tls-key").arg(folder.join("ca.key")).start();
    let url = relay.announced("tunnel");
    serve_through(&jvm, &url, "shop").arg("--tls-ca").arg(&authority).start().wait_for_stderr("CA:FALSE");
    let options = format!(
        "reporter=otlp,otlp.endpoint={},otlp.trust={}",
        url.replace("wss:", "https:"),
        authority.display()
    );
    super::serve(&options).start().wait_for_stderr("CA:FALSE");
}
