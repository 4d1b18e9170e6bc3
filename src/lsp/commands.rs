//! Code actions for an editor that takes only commands. Running one makes the server ask the editor to apply the edit.

use lsp_server::ErrorCode;
use serde_json::{Value, json};

use super::actions;
use super::client::{self, Answer};
use super::document::View;
use crate::app::Call;

pub const APPLY_ACTION: &str = "kerncast.applyAction";

/// Its one argument holds the action, and names the document as a request does.
pub fn command_for(view: &View, action: Value) -> Value {
    let title = action["title"].clone();
    let argument = json!({ "textDocument": { "uri": view.uri, "version": view.version }, "action": action });
    json!({ "title": title, "command": APPLY_ACTION, "arguments": [argument] })
}

pub fn execute(call: &Call, view: &View, parameters: &Value) -> Answer {
    if parameters["command"] != APPLY_ACTION {
        return Err((ErrorCode::InvalidParams, format!("the only command is `{APPLY_ACTION}`")));
    }
    let argument = &parameters["arguments"][0];
    if argument["textDocument"]["version"] != view.version {
        return Err(actions::outdated());
    }
    let action = actions::resolve(call, view, argument["action"].clone())?;
    client::request("workspace/applyEdit", json!({ "label": action["title"], "edit": action["edit"] }));
    Ok(Value::Null)
}
