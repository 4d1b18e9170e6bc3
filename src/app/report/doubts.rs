//! Warnings for the costly kernels whose times the recording gives reason to doubt.

use itertools::Itertools;

use super::{Forecast, KernelCost};
use crate::analysis::FindingCode;
use crate::app::recorded::AnalysedRecording;
use crate::hardware::DeviceKind;
use crate::machine::recording::RecordedDevice;

/// A kernel below this share of the kernels' time hardly changes the report.
const LEAST_SHARE: f64 = 0.1;
/// Devices differ in what they are good at, but a kernel's time beside the others seldom does so by this factor.
const MOST_DISAGREEMENT: f64 = 10.0;
/// Two shares that are closer than this tell the same story, whatever that factor is.
const LEAST_GAP: f64 = 0.25;

/// The time of one kernel's launches, without starting them.
struct Compared<'a> {
    cost: &'a KernelCost,
    predicted: f64,
    measured: f64,
}

pub(super) fn find(recorded: &AnalysedRecording, forecast: &Forecast) -> Vec<String> {
    let mut warnings = of_assumed_trips(recorded, forecast);
    warnings.extend(of_sizes_for_a_cpu(recorded, forecast));
    warnings
}

/// Libraries such as pyopencl start a few long work-items on a CPU, and many short ones on a GPU.
fn of_sizes_for_a_cpu(recorded: &AnalysedRecording, forecast: &Forecast) -> Option<String> {
    let ran_on_cpu = recorded.recording.devices.iter().all(RecordedDevice::is_cpu);
    if !ran_on_cpu || forecast.platform.target().kind != DeviceKind::Gpu {
        return None;
    }
    let least_seconds = LEAST_SHARE * forecast.kernel_seconds();
    let costly = forecast.kernels.iter().filter(|cost| cost.seconds >= least_seconds);
    let narrow = costly.filter(|cost| cost.findings.iter().any(|finding| finding.code == FindingCode::TooFewItems));
    let names = narrow.map(|cost| format!("`{}`", recorded.kernels[cost.kernel].name)).unique().join(", ");
    (!names.is_empty()).then(|| {
        format!("the program ran on a CPU, and may start more work-items of {names} on a GPU, which would be faster")
    })
}

/// The recorded device is another, so only the shares of the kernels can be compared.
fn of_assumed_trips(recorded: &AnalysedRecording, forecast: &Forecast) -> Vec<String> {
    let compare = |cost| Compared::new(recorded, cost);
    let kernels = forecast.kernels.iter().filter_map(compare).collect_vec();
    let all_predicted: f64 = kernels.iter().map(|kernel| kernel.predicted).sum();
    let all_measured: f64 = kernels.iter().map(|kernel| kernel.measured).sum();

    let mut warnings = Vec::new();
    for kernel in kernels.iter().filter(|kernel| kernel.cost.assumes_trips) {
        let here = kernel.predicted / all_predicted;
        let as_recorded = kernel.measured / all_measured;
        if disagree(here, as_recorded) {
            warnings.push(format!(
                "the time of `{}` is probably too {}: it rests on assumed trips, and is {:.0}% of the kernels' work on {}, \
                 but was {:.0}% as recorded",
                recorded.kernels[kernel.cost.kernel].name,
                if here > as_recorded { "long" } else { "short" },
                100.0 * here,
                forecast.platform.target().name,
                100.0 * as_recorded,
            ));
        }
    }
    warnings
}

fn disagree(share: f64, other_share: f64) -> bool {
    let beside_the_rest = |share: f64| share / (1.0 - share);
    let larger = share.max(other_share);
    let smaller = share.min(other_share);
    larger - smaller >= LEAST_GAP && beside_the_rest(larger) > MOST_DISAGREEMENT * beside_the_rest(smaller)
}

impl<'a> Compared<'a> {
    /// There is none unless all its launches have a time, and the device timed some.
    fn new(recorded: &AnalysedRecording, cost: &'a KernelCost) -> Option<Self> {
        let measured = recorded.kernels[cost.kernel].measured_seconds(&recorded.recording)?;
        (cost.left_out == 0).then_some(Compared { cost, predicted: cost.seconds - cost.launch_seconds, measured })
    }
}
