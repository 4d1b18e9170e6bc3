//! Devices, the links to them, and how counts become seconds.

mod architecture;
mod catalogue;
mod collective;
mod cpu;
mod device;
mod driver;
mod estimate;
mod first_touches;
mod fitted;
mod gpu;
mod link;
pub mod names;
mod obstacle;
mod pairing;
mod platform;
mod profile;
mod reuse;
mod tables;
mod time;
mod units;

pub use self::architecture::{Architecture, Issue, Latency, Limits, MemoryPaths, Unit};
pub use self::catalogue::{PciId, Product};
pub use self::collective::{CollectiveModel, Collectives, SmallNetwork, linear_terms, neural_inputs};
pub use self::device::{Device, DeviceKind, Memory, Rates};
pub use self::driver::{Costs, Driver, OpenCl, Vectorised};
pub use self::estimate::{Bottleneck, Estimate};
pub use self::fitted::{Constant, Constants, CpuFitted, Fitted};
pub use self::gpu::{OccupancyLimit, Resources, Warp};
pub use self::link::{Copies, Direction, Link, LinkKind, Segment};
pub use self::obstacle::{Excess, Obstacle};
pub use self::pairing::Part;
pub use self::platform::{MEASURED_PLATFORMS, Platform, PlatformError};
pub use self::time::{Conditions, DeviceTime, LineCost, Outline, line_costs};
