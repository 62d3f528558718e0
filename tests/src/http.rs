//! A web server on loopback, for config files and for stand-ins that only need to answer.

use std::sync::Arc;
use std::thread;

use tiny_http::{Request, Server};

/// Serves until it is dropped.
pub struct HttpServer(Arc<Server>);

impl HttpServer {
    pub fn start(answer: impl FnMut(Request) + Send + 'static) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").expect("listen on loopback"));
        let serving = server.clone();
        thread::spawn(move || serving.incoming_requests().for_each(answer));
        Self(server)
    }

    /// `path` starts with `/`.
    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.0.server_addr())
    }
}

impl Drop for HttpServer {
    fn drop(&mut self) {
        self.0.unblock();
    }
}
