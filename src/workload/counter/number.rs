//! The slice's operators on single numbers, which is many times faster than on values that are linear on a box.

use super::arithmetic::Value;
use crate::builtins::{MathFunction, PairFunction};
use crate::frontend::ir::BinaryOp;
use crate::workload::slice::{Function, Node, NodeId};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(i128),
    /// A float, or a condition's share.
    Float(f64),
}

impl Number {
    pub fn integer(self) -> i128 {
        match self {
            Number::Integer(integer) => integer,
            Number::Float(float) => (float as i64).into(),
        }
    }

    pub fn float(self) -> f64 {
        match self {
            Number::Integer(integer) => integer as f64,
            Number::Float(float) => float,
        }
    }

    /// The value of a node that depends on no data, from those of its operands.
    #[inline]
    pub fn compute(node: Node, operand: impl Fn(NodeId) -> Number) -> Number {
        let truth = |holds: bool| Number::Float(f64::from(holds));
        match node {
            Node::Binary(op, a, b) => Number::binary(op, operand(a), operand(b)),
            Node::Signed(value, bits) => Number::Integer(read(operand(value).integer(), bits, true)),
            Node::Unsigned(value, bits) => Number::Integer(read(operand(value).integer(), bits, false)),
            Node::ToFloat(value, 64) => Number::Float(operand(value).float()),
            Node::ToFloat(value, _) => Number::Float(f64::from(operand(value).float() as f32)),
            Node::ToInteger(value) => Number::Integer(operand(value).integer()),
            Node::Function(function, value) => Number::Float(apply(function, operand(value))),
            Node::Pair(function, a, b) => Number::Float(pair(function, operand(a).float(), operand(b).float())),
            Node::Less(a, b) => match (operand(a), operand(b)) {
                (Number::Integer(a), Number::Integer(b)) => truth(a < b),
                (a, b) => truth(a.float() < b.float()),
            },
            Node::Equal(a, b) => match (operand(a), operand(b)) {
                (Number::Integer(a), Number::Integer(b)) => truth(a == b),
                (a, b) => truth(a.float() == b.float()),
            },
            Node::Not(condition) => truth(!operand(condition).holds()),
            Node::Both(a, b) | Node::Path(a, b) => truth(operand(a).holds() && operand(b).holds()),
            Node::Either(a, b) => truth(operand(a).holds() || operand(b).holds()),
            Node::Possible(condition) | Node::Branch(_, condition) => operand(condition),
            Node::Select(chooser, then, otherwise) => operand(if operand(chooser).holds() { then } else { otherwise }),
            _ => unreachable!("`is_operator` admits no other node"),
        }
    }

    pub fn holds(self) -> bool {
        self != Number::Float(0.0)
    }

    #[inline]
    pub fn binary(op: BinaryOp, a: Number, b: Number) -> Number {
        use BinaryOp::*;
        Number::Float(match op {
            FAdd => a.float() + b.float(),
            FSub => a.float() - b.float(),
            FMul => a.float() * b.float(),
            FDiv => a.float() / b.float(),
            _ => return Number::Integer(integer_binary(op, a.integer(), b.integer())),
        })
    }
}

impl From<Number> for Value {
    fn from(number: Number) -> Value {
        match number {
            Number::Integer(integer) => Value::integer(integer),
            Number::Float(float) => Value::Float(float),
        }
    }
}

/// Whether a node's value follows from those of its operands alone.
pub fn is_operator(node: Node) -> bool {
    node.operands().next().is_some()
        && !matches!(
            node,
            Node::AtExit(..) | Node::Leaves(..) | Node::Data(..) | Node::TableEntry(_) | Node::InTeam(..)
        )
}

/// The value of the low `bits` bits.
pub fn read(value: i128, bits: u8, signed: bool) -> i128 {
    let spare = 64 - bits;
    if signed { ((value as i64) << spare >> spare).into() } else { ((value as u64) << spare >> spare).into() }
}

fn apply(function: Function, number: Number) -> f64 {
    match function {
        Function::Math(function) => math(function, number.float()),
        Function::Fabs => number.float().abs(),
        Function::Popcount => (number.integer() as u64).count_ones().into(),
        Function::BitLength => (64 - (number.integer() as u64).leading_zeros()).into(),
    }
}

fn math(function: MathFunction, value: f64) -> f64 {
    use MathFunction::*;
    match function {
        Floor => value.floor(),
        Ceil => value.ceil(),
        Round => value.round(),
        RoundToEven => value.round_ties_even(),
        Trunc => value.trunc(),
        Sqrt => value.sqrt(),
        Cbrt => value.cbrt(),
        Rsqrt => value.sqrt().recip(),
        Recip => value.recip(),
        Log => value.ln(),
        Log2 => value.log2(),
        Log10 => value.log10(),
        Log1p => value.ln_1p(),
        Exp => value.exp(),
        Exp2 => value.exp2(),
        Expm1 => value.exp_m1(),
        Sin => value.sin(),
        Cos => value.cos(),
        Tan => value.tan(),
        Asin => value.asin(),
        Acos => value.acos(),
        Atan => value.atan(),
        Sinh => value.sinh(),
        Cosh => value.cosh(),
        Tanh => value.tanh(),
        Degrees => value.to_degrees(),
        Radians => value.to_radians(),
        Fract => value - value.floor(),
        Exp10 => 10.0_f64.powf(value),
        // The product with pi is rounded, and would miss the zeros.
        SinPi if value.fract() == 0.0 => 0.0,
        CosPi if value.fract().abs() == 0.5 => 0.0,
        SinPi => (value * std::f64::consts::PI).sin(),
        CosPi => (value * std::f64::consts::PI).cos(),
    }
}

fn pair(function: PairFunction, a: f64, b: f64) -> f64 {
    match function {
        PairFunction::Power => a.powf(b),
        PairFunction::Atan2 => a.atan2(b),
        PairFunction::Fmod => a % b,
        PairFunction::CopySign => a.copysign(b),
    }
}

/// The operands of a division or a right shift have been read as the operator takes them.
#[inline]
fn integer_binary(op: BinaryOp, a: i128, b: i128) -> i128 {
    use BinaryOp::*;
    let left = a as i64;
    let right = b as i64;
    match op {
        Add => left.wrapping_add(right).into(),
        Sub => left.wrapping_sub(right).into(),
        Mul => left.wrapping_mul(right).into(),
        Shl => (left << (right & 63)).into(),
        LShr | AShr => a >> (right & 63),
        SDiv => left.checked_div(right).unwrap_or(0).into(),
        SRem => left.checked_rem(right).unwrap_or(0).into(),
        UDiv => (a as u64).checked_div(b as u64).unwrap_or(0).into(),
        URem => (a as u64).checked_rem(b as u64).unwrap_or(0).into(),
        And => (left & right).into(),
        Or => (left | right).into(),
        _ => (left ^ right).into(),
    }
}
