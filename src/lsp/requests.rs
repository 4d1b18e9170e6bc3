//! The requests that are being answered, each on a thread of its own. Each gets exactly one response.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use gen_lsp_types::Uri;
use lsp_server::{ErrorCode, Request, RequestId};
use serde::de::DeserializeOwned;

use super::capabilities::Capabilities;
use super::client::{self, Answer};
use super::document::View;
use super::{actions, commands, hints, hover};
use crate::app::Call;
use crate::system::deadline::Deadline;

/// Whoever takes a request out of this responds to it.
#[derive(Clone, Default)]
pub struct Answering(Arc<Mutex<HashMap<RequestId, Unanswered>>>);

struct Unanswered {
    document: Uri,
    deadline: Deadline,
}

impl Answering {
    pub fn start(&self, call: Call, view: View, request: Request, editor: Capabilities) {
        let unanswered = Unanswered { document: view.uri.clone(), deadline: call.deadline.clone() };
        self.unanswered().insert(request.id.clone(), unanswered);
        let answering = self.clone();
        std::thread::spawn(move || {
            let answer = catch_unwind(AssertUnwindSafe(|| answer(&call, &view, &request, editor)));
            let answer = answer.unwrap_or(Err((ErrorCode::InternalError, "it failed inside kerncast".into())));
            let is_still_wanted = answering.unanswered().remove(&request.id).is_some();
            if is_still_wanted {
                client::respond(request.id, answer);
            }
        });
    }

    pub fn cancel(&self, id: &RequestId) {
        self.stop(ErrorCode::RequestCanceled, |other, _| other == id);
    }

    pub fn cancel_all_about(&self, document: &Uri) {
        self.stop(ErrorCode::ContentModified, |_, unanswered| unanswered.document == *document);
    }

    fn stop(&self, code: ErrorCode, is_unwanted: impl Fn(&RequestId, &Unanswered) -> bool) {
        let stopped: Vec<_> = self.unanswered().extract_if(|id, unanswered| is_unwanted(id, unanswered)).collect();
        for (id, unanswered) in stopped {
            unanswered.deadline.cancel();
            client::respond(id, Err((code, "the request is out of date".into())));
        }
    }

    fn unanswered(&self) -> MutexGuard<'_, HashMap<RequestId, Unanswered>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn answer(call: &Call, view: &View, request: &Request, editor: Capabilities) -> Answer {
    match request.method.as_str() {
        "textDocument/inlayHint" => Ok(hints::inlay_hints(view, &parameters(request)?)),
        "textDocument/hover" => hover::hover(call, view, &parameters(request)?, editor)
            .map_err(|error| (ErrorCode::RequestFailed, error.to_string())),
        "textDocument/codeAction" => Ok(actions::offer(call, view, &parameters(request)?, editor)),
        "workspace/executeCommand" => commands::execute(call, view, &request.params),
        _ => actions::resolve(call, view, request.params.clone()),
    }
}

fn parameters<T: DeserializeOwned>(request: &Request) -> Result<T, (ErrorCode, String)> {
    T::deserialize(&request.params).map_err(|error| (ErrorCode::InvalidParams, error.to_string()))
}
