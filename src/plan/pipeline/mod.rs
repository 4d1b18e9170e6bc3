//! From a pipeline of kernels, or a bare task graph, to its plan and what that is compared with.

mod alternatives;
mod devices;
mod file;
mod kernel;
mod steps;
mod times;

pub use self::alternatives::plan_graph;
pub use self::devices::{Devices, Target};
pub use self::file::{End, Pipeline, PipelineBuffer, PipelineDevice, PipelineStep, PlanInput, StepArgument};
pub use self::kernel::StepKernel;
pub use self::steps::{AnalysedPipeline, AnalysedStep};
pub use self::times::{MeasuredTimes, StepOnDevice};
