//! The main loop: it follows the editor's messages, and decides what to analyse and when to answer.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant, SystemTime};

use gen_lsp_types::{DidOpenTextDocumentParams, Uri};
use itertools::Itertools;
use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response};
use serde::Deserialize;
use serde_json::{Value, json};

use super::capabilities::Capabilities;
use super::diagnostics::Collector;
use super::document::{Document, Running};
use super::kind::DocumentKind;
use super::report::{Reanalysis, Report};
use super::requests::Answering;
use super::settings::{SECTION, Settings};
use super::{actions, client, commands};
use crate::app::{Advisor, Call};
use crate::system::deadline::Deadline;

/// After an edit, unless the editor asks for something sooner.
const DEBOUNCE: Duration = Duration::from_millis(100);
/// Outdated work is left to finish for this long, since a new worker takes time to start.
const PATIENCE: Duration = Duration::from_millis(200);
const TICK: Duration = Duration::from_millis(50);
const DISK_POLL: Duration = Duration::from_secs(1);
const DOCUMENT_REQUESTS: [&str; 5] = [
    "textDocument/inlayHint",
    "textDocument/hover",
    "textDocument/codeAction",
    "codeAction/resolve",
    "workspace/executeCommand",
];

pub enum Event {
    Message(Message),
    Analysed { uri: Uri, number: u64, started: SystemTime, report: Report },
    Disconnected,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Uninitialized,
    Running,
    ShutDown,
}

pub struct Server {
    advisor: Advisor,
    /// The platform that the command line names. The editor's setting comes before it.
    platform: Option<String>,
    settings: Settings,
    initialization_options: Value,
    /// The latest request for the editor's settings.
    settings_request: Option<RequestId>,
    editor: Capabilities,
    /// Where a document without a file is taken to be.
    root: PathBuf,
    stage: Stage,
    documents: BTreeMap<Uri, Document>,
    answering: Answering,
    /// The limit for each analysis and each answer.
    time_limit: Duration,
    jobs: u64,
    events: Sender<Event>,
}

impl Server {
    pub fn new(advisor: Advisor, platform: Option<String>, time_limit: Duration, events: Sender<Event>) -> Server {
        Server {
            advisor,
            platform,
            settings: Settings::default(),
            initialization_options: Value::Null,
            settings_request: None,
            editor: Capabilities::default(),
            root: std::env::current_dir().unwrap_or_default(),
            stage: Stage::Uninitialized,
            documents: BTreeMap::new(),
            answering: Answering::default(),
            time_limit,
            jobs: 0,
            events,
        }
    }

    pub fn run(mut self, events: &Receiver<Event>) -> bool {
        let mut polled = Instant::now();
        loop {
            let is_idle = self.documents.values().all(|document| document.due.is_none());
            // Edits that have piled up are all taken in before anything is compiled.
            for event in
                events.recv_timeout(if is_idle { DISK_POLL } else { TICK }).into_iter().chain(events.try_iter())
            {
                match event {
                    Event::Message(Message::Notification(told)) if told.method == "exit" => {
                        return self.stage == Stage::ShutDown;
                    }
                    Event::Message(Message::Notification(_)) if self.stage != Stage::Running => {}
                    Event::Message(Message::Notification(told)) => _ = self.note(&told),
                    Event::Message(Message::Request(request)) => self.take(request),
                    Event::Message(Message::Response(response)) => self.take_response(response),
                    Event::Analysed { uri, number, started, report } => {
                        _ = self.accept(&uri, number, started, report);
                    }
                    Event::Disconnected => return self.stage == Stage::ShutDown,
                }
            }
            if polled.elapsed() >= DISK_POLL {
                polled = Instant::now();
                self.outdate(Document::has_changed_on_disk);
            }
            self.start_due_jobs();
        }
    }

