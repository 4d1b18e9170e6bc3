//! The values of the builtins that bounds and guards are made of.

use super::arena::{FALSE, TRUE, ZERO};
use super::{Slicer, Symbol};
use crate::builtins::{Builtin, Class, FloatTest, Formula, MathFunction, PairFunction};
use crate::frontend::ir::{BinaryOp, Cast, Instruction, Kind, Type};
use crate::workload::slice::{Function, Node, NodeId, Scope};

/// How a builtin takes its operands.
#[derive(Clone, Copy)]
pub(super) struct Signature {
    /// The type of its result.
    pub ty: Type,
    /// The type of its first operand.
    pub input: Type,
    pub unsigned: bool,
}

impl Slicer<'_> {
    /// The value of a call, if it is followed.
    pub(super) fn builtin(
        &mut self,
        builtin: &Builtin,
        unsigned: bool,
        call: &Instruction,
        operands: &[Symbol],
    ) -> Option<Symbol> {
        self.summary.uses_sub_groups |= builtin.uses_sub_groups();
        if let Some(answer) = builtin.query().and_then(|query| self.query(query, call.ty, operands)) {
            return Some(answer);
        }
        if let (Class::Collective(team), Some(formula)) = (builtin.class, builtin.formula)
            && let Some(answer) = self.collective(team, formula, call, operands)
        {
            return Some(answer);
        }
        if builtin.varies_by_itself() {
            return Some(Symbol::scalar(self.arena.data_in(Scope::inside(self.within))));
        }
        let formula = builtin.formula?;
        let input_type = call.operands.first()?.ty;
        match formula {
            Formula::Identity => return Some(operands[0]),
            Formula::Convert => return self.convert(input_type, call.ty, unsigned, operands[0]),
            _ => {}
        }
        let on_data = operands.iter().any(|operand| matches!(self.arena.node(operand.node()), Node::Data(..)));
        if !matches!(call.ty.kind, Kind::Integer | Kind::Float) || call.ty.kind == Kind::Float && on_data {
            return None;
        }
        if let Some(joined) = self.across_lanes(formula, input_type, operands) {
            return Some(Symbol::scalar(joined));
        }
        let signature = Signature { ty: call.ty, input: input_type, unsigned };
        let mut is_followed = true;
        let symbol = Symbol::by_lane(call.ty, |lane| {
            let inputs: Vec<NodeId> = operands.iter().map(|operand| operand.lanes[lane]).collect();
            let node = self.in_one_lane(formula, signature, &inputs);
            is_followed &= node.is_some();
            node.unwrap_or(ZERO)
        });
        is_followed.then_some(symbol)
    }

    fn convert(&mut self, from: Type, to: Type, unsigned: bool, value: Symbol) -> Option<Symbol> {
        let cast = match (from.kind == Kind::Float, to.kind == Kind::Float, unsigned) {
            (true, true, _) => Cast::FloatToFloat,
            (true, false, _) => Cast::FloatToInteger,
            (false, true, true) => Cast::UnsignedToFloat,
            (false, true, false) => Cast::SignedToFloat,
            (false, false, true) => Cast::ZeroExtend,
            (false, false, false) => Cast::SignExtend,
        };
        self.cast(cast, from, to, value)
    }

    fn in_one_lane(&mut self, formula: Formula, signature: Signature, inputs: &[NodeId]) -> Option<NodeId> {
        let ty = signature.ty;
        let is_float = ty.kind == Kind::Float;
        let times = if is_float { BinaryOp::FMul } else { BinaryOp::Mul };
        let plus = if is_float { BinaryOp::FAdd } else { BinaryOp::Add };
        Some(match (formula, inputs) {
            (Formula::Min, &[a, b]) => self.extreme(signature, a, b, false),
            (Formula::Max, &[a, b]) => self.extreme(signature, a, b, true),
            (Formula::Clamp, &[value, low, high]) => {
                let raised = self.extreme(signature, value, low, true);
                self.extreme(signature, raised, high, false)
            }
            (Formula::Abs, &[value]) if is_float => self.function(Function::Fabs, ty, value),
            (Formula::Abs, &[value, ..]) => {
                let value = self.arena.read(value, ty.bits, signature.unsigned);
                let negated = self.arena.binary(BinaryOp::Sub, ZERO, value);
                self.arena.extreme(value, negated, true)
            }
            (Formula::SaturatingSubtract, &[a, b]) if signature.unsigned => {
                let larger = self.extreme(signature, a, b, true);
                self.arena.binary(BinaryOp::Sub, larger, b)
            }
            (Formula::AbsoluteDifference, &[a, b]) => {
                let larger = self.extreme(signature, a, b, true);
                let smaller = self.extreme(signature, a, b, false);
                self.arena.binary(BinaryOp::Sub, larger, smaller)
            }
            (Formula::Select, &[otherwise, then, chooser]) if ty.lanes == 1 => {
                let chooser = self.arena.read(chooser, ty.bits, false);
                let is_zero = self.arena.add(Node::Equal(chooser, ZERO));
                self.arena.select(is_zero, otherwise, then)
            }
            (Formula::Select, &[otherwise, then, chooser]) => {
                let is_chosen = self.top_bit(chooser, ty);
                self.arena.select(is_chosen, then, otherwise)
            }
            (Formula::Popcount, &[value]) => self.count_bits(Function::Popcount, ty, value),
            (Formula::LeadingZeros, &[value, ..]) => {
                let length = self.count_bits(Function::BitLength, ty, value);
                let bits = self.arena.integer(ty.bits.into());
                self.arena.binary(BinaryOp::Sub, bits, length)
            }
            (Formula::TrailingZeros, &[value, ..]) => {
                // Subtracting one sets exactly the trailing zeros, among the bits that were clear.
                let all_ones = self.arena.integer(-1);
                let lowered = self.arena.binary(BinaryOp::Add, value, all_ones);
                let clear = self.arena.binary(BinaryOp::Xor, value, all_ones);
                let trailing = self.arena.binary(BinaryOp::And, lowered, clear);
                self.count_bits(Function::Popcount, ty, trailing)
            }
            (Formula::Multiply | Formula::MultiplyAdd, &[a, b, ref added @ ..]) => {
                let int_multiple = (!is_float && !signature.unsigned).then_some(1);
                let mut result = self.arithmetic(times, ty, a, b);
                self.arena.mark_as_int(result, int_multiple);
                if let &[added] = added {
                    result = self.arithmetic(plus, ty, result, added);
                    self.arena.mark_as_int(result, int_multiple);
                }
                result
            }
            (Formula::Divide, &[a, b]) => self.arithmetic(BinaryOp::FDiv, ty, a, b),
            (Formula::Hypot, &[a, b]) => self.length(ty, &[a, b]),
            (Formula::Math(function), &[value, ..]) => self.function(Function::Math(function), ty, value),
            (Formula::Pair(function), &[a, b]) => self.pair(function, ty, a, b),
            (Formula::PowerOfInteger, &[base, exponent]) => {
                let exponent = self.arena.read(exponent, 32, false);
                self.pair(PairFunction::Power, ty, base, exponent)
            }
            (Formula::Sign, &[value]) => {
                let is_positive = self.arena.add(Node::Less(FALSE, value));
                let is_negative = self.arena.add(Node::Less(value, FALSE));
                let minus_one = self.arena.add(Node::float(-1.0));
                let otherwise = self.arena.select(is_negative, minus_one, FALSE);
                self.arena.select(is_positive, TRUE, otherwise)
            }
            (Formula::Step, &[edge, value]) => {
                let is_below = self.arena.add(Node::Less(value, edge));
                self.arena.select(is_below, FALSE, TRUE)
            }
            (Formula::Mix, &[from, to, share]) => {
                let way = self.arithmetic(BinaryOp::FSub, ty, to, from);
                let gone = self.arithmetic(times, ty, way, share);
                self.arithmetic(plus, ty, from, gone)
            }
            (Formula::Test(test), _) => {
                let holds = self.float_test(test, signature.input, inputs[0], *inputs.last()?);
                let set = self.arena.integer(if ty.lanes == 1 { 1 } else { -1 });
                self.arena.select(holds, set, ZERO)
            }
            _ if is_float => return None,
            _ => return self.integer_formula(formula, signature, inputs),
        })
    }

    fn pair(&mut self, function: PairFunction, ty: Type, a: NodeId, b: NodeId) -> NodeId {
        // A square has bounds, which find a small circle.
        if function == PairFunction::Power && [Node::float(2.0), Node::Integer(2)].contains(&self.arena.node(b)) {
            return self.arithmetic(BinaryOp::FMul, ty, a, a);
        }
        let exact = self.arena.add(Node::Pair(function, a, b));
        self.arena.rounded(exact, ty.bits)
    }

    /// A test of one float has it as both `a` and `b`.
    pub(super) fn float_test(&mut self, test: FloatTest, ty: Type, a: NodeId, b: NodeId) -> NodeId {
        use FloatTest::*;
        let mut either = |first: FloatTest, second: FloatTest| {
            let first = self.float_test(first, ty, a, b);
            let second = self.float_test(second, ty, a, b);
            self.arena.select_condition(first, TRUE, second)
        };
        match test {
            LessOrEqual => either(Less, Equal),
            GreaterOrEqual => either(Greater, Equal),
            LessOrGreater => either(Less, Greater),
            Ordered => either(LessOrGreater, Equal),
            Equal => self.arena.add(Node::Equal(a, b)),
            Less => self.arena.add(Node::Less(a, b)),
            Greater => self.arena.add(Node::Less(b, a)),
            Negative => self.arena.add(Node::Less(a, FALSE)),
            NotEqual | Unordered => {
                let opposite = self.float_test(if test == NotEqual { Equal } else { Ordered }, ty, a, b);
                self.arena.not(opposite)
            }
            Finite | Infinite | Normal => {
                let size = self.function(Function::Fabs, ty, a);
                let infinity = self.arena.add(Node::float(f64::INFINITY));
                let holds = self.float_test(if test == Infinite { Equal } else { Less }, ty, size, infinity);
                if test != Normal {
                    return holds;
                }
                let least = self.arena.add(Node::float(least_normal(ty)));
                let is_large_enough = self.float_test(GreaterOrEqual, ty, size, least);
                self.arena.both(holds, is_large_enough)
            }
        }
    }

    /// A builtin that joins the lanes of vectors of this type into one value.
    fn across_lanes(&mut self, formula: Formula, vector: Type, operands: &[Symbol]) -> Option<NodeId> {
        let ty = Type { lanes: 1, ..vector };
        let first = operands.first()?.lanes.get(..vector.lanes as usize)?;
        Some(match (formula, operands) {
            (Formula::Any | Formula::All, _) => {
                let mut holds = if formula == Formula::Any { FALSE } else { TRUE };
                for &lane in first {
                    let is_set = self.top_bit(lane, ty);
                    holds = match formula {
                        Formula::Any => self.arena.select_condition(holds, TRUE, is_set),
                        _ => self.arena.both(holds, is_set),
                    };
                }
                let one = self.arena.integer(1);
                self.arena.select(holds, one, ZERO)
            }
            (Formula::Dot, [_, second]) if ty.kind == Kind::Float => self.dot(ty, first, &second.lanes),
            (Formula::Length, _) => self.length(ty, first),
            (Formula::Distance, [_, second]) => {
                let pairs = first.iter().zip(second.lanes);
                let steps: Vec<NodeId> = pairs.map(|(&a, b)| self.arithmetic(BinaryOp::FSub, ty, a, b)).collect();
                self.length(ty, &steps)
            }
            _ => return None,
        })
    }

    /// The condition that a lane stands for, as `any`, `all` and `select` read it.
    fn top_bit(&mut self, lane: NodeId, ty: Type) -> NodeId {
        let value = self.arena.read(lane, ty.bits, false);
        self.arena.add(Node::Less(value, ZERO))
    }

    fn extreme(&mut self, signature: Signature, mut a: NodeId, mut b: NodeId, larger: bool) -> NodeId {
        if signature.ty.kind != Kind::Float {
            a = self.arena.read(a, signature.ty.bits, signature.unsigned);
            b = self.arena.read(b, signature.ty.bits, signature.unsigned);
        } else if self.may_be_nan(&[if larger { a } else { b }]) {
            // That one is chosen when the comparison fails, but `fmin` and `fmax` pass over a NaN.
            std::mem::swap(&mut a, &mut b);
        }
        self.arena.extreme(a, b, larger)
    }

    fn count_bits(&mut self, function: Function, ty: Type, value: NodeId) -> NodeId {
        let value = self.arena.read(value, ty.bits, true);
        let counted = self.arena.add(Node::Function(function, value));
        self.arena.add(Node::ToInteger(counted))
    }

    fn function(&mut self, function: Function, ty: Type, value: NodeId) -> NodeId {
        let exact = self.arena.add(Node::Function(function, value));
        self.arena.rounded(exact, ty.bits)
    }

    fn dot(&mut self, ty: Type, first: &[NodeId], second: &[NodeId]) -> NodeId {
        let mut sum = self.arithmetic(BinaryOp::FMul, ty, first[0], second[0]);
        for (&a, &b) in first.iter().zip(second).skip(1) {
            let product = self.arithmetic(BinaryOp::FMul, ty, a, b);
            sum = self.arithmetic(BinaryOp::FAdd, ty, sum, product);
        }
        sum
    }

    fn length(&mut self, ty: Type, lanes: &[NodeId]) -> NodeId {
        let square = self.dot(ty, lanes, lanes);
        self.function(Function::Math(MathFunction::Sqrt), ty, square)
    }
}

fn least_normal(ty: Type) -> f64 {
    match ty.bits {
        16 => 2.0_f64.powi(-14),
        32 => f32::MIN_POSITIVE.into(),
        _ => f64::MIN_POSITIVE,
    }
}
