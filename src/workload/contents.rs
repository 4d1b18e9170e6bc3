//! Trips and shares from what the buffers really held, for the loops and branches that test a loaded number.
//!
//! It takes each element of a buffer to be as likely as any other. A test that it cannot follow stays an assumption.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

use super::check::MAX_TRIPS;
use super::counter::{Number, is_operator};
use super::fill::FullLaunch;
use super::passed::float_from_bits;
use super::slice::{LoopId, Node, NodeId, Scope};
use super::summary::{Advance, Branch, DataReading, Summary};
use crate::frontend::ir::BinaryOp;

/// A test that is made of more nodes than this is not followed.
const MAX_NODES: usize = 256;

/// The numbers in a buffer, read as signed integers of one width.
#[derive(Clone, Debug, Deserialize)]
pub struct Distribution {
    pub bytes: usize,
    /// The share of the elements that are zero.
    pub zeros: f64,
    pub mean: f64,
    /// The mean difference between neighbours, if the elements never fall.
    pub step: Option<f64>,
    /// The quantiles of the other elements. Each stands for an equal share of them.
    pub quantiles: Vec<i64>,
}

/// By line, as in a launch.
#[derive(Default)]
pub struct Decided {
    pub trips: BTreeMap<u32, f64>,
    pub shares: BTreeMap<u32, f64>,
}

struct Decider<'a> {
    summary: &'a Summary,
    launch: &'a FullLaunch,
    /// By the place of a parameter, a distribution for each width.
    contents: &'a BTreeMap<usize, &'a [Distribution]>,
}

/// An element that the kernel loads.
struct Load<'a> {
    buffer: usize,
    /// Its place is this node plus so many bytes.
    place: (NodeId, i64),
    distribution: &'a Distribution,
    is_float: bool,
}

/// A constant, plus each load and a loop's counter times a factor.
#[derive(Default)]
struct Sum {
    constant: f64,
    loads: Vec<(NodeId, f64)>,
    /// What each iteration adds.
    growth: f64,
}

impl Summary {
    pub fn decided_by(&self, contents: &BTreeMap<usize, &[Distribution]>, launch: &FullLaunch) -> Decided {
        let decider = Decider { summary: self, launch, contents };
        let loops = self.loops.iter().zip(0..).filter(|(the_loop, _)| self.slice.inputs(the_loop.continues).data);
        let branches = self.branches.iter().filter(|branch| self.slice.inputs(branch.condition).data);
        Decided {
            trips: by_line(loops.map(|(the_loop, id)| (the_loop.position.line, decider.trips(id)))),
            shares: by_line(branches.map(|branch| (branch.position.line, decider.share(branch)))),
        }
    }
}

/// A launch has one figure for a line, so a line has it only if all that stand there agree.
fn by_line(figures: impl Iterator<Item = (u32, Option<f64>)>) -> BTreeMap<u32, f64> {
    let agreed = |(line, figures): (u32, Vec<Option<f64>>)| Some((line, figures.into_iter().all_equal_value().ok()??));
    figures.into_group_map().into_iter().filter_map(agreed).collect()
}

impl<'a> Decider<'a> {
    /// The share of a branch whose condition is on one loaded element and the launch.
    fn share(&self, branch: &Branch) -> Option<f64> {
        let nodes = self.nodes_under(branch.condition).filter(|_| branch.reading != DataReading::Altered)?;
        let loaded = self.loads_among(&nodes).exactly_one().ok()?;
        // Those that reach a second test of an element are no fair sample.
        let path = self.nodes_under(self.summary.regions[branch.region].condition)?;
        let load = self.load(loaded).filter(|_| !path.contains(&loaded))?;
        let holds = |element: i64| {
            let bytes = load.distribution.bytes;
            let number = match branch.reading {
                _ if load.is_float => Number::Float(float_from_bits(element as u64, bytes)),
                DataReading::Unsigned => Number::Integer(i128::from(element).rem_euclid(1 << (8 * bytes))),
                _ => Number::Integer(element.into()),
            };
            Some(f64::from(self.value(&nodes, Some(number))?.holds()))
        };
        let Distribution { zeros, quantiles, .. } = load.distribution;
        let of_others: f64 = quantiles.iter().map(|&element| holds(element)).sum::<Option<f64>>()?;
        let share = zeros * holds(0)? + (1.0 - zeros) * of_others / quantiles.len().max(1) as f64;
        Some(share.clamp(0.0, 1.0))
    }

