//! Integers and addresses as sums of products, such as `4 * width * e + 4 * k + 8`.
//!
//! An index of 32 bits or more is taken not to wrap, since an access would then be outside its buffer.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::accesses::Access;
use super::graph::LoopGraph;
use super::terms::{Term, Terms, inner_counter_start};
use crate::builtins::{Formula, Query};
use crate::frontend::ir::{BinaryOp, Cast, Instruction, Kind, Op, Operand, Relation, Type, Value};

/// A sum with more products, or a product with more factors, stands as one term.
const MAX_PRODUCTS: usize = 16;
const MAX_FACTORS: usize = 4;
/// A larger coefficient could wrap an index around within a buffer.
const MAX_COEFFICIENT: i64 = 1 << 28;
pub const INDEX_BITS: u32 = 32;

/// The coefficient of each product. A product's factors are sorted, and the constant has none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sum(pub BTreeMap<Vec<Term>, i64>);

impl Sum {
    pub fn constant(value: i64) -> Sum {
        Sum::default().plus_product(Vec::new(), value)
    }

    pub fn of_term(term: Term) -> Sum {
        Sum::default().plus_product(vec![term], 1)
    }

    pub fn plus_product(mut self, factors: Vec<Term>, coefficient: i64) -> Sum {
        let total = self.0.remove(&factors).unwrap_or(0).saturating_add(coefficient);
        if total != 0 {
            self.0.insert(factors, total);
        }
        self
    }

    /// This sum plus `times` the other.
    pub fn plus(mut self, other: &Sum, times: i64) -> Sum {
        for (factors, coefficient) in &other.0 {
            self = self.plus_product(factors.clone(), coefficient.saturating_mul(times));
        }
        self
    }

    pub fn times(&self, other: &Sum) -> Sum {
        let mut product = Sum::default();
        for (first, first_coefficient) in &self.0 {
            for (second, second_coefficient) in &other.0 {
                let mut factors = [&first[..], &second[..]].concat();
                factors.sort();
                product = product.plus_product(factors, first_coefficient.saturating_mul(*second_coefficient));
            }
        }
        product
    }

    pub fn constant_part(&self) -> i64 {
        self.0.get(&[][..]).copied().unwrap_or(0)
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.0.keys().all(Vec::is_empty).then(|| self.constant_part())
    }

    fn is_small(&self) -> bool {
        self.0.len() <= MAX_PRODUCTS
            && self
                .0
                .iter()
                .all(|(factors, value)| factors.len() <= MAX_FACTORS && value.saturating_abs() <= MAX_COEFFICIENT)
    }
}

pub struct Offsets<'a> {
    graph: &'a LoopGraph<'a>,
    terms: &'a Terms,
    known: RefCell<FxHashMap<usize, Sum>>,
    chosen_by_row: OnceCell<FxHashSet<usize>>,
}

impl<'a> Offsets<'a> {
    pub fn new(graph: &'a LoopGraph<'a>, terms: &'a Terms) -> Self {
        Offsets { graph, terms, known: RefCell::default(), chosen_by_row: OnceCell::new() }
    }

    /// The first byte of an access, from the start of its buffer.
    pub fn of_access(&self, access: &Access) -> Option<Sum> {
        let start = self.sum(access.pointer)?;
        match access.index {
            Some(index) => Some(start.plus(&self.sum(index)?, access.bytes?)),
            None => Some(start),
        }
    }

    /// What every trip adds to a phi of the header, if that is a constant.
    pub fn step(&self, phi: usize) -> Option<i64> {
        let ty = self.graph.function.instructions[phi].ty;
        let is_of_header = self.graph.block_of[phi] == self.graph.header;
        if !is_of_header || ty.kind != Kind::Integer || ty.lanes > 1 || ty.bits < INDEX_BITS {
            return None;
        }
        let mut steps = Vec::new();
        for (_, next) in self.graph.incoming(phi).filter(|&(from, _)| self.graph.contains_block(from)) {
            // A detour through a narrower type would lose the upper bits.
            let is_narrowed = ty.bits > INDEX_BITS
                && self.graph.defining(next.value).is_some_and(|update| !self.adds_to(update, phi));
            let step = self.sum(next)?.plus_product(vec![Term::Instruction(phi)], -1).as_constant();
            steps.push(step.filter(|_| !is_narrowed)?);
        }
        steps.first().copied().filter(|&first| steps.iter().all(|&step| step == first))
    }

