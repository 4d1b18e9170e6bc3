//! The answer of `report`.

use serde::Serialize;

use super::{Count, Finding, rounded};
use crate::app::{CopyCost, Forecast, KernelCost, Needless, Report};
use crate::hardware::DeviceKind;

#[derive(Serialize)]
pub struct ReportResponse {
    pub recording: RecordingFacts,
    /// The first platform's.
    #[serde(flatten)]
    pub first: ProgramForecast,
    /// Every platform that was asked for, the first included.
    pub platforms: Vec<ProgramForecast>,
}

#[derive(Serialize)]
pub struct RecordingFacts {
    /// The devices that the program ran on.
    pub devices: Vec<String>,
    pub launches: u64,
    /// The time of the kernels there, by the device's clock.
    pub measured_seconds: Option<f64>,
}

#[derive(Clone, Serialize)]
pub struct ProgramForecast {
    pub platform: String,
    /// The name of the device that runs everything.
    pub device: String,
    pub kind: DeviceKind,
    /// The kernels and the copies, one after another.
    pub seconds: f64,
    pub kernel_seconds: f64,
    pub copy_seconds: f64,
    /// The launches that have no time, and so are missing from these. The warnings say why.
    pub left_out: u64,
    /// The costliest comes first.
    pub kernels: Vec<KernelForecast>,
    pub copies: Copies,
    pub needless_copies: Vec<NeedlessCopies>,
    pub small_launches: Vec<SmallLaunches>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Serialize)]
pub struct KernelForecast {
    /// It tells apart kernels of one name, and is the same on every platform.
    pub id: usize,
    pub name: String,
    /// Where it starts, in the file that `--extract` writes.
    pub file: Option<String>,
    pub line: Option<u32>,
    pub launches: u64,
    /// Of all its launches, from enqueueing each to its end. Null where none of them has a time.
    pub seconds: Option<f64>,
    /// The part of `seconds` that starting takes.
    pub launch_seconds: f64,
    /// Of the whole program's time.
    pub share: f64,
    pub measured_seconds: Option<f64>,
    /// These are for its costliest launch.
    pub assumptions: Vec<String>,
    pub findings: Vec<ProgramFinding>,
}

#[derive(Clone, Serialize)]
pub struct ProgramFinding {
    #[serde(flatten)]
    pub finding: Finding,
    /// How many times as fast the whole program would be with the fix.
    pub program_speedup: f64,
}

#[derive(Clone, Serialize)]
pub struct Copies {
    /// Of the whole program's time.
    pub share: f64,
    pub to_device: CopyTotal,
    pub from_device: CopyTotal,
    pub within_device: CopyTotal,
}

#[derive(Clone, Serialize)]
pub struct CopyTotal {
    pub count: Count,
    pub bytes: Count,
    pub seconds: f64,
}

#[derive(Clone, Serialize)]
pub struct NeedlessCopies {
    /// `sent_again`, `fetched_again`, `round_trip`, `fetched_empty` or `never_used`.
    pub reason: &'static str,
    /// The kernel that last had the buffer, and its name for it.
    pub kernel: Option<String>,
    pub argument: Option<String>,
    pub count: Count,
    pub bytes: Count,
    pub seconds: f64,
    /// How many times as fast the whole program would be without them.
    pub program_speedup: f64,
}

/// Launches that spend over a third of their time on starting.
#[derive(Clone, Serialize)]
pub struct SmallLaunches {
    pub kernel: String,
    pub launches: u64,
    /// What starting them takes.
    pub seconds: f64,
    pub program_speedup: f64,
}

impl From<&Report> for ReportResponse {
    fn from(report: &Report) -> Self {
        let recording = &report.recorded.recording;
        let kernels = &report.recorded.kernels;
        let measured = kernels.iter().filter_map(|kernel| kernel.measured_seconds(recording));
        let facts = RecordingFacts {
            devices: recording.devices.iter().map(|device| device.name.clone()).collect(),
            launches: kernels.iter().map(|kernel| kernel.launches(recording)).fold(0, u64::saturating_add),
            measured_seconds: measured.reduce(|sum, seconds| sum + seconds).map(rounded),
        };
        let platforms: Vec<_> =
            report.forecasts.iter().map(|forecast| ProgramForecast::new(report, forecast)).collect();
        ReportResponse { recording: facts, first: platforms[0].clone(), platforms }
    }
}