    /// For a loop that counts from a start to a bound, where both are sums of loaded integers.
    fn trips(&self, id: LoopId) -> Option<f64> {
        let the_loop = &self.summary.loops[id as usize];
        let slice = &self.summary.slice;
        // A loop with a second exit has a longer path to its end.
        let Node::Path(start, mut test) = slice.node(the_loop.continues) else { return None };
        if slice.node(start) != Node::float(1.0) {
            return None;
        }
        let mut is_negated = false;
        while let Node::Possible(inner) | Node::Not(inner) = slice.node(test) {
            is_negated ^= matches!(slice.node(test), Node::Not(_));
            test = inner;
        }
        // The loop goes on while `upper - lower + slack` is above zero.
        let (lower, upper, slack) = match (slice.node(test), is_negated) {
            _ if the_loop.reading == DataReading::Altered => return None,
            (Node::Less(a, b), false) | (Node::Equal(a, b), true) => (a, b, 0.0),
            (Node::Less(a, b), true) => (b, a, 1.0),
            _ => return None,
        };
        let mut gap = Sum { constant: slack, ..Sum::default() };
        let mut fuel = MAX_NODES;
        self.add_to(&mut gap, upper, 1.0, id, &mut fuel)?;
        self.add_to(&mut gap, lower, -1.0, id, &mut fuel)?;
        let closes = gap.growth < 0.0 || gap.growth > 0.0 && matches!(slice.node(test), Node::Equal(..));
        // The test stands at the end of the body. A gap that is no multiple of the step is rounded up, by half on average.
        let step = gap.growth.abs();
        let trips = 1.0 + self.mean_of(&gap)? / -gap.growth + (step - 1.0) / (2.0 * step);
        (closes && trips.is_finite()).then(|| trips.clamp(0.0, MAX_TRIPS as f64))
    }