    fn take(&mut self, request: Request) {
        let answer = match (self.stage, &*request.method) {
            (Stage::Uninitialized, "initialize") => Ok(self.initialize(&request.params)),
            (Stage::Uninitialized, _) => Err((ErrorCode::ServerNotInitialized, "send `initialize` first".into())),
            (Stage::ShutDown, _) => Err((ErrorCode::InvalidRequest, "the server is shut down".into())),
            (_, "initialize") => Err((ErrorCode::InvalidRequest, "the server is initialized already".into())),
            (_, "shutdown") => {
                self.stage = Stage::ShutDown;
                Ok(Value::Null)
            }
            (_, method) if DOCUMENT_REQUESTS.contains(&method) => {
                self.outdate(Document::has_changed_on_disk);
                match document_of(&request).filter(|uri| self.documents.contains_key(uri)) {
                    Some(uri) => return self.answer_when_fresh(&uri, [request]),
                    None if method == "codeAction/resolve" => Ok(request.params),
                    None if method == "workspace/executeCommand" => {
                        Err((ErrorCode::InvalidParams, "the command is for no open document".into()))
                    }
                    None => Ok(Value::Null),
                }
            }
            (_, method) => Err((ErrorCode::MethodNotFound, format!("kerncast does not offer `{method}`"))),
        };
        client::respond(request.id, answer);
    }

    fn initialize(&mut self, parameters: &Value) -> Value {
        self.stage = Stage::Running;
        self.initialization_options = parameters["initializationOptions"].clone();
        self.change_settings(&Value::Null);
        self.editor = Capabilities::new(&parameters["capabilities"]);
        if let Some(root) = Uri::deserialize(&parameters["rootUri"]).ok().and_then(|uri| uri.to_file_path().ok()) {
            self.root = root;
        }
        let mut capabilities = json!({
            "positionEncoding": "utf-16",
            "textDocumentSync": { "openClose": true, "change": 1, "save": true },
            "inlayHintProvider": true,
            "hoverProvider": true,
        });
        if self.editor.takes_action_literals {
            capabilities["codeActionProvider"] = json!({ "codeActionKinds": actions::KINDS, "resolveProvider": true });
        } else {
            capabilities["codeActionProvider"] = true.into();
            capabilities["executeCommandProvider"] = json!({ "commands": [commands::APPLY_ACTION] });
        }
        json!({ "serverInfo": { "name": "kerncast", "version": env!("CARGO_PKG_VERSION") }, "capabilities": capabilities })
    }

    fn start_following_settings(&mut self) {
        if self.editor.gives_configuration && self.editor.registers_configuration {
            let registration = json!({ "id": "settings", "method": "workspace/didChangeConfiguration" });
            client::request("client/registerCapability", json!({ "registrations": [registration] }));
        }
        self.ask_for_settings();
    }

    fn ask_for_settings(&mut self) {
        if self.editor.gives_configuration {
            let parameters = json!({ "items": [{ "section": SECTION }] });
            self.settings_request = Some(client::request("workspace/configuration", parameters));
        }
    }

    /// An editor that keeps no settings for kerncast answers null, and then those that it has sent stand.
    fn take_response(&mut self, response: Response) {
        if self.settings_request.take_if(|id| *id == response.id).is_some()
            && let Ok(sections) = response.response_result
            && sections[0].is_object()
        {
            self.change_settings(&sections[0]);
        }
    }

    fn change_settings(&mut self, section: &Value) {
        let settings = Settings::new(section, &self.initialization_options);
        if settings != self.settings {
            self.settings = settings;
            self.outdate(|_| true);
        }
    }