    /// Whether a value is one more in each trip than in the last.
    pub fn rises_by_one(&self, operand: Operand) -> bool {
        let Some(Sum(products)) = self.sum(operand) else { return false };
        let moves = |factors: &[Term]| factors.iter().any(|&factor| !self.terms.of_term(factor).is_fixed());
        match products.into_iter().filter(|(factors, _)| moves(factors)).collect::<Vec<_>>()[..] {
            [(ref factors, 1)] => matches!(factors[..], [Term::Instruction(phi)] if self.step(phi) == Some(1)),
            _ => false,
        }
    }

    /// The value of an instruction, if it only adds and multiplies its operands.
    pub fn of_arithmetic(&self, instruction: usize) -> Option<Sum> {
        self.expand(&self.graph.function.instructions[instruction]).filter(Sum::is_small)
    }

    /// For the counter of an inner loop, its first value and one that it is below where `user` runs.
    pub fn inner_range(&self, phi: usize, user: usize) -> Option<(Sum, Sum)> {
        let graph = self.graph;
        let start = self.sum(inner_counter_start(graph, phi)?)?;
        let header = graph.block_of[phi];
        let block = &graph.function.blocks[header];
        let (comparison, [counter, bound]) = graph.tested_by(header)?;
        let beyond = match comparison.relation {
            Relation::Less => 0,
            Relation::LessOrEqual => 1,
            _ => return None,
        };
        let is_guarded = graph.edge_dominates(header, block.successors[0], graph.block_of[user]);
        let tests_counter = self.sum(counter)? == Sum::of_term(Term::Instruction(phi));
        let end = self.sum(bound)?.plus_product(Vec::new(), beyond);
        (is_guarded && tests_counter).then_some((start, end))
    }

    /// Whether an instruction runs only where the id has one value, as under `if (i == 0)`.
    pub fn is_in_one_row(&self, instruction: usize) -> bool {
        let is_id = |factors: &[Term]| {
            let [Term::Instruction(index)] = *factors else { return false };
            self.graph.function.instructions[index]
                .builtin()
                .is_some_and(|builtin| builtin.query() == Some(Query::GlobalId))
        };
        let is_common = |factor: &Term| !self.terms.of_term(*factor).on_row && self.terms.of_term(*factor).is_fixed();
        self.graph.equalities(instruction).any(|[left, right]| {
            let Some((left, right)) = self.sum(left).zip(self.sum(right)) else { return false };
            let Sum(difference) = left.plus(&right, -1);
            difference.keys().any(|factors| is_id(factors))
                && difference.keys().all(|factors| is_id(factors) || factors.iter().all(is_common))
        })
    }

    /// Whether an instruction runs only for edges that the row picks, as under `if (column[e] / 8 == i)`.
    pub fn is_chosen_by_row(&self, instruction: usize) -> bool {
        self.chosen_by_row.get_or_init(|| self.blocks_chosen_by_row()).contains(&self.graph.block_of[instruction])
    }

    fn blocks_chosen_by_row(&self) -> FxHashSet<usize> {
        let graph = self.graph;
        let is_atomic = |&index: &usize| graph.function.instructions[index].calls_atomic();
        let atomics: Vec<usize> = graph.instructions().filter(is_atomic).collect();
        let from_atomics = graph.derived_from(&atomics);
        let mut chosen = FxHashSet::default();
        for (index, block) in graph.function.blocks.iter().enumerate().filter(|&(index, _)| graph.contains_block(index))
        {
            let branch = block.instructions.end - 1;
            let Some(condition) = graph.function.instructions[branch].operands.first() else { continue };
            // A test of what the loop writes, as in a search for shorter paths, gives no place to one row.
            let mut dependence = self.terms.of(condition.value);
            dependence.on_stores |= matches!(condition.value, Value::Instruction(test) if from_atomics.contains(&test));
            if !dependence.on_row
                || !dependence.on_trip
                || dependence.on_stores
                || condition.value == graph.exit_condition
            {
                continue;
            }
            let mut controlled = graph.controlled_by(branch).blocks;
            if controlled.contains(&index) {
                continue;
            }
            // Leaving out one value, such as the diagonal, leaves the others to every row.
            if let Some(unequal) = self.unequal_side(index, condition.value) {
                controlled.retain(|&inner| !graph.edge_dominates(index, unequal, inner));
            }
            chosen.extend(controlled);
        }
        chosen
    }

