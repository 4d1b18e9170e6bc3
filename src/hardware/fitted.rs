//! The constants of the time model that no data sheet gives. `kerncast accuracy --fit` finds them from measured times.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::device::Device;

/// One of the constants, with the bounds within which it makes physical sense.
#[derive(Clone, Copy)]
pub struct Constant<Table> {
    pub name: &'static str,
    pub least: f64,
    pub most: f64,
    pub value: fn(&mut Table) -> &mut f64,
}

/// A table that a fit can search. Its default has each constant halfway between its bounds, on a logarithmic scale.
pub trait Constants: Copy + Default + PartialEq + Send + Sync + 'static {
    const ALL: &[Constant<Self>];

    /// The same device with these constants.
    fn applied_to(self, device: &Device) -> Device;
}

/// Declares a table of constants, and the part of a device that holds it.
macro_rules! constants {
    ($(#[$table_comment:meta])* $table:ident in $part:ident { $($(#[$comment:meta])* $name:ident: $least:literal to $most:literal,)* }) => {
        $(#[$table_comment])*
        #[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct $table {
            $($(#[$comment])* pub $name: f64,)*
        }

        impl Default for $table {
            fn default() -> Self {
                $table { $($name: f64::sqrt($least * $most),)* }
            }
        }

        impl Constants for $table {
            const ALL: &[Constant<Self>] = &[
                $(Constant { name: stringify!($name), least: $least, most: $most, value: |table| &mut table.$name },)*
            ];

            fn applied_to(self, device: &Device) -> Device {
                let mut device = device.clone();
                Arc::make_mut(&mut device.$part).fitted = self;
                device
            }
        }
    };
}

constants! {
    /// The constants of a GPU's architecture.
    Fitted in architecture {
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
        /// The cycles of the first-level cache for each line that a request touches.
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
}

constants! {
    /// The constants of a CPU's driver.
    CpuFitted in driver {
        /// The cycles of an instruction in real code, over those of the benchmark that measures `costs.instruction`.
        instruction: 0.7 to 4.0,
        /// The share of what unrolling could save that the driver saves.
        unrolling: 0.1 to 1.0,
        /// Cycles for a minimum, a rounding or their like.
        simple_math: 0.2 to 8.0,
        /// Cycles for a division or a root.
        division: 1.0 to 12.0,
        /// Cycles for a division of integers by a variable.
        integer_division: 1.5 to 40.0,
        /// The cycles of an average math call, over `costs.math`.
        math: 0.3 to 8.0,
        /// The time of an instruction in a function that is inlined, over that in an average one.
        inlined_math: 0.05 to 2.0,
        /// The same in a power.
        power: 0.3 to 6.0,
        /// Cycles to round a float to an integer.
        rounding: 0.2 to 20.0,
        /// What each further lane of a vector adds to a math call, as a share of the first.
        vector_math: 0.02 to 1.0,
        /// How many times longer a math call takes where the work-items are not in vector code.
        scalar_math: 1.0 to 16.0,
        /// The cycles of an atomic in local memory, over `costs.atomic`.
        atomic: 0.1 to 4.0,
        /// The same in global memory, where other cores may want its line.
        global_atomic: 0.5 to 12.0,
        /// The cycles of an access to a private array that data indexes.
        private_access: 0.1 to 8.0,
        /// Cycles to read or write a pixel.
        image: 4.0 to 200.0,
        /// Cycles for one work-item to pass a barrier.
        barrier: 0.3 to 40.0,
        /// How many times longer an instruction takes in a kernel with barriers.
        barrier_code: 1.0 to 4.0,
        /// Cycles to start a group.
        group_cycles: 20.0 to 120.0,
        /// Cycles to start a work-item.
        item_cycles: 0.1 to 6.0,
        /// Cycles to enter and leave a loop.
        loop_cycles: 0.3 to 15.0,
        /// What a branch on data costs, on average.
        misprediction: 2.0 to 30.0,
        /// A compiler runs both sides of a branch with about this many instructions, and selects the result.
        selected_instructions: 0.5 to 16.0,
        /// The real length of a loop's chain of results, over the typical one.
        chain: 0.6 to 2.0,
        /// The instructions that a core has in flight. A shorter loop overlaps with the next work-item's.
        window: 30.0 to 1000.0,
        /// The share of a vector's lanes that code gains across work-items.
        item_lanes: 0.15 to 1.0,
        /// The same in a kernel with branches on data.
        masked_lanes: 0.05 to 1.0,
        /// The same in a kernel that has vectors or pixels of its own.
        packed_lanes: 0.05 to 1.0,
        /// Half the straight kernels with this many instructions are too long for the driver to vectorise.
        straight_length: 20.0 to 5000.0,
        /// The share of the lanes that a plain loop gains along its iterations.
        loop_lanes: 0.1 to 1.0,
        /// Cycles for each value of a vector whose values do not lie side by side.
        gather_cycles: 0.1 to 5.0,
        /// Lines that a core waits for at once where a vector's values are gathered, which nothing fetches ahead.
        gathered_in_flight: 1.0 to 48.0,
        /// Cycles for a line from the second-level cache.
        line_cycles: 0.5 to 8.0,
        /// Cycles for a line in another page than the last.
        page_cycles: 0.3 to 20.0,
        /// How far addresses at a power of two apart crowd each other out of a cache.
        conflicts: 0.05 to 1.0,
        /// Lines that a core waits for at once, where their addresses are known ahead.
        misses_in_flight: 2.0 to 48.0,
        /// The same where data gives the addresses. Real data has some order, which counts too.
        gathers_in_flight: 2.0 to 100.0,
        /// The bytes between two uses at which half the reuse misses the shared cache, over its size.
        cache_share: 0.3 to 1.5,
        /// The same for the data of a launch that is repeated.
        resident_share: 0.3 to 2.0,
        /// The time of a byte from the shared cache, over what its bandwidth gives.
        cache_cost: 0.5 to 3.0,
        /// The same for main memory.
        memory_cost: 1.0 to 1.1,
        /// The time of a byte that is only written, over that of one that is read.
        write_cost: 1.0 to 1.4,
        /// How well computing overlaps with moving data. At 1 they add up.
        overlap: 2.0 to 6.0,
    }
}
