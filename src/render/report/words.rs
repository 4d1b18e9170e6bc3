//! A report's sentences and tables, for the terminal and the page alike. Nothing here is styled or escaped.

use std::collections::HashMap;

use itertools::Itertools;

use crate::render::units;
use crate::wire::{
    Finding, KernelForecast, NeedlessCopies, ProgramFinding, ProgramForecast, ReportResponse, SmallLaunches,
};
use crate::words::{counted, percent};

/// A change that gains the whole program less than this is left to the JSON.
const LEAST_SPEEDUP: f64 = 1.01;
pub const TO_DEVICE: &str = "to the device";
pub const FROM_DEVICE: &str = "from the device";
pub const WITHIN_DEVICE: &str = "within the device";

/// The first row is the heading.
pub type Rows = Vec<Vec<String>>;

pub struct Change {
    /// The speed-up of the whole program.
    pub speedup: f64,
    pub cause: String,
    pub fix: String,
}

pub fn recorded(response: &ReportResponse) -> String {
    let facts = &response.recording;
    let launches = counted(facts.launches, "launch");
    let kernels = counted(response.first.kernels.len(), "kernel");
    let mut text = format!("Recorded {launches} of {kernels}");
    if !facts.devices.is_empty() {
        text += &format!(" on {}", facts.devices.join(" and "));
    }
    if let Some(seconds) = facts.measured_seconds {
        text += &format!(", where they took {}", units::seconds(seconds));
    }
    text
}

pub fn split(forecast: &ProgramForecast) -> String {
    let [kernels, copies] = [forecast.kernel_seconds, forecast.copy_seconds].map(units::seconds);
    format!("of which the kernels take {kernels} and the copies {copies} ({})", percent(forecast.copies.share))
}

pub fn kernels(forecast: &ProgramForecast, most: usize) -> Rows {
    let mut rows = vec![cells(["Kernel", "Where", "Launches", "Time", "Share", "As recorded"])];
    for kernel in forecast.kernels.iter().take(most) {
        rows.push(vec![
            kernel.name.clone(),
            place(kernel),
            kernel.launches.to_string(),
            time(kernel.seconds),
            kernel.seconds.map_or(String::new(), |_| percent(kernel.share)),
            time(kernel.measured_seconds),
        ]);
    }
    if let Some(rest) = forecast.kernels.get(most..).filter(|rest| !rest.is_empty()) {
        let sum = |figure: fn(&KernelForecast) -> Option<f64>| rest.iter().filter_map(figure).sum1::<f64>();
        rows.push(vec![
            format!("{} more", rest.len()),
            String::new(),
            format!("{:.0}", rest.iter().map(|kernel| kernel.launches as f64).sum::<f64>()),
            time(sum(|kernel| kernel.seconds)),
            percent(rest.iter().map(|kernel| kernel.share).sum()),
            time(sum(|kernel| kernel.measured_seconds)),
        ]);
    }
    rows
}

pub fn copies(forecast: &ProgramForecast) -> Rows {
    let copies = &forecast.copies;
    let mut rows = vec![cells(["Copies", "Count", "Size", "Time", "Share"])];
    for (name, total) in
        [(TO_DEVICE, &copies.to_device), (FROM_DEVICE, &copies.from_device), (WITHIN_DEVICE, &copies.within_device)]
    {
        if total.count.0 > 0.0 {
            let share = percent(total.seconds / forecast.seconds.max(f64::MIN_POSITIVE));
            let count = format!("{:.0}", total.count.0);
            rows.push(vec![name.into(), count, units::bytes(total.bytes.0), units::seconds(total.seconds), share]);
        }
    }
    rows
}

