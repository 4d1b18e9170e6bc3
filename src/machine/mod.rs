//! The user's own machine: running kernels on its devices, profiling them, and keeping the times.

pub mod calibration;
mod devices;
mod groups;
mod measure;
pub mod measurements;
pub mod probe;
pub mod recording;
mod runnable;
mod tune;

pub use self::devices::{DeviceChoice, Machine};
pub use self::measure::{Measurer, MeasuringError, REPEAT_SECONDS, Trial};
pub use self::runnable::{Build, Runnable};
pub use self::tune::{TimedTrial, fastest};
