//! An answer in words, for the command line and the editor alike. Nothing here is styled or escaped.

use itertools::Itertools;

use super::units;
use crate::hardware::DeviceKind;
use crate::wire::{
    Access, BreakEven, KernelExplanation, KernelPrediction, LargestLaunch, Loop, Mapping, PlatformName, Time,
};

/// Less divergence than this is not worth a line.
const LEAST_DIVERGENCE: f64 = 0.05;
/// What CUDA and HIP call the dimensions.
const AXES: [char; 3] = ['x', 'y', 'z'];

/// A label, which is empty where the one before goes on, and its text.
pub type Field = (&'static str, String);

pub fn platform(PlatformName { name, cpu, gpu, chosen_as }: &PlatformName) -> String {
    let devices = [cpu].into_iter().chain(gpu).join(" or ");
    let why = chosen_as.as_ref().map(|chosen_as| format!(" ({chosen_as})")).unwrap_or_default();
    format!("On {name}: {devices}{why}")
}

/// The two decisions come first, each with its verdict before two spaces.
pub fn verdict(kernel: &KernelPrediction, most_assumptions: usize) -> Vec<Field> {
    let mut fields = vec![
        ("device", device(kernel)),
        ("coarsen", coarsening(kernel)),
        ("work", work(kernel)),
        ("estimate", estimate(kernel)),
    ];
    fields.extend(intervals(kernel).map(|intervals| ("likely", intervals)));
    fields.extend(under_one_label("assumed", kernel.assumptions.iter().take(most_assumptions).cloned()));
    let hidden = kernel.assumptions.len().saturating_sub(most_assumptions);
    if hidden > 0 {
        fields.push(("", format!("and {hidden} more, which `kerncast explain` lists")));
    }
    fields.extend(kernel.warnings.iter().map(|warning| ("warning", warning.clone())));
    fields
}

pub fn reasons(kernel: &KernelExplanation) -> Vec<Field> {
    let intensity = match kernel.arithmetic_intensity {
        Some(ratio) => format!("{} flop for each byte", units::digits(ratio)),
        None => "no global memory is used".into(),
    };
    let mut fields = vec![("buffers", buffers(kernel)), ("intensity", intensity)];
    let divergence = kernel.prediction.workload.divergence;
    if divergence >= LEAST_DIVERGENCE {
        fields.push(("divergence", format!("{:.0}% of a warp's lanes idle", divergence * 100.0)));
    }
    for (name, time) in [("CPU", kernel.cpu.as_ref()), ("GPU", kernel.gpu.as_ref())] {
        let Some(time) = time else { continue };
        let [compute, memory, latency, launch] =
            [time.compute, time.memory, time.latency, time.launch].map(units::seconds);
        let parts = format!("compute {compute}, memory {memory}, latency {latency}, launch {launch}");
        fields.push((name, format!("the bottleneck is {}; {parts}", bottleneck(time.bottleneck))));
    }
    fields.extend(under_one_label("break-even", break_evens(kernel).into_iter()));
    fields
}

/// There are none unless both devices can run the kernel at some size.
fn break_evens(kernel: &KernelExplanation) -> Vec<String> {
    if !kernel.scaling.resident.iter().any(|launch| launch.cpu.is_some() && launch.gpu.is_some()) {
        return Vec::new();
    }
    let block = kernel.prediction.launch.block.as_deref();
    let mut lines = vec![
        format!("with the data copied, {}", break_even(&kernel.break_even.copied, block)),
        format!("with the data resident, {}", break_even(&kernel.break_even.resident, block)),
    ];
    lines.extend(kernel.break_even.up_to.as_ref().map(|largest| ceiling(largest, block)));
    lines
}

pub fn bottleneck(name: &str) -> &str {
    if name == "parallelism" { "too little parallelism" } else { name }
}

/// A time, with how it has changed since a file was saved if that is by 1% or more.
pub fn time_since_saved(seconds: f64, saved_seconds: Option<f64>) -> String {
    let time = units::seconds(seconds);
    let Some(saved_seconds) = saved_seconds else { return time };
    let ratio = seconds / saved_seconds;
    let change = match ratio {
        ..0.5 => format!("{}× as fast", units::digits(1.0 / ratio)),
        ..=0.99 => format!("−{:.0}%", 100.0 * (1.0 - ratio)),
        2.0.. => format!("{}× as slow", units::digits(ratio)),
        1.01.. => format!("+{:.0}%", 100.0 * (ratio - 1.0)),
        _ => return time,
    };
    format!("{time} (was {} when saved, {change})", units::seconds(saved_seconds))
}

pub fn trips(source_loop: &Loop) -> String {
    let irregular = if source_loop.irregular { ", irregular" } else { "" };
    format!("{} trips, {}{irregular}", (source_loop.trips.0 * 10.0).round() / 10.0, source_loop.basis)
}

/// Only a strided or an indirect access is worth a note.
pub fn costly(access: &Access) -> Option<String> {
    if !matches!(access.pattern, "strided" | "indirect") {
        return None;
    }
    let mut note = format!("{} is {}", access.buffer.as_deref().unwrap_or("a table"), access.pattern);
    if let Some(stride) = access.stride_bytes {
        note += &format!(", {} between neighbours", units::bytes(stride.0));
    }
    Some(note)
}

/// Only the first text gets the label.
pub(super) fn under_one_label(label: &'static str, texts: impl Iterator<Item = String>) -> impl Iterator<Item = Field> {
    texts.enumerate().map(move |(index, text)| (if index == 0 { label } else { "" }, text))
}

fn device(kernel: &KernelPrediction) -> String {
    let mapping = &kernel.mapping;
    if mapping.device == Mapping::NO_DEVICE {
        return "NONE  no device can run this launch".into();
    }
    let speedup = mapping.gpu_speedup.unwrap_or(f64::INFINITY);
    let is_gpu_faster = speedup > 1.0;
    let ratio = units::digits(if is_gpu_faster { speedup } else { 1.0 / speedup.max(1e-30) });
    let basis = if let [other] = &mapping.ruled_out[..] {
        format!("the {} cannot run this launch", other.device.to_uppercase())
    } else if kernel.workload.seconds.gpu.is_none() {
        "the only device".into()
    } else if mapping.pinned {
        let faster = if is_gpu_faster { "GPU" } else { "CPU" };
        format!("pinned in kerncast.toml; the {faster} is predicted to be {ratio}× as fast")
    } else if ratio == "1" {
        format!("{:.0}% sure, since both devices take about as long", mapping.confidence * 100.0)
    } else {
        format!("{:.0}% sure, about {ratio}× as fast", mapping.confidence * 100.0)
    };
    format!("{}  {basis}", mapping.device.to_uppercase())
}

fn coarsening(kernel: &KernelPrediction) -> String {
    let coarsening = &kernel.coarsening;
    if coarsening.factor == 1 {
        return "×1  no other factor gains clearly".into();
    }
    let target = coarsening.device.to_uppercase();
    let speedup = coarsening.speedups[&coarsening.factor];
    let factor = coarsening.factor;
    let gain = format!("about {speedup:.2}× as fast on the {target}");
    if coarsening.by_hand.is_some() {
        let axis = AXES[coarsening.dimension];
        return format!("×{factor}  along {axis}, {gain}; apply it by hand, giving each thread the work of {factor}");
    }
    format!("×{factor}  along dimension {}, {gain}", coarsening.dimension)
}

fn work(kernel: &KernelPrediction) -> String {
    let workload = &kernel.workload;
    let read = units::bytes(workload.global_read_bytes.0);
    let written = units::bytes(workload.global_write_bytes.0);
    format!("{}, {read} read, {written} written", units::prefixed(workload.flops.0, "flop"))
}

fn estimate(kernel: &KernelPrediction) -> String {
    let on_device = |(kind, time): (DeviceKind, Option<Time>)| {
        let name = <&str>::from(kind).to_uppercase();
        match time {
            Some(Time { seconds, copies, .. }) if copies > 0.0 => {
                Some(format!("{name} {} + {} of copies", units::seconds(seconds), units::seconds(copies)))
            }
            Some(time) => Some(format!("{name} {}", units::seconds(time.seconds))),
            None => kernel.mapping.rules_out(kind).then(|| format!("{name} cannot run it")),
        }
    };
    [(DeviceKind::Cpu, kernel.time.cpu), (DeviceKind::Gpu, kernel.time.gpu)]
        .into_iter()
        .filter_map(on_device)
        .join(", ")
}

/// There are none where no device can run the launch.
fn intervals(kernel: &KernelPrediction) -> Option<String> {
    let on_device = |(name, time): (&str, Option<Time>)| {
        time.map(|time| format!("{name} {} to {}", units::seconds(time.low), units::seconds(time.high)))
    };
    let intervals = [("CPU", kernel.time.cpu), ("GPU", kernel.time.gpu)].into_iter().filter_map(on_device).join(", ");
    (!intervals.is_empty()).then_some(intervals)
}

fn buffers(kernel: &KernelExplanation) -> String {
    if kernel.buffers.is_empty() {
        return "none".into();
    }
    kernel
        .buffers
        .iter()
        .map(|buffer| format!("{} {} {}", buffer.name, units::bytes(buffer.bytes.0), buffer.direction))
        .join(", ")
}

fn break_even(break_even: &BreakEven, block: Option<&[u64]>) -> String {
    match break_even {
        BreakEven::Always => "the GPU wins at every size".into(),
        BreakEven::Never => "the GPU does not take over as the problem grows".into(),
        BreakEven::Above { global, data_bytes } => {
            format!("the GPU wins from a {} ({})", launch_size(global, block), units::bytes(data_bytes.0))
        }
    }
}

fn ceiling(largest: &LargestLaunch, block: Option<&[u64]>) -> String {
    let cause = match &largest.argument {
        Some(name) => format!("`{name}` overflows"),
        None if largest.limit == "memory" => "the data outgrows the GPU's memory".into(),
        None if largest.limit == "grid" => "the grid has too many blocks".into(),
        None => "an index overflows".into(),
    };
    format!("both hold up to a {}, soon after which {cause}", launch_size(&largest.global, block))
}

/// A kernel that is launched in blocks is told its grid.
fn launch_size(global: &[u64], block: Option<&[u64]>) -> String {
    match block {
        Some(block) => {
            format!(
                "grid size of {}",
                global.iter().zip(block).map(|(threads, &block)| threads.div_ceil(block)).join(",")
            )
        }
        None => format!("global size of {}", global.iter().join(",")),
    }
}
