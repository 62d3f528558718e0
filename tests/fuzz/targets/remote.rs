//! What `sandweft serve` and `relay` read before anyone has shown a token: HTTP and telnet.
#![no_main]

#[path = "../../../host-agent/remote/src/http.rs"]
mod http;
#[path = "../../../host-agent/remote/src/telnet/typed.rs"]
mod typed;

sandweft_sdk::target!(|bytes| {
    let mut input = bytes;
    match http::Request::read(&mut input) {
        Ok(Ok(request)) => {
            assert!(bytes.len() - input.len() <= 16 << 10);
            assert!(request.body_length().ok().is_none_or(|length| length <= http::MAX_BODY_BYTES));
            request.headers.bearer();
        }
        Ok(Err(refusal)) => assert!((400..500).contains(&refusal.status)),
        Err(error) => assert_eq!(error.kind(), std::io::ErrorKind::UnexpectedEof),
    }
    let _ = http::read_response_head(&mut &bytes[..]);

    let mut typed = typed::Typed::default();
    bytes.iter().for_each(|&byte| typed.push(byte));
    assert!(
        typed.refusals.len() <= bytes.len() && !typed.lines.iter().any(|line| line.contains(['\r', '\n']))
    );
});
