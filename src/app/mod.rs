//! The application: one function for each use case. It knows no JSON, terminal or protocol.
//!
//! An interface makes a [`Call`] and a question, hands both to a use case, and shows the result or the [`Error`].

mod accuracy;
mod adapt;
mod advisor;
mod balance;
mod builds;
mod cache;
mod calibrate;
mod call;
mod coarsen;
mod datasets;
mod error;
mod explain;
mod graph;
pub mod installed;
mod kernels;
mod launch;
mod measure;
mod opencl_only;
mod per_device;
mod plan;
mod plan_on_machine;
mod platforms;
mod predict;
mod project;
mod question;
mod runnables;
mod this_machine;
mod train;
mod tune;
mod workers;

pub use self::accuracy::accuracy;
pub use self::adapt::{AdaptOrder, AdaptedModel, adapt};
pub use self::advisor::Advisor;
pub use self::balance::{BalanceQuestion, Balancing, IrregularLoop, RewrittenKernel, balance};
pub use self::cache::AnalysisCache;
pub use self::calibrate::{CalibrationOrder, Figures, calibrate};
pub use self::call::{Call, Queue};
pub use self::coarsen::{CoarseningOrder, coarsen, coarsen_beside};
pub use self::datasets::{FetchOutcome, fetch_datasets, list_datasets};
pub use self::error::Error;
pub use self::explain::{ClusterOrder, ClusteredBlock, DEFAULT_MOVE_LATENCY, Explained, explain, explain_kernel};
pub use self::graph::graph;
pub use self::kernels::list_kernels;
pub use self::measure::{MeasureOrder, MeasureTally, Milestone, measure};
pub use self::plan::{Hardware, PipelineFiles, Planned, plan, read_plan_input};
pub use self::platforms::{KnownHardware, find_shipped_platform, known_hardware, platform_text};
pub use self::predict::{FileAnswer, Prediction, batch, predict, predict_files, sweep};
pub use self::project::{FILE_NAME, Project};
pub use self::question::{Question, Reading, matrix_rows, read_matrix};
pub use self::runnables::RunOrder;
pub use self::train::{Evaluation, EvaluationOrder, TrainingData, evaluate, train};
pub use self::tune::{Tuning, tune};
pub use self::workers::{Limits, WORKER_COMMAND, WorkerPool, run_worker};
