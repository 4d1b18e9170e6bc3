//! Recognises a value that the trips only add to, or only lower, and so on, so that their parts can be joined.
//!
//! Every instruction that is computed from the value must be one more link of a chain that leads back to it.

use rustc_hash::FxHashSet;

use super::extrema;
use super::graph::LoopGraph;
use super::terms::Terms;
use crate::builtins::Formula;
use crate::frontend::ir::{BinaryOp, Cast, Instruction, Kind, Op, Operand, Relation, Type, Value};
use crate::frontend::typed::Number;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reducer {
    Sum,
    Xor,
    Or,
    And,
    Minimum,
    Maximum,
    /// A trip may set it to this constant.
    Flag(i64),
}

impl Reducer {
    pub fn is_extremum(self) -> bool {
        matches!(self, Reducer::Minimum | Reducer::Maximum)
    }
}

/// The instructions that are computed from one carried value.
pub struct Chain<'a> {
    pub graph: &'a LoopGraph<'a>,
    pub terms: &'a Terms,
    pub number: Number,
    /// The carried value's type.
    pub ty: Type,
    pub phi: usize,
    links: FxHashSet<usize>,
}

/// What one instruction does to the value.
enum Link {
    Keeps,
    /// It gives the value in another type, without changing its order.
    Widens,
    /// It keeps only the value's lowest bits right, or rounds it.
    Wraps,
    Applies(Reducer),
    /// A comparison, or the branch on it.
    Tests,
}

/// `number` is the declared type of the header's `phi`.
pub fn recognise(graph: &LoopGraph, terms: &Terms, phi: usize, number: Number) -> Option<Reducer> {
    let ty = graph.function.instructions[phi].ty;
    let chain = Chain { graph, terms, number, ty, phi, links: graph.derived_from(&[phi]) };
    let mut operations = Vec::new();
    let mut tests = Vec::new();
    let mut wraps = false;
    for &index in &chain.links {
        match chain.link(index)? {
            Link::Keeps | Link::Widens => {}
            Link::Wraps => wraps = true,
            Link::Applies(operation) => operations.push(operation),
            Link::Tests => tests.push(index),
        }
    }

    let replacements = chain.replacements();
    if tests.is_empty() {
        for replacement in &replacements {
            let is_whole = replacement.value.ty == ty && ty.kind == Kind::Integer && ty.lanes == 1;
            operations.push(Reducer::Flag(replacement.value.integer().filter(|_| is_whole)?));
        }
    } else {
        // `fmin` replaces a NaN and a comparison keeps it, so the two together depend on their order.
        if number.is_float() && !operations.is_empty() {
            return None;
        }
        operations.extend(extrema::by_tests(&chain, &tests, &replacements)?);
    }
    // A value that no trip changes is a sum of nothing.
    let operation = operations.first().copied().unwrap_or(Reducer::Sum);
    let is_boolean = number.element == "bool";
    let suits_type = !is_boolean || matches!(operation, Reducer::Or | Reducer::And | Reducer::Flag(_));
    let is_right =
        operations.iter().all(|&other| other == operation) && suits_type && !(wraps && operation.is_extremum());
    is_right.then_some(operation)
}

/// A way into a phi of the chain that brings a new value in the place of the carried one.
pub struct Replacement {
    pub phi: usize,
    pub from: usize,
    pub value: Operand,
}

