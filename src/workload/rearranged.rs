//! The same work, handed to the work-items in another way.

use super::counts::{Counts, Spread, Stride};
use super::slice::Node;
use super::summary::Summary;

impl Summary {
    /// The kernel that asks for the ids and sizes of `dimension` where this one asks for the first's, and the reverse.
    pub fn with_swapped_ids(&self, dimension: usize) -> Summary {
        let other = dimension as u8;
        let mut swapped = self.clone();
        for node in &mut swapped.slice.nodes {
            if let Node::GlobalId(asked) | Node::GlobalSize(asked) | Node::LocalSize(asked) = node
                && [0, other].contains(asked)
            {
                *asked = other - *asked;
            }
        }
        let both = 1 | 1 << other;
        for inputs in &mut swapped.slice.inputs {
            if (inputs.ids & both).count_ones() == 1 {
                inputs.ids ^= both;
            }
        }
        swapped
    }
}

impl Counts {
    /// The bytes between the addresses of neighbouring work-items, even where no two lie in one group.
    pub fn item_stride(&self, spread: &Spread, dimension: usize) -> f64 {
        if self.group[dimension] > 1.0 { spread.items[dimension] } else { spread.groups[dimension] }
    }

    /// Becomes `original` in groups of another size, without counting again.
    ///
    /// Each address is taken to go on at its present strides, and lanes to idle as they do now. So this is
    /// good enough to choose between sizes, and no more. `self` starts as a copy of `original`.
    pub fn regroup(&mut self, original: &Counts, group: [u64; 3]) {
        self.group = group.map(|side| side as f64);
        self.group_items = self.group.iter().product();
        self.grid = std::array::from_fn(|axis| (original.grid[axis] * original.group[axis] / self.group[axis]).ceil());
        self.local_bytes = (original.local_bytes as f64 * self.group_items / original.group_items) as u64;

        let lanes = self.sampled_lanes.min(self.group_items).max(1.0) as u64;
        let ids_of = |lane: u64| [lane % group[0], lane / group[0] % group[1], lane / (group[0] * group[1])];
        let lane_ids: Vec<[u64; 3]> = (0..lanes).map(ids_of).collect();
        let warp_sides = [lanes, lanes / group[0], lanes / (group[0] * group[1])].map(|side| side.max(1) as f64);
        let has_same_warps = self.group[0].min(original.group[0]) >= self.sampled_lanes;
        for (spread, before) in self.spreads.iter_mut().zip(&original.spreads) {
            let strides = [0, 1, 2].map(|axis| original.item_stride(before, axis));
            for (axis, stride) in strides.into_iter().enumerate() {
                let side = self.group[axis];
                let warps = Stride { bytes: stride * warp_sides[axis], count: side / warp_sides[axis] };
                spread.items[axis] = if side > 1.0 { stride } else { 0.0 };
                spread.warps[axis] = if warps.count > 1.0 { warps } else { Stride::NONE };
                spread.groups[axis] = if self.grid[axis] > 1.0 { stride * side } else { 0.0 };
            }
            spread.lanes.clone_from(&before.lanes);
            spread.other_warps.clear();
            if !has_same_warps && !before.lanes.is_empty() {
                let offset = |ids: &[u64; 3]| (0..3).map(|axis| ids[axis] as f64 * strides[axis]).sum::<f64>();
                spread.lanes.clear();
                spread.lanes.extend(lane_ids.iter().map(|ids| Some((before.origin + offset(ids)) as i64)));
            }
        }
    }
}
