//! What a mapping row ran on each device of its platform, counted and estimated.

use super::dataset::{DataError, DeviceRuns, HostCopies};
use super::examples::assess;
use super::kernels::Kernels;
use super::time::Network;
use crate::hardware::{Copies, Device, DeviceKind, Direction, Platform};
use crate::model::comparison::Comparison;
use crate::model::features::MAPPING;
use crate::model::heads::MappingInput;
use crate::model::time_head::{Forecast, TimeInput};

pub struct Launched {
    /// The kernel and the features are those of the GPU's costliest launch.
    pub kernel: usize,
    pub features: Vec<f32>,
    pub platform: usize,
    /// For the CPU, and then for the GPU. The costliest launch comes first.
    on: [Vec<CountedRun>; 2],
}

struct CountedRun {
    kernel: usize,
    /// Of the row's launches on this device.
    share: f64,
    input: TimeInput,
    features: Vec<f32>,
}

impl Launched {
    pub fn new(
        kernels: &Kernels,
        name: &str,
        [on_cpu, on_gpu]: &[DeviceRuns; 2],
        platforms: &[Platform],
        platform: usize,
    ) -> Result<Launched, DataError> {
        let hardware = &platforms[platform];
        let on_cpu = count(kernels, name, on_cpu, hardware, &hardware.cpu)?;
        let on_gpu = count(kernels, name, on_gpu, hardware, hardware.target())?;
        let Some(costliest) = on_gpu.first().filter(|_| !on_cpu.is_empty()) else {
            return Err(DataError::bad(name, "it has no launch"));
        };
        Ok(Launched { kernel: costliest.kernel, features: costliest.features.clone(), platform, on: [on_cpu, on_gpu] })
    }

    /// The device that the analytical estimate alone would choose.
    pub fn estimated(&self) -> DeviceKind {
        let mean = |runs: &Vec<CountedRun>| runs.iter().map(|run| run.share * run.input.parts.total()).sum::<f64>();
        let [cpu, gpu] = self.on.each_ref().map(mean);
        DeviceKind::faster((cpu / gpu).ln())
    }

    /// Each device's time is the mean of its launches.
    pub fn input(&self, network: &Network, platforms: &[Platform]) -> MappingInput {
        let platform = &platforms[self.platform];
        let mean = |runs: &[CountedRun], device: &Device| {
            let each: Vec<Forecast> = runs.iter().map(|run| network.forecast(device, run.kernel, &run.input)).collect();
            let parts = each.iter().zip(runs).map(|(forecast, run)| forecast.parts.scaled(run.share)).sum();
            Forecast { parts, ..each[0] }
        };
        let shared = Comparison::new([mean(&self.on[0], &platform.cpu), mean(&self.on[1], platform.target())]);
        MappingInput { features: self.features.clone(), shared }
    }
}

fn count(
    kernels: &Kernels,
    name: &str,
    ran: &DeviceRuns,
    platform: &Platform,
    device: &Device,
) -> Result<Vec<CountedRun>, DataError> {
    let launches: f64 = ran.runs.iter().map(|run| run.count).sum();
    let mut counted = Vec::new();
    for run in &ran.runs {
        let kernel = kernels.find(run.source, Some(name))?;
        let summary = &kernels.all[kernel].summary;
        let mut workload = assess(&kernels.all[kernel], &run.launch, platform);
        let features = workload.situation(summary).features(MAPPING);
        if let Some(copies) = ran.copies {
            workload.estimate.copies = [time_of(copies, device); 2];
        }
        let input = workload.time_input(summary, device);
        counted.push(CountedRun { kernel, share: run.count / launches, input, features });
    }
    let cost = |run: &CountedRun| run.share * run.input.parts.kernel();
    counted.sort_by(|a, b| cost(b).total_cmp(&cost(a)));
    Ok(counted)
}

/// A CPU's buffer is mapped where it lies. A GPU's is read back for that.
fn time_of(HostCopies { write, read, map }: HostCopies, device: &Device) -> Copies {
    let Some(link) = &device.link else { return Copies::default() };
    let mapped_bytes = if device.kind == DeviceKind::Cpu { 0.0 } else { map.bytes };
    let each = [
        link.copies(Direction::ToDevice, write.count, write.bytes),
        link.copies(Direction::FromDevice, read.count, read.bytes),
        link.copies(Direction::FromDevice, map.count, mapped_bytes),
    ];
    each.into_iter().sum()
}