impl ProgramForecast {
    fn new(report: &Report, forecast: &Forecast) -> Self {
        let copies = &forecast.copies;
        let device = forecast.platform.target();
        let mut small_launches: Vec<_> =
            forecast.kernels.iter().filter_map(|cost| SmallLaunches::new(report, forecast, cost)).collect();
        small_launches.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        ProgramForecast {
            platform: forecast.platform.name.clone(),
            device: device.name.clone(),
            kind: device.kind,
            seconds: rounded(forecast.seconds()),
            kernel_seconds: rounded(forecast.kernel_seconds()),
            copy_seconds: rounded(copies.seconds()),
            left_out: forecast.kernels.iter().map(|cost| cost.left_out).fold(0, u64::saturating_add),
            kernels: forecast.kernels.iter().map(|cost| KernelForecast::new(report, forecast, cost)).collect(),
            copies: Copies {
                share: rounded(copies.seconds() / forecast.seconds()),
                to_device: copies.to_device.into(),
                from_device: copies.from_device.into(),
                within_device: copies.within_device.into(),
            },
            needless_copies: forecast
                .needless
                .iter()
                .map(|needless| NeedlessCopies::new(report, forecast, needless))
                .collect(),
            small_launches,
            warnings: report.warnings.iter().cloned().chain(forecast.warnings(&report.recorded)).collect(),
        }
    }
}

impl KernelForecast {
    fn new(report: &Report, forecast: &Forecast, cost: &KernelCost) -> Self {
        let recording = &report.recorded.recording;
        let kernel = &report.recorded.kernels[cost.kernel];
        let code = kernel.code.as_ref().ok();
        let files = code.map_or(&[][..], |code| &code.analysis.files);
        let findings = cost.findings.iter().map(|finding| ProgramFinding {
            finding: Finding::new(files, finding),
            program_speedup: rounded(forecast.speedup_without(cost.saved_by(finding))),
        });
        KernelForecast {
            id: cost.kernel,
            name: kernel.name.clone(),
            file: code.map(|code| files[code.kernel().position.file as usize].clone()),
            line: code.map(|code| code.kernel().position.line),
            launches: kernel.launches(recording),
            seconds: cost.costliest.as_ref().map(|_| rounded(cost.seconds)),
            launch_seconds: rounded(cost.launch_seconds),
            share: rounded(cost.seconds / forecast.seconds()),
            measured_seconds: kernel.measured_seconds(recording).map(rounded),
            assumptions: cost.assumptions.clone(),
            findings: findings.collect(),
        }
    }
}

impl From<CopyCost> for CopyTotal {
    fn from(CopyCost { count, bytes, seconds }: CopyCost) -> Self {
        CopyTotal { count: Count(count), bytes: Count(bytes), seconds: rounded(seconds) }
    }
}

impl NeedlessCopies {
    fn new(report: &Report, forecast: &Forecast, needless: &Needless) -> Self {
        NeedlessCopies {
            reason: needless.waste.into(),
            kernel: needless.user.as_ref().map(|(kernel, _)| report.recorded.kernels[*kernel].name.clone()),
            argument: needless.user.as_ref().map(|(_, parameter)| parameter.clone()),
            count: Count(needless.count.round()),
            bytes: Count(needless.bytes.round()),
            seconds: rounded(needless.seconds),
            program_speedup: rounded(forecast.speedup_without(needless.seconds)),
        }
    }
}

impl SmallLaunches {
    fn new(report: &Report, forecast: &Forecast, cost: &KernelCost) -> Option<Self> {
        (cost.small_launches > 0).then(|| SmallLaunches {
            kernel: report.recorded.kernels[cost.kernel].name.clone(),
            launches: cost.small_launches,
            seconds: rounded(cost.small_launch_seconds),
            program_speedup: rounded(forecast.speedup_without(cost.small_launch_seconds)),
        })
    }
}
