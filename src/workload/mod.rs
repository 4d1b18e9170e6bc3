//! What a launch does, counted without running it.
//!
//! The [`slicer`] keeps the part of a kernel that decides its branches and addresses as a
//! [`Summary`]. The [`counter`] evaluates that summary for one launch, at a cost that depends on
//! neither the launch size nor the trip counts.

mod addresses;
mod check;
mod code;
mod contents;
mod counter;
mod counts;
mod fill;
mod grid;
mod group_use;
mod guesses;
mod irregular;
mod known_sizes;
mod merging;
mod operations;
mod passed;
mod planes;
mod radii;
mod rearranged;
mod roles;
mod slice;
mod slicer;
mod storage;
mod summary;
mod terms;
mod trace;

pub use self::check::LaunchError;
pub use self::code::{Address, Code, Direction, HeldLoads, Mix, RegionCode, Registers, Request, Unit, Waits};
pub use self::contents::{Decided, Distribution};
pub use self::counter::{Effort, STAND_IN_BITS};
pub use self::counts::{
    AccessCount, Basis, Counts, Footprint, LoopCount, Overflow, Pattern, RegionCount, Spread, Stride, Uncertainty,
};
pub use self::fill::{FullLaunch, Given};
pub use self::guesses::Guess;
pub use self::merging::Merging;
pub use self::operations::{Operation, Tally};
pub use self::passed::{GLOBAL_OFFSETS, Passed};
pub use self::slicer::InstructionFacts;
pub use self::slicer::flow::Flow;
pub use self::slicer::hot_block::{BlockOperation, HotBlock};
pub use self::summary::{Access, Line, LocalArray, Omission, Summary, UncountedCall};
pub use self::terms::Terms;
pub use self::trace::Memory;
use crate::frontend::ir::Module;

/// Divergence is counted for warps of this width, on any device.
pub const WARP_ITEMS: u64 = 32;

/// The summary of one kernel, and what it found out about each instruction of each function.
pub fn summarise(module: &Module, kernel: usize) -> (Summary, InstructionFacts) {
    let (mut summary, facts) = slicer::slice(module, kernel);
    summary.local_bytes = storage::local_bytes(module, kernel);
    summary.private_bytes = storage::private_bytes(module, kernel);
    summary.depends_on_group = group_use::depends_on_group(module, kernel, &summary);
    irregular::mark(&mut summary);
    roles::assign(&mut summary);
    summary.longest_array = planes::length(&summary).or(summary.longest_array);
    summary.default_scale = fill::default_scale(&summary);
    (summary, facts)
}
