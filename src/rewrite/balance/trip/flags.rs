//! Recognises a flag that the trips test as well as set, as in `found = found || column[e] == 3`.
//!
//! A trip is followed for each value that the flag can have. If it always keeps that value or gives one constant, then
//! the row ends with that constant just if some trip gives it from the row's first value, in whatever order.

use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::LoopGraph;
use super::reductions::Reducer;
use crate::frontend::ir::{BinaryOp, Cast, Instruction, Op, Operand, Relation, Type, Value};
use crate::frontend::typed::Number;

/// A bit for each kind of value that an integer may have.
type Kinds = u8;

const ZERO: Kinds = 1;
const ONE: Kinds = 2;
/// The flag's own value at the start of the trip, where that is neither.
const OWN: Kinds = 4;
/// Any value but zero.
const NOT_ZERO: Kinds = 8;

/// `number` is the declared type of the header's `phi`.
pub fn recognise(graph: &LoopGraph, phi: usize, number: Number) -> Option<Reducer> {
    let influenced = graph.influenced_by(&[phi]);
    let reaches_other = graph.phis(graph.header).any(|other| other != phi && influenced.contains(&other));
    if number.is_float() || number.lanes > 1 || reaches_other || influenced.iter().any(|&index| graph.has_effect(index))
    {
        return None;
    }
    let mut firsts = 0;
    for (_, first) in graph.incoming(phi).filter(|&(from, _)| !graph.contains_block(from)) {
        firsts |= match first.integer() {
            Some(0) => ZERO,
            Some(1) => ONE,
            _ if number.element == "bool" => ZERO | ONE,
            _ => ZERO | ONE | OWN,
        };
    }
    let only_sets = |constant: Kinds| {
        let mut starts = [ZERO, ONE, OWN].into_iter().filter(|start| (firsts | constant) & start != 0);
        starts.all(|start| after_trip(graph, phi, start) & !(start | constant) == 0)
    };
    [(ONE, 1), (ZERO, 0)].into_iter().find(|&(kind, _)| only_sets(kind)).map(|(_, value)| Reducer::Flag(value))
}

fn after_trip(graph: &LoopGraph, phi: usize, start: Kinds) -> Kinds {
    let mut walk = Walk { graph, values: FxHashMap::from_iter([(phi, start)]), edges: FxHashSet::default() };
    for &block in graph.flow.order.iter().filter(|&&block| graph.contains_block(block)) {
        let is_reached = graph.flow.predecessors[block].iter().any(|&from| walk.edges.contains(&(from, block)));
        if block == graph.header || is_reached {
            walk.block(block);
        }
    }
    walk.joined(phi)
}

/// One trip, along the ways that the flag's value leaves open.
struct Walk<'a> {
    graph: &'a LoopGraph<'a>,
    values: FxHashMap<usize, Kinds>,
    edges: FxHashSet<(usize, usize)>,
}

impl Walk<'_> {
    fn block(&mut self, index: usize) {
        let function = self.graph.function;
        let block = &function.blocks[index];
        for number in block.instructions.clone() {
            let kinds = match function.instructions[number].op {
                // What comes around a loop has not been seen yet.
                Op::Phi(_) if self.graph.flow.latch[index].is_some() => None,
                Op::Phi(_) => Some(self.joined(number)),
                _ => self.result(&function.instructions[number]),
            };
            if let Some(kinds) = kinds {
                self.values.insert(number, kinds);
            }
        }
        let last = function.terminator(index);
        for (side, &next) in block.successors.iter().enumerate() {
            let is_open = match (&last.op, &last.operands[..]) {
                (Op::Branch, &[condition]) => self.of(condition) & [ONE, ZERO][side] != 0,
                _ => true,
            };
            if is_open {
                self.edges.insert((index, next));
            }
        }
    }

    fn joined(&self, phi: usize) -> Kinds {
        let block = self.graph.block_of[phi];
        let open = self.graph.incoming(phi).filter(|&(from, _)| self.edges.contains(&(from, block)));
        open.fold(0, |kinds, (_, value)| kinds | self.of(value))
    }

    fn result(&self, instruction: &Instruction) -> Option<Kinds> {
        let &first = instruction.operands.first().filter(|first| first.ty.lanes == 1 && instruction.ty.lanes == 1)?;
        let kinds = self.of(first);
        let truths = |if_zero: Kinds, otherwise: Kinds| {
            (if kinds & ZERO != 0 { if_zero } else { 0 }) | if kinds & !ZERO != 0 { otherwise } else { 0 }
        };
        match (&instruction.op, &instruction.operands[1..]) {
            (Op::Compare(test), [zero]) if zero.integer() == Some(0) => match test.relation {
                Relation::Equal => Some(truths(ONE, ZERO)),
                Relation::NotEqual => Some(truths(ZERO, ONE)),
                _ => None,
            },
            (Op::Binary(BinaryOp::Xor), &[other]) if first.ty.bits == 1 && self.of(other) == ONE => {
                Some(truths(ONE, ZERO))
            }
            (Op::Select, &[then, otherwise]) => Some(truths(self.of(otherwise), self.of(then))),
            (Op::Cast(Cast::SignExtend), _) if first.ty.bits == 1 => Some(truths(ZERO, NOT_ZERO)),
            (Op::Cast(Cast::ZeroExtend | Cast::SignExtend), _) => {
                Some(if kinds & OWN != 0 { kinds & !OWN | NOT_ZERO } else { kinds })
            }
            (Op::Cast(Cast::Truncate), _) if kinds & !(ZERO | ONE) == 0 => Some(kinds),
            _ => None,
        }
    }

    fn of(&self, operand: Operand) -> Kinds {
        match operand.value {
            Value::Integer([0, ..]) => ZERO,
            Value::Integer([value, ..]) if value == 1 || operand.ty.bits == 1 => ONE,
            Value::Instruction(index) => self.values.get(&index).copied().unwrap_or(any(operand.ty)),
            _ => any(operand.ty),
        }
    }
}

fn any(ty: Type) -> Kinds {
    if ty.bits == 1 { ZERO | ONE } else { ZERO | ONE | NOT_ZERO }
}
