//! Works out what each scalar argument is for, from how the kernel uses it.

use itertools::Itertools;

use super::fill::FullLaunch;
use super::operations::Operation;
use super::slice::{Inputs, Node, NodeId, Scope};
use super::summary::{Role, Summary};
use crate::frontend::ir::BinaryOp;
use crate::launch::Launch;
use crate::system::deadline::Deadline;

/// The problem size at which roles are tried out.
const TRIAL_SCALE: u64 = 256;
const MAX_TRIALS: usize = 12;
const MAX_PAIR_TRIALS: usize = 28;

pub fn assign(summary: &mut Summary) {
    let slice = &summary.slice;
    let conditions = summary
        .regions
        .iter()
        .map(|region| region.condition)
        .chain(summary.loops.iter().map(|each_loop| each_loop.continues));
    let arguments_of = |bits: u64, node: NodeId| bits | slice.inputs(node).arguments;
    let controlling = conditions.fold(0, arguments_of);
    let used = summary.accesses.iter().map(|access| access.offset).fold(controlling, arguments_of);
    let uses = Uses::find(summary);
    let small = super::addresses::starts_and_steps(summary) & !uses.bounds;
    let radii = super::radii::find(summary);

    for (index, argument) in summary.arguments.iter_mut().enumerate() {
        let bit = Inputs::argument_bit(index);
        let is_small = (small | uses.shifts | uses.modes & !uses.sizes) & bit != 0;
        argument.role = if used & bit == 0 {
            Role::Unused
        } else if argument.is_float || is_small {
            Role::One
        } else if radii & bit != 0 {
            Role::Radius
        } else {
            Role::Size((0..3).find(|&dimension| uses.guards[usize::from(dimension)] & bit != 0))
        };
    }
    let is_candidate = |&index: &usize| {
        controlling & Inputs::argument_bit(index) != 0 && matches!(summary.arguments[index].role, Role::Size(_))
    };
    let candidates: Vec<usize> = (0..summary.arguments.len()).filter(is_candidate).take(MAX_TRIALS).collect();
    // One argument that guards the ids is the problem size, and needs no trial.
    if candidates.is_empty() || candidates.len() == 1 && uses.guards[0] & Inputs::argument_bit(candidates[0]) != 0 {
        return;
    }
    let mut current = trial(summary);
    // The starts of two ranges each leave no work until both are small.
    if !current.writes {
        for pair in candidates.iter().copied().array_combinations::<2>().take(MAX_PAIR_TRIALS) {
            let before = pair.map(|index| std::mem::replace(&mut summary.arguments[index].role, Role::One));
            let with_ones = trial(summary);
            if with_ones.writes {
                current = with_ones;
                break;
            }
            for (index, role) in pair.into_iter().zip(before) {
                summary.arguments[index].role = role;
            }
        }
    }
    for index in candidates {
        let before = std::mem::replace(&mut summary.arguments[index].role, Role::One);
        let with_one = trial(summary);
        let is_size = uses.sizes & Inputs::argument_bit(index) != 0
            || summary.longest_array.is_some()
            || current.outgrows(&with_one);
        if with_one.work > current.work * 1.05 {
            current = with_one;
        } else if is_size || before == Role::One {
            summary.arguments[index].role = before;
        } else {
            summary.arguments[index].role = Role::Count;
            let with_count = trial(summary);
            // So few items do not fill one tile, say, and leave out the kernel's main loop.
            if with_count.work <= with_one.work * 1.05 && current.work > with_count.work * 4.0 {
                summary.arguments[index].role = before;
            } else {
                current = with_count;
            }
        }
    }
}

struct Trial {
    work: f64,
    writes: bool,
    footprint: f64,
    /// The extents of the accesses whose address depends on the work-item.
    extents: Vec<f64>,
}

impl Trial {
    /// Whether this reaches much more data than `other`. A window or a small table does not.
    fn outgrows(&self, other: &Trial) -> bool {
        let is_much_longer = |(&extent, &other_extent): (&f64, &f64)| {
            other_extent > 0.0 && extent > 16.0 * other_extent.max(1.0) && extent > self.footprint / 8.0
        };
        self.footprint > 4.0 * other.footprint || self.extents.iter().zip(&other.extents).any(is_much_longer)
    }
}

fn trial(summary: &Summary) -> Trial {
    let counts =
        summary.count_roughly(&FullLaunch::at_scale(summary, &Launch::default(), TRIAL_SCALE), &Deadline::NONE);
    let accesses = summary
        .accesses
        .iter()
        .zip(&counts.accesses)
        .filter(|(access, _)| summary.slice.inputs(access.offset).ids != 0);
    Trial {
        work: counts.total[Operation::Instruction],
        writes: counts.total[Operation::GlobalWriteBytes] > 0.0,
        footprint: counts.footprint(),
        extents: accesses.map(|(_, count)| count.extent).collect(),
    }
}

/// Sets of arguments, as bits.
#[derive(Default)]
struct Uses {
    /// Those that the ids of one dimension are compared with.
    guards: [u64; 3],
    /// Those that any id is compared with, multiplied by or divided by.
    sizes: u64,
    /// Those that are compared with anything but a constant.
    bounds: u64,
    shifts: u64,
    /// Those that are tested for equality with a constant other than zero.
    modes: u64,
}

impl Uses {
    fn find(summary: &Summary) -> Uses {
        use BinaryOp::*;
        let slice = &summary.slice;
        let mut uses = Uses::default();
        for &node in &slice.nodes {
            if let Node::Less(a, b) | Node::Equal(a, b) = node {
                let is_constant = |side| matches!(slice.node(side), Node::Integer(_));
                let is_fixed = slice.scope(a).max(slice.scope(b)) == Scope::LAUNCH;
                if !is_fixed || !is_constant(a) && !is_constant(b) {
                    uses.bounds |= slice.inputs(a).arguments | slice.inputs(b).arguments;
                }
            }
            let (a, b) = match node {
                Node::Binary(Shl | LShr | AShr, _, amount) => {
                    uses.shifts |=
                        if slice.scope(amount) == Scope::LAUNCH { slice.inputs(amount).arguments } else { 0 };
                    continue;
                }
                Node::Equal(a, b) if slice.scope(a) == Scope::LAUNCH && matches!(slice.node(b), Node::Integer(1..)) => {
                    uses.modes |= slice.inputs(a).arguments;
                    continue;
                }
                Node::Less(a, b) | Node::Binary(Mul | SDiv | UDiv | SRem | URem, a, b) => (a, b),
                _ => continue,
            };
            for (varying, fixed) in [(slice.inputs(a), b), (slice.inputs(b), a)] {
                if varying.ids == 0 || varying.data || slice.scope(fixed) != Scope::LAUNCH {
                    continue;
                }
                let arguments = slice.inputs(fixed).arguments;
                uses.sizes |= arguments;
                let is_guard = matches!(node, Node::Less(..)) && slice.scope(a).max(slice.scope(b)) == Scope::ITEM;
                if is_guard && varying.ids.is_power_of_two() && arguments.is_power_of_two() {
                    uses.guards[varying.ids.ilog2() as usize] |= arguments;
                }
            }
        }
        uses
    }
}
