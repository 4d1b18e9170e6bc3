//! The main loop: it follows the editor's messages, and decides what to analyse and when to answer.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant, SystemTime};

use gen_lsp_types::{DidOpenTextDocumentParams, Uri};
use itertools::Itertools;
use lsp_server::{ErrorCode, Message, Notification, Request, RequestId};
use serde::Deserialize;
use serde_json::{Value, json};

use super::diagnostics::Collector;
use super::document::{Document, Running};
use super::kind::DocumentKind;
use super::report::{Reanalysis, Report};
use super::requests::Answering;
use super::{actions, client, findings};
use crate::app::{Advisor, Call};
use crate::system::deadline::Deadline;

/// After an edit, unless the editor asks for something sooner.
const DEBOUNCE: Duration = Duration::from_millis(100);
/// Outdated work is left to finish for this long, since a new worker takes time to start.
const PATIENCE: Duration = Duration::from_millis(200);
const TICK: Duration = Duration::from_millis(50);
const DISK_POLL: Duration = Duration::from_secs(1);

pub enum Event {
    Message(Message),
    Analysed { uri: Uri, number: u64, started: SystemTime, report: Report },
    Disconnected,
}

pub struct Server {
    advisor: Advisor,
    /// From the command line, and from the editor's settings.
    platforms: [Option<String>; 2],
    /// The parameters of `initialize`.
    client: Option<Value>,
    is_shut_down: bool,
    documents: BTreeMap<Uri, Document>,
    answering: Answering,
    /// For each analysis and each answer.
    time_limit: Duration,
    jobs: u64,
    events: Sender<Event>,
}

impl Server {
    pub fn new(advisor: Advisor, platform: Option<String>, time_limit: Duration, events: Sender<Event>) -> Server {
        let platforms = [platform, None];
        Server {
            advisor,
            platforms,
            client: None,
            is_shut_down: false,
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
                    Event::Message(Message::Notification(told)) if told.method == "exit" => return self.is_shut_down,
                    Event::Message(Message::Notification(told)) => _ = self.note(&told),
                    Event::Message(Message::Request(request)) => self.take(request),
                    Event::Message(Message::Response(_)) => {}
                    Event::Analysed { uri, number, started, report } => {
                        _ = self.accept(&uri, number, started, report);
                    }
                    Event::Disconnected => return self.is_shut_down,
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
        let answer = match &*request.method {
            "initialize" => Ok(self.initialize(request.params)),
            _ if self.client.is_none() => Err((ErrorCode::ServerNotInitialized, "send `initialize` first".into())),
            _ if self.is_shut_down => Err((ErrorCode::InvalidRequest, "the server is shut down".into())),
            "shutdown" => {
                self.is_shut_down = true;
                Ok(Value::Null)
            }
            "textDocument/inlayHint" | "textDocument/hover" | "textDocument/codeAction" | "codeAction/resolve" => {
                self.outdate(Document::has_changed_on_disk);
                let uri = uri_in(&request.params).or_else(|| Uri::deserialize(&request.params["data"]["uri"]).ok());
                match uri.filter(|uri| self.documents.contains_key(uri)) {
                    Some(uri) => return self.answer_when_fresh(&uri, [request]),
                    None if request.method == "codeAction/resolve" => Ok(request.params),
                    None => Ok(Value::Null),
                }
            }
            method => Err((ErrorCode::MethodNotFound, format!("kerncast does not offer `{method}`"))),
        };
        client::respond(request.id, answer);
    }

    fn initialize(&mut self, parameters: Value) -> Value {
        self.platforms[1] = platform_in(&parameters["initializationOptions"]);
        self.client = Some(parameters);
        json!({
            "serverInfo": { "name": "kerncast", "version": env!("CARGO_PKG_VERSION") },
            "capabilities": {
                "positionEncoding": "utf-16",
                "textDocumentSync": { "openClose": true, "change": 1, "save": true },
                "inlayHintProvider": true,
                "hoverProvider": true,
                "codeActionProvider": { "codeActionKinds": [actions::KIND, findings::KIND], "resolveProvider": true },
            },
        })
    }

    /// A notification that cannot be understood is dropped, as the protocol asks.
    fn note(&mut self, Notification { method, params }: &Notification) -> Option<()> {
        match &**method {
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
                closed.diagnostics.keys().for_each(|file| self.publish(file));
            }
            "textDocument/didSave" | "workspace/didChangeWatchedFiles" => {
                self.outdate(|document| document.has_changed_on_disk() || document.may_read(&[]));
            }
            "workspace/didChangeConfiguration" => {
                self.platforms[1] = platform_in(params["settings"].get("kerncast")?);
                self.outdate(|_| true);
            }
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
        let path = path.unwrap_or_else(|| self.root().join("untitled"));
        self.documents.insert(item.uri.clone(), Document::new(item.uri.clone(), item.version, &item.text, kind, path));
        self.outdate_readers(&item.uri);
        Some(())
    }

    fn root(&self) -> PathBuf {
        let named =
            self.client.as_ref().and_then(|client| Uri::deserialize(&client["rootUri"]).ok()?.to_file_path().ok());
        named.or_else(|| std::env::current_dir().ok()).unwrap_or_default()
    }

    fn supports(&self, capability: &str) -> bool {
        let found = self.client.as_ref().and_then(|client| client["capabilities"].pointer(capability));
        found.is_some_and(|found| found == true || found.as_array().is_some_and(|names| names.contains(&json!("edit"))))
    }

    fn outdate(&mut self, is_outdated: impl Fn(&Document) -> bool) {
        for document in self.documents.values_mut().filter(|document| is_outdated(document)) {
            (document.due, document.needs_refresh) = (Some(Instant::now() + DEBOUNCE), true);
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
                headers,
                platform: self.platforms[1].clone().or(self.platforms[0].clone()),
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
        let diagnostics =
            Collector { view: &document.view, path: &document.paths[0], uri_of: &uri_of }.collect(&report);

        let document = self.documents.get_mut(uri)?;
        document.accept(report, started);
        let earlier = std::mem::replace(&mut document.diagnostics, diagnostics);
        let files = earlier.into_keys().chain(document.diagnostics.keys().cloned()).unique().collect_vec();
        let (waiting, needs_refresh) =
            (std::mem::take(&mut document.waiting), std::mem::take(&mut document.needs_refresh));
        files.iter().for_each(|file| self.publish(file));
        self.answer_when_fresh(uri, waiting);
        if needs_refresh && self.supports("/workspace/inlayHint/refreshSupport") {
            client::refresh_hints();
        }
        Some(())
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
        let resolves = self.supports("/textDocument/codeAction/resolveSupport/properties");
        let Some(document) = self.documents.get_mut(uri) else { return };
        if !document.is_fresh() {
            return document.waiting.extend(requests);
        }
        for request in requests {
            let call = Call::new(&self.advisor, Deadline::after(self.time_limit));
            self.answering.start(call, document.view.clone(), request, resolves);
        }
    }
}

fn refuse(requests: impl Iterator<Item = Request>, code: ErrorCode) {
    requests.for_each(|request| client::respond(request.id, Err((code, "the request is out of date".into()))));
}

fn uri_in(parameters: &Value) -> Option<Uri> {
    Uri::deserialize(&parameters["textDocument"]["uri"]).ok()
}

fn platform_in(settings: &Value) -> Option<String> {
    settings["platform"].as_str().map(str::trim).filter(|name| !name.is_empty()).map(String::from)
}
