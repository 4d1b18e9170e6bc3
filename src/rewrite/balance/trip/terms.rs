//! Which values are certainly equal within one trip, and what each value depends on.

use rustc_hash::{FxHashMap, FxHashSet};

use super::accesses::{Access, Base, bases, is_private};
use super::graph::LoopGraph;
use super::offsets::INDEX_BITS;
use crate::builtins::{Class, Formula, Query};
use crate::frontend::ir::{BinaryOp, Instruction, Kind, Op, Operand, Ordering, Space, Type, Value};

/// Values with one term are equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Term {
    /// The first instruction that computes it.
    Instruction(usize),
    Parameter(usize),
    Integer(i64),
    Float(u64),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Dependence {
    /// It may differ from one trip to the next, or within a trip.
    pub on_trip: bool,
    /// It is computed from the row or from the edge's number, and not only from what the edge reads there.
    pub on_row: bool,
    /// It is read from a buffer that the loop writes.
    pub on_stores: bool,
    /// It is a counter of the loop, scaled and shifted, so an address like it is the edge's own.
    pub follows_edge: bool,
}

impl Dependence {
    pub const UNKNOWN: Dependence = Dependence { on_trip: true, on_row: true, on_stores: false, follows_edge: false };

    pub fn is_fixed(self) -> bool {
        !self.on_trip && !self.on_stores
    }

    pub fn or(self, other: Dependence) -> Dependence {
        Dependence {
            on_trip: self.on_trip || other.on_trip,
            on_row: self.on_row || other.on_row,
            on_stores: self.on_stores || other.on_stores,
            follows_edge: false,
        }
    }
}

/// All that the value of a repeatable instruction follows from.
#[derive(PartialEq, Eq, Hash)]
struct Computation {
    operation: String,
    ty: Type,
    operands: Vec<(Term, Type)>,
}

pub struct Terms {
    /// For each instruction, the first that has its value.
    first: Vec<usize>,
    dependences: Vec<Dependence>,
    /// The instructions that touch a buffer which the loop writes.
    on_written_buffers: FxHashSet<usize>,
}

impl Terms {
    pub fn new(graph: &LoopGraph, accesses: &[Access]) -> Terms {
        let count = graph.function.instructions.len();
        let mut terms = Terms {
            first: (0..count).collect(),
            dependences: vec![Dependence::default(); count],
            on_written_buffers: on_written_buffers(accesses),
        };
        let mut known: FxHashMap<Computation, usize> = FxHashMap::default();
        for index in graph.flow.order.iter().flat_map(|&block| graph.function.blocks[block].instructions.clone()) {
            let instruction = &graph.function.instructions[index];
            let dependence = terms.find_dependence(graph, index, terms.may_meet_store(index));
            terms.dependences[index] = dependence;
            let operands = instruction.operands.iter().map(|&operand| Some((terms.term(operand)?, operand.ty)));
            if is_repeatable(graph, index, terms.may_meet_store(index))
                && let Some(operands) = operands.collect()
            {
                let key = Computation { operation: format!("{:?}", instruction.op), ty: instruction.ty, operands };
                terms.first[index] = *known.entry(key).or_insert(index);
            }
        }
        terms
    }

    /// There is none for a constant that the plain IR does not keep whole.
    pub fn term(&self, operand: Operand) -> Option<Term> {
        match operand.value {
            Value::Instruction(index) => Some(Term::Instruction(self.first[index])),
            Value::Parameter(index) => Some(Term::Parameter(index)),
            Value::Integer([value, ..]) if operand.ty.lanes == 1 => Some(Term::Integer(value)),
            Value::Float([value, ..]) if operand.ty.lanes == 1 => Some(Term::Float(value.to_bits())),
            _ => None,
        }
    }

    pub fn may_meet_store(&self, instruction: usize) -> bool {
        self.on_written_buffers.contains(&instruction)
    }

    pub fn are_equal(&self, first: Operand, second: Operand) -> bool {
        first.ty == second.ty && self.term(first).is_some() && self.term(first) == self.term(second)
    }

    pub fn of(&self, value: Value) -> Dependence {
        match value {
            Value::Instruction(index) => self.dependences[index],
            _ => Dependence::default(),
        }
    }

    pub fn of_term(&self, term: Term) -> Dependence {
        match term {
            Term::Instruction(index) => self.dependences[index],
            _ => Dependence::default(),
        }
    }

