//! Finds the fastest legal group from a few prices of the counts that there are: first its shape, and then its size.

use super::Case;
use crate::hardware::{DeviceKind, DeviceTime};
use crate::workload::Counts;

/// The work-items of the groups whose shapes are compared. Among equally fast sizes, the nearest to it wins.
pub const USUAL_ITEMS: u64 = 256;
/// Among equally fast shapes, a CPU gets the nearest to this width. The model does not see that its prefetcher
/// follows only a few rows at once, nor that a driver starts single rows slowly.
const CPU_WIDTH: u64 = 64;
/// A CPU's group gets at least this many work-items, to fill its vectors, if that leaves groups for all cores.
const CPU_LEAST_ITEMS: u64 = 16;

pub struct Search<'a> {
    case: &'a Case<'a>,
    /// The counts of the group that was priced last.
    counts: Counts,
    priced: Vec<([u64; 3], f64)>,
    most_items: u64,
}

impl<'a> Search<'a> {
    /// The fastest group that divides the global size, and about how many times as fast it is as the launch's own.
    pub fn run(case: &'a Case<'a>) -> Option<([u64; 3], f64)> {
        let mut search = Search { case, counts: case.counts.clone(), priced: Vec::new(), most_items: most_items(case) };
        let items = USUAL_ITEMS.min(search.most_items);
        let is_flat = case.launch.global[1..] == [1, 1];
        if !is_flat {
            search.try_shapes(items);
        }
        let shape = search.best().map_or([items, 1, 1], |(group, _)| group);
        search.try_sizes(shape);

        let (group, seconds) = search.best()?;
        // The launch's own group is priced in the same rough way, so that the errors cancel.
        Some((group, search.price(case.launch.local) / seconds))
    }

    fn try_shapes(&mut self, items: u64) {
        // A narrow group only helps lanes that are far apart along the first dimension.
        let is_scattered = self.case.time.scattered > 0.0;
        let narrowest = if is_scattered { 1 } else { items.min(16) };
        for width in powers(narrowest, items, 2) {
            self.try_group(items, [width, items, items]);
            if self.case.launch.global[2] > 1 {
                self.try_group(items, [width, (items / width).isqrt(), items]);
                self.try_group(items, [width, 1, items]);
            }
        }
    }

    fn try_sizes(&mut self, shape: [u64; 3]) {
        let sizes = match self.case.device.kind {
            DeviceKind::Gpu => powers(u64::from(self.case.device.warp_width).min(self.most_items), self.most_items, 2),
            DeviceKind::Cpu => {
                let for_each_core = self.case.counts.items / f64::from(self.case.device.compute_units);
                let is_plenty = for_each_core >= (4 * CPU_LEAST_ITEMS) as f64;
                powers(if is_plenty { CPU_LEAST_ITEMS.min(self.most_items) } else { 1 }, self.most_items, 4)
            }
        };
        for items in sizes {
            match shape {
                [_, 1, 1] => self.try_group(items, [items; 3]),
                [width, height, depth] => self.try_group(items, [width, if depth > 1 { height } else { items }, items]),
            }
        }
    }

    /// Prices the largest legal group with at most `items`, and at most these sides.
    fn try_group(&mut self, items: u64, most_sides: [u64; 3]) {
        let Case { launch, device, summary, .. } = self.case;
        let mut group = [1; 3];
        let mut left = items;
        for axis in 0..3 {
            let most = most_sides[axis].min(left).min(device.limits.group_sizes[axis]);
            group[axis] = longest_side(launch.global[axis], most, device.warp_width.into());
            left /= group[axis];
        }
        let fits_grid = |axis: usize| launch.global[axis] / group[axis] <= device.limits.grid_sizes[axis];
        let is_legal = !summary.language.is_cpp() || (0..3).all(fits_grid);
        if is_legal && self.priced.iter().all(|(known, _)| *known != group) {
            let seconds = self.price(group);
            self.priced.push((group, seconds));
        }
    }

    fn price(&mut self, group: [u64; 3]) -> f64 {
        if let Some(&(_, seconds)) = self.priced.iter().find(|(known, _)| *known == group) {
            return seconds;
        }
        self.counts.regroup(self.case.counts, group);
        DeviceTime::new(self.case.device, self.case.summary, &self.counts).total()
    }

    fn best(&self) -> Option<([u64; 3], f64)> {
        let least = self.priced.iter().map(|&(_, seconds)| seconds).fold(f64::MAX, f64::min);
        let tied = self.priced.iter().filter(|&&(_, seconds)| seconds <= tie(self.case) * least);
        let oddness = |group: &[u64; 3]| group.iter().product::<u64>().ilog2().abs_diff(USUAL_ITEMS.ilog2());
        let best_width = if self.case.device.kind == DeviceKind::Cpu { CPU_WIDTH } else { self.most_items };
        tied.min_by_key(|(group, _)| (oddness(group), group[0].abs_diff(best_width))).copied()
    }
}

/// Times within this factor of each other are equal, as far as the model can tell.
pub fn tie(case: &Case) -> f64 {
    match case.device.kind {
        DeviceKind::Gpu => 1.01,
        DeviceKind::Cpu => 1.05,
    }
}

/// The largest group that the device and the kernel allow.
pub fn most_items(case: &Case) -> u64 {
    let limits = &case.device.limits;
    let of_driver = if case.summary.language.is_cpp() { limits.group_items } else { limits.undeclared_group_items };
    // A group whose registers do not fit on a unit fails to launch. The count is an estimate, so this leaves a margin.
    let of_registers = case.time.resources.map(|resources| {
        let fitting = f64::from(case.device.architecture.unit.registers) / (1.5 * f64::from(resources.registers));
        (fitting as u64).max(USUAL_ITEMS)
    });
    let all = [Some(limits.group_items), Some(of_driver), case.summary.most_group_items, of_registers];
    all.into_iter().flatten().min().unwrap_or(1).clamp(1, 4096)
}

/// The largest divisor of `global` up to `most`. One that makes whole warps comes first, if it is at least half of that.
fn longest_side(global: u64, most: u64, warp: u64) -> u64 {
    let mut divisors = (1..=most.min(global)).rev().filter(|&side| global.is_multiple_of(side));
    let largest = divisors.clone().next().unwrap_or(1);
    let whole = divisors.find(|side| side.is_multiple_of(warp) || warp.is_multiple_of(*side));
    whole.filter(|side| 2 * side >= largest).unwrap_or(largest)
}

fn powers(first: u64, most: u64, factor: u64) -> impl Iterator<Item = u64> {
    std::iter::successors(Some(first.max(1)), move |size| Some(size * factor)).take_while(move |&size| size <= most)
}