impl Chain<'_> {
    pub fn contains(&self, value: Value) -> bool {
        matches!(value, Value::Instruction(index) if self.links.contains(&index))
    }

    /// Whether a value has the order of the carried one when it is compared with or without a sign.
    pub fn keeps_order(&self, compared: Type, is_unsigned: bool) -> bool {
        self.number.is_float()
            || is_unsigned == self.number.is_unsigned()
            || compared.bits > self.ty.bits && !is_unsigned
    }

    /// The value of the carried type that an operand is the exact widening of.
    pub fn narrowed(&self, operand: Operand) -> Option<Operand> {
        if operand.ty.bits == self.ty.bits {
            return Some(operand);
        }
        if let Some(value) = operand.integer().filter(|_| operand.ty.lanes == 1 && self.ty.bits < 64) {
            let half = 1_i64 << (self.ty.bits - 1);
            let range = if self.number.is_unsigned() { 0..2 * half - 1 } else { -half..half };
            let wrapped = if value >= half { value - half - half } else { value };
            return range.contains(&value).then_some(Operand {
                value: Value::Integer([wrapped; 4]),
                ty: self.ty,
                wide: None,
            });
        }
        let widening = self.graph.defining(operand.value)?;
        let is_exact = matches!(widening.op, Op::Cast(cast) if cast == self.own_extension());
        is_exact.then(|| widening.operands[0]).filter(|inner| inner.ty.bits == self.ty.bits)
    }

    fn own_extension(&self) -> Cast {
        if self.number.is_unsigned() { Cast::ZeroExtend } else { Cast::SignExtend }
    }

    fn replacements(&self) -> Vec<Replacement> {
        let mut replacements = Vec::new();
        for &phi in &self.links {
            for (from, value) in self.graph.incoming(phi) {
                if self.graph.contains_block(from) && !self.contains(value.value) {
                    replacements.push(Replacement { phi, from, value });
                }
            }
        }
        replacements
    }

    fn link(&self, index: usize) -> Option<Link> {
        let instruction = &self.graph.function.instructions[index];
        let Instruction { op, operands, ty, .. } = instruction;
        let places: Vec<usize> = (0..operands.len()).filter(|&place| self.contains(operands[place].value)).collect();
        let is_boolean = self.number.element == "bool";
        let is_one_lane = ty.lanes == 1 && self.ty.lanes > 1;
        if places.iter().any(|&place| self.is_test(operands[place].value)) != matches!(op, Op::Branch) {
            return None;
        }
        match (op, &places[..]) {
            (Op::Phi(_), _) if self.graph.block_of[index] == self.graph.header => {
                (index == self.phi).then_some(Link::Keeps)
            }
            (Op::Phi(_), _) | (Op::Select, [1, 2]) if !is_one_lane => Some(Link::Keeps),
            (Op::Branch, _) => Some(Link::Tests),
            (Op::Compare(comparison), [0]) if is_boolean => {
                (comparison.relation == Relation::NotEqual && operands[1].integer() == Some(0)).then_some(Link::Keeps)
            }
            (Op::Compare(_), [_]) if self.ty.lanes == 1 && !is_boolean => Some(Link::Tests),
            (Op::Cast(Cast::Truncate), _) if is_boolean => self.is_zero_or_one(operands[0]).then_some(Link::Keeps),
            (Op::Cast(Cast::ZeroExtend), _) if is_boolean => Some(Link::Keeps),
            (Op::Cast(_), _) if is_boolean || ty.bits < self.ty.bits => None,
            (Op::Cast(cast), _) if *cast == self.own_extension() && operands[0].ty.bits == self.ty.bits => {
                Some(Link::Widens)
            }
            (Op::Cast(Cast::Truncate), _) if ty.bits == self.ty.bits => Some(Link::Keeps),
            (Op::Cast(Cast::ZeroExtend | Cast::SignExtend | Cast::Truncate | Cast::FloatToFloat), _) => {
                Some(Link::Wraps)
            }
            (Op::Binary(BinaryOp::Add | BinaryOp::FAdd), [_]) => Some(Link::Applies(Reducer::Sum)),
            (Op::Binary(BinaryOp::Sub | BinaryOp::FSub), [0]) => Some(Link::Applies(Reducer::Sum)),
            (Op::Binary(BinaryOp::Or), [_]) => Some(Link::Applies(Reducer::Or)),
            (Op::Binary(BinaryOp::And), [_]) => Some(Link::Applies(Reducer::And)),
            (Op::Binary(BinaryOp::Xor), [_]) => Some(Link::Applies(Reducer::Xor)),
            (Op::Builtin { unsigned, callee, .. }, &[place]) => match (callee.builtin?.formula?, place) {
                (Formula::MultiplyAdd, 2) => Some(Link::Applies(Reducer::Sum)),
                (formula @ (Formula::Min | Formula::Max), _) => {
                    let operation = if formula == Formula::Min { Reducer::Minimum } else { Reducer::Maximum };
                    let fits = self.narrowed(operands[1 - place]).is_some() && operands[place].ty == *ty;
                    (fits && self.keeps_order(*ty, *unsigned)).then_some(Link::Applies(operation))
                }
                _ => None,
            },
            // This is how a vector of three is loaded and stored.
            (Op::Shuffle(lanes), [0]) => {
                let is_whole = lanes.iter().copied().take(self.number.lanes as usize).eq(0..self.number.lanes as i32);
                is_whole.then_some(Link::Keeps)
            }
            (Op::Extract, [0]) => operands[1].integer().map(|_| Link::Keeps),
            (Op::Insert, [0, 1]) => (self.lane(operands[1].value)? == operands[2].integer()?).then_some(Link::Keeps),
            _ => None,
        }
    }

    fn is_test(&self, value: Value) -> bool {
        let is_comparison = self.graph.defining(value).is_some_and(|source| matches!(source.op, Op::Compare(_)));
        is_comparison && self.number.element != "bool"
    }

    /// A `bool` is kept in a byte, and nothing else of that width is stored into it.
    fn is_zero_or_one(&self, operand: Operand) -> bool {
        let source = self.graph.defining(operand.value);
        operand.ty == self.ty
            && source.is_some_and(|instruction| matches!(instruction.op, Op::Phi(_) | Op::Cast(Cast::ZeroExtend)))
    }

    /// The lane of the vector that a scalar link was taken from.
    fn lane(&self, mut value: Value) -> Option<i64> {
        loop {
            let instruction = self.graph.defining(value).filter(|source| !matches!(source.op, Op::Phi(_)))?;
            if matches!(instruction.op, Op::Extract) {
                return instruction.operands[1].integer();
            }
            value = instruction.operands.iter().find(|operand| self.contains(operand.value))?.value;
        }
    }
}
