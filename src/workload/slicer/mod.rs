//! Turns a kernel's IR into a [`Summary`].
//!
//! This is gated single assignment (Ottenstein, Ballance and MacCabe, 1990): each block gets the
//! condition under which it runs, a join becomes a selection, and a loop's values become functions of
//! its iteration. Calls are followed in place, with their arguments known.

mod arena;
mod builtins;
mod chains;
mod collectives;
mod control;
mod copies;
mod data_tests;
mod finish;
pub mod flow;
mod global_ids;
pub mod hot_block;
mod integers;
mod likelihood;
mod memory;
mod nans;
mod parameters;
mod queries;
mod tables;
mod tracing;
mod values;
mod work;

use std::cell::OnceCell;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use self::arena::{Arena, TRUE, ZERO};
use self::flow::Flow;
use super::operations::Tally;
use super::slice::{LoopId, Node, NodeId};
use super::summary::{Argument, Line, LocalArray, Region, Role, Summary};
use super::trace::{Memory, StepId, Trace};
use crate::frontend::Position;
use crate::frontend::ir::{Function, Kind, Module, Parameter, Space, Type};

/// For each function of the module, what is known of each instruction at its first call.
pub struct InstructionFacts(FxHashMap<usize, Vec<Fact>>);

#[derive(Clone, Copy, Default)]
pub struct Fact {
    pub region: usize,
    pub access: Option<usize>,
    /// Whether its value differs between work-items, and whether it depends on data.
    pub varies: bool,
    pub on_data: bool,
    node: NodeId,
}

impl InstructionFacts {
    pub fn get(&self, function: usize, instruction: usize) -> Fact {
        self.0.get(&function).map_or_else(Fact::default, |facts| facts[instruction])
    }
}

pub fn slice(module: &Module, kernel: usize) -> (Summary, InstructionFacts) {
    let function = &module.functions[kernel];
    let mut slicer = Slicer {
        module,
        arena: Arena::new(),
        summary: Summary {
            language: module.language,
            parameters: function.parameters.clone(),
            required_group: function.required_group,
            most_group_items: function.most_group_items,
            ..Summary::default()
        },
        flows: FxHashMap::default(),
        regions: FxHashMap::default(),
        lines: FxHashMap::default(),
        accesses: FxHashMap::default(),
        arrays: FxHashMap::default(),
        reached_buffers: FxHashMap::default(),
        facts: InstructionFacts(FxHashMap::default()),
        costly: Vec::new(),
        trace: Trace::default(),
        scratch_count: 0,
        stored_scalars: FxHashMap::default(),
        within: None,
        required_sub_group: function.required_sub_group,
    };
    let arguments = function.parameters.iter().enumerate().map(|(index, parameter)| slicer.parameter(index, parameter));
    let arguments = arguments.collect();
    slicer.follow(kernel, arguments, TRUE);
    slicer.add_unused_fields();
    slicer.mark_used_steps();
    let Slicer { summary, arena, facts, costly, trace, .. } = slicer;
    finish::finish(summary, arena.slice, facts, &costly, &trace, module.has_exact_division)
}

struct Slicer<'a> {
    module: &'a Module,
    arena: Arena,
    summary: Summary,
    flows: FxHashMap<usize, Rc<Flow>>,
    regions: FxHashMap<(Option<LoopId>, NodeId), usize>,
    /// The index of each of the summary's lines, by its region, file and line.
    lines: FxHashMap<(usize, u32, u32), usize>,
    accesses: FxHashMap<memory::AccessKey, usize>,
    /// The memory behind each global of the module that the kernel uses.
    arrays: FxHashMap<usize, Base>,
    /// What the pointers in a buffer lead to, by that buffer and the fixed place in it, if they have one.
    reached_buffers: FxHashMap<(usize, Option<i64>), Base>,
    facts: InstructionFacts,
    /// The region of each instruction that costs something, and the nodes of its value or else of two operands.
    costly: Vec<(usize, [NodeId; 2])>,
    trace: Trace<'a>,
    /// How many arrays in local and private memory have a number.
    scratch_count: u32,
    /// What each private variable that is only set once holds, by its number.
    stored_scalars: FxHashMap<u32, (Type, Symbol)>,
    /// The loop that is being walked.
    within: Option<LoopId>,
    required_sub_group: Option<u64>,
}

/// One call of a function.
struct Frame<'a> {
    function: &'a Function,
    flow: Rc<Flow>,
    arguments: Vec<Symbol>,
    values: Vec<Symbol>,
    facts: Vec<Fact>,
    /// Where each instruction stands in the trace.
    steps: Vec<Option<StepId>>,
    /// The private variables that only one store sets.
    set_once: OnceCell<FxHashSet<usize>>,
    /// For each block, the most instructions on a way from it to the end.
    longest_ways: OnceCell<Vec<usize>>,
    /// The paths that have reached each block so far.
    incoming: Vec<Vec<control::Edge>>,
    returned: Option<Symbol>,
}