    /// A notification that cannot be understood is dropped, as the protocol asks.
    fn note(&mut self, Notification { method, params }: &Notification) -> Option<()> {
        match &**method {
            "initialized" => self.start_following_settings(),
            "textDocument/didOpen" => self.open(DidOpenTextDocumentParams::deserialize(params).ok()?)?,
            "textDocument/didChange" => {
                let document = self.documents.get_mut(&uri_in(params)?)?;
                let text = params["contentChanges"].as_array()?.last()?["text"].as_str()?;
                document.edit(params["textDocument"]["version"].as_i64().unwrap_or(0) as i32, text);
                document.due = Some(Instant::now() + DEBOUNCE);
                document.needs_refresh |= !document.waiting.is_empty();
                refuse(document.waiting.drain(..), ErrorCode::ContentModified);
                self.outdate_readers(&uri_in(params)?);
            }
            "textDocument/didClose" => {
                let uri = uri_in(params)?;
                self.outdate_readers(&uri);
                let closed = self.documents.remove(&uri)?;
                if let Some(running) = &closed.running {
                    running.deadline.cancel();
                }
                self.answering.cancel_all_about(&uri);
                refuse(closed.waiting.into_iter(), ErrorCode::ContentModified);
                for file in closed.diagnostics.keys() {
                    self.publish(file);
                }
            }
            "textDocument/didSave" => {
                if let Some(document) = self.documents.get_mut(&uri_in(params)?) {
                    document.note_save();
                    self.refresh_hints();
                }
                self.outdate(Document::may_have_changed_on_disk);
            }
            "workspace/didChangeWatchedFiles" => self.outdate(Document::may_have_changed_on_disk),
            "workspace/didChangeConfiguration" => match params["settings"].get(SECTION) {
                Some(section) => {
                    self.settings_request = None;
                    self.change_settings(section);
                }
                None => self.ask_for_settings(),
            },
            "$/cancelRequest" => {
                let id = RequestId::deserialize(&params["id"]).ok()?;
                let waiting = self
                    .documents
                    .values_mut()
                    .flat_map(|document| document.waiting.extract_if(.., |request| request.id == id));
                refuse(waiting, ErrorCode::RequestCanceled);
                self.answering.cancel(&id);
            }
            _ => {}
        }
        Some(())
    }

    fn open(&mut self, DidOpenTextDocumentParams { text_document: item }: DidOpenTextDocumentParams) -> Option<()> {
        let path = item.uri.to_file_path().ok().filter(|_| item.uri.scheme() == "file");
        let kind = DocumentKind::of(Path::new(item.uri.path()), &item.language_id.to_string())?;
        let path = path.unwrap_or_else(|| self.root.join("untitled"));
        self.documents.insert(item.uri.clone(), Document::new(item.uri.clone(), item.version, &item.text, kind, path));
        self.outdate_readers(&item.uri);
        Some(())
    }

    fn outdate(&mut self, is_outdated: impl Fn(&Document) -> bool) {
        for document in self.documents.values_mut().filter(|document| is_outdated(document)) {
            document.outdate(Instant::now() + DEBOUNCE);
        }
    }

    fn outdate_readers(&mut self, uri: &Uri) {
        if let Some(paths) =
            self.documents.get(uri).filter(|header| header.kind.can_be_included()).map(|header| header.paths.clone())
        {
            self.outdate(|document| document.view.uri != *uri && document.may_read(&paths));
        }
    }

    fn start_due_jobs(&mut self) {
        let is_due = |document: &&Document| {
            document.due.is_some_and(|due| due <= Instant::now() || !document.waiting.is_empty())
        };
        let is_free =
            |document: &&Document| document.running.as_ref().is_none_or(|running| running.since.elapsed() >= PATIENCE);
        for uri in self
            .documents
            .values()
            .filter(is_due)
            .filter(is_free)
            .map(|document| document.view.uri.clone())
            .collect_vec()
        {
            let others = self.documents.values().filter(|other| other.view.uri != uri && other.kind.can_be_included());
            let headers = others.flat_map(|other| {
                other.paths.iter().map(|path| (path.to_string_lossy().into(), other.view.text.whole.clone()))
            });
            let headers = headers.collect();
            let deadline = Deadline::after(self.time_limit);
            let Some(document) = self.documents.get_mut(&uri) else { continue };
            let job = Reanalysis {
                call: Call::new(&self.advisor, deadline.clone()),
                path: document.paths[0].clone(),
                kind: document.kind,
                text: document.view.text.clone(),
                saved_text: document
                    .saved
                    .as_ref()
                    .filter(|saved| saved.times.is_none())
                    .map(|saved| saved.text.clone()),
                headers,
                platform: self.settings.platform.clone().or(self.platform.clone()),
            };
            self.jobs += 1;
            let number = self.jobs;
            let events = self.events.clone();
            let started = SystemTime::now();
            document.due = None;
            if let Some(outdated) = document.running.replace(Running { number, since: Instant::now(), deadline }) {
                outdated.deadline.cancel();
            }
            std::thread::spawn(move || {
                events.send(Event::Analysed { report: job.run(), uri, number, started }).is_ok()
            });
        }
    }

