//! CUDA's spelling of a launch's sizes: a grid of blocks, in which every dimension that is left out is 1.

use super::Launch;

impl Launch {
    /// The size of a work-group, in whichever spelling it is given.
    pub(crate) fn group(&self) -> &[u64] {
        if self.block.is_empty() { &self.local } else { &self.block }
    }

    /// Whether it gives a global size or a grid.
    pub(crate) fn has_extent(&self) -> bool {
        !self.global.is_empty() || !self.grid.is_empty()
    }

    pub(super) fn has_extent_of(&self, other: &Launch) -> bool {
        let has_same_blocks = self.grid.is_empty() || trimmed(self.group()) == trimmed(other.group());
        self.global == other.global && trimmed(&self.grid) == trimmed(&other.grid) && has_same_blocks
    }

    /// The same launch as a grid of whole blocks. It must have a global and a local size.
    pub(crate) fn into_grid(self) -> Launch {
        let grid = self.global.iter().zip(&self.local).map(|(global, &local)| global.div_ceil(local)).collect();
        Launch { grid, block: self.local.clone(), global: Vec::new(), local: Vec::new(), ..self }
    }
}

/// Sizes without the 1s that fill up their later dimensions.
pub fn trimmed(mut sizes: &[u64]) -> &[u64] {
    while let [earlier @ .., 1] = sizes
        && !earlier.is_empty()
    {
        sizes = earlier;
    }
    sizes
}
