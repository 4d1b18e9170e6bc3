//! Hovers. Any line of a kernel has one.

use gen_lsp_types::HoverParams;
use itertools::Itertools;
use serde_json::{Value, json};

use super::capabilities::Capabilities;
use super::document::{ShownKernel, View};
use crate::app::{Call, Error};
use crate::render::{findings, phrases};

const STALE: &str = "This is from the last version that compiled.";
const NOT_COMPILED: &str = "kerncast could not compile this:";
const LABEL_COLUMNS: usize = 12;

/// A remark of kerncast's own, and lines that may hold the user's text.
struct Contents {
    remark: Option<&'static str>,
    lines: Vec<String>,
}

pub fn hover(call: &Call, view: &View, parameters: &HoverParams, editor: Capabilities) -> Result<Value, Error> {
    let line = parameters.text_document_position_params.position.line.saturating_add(1);
    let contents = if let Some(errors) = view.withheld_errors.get(&line) {
        Contents { remark: Some(NOT_COMPILED), lines: errors.iter().map(|error| format!("error: {error}")).collect() }
    } else if let Some(shown) = view.kernel_at(line) {
        describe(call, shown, line)?
    } else {
        return Ok(Value::Null);
    };
    Ok(json!({ "contents": contents.to_markup(editor), "range": view.text.range_of(line) }))
}

fn describe(call: &Call, shown: ShownKernel, line: u32) -> Result<Contents, Error> {
    let ShownKernel { program, index, kernel, .. } = shown;
    let advised = &program.advised;
    let explanation = advised.explanation(call, index)?;
    let line_cost =
        explanation.lines.iter().find(|cost| cost.place.file.is_none() && program.line(cost.place.line) == Some(line));
    let share = line_cost.map(|cost| {
        let of_cpu = explanation.cpu.as_ref().map(|_| format!("{:.0}% of the CPU's time", cost.cpu * 100.0));
        let noun = if of_cpu.is_some() { "" } else { " time" };
        let of_gpu = explanation.gpu.as_ref().map(|_| format!("{:.0}% of the GPU's{noun}", cost.gpu * 100.0));
        ("this line", of_cpu.into_iter().chain(of_gpu).join(", "))
    });
    let mut fields = Vec::from_iter(share);
    fields.extend(phrases::verdict(&explanation.prediction, usize::MAX));
    fields.extend(findings::changes(&explanation.prediction, usize::MAX));
    fields.extend(findings::resources(&explanation.prediction));
    fields.extend(phrases::reasons(&explanation));

    let hardware = phrases::platform(&advised.prediction.platform.as_ref().into());
    let mut lines = vec![format!("kernel {}", kernel.name), hardware, String::new()];
    lines.extend(fields.into_iter().map(|(label, text)| format!("{label:LABEL_COLUMNS$}{text}")));
    Ok(Contents { remark: program.is_stale.then_some(STALE), lines })
}

impl Contents {
    fn to_markup(&self, editor: Capabilities) -> Value {
        // In a code block, and never at the start of a line, the user's text cannot be taken for markup.
        let block = self.lines.iter().map(|line| line.replace(char::is_control, " ")).join("\n");
        if editor.prefers_markdown {
            let remark = self.remark.map(|remark| format!("*{remark}*\n\n")).unwrap_or_default();
            json!({ "kind": "markdown", "value": format!("{remark}```text\n{block}\n```") })
        } else {
            let remark = self.remark.map(|remark| format!("{remark}\n\n")).unwrap_or_default();
            json!({ "kind": "plaintext", "value": remark + &block })
        }
    }
}