/// A column for each platform, with the kernels in the order of the first.
pub fn side_by_side(response: &ReportResponse, most_kernels: usize) -> Rows {
    let platforms = &response.platforms;
    let row = |name: &str, cell: &dyn Fn(&ProgramForecast) -> String| {
        [name.to_owned()].into_iter().chain(platforms.iter().map(cell)).collect_vec()
    };
    let mut rows = vec![
        row("", &|forecast| forecast.device.clone()),
        row("In all", &total),
        row("Copies", &|forecast| units::seconds(forecast.copy_seconds)),
        row("Kernels", &|forecast| units::seconds(forecast.kernel_seconds)),
    ];
    let by_id =
        |forecast: &ProgramForecast| forecast.kernels.iter().map(|kernel| (kernel.id, kernel.seconds)).collect();
    let seconds: Vec<HashMap<usize, Option<f64>>> = platforms.iter().map(by_id).collect();
    for kernel in response.first.kernels.iter().take(most_kernels) {
        let times = seconds.iter().map(|seconds| time(seconds[&kernel.id]));
        rows.push([format!("  {}", kernel.name)].into_iter().chain(times).collect());
    }
    rows
}

/// The largest gain comes first.
pub fn changes(forecast: &ProgramForecast) -> Vec<Change> {
    let mut changes = forecast.needless_copies.iter().map(needless_copies).collect_vec();
    changes.extend(forecast.small_launches.iter().map(small_launches));
    for kernel in &forecast.kernels {
        changes.extend(kernel.findings.iter().map(|finding| change_for(kernel, finding)));
    }
    changes.retain(|change| change.speedup >= LEAST_SPEEDUP);
    changes.sort_by(|a, b| b.speedup.total_cmp(&a.speedup));
    changes
}

pub fn gain(speedup: f64) -> String {
    format!("{speedup:.2}×")
}

/// A total that leaves launches out is only a lower bound.
pub fn total(forecast: &ProgramForecast) -> String {
    format!("{}{}", if forecast.left_out > 0 { "at least " } else { "" }, units::seconds(forecast.seconds))
}

fn change_for(kernel: &KernelForecast, ProgramFinding { finding, program_speedup }: &ProgramFinding) -> Change {
    let Finding { code, place, message, fix, .. } = finding;
    let cause = format!("{code} in {} at {place}: {message}", kernel.name);
    Change { speedup: *program_speedup, cause, fix: fix.clone() }
}

fn needless_copies(copies: &NeedlessCopies) -> Change {
    let mut subject = format!("{} ({})", counted(copies.count.0, "copy"), units::bytes(copies.bytes.0));
    if let Some((kernel, argument)) = copies.kernel.as_ref().zip(copies.argument.as_ref()) {
        subject += &format!(" for `{argument}` of {kernel}");
    }
    let (cause, fix) = match copies.reason {
        "sent_again" => ("sent what the device already had", "keep the buffer on the device, and write it once"),
        "fetched_again" => ("fetched what the host already had", "read the buffer only after a kernel has changed it"),
        "round_trip" => {
            ("sent back what the host had just read", "use the buffer that it came from, or copy on the device")
        }
        "fetched_empty" => {
            ("fetched a new buffer that held nothing", "map it with CL_MAP_WRITE_INVALIDATE_REGION, or write it")
        }
        _ => ("sent data that nothing used", "leave the write out, or make the buffer without contents"),
    };
    Change { speedup: copies.program_speedup, cause: format!("{subject} {cause}"), fix: fix.into() }
}

fn small_launches(small: &SmallLaunches) -> Change {
    let launches = counted(small.launches, "launch");
    Change {
        speedup: small.program_speedup,
        cause: format!("{launches} of {} would spend over a third of the time on starting", small.kernel),
        fix: "give each launch more work, or merge the kernel with its neighbour".into(),
    }
}

fn place(kernel: &KernelForecast) -> String {
    kernel.file.as_ref().zip(kernel.line).map_or(String::new(), |(file, line)| format!("{file}:{line}"))
}

fn time(seconds: Option<f64>) -> String {
    seconds.map_or("unknown".into(), units::seconds)
}

fn cells<const N: usize>(texts: [&str; N]) -> Vec<String> {
    texts.map(String::from).into()
}
