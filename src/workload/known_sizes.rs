//! The part of a launch's data that follows from what the user gave, and from no guess.

use super::counts::Counts;
use super::fill::FullLaunch;
use super::slice::Inputs;
use super::summary::{Access, Role, Summary};

impl Summary {
    /// For each buffer, the bytes that it surely has. That is zero where only a guess says anything of it.
    pub fn known_buffer_bytes(&self, counts: &Counts, launch: &FullLaunch) -> Vec<f64> {
        let mut sizes = vec![0.0_f64; self.buffers.len()];
        let guessed = self.guessed_arguments(launch);
        for (access, count) in self.accesses.iter().zip(&counts.accesses) {
            let inputs = self.inputs_of_extent(access, launch);
            let uses_global_size = inputs.sizes || inputs.ids != 0;
            // The size of a pixel is a guess too.
            let is_guess = access.is_image
                || inputs.data
                || inputs.arguments & guessed != 0
                || uses_global_size && !launch.given.global;
            if !is_guess {
                sizes[access.buffer] = sizes[access.buffer].max(count.extent);
            }
        }
        sizes
    }

    /// The bytes that all of the buffers surely have together.
    pub fn known_data_bytes(&self, counts: &Counts, launch: &FullLaunch) -> f64 {
        let touched: f64 = self.known_buffer_bytes(counts, launch).iter().sum();
        // The size that the user gave is that of the copies, and a host may copy any buffer both ways.
        touched.max(launch.given.data_bytes.unwrap_or(0) as f64 / 2.0)
    }

    /// A bit for each missing argument whose real value may be far below its stand-in.
    /// One that bounds the ids is as large as the launch, and an offset or a step is only 1.
    fn guessed_arguments(&self, launch: &FullLaunch) -> u64 {
        let mut guessed = 0;
        for (index, argument) in self.arguments.iter().enumerate() {
            let may_be_smaller = match argument.role {
                Role::Size(Some(dimension)) => usize::from(dimension) >= launch.dimensions || !launch.given.global,
                Role::Size(None) | Role::Count | Role::Radius => true,
                Role::One | Role::Unused => false,
            };
            if may_be_smaller {
                guessed |= Inputs::argument_bit(index);
            }
        }
        guessed & launch.assumed.arguments
    }

    /// What an access's address and the loops around it depend on. A loop whose trips are given depends on nothing.
    fn inputs_of_extent(&self, access: &Access, launch: &FullLaunch) -> Inputs {
        let mut inputs = self.slice.inputs(access.offset);
        let mut within = self.regions[access.region].within;
        while let Some(id) = within {
            let around = &self.loops[id as usize];
            if !launch.trips.contains_key(&around.position.line) {
                inputs = inputs.union(self.slice.inputs(around.continues));
            }
            within = around.parent;
        }
        inputs
    }
}
