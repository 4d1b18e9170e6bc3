//! Interval arithmetic: the least and the greatest value that a node can have, from those of its operands.

use super::number::{Number, read};
use crate::builtins::MathFunction::*;
use crate::frontend::ir::BinaryOp;
use crate::workload::slice::{Function, Node, NodeId};

/// The least value and the greatest. A condition lies between 0 and 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bounds {
    Integer(i128, i128),
    Float(f64, f64),
}

const UNDECIDED: Bounds = Bounds::Float(0.0, 1.0);

impl Bounds {
    pub const ANY: Bounds = Bounds::Float(f64::NEG_INFINITY, f64::INFINITY);
    const ANY_INTEGER: Bounds = Bounds::Integer(i64::MIN as i128, i64::MAX as i128);

    pub fn of(number: Number) -> Bounds {
        match number {
            Number::Integer(integer) => Bounds::Integer(integer, integer),
            Number::Float(float) => floats([float]),
        }
    }

    /// Whether a condition holds, if that is the same everywhere.
    pub fn decision(self) -> Option<bool> {
        let (low, high) = self.floats();
        (low == high).then_some(low > 0.0)
    }

    /// The bounds of an operator that depends on no data.
    pub fn compute(node: Node, operand: impl Fn(NodeId) -> Bounds) -> Bounds {
        let decision = |condition| operand(condition).decision();
        match node {
            Node::Binary(op @ (BinaryOp::Mul | BinaryOp::FMul), a, b) if a == b => {
                let size = operand(a).magnitude();
                Bounds::binary(op, size, size)
            }
            Node::Binary(op, a, b) => Bounds::binary(op, operand(a), operand(b)),
            Node::Signed(value, bits) => operand(value).read(bits, true),
            Node::Unsigned(value, bits) => operand(value).read(bits, false),
            Node::Function(Function::Fabs, value) => operand(value).magnitude(),
            Node::Function(Function::Popcount, _) => Bounds::Float(0.0, 64.0),
            Node::Function(Function::Math(Sin | Cos | SinPi | CosPi | Fract), _) => Bounds::Float(-1.0, 1.0),
            Node::Function(Function::Math(Tan | Cosh), _) => Bounds::ANY,
            Node::Function(Function::Math(Recip | Rsqrt), value) if operand(value).floats().0 <= 0.0 => Bounds::ANY,
            // Every other function and conversion only rises with its operand, or only falls.
            Node::Function(_, value) | Node::ToFloat(value, _) | Node::ToInteger(value) => {
                let [low, high] = operand(value).ends().map(|end| Number::compute(node, |_| end));
                match (low, high) {
                    (Number::Integer(low), Number::Integer(high)) => Bounds::Integer(low, high),
                    _ => floats([low.float(), high.float()]),
                }
            }
            Node::Less(a, b) => condition(less(operand(a), operand(b))),
            Node::Equal(a, b) => condition(equal(operand(a), operand(b))),
            Node::Not(inner) => condition(decision(inner).map(|holds| !holds)),
            Node::Both(a, b) | Node::Path(a, b) => match (decision(a), decision(b)) {
                (Some(true), other) | (other, Some(true)) => condition(other),
                (None, None) => UNDECIDED,
                _ => condition(Some(false)),
            },
            Node::Either(a, b) => match (decision(a), decision(b)) {
                (Some(false), other) | (other, Some(false)) => condition(other),
                (None, None) => UNDECIDED,
                _ => condition(Some(true)),
            },
            Node::Possible(inner) | Node::Branch(_, inner) => operand(inner),
            Node::Select(chooser, then, otherwise) => match decision(chooser) {
                Some(true) => operand(then),
                Some(false) => operand(otherwise),
                None => operand(then).union(operand(otherwise)),
            },
            _ => Bounds::ANY,
        }
    }

    fn ends(self) -> [Number; 2] {
        match self {
            Bounds::Integer(low, high) => [Number::Integer(low), Number::Integer(high)],
            Bounds::Float(low, high) => [Number::Float(low), Number::Float(high)],
        }
    }

    fn integers(self) -> (i128, i128) {
        self.ends().map(Number::integer).into()
    }

    fn floats(self) -> (f64, f64) {
        self.ends().map(Number::float).into()
    }

    fn union(self, other: Bounds) -> Bounds {
        match (self, other) {
            (Bounds::Integer(a, b), Bounds::Integer(c, d)) => Bounds::Integer(a.min(c), b.max(d)),
            (Bounds::Float(a, b), Bounds::Float(c, d)) => Bounds::Float(a.min(c), b.max(d)),
            _ => Bounds::ANY,
        }
    }

    /// The bounds of the absolute value.
    fn magnitude(self) -> Bounds {
        match self {
            Bounds::Integer(low, high) => Bounds::Integer(low.max(-high).max(0), high.max(-low)),
            Bounds::Float(low, high) => Bounds::Float(low.max(-high).max(0.0), high.max(-low)),
        }
    }

    fn read(self, bits: u8, signed: bool) -> Bounds {
        let (low, high) = self.integers();
        let first = read(low, bits, signed);
        let last = read(high, bits, signed);
        // The ends keep their distance only if the value does not wrap around between them.
        if last - first == high - low {
            return Bounds::Integer(first, last);
        }
        let least = if signed { -1 << (bits - 1) } else { 0 };
        Bounds::Integer(least, least + (1 << bits) - 1)
    }

