//! Messages to the editor. Any thread may send one.

use std::sync::atomic::{AtomicI32, Ordering};

use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response};
use serde_json::Value;

pub type Answer = Result<Value, (ErrorCode, String)>;

pub fn respond(id: RequestId, answer: Answer) {
    send(match answer {
        Ok(result) => Response::new_ok(id, result),
        Err((code, message)) => Response::new_err(id, code as i32, message),
    });
}

pub fn notify(method: &str, parameters: Value) {
    send(Notification::new(method.into(), parameters));
}

/// The response comes as a message of its own, with the id that this gives.
pub fn request(method: &str, parameters: Value) -> RequestId {
    static NEXT_ID: AtomicI32 = AtomicI32::new(0);
    let id = RequestId::from(NEXT_ID.fetch_add(1, Ordering::Relaxed));
    send(Request::new(id.clone(), method.into(), parameters));
    id
}

fn send(message: impl Into<Message>) {
    // An editor that is gone has closed standard input too, which ends the server.
    let _ = message.into().write(&mut std::io::stdout().lock());
}
