//! Finds ids and indices that do not fit their 32 bits.

use super::domain::Axis;
use super::evaluate::{EVEN, Evaluator};
use super::number::{Number, read};
use crate::frontend::ir::BinaryOp;
use crate::workload::counts::Overflow;
use crate::workload::slice::{Inputs, Node, NodeId, Scope};
use crate::workload::summary::Role;

/// An address with more parts than this is followed no further.
const MAX_PARTS: u32 = 200;
/// An odd factor above this is that of a hash or a random number, and no stride.
const MAX_ODD_STRIDE: u64 = 1 << 20;

/// A walk through one address at one point of the launch, which computes it as if every index had 64 bits.
struct Widening<'e, 'a> {
    evaluator: &'e mut Evaluator<'a>,
    parts_left: u32,
    /// The last value that was too large, with one that the launch makes certain before any other.
    too_large: Option<Overflow>,
    overflows: u32,
    /// How many products with the factor of a hash it has met.
    hashes: u32,
}

/// What becomes of a value on its way to the address.
#[derive(Clone, Copy, PartialEq)]
enum Path {
    /// It is only added and multiplied, so nothing may wrap.
    Direct,
    /// It is shifted, divided or compared, as a hash is too. A hash is meant to wrap, but an `int` and an id are not.
    Reduced,
    /// A remainder brings it into range whatever its sign, so only an id may not wrap.
    Wrapped,
}

/// The offset of an access as it would be with 64-bit indices, if it overflows at the current point.
pub fn in_address(evaluator: &mut Evaluator, access: usize) -> Option<(f64, Overflow)> {
    let offset = evaluator.summary.accesses[access].offset;
    if evaluator.summary.slice.inputs(offset).data {
        return None;
    }
    let mut widening = Widening { evaluator, parts_left: MAX_PARTS, too_large: None, overflows: 0, hashes: 0 };
    let wide_offset = widening.value(offset, Path::Direct);
    Some((wide_offset as f64, Overflow { access: Some(access), ..widening.too_large? }))
}

/// An id that overflows in the last work-item, wherever the kernel uses it.
pub fn in_ids(evaluator: &mut Evaluator) -> Option<Overflow> {
    let global = evaluator.launch.global;
    let items = items(evaluator);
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

impl Path {
    fn reduced(self) -> Path {
        if self == Path::Direct { Path::Reduced } else { self }
    }
}

impl Widening<'_, '_> {
    fn value(&mut self, id: NodeId, path: Path) -> i128 {
        use BinaryOp::*;
        if self.parts_left == 0 {
            return self.evaluator.value_here(id);
        }
        self.parts_left -= 1;
        let slice = &self.evaluator.summary.slice;
        match slice.node(id) {
            Node::Signed(inner, 32) => self.narrowed(inner, true, path),
            Node::Unsigned(inner, 32) => self.narrowed(inner, false, path),
            Node::Signed(inner, 64) | Node::Unsigned(inner, 64) if path == Path::Direct => self.value(inner, path),
            node @ (Node::Signed(inner, 64) | Node::Unsigned(inner, 64)) => {
                read(self.value(inner, path), 64, matches!(node, Node::Signed(..)))
            }
            Node::Binary(op @ (Add | Sub | Mul | Shl), a, b) => {
                let Some(multiple) = slice.int_multiples[id as usize] else {
                    return exactly(op, self.value(a, path), self.value(b, path));
                };
                let hashes_before = self.hashes;
                self.hashes += u32::from(op == Mul && is_hash_factor(slice.node(b)));
                let value = exactly(op, self.narrowed(a, true, path), self.narrowed(b, true, path));
                let may_wrap = path == Path::Wrapped || path == Path::Reduced && self.hashes > hashes_before;
                let in_source = value.saturating_mul(multiple.into());
                if !fits(in_source, true) && !may_wrap {
                    self.note(id, in_source, true);
                }
                value
            }
            Node::Binary(op @ (SDiv | UDiv | SRem | URem | AShr | LShr), a, b) => {
                let before = self.overflows;
                // A signed remainder may be negative, which only a further step can mend.
                let is_in_range = op == URem || op == SRem && path != Path::Direct;
                let inner = if is_in_range { Path::Wrapped } else { path.reduced() };
                let [a, b] = [a, b].map(|operand| Number::Integer(self.value(operand, inner)));
                if self.overflows == before {
                    self.evaluator.value_here(id)
                } else {
                    Number::binary(op, a, b).integer()
                }
            }
            Node::Select(chooser, then, otherwise) => {
                let before = self.overflows;
                let chosen = if self.holds(chooser, path.reduced()) { then } else { otherwise };
                let value = self.value(chosen, path.reduced());
                if self.overflows == before { self.evaluator.value_here(id) } else { value }
            }
            // LLVM clears the low bits of a scaled `uint` along with the high ones. Any other mask is meant to wrap.
            Node::Binary(And, a, b) => match slice.node(b) {
                Node::Integer(mask) if mask | 0xff == 0xffff_ffff && path == Path::Direct => {
                    self.value(a, path) & (i128::from(mask) | !0xff)
                }
                _ => self.evaluator.value_here(id),
            },
            _ => self.evaluator.value_here(id),
        }
    }

    /// A value that is read as 32 bits. It keeps its width if it is too large and not meant to wrap.
    fn narrowed(&mut self, id: NodeId, is_signed: bool, path: Path) -> i128 {
        let before = self.overflows;
        let value = self.value(id, path);
        let has_overflowed = self.overflows > before;
        let is_id = (0..items(self.evaluator)).contains(&value);
        if !fits(value, is_signed) && (path == Path::Direct || is_id) {
            self.note(id, value, is_signed);
        } else if !has_overflowed {
            return read(self.evaluator.value_here(id), 32, is_signed);
        }
        value
    }

    fn holds(&mut self, condition: NodeId, path: Path) -> bool {
        let slice = &self.evaluator.summary.slice;
        match slice.node(condition) {
            Node::Not(inner) => return !self.holds(inner, path),
            Node::Less(a, b) => {
                let before = self.overflows;
                let is_less = self.value(a, path) < self.value(b, path);
                if self.overflows > before {
                    return is_less;
                }
            }
            _ => {}
        }
        self.evaluator.share(condition).is_ok_and(|share| share >= EVEN)
    }

    fn note(&mut self, id: NodeId, value: i128, is_signed: bool) {
        let is_assumed = rests_on_a_guess(self.evaluator, id);
        if !is_assumed || self.too_large.is_none_or(|known| known.is_assumed) {
            self.too_large = Some(Overflow { value, is_signed, access: None, is_assumed });
        }
        self.overflows += 1;
    }
}

fn is_hash_factor(node: Node) -> bool {
    matches!(node, Node::Integer(factor) if factor % 2 != 0 && factor.unsigned_abs() > MAX_ODD_STRIDE)
}

fn exactly(op: BinaryOp, a: i128, b: i128) -> i128 {
    match op {
        BinaryOp::Add => a.saturating_add(b),
        BinaryOp::Sub => a.saturating_sub(b),
        BinaryOp::Mul => a.saturating_mul(b),
        _ => a.saturating_mul(1 << (b & 63)),
    }
}

fn items(evaluator: &Evaluator) -> i128 {
    evaluator.launch.global.into_iter().map(i128::from).product()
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
