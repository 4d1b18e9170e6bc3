//! Code actions: add a launch comment, and add the coarsened kernel.

use gen_lsp_types::{CodeActionParams, Position, Range, Uri};
use lsp_server::ErrorCode;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::client::Answer;
use super::document::{ShownKernel, View};
use crate::app::{self, Call};
use crate::frontend::COMMENT_MARK;

pub const KIND: &str = "refactor.rewrite";

/// What a coarsening action carries until the editor asks for its edit.
#[derive(Serialize, Deserialize)]
pub struct Wish {
    pub uri: Uri,
    version: i32,
    line: u32,
    factor: u32,
}

/// An editor that `resolves` actions later is offered every factor, and any other only the best.
pub fn offer(call: &Call, view: &View, parameters: &CodeActionParams, resolves: bool) -> Value {
    let line = parameters.range.start.line.saturating_add(1);
    let Some(shown) = view.kernel_at(line).filter(|shown| !shown.program.is_stale) else { return json!([]) };
    let coarsening = &shown.advice.coarsening;
    let coarsenings = coarsening.possible.iter().take(if resolves { usize::MAX } else { 1 }).filter_map(|&factor| {
        let action = json!({
            "title": format!("Add {} coarsened ×{factor} (about {:.2}× as fast)", shown.kernel.name, coarsening.speedup(factor)),
            "kind": KIND,
            "isPreferred": factor == coarsening.factor,
            "data": Wish { uri: view.uri.clone(), version: view.version, line, factor },
        });
        if resolves { Some(action) } else { resolve(call, view, action).ok() }
    });
    coarsenings.chain(launch_comment(view, shown)).collect()
}

pub fn resolve(call: &Call, view: &View, mut action: Value) -> Answer {
    let outdated = || (ErrorCode::ContentModified, "the document has changed".to_owned());
    let wish =
        Wish::deserialize(&action["data"]).ok().filter(|wish| wish.version == view.version).ok_or_else(outdated)?;
    let shown = view.kernel_at(wish.line).filter(|shown| !shown.program.is_stale).ok_or_else(outdated)?;
    let advised = &shown.program.advised;
    let addition = app::coarsen_beside(call, &advised.source, shown.kernel, shown.advice, wish.factor);
    let addition = addition.map_err(|error| (ErrorCode::RequestFailed, error.to_string()))?;
    // A string may end on the kernel's last line.
    let end = view.text.position_at(advised.bytes.end);
    let position = if addition.after_line > end.line { end } else { view.text.end_of(addition.after_line) };
    let is_embedded = advised.bytes.end < view.text.whole.len();
    if is_embedded && addition.text.contains(['\\', '"']) {
        return Err((ErrorCode::RequestFailed, "the coarsened kernel would need escaping in this string".into()));
    }
    let is_format_string = is_embedded
        && view.text.whole[advised.bytes.clone()].matches('{').count() > advised.source.text.matches('{').count();
    let text = if is_format_string { addition.text.replace('{', "{{").replace('}', "}}") } else { addition.text };
    action["edit"] = insertion(view, position, &format!("\n\n{}", text.trim_end()));
    Ok(action)
}

/// It spells out the launch that the hints are for.
fn launch_comment(view: &View, ShownKernel { program, kernel, advice, .. }: ShownKernel) -> Option<Value> {
    let (start, launch) = (kernel.span[0], advice.launch(kernel));
    let own_start = view.text.range_of(start.line).start.max(view.text.position_at(program.advised.bytes.start));
    let indentation: String = view.text.line(start.line).chars().take_while(|c| c.is_whitespace()).collect();
    let edit = insertion(view, own_start, &format!("// {COMMENT_MARK} {}\n{indentation}", launch.to_comment()));
    // Other code before the kernel on its line would come between the two.
    let before = program.advised.source.text.lines().nth(start.line as usize - 1)?.get(..start.column as usize - 1);
    (kernel.noted.is_none() && before?.trim().is_empty())
        .then(|| json!({ "title": format!("Add a launch comment to {}", kernel.name), "kind": KIND, "edit": edit }))
}

fn insertion(view: &View, at: Position, text: &str) -> Value {
    json!({ "changes": { view.uri.as_str(): [{ "range": Range { start: at, end: at }, "newText": text }] } })
}
