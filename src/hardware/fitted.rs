//! The constants of the time model that no data sheet gives. `kerncast accuracy --fit` finds them from measured times.

use serde::{Deserialize, Serialize};

/// One of the constants, with the bounds within which it makes physical sense.
#[derive(Clone, Copy)]
pub struct Constant {
    pub name: &'static str,
    pub least: f64,
    pub most: f64,
    pub value: fn(&mut Fitted) -> &mut f64,
}

/// Declares a table of constants, and the list by which a fit reaches them.
macro_rules! constants {
    ($($(#[$comment:meta])* $name:ident: $least:literal to $most:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct Fitted {
            $($(#[$comment])* pub $name: f64,)*
        }

        /// Each constant halfway between its bounds, on a logarithmic scale.
        impl Default for Fitted {
            fn default() -> Self {
                Fitted { $($name: f64::sqrt($least * $most),)* }
            }
        }

        impl Fitted {
            pub const CONSTANTS: &[Constant] = &[
                $(Constant { name: stringify!($name), least: $least, most: $most, value: |table| &mut table.$name },)*
            ];
        }
    };
}

constants! {
    /// What a kernel with nothing to do takes, once it has started.
    start_seconds: 1e-6 to 3e-6,
    /// From the end of one group to the first instruction of the group that takes its place.
    start_cycles: 50.0 to 2500.0,
    /// Between the starts of two groups on one unit.
    group_cycles: 4.0 to 300.0,
    /// How well arithmetic overlaps with loads and stores. At 1 they add up, and at 8 only the longer counts.
    pipe_overlap: 1.5 to 8.0,
    /// The same for the units' work, the last-level cache and main memory.
    memory_overlap: 1.5 to 8.0,
    /// The same for the work of a wave and the waits of one of its groups.
    hiding: 1.2 to 8.0,
    /// How many times slower a warp issues alone than its scheduler could.
    lone_issue: 0.5 to 3.0,
    /// The real length of a chain of results, over that of the chain that is seen.
    chain: 0.5 to 2.0,
    /// The same for a chain of loads from global memory.
    loading: 0.5 to 2.5,
    /// The real wait at a barrier, over its latency.
    barrier: 0.3 to 4.0,
    /// The wait of a warp at a branch.
    branch_cycles: 2.0 to 40.0,
    /// Of the first-level cache, for each line that a request touches.
    line_cycles: 0.2 to 2.0,
    /// The real bandwidth of local memory, over the table's.
    local_speed: 0.7 to 1.1,
    /// The same for the first-level cache.
    first_level_speed: 0.5 to 2.0,
    /// The same for the last-level cache.
    cache_speed: 0.6 to 2.0,
    /// The same for main memory.
    memory_speed: 0.85 to 1.0,
    /// The bytes in a cycle that one unit can draw from the last-level cache.
    port_bytes: 24.0 to 64.0,
    /// The bytes between two uses at which half the reuse misses the first-level cache, over its size.
    first_level_share: 0.3 to 1.5,
    /// The same for the last-level cache.
    cache_share: 0.3 to 1.5,
    /// How far addresses that come from data scatter, from 0 for neighbours to 1 for random ones.
    gather_share: 0.05 to 1.0,
    /// What an atomic costs the last-level cache, as bytes of traffic.
    atomic_bytes: 2.0 to 128.0,
    /// The loads and stores for each instruction, if no value at all had a register.
    spill_accesses: 0.3 to 6.0,
    /// The longest stretch of instructions that a compiler reorders to save registers.
    reordered_length: 1500.0 to 16000.0,
    /// The wait for each instruction that no cache holds yet.
    fetch_cycles: 0.5 to 30.0,
    /// The share of integer work that needs the integer pipe. A compiler gives the rest to the multipliers.
    integer_share: 0.5 to 1.2,
    /// The moves and other bookkeeping for each integer instruction or branch.
    instruction_overhead: 0.05 to 1.0,
    /// What main memory loses on single sectors, as a share of their bytes.
    scatter_cost: 0.1 to 4.0,
    /// The share of a cache line that a lone sector takes up.
    line_room: 0.25 to 1.0,
    /// What the last-level cache loses on a store to part of a sector, as a share of the bytes that it must keep.
    partial_store: 0.1 to 4.0,
}
