//! What the decision heads read beside the kernel vector. The names travel with the weights, and a bundle
//! with other names is refused.

use serde::{Deserialize, Serialize};

use super::time_features::TIME;
use crate::graph::{Channels, View};
use crate::hardware::Estimate;
use crate::workload::{Counts, Operation, Pattern, Summary};

/// A feature further from the mean than this many deviations is held there.
pub const MAX_DEVIATIONS: f32 = 4.0;

/// One kernel, launch and platform.
#[derive(Clone, Copy)]
pub struct Situation<'a> {
    pub summary: &'a Summary,
    pub counts: &'a Counts,
    pub estimate: &'a Estimate,
}

pub type Feature = (&'static str, fn(&Situation) -> f64);

/// The transfer time is not among these: in the public data it is zero for one suite alone, and would name it.
pub const MAPPING: &[Feature] = &[
    ("items", |s| s.counts.items.ln()),
    ("group_items", |s| s.counts.group_items.ln()),
    ("data_bytes", |s| s.estimate.data_bytes.ln_1p()),
    ("footprint", |s| s.counts.footprint().ln_1p()),
    ("dimensions", |s| s.summary.dimensions as f64),
    ("instructions", |s| s.per_item(&[Operation::Instruction])),
    ("integers", |s| s.per_item(&[Operation::Integer])),
    ("singles", |s| s.per_item(&[Operation::Single, Operation::Half])),
    ("doubles", |s| s.per_item(&[Operation::Double])),
    ("divisions", |s| s.per_item(&[Operation::Division, Operation::DoubleDivision, Operation::IntegerDivision])),
    ("math", |s| s.per_item(&[Operation::NativeMath, Operation::Math, Operation::DoubleMath])),
    ("branches", |s| s.per_item(&[Operation::Branch])),
    ("barriers", |s| s.per_item(&[Operation::Barrier])),
    ("atomics", |s| s.per_item(&[Operation::Atomic])),
    ("global_reads", |s| s.per_item(&[Operation::GlobalReadBytes, Operation::ConstantReadBytes])),
    ("global_writes", |s| s.per_item(&[Operation::GlobalWriteBytes])),
    ("local_bytes", |s| s.per_item(&[Operation::LocalReadBytes, Operation::LocalWriteBytes])),
    ("private_bytes", |s| s.per_item(&[Operation::PrivateBytes])),
    ("divergence", |s| s.counts.divergence),
    ("uniform_share", |s| s.pattern_share(&[Pattern::Uniform])),
    ("strided_share", |s| s.pattern_share(&[Pattern::Strided])),
    ("indirect_share", |s| s.pattern_share(&[Pattern::Indirect])),
    ("loop_depth", |s| s.counts.regions.iter().map(|region| region.depth).max().unwrap_or(0).into()),
    ("loops_on_data", |s| (s.counts.loops.iter().filter(|found| found.depends_on_data).count() as f64).ln_1p()),
    ("cpu_compute", |s| microseconds(s.estimate.cpu.compute)),
    ("cpu_memory", |s| microseconds(s.estimate.cpu.memory)),
    ("gpu_compute", |s| microseconds(s.estimate.target().compute)),
    ("gpu_memory", |s| microseconds(s.estimate.target().memory)),
    ("gpu_latency", |s| microseconds(s.estimate.target().latency)),
    ("gpu_fill", |s| s.estimate.target().fill),
    ("kernel_ratio", |s| microseconds(s.estimate.cpu.kernel()) - microseconds(s.estimate.target().kernel())),
];

/// No launch sizes were published with the coarsening times, so none of these is a size.
pub const COARSENING: &[Feature] = &[
    ("instructions", |s| s.per_item(&[Operation::Instruction])),
    ("shared_reads", |s| s.shared_reads(s.coarsening_dimension())),
    ("shared_work", |s| s.summary.shared_work(s.counts, s.coarsening_dimension())),
    ("live_values", |s| (s.summary.live_values[s.coarsening_dimension()] as f64).ln_1p()),
    ("second_dimension", |s| f64::from(s.coarsening_dimension() > 0)),
    ("scattered_share", |s| s.pattern_share(&[Pattern::Strided, Pattern::Indirect])),
    ("math", |s| s.per_item(&[Operation::NativeMath, Operation::Math, Operation::DoubleMath])),
    ("barriers", |s| s.per_item(&[Operation::Barrier])),
    ("loops_on_data", |s| f64::from(s.counts.loops.iter().any(|found| found.depends_on_data))),
    ("loops", |s| f64::from(!s.counts.loops.is_empty())),
    ("divergence", |s| s.counts.divergence),
    ("memory_bound", |s| s.estimate.target().memory / (s.estimate.target().memory + s.estimate.target().compute)),
    ("latency_bound", |s| s.estimate.target().latency / (s.estimate.target().latency + s.estimate.target().compute)),
];

impl Situation<'_> {
    pub fn features(&self, features: &[Feature]) -> Vec<f32> {
        features.iter().map(|(_, feature)| feature(self) as f32).collect()
    }

    /// The dimension in which merged work-items share the most reads. The first loses a tie, since
    /// merging along it disturbs coalescing.
    pub fn coarsening_dimension(&self) -> usize {
        let spanned = if self.counts.rows > 1.0 { self.summary.dimensions.min(2) } else { 1 };
        usize::from(spanned > 1 && self.shared_reads(1) + 0.1 >= self.shared_reads(0))
    }

    fn per_item(&self, operations: &[Operation]) -> f64 {
        (self.counts.total.sum(operations) / self.counts.items).ln_1p()
    }

    fn pattern_share(&self, patterns: &[Pattern]) -> f64 {
        self.summary.pattern_share(self.counts, patterns)
    }

    fn shared_reads(&self, dimension: usize) -> f64 {
        let is_shared = |index: usize| self.summary.is_shared_along(&self.summary.accesses[index], dimension);
        self.summary.share_of_bytes(self.counts, is_shared)
    }
}

