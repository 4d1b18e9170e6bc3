//! Tells where and how an OpenCL kernel will run fastest, without running it.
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

pub mod advisor;
pub mod balance;
pub mod builtins;
mod chart;
#[doc(hidden)]
pub mod cli;
pub mod dataset;
pub mod frontend;
pub mod graph;
pub mod hardware;
mod http;
mod ipc;
mod lsp;
pub mod machine;
pub mod model;
mod phrases;
pub mod pipeline;
pub mod plan;
pub mod probe;
mod progress;
pub mod project;
pub mod rewrite;
mod storage;
#[doc(hidden)]
pub mod table;
pub mod train;
mod units;
pub mod wire;
pub mod workload;

pub use advisor::{Advice, Advisor, Analysis};
pub use frontend::{CompileError, Source};
pub use hardware::{DeviceKind, Platform};
pub use model::Model;
pub use workload::{Launch, LaunchError};

/// Property tests draw the same cases on every run.
#[cfg(test)]
fn seeded_cases(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
