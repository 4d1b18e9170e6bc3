//! Finds ids and indices that do not fit their 32 bits.

use super::domain::Axis;
use super::evaluate::Evaluator;
use crate::frontend::ir::BinaryOp;
use crate::workload::counts::Overflow;
use crate::workload::slice::{Inputs, Node, NodeId, Scope};
use crate::workload::summary::Role;

/// An address with more parts than this is followed no further.
const MAX_PARTS: u32 = 200;

/// A walk through the sums and products of one address, at one point of the launch.
struct Widening<'e, 'a> {
    evaluator: &'e mut Evaluator<'a>,
    parts_left: u32,
    /// The last value that was too large, and whether its type is signed.
    too_large: Option<(i128, bool)>,
}

/// The offset of an access as it would be with 64-bit indices, if it overflows at the current point.
/// Wrapping is meant in a hash, but a hash is then masked, shifted or divided, and this does not look inside those.
pub fn in_address(evaluator: &mut Evaluator, access: usize) -> Option<(f64, Overflow)> {
    let offset = evaluator.summary.accesses[access].offset;
    if evaluator.summary.slice.inputs(offset).data {
        return None;
    }
    let mut widening = Widening { evaluator, parts_left: MAX_PARTS, too_large: None };
    let wide_offset = widening.value(offset);
    let (value, is_signed) = widening.too_large?;
    let is_assumed = rests_on_a_guess(evaluator, offset);
    Some((wide_offset as f64, Overflow { value, is_signed, access: Some(access), is_assumed }))
}

/// An id that overflows in the last work-item, wherever the kernel uses it.
pub fn in_ids(evaluator: &mut Evaluator) -> Option<Overflow> {
    let global = evaluator.launch.global;
    let items: i128 = global.into_iter().map(i128::from).product();
    if fits(items - 1, true) {
        return None;
    }
    for (dimension, size) in global.into_iter().enumerate() {
        evaluator.domain.place(Axis::id(dimension), size - 1);
    }
    let slice = &evaluator.summary.slice;
    for &node in &slice.nodes {
        let (Node::Signed(id, 32) | Node::Unsigned(id, 32)) = node else { continue };
        if slice.scope(id) != Scope::ITEM || slice.inputs(id).data {
            continue;
        }
        let is_signed = matches!(node, Node::Signed(..));
        let value = evaluator.value_here(id);
        // A value beyond the number of work-items is no id, and may be a hash.
        if (0..items).contains(&value) && !fits(value, is_signed) {
            return Some(Overflow { value, is_signed, access: None, is_assumed: rests_on_a_guess(evaluator, id) });
        }
    }
    None
}

impl Widening<'_, '_> {
    fn value(&mut self, id: NodeId) -> i128 {
        if self.parts_left == 0 {
            return self.evaluator.value_here(id);
        }
        self.parts_left -= 1;
        let slice = &self.evaluator.summary.slice;
        match slice.node(id) {
            node @ (Node::Signed(inner, 32) | Node::Unsigned(inner, 32)) => {
                let is_signed = matches!(node, Node::Signed(..));
                let value = self.value(inner);
                if fits(value, is_signed) {
                    return self.evaluator.value_here(id);
                }
                self.too_large = Some((value, is_signed));
                value
            }
            Node::Signed(inner, 64) | Node::Unsigned(inner, 64) => self.value(inner),
            Node::Binary(BinaryOp::Add, a, b) => self.value(a).saturating_add(self.value(b)),
            Node::Binary(BinaryOp::Sub, a, b) => self.value(a).saturating_sub(self.value(b)),
            Node::Binary(BinaryOp::Mul, a, b) => self.value(a).saturating_mul(self.value(b)),
            Node::Binary(BinaryOp::Shl, a, b) => self.value(a).saturating_mul(1 << (self.value(b) & 63)),
            // LLVM clears the low bits of a scaled `uint` along with the high ones.
            Node::Binary(BinaryOp::And, a, b) => match slice.node(b) {
                Node::Integer(mask) if mask | 0xff == 0xffff_ffff => self.value(a) & (i128::from(mask) | !0xff),
                _ => self.evaluator.value_here(id),
            },
            _ => self.evaluator.value_here(id),
        }
    }
}

/// The slice keeps a large unsigned constant as a negative one, so a negative value fits either type.
fn fits(value: i128, is_signed: bool) -> bool {
    if is_signed { i32::try_from(value).is_ok() } else { value <= u32::MAX.into() }
}

/// Whether it uses an argument that the launch left out and that no global size stands for.
fn rests_on_a_guess(evaluator: &Evaluator, id: NodeId) -> bool {
    let assumed = evaluator.summary.slice.inputs(id).arguments & evaluator.launch.assumed.arguments;
    let mut arguments = evaluator.summary.arguments.iter().enumerate();
    arguments.any(|(index, argument)| assumed & Inputs::argument_bit(index) != 0 && argument.role == Role::Size(None))
}