fn microseconds(seconds: f64) -> f64 {
    (seconds * 1e6).ln_1p()
}

/// The name of everything that the encoder and the decision heads read, in order.
pub fn schema() -> Vec<String> {
    let relations = View::ALL
        .into_iter()
        .flat_map(|view| view.relations().iter().map(move |relation| (view.into(), relation.into())));
    let channels = Channels::NAMES.into_iter().map(|name| ("channel", name));
    let heads = [("mapping", MAPPING), ("coarsening", COARSENING)];
    let heads = heads.into_iter().flat_map(|(head, features)| features.iter().map(move |(name, _)| (head, *name)));
    relations.chain(channels).chain(heads).map(|(group, name): (&str, &str)| format!("{group}.{name}")).collect()
}

/// The same for the time heads.
pub fn time_schema() -> Vec<String> {
    TIME.iter().map(|(name, _)| format!("time.{name}")).collect()
}

/// Centres and scales each column. A column with a scale of zero is switched off.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Scaler {
    pub means: Vec<f32>,
    pub scales: Vec<f32>,
}

impl Scaler {
    pub fn fit<'a>(rows: impl Iterator<Item = &'a [f32]> + Clone) -> Self {
        let count = rows.clone().count() as f32;
        let width = rows.clone().next().map_or(0, <[f32]>::len);
        let mean = |term: &dyn Fn(&[f32]) -> f32| rows.clone().map(term).sum::<f32>() / count;
        let means: Vec<f32> = (0..width).map(|column| mean(&|row| row[column])).collect();
        let deviations = (0..width).map(|column| mean(&|row| (row[column] - means[column]).powi(2)).sqrt());
        // A column that barely varies in training must not swing the answer when it does.
        Scaler { scales: deviations.map(|deviation| 1.0 / deviation.max(0.2)).collect(), means }
    }

    pub fn apply<'a>(&'a self, row: impl IntoIterator<Item = &'a f32>) -> impl Iterator<Item = f32> {
        let columns = row.into_iter().zip(self.means.iter().zip(&self.scales));
        columns.map(|(value, (mean, scale))| ((value - mean) * scale).clamp(-MAX_DEVIATIONS, MAX_DEVIATIONS))
    }
}
