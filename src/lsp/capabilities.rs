//! What the editor has said that it can do. The protocol takes whatever it leaves out for a no.

use serde_json::Value;

#[derive(Clone, Copy, Default)]
pub struct Capabilities {
    /// It would rather have a hover in Markdown than as plain text.
    pub prefers_markdown: bool,
    /// It takes code actions that hold their edits. Any other editor takes only commands.
    pub takes_action_literals: bool,
    /// It asks for an action's edit once the user has chosen the action.
    pub resolves_edits: bool,
    pub applies_edits: bool,
    pub gives_configuration: bool,
    /// It tells of changed settings only if it is asked to.
    pub registers_configuration: bool,
    pub refreshes_hints: bool,
}

impl Capabilities {
    pub fn new(capabilities: &Value) -> Capabilities {
        let at = |path: &str| capabilities.pointer(path).unwrap_or(&Value::Null);
        let names_at = |path: &str| at(path).as_array().into_iter().flatten().filter_map(Value::as_str);
        let first_format =
            names_at("/textDocument/hover/contentFormat").find(|format| matches!(*format, "markdown" | "plaintext"));
        Capabilities {
            prefers_markdown: first_format == Some("markdown"),
            takes_action_literals: at("/textDocument/codeAction/codeActionLiteralSupport").is_object(),
            resolves_edits: names_at("/textDocument/codeAction/resolveSupport/properties").any(|name| name == "edit"),
            applies_edits: at("/workspace/applyEdit") == true,
            gives_configuration: at("/workspace/configuration") == true,
            registers_configuration: at("/workspace/didChangeConfiguration/dynamicRegistration") == true,
            refreshes_hints: at("/workspace/inlayHint/refreshSupport") == true,
        }
    }

    /// A command's edit is made only when it is run, too.
    pub fn gets_edits_later(self) -> bool {
        self.resolves_edits || !self.takes_action_literals
    }
}
