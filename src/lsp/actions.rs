//! Code actions: fix a finding, add a launch comment, and add the coarsened kernel.

use gen_lsp_types::{CodeActionParams, Position, Range, Uri};
use lsp_server::ErrorCode;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::capabilities::Capabilities;
use super::client::Answer;
use super::commands::command_for;
use super::document::{ShownKernel, View};
use super::findings::{QUICK_FIX, quick_fixes};
use crate::app::{self, Call};
use crate::frontend::host_strings::{Quoting, StoredText, unwrap_source};
use crate::frontend::{COMMENT_MARK, Source};

const REWRITE: &str = "refactor.rewrite";
pub const KINDS: [&str; 2] = [QUICK_FIX, REWRITE];

/// What a coarsening action carries until the editor asks for its edit.
#[derive(Serialize, Deserialize)]
pub struct Wish {
    pub uri: Uri,
    version: i32,
    line: u32,
    factor: u32,
}

pub fn offer(call: &Call, view: &View, parameters: &CodeActionParams, editor: Capabilities) -> Value {
    if !editor.takes_action_literals && !editor.applies_edits {
        return json!([]);
    }
    let line = parameters.range.start.line.saturating_add(1);
    let mut actions = Vec::new();
    if is_wanted(QUICK_FIX, parameters) {
        actions.extend(quick_fixes(view, parameters.range));
    }
    if is_wanted(REWRITE, parameters) {
        actions.extend(rewrites(call, view, line, editor.gets_edits_later()));
    }
    if editor.takes_action_literals {
        actions.into()
    } else {
        actions.into_iter().map(|action| command_for(view, action)).collect()
    }
}

/// Asking for a kind, such as `refactor`, also asks for those under it.
fn is_wanted(kind: &str, parameters: &CodeActionParams) -> bool {
    let Some(only) = &parameters.context.only else { return true };
    only.iter()
        .map(ToString::to_string)
        .any(|asked| asked.is_empty() || kind == asked || kind.starts_with(&(asked + ".")))
}

/// An editor that gets the edits later is offered every factor, and any other only the best.
fn rewrites(call: &Call, view: &View, line: u32, gets_edits_later: bool) -> Vec<Value> {
    let Some(shown) = view.kernel_at(line).filter(|shown| !shown.program.is_stale) else { return Vec::new() };
    if first_piece(view, shown).quoting == Quoting::Other {
        return Vec::new();
    }
    if shown.kernel.summary.language.is_cpp() {
        return launch_comment(view, shown).into_iter().collect();
    }
    let coarsening = &shown.advice.coarsening;
    let coarsenings =
        coarsening.possible.iter().take(if gets_edits_later { usize::MAX } else { 1 }).filter_map(|&factor| {
            let action = json!({
                "title": coarsening_title(shown, factor),
                "kind": REWRITE,
                "isPreferred": factor == coarsening.factor,
                "data": Wish { uri: view.uri.clone(), version: view.version, line, factor },
            });
            if gets_edits_later { Some(action) } else { resolve(call, view, action).ok() }
        });
    coarsenings.chain(launch_comment(view, shown)).collect()
}

/// It gives a gain only where one is predicted.
fn coarsening_title(ShownKernel { kernel, advice, .. }: ShownKernel, factor: u32) -> String {
    let title = format!("Add {} coarsened ×{factor}", kernel.name);
    let coarsening = &advice.coarsening;
    if coarsening.learned_on.is_none() || advice.mapping.advised().is_none() {
        return title;
    }
    let device = <&str>::from(coarsening.device).to_uppercase();
    format!("{title} (about {:.2}× as fast on the {device})", coarsening.speedup(factor))
}

pub fn outdated() -> (ErrorCode, String) {
    (ErrorCode::ContentModified, "the document has changed".into())
}

/// Gives an action its edit, unless it has one.
pub fn resolve(call: &Call, view: &View, mut action: Value) -> Answer {
    if action["edit"].is_object() {
        return Ok(action);
    }
    let wish =
        Wish::deserialize(&action["data"]).ok().filter(|wish| wish.version == view.version).ok_or_else(outdated)?;
    let shown = view.kernel_at(wish.line).filter(|shown| !shown.program.is_stale).ok_or_else(outdated)?;
    let advised = &shown.program.advised;
    // The new kernel is tried out in the OpenCL C alone, which has lines of its own.
    let unwrapped = unwrap_source(&advised.source, &advised.source.text);
    let mut source = advised.source.clone();
    if let Some(unwrapped) = &unwrapped {
        source = Source { name: format!("{}.cl", source.name), text: unwrapped.code().into(), ..source };
    }
    let addition = app::coarsen_beside(call, &source, shown.kernel, shown.advice, wish.factor);
    let addition = addition.map_err(|error| (ErrorCode::RequestFailed, error.to_string()))?;
    let after_line = unwrapped.as_ref().map_or(addition.after_line, |code| code.locate(addition.after_line, 1).0);
    // A string may end on the kernel's last line.
    let piece = advised.program.piece_from(view.text.start_of(after_line));
    let end = view.text.position_at(piece.bytes.end);
    let position = if after_line > end.line { end } else { view.text.end_of(after_line) };
    let needs_escapes = unwrapped.is_some() && addition.text.contains(['\\', '"']);
    let text = match piece.quoting {
        Quoting::Plain if !needs_escapes => addition.text,
        Quoting::DoubledBraces if !needs_escapes => addition.text.replace('{', "{{").replace('}', "}}"),
        _ => return Err((ErrorCode::RequestFailed, "the coarsened kernel would need escaping in this string".into())),
    };
    action["edit"] = insertion(view, position, &format!("\n\n{}", text.trim_end()));
    Ok(action)
}

/// It spells out the launch that the hints are for.
fn launch_comment(view: &View, shown: ShownKernel) -> Option<Value> {
    let ShownKernel { kernel, advice, .. } = shown;
    let piece_start = first_piece(view, shown).bytes.start;
    let start = kernel.span[0];
    let mut launch = advice.launch(kernel);
    if kernel.summary.language.is_cpp() {
        launch = launch.into_grid();
    }
    let own_start = view.text.range_of(start.line).start.max(view.text.position_at(piece_start));
    let indentation: String = view.text.line(start.line).chars().take_while(|c| c.is_whitespace()).collect();
    let edit = insertion(view, own_start, &format!("// {COMMENT_MARK} {}\n{indentation}", launch.to_comment()));
    // Other code before the kernel on its line would come between the two.
    let line_start = view.text.start_of(start.line);
    let before = view.text.whole.get(line_start.max(piece_start)..line_start + start.column as usize - 1);
    (kernel.noted.is_none() && before?.trim().is_empty())
        .then(|| json!({ "title": format!("Add a launch comment to {}", kernel.name), "kind": REWRITE, "edit": edit }))
}

/// The stretch of the document in which the kernel starts.
fn first_piece<'a>(view: &View, shown: ShownKernel<'a>) -> &'a StoredText {
    let start = shown.kernel.span[0];
    shown.program.advised.program.piece_from(view.text.start_of(start.line) + start.column as usize)
}

fn insertion(view: &View, at: Position, text: &str) -> Value {
    json!({ "changes": { view.uri.as_str(): [{ "range": Range { start: at, end: at }, "newText": text }] } })
}