    /// The successor that a block takes where the two variables in its test differ.
    fn unequal_side(&self, block: usize, condition: Value) -> Option<usize> {
        let test =
            self.graph.defining(condition).filter(|test| test.operands.iter().all(|side| side.integer().is_none()))?;
        let successors = &self.graph.function.blocks[block].successors;
        match test.op {
            Op::Compare(how) if how.relation == Relation::NotEqual => Some(successors[0]),
            Op::Compare(how) if how.relation == Relation::Equal => Some(successors[1]),
            _ => None,
        }
    }

    fn adds_to(&self, instruction: &Instruction, phi: usize) -> bool {
        matches!(instruction.op, Op::Binary(BinaryOp::Add | BinaryOp::Sub))
            && instruction.operands.iter().any(|operand| operand.value == Value::Instruction(phi))
    }

    /// A pointer is its distance from the start of its buffer.
    pub fn sum(&self, operand: Operand) -> Option<Sum> {
        let index = match self.terms.term(operand)? {
            Term::Integer(value) => return Some(Sum::constant(value)),
            Term::Parameter(_) if operand.ty.space().is_some() => return Some(Sum::default()),
            Term::Instruction(index) => index,
            term => return Some(Sum::of_term(term)),
        };
        if let Some(known) = self.known.borrow().get(&index) {
            return Some(known.clone());
        }
        let sum = self.of_arithmetic(index).unwrap_or_else(|| Sum::of_term(Term::Instruction(index)));
        self.known.borrow_mut().insert(index, sum.clone());
        Some(sum)
    }

    fn expand(&self, instruction: &Instruction) -> Option<Sum> {
        let Instruction { op, operands, ty, .. } = instruction;
        let is_index = |ty: Type| ty.kind == Kind::Integer && ty.lanes == 1 && ty.bits >= INDEX_BITS;
        let operand = |index: usize| self.sum(operands[index]);
        match op {
            Op::Address { offset, steps } => {
                let mut sum = operand(0)?.plus_product(Vec::new(), *offset);
                for (index, step) in steps.iter().enumerate() {
                    sum = sum.plus(&operand(index + 1)?, step.bytes);
                }
                Some(sum)
            }
            Op::Cast(Cast::Reinterpret) if ty.space().is_some() && operands[0].ty.space().is_some() => operand(0),
            _ if !is_index(*ty) || !operands.iter().all(|operand| is_index(operand.ty)) => None,
            Op::Cast(Cast::SignExtend | Cast::ZeroExtend | Cast::Truncate) => operand(0),
            Op::Binary(BinaryOp::Add) => Some(operand(0)?.plus(&operand(1)?, 1)),
            Op::Binary(BinaryOp::Sub) => Some(operand(0)?.plus(&operand(1)?, -1)),
            Op::Binary(BinaryOp::Mul) => Some(operand(0)?.times(&operand(1)?)),
            Op::Binary(BinaryOp::Shl) => {
                let places = operands[1].integer().filter(|places| (0..31).contains(places))?;
                Some(Sum::default().plus(&operand(0)?, 1 << places))
            }
            _ => match instruction.builtin()?.formula? {
                Formula::Multiply => Some(operand(0)?.times(&operand(1)?)),
                Formula::MultiplyAdd => Some(operand(0)?.times(&operand(1)?).plus(&operand(2)?, 1)),
                _ => None,
            },
        }
    }
}