    fn accept(&mut self, uri: &Uri, number: u64, started: SystemTime, report: Report) -> Option<()> {
        self.documents.get_mut(uri)?.running.take_if(|running| running.number == number)?;
        let document = self.documents.get(uri).filter(|document| document.is_fresh())?;
        let uri_of = |path: &Path| {
            let real = std::fs::canonicalize(path).unwrap_or(path.into());
            let open = self.documents.values().find(|open| open.paths.contains(&real));
            open.map(|open| open.view.uri.clone()).or_else(|| Uri::from_file_path(&real).ok().filter(|_| real.exists()))
        };
        let shows_clang_diagnostics = self.settings.compiler_diagnostics.are_shown_for(report.language);
        let collector =
            Collector { view: &document.view, path: &document.paths[0], shows_clang_diagnostics, uri_of: &uri_of };
        let collected = collector.collect(&report);

        let document = self.documents.get_mut(uri)?;
        document.accept(report, started);
        document.view.withheld_errors = collected.withheld_errors;
        let earlier = std::mem::replace(&mut document.diagnostics, collected.by_file);
        let files = earlier.into_keys().chain(document.diagnostics.keys().cloned()).unique().collect_vec();
        let waiting = std::mem::take(&mut document.waiting);
        let needs_refresh = std::mem::take(&mut document.needs_refresh);
        for file in files.iter() {
            self.publish(file);
        }
        self.answer_when_fresh(uri, waiting);
        if needs_refresh {
            self.refresh_hints();
        }
        Some(())
    }

    fn refresh_hints(&self) {
        if self.editor.refreshes_hints {
            client::request("workspace/inlayHint/refresh", Value::Null);
        }
    }

    /// Several documents may have found something in one header.
    fn publish(&self, file: &Uri) {
        let diagnostics = self
            .documents
            .values()
            .filter_map(|document| document.diagnostics.get(file))
            .flatten()
            .unique()
            .collect_vec();
        let mut parameters = json!({ "uri": file, "diagnostics": diagnostics });
        if let Some(document) = self.documents.get(file) {
            parameters["version"] = document.view.version.into();
        }
        client::notify("textDocument/publishDiagnostics", parameters);
    }

    fn answer_when_fresh(&mut self, uri: &Uri, requests: impl IntoIterator<Item = Request>) {
        let Some(document) = self.documents.get_mut(uri) else { return };
        if !document.is_fresh() {
            return document.waiting.extend(requests);
        }
        for request in requests {
            let call = Call::new(&self.advisor, Deadline::after(self.time_limit));
            self.answering.start(call, document.view.clone(), request, self.editor);
        }
    }
}

fn refuse(requests: impl Iterator<Item = Request>, code: ErrorCode) {
    for request in requests {
        client::respond(request.id, Err((code, "the request is out of date".into())));
    }
}

fn uri_in(parameters: &Value) -> Option<Uri> {
    Uri::deserialize(&parameters["textDocument"]["uri"]).ok()
}

fn document_of(Request { method, params, .. }: &Request) -> Option<Uri> {
    match &**method {
        "codeAction/resolve" => Uri::deserialize(&params["data"]["uri"]).ok(),
        "workspace/executeCommand" => uri_in(&params["arguments"][0]),
        _ => uri_in(params),
    }
}
