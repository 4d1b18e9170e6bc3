//! Inlay hints and hovers.

use gen_lsp_types::{HoverParams, InlayHintParams};
use itertools::Itertools;
use serde_json::{Value, json};

use super::document::{ShownKernel, View};
use crate::app::{Call, Error};
use crate::render::{findings, phrases};
use crate::wire::{Access, KernelPrediction, Mapping, Place};

const STALE: &str = "This is from the last version that compiled.";
const LABEL_COLUMNS: usize = 12;

/// Each hint stands at the end of its line.
pub fn inlay_hints(view: &View, parameters: &InlayHintParams) -> Value {
    let wanted = parameters.range.start.line..=parameters.range.end.line;
    let labels = view.kernels().flat_map(|shown| {
        let mark = if shown.program.is_stale { " (stale)" } else { "" };
        labels(shown).into_iter().filter_map(move |(line, label)| Some((shown.program.line(line)?, label + mark)))
    });
    let labels =
        labels.filter(|(line, _)| wanted.contains(&line.saturating_sub(1))).unique().sorted_by_key(|(line, _)| *line);
    labels
        .map(|(line, label)| json!({ "position": view.text.end_of(line), "label": label, "paddingLeft": true }))
        .collect()
}

fn labels(ShownKernel { program, index, kernel, advice, .. }: ShownKernel) -> Vec<(u32, String)> {
    let analysis = &program.advised.prediction.analysis;
    let KernelPrediction { mapping, coarsening, workload, place, .. } =
        KernelPrediction::nth(&program.advised.prediction, index);
    let confidence = match &mapping.ruled_out[..] {
        [] if mapping.pinned => "pinned".into(),
        [] => format!("{:.0}%", mapping.confidence * 100.0),
        _ => "only".into(),
    };
    let limit = match workload.bottleneck {
        "parallelism" => phrases::bottleneck(workload.bottleneck).into(),
        limit => format!("{limit}-bound"),
    };
    let by_hand = if coarsening.by_hand.is_some() && coarsening.factor > 1 { " by hand" } else { "" };
    let verdict = if mapping.device == Mapping::NO_DEVICE {
        "no device can run this launch".into()
    } else {
        format!("{} {confidence} · coarsen ×{}{by_hand} · {limit}", mapping.device.to_uppercase(), coarsening.factor)
    };
    // The instances of a template stand on one line, so each says which it is.
    let is_instance = kernel.name.contains('<');
    let verdict = if is_instance { format!("{}: {verdict}", kernel.name) } else { verdict };
    let loops = workload.loops.iter().map(|found| (found.place.clone(), phrases::trips(found)));
    let accesses = Access::all(analysis, kernel, advice)
        .into_iter()
        .filter_map(|access| Some((access.place.clone(), phrases::costly(&access)?)));
    let all = [(place, verdict)].into_iter().chain(loops).chain(accesses);
    all.filter(|(place, _)| place.file.is_none()).map(|(Place { line, .. }, label)| (line, label)).collect()
}

/// Any line of a kernel has a hover.
pub fn hover(call: &Call, view: &View, parameters: &HoverParams) -> Result<Value, Error> {
    let line = parameters.text_document_position_params.position.line.saturating_add(1);
    let Some(ShownKernel { program, index, kernel, .. }) = view.kernel_at(line) else { return Ok(Value::Null) };
    let advised = &program.advised;
    let explanation = advised.explanation(call, index)?;
    let own =
        explanation.lines.iter().find(|cost| cost.place.file.is_none() && program.line(cost.place.line) == Some(line));
    let share = own.map(|cost| {
        let of_cpu = explanation.cpu.as_ref().map(|_| format!("{:.0}% of the CPU's time", cost.cpu * 100.0));
        let noun = if of_cpu.is_some() { "" } else { " time" };
        let of_gpu = explanation.gpu.as_ref().map(|_| format!("{:.0}% of the GPU's{noun}", cost.gpu * 100.0));
        ("this line", of_cpu.into_iter().chain(of_gpu).join(", "))
    });
    let fields = share
        .into_iter()
        .chain(phrases::verdict(&explanation.prediction, usize::MAX))
        .chain(findings::changes(&explanation.prediction, usize::MAX))
        .chain(findings::resources(&explanation.prediction))
        .chain(phrases::reasons(&explanation));
    // In a code block, and never at the start of a line, the user's text cannot be taken for markup.
    let one_line = |text: String| text.replace(char::is_control, " ");
    let rows = fields.map(|(label, text)| format!("{label:LABEL_COLUMNS$}{}\n", one_line(text))).join("");
    let hardware = one_line(phrases::platform(&advised.prediction.platform.as_ref().into()));
    let stale = if program.is_stale { format!("*{STALE}*\n\n") } else { String::new() };
    let value = format!("{stale}```text\nkernel {}\n{hardware}\n\n{rows}```", kernel.name);
    Ok(json!({ "contents": { "kind": "markdown", "value": value }, "range": view.text.range_of(line) }))
}
