//! The answer of `predict` for several platforms: a table for each kernel, with a row for each platform.

use std::path::Path;

use indexmap::IndexMap;
use itertools::Itertools;

use super::prediction::title;
use super::table::Table;
use super::terminal::{fields, plain};
use super::{findings, phrases, units};
use crate::app::Prediction;
use crate::hardware::{Device, DeviceKind};
use crate::wire::KernelPrediction;

const HEADINGS: [&str; 5] = ["Device", "Time", "Likely", "Copies", "Largest gain"];

/// One kernel on the device that a platform was named for.
struct Row<'a> {
    /// The device's, or the platform's where two platforms have that device.
    name: &'a str,
    device: &'a Device,
    kernel: KernelPrediction,
}

/// The predictions are all of the source at `path`.
pub fn side_by_side(path: &Path, predictions: &[&Prediction]) -> String {
    let mut by_kernel = IndexMap::<_, Vec<Row>>::new();
    let has_own_devices = predictions.iter().map(|prediction| &prediction.platform.named_device().name).all_unique();
    for prediction in predictions {
        let device = prediction.platform.named_device();
        let name = if has_own_devices { &device.name } else { &prediction.platform.name };
        for index in 0..prediction.advice.len() {
            let kernel = KernelPrediction::nth(prediction, index);
            let row = Row { name, device, kernel };
            by_kernel.entry(row.kernel.name.clone()).or_default().push(row);
        }
    }
    by_kernel.values().map(|rows| comparison(path, rows)).collect()
}

fn comparison(path: &Path, rows: &[Row]) -> String {
    let mut table = Table::new(HEADINGS);
    for row in rows {
        table.row(row.cells().map(|cell| plain(&cell)));
    }
    let assumptions = rows.iter().flat_map(|row| &row.kernel.assumptions).unique().cloned();
    let warnings = rows.iter().flat_map(|row| &row.kernel.warnings).unique();
    let mut notes = phrases::under_one_label("assumed", assumptions).collect_vec();
    notes.extend(warnings.map(|warning| ("warning", warning.clone())));
    format!("{}\n{table}{}\n", title(path, &rows[0].kernel), fields(notes))
}

impl Row<'_> {
    /// In the order of the headings.
    fn cells(&self) -> [String; 5] {
        let name = self.name.to_owned();
        let time = match self.device.kind {
            DeviceKind::Cpu => self.kernel.time.cpu,
            DeviceKind::Gpu => self.kernel.time.gpu,
        };
        let Some(time) = time else {
            return [name, "cannot run it".into(), String::new(), String::new(), String::new()];
        };
        let likely = format!("{} to {}", units::seconds(time.low), units::seconds(time.high));
        let copies = if time.copies > 0.0 { units::seconds(time.copies) } else { "none".into() };
        let gain =
            self.kernel.findings.first().map(|found| format!("{} {}", findings::gain(found.speedup), found.code));
        [name, units::seconds(time.seconds), likely, copies, gain.unwrap_or_default()]
    }
}
