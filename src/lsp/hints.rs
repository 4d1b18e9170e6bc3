//! Inlay hints. Each stands at the end of its line.

use std::collections::HashMap;

use gen_lsp_types::InlayHintParams;
use itertools::Itertools;
use serde_json::{Value, json};

use super::document::{ShownKernel, View};
use crate::advice::{Advice, Times};
use crate::render::phrases;
use crate::wire::{Access, KernelPrediction, Place};

pub fn inlay_hints(view: &View, parameters: &InlayHintParams) -> Value {
    let wanted = parameters.range.start.line..=parameters.range.end.line;
    let mut kernels_by_name = HashMap::<&str, usize>::new();
    let mut hints = Vec::new();
    for shown in view.kernels() {
        let namesakes_before = kernels_by_name.entry(&shown.kernel.name).or_default();
        let saved = view.saved_times.of(&shown.kernel.name, *namesakes_before);
        *namesakes_before += 1;
        let mark = if shown.program.is_stale { " (stale)" } else { "" };
        for (line, label) in labels(shown, saved) {
            hints.extend(shown.program.line(line).map(|line| (line, label + mark)));
        }
    }
    hints.retain(|(line, _)| wanted.contains(&line.saturating_sub(1)));
    let in_order = hints.into_iter().unique().sorted_by_key(|(line, _)| *line);
    in_order
        .map(|(line, label)| json!({ "position": view.text.end_of(line), "label": label, "paddingLeft": true }))
        .collect()
}

fn labels(shown: ShownKernel, saved: Option<&Times>) -> Vec<(u32, String)> {
    let ShownKernel { program, index, kernel, advice } = shown;
    let prediction = KernelPrediction::nth(&program.advised.prediction, index);
    let verdict = match time(advice, saved) {
        Some(time) => format!("{time} · {}", decisions(&prediction)),
        None => "no device can run this launch".into(),
    };
    // The instances of a template stand on one line, so each says which it is.
    let is_instance = kernel.name.contains('<');
    let verdict = if is_instance { format!("{}: {verdict}", kernel.name) } else { verdict };
    let loops = prediction.workload.loops.iter().map(|found| (found.place.clone(), phrases::trips(found)));
    let accesses = Access::all(&program.advised.prediction.analysis, kernel, advice)
        .into_iter()
        .filter_map(|access| Some((access.place.clone(), phrases::costly(&access)?)));
    let all = [(prediction.place.clone(), verdict)].into_iter().chain(loops).chain(accesses);
    all.filter(|(place, _)| place.file.is_none()).map(|(Place { line, .. }, label)| (line, label)).collect()
}

/// On the advised device. The saved time is that of the same device, even if the advice was another then.
fn time(advice: &Advice, saved: Option<&Times>) -> Option<String> {
    let device = advice.mapping.advised()?;
    let saved_seconds = saved.and_then(|times| times.on(device)).map(|time| time.seconds);
    Some(phrases::time_since_saved(advice.time.on(device)?.seconds, saved_seconds))
}

fn decisions(KernelPrediction { mapping, coarsening, workload, .. }: &KernelPrediction) -> String {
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
    format!("{} {confidence} · coarsen ×{}{by_hand} · {limit}", mapping.device.to_uppercase(), coarsening.factor)
}
