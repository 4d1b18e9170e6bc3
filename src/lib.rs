//! Tells where and how an OpenCL, CUDA or HIP kernel will run fastest, without running it.
//!
//! [`Advisor::analyze`] compiles a source once. [`Advisor::advise`] then answers for any launch in
//! microseconds, which is cheap enough for a scheduler to ask before each one.
//!
//! ```
//! use kerncast::{Advisor, DeviceKind, Launch, Platform, Source};
//!
//! let advisor = Advisor::default();
//! let analysis = advisor.analyze(&Source::new(
//!     "kernel void add(global float *x, global float *y) { y[get_global_id(0)] += x[get_global_id(0)]; }",
//! ))?;
//! let launch = Launch { global: vec![1 << 22], ..Launch::default() };
//! let advice = &advisor.advise(&analysis, &launch, &Platform::named("gtx970")?)?[0];
//! assert_eq!(advice.workload.counts.total.flops(), 4194304.0);
//! assert_eq!(advice.mapping.device, DeviceKind::Cpu); // the copies cost more than the GPU saves
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// The floors, from the top. `docs/architecture.md` describes them.

// Interfaces
#[doc(hidden)]
pub mod cli;
mod http;
mod lsp;
mod render;
mod wire;

// Application
mod app;

// Features
mod advice;
mod analysis;
pub mod balance;
mod baseline;
mod machine;
mod plan;
pub mod rewrite;
mod space;
mod train;

// Core
mod builtins;
mod frontend;
mod graph;
mod hardware;
mod launch;
mod model;
mod workload;

// Ground
mod system;
mod words;

#[doc(hidden)]
pub mod internals;

pub use advice::Advice;
pub use analysis::Analysis;
pub use app::{Advisor, Error};
pub use frontend::{CompileError, Language, Source};
pub use hardware::{DeviceKind, Platform};
pub use launch::{Arguments, Launch, Scalar};
pub use model::Model;
#[doc(hidden)]
pub use render::table;
pub use workload::LaunchError;

/// What an [`Advisor`] takes and gives, beyond the names at the top of the crate.
pub mod advisor {
    pub use crate::advice::{
        Assessment, BreakEven, Ceiling, Coarsening, DeviceExplanation, Explanation, Finding, Mapping, PredictedTime,
        Review, Roofline, RuledOut, ScaledLaunch, Scaling, Times, WorkGroup,
    };
    pub use crate::analysis::{Edit, FindingCode, KernelAnalysis};
    pub use crate::app::{IrregularLoop, Limits, WORKER_COMMAND, WorkerPool, run_worker};
    pub use crate::frontend::{Diagnostic, Position, Severity};
    pub use crate::hardware::names::NameError;
    pub use crate::hardware::{
        Bottleneck, Device, DeviceTime, Estimate, Excess, Obstacle, OccupancyLimit, PlatformError, Resources,
    };
    pub use crate::model::BundleError;
    pub use crate::workload::{Counts, FullLaunch, Operation};
}

/// What [`Advisor::rank`] takes and gives.
pub mod rank {
    pub use crate::app::{DroppedCandidate, RankOrder, RankedCandidate, Ranking};
    pub use crate::space::{LaunchFormulas, ListedCandidate, Parameter, Space, Value, Values};
}

/// `kerncast.toml`, as the command line applies it.
pub mod project {
    pub use crate::app::{FILE_NAME, Project};
}

/// Property tests draw the same cases on every run.
#[cfg(test)]
fn seeded_cases(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
