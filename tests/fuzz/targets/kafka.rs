//! A broker's answers to logging in, to a request for leaders, and to records.
#![no_main]

#[path = "../../../plugins/shared/kafka-producer/src/broker.rs"]
mod broker;
#[path = "../../../plugins/shared/kafka-producer/src/cluster.rs"]
mod cluster;
#[path = "../../../plugins/shared/kafka-producer/src/codes.rs"]
mod codes;
#[path = "../../../plugins/shared/kafka-producer/src/requests.rs"]
mod requests;
#[path = "../../../plugins/shared/kafka-producer/src/sasl.rs"]
mod sasl;
#[path = "../../../plugins/shared/kafka-producer/src/wire.rs"]
mod wire;

use sandweft_sdk::sys::with_peer;

use crate::broker::Endpoint;
use crate::cluster::Cluster;
use crate::sasl::{Login, Mechanism};
use crate::wire::Put;

/// Answers are written with `|` between them, and get their headers here, so that mutation may change a length.
fn framed(answers: &[u8]) -> Vec<u8> {
    let mut stream = Vec::new();
    for answer in answers.split(|&byte| byte == b'|') {
        stream.sized(|stream| {
            stream.i32(requests::CORRELATION_ID);
            stream.extend(answer);
        });
    }
    stream
}

sandweft_sdk::target!(|bytes| {
    let (mechanism, stream) = match bytes {
        [b'N', answers @ ..] => (None, framed(answers)),
        [b'P', answers @ ..] => (Some(Mechanism::Plain), framed(answers)),
        [b'S', answers @ ..] => (Some(Mechanism::ScramSha256), framed(answers)),
        _ => (None, bytes.to_vec()),
    };
    with_peer(&stream, || {
        let login =
            mechanism.map(|mechanism| Login { mechanism, username: "u".into(), password: "p".into() });
        let mut cluster = Cluster::new(vec![Endpoint { host: "b7".into(), port: 9092 }], false, login);
        for _ in 0..2 {
            match cluster.leaders("topic") {
                Ok(Ok(leaders)) => {
                    let verdict =
                        cluster.call(&leaders[0].broker, b"").map(|answer| requests::produced(&answer));
                    let _ = verdict.map(|code| code.map(|code| code.to_string()));
                }
                Ok(Err(code)) => assert_ne!(code, codes::Code::NONE),
                Err(failure) => assert!(failure.retry || failure.message.contains("protocol"), "{failure:?}"),
            }
        }
    });
});