    fn add_to(&self, sum: &mut Sum, node: NodeId, factor: f64, id: LoopId, fuel: &mut usize) -> Option<()> {
        *fuel = fuel.checked_sub(1)?;
        let slice = &self.summary.slice;
        match slice.node(node) {
            _ if slice.scope(node) == Scope::LAUNCH && !slice.inputs(node).data => {
                sum.constant += factor * self.constant(node)?;
            }
            Node::Signed(inner, _) | Node::Unsigned(inner, _) => self.add_to(sum, inner, factor, id, fuel)?,
            Node::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), a, b) => {
                self.add_to(sum, a, factor, id, fuel)?;
                self.add_to(sum, b, if op == BinaryOp::Add { factor } else { -factor }, id, fuel)?;
            }
            Node::Carried(carrier, index) if carrier == id => {
                let carried = self.summary.carried(id, index);
                let Advance::By(step) = carried.advance else { return None };
                sum.growth += factor * self.constant(step)?;
                self.add_to(sum, carried.start, factor, id, fuel)?;
            }
            Node::Data(..) if slice.scope(node) < Scope::of_loop(id) => sum.loads.push((node, factor)),
            _ => return None,
        }
        Some(())
    }

    /// The means of two places in one buffer are the same, so their difference comes from its step.
    fn mean_of(&self, sum: &Sum) -> Option<f64> {
        let mut mean = sum.constant;
        let mut first_places = FxHashMap::default();
        for &(node, factor) in &sum.loads {
            let load = self.load(node).filter(|load| !load.is_float)?;
            // The mean is of signed numbers, which the large values of an unsigned type would spoil.
            if load.distribution.quantiles.iter().any(|&element| element < 0) {
                return None;
            }
            let (variable, bytes) = *first_places.entry(load.buffer).or_insert(load.place);
            if variable != load.place.0 {
                return None;
            }
            let elements = (load.place.1 as f64 - bytes as f64) / load.distribution.bytes as f64;
            let rise = if elements == 0.0 { 0.0 } else { elements * load.distribution.step? };
            mean += factor * (load.distribution.mean + rise);
        }
        Some(mean)
    }

    /// There is none for an element that all work-items share, such as a setting, nor for a field or a lane.
    fn load(&self, node: NodeId) -> Option<Load<'a>> {
        let slice = &self.summary.slice;
        let Node::Data(offset, source) = slice.node(node) else { return None };
        let Node::Integer(number @ 1..) = slice.node(source) else { return None };
        let buffer = number as usize - 1;
        let parameter = self.summary.parameter_of(buffer).filter(|_| slice.scope(offset) != Scope::LAUNCH)?;
        let (bytes, is_float) = match self.summary.parameters[parameter].type_name.strip_suffix('*')? {
            "char" | "uchar" | "bool" => (1, false),
            "short" | "ushort" => (2, false),
            "int" | "uint" => (4, false),
            "long" | "ulong" => (8, false),
            "float" => (4, true),
            "double" => (8, true),
            _ => return None,
        };
        let distribution = self.contents.get(&parameter)?.iter().find(|distribution| distribution.bytes == bytes)?;
        Some(Load { buffer, place: self.place_of(offset, MAX_NODES), distribution, is_float })
    }

    /// Takes the constant bytes out of an offset such as `4 * (i + 1)`. The node that is left stands for the rest.
    fn place_of(&self, offset: NodeId, depth: usize) -> (NodeId, i64) {
        let slice = &self.summary.slice;
        let Some(deeper) = depth.checked_sub(1) else { return (offset, 0) };
        let (op, inner, constant) = match slice.node(offset) {
            Node::Signed(inner, _) | Node::Unsigned(inner, _) => return self.place_of(inner, deeper),
            Node::Binary(op, inner, other) if let Node::Integer(constant) = slice.node(other) => (op, inner, constant),
            _ => return (offset, 0),
        };
        let (variable, bytes) = self.place_of(inner, deeper);
        match op {
            BinaryOp::Add => (variable, bytes.wrapping_add(constant)),
            BinaryOp::Mul => (variable, bytes.wrapping_mul(constant)),
            BinaryOp::Shl => (variable, bytes.wrapping_shl(constant as u32)),
            _ => (offset, 0),
        }
    }

    fn constant(&self, node: NodeId) -> Option<f64> {
        Some(self.value(&self.nodes_under(node)?, None)?.float())
    }

    /// The value of the last node, where `element` is that of the one load.
    fn value(&self, nodes: &[NodeId], element: Option<Number>) -> Option<Number> {
        let mut values = FxHashMap::default();
        for &id in nodes {
            let value = match self.summary.slice.node(id) {
                Node::Data(..) => element?,
                Node::Integer(integer) => Number::Integer(integer.into()),
                Node::Float(bits) => Number::Float(f64::from_bits(bits)),
                Node::Argument(index) => {
                    let value = self.launch.arguments[index as usize];
                    let is_float = self.summary.arguments[index as usize].is_float;
                    if is_float { Number::Float(value.to_float()) } else { Number::Integer(value.truncated()) }
                }
                Node::GlobalSize(dimension) => Number::Integer(self.launch.global[usize::from(dimension)].into()),
                Node::LocalSize(dimension) => Number::Integer(self.launch.local[usize::from(dimension)].into()),
                node if is_operator(node) => Number::compute(node, |operand| values[&operand]),
                _ => return None,
            };
            values.insert(id, value);
        }
        values.get(nodes.last()?).copied()
    }

    /// What a node is computed from, down to the loads. Each comes after its operands.
    fn nodes_under(&self, root: NodeId) -> Option<Vec<NodeId>> {
        let mut seen = FxHashSet::default();
        let mut pending = vec![root];
        while let Some(id) = pending.pop() {
            let node = self.summary.slice.node(id);
            if seen.insert(id) && !matches!(node, Node::Data(..)) {
                pending.extend(node.operands());
            }
            if seen.len() > MAX_NODES {
                return None;
            }
        }
        Some(seen.into_iter().sorted().collect())
    }

    fn loads_among(&self, nodes: &[NodeId]) -> impl Iterator<Item = NodeId> {
        nodes.iter().copied().filter(|&id| matches!(self.summary.slice.node(id), Node::Data(..)))
    }
}