    fn binary(op: BinaryOp, a: Bounds, b: Bounds) -> Bounds {
        use BinaryOp::*;
        if !matches!(op, FAdd | FSub | FMul | FDiv) {
            return integer_binary(op, a.integers(), b.integers()).unwrap_or(Bounds::ANY_INTEGER);
        }
        let (least_divisor, greatest_divisor) = b.floats();
        if op == FDiv && least_divisor <= 0.0 && greatest_divisor >= 0.0 {
            return Bounds::ANY;
        }
        floats(corners(a.ends().into(), b.ends().into(), |a, b| Number::binary(op, a, b).float()))
    }
}

/// There are no bounds where the result may wrap around, or where the operands' signs leave it open.
fn integer_binary(op: BinaryOp, a: (i128, i128), b: (i128, i128)) -> Option<Bounds> {
    use BinaryOp::*;
    let (low, high) = a;
    let is_fixed = b.0 == b.1;
    if is_fixed && low == high {
        return Some(Bounds::of(Number::binary(op, Number::Integer(low), Number::Integer(b.0))));
    }
    let is_shift = b.0 >= 0 && b.1 < 64;
    let extremes = match op {
        Add => corners(a, b, |a, b| a + b),
        Sub => corners(a, b, |a, b| a - b),
        Mul => corners(a, b, i128::saturating_mul),
        Shl if is_shift => corners(a, b, |a, b| a.saturating_mul(1 << b)),
        LShr | AShr if is_shift => corners(a, b, |a, b| a >> b),
        SDiv | UDiv if b.0 > 0 => corners(a, b, |a, b| a / b),
        SRem | URem if b.0 > 0 && low >= 0 && low / b.1 == high / b.0 => {
            let quotient = low / b.1;
            corners(a, b, |a, b| a - quotient * b)
        }
        SRem | URem if b.0 > 0 => [low.clamp(1 - b.1, 0), high.clamp(0, b.1 - 1), 0, 0],
        And if low >= 0 && b.0 >= 0 => [high.min(b.1), 0, 0, 0],
        And if low >= 0 => [high, 0, 0, 0],
        And if b.0 >= 0 => [b.1, 0, 0, 0],
        Or | Xor if low >= 0 && b.0 >= 0 => [(1 << (high.max(b.1).max(1).ilog2() + 1)) - 1, 0, 0, 0],
        _ => return None,
    };
    let least = extremes.into_iter().min()?;
    let greatest = extremes.into_iter().max()?;
    (i64::try_from(least).is_ok() && i64::try_from(greatest).is_ok()).then_some(Bounds::Integer(least, greatest))
}

fn corners<T: Copy, U>(a: (T, T), b: (T, T), operate: impl Fn(T, T) -> U) -> [U; 4] {
    [operate(a.0, b.0), operate(a.0, b.1), operate(a.1, b.0), operate(a.1, b.1)]
}

/// The bounds of these values. One that is not a number leaves them open.
fn floats<const N: usize>(values: [f64; N]) -> Bounds {
    if values.iter().any(|value| value.is_nan()) {
        return Bounds::ANY;
    }
    Bounds::Float(
        values.into_iter().fold(f64::INFINITY, f64::min),
        values.into_iter().fold(f64::NEG_INFINITY, f64::max),
    )
}

fn condition(decision: Option<bool>) -> Bounds {
    decision.map_or(UNDECIDED, |holds| Bounds::Float(holds.into(), holds.into()))
}

fn less(a: Bounds, b: Bounds) -> Option<bool> {
    let (always, never) = match (a, b) {
        (Bounds::Integer(low, high), Bounds::Integer(least, greatest)) => (high < least, low >= greatest),
        _ => (a.floats().1 < b.floats().0, a.floats().0 >= b.floats().1),
    };
    (always || never).then_some(always)
}

fn equal(a: Bounds, b: Bounds) -> Option<bool> {
    match (less(a, b), less(b, a)) {
        (Some(true), _) | (_, Some(true)) => Some(false),
        (Some(false), Some(false)) => Some(true),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Three integers in order, small or large.
    fn ordered() -> impl Strategy<Value = [i128; 3]> {
        (any::<i64>(), any::<[u64; 2]>(), 0..64, 0..64).prop_map(|(middle, reach, middle_shift, reach_shift)| {
            let middle: i64 = middle >> middle_shift;
            let below = middle.saturating_sub_unsigned(reach[0] >> reach_shift);
            let above = middle.saturating_add_unsigned(reach[1] >> reach_shift);
            [below, middle, above].map(i128::from)
        })
    }

    proptest! {
        #![proptest_config(crate::seeded_cases(20_000))]

        #[test]
        fn bounds_hold_every_result(a in ordered(), b in ordered()) {
            use BinaryOp::*;
            let operators = [Add, Sub, Mul, Shl, AShr, SDiv, SRem, And, Or, Xor, FAdd, FSub, FMul, FDiv];
            let mut nodes = operators.map(|op| Node::Binary(op, 0, 1)).to_vec();
            nodes.extend([Node::Binary(Mul, 0, 0), Node::Binary(FMul, 0, 0), Node::Less(0, 1), Node::Equal(0, 1)]);
            nodes.extend([Node::Signed(0, 32), Node::Unsigned(0, 8), Node::Unsigned(0, 64), Node::ToFloat(0, 32)]);
            for node in nodes {
                let operand = |id: NodeId| [a, b][id as usize];
                let bounds = Bounds::compute(node, |id| Bounds::Integer(operand(id)[0], operand(id)[2]));
                let result = Number::compute(node, |id| Number::Integer(operand(id)[1]));
                let is_inside = match result {
                    Number::Integer(integer) => (bounds.integers().0..=bounds.integers().1).contains(&integer),
                    Number::Float(float) => float.is_nan() || (bounds.floats().0..=bounds.floats().1).contains(&float),
                };
                prop_assert!(is_inside, "{node:?}: {result:?} is outside {bounds:?}");
            }
        }
    }
}
