//! Devices, the links to them, and how counts become seconds.

mod collective;
mod cpu;
mod device;
mod estimate;
mod gpu;
mod platform;

pub use self::collective::{CollectiveModel, Collectives, SmallNetwork, linear_terms, neural_inputs};
pub use self::device::{Costs, Device, DeviceKind, Link, OpenCl, Segment};
pub use self::estimate::{Bottleneck, DeviceTime, Estimate, LineCost, line_costs};
pub use self::platform::{DEFAULT_PLATFORM, MEASURED_PLATFORMS, Platform, PlatformError};
