//! The real binary, serving on a free loopback port.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::Value;

use crate::support::Sandbox;

pub struct Server {
    process: Child,
    pub address: String,
    log: Mutex<Receiver<String>>,
    pub agent: ureq::Agent,
}

pub struct Reply {
    pub status: u16,
    pub headers: ureq::http::HeaderMap,
    pub text: String,
}

impl Server {
    pub fn start(sandbox: &Sandbox, flags: &[&str]) -> Server {
        let mut command = sandbox.command(&[&["serve", "--listen", "127.0.0.1:0"], flags].concat());
        let mut process = command.stderr(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(process.stderr.take().unwrap()).lines();
        let (sender, log) = channel();
        std::thread::spawn(move || lines.map_while(Result::ok).try_for_each(|line| sender.send(line)));
        let config = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).max_idle_connections(0);
        let agent = config.timeout_global(Some(Duration::from_secs(120))).build().into();
        let mut server = Server { process, address: String::new(), log: Mutex::new(log), agent };
        server.address = server.log_until("listening").pop().unwrap()["address"].as_str().unwrap().into();
        server
    }

    pub fn url(&self, route: &str) -> String {
        format!("http://{}{route}", self.address)
    }

    pub fn get(&self, route: &str) -> Reply {
        self.agent.get(self.url(route)).call().unwrap().into()
    }

    pub fn post(&self, route: &str, content_type: &str, body: impl AsRef<[u8]>) -> Reply {
        self.agent.post(self.url(route)).content_type(content_type).send(body.as_ref()).unwrap().into()
    }

    /// Sends source as curl's `--data-binary` does.
    pub fn post_source(&self, route: &str, source: impl AsRef<[u8]>) -> Reply {
        self.post(route, "application/x-www-form-urlencoded", source)
    }

    pub fn post_json(&self, route: &str, request: Value) -> Reply {
        self.post(route, "application/json", request.to_string())
    }

    /// The log's entries up to the next with this message.
    pub fn log_until(&self, message: &str) -> Vec<Value> {
        let log = self.log.lock().unwrap();
        let mut entries = Vec::<Value>::new();
        while entries.last().is_none_or(|entry| entry["message"] != message) {
            let line = log
                .recv_timeout(Duration::from_secs(120))
                .unwrap_or_else(|_| panic!("no `{message}` after {entries:?}"));
            entries.push(serde_json::from_str(&line).unwrap_or_else(|_| panic!("not JSON: {line}")));
        }
        entries
    }

    pub fn metric(&self, name: &str) -> f64 {
        self.get("/metrics").text.lines().find_map(|line| line.strip_prefix(name)?.trim().parse().ok()).unwrap_or(0.0)
    }

    /// Waits until this many requests have a place in the queue.
    pub fn await_queued(&self, requests: f64) {
        wait_until(&format!("the queue holds {requests}"), || self.metric("kerncast_queued") == requests);
    }

    pub fn signal(&self, name: &str) {
        send_signal(name, self.process.id());
    }

    /// The processes that this server started.
    pub fn workers(&self) -> Vec<u32> {
        children_of(self.process.id())
    }

    pub fn wait(&mut self) -> ExitStatus {
        self.process.wait().unwrap()
    }
}

pub fn children_of(process: u32) -> Vec<u32> {
    let parent = format!("PPid:\t{process}\n");
    let ids = std::fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    ids.filter(|id| std::fs::read_to_string(format!("/proc/{id}/status")).is_ok_and(|status| status.contains(&parent)))
        .collect()
}

/// Waits for up to a minute.
#[track_caller]
pub fn wait_until(what: &str, holds: impl Fn() -> bool) {
    for _ in 0..6000 {
        if holds() {
            return;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    panic!("it never came about that {what}");
}

pub fn send_signal(name: &str, process: u32) {
    Command::new("sh").args(["-c", "kill -s $0 $1", name, &process.to_string()]).output().unwrap();
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

impl From<ureq::http::Response<ureq::Body>> for Reply {
    fn from(response: ureq::http::Response<ureq::Body>) -> Self {
        let (head, mut body) = response.into_parts();
        Reply { status: head.status.as_u16(), headers: head.headers, text: body.read_to_string().unwrap() }
    }
}

impl Reply {
    #[track_caller]
    pub fn success(&self) -> Value {
        assert_eq!(self.status, 200, "{}", self.text);
        serde_json::from_str(&self.text).unwrap()
    }

    #[track_caller]
    pub fn refused(&self, status: u16, cause: &str) {
        let failure: Value = serde_json::from_str(&self.text).unwrap();
        assert_eq!(self.status, status, "{failure}");
        assert!(
            failure["error"]["message"].as_str().unwrap().contains(cause) && failure["diagnostics"].is_array(),
            "{failure}"
        );
    }
}
