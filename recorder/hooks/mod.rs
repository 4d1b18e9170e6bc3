//! What stands in for each watched function of OpenCL, and what is kept of the objects that it makes.
//!
//! A table by handle is renewed when an object is made, so it does no harm that drivers use an address again.

pub mod buffers;
pub mod copies;
pub mod kernels;
pub mod maps;
pub mod programs;
pub mod queues;
pub mod regions;

pub use self::buffers::Buffers;
pub use self::kernels::Kernels;
pub use self::programs::Programs;
pub use self::queues::Queues;
