//! `planalyze serve`, and real Chromium driven over WebDriver, all on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use super::{Lab, command, have, wait_until};

/// One HTTP exchange with a server on this computer, under the name `host`.
pub fn request(port: u16, host: &str, method: &str, path: &str, body: &str) -> (u16, String) {
    let mut stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
    let head = format!(
        "{method} {path} HTTP/1.1\r\nHost: {host}:{port}\r\nContent-Length: {}",
        body.len()
    );
    stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes()).unwrap();
    let mut reader = BufReader::new(stream);
    let head: Vec<String> =
        (&mut reader).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    let length = head
        .iter()
        .find_map(|line| line.to_lowercase().strip_prefix("content-length:")?.trim().parse().ok());
    let mut body = String::new();
    reader.take(length.unwrap_or(0)).read_to_string(&mut body).unwrap();
    (head[0][9..12].parse().unwrap(), body)
}

/// A server that prints its port after `announcement`. It is stopped when dropped.
pub struct Server {
    process: Child,
    pub port: u16,
}

impl Server {
    fn start(server: &mut Command, announcement: &str) -> Server {
        let mut process = server.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut lines =
            BufReader::new(process.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
        let port = lines.find_map(|line| {
            line.split_once(announcement)?.1.trim_end_matches(['/', '.']).parse().ok()
        });
        Server { process, port: port.expect("the server names its port") }
    }

    /// Serves the files in `folder`.
    pub fn files(folder: &std::path::Path) -> Option<Server> {
        have("python3", Command::new("python3").arg("--version").output().is_ok()).then_some(())?;
        let script = "import http.server as h\ns = h.ThreadingHTTPServer(('127.0.0.1', 0), h.SimpleHTTPRequestHandler)\nprint('port', s.server_port, flush=True)\ns.serve_forever()";
        Some(Server::start(
            Command::new("python3").args(["-c", script]).current_dir(folder),
            "port ",
        ))
    }

    pub fn preview(lab: &Lab) -> Server {
        Server::start(&mut lab.command(&["serve", "--port", "0"]), "http://127.0.0.1:")
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

pub struct Browser {
    driver: Server,
    session: String,
    downloads: tempfile::TempDir,
}

impl Browser {
    /// `None` where there is no Chromium; see [`have`].
    pub fn start() -> Option<Browser> {
        have("chromedriver", which::which("chromedriver").is_ok()).then_some(())?;
        let driver =
            Server::start(command("chromedriver").arg("--port=0"), "successfully on port ");
        let mut browser =
            Browser { driver, session: String::new(), downloads: tempfile::tempdir().unwrap() };
        // No name resolves, so a request to another host fails and shows in the console.
        let args = [
            "--headless",
            "--no-sandbox",
            "--disable-gpu",
            "--disable-dev-shm-usage",
            "--no-proxy-server",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            "--window-size=1280,1400",
        ];
        let prefs = json!({
            "download.default_directory": browser.downloads.path(),
            "profile.default_content_setting_values.automatic_downloads": 1,
        });
        let wanted = json!({
            "goog:loggingPrefs": { "browser": "ALL" },
            "goog:chromeOptions": { "args": args, "prefs": prefs },
            "timeouts": { "implicit": 60_000 },
        });
        let session = browser.call("", json!({ "capabilities": { "alwaysMatch": wanted } }));
        browser.session = format!("/{}", session["sessionId"].as_str().unwrap());
        Some(browser)
    }

    #[track_caller]
    fn call(&self, path: &str, body: Value) -> Value {
        let path = format!("/session{}{path}", self.session);
        let (status, answer) =
            request(self.driver.port, "127.0.0.1", "POST", &path, &body.to_string());
        assert_eq!(status, 200, "{path} {body}: {answer:.600}");
        serde_json::from_str::<Value>(&answer).unwrap()["value"].take()
    }

    #[track_caller]
    pub fn devtools(&self, command: &str, parameters: Value) -> Value {
        self.call("/goog/cdp/execute", json!({ "cmd": command, "params": parameters }))
    }

    #[track_caller]
    pub fn open(&self, url: &str) {
        self.call("/url", json!({ "url": "about:blank" }));
        self.call("/url", json!({ "url": url }));
    }

    #[track_caller]
    pub fn eval(&self, expression: &str) -> Value {
        self.call("/execute/sync", json!({ "script": format!("return {expression}"), "args": [] }))
    }

    /// Waits for an element to exist.
    #[track_caller]
    pub fn find(&self, selector: &str) -> Value {
        self.call("/element", json!({ "using": "css selector", "value": selector }))
    }

    #[track_caller]
    fn act(&self, selector: &str, action: &str, body: Value) {
        let element = self.find(selector);
        let id = element.as_object().unwrap().values().next().unwrap().as_str().unwrap();
        self.call(&format!("/element/{id}/{action}"), body);
    }

    #[track_caller]
    pub fn click(&self, selector: &str) {
        self.act(selector, "click", json!({}));
    }

    #[track_caller]
    pub fn type_into(&self, selector: &str, text: &str) {
        self.act(selector, "value", json!({ "text": text }));
    }

    /// Moves the mouse onto an element and clicks on whatever is on top there.
    #[track_caller]
    pub fn point_and_click(&self, selector: &str) {
        let steps = json!([
            { "type": "pointerMove", "origin": self.find(selector), "x": 0, "y": 0 },
            { "type": "pause", "duration": 200 },
            { "type": "pointerDown", "button": 0 },
            { "type": "pointerUp", "button": 0 },
        ]);
        self.call(
            "/actions",
            json!({ "actions": [{ "type": "pointer", "id": "mouse", "actions": steps }] }),
        );
    }

    /// Waits until an element that matches `selector` is visible and holds `text`.
    #[track_caller]
    pub fn shows(&self, selector: &str, text: &str) {
        let (quoted, wanted) = (json!(selector), json!(text));
        let test = format!(
            "[...document.querySelectorAll({quoted})].some(e => e.checkVisibility() && e.textContent.includes({wanted}))"
        );
        wait_until(&format!("{selector} shows {text:?}"), || self.eval(&test) == true);
    }

    #[track_caller]
    pub fn downloaded(&self, file: &str) -> Vec<u8> {
        let path: PathBuf = self.downloads.path().join(file);
        wait_until(&format!("{file} is saved"), || {
            path.metadata().is_ok_and(|file| file.len() > 0)
        });
        std::fs::read(path).unwrap()
    }

    /// What has reached the console since the last call.
    pub fn console(&self) -> Value {
        self.call("/se/log", json!({ "type": "browser" }))
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        request(self.driver.port, "127.0.0.1", "DELETE", &format!("/session{}", self.session), "");
    }
}
