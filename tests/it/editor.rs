//! The real binary, driven over the language server protocol as an editor would.

use std::collections::BTreeMap;
use std::io::BufReader;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use lsp_server::{Message, Notification, Request, RequestId, ResponseError};
use serde_json::{Value, json};

pub struct Editor {
    pub process: Child,
    /// The latest for each file.
    pub diagnostics: BTreeMap<String, Vec<Value>>,
    /// What the server has asked of the editor.
    pub requests: Vec<Request>,
    messages: Receiver<Message>,
    serial: i32,
}

pub fn uri(path: &Path) -> String {
    url::Url::from_file_path(path).unwrap().into()
}

/// Those of an editor that takes code actions with their edits, and hovers in Markdown.
pub fn usual_capabilities() -> Value {
    json!({
        "workspace": { "inlayHint": { "refreshSupport": true } },
        "textDocument": {
            "hover": { "contentFormat": ["markdown", "plaintext"] },
            "codeAction": { "codeActionLiteralSupport": { "codeActionKind": { "valueSet": ["quickfix", "refactor"] } } },
        },
    })
}

impl Editor {
    pub fn start(command: Command, capabilities: Value) -> Editor {
        let mut editor = Editor::uninitialized(command);
        editor.initialize(json!({ "capabilities": capabilities }));
        editor
    }

    pub fn uninitialized(mut command: Command) -> Editor {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(process.stdout.take().unwrap());
        let (sender, messages) = channel();
        std::thread::spawn(move || {
            std::iter::from_fn(|| Message::read(&mut output).unwrap())
                .try_for_each(|message| sender.send(message))
                .is_ok()
        });
        Editor { process, diagnostics: BTreeMap::new(), requests: Vec::new(), messages, serial: 0 }
    }

    /// Gives the server's capabilities.
    pub fn initialize(&mut self, parameters: Value) -> Value {
        let answer = self.ask("initialize", parameters).unwrap();
        self.tell("initialized", json!({}));
        answer["capabilities"].clone()
    }

    pub fn tell(&mut self, method: &str, parameters: Value) {
        Message::from(Notification::new(method.into(), parameters))
            .write(self.process.stdin.as_mut().unwrap())
            .unwrap();
    }

    pub fn send(&mut self, method: &str, parameters: Value) -> RequestId {
        self.serial += 1;
        Message::from(Request::new(self.serial.into(), method.into(), parameters))
            .write(self.process.stdin.as_mut().unwrap())
            .unwrap();
        self.serial.into()
    }

    pub fn ask(&mut self, method: &str, parameters: Value) -> Result<Value, ResponseError> {
        let id = self.send(method, parameters);
        self.answer_to(&id)
    }

    pub fn answer_to(&mut self, id: &RequestId) -> Result<Value, ResponseError> {
        std::iter::repeat_with(|| self.receive()).flatten().find(|response| response.id == *id).unwrap().response_result
    }

    /// Takes in one message.
    pub fn receive(&mut self) -> Option<lsp_server::Response> {
        match self.messages.recv_timeout(Duration::from_secs(120)).expect("the server says something") {
            Message::Response(response) => return Some(response),
            Message::Request(request) => self.requests.push(request),
            Message::Notification(Notification { params, .. }) => {
                self.diagnostics
                    .insert(params["uri"].as_str().unwrap().into(), params["diagnostics"].as_array().unwrap().clone());
            }
        }
        None
    }

    pub fn open(&mut self, uri: &str, language: &str, text: &str) {
        self.tell(
            "textDocument/didOpen",
            json!({ "textDocument": { "uri": uri, "languageId": language, "version": 0, "text": text } }),
        );
    }

    pub fn edit(&mut self, uri: &str, text: &str) {
        self.serial += 1;
        let document = json!({ "uri": uri, "version": self.serial });
        self.tell("textDocument/didChange", json!({ "textDocument": document, "contentChanges": [{ "text": text }] }));
    }

    pub fn hint_request(uri: &str) -> Value {
        json!({ "textDocument": { "uri": uri }, "range": { "start": { "line": 0, "character": 0 }, "end": { "line": 1 << 30, "character": 0 } } })
    }

    /// Each as `LINE: LABEL`, with lines from 0.
    pub fn hints(&mut self, uri: &str) -> Vec<String> {
        let hints = self.ask("textDocument/inlayHint", Editor::hint_request(uri)).unwrap();
        hints
            .as_array()
            .unwrap()
            .iter()
            .map(|hint| format!("{}: {}", hint["position"]["line"], hint["label"].as_str().unwrap()))
            .collect()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