    /// The operands have been seen before, but for those of a phi.
    fn find_dependence(&self, graph: &LoopGraph, index: usize, reads_stores: bool) -> Dependence {
        let instruction = &graph.function.instructions[index];
        let is_inside = graph.contains(index);
        let of_each = instruction.operands.iter().map(|operand| self.of(operand.value));
        let of_operands = of_each.fold(Dependence::default(), Dependence::or);
        let unknown = Dependence { on_trip: is_inside, ..Dependence::UNKNOWN };
        let class = instruction.builtin().map(|builtin| builtin.class);
        let follows_edge = instruction.operands.iter().any(|operand| self.of(operand.value).follows_edge);
        match instruction.op {
            Op::Phi(_) if graph.block_of[index] == graph.header => Dependence { follows_edge: true, ..unknown },
            Op::Phi(_) if is_inside => match inner_counter_start(graph, index) {
                Some(start) => Dependence { on_trip: true, ..self.of(start.value) },
                None => unknown,
            },
            Op::Phi(_) | Op::Call(_) => unknown,
            _ if class == Some(Class::Query(Query::GlobalId)) => Dependence { on_row: true, ..of_operands },
            _ if class == Some(Class::Atomic) && !is_inside => unknown,
            _ if class == Some(Class::Atomic) => Dependence { on_trip: true, ..of_operands },
            _ if reads_private_memory(graph, instruction) => unknown,
            // What an edge reads at a place of its own may be any row's value.
            _ if reads_memory(instruction) => Dependence {
                on_trip: of_operands.on_trip,
                on_row: of_operands.on_row && !follows_edge,
                on_stores: of_operands.on_stores || reads_stores,
                follows_edge: false,
            },
            _ if is_linear(instruction) => Dependence { follows_edge, ..of_operands },
            _ => of_operands,
        }
    }
}

fn on_written_buffers(accesses: &[Access]) -> FxHashSet<usize> {
    let mut writes: Vec<&Access> = Vec::new();
    for access in accesses.iter().filter(|access| access.writes()) {
        if !writes.iter().any(|known| known.bases == access.bases) {
            writes.push(access);
        }
    }
    let changing = accesses.iter().filter(|access| writes.iter().any(|write| write.may_share_buffer(access)));
    changing.map(|access| access.instruction).collect()
}

/// Whether equal operands give an equal value.
fn is_repeatable(graph: &LoopGraph, index: usize, reads_stores: bool) -> bool {
    let instruction = &graph.function.instructions[index];
    if reads_memory(instruction) {
        let is_plain = matches!(instruction.op, Op::Load) && instruction.ordering == Ordering::Plain;
        return is_plain && graph.contains(index) && !reads_stores && !reads_private_memory(graph, instruction);
    }
    match &instruction.op {
        Op::Builtin { callee, .. } => {
            callee.builtin.is_some_and(|builtin| builtin.is_pure() || builtin.query().is_some())
        }
        Op::Binary(_) | Op::Negate | Op::Compare(_) | Op::Cast(_) | Op::Select | Op::Address { .. } => true,
        Op::Extract | Op::Insert | Op::Shuffle(_) => true,
        _ => false,
    }
}

fn is_linear(instruction: &Instruction) -> bool {
    match instruction.op {
        Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl) | Op::Address { .. } => true,
        Op::Cast(_) => instruction.ty.kind != Kind::Float && instruction.ty.bits >= INDEX_BITS,
        // A vector is how an image takes its coordinates.
        Op::Insert => true,
        _ => instruction
            .builtin()
            .is_some_and(|builtin| matches!(builtin.formula, Some(Formula::Multiply | Formula::MultiplyAdd))),
    }
}

pub fn reads_memory(instruction: &Instruction) -> bool {
    let is_reading_builtin =
        instruction.builtin().is_some_and(|builtin| builtin.pointers.iter().any(|pointer| pointer.reads));
    is_reading_builtin || matches!(instruction.op, Op::Load)
}

/// A structure that the kernel takes by value does not count, since no trip may change it.
fn reads_private_memory(graph: &LoopGraph, instruction: &Instruction) -> bool {
    let pointers = instruction.operands.iter().filter(|operand| operand.ty.space().is_some());
    reads_memory(instruction)
        && pointers.into_iter().any(|pointer| {
            let may_be_private = |base| match base {
                Base::Parameter(_) => false,
                Base::Unknown => matches!(pointer.ty.space(), Some(Space::Private | Space::Generic)),
                _ => is_private(graph, base),
            };
            bases(graph, pointer.value).into_iter().any(may_be_private)
        })
}

/// The first value of a phi that counts the trips of an inner loop up by one.
pub fn inner_counter_start(graph: &LoopGraph, phi: usize) -> Option<Operand> {
    let header = graph.block_of[phi];
    if header == graph.header || graph.flow.latch[header].is_none() {
        return None;
    }
    let mut start = None;
    for (from, operand) in graph.incoming(phi) {
        if !graph.flow.contains(header, from) {
            start = Some(operand).filter(|_| start.is_none());
            continue;
        }
        let Instruction { op: Op::Binary(BinaryOp::Add), operands, .. } = graph.defining(operand.value)? else {
            return None;
        };
        if operands[0].value != Value::Instruction(phi) || operands[1].integer() != Some(1) {
            return None;
        }
    }
    start.filter(|start| start.ty.kind == Kind::Integer && start.ty.lanes == 1)
}
