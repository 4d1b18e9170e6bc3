//! The instructions that work-items would not share if coarsening merged them.

use super::instructions::Priced;
use super::roles::Role;
use super::{Kernel, RegionCode, Unit};

/// Fills in what each region says of that, for each of the first two dimensions.
pub fn mark(kernel: &Kernel, roles: &[Role], priced: &[Priced], regions: &mut [RegionCode]) {
    let summary = kernel.summary;
    for dimension in 0..2 {
        for ((step, priced), &role) in kernel.trace.steps.iter().zip(priced).zip(roles) {
            let region = &mut regions[step.region];
            let differs = summary.slice.inputs(step.node).has_id(dimension);
            // Along the first dimension the addresses lie a constant apart, which goes into the loads themselves.
            let is_folded = role == Role::Addressing && dimension == 0;
            if differs && !is_folded {
                region.unshared[dimension].add_scaled(&priced.mix, priced.lanes * priced.share);
            }
        }
        for region in regions.iter_mut() {
            region.unshared[dimension][Unit::Barrier] = 0.0;
        }
    }
}
