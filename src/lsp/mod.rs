//! The language server. It keeps the open texts, calls the application, and renders the answers.
//!
//! One thread owns the documents. Analyses and answers are made on threads of their own, so a source
//! that hangs the compiler holds up nothing else.

mod actions;
mod capabilities;
mod client;
mod commands;
mod diagnostics;
mod document;
mod embedded;
mod findings;
mod hints;
mod hover;
mod kind;
mod report;
mod requests;
mod saved;
mod server;
mod settings;
mod text;

use std::io::{self, ErrorKind};
use std::time::Duration;

use lsp_server::Message;

use self::server::{Event, Server};
use crate::app::Advisor;

/// Serves standard input and output, with `time_limit` for each analysis and each answer. Says whether the client shut it down in order.
pub fn serve(advisor: Advisor, platform: Option<String>, time_limit: Duration) -> bool {
    let (sender, events) = std::sync::mpsc::channel();
    let server = Server::new(advisor, platform, time_limit, sender.clone());
    std::thread::spawn(move || {
        let mut input = io::stdin().lock();
        loop {
            match Message::read(&mut input) {
                Ok(Some(message)) => drop(sender.send(Event::Message(message))),
                Err(error) if error.kind() == ErrorKind::InvalidData => tracing::warn!("skipped a malformed message"),
                Ok(None) | Err(_) => return drop(sender.send(Event::Disconnected)),
            }
        }
    });
    server.run(&events)
}
