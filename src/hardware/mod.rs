//! Devices, the links to them, and how counts become seconds.

mod architecture;
mod catalogue;
mod collective;
mod cpu;
mod device;
mod driver;
mod estimate;
mod gpu;
mod link;
pub mod names;
mod obstacle;
mod pairing;
mod platform;
mod profile;
mod tables;

pub use self::architecture::{Architecture, Issue, Latency, Limits, MemoryPaths, Unit};
pub use self::catalogue::{PciId, Product};
pub use self::collective::{CollectiveModel, Collectives, SmallNetwork, linear_terms, neural_inputs};
pub use self::device::{Device, DeviceKind, Memory, Rates};
pub use self::driver::{Costs, Driver, OpenCl};
pub use self::estimate::{Bottleneck, DeviceTime, Estimate, LineCost, line_costs};
pub use self::link::{Direction, Link, LinkKind, Segment};
pub use self::obstacle::{Excess, Obstacle};
pub use self::pairing::Part;
pub use self::platform::{MEASURED_PLATFORMS, Platform, PlatformError};
