//! The values of the builtins that work on the bits of integers, or keep them within their range.

use super::Slicer;
use super::builtins::Signature;
use crate::builtins::{Formula, MathFunction, Saturation};
use crate::frontend::ir::BinaryOp::*;
use crate::frontend::ir::{Kind, Type};
use crate::workload::slice::{Function, Node, NodeId};

impl Slicer<'_> {
    pub(super) fn integer_formula(
        &mut self,
        formula: Formula,
        signature: Signature,
        inputs: &[NodeId],
    ) -> Option<NodeId> {
        let ty = signature.ty;
        Some(match (formula, inputs) {
            (Formula::ConvertToInteger(rounding, saturation), &[value]) => {
                self.convert_to_integer(rounding, saturation, signature, value)
            }
            (Formula::Rotate, &[value, places]) => self.funnel_shift(ty, [value, value], places, true),
            (Formula::FunnelShift { is_left }, &[high, low, places]) => {
                self.funnel_shift(ty, [high, low], places, is_left)
            }
            (Formula::BitSelect, &[otherwise, then, mask]) => {
                let differences = self.arena.binary(Xor, otherwise, then);
                let taken = self.arena.binary(And, differences, mask);
                self.arena.binary(Xor, otherwise, taken)
            }
            (Formula::Upsample, &[high, low]) => {
                let places = self.arena.integer(signature.input.bits.into());
                let high = self.arena.binary(Shl, high, places);
                let low = self.arena.read(low, signature.input.bits, true);
                self.arena.binary(Add, high, low)
            }
            _ => return self.in_more_bits(formula, signature, inputs),
        })
    }

    /// A builtin whose exact result, or a step towards it, takes more bits than its operands have.
    fn in_more_bits(&mut self, formula: Formula, signature: Signature, inputs: &[NodeId]) -> Option<NodeId> {
        let Signature { ty, unsigned, .. } = signature;
        if ty.bits > 32 {
            return None;
        }
        let wide = Type { bits: 64, ..ty };
        let read: Vec<NodeId> = inputs.iter().map(|&input| self.arena.read(input, ty.bits, unsigned)).collect();
        let exact = match (formula, &read[..]) {
            (Formula::SaturatingAdd, &[a, b]) => self.arena.binary(Add, a, b),
            (Formula::SaturatingSubtract, &[a, b]) => self.arena.binary(Sub, a, b),
            (Formula::SaturatingMultiplyAdd, &[a, b, c]) => {
                let product = self.arena.binary(Mul, a, b);
                let sum = self.arena.binary(Add, product, c);
                self.arena.read(sum, wide.bits, unsigned)
            }
            (Formula::HalfSum { rounds_up }, &[a, b]) => {
                let sum = self.arena.binary(Add, a, b);
                let bias = self.arena.integer(rounds_up.into());
                let raised = self.arena.binary(Add, sum, bias);
                let one = self.arena.integer(1);
                return Some(self.arena.binary(AShr, raised, one));
            }
            (Formula::UpperProduct, &[a, b, ref added @ ..]) => {
                let product = self.arena.binary(Mul, a, b);
                let product = self.arena.read(product, wide.bits, unsigned);
                let places = self.arena.integer(ty.bits.into());
                let upper = self.arena.binary(if unsigned { LShr } else { AShr }, product, places);
                return Some(added.iter().fold(upper, |sum, &added| self.arena.binary(Add, sum, added)));
            }
            _ => return None,
        };
        Some(self.saturated(exact, ty.bits, unsigned))
    }

    fn convert_to_integer(
        &mut self,
        rounding: MathFunction,
        saturation: Saturation,
        signature: Signature,
        value: NodeId,
    ) -> NodeId {
        let Signature { ty, input, unsigned } = signature;
        let whole = match (self.arena.node(value), input.kind) {
            (Node::Data(..), _) => return value,
            (_, Kind::Float) => {
                let rounded = self.arena.add(Node::Function(Function::Math(rounding), value));
                self.arena.add(Node::ToInteger(rounded))
            }
            _ => self.arena.read(value, input.bits, unsigned),
        };
        match saturation {
            Saturation::Without => whole,
            _ => self.saturated(whole, ty.bits, saturation == Saturation::Unsigned),
        }
    }

    /// The nearest value of a type to one that has been read.
    fn saturated(&mut self, value: NodeId, bits: u32, unsigned: bool) -> NodeId {
        let greatest = (1_i128 << (bits - u32::from(!unsigned))) - 1;
        let least = self.arena.integer(if unsigned { 0 } else { (-greatest - 1) as i64 });
        let raised = self.arena.extreme(value, least, true);
        let Ok(greatest) = i64::try_from(greatest) else { return raised };
        let greatest = self.arena.integer(greatest);
        self.arena.extreme(raised, greatest, false)
    }

    /// The upper half of two values side by side after a shift to the left, or the lower half after one to the right.
    fn funnel_shift(&mut self, ty: Type, [high, low]: [NodeId; 2], places: NodeId, is_left: bool) -> NodeId {
        let bits = i64::from(ty.bits);
        let low = self.arena.read(low, ty.bits, true);
        if let Node::Integer(places) = self.arena.node(places) {
            let places = places.rem_euclid(bits);
            if places == 0 {
                return if is_left { high } else { low };
            }
            let up = if is_left { places } else { bits - places };
            let [up, down] = [up, bits - up].map(|places| self.arena.integer(places));
            let high = self.arena.binary(Shl, high, up);
            let low = self.arena.binary(LShr, low, down);
            return self.arena.binary(Add, high, low);
        }
        // The other half moves by one place and then by the rest, since a shift by all the bits has no meaning.
        let [one, most] = [1, bits - 1].map(|places| self.arena.integer(places));
        let places = self.arena.binary(And, places, most);
        let rest = self.arena.binary(Sub, most, places);
        let ((kept, kept_shift), (other, other_shift)) =
            if is_left { ((high, Shl), (low, LShr)) } else { ((low, LShr), (high, Shl)) };
        let kept = self.arena.binary(kept_shift, kept, places);
        let other = self.arena.binary(other_shift, other, one);
        let other = self.arena.binary(other_shift, other, rest);
        self.arena.binary(Add, kept, other)
    }
}
