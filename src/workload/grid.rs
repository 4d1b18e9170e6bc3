//! Turns a grid of blocks into the global and the local size, which are all that the counts know.

use super::check::padded;
use super::fill::default_group;
use super::summary::Summary;
use crate::launch::{Launch, trimmed};

impl Launch {
    /// The same launch with no `grid` and no `block`. Its sizes have been checked.
    ///
    /// A grid that has no block leaves the local size out, so the one that was taken for it is listed as assumed.
    pub(crate) fn without_grid(self, kernel: &Summary) -> Launch {
        if self.grid.is_empty() && self.block.is_empty() && !kernel.language.is_cpp() {
            return self;
        }
        let group = trimmed(self.group());
        let extent = trimmed(if self.grid.is_empty() { &self.global } else { &self.grid });
        let mut dimensions = extent.len().max(group.len());
        if extent.is_empty() {
            dimensions = dimensions.max(kernel.dimensions);
        }

        let mut global = padded(extent);
        if !self.grid.is_empty() {
            let mut block = padded(group);
            if group.is_empty() {
                block = kernel.required_group.unwrap_or_else(|| default_group(kernel, dimensions));
                dimensions = dimensions.max(trimmed(&block).len());
            }
            global = std::array::from_fn(|dimension| global[dimension].saturating_mul(block[dimension]));
        }
        let global = if extent.is_empty() { Vec::new() } else { global[..dimensions].to_vec() };
        let local = if group.is_empty() { Vec::new() } else { padded(group)[..dimensions].to_vec() };
        Launch { global, local, grid: Vec::new(), block: Vec::new(), ..self }
    }
}