/// The most lanes that a vector of OpenCL C has.
const MAX_LANES: usize = 16;

/// An IR value: a node for each of its lanes. A pointer is an offset in bytes from its base.
#[derive(Clone, Copy, PartialEq)]
struct Symbol {
    lanes: [NodeId; MAX_LANES],
    base: Option<Base>,
}

#[derive(Clone, Copy, PartialEq)]
enum Base {
    Buffer(usize, Space),
    /// A structure that the kernel takes by value, as this parameter.
    Structure(usize),
    /// An array that the host does not see, by its number. Number 0 is any that is not known.
    Scratch(Space, u32),
}

impl Symbol {
    const NOTHING: Symbol = Symbol::scalar(ZERO);

    const fn scalar(node: NodeId) -> Symbol {
        Symbol { lanes: [node; MAX_LANES], base: None }
    }

    fn node(self) -> NodeId {
        self.lanes[0]
    }

    /// Builds each lane that a value of this type has.
    fn by_lane(ty: Type, mut lane: impl FnMut(usize) -> NodeId) -> Symbol {
        let first = lane(0);
        let lanes =
            std::array::from_fn(|index| if index > 0 && index < ty.lanes as usize { lane(index) } else { first });
        Symbol { lanes, base: None }
    }
}

impl Slicer<'_> {
    fn parameter(&mut self, index: usize, parameter: &Parameter) -> Symbol {
        let Parameter { name, ty, is_unsigned, .. } = parameter;
        let base = match ty.kind {
            Kind::Integer | Kind::Float => {
                return Symbol::by_lane(*ty, |lane| {
                    let name = match ["x", "y", "z", "w"].get(lane) {
                        _ if ty.lanes == 1 => name.clone(),
                        Some(letter) => format!("{name}.{letter}"),
                        None => format!("{name}.s{lane:x}"),
                    };
                    self.argument(name, *ty, *is_unsigned)
                });
            }
            Kind::Pointer(Space::Local) => self.local_array(name, &[], 0),
            Kind::Pointer(Space::Private) => Base::Structure(index),
            Kind::Image => {
                // The host knows an image's sides, whether or not the kernel asks for them.
                let side = Type { kind: Kind::Integer, bits: 32, lanes: 1 };
                self.argument(format!("{name}.width"), side, false);
                self.argument(format!("{name}.height"), side, false);
                self.buffer(Some(name.clone()), Space::Global)
            }
            Kind::Pointer(space) => {
                if parameter.is_restricted {
                    self.trace.restricted.push(self.summary.buffers.len());
                }
                self.buffer(Some(name.clone()), space)
            }
            // The host never copies a pipe, so its buffer has no name.
            Kind::Pipe => self.buffer(None, Space::Global),
            Kind::Void | Kind::Other => return Symbol::NOTHING,
        };
        Symbol { base: Some(base), ..Symbol::NOTHING }
    }

    fn buffer(&mut self, name: Option<String>, space: Space) -> Base {
        self.summary.buffers.push(name);
        Base::Buffer(self.summary.buffers.len() - 1, space)
    }

    fn scratch(&mut self, space: Space) -> Base {
        self.scratch_count += 1;
        Base::Scratch(space, self.scratch_count)
    }

    fn local_array(&mut self, name: &str, sides: &[u64], bytes: u64) -> Base {
        let base = self.scratch(Space::Local);
        let memory = Memory::Local(self.scratch_count);
        self.summary.local_arrays.push(LocalArray { memory, name: name.into(), sides: sides.into(), bytes });
        base
    }

    fn argument(&mut self, name: String, ty: Type, unsigned: bool) -> NodeId {
        let arguments = &mut self.summary.arguments;
        let index = arguments.iter().position(|known| known.name == name).unwrap_or(arguments.len());
        if index == arguments.len() {
            arguments.push(Argument {
                name,
                is_float: ty.kind == Kind::Float,
                bits: ty.bits,
                unsigned,
                role: Role::Unused,
            });
        }
        let node = self.arena.add(Node::Argument(index as u32));
        if ty.kind == Kind::Float { self.arena.rounded(node, ty.bits) } else { node }
    }

    /// The region of the current loop that runs where `condition` holds.
    fn region(&mut self, condition: NodeId) -> usize {
        let within = self.within;
        let regions = &mut self.summary.regions;
        *self.regions.entry((within, condition)).or_insert_with(|| {
            regions.push(Region {
                within,
                condition,
                work: Tally::default(),
                shared: [0.0; 2],
                loops: Vec::new(),
                accesses: Vec::new(),
            });
            regions.len() - 1
        })
    }

    /// The tally of one line in one region.
    fn work_at(&mut self, region: usize, Position { file, line, .. }: Position) -> &mut Tally {
        let lines = &mut self.summary.lines;
        let index = *self.lines.entry((region, file, line)).or_insert_with(|| {
            lines.push(Line { file, line, region, work: Tally::default() });
            lines.len() - 1
        });
        &mut lines[index].work
    }
}
