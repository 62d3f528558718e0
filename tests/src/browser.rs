//! A page in headless Chromium, driven through its DevTools pipe with real mouse and key events.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::{env, thread};

use serde_json::{Value, json};

use crate::{Folder, PATIENCE, tools};

const FLAGS: &[&str] = &[
    "--headless",
    "--remote-debugging-pipe",
    "--window-size=1400,1000",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

pub struct Browser {
    child: Child,
    messages: Receiver<Value>,
    session: Value,
    calls: u64,
    /// Exceptions, and all that the page or the browser wrote to the console.
    pub console: Vec<String>,
    /// The address of each request that a page made.
    pub requests: Vec<String>,
    _profile: Folder,
}

impl Browser {
    /// `CHROMIUM` names the program, if it is not `chromium` on the path.
    pub fn start() -> Self {
        let program = env::var_os("CHROMIUM").unwrap_or_else(|| {
            tools::install("chromium");
            "chromium".into()
        });
        let profile = Folder::new();
        let mut child = Command::new("sh")
            // Chromium reads commands from descriptor 3, and answers on 4.
            .args(["-c", r#"exec "$@" 3<&0 4>&1 < /dev/null > /dev/null 2>&1"#, "sh"])
            .arg(program)
            .args(FLAGS)
            .args(rustix::process::geteuid().is_root().then_some("--no-sandbox"))
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("start Chromium");
        let (sender, messages) = mpsc::channel();
        let answers =
            BufReader::new(child.stdout.take().expect("it is piped")).split(0).map_while(Result::ok);
        thread::spawn(move || {
            answers
                .flat_map(|json| serde_json::from_slice(&json))
                .try_for_each(|message| sender.send(message))
        });
        let mut browser = Self {
            child,
            messages,
            session: Value::Null,
            calls: 0,
            console: Vec::new(),
            requests: Vec::new(),
            _profile: profile,
        };
        let target = browser.call("Target.createTarget", json!({"url": "about:blank"}))["targetId"].take();
        browser.session = browser.call("Target.attachToTarget", json!({"targetId": target, "flatten": true}))
            ["sessionId"]
            .take();
        for domain in ["Page", "Runtime", "Log", "Network"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser
    }

    pub fn open(&mut self, file: &Path) {
        self.visit(&format!("file://{}", file.display()));
    }

    pub fn visit(&mut self, url: &str) {
        self.send("Page.navigate", json!({"url": url}));
        while self.receive()["method"] != "Page.loadEventFired" {}
    }

    /// The value of a JavaScript expression, once the page has been painted.
    #[track_caller]
    pub fn evaluate(&mut self, expression: &str) -> Value {
        let painted = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))";
        let expression = format!("{painted}.then(() => {expression})");
        let mut answer = self.call(
            "Runtime.evaluate",
            json!({"expression": expression, "awaitPromise": true, "returnByValue": true}),
        );
        assert!(answer["exceptionDetails"].is_null(), "{expression}: {answer}\n{:?}", self.console);
        answer["result"]["value"].take()
    }

    /// The text of each visible element that matches.
    #[track_caller]
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let all = format!(
            "[...document.querySelectorAll({})].filter(e => e.checkVisibility()).map(e => e.innerText.trim())",
            json!(selector)
        );
        serde_json::from_value(self.evaluate(&all)).expect("a list of texts")
    }

    #[track_caller]
    pub fn text(&mut self, selector: &str) -> String {
        self.texts(selector).join("\n")
    }

    /// Moves the mouse to `across` of an element's width, and `down` pixels from its top.
    #[track_caller]
    pub fn point(&mut self, selector: &str, across: f64, down: f64) -> Value {
        let element = element(selector);
        self.evaluate(&format!("{element}.scrollIntoView({{block: 'center'}})"));
        let place = format!(
            "(box => ({{x: box.x + box.width * {across}, y: box.y + {down}}}))({element}.getBoundingClientRect())"
        );
        let mut event = self.evaluate(&place);
        event["type"] = "mouseMoved".into();
        self.call("Input.dispatchMouseEvent", event.clone());
        event
    }

    #[track_caller]
    pub fn click_at(&mut self, selector: &str, across: f64, down: f64) {
        let place = self.point(selector, across, down);
        for kind in ["mousePressed", "mouseReleased"] {
            self.call(
                "Input.dispatchMouseEvent",
                json!({"type": kind, "x": place["x"], "y": place["y"], "button": "left", "clickCount": 1}),
            );
        }
    }

    #[track_caller]
    pub fn click(&mut self, selector: &str) {
        self.click_at(selector, 0.5, 6.0);
    }

    /// Replaces the text of an input.
    #[track_caller]
    pub fn type_into(&mut self, selector: &str, text: &str) {
        self.click(selector);
        self.evaluate("document.activeElement.select()");
        self.call("Input.insertText", json!({"text": text}));
    }

    /// Picks the option of a menu whose text starts with `start`.
    #[track_caller]
    pub fn choose(&mut self, selector: &str, start: &str) {
        let pick = format!(
            "menu.value = [...menu.options].find(option => option.text.startsWith({})).value",
            json!(start)
        );
        self.evaluate(&format!(
            "(menu => {{ {pick}; menu.dispatchEvent(new Event('change')) }})({})",
            element(selector)
        ));
    }

    fn call(&mut self, method: &str, parameters: Value) -> Value {
        self.send(method, parameters);
        loop {
            let mut message = self.receive();
            if message["id"] == self.calls {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
        }
    }

    fn send(&mut self, method: &str, parameters: Value) {
        self.calls += 1;
        let mut message = json!({"id": self.calls, "method": method, "params": parameters});
        if !self.session.is_null() {
            message["sessionId"] = self.session.clone();
        }
        let pipe = self.child.stdin.as_mut().expect("it is piped");
        pipe.write_all(format!("{message}\0").as_bytes()).expect("Chromium is running");
    }

    fn receive(&mut self) -> Value {
        let message = self.messages.recv_timeout(PATIENCE).expect("Chromium answers");
        match message["method"].as_str().unwrap_or_default() {
            "Runtime.exceptionThrown"
            | "Runtime.consoleAPICalled"
            | "Log.entryAdded"
            | "Page.javascriptDialogOpening" => {
                self.console.push(message["params"].to_string());
            }
            "Network.requestWillBeSent" => {
                self.requests.extend(message["params"]["request"]["url"].as_str().map(str::to_owned))
            }
            _ => {}
        }
        message
    }
}

fn element(selector: &str) -> String {
    format!("document.querySelector({})", json!(selector))
}

impl Drop for Browser {
    /// Its other processes end with it.
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
