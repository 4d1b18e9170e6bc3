//! Findings on their lines, and the quick fixes of those that have edits.

use gen_lsp_types::Range;
use itertools::Itertools;
use serde_json::{Value, json};

use super::diagnostics::INFORMATION;
use super::document::View;
use crate::advice::Finding;
use crate::analysis::{Edit, KernelAnalysis};
use crate::app::Prediction;
use crate::render::findings::gain;

pub const QUICK_FIX: &str = "quickfix";

/// `prediction` is of the document's present text.
pub fn diagnostics(view: &View, prediction: &Prediction) -> Vec<Value> {
    findings(prediction).map(|(kernel, finding)| diagnostic(view, prediction, kernel, finding)).collect()
}

/// For the findings on these lines.
pub fn quick_fixes(view: &View, range: Range) -> Vec<Value> {
    let wanted = range.start.line..=range.end.line;
    let mut actions = Vec::new();
    for program in view.programs.iter().filter(|program| !program.is_stale) {
        let prediction = &program.advised.prediction;
        for (kernel, finding) in findings(prediction).filter(|(_, finding)| !finding.edits.is_empty()) {
            if wanted.contains(&line_of(kernel, finding).saturating_sub(1))
                && let Some(edits) = finding.edits.iter().map(|edit| text_edit(view, edit)).collect::<Option<Vec<_>>>()
            {
                actions.push(json!({
                    "title": format!("{} (about {} as fast)", as_sentence(&finding.fix), gain(finding.speedup)),
                    "kind": QUICK_FIX,
                    "isPreferred": true,
                    "diagnostics": [diagnostic(view, prediction, kernel, finding)],
                    "edit": { "changes": { view.uri.as_str(): edits } },
                }));
            }
        }
    }
    actions
}

/// Those of the kernels in the document. What a template's instances or a helper's callers have in common comes once.
fn findings(prediction: &Prediction) -> impl Iterator<Item = (&KernelAnalysis, &Finding)> {
    let kernels = prediction.analysis.kernels.iter().zip(&prediction.reviews);
    let own = kernels.filter(|(kernel, _)| kernel.position.file == 0);
    let all = own.flat_map(|(kernel, review)| review.findings.iter().map(move |finding| (kernel, finding)));
    all.unique_by(|&(kernel, finding)| (line_of(kernel, finding), finding.code, &finding.fix))
}

/// A finding in a header stands at its kernel.
fn line_of(kernel: &KernelAnalysis, finding: &Finding) -> u32 {
    if finding.position.file == 0 { finding.position.line } else { kernel.position.line }
}

fn diagnostic(view: &View, prediction: &Prediction, kernel: &KernelAnalysis, finding: &Finding) -> Value {
    let Finding { position, message, fix, .. } = finding;
    let place = match position.file {
        0 => String::new(),
        file => format!("In {}:{}: ", prediction.analysis.files[file as usize], position.line),
    };
    json!({
        "range": view.text.range_of(line_of(kernel, finding)),
        "severity": INFORMATION,
        "source": "kerncast",
        "code": finding.code,
        "message": format!("{place}{}. To be about {} as fast, {fix}.", as_sentence(message), gain(finding.speedup)),
    })
}

/// There is none where the editor's text differs from the compiler's, as it does after a byte order mark.
fn text_edit(view: &View, edit: &Edit) -> Option<Value> {
    let range = view.text.range_holding(edit.line, edit.column, &edit.old)?;
    Some(json!({ "range": range, "newText": edit.new }))
}

fn as_sentence(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
