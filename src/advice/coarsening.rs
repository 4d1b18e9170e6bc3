//! The coarsening decision: the variants' estimated times, corrected by a head and held to what the rewrite can do.

use super::{Assessment, Setting};
use crate::hardware::{Device, DeviceKind, DeviceTime, Estimate, Excess};
use crate::model::features::Situation;
use crate::model::heads::CoarseningHead;
use crate::model::{FACTORS, Speedups};
use crate::rewrite::coarsen::{Coarsenable, Request};
use crate::workload::{Merging, Summary};

/// A smaller predicted gain is within the model's error, and not worth a rewritten kernel.
const LEAST_GAIN: f64 = 1.05;
/// The same where another device's measurements stand in.
const LEAST_BORROWED_GAIN: f64 = 1.15;

#[derive(Clone, Debug)]
pub struct Coarsening {
    /// The device that this is for, which is the chosen one.
    pub device: DeviceKind,
    pub factor: u32,
    pub dimension: usize,
    /// The platform whose measurements back this. Without one, nothing is known of such a device, and the factor is 1.
    pub learned_on: Option<String>,
    /// For each of [`FACTORS`]. One that cannot be applied gains nothing.
    pub speedups: Speedups,
    /// The factors above 1 that can be applied to this launch, the most promising first.
    pub possible: Vec<u32>,
}

/// What the decision needs of a kernel.
#[derive(Clone, Copy)]
pub struct Candidate<'a> {
    pub vector: &'a [f32],
    pub summary: &'a Summary,
    pub coarsenable: [Option<Coarsenable>; 2],
}

impl Setting<'_> {
    /// A platform without a GPU is answered for its CPU.
    pub(crate) fn coarsening(&self, workload: &Assessment, kind: DeviceKind) -> Coarsening {
        let Setting { model, kernel, platform } = *self;
        let device = if kind == DeviceKind::Cpu { &platform.cpu } else { platform.target() };
        let vector = &kernel.embedding.vector;
        let candidate = Candidate { vector, summary: &kernel.summary, coarsenable: kernel.coarsenable };
        Coarsening::new(model.coarsening_for(device), candidate, workload, device)
    }
}

impl Coarsening {
    /// `learned` has the index of the head's platform to use.
    pub(crate) fn new(
        learned: Option<(&CoarseningHead, usize)>,
        kernel: Candidate,
        workload: &Assessment,
        device: &Device,
    ) -> Self {
        let gpu = workload.estimate.gpu.filter(|_| device.kind == DeviceKind::Gpu);
        let estimate = Estimate { gpu, ..workload.estimate };
        let situation = Situation { estimate: &estimate, ..workload.situation(kernel.summary) };
        let dimension = situation.coarsening_dimension();
        let mut speedups = [1.0; FACTORS.len()];
        if let Some((head, index)) = learned {
            speedups = head.speedups(kernel.vector, &situation, index, kernel.estimated_speedups(workload, device));
        }

        let most = workload.most_coarsening_gain(device);
        speedups = speedups.map(|speedup| speedup.min(most));

        let mut ranked = Vec::new();
        for (factor, speedup) in FACTORS.into_iter().zip(&mut speedups).skip(1) {
            if kernel.can_take(&workload.coarsening_request(factor, dimension), device) {
                ranked.push((factor, *speedup));
            } else {
                *speedup = speedup.min(1.0);
            }
        }
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));

        let measured = learned.map(|(head, index)| &head.head.layout.platforms[index]);
        let is_own = measured.is_some_and(|platform| platform.target == device.name);
        let least_gain = if is_own { LEAST_GAIN } else { LEAST_BORROWED_GAIN };
        let can_run = workload.ruled_out.on(device.kind).is_none();
        // The estimate is less sure the more is merged, so a larger factor must be clearly better than a smaller one.
        let enough = ranked.first().map_or(least_gain, |(_, most)| least_gain.max(most / LEAST_GAIN));
        let good = ranked.iter().filter(|(_, speedup)| can_run && *speedup >= enough);
        let factor = good.map(|&(factor, _)| factor).min().unwrap_or(1);
        ranked.sort_by_key(|&(other, _)| other != factor);
        Coarsening {
            device: device.kind,
            factor,
            dimension,
            learned_on: measured.map(|platform| platform.name.clone()),
            speedups,
            possible: ranked.into_iter().map(|(factor, _)| factor).collect(),
        }
    }

    /// `factor` is one of [`FACTORS`].
    pub fn speedup(&self, factor: u32) -> f64 {
        self.speedups[factor.ilog2() as usize]
    }

    /// The factors most worth timing. The first is 1, which the others' output is checked against.
    pub fn shortlist(&self, trials: usize) -> Vec<u32> {
        [1].into_iter().chain(self.possible.iter().copied()).take(trials).collect()
    }
}

impl Candidate<'_> {
    /// The time model's comparison of the coarsened variants.
    pub(crate) fn estimated_speedups(&self, workload: &Assessment, device: &Device) -> Speedups {
        let dimension = workload.situation(self.summary).coarsening_dimension();
        let keeps_groups =
            self.coarsenable[dimension].map_or(self.summary.depends_on_group, |kernel| kernel.keeps_groups);
        let most =
            if keeps_groups { workload.counts.group[dimension] } else { workload.launch.global[dimension] as f64 };
        let mergings = FACTORS.map(|factor| Merging { factor: f64::from(factor).min(most), dimension, keeps_groups });
        let seconds = DeviceTime::coarsened(device, self.summary, &workload.counts, &mergings);
        std::array::from_fn(|index| seconds[0] / seconds[index])
    }

    fn can_take(&self, request: &Request, device: &Device) -> bool {
        // The group never grows, and keeps its local memory. But each merged work-item brings its private arrays.
        let private_bytes = self.summary.private_bytes.saturating_mul(request.factor);
        Excess::of(private_bytes, device.limits.private_bytes).is_none()
            && self.coarsenable[request.dimension].is_some_and(|kernel| kernel.sizes(request).is_ok())
    }
}

impl Assessment {
    /// No factor spares the launch its start, or the first trip of the data that the cache cannot hold.
    fn most_coarsening_gain(&self, device: &Device) -> f64 {
        let time = self.estimate.gpu.filter(|_| device.kind == DeviceKind::Gpu).unwrap_or(self.estimate.cpu);
        let touched: f64 = self.counts.buffers.iter().filter(|buffer| !buffer.assumed).map(|buffer| buffer.bytes).sum();
        let uncached = (touched - device.memory.cache_bytes as f64).max(0.0);
        let least_seconds = time.launch + (uncached / device.memory.bandwidth).min(time.memory);
        (time.total() / least_seconds).max(1.0)
    }

    pub(crate) fn coarsening_request(&self, factor: u32, dimension: usize) -> Request {
        let [global, local] =
            [self.launch.global, self.launch.local].map(|sizes| sizes[..self.launch.dimensions].to_vec());
        Request { factor: factor.into(), dimension, stride: None, global, local }
    }
}
